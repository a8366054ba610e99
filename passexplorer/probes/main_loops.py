"""Finds the loop of the source that a function spends most time in, and the same one in other runs.

One loop of the source may be several in the assembly: a vector loop and its remainder, say. They
are grouped by the source positions of their branches, and by their blocks' names.
"""

import difflib
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pandas as pd

from passexplorer.analysis import assembly, structure
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.source_files import SourceFiles, is_ir
from passexplorer.ir import loop_marks
from passexplorer.ir.listing import BlockText, short_name
from passexplorer.ir.locations import Frame
from passexplorer.probes import cycles
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.frames import frame
from passexplorer.tasks.progress import progress

# A version of a loop that does less than this share of the busiest one's work is a rare case.
_RARE_SHARE = 1 / 16
# Of each edge's probability, so that a loop with no exit still has a finite frequency.
_DAMPING = 1 - 1e-9
_VECTOR_HEADER = re.compile(r"(vec\.epilog\.)?vector\.body")
# What the unroller, unswitching and versioning add to the name of a block that they copy.
_COPY_SUFFIX = re.compile(r"\.(epil|prol|us|lver\.orig|peel)\d*")


class Place(NamedTuple):
    """A position in the source."""

    file: str  # "" for the file that was compiled
    line: int
    column: int


# A place in a loop, after each call through which the loop was inlined.
Landmark = tuple[Place, ...]


class SourceLoop(NamedTuple):
    """A loop of the source, with the figures of the version of it that does most of its work."""

    name: str  # as in "f.c:4", or with no debug information, its header's name
    # Its start and the branches that end it, in order. There are none without debug information.
    landmarks: tuple[Landmark, ...]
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
    equations = np.identity(len(blocks))
    entries = np.zeros(len(blocks))
    entries[0] = 1
    for at, block in enumerate(blocks):
        for successor, probability in loop_marks.successor_probabilities(block.label):
            equations[positions[successor], at] -= probability * _DAMPING
    frequencies: list[float] = np.linalg.solve(equations, entries).tolist()
    return frequencies


def _ir_name(machine_block: str) -> str:
    """The name of the block of IR that a machine block came from, such as loop for bb.3.loop."""
    return machine_block.removeprefix(f"{short_name(machine_block)}.")


class _LoopFinder:
    """Says which loop of the source each of one function's machine loops came from."""

    def __init__(self, run: RecordedRun, function: str) -> None:
        self._files = run.cached(SourceFiles)
        self.blocks = run.history.listing(run.cached(assembly.machine_functions)[function]).blocks
        self.positions = {block.name: at for at, block in enumerate(self.blocks)}
        self._members = {loop[0]: loop for loop in structure.flow_of(self.blocks).loops}
        self._final = ModuleState.final(run)
        ir_blocks = (
            self._final.listing(function).blocks if function in self._final.definitions else []
        )
        names = {block.id: block.name for block in ir_blocks}
        metadata = run.history.metadata(self._final.version).get
        ir_loops = structure.flow_of(ir_blocks).loops if ir_blocks else []
        headers = {ir_blocks[loop[0]].id for loop in ir_loops}
        # By the name of its header, what each loop's back edge says of the loop.
        self._marks = {}
        for block in ir_blocks:
            marks = loop_marks.marks_of(block.instructions[-1].own_text, metadata)
            for target, _ in block.successors:
                if marks and target in headers:
                    self._marks[names[target]] = marks
        self._ir_successors = {
            block.name: [names[target] for target, _ in block.successors] for block in ir_blocks
        }

    def _landmark(self, frames: tuple[Frame, ...]) -> Landmark:
        """The frames in the user's files, or all of them if the function is a library's."""
        known = [frame for frame in reversed(frames) if frame.line]
        users = [frame for frame in known if self._files.is_mine(frame.file.path)]
        is_main = self._files.locations.is_main
        return tuple(
            Place("" if is_main(file.path) else file.path, line, column)
            for file, line, column, _ in users or known
        )

    def landmarks(self, header: str) -> set[Landmark]:
        """The start that the compiler marked, and each branch that leaves or repeats the loop.

        Passes drop the mark from the copies that they make, and may remove any one branch.
        """
        blocks = [self.blocks[at] for at in self._members[self.positions[header]]]
        past_the_header = {block.id for block in blocks[1:]}
        frames = [
            self._files.locations.frames_of(instruction.text)
            for block in blocks
            if any(target not in past_the_header for target, _ in block.successors)
            for instruction in block.instructions
            if "%bb." in instruction.text
        ]
        marks = self._marks.get(_ir_name(header))
        if marks and marks.start:
            frames.append(self._final.locations.frames_of(f"!dbg {marks.start}"))
        return set(filter(None, map(self._landmark, frames)))

    def _remainder_of(self, vector_header: str) -> str | None:
        """The header of the scalar loop that finishes a vector loop's work, if there is one."""
        reached = [vector_header]
        for name in reached:
            if name in self._marks and not _VECTOR_HEADER.match(name):
                return name if self._marks[name].is_vectorized else None
            reached += (
                block for block in self._ir_successors.get(name, []) if block not in reached
            )
        return None

    def original_header(self, header: str) -> str:
        """The name of the block that the loop's header is a copy of, or a vector version of."""
        name = _ir_name(header)
        if _VECTOR_HEADER.match(name):
            name = self._remainder_of(name) or name
        return _COPY_SUFFIX.sub("", name)


class _Versions(NamedTuple):
    """The machine loops that came from one loop of the source."""

    estimates: list[cycles.Estimate]
    landmarks: set[Landmark]
    original_header: str


