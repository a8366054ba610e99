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
from passexplorer.analysis.variables.register_copies import copies_by_variable
from passexplorer.errors import InputError
from passexplorer.probes.variables.debug_run import (
    DebugRun,
    debug_run,
    reading_debug_info,
)
from passexplorer.probes.variables.one_function import debug_run_of_function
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
    index = _index_of_stage(debug_run(run), function, version, step)
    return [] if index is None else run.cached(_held_at_stage, function, version, index)


def _index_of_stage(debug: DebugRun, function: str, version: int, step: int | None) -> int | None:
    """Which of a function's described stages stands at a version; None if it has none yet."""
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
    return count - 1 if count else None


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
    """The names of the variables that each virtual register of a function holds at some time.

    Raises `InputError` if they are not known.
    """
    debug = debug_run_of_function(run, function)
    index = _index_of_stage(debug, function, version, None)
    if index is None:
        return {}
    log = debug.described.cached(whole_log, function)
    stage, spellings = log.stages[index], {}
    if debug.is_repeat:
        match = debug.match(stage.listing, function, version)
        if match is None:
            raise _other_code_error(function)
        spellings = match.names
    records, copies = (
        records_by_variable(log.catalogue, stage),
        copies_by_variable(log.catalogue, stage),
    )
    variables = {number: FollowedVariable(log, number) for number in records}
    names: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for number in sorted(variables, key=lambda number: variables[number].is_inlined):
        name = variables[number].declaration.name
        if not name or number in log.catalogue.ambiguous:
            continue
        places = places_of(stage, records[number], {})
        # A piece of a variable has its bytes after the register.
        registers = [text.partition(" (")[0] for kind, text in places if kind == "register"]
        for register in [*registers, *copies.get(number, ())]:
            if register.startswith("%"):
                names[spellings.get(register, register)][name] = None
    return {register: tuple(held) for register, held in names.items()}
