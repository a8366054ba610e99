"""A global's text as it is recorded, and as lines to read, with or without its metadata."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from passexplorer.ir.dag_nodes import DAG_HEADER, NODE_START
from passexplorer.ir.names import STRING, spelling_of

# A DAG has a symbol or inline assembly in single quotes, and does not escape the quotes inside.
_QUOTED = rf"{STRING}|ExternalSymbol:\w+'.*'"
# A string, which stays as it is; an attachment; a node used as an operand; a list of predecessors.
_NOISE = re.compile(rf"({_QUOTED})|,? (?:![-\w.$\\]+|debug-location) !\d+|(!\d+)|  ; preds = .*")
_ATTACHMENT = re.compile(r'("[^"\n]*")|,? ![-\w.$\\]+ !\d+|^ +#dbg_.*\n', re.MULTILINE)
_PREDECESSORS = re.compile(r"(?<=:)  ; preds = .*")
# Debug records, named metadata, and what every machine function says of shrink-wrapping.
_HIDDEN = (
    *("    #dbg_", "  DBG_", "!"),
    *("save/restore points:", "save points are", "restore points are"),
)
# In the label of a block of a log, when a loop pass has edited it outside the loop's dump.
_NOT_IN_LOG = re.compile(r"; Not in the log: .*")
_UNKNOWN_EDGES = "; Not in the log: where this block leads"


def _replace_noise(match: re.Match[str]) -> str:
    """Returns what to show for a match of _NOISE: the string itself, "!{...}" or nothing."""
    if match[2]:
        return "!{...}"
    return match[1] or ""


def lines_of(text: str, *, metadata: bool) -> list[str]:
    """Splits the text of an instruction, a label, a header or a preamble into lines to show.

    With `metadata=False`, debug records, attachments and lists of predecessors are left out.
    """
    if not metadata and ("!" in text or ";" in text or text.startswith(("#", "  DBG_"))):
        kept = (line for line in text.split("\n") if not line.startswith(_HIDDEN))
        return [_NOISE.sub(_replace_noise, line) for line in kept if line]
    return text.rstrip("\n").split("\n") if text else []


def visible_text(text: str) -> str:
    """Returns a recorded instruction or header as it is shown: without metadata or indentation."""
    return "\n".join(lines_of(text, metadata=False)).strip()


def without_attachments(printout: str) -> str:
    """Removes the metadata attachments and debug records from any text with instructions."""
    return _ATTACHMENT.sub(lambda match: match[1] or "", printout)


def without_predecessors(line: str) -> str:
    """Removes the `; preds = ...` comment from a label. Any other line is unchanged."""
    return _PREDECESSORS.sub("", line)


def short_name(machine_block: str) -> str:
    """Shortens a machine block's name such as "bb.3.loop" to "bb.3"."""
    return ".".join(machine_block.split(".")[:2])


def with_sorted_predecessors(line: str) -> str:
    """Sorts a label's `; preds = ...`, so that it does not depend on use-list order."""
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
        """Returns its lines. With `metadata=False`, one that is only for a debugger has none."""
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


class ListingLine(NamedTuple):
    """A line of IR, and what it is part of."""

    text: str
    block: "BlockText | None" = None
    instruction: InstructionText | None = None


@dataclass(slots=True, eq=False)
class BlockText:
    """The recorded text of a basic block: its label, its instructions and its edges."""

    id: int
    name: str
    label: str  # "" for an unnamed entry block, as in LLVM
    instructions: list[InstructionText]
    successors: list[tuple[int, str]]  # a block's id, and the edge's label
    _lines: dict[bool, list[ListingLine]] = field(default_factory=dict)

    @property
    def is_dag(self) -> bool:
        """Whether it is a SelectionDAG, of which it is not recorded where it leads."""
        return bool(self.instructions and NODE_START.match(self.instructions[0].text))

    @property
    def lacks_edges(self) -> bool:
        """Whether it may have more successors than these, which a log does not show."""
        return _UNKNOWN_EDGES in self.label

    @property
    def log_gaps(self) -> list[str]:
        """The comments in its label that say what a log does not show of it."""
        return _NOT_IN_LOG.findall(self.label)

    def lines(self, *, metadata: bool) -> list[ListingLine]:
        """Returns the lines of its label and its instructions, with or without metadata."""
        if metadata not in self._lines:
            lines = [ListingLine(text, self) for text in lines_of(self.label, metadata=metadata)]
            for instruction in self.instructions:
                lines += [
                    ListingLine(text, self, instruction)
                    for text in instruction.lines(metadata=metadata)
                ]
            self._lines[metadata] = lines
        return self._lines[metadata]

    def instruction_lines(self) -> list[str]:
        """Returns the lines of its instructions as plain text, without metadata."""
        return [
            line for instruction in self.instructions for line in instruction.lines(metadata=False)
        ]


_BLANK = ListingLine("")


class Listing(NamedTuple):
    """The recorded text of a global: its first line, and its blocks if it is a function."""

    header: str
    blocks: list[BlockText]

    @property
    def is_machine_code(self) -> bool:
        """Whether it is a function after instruction selection."""
        return self.header.startswith("#")

    @property
    def has_dags(self) -> bool:
        """Whether it is a function inside instruction selection, whose blocks are DAGs."""
        return self.header.startswith(DAG_HEADER)

    def lines(self, *, metadata: bool) -> list[ListingLine]:
        """Returns all the lines of the global as LLVM prints it, with or without metadata."""
        is_machine = self.is_machine_code
        lines = [ListingLine(text) for text in lines_of(self.header, metadata=metadata)]
        for position, block in enumerate(self.blocks):
            if position or is_machine:
                lines.append(_BLANK)
            lines += block.lines(metadata=metadata)
        return [*lines, ListingLine("}")] if self.blocks and not is_machine else lines

    def reference_to(self, block: BlockText) -> str:
        """Returns how an instruction refers to one of its blocks, such as "%loop" or "%bb.3"."""
        if self.is_machine_code:
            return f"%{short_name(block.name)}"
        return spelling_of(block.name)
