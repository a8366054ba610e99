"""IR as objects. The same ones read a Snapshot, and edit LLVM's own IR inside a Python pass.

Each is a handle, which is a number, and the `Objects` that knows what it stands for. That asks
either `recorded.Recorded` or the binding, which has the same functions, in native/ir/.
"""

from __future__ import annotations

import enum
import functools
import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from passexplorer.ir import constants
from passexplorer.ir.constants import Constant
from passexplorer.ir.locations import Location
from passexplorer.ir.names import name_of, spelling_of
from passexplorer.ir.syntax import Operand, constant_of, without_module

KIND_BITS = 3
FAST = ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")
_REMARK_KINDS = ("passed", "missed", "analysis")
_TERMINATORS = {
    *("ret", "br", "switch", "indirectbr", "invoke", "resume", "unreachable", "callbr"),
    *("catchswitch", "catchret", "cleanupret"),
}


class ValueKind(enum.IntEnum):
    """The low bits of a handle."""

    OTHER = 0
    ARGUMENT = 1
    BLOCK = 2
    INSTRUCTION = 3
    FUNCTION = 4
    GLOBAL = 5


class Effects(enum.IntFlag):
    """What an instruction may do."""

    READS = 1
    WRITES = 2
    IS_NEEDED = 4
    CAN_BE_SPECULATED = 8


class Objects:
    """One object for each handle of a module."""

    def __init__(self, ask: Any) -> None:
        self.ask = ask
        self.module = Module(self)
        self._known: dict[int, Any] = {-1: None}
        # The instructions that a builder has named, since the pass did not.
        self.unnamed: set[int] = set()

    def of(self, handle: int) -> Any:
        """The object for a handle, or None for -1."""
        if handle not in self._known:
            self._known[handle] = _CLASSES[handle % 2**KIND_BITS](self, handle)
        return self._known[handle]

    def all_of(self, handles: Iterable[int]) -> tuple[Any, ...]:
        """The object for each of several handles."""
        return tuple(map(self.of, handles))

    def owns(self, value: Value) -> bool:
        """Whether it is one of these, and not another module's."""
        return value._objects is self  # noqa: SLF001

    def handle(self, given: object, kind: type[Value] | None = None) -> int:
        """The handle of what a user gave as one of this module's values."""
        if not isinstance(given, kind or Value):
            noun = (kind or Value).__name__.lower()
            raise TypeError(f"Expected {'an' if noun[0] in 'ai' else 'a'} {noun}, not {given!r}.")
        if not self.owns(given):
            raise ValueError(f"{given!r} is of another snapshot, or of another run.")
        return given._handle  # noqa: SLF001

    def operand(self, given: object, kind: str | None) -> int:
        """The handle of what a user gave as an operand. A number becomes a constant of `kind`."""
        if isinstance(given, Value):
            return self.handle(given)
        if isinstance(given, Constant):
            kind, given = given.type, given.value
        elif kind is None or given is None or isinstance(given, str):
            raise TypeError(
                f"Expected a value, not {given!r}. To give a constant its type, write "
                'px.ir.Constant("i32", 5).'
            )
        return int(self.ask.constant(kind, constants.spelled(given, kind)))


def objects_of(value: Value) -> Objects:
    """What the rest of the package needs of a Value. As a property, it would be public."""
    return value._objects  # noqa: SLF001


def _words(given: Iterable[str], what: str) -> list[str]:
    if isinstance(given, str):
        raise TypeError(f"The {what} are a set of words, as in {{{given!r}}}.")
    return sorted(given)


