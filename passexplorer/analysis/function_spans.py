"""Which lines of a source file each function takes up, and where its code is at the end."""

from typing import NamedTuple

from passexplorer.analysis.main_function import hosts_of
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.source_files import LINES, SourceFiles
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording


class FunctionSpan(NamedTuple):
    """The places of a function's first and last line, and the function that has their code."""

    first: int
    last: int
    # The function itself or, if it is gone by the end, one that it was inlined into.
    holder: str


def _holder_of(run: Recording, function: str, final: dict[str, GlobalState]) -> str:
    """The nearest function that is there at the end and has this one's code, or else this one."""
    reached = [function]
    for name in reached:
        if name in final:
            return name
        reached += (host for host in hosts_of(run, name) if host not in reached)
    return function


def function_spans(run: Recording, file: int) -> list[FunctionSpan]:
    """The span of each function of the input that starts in a source file, given its number."""
    files = run.cached(SourceFiles)
    final = ModuleState(run, run.data.final_version).definitions
    spans = []
    for name, state in (final | ModuleState(run, 1).definitions).items():
        start = files.definition_of(name)
        first = files.place_of(start.file, start.line) if start else 0
        if not first or first // LINES != file:
            continue
        last = first
        # Reading every instruction's line is slow, and a block's last is seldom above the rest.
        for block in run.history.listing(state).blocks:
            for instruction in block.instructions[-1:]:
                places = files.places_of(files.locations.frames_of(instruction.text))
                if places and places[-1] // LINES == file:
                    last = max(last, places[-1])
        spans.append(FunctionSpan(first, last, _holder_of(run, name, final)))
    return spans
