"""IR as objects. The same classes read a Snapshot, and edit LLVM's own IR in a Python pass.

Each object holds a handle, which is a number, and its module's `Objects` table. Every question and
edit goes to the table's `ir`. That is either the class in recorded.py or the binding in native/ir/,
which have the same functions.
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

# How many low bits of a handle hold its ValueKind.
KIND_BITS = 3
# The flags that "fast" stands for.
FAST = ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")
_REMARK_KINDS = ("passed", "missed", "analysis")
_TERMINATORS = {
    *("ret", "br", "switch", "indirectbr", "invoke", "resume", "unreachable", "callbr"),
    *("catchswitch", "catchret", "cleanupret"),
}


class ValueKind(enum.IntEnum):
    """Which class a value has. It is held in the low bits of the value's handle."""

    OTHER = 0
    ARGUMENT = 1
    BLOCK = 2
    INSTRUCTION = 3
    FUNCTION = 4
    GLOBAL = 5


class Effects(enum.IntFlag):
    """The bits that say what an instruction may do."""

    READS = 1
    WRITES = 2
    IS_NEEDED = 4
    CAN_BE_SPECULATED = 8


class Objects:
    """The table that gives exactly one Value object for each handle of a module."""

    def __init__(self, ir: Any) -> None:
        self.ir = ir
        self.module = Module(self)
        self._known: dict[int, Any] = {-1: None}
        # The handles of instructions that a builder had to name, since the pass did not.
        self.unnamed: set[int] = set()

    def of(self, handle: int) -> Any:
        """Returns the Value for a handle, creating it on first use. The handle -1 gives None."""
        if handle not in self._known:
            self._known[handle] = _CLASSES[handle % 2**KIND_BITS](self, handle)
        return self._known[handle]

    def all_of(self, handles: Iterable[int]) -> tuple[Any, ...]:
        """Returns the Value for each of several handles."""
        return tuple(map(self.of, handles))

    def owns(self, value: Value) -> bool:
        """Returns whether a value belongs to this table's module."""
        return value.objects is self

    def handle(self, value: object, kind: type[Value] | None = None) -> int:
        """Returns the handle of a user's argument, which must be a `kind` of this module."""
        if not isinstance(value, kind or Value):
            noun = (kind or Value).__name__.lower()
            raise TypeError(f"Expected {'an' if noun[0] in 'ai' else 'a'} {noun}, not {value!r}.")
        if not self.owns(value):
            raise ValueError(f"{value!r} belongs to another snapshot, or to another run.")
        return value._handle  # noqa: SLF001

    def operand(self, value: object, kind: str | None) -> int:
        """Returns the handle of a user's operand. A plain number becomes a constant of `kind`."""
        if isinstance(value, Value):
            return self.handle(value)
        if isinstance(value, Constant):
            kind = value.type
            value = value.value
        elif kind is None or value is None or isinstance(value, str):
            raise TypeError(
                f"Expected a value, not {value!r}. To give a constant its type, write "
                'px.ir.Constant("i32", 5).'
            )
        return int(self.ir.constant(kind, constants.spelled(value, kind)))


def _sorted_words(words: Iterable[str], what: str) -> list[str]:
    """Returns a set of words as a sorted list, and refuses a bare string."""
    if isinstance(words, str):
        raise TypeError(f"The {what} are a set of words, as in {{{words!r}}}.")
    return sorted(words)


