"""The intrinsics of SSE and AVX that passes fold: shifts, averages, packs and products."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from passexplorer.ir.model.parts import InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.semantics.state import ExecutionState, Operation, ResultLane, lanewise
from passexplorer.validation.semantics.values import Scalar, Scalars
from passexplorer.validation.terms import Term

_NAME = re.compile(r"x86\.(?:sse2|ssse3|sse41|avx2|avx512)\.([a-z.]+?)(?:\.(?:128|256|512))?")
# Most work on each 128 bits of their operands separately.
_BLOCK_BITS = 128


def _clamped(value: Term, width: int, is_signed: bool = True) -> Term:
    """Returns a signed number brought into the range of a narrower type."""
    least = -(1 << (width - 1)) if is_signed else 0
    for limit, is_upper in ((least, False), (least + (1 << width) - 1, True)):
        end = terms.constant(limit, value.sort)
        value = terms.ite(terms.slt(end, value) if is_upper else terms.slt(value, end), end, value)
    return terms.extract(value, 0, width)


def _from_groups(
    state: ExecutionState,
    instruction: InstructionModel,
    groups: Sequence[Sequence[Scalar]],
    formula: Callable[..., Term],
) -> Scalars:
    """Computes each lane of the result from its own group of scalars."""
    lanes = (ResultLane(state, instruction, index, group) for index, group in enumerate(groups))
    return tuple(lane.result(formula(*(item.bits for item in lane.operands))) for lane in lanes)


def _shift(
    shift: Callable[[Term, Term], Term],
    state: ExecutionState,
    instruction: InstructionModel,
    operands: list[Scalars],
) -> Scalars:
    """Shifts every lane by one count: a scalar, or the low 64 bits of a vector."""
    vector, counts = operands
    width = vector[0].bits.sort

    def formula(value: Term, *parts: Term) -> Term:
        count = terms.concat(*reversed(parts))
        limit = terms.constant(width, count.sort)
        return shift(value, terms.resize(terms.ite(terms.ult(count, limit), count, limit), width))

    groups = [(lane, *counts[: 64 // width]) for lane in vector]
    return _from_groups(state, instruction, groups, formula)


def _by_blocks(operands: list[Scalars]) -> list[Scalar]:
    """Returns the lanes of two vectors, taking 128 bits from each in turn."""
    step = _BLOCK_BITS // operands[0][0].bits.sort
    starts = range(0, len(operands[0]), step)
    return [lane for start in starts for value in operands for lane in value[start : start + step]]


def _pack(
    is_signed: bool, state: ExecutionState, call: InstructionModel, values: list[Scalars]
) -> Scalars:
    """Narrows the lanes of two vectors, with saturation."""
    formula = partial(_clamped, width=call.type.scalar.bits, is_signed=is_signed)
    return _from_groups(state, call, [(lane,) for lane in _by_blocks(values)], formula)


def _horizontal(
    combine: Callable[[Term, Term], Term],
    saturates: bool,
    state: ExecutionState,
    instruction: InstructionModel,
    operands: list[Scalars],
) -> Scalars:
    """Adds or subtracts neighbouring lanes."""

    def formula(left: Term, right: Term) -> Term:
        wide = combine(*(terms.sign_extend(term, left.sort + 1) for term in (left, right)))
        return _clamped(wide, left.sort) if saturates else combine(left, right)

    lanes = _by_blocks(operands)
    return _from_groups(
        state, instruction, list(zip(lanes[::2], lanes[1::2], strict=True)), formula
    )


def _multiply_add(
    first_is_signed: bool,
    state: ExecutionState,
    instruction: InstructionModel,
    operands: list[Scalars],
) -> Scalars:
    """Multiplies lanes, and adds neighbouring products. With unsigned bytes, that saturates."""
    width = instruction.type.scalar.bits

    def formula(*factors: Term) -> Term:
        products = (
            terms.mul(terms.resize(left, 32, first_is_signed), terms.sign_extend(right, 32))
            for left, right in (factors[:2], factors[2:])
        )
        total = terms.add(*products)
        return total if first_is_signed else _clamped(total, width)

    pairs = list(zip(*operands, strict=True))
    groups = [pairs[index] + pairs[index + 1] for index in range(0, len(pairs), 2)]
    return _from_groups(state, instruction, groups, formula)


def _high_product(is_signed: bool, _: ResultLane, left: Term, right: Term) -> Term:
    """Computes the upper half of a product."""
    product = terms.mul(*(terms.resize(term, 2 * left.sort, is_signed) for term in (left, right)))
    return terms.extract(product, left.sort, left.sort)


def _average(_: ResultLane, left: Term, right: Term) -> Term:
    """Computes the unsigned mean, rounded up."""
    total = terms.add(*(terms.zero_extend(term, left.sort + 1) for term in (left, right)))
    return terms.extract(terms.plus(total, 1), 1, left.sort)


def _times_sign(_: ResultLane, value: Term, sign: Term) -> Term:
    """Computes a value times the sign of another."""
    signed = terms.ite(terms.is_negative(sign), terms.negate(value), value)
    return terms.ite(terms.is_zero(sign), sign, signed)


_SHIFTS = {"psll": terms.shl, "psrl": terms.lshr, "psra": terms.ashr}
_OPERATIONS: dict[str, Operation] = {
    **{
        f"{name}{form}.{size}": partial(_shift, shift)
        for name, shift in _SHIFTS.items()
        for form in ("", "i")
        for size in "wdq"
    },
    **{
        f"ph{name}.{size}": partial(_horizontal, combine, size == "sw")
        for name, combine in (("add", terms.add), ("sub", terms.sub))
        for size in ("w", "d", "sw")
    },
    **dict.fromkeys(("packsswb", "packssdw"), partial(_pack, True)),
    **dict.fromkeys(("packuswb", "packusdw"), partial(_pack, False)),
    **dict.fromkeys(("pmadd.wd", "pmaddw.d"), partial(_multiply_add, True)),
    **dict.fromkeys(("pmadd.ub.sw", "pmaddubs.w"), partial(_multiply_add, False)),
    "pmulh.w": lanewise(partial(_high_product, True)),
    "pmulhu.w": lanewise(partial(_high_product, False)),
    **dict.fromkeys(("pavg.b", "pavg.w"), lanewise(_average)),
    **dict.fromkeys(("psign.b", "psign.w", "psign.d"), lanewise(_times_sign)),
}


def x86_operation(name: str) -> Operation | None:
    """Returns the operation for an intrinsic's name after "llvm.", if it is one of these."""
    match = _NAME.fullmatch(name)
    return _OPERATIONS.get(match[1]) if match else None
