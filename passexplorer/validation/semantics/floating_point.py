"""Floating-point instructions and intrinsics, in the default environment.

A NaN result has any sign, and either no payload or that of an operand that is a NaN. Flags that let
LLVM rewrite an expression make the result either the exact one, or a function of the operands that
is not known.
"""

import functools
from collections.abc import Callable, Sequence
from fractions import Fraction

from passexplorer.ir.model.parts import InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.semantics.attributes import LOOSE_MATH
from passexplorer.validation.semantics.float_classes import (
    CLASS_MASKS,
    FORMATS,
    format_of,
    is_in_classes,
    is_infinite,
    is_nan,
    magnitude_of,
    negated,
    with_sign,
)
from passexplorer.validation.semantics.integers import check_not_negative
from passexplorer.validation.semantics.state import ExecutionState, ResultLane, operation_name
from passexplorer.validation.terms import FALSE, FloatFormat, Term

_REWRITING_FLAGS = frozenset(("fast", "arcp", "contract", "afn", "reassoc"))
# The outcomes of a comparison for which each predicate holds. With a NaN, the outcome is ?.
_OUTCOMES = {"eq": "=", "gt": ">", "ge": ">=", "lt": "<", "le": "<=", "ne": "<>"}
PREDICATES = {
    **{f"o{name}": outcomes for name, outcomes in _OUTCOMES.items()},
    **{f"u{name}": f"{outcomes}?" for name, outcomes in _OUTCOMES.items()},
    **{"false": "", "true": "<=>?", "ord": "<=>", "uno": "?"},
}

# Takes a lane, a format, and the bits of each operand.
_Formula = Callable[..., Term]


def _has_flag(lane: ResultLane, flag: str) -> bool:
    """Returns whether an instruction has a fast-math flag, perhaps as part of `fast`."""
    return flag in lane.flags or "fast" in lane.flags


def under_flags(lane: ResultLane, form: FloatFormat, bits: Term, what: str) -> Term:
    """Returns an operand or a result as `nnan`, `ninf` and `nsz` leave it."""
    attributes = lane.state.context.contract.attributes
    if any(attributes.get(name) == '"true"' for name in LOOSE_MATH):
        lane.state.environment.approximate("the function's attributes loosen floating point")
    if _has_flag(lane, "nnan"):
        lane.poison_if(is_nan(form, bits), f"it has `nnan`, and {what} is a NaN")
    if _has_flag(lane, "ninf"):
        lane.poison_if(is_infinite(form, bits), f"it has `ninf`, and {what} is infinite")
    is_zero = terms.is_zero(magnitude_of(bits))
    if not _has_flag(lane, "nsz") or is_zero is FALSE:
        return bits
    flips = terms.to_truth(lane.choose(f"sign of {what}", 1))
    return terms.ite(terms.and_(is_zero, flips), negated(bits), bits)


def _payload(form: FloatFormat, bits: Term, width: int) -> Term:
    """Returns a NaN's quiet bit and payload, cut or padded at the low end to a width."""
    given_width = form.precision - 1
    if width <= given_width:
        return terms.extract(bits, given_width - width, width)
    return terms.concat(terms.extract(bits, 0, given_width), terms.constant(0, width - given_width))


def _any_nan(
    lane: ResultLane, form: FloatFormat, operand_format: FloatFormat, operands: Sequence[Term]
) -> Term:
    """Returns a choice among the NaNs that an operation on operands of a format may give."""
    choice = lane.choose("NaN", form.width)
    width = form.precision - 1
    payload = terms.extract(choice, 0, width)
    quiet = terms.constant(form.quiet_bit, width)
    allowed = [terms.equal(payload, quiet)]
    for operand in operands:
        kept = _payload(operand_format, operand, width)
        is_kept = terms.equal(payload, kept), terms.equal(payload, terms.bit_or(kept, quiet))
        allowed.append(terms.and_(is_nan(operand_format, operand), terms.or_(*is_kept)))
    is_allowed = terms.and_(is_nan(form, choice), terms.or_(*allowed))
    return terms.ite(is_allowed, choice, terms.constant(form.quiet_nan, form.width))


def allowed_error(state: ExecutionState, instruction: InstructionModel) -> list[str]:
    """Returns the text of the error that an instruction's `!fpmath` allows, if it has that."""
    items = state.context.function.module.node(instruction.metadata.get("fpmath", ""))
    return [item.text for item in items if not isinstance(item, str)]


def _loosened(lane: ResultLane, exact: Term, operands: Sequence[Term]) -> Term:
    """Returns a result that flags, or `!fpmath`, let LLVM compute in some other way."""
    instruction = lane.instruction
    permissions = sorted(lane.flags & _REWRITING_FLAGS) + allowed_error(lane.state, instruction)
    if not permissions:
        return exact
    operation = operation_name(instruction)
    if operation in ("fadd", "fmul"):
        operands = sorted(operands, key=lambda operand: operand.id)
    environment = lane.state.environment
    other = environment.loosened(f"{operation} {' '.join(permissions)}", exact, *operands)
    if other is exact:
        return exact
    return terms.ite(terms.to_truth(lane.choose("loosening", 1)), other, exact)


