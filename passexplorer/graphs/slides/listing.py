"""The instructions of blocks as rows of text, and those rows divided among slides."""

import itertools
from typing import NamedTuple

from passexplorer.graphs import svg
from passexplorer.graphs.curves import Rectangle
from passexplorer.graphs.drawing import BORDER, CHARACTER_WIDTH, INK, PAPER, wrapped
from passexplorer.graphs.parts import Node
from passexplorer.graphs.slides.page import BLOCK_LOOKS, CONTENT, ELLIPSIS, FAINT
from passexplorer.support.markup import counted
from passexplorer.support.palette import LIGHT

ROW_HEIGHT = 13.4
ROWS_ON_A_SLIDE = int(CONTENT.height / ROW_HEIGHT)
PADDING = 4
_BASELINE = 10.4
_LINE_FILLS = {"+": "#d3f8db", "-": "#ffdfdc", " ": PAPER}
# Folding fewer unchanged lines than this would save too little.
_FEWEST_FOLDED = 3


class SlideRow(NamedTuple):
    """One row of text on one colour."""

    text: str
    fill: str = PAPER
    ink: str = INK
    is_bold: bool = False


class ListingSection(NamedTuple):
    """A block's rows in a listing. Each of `lines` has the rows that one line was wrapped into."""

    block: Node
    heading: list[SlideRow]
    lines: list[list[SlideRow]]

    @property
    def rows(self) -> list[SlideRow]:
        """All its rows, from the top."""
        return [*self.heading, *itertools.chain(*self.lines)]


def columns_in(width: float) -> int:
    """Returns how many characters fit in a row of this width."""
    return int((width - 2 * PADDING) / CHARACTER_WIDTH)


def width_of(rows: list[SlideRow]) -> float:
    """Returns the width that some rows need."""
    return max((len(row.text) for row in rows), default=0) * CHARACTER_WIDTH + 2 * PADDING


def _note_row(words: str) -> SlideRow:
    """Returns a row that says what was left out."""
    return SlideRow(f"{ELLIPSIS} {words}", LIGHT["panel"], FAINT)


def rows_of_lines(block: Node, columns: int, *, folds: bool = False) -> list[list[SlideRow]]:
    """Returns the rows of each line of a block in a graph diff.

    With `folds`, one row stands for each long stretch of lines that did not change.
    """
    lines: list[list[SlideRow]] = []
    for sign, stretch in itertools.groupby(block.lines, lambda line: line[0]):
        texts = list(stretch)
        if folds and sign == " " and len(texts) >= _FEWEST_FOLDED:
            lines.append([_note_row(counted(len(texts), "unchanged line"))])
            continue
        for text in texts:
            pieces = wrapped(text[1:] if block.change == "same" else text, columns)
            lines.append([SlideRow(piece, _LINE_FILLS[sign]) for piece in pieces])
    return lines


def _heading_rows(block: Node, columns: int, *, is_continued: bool = False) -> list[SlideRow]:
    """Returns the rows that name a block, and say how it changed and whether it heads a loop."""
    remarks = [] if block.change == "same" else [str(block.change)]
    if is_continued:
        remarks.append("continued")
    elif block.key in block.loops:
        remarks.append("loop header")
    words = block.label or block.name
    if remarks:
        words += f" ({', '.join(remarks)})"
    rows = [
        SlideRow(piece, BLOCK_LOOKS[block.change].fill, is_bold=True)
        for piece in wrapped(words, columns)
    ]
    # A name of any length must leave room for the block's lines.
    return rows if len(rows) <= 3 else [*rows[:2], rows[2]._replace(text=f"    {ELLIPSIS}")]


def sections_of(blocks: list[Node], columns: int, *, folds: bool = False) -> list[ListingSection]:
    """Returns a section for each block."""
    return [
        ListingSection(
            block, _heading_rows(block, columns), rows_of_lines(block, columns, folds=folds)
        )
        for block in blocks
    ]


def with_note(sections: list[ListingSection], words: str) -> list[ListingSection]:
    """Returns the sections with a last row that says what the listing leaves out."""
    *others, last = sections
    return [*others, last._replace(lines=[*last.lines, [_note_row(words)]])]


def _split(
    section: ListingSection, room: int, columns: int
) -> tuple[ListingSection, ListingSection]:
    """Splits a section into a start of at most `room` rows, and the rest under a new heading."""
    room -= len(section.heading)
    lines = section.lines
    if len(lines[0]) > room:
        lines = [lines[0][:room], lines[0][room:], *lines[1:]]
    count = sum(rows <= room for rows in itertools.accumulate(map(len, lines)))
    heading = _heading_rows(section.block, columns, is_continued=True)
    return section._replace(lines=lines[:count]), ListingSection(
        section.block, heading, lines[count:]
    )


def first_slide(
    sections: list[ListingSection], columns: int
) -> tuple[list[ListingSection], list[ListingSection]]:
    """Returns the sections that fill one slide, and the rest.

    A block is split only if it is too long for a slide of its own.
    """
    room = ROWS_ON_A_SLIDE
    for index, section in enumerate(sections):
        needed = len(section.rows)
        if needed > ROWS_ON_A_SLIDE and room > ROWS_ON_A_SLIDE // 3:
            start, rest = _split(section, room, columns)
            return [*sections[:index], start], [rest, *sections[index + 1 :]]
        if needed > room:
            return sections[:index], sections[index:]
        room -= needed
    return sections, []


def count_slides(sections: list[ListingSection], columns: int) -> int:
    """Returns how many slides these sections fill."""
    count = 0
    while sections:
        _, sections = first_slide(sections, columns)
        count += 1
    return count


def rows_svg(rows: list[SlideRow], left: float, top: float, width: float) -> str:
    """Returns the SVG of some rows, each on its colour, given their top left corner."""
    fills, texts, y = "", "", top
    for fill, stretch in itertools.groupby(rows, lambda row: row.fill):
        height = len(list(stretch)) * ROW_HEIGHT
        fills += svg.box(left, y, width, height, fill)
        y += height
    for index, row in enumerate(rows):
        baseline = top + index * ROW_HEIGHT + _BASELINE
        texts += svg.text(left + PADDING, baseline, row.text, fill=row.ink, bold=row.is_bold)
    return fills + texts


def listing_svg(sections: list[ListingSection], frame: Rectangle) -> str:
    """Returns the SVG of one slide's sections, at the top of a frame."""
    rows = [row for section in sections for row in section.rows]
    size = frame.width, len(rows) * ROW_HEIGHT
    border = svg.box(frame.left, frame.top, *size, "none", stroke=BORDER, stroke_width=0.7)
    return rows_svg(rows, frame.left, frame.top, frame.width) + border
