"""A dump's text as masks and tokens, so that two dumps can be compared without their numbers.

A token is a number that LLVM's printer chose, with its sigil: `%5`, `!12` or `#0`. A mask is the
text with a HOLE in each token's place. A block's label is spelled as an operand is, `%5:`.
"""

import functools
import re

from passexplorer.ir import machine
from passexplorer.ir.names import NAME, name_of

HOLE = "\0"
# In a function's first line, this and a group's number stand for the group's quoted attributes.
QUOTED_ATTRIBUTES = "#0"
_TOKEN = re.compile(r"([%!#]\d+)")
_NODE = re.compile(r"(!\d+)")
_STRING = re.compile(r'"[^"\n]*"')
# Inside a string, a sigil is swapped for a character that LLVM never prints.
_HIDDEN, _SHOWN = str.maketrans("%!#", "\1\2\3"), str.maketrans("\1\2\3", "%!#")
_PADDING = re.compile(r":  +; (?:(preds)|No predecessors!)")
_GROUP = re.compile(r" #(\d+)")
_INSTRUCTION = re.compile(r"(?:    #dbg_.*\n)*.+(?:\n(?:    (?!#dbg_)|  \]).*)*")
_START = re.compile(rf"(?:    #dbg_.*\n)*  (?:(\0|%{NAME}) = )?(?:(?:must|no)?tail )?(\w*)")
_RECORDS = re.compile(r"(?:    #dbg_.*\n)+")
_ATTACHMENT = re.compile(r", ![\w.]+ \0")
_LABEL = re.compile(rf"(\0|%{NAME}):")
_CALLEE = re.compile(rf"( asm )|([@%]{NAME})\(")
_MACHINE_CALLEE = re.compile(rf"[ )](@{NAME}|&)")
_EDGE = re.compile(rf"(?:\n    i\d+ (\S+), )?label (%{NAME})")
_LOCAL = re.compile(rf"%{NAME}")
_SLOT_INDEX = re.compile(r"\n(?:\d+B)?\t")
_LOCATION = re.compile(r",? debug-location (!\d+)([^;\n]*)(?:;.*)?")
_MACHINE_LABEL = re.compile(
    r"\n+(bb\.\d+.*:)(?:\n; predecessors: (.*))?(?:(\n  successors: [^;\n]*).*)?(\n  liveins: .*)?"
)
_MACHINE_NAME = re.compile(r"bb\.\d+(?:\.(.*?))?(?= \(|:$)(?: \((?:%ir-block\.(\d+))?)?")
_MACHINE_BLOCK = re.compile(r"%(bb\.\d+)")
_MACHINE_INSTRUCTION = re.compile(r"\n(?!  successors: |  liveins: )")


def _hide(string: re.Match[str]) -> str:
    return string[0].translate(_HIDDEN) if _TOKEN.search(string[0]) else string[0]


def masked(text: str, *, is_machine_code: bool = False) -> tuple[str, list[str]]:
    """The mask and the tokens. A virtual register keeps its number, and so is no token."""
    if '"' in text:
        text = _STRING.sub(_hide, text)
    parts = (_NODE if is_machine_code else _TOKEN).split(text)
    return HOLE.join(parts[::2]), parts[1::2]


def filled(mask: str, tokens: list[str]) -> str:
    """The other way."""
    if tokens:
        parts = [""] * (2 * len(tokens) + 1)
        parts[::2], parts[1::2] = mask.split(HOLE), tokens
        mask = "".join(parts)
    return mask.translate(_SHOWN) if '"' in mask else mask


def header_of(lines: str) -> str:
    """A function's first line, with the attributes that the comment above it lists."""
    comment, _, line = lines.rpartition("\n")
    listed = comment.partition(":")[2]
    hidden = _STRING.sub(_hide, line)
    return _GROUP.sub(lambda group: f"{listed} {QUOTED_ATTRIBUTES}{group[1]}", hidden, count=1)


def labelled_blocks(text: str, entry: str) -> list[str]:
    """Each block, as printed. `entry` is the label for a first block that has none."""
    blocks = text.split("\n\n")
    if text.startswith("  "):
        blocks[0] = f"{entry[1:]}:\n{blocks[0]}"
    return blocks


def joined_blocks(blocks: list[str]) -> str:
    """With a blank line between them, and their labels spelled as operands."""
    text = "%" + "\n\n%".join(blocks)
    return _PADDING.sub(lambda label: ":  ; preds" if label[1] else ":", text)


def parts_of_function(text: str) -> tuple[str, list[str]]:
    """Its first line, and its blocks."""
    end = text.find("\n", text.find("define "))
    header = header_of(text[:end])
    arguments = sum(token[0] == "%" for token in _TOKEN.findall(header))
    return header, labelled_blocks(text[end + 1 : -2], f"%{arguments}")


