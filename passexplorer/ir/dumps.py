"""Finds the functions, loops and modules in what LLVM prints after a banner. Nothing is parsed."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from passexplorer._matching import unindented_lines
from passexplorer.ir.names import NAME, name_of

_MODULE = re.compile(r"^; ModuleID = '(.*)'$", re.MULTILINE)
_MACHINE = re.compile(r"# Machine code for function (.*): .*")
_GLOBAL = re.compile(rf"@{NAME}")
_LOOP_MARK = re.compile(r"\n; (Preheader:|Loop:|Exit blocks)(?=\n)")
_LABEL = rf"{NAME}:(?: +; (?:preds = |No predecessors).*)?$"
_NOT_IN_BODY = re.compile(rf"\n(?!  |\n|{_LABEL}|\Z)", re.MULTILINE)
_NOT_IN_LOOP = re.compile(rf"\n(?!  |\n|{_LABEL}|; (?:Preheader:|Loop:|Exit blocks)$|\Z)", re.M)
_MESSAGE_KINDS = ("warning", "note", "remark", "error")
# Inline assembly may say anything, and its line is not indented once it has a slot index.
_NOT_IN_MACHINE_CODE = re.compile(
    rf"\n(?!\d+B\t.*\bINLINEASM)(?=\S[^\n]*?\b(?:{'|'.join(_MESSAGE_KINDS)})(?:\[\w+\])?: )"
)
# A compiler's message, with the source that it quotes.
_MESSAGE = re.compile(r"\n.*(?:\n *(?:\d* \||--> |= ).*|(?:\n.*)?\n[ ~]*\^[ ~^]*(?=\n|\Z))*")
_OUTSIDE_FUNCTIONS = re.compile(
    rf"(?:; Function Attrs: .*\n)?declare .*|[@%$!]{NAME} = .*|attributes #\d+ = .*"
    r"|(?:source_filename =|target (?:datalayout|triple) =|module asm) .*"
    r"|(; (?:ModuleID = |Materializable).*|Printing <null> Function| \(loop: .*\))"
)
_NODES = re.compile(r"(?:\n!\d+ = .*)*")
_LINE = re.compile(r"(?:; Function Attrs: .*\n(?=declare ))?.+")
# A difference has only blocks, each of whose lines begins with a mark or a space.
_DIFFERENCE = re.compile(r"(?:\n(?:[-+ ].*|\*\*\* IR for .*)?(?=\n))*?\n[-+](?:  \S|[\w.]+:)")
_USE = re.compile(r'"[^"\n]*"|([#!]\d+)')
_TARGET = re.compile(rf"label %({NAME})")
_TERMINATOR = re.compile(
    r"\n(?:  (?:br|ret|resume|unreachable|indirectbr|\w+ret|.* = catchswitch)\b.*|  \].*"
    r"| +to label .*)\Z"
)
_DISCARDABLE = re.compile(r"define (?:internal|private|linkonce(?:_odr)?|available_externally) ")
# rustc writes a source name above each function and each call.
_ANNOTATION = re.compile(r"\n; (?!ModuleID = |Function Attrs: ).*")
_ATTRIBUTES = "; Function Attrs: "


class LoopDump(NamedTuple):
    """The text of each block that a loop's dump has."""

    preheader: list[str]
    blocks: list[str]  # the header is first
    exits: list[str]


class DumpContents(NamedTuple):
    """The functions, loop or module that one dump in a log holds."""

    functions: dict[str, str]  # each definition, by its name
    is_machine_code: bool = False
    loop: LoopDump | None = None
    module_id: str | None = None  # if it is a whole module
    # The lines outside functions, but for the metadata nodes. `define NAME` stands for a function.
    outline: tuple[str, ...] = ()
    nodes: str = ""
    other_text: str = ""  # such as warnings
    is_cut: bool = False


def global_named_in(line: str) -> str:
    """Returns the name of the variable or function that a line defines or declares, or ""."""
    match = _GLOBAL.search(line, line.rfind("\n") + 1)
    return name_of(match[0]) if match else ""


def globals_in(text: str) -> set[str]:
    """Returns the names of all the globals that some IR mentions."""
    return {*map(name_of, set(_GLOBAL.findall(text)))}


