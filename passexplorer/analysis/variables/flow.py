"""Works out which pieces of variables have a location at each site of one version of a function.

A record holds until the next one for the same bytes. Where paths meet, a location lasts only if
all of them agree on it, or if a phi there merges the values that they have.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import NamedTuple

from passexplorer.analysis.variables.blocks import BlockFacts, PhiValue, is_marker
from passexplorer.analysis.variables.catalogue import VariableCatalogue, bits_in
from passexplorer.ir.debug_records import DebugRecord, RecordKind
from passexplorer.ir.machine_registers import writes_of
from passexplorer.ir.names import spelling_of

# What a record says that its piece is: operands and an expression. None is no location.
RecordedValue = tuple[tuple[str, ...], Hashable] | None
ValueOf = Callable[[DebugRecord], RecordedValue]
# A value for all records alike, with which paths always agree.
SOME_VALUE: RecordedValue = ((), "")


class _PhiRule(NamedTuple):
    """A piece is a phi's value if, after each predecessor, it is the phi's value from there."""

    binding: int
    needed: dict[int, int]  # a binding by the predecessor's index, or 0 if there is no such binding


def _in_reverse_postorder(blocks: list[BlockFacts]) -> list[BlockFacts]:
    """The blocks that can be reached, each before its successors except along back edges."""
    unvisited = {block.text.id: block for block in blocks[1:]}
    order = []
    stack = [(blocks[0], iter(blocks[0].text.successors))]
    while stack:
        for successor, _ in stack[-1][1]:
            if block := unvisited.pop(successor, None):
                stack.append((block, iter(block.text.successors)))
                break
        else:
            order.append(stack.pop()[0])
    return order[::-1]


class LocationFlow:
    """The data-flow problem for one version. Its facts are bindings of a piece to a value."""

    def __init__(
        self, catalogue: VariableCatalogue, blocks: list[BlockFacts], value_of: ValueOf
    ) -> None:
        self._overlapping = catalogue.overlapping
        self._blocks = _in_reverse_postorder(blocks)
        index_of = {block.text.id: index for index, block in enumerate(self._blocks)}
        self._successors = [
            [index_of[target] for target, _ in block.text.successors if target in index_of]
            for block in self._blocks
        ]
        self._predecessors: list[list[int]] = [[] for _ in self._blocks]
        for index, successors in enumerate(self._successors):
            for successor in successors:
                self._predecessors[successor].append(index)
        # Each binding is one bit.
        self._bindings: dict[tuple[int, RecordedValue], int] = {}
        self._piece_of_binding: list[int] = []
        self._bindings_of_piece: defaultdict[int, int] = defaultdict(int)
        # For a value of IR, each piece that is ever bound to it, and the expression.
        self._holders: defaultdict[str, set[tuple[int, Hashable]]] = defaultdict(set)
        self._record_bindings = [
            [self._bind(piece, value_of(record)) for piece, record in block.records]
            for block in self._blocks
        ]
        self._phi_rules = self._make_phi_rules()

    def _bind(self, piece: int, value: RecordedValue) -> int:
        """The bit of the binding of a piece to a value, or 0 if there is no value."""
        if value is None:
            return 0
        binding = self._bindings.get((piece, value))
        if binding is None:
            binding = self._bindings[piece, value] = 1 << len(self._piece_of_binding)
            self._piece_of_binding.append(piece)
            self._bindings_of_piece[piece] |= binding
            if len(value[0]) == 1:
                self._holders[value[0][0]].add((piece, value[1]))
        return binding

    def _make_phi_rules(self) -> dict[int, list[_PhiRule]]:
        """The rules of each block's phis, by the block's index."""
        phi_names = {phi.name for block in self._blocks for phi in block.phis}
        candidates: list[tuple[int, PhiValue, int, Hashable]] = []
        for index, block in enumerate(self._blocks):
            if not block.phis:
                continue
            described = {piece for piece, _ in block.runs[0].records}
            for phi in block.phis:
                # A later phi has yet to be given its holders, so it rules none out.
                values = [value for value in phi.incoming.values() if value not in phi_names]
                values = values or list(phi.incoming.values())[:1]
                holders = [self._holders.get(value, set()) for value in values] or [set()]
                for piece, expression in set.intersection(*holders):
                    if piece not in described:
                        self._bind(piece, ((phi.name,), expression))
                        candidates.append((index, phi, piece, expression))
        rules = defaultdict(list)
        for index, phi, piece, expression in candidates:
            needed = {}
            for predecessor in self._predecessors[index]:
                value = phi.incoming.get(spelling_of(self._blocks[predecessor].text.name), "")
                needed[predecessor] = self._bindings.get((piece, ((value,), expression)), 0)
            binding = self._bindings[piece, ((phi.name,), expression)]
            rules[index].append(_PhiRule(binding, needed))
        return rules

    def _effect_of(self, index: int) -> tuple[int, int]:
        """The bindings that a block's records leave alone, and those that they end with."""
        ended = begun = 0
        records = self._blocks[index].records
        for (piece, _), binding in zip(records, self._record_bindings[index], strict=True):
            for other in self._overlapping[piece]:
                replaced = self._bindings_of_piece[other]
                ended |= replaced
                begun &= ~replaced
            begun |= binding
        return ~ended, begun

    def _solve(self) -> tuple[list[int], list[int]]:
        """The bindings that hold at the start of each block, and at its end."""
        count = len(self._blocks)
        effects = [self._effect_of(index) for index in range(count)]
        # Until a block is first reached, everything is assumed of it.
        at_start, at_end = [-1] * count, [-1] * count
        waiting, is_waiting = list(range(count)), [True] * count
        while waiting:
            index = heapq.heappop(waiting)
            is_waiting[index] = False
            bindings = -1 if index else 0
            for predecessor in self._predecessors[index]:
                bindings &= at_end[predecessor]
            for binding, needed in self._phi_rules.get(index, ()):
                if all(at_end[predecessor] & value for predecessor, value in needed.items()):
                    bindings |= binding
            at_start[index] = bindings
            kept, begun = effects[index]
            bindings = bindings & kept | begun
            if bindings != at_end[index]:
                at_end[index] = bindings
                for successor in self._successors[index]:
                    if not is_waiting[successor]:
                        is_waiting[successor] = True
                        heapq.heappush(waiting, successor)
        return at_start, at_end

    def located_at_sites(self) -> dict[int, int]:
        """For each site that has code, the pieces that have a location at some of that code."""
        at_start, at_end = self._solve()
        located_at: defaultdict[int, int] = defaultdict(int)
        located_at_end: list[int] = []
        for index, block in enumerate(self._blocks):
            located = 0
            if index:
                # Few bindings differ from those of the first predecessor, which has been done.
                earlier = self._predecessors[index][0]
                located = located_at_end[earlier]
                for binding in bits_in(at_start[index] ^ at_end[earlier]):
                    piece = self._piece_of_binding[binding]
                    if at_start[index] & self._bindings_of_piece[piece]:
                        located |= 1 << piece
                    else:
                        located &= ~(1 << piece)
            bindings = iter(self._record_bindings[index])
            for records, sites in block.runs:
                for piece, _ in records:
                    for other in self._overlapping[piece]:
                        located &= ~(1 << other)
                    if next(bindings):
                        located |= 1 << piece
                for site in sites:
                    located_at[site] |= located
            located_at_end.append(located)
        return located_at


