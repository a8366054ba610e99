"""Says in a short phrase what one step did to one function, from the recording alone.

A pass's name only says what to look for. A phrase is given when the IR on both sides bears it out.
"""

import functools
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from passexplorer.analysis.function_results import how_result_is_undefined, values_leaving_loop
from passexplorer.analysis.inlining import INLINERS, inlining_into
from passexplorer.analysis.symbols import source_names_of
from passexplorer.ir import lifetime, machine, parsing
from passexplorer.ir.listing import BlockText, InstructionText, visible_text
from passexplorer.ir.loop_count import count_loop_headers
from passexplorer.ir.source_names import plain_name
from passexplorer.store.data import StepData
from passexplorer.store.history import GlobalState, History
from passexplorer.store.schema import Kind
from passexplorer.support.markup import counted, list_briefly

ALLOCATORS = ("greedy", "regallocfast", "regallocbasic", "pbqp-register-allocator")
UNROLLERS = ("loop-unroll", "loop-unroll-full", "loop-unroll-and-jam")
_VECTOR_TYPE = re.compile(r"<(?:vscale x )?\d+ x \w+>")
_MEMORY_INTRINSIC = re.compile(r"@llvm\.(mem(?:set|cpy|move))\b")


class StepEffect(NamedTuple):
    """What a step did, in words, and how much that matters. 1 is a rewrite of all the function."""

    phrase: str
    weight: float


def _count_loops(blocks: list[BlockText]) -> int:
    """The number of loops that a function's blocks make."""
    successors = {block.id: [target for target, _ in block.successors] for block in blocks}
    return count_loop_headers([blocks[0].id], successors)


class FunctionChange:
    """One function before and after a step, and the instructions that came, went and changed.

    Lifetime markers are left out, since they are not code.
    """

    def __init__(
        self, history: History, step: StepData, old: GlobalState, new: GlobalState
    ) -> None:
        self.history, self.step, self.old, self.new = history, step, old, new
        self.old_blocks = history.listing(old).blocks
        self.new_blocks = history.listing(new).blocks
        before, after = (
            {instruction.id: instruction for block in blocks for instruction in block.instructions}
            for blocks in (self.old_blocks, self.new_blocks)
        )
        removed = [before[key] for key in before if key not in after]
        added = [after[key] for key in after if key not in before]
        self.removed = [text for text in removed if not lifetime.is_marker(text.own_text)]
        self.added = [text for text in added if not lifetime.is_marker(text.own_text)]
        self.changed_markers = len(removed) + len(added) - len(self.removed) - len(self.added)
        self.rewritten_count = sum(
            key in before
            and before[key] is not text
            and visible_text(before[key].text) != visible_text(text.text)
            for key, text in after.items()
        )
        self.removed_opcodes = Counter(map(self._opcode_of, self.removed))
        self.added_opcodes = Counter(map(self._opcode_of, self.added))

    def _opcode_of(self, instruction: InstructionText) -> str:
        if self.new.kind == Kind.MACHINE:
            return machine.opcode_of(instruction.own_text)
        return parsing.opcode_of(instruction.own_text)

    @functools.cached_property
    def destinations(self) -> list[BlockText]:
        """The new block of each instruction that was moved out of a block that is still there."""
        homes = {text.id: block.id for block in self.old_blocks for text in block.instructions}
        kept = {block.id for block in self.new_blocks}
        return [
            block
            for block in self.new_blocks
            for text in block.instructions
            if homes.get(text.id, block.id) != block.id and homes[text.id] in kept
        ]

    @functools.cached_property
    def added_loops(self) -> int:
        """How many more loops the function has; 0 if a log does not show all its edges."""
        if any(block.lacks_edges for block in (*self.old_blocks, *self.new_blocks)):
            return 0
        return _count_loops(self.new_blocks) - _count_loops(self.old_blocks)

    @property
    def added_work(self) -> int:
        """How many new instructions there are, but for those that put a loop in normal form."""
        return len(self.added) - self.added_opcodes["phi"] - self.added_opcodes["br"]

    @property
    def share(self) -> float:
        """How much of the function was touched, from 0 to 1."""
        replaced = max(self.added_work, len(self.removed))
        touched = replaced + len(self.destinations) + self.rewritten_count / 8
        return min(touched / max(self.old.instructions, self.new.instructions, 1), 1)


def loops_in_words(count: int) -> str:
    """Returns "a loop", or a number of loops."""
    return "a loop" if count == 1 else counted(count, "loop")


