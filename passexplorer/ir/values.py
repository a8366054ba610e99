"""A function as objects to read: `snapshot.function("f")`."""

from collections import Counter
from collections.abc import Mapping, Sequence

from passexplorer.ir import machine, parsing
from passexplorer.ir.listing import InstructionText, Listing
from passexplorer.ir.locations import Location, Locations
from passexplorer.ir.names import name_of, spelling_of
from passexplorer.ir.syntax import Operand, constant_of


class Value:
    """Whatever can be an operand: a constant, a global, an Argument, a Block or an Instruction.

    `str(value)` is how an instruction refers to it, as in `%x`, `@g` or `8`. Within a function, a
    value is one object wherever it is met.
    """

    def __init__(self, operand: Operand, users: Sequence["Instruction"]) -> None:
        self._operand = operand
        self._users = users

    @property
    def name(self) -> str:
        """Its name without % or @, or else its number as in a diff. "" if it has neither."""
        text = self._operand.text
        return name_of(text) if text.startswith(("%", "@", "$")) else ""

    @property
    def type(self) -> str:
        """Its type as IR writes it, such as "i32". In machine code, a register's class."""
        return self._operand.type

    @property
    def constant(self) -> int | float | None:
        """The number that it is, or None. An integer is signed, and an i1 is a bool.

        Vectors, and floating-point types wider than a double, give None.
        """
        return constant_of(self._operand)

    @property
    def users(self) -> tuple["Instruction", ...]:
        """The instructions of this function that have it as an operand, in order, each once."""
        return tuple(self._users)

    def __str__(self) -> str:
        return self._operand.text

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {' '.join(filter(None, self._operand))}>"


class Argument(Value):
    """An argument of a function."""


class Block(Value):
    """A basic block."""

    def __init__(
        self,
        name: str,
        operand: Operand,
        users: Sequence["Instruction"],
        instructions: Sequence["Instruction"],
        edges: tuple[Sequence["Block"], Sequence["Block"]],
    ) -> None:
        super().__init__(operand, users)
        self._name = name
        self._instructions = instructions
        self._predecessors, self._successors = edges

    @property
    def name(self) -> str:
        """Its name, as in `snapshot.cfg().nodes`."""
        return self._name

    @property
    def instructions(self) -> tuple["Instruction", ...]:
        """Its instructions, in order."""
        return tuple(self._instructions)

    @property
    def predecessors(self) -> tuple["Block", ...]:
        """The block that each edge to it comes from, in the function's order."""
        return tuple(self._predecessors)

    @property
    def successors(self) -> tuple["Block", ...]:
        """The block that each of its edges goes to. A branch's true edge is first."""
        return tuple(self._successors)


class Instruction(Value):
    """An instruction, which is also the value that it gives."""

    def __init__(
        self,
        text: InstructionText,
        parsed: parsing.Parsed,
        block: Block,
        links: tuple[Sequence["Instruction"], Sequence[Value], Sequence[Block]],
        locations: Locations,
    ) -> None:
        users, self._operands, self._sources = links
        super().__init__(Operand(parsed.type, parsed.result), users)
        self._text = text
        self._opcode = parsed.opcode
        self._block = block
        self._locations = locations

    @property
    def opcode(self) -> str:
        """Such as "add", "icmp" or "call"."""
        return self._opcode

    @property
    def operands(self) -> tuple[Value, ...]:
        """Its operands, in LLVM's own order.

        So a call has its arguments and then its callee, and a conditional `br` has its condition,
        its false block and its true block. A phi's blocks, a switch's case values and a shuffle's
        mask are not operands.
        """
        return tuple(self._operands)

    @property
    def incoming(self) -> tuple[tuple[Value, Block], ...]:
        """For a phi, each value and the block that it comes from. Otherwise empty."""
        return tuple(zip(self._operands, self._sources, strict=False))

    @property
    def block(self) -> Block:
        """The block that it is in."""
        return self._block

    @property
    def location(self) -> Location | None:
        """Where in the source it came from, or None if it has no debug location."""
        return self._locations.of(self._text.text)

    @property
    def text(self) -> str:
        """The instruction as in a diff, without metadata."""
        return "\n".join(self._text.lines(metadata=False)).strip()

    def __str__(self) -> str:
        return super().__str__() or self.text

    def __repr__(self) -> str:
        return f"<Instruction {self.text}>"


