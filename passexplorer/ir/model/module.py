"""A printed module, whose functions, variables and metadata are read when first asked for."""

import contextlib
import functools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from passexplorer.errors import InputError
from passexplorer.ir.model.instructions import read_instruction
from passexplorer.ir.model.layout import DataLayout
from passexplorer.ir.model.operands import OperandReader, take_convention
from passexplorer.ir.model.parts import (
    BlockModel,
    Expression,
    InstructionModel,
    ParameterModel,
    SignatureModel,
    VariableModel,
)
from passexplorer.ir.names import NAME, STRING
from passexplorer.ir.syntax import ItemReader

_DEFINITION = re.compile(rf"(?:attributes )?([%@]{NAME}|[#!][-\w.]+) = (type |distinct )?(.*)")
_NODE_REFERENCE = re.compile(rf"{STRING}|(!\d+)")
_FUNCTION = re.compile(rf"(?:define|declare) [^@]*(@{NAME})")
_LABEL = re.compile(rf"({NAME}):")
_COMMENT = re.compile(rf"({STRING})| *;.*")
# The later lines of a switch, an invoke or a landingpad.
_CONTINUATION = re.compile(r"    |  ]")
_LINKAGE = frozenset(
    (
        *("private", "internal", "available_externally", "linkonce", "weak", "common"),
        *("appending", "extern_weak", "linkonce_odr", "weak_odr", "external", "dso_local"),
        *("dso_preemptable", "hidden", "protected", "dllimport", "dllexport"),
    )
)

# A node's item is a constant, or the text of a string or of another node, or "null".
NodeItem = Expression | str


@contextlib.contextmanager
def _reading(line: str) -> Iterator[None]:
    """Turns a failure to read a line into an InputError that shows the line."""
    try:
        yield
    except (LookupError, ValueError, OverflowError) as problem:
        raise InputError(f"This line is not valid IR: {line.strip()}") from problem


@dataclass(frozen=True, eq=False)
class FunctionModel:
    """A function's definition. `blocks` has each block by its label, the entry first."""

    module: "ModuleModel"
    signature: SignatureModel
    blocks: Mapping[str, BlockModel]
    line: int

    @property
    def entry(self) -> BlockModel:
        """The block at which it starts."""
        return next(iter(self.blocks.values()))

    @functools.cached_property
    def instructions(self) -> tuple[InstructionModel, ...]:
        """All its instructions, in the order of the text."""
        blocks = self.blocks.values()
        return tuple(instruction for block in blocks for instruction in block.all_instructions)

    @functools.cached_property
    def definitions(self) -> Mapping[str, InstructionModel]:
        """Each instruction that has a result, by its name."""
        return {
            instruction.name: instruction for instruction in self.instructions if instruction.name
        }


