"""Hands recorded IR to our own LLVM, and falls back to a replay where that cannot answer."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from passexplorer.analysis.dags.record import has_dags
from passexplorer.analysis.excerpt import Excerpt
from passexplorer.analysis.excerpt_gaps import why_no_excerpt
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.symbols import in_words, readable
from passexplorer.engine import llvm
from passexplorer.engine.program_request import ProgramRequest
from passexplorer.engine.refusals import BadInputError
from passexplorer.errors import Error, InputError
from passexplorer.ir.dag_nodes import ONLY_DAGS
from passexplorer.ir.fast_math_phis import without_attachments_on_fast_math_phis
from passexplorer.ir.parser_losses import with_flags_of_phis
from passexplorer.probes.marks import is_of_other_llvm
from passexplorer.runners.llvm_setup import setup_of
from passexplorer.runners.replays import answers_in
from passexplorer.runners.runner import ModuleOfRun, Need, RecordedRun
from passexplorer.store.dump_coverage import how_to_get_whole_modules
from passexplorer.store.history import GlobalState
from passexplorer.store.merged_crates import ONLY_OWN_CRATES, has_merged_crates
from passexplorer.store.schema import Kind
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains.installed import LLVM_MAJOR

_Answer = TypeVar("_Answer")
IS_MACHINE_CODE = "This is machine code, and these analyses are of IR. See live_intervals."


class Printout(NamedTuple):
    """Text that LLVM printed, and what a log left out of the IR that LLVM was given."""

    text: str
    omissions: tuple[str, ...] = ()


def why_not_analysed(run: RecordedRun, step: int | None) -> str:
    """Why our LLVM cannot analyse the IR of a run, or the function that a step left; or ""."""
    if reason := run.runner.why_not(Need.IR):
        return reason
    if run.data.starts_from_mir:
        return IS_MACHINE_CODE
    if step is None:
        return ""
    row = run.data.step(step)
    if len(row.functions) != 1:
        return ""
    entities = run.history.entities_named(row.functions[0])
    for function in run.history.states(entities, row.after):
        if function.kind == Kind.MACHINE:
            return IS_MACHINE_CODE
        if function.kind == Kind.DEFINITION:
            return why_no_excerpt(ModuleState.after(run, step), function)
    return ""


def function_in_ir(state: ModuleOfRun, function: str | None) -> GlobalState:
    """The function that a user means. Raises `InputError` if it has become machine code."""
    definition = state.find(function)
    if definition.kind == Kind.MACHINE:
        raise InputError(ONLY_DAGS if has_dags(state.run.data) else IS_MACHINE_CODE)
    return definition


def lacks_other_bodies(run: RecordedRun) -> bool:
    """Whether a recording has the bodies of only some functions, and declares the others."""
    return bool(run.data.followed_functions)


def why_not_all_bodies(run: RecordedRun) -> str:
    """Why a recording cannot give the code of every function; "" if it can."""
    if not lacks_other_bodies(run):
        return ""
    followed = list_briefly(readable(*run.data.followed_functions))
    if has_merged_crates(run.data):
        cure = ONLY_OWN_CRATES
    elif run.runner.can(Need.PASS_ALONE):
        cure = "Record it without functions=."
    else:
        # Only the inside of a step has IR and no passes.
        cure = "Ask about the whole step, before or after it."
    return (
        f"This trace has the code of only {followed}, and this needs that of the other functions "
        f"too. {cure}"
    )


def require_all_bodies(run: RecordedRun) -> None:
    """Raise `InputError` if a recording has the bodies of only some functions."""
    if reason := why_not_all_bodies(run):
        raise InputError(reason)


@contextlib.contextmanager
def _explaining_refusals(run: RecordedRun, excerpt: Excerpt) -> Iterator[None]:
    """Turn LLVM's refusal to read recorded IR into an `InputError` that says what is behind it."""
    try:
        yield
    except BadInputError as refusal:
        causes = []
        if is_of_other_llvm(run):
            causes.append("It may have a form that only another release reads. Try another step.")
        if excerpt.omissions:
            causes += ["The log may show it only in part.", how_to_get_whole_modules(run.data)]
        why = " ".join(causes) or "A pass has left it invalid. Try an earlier or a later step."
        complaint = in_words(refusal.message.strip()[:1000])
        raise InputError(f"LLVM {LLVM_MAJOR} cannot read this IR. {why}\n{complaint}") from None


def ask_about(run: RecordedRun, excerpt: Excerpt, job: str, *arguments: object) -> Any:
    """The answer of a native job that looks at an excerpt, and runs no pass on it."""
    setup = setup_of(run)
    request = setup.request(without_attachments_on_fast_math_phis(excerpt.text))
    outcome = llvm.run_job(job, request, *arguments, limits=setup.limits, doing="Analysing")
    with _explaining_refusals(run, excerpt):
        outcome.value("Analysing the function")
    return answers_in(outcome)[0]


def printed_by_llvm(run: RecordedRun, excerpt: Excerpt) -> str:
    """An excerpt as our LLVM prints it, which is with an older LLVM's forms upgraded."""
    setup = setup_of(run)
    request = ProgramRequest(
        ir=excerpt.text.encode(), name=setup.name, received=setup.origin.received
    )
    with _explaining_refusals(run, excerpt):
        printed: bytes = llvm.check(request, setup.limits, prints=True).value("Reading the IR")
    return with_flags_of_phis(printed.decode(errors="backslashreplace"), excerpt.text)


def recording_first(
    run: RecordedRun, from_recording: Callable[[], _Answer], from_replay: Callable[[], _Answer]
) -> _Answer:
    """The answer from the recording or, if that fails and the run can be replayed, from a replay.

    A replay has the module in memory, so it can look even at IR that LLVM would refuse to read.
    """
    try:
        return from_recording()
    except Error:
        if not run.runner.can(Need.SAME_RUN):
            raise
    return from_replay()
