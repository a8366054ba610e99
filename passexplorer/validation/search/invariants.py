"""Finds what is true of a loop's variable in every turn, such as that a counter is not negative.

Nothing is looked for until a query about the variable fails. Each candidate is then proved by
induction on the target's loop, before anything relies on it.
"""

from collections.abc import Callable, Iterator

from passexplorer.ir.model.parts import InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.search.reasoning import Effort, Reasoner
from passexplorer.validation.search.target_walk import Cut, TargetWalk
from passexplorer.validation.search.walking import Arrival
from passexplorer.validation.semantics.values import Scalar, is_tainted
from passexplorer.validation.terms import FALSE, Term

# A candidate invariant: it makes a claim about a variable's value.
_Candidate = Callable[[Scalar], Term]
_MOST_BOUNDS = 4
# Once a relation is proved, the later ones of its row add nothing.
_ORDERS = (
    (terms.slt, terms.sle),
    (terms.ult, terms.ule),
    (lambda value, bound: terms.slt(bound, value), lambda value, bound: terms.sle(bound, value)),
    (lambda value, bound: terms.ult(bound, value), lambda value, bound: terms.ule(bound, value)),
)


def _compared(relation: Callable[[Term, Term], Term], bound: Scalar) -> _Candidate:
    """The claim that a value has some relation to a bound, unless either is poison."""
    return lambda value: terms.or_(value.poison, bound.poison, relation(value.bits, bound.bits))


def _claim_about_variable(name: str, candidate: _Candidate) -> Callable[[Arrival], Term]:
    """A function that claims, for any state, that a candidate holds of the named variable."""
    return lambda state: candidate(state.values[name][0])


def _claim_that_follows(name: str, formula: Callable[[Arrival], Term]) -> Callable[[Arrival], Term]:
    """A function that claims, for any state, that the named variable equals a formula."""
    return lambda state: terms.equal(state.values[name][0].bits, formula(state))


def step_of(cut: Cut, name: str) -> int | None:
    """How much a carried number or pointer grows in each turn, if that is a constant."""
    value = cut.current.values[name]
    if not cut.following or len(value) != 1:
        return None
    return terms.distance(value[0].bits, cut.following.values[name][0].bits)


