"""Why a step's pass cannot be run again or watched. None of this runs a pass."""

from passexplorer.analysis.dags.record import has_dags
from passexplorer.engine import llvm
from passexplorer.pipeline import machine, registry
from passexplorer.probes.inside import rewrites
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.data import StepData
from passexplorer.store.link_steps import is_link_step
from passexplorer.store.schema import Kind
from passexplorer.toolchains.installed import LLVM_MAJOR

# Where each pass is between two rewrites, with valid IR: a debug counter, or a function that it
# calls. See native/inside/Hooks.cpp.
SAFE_PLACES = {
    "instcombine": "instcombine-visit",
    "early-cse": "early-cse",
    "dce": "dce-transform",
    "dse": "dse-memoryssa",
    "constraint-elimination": "conds-eliminated",
    "div-rem-pairs": "div-rem-pairs-transform",
    "partially-inline-libcalls": "partially-inline-libcalls-transform",
    "slsr": "slsr-counter",
    "slp-vectorizer": "slp-vectorized",
    "simplifycfg": "simplifyCFG",
    "inline": "InlineFunction",
    "always-inline": "InlineFunction",
    "gvn": "simplifyInstruction",
    "instsimplify": "simplifyInstruction",
    "licm": "hasLoopInvariantOperands",
    "lnicm": "hasLoopInvariantOperands",
}
_NO_HOOKS = (
    "A step can be watched only on Linux. It takes a linker with --wrap, which Apple's lacks. The "
    "step's diff and its remarks have what it did."
)


def is_python_pass(run: RecordedRun, name: str) -> bool:
    """Whether a pass of a run is written in Python, and its code is at hand."""
    return isinstance(run.runner, NativeRunner) and name in run.runner.plan.in_python


def safe_place_of(run: RecordedRun, name: str) -> str:
    """Where the IR may be looked at between two of a pass's rewrites; "" if nowhere."""
    return "checkpoint" if is_python_pass(run, name) else SAFE_PLACES.get(name, "")


def works_on_machine_code(run: RecordedRun, step: StepData) -> bool:
    """Whether a step was given machine code, or made some."""
    changes = run.history.between(step.before, step.after)
    return step.scope == "machine" or any(state.kind == Kind.MACHINE for state in changes)


def why_pass_is_missing(run: RecordedRun, step: StepData) -> str:
    """Why we have no one pass to run for a step, as a clause that can follow a colon; or ""."""
    if is_link_step(step):
        return "it is the linker's own work, and not a pass"
    if run.runner.can(Need.SAME_RUN):
        return ""
    # A log's reader gives such a name, as in "(passes up to gvn)".
    if step.name.startswith("("):
        return (
            "it is the work of several passes, which the log does not show one by one. Make a log "
            "with -print-before-all and -print-after-all, or use px.record"
        )
    if registry.built_in().find(step.name) or step.name in machine.passes():
        return ""
    return (
        f"the built-in LLVM {LLVM_MAJOR} has no such pass. It belongs to another LLVM, to the "
        "compiler itself, to a plugin or to Python code, and this trace cannot run those"
    )


def why_not_run_alone(run: RecordedRun) -> str:
    """Why none of a run's steps can be run again by itself; "" if some may."""
    if rewrites.is_inside_of_step(run.data) and not has_dags(run.data):
        return rewrites.CANNOT_STOP_INSIDE
    return run.runner.why_not(Need.PASS_ALONE)


def why_not_watch(run: RecordedRun, number: int | None) -> str:
    """Why the edits of a step, or with None of any step, cannot be watched; "" if they can."""
    if reason := why_not_run_alone(run):
        return reason
    if not llvm.has_hooks():
        return _NO_HOOKS
    if number is None:
        return ""
    step = run.data.step(number)
    if reason := why_pass_is_missing(run, step):
        return f"Step {number}, {step.name}, cannot be watched: {reason}. Its diff has what it did."
    return ""


def why_not_step_inside(run: RecordedRun, number: int | None) -> str:
    """Why a step, or with None any step, cannot be split into its rewrites; "" if it can."""
    reason = why_not_watch(run, number)
    if reason or number is None:
        return reason
    step = run.data.step(number)
    name = step.name
    if works_on_machine_code(run, step):
        return (
            f"Step {number}, {name}, works on machine code, which is not safe to look at between "
            "its rewrites. Use its edits instead: step.edits."
        )
    if safe_place_of(run, name):
        return ""
    return (
        f"{name} has no place between its rewrites at which the IR is safe to look at. Use its "
        f"edits instead: step.edits. These passes have one: {', '.join(SAFE_PLACES)}."
    )
