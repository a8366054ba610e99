"""Answers the IR objects' questions about a recorded module, parsing functions on demand."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn, Protocol

from passexplorer.errors import InputError
from passexplorer.ir import dag_nodes, machine, parsing
from passexplorer.ir.listing import InstructionText, Listing, lines_of
from passexplorer.ir.locations import Locations, chain_of
from passexplorer.ir.names import name_of, spelling_of
from passexplorer.ir.syntax import Operand
from passexplorer.ir.values import FAST, KIND_BITS, ValueKind


class ModuleSource(Protocol):
    """A module at one point of a run. A function's values are counted as in lent_names.py."""

    @property
    def locations(self) -> Locations: ...
    @property
    def struct_bodies(self) -> Mapping[str, str]: ...
    @property
    def symbols(self) -> Mapping[str, str]:
        """Whether each global, by name, is a "definition", a "declaration" or a "variable"."""

    def listing_of(self, name: str) -> Listing: ...
    def flow_of(self, function: str) -> Any: ...
    def raw_facts(self, function: str) -> list[dict[str, Any]]: ...
    def aliasing(self, function: str, a: int | str, b: int | str) -> str: ...


@dataclass(slots=True)
class _RecordedValue:
    """One value of a recorded module. It refers to other values by their handles."""

    operand: Operand
    parent: int = -1
    position: int = -1  # among its function's values
    name: str = ""  # a block's
    text: InstructionText | None = None
    opcode: str = ""
    users: list[int] = field(default_factory=list)
    operands: list[int] = field(default_factory=list)  # or a block's successors
    sources: list[int] = field(default_factory=list)  # a phi's blocks, or a block's predecessors
    children: list[int] = field(default_factory=list)


def _kind_of(handle: int) -> int:
    """Returns the ValueKind that a handle holds in its low bits."""
    return handle & ((1 << KIND_BITS) - 1)


