"""Decides one problem in a worker: first by a proof, and failing that within growing bounds."""

import contextlib
import gc
import signal
import sys
from collections.abc import Iterator

from passexplorer.errors import InputError
from passexplorer.validation.problem import OUT_OF_TIME, Conclusion, Problem
from passexplorer.validation.search import solver as solving
from passexplorer.validation.search.attempt import Attempt, LoopPlan, StuckError
from passexplorer.validation.search.conditions import TooLargeError
from passexplorer.validation.search.counterexamples import Refuter
from passexplorer.validation.search.paired_functions import read_and_pair
from passexplorer.validation.search.plans import (
    bounded_plan,
    plans_for_proof,
    wide_loops,
)
from passexplorer.validation.search.solver import SearchTimeoutError, Solver
from passexplorer.validation.semantics.values import NotModelledError

_BOUNDS = (1, 2, 4, 8, 16)
# The diagrams of path conditions are walked by recursion, a level for each branch.
_RECURSION_LIMIT = 100_000
_SECONDS_BETWEEN_INTERRUPTS = 0.25


def _out_of_time(unproved: str = "") -> Conclusion:
    """The conclusion that the time ran out. `unproved` says what was left, if that is known."""
    sticking_point = f" It was not proved that {unproved}." if unproved else ""
    return Conclusion("unknown", f"{OUT_OF_TIME}{sticking_point}")


@contextlib.contextmanager
def _interrupted_after(seconds: float) -> Iterator[None]:
    """Raise `SearchTimeoutError` in a block once some time has passed, whatever it is doing."""

    def interrupt(*_: object) -> None:
        raise SearchTimeoutError

    earlier_handler = signal.signal(signal.SIGALRM, interrupt)
    # It is repeated, since an error that is raised in a finaliser is lost.
    signal.setitimer(signal.ITIMER_REAL, seconds, _SECONDS_BETWEEN_INTERRUPTS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier_handler)


