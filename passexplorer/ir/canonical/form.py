"""The canonical form of a function, in IR or in machine code.

It is a graph of nodes that refer to each other by local names. The names mean nothing. Two
functions are the same if their nodes can be paired so that partners are alike and use paired names.
"""

import enum
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from passexplorer.ir.listing import InstructionText, Listing

# The id of a recorded block or instruction, or a text for a node that has no line of its own.
NodeKey = int | str
HEADER_KEY = "header"
_NOT_IN_THE_LOG = "; Not in the log"


class MemoryUse(enum.IntEnum):
    """Whether an instruction may be moved past others. Two may swap unless these add up to 3."""

    NONE = 0
    READS = 1
    WRITES = 2


class NodeShape(NamedTuple):
    """All that an instruction says, apart from the values and blocks that it refers to."""

    opcode: str
    # The opcode, types, constants and predicate, in one spelling.
    label: str
    # Flags such as nsw, which change what the instruction means.
    flags: frozenset[str] = frozenset()
    # Attributes, alignments, and flags that only one of two LLVMs has.
    annotations: frozenset[str] = frozenset()
    memory: MemoryUse = MemoryUse.NONE
    # If `group_size` is not 0, the uses after the first `ordered_uses` come in groups of that size,
    # and the order of the groups means nothing.
    group_size: int = 0
    ordered_uses: int = 0

    def arranged(self, uses: tuple[str, ...]) -> object:
        """Return some uses in a form that is equal for every order that means the same."""
        if not self.group_size:
            return uses
        rest = uses[self.ordered_uses :]
        if self.group_size == 1:
            return uses[: self.ordered_uses], tuple(sorted(rest))
        pairs = zip(rest[::2], rest[1::2], strict=False)
        return uses[: self.ordered_uses], tuple(sorted(pairs))


BLOCK_SHAPE = NodeShape("block", "block", group_size=1)
ENTRY_SHAPE = NodeShape("block", "entry block", group_size=1)


@dataclass(slots=True, eq=False)
class CanonicalNode:
    """An instruction, a block, an argument or the function's signature.

    A use that starts with "%" is a local name. Any other is a constant, which stands for itself.
    """

    key: NodeKey
    shape: NodeShape
    # The name of its block; "" if it is in none, or if it does not matter in which.
    block: str
    defines: tuple[str, ...]
    uses: tuple[str, ...]
    instruction: InstructionText | None = None
    # The physical registers that it names, in order.
    registers: tuple[str, ...] = ()


class CanonicalBlock:
    """Some nodes, in order. Versions of a function share the blocks that they have in common."""

    __slots__ = ("definers", "name", "nodes", "uses")

    def __init__(self, name: str, nodes: Iterable[CanonicalNode]) -> None:
        self.name = name
        self.nodes = {node.key: node for node in nodes}
        self.definers = {name: node for node in self.nodes.values() for name in node.defines}
        self.uses = {use for node in self.nodes.values() for use in node.uses}
        self.uses.update(self.definers)


class FoldedLine(NamedTuple):
    """A cast or an address computation, whose work the canonical form puts into other nodes."""

    instruction: InstructionText
    # The name of the pointer that it starts from.
    base: str
    # The name or the constant that stands for its result.
    stand_in: str


class CanonicalFunction:
    """A function at one version. `folded` has each `FoldedLine` by the name that it defines."""

    def __init__(
        self,
        listing: Listing,
        blocks: list[CanonicalBlock],
        folded: dict[str, FoldedLine] | None = None,
    ) -> None:
        self.listing = listing
        self.blocks = blocks
        self.folded = folded or {}
        self.is_machine_code = listing.is_machine_code
        self.block_named = {block.name: block for block in blocks if block.name}
        # The ids of the blocks that a loop pass has edited outside what a log shows.
        self.stale_blocks = [block.id for block in listing.blocks if _NOT_IN_THE_LOG in block.label]
        self.nodes: dict[NodeKey, CanonicalNode] = {}
        self.definers: dict[str, CanonicalNode] = {}
        for block in blocks:
            self.nodes.update(block.nodes)
            self.definers.update(block.definers)


NO_FUNCTION = CanonicalFunction(Listing("", []), [])
