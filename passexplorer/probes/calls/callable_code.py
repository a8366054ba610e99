"""Finds the IR to run for a call: the function, and all that it can reach at one step."""

import contextlib
import re

from passexplorer.analysis.excerpt import Bodies, Excerpt, excerpt_of
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.symbols import in_words, readable
from passexplorer.errors import InputError
from passexplorer.ir.modules import is_mir
from passexplorer.ir.names import NAME, name_of
from passexplorer.probes.readable_ir import (
    Printout,
    lacks_other_bodies,
    printed_by_llvm,
    recording_first,
)
from passexplorer.probes.whole_module import module_at
from passexplorer.programs.program import Program
from passexplorer.runners.llvm_setup import setup_of
from passexplorer.runners.runner import ModuleOfRun, Need, RecordedRun
from passexplorer.store.dump_coverage import how_to_get_whole_modules
from passexplorer.store.schema import Document, Kind
from passexplorer.support.markup import list_briefly

_IS_MACHINE_CODE = "This is machine code. Only IR can be called, such as trace.final."
# A function or a mutable variable that only its own module can use, so that passes may reshape it.
_PRIVATE_STATE = re.compile(
    rf"^(?:define (?:internal|private) [^@\n]*(@{NAME})\("
    rf"|(@{NAME}) = (?:internal|private) (?:[\w()]+ )*global )",
    re.MULTILINE,
)


def _reachable_from(state: ModuleOfRun, function: str) -> Excerpt:
    """An excerpt of a function, with the static constructors and whatever is marked as used."""
    variables = (item.name for item in state.globals if item.kind == Kind.VARIABLE)
    roots = [function, *(name for name in variables if name.startswith("llvm."))]
    return excerpt_of(state, roots, bodies=Bodies.REACHABLE)


def _callers_with_old_arguments(state: ModuleOfRun, excerpt: Excerpt) -> list[str]:
    """The functions whose calls argpromotion has rewritten, and that no dump has shown since."""
    data, history = state.run.data, state.history
    changing = data.steps["changed"] & (data.steps["version_after"] <= state.version)
    callers = []
    for step in map(data.step, changing.nonzero()[0].tolist()):
        if step.name != "argpromotion":
            continue
        for callee in set(step.functions).intersection(excerpt.definitions):
            for caller in history.callers(state.definitions[callee].entity, state.version):
                if caller.version < step.after and caller.name in excerpt.definitions:
                    callers.append(caller.name)
    return callers


def _refuse_gaps_of_log(state: ModuleOfRun, function: str, excerpt: Excerpt) -> None:
    """Raise `InputError` if a log's gaps could make the code compute something else."""
    if not excerpt.omissions:
        return
    advice = how_to_get_whole_modules(state.run.data)
    if excerpt.unknown_variables:
        unknown = list_briefly(readable(*excerpt.unknown_variables))
        raise InputError(
            f"{in_words(function)} uses {unknown}, which the log does not show. {advice}"
        )
    stale = _callers_with_old_arguments(state, excerpt)
    if excerpt.may_be_stale:
        names = (name_of(match[1] or match[2]) for match in _PRIVATE_STATE.finditer(excerpt.text))
        stale += (name for name in names if name != function)
    if stale:
        raise InputError(
            f"{in_words(function)} needs {list_briefly(readable(*stale))}, which passes may have "
            f"changed with no dump to show it, so a call could compute something else. {advice}"
        )


def _finally_declared(run: RecordedRun) -> set[str]:
    """The functions that the optimised module declares but does not define."""
    texts = run.data.texts(Document.MODULE)
    declarations = re.findall(rf"^declare [^@\n]*(@{NAME})\(", "".join(texts[:1]), re.MULTILINE)
    return set(map(name_of, declarations))


def _whole_ir(state: ModuleOfRun) -> Printout:
    """The whole module. Raises `InputError` if some of it has become machine code."""
    module = module_at(state)
    if is_mir(module.text):
        raise InputError(_IS_MACHINE_CODE)
    return module


def code_to_call(state: ModuleOfRun, function: str) -> Printout:
    """A module, as our LLVM prints it, that has all that a call of a function can run."""
    run = state.run
    if state.definitions[function].kind == Kind.MACHINE:
        raise InputError(_IS_MACHINE_CODE)

    def from_recording() -> Printout:
        """The code that the function can reach, or the whole IR if a callee may be missing."""
        excerpt = _reachable_from(state, function)
        if lacks_other_bodies(run):
            callees = {name for name in excerpt.declarations if not name.startswith("llvm.")}
            if not callees <= run.cached(_finally_declared):
                return _whole_ir(state)
        _refuse_gaps_of_log(state, function, excerpt)
        return Printout(printed_by_llvm(run, excerpt), excerpt.omissions)

    return recording_first(run, from_recording, lambda: _whole_ir(state))


def input_program(run: RecordedRun, function: str) -> Program | None:
    """The program that the passes were given, which tells the types of a function's parameters.

    For a log, it is the function as it was first shown. It is None if even that cannot be read.
    """
    # Our LLVM may be unable to read all of another's module, and yet read one function of it.
    with contextlib.suppress(InputError):
        if run.runner.can(Need.NEW_RUN):
            return run.runner.program
    start, setup = ModuleState.initial(run), setup_of(run)
    with contextlib.suppress(InputError):
        if function in start.definitions:
            text = printed_by_llvm(run, _reachable_from(start, function))
            return Program(text.encode(), setup.name, limits=setup.limits, origin=setup.origin)
    return None
