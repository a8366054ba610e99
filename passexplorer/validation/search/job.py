"""Decides one problem in a worker: first by a proof, and failing that within growing bounds."""

import contextlib
import gc
import sys
from collections.abc import Iterator

from passexplorer.errors import InputError
from passexplorer.validation.problem import Finding, Problem
from passexplorer.validation.search import solver as solving
from passexplorer.validation.search.attempt import Attempt, Plan, StuckError
from passexplorer.validation.search.conditions import TooLargeError
from passexplorer.validation.search.counterexamples import Refuter
from passexplorer.validation.search.plans import (
    bounded_plan,
    gained_loops,
    plans_for_proof,
    widens_loops,
)
from passexplorer.validation.search.solver import OutOfTimeError, Solver
from passexplorer.validation.search.subject import subject_of
from passexplorer.validation.semantics.values import NotModelledError

_BOUNDS = (1, 2, 4, 8, 16, 32)
# The diagrams of path conditions are walked by recursion, a level for each branch.
_RECURSION_LIMIT = 100_000


class _Search:
    """The attempts at one problem, and what is to be said if none succeeds."""

    def __init__(self, problem: Problem, seconds: float) -> None:
        self._seconds = seconds
        self._deadline = solving.clock() + seconds
        self._solver = Solver(self._deadline)
        self._subject = subject_of(problem)
        self._refuter = Refuter(problem, self._subject, self._solver)
        # A clause that says what the first attempt did not prove.
        self._unproved = ""
        self._is_out_of_time = False

    @contextlib.contextmanager
    def _within(self, share: float) -> Iterator[None]:
        """Run a block for a share of the time that is left. It ends there, or where it is stuck."""
        now = solving.clock()
        self._solver.deadline = now + share * (self._deadline - now)
        try:
            yield
        except StuckError as stuck:
            self._unproved = self._unproved or stuck.meaning
        except (OutOfTimeError, TooLargeError):
            self._is_out_of_time = True

    def _attempt(self, plan: Plan) -> Attempt | Finding:
        """The attempt by a plan if it succeeds, or a confirmed difference. Raises otherwise."""
        attempt = Attempt(self._subject, plan, self._solver)
        for obligation in attempt.obligations():
            if attempt.proves(obligation):
                continue
            self._unproved = self._unproved or obligation.meaning
            answer = self._refuter.settle(attempt, obligation)
            if isinstance(answer, Finding):
                return answer
            if not answer:
                raise StuckError(obligation.meaning)
        return attempt

    def _proof(self) -> Finding:
        """The finding that all executions are covered."""
        if self._subject.source_tree.loops:
            return Finding("proved", "It is right for all inputs, and for all trip counts.")
        return Finding("proved", "It is right for all inputs.")

    def _bounded(self, bound: int) -> Finding:
        """The finding that all executions within a bound are covered."""
        times = "once" if bound == 1 else f"{bound} times"
        reason = f"It is right whenever no loop runs more than {times}."
        if bound < 4 and widens_loops(self._subject):
            label = self._subject.target.blocks[gained_loops(self._subject)[0].header].label
            reason += f" That is too few to enter the new loop at {label}."
        return Finding("bounded", reason, bound)

    def _prove(self) -> Finding | None:
        """Try each plan for a proof."""
        has_loops = self._subject.source_tree.loops or self._subject.target_tree.loops
        for index, plan in enumerate(plans_for_proof(self._subject)):
            with self._within((0.4 if index else 0.7) if has_loops else 0.9):
                outcome = self._attempt(plan)
                return outcome if isinstance(outcome, Finding) else self._proof()
            if self._is_out_of_time:
                break
        return None

    def _check_within_bounds(self, *, unrolls_all: bool) -> Finding | None:
        """Raise the bound for as long as there is time, and return the best that is found."""
        best = None
        for bound in _BOUNDS:
            start = solving.clock()
            outcome = None
            with self._within(0.5 if best else 0.9):
                plan = bounded_plan(self._subject, bound, unrolls_all=unrolls_all)
                outcome = self._attempt(plan)
                if isinstance(outcome, Finding):
                    return outcome
                if not outcome.is_cut_short:
                    return self._proof()
                if best or self._refuter.lets_one_finish(outcome):
                    best = self._bounded(bound)
            now = solving.clock()
            is_hopeless = outcome is None and (
                best or bound >= 4 or not widens_loops(self._subject)
            )
            if is_hopeless or 5 * (now - start) > self._deadline - now:
                break
        return best

    def _unknown(self) -> Finding:
        """The finding that says why there is no other."""
        if obstacle := self._refuter.obstacle:
            reason = f"It was not proved that {self._unproved}. Nor was it shown wrong: {obstacle}."
            return Finding("unknown", reason)
        if self._is_out_of_time or not self._unproved:
            sticking_point = f" It was not proved that {self._unproved}." if self._unproved else ""
            reason = f"The search found no answer in {self._seconds:.3g} s.{sticking_point}"
            return Finding("unknown", f"{reason} Allow more with seconds=.")
        return Finding(
            "unknown",
            f"It was not proved that {self._unproved}, and no input was found that breaks it.",
        )

    def run(self) -> Finding:
        """Search until there is an answer, or no time."""
        if finding := self._prove():
            return finding
        subject = self._subject
        if subject.source_tree.loops or subject.target_tree.loops:
            plans = [bounded_plan(subject, 1, unrolls_all=choice) for choice in (False, True)]
            is_partial = not all(item.is_cut for item in plans[0].treatments.values())
            if is_partial and plans[0] != plans[1]:
                finding = self._check_within_bounds(unrolls_all=False)
            finding = finding or self._check_within_bounds(unrolls_all=True)
        if finding is None or finding.result == "bounded":
            with self._within(1):
                finding = self._refuter.by_seeded_runs() or finding
        return finding or self._unknown()


def decide(problem: Problem, seconds: float) -> Finding:
    """Whether a problem's target refines its source, as far as can be told in so many seconds."""
    sys.setrecursionlimit(_RECURSION_LIMIT)
    # Terms are kept until the process ends, so collecting would only walk over them.
    gc.disable()
    try:
        return _Search(problem, seconds).run()
    except (NotModelledError, InputError) as refusal:
        return Finding("unknown", str(refusal))