class Value:
    """Whatever can be an operand: a constant, a global, an Argument, a Block or an Instruction.

    `str(value)` is how an instruction refers to it, as in `%x`, `@g` or `8`. Within a function, a
    value is one object wherever it is met. Only a Python pass can edit; a Snapshot's are to read.
    """

    def __init__(self, objects: Objects, handle: int) -> None:
        self._objects, self._ask, self._handle = objects, objects.ask, handle

    @property
    def name(self) -> str:
        """Its name without % or @, or else its number as in a diff. "" if it has neither."""
        text = self._ask.spelled(self._handle)
        return name_of(text) if text.startswith(("%", "@", "$")) else ""

    @name.setter
    def name(self, name: str) -> None:
        self._ask.setName(self._handle, str(name))
        self._objects.unnamed.discard(self._handle)

    @property
    def type(self) -> str:
        """Its type as IR writes it, such as "i32". In machine code, a register's class."""
        return str(self._ask.typeOf(self._handle))

    @property
    def element_type(self) -> str | None:
        """What an alloca or a global variable holds, or what a getelementptr steps over."""
        return None if isinstance(self, Function) else self._ask.elementTypeOf(self._handle) or None

    @property
    def constant(self) -> int | float | None:
        """The number that it is, or None. An integer is signed, and an i1 is a bool.

        Vectors, and floating-point types wider than a double, give None.
        """
        text = self._ask.spelled(self._handle)
        return None if text[:1] in "%@" else constant_of(Operand(self.type, text))

    @property
    def known_bits(self) -> str | None:
        """What LLVM knows of an integer or a pointer: 0, 1 or ? for each bit, from the highest."""
        if isinstance(self, Instruction | Argument):
            return self._ask.knownBits(self._handle) or None
        if isinstance(number := self.constant, int):
            return format(number % 2 ** (width := int(self.type[1:])), f"0{width}b")
        return None

    @property
    def users(self) -> tuple[Instruction, ...]:
        """The instructions that have it as an operand, in order, each once.

        A function pass is told only of those in its function.
        """
        return self._objects.all_of(self._ask.usersOf(self._handle))

    def replace_uses_with(self, other: Value | Constant | float) -> None:
        """Have its users use another value of the same type. If `other` is one, it is left out."""
        self._ask.replaceUses(self._handle, self._objects.operand(other, self.type))

    def __str__(self) -> str:
        return str(self._ask.spelled(self._handle))

    def _describe(self) -> str:
        return " ".join(filter(None, (self.type, str(self))))

    def __repr__(self) -> str:
        try:
            return f"<{type(self).__name__} {self._describe()}>"
        except ReferenceError:
            return f"<erased {type(self).__name__}>"

    def __hash__(self) -> int:
        # Not its address, or a pass that goes through a set would differ when it is run again.
        return self._handle >> KIND_BITS

    def __deepcopy__(self, _: object) -> Value:
        return self


class _WithAttributes(Value):
    @property
    def attributes(self) -> frozenset[str]:
        """Such as "noinline" or "noalias". To add one, `attributes |= {"noinline"}`."""
        return frozenset(self._ask.attributesOf(self._handle))

    @attributes.setter
    def attributes(self, words: Iterable[str]) -> None:
        self._ask.setAttributes(self._handle, _words(words, "attributes"))


class _Code(Value):
    def remark(
        self, message: str, kind: Literal["passed", "missed", "analysis"] = "passed"
    ) -> None:
        """Say what the pass did here, did not do, or found. It goes to `trace.remarks`."""
        if kind not in _REMARK_KINDS:
            raise ValueError(f"A remark's kind is {', '.join(_REMARK_KINDS)}, not {kind!r}.")
        self._ask.remark(self._handle, _REMARK_KINDS.index(kind), str(message))


class Argument(_WithAttributes):
    """An argument of a function."""


class Global(Value):
    """A global variable, an alias or a function. As an operand, it is its address."""

    def erase(self) -> None:
        """Take it out of the module. It must have no users, and this must be a module pass."""
        self._ask.eraseGlobal(self._handle)


class Block(_Code):
    """A basic block."""

    @property
    def name(self) -> str:
        """Its name, as in `snapshot.cfg().nodes`."""
        return str(self._ask.blockName(self._handle))

    @name.setter
    def name(self, name: str) -> None:
        self._ask.setName(self._handle, str(name))

    @property
    def function(self) -> Function:
        """The function that it is in."""
        return self._objects.of(self._ask.parentOf(self._handle))  # type: ignore[no-any-return]

    @property
    def instructions(self) -> tuple[Instruction, ...]:
        """Its instructions, in order."""
        return self._objects.all_of(self._ask.childrenOf(self._handle))

    @property
    def terminator(self) -> Instruction | None:
        """Its last instruction, which says where to go next. None while a pass has not built it."""
        return self._objects.of(self._ask.terminatorOf(self._handle))  # type: ignore[no-any-return]

    @property
    def predecessors(self) -> tuple[Block, ...]:
        """The block that each edge to it comes from, in the function's order."""
        return self._objects.all_of(self._ask.predecessorsOf(self._handle))

    @property
    def successors(self) -> tuple[Block, ...]:
        """The block that each of its edges goes to. A branch's true edge is first."""
        return self._objects.all_of(self._ask.successorsOf(self._handle))

    @property
    def immediate_dominator(self) -> Block | None:
        """Its parent in the dominator tree. None for the entry, and for an unreachable block."""
        return self._objects.of(self._ask.immediateDominatorOf(self._handle))  # type: ignore[no-any-return]

    @property
    def frontier(self) -> tuple[Block, ...]:
        """Its dominance frontier."""
        return self._objects.all_of(self._ask.frontierOf(self._handle))

    def dominates(self, other: Block | Instruction) -> bool:
        """Whether every path from the entry to the other passes through it. It dominates itself."""
        return bool(self._ask.dominates(self._handle, self._objects.handle(other)))

    def split(self, at: Instruction, name: str = "") -> Block:
        """Move an instruction and all after it to a new block, branch to that, and return it."""
        handle = self._objects.handle(at, Instruction)
        if at.block is not self:
            raise ValueError(f"{at.text} is in {at.block}, not in {self}.")
        return self._objects.of(self._ask.splitBlock(handle, name or f"{self.name}.split"))  # type: ignore[no-any-return]

    def erase(self) -> None:
        """Take it out of the function, and out of all phis. No other block may lead to it."""
        self._ask.eraseBlock(self._handle)


