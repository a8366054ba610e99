"""How what LLVM knows of one value changes from step to step."""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.provenance import has_argument, keys_called
from passexplorer.errors import InputError, RunError
from passexplorer.ir.lent_names import arguments_of, local_at
from passexplorer.probes.facts import VALUE_COLUMNS, ValueFacts, describe_value, with_sigil
from passexplorer.probes.marks import marked_table
from passexplorer.probes.probe import probe
from passexplorer.probes.readable_ir import recording_first, why_not_analysed
from passexplorer.probes.value_facts import (
    FunctionFacts,
    ValueRef,
    facts_from_recording,
    facts_from_replay,
)
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.dump_coverage import is_from_log
from passexplorer.store.schema import Kind
from passexplorer.support.frames import frame
from passexplorer.support.markup import list_briefly
from passexplorer.tasks.progress import tick

# Starting a job takes about as long as reading and analysing so many instructions.
_INSTRUCTIONS_PER_JOB = 500
# A replay takes about as long as reading and analysing the input so many times.
_READINGS_PER_REPLAY = 2


class FactHistory(NamedTuple):
    """A value's facts after each step that changed them. The step is None for the input."""

    changes: list[tuple[int | None, ValueFacts]]
    # What a log left out of the IR behind these facts.
    omissions: tuple[str, ...]


class _Sighting(NamedTuple):
    """A value as it is after a step. `step=None` means in the input."""

    step: int | None
    ref: ValueRef


def _sightings(run: RecordedRun, function: str, key: int, argument: str) -> Iterator[_Sighting]:
    """The value in the input, and after each step that changed its function, where it is there.

    A large function has hundreds of versions, so none of them is decoded here.
    """
    history, data = run.history, run.data
    entities = history.entities_named(function)
    forms = (form for entity in entities for form in history.life(entity)[0])
    versions = {form.version for form in forms if form.kind == Kind.DEFINITION}
    steps = {data.step_that_made(version) for version in versions if version <= data.last_version}
    for step in sorted(steps, key=lambda number: -1 if number is None else number):
        state = ModuleState.initial(run) if step is None else ModuleState.after(run, step)
        for form in history.states(entities, state.version):
            if form.name != function or form.kind != Kind.DEFINITION:
                continue
            arguments = [item.spelling for item in arguments_of(history.header(form))]
            if key and (in_body := history.position(form, key)) is not None:
                yield _Sighting(step, ValueRef(state, form, len(arguments) + in_body))
            elif not key and argument in arguments:
                yield _Sighting(step, ValueRef(state, form, arguments.index(argument)))


def _ask_replays(run: RecordedRun, sightings: list[_Sighting]) -> dict[_Sighting, FunctionFacts]:
    """Returns each sighting's facts from replays, of which each looks at one value for a step.

    So it takes as many replays as the most sightings that any one step has.
    """
    by_step = defaultdict(list)
    for sighting in sightings:
        by_step[-1 if sighting.step is None else sighting.step].append(sighting)
    answers: dict[_Sighting, FunctionFacts] = {}
    for turn in range(max(map(len, by_step.values()), default=0)):
        in_this_replay = [group[turn] for _, group in sorted(by_step.items()) if turn < len(group)]
        facts = facts_from_replay(run, [sighting.ref for sighting in in_this_replay])
        answers.update(zip(in_this_replay, facts, strict=True))
    return answers


def _ask_recording(run: RecordedRun, sightings: list[_Sighting]) -> dict[_Sighting, FunctionFacts]:
    """Returns each sighting's facts from the recording.

    A sighting at which a log's IR cannot be read is left out. If all are, this raises `InputError`.
    """
    answers, problems = {}, []
    for sighting in sightings:
        tick()
        try:
            answers[sighting] = facts_from_recording(sighting.ref)
        except InputError as problem:
            if not is_from_log(run.data):
                raise
            problems.append(problem)
    if problems and not answers:
        raise problems[0]
    return answers


def _is_replay_quicker(run: RecordedRun, sightings: list[_Sighting]) -> bool:
    """Whether running the pipeline again should cost less than one job for each sighting."""
    work = sum(item.ref.function.instructions + _INSTRUCTIONS_PER_JOB for item in sightings)
    input_size = sum(item.instructions for item in ModuleState.initial(run).globals)
    return work > _READINGS_PER_REPLAY * (input_size + 2 * _INSTRUCTIONS_PER_JOB)


def _facts_of_sightings(
    run: RecordedRun, sightings: list[_Sighting]
) -> dict[_Sighting, FunctionFacts]:
    """Ask LLVM for each sighting's facts, from the recording or by a replay if that is quicker."""
    if run.runner.can(Need.SAME_RUN) and _is_replay_quicker(run, sightings):
        # The recording still answers if the compiler or a plugin has changed since.
        with contextlib.suppress(RunError):
            return _ask_replays(run, sightings)
    return recording_first(
        run, lambda: _ask_recording(run, sightings), lambda: _ask_replays(run, sightings)
    )


def _changes(
    sightings: list[_Sighting], answers: dict[_Sighting, FunctionFacts]
) -> Iterator[tuple[int | None, ValueFacts]]:
    """The sightings of one value at which its facts differ from those at the one before."""
    previous = None
    for sighting in filter(answers.__contains__, sightings):
        state, function, position = sighting.ref
        facts = answers[sighting].values[0]
        # Decoding a version is slow, and only a change or a clobber needs it.
        cells = [facts.get(name) for name in VALUE_COLUMNS]
        if "clobber" not in facts and cells == previous:
            continue
        value_at = functools.partial(local_at, state.history.listing(function))
        described = describe_value(position, facts, value_at)
        if described.cells(VALUE_COLUMNS) != previous:
            previous = described.cells(VALUE_COLUMNS)
            yield sighting.step, described


@probe("Following the value", lambda run, _: why_not_analysed(run, None))
def fact_history(
    run: RecordedRun, function: str, keys: tuple[int, ...], argument: str
) -> FactHistory:
    """The changes to the facts of each instruction with one of some identities, in turn.

    The identity 0 stands for the function's `argument`, such as "%x".
    """
    lives = [list(_sightings(run, function, key, argument)) for key in keys]
    sightings = [sighting for life in lives for sighting in life]
    answers = _facts_of_sightings(run, sightings)
    omissions = dict.fromkeys(clause for item in answers.values() for clause in item.omissions)
    if unread := [str(item.step or 0) for item in sightings if item not in answers]:
        gap = f"the IR cannot be read after step {list_briefly(unread)}, so a change may show late"
        omissions[gap] = None
    changes = [change for life in lives for change in _changes(life, answers)]
    return FactHistory(changes, tuple(omissions))


def table(run: RecordedRun, function: str, value: str, version: int | None) -> pd.DataFrame:
    """A row for each step that changed the facts of a value, named as it is at a version."""
    if has_argument(run, function, with_sigil(value)):
        history = fact_history(run, function, (0,), with_sigil(value))
    else:
        history = fact_history(run, function, run.cached(keys_called, function, value, version), "")
    rows = []
    for step, item in history.changes:
        name = None if step is None else run.data.step(step).name
        rows.append((step, name, *item.cells(VALUE_COLUMNS), item.value.text))
    columns = {"step": "Int64", "name": str, **VALUE_COLUMNS, "text": str}
    return marked_table(frame(rows, columns), run, history.omissions)
