"""A module that LLVM printed, whose functions are taken apart only when they are asked for."""

import functools
import re
from collections import defaultdict
from typing import NamedTuple

from passexplorer.ir import types
from passexplorer.ir.names import NAME, mentioned_in, name_of
from passexplorer.ir.parsing import Header, ParsedInstruction, parse_header, parse_instruction
from passexplorer.ir.type_layout import RunnableLayout

_DEFINITION = re.compile(rf"^define [^@\n]*(@{NAME})\(.*?^}}$", re.MULTILINE | re.DOTALL)
_VARIABLE = re.compile(rf"^(@{NAME}) = .*", re.MULTILINE)
# With the further lines of a switch, an invoke or a landingpad, but not the next debug record.
_INSTRUCTION = re.compile(r"^  [%\w].*(?:\n(?:   +[^ #]|  \]).*)*", re.MULTILINE)


class Statement(NamedTuple):
    """An instruction's text, and its parts."""

    text: str
    parsed: ParsedInstruction


class Body(NamedTuple):
    """A function's instructions, by the values that they use and define, such as "%x"."""

    users: dict[str, list[Statement]]
    definitions: dict[str, Statement]


class ModuleText:
    """A printed module, whose functions are parsed on demand.

    `functions` has the text of each definition by name, and `body(name)` gives it parsed.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.functions = {name_of(match[1]): match[0] for match in _DEFINITION.finditer(text)}
        self.struct_bodies = types.bodies_of(re.findall(r"^%.* = type .*", text, re.MULTILINE))
        self.layout = RunnableLayout(data_layout_of(text), self.struct_bodies)
        self.body = functools.cache(self._body)

    def header(self, function: str) -> Header:
        """Returns the parsed first line of a function's definition."""
        return parse_header(self.functions[function].partition("\n")[0])

    def _body(self, function: str) -> Body:
        """Parses a function's instructions, and indexes them by what they use and define."""
        body = Body(defaultdict(list), {})
        for text in _INSTRUCTION.findall(self.functions[function]):
            statement = Statement(text, parse_instruction(text, self.struct_bodies))
            body.definitions[statement.parsed.result] = statement
            for value in {operand.text for operand in statement.parsed.operands}:
                body.users[value].append(statement)
        return body

    @functools.cached_property
    def nodes(self) -> dict[str, str]:
        """The definition of each metadata node that is a plain list, by a name such as "!7"."""
        return dict(re.findall(r"^(!\d+) = (!\{.*)", self.text, re.MULTILINE))

    def functions_that_reach(self, names: set[str]) -> set[str]:
        """Returns the functions that refer to any of these types or globals, even indirectly."""
        mentioners = defaultdict(set)
        definitions = [*_DEFINITION.finditer(self.text), *_VARIABLE.finditer(self.text)]
        texts = [(match[1], match[0]) for match in definitions]
        for name, text in (*texts, *self.struct_bodies.items()):
            for mentioned in mentioned_in(text):
                mentioners[mentioned].add(name)
        reached = set(names)
        waiting = list(names)
        while waiting:
            newly_reached = mentioners[waiting.pop()] - reached
            reached |= newly_reached
            waiting += newly_reached
        return {name_of(name) for name in reached if name[0] == "@"} & self.functions.keys()


def data_layout_of(module: str) -> str:
    """Returns a module's `target datalayout` string, or "" if it has none."""
    match = re.search(r'^target datalayout = "(.*)"', module, re.MULTILINE)
    return match[1] if match else ""
