"""Finds the loop of the source that a function spends most time in, and the same one in other runs.

One loop of the source may be several in the assembly: a vector loop and its remainder, say. They
are grouped by where the source loop starts or, with no debug information, by their blocks' names.
"""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pandas as pd

from passexplorer.analysis import assembly, cycles, structure
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.source_files import SourceFiles, is_ir
from passexplorer.frames import frame
from passexplorer.ir import loop_marks
from passexplorer.ir.listing import BlockText, short_name
from passexplorer.ir.locations import Frame
from passexplorer.progress import progress
from passexplorer.store.recording import Recording

# A version of a loop that does less than this share of the busiest one's work is a rare case.
_RARE_SHARE = 1 / 16
# Of each edge's probability, so that a loop with no exit still has a finite frequency.
_DAMPING = 1 - 1e-9
_VECTOR_HEADER = re.compile(r"(vec\.epilog\.)?vector\.body")
# What the unroller, unswitching and versioning add to the name of a block that they copy.
_COPY_SUFFIX = re.compile(r"\.(epil|prol|us|lver\.orig|peel)\d*")


class Place(NamedTuple):
    """Where a loop starts, or a call through which it was inlined."""

    file: str  # "" for the file that was compiled
    line: int
    column: int  # 0 if the compiler did not mark the loop's start


class SourceLoop(NamedTuple):
    """A loop of the source, with the figures of the version of it that does most of its work."""

    name: str  # as in "f.c:4", or with no debug information, its header's name
    places: tuple[Place, ...]  # from the outermost call inwards; empty with no debug information
    weight: float  # about how many instructions it runs for each call of the function
    block: str
    cycles: float | None
    elements: int | None


class Loops(NamedTuple):
    """The innermost loops of one function in one run, in order. It is small, and can be pickled."""

    loops: list[SourceLoop]
    source: str  # that the loops' lines are in


def _frequencies(blocks: list[BlockText]) -> list[float]:
    """How often each machine block runs per call, by the back end's branch probabilities."""
    positions = {short_name(block.name): at for at, block in enumerate(blocks)}
    equations, entries = np.identity(len(blocks)), np.zeros(len(blocks))
    entries[0] = 1
    for at, block in enumerate(blocks):
        for successor, probability in loop_marks.successor_probabilities(block.label):
            equations[positions[successor], at] -= probability * _DAMPING
    frequencies: list[float] = np.linalg.solve(equations, entries).tolist()
    return frequencies


def _ir_name(machine_block: str) -> str:
    return machine_block.removeprefix(f"{short_name(machine_block)}.")


class _LoopFinder:
    """Says which loop of the source each of one function's machine loops came from."""

    def __init__(self, run: Recording, function: str) -> None:
        self._files = run.derived(SourceFiles)
        self.blocks = run.history.listing(run.derived(assembly.machine_functions)[function]).blocks
        self.positions = {block.name: at for at, block in enumerate(self.blocks)}
        self._members = {loop[0]: loop for loop in structure.flow_of(self.blocks).loops}
        self._final = ModuleState.final(run)
        ir_blocks = (
            self._final.listing(function).blocks if function in self._final.definitions else []
        )
        names = {block.id: block.name for block in ir_blocks}
        metadata = run.history.metadata(self._final.version).get
        self._marks = {
            names[target]: marks
            for block in ir_blocks
            if (marks := loop_marks.marks_of(block.instructions[-1].own_text, metadata))
            for target, _ in block.successors
        }
        headers = (
            sorted(loop[0] for loop in structure.flow_of(ir_blocks).loops) if ir_blocks else []
        )
        self._ir_headers = [ir_blocks[at].name for at in headers]

    def _users_places(self, frames: tuple[Frame, ...], *, has_columns: bool) -> tuple[Place, ...]:
        """The frames in the user's files, or all of them if the function is a library's."""
        known = [each for each in reversed(frames) if each.line]
        is_main = self._files.locations.is_main
        return tuple(
            Place("" if is_main(file.path) else file.path, line, column if has_columns else 0)
            for file, line, column, _ in [f for f in known if self._files.is_mine(f.file.path)]
            or known
        )

    def places(self, header: str) -> tuple[Place, ...]:
        """The start that the compiler marked, or else the first line that branches in the loop."""
        marks = self._marks.get(_ir_name(header))
        if marks and marks.start:
            frames = self._final.locations.frames_of(f"!dbg {marks.start}")
            return self._users_places(frames, has_columns=True)
        branches = (
            self._files.locations.frames_of(instruction.text)
            for at in self._members[self.positions[header]]
            for instruction in self.blocks[at].instructions
            if "%bb." in instruction.text
        )
        places = (self._users_places(frames, has_columns=False) for frames in branches)
        return min(filter(None, places), default=())

    def original_header(self, header: str) -> str:
        """The name of the block that the loop's header is a copy of, or a vector version of."""
        name = _ir_name(header)
        if _VECTOR_HEADER.match(name) and name in self._ir_headers:
            later = self._ir_headers[self._ir_headers.index(name) :]
            remainder = next((each for each in later if not _VECTOR_HEADER.match(each)), "")
            if remainder in self._marks and self._marks[remainder].is_vectorized:
                name = remainder
        return _COPY_SUFFIX.sub("", name)


def _may_be_same(ours: tuple[Place, ...], theirs: tuple[Place, ...]) -> bool:
    """Whether two loops start at one place, as far as their places are known."""
    return len(ours) == len(theirs) > 0 and all(
        a[:2] == b[:2] and (a.column == b.column or not (a.column and b.column))
        for a, b in zip(ours, theirs, strict=True)
    )