class Instruction(_WithAttributes, _Code):
    """An instruction, which is also the value that it gives. Only a call has `attributes`."""

    @property
    def opcode(self) -> str:
        """Such as "add", "icmp" or "call"."""
        return str(self._ask.opcodeOf(self._handle))

    @property
    def predicate(self) -> str | None:
        """What a comparison asks, such as "slt"."""
        return self._ask.predicateOf(self._handle) or None

    @property
    def flags(self) -> frozenset[str]:
        """Such as "nsw", "inbounds" or "volatile". To add one, `flags |= {"nsw"}`.

        "fast" may be set, and reads as the seven that it stands for.
        """
        return frozenset(self._ask.flagsOf(self._handle))

    @flags.setter
    def flags(self, words: Iterable[str]) -> None:
        own = (FAST if word == "fast" else [word] for word in _words(words, "flags"))
        self._ask.setFlags(self._handle, [word for each in own for word in each])

    @property
    def operands(self) -> tuple[Value, ...]:
        """Its operands, in LLVM's own order.

        So a call has its arguments and then its callee, and a conditional `br` has its condition,
        its false block and its true block. A phi's blocks, a switch's case values and a shuffle's
        mask are not operands.
        """
        return self._objects.all_of(self._ask.operandsOf(self._handle))

    @property
    def incoming(self) -> tuple[tuple[Value, Block], ...]:
        """For a phi, each value and the block that it comes from. Otherwise empty."""
        blocks = self._objects.all_of(self._ask.incomingBlocksOf(self._handle))
        return tuple(zip(self.operands, blocks, strict=False))

    @property
    def callee(self) -> Function | None:
        """The function that it calls by name."""
        last = self.operands[-1] if self.opcode in ("call", "invoke") else None
        return last if isinstance(last, Function) else None

    @property
    def block(self) -> Block:
        """The block that it is in."""
        return self._objects.of(self._ask.parentOf(self._handle))  # type: ignore[no-any-return]

    @property
    def location(self) -> Location | None:
        """Where in the source it came from, or None if it has no debug location."""
        location = None
        for file, line, column, function in reversed(self._ask.locationOfInstruction(self._handle)):
            location = Location(file, line, column, function, location)
        return location

    @property
    def text(self) -> str:
        """The instruction as in a diff, without metadata."""
        text = without_module(self._ask.textOf(self._handle)).strip()
        return re.sub(r"(?<=%)px\.unnamed\.", "", text)

    @property
    def is_terminator(self) -> bool:
        """Whether it ends a block."""
        return self.opcode in _TERMINATORS

    def _has(self, effect: Effects) -> bool:
        return bool(self._ask.hasEffect(self._handle, int(effect)))

    @property
    def may_read_memory(self) -> bool:
        """Whether it may read memory, as LLVM judges."""
        return self._has(Effects.READS)

    @property
    def may_write_memory(self) -> bool:
        """Whether it may write memory, as LLVM judges. A volatile load may."""
        return self._has(Effects.WRITES)

    @property
    def has_side_effects(self) -> bool:
        """Whether it must stay with no users: it may write, throw, not return, or end a block."""
        return self._has(Effects.IS_NEEDED)

    @property
    def can_be_speculated(self) -> bool:
        """Whether it is safe to run where it would not have run. A division that may trap isn't."""
        return self._has(Effects.CAN_BE_SPECULATED)

    def dominates(self, other: Block | Instruction) -> bool:
        """Whether it has run by the time that the other begins, on every path."""
        return bool(self._ask.dominates(self._handle, self._objects.handle(other)))

    def replace_with(self, other: Value | Constant | float) -> None:
        """Have its users use another value of the same type, and erase it.

        A new instruction that was given no name takes its name. To replace a terminator, build the
        new one before it: the phis of a block that it no longer leads to lose their entry.
        """
        new = self._objects.operand(other, self.type)
        self._ask.replaceInstruction(self._handle, new, new in self._objects.unnamed)
        self._objects.unnamed.discard(new)

    def erase(self) -> None:
        """Take it out of the function. It must have no users."""
        self._ask.eraseInstruction(self._handle)

    def move_before(self, other: Instruction) -> None:
        """Put it just before another, in any block. See also `Builder.insert`.

        A block's phis must stay above its other instructions.
        """
        self._ask.moveInstruction(self._handle, self._objects.handle(other, Instruction))

    def move_after(self, other: Instruction) -> None:
        """Put it just after another, in any block."""
        self._objects.handle(other, Instruction)
        self._ask.moveInstruction(self._handle, self._objects.handle(place_after(other)))

    def clone(self) -> Instruction:
        """A copy with the same operands, just before it."""
        return self._objects.of(self._ask.cloneInstruction(self._handle))  # type: ignore[no-any-return]

    def set_operand(self, position: int, value: Value | Constant | float) -> None:
        """Give it another operand of the same type."""
        own = self.operands
        if not -len(own) <= operator.index(position) < len(own):
            raise IndexError(f"{self.text} has no operand {position}: it has {len(own)}.")
        new = self._objects.operand(value, own[position].type)
        self._ask.setOperand(self._handle, position % len(own), new)

    def set_successor(self, position: int, block: Block) -> None:
        """Have an edge lead elsewhere. The old block's phis lose their entry for it."""
        if operator.index(position) < 0:
            raise IndexError("Successors are counted from 0.")
        self._ask.setSuccessor(self._handle, position, self._objects.handle(block, Block))

    def add_incoming(self, value: Value | Constant | float, block: Block) -> None:
        """Give a phi its value for an edge from a block."""
        new = self._objects.operand(value, self.type)
        self._ask.addIncoming(self._handle, new, self._objects.handle(block, Block))

    def remove_incoming(self, block: Block) -> None:
        """Take away a phi's value for an edge from a block."""
        self._ask.removeIncoming(self._handle, self._objects.handle(block, Block))

    def add_case(self, value: Constant | int, block: Block) -> None:
        """Have a switch go to a block for a value."""
        new = self._objects.operand(value, self.operands[0].type if self.operands else None)
        self._ask.addCase(self._handle, new, self._objects.handle(block, Block))

    def __str__(self) -> str:
        return super().__str__() or self.text

    def _describe(self) -> str:
        return self.text


