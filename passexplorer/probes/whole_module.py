"""The whole module at a point of a run, as LLVM prints it."""

from passexplorer.analysis.assembly import first_back_end_step
from passexplorer.analysis.excerpt import whole_module_of
from passexplorer.errors import InputError, RunError
from passexplorer.ir.parser_losses import with_recorded_intrinsics
from passexplorer.probes.marks import is_of_other_llvm
from passexplorer.probes.readable_ir import (
    IS_MACHINE_CODE,
    Printout,
    lacks_other_bodies,
    printed_by_llvm,
    require_all_bodies,
)
from passexplorer.runners.native import Execution
from passexplorer.runners.replays import Replays, back_end_replays, why_no_back_end
from passexplorer.runners.runner import ModuleOfRun, Need, RecordedRun
from passexplorer.store.dump_coverage import is_from_log
from passexplorer.store.points import Point
from passexplorer.store.schema import Document, Kind

_MODULE_ID = "; ModuleID = "


def is_stored(state: ModuleOfRun) -> bool:
    """Whether the trace holds this module as one text, just as its compiler printed it."""
    return state.point is None and state.version == state.run.data.optimised_version


def _has_machine_code(state: ModuleOfRun) -> bool:
    return any(item.kind == Kind.MACHINE for item in state.globals)


def _needs_saved_back_end(run: RecordedRun, point: Point) -> bool:
    """Whether the recording lacks bodies at a point, and a run of the back end alone has them."""
    is_in_back_end = point.step >= first_back_end_step(run.data)
    return is_in_back_end and lacks_other_bodies(run) and not why_no_back_end(run)


def rebuilt_module(state: ModuleOfRun) -> Printout:
    """The module of IR, put together from the recording and printed by our own LLVM."""
    run = state.run
    require_all_bodies(run)
    excerpt = whole_module_of(state, emptied=not is_from_log(run.data))
    text = printed_by_llvm(run, excerpt)
    if not is_of_other_llvm(run):
        intrinsics = (item for item in state.globals if item.name.startswith("llvm."))
        text = with_recorded_intrinsics(
            text, {item.name: state.history.header(item) for item in intrinsics}
        )
    # The recording has the module's identifier only in its final text.
    final = run.data.texts(Document.MODULE)
    if final and final[0].startswith(_MODULE_ID) and text.startswith(_MODULE_ID):
        text = final[0][: final[0].find("\n")] + text[text.find("\n") :]
    return Printout(text, excerpt.omissions)


def module_at(state: ModuleOfRun) -> Printout:
    """The module as `opt -S` would print it or, from instruction selection on, as MIR.

    A replay is preferred, since only that prints the very module that the passes had in memory.
    """
    run, point = state.run, state.point
    if is_stored(state):
        return Printout(run.data.texts(Document.MODULE)[0])
    is_machine_code = _has_machine_code(state)
    if point and run.runner.can(Need.SAME_RUN):
        try:
            return Printout(Replays(run).modules([point])[0])
        except RunError:
            # A saved or pickled run may just be on a machine where it cannot be repeated.
            if isinstance(run, Execution) or is_machine_code or lacks_other_bodies(run):
                raise
    if point and (is_machine_code or _needs_saved_back_end(run, point)):
        return Printout(back_end_replays(run).modules([point])[0])
    if is_machine_code:
        raise InputError(why_no_back_end(run) or IS_MACHINE_CODE)
    return rebuilt_module(state)


def module_text(state: ModuleOfRun) -> str:
    """The text of `module_at`, for a caller that need not say what a log left out of it."""
    return module_at(state).text
