"""Terms, their leaves, and the operations on truth values.

Terms are hash-consed: two that are built in the same way are the same object, so `is` compares
them. Each function here folds constants and brings its result into a normal form.
"""

import functools
import itertools
from collections.abc import Hashable, Iterable
from operator import attrgetter
from typing import Any

# The sort of a truth value. Any other sort is the width of a bit-vector.
BOOL = 0
# A longer conjunction or disjunction is not copied into those that contain it.
_MOST_FLATTENED = 40

by_age = attrgetter("id")


class Term:
    """A node of the graph. Build one with the functions of this package, never directly.

    `value` is a constant's unsigned value (0 or 1 for a truth value), and None for other terms.
    `id` grows with each new term, so a term's is greater than those of its arguments.
    """

    __slots__ = ("args", "id", "op", "params", "sort", "value")

    def __init__(
        self, op: str, sort: int, args: tuple["Term", ...], params: tuple[Any, ...]
    ) -> None:
        self.op = op
        self.sort = sort
        self.args = args
        self.params = params
        self.id = next(_ids)
        self.value: int | None = params[0] if op == "constant" else None

    def __repr__(self) -> str:
        return self.text(4)

    def text(self, depth: int) -> str:
        """Returns the term as an S-expression, with numbers for the terms below `depth`."""
        if self.value is not None:
            return str(bool(self.value) if self.sort == BOOL else self.value)
        words = [str(param) for param in self.params]
        if self.op != "apply":
            words.insert(0, self.op)
        if not self.args:
            return ":".join(words)
        if not depth:
            return f"#{self.id}"
        return f"({':'.join(words)} {' '.join(arg.text(depth - 1) for arg in self.args)})"


_ids = itertools.count()
_terms: dict[Hashable, Term] = {}
_connected: dict[Hashable, Term] = {}


def node(op: str, sort: int, args: tuple[Term, ...], params: tuple[Any, ...] = ()) -> Term:
    """Returns the one term with these parts, with no folding."""
    key = (op, sort, args, params)
    term = _terms.get(key)
    if term is None:
        term = _terms[key] = Term(op, sort, args, params)
    return term


@functools.cache
def constant(value: int, sort: int) -> Term:
    """Returns a constant. A value that does not fit the sort wraps around."""
    return node("constant", sort, (), (int(value) & ((1 << (sort or 1)) - 1),))


TRUE = constant(1, BOOL)
FALSE = constant(0, BOOL)


def truth(holds: bool) -> Term:
    """Returns TRUE or FALSE."""
    return TRUE if holds else FALSE


def apply(name: str | tuple[Any, ...], sort: int, *args: Term) -> Term:
    """Returns an uninterpreted function's result. Its name and all its sorts identify it."""
    return node("apply", sort, args, (name,) if isinstance(name, str) else name)


def variable(name: str, sort: int) -> Term:
    """Returns the variable of this name and sort, which is a function of no arguments."""
    return node("apply", sort, (), (name,))


def not_(term: Term) -> Term:
    """Returns the negation of a truth value."""
    if term.value is not None:
        return FALSE if term.value else TRUE
    if term.op == "not":
        return term.args[0]
    return node("not", BOOL, (term,))


def _connect(op: str, terms: Iterable[Term], neutral: Term, absorbing: Term) -> Term:
    """Returns a conjunction or a disjunction. It is cached, since both sides build the same."""
    operands = [term for term in terms if term is not neutral]
    if len(operands) < 2:
        return operands[0] if operands else neutral
    key = (op, *operands)
    if key not in _connected:
        _connected[key] = _normal_form(op, operands, absorbing)
    return _connected[key]


def _normal_form(op: str, operands: list[Term], absorbing: Term) -> Term:
    """Returns a conjunction or a disjunction, flattened, sorted and without repeats."""
    members: set[Term] = set()
    for term in operands:
        if term is absorbing:
            return absorbing
        if term.op == op and len(term.args) <= _MOST_FLATTENED:
            members.update(term.args)
        else:
            members.add(term)
    if len(members) == 1:
        return members.pop()
    for term in members:
        if term.op == "not" and term.args[0] in members:
            return absorbing
    return node(op, BOOL, tuple(sorted(members, key=by_age)))


def and_(*terms: Term) -> Term:
    """Returns the conjunction of truth values."""
    if len(terms) == 2 and terms[0] is TRUE:
        return terms[1]
    return _connect("and", terms, TRUE, FALSE)


def or_(*terms: Term) -> Term:
    """Returns the disjunction of truth values."""
    if len(terms) == 2 and terms[0] is FALSE:
        return terms[1]
    return _connect("or", terms, FALSE, TRUE)


def implies(premise: Term, conclusion: Term) -> Term:
    """Returns whether the conclusion holds, or the premise does not."""
    return or_(not_(premise), conclusion)


def ite(condition: Term, if_true: Term, if_false: Term) -> Term:
    """Returns one of two terms of the same sort, as the condition says."""
    if condition.value is not None:
        return if_true if condition.value else if_false
    if condition.op == "not":
        condition, if_true, if_false = condition.args[0], if_false, if_true
    if if_true.op == "ite" and if_true.args[0] is condition:
        if_true = if_true.args[1]
    if if_false.op == "ite" and if_false.args[0] is condition:
        if_false = if_false.args[2]
    if if_true is if_false:
        return if_true
    if if_true.sort == BOOL:
        if if_true is TRUE or if_true is condition:
            return or_(condition, if_false)
        if if_true is FALSE:
            return and_(not_(condition), if_false)
        if if_false is TRUE:
            return or_(not_(condition), if_true)
        if if_false is FALSE or if_false is condition:
            return and_(condition, if_true)
    if if_true.sort == 1:
        return from_truth(ite(condition, to_truth(if_true), to_truth(if_false)))
    return node("ite", if_true.sort, (condition, if_true, if_false))


def iff(left: Term, right: Term) -> Term:
    """Returns whether two truth values are the same."""
    if left is right:
        return TRUE
    if left.op == "not":
        return not_(iff(left.args[0], right))
    if right.op == "not":
        return not_(iff(left, right.args[0]))
    if left.id > right.id:
        left, right = right, left
    if left.value is not None:
        return right if left.value else not_(right)
    return node("equal", BOOL, (left, right))


_ONE = constant(1, 1)
_ZERO = constant(0, 1)


def from_truth(condition: Term) -> Term:
    """Returns a truth value as one bit."""
    if condition.value is not None:
        return _ONE if condition.value else _ZERO
    if condition.op == "equal" and condition.args[1] is _ONE:
        return condition.args[0]
    return node("ite", 1, (condition, _ONE, _ZERO))


def to_truth(bit: Term) -> Term:
    """Returns whether one bit is set."""
    if bit.value is not None:
        return TRUE if bit.value else FALSE
    if bit.op == "ite":
        return bit.args[0]
    return node("equal", BOOL, (bit, _ONE))
