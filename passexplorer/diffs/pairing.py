"""Which removed line of a diff became which added one, and which lines only moved."""

from collections.abc import Callable, Hashable

from passexplorer.diffs.sections import Row
from passexplorer.ir import tokens
from passexplorer.ir.listing import ListingLine


def _instruction_id(line: ListingLine) -> Hashable:
    """The identity of the instruction that starts on a line; None for any other line."""
    is_first_line = line.instruction and tokens.is_first_line_of_instruction(line.text)
    return line.instruction.id if line.instruction and is_first_line else None


def _kind_in_block(line: ListingLine) -> Hashable:
    """A line's block and its first word, such as its opcode; None if it lacks either."""
    word = tokens.first_word_of(line.text)
    return (line.block.id, word) if line.block and word is not None else None


# What makes two lines versions of one another, surest first.
_LIKENESSES: tuple[Callable[[ListingLine], Hashable], ...] = (
    _instruction_id,
    lambda line: tokens.subject_of(line.text),
    _kind_in_block,
)


def partners_of(rows: list[Row]) -> dict[int, int]:
    """Pairs each removed row with the added row that it became, by index, in both directions."""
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


def has_moved(line: ListingLine, partner: ListingLine) -> bool:
    """Whether two partners are one instruction, with the same text, in another place."""
    identity = _instruction_id(line)
    return (
        identity is not None and identity == _instruction_id(partner) and line.text == partner.text
    )
