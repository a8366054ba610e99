"""What `values.Objects` asks of a recorded module. Its functions are parsed as they are needed."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn, Protocol

from passexplorer.errors import InputError
from passexplorer.ir import machine, parsing
from passexplorer.ir.listing import InstructionText, Listing, lines_of
from passexplorer.ir.locations import Locations, chain_of
from passexplorer.ir.names import name_of, spelling_of
from passexplorer.ir.syntax import Operand
from passexplorer.ir.values import FAST, KIND_BITS, ValueKind


class Source(Protocol):
    """A module at one point of a run. A function's values are counted as in lent_names.py."""

    @property
    def locations(self) -> Locations: ...
    @property
    def struct_bodies(self) -> Mapping[str, str]: ...
    @property
    def symbols(self) -> Mapping[str, str]:
        """Each global's name, and whether it is a "definition", a "declaration" or a "variable"."""

    def listing_of(self, name: str) -> Listing: ...
    def flow_of(self, function: str) -> Any: ...
    def raw_facts(self, function: str) -> list[dict[str, Any]]: ...
    def aliasing(self, function: str, a: int | str, b: int | str) -> str: ...


@dataclass(slots=True)
class _Node:
    """A value. It refers to others by their handles."""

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
    return handle & (1 << KIND_BITS) - 1