def opaque(lane: ResultLane, *operands: Term) -> Term:
    """Computes an operation of which it is only known that equal operands give equal results."""
    instruction = lane.instruction
    operation = operation_name(instruction)
    lane.state.environment.approximate(f"`{operation}` is not modelled for these operands")
    kinds = [kind.scalar.text for kind in (instruction.type, instruction.operands[0].type)]
    flags = sorted(lane.flags - {"tail", "notail"})
    settings = *allowed_error(lane.state, instruction), *_denormal_modes(lane)
    name = ("opaque", operation, *kinds, *flags, *settings)
    if flags or instruction.type.scalar.kind != "float":
        lane.poison_if(terms.apply((*name, "is poison"), terms.BOOL, *operands), "")
    return terms.apply(name, instruction.type.scalar.bits, *operands)


def on_floats(formula: _Formula, makes_nans: bool = True) -> _Formula:
    """Makes a lane's formula from one that also takes the operands' format, and ignores flags.

    `makes_nans` is false for an operation that only moves bits.
    """

    def compute(lane: ResultLane, *operands: Term) -> Term:
        kinds = [operand.type.scalar for operand in lane.instruction.operands]
        # A reduction has one vector, whose lanes are taken two at a time.
        kinds += kinds[-1:] * (len(operands) - len(kinds))
        result_kind = lane.instruction.type.scalar
        floats = [kind for kind in (*kinds, result_kind) if kind.kind == "float"]
        if any(kind.text not in FORMATS for kind in floats) or _denormal_modes(lane):
            return opaque(lane, *operands)
        operand_format = format_of(floats[0])
        flagged_operands = [
            under_flags(lane, operand_format, bits, f"operand {position}")
            if kind.kind == "float"
            else bits
            for position, (bits, kind) in enumerate(zip(operands, kinds, strict=True), 1)
        ]
        result = formula(lane, operand_format, *flagged_operands)
        if result_kind.kind != "float":
            return result
        form = format_of(result_kind)
        if makes_nans:
            gives_nan = is_nan(form, result) if kinds[0].kind == "float" else FALSE
            if gives_nan is not FALSE and not _has_flag(lane, "nnan"):
                result = terms.ite(
                    gives_nan, _any_nan(lane, form, operand_format, flagged_operands), result
                )
            result = _loosened(lane, result, flagged_operands)
        return under_flags(lane, form, result, "the result")

    return compute


def _denormal_modes(lane: ResultLane) -> list[str]:
    """Returns the ways in which the function may treat very small numbers as zero."""
    attributes = lane.state.context.function.signature.attributes
    modes = (attributes.get(key, "") for key in ('"denormal-fp-math"', '"denormal-fp-math-f32"'))
    return [mode for mode in modes if mode not in ("", '"ieee"', '"ieee,ieee"')]


def arithmetic(op: str, _: ResultLane, form: FloatFormat, *operands: Term) -> Term:
    """Computes an operation that `terms` has under the same name, such as "fadd"."""
    return terms.float_operation(op, form.width, (form,), *operands)


def subtract(lane: ResultLane, form: FloatFormat, left: Term, right: Term) -> Term:
    """Computes fsub."""
    return arithmetic("fadd", lane, form, left, negated(right))


def multiply_add(
    lane: ResultLane, form: FloatFormat, left: Term, right: Term, addend: Term
) -> Term:
    """Computes llvm.fmuladd, which may round once or twice."""
    fused = arithmetic("fma", lane, form, left, right, addend)
    apart = arithmetic("fadd", lane, form, arithmetic("fmul", lane, form, left, right), addend)
    if fused is apart:
        return fused
    return terms.ite(terms.to_truth(lane.choose("fusing", 1)), fused, apart)


def negate(_: ResultLane, __: FloatFormat, value: Term) -> Term:
    """Computes fneg."""
    return negated(value)


def absolute(_: ResultLane, __: FloatFormat, value: Term) -> Term:
    """Computes llvm.fabs."""
    return with_sign(FALSE, value)


def copy_sign(_: ResultLane, __: FloatFormat, value: Term, sign: Term) -> Term:
    """Computes llvm.copysign."""
    return with_sign(terms.is_negative(sign), value)


def round_to_integer(mode: str, _: ResultLane, form: FloatFormat, value: Term) -> Term:
    """Computes llvm.floor and its kin."""
    return terms.float_operation("fround", form.width, (form, mode), value)


def _are_zeros(left: Term, right: Term) -> Term:
    """Returns whether both floats are zero, of either sign."""
    return terms.and_(terms.is_zero(magnitude_of(left)), terms.is_zero(magnitude_of(right)))


def _comes_before(left: Term, right: Term) -> Term:
    """Returns whether one number is less than another, where -0 is less than +0."""
    sizes = magnitude_of(left), magnitude_of(right)
    return terms.ite(
        terms.is_negative(left),
        terms.or_(terms.not_(terms.is_negative(right)), terms.ult(sizes[1], sizes[0])),
        terms.and_(terms.not_(terms.is_negative(right)), terms.ult(*sizes)),
    )


