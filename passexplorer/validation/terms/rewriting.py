"""Walks over terms, and builds them again from other arguments. Nothing here is recursive."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence

from passexplorer.validation.terms import bits, core, division, sums
from passexplorer.validation.terms.core import Term
from passexplorer.validation.terms.floats import FLOAT_OPS, float_operation

_BUILDERS: dict[str, Callable[..., Term]] = {
    "not": core.not_,
    "and": core.and_,
    "or": core.or_,
    "ite": core.ite,
    "equal": bits.equal,
    "ult": bits.ult,
    "slt": bits.slt,
    "add": sums.add,
    "sub": sums.sub,
    "mul": sums.mul,
    "udiv": division.udiv,
    "urem": division.urem,
    "sdiv": division.sdiv,
    "srem": division.srem,
    "bitand": bits.bit_and,
    "bitor": bits.bit_or,
    "bitxor": bits.bit_xor,
    "shl": bits.shl,
    "lshr": bits.lshr,
    "ashr": bits.ashr,
    "concat": bits.concat,
}


def rebuild(term: Term, args: Sequence[Term]) -> Term:
    """Returns a term's operation applied to other arguments, folded."""
    if tuple(args) == term.args:
        return term
    if builder := _BUILDERS.get(term.op):
        return builder(*args)
    if term.op == "extract":
        return bits.extract(args[0], term.params[0], term.sort)
    if term.op == "sign_extend":
        return bits.sign_extend(args[0], term.sort)
    if term.op == "overflows":
        return division.overflows(term.params[0], args[0], args[1], term.params[1])
    if term.op in FLOAT_OPS:
        return float_operation(term.op, term.sort, term.params, *args)
    return core.apply(term.params, term.sort, *args)


def subterms(roots: Iterable[Term], known: Container[Term] = ()) -> list[Term]:
    """Returns the roots and all below them, each after its arguments. It stops at `known` ones."""
    waiting = [root for root in roots if root not in known]
    reached = set(waiting)
    while waiting:
        for arg in waiting.pop().args:
            if arg not in reached and arg not in known:
                reached.add(arg)
                waiting.append(arg)
    return sorted(reached, key=core.by_age)


def substitute(term: Term, replacements: Mapping[Term, Term]) -> Term:
    """Returns a term with some of its subterms replaced, folded."""
    results = dict(replacements)
    for inner in subterms([term], replacements):
        results[inner] = rebuild(inner, [results[arg] for arg in inner.args])
    return results[term]


def evaluate(
    term: Term, assignment: Callable[[Term], int], results: dict[Term, Term] | None = None
) -> int:
    """Returns a term's value.

    `assignment` gives the value of a variable, or of an uninterpreted function whose arguments are
    constants. `results` keeps each subterm's constant, for later calls with the same assignment.
    """
    results = {} if results is None else results
    for inner in subterms([term], results):
        folded = rebuild(inner, [results[arg] for arg in inner.args])
        if folded.value is None:
            folded = core.constant(assignment(folded), folded.sort)
        results[inner] = folded
    return int(results[term].params[0])