class Recorded:
    """Whatever it lacks is an edit, and is refused."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._nodes: list[_Node] = []
        self._globals: dict[str, int] = {}
        self._arguments: dict[int, list[int]] = {}

    def __getattr__(self, name: str) -> Any:
        def refuse(*_: object) -> NoReturn:
            raise InputError(
                "A Snapshot cannot be edited. Put the edit in a @px.function_pass, and give that "
                "to px.run, as in px.run(snapshot, [my_pass])."
            )

        if name.startswith("_"):
            raise AttributeError(name)
        return refuse

    def _add(self, kind: ValueKind, node: _Node) -> int:
        self._nodes.append(node)
        return len(self._nodes) - 1 << KIND_BITS | kind

    def _at(self, handle: int) -> _Node:
        return self._nodes[handle >> KIND_BITS]

    def _global(self, name: str, kind: str = "ptr") -> int:
        if name not in self._globals:
            is_variable = self._source.symbols[name] == "variable"
            node = _Node(Operand(kind, spelling_of(name, "@")), name=name)
            self._globals[name] = self._add(
                ValueKind.GLOBAL if is_variable else ValueKind.FUNCTION, node
            )
        return self._globals[name]

    def _body(self, function: int) -> _Node:
        node = self._at(function)
        if function not in self._arguments:
            self._arguments[function] = []
            try:
                if (listing := self._source.listing_of(node.name)).blocks:
                    self._read(function, listing)
            except BaseException:
                # Otherwise the next call would return a function that is half read.
                del self._arguments[function]
                raise
        return node

    def _read(self, function: int, listing: Listing) -> None:
        """Makes the values first and links them after, since an operand may be defined later."""
        known: dict[str | Operand, int] = {}
        positions = iter(range(2**32))
        given = [] if listing.is_machine_code else parsing.parse_header(listing.header).arguments
        for own in given:
            known[own.text] = self._add(ValueKind.ARGUMENT, _Node(own, function, next(positions)))
            self._arguments[function].append(known[own.text])
        blocks, unlinked = {}, []
        for text in listing.blocks:
            label = Operand("label", listing.reference_to(text))
            block = _Node(label, function, next(positions), text.name)
            known[label.text] = blocks[text.id] = handle = self._add(ValueKind.BLOCK, block)
            for each in text.instructions:
                position = next(positions)
                if each.lines(metadata=False):
                    parsed = self._parsed(each, listing)
                    result = Operand(parsed.type, parsed.result)
                    node = _Node(result, handle, position, text=each, opcode=parsed.opcode)
                    known[parsed.result] = self._add(ValueKind.INSTRUCTION, node)
                    block.children.append(known[parsed.result])
                    unlinked.append((known[parsed.result], parsed))
        for text in listing.blocks:
            for target, _ in text.successors:
                self._at(blocks[text.id]).operands.append(blocks[target])
                self._at(blocks[target]).sources.append(blocks[text.id])
        self._at(function).children = list(blocks.values())
        self._link(unlinked, known)

    def _parsed(self, text: InstructionText, listing: Listing) -> parsing.Parsed:
        if listing.is_machine_code:
            return machine.parse_instruction(text.text)
        return parsing.parse_instruction(text.own_text, self._source.struct_bodies)

    def _link(
        self, unlinked: list[tuple[int, parsing.Parsed]], known: dict[str | Operand, int]
    ) -> None:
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
                    is_global = name is not None and name in self._source.symbols
                    known[key] = (
                        self._global(str(name), operand.type or "ptr")
                        if is_global
                        else self._add(ValueKind.OTHER, _Node(operand))
                    )
                self._at(handle).operands.append(known[key])
                if handle not in (users := self._at(known[key]).users)[-1:]:
                    users.append(handle)
            if missing := [name for name in parsed.incoming if name not in known]:
                raise InputError(
                    f"This is not valid IR: a phi names {missing[0]}, which is no block."
                )
            self._at(handle).sources = [known[reference] for reference in parsed.incoming]

    def spelled(self, handle: int) -> str:
        return self._at(handle).operand.text

    def blockName(self, handle: int) -> str:
        return self._at(handle).name

    def typeOf(self, handle: int) -> str:
        return self._at(handle).operand.type

    def _header(self, handle: int) -> str:
        return lines_of(self._source.listing_of(self._at(handle).name).header, metadata=False)[0]

    def elementTypeOf(self, handle: int) -> str:
        if _kind_of(handle) == ValueKind.GLOBAL:
            return parsing.first_type_in(self._header(handle))
        is_typed = self._at(handle).opcode in ("alloca", "getelementptr")
        return parsing.first_type_in(self.textOf(handle)) if is_typed else ""

    def signatureOf(self, handle: int) -> list[str]:
        return [parsing.parse_header(self._header(handle)).returns]

    def textOf(self, handle: int) -> str:
        text = self._at(handle).text
        return "\n".join(text.lines(metadata=False)) if text else ""

    def usersOf(self, handle: int) -> list[int]:
        node = self._at(handle)
        if _kind_of(handle) not in (ValueKind.GLOBAL, ValueKind.FUNCTION):
            return node.users
        order = {self._body(own).name: at for at, own in enumerate(self.definitions())}
        return sorted(node.users, key=lambda user: order[self._owner(user).name])

    def opcodeOf(self, handle: int) -> str:
        return self._at(handle).opcode

    def predicateOf(self, handle: int) -> str:
        is_comparison = self._at(handle).opcode in ("icmp", "fcmp")
        return parsing.words_after_opcode(self.textOf(handle))[-1] if is_comparison else ""

    def flagsOf(self, handle: int) -> Iterator[str]:
        for word in parsing.words_after_opcode(self.textOf(handle)):
            yield from FAST if word == "fast" else [word] * (word in parsing.FLAGS or word in FAST)

    def operandsOf(self, handle: int) -> list[int]:
        return self._at(handle).operands

    successorsOf = operandsOf

    def incomingBlocksOf(self, handle: int) -> list[int]:
        return self._at(handle).sources

    predecessorsOf = incomingBlocksOf

    def parentOf(self, handle: int) -> int:
        return self._at(handle).parent

    def locationOfInstruction(self, handle: int) -> list[tuple[str, int, int, str]]:
        text = self._at(handle).text
        return list(chain_of(self._source.locations.of(text.text))) if text else []

    def childrenOf(self, handle: int) -> list[int]:
        is_function = _kind_of(handle) == ValueKind.FUNCTION
        return (self._body(handle) if is_function else self._at(handle)).children

    def instructionsOf(self, function: int) -> list[int]:
        return [each for block in self._body(function).children for each in self.childrenOf(block)]

    def argumentsOf(self, function: int) -> list[int]:
        self._body(function)
        return self._arguments[function]

    def terminatorOf(self, block: int) -> int:
        return next(reversed(self._at(block).children), -1)

    def _named(self, kind: str) -> list[int]:
        return [self._global(name) for name, own in self._source.symbols.items() if own == kind]

    def definitions(self) -> list[int]:
        return self._named("definition")

    def variables(self) -> list[int]:
        return self._named("variable")

    def globalNamed(self, name: str) -> int:
        return self._global(name) if name in self._source.symbols else -1

    def _owner(self, handle: int) -> _Node:
        node = self._at(handle)
        return node if node.parent < 0 else self._owner(node.parent)

    def _flow(self, block: int) -> tuple[Any, list[int], int]:
        """Its function's dominators and loops, that one's blocks, and its position among them."""
        function = self._owner(block)
        return (
            self._source.flow_of(function.name),
            function.children,
            function.children.index(block),
        )

    def immediateDominatorOf(self, block: int) -> int:
        flow, blocks, at = self._flow(block)
        return -1 if flow.dominators[at] in (None, -1) else blocks[flow.dominators[at]]

    def frontierOf(self, block: int) -> list[int]:
        flow, blocks, at = self._flow(block)
        return [blocks[each] for each in sorted(flow.frontiers[at])]

    def dominates(self, a: int, b: int) -> bool:
        if _kind_of(b) not in (ValueKind.BLOCK, ValueKind.INSTRUCTION):
            raise TypeError("Only a block or an instruction is dominated.")
        if self._owner(a) is not self._owner(b):
            raise ValueError("The two are in different functions.")
        first, second = (h if _kind_of(h) == ValueKind.BLOCK else self.parentOf(h) for h in (a, b))
        if first == second:
            return a == first or self._at(a).position < self._at(b).position
        flow, blocks, at = self._flow(second)
        # As LLVM has it, anything dominates what is unreachable.
        while at not in (None, -1) and blocks[at] != first:
            at = flow.dominators[at]
        return at != -1

    def loopsOf(self, function: int) -> list[list[int]]:
        node = self._body(function)
        return [[node.children[at] for at in own] for own in self._source.flow_of(node.name).loops]

    def _facts(self, handle: int) -> dict[str, Any]:
        return self._source.raw_facts(self._owner(handle).name)[self._at(handle).position]

    def knownBits(self, handle: int) -> str:
        return str(self._facts(handle).get("known_bits", ""))

    def hasEffect(self, handle: int, effect: int) -> bool:
        return bool(self._facts(handle)["effects"] & effect)

    def attributesOf(self, handle: int) -> list[str]:
        if _kind_of(handle) != ValueKind.FUNCTION:
            return list(self._facts(handle)["attributes"])
        if blocks := self.childrenOf(handle):
            return list(self._facts(blocks[0])["attributes"])
        return parsing.attributes_of_declaration(self._header(handle))

    def aliasing(self, function: int, *pointers: int) -> str:
        def located(handle: int) -> int | str:
            node = self._at(handle)
            if node.position >= 0 and self._owner(handle) is self._at(function):
                return node.position
            if _kind_of(handle) not in (ValueKind.GLOBAL, ValueKind.FUNCTION):
                raise InputError(
                    f"In a Snapshot, alias takes a global or one of the function's own values, "
                    f"not {node.operand.text}."
                )
            return node.name

        return self._source.aliasing(self._at(function).name, *map(located, pointers))

    def remark(self, _handle: int, _kind: int, message: str) -> None:
        print(f"remark: {message}")

    def checkpoint(self, _label: str) -> None:
        """Nothing is edited, so there is nothing to end."""


def opcodes_in(listing: Listing) -> list[str]:
    """The opcode of each instruction, which is quicker to find than the objects."""
    opcode_of = machine.opcode_of if listing.is_machine_code else parsing.opcode_of
    lines = (each.lines(metadata=False) for block in listing.blocks for each in block.instructions)
    return [opcode_of(own[0]) for own in lines if own]
