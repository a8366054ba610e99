"""Makes instructions inside a Python pass. Its methods are named as llvmlite's."""

from collections.abc import Iterable, Sequence
from typing import Protocol, cast

from passexplorer.ir.constants import Constant
from passexplorer.ir.values import Block, Function, Instruction, Value, place_after

AnyOperand = Value | Constant | int | float
_PREDICATE_SUFFIXES = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def _first_type_among(*operands: AnyOperand) -> str | None:
    """Returns the type of the first operand that is not a plain number, or None."""
    return next(
        (operand.type for operand in operands if isinstance(operand, Value | Constant)), None
    )


def _predicate_suffix(comparison: str) -> str:
    """Returns IR's letters for a comparison, such as "lt" for "<"."""
    if comparison not in _PREDICATE_SUFFIXES:
        raise ValueError(
            f"A comparison is one of {' '.join(_PREDICATE_SUFFIXES)}, not {comparison!r}."
        )
    return _PREDICATE_SUFFIXES[comparison]


def _type_held_by(pointer: Value) -> str | None:
    """Returns the type that an alloca or a global holds, or None for any other pointer."""
    if not isinstance(pointer, Value):
        return None
    if isinstance(pointer, Instruction) and pointer.opcode != "alloca":
        return None
    return pointer.element_type


class _Binary(Protocol):
    """The signature of Builder's methods for binary operators, such as `add`."""

    def __call__(
        self, lhs: AnyOperand, rhs: AnyOperand, name: str = "", flags: Iterable[str] = ()
    ) -> Instruction: ...


class _Cast(Protocol):
    """The signature of Builder's methods for conversions, such as `zext`."""

    def __call__(self, value: AnyOperand, typ: str, name: str = "") -> Instruction: ...


def _binary(opcode: str, meaning: str) -> _Binary:
    """Returns the Builder method for a binary operator, with `meaning` as its docstring."""

    def build(
        self: "Builder", lhs: AnyOperand, rhs: AnyOperand, name: str = "", flags: Iterable[str] = ()
    ) -> Instruction:
        """Build the binary instruction. If its flags are refused, erase it and raise."""
        instruction = self._build_same_typed(opcode, (lhs, rhs), name)
        try:
            instruction.flags = flags
        except (TypeError, ValueError):
            instruction.erase()
            raise
        return instruction

    build.__doc__ = meaning
    build.__name__ = opcode
    return cast(_Binary, build)


def _cast(opcode: str, meaning: str) -> _Cast:
    """Returns the Builder method for a conversion, with `meaning` as its docstring."""

    def build(self: "Builder", value: AnyOperand, typ: str, name: str = "") -> Instruction:
        return self._build(opcode, [(value, None)], name, typ)

    build.__doc__ = meaning
    build.__name__ = opcode
    return cast(_Cast, build)


