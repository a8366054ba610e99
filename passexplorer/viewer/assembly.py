"""Assembly for people to read, linked to the source.

A `.loc` gives an instruction's own line, but not the calls that it was inlined at. Those come from
the function's last machine code, whose lines and columns come in the same order.
"""

import copy
import itertools
import re

from passexplorer.analysis.assembly import Row, machine_functions, rows_of
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.ir import machine
from passexplorer.ir.listing import Listing
from passexplorer.ir.locations import Frame
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.subsequence import common
from passexplorer.tasks.progress import progress
from passexplorer.viewer.lines import own_place
from passexplorer.viewer.protocol import Line

_BEFORE_COMMENT = re.compile(r"(?<=\S) {3,}")
# LLVM puts a comment that has a line to itself in column 40, which is past a pane's edge.
_BEFORE_LONE_COMMENT = re.compile(r"^ {8,}")
# Machine instructions that become no instruction.
_UNEMITTED = re.compile(r"DBG_|SEH_|CFI_INSTRUCTION|KILL|IMPLICIT_DEF|\w+_LABEL|MEMBARRIER|BUNDLE")


def _add_callers(rows: list[Row], code: Listing, files: SourceFiles) -> None:
    """Give each of a function's instructions the frames of the machine instruction behind it."""
    located = [row for row in rows if row.frames and row.frames[0].line]
    instructions = (each.text for block in code.blocks for each in block.instructions)
    emitted = (text for text in instructions if not _UNEMITTED.match(machine.opcode_of(text)))
    known = [own for own in map(files.locations.frames_of, emitted) if own and own[0].line]
    # CodeView has no columns.
    has_columns = any(row.frames[0].column for row in located)

    def key(frames: tuple[Frame, ...]) -> tuple[int, int]:
        return frames[0].line, frames[0].column * has_columns

    ours = [(k, list(run)) for k, run in itertools.groupby(located, lambda row: key(row.frames))]
    theirs = [(k, list(run)) for k, run in itertools.groupby(known, key)]
    for i, j in common([k for k, _ in ours], [k for k, _ in theirs]):
        own, candidates = ours[i][1], theirs[j][1]
        for index, row in enumerate(own):
            row.frames = candidates[index * len(candidates) // len(own)]


def lines_of(run: RecordedRun) -> list[Line]:
    """Each line that is not for a debugger or a linker."""
    files, history = run.cached(SourceFiles), run.history
    states = run.cached(machine_functions)
    lines = []
    with progress("Reading the assembly", "line") as report:
        rows = map(copy.copy, run.cached(rows_of))
        for function, group in itertools.groupby(rows, lambda row: row.function):
            own = list(group)
            if function:
                _add_callers(own, history.listing(states[function]), files)
            for row in own:
                places = files.places_of(row.frames)
                plain = _BEFORE_COMMENT.sub("  ", row.text)
                plain = _BEFORE_LONE_COMMENT.sub("\t", plain).expandtabs(4)
                lines.append(Line(plain, 0, 0, own_place(places), (), places))
            report(len(lines))
    return lines
