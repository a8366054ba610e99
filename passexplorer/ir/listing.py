"""A global's text as it is recorded, and as lines to read, with or without its metadata."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from passexplorer.ir.names import STRING, spelling_of

# A string, which stays as it is; an attachment; a node used as an operand; a list of predecessors.
_NOISE = re.compile(rf"({STRING})|,? (?:![-\w.$\\]+|debug-location) !\d+|(!\d+)|  ; preds = .*")
_ATTACHMENT = re.compile(r'("[^"\n]*")|,? ![-\w.$\\]+ !\d+|^ +#dbg_.*\n', re.MULTILINE)
_PREDECESSORS = re.compile(r"(?<=:)  ; preds = .*")
# Debug records, named metadata, and what every machine function says of shrink-wrapping.
_HIDDEN = (
    *("    #dbg_", "  DBG_", "!"),
    *("save/restore points:", "save points are", "restore points are"),
)
# In the label of a block of a log, when a loop pass has edited it outside the loop's dump.
_UNKNOWN_EDGES = "; Not in the log: where this block leads"


def _quieten(match: re.Match[str]) -> str:
    return match[1] or ("!{...}" if match[2] else "")


def lines_of(text: str, *, metadata: bool) -> list[str]:
    """The lines of an instruction, a label, a header or the module's preamble."""
    if not metadata and ("!" in text or ";" in text or text.startswith(("#", "  DBG_"))):
        kept = (line for line in text.split("\n") if not line.startswith(_HIDDEN))
        return [_NOISE.sub(_quieten, line) for line in kept if line]
    return text.rstrip("\n").split("\n") if text else []


def without_attachments(printout: str) -> str:
    """Any text that has instructions in it, without their metadata and their debug records."""
    return _ATTACHMENT.sub(lambda match: match[1] or "", printout)


def without_predecessors(line: str) -> str:
    """A label without its comment. Any other line stays as it is."""
    return _PREDECESSORS.sub("", line)


def short_name(machine_block: str) -> str:
    """As in "bb.3": without the name of the block of IR that it came from."""
    return ".".join(machine_block.split(".")[:2])


def with_sorted_predecessors(line: str) -> str:
    """A label whose comment does not depend on the order of its use-list."""
    label, comment, predecessors = line.partition(":  ; preds = ")
    return label + comment + ", ".join(sorted(predecessors.split(", ")))


@dataclass(slots=True, eq=False)
class InstructionText:
    """An instruction. Its text has its debug records above it, and may have several lines."""

    id: int
    text: str
    callee: int | None  # the id of the global that it calls, or 0 for an indirect call
    _plain: list[str] | None = None

    def lines(self, *, metadata: bool) -> list[str]:
        """Its lines; none if it is only there for a debugger, and that is hidden."""
        if metadata:
            return lines_of(self.text, metadata=True)
        if self._plain is None:
            self._plain = lines_of(self.text, metadata=False)
        return self._plain

    @property
    def own_text(self) -> str:
        """Its text without the debug records."""
        start = 0
        while self.text.startswith("    #dbg_", start):
            start = self.text.index("\n", start) + 1
        return self.text[start:]


class Line(NamedTuple):
    """A line of IR, and what it is part of."""

    text: str
    block: "BlockText | None" = None
    instruction: InstructionText | None = None


@dataclass(slots=True, eq=False)
class BlockText:
    """A basic block."""

    id: int
    name: str
    label: str  # "" for an unnamed entry block, as in LLVM
    instructions: list[InstructionText]
    successors: list[tuple[int, str]]  # a block's id, and the edge's label
    _lines: dict[bool, list[Line]] = field(default_factory=dict)

    @property
    def lacks_edges(self) -> bool:
        """Whether it may have more successors than these, which a log does not show."""
        return _UNKNOWN_EDGES in self.label

    def lines(self, *, metadata: bool) -> list[Line]:
        """Its label and its instructions."""
        if metadata not in self._lines:
            own = [Line(text, self) for text in lines_of(self.label, metadata=metadata)]
            for each in self.instructions:
                own += [Line(text, self, each) for text in each.lines(metadata=metadata)]
            self._lines[metadata] = own
        return self._lines[metadata]

    def instruction_lines(self) -> list[str]:
        """The lines of its instructions, without metadata."""
        return [line for each in self.instructions for line in each.lines(metadata=False)]


_BLANK = Line("")


class Listing(NamedTuple):
    """A global: its own line, and its blocks if it has any."""

    header: str
    blocks: list[BlockText]

    @property
    def is_machine_code(self) -> bool:
        """Whether it is a function after instruction selection."""
        return self.header.startswith("#")

    def lines(self, *, metadata: bool) -> list[Line]:
        """All its lines."""
        is_machine = self.is_machine_code
        lines = [Line(text) for text in lines_of(self.header, metadata=metadata)]
        for position, block in enumerate(self.blocks):
            if position or is_machine:
                lines.append(_BLANK)
            lines += block.lines(metadata=metadata)
        return [*lines, Line("}")] if self.blocks and not is_machine else lines

    def reference_to(self, block: BlockText) -> str:
        """How an instruction names one of its blocks."""
        if self.is_machine_code:
            return f"%{short_name(block.name)}"
        return spelling_of(block.name)