class Value:
    """Anything that can be an operand: a constant, a global, an Argument, a Block or an
    Instruction.

    `str(value)` is how an instruction refers to it, as in `%x`, `@g` or `8`. Within a function, a
    value is always the same object, so `is` compares values. Only a Python pass can edit them; the
    values of a Snapshot are read-only.
    """

    def __init__(self, objects: Objects, handle: int) -> None:
        # The table of its module's values, and what answers questions about them.
        self.objects = objects
        self._ir = objects.ir
        self._handle = handle

    @property
    def name(self) -> str:
        """Its name without the % or @, or else the number that a diff shows for it, or else ""."""
        text = self._ir.spelled(self._handle)
        return name_of(text) if text.startswith(("%", "@", "$")) else ""

    @name.setter
    def name(self, name: str) -> None:
        self._ir.setName(self._handle, str(name))
        self.objects.unnamed.discard(self._handle)

    @property
    def type(self) -> str:
        """Its type as IR writes it, such as "i32". In machine code, a register's class."""
        return str(self._ir.typeOf(self._handle))

    @property
    def element_type(self) -> str | None:
        """The type that an alloca or a global variable holds, or a getelementptr steps over.

        It is None for any other value.
        """
        if isinstance(self, Function):
            return None
        return self._ir.elementTypeOf(self._handle) or None

    @property
    def constant(self) -> int | float | None:
        """Its value as a Python number, or None if it is not a constant number.

        An integer is read as signed, and an i1 as a bool. Vectors, and floating-point types wider
        than a double, give None.
        """
        text = self._ir.spelled(self._handle)
        return None if text[:1] in "%@" else constant_of(Operand(self.type, text))

    @property
    def known_bits(self) -> str | None:
        """What LLVM knows of each bit, from the highest, as a string of 0, 1 and ?.

        It is None for a value that is not an integer or a pointer.
        """
        if isinstance(self, Instruction | Argument):
            return self._ir.knownBits(self._handle) or None
        number = self.constant
        if isinstance(number, int):
            width = int(self.type[1:])
            return format(number % 2**width, f"0{width}b")
        return None

    @property
    def users(self) -> tuple[Instruction, ...]:
        """The instructions that have it as an operand, in order, each listed once.

        In a function pass, only the users in that function are listed.
        """
        return self.objects.all_of(self._ir.usersOf(self._handle))

    def replace_uses_with(self, other: Value | Constant | float) -> None:
        """Makes every user of this value use `other`, which must have the same type.

        If `other` is itself a user, it keeps using this value.
        """
        self._ir.replaceUses(self._handle, self.objects.operand(other, self.type))

    def __str__(self) -> str:
        return str(self._ir.spelled(self._handle))

    def _describe(self) -> str:
        """Returns the text that follows the class's name in its repr."""
        return " ".join(filter(None, (self.type, str(self))))

    def __repr__(self) -> str:
        try:
            return f"<{type(self).__name__} {self._describe()}>"
        except ReferenceError:
            return f"<erased {type(self).__name__}>"

    def __hash__(self) -> int:
        # With its address as the hash, a pass that goes through a set would differ between runs.
        return self._handle >> KIND_BITS

    def __deepcopy__(self, _: object) -> Value:
        return self


class _WithAttributes(Value):
    """A value that can have attributes: a function, an argument or a call."""

    @property
    def attributes(self) -> frozenset[str]:
        """Its attributes, such as "noinline". To add one, write `attributes |= {"noinline"}`."""
        return frozenset(self._ir.attributesOf(self._handle))

    @attributes.setter
    def attributes(self, words: Iterable[str]) -> None:
        self._ir.setAttributes(self._handle, _sorted_words(words, "attributes"))


class _WithRemarks(Value):
    """A value that a remark can be about: a function, a block or an instruction."""

    def remark(
        self, message: str, kind: Literal["passed", "missed", "analysis"] = "passed"
    ) -> None:
        """Adds a message about this code to `trace.remarks`.

        `kind` says whether the pass did something ("passed"), could not ("missed"), or only found
        something out ("analysis").
        """
        if kind not in _REMARK_KINDS:
            raise ValueError(f"A remark's kind is {', '.join(_REMARK_KINDS)}, not {kind!r}.")
        self._ir.remark(self._handle, _REMARK_KINDS.index(kind), str(message))


class Argument(_WithAttributes):
    """An argument of a function."""


class Global(Value):
    """A global variable, an alias or a function. As an operand, it is its address."""

    def erase(self) -> None:
        """Deletes it from the module. It must have no users, and only a module pass may do so."""
        self._ir.eraseGlobal(self._handle)


