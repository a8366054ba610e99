"""Makes instructions inside a Python pass. Its methods are named as llvmlite's."""

from collections.abc import Iterable, Sequence
from typing import Protocol, cast

from passexplorer.ir.constants import Constant
from passexplorer.ir.values import Block, Function, Instruction, Value, objects_of, place_after

Operand = Value | Constant | int | float
_ORDERS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def _type_among(*operands: Operand) -> str | None:
    return next((each.type for each in operands if isinstance(each, Value | Constant)), None)


def _order(comparison: str) -> str:
    if comparison not in _ORDERS:
        raise ValueError(f"A comparison is one of {' '.join(_ORDERS)}, not {comparison!r}.")
    return _ORDERS[comparison]


def _held_by(pointer: Value) -> str | None:
    """The type of what an alloca or a global holds."""
    is_slot = isinstance(pointer, Value) and getattr(pointer, "opcode", "alloca") == "alloca"
    return pointer.element_type if is_slot else None


class _Binary(Protocol):
    def __call__(
        self, lhs: Operand, rhs: Operand, name: str = "", flags: Iterable[str] = ()
    ) -> Instruction: ...


class _Cast(Protocol):
    def __call__(self, value: Operand, typ: str, name: str = "") -> Instruction: ...


def _binary(opcode: str, meaning: str) -> _Binary:
    def build(
        self: "Builder", lhs: Operand, rhs: Operand, name: str = "", flags: Iterable[str] = ()
    ) -> Instruction:
        made = self._alike(opcode, (lhs, rhs), name)
        try:
            made.flags = flags
        except (TypeError, ValueError):
            made.erase()
            raise
        return made

    build.__doc__, build.__name__ = meaning, opcode
    return cast(_Binary, build)


def _cast(opcode: str, meaning: str) -> _Cast:
    def build(self: "Builder", value: Operand, typ: str, name: str = "") -> Instruction:
        return self._build(opcode, [(value, None)], name, typ)

    build.__doc__, build.__name__ = meaning, opcode
    return cast(_Cast, build)


