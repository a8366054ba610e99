"""The edits of a pass on machine code.

The hooks tell of most edits, with the function that made each. They miss what LLVM does in inline
functions, so the list is completed from the code on the two sides of the step. Those edits come
last, and have no author.
"""

from collections.abc import Iterator

from passexplorer.engine import pass_frames
from passexplorer.ir.listing import BlockText
from passexplorer.ir.names import name_of
from passexplorer.probes.inside.machine_repeats import MachineRepeat, repeat_machine_step
from passexplorer.probes.inside.machine_text import RecordedInstruction
from passexplorer.probes.inside.rewrites import InstructionEdit
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.schema import Kind
from passexplorer.support.subsequence import common

# The function that has an instruction, and the instruction, by its number in the repeat.
_Side = dict[int, tuple[str, RecordedInstruction]]


def _by_number(functions: dict[str, list[RecordedInstruction]]) -> _Side:
    """The instructions on one side of a step, in order, by their numbers."""
    return {item.number: (name, item) for name, items in functions.items() for item in items}


def _out_of_order(old: list[int], new: list[int]) -> list[int]:
    """The fewest items of `new` that must have moved for the others to keep their old order."""
    if old == new:
        return []
    unmoved = {old[index] for index, _ in common(old, new)}
    displaced = set(old) - unmoved
    return [item for item in new if item in displaced]


class _EditList:
    """Builds the edits of one repeat."""

    def __init__(self, run: RecordedRun, number: int, repeat: MachineRepeat) -> None:
        self._run = run
        self._step = run.data.step(number)
        self._repeat = repeat
        self._before = _by_number(repeat.before)
        self._after = _by_number(repeat.after)
        self._authors = [
            pass_frames.find_pass_frame(stack, pass_frames.MACHINE_HELPERS)
            for stack in repeat.stacks
        ]
        self._only_function = self._step.functions[0] if len(self._step.functions) == 1 else ""
        # The events that are listed for each instruction, and the blocks that are listed as moved.
        self._listed: set[tuple[str, int]] = set()
        self._moved_blocks: set[int] = set()

    def _blocks(self, function: str, version: int) -> list[BlockText]:
        """A function's machine blocks at a version. It has none while it is IR."""
        history = self._run.history
        for state in history.states(history.entities_named(function), version):
            if state.kind == Kind.MACHINE:
                return history.listing(state).blocks
        return []

    def _edit(self, event: str, number: int, stack: int, printed: str = "") -> InstructionEdit:
        """An edit of the instruction with a number. `printed` is for one that no version has."""
        self._listed.add((event, number))
        author, frames = self._authors[stack]
        old, new = self._before.get(number), self._after.get(number)
        if old and new and event == "changed":
            return InstructionEdit(
                event, old[1].text, author, frames, new[0], new[1].text, new[1].key
            )
        if known := new or old:
            function, item = known
            return InstructionEdit(event, item.text, author, frames, function, "", item.key)
        text = self._repeat.matcher.shown_text(printed)
        return InstructionEdit(event, text, author, frames, self._only_function, "", 0)

    def _block_edit(self, function: str, block: BlockText, stack: int) -> InstructionEdit:
        """The edit that moves a whole block."""
        self._moved_blocks.add(block.id)
        author, frames = self._authors[stack]
        return InstructionEdit("moved", f"{block.name}:", author, frames, function, "", 0)

    def _has_changed(self, number: int) -> bool:
        """Whether an instruction is on both sides of the step, and reads otherwise after it."""
        if number not in self._before or number not in self._after:
            return False
        return self._before[number][1].text != self._after[number][1].text

    def watched(self) -> Iterator[InstructionEdit]:
        """The edits that the hooks told of. A function's changes to one instruction are one."""
        logged = self._repeat.answer["edits"]
        last_texts = {number: text for event, number, _, text in logged if event == "deleted"}
        seen = set()
        for event, number, stack, text in logged:
            if event == "moved block":
                function = self._only_function or name_of(f"@{text}")
                block = self._blocks(function, self._step.after)[number]
                yield self._block_edit(function, block, stack)
                continue
            identity = (event, number, self._authors[stack][0])
            # A change that was taken back, or whose instruction has gone, has nothing to show.
            if identity in seen or (event == "changed" and not self._has_changed(number)):
                continue
            seen.add(identity)
            yield self._edit(event, number, stack, last_texts.get(number, ""))

    def _unseen_moves(self) -> list[int]:
        """The instructions that are in another block or order, though no hook told of that."""
        old_orders: dict[int, list[int]] = {}
        new_orders: dict[int, list[int]] = {}
        moved = []
        for side, orders in ((self._before, old_orders), (self._after, new_orders)):
            for number, (_, item) in side.items():
                if ("moved", number) not in self._listed:
                    orders.setdefault(item.block_key, []).append(number)
        for block, new_order in new_orders.items():
            old_order = old_orders.get(block, [])
            stayed = set(old_order)
            moved += [
                number for number in new_order if number in self._before and number not in stayed
            ]
            moved += _out_of_order(old_order, new_order)
        return moved

    def unseen(self) -> Iterator[InstructionEdit]:
        """The edits that are needed, after `watched`, to account for the code after the step."""
        events = [("deleted", number) for number in self._before if number not in self._after]
        events += [("created", number) for number in self._after if number not in self._before]
        events += [("changed", number) for number in self._after if self._has_changed(number)]
        events += [("moved", number) for number in self._unseen_moves()]
        for event, number in events:
            if (event, number) not in self._listed:
                yield self._edit(event, number, stack=0)
        for function in self._repeat.after:
            old_order = [block.id for block in self._blocks(function, self._step.before)]
            blocks = {block.id: block for block in self._blocks(function, self._step.after)}
            new_order = [key for key in blocks if key not in self._moved_blocks]
            for key in _out_of_order(old_order, new_order):
                yield self._block_edit(function, blocks[key], stack=0)


def machine_edits(run: RecordedRun, number: int) -> tuple[list[InstructionEdit], tuple[str, ...]]:
    """A machine pass's edits, and what a log did not show of the IR on which they were watched."""
    repeat = repeat_machine_step(run, number, "watch_machine_edits")
    edits = _EditList(run, number, repeat)
    return [*edits.watched(), *edits.unseen()], repeat.omissions
