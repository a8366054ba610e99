"""Asks Z3 whether some terms can all be true. This is the only module that knows the solver."""

import time
from collections.abc import Callable, Collection, Container, Sequence

import z3

from passexplorer.validation import terms
from passexplorer.validation.search.smt_text import script_of
from passexplorer.validation.terms import BOOL, Term


class SearchTimeoutError(BaseException):
    """The time for the search, or for one attempt, has run out.

    It can arise anywhere, like KeyboardInterrupt, and so no handler of ordinary errors catches it.
    """


class Assignment:
    """Values for the variables and functions of a query. What the query did not mention is 0."""

    def __init__(self, chosen: Sequence[Term], value_of: Callable[[Term], int]) -> None:
        self._chosen = chosen
        self._value_of = value_of
        self._table: dict[Term, int] | None = None
        self._results: dict[Term, Term] = {}

    def _entries(self) -> dict[Term, int]:
        """The value of each variable, and of each function at each point where it was applied."""
        if self._table is None:
            self._table = {}
            for term in self._chosen:
                points = [terms.constant(self(arg), arg.sort) for arg in term.args]
                self._table.setdefault(terms.rebuild(term, points), self._value_of(term))
        return self._table

    def __call__(self, term: Term) -> int:
        """The value of any term."""
        table = self._entries()
        return terms.evaluate(term, lambda point: table.get(point, 0), self._results)


class Solver:
    """The solver, with the moment at which it must give up."""

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self._last: tuple[z3.Solver, list[Term]] | None = None

    def seconds_left(self) -> float:
        """The time until the deadline. Raises `SearchTimeoutError` once that has passed."""
        left = self.deadline - clock()
        if left <= 0:
            raise SearchTimeoutError
        return left

    def is_satisfiable(
        self,
        assertions: Collection[Term],
        free: Container[Term] = (),
        *,
        is_exact: bool = True,
        work: int = 0,
    ) -> bool | None:
        """Whether the assertions can all hold, or None if that is not found out.

        For `free` and `is_exact`, see `script_of`. `work` limits the solver's steps, which unlike a
        time gives the same answer on any machine; 0 sets no limit.
        """
        if terms.FALSE in assertions:
            return False
        script, chosen = script_of(assertions, free, is_exact=is_exact)
        solver = z3.SimpleSolver()
        solver.set(timeout=int(min(self.seconds_left(), 2**21) * 1000) + 1, rlimit=work)
        solver.from_string(script)
        answer = solver.check()
        self._last = solver, chosen
        if answer == z3.unknown:
            return None
        return bool(answer == z3.sat)

    def model(self) -> Assignment:
        """The model of the last query, which was satisfiable."""
        assert self._last
        solver, chosen = self._last
        model = solver.model()

        def value_of(term: Term) -> int:
            name = f"t{term.id}"
            if term.sort == BOOL:
                return int(z3.is_true(model.eval(z3.Bool(name), model_completion=True)))
            return int(model.eval(z3.BitVec(name, term.sort), model_completion=True).as_long())

        return Assignment(chosen, value_of)


clock = time.monotonic
