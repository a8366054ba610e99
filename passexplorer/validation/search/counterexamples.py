"""Turns what was not proved into inputs, and has both whole functions run on them.

A model is only a suspicion, since a cut forgets how its state came about, and the source's choices
were made for it. Only a run that differs leads to the conclusion "wrong".
"""

import contextlib
import dataclasses
from collections.abc import Iterator

from passexplorer.ir.model.parts import Form
from passexplorer.ir.names import spelling_of
from passexplorer.validation import terms
from passexplorer.validation.confirming.confirm import ConfirmedDifference, Confirmer, Unconfirmed
from passexplorer.validation.confirming.inputs import HiddenFacts
from passexplorer.validation.confirming.running import MOST_STEPS
from passexplorer.validation.problem import Conclusion, Knowledge, Problem
from passexplorer.validation.search.attempt import Attempt
from passexplorer.validation.search.conditions import Condition
from passexplorer.validation.search.explaining import conclusion_of
from passexplorer.validation.search.obligations import Obligation
from passexplorer.validation.search.paired_functions import PairedFunctions
from passexplorer.validation.search.solver import Assignment, SearchTimeoutError, Solver
from passexplorer.validation.semantics.contents import BYTE, PLAIN_BYTE
from passexplorer.validation.semantics.facts import Level
from passexplorer.validation.semantics.float_classes import FORMATS, is_nan
from passexplorer.validation.terms import BOOL, Term

# The solver's steps for a suspicion about one turn of a loop, and for making inputs smaller.
_WORK_FOR_QUICK_QUERY = 3_000_000
_SMALL_LIMITS = (1, 8, 256)
_SIZE_LIMITS = (16, 1024)
_SEEDS = 4
# How many instructions a run may take if it is only a guess, and for each turn that it is to make.
_STEPS_FOR_QUICK_RUN = 1500
_STEPS_FOR_A_TURN = 40
# Seeded runs also give every integer argument each of these, so that loops go on for long.
_LARGE_ARGUMENTS = (37, 130)
_LARGEST_TRIP_COUNT = 5000


def _is_small(number: Term, limit: int) -> Term:
    """The claim that a number is 0 or 1 if `limit` is 1, and otherwise at most `limit` from 0."""
    if limit.bit_length() + 1 >= number.sort:
        return terms.TRUE
    lowest = 0 if limit == 1 else -limit
    return terms.ule(terms.plus(number, -lowest), terms.constant(limit - lowest, number.sort))