def place_after(instruction: Instruction) -> Instruction | Block:
    """The next instruction or, for the last, its block."""
    own = instruction.block.instructions
    return instruction.block if own[-1] is instruction else own[own.index(instruction) + 1]


@dataclass(frozen=True, eq=False)
class Loop:
    """A natural loop, as it was when `function.loops` was read. `blocks` has the `header` first."""

    header: Block
    blocks: tuple[Block, ...]
    parent: Loop | None

    @property
    def depth(self) -> int:
        """1 for an outermost loop."""
        return 1 + (self.parent.depth if self.parent else 0)

    @property
    def preheader(self) -> Block | None:
        """The one block outside that leads to it, if that leads nowhere else."""
        outside = {each for each in self.header.predecessors if each not in self}
        return next((b for b in outside if len(outside) == len(b.successors) == 1), None)

    @property
    def exits(self) -> tuple[Block, ...]:
        """The blocks outside that it leads to."""
        targets = (target for block in self.blocks for target in block.successors)
        return tuple(each for each in dict.fromkeys(targets) if each not in self)

    @functools.cached_property
    def _members(self) -> frozenset[Block]:
        return frozenset(self.blocks)

    def __hash__(self) -> int:
        return hash(self.header)

    def __contains__(self, value: object) -> bool:
        """Whether a block or an instruction is in it. No other value is."""
        return (value.block if isinstance(value, Instruction) else value) in self._members

    def __repr__(self) -> str:
        return f"<Loop at {self.header}: {len(self.blocks):,} blocks>"


