"""Picks the few steps of a run that mattered most to one function."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from passexplorer.analysis.authors import BETWEEN_STEPS, Authors
from passexplorer.analysis.dags.effects import largest_effects
from passexplorer.analysis.dags.record import dag_record, has_dags
from passexplorer.analysis.remark_phrases import VECTORISER, phrase_from_remarks
from passexplorer.analysis.step_effects import ALLOCATORS, KNOWN_EFFECTS, effect_on
from passexplorer.store.data import StepData
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording
from passexplorer.store.remarks import Remark
from passexplorer.store.schema import Kind

MOST_KEY_STEPS = 5
# The back end's steps come after those of the optimiser, and take none of their places.
_MOST_BACK_END_STEPS = 2
# Reading a step's effect takes the function's whole text, so only the likeliest steps are read.
_MOST_CANDIDATES = 36
_MOST_CANDIDATES_OF_A_PASS = 3
# A pass's second step tells less than its first, and its third less again.
_DISCOUNT_FOR_A_REPEAT = 0.3
# With more changes than there is room for, a step below this weight is not worth a row.
_LEAST_WEIGHT = 0.06


class KeyStep(NamedTuple):
    """A step, the name of its pass, and what it did to the function, with symbols as they are."""

    number: int
    name: str
    phrase: str
    is_back_end: bool = False


class _CandidateStep(NamedTuple):
    """A step that changed the function. A state is None where the function has no body."""

    step: StepData
    old: GlobalState | None
    new: GlobalState | None

    @property
    def guessed_weight(self) -> float:
        """A guess at the step's weight, from its pass and the function's sizes alone."""
        old, new = self.old, self.new
        if not old or not new or old.kind != new.kind or self.step.name in ALLOCATORS:
            return 10
        known = KNOWN_EFFECTS.get(self.step.name)
        growth = abs(new.instructions - old.instructions)
        share = growth / max(old.instructions, new.instructions, 1)
        if new.kind == Kind.MACHINE:
            return share / 4
        return share + (known.weight if known else 0)


def _candidates(run: Recording, function: str) -> list[_CandidateStep]:
    """Each step that changed a function, in order."""
    history, authors = run.history, run.cached(Authors)
    states = [state for key in history.entities_named(function) for state in history.life(key)[0]]
    states.sort(key=lambda state: state.version)
    # The function's last form after each step. Its name may pass from one global to another.
    forms: dict[int, GlobalState | None] = {}
    form = None
    for state in states:
        if state.version > run.data.last_version:
            break
        if state.is_defined and state.name == function:
            form = state
        elif form and form.entity == state.entity:
            form = None
        forms[authors.end(state.version)] = form
    candidates = []
    old = None
    for version, new in forms.items():
        number = authors.step(version)
        if number is not None and authors.name(version) != BETWEEN_STEPS and new is not old:
            candidates.append(_CandidateStep(run.data.step(number), old, new))
        old = new
    return candidates


def _likeliest(candidates: list[_CandidateStep]) -> list[_CandidateStep]:
    """The candidates that are worth reading: the most promising, and only a few of each pass."""
    taken = Counter[str]()
    likeliest = []
    for candidate in sorted(candidates, key=lambda candidate: -candidate.guessed_weight):
        taken[candidate.step.name] += 1
        if taken[candidate.step.name] <= _MOST_CANDIDATES_OF_A_PASS:
            likeliest.append(candidate)
    return likeliest[:_MOST_CANDIDATES]


def _heaviest(run: Recording, candidates: list[_CandidateStep], most: int) -> list[KeyStep]:
    """Up to `most` of the candidates that mattered most, in run order.

    If few steps changed the function, it has all those that touched its instructions.
    """
    has_room_for_all = len(candidates) <= most
    effects = [
        (effect_on(run.history, *candidate), candidate.step)
        for candidate in (candidates if has_room_for_all else _likeliest(candidates))
    ]
    repeats = Counter[str]()
    weights: dict[KeyStep, float] = {}
    for effect, step in sorted(effects, key=lambda pair: -pair[0].weight):
        key_step = KeyStep(step.number, step.name, effect.phrase)
        weights[key_step] = effect.weight * _DISCOUNT_FOR_A_REPEAT ** repeats[step.name]
        repeats[step.name] += 1
    heaviest = sorted(weights, key=lambda key_step: -weights[key_step])[:most]
    if has_room_for_all:
        return sorted([step for step in heaviest if weights[step]] or heaviest)
    return sorted([step for step in heaviest if weights[step] >= _LEAST_WEIGHT] or heaviest[:1])


def key_steps(run: Recording, function: str) -> list[KeyStep]:
    """The steps that mattered most to a function: the optimiser's, and then the back end's.

    Call it through `run.cached`.
    """
    if has_dags(run.data):
        phrases = largest_effects(run.cached(dag_record), MOST_KEY_STEPS)
        return [KeyStep(number, run.data.step(number).name, phrases[number]) for number in phrases]
    of_optimiser: list[_CandidateStep] = []
    of_back_end: list[_CandidateStep] = []
    for candidate in _candidates(run, function):
        is_machine_code = candidate.new is not None and candidate.new.kind == Kind.MACHINE
        is_after_optimiser = (
            run.data.generates_code and candidate.step.after > run.data.final_version
        )
        if is_machine_code or is_after_optimiser:
            of_back_end.append(candidate)
        else:
            of_optimiser.append(candidate)
    steps = _heaviest(run, of_optimiser, MOST_KEY_STEPS)
    room = _MOST_BACK_END_STEPS if steps else MOST_KEY_STEPS
    steps += [step._replace(is_back_end=True) for step in _heaviest(run, of_back_end, room)]
    return sorted(steps)


def with_remarks(run: Recording, function: str, remarks: Iterable[Remark]) -> list[KeyStep]:
    """A function's key steps, in the words of their remarks where those say more.

    The vectoriser's step is added if it has something to say, even that it did nothing.
    """
    by_step = defaultdict(list)
    for remark in remarks:
        if remark.function == function and remark.step is not None:
            by_step[remark.step].append(remark)
    steps = {step.number: step for step in run.cached(key_steps, function)}
    for number, of_step in by_step.items():
        name = run.data.step(number).name
        if number not in steps and name != VECTORISER:
            continue
        if phrase := phrase_from_remarks(name, of_step):
            is_back_end = number in steps and steps[number].is_back_end
            steps[number] = KeyStep(number, name, phrase, is_back_end)
    return sorted(steps.values())