def _has_removed_return_slot(change: FunctionChange) -> bool:
    """Whether the step removed clang's %retval. In a void function, that name is the user's."""
    if not any(text.own_text.lstrip().startswith("%retval = alloca") for text in change.removed):
        return False
    texts = (text.own_text for block in change.old_blocks for text in block.instructions)
    return not any(text.lstrip().startswith("ret void") for text in texts)


def _describe_promotion(change: FunctionChange) -> str:
    removed, added = change.removed_opcodes["alloca"], change.added_opcodes["alloca"]
    if not removed:
        return ""
    if _has_removed_return_slot(change):
        removed -= 1
        if not removed:
            return "removed the compiler's slot for the return value"
    if added:
        return f"split up {counted(removed, 'variable')}, or put them in registers"
    return (
        "put a variable in a register" if removed == 1 else f"put {removed} variables in registers"
    )


def _describe_inlining(change: FunctionChange) -> str:
    inlined = inlining_into(change.history, change.step.before, change.step.after, change.new)
    if not inlined:
        return ""
    names = source_names_of(callee.name for callee in inlined.callees).values()
    return f"inlined {list_briefly(map(plain_name, names))}"


def _commonest_vector_type(change: FunctionChange) -> str:
    """The vector type that the new instructions name most often, masks apart; or ""."""
    types = Counter(
        vector_type
        for instruction in change.added
        for vector_type in _VECTOR_TYPE.findall(instruction.own_text)
        if not vector_type.endswith(" i1>")
    )
    return types.most_common(1)[0][0] if types else ""


def _describe_vector_loop(change: FunctionChange) -> str:
    vector_type = _commonest_vector_type(change)
    return f"vectorised with {vector_type}" if vector_type else ""


def _describe_vector_operations(change: FunctionChange) -> str:
    vector_type = _commonest_vector_type(change)
    return f"packed operations into {vector_type}" if vector_type else ""


def _describe_code_motion(change: FunctionChange) -> str:
    if change.removed_opcodes["store"] and change.added_opcodes["store"]:
        return "moved a store out of a loop"
    if not change.destinations:
        return ""
    headers = {block.id for block in change.new_blocks if block.name == change.step.unit}
    is_hoisted = all(
        any(target in headers for target, _ in block.successors) for block in change.destinations
    )
    verb = "hoisted" if is_hoisted else "moved"
    return f"{verb} {counted(len(change.destinations), 'instruction')} out of a loop"


def _describe_unrolling(change: FunctionChange) -> str:
    if change.added_loops < 0:
        return f"unrolled {loops_in_words(-change.added_loops)} fully"
    return "unrolled or peeled a loop" if change.added_work else ""


def _describe_loop_deletion(change: FunctionChange) -> str:
    return f"deleted {loops_in_words(-change.added_loops)}" if change.added_loops < 0 else ""


def _describe_loop_result(change: FunctionChange) -> str:
    """Words for a loop whose values were used after it, and no longer are."""
    before = values_leaving_loop(change.old_blocks, change.step.unit)
    after = values_leaving_loop(change.new_blocks, change.step.unit)
    if not before or after != 0:
        return ""
    if change.added_work:
        return "replaced a loop's result with a formula"
    return "worked out a loop's result in advance" if change.rewritten_count else ""


def _describe_loop_idiom(change: FunctionChange) -> str:
    for instruction in change.added:
        if called := _MEMORY_INTRINSIC.search(instruction.own_text):
            return f"replaced a loop's stores with {called[1]}"
    return ""


def _describe_unswitching(change: FunctionChange) -> str:
    return "copied a loop, to take a branch out of it" if change.added_loops > 0 else ""


def _describe_rotation(change: FunctionChange) -> str:
    has_lost_header = all(block.name != change.step.unit for block in change.new_blocks)
    return "moved a loop's test to its end" if has_lost_header and change.added else ""


def _describe_tail_recursion(change: FunctionChange) -> str:
    has_lost_call = any(text.callee == change.old.entity for text in change.removed)
    return "turned recursion into a loop" if has_lost_call and change.added_loops > 0 else ""


def _describe_selects(change: FunctionChange) -> str:
    selects = change.added_opcodes["select"] - change.removed_opcodes["select"]
    if selects > 0 and change.new.blocks < change.old.blocks:
        return (
            "turned a branch into a select"
            if selects == 1
            else f"turned branches into {selects} selects"
        )
    return ""


def _describe_simpler_branches(change: FunctionChange) -> str:
    has_table = any("@switch.table." in text.own_text for text in change.added)
    if has_table and change.removed_opcodes["switch"] > change.added_opcodes["switch"]:
        return "turned a switch into a lookup table"
    return _describe_selects(change)