class Function(Global, _WithAttributes, _Code):
    """A function. Get one from `snapshot.function(name)`, or as a `px.function_pass`'s argument."""

    @property
    def module(self) -> Module:
        """The module that it is in."""
        return self._objects.module

    @property
    def return_type(self) -> str:
        """Such as "i32" or "void"."""
        return str(self._ask.signatureOf(self._handle)[0])

    @property
    def arguments(self) -> tuple[Argument, ...]:
        """Its arguments. Machine code has none, nor has a function that is only declared."""
        return self._objects.all_of(self._ask.argumentsOf(self._handle))

    @property
    def blocks(self) -> tuple[Block, ...]:
        """Its blocks, in order. The first is the entry. If it is only declared, it has none."""
        return self._objects.all_of(self._ask.childrenOf(self._handle))

    @property
    def instructions(self) -> tuple[Instruction, ...]:
        """The instructions of all its blocks, in order, without those for a debugger.

        Like every tuple here it is a copy, so a pass may edit as it goes through it.
        """
        return self._objects.all_of(self._ask.instructionsOf(self._handle))

    @property
    def loops(self) -> tuple[Loop, ...]:
        """Its natural loops. Each comes before those inside it."""
        found: list[Loop] = []
        order = {block: at for at, block in enumerate(self.blocks)}
        listed = [self._objects.all_of(own) for own in self._ask.loopsOf(self._handle)]
        for header, *rest in sorted(listed, key=lambda own: (-len(own), order[own[0]])):
            parent = next((outer for outer in reversed(found) if header in outer), None)
            found.append(Loop(header, (header, *sorted(rest, key=order.__getitem__)), parent))
        return tuple(found)

    def alias(self, a: Value, b: Value) -> str:
        """Whether two pointers alias: "NoAlias", "MayAlias", "PartialAlias" or "MustAlias".

        Each stands for the most that this function loads or stores through it.
        """
        for each in (a, b):
            self._objects.handle(each)
            if each.type.partition(" ")[0] != "ptr":
                raise TypeError(f"alias takes pointers, and {each} is {each.type}.")
        return str(self._ask.aliasing(self._handle, *map(self._objects.handle, (a, b))))

    def add_block(self, name: str = "") -> Block:
        """An empty block at the end. It needs a terminator before the pass returns."""
        return self._objects.of(self._ask.addBlock(self._handle, name or "block"))  # type: ignore[no-any-return]

    def erase_unreachable_blocks(self) -> None:
        """Erase every block that no path from the entry leads to, even those in a cycle."""
        self._ask.eraseUnreachable(self._handle)

    def checkpoint(self, label: str = "checkpoint") -> None:
        """End a step of `step.inside()`, with this name: the edits since the last checkpoint."""
        self._ask.checkpoint(str(label))

    def __repr__(self) -> str:
        try:
            sizes = f"{len(self.blocks):,} blocks, {len(self.instructions):,} instructions"
            return f"<Function {spelling_of(self.name, '@')}: {sizes}>"
        except ReferenceError:
            return "<erased Function>"


class Module:
    """A module. Get one from `function.module`, or as a `px.module_pass`'s argument."""

    def __init__(self, objects: Objects) -> None:
        self._objects, self._ask = objects, objects.ask

    @property
    def functions(self) -> tuple[Function, ...]:
        """Those that have a body."""
        return self._objects.all_of(self._ask.definitions())

    @property
    def variables(self) -> tuple[Global, ...]:
        """Its global variables."""
        return self._objects.all_of(self._ask.variables())

    def get(self, name: str) -> Global | None:
        """The function or the variable that has a symbol, if there is one."""
        return self._objects.of(self._ask.globalNamed(str(name).removeprefix("@")))  # type: ignore[no-any-return]

    def declare(self, name: str, type: str) -> Function:  # noqa: A002
        """The function with a symbol and a type, as in `declare("printf", "i32 (ptr, ...)")`.

        It is added if it is not there. A module pass can give it a body with `add_block`.
        """
        return self._objects.of(self._ask.declare(str(name), str(type)))  # type: ignore[no-any-return]

    def add_global(
        self, name: str, initial: Constant | Value | str, *, constant: bool = False
    ) -> Global:
        """A new variable, as in `add_global("calls", px.ir.Constant("i64", 0))`.

        Text makes a constant C string. A name that is taken gets a number.
        """
        if isinstance(initial, str):
            initial, constant = constants.c_string(initial), True
        handle = self._ask.addGlobal(
            str(name), self._objects.operand(initial, None), bool(constant)
        )
        return self._objects.of(handle)  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"<Module: {len(self.functions):,} functions>"


_CLASSES = (Value, Argument, Block, Instruction, Function, Global)