def functions_in(text: str) -> list[str]:
    """Returns the names of the functions that a module or some machine code defines."""
    return [*contents_of(f"\n{text}", may_be_cut=False).functions]


def module_id_of(text: str) -> str:
    """Returns a dump's ModuleID, or "" if the dump is not of a whole module."""
    match = _MODULE.match(text, 1)
    return match[1] if match else ""


def is_emptied(function: str) -> bool:
    """Returns whether a function's body is only `unreachable`, as a dead one's is for a while."""
    return function.endswith("{\n  unreachable\n}")


def is_discardable(first_line: str) -> bool:
    """Returns whether a function's linkage lets it be deleted once nothing uses it."""
    return bool(_DISCARDABLE.match(first_line))


def contents_of_output(module: str) -> DumpContents:
    """Returns the contents of a module that a compiler wrote as its result, not as a dump."""
    return contents_of(_ANNOTATION.sub("", f"\n{module}"))


def is_difference(text: str) -> bool:
    """Returns whether a dump is a diff, whose lines are marked with +, - or a space."""
    return bool(_DIFFERENCE.match(text))


def without_messages(function: str, *, is_machine_code: bool) -> tuple[str, str]:
    """Takes out of a function's text any messages that were printed into the middle of it.

    It returns the clean function, and the text of those warnings, errors and the like.
    """
    foreign_line = _NOT_IN_MACHINE_CODE if is_machine_code else _NOT_IN_BODY
    position = 0 if is_machine_code else function.find("\n", function.find("define "))
    end = len(function) if is_machine_code else len(function) - len("\n}")
    if is_machine_code and not any(kind in function for kind in _MESSAGE_KINDS):
        return function, ""
    if not (is_machine_code or foreign_line.search(unindented_lines(function[position:end]))):
        return function, ""
    kept = []
    messages = []
    start = 0
    while (line := foreign_line.search(function, position, end)) and (
        message := _MESSAGE.match(function, line.start(), end)
    ):
        kept.append(function[start : line.start()])
        messages.append(f"{message[0][1:]}\n")
        start = position = message.end()
    return "".join([*kept, function[start:]]), "".join(messages)


def _machine_code_contents(text: str) -> DumpContents:
    """Returns the contents of a dump of machine functions."""
    functions = {}
    other_text = []
    position = 0
    while first := _MACHINE.search(text, position):
        end = text.find("\n# End machine code for function ", first.end())
        if end < 0:
            return DumpContents({first[1]: ""}, is_machine_code=True, is_cut=True)
        other_text.append(text[position : first.start()])
        functions[first[1]] = text[first.start() : end].rstrip("\n")
        position = text.find("\n", end + 1) + 1 or len(text)
    rest = "".join([*other_text, text[position:]]).strip("\n")
    return DumpContents(functions, is_machine_code=True, other_text=f"{rest}\n" if rest else "")


def _loop_contents(text: str, *, may_be_cut: bool) -> DumpContents:
    """Returns the contents of a dump of one loop, with any messages in it set apart."""
    messages = []
    while (line := _NOT_IN_LOOP.search(text)) and (message := _MESSAGE.match(text, line.start())):
        # Nothing marks a loop's end, so what follows a whole one is not part of it.
        end = len(text) if _is_whole(_split_loop(text[: line.start()])) else message.end()
        messages.append(f"{text[line.end() : end].rstrip()}\n")
        text = text[: line.start()] + text[end:]
    loop = _split_loop(text)
    is_cut = not loop.blocks
    if may_be_cut and not is_cut:
        has_whole_last_line = bool(messages) or text[-1] == "\n"
        is_cut = not (_is_whole(loop) and has_whole_last_line)
    return DumpContents({}, loop=loop, other_text="".join(messages), is_cut=is_cut)


def _split_loop(text: str) -> LoopDump:
    """Splits a loop's dump into the blocks of its preheader, its body and its exits."""
    parts = _LOOP_MARK.split(text)
    blocks = {
        mark: [block for block in part.strip("\n").split("\n\n") if block]
        for mark, part in zip(parts[1::2], parts[2::2], strict=True)
    }
    # With no preheader, LLVM prints no mark at all above the loop.
    unmarked = parts[0].strip("\n").split("\n\n")
    members = blocks.get("Loop:") or [block for block in unmarked if block]
    return LoopDump(blocks.get("Preheader:", []), members, blocks.get("Exit blocks", []))