class Block(_WithRemarks):
    """A basic block: instructions that run in order, of which only the last may branch."""

    @property
    def name(self) -> str:
        """The block's name, as in `snapshot.cfg().nodes`."""
        return str(self._ir.blockName(self._handle))

    @name.setter
    def name(self, name: str) -> None:
        self._ir.setName(self._handle, str(name))

    @property
    def function(self) -> Function:
        """The function that it is in."""
        return self.objects.of(self._ir.parentOf(self._handle))  # type: ignore[no-any-return]

    @property
    def instructions(self) -> tuple[Instruction, ...]:
        """The block's instructions, in order."""
        return self.objects.all_of(self._ir.childrenOf(self._handle))

    @property
    def terminator(self) -> Instruction | None:
        """Its last instruction, which says where to go next; None until a pass has built one."""
        return self.objects.of(self._ir.terminatorOf(self._handle))  # type: ignore[no-any-return]

    @property
    def predecessors(self) -> tuple[Block, ...]:
        """The blocks that branch to it, once for each edge, in the function's order."""
        return self.objects.all_of(self._ir.predecessorsOf(self._handle))

    @property
    def successors(self) -> tuple[Block, ...]:
        """The blocks that it branches to, once for each edge. A branch's true edge is first."""
        return self.objects.all_of(self._ir.successorsOf(self._handle))

    @property
    def immediate_dominator(self) -> Block | None:
        """Its parent in the dominator tree. None for the entry, and for an unreachable block."""
        return self.objects.of(self._ir.immediateDominatorOf(self._handle))  # type: ignore[no-any-return]

    @property
    def frontier(self) -> tuple[Block, ...]:
        """Its dominance frontier: the blocks where its dominance ends.

        It dominates a predecessor of each of them, but does not strictly dominate the block itself.
        """
        return self.objects.all_of(self._ir.frontierOf(self._handle))

    def dominates(self, other: Block | Instruction) -> bool:
        """Returns whether every path from the entry to `other` passes through this block.

        A block dominates itself.
        """
        return bool(self._ir.dominates(self._handle, self.objects.handle(other)))

    def split(self, at: Instruction, name: str = "") -> Block:
        """Moves the instruction `at`, and all after it, to a new block, and returns that.

        This block then ends with a branch to the new one.
        """
        handle = self.objects.handle(at, Instruction)
        if at.block is not self:
            raise ValueError(f"{at.text} is in {at.block}, not in {self}.")
        return self.objects.of(self._ir.splitBlock(handle, name or f"{self.name}.split"))  # type: ignore[no-any-return]

    def erase(self) -> None:
        """Deletes the block, and its entries in phis. No other block may still branch to it."""
        self._ir.eraseBlock(self._handle)