def compare(lane: ResultLane, form: FloatFormat, left: Term, right: Term) -> Term:
    """Computes fcmp."""
    (predicate,) = lane.flags & PREDICATES.keys()
    wanted = PREDICATES[predicate]
    are_zeros = _are_zeros(left, right)
    outcomes = {
        "=": terms.or_(are_zeros, terms.equal(left, right)),
        "<": terms.and_(terms.not_(are_zeros), _comes_before(left, right)),
        ">": terms.and_(terms.not_(are_zeros), _comes_before(right, left)),
    }
    holds = [term for outcome, term in outcomes.items() if outcome in wanted]
    if len(holds) > 1:
        # So a predicate and its inverse are a term and its negation.
        others = (term for outcome, term in outcomes.items() if outcome not in wanted)
        holds = [terms.not_(terms.or_(*others))]
    is_unordered = terms.or_(is_nan(form, left), is_nan(form, right))
    return terms.from_truth(terms.ite(is_unordered, terms.truth("?" in wanted), terms.or_(*holds)))


def extreme(name: str, lane: ResultLane, form: FloatFormat, left: Term, right: Term) -> Term:
    """Computes llvm.minnum, llvm.minimum, llvm.minimumnum, or the maximum of the same name."""
    if left.id > right.id:
        left, right = right, left
    takes_left = _comes_before(left, right) if name[:3] == "min" else _comes_before(right, left)
    nans = is_nan(form, left), is_nan(form, right)
    gives_nan = terms.or_(*nans) if name[3:] == "imum" else FALSE
    if name[3:] == "num":
        # Which zero it takes, and whether a signalling NaN counts as missing, are left open.
        signals = (is_in_classes(form, bits, CLASS_MASKS["snan"]) for bits in (left, right))
        has_signalling_nan, are_zeros = terms.or_(*signals), _are_zeros(left, right)
        if has_signalling_nan is not FALSE or are_zeros is not FALSE:
            choice = terms.to_truth(lane.choose("operand", 1))
            gives_nan = terms.and_(has_signalling_nan, choice)
            takes_left = terms.differs(takes_left, terms.and_(are_zeros, choice))
    takes_left = terms.or_(nans[1], terms.and_(terms.not_(nans[0]), takes_left))
    quiet_nan = terms.constant(form.quiet_nan, form.width)
    return terms.ite(gives_nan, quiet_nan, terms.ite(takes_left, left, right))


def classify(_: ResultLane, form: FloatFormat, value: Term, mask: Term) -> Term:
    """Computes llvm.is.fpclass."""
    return terms.from_truth(is_in_classes(form, value, mask.value or 0))


def convert(lane: ResultLane, form: FloatFormat, value: Term) -> Term:
    """Computes fpext or fptrunc."""
    wanted = format_of(lane.instruction.type)
    return terms.float_operation("fconvert", wanted.width, (form, wanted), value)


def from_integer(is_signed: bool, lane: ResultLane, form: FloatFormat, value: Term) -> Term:
    """Computes sitofp or uitofp."""
    check_not_negative(lane, value)
    # Where `nneg` holds, both conversions are the same, and so get the same term.
    is_signed |= "nneg" in lane.flags
    # Leaving out an extension gives one term for conversions from different widths.
    if value.op == "sign_extend" and is_signed:
        value = value.args[0]
    elif value.op == "concat" and value.args[0].value == 0:
        value, is_signed = value.args[1], False
    return terms.float_operation("int_to_float", form.width, (form, is_signed), value)


@functools.cache
def _greatest_magnitude(form: FloatFormat, limit: int) -> int:
    """Returns the pattern of the greatest finite number that is less than a positive limit."""
    pattern = form.encode(Fraction(limit))
    return pattern if form.decode(pattern) < limit else pattern - 1


def to_integer(
    is_signed: bool, saturates: bool, lane: ResultLane, form: FloatFormat, bits: Term
) -> Term:
    """Computes fptosi or fptoui, or the intrinsic of that name that saturates."""
    width = lane.instruction.type.scalar.bits
    least = -(1 << (width - 1)) if is_signed else 0
    greatest = least + (1 << width) - 1
    is_negative = terms.is_negative(bits)
    limits = (_greatest_magnitude(form, abs(end) + 1) for end in (least, greatest))
    limit = terms.ite(is_negative, *(terms.constant(limit, form.width - 1) for limit in limits))
    is_outside = terms.ult(limit, magnitude_of(bits))
    result = terms.float_operation("float_to_int", width, (form, is_signed), bits)
    if not saturates:
        lane.poison_if(is_outside, "the number does not fit the integer type")
        return result
    end = terms.ite(is_negative, terms.constant(least, width), terms.constant(greatest, width))
    end = terms.ite(is_nan(form, bits), terms.constant(0, width), end)
    return terms.ite(is_outside, end, result)