class _Search:
    """The attempts at one problem, and what is to be said if none succeeds."""

    def __init__(self, problem: Problem, deadline: float) -> None:
        self._deadline = deadline
        self._solver = Solver(deadline)
        self._functions = read_and_pair(problem)
        self._refuter = Refuter(problem, self._functions, self._solver)
        # The widest bound within which the target is proved right so far.
        self._bound = 0
        # A difference from a seeded run. It stands unless the solver finds a simpler one.
        self._shown_wrong: Conclusion | None = None
        # A clause that says what the first attempt did not prove.
        self._unproved = ""
        self._is_out_of_time = False

    @contextlib.contextmanager
    def _share_of_time(self, share: float) -> Iterator[None]:
        """Run a block for a share of the time that is left. It may time out or get stuck."""
        now = solving.clock()
        self._solver.deadline = now + share * (self._deadline - now)
        try:
            yield
        except StuckError as stuck:
            self._unproved = self._unproved or stuck.meaning
        except (SearchTimeoutError, TooLargeError):
            self._is_out_of_time = True

    def _attempt(self, plan: LoopPlan) -> Attempt | Conclusion:
        """Carry out a plan. Returns the attempt if it proves everything, or else a counterexample.

        Raises `StuckError` if it gives neither.
        """
        attempt = Attempt(self._functions, plan, self._solver)
        for obligation in attempt.obligations():
            if attempt.proves(obligation):
                continue
            self._unproved = self._unproved or obligation.meaning
            answer = self._refuter.settle(attempt, obligation)
            if isinstance(answer, Conclusion):
                return answer
            if not answer:
                raise StuckError(obligation.meaning)
        return attempt

    def _proved(self) -> Conclusion:
        """The conclusion that all executions are covered."""
        if self._functions.source_tree.loops:
            return Conclusion("proved", "It is right for all inputs, and for all trip counts.")
        return Conclusion("proved", "It is right for all inputs.")

    def _bounded(self) -> Conclusion:
        """The conclusion that all executions within the bound are covered."""
        times = "once" if self._bound == 1 else f"{self._bound} times"
        reason = f"It is right whenever no loop runs more than {times}."
        if self._bound < 4 and (wide := wide_loops(self._functions)):
            label = self._functions.target.blocks[wide[0].header].label
            reason += f" That may be too few to enter the wider loop at {label}."
        return Conclusion("bounded", reason, self._bound)

    def _prove(self) -> Conclusion | None:
        """Try each plan for a proof."""
        has_loops = self._functions.source_tree.loops or self._functions.target_tree.loops
        for index, plan in enumerate(plans_for_proof(self._functions)):
            if not has_loops:
                share = 0.9
            elif index == 0:
                share = 0.7
            else:
                share = 0.4
            with self._share_of_time(share):
                outcome = self._attempt(plan)
                return outcome if isinstance(outcome, Conclusion) else self._proved()
            if index == 0:
                self._try_short_runs()
            if self._is_out_of_time or self._shown_wrong:
                break
        return None

    def _try_short_runs(self) -> None:
        """Spend a little time on runs that need no solver, and keep any difference."""
        was_out_of_time = self._is_out_of_time
        with self._share_of_time(0.15):
            self._shown_wrong = self._refuter.by_short_runs()
        self._is_out_of_time = was_out_of_time

    def _check_within_bounds(self, *, unrolls_all: bool) -> Conclusion | None:
        """Raise the bound for as long as there is time. Returns only a final conclusion."""
        for bound in _BOUNDS[:2] if self._shown_wrong else _BOUNDS:
            start = solving.clock()
            outcome = None
            with self._share_of_time(0.5 if self._bound else 0.9):
                outcome = self._attempt(
                    bounded_plan(self._functions, bound, unrolls_all=unrolls_all)
                )
                if isinstance(outcome, Conclusion):
                    return outcome
                if not outcome.is_cut_short:
                    return self._proved()
                if self._bound or self._refuter.can_finish_within_bound(outcome):
                    self._bound = bound
            now = solving.clock()
            # A wide loop that must be entered needs a bound that allows it a turn.
            may_need_more = not self._bound and bound < 4 and wide_loops(self._functions)
            if (outcome is None and not may_need_more) or 5 * (now - start) > self._deadline - now:
                break
        return None

    def best_so_far(self) -> Conclusion:
        """The conclusion of a seeded run or for a bound, or else why there is no answer."""
        if self._shown_wrong:
            return self._shown_wrong
        if self._bound:
            return self._bounded()
        if self._unproved and self._refuter.unconfirmed_reason:
            reason = (
                f"It was not proved that {self._unproved}. "
                f"Nor was it shown wrong: {self._refuter.unconfirmed_reason}."
            )
            return Conclusion("unknown", reason)
        if self._is_out_of_time or not self._unproved or solving.clock() >= self._deadline:
            return _out_of_time(self._unproved)
        return Conclusion(
            "unknown",
            f"It was not proved that {self._unproved}, and no input was found that breaks it.",
        )

    def run(self) -> Conclusion | None:
        """Search until there is a proof or a counterexample, or nothing more to try."""
        conclusion = self._prove()
        functions = self._functions
        if not conclusion and wide_loops(functions):
            self._try_short_runs()
        if not conclusion and (functions.source_tree.loops or functions.target_tree.loops):
            plans = [bounded_plan(functions, 1, unrolls_all=choice) for choice in (False, True)]
            is_partial = not all(item.is_cut for item in plans[0].treatments.values())
            if is_partial and plans[0] != plans[1]:
                conclusion = self._check_within_bounds(unrolls_all=False)
            if not conclusion and not self._bound:
                conclusion = self._check_within_bounds(unrolls_all=True)
        if not (conclusion or self._shown_wrong):
            with self._share_of_time(1):
                conclusion = self._refuter.by_long_runs()
        if conclusion and conclusion.result == "wrong":
            return conclusion
        # A run outweighs a proof, whose assumptions it may not share.
        return self._shown_wrong or conclusion


def decide(problem: Problem, seconds: float) -> Conclusion:
    """Whether a problem's target refines its source, as far as can be told in so many seconds."""
    sys.setrecursionlimit(_RECURSION_LIMIT)
    # Terms are kept until the process ends, so collecting would only walk over them.
    gc.disable()
    deadline = solving.clock() + seconds
    search = None
    try:
        with _interrupted_after(seconds):
            search = _Search(problem, deadline)
            if conclusion := search.run():
                return conclusion
    except (NotModelledError, InputError) as refusal:
        return Conclusion("unknown", str(refusal))
    except SearchTimeoutError:
        pass
    return search.best_so_far() if search else _out_of_time()