class Builder:
    """Creates instructions inside a Python pass, and inserts them at a chosen place.

    `Builder(before=instruction)` and `Builder(after=instruction)` insert beside an instruction, and
    `Builder(block)` at the end of a block. Each method returns the new Instruction, and the next
    one is inserted after it.

    An operand may be a plain number wherever its type is known. Types are text, such as "i32".
    Constants are not folded.
    """

    def __init__(
        self,
        block: Block | None = None,
        *,
        before: Instruction | None = None,
        after: Instruction | None = None,
    ) -> None:
        places = [place for place in (block, before, after) if place is not None]
        if len(places) != 1 or not isinstance(places[0], Instruction if block is None else Block):
            raise TypeError(
                "A Builder takes a block to add to the end of, or before= or after= an instruction."
            )
        self._objects = places[0].objects
        self._place: Instruction | Block = places[0] if after is None else place_after(after)

    def position_before(self, instruction: Instruction) -> None:
        """Makes the builder insert before this instruction from now on."""
        self._objects.handle(instruction, Instruction)
        self._place = instruction

    def position_after(self, instruction: Instruction) -> None:
        """Makes the builder insert after this instruction from now on."""
        self._objects.handle(instruction, Instruction)
        self._place = place_after(instruction)

    def position_at_start(self, block: Block) -> None:
        """Makes the builder insert at the start of a block, after any phis that it has."""
        self.position_at_end(block)
        self._place = next(
            (instruction for instruction in block.instructions if instruction.opcode != "phi"),
            block,
        )

    def position_at_end(self, block: Block) -> None:
        """Makes the builder insert at the end of a block that has no terminator yet."""
        self._objects.handle(block, Block)
        self._place = block

    @property
    def block(self) -> Block:
        """The block into which the builder is inserting."""
        return self._place if isinstance(self._place, Block) else self._place.block

    def append_basic_block(self, name: str = "") -> Block:
        """Adds an empty block to the function, and returns it. The builder stays where it is."""
        return self.block.function.add_block(name)

    def insert(self, instruction: Instruction) -> Instruction:
        """Moves an existing instruction, such as a clone, to the builder's place."""
        handles = self._objects.handle(instruction, Instruction), self._objects.handle(self._place)
        self._objects.ir.moveInstruction(*handles)
        return instruction

    def _build(
        self,
        opcode: str,
        operands: Iterable[tuple[AnyOperand, str | None]],
        name: str = "",
        detail: object = "",
        numbers: Sequence[int] = (),
    ) -> Instruction:
        """Inserts a new instruction at the builder's place, and returns it.

        Each operand comes with the type that it takes if it is a plain number. `detail` is a type
        or a predicate, and `numbers` are an alignment or the indices of a member.
        """
        objects = self._objects
        handles = [objects.operand(*operand) for operand in operands]
        if not all(isinstance(number, int) and 0 <= number < 2**32 for number in numbers):
            raise TypeError(f"Expected whole numbers from 0 up, not {numbers!r}.")
        place = objects.handle(self._place)
        handle = objects.ir.build(place, opcode, handles, str(detail), list(numbers), str(name))
        instruction: Instruction = objects.of(handle)
        if not name and instruction.type != "void":
            objects.unnamed.add(handle)
        return instruction

    def _build_same_typed(
        self, opcode: str, operands: Sequence[AnyOperand], name: str, detail: object = ""
    ) -> Instruction:
        """Builds an instruction whose operands all have one type, which plain numbers take."""
        return self._build(
            opcode, ((operand, _first_type_among(*operands)) for operand in operands), name, detail
        )

    add = _binary("add", "Builds lhs + rhs, for integers.")
    sub = _binary("sub", "Builds lhs - rhs, for integers.")
    mul = _binary("mul", "Builds lhs * rhs, for integers.")
    sdiv = _binary("sdiv", "Builds lhs / rhs, for signed integers, towards 0.")
    udiv = _binary("udiv", "Builds lhs / rhs, for unsigned integers.")
    srem = _binary("srem", "Builds the remainder of sdiv, with the sign of lhs.")
    urem = _binary("urem", "Builds the remainder of udiv.")
    shl = _binary("shl", "Builds lhs << rhs.")
    lshr = _binary("lshr", "Builds lhs >> rhs, filled with zeros.")
    ashr = _binary("ashr", "Builds lhs >> rhs, filled with the sign.")
    and_ = _binary("and", "Builds lhs & rhs.")
    or_ = _binary("or", "Builds lhs | rhs.")
    xor = _binary("xor", "Builds lhs ^ rhs.")
    fadd = _binary("fadd", "Builds lhs + rhs, for floating-point numbers.")
    fsub = _binary("fsub", "Builds lhs - rhs, for floating-point numbers.")
    fmul = _binary("fmul", "Builds lhs * rhs, for floating-point numbers.")
    fdiv = _binary("fdiv", "Builds lhs / rhs, for floating-point numbers.")
    frem = _binary("frem", "Builds the remainder of lhs / rhs, as C's fmod does.")

    def neg(self, value: AnyOperand, name: str = "") -> Instruction:
        """Builds 0 - value, for integers."""
        return self.sub(0, value, name)

    def not_(self, value: AnyOperand, name: str = "") -> Instruction:
        """Builds ~value, which flips every bit."""
        return self.xor(value, -1, name)

    def fneg(self, arg: AnyOperand, name: str = "") -> Instruction:
        """Builds -arg, for floating-point numbers."""
        return self._build_same_typed("fneg", (arg,), name)

    def _icmp(
        self, sign: str, cmpop: str, lhs: AnyOperand, rhs: AnyOperand, name: str
    ) -> Instruction:
        """Builds an icmp. `sign` is "s" for signed or "u" for unsigned."""
        order = _predicate_suffix(cmpop)
        predicate = order if order in ("eq", "ne") else sign + order
        return self._build_same_typed("icmp", (lhs, rhs), name, predicate)

    def icmp_signed(
        self, cmpop: str, lhs: AnyOperand, rhs: AnyOperand, name: str = ""
    ) -> Instruction:
        """Compares signed integers, as in `icmp_signed("<", a, b)`."""
        return self._icmp("s", cmpop, lhs, rhs, name)

    def icmp_unsigned(
        self, cmpop: str, lhs: AnyOperand, rhs: AnyOperand, name: str = ""
    ) -> Instruction:
        """Compares unsigned integers or pointers, as in `icmp_unsigned("<", a, b)`."""
        return self._icmp("u", cmpop, lhs, rhs, name)

    def fcmp_ordered(
        self, cmpop: str, lhs: AnyOperand, rhs: AnyOperand, name: str = ""
    ) -> Instruction:
        """Compares floating-point numbers, giving false if either is NaN.

        `cmpop` is an operator such as "<", or "ord" to test only that neither is NaN.
        """
        predicate = cmpop if cmpop == "ord" else f"o{_predicate_suffix(cmpop)}"
        return self._build_same_typed("fcmp", (lhs, rhs), name, predicate)

    def fcmp_unordered(
        self, cmpop: str, lhs: AnyOperand, rhs: AnyOperand, name: str = ""
    ) -> Instruction:
        """Compares floating-point numbers, giving true if either is NaN.

        `cmpop` is an operator such as "<", or "uno" to test only whether either is NaN.
        """
        predicate = cmpop if cmpop == "uno" else f"u{_predicate_suffix(cmpop)}"
        return self._build_same_typed("fcmp", (lhs, rhs), name, predicate)

    def select(
        self, cond: AnyOperand, lhs: AnyOperand, rhs: AnyOperand, name: str = ""
    ) -> Instruction:
        """Builds a select, which gives `lhs` if `cond` is true and `rhs` otherwise."""
        kind = _first_type_among(lhs, rhs)
        return self._build("select", [(cond, "i1"), (lhs, kind), (rhs, kind)], name)

    def freeze(self, value: AnyOperand, name: str = "") -> Instruction:
        """Builds a freeze, which gives `value`, or some fixed value if that is poison or undef."""
        return self._build_same_typed("freeze", (value,), name)

    trunc = _cast("trunc", "Truncates an integer to its low bits.")
    zext = _cast("zext", "Widens an integer, filling it with zeros.")
    sext = _cast("sext", "Widens an integer, filling it with its sign.")
    fptrunc = _cast("fptrunc", "Converts a floating-point number to a narrower type.")
    fpext = _cast("fpext", "Converts a floating-point number to a wider type.")
    fptoui = _cast("fptoui", "Converts a floating-point number to an unsigned integer.")
    fptosi = _cast("fptosi", "Converts a floating-point number to a signed integer.")
    uitofp = _cast("uitofp", "Converts an unsigned integer to floating point.")
    sitofp = _cast("sitofp", "Converts a signed integer to floating point.")
    ptrtoint = _cast("ptrtoint", "Converts a pointer to an integer.")
    inttoptr = _cast("inttoptr", "Converts an integer to a pointer.")
    bitcast = _cast("bitcast", "Reads the same bits as another type.")
    addrspacecast = _cast("addrspacecast", "Converts a pointer to another address space.")

    def alloca(self, typ: str, size: AnyOperand | None = None, name: str = "") -> Instruction:
        """Reserves stack memory for one value of type `typ`, or for `size` of them."""
        return self._build("alloca", [] if size is None else [(size, "i64")], name, typ)

    def load(
        self, ptr: Value, name: str = "", align: int | None = None, typ: str | None = None
    ) -> Instruction:
        """Loads a value of type `typ` from `ptr`. An alloca or a global needs no `typ`."""
        if not (typ := typ or _type_held_by(ptr)):
            raise TypeError('A pointer does not say what it points to. Give load typ="i32", say.')
        return self._build("load", [(ptr, None)], name, typ, [] if align is None else [align])

    def store(self, value: AnyOperand, ptr: Value, align: int | None = None) -> Instruction:
        """Stores a value at `ptr`. It may be a plain number if `ptr` is an alloca or a global."""
        operands = [(value, _type_held_by(ptr)), (ptr, None)]
        return self._build("store", operands, numbers=[] if align is None else [align])

    def gep(
        self,
        ptr: Value,
        indices: Sequence[AnyOperand],
        inbounds: bool = False,
        name: str = "",
        source_etype: str | None = None,
    ) -> Instruction:
        """Builds a getelementptr, which computes an address inside what `ptr` points to.

        `source_etype` is the type that `ptr` points to. An alloca or a global does not need it.
        """
        if not (source_etype := source_etype or _type_held_by(ptr)):
            raise TypeError(
                'A pointer does not say what it points to. Give gep source_etype="i32", say.'
            )
        operands = [(ptr, None), *((index, "i32") for index in indices)]
        instruction = self._build("getelementptr", operands, name, source_etype)
        instruction.flags = ["inbounds"] if inbounds else []
        return instruction

    def phi(self, typ: str, name: str = "") -> Instruction:
        """Builds a phi with no values yet. Give it one for each edge with `add_incoming`."""
        return self._build("phi", [], name, typ)

    def call(self, fn: Function, args: Sequence[AnyOperand], name: str = "") -> Instruction:
        """Builds a call of one of the module's functions, or of one from `module.declare`."""
        kinds = iter(self._objects.ir.signatureOf(self._objects.handle(fn, Function))[1:])
        return self._build(
            "call", [*((argument, next(kinds, None)) for argument in args), (fn, None)], name
        )

    def branch(self, target: Block) -> Instruction:
        """Builds an unconditional branch to a block."""
        return self._build("br", [(target, None)])

    def cbranch(self, cond: AnyOperand, truebr: Block, falsebr: Block) -> Instruction:
        """Builds a branch to `truebr` if `cond` is true, and to `falsebr` otherwise."""
        return self._build("br", [(cond, "i1"), (truebr, None), (falsebr, None)])

    def switch(self, value: AnyOperand, default: Block) -> Instruction:
        """Builds a switch with no cases yet. Give it those with `add_case`."""
        return self._build("switch", [(value, None), (default, None)])

    def ret(self, value: AnyOperand) -> Instruction:
        """Builds a `ret`, which returns a value from the function."""
        return self._build("ret", [(value, self.block.function.return_type)])

    def ret_void(self) -> Instruction:
        """Builds a `ret void`, which returns from a function that has no result."""
        return self._build("ret", [])

    def unreachable(self) -> Instruction:
        """Builds an `unreachable`, which promises that control never gets here."""
        return self._build("unreachable", [])

    def extract_value(
        self, agg: AnyOperand, idx: int | Sequence[int], name: str = ""
    ) -> Instruction:
        """Reads the member at index `idx`, or at a path of indices, of a struct or an array."""
        path = idx if isinstance(idx, Sequence) else [idx]
        return self._build("extractvalue", [(agg, None)], name, numbers=path)

    def insert_value(
        self, agg: AnyOperand, value: AnyOperand, idx: int | Sequence[int], name: str = ""
    ) -> Instruction:
        """Builds a copy of a struct or an array in which the member at `idx` is `value`."""
        path = idx if isinstance(idx, Sequence) else [idx]
        return self._build("insertvalue", [(agg, None), (value, None)], name, numbers=path)

    def extract_element(self, vector: AnyOperand, idx: AnyOperand, name: str = "") -> Instruction:
        """Reads the element at index `idx` of a vector."""
        return self._build("extractelement", [(vector, None), (idx, "i32")], name)

    def insert_element(
        self, vector: AnyOperand, value: AnyOperand, idx: AnyOperand, name: str = ""
    ) -> Instruction:
        """Builds a copy of a vector in which the element at index `idx` is `value`."""
        return self._build("insertelement", [(vector, None), (value, None), (idx, "i32")], name)