def located_after_propagation(
    catalogue: VariableCatalogue, blocks: list[BlockFacts]
) -> dict[int, int]:
    """Do as `located_at_sites` does, for machine code on which livedebugvalues has run.

    Each block then starts with records of all that it knows, and a location in a register lasts
    until that register is overwritten.
    """
    located_at: defaultdict[int, int] = defaultdict(int)
    for block in blocks:
        located = 0
        in_register: defaultdict[str, int] = defaultdict(int)
        for facts, instruction in zip(block.instructions, block.text.instructions, strict=True):
            for piece, record in facts.records:
                if record.kind is RecordKind.INSTRUCTION:
                    continue
                replaced = sum(1 << other for other in catalogue.overlapping[piece])
                if located & replaced:
                    located &= ~replaced
                    for register in in_register:
                        in_register[register] &= ~replaced
                if record.operands:
                    located |= 1 << piece
                if "DW_OP_LLVM_entry_value" not in record.expression:
                    for register in record.operands:
                        if register.startswith("$"):
                            in_register[register] |= 1 << piece
            if facts.site is not None:
                located_at[facts.site] |= located
            if in_register and not facts.records and not is_marker(instruction.text):
                writes = writes_of(instruction.text)
                for register in [name for name in in_register if writes.overwrites(name)]:
                    overwritten = in_register.pop(register)
                    located &= ~overwritten
                    for other_register in in_register:
                        in_register[other_register] &= ~overwritten
    return located_at
