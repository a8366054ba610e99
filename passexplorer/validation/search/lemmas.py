"""Truths about products, quotients and pointers that a solver would take long to find."""

from collections.abc import Iterable, Iterator

from passexplorer.ir.model.parts import Form, InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.search.smt_text import is_costly
from passexplorer.validation.semantics.state import ExecutionState
from passexplorer.validation.terms import Term


def _narrowed(term: Term) -> Term | None:
    """What a term extends with zeros or with its sign, if it is such an extension."""
    if term.op == "sign_extend":
        return term.args[0]
    return term.args[1] if term.op == "concat" and term.args[0].value == 0 else None


def _about_product(left: Term, right: Term) -> Iterator[Term]:
    """Yield truths about a product and about whether it overflows."""
    product = terms.mul(left, right)
    fits = terms.not_(terms.overflows("mul", left, right, True))
    fits_unsigned = terms.not_(terms.overflows("mul", left, right, False))
    is_natural = [terms.not_(terms.is_negative(term)) for term in (left, right, product)]
    yield terms.implies(terms.and_(*is_natural[:2], fits), terms.and_(fits_unsigned, is_natural[2]))
    yield terms.implies(terms.and_(fits_unsigned, is_natural[2]), fits)
    for one, other in ((left, right), (right, left)):
        yield terms.implies(
            terms.is_zero(one), terms.and_(terms.is_zero(product), fits, fits_unsigned)
        )
        if one.sort > 1:
            is_one = terms.equal(one, terms.constant(1, one.sort))
            yield terms.implies(
                is_one, terms.and_(terms.equal(product, other), fits, fits_unsigned)
            )
        grows = terms.and_(fits_unsigned, terms.not_(terms.is_zero(one)))
        yield terms.implies(grows, terms.ule(other, product))
    half = left.sort // 2
    if half:
        small = (terms.ult(term, terms.constant(1 << half, term.sort)) for term in (left, right))
        yield terms.implies(terms.and_(*small), fits_unsigned)
    widths = {narrow.sort for narrow in map(_narrowed, (left, right)) if narrow}
    for width in widths:
        lows = [terms.extract(term, 0, width) for term in (left, right)]
        yield terms.equal(terms.extract(product, 0, width), terms.mul(*lows))
        for is_signed in (True, False):
            wide = [terms.resize(term, left.sort, is_signed) for term in (*lows, terms.mul(*lows))]
            is_narrow = terms.and_(
                terms.equal(wide[0], left),
                terms.equal(wide[1], right),
                terms.not_(terms.overflows("mul", lows[0], lows[1], is_signed)),
            )
            fits_too = fits if is_signed else fits_unsigned
            yield terms.implies(is_narrow, terms.and_(terms.equal(product, wide[2]), fits_too))


def _about_division(term: Term) -> Iterator[Term]:
    """Yield truths about a quotient or a remainder."""
    left, right = term.args
    is_divisor = terms.not_(terms.is_zero(right))
    if term.op == "udiv":
        yield terms.implies(is_divisor, terms.ule(term, left))
        if right.value:
            yield terms.ule(term, terms.udiv(terms.constant(-1, term.sort), right))
    elif term.op == "urem":
        yield terms.and_(terms.ule(term, left), terms.implies(is_divisor, terms.ult(term, right)))
    else:
        unsigned = (terms.udiv if term.op == "sdiv" else terms.urem)(left, right)
        are_natural = terms.not_(terms.or_(terms.is_negative(left), terms.is_negative(right)))
        yield terms.implies(are_natural, terms.equal(term, unsigned))
        if right.value and right.value.bit_count() == 1 and not right.value >> (term.sort - 1):
            rounded = terms.ite(terms.is_negative(left), terms.plus(left, right.value - 1), left)
            quotient = terms.ashr(rounded, terms.constant(right.value.bit_length() - 1, term.sort))
            remainder = terms.sub(left, terms.mul(quotient, right))
            yield terms.equal(term, quotient if term.op == "sdiv" else remainder)
        if unsigned.op in ("udiv", "urem"):
            yield from _about_division(unsigned)


def arithmetic_lemmas(inner_terms: Iterable[Term]) -> list[Term]:
    """Truths about the costly operations among some terms, for when those are not spelled out."""
    lemmas: list[Term] = []
    for term in filter(is_costly, inner_terms):
        if term.op in ("mul", "overflows"):
            lemmas += _about_product(*term.args)
        elif term.op in ("udiv", "urem", "sdiv", "srem"):
            lemmas += _about_division(term)
    return list(dict.fromkeys(lemmas))


def accessed_pointers(instruction: InstructionModel, state: ExecutionState) -> Iterator[Term]:
    """Yield the terms that cannot be zero if a load or a store is well defined.

    That is its object, its address, and each address from which `inbounds` leads to it.
    """
    if instruction.opcode not in ("load", "store") or instruction.flags:
        return
    pointer = instruction.operands[-1]
    if state.context.shared.null_is_valid or pointer.type.text != "ptr":
        return
    accessed = instruction.operands[0].type if instruction.opcode == "store" else instruction.type
    if not accessed.stored_size:
        return
    yield state.operand(pointer)[0].provenance
    yield state.operand(pointer)[0].bits
    definitions = state.context.function.definitions
    while (step := definitions.get(pointer.text)) and step.opcode == "getelementptr":
        pointer = step.operands[0]
        if "inbounds" not in step.flags or pointer.text not in state.values:
            return
        yield state.operand(pointer)[0].bits


def passed_pointers(instruction: InstructionModel, state: ExecutionState) -> Iterator[Term]:
    """Yield the `noundef` arguments of a call that `inbounds` has moved, and so are not null."""
    if not instruction.call or state.context.shared.null_is_valid:
        return
    definitions = state.context.function.definitions
    attributes = instruction.call.argument_attributes
    for argument, words in zip(instruction.operands, attributes, strict=True):
        step = definitions.get(argument.text)
        if not (step and "noundef" in words and argument.type.text == "ptr"):
            continue
        if step.opcode == "getelementptr" and "inbounds" in step.flags and len(step.operands) == 2:
            index = step.operands[1]
            if index.form is Form.NUMBER and 0 < index.number * step.element_type.size < 1 << 15:
                yield state.operand(argument)[0].bits