class Function:
    """A function at one point of a run. Get one from `snapshot.function(name)`."""

    def __init__(self, name: str, arguments: Sequence[Argument], blocks: Sequence[Block]) -> None:
        self._name = name
        self._arguments = tuple(arguments)
        self._blocks = tuple(blocks)
        self._instructions = tuple(each for block in blocks for each in block.instructions)

    @property
    def name(self) -> str:
        """Its symbol, as in `snapshot.functions`."""
        return self._name

    @property
    def arguments(self) -> tuple[Argument, ...]:
        """Its arguments. Machine code has none."""
        return self._arguments

    @property
    def blocks(self) -> tuple[Block, ...]:
        """Its blocks, in order. The first is the entry."""
        return self._blocks

    @property
    def instructions(self) -> tuple[Instruction, ...]:
        """The instructions of all its blocks, in order, without those for a debugger."""
        return self._instructions

    def __repr__(self) -> str:
        sizes = f"{len(self._blocks):,} blocks, {len(self._instructions):,} instructions"
        return f"<Function {spelling_of(self._name, '@')}: {sizes}>"


class _Linker:
    """Makes the objects first and links them after, since an operand may be defined later."""

    def __init__(self, listing: Listing, bodies: Mapping[str, str], locations: Locations) -> None:
        self._listing, self._bodies, self._locations = listing, bodies, locations
        # Each value and its list of users: by its spelling, or for a constant by its type too.
        self._values: dict[str | Operand, tuple[Value, list[Instruction]]] = {}
        self._unlinked: list[tuple[Instruction, parsing.Parsed, list[Value], list[Block]]] = []

    def arguments(self) -> list[Argument]:
        if self._listing.is_machine_code:
            return []
        found = []
        for operand in parsing.parse_header(self._listing.header).arguments:
            users: list[Instruction] = []
            found.append(Argument(operand, users))
            self._values[operand.text] = found[-1], users
        return found

    def blocks(self) -> list[Block]:
        texts = self._listing.blocks
        edges: dict[int, tuple[list[Block], list[Block]]] = {text.id: ([], []) for text in texts}
        blocks = {}
        for text in texts:
            reference, users, members = self._listing.reference_to(text), [], []  # type: ignore[var-annotated]
            block = Block(text.name, Operand("label", reference), users, members, edges[text.id])
            blocks[text.id] = block
            self._values[reference] = block, users
            shown = (each for each in text.instructions if each.lines(metadata=False))
            members += (self._instruction(each, block) for each in shown)
        for text in texts:
            for target, _ in text.successors:
                edges[text.id][1].append(blocks[target])
                edges[target][0].append(blocks[text.id])
        self._link()
        return list(blocks.values())

    def _instruction(self, text: InstructionText, block: Block) -> Instruction:
        if self._listing.is_machine_code:
            parsed = machine.parse_instruction(text.text)
        else:
            parsed = parsing.parse_instruction(text.own_text, self._bodies)
        links: tuple[list[Instruction], list[Value], list[Block]] = [], [], []
        instruction = Instruction(text, parsed, block, links, self._locations)
        self._values[parsed.result] = instruction, links[0]
        self._unlinked.append((instruction, parsed, *links[1:]))
        return instruction

    def _link(self) -> None:
        # A physical register, or a virtual one that is no longer in SSA form, is not the result of
        # any one instruction.
        for result, count in Counter(each[1].result for each in self._unlinked).items():
            if count > 1 or not result.startswith("%"):
                del self._values[result]
        for instruction, parsed, operands, sources in self._unlinked:
            for operand in parsed.operands:
                key = operand.text if operand.text.startswith(("%", "@", "$")) else operand
                if key not in self._values:
                    users: list[Instruction] = []
                    self._values[key] = Value(operand, users), users
                value, users = self._values[key]
                operands.append(value)
                if instruction not in users[-1:]:
                    users.append(instruction)
            blocks = (self._values[reference][0] for reference in parsed.incoming)
            sources += (block for block in blocks if isinstance(block, Block))


def function_of(
    name: str, listing: Listing, bodies: Mapping[str, str], locations: Locations
) -> Function:
    """The objects for a recorded function. `bodies` has what each named struct stands for."""
    linker = _Linker(listing, bodies, locations)
    return Function(name, linker.arguments(), linker.blocks())


def opcodes_in(listing: Listing) -> list[str]:
    """The opcode of each instruction, which is quicker to find than the objects."""
    opcode_of = machine.opcode_of if listing.is_machine_code else parsing.opcode_of
    lines = (each.lines(metadata=False) for block in listing.blocks for each in block.instructions)
    return [opcode_of(own[0]) for own in lines if own]