class Refuter:
    """Looks for inputs on which the target does what the source cannot."""

    def __init__(self, problem: Problem, functions: PairedFunctions, solver: Solver) -> None:
        self._functions, self._solver = functions, solver
        hidden_facts = HiddenFacts(
            bodies=frozenset(spelling_of(name, "@") for name in problem.defined_functions),
            effects=problem.knowledge >= Knowledge.EFFECTS,
            module=problem.knowledge >= Knowledge.MODULE,
        )
        self._confirmer = Confirmer(*functions.whole_functions, hidden_facts, self._is_impossible)
        # A clause that says why a suspicion could not be checked, if one could not.
        self.unconfirmed_reason = ""

    def _is_impossible(self, claim: Term) -> bool:
        return self._solver.is_satisfiable([claim]) is False

    def _conclusion_from(self, outcome: ConfirmedDifference | Unconfirmed) -> Conclusion | None:
        """The conclusion for a difference. Without one, it notes why, and gives None."""
        if isinstance(outcome, ConfirmedDifference):
            return conclusion_of(outcome, *self._functions.whole_functions)
        self.unconfirmed_reason = self.unconfirmed_reason or outcome.reason
        return None

    def _assertions(self, attempt: Attempt, claim: Term, where: Condition) -> list[Term]:
        """The assertions that a claim holds on a well-defined execution of the source."""
        reasoner = attempt.reasoner
        where = reasoner.conditions.both(where, reasoner.care)
        facts = reasoner.guarded_facts(reasoner.facts, where)
        return [claim, reasoner.conditions.term_of(where), *facts]

    def _readability_claims(self, assertions: list[Term]) -> Iterator[list[Term]]:
        """Yield rows of claims that make a model easy to read. Each row has the best first."""
        pair = self._functions.pair
        inputs = [term for term in terms.subterms(assertions) if term.op == "apply"]
        arguments = [
            scalar.bits
            for index, parameter in enumerate(pair.source.function.signature.parameters)
            if parameter.type.scalar.kind == "int"
            for scalar in pair.argument(index)
        ]
        loaded = [term for term in inputs if term.params[0] == "loaded" and term.sort < 64]
        poisons = [term for term in inputs if term.sort == BOOL and "poison" in str(term.params)]
        # In a run, a byte that is only copied is never part of a pointer.
        of_bytes = [term for term in inputs if term.params == ("loaded provenance", BYTE)]
        yield [terms.and_(*(terms.equal(term, PLAIN_BYTE) for term in of_bytes))]
        yield [terms.not_(terms.or_(*poisons))]
        # The source may choose among NaNs, so a suspicion that rests on one seldom holds.
        nans = [
            is_nan(FORMATS[parameter.type.scalar.text], scalar.bits)
            for index, parameter in enumerate(pair.source.function.signature.parameters)
            if parameter.type.scalar.text in FORMATS
            for scalar in pair.argument(index)
        ]
        yield [terms.not_(terms.or_(*nans))]
        for group in (arguments, loaded):
            yield [
                terms.and_(*(_is_small(term, limit) for term in group)) for limit in _SMALL_LIMITS
            ]
        sizes = [term for term in inputs if term.params[0] == "size"]
        yield [terms.and_(*(_is_small(size, limit) for size in sizes)) for limit in _SIZE_LIMITS]
        starts = {term.args[0]: term for term in inputs if term.params[0] == "start"}
        offsets = [
            terms.sub(scalar.bits, starts[scalar.provenance])
            for index in range(len(pair.source.function.signature.parameters))
            for scalar in pair.argument(index)
            if scalar.provenance in starts
        ]
        yield [
            terms.and_(*map(terms.is_zero, offsets)),
            terms.and_(*(_is_small(offset, _SMALL_LIMITS[1]) for offset in offsets)),
        ]
        for argument in arguments[:8] if len(arguments) > 1 else ():
            yield [_is_small(argument, limit) for limit in _SMALL_LIMITS]

    def _simplest_model(self, assertions: list[Term], first: Assignment) -> Assignment:
        """A model that meets as many of the claims for readability as can be met quickly."""
        kept_claims: list[Term] = []
        best = first
        for row in self._readability_claims(assertions):
            for claim in row:
                query = [*assertions, *kept_claims, claim]
                if best(claim):
                    kept_claims.append(claim)
                    break
                if self._solver.is_satisfiable(query, work=_WORK_FOR_QUICK_QUERY):
                    kept_claims.append(claim)
                    best = self._solver.model()
                    break
        return best

    def _run_on(self, attempt: Attempt, model: Assignment) -> Conclusion | None:
        """Run both functions on a model's inputs, with the choices that it has for the target."""
        choices = attempt.target.first_choices
        # Nothing limits how long a loop that was cut goes on.
        steps = _STEPS_FOR_QUICK_RUN if attempt.target.cut_runs else MOST_STEPS
        confirmer = dataclasses.replace(self._confirmer, most_steps=steps)
        outcome = confirmer.by_model(lambda term: model(choices.get(term, term)))
        if attempt.target.cut_runs and isinstance(outcome, Unconfirmed):
            return None
        return self._conclusion_from(outcome)

    def settle(self, attempt: Attempt, obligation: Obligation) -> Conclusion | bool:
        """Decide an obligation with every fact in the query.

        It returns the conclusion "wrong" if a run confirms a counterexample. Otherwise it returns
        whether the obligation is proved.
        """
        pair, solver = self._functions.pair, self._solver
        work = _WORK_FOR_QUICK_QUERY if attempt.target.cut_runs else 0
        assertions = self._assertions(attempt, terms.not_(obligation.goal), obligation.where)
        likely = [*assertions, *pair.likely_inputs(assertions)]
        answer = solver.is_satisfiable(likely, work=work)
        if answer is False:
            exact = [*assertions, *pair.facts(assertions, Level.BYTES)]
            return solver.is_satisfiable(exact, work=work) is False
        if answer is None:
            return False
        simplest = first = solver.model()
        with contextlib.suppress(SearchTimeoutError):
            simplest = self._simplest_model(likely, first)
        if conclusion := self._run_on(attempt, simplest):
            return conclusion
        is_worth_another = simplest is not first and not attempt.target.cut_runs
        if is_worth_another and (conclusion := self._run_on(attempt, first)):
            return conclusion
        return False

    def _argument_values(self) -> list[int]:
        """Values for the integer arguments under which loops reach what the change mentions."""
        old_texts = {instruction.text for instruction in self._functions.source.keys}
        numbers = [
            operand.number + 3
            for instruction in self._functions.target.keys
            if instruction.text not in old_texts
            for operand in instruction.operands
            if operand.form is Form.NUMBER and operand.type.kind == "int"
            if 8 < operand.number < _LARGEST_TRIP_COUNT
        ]
        return [*sorted(set(numbers))[-2:], *_LARGE_ARGUMENTS]

    def by_short_runs(self) -> Conclusion | None:
        """Run both functions on a few pseudo-random inputs."""
        return next(filter(None, (self._by_seed(seed, {}) for seed in range(_SEEDS))), None)

    def by_long_runs(self) -> Conclusion | None:
        """Run both functions with large arguments, which can go far beyond any bound."""
        parameters = self._functions.pair.source.function.signature.parameters
        positions = [index for index, item in enumerate(parameters) if item.type.kind == "int"]
        for value in self._argument_values() if positions else ():
            if conclusion := self._by_seed(value, dict.fromkeys(positions, value)):
                return self._with_smaller_arguments(conclusion, positions, value)
        return None

    def _by_seed(self, seed: int, arguments: dict[int, int]) -> Conclusion | None:
        """The conclusion from one seeded run with some fixed arguments; None if both agree."""
        self._solver.seconds_left()
        steps = max(_STEPS_FOR_QUICK_RUN, _STEPS_FOR_A_TURN * max(arguments.values(), default=0))
        outcome = dataclasses.replace(self._confirmer, most_steps=steps).by_seed(seed, arguments)
        return self._conclusion_from(outcome) if isinstance(outcome, ConfirmedDifference) else None

    def _with_smaller_arguments(
        self, conclusion: Conclusion, positions: list[int], seed: int
    ) -> Conclusion:
        """Shrink by bisection the arguments of a run in which each was equal to the seed."""
        arguments = dict.fromkeys(positions, seed)
        with contextlib.suppress(SearchTimeoutError):
            for position in positions:
                low, guess = 0, 0
                while low < arguments[position]:
                    if smaller := self._by_seed(seed, arguments | {position: guess}):
                        conclusion, arguments[position] = smaller, guess
                    else:
                        low = guess + 1
                    guess = (low + arguments[position]) // 2
        return conclusion

    def can_finish_within_bound(self, attempt: Attempt) -> bool:
        """Whether some execution within a bound goes through an unrolled loop, and ends."""
        conditions = attempt.reasoner.conditions
        where = conditions.both(attempt.finishes, attempt.enters_unrolled_loop)
        assertions = self._assertions(attempt, terms.TRUE, where)
        # A loop that is cut is taken in its first turn, so that the execution is a real one.
        for cut in attempt.target.cut_runs.values():
            for instruction in cut.carried:
                values = cut.first.values[instruction.name], cut.current.values[instruction.name]
                for first, current in zip(*values, strict=True):
                    assertions += map(terms.equal, first, current)
            for part in cut.written_parts:
                assertions.append(terms.equal(cut.first.memory[part], cut.current.memory[part]))
        assertions += self._functions.pair.facts(assertions, Level.BASIC)
        return bool(self._solver.is_satisfiable(assertions))
