"""Infers which old instruction each new one is a clone of, for one step and one function.

Evidence either rules a pair out or adds to its score. Clones come in their originals' order, so
the scores are summed over stretches. The weights are checked by tests/oracle/test_copies.py.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from passexplorer.analysis.alignment import Options, align
from passexplorer.ir.listing import Listing, lines_of
from passexplorer.ir.locations import Chain, Locations, chain_of
from passexplorer.ir.shapes import Shape, shape_of, suffixes_added
from passexplorer.tasks.progress import tick

# By how much an original's score must beat every other original's, and that of having none.
_MARGIN = 1.0
# A candidate whose own score is this far behind the best candidate's is dropped.
_HOPELESS = 4.0


class Evidence(NamedTuple):
    """An instruction, with what helps to tell whether it is a clone of another."""

    key: int
    entity: int  # of its function
    text: str
    shape: Shape
    kind: tuple[str, ...]
    name: str
    chain: Chain
    block: int
    block_name: str  # "" if it has only a number
    callee: int | None


def kind_of(instruction: str) -> tuple[str, ...]:
    """What every copy of an instruction shares: its opcode, name stem, types and the like."""
    return shape_of("".join(lines_of(instruction, metadata=False)[:1])).kind


class EvidenceReader:
    """Builds the `Evidence` for instructions, and parses each distinct text only once."""

    def __init__(self, locations: Locations) -> None:
        self._locations = locations
        self._known: dict[str, tuple[str, Shape, tuple[str, ...], str, Chain]] = {}

    def read(self, entity: int, listing: Listing, keys: set[int] | None = None) -> list[Evidence]:
        """The evidence for a function's instructions, in order: all, or those with these ids."""
        instructions = []
        for block in listing.blocks:
            tick()
            name = "" if block.name.isdigit() else block.name
            for instruction in block.instructions:
                if keys is None or instruction.id in keys:
                    if instruction.text not in self._known:
                        # In a damaged file, an instruction may read as metadata, which is hidden.
                        lines = instruction.lines(metadata=False) or [instruction.text]
                        shape = shape_of(lines[0])
                        chain = chain_of(self._locations.of(instruction.text))
                        text = "\n".join(lines).strip()
                        self._known[instruction.text] = text, shape, shape.kind, shape.name, chain
                    parts = self._known[instruction.text]
                    instructions.append(
                        Evidence(instruction.id, entity, *parts, block.id, name, instruction.callee)
                    )
        return instructions


def _is_jump(item: Evidence) -> bool:
    """Whether an instruction is an unconditional branch."""
    return item.shape.opcode == "br" and len(item.shape.operands) == 1