class Instruction(_WithAttributes, _WithRemarks):
    """An instruction, which is also the value that it gives. Only a call has `attributes`."""

    @property
    def opcode(self) -> str:
        """The name of its operation, such as "add", "icmp" or "call"."""
        return str(self._ir.opcodeOf(self._handle))

    @property
    def predicate(self) -> str | None:
        """The condition of an icmp or an fcmp, such as "slt". None for other instructions."""
        return self._ir.predicateOf(self._handle) or None

    @property
    def flags(self) -> frozenset[str]:
        """Its flags, such as "nsw", "inbounds" or "volatile".

        To add one, write `flags |= {"nsw"}`. You may set "fast", which reads back as the seven
        fast-math flags that it stands for.
        """
        return frozenset(self._ir.flagsOf(self._handle))

    @flags.setter
    def flags(self, words: Iterable[str]) -> None:
        """Replace the instruction's flags. "fast" stands for all the fast-math flags."""
        flags: list[str] = []
        for word in _sorted_words(words, "flags"):
            flags += FAST if word == "fast" else [word]
        self._ir.setFlags(self._handle, flags)

    @property
    def operands(self) -> tuple[Value, ...]:
        """Its operands, in LLVM's own order.

        So a call has its arguments and then its callee, and a conditional `br` has its condition,
        its false block and its true block. A phi's blocks, a switch's case values and a shuffle's
        mask are not operands.
        """
        return self.objects.all_of(self._ir.operandsOf(self._handle))

    @property
    def incoming(self) -> tuple[tuple[Value, Block], ...]:
        """For a phi, each value and the block that it comes from. Otherwise empty."""
        blocks = self.objects.all_of(self._ir.incomingBlocksOf(self._handle))
        return tuple(zip(self.operands, blocks, strict=False))

    @property
    def callee(self) -> Function | None:
        """The function that it calls directly, or None if it is not a direct call."""
        last = self.operands[-1] if self.opcode in ("call", "invoke") else None
        return last if isinstance(last, Function) else None

    @property
    def block(self) -> Block:
        """The block that it is in."""
        return self.objects.of(self._ir.parentOf(self._handle))  # type: ignore[no-any-return]

    @property
    def location(self) -> Location | None:
        """Where in the source it came from, or None if it has no debug location."""
        location = None
        for file, line, column, function in reversed(self._ir.locationOfInstruction(self._handle)):
            location = Location(file, line, column, function, location)
        return location

    @property
    def text(self) -> str:
        """The instruction's text as a diff shows it, without metadata."""
        text = without_module(self._ir.textOf(self._handle)).strip()
        return re.sub(r"(?<=%)px\.unnamed\.", "", text)

    @property
    def is_terminator(self) -> bool:
        """Whether it is of a kind that ends a block, such as `br` or `ret`."""
        return self.opcode in _TERMINATORS

    def _has(self, effect: Effects) -> bool:
        """Returns whether LLVM judges that the instruction has this effect."""
        return bool(self._ir.hasEffect(self._handle, int(effect)))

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
        """Whether it is needed even with no users: it may write, throw, hang or end a block."""
        return self._has(Effects.IS_NEEDED)

    @property
    def can_be_speculated(self) -> bool:
        """Whether it is safe to run on a path where it did not run before.

        A division that may trap is not.
        """
        return self._has(Effects.CAN_BE_SPECULATED)

    def dominates(self, other: Block | Instruction) -> bool:
        """Returns whether it runs before `other` begins, on every path from the entry."""
        return bool(self._ir.dominates(self._handle, self.objects.handle(other)))

    def replace_with(self, other: Value | Constant | float) -> None:
        """Makes its users use `other`, which must have the same type, and then erases it.

        If `other` is a new instruction that was given no name, it takes this one's name. To replace
        a terminator, first build the new one before it. The phis of any block that is no longer
        branched to lose their entry for this edge.
        """
        new = self.objects.operand(other, self.type)
        self._ir.replaceInstruction(self._handle, new, new in self.objects.unnamed)
        self.objects.unnamed.discard(new)

    def erase(self) -> None:
        """Deletes the instruction from its function. It must have no users."""
        self._ir.eraseInstruction(self._handle)

    def move_before(self, other: Instruction) -> None:
        """Moves it to just before `other`, which may be in any block.

        A block's phis must stay above its other instructions. `Builder.insert` also moves an
        instruction.
        """
        self._ir.moveInstruction(self._handle, self.objects.handle(other, Instruction))

    def move_after(self, other: Instruction) -> None:
        """Moves it to just after `other`, which may be in any block."""
        self.objects.handle(other, Instruction)
        self._ir.moveInstruction(self._handle, self.objects.handle(place_after(other)))

    def clone(self) -> Instruction:
        """Inserts a copy with the same operands just before it, and returns the copy."""
        return self.objects.of(self._ir.cloneInstruction(self._handle))  # type: ignore[no-any-return]

    def set_operand(self, position: int, value: Value | Constant | float) -> None:
        """Replaces `operands[position]` with another value of the same type."""
        operands = self.operands
        if not -len(operands) <= operator.index(position) < len(operands):
            raise IndexError(f"{self.text} has no operand {position}: it has {len(operands)}.")
        new = self.objects.operand(value, operands[position].type)
        self._ir.setOperand(self._handle, position % len(operands), new)

    def set_successor(self, position: int, block: Block) -> None:
        """Makes a terminator's edge number `position` lead to `block`.

        The phis of the block that it led to lose their entry for that edge.
        """
        if operator.index(position) < 0:
            raise IndexError("Successors are counted from 0.")
        self._ir.setSuccessor(self._handle, position, self.objects.handle(block, Block))

    def add_incoming(self, value: Value | Constant | float, block: Block) -> None:
        """Adds to a phi the value that it takes when control comes from `block`."""
        new = self.objects.operand(value, self.type)
        self._ir.addIncoming(self._handle, new, self.objects.handle(block, Block))

    def remove_incoming(self, block: Block) -> None:
        """Removes from a phi the value that it takes when control comes from `block`."""
        self._ir.removeIncoming(self._handle, self.objects.handle(block, Block))

    def add_case(self, value: Constant | int, block: Block) -> None:
        """Adds a case to a switch, so that it goes to `block` when its operand is `value`."""
        new = self.objects.operand(value, self.operands[0].type if self.operands else None)
        self._ir.addCase(self._handle, new, self.objects.handle(block, Block))

    def __str__(self) -> str:
        return super().__str__() or self.text

    def _describe(self) -> str:
        return self.text


