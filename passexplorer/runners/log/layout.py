"""Lays a function's dump out as a recorded run has it, in the parts that `_matching` takes."""

import re

from passexplorer.ir.dumps import LoopDump

_GROUP = re.compile(r'"[^"\n]*"| #(\d+)')
_SLOT_INDEX = re.compile(r"\n(?:\d+B)?\t")
_LOCATION = re.compile(r",? debug-location (!\d+)([^;\n]*)(?:;.*)?")
_MACHINE_LABEL = re.compile(
    r"\n+(bb\.\d+.*:)(?:\n; predecessors: (.*))?(?:(\n  successors: [^;\n]*).*)?(\n  liveins: .*)?"
)


def header_of(lines: str) -> str:
    """A function's first line, with the attributes that the comment above it lists.

    The comment lacks those in quotes, for which `#0` and the group's number stand.
    """
    comment, _, line = lines.rpartition("\n")
    for group in _GROUP.finditer(line):
        if group[1]:
            listed = comment.partition(":")[2]
            return f"{line[: group.start()]}{listed} #0{group[1]}{line[group.end() :]}"
    return line


def parts_of_function(text: str) -> tuple[str, str]:
    """Split a function's dump into its first line and its blocks, which blank lines separate."""
    end = text.find("\n", text.find("define "))
    return header_of(text[:end]), text[end + 1 : -2]


def _machine_label(label: re.Match[str]) -> str:
    """Rewrite a machine block's label as it is recorded, with a marker before it to split at."""
    predecessors = f"  ; preds = {label[2]}" if label[2] else ""
    return f"\n\4{label[1]}{predecessors}{label[3] or ''}{label[4] or ''}"


def parts_of_machine_code(text: str) -> tuple[str, str]:
    """Split a dump of machine code into header and blocks, less slot indexes and most comments."""
    if "\t" in text:
        text = _SLOT_INDEX.sub("\n", text)
    if " debug-location " in text:
        text = _LOCATION.sub(lambda match: f"{match[2]}, debug-location {match[1]}", text)
    if "\n  }" in text:
        text = text.replace(" {\n", "\n").replace("\n  }", "")
    header, _, blocks = _MACHINE_LABEL.sub(_machine_label, text).partition("\n\4")
    blocks = blocks.replace("\n  \n", "\n").replace("\n\n", "\n").replace("\n\4", "\n\n")
    return header.rstrip("\n"), blocks.removesuffix("\n  ")


def parts_of_loop(loop: LoopDump) -> list[str]:
    """The text of a loop's preheader, of its blocks, and of its exits, each block once.

    LLVM prints an exit once for each edge to it.
    """
    return ["\n\n".join(dict.fromkeys(blocks)) for blocks in loop]