class ModuleModel:
    """A module as LLVM prints it. Names have their sigils, as in "@f" and "!3".

    What it has in common with a `similar` module is read only once.
    """

    def __init__(self, text: str, similar: "ModuleModel | None" = None) -> None:
        self._lines = text.split("\n")
        self._function_lines: dict[str, int] = {}
        # What follows the = of each type, global, attribute group and metadata node.
        self._texts: dict[str, str] = {}
        self._distinct_nodes: set[str] = set()
        layout_text = ""
        for number, line in enumerate(self._lines):
            if line[:1] in " ;":
                continue
            if match := _FUNCTION.match(line):
                self._function_lines[match[1]] = number
            elif match := _DEFINITION.match(line):
                self._texts[match[1]] = match[3]
                if match[2] == "distinct ":
                    self._distinct_nodes.add(match[1])
            elif line.startswith("target datalayout"):
                layout_text = line.split('"')[1]
        bodies = {name: text for name, text in self._texts.items() if name[0] == "%"}
        self.layout = DataLayout(layout_text, bodies)
        # The fields of each instruction that has been read, by its text.
        self.read_instructions: dict[str, dict[str, Any]] = {}
        if similar and similar.layout.agrees_with(self.layout):
            self.read_instructions = similar.read_instructions
        self._operand_reader = OperandReader(self.layout, self._texts)
        self.signature = functools.cache(self._read_signature)
        self.variable = functools.cache(self._read_variable)
        self.function = functools.cache(self._read_function)
        self.node = functools.cache(self._read_node)

    @property
    def defined_functions(self) -> list[str]:
        """The names of the functions that have bodies."""
        lines = self._function_lines.items()
        return [name for name, number in lines if self._lines[number].startswith("define")]

    def _read_node(self, name: str) -> tuple[NodeItem, ...]:
        """Returns a metadata node's items. One of debug information has none."""
        text = self._texts.get(name, name)
        if not text.startswith("!{"):
            return ()
        reader = ItemReader(text[1:]).enter()
        items: list[NodeItem] = []
        with _reading(text):
            while reader.peek():
                if reader.is_at_type:
                    items.append(self._operand_reader.operand(reader))
                else:
                    items.append(reader.take())
                    reader.skip("(")
                reader.skip(",")
        return tuple(items)

    def spelled_out(self, text: str, within: tuple[str, ...] = ()) -> str:
        """Returns some text with the contents of each metadata node in the place of its number.

        A distinct node also keeps its number, as does one that refers back to itself.
        """

        def contents_of(match: re.Match[str]) -> str:
            name = match[1]
            if name not in self._texts or name in within:
                return match[0]
            contents = self.spelled_out(self._texts[name], (*within, name))
            return f"{name} = {contents}" if name in self._distinct_nodes else contents

        return _NODE_REFERENCE.sub(contents_of, text)

    def loop_properties(self, terminator: InstructionModel) -> set[str]:
        """Returns the names in a latch's `!llvm.loop`, such as "llvm.loop.mustprogress"."""
        items = self.node(terminator.metadata.get("llvm.loop", ""))
        firsts = [self.node(item)[:1] for item in items[1:] if isinstance(item, str)]
        return {first[0][2:-1] for first in firsts if first and isinstance(first[0], str)}

    def _read_variable(self, name: str) -> VariableModel | None:
        """Returns a global variable, or None if the name is not a variable's."""
        if name not in self._texts:
            return None
        reader = ItemReader(self._texts[name])
        with _reading(f"{name} = {reader.text}"):
            ends = ("global", "constant", "alias", "ifunc")
            linkage = self._operand_reader.attributes(reader, lambda: reader.peek() in ends)
            keyword = reader.take()
            if keyword not in ("global", "constant"):
                return None
            kind = self._operand_reader.type(reader)
            initializer = self._operand_reader.value(reader, kind) if reader.is_at_value else None
            align = 0
            while word := reader.take():
                if word == "align":
                    align = int(reader.take())
        is_constant = keyword == "constant"
        return VariableModel(name, kind, is_constant, frozenset(linkage), initializer, align)

    def _read_signature(self, name: str) -> SignatureModel | None:
        """Returns a function's first line, or None if the name is not a function's."""
        if name not in self._function_lines:
            return None
        line = self._lines[self._function_lines[name]]
        reader = ItemReader(line.removesuffix("{"))
        with _reading(line):
            is_defined = reader.take() == "define"
            before = self._operand_reader.attributes(reader, lambda: reader.is_at_type)
            convention = take_convention(before)
            returns = self._operand_reader.type(reader)
            reader.take()
            inside = reader.enter()
            parameters = []
            while inside.peek() not in ("", "..."):
                kind = self._operand_reader.type(inside)
                attributes = self._operand_reader.attributes(
                    inside, lambda: inside.peek()[0] in "%,"
                )
                parameter_name = "" if inside.peek() == "," else inside.take()
                parameters.append(ParameterModel(parameter_name, kind, attributes))
                inside.skip(",")
            after = self._operand_reader.attributes(reader)
        # A declaration's metadata attachments come before its result's type.
        after |= {word: before.pop(word) for word in list(before) if word[0] == "!"}
        return SignatureModel(
            name,
            returns,
            tuple(parameters),
            inside.peek() == "...",
            is_defined,
            _LINKAGE.intersection(before),
            convention,
            {word: argument for word, argument in before.items() if word not in _LINKAGE},
            after,
        )

    def _body_lines(self, first: int) -> list[tuple[int, str]]:
        """Returns a body's labels and instructions, each on one line, with their line numbers."""
        lines: list[tuple[int, str]] = []
        for number in range(first, self._lines.index("}", first)):
            line = self._lines[number]
            if ";" in line:
                line = _COMMENT.sub(lambda match: match[1] or "", line)
            if not line.strip() or line.lstrip().startswith(("#dbg_", "uselistorder")):
                continue
            if _CONTINUATION.match(line):
                lines[-1] = (lines[-1][0], f"{lines[-1][1]} {line.strip()}")
            else:
                lines.append((number, line))
        return lines

    def _read_function(self, name: str) -> FunctionModel:
        """Returns a function's definition."""
        signature = self.signature(name)
        if not signature or not signature.is_defined:
            raise InputError(f"The module does not define a function {name}.")
        first = self._function_lines[name]
        # An entry with no name has the number after those of the parameters.
        numbered = sum(parameter.name[1:].isdigit() for parameter in signature.parameters)
        label = f"%{numbered}"
        bodies: dict[str, list[InstructionModel]] = {}
        with _reading(self._lines[first]):
            lines = self._body_lines(first + 1)
        for number, line in lines:
            if line[0] != " " and (match := _LABEL.match(line)):
                label = f"%{match[1]}"
                continue
            with _reading(line):
                instruction = read_instruction(
                    self._operand_reader, line.strip(), number, self.read_instructions
                )
            bodies.setdefault(label, []).append(instruction)
        blocks = {}
        for label, body in bodies.items():
            phis = tuple(instruction for instruction in body if instruction.opcode == "phi")
            blocks[label] = BlockModel(label, phis, tuple(body[len(phis) : -1]), body[-1])
        return FunctionModel(self, signature, blocks, first)