def place_after(instruction: Instruction) -> Instruction | Block:
    """Returns where to insert after an instruction: the next one, or its block if it is last."""
    siblings = instruction.block.instructions
    if siblings[-1] is instruction:
        return instruction.block
    return siblings[siblings.index(instruction) + 1]


@dataclass(frozen=True, eq=False)
class Loop:
    """A natural loop, as it was when `function.loops` was read.

    `header` is the block by which it is entered. `blocks` has all its blocks, with the header
    first. `parent` is the loop around it, or None.
    """

    header: Block
    blocks: tuple[Block, ...]
    parent: Loop | None

    @property
    def depth(self) -> int:
        """How deeply it is nested: 1 for an outermost loop."""
        return 1 + (self.parent.depth if self.parent else 0)

    @property
    def preheader(self) -> Block | None:
        """The only block outside that enters the loop, if it branches nowhere else; or None."""
        outside = {block for block in self.header.predecessors if block not in self}
        if len(outside) != 1:
            return None
        (block,) = outside
        return block if len(block.successors) == 1 else None

    @property
    def exits(self) -> tuple[Block, ...]:
        """The blocks outside the loop that its blocks branch to."""
        targets = (target for block in self.blocks for target in block.successors)
        return tuple(target for target in dict.fromkeys(targets) if target not in self)

    @functools.cached_property
    def _members(self) -> frozenset[Block]:
        return frozenset(self.blocks)

    def __hash__(self) -> int:
        return hash(self.header)

    def __contains__(self, value: object) -> bool:
        """Returns whether a block or an instruction is in the loop. No other value is."""
        return (value.block if isinstance(value, Instruction) else value) in self._members

    def __repr__(self) -> str:
        return f"<Loop at {self.header}: {len(self.blocks):,} blocks>"


