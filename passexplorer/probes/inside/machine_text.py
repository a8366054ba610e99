"""Holds the machine code that a repeat printed against the recording's.

The two must be the same line for line, but for what is numbered across a whole module: metadata,
unnamed globals and temporary symbols.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from passexplorer.ir.listing import BlockText, InstructionText, short_name, visible_text
from passexplorer.ir.names import name_of
from passexplorer.store.dump_coverage import is_from_log
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Kind

_NUMBERED_NAME = re.compile(r"(@\d+\b|<mcsymbol [^>]*>)")
_UNNUMBERED_NODE = re.compile(r"<0x[0-9a-f]+>")
_SUCCESSORS = re.compile(r"^ +successors: ([^;\n]*)", re.MULTILINE)
# A log has a register's class and its tie at each use, and another LLVM describes memory otherwise.
# It has no dump after liveintervals, which changes two flags. What the first group matches is kept.
_NOT_COMPARED_IN_A_LOG = re.compile(
    r"(%\w+(?:\.\w+)?):\w+|\(tied-def \d+\)| :: .*|,? debug-instr-number \d+|\b(?:killed|dead) "
)


class RecordedInstruction(NamedTuple):
    """An instruction of the recording, and which of a repeat's it is."""

    key: int
    block: str
    block_key: int
    # Its line as it is shown, and as it is recorded, with its metadata.
    text: str
    recorded: InstructionText
    # The number that it has in the repeat's answer, on both sides of the step.
    number: int


def counted_instructions(block: BlockText) -> list[InstructionText]:
    """A block's instructions that are not for a debugger. Only those have a position."""
    return [item for item in block.instructions if item.lines(metadata=False)]


def _successors_of(block: BlockText) -> list[str]:
    """A block's successors with their probabilities, as in "%bb.2(0x40000000)"."""
    line = _SUCCESSORS.search(block.label)
    return line[1].replace(",", " ").split() if line else []


class MachineTextMatcher:
    """Pairs a repeat's instructions with a recording's, and learns how their names correspond."""

    def __init__(self, run: Recording) -> None:
        self._run = run
        self._is_log = is_from_log(run.data)
        self._recorded_names: dict[str, str] = {}
        self._repeat_names: dict[str, str] = {}

    def translate(self, text: str) -> str:
        """Some text of the repeat, with the recording's unnamed globals and temporary symbols."""
        return _NUMBERED_NAME.sub(lambda name: self._recorded_names.get(name[0], name[0]), text)

    def shown_text(self, printed: str) -> str:
        """An instruction that the repeat printed, as the recording would show it."""
        return self.translate(visible_text(_UNNUMBERED_NODE.sub("!0", printed)))

    def _is_same_line(self, printed: str, recorded: str) -> bool:
        """Whether an instruction of the repeat reads as one of the recording is shown."""
        if "!" in printed or "<0x" in printed:
            printed = visible_text(_UNNUMBERED_NODE.sub("!0", printed))
        if self._is_log:
            printed = _NOT_COMPARED_IN_A_LOG.sub(r"\1", printed)
            recorded = _NOT_COMPARED_IN_A_LOG.sub(r"\1", recorded)
        # Names are at the odd positions, and the text between them at the even ones.
        pieces, others = _NUMBERED_NAME.split(printed.strip()), _NUMBERED_NAME.split(recorded)
        return pieces[::2] == others[::2] and all(
            self._recorded_names.setdefault(name, other) == other
            and self._repeat_names.setdefault(other, name) == name
            for name, other in zip(pieces[1::2], others[1::2], strict=True)
        )

    def match_function(
        self, printed_blocks: list[Any], function: GlobalState
    ) -> list[RecordedInstruction] | None:
        """A recorded function's instructions in order; None if the repeat's code is other."""
        blocks = self._run.history.listing(function).blocks
        if len(blocks) != len(printed_blocks):
            return None
        matched = []
        for block, (name, successors, lines) in zip(blocks, printed_blocks, strict=True):
            instructions = counted_instructions(block)
            if short_name(block.name) != name or len(instructions) != len(lines):
                return None
            if _successors_of(block) != successors:
                return None
            for instruction, (number, printed) in zip(instructions, lines, strict=True):
                text = instruction.lines(metadata=False)[0].strip()
                if not self._is_same_line(printed, text):
                    return None
                matched.append(
                    RecordedInstruction(
                        instruction.id, block.name, block.id, text, instruction, number
                    )
                )
        return matched

    def match(
        self, printed: list[Any], version: int, functions: Sequence[str]
    ) -> dict[str, list[RecordedInstruction]] | None:
        """The instructions of some functions at a version, or of all if none is named.

        `printed` is from `MachineCode::list`. A function that is still IR has no instructions, and
        nor has one that GlobalISel has emptied.
        Returns None if the repeat's code is other than the recording's.
        """
        history = self._run.history
        if functions:
            entities = [entity for name in functions for entity in history.entities_named(name)]
            states = history.states(entities, version)
        else:
            states = history.globals(version)
        recorded = {
            state.name: state for state in states if state.kind == Kind.MACHINE and state.blocks
        }
        blocks_by_name = {name_of(f"@{name}"): blocks for name, blocks in printed}
        if len(functions) == len(printed) == 1:
            # LLVM does not know an unnamed function by our number.
            blocks_by_name = {functions[0]: printed[0][1]}
        if recorded.keys() != blocks_by_name.keys():
            return None
        matched: dict[str, list[RecordedInstruction]] = {name: [] for name in functions}
        for name, state in recorded.items():
            instructions = self.match_function(blocks_by_name[name], state)
            if instructions is None:
                return None
            matched[name] = instructions
        return matched