def counted_from(
    cut: Cut, start: Term, step: int | None, counter: str
) -> Callable[[Arrival], Term] | None:
    """The formula by which a number with a start and a step follows from a counter, if one does."""
    counter_step = step_of(cut, counter)
    if not step or not counter_step or step % counter_step:
        return None
    first = cut.first.values[counter][0].bits
    if first.sort < start.sort:
        return None
    factor = terms.constant(step // counter_step, start.sort)

    def formula(state: Arrival) -> Term:
        grown = terms.sub(state.values[counter][0].bits, first)
        return terms.add(start, terms.mul(terms.resize(grown, start.sort), factor))

    return formula


class Invariants:
    """The invariants of the loops that the source has entered so far."""

    def __init__(self, reasoner: Reasoner, target: TargetWalk) -> None:
        self._reasoner, self._target = reasoner, target
        # For the terms that stand for each variable: the search for its invariants.
        self._searches: dict[Term, Iterator[bool]] = {}
        self._running: set[Iterator[bool]] = set()

    def add_cut(self, cut: Cut) -> None:
        """Be ready to look for the invariants of a loop."""
        for instruction in cut.carried if cut.following else ():
            if instruction.type.kind in ("int", "ptr"):
                (scalar,) = cut.current.values[instruction.name]
                search = self._search(cut, instruction)
                self._searches[scalar.bits] = self._searches[scalar.poison] = search

    def _search(self, cut: Cut, instruction: InstructionModel) -> Iterator[bool]:
        """Try each row of candidates for a variable, and yield whether one was proved."""
        name = instruction.name
        start, step = cut.first.values[name][0].bits, step_of(cut, name)
        for other in cut.carried:
            if other is not instruction and (formula := counted_from(cut, start, step, other.name)):
                yield self._prove(cut, _claim_that_follows(name, formula))
        for row in self._candidates(cut, instruction):
            yield any(self._prove(cut, _claim_about_variable(name, candidate)) for candidate in row)

    def strengthen(self, near: set[Term]) -> bool:
        """Assume one more invariant of a variable among some terms. Returns whether it did."""
        for term in sorted(near & self._searches.keys(), key=lambda term: -term.id):
            search = self._searches[term]
            # Proving one invariant may call for those of other variables.
            if search not in self._running:
                self._running.add(search)
                has_found = any(search)
                self._running.remove(search)
                if has_found:
                    return True
        return False

    def _prove(self, cut: Cut, claim: Callable[[Arrival], Term]) -> bool:
        """Prove a claim by induction and assume it, or return False."""
        reasoner = self._reasoner
        assert cut.following
        states = cut.first, cut.current, cut.following
        first, current, following = map(claim, states)
        if FALSE in (first, following) or reasoner.is_known(current, cut.first.where):
            return False
        if not reasoner.holds(following, cut.following.where, Effort.FIRST, given=current):
            return False
        if not reasoner.holds(first, cut.first.where, Effort.GUESS):
            return False
        reasoner.assume(current, cut.first.where)
        return True

    def _bounds(self, cut: Cut, variable: Term) -> list[Scalar]:
        """The loop-invariant values that a loop compares with anything computed from a variable."""
        target = self._target
        bounds: dict[Scalar, None] = {}
        for instruction in target.body.instructions_in(cut.loop):
            if instruction.opcode != "icmp" or instruction.type.kind != "int":
                continue
            for execution in target.executions.get(instruction, ()):
                sides = [
                    (execution.operands.get(operand.text) or target.context.constant(operand))[0]
                    for operand in instruction.operands
                ]
                for varying, bound in (sides, sides[::-1]):
                    is_fixed = not target.cut_dependencies(*bound) & ~cut.first.cuts
                    if is_fixed and variable in self._reasoner.neighbours(varying.bits):
                        bounds[bound] = None
        return list(bounds)[-_MOST_BOUNDS:]

    def _candidates(self, cut: Cut, instruction: InstructionModel) -> Iterator[list[_Candidate]]:
        """Yield rows of claims about a variable. Each row has the strongest first."""
        (start,) = cut.first.values[instruction.name]
        (current,) = cut.current.values[instruction.name]
        width = start.bits.sort

        def number(value: int) -> Scalar:
            return Scalar(terms.constant(value, width))

        yield [lambda value: terms.not_(value.poison)]
        if instruction.type.kind == "ptr":
            yield [_compared(terms.differs, number(0))]
        else:
            yield [_compared(terms.ult, number(1 << (width - 1)))]
        if current.undef.value is None:
            yield [lambda value: terms.not_(is_tainted(value))]
        for bound in self._bounds(cut, current.bits):
            for is_signed in (True, False) if bound.bits.sort != width else (True,):
                resized = bound._replace(bits=terms.resize(bound.bits, width, is_signed))
                for rows in (_ORDERS[::2], _ORDERS[1::2]):
                    yield [_compared(relation, resized) for row in rows for relation in row]
        yield [_compared(terms.equal, start), *(_compared(row[1], start) for row in _ORDERS[::2])]
        yield [_compared(row[1], start) for row in _ORDERS[1::2]]
        if instruction.type.kind == "int":
            yield [_compared(terms.ult, number(1 << size)) for size in (1, 8, 16) if size < width]
        step = step_of(cut, instruction.name)
        if step and step % 2 == 0:
            zeros = (step & -step).bit_length() - 1

            def have_same_low_bits(value: Term, bound: Term) -> Term:
                return terms.equal(terms.extract(value, 0, zeros), terms.extract(bound, 0, zeros))

            yield [_compared(have_same_low_bits, start)]
