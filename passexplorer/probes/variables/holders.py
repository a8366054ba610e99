"""Which values and registers hold the variables of a function, at one version of the user's run."""

from collections import defaultdict
from typing import NamedTuple

from passexplorer.analysis.authors import Authors
from passexplorer.analysis.symbols import in_words
from passexplorer.analysis.variables.changes import whole_log
from passexplorer.analysis.variables.fates import FollowedVariable
from passexplorer.analysis.variables.places import (
    ANY_INSTRUCTION,
    ValueMark,
    VariablePlace,
    marks_by_variable,
    places_of,
    records_by_variable,
)
from passexplorer.errors import InputError
from passexplorer.probes.variables.debug_run import debug_run, reading_debug_info
from passexplorer.runners.runner import RecordedRun


class HeldVariable(NamedTuple):
    """A variable that has a location, with its places and the marks of what holds it."""

    variable: FollowedVariable
    places: list[VariablePlace]
    marks: set[ValueMark]


def held_variables(
    run: RecordedRun, function: str, version: int, step: int | None = None
) -> list[HeldVariable]:
    """The variables that have a location in a function's code at a version.

    `step` is the last step that has run, which may be later than the one that made that version.
    Raises `InputError` if the variables are not known, or if debug information changes that code.
    """
    debug = debug_run(run)
    described = debug.described
    described_step = None if step is None else debug.described_step(step)
    if debug.is_repeat and described_step is not None:
        described_version: int | None = described.data.step(described_step).after
    else:
        described_version = debug.described_version(version)
    if described_version is None:
        raise _other_code_error(function)
    with reading_debug_info():
        log = described.cached(whole_log, function)
    # A step may log several versions of a function, and a stage is at the step's last.
    end = described.cached(Authors).end(described_version)
    count = sum(stage.moment.version <= end for stage in log.stages)
    return run.cached(_held_at_stage, function, version, count - 1) if count else []


def _other_code_error(function: str) -> InputError:
    """The error for a step at which debug information changes a function's code."""
    return InputError(
        f"With full debug information, {in_words(function)} is other code at this step. To see "
        "what holds its variables here, add -g (for rustc, -Cdebuginfo=2)."
    )


def _held_at_stage(run: RecordedRun, function: str, version: int, index: int) -> list[HeldVariable]:
    """The variables of one of the described run's stages, in the terms of the user's version."""
    debug = debug_run(run)
    log = debug.described.cached(whole_log, function)
    stage, match = log.stages[index], None
    if debug.is_repeat:
        match = debug.match(stage.listing, function, version)
        if match is None:
            raise _other_code_error(function)
    marks = marks_by_variable(log.catalogue, stage)
    held = []
    for number, records in records_by_variable(log.catalogue, stage).items():
        if number in log.catalogue.ambiguous and stage.listing.is_machine_code:
            continue
        own_marks = marks.get(number, set())
        if match:
            own_marks = {
                (match.ids.get(key, ANY_INSTRUCTION), match.names.get(spelling, spelling))
                for key, spelling in own_marks
                if key == ANY_INSTRUCTION or key in match.ids
            }
        places = places_of(stage, records, match.names if match else {})
        held.append(HeldVariable(FollowedVariable(log, number), places, own_marks))
    return held


def variables_in_registers(
    run: RecordedRun, function: str, version: int
) -> dict[str, tuple[str, ...]]:
    """The names of the variables that each register of a machine function holds at some time.

    Raises `InputError` if they are not known.
    """
    names: defaultdict[str, dict[str, None]] = defaultdict(dict)
    held = held_variables(run, function, version)
    for variable, places, _ in sorted(held, key=lambda item: item.variable.is_inlined):
        for kind, text in places:
            if kind == "register" and variable.declaration.name:
                # A piece of a variable has its bytes after the register.
                names[text.partition(" (")[0]][variable.declaration.name] = None
    return {register: tuple(variables) for register, variables in names.items()}