class Function(Global, _WithAttributes, _WithRemarks):
    """A function. Get one from `snapshot.function(name)`, or as a `px.function_pass`'s argument."""

    @property
    def module(self) -> Module:
        """The module that it is in."""
        return self.objects.module

    @property
    def return_type(self) -> str:
        """The type of its result, such as "i32" or "void"."""
        return str(self._ir.signatureOf(self._handle)[0])

    @property
    def arguments(self) -> tuple[Argument, ...]:
        """Its arguments. Machine code has none, nor has a function that is only declared."""
        return self.objects.all_of(self._ir.argumentsOf(self._handle))

    @property
    def blocks(self) -> tuple[Block, ...]:
        """Its blocks, in order. The first is the entry. If it is only declared, it has none."""
        return self.objects.all_of(self._ir.childrenOf(self._handle))

    @property
    def instructions(self) -> tuple[Instruction, ...]:
        """The instructions of all its blocks, in order, without those for a debugger.

        Like every tuple here it is a copy, so a pass may edit the function while looping over it.
        """
        return self.objects.all_of(self._ir.instructionsOf(self._handle))

    @property
    def loops(self) -> tuple[Loop, ...]:
        """Its natural loops. An outer loop comes before the loops inside it."""
        loops: list[Loop] = []
        order = {block: index for index, block in enumerate(self.blocks)}
        listed = [self.objects.all_of(members) for members in self._ir.loopsOf(self._handle)]
        for header, *rest in sorted(listed, key=lambda members: (-len(members), order[members[0]])):
            parent = next((outer for outer in reversed(loops) if header in outer), None)
            loops.append(Loop(header, (header, *sorted(rest, key=order.__getitem__)), parent))
        return tuple(loops)

    def alias(self, a: Value, b: Value) -> str:
        """Returns whether two pointers may refer to the same memory, as LLVM judges.

        The answer is "NoAlias", "MayAlias", "PartialAlias" or "MustAlias". Each pointer stands for
        the largest load or store that this function makes through it.
        """
        for pointer in (a, b):
            self.objects.handle(pointer)
            if pointer.type.partition(" ")[0] != "ptr":
                raise TypeError(f"alias takes pointers, and {pointer} is {pointer.type}.")
        return str(self._ir.aliasing(self._handle, *map(self.objects.handle, (a, b))))

    def add_block(self, name: str = "") -> Block:
        """Adds an empty block at the end, and returns it.

        The block needs a terminator before the pass returns.
        """
        return self.objects.of(self._ir.addBlock(self._handle, name or "block"))  # type: ignore[no-any-return]

    def erase_unreachable_blocks(self) -> None:
        """Deletes every block that no path from the entry reaches, even those in a cycle."""
        self._ir.eraseUnreachable(self._handle)

    def checkpoint(self, label: str = "checkpoint") -> None:
        """Makes the edits since the last checkpoint one step of `step.inside()`, named `label`."""
        self._ir.checkpoint(str(label))

    def __repr__(self) -> str:
        try:
            sizes = f"{len(self.blocks):,} blocks, {len(self.instructions):,} instructions"
            return f"<Function {spelling_of(self.name, '@')}: {sizes}>"
        except ReferenceError:
            return "<erased Function>"


class Module:
    """A module. Get one from `function.module`, or as a `px.module_pass`'s argument."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._ir = objects.ir

    @property
    def functions(self) -> tuple[Function, ...]:
        """The functions that have a body. Those that are only declared are left out."""
        return self._objects.all_of(self._ir.definitions())

    @property
    def variables(self) -> tuple[Global, ...]:
        """The global variables of the module."""
        return self._objects.all_of(self._ir.variables())

    def get(self, name: str) -> Global | None:
        """Returns the function or global variable of this name, or None if there is none."""
        return self._objects.of(self._ir.globalNamed(str(name).removeprefix("@")))  # type: ignore[no-any-return]

    def declare(self, name: str, type: str) -> Function:  # noqa: A002
        """Returns the function with this name and type, declaring it first if it is missing.

        For example, `declare("printf", "i32 (ptr, ...)")`. A module pass can then give it a body
        with `add_block`.
        """
        return self._objects.of(self._ir.declare(str(name), str(type)))  # type: ignore[no-any-return]

    def add_global(
        self, name: str, initial: Constant | Value | str, *, constant: bool = False
    ) -> Global:
        """Adds a global variable with an initial value, and returns it.

        For example, `add_global("calls", px.ir.Constant("i64", 0))`. A str as the value makes a
        constant C string. If the name is taken, a number is added to it.
        """
        if isinstance(initial, str):
            initial = constants.c_string(initial)
            constant = True
        handle = self._ir.addGlobal(str(name), self._objects.operand(initial, None), bool(constant))
        return self._objects.of(handle)  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"<Module: {len(self.functions):,} functions>"


_CLASSES = (Value, Argument, Block, Instruction, Function, Global)
