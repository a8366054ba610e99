"""A function's blocks and instructions, as masks and tokens. See `ir/masks.py`.

In a dump that has just been read, the tokens are as LLVM printed them. In what is kept, they are
the lasting ones, and each part has an id.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from passexplorer.ir import masks
from passexplorer.ir.masks import HOLE

# How much is remembered beyond the last dump, for the function that a loop's dumps interrupt.
_SPARE_CHARACTERS = 2**19


@dataclass(slots=True, eq=False)
class Piece:
    """An instruction, a label, or a function's first line."""

    mask: str
    tokens: list[str]
    id: int = 0
    # Its result's name, HOLE for a token, or ""; that token's position; and its opcode.
    result: str = ""
    result_at: int = 0
    opcode: str = ""

    @property
    def text(self) -> str:
        """With its tokens in place."""
        return masks.filled(self.mask, self.tokens)


@dataclass(slots=True, eq=False)
class Block:
    """A basic block. Its first piece is its label."""

    mask: str
    tokens: list[str]
    pieces: Sequence[Piece] = ()  # see `split`
    # The rest is only known of one that is kept.
    name: str = ""  # as an operand, or a machine block's own
    edges: list[tuple[int, str]] = field(default_factory=list)
    size: int = 0
    # The positions of the tokens that it defines, and of those for metadata and attributes.
    defined: Sequence[int] = ()
    attached: Sequence[int] = ()

    @property
    def id(self) -> int:
        """Its label's."""
        return self.pieces[0].id

    @property
    def operand(self) -> str:
        """How an instruction of IR names it."""
        label = masks.label_of(self.mask)
        return self.tokens[0] if label == HOLE else masks.filled(label, [])

    def with_edges(self, edges: list[tuple[int, str]]) -> "Block":
        """A copy with other successors."""
        own = self.mask, self.tokens, self.pieces, self.name
        return Block(*own, edges, self.size, self.defined, self.attached)

    def split(self, *, is_machine_code: bool) -> Sequence[Piece]:
        """Its pieces, which are made when they are first needed."""
        if not self.pieces:
            tokens, at = self.tokens, 0
            self.pieces = pieces = list[Piece]()
            for mask in masks.pieces_of(self.mask, is_machine_code=is_machine_code):
                end = at + mask.count(HOLE)
                result, result_at, opcode = masks.start_of(mask, is_machine_code)
                pieces.append(Piece(mask, tokens[at:end], 0, result, result_at, opcode))
                at = end
            if self.mask.startswith(HOLE):
                self.pieces[0].result = HOLE
        return self.pieces


def _masked_blocks(text: str, *, is_machine_code: bool) -> Iterator[tuple[str, list[str]]]:
    mask, tokens = masks.masked(text, is_machine_code=is_machine_code)
    at = 0
    for own in mask.split("\n\n") if mask else ():
        yield own, tokens[at : (at := at + own.count(HOLE))]


def machine_blocks_of(text: str) -> list[Block]:
    """Of blocks with a blank line between them."""
    return [Block(mask, tokens) for mask, tokens in _masked_blocks(text, is_machine_code=True)]


class RecentBlocks:
    """Masks blocks of IR. About half of a dump's are printed just as in the dump before."""

    def __init__(self) -> None:
        self._masked: dict[str, tuple[str, list[str]]] = {}
        self._characters = 0

    def blocks_of(self, texts: list[str]) -> list[Block]:
        """Given as `masks.labelled_blocks` has them."""
        known = self._masked
        if new := [text for text in texts if text not in known]:
            made = _masked_blocks(masks.joined_blocks(new), is_machine_code=False)
            known.update(zip(new, made, strict=True))
            self._characters += sum(map(len, new))
        found = [known[text] for text in texts]
        if self._characters > (own := sum(map(len, texts))) + _SPARE_CHARACTERS:
            self._masked, self._characters = dict(zip(texts, found, strict=True)), own
        return [Block(mask, tokens) for mask, tokens in found]