class Builder:
    """Adds instructions at a place: `Builder(before=instruction)`, `after=`, or `Builder(block)`.

    Each method returns the new Instruction, and the next comes after it. A plain number will do for
    an operand whose type is known. Types are text, such as "i32". Nothing is folded.
    """

    def __init__(
        self,
        block: Block | None = None,
        *,
        before: Instruction | None = None,
        after: Instruction | None = None,
    ) -> None:
        given = [each for each in (block, before, after) if each is not None]
        if len(given) != 1 or not isinstance(given[0], Instruction if block is None else Block):
            raise TypeError(
                "A Builder takes a block to add to the end of, or before= or after= an instruction."
            )
        self._objects = objects_of(given[0])
        self._place: Instruction | Block = given[0] if after is None else place_after(after)

    def position_before(self, instruction: Instruction) -> None:
        """Go on before an instruction."""
        self._objects.handle(instruction, Instruction)
        self._place = instruction

    def position_after(self, instruction: Instruction) -> None:
        """Go on after an instruction."""
        self._objects.handle(instruction, Instruction)
        self._place = place_after(instruction)

    def position_at_start(self, block: Block) -> None:
        """Go on at the start of a block, after any phis that it has."""
        self.position_at_end(block)
        self._place = next((each for each in block.instructions if each.opcode != "phi"), block)

    def position_at_end(self, block: Block) -> None:
        """Go on at the end of a block that has no terminator yet."""
        self._objects.handle(block, Block)
        self._place = block

    @property
    def block(self) -> Block:
        """The block that it is adding to."""
        return self._place if isinstance(self._place, Block) else self._place.block

    def append_basic_block(self, name: str = "") -> Block:
        """The same as `function.add_block`. The builder stays where it is."""
        return self.block.function.add_block(name)

    def insert(self, instruction: Instruction) -> Instruction:
        """Move an instruction here, such as a clone."""
        handles = self._objects.handle(instruction, Instruction), self._objects.handle(self._place)
        self._objects.ask.moveInstruction(*handles)
        return instruction

    def _build(
        self,
        opcode: str,
        operands: Iterable[tuple[Operand, str | None]],
        name: str = "",
        detail: object = "",
        numbers: Sequence[int] = (),
    ) -> Instruction:
        """Each operand comes with the type that it has if it is a plain number."""
        objects = self._objects
        handles = [objects.operand(*each) for each in operands]
        if not all(isinstance(each, int) and 0 <= each < 2**32 for each in numbers):
            raise TypeError(f"Expected whole numbers from 0 up, not {numbers!r}.")
        place = objects.handle(self._place)
        handle = objects.ask.build(place, opcode, handles, str(detail), list(numbers), str(name))
        made: Instruction = objects.of(handle)
        if not name and made.type != "void":
            objects.unnamed.add(handle)
        return made

    def _alike(
        self, opcode: str, own: Sequence[Operand], name: str, detail: object = ""
    ) -> Instruction:
        return self._build(opcode, ((each, _type_among(*own)) for each in own), name, detail)

    add = _binary("add", "lhs + rhs, for integers.")
    sub = _binary("sub", "lhs - rhs, for integers.")
    mul = _binary("mul", "lhs * rhs, for integers.")
    sdiv = _binary("sdiv", "lhs / rhs, for signed integers, towards 0.")
    udiv = _binary("udiv", "lhs / rhs, for unsigned integers.")
    srem = _binary("srem", "The remainder of sdiv, with the sign of lhs.")
    urem = _binary("urem", "The remainder of udiv.")
    shl = _binary("shl", "lhs << rhs.")
    lshr = _binary("lshr", "lhs >> rhs, filled with zeros.")
    ashr = _binary("ashr", "lhs >> rhs, filled with the sign.")
    and_ = _binary("and", "lhs & rhs.")
    or_ = _binary("or", "lhs | rhs.")
    xor = _binary("xor", "lhs ^ rhs.")
    fadd = _binary("fadd", "lhs + rhs, for floating-point numbers.")
    fsub = _binary("fsub", "lhs - rhs, for floating-point numbers.")
    fmul = _binary("fmul", "lhs * rhs, for floating-point numbers.")
    fdiv = _binary("fdiv", "lhs / rhs, for floating-point numbers.")
    frem = _binary("frem", "The remainder, as C's fmod.")

    def neg(self, value: Operand, name: str = "") -> Instruction:
        """0 - value, for integers."""
        return self.sub(0, value, name)

    def not_(self, value: Operand, name: str = "") -> Instruction:
        """Every bit flipped."""
        return self.xor(value, -1, name)

    def fneg(self, arg: Operand, name: str = "") -> Instruction:
        """-arg, for floating-point numbers."""
        return self._alike("fneg", (arg,), name)

    def _icmp(self, sign: str, cmpop: str, lhs: Operand, rhs: Operand, name: str) -> Instruction:
        order = _order(cmpop)
        return self._alike("icmp", (lhs, rhs), name, sign * (order not in ("eq", "ne")) + order)

    def icmp_signed(self, cmpop: str, lhs: Operand, rhs: Operand, name: str = "") -> Instruction:
        """Compare signed integers, as in `icmp_signed("<", a, b)`."""
        return self._icmp("s", cmpop, lhs, rhs, name)

    def icmp_unsigned(self, cmpop: str, lhs: Operand, rhs: Operand, name: str = "") -> Instruction:
        """Compare unsigned integers, or pointers."""
        return self._icmp("u", cmpop, lhs, rhs, name)

    def fcmp_ordered(self, cmpop: str, lhs: Operand, rhs: Operand, name: str = "") -> Instruction:
        """Compare floating-point numbers. It is false if one is NaN. `cmpop` may be "ord"."""
        return self._alike(
            "fcmp", (lhs, rhs), name, cmpop if cmpop == "ord" else f"o{_order(cmpop)}"
        )

    def fcmp_unordered(self, cmpop: str, lhs: Operand, rhs: Operand, name: str = "") -> Instruction:
        """Compare floating-point numbers. It is true if one is NaN. `cmpop` may be "uno"."""
        return self._alike(
            "fcmp", (lhs, rhs), name, cmpop if cmpop == "uno" else f"u{_order(cmpop)}"
        )

    def select(self, cond: Operand, lhs: Operand, rhs: Operand, name: str = "") -> Instruction:
        """lhs if cond, or else rhs."""
        kind = _type_among(lhs, rhs)
        return self._build("select", [(cond, "i1"), (lhs, kind), (rhs, kind)], name)

    trunc = _cast("trunc", "The low bits of an integer.")
    zext = _cast("zext", "A wider integer, filled with zeros.")
    sext = _cast("sext", "A wider integer, filled with the sign.")
    fptrunc = _cast("fptrunc", "A narrower floating-point number.")
    fpext = _cast("fpext", "A wider floating-point number.")
    fptoui = _cast("fptoui", "From floating point to an unsigned integer.")
    fptosi = _cast("fptosi", "From floating point to a signed integer.")
    uitofp = _cast("uitofp", "From an unsigned integer to floating point.")
    sitofp = _cast("sitofp", "From a signed integer to floating point.")
    ptrtoint = _cast("ptrtoint", "An address as an integer.")
    inttoptr = _cast("inttoptr", "An integer as an address.")
    bitcast = _cast("bitcast", "The same bits, as another type.")
    addrspacecast = _cast("addrspacecast", "A pointer in another address space.")

    def alloca(self, typ: str, size: Operand | None = None, name: str = "") -> Instruction:
        """Room on the stack for one of a type, or for `size` of them."""
        return self._build("alloca", [] if size is None else [(size, "i64")], name, typ)

    def load(
        self, ptr: Value, name: str = "", align: int | None = None, typ: str | None = None
    ) -> Instruction:
        """What is at an address. `typ` may be left out for an alloca or a global."""
        if not (typ := typ or _held_by(ptr)):
            raise TypeError('A pointer does not say what it points to. Give load typ="i32", say.')
        return self._build("load", [(ptr, None)], name, typ, [] if align is None else [align])

    def store(self, value: Operand, ptr: Value, align: int | None = None) -> Instruction:
        """Put a value at an address. A plain number will do for an alloca or a global."""
        operands = [(value, _held_by(ptr)), (ptr, None)]
        return self._build("store", operands, numbers=[] if align is None else [align])

    def gep(
        self,
        ptr: Value,
        indices: Sequence[Operand],
        inbounds: bool = False,
        name: str = "",
        source_etype: str | None = None,
    ) -> Instruction:
        """An address within what `ptr` points to. `source_etype` is as `typ` is for `load`."""
        if not (source_etype := source_etype or _held_by(ptr)):
            raise TypeError(
                'A pointer does not say what it points to. Give gep source_etype="i32", say.'
            )
        operands = [(ptr, None), *((index, "i32") for index in indices)]
        made = self._build("getelementptr", operands, name, source_etype)
        made.flags = ["inbounds"] * bool(inbounds)
        return made

    def phi(self, typ: str, name: str = "") -> Instruction:
        """A phi with no values yet. Give it one for each edge with `add_incoming`."""
        return self._build("phi", [], name, typ)

    def call(self, fn: Function, args: Sequence[Operand], name: str = "") -> Instruction:
        """Call a function: one of the module's, or one from `module.declare`."""
        kinds = iter(self._objects.ask.signatureOf(self._objects.handle(fn, Function))[1:])
        return self._build(
            "call", [*((each, next(kinds, None)) for each in args), (fn, None)], name
        )

    def branch(self, target: Block) -> Instruction:
        """Go to a block."""
        return self._build("br", [(target, None)])

    def cbranch(self, cond: Operand, truebr: Block, falsebr: Block) -> Instruction:
        """Go to one of two blocks."""
        return self._build("br", [(cond, "i1"), (truebr, None), (falsebr, None)])

    def switch(self, value: Operand, default: Block) -> Instruction:
        """A switch with no cases yet. Give it those with `add_case`."""
        return self._build("switch", [(value, None), (default, None)])

    def ret(self, value: Operand) -> Instruction:
        """Return a value."""
        return self._build("ret", [(value, self.block.function.return_type)])

    def ret_void(self) -> Instruction:
        """Return nothing."""
        return self._build("ret", [])

    def unreachable(self) -> Instruction:
        """Promise that this is never reached."""
        return self._build("unreachable", [])

    def extract_value(self, agg: Operand, idx: int | Sequence[int], name: str = "") -> Instruction:
        """A member of a struct or an array."""
        path = idx if isinstance(idx, Sequence) else [idx]
        return self._build("extractvalue", [(agg, None)], name, numbers=path)

    def insert_value(
        self, agg: Operand, value: Operand, idx: int | Sequence[int], name: str = ""
    ) -> Instruction:
        """A struct or an array with one member changed."""
        path = idx if isinstance(idx, Sequence) else [idx]
        return self._build("insertvalue", [(agg, None), (value, None)], name, numbers=path)

    def extract_element(self, vector: Operand, idx: Operand, name: str = "") -> Instruction:
        """A lane of a vector."""
        return self._build("extractelement", [(vector, None), (idx, "i32")], name)

    def insert_element(
        self, vector: Operand, value: Operand, idx: Operand, name: str = ""
    ) -> Instruction:
        """A vector with one lane changed."""
        return self._build("insertelement", [(vector, None), (value, None), (idx, "i32")], name)
