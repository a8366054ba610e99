"""A function's blocks and instructions, as masks and tokens. See `ir/masks.py`.

In a dump that has just been read, the tokens are as LLVM printed them. In what is kept, they are
the lasting ones, and each part has an id.
"""

from dataclasses import dataclass, field

from passexplorer.ir import masks
from passexplorer.ir.masks import HOLE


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
    pieces: list[Piece] = field(default_factory=list)  # see `split`
    # The rest is only known of one that is kept.
    name: str = ""  # as an operand, or a machine block's own
    edges: list[tuple[int, str]] = field(default_factory=list)
    size: int = 0
    # The positions of the tokens that it defines, and of those for metadata and attributes.
    defined: list[int] = field(default_factory=list)
    attached: list[int] = field(default_factory=list)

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

    def split(self, *, is_machine_code: bool) -> list[Piece]:
        """Its pieces, which are made when they are first needed."""
        if not self.pieces:
            tokens, at = self.tokens, 0
            for mask in masks.pieces_of(self.mask, is_machine_code=is_machine_code):
                end = at + mask.count(HOLE)
                start = masks.start_of(mask, is_machine_code)
                self.pieces.append(Piece(mask, tokens[at:end], 0, *start))
                at = end
            if self.mask.startswith(HOLE):
                self.pieces[0].result = HOLE
        return self.pieces


def blocks_of(text: str, *, is_machine_code: bool) -> list[Block]:
    """Of blocks with a blank line between them."""
    mask, tokens = masks.masked(text, is_machine_code=is_machine_code)
    blocks, at = [], 0
    for own in mask.split("\n\n") if mask else ():
        end = at + own.count(HOLE)
        blocks.append(Block(own, tokens[at:end]))
        at = end
    return blocks
