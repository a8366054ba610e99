"""Says which pass a failed run is to be blamed on, and why."""

from passexplorer.analysis.symbols import in_words
from passexplorer.engine import llvm
from passexplorer.engine.pool import Watcher
from passexplorer.engine.request import Request
from passexplorer.errors import Error, RunError
from passexplorer.pipeline import syntax
from passexplorer.runners.native import Execution
from passexplorer.runners.recorder import stopped_outside_followed_functions
from passexplorer.runners.runner import RecordedRun
from passexplorer.runners.table import execute
from passexplorer.store.schema import Cause
from passexplorer.trace.trace import Trace

_OF_THE_BACK_END = "belongs to code generation, and cannot run on IR alone"
# What LLVM's own message leaves unsaid, when one of these passes fails.
_NEEDS = {
    "ctx-prof-flatten": "needs a contextual profile: flags=['-use-ctx-profile=FILE']",
    "memprof-use": "needs a profile: memprof-use<profile-filename=FILE>",
    "pgo-instr-use": "needs a profile: flags=['-pgo-test-profile-file=FILE']",
    "sample-profile": "needs a profile: flags=['-sample-profile-file=FILE']",
    "free-machine-function": _OF_THE_BACK_END,
    "require<bb-sections-profile-reader>": _OF_THE_BACK_END,
    "require<machine-function-info>": _OF_THE_BACK_END,
}


def _was_given_broken_ir(run: Execution) -> bool:
    """Return whether the last module that a failed run recorded fails LLVM's verifier."""
    try:
        module = Trace(run).final.module.encode()
        llvm.check(Request(ir=module), run.settings.limits).value("Verifying")
    except Error:
        return True
    return False


def _rerun_with_verify_each(run: Execution, watcher: Watcher | None) -> Execution:
    """Return a second run that verifies after each pass, if that finds broken IR; or else `run`.

    IR that one pass breaks fails later, in another. Verifying after each finds the first.
    """
    is_in_back_end = run.plan.on_mir or run.data.optimised_version
    if run.outcome.failure == Cause.PYTHON:
        return run
    if run.settings.verify_each or run.outcome.limit_passed or is_in_back_end:
        return run
    if run.outcome.failure != Cause.BROKEN_IR and not _was_given_broken_ir(run):
        return run
    verified = execute(run.program, run.settings.replace(verify_each=True), watcher)
    return verified if verified.outcome.failure == Cause.BROKEN_IR else run


def _advice(run: Execution, name: str) -> str:
    """Return a line of advice to add when this pass fails, or "" if there is none."""
    if run.plan.on_mir and not run.settings.codegen and not run.outcome.limit_passed:
        return "\nA machine pass may do this when it is given code from the wrong stage."
    if name in _NEEDS:
        return f"\n{name} {_NEEDS[name]}."
    if not run.data.has_target and run.outcome.failure == Cause.UNSUPPORTED_TARGET:
        return '\nThe module has no target. Pass target=px.Target(triple="host").'
    return ""


def _what_happened(run: Execution) -> str:
    """Return a message that names the step at which a run failed, and says why it did."""
    data, finished = run.data, len(run.data.steps)
    printed_from = data.printed_before(finished)
    if stopped_outside_followed_functions(run.outcome):
        return (
            "In a pass on a function that this trace does not follow, LLVM "
            f"{run.outcome.cause(printed_from)}\nTo see which pass it was, leave functions out."
        )
    if (step := data.failing_step) is None:
        who = "LLVM"
        if finished:
            last = data.step(finished - 1)
            who = f"After {last.name} on {in_words(last.where)} (step {last.number}), LLVM"
        return f"{who} {run.outcome.cause(printed_from)}"
    is_named = any(step.name in (leaf.name, leaf.base) for leaf in syntax.leaves(run.plan.elements))
    omits_pipeline = is_named or len(data.pipeline) > 60 or data.generates_code
    of_pipeline = "" if omits_pipeline else f" of {data.pipeline}"
    who = f"{step.name} on {in_words(step.where)} (step {finished}{of_pipeline})"
    has_broken = run.outcome.failure == Cause.BROKEN_IR and not step.name.startswith("verify")
    cause = run.outcome.cause(printed_from, "broke the IR" if has_broken else "")
    return f"{who} {cause}{_advice(run, step.name)}"


def _failure_of_execution(run: Execution, watcher: Watcher | None) -> RunError:
    """Return the error for a native run that did not finish. Its trace has the message too."""
    run = _rerun_with_verify_each(run, watcher)
    message = _what_happened(run) + run.outcome.stack_lines()
    if run.data.received:
        message = run.data.received.explained(message)
    data = run.data
    printed = data.output[data.printed_before(len(data.steps)) :].decode(errors="backslashreplace")
    return RunError(message, Trace(run.with_failure(message)), printed)


def _failure_of_log(run: RecordedRun) -> RunError:
    """Return the error for a compile that printed a log, and did not finish."""
    message = run.data.failure
    if step := run.data.failing_step:
        message = f"In {step.name} on {in_words(step.where)} (step {step.number}), {message}"
    if "ran past" in run.data.failure and not run.data.followed_functions:
        message += " functions=[...] makes the log shorter."
    return RunError(message, Trace(run))


def failure_of(run: RecordedRun, watcher: Watcher | None) -> RunError:
    """Return the error for a run that did not finish, with the trace of its finished steps."""
    if isinstance(run, Execution):
        return _failure_of_execution(run, watcher)
    return _failure_of_log(run)
