"""Assembly for people to read, linked to the source.

A `.loc` gives an instruction's own line, but not the calls that it was inlined at. Those come from
the function's last machine code, whose lines and columns come in the same order.
"""

import copy
import itertools
import re

from passexplorer.analysis.assembly import (
    AssemblyLine,
    machine_functions,
    rows_of,
    with_operands_lined_up,
)
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.ir import machine
from passexplorer.ir.listing import Listing
from passexplorer.ir.locations import Frame
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.subsequence import common
from passexplorer.tasks.progress import progress
from passexplorer.viewer.lines import place_in_functions_file
from passexplorer.viewer.protocol import CodeLine

_BEFORE_COMMENT = re.compile(r"(?<=\S) {3,}")
# LLVM puts a comment that has a line to itself in column 40, which is past a pane's edge.
_BEFORE_LONE_COMMENT = re.compile(r"^ {8,}")
# Machine instructions that become no instruction.
_UNEMITTED = re.compile(r"DBG_|SEH_|CFI_INSTRUCTION|KILL|IMPLICIT_DEF|\w+_LABEL|MEMBARRIER|BUNDLE")


def _add_callers(rows: list[AssemblyLine], code: Listing, files: SourceFiles) -> None:
    """Give each of a function's instructions the frames of the machine instruction behind it."""
    located_rows = [row for row in rows if row.frames and row.frames[0].line]
    machine_frames = []
    for block in code.blocks:
        for instruction in block.instructions:
            frames = files.locations.frames_of(instruction.text)
            is_emitted = not _UNEMITTED.match(machine.opcode_of(instruction.text))
            if is_emitted and frames and frames[0].line:
                machine_frames.append(frames)
    # CodeView has no columns.
    has_columns = any(row.frames[0].column for row in located_rows)

    def line_and_column(frames: tuple[Frame, ...]) -> tuple[int, int]:
        return frames[0].line, frames[0].column if has_columns else 0

    # Neighbours with the same line and column are matched as one group.
    grouped_rows = itertools.groupby(located_rows, lambda row: line_and_column(row.frames))
    row_groups = [(key, list(group)) for key, group in grouped_rows]
    grouped_frames = itertools.groupby(machine_frames, line_and_column)
    frame_groups = [(key, list(group)) for key, group in grouped_frames]
    for left, right in common([key for key, _ in row_groups], [key for key, _ in frame_groups]):
        group, candidates = row_groups[left][1], frame_groups[right][1]
        for index, row in enumerate(group):
            row.frames = candidates[index * len(candidates) // len(group)]


def assembly_lines(run: RecordedRun) -> list[CodeLine]:
    """The lines of a run's assembly, without those that only a debugger or a linker reads."""
    files, functions = run.cached(SourceFiles), run.cached(machine_functions)
    lines = []
    with progress("Reading the assembly", "line") as report:
        all_rows = map(copy.copy, run.cached(rows_of))
        for function, group in itertools.groupby(all_rows, lambda row: row.function):
            rows = list(group)
            if function:
                _add_callers(rows, run.history.listing(functions[function]), files)
            for row in rows:
                places = files.places_of(row.frames)
                text = _BEFORE_COMMENT.sub("  ", row.text)
                text = with_operands_lined_up(_BEFORE_LONE_COMMENT.sub("\t", text))
                lines.append(CodeLine(text, 0, 0, place_in_functions_file(places), (), places))
            report(len(lines))
    return lines