def _places_by_header(finder: _LoopFinder, headers: list[str]) -> dict[str, tuple[Place, ...]]:
    """A remainder loop has lost the mark of its start, so it takes that of the loop it follows."""
    places = {header: finder.places(header) for header in headers}
    marked = [header for header in headers if places[header] and places[header][-1].column]
    for header in set(headers).difference(marked):
        original = finder.original_header(header)
        by_name = [other for other in marked if finder.original_header(other) == original]
        by_line = [other for other in marked if _may_be_same(places[other], places[header])]
        places[header] = places[[*by_name, *by_line, header][0]]
    return places


def loops_of(run: Recording, function: str | None) -> Loops:
    """The source's loops that are innermost in the assembly of a function, as the user names it."""
    symbol = cycles.symbol_in_assembly(run, function)
    estimates = cycles.estimates(run, symbol, None).loops
    if not estimates:
        return Loops([], "")
    finder = _LoopFinder(run, symbol)
    frequencies = _frequencies(finder.blocks)
    main_file = run.data.program
    if is_ir(run.data.language):
        main_file = run.derived(SourceFiles).locations.main_file

    def iterations(version: cycles.Estimate) -> float:
        return frequencies[finder.positions[version.block]]

    versions: defaultdict[tuple[str, tuple[Place, ...]], list[cycles.Estimate]] = defaultdict(list)
    places_by_header = _places_by_header(finder, [estimate.block for estimate in estimates])
    for estimate in estimates:
        if places := places_by_header[estimate.block]:
            name = f"{PurePath(places[-1].file or main_file).name}:{places[-1].line}"
        else:
            name = finder.original_header(estimate.block)
        versions[name, places].append(estimate)
    loops = []
    for (name, places), group in versions.items():
        # LLVM guesses the same trip count for every version, however wide, so width is divided out.
        weight = sum(iterations(each) * each.instructions / (each.elements or 1) for each in group)
        least = _RARE_SHARE * max(map(iterations, group))
        main = max(
            (each for each in group if iterations(each) * (each.elements or 1) >= least),
            key=lambda each: (each.elements or 0, each.instructions),
        )
        loops.append(SourceLoop(name, places, weight, main.block, main.cycles, main.elements))
    loops.sort(key=lambda loop: loop.places)
    return Loops(loops, "" if is_ir(run.data.language) else run.data.source)


def _lines_after_edit(line: int, before: str, after: str) -> range:
    """The lines of an edited source that one line of the original became."""
    matcher = difflib.SequenceMatcher(None, before.split("\n"), after.split("\n"), autojunk=False)
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if start < line <= end:
            if kind == "equal" or end - start == new_end - new_start:
                return range(line + new_start - start, line + new_start - start + 1)
            return range(new_start + 1, new_end + 1)
    return range(0)


def _counterpart(loop: SourceLoop, ours: Loops, theirs: Loops) -> SourceLoop | None:
    """The same loop of the source in another run, if it is still a loop there."""
    if ours.source == theirs.source:
        for other in theirs.loops:
            if (other.places or other.name) == (loop.places or loop.name):
                return other
        for other in theirs.loops:
            if _may_be_same(other.places, loop.places):
                return other
        if loop.places and all(other.places for other in theirs.loops):
            return None
    elif loop.places and not loop.places[0].file and all(other.places for other in theirs.loops):
        lines = _lines_after_edit(loop.places[0].line, ours.source, theirs.source)
        on_those_lines = [other for other in theirs.loops if other.places[0].line in lines]
        return max(on_those_lines, key=lambda other: other.weight, default=None)
    # With no lines to go by, a header that a pass has renamed is known by its loop's rank.
    if len(ours.loops) == len(theirs.loops):
        return theirs.loops[ours.loops.index(loop)]
    return None


def main_loop_in_each(runs: Sequence[Loops | None]) -> list[SourceLoop | None]:
    """The heaviest loop that any of some runs of one function has, as each of them has it.

    A run has None if it is given as None, or if that loop is no innermost loop there.
    """
    candidates = [(loop, run) for run in runs if run for loop in run.loops]
    if not candidates:
        return [None] * len(runs)
    main, its_run = max(candidates, key=lambda candidate: candidate[0].weight)
    return [_counterpart(main, its_run, run) if run else None for run in runs]


def _users_functions(run: Recording) -> list[str]:
    cycles.require_assembly(run)
    return list(filter(run.derived(SourceFiles).owned.get, run.derived(assembly.machine_functions)))


def _compared_rows(a: Recording, b: Recording) -> Iterator[tuple[object, ...]]:
    functions = {run: set(_users_functions(run)) for run in (a, b)}
    with progress("Simulating the CPU", "function") as report:
        for count, function in enumerate(sorted(functions[a] | functions[b])):
            report(count)
            runs = [
                loops_of(run, function) if function in functions[run] else None for run in (a, b)
            ]
            sides = main_loop_in_each(runs)
            if named := sides[0] or sides[1]:
                figures = [(loop.cycles, loop.elements) if loop else (None, None) for loop in sides]
                blocks = [loop.block if loop else None for loop in sides]
                yield function, *figures[0], *figures[1], named.name, *blocks


def compared(a: Recording, b: Recording) -> pd.DataFrame:
    """See `Comparison.cycles`."""
    columns = {
        "function": str,
        **{"cycles_a": float, "elements_a": "Int64", "cycles_b": float, "elements_b": "Int64"},
        **{"loop": str, "block_a": str, "block_b": str},
    }
    return frame(_compared_rows(a, b), columns).set_index("function")
