"""Tries to show, by running them, that the target does what the source cannot."""

import functools
import itertools
import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from passexplorer.ir.model.module import FunctionModel
from passexplorer.ir.model.parts import InstructionModel
from passexplorer.validation import terms
from passexplorer.validation.confirming import differences
from passexplorer.validation.confirming.culprits import culprit_steps
from passexplorer.validation.confirming.differences import MismatchKind, RunMismatch
from passexplorer.validation.confirming.inputs import (
    HiddenFacts,
    InexactError,
    Inputs,
    Model,
    RoomyInputs,
    SeededInputs,
)
from passexplorer.validation.confirming.liberties import liberty_behind
from passexplorer.validation.confirming.running import MOST_STEPS, Run, run_side
from passexplorer.validation.confirming.sides import SourceEnvironment, TargetEnvironment
from passexplorer.validation.confirming.wording import Wording
from passexplorer.validation.semantics.attributes import contract_of_function
from passexplorer.validation.semantics.library_names import is_library_name
from passexplorer.validation.semantics.pair import FunctionPair
from passexplorer.validation.terms import FALSE, TRUE, Term

_MOST_PATHS = 32
_MOST_ENUMERATED_BITS = 8
_NO_HIDDEN_FACTS = HiddenFacts()
# Makes one of the target's nondeterministic choices, given the choice's name and its width.
_Pick = Callable[[str, int], int]


class RunInWords(NamedTuple):
    """What one side did, in words."""

    # Each executed instruction, in order, with its value. That is "" if it has none.
    steps: list[tuple[InstructionModel, str]]
    path: list[str]
    # As in "returns 3".
    ending: str
    # The index of the step at which the difference arose, if it did at one.
    culprit: int | None


@dataclass(frozen=True)
class ConfirmedDifference:
    """Inputs on which the target has been seen to do what the source cannot."""

    kind: MismatchKind
    sentence: str
    inputs: dict[str, object]
    # What memory held, and what calls gave, as far as the runs depend on them.
    memory: dict[str, object]
    source: RunInWords
    target: RunInWords


class Unconfirmed(NamedTuple):
    """No difference was seen. `reason` is a clause, or "" if both ran exactly and agreed."""

    reason: str


def _has_no_solution(term: Term) -> bool:
    """Returns whether a term with few bits of variables is false for all their values."""
    variables = [inner for inner in terms.subterms([term]) if inner.op == "apply"]
    if sum(variable.sort or 1 for variable in variables) > _MOST_ENUMERATED_BITS:
        return False
    choices = itertools.product(*(range(1 << (variable.sort or 1)) for variable in variables))
    assignments = (dict(zip(variables, values, strict=True)) for values in choices)
    return not any(terms.evaluate(term, assignment.__getitem__) for assignment in assignments)