class RecordedModule:
    """A read-only stand-in for the native binding, which answers from a recorded module.

    Its methods have the names of the binding's functions, and take and return handles. Any function
    that it lacks is an edit, which it refuses.
    """

    def __init__(self, source: ModuleSource) -> None:
        self._source = source
        self._nodes: list[_RecordedValue] = []
        self._globals: dict[str, int] = {}
        self._arguments: dict[int, list[int]] = {}

    def __getattr__(self, name: str) -> Any:
        """Returns a function that refuses to edit, for any public name that is not defined."""

        def refuse(*_: object) -> NoReturn:
            """Raise an InputError that says that a Snapshot is read-only, and how to edit IR."""
            raise InputError(
                "A Snapshot cannot be edited. Put the edit in a @px.function_pass, and give that "
                "to px.run, as in px.run(snapshot, [my_pass])."
            )

        if name.startswith("_"):
            raise AttributeError(name)
        return refuse

    def _add(self, kind: ValueKind, node: _RecordedValue) -> int:
        """Stores a new value, and returns its handle."""
        self._nodes.append(node)
        return ((len(self._nodes) - 1) << KIND_BITS) | kind

    def _node(self, handle: int) -> _RecordedValue:
        """Returns the stored value that a handle stands for."""
        return self._nodes[handle >> KIND_BITS]

    def _global(self, name: str, kind: str = "ptr") -> int:
        """Returns the handle of a global, creating it with the type `kind` on first use."""
        if name not in self._globals:
            is_variable = self._source.symbols[name] == "variable"
            node = _RecordedValue(Operand(kind, spelling_of(name, "@")), name=name)
            self._globals[name] = self._add(
                ValueKind.GLOBAL if is_variable else ValueKind.FUNCTION, node
            )
        return self._globals[name]

    def _function_node(self, function: int) -> _RecordedValue:
        """Returns a function's node, parsing its body on first use."""
        node = self._node(function)
        if function not in self._arguments:
            self._arguments[function] = []
            try:
                listing = self._source.listing_of(node.name)
                if listing.blocks:
                    self._read(function, listing)
            except BaseException:
                # Otherwise the next call would return a function that is half read.
                del self._arguments[function]
                raise
        return node

    def _read(self, function: int, listing: Listing) -> None:
        """Creates the values of a function's arguments, blocks and instructions.

        They are linked only afterwards, since an operand may be defined further down.
        """
        known: dict[str | Operand, int] = {}
        positions = itertools.count()
        arguments = (
            [] if listing.is_machine_code else parsing.parse_header(listing.header).arguments
        )
        for argument in arguments:
            handle = self._add(
                ValueKind.ARGUMENT, _RecordedValue(argument, function, next(positions))
            )
            known[argument.text] = handle
            self._arguments[function].append(handle)
        blocks = {}
        unlinked = []
        for text in listing.blocks:
            label = Operand("label", listing.reference_to(text))
            block = _RecordedValue(label, function, next(positions), text.name)
            known[label.text] = blocks[text.id] = handle = self._add(ValueKind.BLOCK, block)
            for instruction in text.instructions:
                position = next(positions)
                if instruction.lines(metadata=False):
                    parsed = self._parse(instruction, listing)
                    result = Operand(parsed.type, parsed.result)
                    node = _RecordedValue(
                        result, handle, position, text=instruction, opcode=parsed.opcode
                    )
                    known[parsed.result] = self._add(ValueKind.INSTRUCTION, node)
                    block.children.append(known[parsed.result])
                    unlinked.append((known[parsed.result], parsed))
        for text in listing.blocks:
            for target, _ in text.successors:
                self._node(blocks[text.id]).operands.append(blocks[target])
                self._node(blocks[target]).sources.append(blocks[text.id])
        self._node(function).children = list(blocks.values())
        self._link(unlinked, known)

    def _parse(self, text: InstructionText, listing: Listing) -> parsing.ParsedInstruction:
        """Parses one instruction, as IR or as machine code to suit its function."""
        if listing.is_machine_code:
            return machine.parse_instruction(text.text)
        return parsing.parse_instruction(text.own_text, self._source.struct_bodies)

    def _link(
        self, unlinked: list[tuple[int, parsing.ParsedInstruction]], known: dict[str | Operand, int]
    ) -> None:
        """Fills in the operands, users and phi blocks of a function's instructions."""
        # A physical register, or a virtual one that is no longer in SSA form, is not the result of
        # any one instruction.
        for result, count in Counter(parsed.result for _, parsed in unlinked).items():
            if count > 1 or not result.startswith("%"):
                del known[result]
        for handle, parsed in unlinked:
            for operand in parsed.operands:
                key = operand.text if operand.text.startswith(("%", "@", "$")) else operand
                if key not in known:
                    name = name_of(operand.text) if operand.text.startswith("@") else None
                    if name is not None and name in self._source.symbols:
                        known[key] = self._global(name, operand.type or "ptr")
                    else:
                        known[key] = self._add(ValueKind.OTHER, _RecordedValue(operand))
                self._node(handle).operands.append(known[key])
                users = self._node(known[key]).users
                if not users or users[-1] != handle:
                    users.append(handle)
            if missing := [name for name in parsed.incoming if name not in known]:
                raise InputError(
                    f"This is not valid IR: a phi names {missing[0]}, which is not a block."
                )
            self._node(handle).sources = [known[reference] for reference in parsed.incoming]

    def spelled(self, handle: int) -> str:
        """Returns a value as an operand spells it, such as "%x" or "8"."""
        return self._node(handle).operand.text

    def blockName(self, handle: int) -> str:
        return self._node(handle).name

    def typeOf(self, handle: int) -> str:
        return self._node(handle).operand.type

    def _header(self, handle: int) -> str:
        """Returns the first line of a global, without metadata."""
        return lines_of(self._source.listing_of(self._node(handle).name).header, metadata=False)[0]

    def elementTypeOf(self, handle: int) -> str:
        """Returns the type that a variable, an alloca or a getelementptr names, or ""."""
        if _kind_of(handle) == ValueKind.GLOBAL:
            return parsing.first_type_in(self._header(handle))
        is_typed = self._node(handle).opcode in ("alloca", "getelementptr")
        return parsing.first_type_in(self.textOf(handle)) if is_typed else ""

    def signatureOf(self, handle: int) -> list[str]:
        """Returns a list of only the result's type. Only edits need those of the arguments."""
        return [parsing.parse_header(self._header(handle)).returns]

    def textOf(self, handle: int) -> str:
        text = self._node(handle).text
        return "\n".join(text.lines(metadata=False)) if text else ""

    def usersOf(self, handle: int) -> list[int]:
        """Returns the instructions that use a value. For a global, it parses every function."""
        node = self._node(handle)
        if _kind_of(handle) not in (ValueKind.GLOBAL, ValueKind.FUNCTION):
            return node.users
        order = {
            self._function_node(function).name: index
            for index, function in enumerate(self.definitions())
        }
        return sorted(node.users, key=lambda user: order[self._function_of(user).name])

    def opcodeOf(self, handle: int) -> str:
        return self._node(handle).opcode

    def predicateOf(self, handle: int) -> str:
        is_comparison = self._node(handle).opcode in ("icmp", "fcmp")
        return parsing.words_after_opcode(self.textOf(handle))[-1] if is_comparison else ""

    def flagsOf(self, handle: int) -> Iterator[str]:
        """Yields an instruction's flags, with "fast" as the seven that it stands for."""
        for word in parsing.words_after_opcode(self.textOf(handle)):
            if word == "fast":
                yield from FAST
            elif word in parsing.FLAGS or word in FAST:
                yield word

    def operandsOf(self, handle: int) -> list[int]:
        return self._node(handle).operands

    successorsOf = operandsOf

    def incomingBlocksOf(self, handle: int) -> list[int]:
        return self._node(handle).sources

    predecessorsOf = incomingBlocksOf

    def parentOf(self, handle: int) -> int:
        return self._node(handle).parent

    def locationOfInstruction(self, handle: int) -> list[tuple[str, int, int, str]]:
        """Returns the (file, line, column, function) of it, then of each call that inlined it."""
        text = self._node(handle).text
        return list(chain_of(self._source.locations.of(text.text))) if text else []

    def childrenOf(self, handle: int) -> list[int]:
        """Returns the blocks of a function, or the instructions of a block."""
        is_function = _kind_of(handle) == ValueKind.FUNCTION
        node = self._function_node(handle) if is_function else self._node(handle)
        return node.children

    def instructionsOf(self, function: int) -> list[int]:
        """Returns the instructions of all of a function's blocks, in order."""
        return [
            child
            for block in self._function_node(function).children
            for child in self.childrenOf(block)
        ]

    def argumentsOf(self, function: int) -> list[int]:
        self._function_node(function)
        return self._arguments[function]

    def terminatorOf(self, block: int) -> int:
        return next(reversed(self._node(block).children), -1)

    def _globals_of_kind(self, kind: str) -> list[int]:
        """Returns the handles of all globals of one kind, such as "definition"."""
        return [
            self._global(name)
            for name, its_kind in self._source.symbols.items()
            if its_kind == kind
        ]

    def definitions(self) -> list[int]:
        return self._globals_of_kind("definition")

    def variables(self) -> list[int]:
        return self._globals_of_kind("variable")

    def globalNamed(self, name: str) -> int:
        return self._global(name) if name in self._source.symbols else -1

    def _function_of(self, handle: int) -> _RecordedValue:
        """Returns the node of the function that a value is in, or its own if it is in none."""
        node = self._node(handle)
        return node if node.parent < 0 else self._function_of(node.parent)

    def _flow(self, block: int) -> tuple[Any, list[int], int]:
        """Returns the dominators and loops of a block's function, its blocks, and its index."""
        function = self._function_of(block)
        return (
            self._source.flow_of(function.name),
            function.children,
            function.children.index(block),
        )

    def immediateDominatorOf(self, block: int) -> int:
        flow, blocks, index = self._flow(block)
        return -1 if flow.dominators[index] in (None, -1) else blocks[flow.dominators[index]]

    def frontierOf(self, block: int) -> list[int]:
        flow, blocks, index = self._flow(block)
        return [blocks[member] for member in sorted(flow.frontiers[index])]

    def dominates(self, a: int, b: int) -> bool:
        """Returns whether the block or instruction `a` dominates `b`."""
        if _kind_of(b) not in (ValueKind.BLOCK, ValueKind.INSTRUCTION):
            raise TypeError("Only a block or an instruction is dominated.")
        if self._function_of(a) is not self._function_of(b):
            raise ValueError("The two are in different functions.")
        first = a if _kind_of(a) == ValueKind.BLOCK else self.parentOf(a)
        second = b if _kind_of(b) == ValueKind.BLOCK else self.parentOf(b)
        if first == second:
            return a == first or self._node(a).position < self._node(b).position
        flow, blocks, index = self._flow(second)
        # As LLVM has it, anything dominates what is unreachable.
        while index not in (None, -1) and blocks[index] != first:
            index = flow.dominators[index]
        return index != -1

    def loopsOf(self, function: int) -> list[list[int]]:
        """Returns the blocks of each of a function's loops, with the header first."""
        node = self._function_node(function)
        return [
            [node.children[index] for index in loop]
            for loop in self._source.flow_of(node.name).loops
        ]

    def _facts(self, handle: int) -> dict[str, Any]:
        """Returns what LLVM's analyses know of one value, by the name of each fact."""
        return self._source.raw_facts(self._function_of(handle).name)[self._node(handle).position]

    def knownBits(self, handle: int) -> str:
        return str(self._facts(handle).get("known_bits", ""))

    def hasEffect(self, handle: int, effect: int) -> bool:
        return bool(self._facts(handle)["effects"] & effect)

    def attributesOf(self, handle: int) -> list[str]:
        """Returns the attributes of a function, an argument or a call."""
        if _kind_of(handle) != ValueKind.FUNCTION:
            return list(self._facts(handle)["attributes"])
        if blocks := self.childrenOf(handle):
            return list(self._facts(blocks[0])["attributes"])
        return parsing.attributes_of_declaration(self._header(handle))

    def aliasing(self, function: int, *pointers: int) -> str:
        """Returns LLVM's verdict, such as "NoAlias", on two pointers in a function."""

        def located(handle: int) -> int | str:
            """A local value's position in the function, or a global's name. Others are refused."""
            node = self._node(handle)
            if node.position >= 0 and self._function_of(handle) is self._node(function):
                return node.position
            if _kind_of(handle) not in (ValueKind.GLOBAL, ValueKind.FUNCTION):
                raise InputError(
                    f"In a Snapshot, alias takes a global or one of the function's own values, "
                    f"not {node.operand.text}."
                )
            return node.name

        return self._source.aliasing(self._node(function).name, *map(located, pointers))

    def remark(self, _handle: int, _kind: int, message: str) -> None:
        """Prints a pass's remark, since a Snapshot has no run to record it in."""
        print(f"remark: {message}")

    def checkpoint(self, _label: str) -> None:
        """Does nothing, since a Snapshot has no edits to make a step of."""


def opcodes_in(listing: Listing) -> list[str]:
    """Returns the opcode of each instruction of a function, without building its objects."""
    opcode_of = machine.opcode_of if listing.is_machine_code else parsing.opcode_of
    if listing.has_dags:
        opcode_of = dag_nodes.opcode_of
    lines = (
        instruction.lines(metadata=False)
        for block in listing.blocks
        for instruction in block.instructions
    )
    return [opcode_of(its_lines[0]) for its_lines in lines if its_lines]