def _is_whole(loop: LoopDump) -> bool:
    """Returns whether every block has its terminator, and every branch's target is there."""
    blocks = loop.blocks + loop.exits
    labels = {block.partition("\n")[0].partition("; ")[0].rstrip()[:-1] for block in blocks}
    return (
        bool(loop.blocks)
        and all(_TERMINATOR.search(block) for block in blocks)
        and labels.issuperset(_TARGET.findall("\n".join(loop.blocks)))
    )


def _is_loop(text: str) -> bool:
    """Returns whether a dump that defines no function looks like the blocks of a loop."""
    if "\n; Preheader:\n" in text:
        return True
    return bool(re.match(rf"\n*{NAME}: +; preds = ", text))


def _lacks_definitions(functions: Iterable[str], outline: list[str], nodes: str) -> bool:
    """Returns whether a module uses an attribute group or a node that it does not define."""
    group_count = sum(line.startswith("attributes #") for line in outline)
    node_count = nodes.count("\n")
    uses = {use for text in (*functions, *outline, nodes) for use in _USE.findall(text) if use}
    return any(int(use[1:]) >= (group_count if use[0] == "#" else node_count) for use in uses)


def contents_of(text: str, *, may_be_cut: bool = False) -> DumpContents:
    """Finds the functions, loop or module in a dump, whose `text` starts with a newline.

    With `may_be_cut`, it also checks with more care whether the dump was cut short.
    """
    if text.startswith("# Machine code for ", 1) or (
        "\ndefine " not in text and "\n# Machine code for " in text
    ):
        return _machine_code_contents(text)
    functions = {}
    gaps: list[str] = []
    position = 0
    while (start := text.find("\ndefine ", position)) >= 0:
        # A body has few braces, and one character is found ten times as quickly as two.
        end = text.find("\n}", max(text.find("}", start) - 1, start))
        name = global_named_in(text[start + 1 : text.find("\n", start + 1)])
        if end < 0 or "\ndefine " in unindented_lines(text[start + 1 : end]):
            return DumpContents({name: ""}, is_cut=True)
        above = text.rfind("\n", position, start)
        if above >= 0 and text.startswith(_ATTRIBUTES, above + 1):
            start = above
        gaps += text[position:start], name
        position = end + 2
        functions[name] = text[start + 1 : position]
    if not functions and _is_loop(text):
        return _loop_contents(text, may_be_cut=may_be_cut)
    return _module_contents(text, functions, gaps, position, may_be_cut=may_be_cut)


def _module_contents(
    text: str, functions: dict[str, str], gaps: list[str], functions_end: int, *, may_be_cut: bool
) -> DumpContents:
    """Sorts the text outside functions into outline, metadata and the rest.

    `gaps` alternates the text before a function with that function's name. The last function ends
    at `functions_end`.
    """
    nodes = ""
    rest = text[functions_end:]
    first = rest.find("\n!0 = ")
    if first >= 0:
        last = rest.find("\n", rest.rfind("\n!") + 1)
        if last < 0:
            last = len(rest)
        nodes = rest[first:last]
        rest = rest[:first] + rest[last:]
        if nodes.count("\n") != nodes.count("\n!"):
            lines = nodes.split("\n")[1:]
            nodes = "".join(f"\n{line}" for line in lines if _NODES.fullmatch(f"\n{line}"))
            rest += "".join(f"{line}\n" for line in lines if not _NODES.fullmatch(f"\n{line}"))
    outline = []
    other_lines = []
    for position, gap in enumerate([*gaps, rest]):
        if position % 2:
            outline.append(f"define {gap}")
        elif len(gap) > 2:
            for line in _LINE.findall(gap):
                match = _OUTSIDE_FUNCTIONS.fullmatch(line)
                if not match:
                    other_lines.append(f"{line}\n")
                elif not match[1]:
                    outline.append(line)
    module = _MODULE.search(gaps[0] if gaps else rest)
    is_cut = bool(may_be_cut and module) and (
        not text.endswith("\n") or _lacks_definitions(functions.values(), outline, nodes)
    )
    return DumpContents(
        functions,
        module_id=module[1] if module else None,
        outline=tuple(outline),
        nodes=nodes,
        other_text="".join(other_lines),
        is_cut=is_cut,
    )
