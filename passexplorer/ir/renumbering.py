"""Turns recorded text, whose unnamed values have lasting numbers, into text that LLVM can parse.

LLVM wants the numbers of a function's values, and those of the module's globals, in rising order.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from passexplorer.ir.lent_names import arguments_of
from passexplorer.ir.listing import BlockText
from passexplorer.ir.names import NAME, name_of, spelling_of
from passexplorer.ir.references import is_type_at

_NUMBERED = re.compile(
    rf'"[^"\n]*"|blockaddress\((?P<function>@{NAME}), %(?P<block>{NAME})\)'
    r"|(?P<sigil>[%@])(?P<number>\d+)"
)
_HAS_NUMBER = re.compile(r"[%@]\d")
_DEFINED_NUMBER = re.compile(r"^(?:  %)?(\d+)(?: = |:$)", re.MULTILINE)
_PREDECESSOR = re.compile(rf"%{NAME}")
_PREDECESSORS = ":  ; preds = "
# With this before it, a recorded number is a name, which LLVM keeps in all that it prints.
NUMBER_PREFIX = "px.recorded."


class GlobalText(NamedTuple):
    """A global as it is to be written, still with the recording's numbers."""

    name: str
    header: str
    # Each label and each instruction of a function's body.
    body: list[str]
    # Lines for the end of the body that put each block's predecessors in their recorded order.
    use_list_orders: list[str]


def label_of(block: BlockText) -> str:
    """A block's label without its comment. An unnamed entry block gets one too."""
    if _PREDECESSORS in block.label:
        return block.label.rpartition(_PREDECESSORS)[0] + ":"
    if block.label.endswith(":"):
        return block.label
    return spelling_of(block.name)[1:] + ":"


def predecessor_orders(blocks: list[BlockText]) -> list[str]:
    """The `uselistorder` lines that give each block the order of predecessors in its comment.

    Passes and analyses visit predecessors in that order, and parsing alone would lose it.
    """
    operands = {block.id: f"%{label_of(block)[:-1]}" for block in blocks}
    parsed_order = defaultdict(list)
    # The parser puts each new use at the front of the list.
    for block in reversed(blocks):
        for successor, _ in block.successors:
            parsed_order[successor].append(operands[block.id])
    lines = []
    for block in blocks:
        parsed = parsed_order[block.id]
        if len(parsed) < 2:
            continue
        recorded = _PREDECESSOR.findall(block.label.rpartition(_PREDECESSORS)[2])
        # A log's comment is out of date where a dump of a loop left the block out.
        if recorded == parsed or sorted(recorded) != sorted(parsed):
            continue
        places = defaultdict(list)
        for place, predecessor in reversed(list(enumerate(recorded))):
            places[predecessor].append(place)
        indexes = ", ".join(str(places[predecessor].pop()) for predecessor in parsed)
        lines.append(f"  uselistorder label {operands[block.id]}, {{ {indexes} }}")
    return lines


def with_recorded_numbers(printout: str) -> str:
    """What LLVM printed of a module whose numbers were turned into names, with the numbers."""
    return printout.replace(NUMBER_PREFIX, "")


def _new_spellings(numbers: Iterable[str], as_names: bool) -> dict[str, str]:
    """Maps each number to its position or, with `as_names`, to a name that contains it."""
    if as_names:
        return {number: NUMBER_PREFIX + number for number in numbers}
    return {number: str(position) for position, number in enumerate(numbers)}


def _local_numbers(item: GlobalText) -> list[str]:
    """The recorded numbers of a function's unnamed values, in the order of their definitions."""
    numbers = []
    if not item.header.startswith("@") and re.search(r" %\d", item.header):
        names = (argument.spelling[1:] for argument in arguments_of(item.header))
        numbers = [name for name in names if name.isdigit()]
    return numbers + _DEFINED_NUMBER.findall("\n".join(item.body))


class Renumbering:
    """The numbers that LLVM would give to the unnamed values of some globals, in that order.

    With `as_names`, each gets a name instead, which is `NUMBER_PREFIX` and its recorded number.
    """

    def __init__(
        self, items: list[GlobalText], numbered_types: Collection[str], *, as_names: bool
    ) -> None:
        self._numbered_types = numbered_types
        self._globals = _new_spellings(
            (item.name for item in items if item.name.isdigit()), as_names
        )
        self._locals = {item.name: _new_spellings(_local_numbers(item), as_names) for item in items}

    def apply(self, text: str, local_numbers: Mapping[str, str]) -> str:
        """Some text with LLVM's numbers. It is one instruction if any type has a number."""
        if not _HAS_NUMBER.search(text):
            return text

        def renumber(match: re.Match[str]) -> str:
            """A matched local, global or blockaddress with its new number. Types keep theirs."""
            function, block, sigil, number = match.groups()
            if sigil == "%":
                if match[0] in self._numbered_types and is_type_at(text, *match.span()):
                    return match[0]
                # A value that nothing defines must not be taken for another. LLVM refuses it.
                return f"%{local_numbers.get(number) or f'undefined.{number}'}"
            if sigil == "@":
                return f"@{self._globals.get(number, f'undefined.{number}')}"
            if function:
                block = self._locals.get(name_of(function), {}).get(block, block)
                return f"blockaddress({self.apply(function, {})}, %{block})"
            return match[0]

        return _NUMBERED.sub(renumber, text)

    def text_of(self, item: GlobalText) -> str:
        """The whole text of a global, with LLVM's numbers."""
        numbers = self._locals[item.name]
        lines = [item.header]
        for line in item.body:
            is_numbered_label = line[-1] == ":" and line[:-1].isdigit()
            lines.append(f"{numbers[line[:-1]]}:" if is_numbered_label else line)
        if item.body:
            lines += [*item.use_list_orders, "}"]
        if self._numbered_types:
            return "\n".join(self.apply(line, numbers) for line in lines)
        return self.apply("\n".join(lines), numbers)
