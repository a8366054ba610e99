"""Says which pass a failed run is down to, and why."""

import dataclasses

from passexplorer.engine import llvm
from passexplorer.engine.log import Frame
from passexplorer.engine.pool import Watcher
from passexplorer.engine.request import Request
from passexplorer.errors import Error, RunError
from passexplorer.pipeline import syntax
from passexplorer.trace import tables
from passexplorer.trace.recording import Recording, execute
from passexplorer.trace.trace import Trace

_BROKEN = b"LLVM ERROR: Broken "
_OF_THE_BACK_END = "belongs to code generation, and cannot run on IR alone"
# What LLVM's own last words leave unsaid, when one of these passes fails.
_NEEDS = {
    "ctx-prof-flatten": "needs a contextual profile: flags=['-use-ctx-profile=FILE']",
    "memprof-use": "needs a profile: memprof-use<profile-filename=FILE>",
    "pgo-instr-use": "needs a profile: flags=['-pgo-test-profile-file=FILE']",
    "sample-profile": "needs a profile: flags=['-sample-profile-file=FILE']",
    "free-machine-function": _OF_THE_BACK_END,
    "require<bb-sections-profile-reader>": _OF_THE_BACK_END,
    "require<machine-function-info>": _OF_THE_BACK_END,
}


def _was_given_broken_ir(recording: Recording) -> bool:
    try:
        module = Trace(recording).final.module.encode()
        llvm.check(Request(ir=module), recording.limits).value("Verifying")
    except Error:
        return True
    return False


def _at_the_culprit(recording: Recording, watcher: Watcher | None) -> Recording:
    """IR that one pass breaks fails later, in another. Verifying after each finds the first."""
    is_in_back_end = recording.plan.on_mir or recording.log.rows[Frame.FINAL]
    if recording.plan.verify_each or recording.outcome.limit_passed or is_in_back_end:
        return recording
    if _BROKEN not in recording.outcome.last_words and not _was_given_broken_ir(recording):
        return recording
    plan = dataclasses.replace(recording.plan, verify_each=True)
    verified = execute(recording.program, plan, recording.limits, watcher)
    return verified if _BROKEN in verified.outcome.last_words else recording


def failure_of(recording: Recording, watcher: Watcher | None) -> RunError:
    """The error for a run that did not finish."""
    recording = _at_the_culprit(recording, watcher)
    finished, outcome = len(recording.ends), recording.outcome
    cause = outcome.cause(recording.printed_before(finished))
    if (row := recording.unfinished) is None and not finished:
        who = "LLVM"
    elif row is None:
        last = tables.where(recording, recording.begins[-1])
        who = f"After {recording.name_of(finished - 1)} on {last} (step {finished - 1}), LLVM"
    else:
        begin = recording.begun[row]
        name = recording.names[begin["name"]]
        pipeline = recording.request.pipeline
        is_named = any(name in (e.name, e.base) for e in syntax.leaves(recording.plan.elements))
        part = "" if is_named or len(pipeline) > 60 or recording.plan.codegen else f" of {pipeline}"
        who = f"{name} on {tables.where(recording, begin)} (step {finished}{part})"
        if recording.plan.on_mir and not recording.plan.codegen and not outcome.limit_passed:
            cause += "\nA machine pass may do this when it is given code from the wrong stage."
        elif name in _NEEDS:
            cause += f"\n{name} {_NEEDS[name]}."
        elif not recording.start["has_target"] and b"LLVM ERROR: unsupported" in outcome.last_words:
            cause += '\nThe module has no target. Pass target=px.Target(triple="host").'
        if _BROKEN in outcome.last_words and not name.startswith("verify"):
            cause = cause.replace("stopped with a fatal error", "broke the IR", 1)
    return RunError(f"{who} {cause}", Trace(recording))