def _machine_label(label: re.Match[str]) -> str:
    predecessors = f"  ; preds = {label[2]}" if label[2] else ""
    return f"\n\4{label[1]}{predecessors}{label[3] or ''}{label[4] or ''}"


def parts_of_machine_code(text: str) -> tuple[str, str]:
    """The same, laid out as a recorded run has it: with no slot indexes, and few comments."""
    if "\t" in text:
        text = _SLOT_INDEX.sub("\n", text)
    if " debug-location " in text:
        text = _LOCATION.sub(lambda at: f"{at[2]}, debug-location {at[1]}", text)
    if "\n  }" in text:
        text = text.replace(" {\n", "\n").replace("\n  }", "")
    header, _, blocks = _MACHINE_LABEL.sub(_machine_label, text).partition("\n\4")
    blocks = blocks.replace("\n  \n", "\n").replace("\n\n", "\n").replace("\n\4", "\n\n")
    return header.rstrip("\n"), blocks.removesuffix("\n  ")


def pieces_of(block: str, *, is_machine_code: bool) -> list[str]:
    """A block's label, then each instruction, with its debug records and its further lines."""
    if is_machine_code:
        return _MACHINE_INSTRUCTION.split(block)
    return (
        _INSTRUCTION.findall(block) if "\n   " in block or "\n  ]" in block else block.split("\n")
    )


@functools.lru_cache(2**14)
def start_of(instruction: str, is_machine_code: bool = False) -> tuple[str, int, str]:
    """Of a mask: its result's name or HOLE or "", how many holes precede that, and its opcode."""
    if is_machine_code:
        return "", 0, machine.opcode_of(instruction)
    match = _START.match(instruction)
    if not match:
        return "", 0, ""
    result = match[1] or ""
    return result, instruction.count(HOLE, 0, match.start(1)) if result == HOLE else 0, match[2]


@functools.lru_cache(2**14)
def core_of(instruction: str) -> tuple[str, int]:
    """A mask without its debug records and its metadata, and how many holes those records had."""
    records = _RECORDS.match(instruction)
    start = records.end() if records else 0
    return _ATTACHMENT.sub("", instruction[start:]), instruction.count(HOLE, 0, start)


def label_of(block: str) -> str:
    """How an operand names a block, or HOLE."""
    match = _LABEL.match(block)
    return match[1] if match else ""


def machine_label_of(block: str) -> tuple[str, str]:
    """A machine block's name, and the name or the number of the block of IR that it came from."""
    match = _MACHINE_NAME.match(block.partition("\n")[0].partition("  ; preds")[0])
    if not match:
        return "", ""
    return match[0].partition(" (")[0], match[1] or match[2] or ""


def edges_of(terminator: str) -> list[tuple[str, str]]:
    """Each block that it goes to, as an operand, and the edge's label."""
    edges = _EDGE.findall(terminator) if "label " in terminator else []
    opcode = start_of(terminator)[2] if edges else ""
    if opcode == "switch":
        cases = {"": "default", "true": "1", "false": "0"}
        return [(block, cases.get(case, case)) for case, block in edges]
    words = {"br": ("true", "false"), "invoke": ("", "unwind")}.get(opcode)
    if words and len(edges) == 2:
        return [(block, word) for (_, block), word in zip(edges, words, strict=True)]
    # A catchswitch is printed with its first successor last.
    if opcode == "catchswitch" and " unwind label " in terminator:
        edges.insert(0, edges.pop())
    return [(block, "") for _, block in edges]


def machine_edges_of(label: str) -> list[str]:
    """The blocks that a machine block goes to, as in "bb.3"."""
    return _MACHINE_BLOCK.findall(label.partition("\n  successors: ")[2].partition("\n")[0])


def predecessors_of(label: str) -> list[str]:
    """The blocks that a label's comment lists, as operands."""
    return _LOCAL.findall(label.partition("  ; preds = ")[2])


def callee_of(instruction: str, *, is_machine_code: bool) -> str | None:
    """The name of the global that it calls; "" if that is not known; None if it is no call."""
    if is_machine_code:
        if "<regmask" not in instruction and "CustomRegMask" not in instruction:
            return None
        named = _MACHINE_CALLEE.search(instruction)
        return "" if not named else None if named[1] == "&" else name_of(named[1])
    start = _START.match(instruction) if "(" in instruction else None
    if not start or start[2] not in ("call", "invoke", "callbr"):
        return None
    match = _CALLEE.search(instruction, start.end())
    if match and match[1]:
        return None
    return name_of(match[2]) if match and match[2][0] == "@" else ""