@dataclass
class Confirmer:
    """Runs two functions on inputs.

    `is_impossible` says whether a term over the source's choices is false for all of them. It may
    say no when it cannot tell.
    """

    source: FunctionModel
    target: FunctionModel
    hidden_facts: HiddenFacts = _NO_HIDDEN_FACTS
    is_impossible: Callable[[Term], bool] = _has_no_solution
    most_steps: int = MOST_STEPS

    def by_model(self, model: Model) -> ConfirmedDifference | Unconfirmed:
        """Runs both functions on what a solver's model gives, read in each of a few ways."""
        outcome: ConfirmedDifference | Unconfirmed = Unconfirmed("")
        for make_inputs in (
            functools.partial(Inputs, model),
            functools.partial(Inputs, model, by_bytes=True),
            functools.partial(Inputs, model, by_bytes=True, allows_hazards=True),
            functools.partial(RoomyInputs, model),
        ):
            latest_outcome = self._find_difference(make_inputs)
            if isinstance(latest_outcome, ConfirmedDifference):
                return latest_outcome
            if outcome == Unconfirmed(""):
                outcome = latest_outcome
        return outcome

    def by_seed(
        self, seed: int, arguments: Mapping[int, int] | None = None
    ) -> ConfirmedDifference | Unconfirmed:
        """Runs both functions on pseudo-random inputs. `arguments` fixes some, by position."""
        return self._find_difference(lambda: SeededInputs(seed=seed, arguments=arguments or {}))

    def runs(self, inputs: Inputs, pick: _Pick = lambda _, __: 0) -> tuple[Run, Run]:
        """Runs each function once. It raises InexactError if they cannot even start."""
        pair, source, target = self._pair(inputs, pick)
        source_run = run_side(pair, source, (), self.most_steps)
        target_run = run_side(pair, target, (), self.most_steps)
        return source_run, target_run

    def _pair(
        self, inputs: Inputs, pick: _Pick
    ) -> tuple[FunctionPair, SourceEnvironment, TargetEnvironment]:
        """Sets both functions up for one run each."""
        environments = (
            SourceEnvironment(inputs, self.hidden_facts),
            TargetEnvironment(inputs, self.hidden_facts, pick),
        )
        return FunctionPair(self.source, self.target, environments), *environments

    def _find_difference(
        self, make_inputs: Callable[[], Inputs]
    ) -> ConfirmedDifference | Unconfirmed:
        """Looks for a difference on one set of inputs, with a few choices for the target."""
        if self.hidden_facts.module and self.source.signature.linkage & {"internal", "private"}:
            return Unconfirmed("the step may rely on facts about the function's callers")
        contracts = [contract_of_function(item.signature) for item in (self.source, self.target)]
        before, after = ((item.attributes, item.of_result, item.of_arguments) for item in contracts)
        if before != after and is_library_name(self.source.signature.name[1:]):
            return Unconfirmed("the step may rely on what the library's function of this name does")
        reason = ""
        last_event = None
        picks = _picks(make_inputs().model)
        pick = next(picks)
        while True:
            inputs = make_inputs()
            inputs.last_event = last_event
            try:
                pair, source_environment, target_environment = self._pair(inputs, pick)
                source = run_side(pair, source_environment, (), self.most_steps)
                if source.ending in ("undefined", "stuck", "loops"):
                    # All that comes before a call that need not return still counts.
                    if not reason and source.ending == "stuck":
                        reason = source.reason
                    halting = [
                        index for index, call in enumerate(source.calls.events) if call.may_halt
                    ]
                    if last_event is None and halting:
                        last_event = halting[-1]
                        continue
                    if not source.other_paths and source.condition is TRUE:
                        return Unconfirmed(reason)
                sources = [source, *self._run_other_paths(source, pick)]
                target = run_side(pair, target_environment, (), self.most_steps)
                if difference := self._compare(pair, sources, target):
                    return difference
            except InexactError as problem:
                return Unconfirmed(reason or str(problem))
            reason = reason or next(iter(target_environment.doubts), "")
            next_pick = next(picks, None)
            if not target_environment.choice_count or next_pick is None:
                return Unconfirmed(reason)
            pick = next_pick

    def _run_other_paths(self, first: Run, pick: _Pick) -> list[Run]:
        """Runs the source along every other path that its choices can lead to."""
        runs: list[Run] = []
        waiting = list(first.other_paths)
        while waiting:
            if len(runs) == _MOST_PATHS:
                raise InexactError("the old code's choices lead it along too many paths")
            pair, environment, _ = self._pair(first.environment.inputs, pick)
            runs.append(run_side(pair, environment, waiting.pop(), self.most_steps))
            waiting += runs[-1].other_paths
        return runs

    def _compare(
        self, pair: FunctionPair, sources: list[Run], target: Run
    ) -> ConfirmedDifference | None:
        """Returns the difference, if no run of the source allows what the target did."""
        allowed = []
        to_report: tuple[Run, RunMismatch] | None = None
        for source in sources:
            if source.ending in ("undefined", "stuck", "loops"):
                allowed.append(source.condition)
                continue
            differences.check_initialises(source)
            mismatches = []
            for mismatch in differences.mismatches(source, target):
                mismatches.append(mismatch)
                if mismatch.is_allowed is FALSE:
                    break
            allowed.append(differences.is_allowed(source, mismatches))
            if mismatches and not to_report:
                # A mismatch that is certain is the last of the list, and is the best to show.
                is_certain = mismatches[-1].is_allowed is FALSE
                to_report = source, (mismatches[-1] if is_certain else mismatches[0])
        is_allowed = terms.or_(*allowed)
        if not to_report or is_allowed is TRUE:
            return None
        if is_allowed is not FALSE and not self.is_impossible(is_allowed):
            return None
        target.environment.inputs.check_layout(pair.source.shared.layout.pointer_bits)
        source, mismatch = to_report
        if liberty := liberty_behind(source, target, mismatch):
            raise InexactError(liberty)
        return _difference_in_words(pair, source, target, mismatch)


def _picks(model: Model) -> Iterator[_Pick]:
    """Yields ways for the target to make its choices: as in the model, 0, -1, and at random."""
    yield lambda name, sort: int(model(terms.variable(name, sort)))
    yield lambda _, __: 0
    yield lambda _, __: -1
    generator = random.Random(0)
    for _ in range(4):
        yield lambda _, sort: generator.getrandbits(sort)


def _difference_in_words(
    pair: FunctionPair, source: Run, target: Run, mismatch: RunMismatch
) -> ConfirmedDifference:
    """Puts a confirmed difference into words."""
    wording = Wording(pair, source, target)
    inputs = wording.inputs()
    runs_in_words = []
    for run, index in zip((source, target), culprit_steps(source, target, mismatch), strict=True):
        steps = [
            (
                step.instruction,
                wording.value(step.value, step.instruction.type) if step.value else "",
            )
            for step in run.steps
        ]
        runs_in_words.append(
            RunInWords(steps, run.path, wording.ending(run), None if index == -1 else index)
        )
    return ConfirmedDifference(
        mismatch.kind, wording.sentence(mismatch), inputs, wording.memory(), *runs_in_words
    )