class CloneMatcher:
    """Matches the instructions that a step created with the originals that it cloned.

    `calls` are the calls that were inlined. It is empty if a function's own code was cloned.
    """

    def __init__(
        self, originals: list[Evidence], new: list[Evidence], calls: list[Evidence]
    ) -> None:
        self._originals, self._is_inlined = originals, bool(calls)
        self._positions_by_kind_and_chain = defaultdict(list)
        self._defined = {
            (original.entity, original.shape.result): original for original in originals
        }
        self._nested_calls = defaultdict(set)
        for position, original in enumerate(originals):
            self._positions_by_kind_and_chain[original.kind, original.chain].append(position)
            if original.callee:
                self._nested_calls[original.entity, original.chain].add(original.callee)
        self._calls = defaultdict(set)
        for call in calls:
            self._calls[call.chain].add(call.callee or 0)
        self._direct_callees = {call.callee for call in calls}
        self._sites: dict[Chain, set[int]] = {}
        self._new_names = {copy.shape.result: copy.name for copy in new if copy.name}
        self._new = new

    def _inlined_at(self, site: Chain) -> set[int]:
        """The ids of the functions that were inlined at a call site, given as a location chain."""
        if site not in self._sites:
            functions = set(self._calls.get(site, ()))
            for cut in range(1, len(site)):
                for host in self._inlined_at(site[cut:]):
                    functions |= self._nested_calls.get((host, site[:cut]), set())
            self._sites[site] = functions
        return self._sites[site]

    def _candidates(self, copy: Evidence) -> Iterator[int]:
        """Yield the positions of the originals whose shape and source location fit a copy."""
        kind, chain = copy.kind, copy.chain
        if not (self._is_inlined and chain):
            yield from self._positions_by_kind_and_chain.get((kind, chain), ())
            return
        for cut in range(len(chain) + 1):
            for position in self._positions_by_kind_and_chain.get((kind, chain[:cut]), ()):
                if self._originals[position].entity in self._inlined_at(chain[cut:]):
                    yield position

    def _prior(self, copy: Evidence) -> float:
        """A copy's starting score, which is lower for what passes also create from nothing."""
        opcode = copy.shape.opcode
        if _is_jump(copy):
            return -3.5
        if opcode == "phi" or "@llvm.lifetime." in copy.text:
            return -2
        return 1.5 if self._is_inlined or opcode in ("load", "store", "call") else -2

    def _operand_score(self, original: Evidence, copy: Evidence) -> float | None:
        """Score how well the operands of the two agree. None rules the pair out."""
        if copy.shape.opcode == "phi":
            return 0
        old, new, score = original.shape.operands, copy.shape.operands, 0.0
        if len(old) != len(new):
            return None
        for was, now in zip(old, new, strict=True):
            if was[0] != "%":
                # Unrolling sums the constants in a chain of additions.
                if was != now and copy.shape.opcode != "add":
                    return None
                score += 0.25 if was == now else -1
            elif not self._is_inlined and was == now:
                score += 0.5 if _is_jump(copy) else 1.5
        return score

    def _tests_something_else(self, original: Evidence, copy: Evidence) -> bool:
        """Whether the copy branches on a condition that the pass made up, going by names."""
        if copy.shape.opcode != "br" or not (name := self._new_names.get(copy.shape.operands[0])):
            return False
        tested = self._defined.get((original.entity, original.shape.operands[0]))
        if tested and tested.shape.opcode == "phi":
            return False
        return not tested or suffixes_added(tested.name, name, is_inlined=False) is None

    def _score(self, original: Evidence, copy: Evidence) -> float | None:
        """Score the evidence that `copy` is a clone of `original`. None rules the pair out."""
        if (score := self._operand_score(original, copy)) is None:
            return None
        if original.name or copy.name:
            added = suffixes_added(original.name, copy.name, is_inlined=self._is_inlined)
            # A phi that repairs SSA form takes its value's name too, but with no suffix.
            if added is None or not original.name or (not added and copy.shape.opcode == "phi"):
                return None
            score += 7 - added if added else 4
        if original.block_name and copy.block_name and original.block != copy.block:
            names = original.block_name, copy.block_name
            if added := suffixes_added(*names, is_inlined=self._is_inlined):
                score += 4 if added == 1 else 2
        if not self._is_inlined and self._tests_something_else(original, copy):
            return None
        if original.chain and original.chain[0][1]:
            is_made_up = _is_jump(copy) or copy.shape.opcode == "phi"
            if self._is_inlined:
                score += 4
            elif not is_made_up:
                score += 1.5
        if self._is_inlined and original.entity not in self._direct_callees:
            score -= 1
        return score + self._prior(copy)

    def _data_flow_score(
        self, original: Evidence, copy: Evidence, original_by_result: dict[str, Evidence]
    ) -> float:
        """Score whether the copy's operands are copies of the original's operands."""
        score = 0.0
        if copy.shape.opcode != "phi":
            for was, now in zip(original.shape.operands, copy.shape.operands, strict=True):
                source = self._defined.get((original.entity, was))
                if source and original_by_result.get(now) is source:
                    score += 1.5
                elif source and now in original_by_result and source.shape.opcode != "phi":
                    score -= 1
        return score

    def pairs(self) -> list[tuple[Evidence, Evidence]]:
        """Each original and its copy, in the order of the copies."""
        originals = self._originals
        copies: list[Evidence] = []
        options: list[Options] = []
        for copy in self._new:
            tick()
            scores = ((at, self._score(originals[at], copy)) for at in self._candidates(copy))
            if viable := {at: score for at, score in scores if score is not None}:
                copies.append(copy)
                least = max(viable.values()) - _HOPELESS
                options.append({at: score for at, score in viable.items() if score > least})

        def bonus(first: int, second: int, earlier: int, later: int) -> float:
            """Score two consecutive copies having come from the originals at two positions."""
            a, b = originals[earlier], originals[later]
            if a.entity != b.entity:
                return 0
            score = 3 if later == earlier + 1 else 2 - (later - earlier) / 4
            was_together = a.block == b.block
            if was_together != (copies[first].block == copies[second].block):
                return score / 4
            return score if was_together else score / 2

        chosen = align(options, bonus, _MARGIN)
        original_by_result = {
            copy.shape.result: originals[at]
            for copy, at in zip(copies, chosen, strict=True)
            if at is not None
        }
        for copy, viable in zip(copies, options, strict=True):
            tick()
            for at in viable:
                viable[at] += self._data_flow_score(originals[at], copy, original_by_result)
        chosen = align(options, bonus, _MARGIN)
        matches = zip(chosen, copies, strict=True)
        return [(originals[at], copy) for at, copy in matches if at is not None]
