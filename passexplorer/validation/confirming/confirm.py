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
from passexplorer.validation.confirming.culprits import culprit
from passexplorer.validation.confirming.differences import Kind, Mismatch
from passexplorer.validation.confirming.inputs import (
    InexactError,
    Inputs,
    Model,
    RoomyInputs,
    Secrets,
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

_MOST_WAYS = 32
_MOST_ENUMERATED_BITS = 8
_NO_SECRETS = Secrets()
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
class Difference:
    """Inputs on which the target has been seen to do what the source cannot."""

    kind: Kind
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
    secrets: Secrets = _NO_SECRETS
    is_impossible: Callable[[Term], bool] = _has_no_solution
    most_steps: int = MOST_STEPS

    def by_model(self, model: Model) -> Difference | Unconfirmed:
        """Runs both functions on what a solver's model gives, read in each of a few ways."""
        outcome: Difference | Unconfirmed = Unconfirmed("")
        for make_inputs in (
            functools.partial(Inputs, model),
            functools.partial(Inputs, model, by_bytes=True),
            functools.partial(Inputs, model, by_bytes=True, is_harsh=True),
            functools.partial(RoomyInputs, model),
        ):
            attempt = self._try(make_inputs)
            if isinstance(attempt, Difference):
                return attempt
            if outcome == Unconfirmed(""):
                outcome = attempt
        return outcome

    def by_seed(
        self, seed: int, arguments: Mapping[int, int] | None = None
    ) -> Difference | Unconfirmed:
        """Runs both functions on pseudo-random inputs. `arguments` fixes some, by position."""
        return self._try(lambda: SeededInputs(seed=seed, arguments=arguments or {}))

    def runs(self, inputs: Inputs, pick: _Pick = lambda _, __: 0) -> tuple[Run, Run]:
        """Runs each function once. It raises InexactError if they cannot even start."""
        pair, source, target = self._pair(inputs, pick)
        return run_side(pair, source, (), self.most_steps), run_side(
            pair, target, (), self.most_steps
        )

    def _pair(
        self, inputs: Inputs, pick: _Pick
    ) -> tuple[FunctionPair, SourceEnvironment, TargetEnvironment]:
        """Sets both functions up for one run each."""
        environments = (
            SourceEnvironment(inputs, self.secrets),
            TargetEnvironment(inputs, self.secrets, pick),
        )
        return FunctionPair(self.source, self.target, environments), *environments

    def _try(self, make_inputs: Callable[[], Inputs]) -> Difference | Unconfirmed:
        """Looks for a difference on one set of inputs, with a few choices for the target."""
        if self.secrets.module and self.source.signature.linkage & {"internal", "private"}:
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
                    reason = reason or (source.reason if source.ending == "stuck" else "")
                    halting = [at for at, call in enumerate(source.calls.events) if call.may_halt]
                    if last_event is None and halting:
                        last_event = halting[-1]
                        continue
                    if not source.other_ways and source.condition is TRUE:
                        return Unconfirmed(reason)
                sources = [source, *self._other_ways(source, pick)]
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

    def _other_ways(self, first: Run, pick: _Pick) -> list[Run]:
        """Runs the source along every other way that its choices can take it."""
        runs: list[Run] = []
        waiting = list(first.other_ways)
        while waiting:
            if len(runs) == _MOST_WAYS:
                raise InexactError("the old code's choices lead it too many ways")
            pair, environment, _ = self._pair(first.environment.inputs, pick)
            runs.append(run_side(pair, environment, waiting.pop(), self.most_steps))
            waiting += runs[-1].other_ways
        return runs

    def _compare(self, pair: FunctionPair, sources: list[Run], target: Run) -> Difference | None:
        """Returns the difference, if no run of the source allows what the target did."""
        allowed = []
        shown: tuple[Run, Mismatch] | None = None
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
            if mismatches and not shown:
                shown = source, mismatches[-1 if mismatches[-1].is_allowed is FALSE else 0]
        is_allowed = terms.or_(*allowed)
        if not shown or is_allowed is TRUE:
            return None
        if is_allowed is not FALSE and not self.is_impossible(is_allowed):
            return None
        target.environment.inputs.check_layout(pair.source.shared.layout.pointer_bits)
        if liberty := liberty_behind(shown[0], target, shown[1]):
            raise InexactError(liberty)
        return _difference(pair, shown[0], target, shown[1])


def _picks(model: Model) -> Iterator[_Pick]:
    """Yields ways for the target to make its choices: the model's first."""
    yield lambda name, sort: int(model(terms.variable(name, sort)))
    yield lambda _, __: 0
    yield lambda _, __: -1
    generator = random.Random(0)
    for _ in range(4):
        yield lambda _, sort: generator.getrandbits(sort)


def _difference(pair: FunctionPair, source: Run, target: Run, mismatch: Mismatch) -> Difference:
    """Puts a confirmed difference into words."""
    wording = Wording(pair, source, target)
    inputs = wording.inputs()
    shown = []
    for run, index in zip((source, target), culprit(source, target, mismatch), strict=True):
        steps = [
            (
                step.instruction,
                wording.value(step.value, step.instruction.type) if step.value else "",
            )
            for step in run.steps
        ]
        shown.append(
            RunInWords(steps, run.path, wording.ending(run), None if index == -1 else index)
        )
    return Difference(mismatch.kind, wording.sentence(mismatch), inputs, wording.memory(), *shown)