def _group_by_source_loop(finder: _LoopFinder, estimates: list[cycles.Estimate]) -> list[_Versions]:
    """The machine loops, grouped by the loop of the source that they came from."""
    groups: list[_Versions] = []
    for estimate in estimates:
        landmarks = finder.landmarks(estimate.block)
        header = finder.original_header(estimate.block)
        for group in groups:
            if group.landmarks and landmarks:
                is_same_loop = bool(group.landmarks & landmarks)
            else:
                is_same_loop = group.original_header == header
            if is_same_loop:
                group.estimates.append(estimate)
                group.landmarks.update(landmarks)
                break
        else:
            groups.append(_Versions([estimate], landmarks, header))
    return groups


def _name_of(run: RecordedRun, versions: _Versions) -> str:
    """What to call a loop of the source: its file and line, or else its header's name."""
    if not versions.landmarks:
        return versions.original_header
    file, line, _ = min(versions.landmarks)[-1]
    if not file:
        is_source = not is_ir(run.data.language)
        file = run.data.program if is_source else run.cached(SourceFiles).locations.main_file
    # Source that was given as text has no file's name.
    return f"{PurePath(file).name}:{line}" if PurePath(file).suffix else f"line {line}"


def _width_of(version: cycles.Estimate) -> int:
    """How many of the source's iterations one of a machine loop's does. Unknown counts as 1."""
    return version.elements or 1


def loops_of(run: RecordedRun, function: str | None) -> Loops:
    """The source's loops that are innermost in the assembly of a function, as the user names it."""
    symbol = cycles.symbol_in_assembly(run, function)
    estimates = cycles.estimates(run, symbol, None).loops
    if not estimates:
        return Loops([], "")
    finder = _LoopFinder(run, symbol)
    frequencies = _frequencies(finder.blocks)

    def iterations(version: cycles.Estimate) -> float:
        return frequencies[finder.positions[version.block]]

    loops = []
    for versions in _group_by_source_loop(finder, estimates):
        group = versions.estimates
        # LLVM guesses the same trip count for every version, however wide, so width is divided out.
        weight = sum(iterations(item) * item.instructions / _width_of(item) for item in group)
        least = _RARE_SHARE * max(map(iterations, group))
        common = [item for item in group if iterations(item) * _width_of(item) >= least]
        main = max(common, key=lambda item: (item.elements or 0, item.instructions))
        name = _name_of(run, versions)
        landmarks = tuple(sorted(versions.landmarks))
        loops.append(SourceLoop(name, landmarks, weight, main.block, main.cycles, main.elements))
    loops.sort(key=lambda loop: loop.landmarks)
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


def _counterpart(loop: SourceLoop, its_run: Loops, other_run: Loops) -> SourceLoop | None:
    """The same loop of the source in another run, if it is still a loop there."""
    if not (loop.landmarks and all(other.landmarks for other in other_run.loops)):
        namesakes = [other for other in other_run.loops if other.name == loop.name]
        # A bare machine block's number means nothing in another run.
        if namesakes and not loop.name.startswith("bb."):
            return namesakes[0]
        is_alike = len(its_run.loops) == len(other_run.loops)
        return other_run.loops[its_run.loops.index(loop)] if is_alike else None
    matches = [other for other in other_run.loops if set(other.landmarks) & set(loop.landmarks)]
    if its_run.source != other_run.source and not loop.landmarks[0][0].file:
        lines = {
            line
            for old_line in {landmark[0].line for landmark in loop.landmarks}
            for line in _lines_after_edit(old_line, its_run.source, other_run.source)
        }
        matches = [
            other
            for other in other_run.loops
            if any(landmark[0].line in lines for landmark in other.landmarks)
        ]
    return max(matches, key=lambda other: other.weight, default=None)


def main_loop_in_each(runs: Sequence[Loops | None]) -> list[SourceLoop | None]:
    """The heaviest loop that any of some runs of one function has, as each of them has it.

    A run has None if it is given as None, or if that loop is no innermost loop there.
    """
    candidates = [(loop, run) for run in runs if run for loop in run.loops]
    if not candidates:
        return [None] * len(runs)
    main, its_run = max(candidates, key=lambda candidate: candidate[0].weight)

    def main_loop_in(run: Loops | None) -> SourceLoop | None:
        """One run's counterpart of the heaviest loop, or None if it has none."""
        if run is None:
            return None
        return main if run is its_run else _counterpart(main, its_run, run)

    return [main_loop_in(run) for run in runs]


def _users_functions(run: RecordedRun) -> list[str]:
    """The symbols of the functions in the assembly that come from the user's own files."""
    cycles.cycle_estimates.require(run)
    return list(
        filter(
            run.cached(SourceFiles).is_mine_by_function.get, run.cached(assembly.machine_functions)
        )
    )


def _compared_rows(a: RecordedRun, b: RecordedRun) -> Iterator[tuple[object, ...]]:
    """Yield a row for each of the user's functions, with its main loop's cycles in both runs."""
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


def compared(a: RecordedRun, b: RecordedRun) -> pd.DataFrame:
    """A row for each of the user's functions, with the cost of its main loop in two runs."""
    columns = {
        "function": str,
        "cycles_a": float,
        "elements_a": "Int64",
        "cycles_b": float,
        "elements_b": "Int64",
        "loop": str,
        "block_a": str,
        "block_b": str,
    }
    return frame(_compared_rows(a, b), columns).set_index("function")
