"""Which removed line of a diff became which added one, and which lines only moved."""

from collections.abc import Callable, Hashable

from passexplorer.diffs.sections import Row
from passexplorer.ir import tokens
from passexplorer.ir.listing import Line


def _instruction(line: Line) -> Hashable:
    is_own = line.instruction and tokens.is_first_line_of_instruction(line.text)
    return line.instruction.id if line.instruction and is_own else None


def _kind_in_block(line: Line) -> Hashable:
    word = tokens.first_word_of(line.text)
    return (line.block.id, word) if line.block and word is not None else None


# What makes two lines versions of one another, surest first.
_LIKENESSES: tuple[Callable[[Line], Hashable], ...] = (
    _instruction,
    lambda line: tokens.subject_of(line.text),
    _kind_in_block,
)


def partners_of(rows: list[Row]) -> dict[int, int]:
    """For the index of each changed row that has a partner, the index of that."""
    changed = [(index, row) for index, row in enumerate(rows) if row.tag != " "]
    partners: dict[int, int] = {}
    for likeness in _LIKENESSES:
        free = [(index, row) for index, row in changed if index not in partners]
        removed = {likeness(row.line): index for index, row in free if row.tag == "-"}
        removed.pop(None, None)
        for index, row in free:
            if row.tag == "+" and (partner := removed.pop(likeness(row.line), None)) is not None:
                partners[index], partners[partner] = partner, index
    return partners


def has_moved(line: Line, partner: Line) -> bool:
    """Whether two partners are one instruction, with the same text, in another place."""
    own = _instruction(line)
    return own is not None and own == _instruction(partner) and line.text == partner.text
