"""One attempt to show that the target refines the source, with one treatment for each loop."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from passexplorer.validation.search.conditions import ALWAYS, NEVER, Condition
from passexplorer.validation.search.invariants import Invariants
from passexplorer.validation.search.loops import Cycle
from passexplorer.validation.search.obligations import Obligation, quoted
from passexplorer.validation.search.paired_functions import PairedFunctions
from passexplorer.validation.search.reasoning import Effort, Reasoner
from passexplorer.validation.search.relations import Relation
from passexplorer.validation.search.solver import Solver
from passexplorer.validation.search.source_walk import SourceWalk
from passexplorer.validation.search.target_walk import TargetWalk, arbitrary_state_at_cut
from passexplorer.validation.search.walking import Arrival, LoopRun, Treatment

_MOST_WALKS = 12


@dataclass(frozen=True)
class LoopPlan:
    """How to treat each loop of both sides."""

    treatments: dict[Cycle, Treatment]
    # `SourceWalk` says what this does.
    keeps_poison: bool = False


class StuckError(Exception):
    """A loop cannot be treated as planned. `meaning` says what was not proved."""

    def __init__(self, meaning: str) -> None:
        super().__init__(meaning)
        self.meaning = meaning


class _WrongGuessError(Exception):
    """A link between the two sides did not last. It has been ruled out."""


class _LockstepWalk(SourceWalk):
    """A walk through the source that takes each turn of a loop together with the target's."""

    def __init__(self, *arguments: Any, attempt: "Attempt", **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._attempt = attempt
        self._relations: dict[LoopRun, Relation] = {}
        self._invariants = Invariants(self.reasoner, self.target)
        self.reasoner.strengthen = self._invariants.strengthen

    def enter_cut(self, run: LoopRun, arrival: Arrival) -> Arrival:
        """Prove that both sides enter their loops together, and link their states."""
        loop, turns = run
        self.where, self.cuts = arrival.where, arrival.cuts
        partner = self._attempt.functions.loop_pairs.get(loop)
        if partner is None or not self.treatments[partner].is_cut:
            return arbitrary_state_at_cut(
                self, loop, arrival, f"of the source at {loop.cut} {turns}"
            )
        cut = self.target.cut_runs.get((partner, turns))
        earlier = [other.cut for other in self._relations.values() if other.cut.bit & arrival.cuts]
        if (
            cut is None
            or any(other.first.cuts & cut.bit for other in earlier)
            or not self.reasoner.are_equivalent(arrival.where, cut.first.where, Effort.NEEDED)
        ):
            if self.reasoner.is_unreachable(arrival.where, Effort.GUESS):
                return arrival._replace(where=NEVER)
            raise StuckError(f"both sides enter {self.label_of(loop)} in the same cases")
        if self.target.body.may_need_progress(partner) and not self.body.must_progress(loop):
            raise StuckError(f"{self.label_of(loop)} ends, as the new code promises")
        arrival = arrival._replace(where=cut.first.where)
        relation = Relation(self, loop, cut, arrival, self._attempt.ruled_out)
        self._relations[run] = relation
        for claim in relation.claims:
            self.reasoner.assume(claim, arrival.where)
        self._invariants.add_cut(cut)
        return relation.current

    def return_to_cut(self, run: LoopRun, arrival: Arrival) -> None:
        """Prove that the target goes round too, and that the links hold for the next turn."""
        reasoner, conditions = self.reasoner, self.conditions
        self.where, self.cuts = arrival.where, arrival.cuts
        relation = self._relations.get(run)
        if relation is None:
            # The target lacks this loop, which is sure to end. Only its last turn matters.
            reasoner.care = conditions.without(reasoner.care, arrival.where)
            return
        following = relation.cut.following
        if following and (refuted := relation.refuted_by(arrival)):
            self._attempt.ruled_out.update(refuted)
            self._attempt.last_doubt = f"both sides keep the same state in {self.label_of(run[0])}"
            if any(map(relation.is_essential, refuted)):
                raise StuckError(self._attempt.last_doubt)
            raise _WrongGuessError
        only_source_repeats = conditions.without(
            arrival.where, following.where if following else NEVER
        )
        if not reasoner.is_unreachable(only_source_repeats, Effort.NEEDED, arrival.where):
            raise StuckError(f"both sides go round {self.label_of(run[0])} equally often")

    def should_unroll(self, loop: Cycle, arrival: Arrival, is_last: bool) -> bool:
        """Unroll until no execution gets further or, if there is a bound, up to that."""
        reasoner = self.reasoner
        if self.treatments[loop].is_bounded:
            if is_last:
                reasoner.care = self.conditions.without(reasoner.care, arrival.where)
                self._attempt.is_cut_short = True
            return not is_last
        effort = Effort.NEEDED if is_last else Effort.FIRST
        if reasoner.is_unreachable(arrival.where, effort):
            reasoner.care = self.conditions.without(reasoner.care, arrival.where)
            return False
        if is_last:
            raise StuckError(f"the new code always does what {self.label_of(loop)} does")
        return True


class Attempt:
    """Walks both sides by a plan, and proves what that requires."""

    def __init__(self, functions: PairedFunctions, plan: LoopPlan, solver: Solver) -> None:
        self.functions, self.plan = functions, plan
        self.reasoner = Reasoner(functions.pair, solver)
        self.ruled_out: set[Hashable] = set()
        self.last_doubt = ""
        # Whether the bound has left out any execution.
        self.is_cut_short = False
        self.target = TargetWalk(
            functions.target,
            functions.pair.target,
            functions.target_tree,
            plan.treatments,
            self.reasoner,
        )
        # Where the source comes to an end, and where either side enters a loop that is unrolled.
        self.finishes: Condition = NEVER
        self.enters_unrolled_loop: Condition = NEVER

    def _walk_source(self) -> _LockstepWalk:
        """Walk the source, again and again until all the guesses that are left hold."""
        functions, reasoner = self.functions, self.reasoner
        for _ in range(_MOST_WALKS):
            reasoner.forget_facts()
            reasoner.care = reasoner.conditions.without(ALWAYS, self.target.beyond_bound)
            self.is_cut_short = self.target.beyond_bound != NEVER
            walk = _LockstepWalk(
                functions.source,
                functions.pair.source,
                functions.source_tree,
                self.plan.treatments,
                reasoner,
                attempt=self,
                target=self.target,
                partners=functions.partners,
                keeps_poison=self.plan.keeps_poison,
            )
            try:
                walk.run()
            except _WrongGuessError:
                continue
            return walk
        raise StuckError(self.last_doubt)

    def obligations(self) -> list[Obligation]:
        """Walk both sides, and return all that is still to be proved. May raise `StuckError`."""
        self.target.run()
        source = self._walk_source()
        self.finishes = source.finishes
        conditions, facts = self.reasoner.conditions, self.reasoner.facts
        self.enters_unrolled_loop = conditions.either(source.unrolls, self.target.unrolls)
        definedness_obligations = []
        for goal, where in self.target.requirements.items():
            where = conditions.without(where, facts.get(goal, NEVER))
            if where != NEVER:
                instruction = self.target.required_by[goal]
                meaning = "the new code keeps what its attributes promise"
                if instruction:
                    meaning = f"{quoted(instruction)} is well defined"
                definedness_obligations.append(Obligation(goal, where, meaning))
        return source.obligations + definedness_obligations

    def proves(self, obligation: Obligation) -> bool:
        """Whether one of the obligations is proved."""
        if obligation.is_proved_in_pieces():
            return True
        return self.reasoner.holds(obligation.goal, obligation.where, Effort.NEEDED)
