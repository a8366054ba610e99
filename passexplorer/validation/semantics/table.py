"""The table of operations: what each opcode, intrinsic and library function means.

What is not in it is not modelled. Nor is an instruction with a flag, or a kind of metadata, that
its row does not list.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from passexplorer.ir.model.instructions import FAST_MATH_FLAGS
from passexplorer.ir.model.parts import InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.semantics import (
    accesses,
    block_accesses,
    integers,
    library,
    pointers,
    shapes,
)
from passexplorer.validation.semantics import floating_point as floats
from passexplorer.validation.semantics.floating_point import on_floats
from passexplorer.validation.semantics.state import ExecutionState, Operation, lanewise
from passexplorer.validation.semantics.value_attributes import VALUE_METADATA
from passexplorer.validation.semantics.values import Scalars
from passexplorer.validation.semantics.x86 import x86_operation
from passexplorer.validation.terms import Term

# Metadata that guides passes or describes the source, and says nothing of behaviour.
HINTS = frozenset(
    (
        *("dbg", "DIAssignID", "prof", "unpredictable", "llvm.loop", "irr_loop", "annotation"),
        *("nontemporal", "nosanitize", "srcloc", "make.implicit", "heapallocsite", "memprof"),
        *("callsite", "pcsections", "callee_type", "alloc_token", "inline_history"),
    )
)
# Metadata that promises something that is not modelled. The target may only keep the source's.
PROMISING_METADATA = frozenset(
    ("invariant.load", "invariant.group", "llvm.access.group", "callees")
)
_ALIAS_METADATA = frozenset(("tbaa", "tbaa.struct", "alias.scope", "noalias"))
ACCESS_METADATA = _ALIAS_METADATA | PROMISING_METADATA | VALUE_METADATA
_WRAP_FLAGS = ("nuw", "nsw")


class OpcodeRow(NamedTuple):
    """How an opcode is executed, and the flags and the metadata that this takes into account."""

    execute: Operation
    flags: Iterable[str] = ()
    metadata: Iterable[str] = ()


def _integer_operation(combine: Callable[[Term, Term], Term]) -> Operation:
    """Makes an operation that has no flags from a function of two terms."""
    return lanewise(lambda _, left, right: combine(left, right))


def _float_operation(
    formula: Callable[..., Term], *settings: object, moves: bool = False
) -> Operation:
    """Makes an operation on floats. One that only `moves` bits makes no NaN of its own."""
    return lanewise(on_floats(partial(formula, *settings), makes_nans=not moves))


def _float_row(formula: Callable[..., Term], *settings: object, moves: bool = False) -> OpcodeRow:
    """Makes the row of an instruction that may have fast-math flags."""
    return OpcodeRow(
        _float_operation(formula, *settings, moves=moves), FAST_MATH_FLAGS, ("fpmath",)
    )


def _first_operand(_: ExecutionState, __: InstructionModel, operands: list[Scalars]) -> Scalars:
    """Executes an intrinsic that gives back its first argument."""
    return operands[0]


def _nothing(_: ExecutionState, __: InstructionModel, ___: list[Scalars]) -> Scalars:
    """Executes an intrinsic that has no effect."""
    return ()


def _assume(state: ExecutionState, _: InstructionModel, operands: list[Scalars]) -> Scalars:
    """Executes llvm.assume."""
    (condition,) = operands[0]
    state.require_defined(condition, "the assumption")
    state.undefined_if(terms.is_zero(condition.bits), "the assumption is false")
    return ()


INSTRUCTIONS: dict[str, OpcodeRow] = {
    **dict.fromkeys(("add", "sub", "mul"), OpcodeRow(lanewise(integers.wrapping), _WRAP_FLAGS)),
    **dict.fromkeys(("udiv", "sdiv"), OpcodeRow(lanewise(integers.division), ("exact",))),
    **dict.fromkeys(("urem", "srem"), OpcodeRow(lanewise(integers.division))),
    "shl": OpcodeRow(lanewise(integers.shift_left), _WRAP_FLAGS),
    **dict.fromkeys(("lshr", "ashr"), OpcodeRow(lanewise(integers.shift_right), ("exact",))),
    "and": OpcodeRow(_integer_operation(terms.bit_and)),
    "or": OpcodeRow(lanewise(integers.bitwise_or), ("disjoint",)),
    "xor": OpcodeRow(_integer_operation(terms.bit_xor)),
    "icmp": OpcodeRow(lanewise(integers.compare), ("samesign", *integers.COMPARISONS)),
    "trunc": OpcodeRow(lanewise(integers.truncate), _WRAP_FLAGS),
    "zext": OpcodeRow(lanewise(integers.zero_extend), ("nneg",)),
    "sext": OpcodeRow(lanewise(integers.sign_extend)),
    **{op: _float_row(floats.arithmetic, op) for op in ("fadd", "fmul", "fdiv", "frem")},
    "fsub": _float_row(floats.subtract),
    "fneg": _float_row(floats.negate, moves=True),
    "fcmp": OpcodeRow(_float_operation(floats.compare), (*FAST_MATH_FLAGS, *floats.PREDICATES)),
    **dict.fromkeys(("fpext", "fptrunc"), _float_row(floats.convert)),
    "sitofp": OpcodeRow(_float_operation(floats.from_integer, True)),
    "uitofp": OpcodeRow(_float_operation(floats.from_integer, False), ("nneg",)),
    "fptosi": OpcodeRow(_float_operation(floats.to_integer, True, False)),
    "fptoui": OpcodeRow(_float_operation(floats.to_integer, False, False)),
    "select": OpcodeRow(shapes.select, FAST_MATH_FLAGS),
    "freeze": OpcodeRow(shapes.freeze),
    "bitcast": OpcodeRow(shapes.bitcast),
    "extractelement": OpcodeRow(shapes.extract_element),
    "insertelement": OpcodeRow(shapes.insert_element),
    "shufflevector": OpcodeRow(shapes.shuffle),
    "extractvalue": OpcodeRow(shapes.extract_value),
    "insertvalue": OpcodeRow(shapes.insert_value),
    "getelementptr": OpcodeRow(pointers.element_pointer, ("inbounds", "nusw", "nuw")),
    **dict.fromkeys(("ptrtoint", "ptrtoaddr"), OpcodeRow(lanewise(pointers.to_integer))),
    "inttoptr": OpcodeRow(pointers.from_integer),
    "alloca": OpcodeRow(accesses.alloca),
    "load": OpcodeRow(accesses.load, (), ACCESS_METADATA),
    "store": OpcodeRow(accesses.store, (), ACCESS_METADATA),
}

_SIGNS = {"s": True, "u": False}
_EXTREMES = {"smin": "slt", "smax": "sgt", "umin": "ult", "umax": "ugt"}
_COMBINERS: dict[str, Callable[[Term, Term], Term]] = {
    **{name: partial(integers.extreme, predicate) for name, predicate in _EXTREMES.items()},
    **{"add": terms.add, "mul": terms.mul},
    **{"and": terms.bit_and, "or": terms.bit_or, "xor": terms.bit_xor},
}
_ROUNDINGS = {
    **{"floor": "RTN", "ceil": "RTP", "trunc": "RTZ", "round": "RNA"},
    **dict.fromkeys(("rint", "nearbyint", "roundeven"), "RNE"),
}
_FLOAT_EXTREMES = ("minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum")
_FLOAT_REDUCTIONS = {
    "fadd": partial(floats.arithmetic, "fadd"),
    "fmul": partial(floats.arithmetic, "fmul"),
    "fmin": partial(floats.extreme, "minnum"),
    "fmax": partial(floats.extreme, "maxnum"),
    "fminimum": partial(floats.extreme, "minimum"),
    "fmaximum": partial(floats.extreme, "maximum"),
}
# Of these it is only known that equal lanes give equal results.
_OPAQUE_FUNCTIONS = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "pow", "powi"),
    *("exp", "exp2", "exp10", "log", "log2", "log10", "ldexp", "canonicalize"),
)

# Only these intrinsics take fast-math flags and `!fpmath` into account.
_FLOAT_INTRINSICS: dict[str, Operation] = {
    "fabs": _float_operation(floats.absolute, moves=True),
    "copysign": _float_operation(floats.copy_sign, moves=True),
    "sqrt": _float_operation(floats.arithmetic, "fsqrt"),
    "fma": _float_operation(floats.arithmetic, "fma"),
    "fmuladd": _float_operation(floats.multiply_add),
    "is.fpclass": _float_operation(floats.classify),
    "fptosi.sat": _float_operation(floats.to_integer, True, True),
    "fptoui.sat": _float_operation(floats.to_integer, False, True),
    **{name: _float_operation(floats.round_to_integer, mode) for name, mode in _ROUNDINGS.items()},
    **{name: _float_operation(floats.extreme, name) for name in _FLOAT_EXTREMES},
    **dict.fromkeys(_OPAQUE_FUNCTIONS, lanewise(floats.opaque)),
    **{
        f"vector.reduce.{name}": partial(shapes.reduce_floats, on_floats(formula))
        for name, formula in _FLOAT_REDUCTIONS.items()
    },
}
# By the name between "llvm." and the types.
INTRINSICS: dict[str, Operation] = {
    **_FLOAT_INTRINSICS,
    **{name: _integer_operation(_COMBINERS[name]) for name in _EXTREMES},
    "abs": lanewise(integers.absolute),
    "ctpop": lanewise(integers.population),
    "ctlz": lanewise(partial(integers.count_zeros, True)),
    "cttz": lanewise(partial(integers.count_zeros, False)),
    "bswap": lanewise(partial(integers.reversed_pieces, 8)),
    "bitreverse": lanewise(partial(integers.reversed_pieces, 1)),
    "fshl": lanewise(partial(integers.funnel_shift, True)),
    "fshr": lanewise(partial(integers.funnel_shift, False)),
    **{f"{s}cmp": lanewise(partial(integers.three_way, signed)) for s, signed in _SIGNS.items()},
    **{
        f"{sign}{op}.with.overflow": partial(integers.with_overflow, op, is_signed)
        for sign, is_signed in _SIGNS.items()
        for op in ("add", "sub", "mul")
    },
    **{
        f"{sign}{op}.sat": lanewise(partial(integers.saturating, op, is_signed))
        for sign, is_signed in _SIGNS.items()
        for op in ("add", "sub", "shl")
    },
    **{
        f"{sign}mul.{name}": lanewise(partial(integers.fixed_point_product, is_signed, saturates))
        for sign, is_signed in _SIGNS.items()
        for name, saturates in (("fix", False), ("fix.sat", True))
    },
    **{
        f"vector.reduce.{name}": partial(shapes.reduce_integers, combine)
        for name, combine in _COMBINERS.items()
    },
    "ptrmask": pointers.mask_pointer,
    "lifetime.start": partial(accesses.mark_lifetime, True),
    "lifetime.end": partial(accesses.mark_lifetime, False),
    **dict.fromkeys(("memset", "memset.inline"), block_accesses.set_memory),
    **dict.fromkeys(("memcpy", "memcpy.inline"), partial(block_accesses.copy_memory, False)),
    "memmove": partial(block_accesses.copy_memory, True),
    **dict.fromkeys(("masked.load", "masked.gather"), partial(block_accesses.masked_access, False)),
    **dict.fromkeys(
        ("masked.store", "masked.scatter"), partial(block_accesses.masked_access, True)
    ),
    "assume": _assume,
    **dict.fromkeys(
        ("expect", "expect.with.probability", "threadlocal.address"),
        _first_operand,
    ),
    **dict.fromkeys(("donothing", "prefetch", "experimental.noalias.scope.decl"), _nothing),
}


def intrinsic_operation(name: str) -> Operation | None:
    """Returns the operation of an intrinsic, by the name between "llvm." and the types."""
    return INTRINSICS.get(name) or x86_operation(name)


def takes_fast_math(operation: Callable[..., object]) -> bool:
    """Returns whether a call's operation gives a meaning to fast-math flags and `!fpmath`."""
    return operation in _FLOAT_INTRINSICS.values()


