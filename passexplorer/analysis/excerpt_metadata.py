"""Collects the metadata that an excerpt of a module needs, and takes out what it cannot have."""

import re
from collections import defaultdict
from collections.abc import Iterable

from passexplorer.ir.references import nodes_in
from passexplorer.store.history import Definitions

_ATTACHMENT = re.compile(r'"[^"\n]*"|,? (![-\w.$\\]+) (!\d+)')
_DEBUG_ATTACHMENT = re.compile(r",? !(?:dbg|DIAssignID) !\d+")
_DEBUG_INTRINSIC = re.compile(r"  (?:tail )?call (?:addrspace\(\d+\) )?void @llvm\.dbg\.")
_DEBUG_NODE = re.compile(r"!\d+ = (?:distinct )?!(?:DI|GenericDINode)")
_OPERAND = re.compile(r'"[^"]*"|(?:, )?(!\d+)')
# These lists of a compile unit would bring in the debug information of the whole file.
_FILE_WIDE_LISTS = re.compile(r'("[^"]*")|, (?:enums|retainedTypes|globals|imports|macros): !\d+')


def is_debug_intrinsic(instruction: str) -> bool:
    """Whether an instruction is what LLVM 18 and older have in place of a debug record."""
    return _DEBUG_INTRINSIC.match(instruction) is not None


def without_debug_attachments(text: str) -> str:
    """A global's line or an instruction, without `!dbg` and `!DIAssignID`."""
    start = text.rfind('"') + 1
    if text.startswith("declare !"):
        return _DEBUG_ATTACHMENT.sub("", text, count=1)
    return text[:start] + _DEBUG_ATTACHMENT.sub("", text[start:])


def without_attachments_of(text: str, nodes: set[str], dropped: set[tuple[str, str]]) -> str:
    """Some text without its attachments of these nodes. Each kind and node goes in `dropped`."""

    def detach(match: re.Match[str]) -> str:
        """Remove a matched attachment if its node is in `nodes`, and note it in `dropped`."""
        if match[2] not in nodes:
            return match[0]
        dropped.add((match[1], match[2]))
        return ""

    return _ATTACHMENT.sub(detach, text)


def without_operands(line: str, nodes: set[str]) -> str:
    """The definition of a list of metadata nodes, without some of them."""
    start, _, operands = line.partition("!{")
    kept = _OPERAND.sub(lambda match: "" if match[1] in nodes else match[0], operands)
    return f"{start}!{{{kept.removeprefix(', ')}"


class MetadataClosure:
    """The definitions of some metadata nodes, and of all the nodes that those lead to."""

    def __init__(self, definitions: Definitions, *, debug_info: bool, is_whole: bool) -> None:
        self._definitions = definitions
        self._keeps_debug_info, self._is_whole = debug_info, is_whole
        self._lines: dict[str, str] = {}
        self._seen: set[str] = set()
        # The nodes that the recording does not define.
        self.undefined: set[str] = set()
        # The nodes of debug information that were not wanted.
        self.skipped: set[str] = set()

    def add(self, nodes: Iterable[str]) -> list[str]:
        """Follow some more nodes. Returns the new definitions, which may name types and globals."""
        added = []
        pending = set(nodes) - self._seen
        while pending:
            self._seen |= pending
            lines = self._definitions.get_many(int(node[1:]) for node in pending)
            kept = []
            for node in pending:
                line = lines.get(int(node[1:]))
                if line is None:
                    self.undefined.add(node)
                elif not self._keeps_debug_info and _DEBUG_NODE.match(line):
                    self.skipped.add(node)
                else:
                    if not self._is_whole and " = distinct !DICompileUnit(" in line:
                        line = _FILE_WIDE_LISTS.sub(lambda match: match[1] or "", line)
                    self._lines[node] = line
                    kept.append(line)
            added += kept
            pending = set(nodes_in("\n".join(kept))) - self._seen
        return added

    def unusable(self) -> set[str]:
        """The nodes that are undefined, or that lead to one that is."""
        if not self.undefined:
            return set()
        users = defaultdict(list)
        for node, line in self._lines.items():
            for operand in nodes_in(line)[1:]:
                users[operand].append(node)
        broken, pending = set(self.undefined), list(self.undefined)
        while pending:
            newly_broken = set(users[pending.pop()]) - broken
            broken |= newly_broken
            pending += newly_broken
        return broken

    def lines(self, unusable: set[str]) -> list[str]:
        """The definitions of the usable nodes, by rising number."""
        nodes = sorted(self._lines.keys() - unusable, key=lambda node: int(node[1:]))
        if not self.skipped:
            return [self._lines[node] for node in nodes]
        # A loop's properties are listed together with its source locations.
        return [without_operands(self._lines[node], self.skipped) for node in nodes]