class _KnownEffect(NamedTuple):
    """What a pass is for. `describe` words that, or returns "" if the step did not do it."""

    describe: Callable[[FunctionChange], str]
    weight: float


KNOWN_EFFECTS = {
    **dict.fromkeys(INLINERS, _KnownEffect(_describe_inlining, 2)),
    **dict.fromkeys(UNROLLERS, _KnownEffect(_describe_unrolling, 1.5)),
    **dict.fromkeys(("sroa", "mem2reg"), _KnownEffect(_describe_promotion, 0.8)),
    **dict.fromkeys(("licm", "lnicm"), _KnownEffect(_describe_code_motion, 0.8)),
    "loop-vectorize": _KnownEffect(_describe_vector_loop, 3),
    "slp-vectorizer": _KnownEffect(_describe_vector_operations, 2),
    "loop-idiom": _KnownEffect(_describe_loop_idiom, 2),
    "tailcallelim": _KnownEffect(_describe_tail_recursion, 2),
    "loop-deletion": _KnownEffect(_describe_loop_deletion, 1.5),
    "simple-loop-unswitch": _KnownEffect(_describe_unswitching, 1),
    "simplifycfg": _KnownEffect(_describe_simpler_branches, 0.3),
    "indvars": _KnownEffect(_describe_loop_result, 0.8),
    "loop-rotate": _KnownEffect(_describe_rotation, 0),
}


def _instructions_in_words(opcodes: Counter[str]) -> str:
    """Some instructions by their opcode if they all have one, and otherwise by their number."""
    if len(opcodes) != 1:
        return counted(opcodes.total(), "instruction")
    [(opcode, count)] = opcodes.items()
    return f"one {opcode}" if count == 1 else f"{count:,} {opcode} instructions"


def _plain_phrase(change: FunctionChange) -> str:
    """What any pass did to a function, as counts of instructions and blocks."""
    removed, added = change.removed_opcodes, change.added_opcodes
    lost_blocks = change.old.blocks - change.new.blocks
    if lost_blocks > 0 and removed.total() > added.total():
        lost_instructions = counted(removed.total() - added.total(), "instruction")
        return f"removed {counted(lost_blocks, 'block')} and {lost_instructions}"
    if removed and removed == added:
        return f"rewrote {_instructions_in_words(removed)}"
    if len(removed) > 1 and len(added) > 1:
        return f"replaced {removed.total():,} instructions with {added.total():,} others"
    if removed and added:
        return f"replaced {_instructions_in_words(removed)} with {_instructions_in_words(added)}"
    if removed:
        return f"removed {_instructions_in_words(removed)}"
    if added:
        return f"added {_instructions_in_words(added)}"
    if change.destinations:
        return f"moved {counted(len(change.destinations), 'instruction')}"
    if change.rewritten_count:
        return f"edited {counted(change.rewritten_count, 'instruction')}"
    if change.changed_markers:
        return "changed only lifetime markers"
    return "changed attributes, metadata or order"


def _describe_arrival(history: History, step: StepData, new: GlobalState | None) -> str:
    """How a function came to have a body under its name."""
    earlier = history.state(new.entity, step.before) if new else None
    return f"renamed it from {earlier.name}" if earlier and earlier.is_defined else "created it"


def _describe_departure(history: History, step: StepData, old: GlobalState) -> str:
    """How a function ceased to have a body under its name."""
    later = history.state(old.entity, step.after)
    if later is None:
        return "deleted it"
    return f"renamed it to {later.name}" if later.is_defined else "removed its body"


def effect_on(
    history: History, step: StepData, old: GlobalState | None, new: GlobalState | None
) -> StepEffect:
    """What a step did to a function. A state is None on the side where it has no body."""
    if old is None:
        return StepEffect(_describe_arrival(history, step, new), 2)
    if new is None:
        return StepEffect(_describe_departure(history, step, old), 4)
    if old.kind != new.kind:
        return StepEffect(f"selected {counted(new.instructions, 'machine instruction')}", 2)
    if step.name in ALLOCATORS:
        return StepEffect("allocated registers", 1.5)
    change = FunctionChange(history, step, old, new)
    if new.kind != Kind.MACHINE and not how_result_is_undefined(change.old_blocks):
        undefined = how_result_is_undefined(change.new_blocks)
        if undefined:
            return StepEffect(undefined, 4)
    known = KNOWN_EFFECTS.get(step.name)
    if known and (phrase := known.describe(change)):
        return StepEffect(phrase, known.weight + change.share)
    # Most of the back end's passes rewrite every function, whatever it is.
    weight = change.share / 4 if new.kind == Kind.MACHINE else change.share
    return StepEffect(_plain_phrase(change), weight)