# Other intrinsics that mean no more than their attributes say, as any that touches no memory does.
PLAIN_INTRINSICS = (
    *("trap", "debugtrap", "ubsantrap", "sideeffect", "va_start", "va_end", "va_copy"),
    *("x86.", "aarch64.", "arm.", "readcyclecounter"),
)

_LIKE_INTRINSICS = {
    **{name: ("float float", INTRINSICS[name]) for name in ("fabs", *_ROUNDINGS)},
    "copysign": ("float float float", INTRINSICS["copysign"]),
}
# For each library function: the kinds of its result and parameters, and how to execute it. If that
# gives None, the function is called like any other.
LIBRARY: dict[str, tuple[str, Callable[..., Scalars | None]]] = {
    **dict.fromkeys(("abs", "labs", "llabs"), ("int int", INTRINSICS["abs"])),
    **{name + suffix: row for name, row in _LIKE_INTRINSICS.items() for suffix in ("", "f")},
    **dict.fromkeys(("ffs", "ffsl", "ffsll"), ("int int", lanewise(library.first_set_bit))),
    "free": ("void ptr", library.free_null),
    "memset": ("ptr ptr int int", block_accesses.set_memory),
    "memcpy": ("ptr ptr ptr int", INTRINSICS["memcpy"]),
    "memmove": ("ptr ptr ptr int", INTRINSICS["memmove"]),
    "strlen": ("int ptr", library.string_length),
    "memcmp": ("int ptr ptr int", partial(library.compare_blocks, True)),
    "bcmp": ("int ptr ptr int", partial(library.compare_blocks, False)),
}
