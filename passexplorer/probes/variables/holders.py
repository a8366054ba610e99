"""Which values and registers hold the variables of a function, at one version of the user's run."""

from collections import defaultdict
from typing import NamedTuple

from passexplorer.analysis.authors import Authors
from passexplorer.analysis.symbols import in_words
from passexplorer.analysis.variables.catalogue import VariableCatalogue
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
from passexplorer.analysis.variables.stages import (
    FunctionStage,
    StageReader,
    listing_at,
    moments_of,
)
from passexplorer.errors import InputError
from passexplorer.probes.variables.debug_run import debug_run, reading_debug_info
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


def _machine_stage_at(
    described: RecordedRun, function: str, version: int
) -> tuple[VariableCatalogue, FunctionStage]:
    """A machine function's stage at a version. Of the IR before it, only the last is read."""
    end = described.cached(Authors).end(version)
    moments = [moment for moment in moments_of(described, function) if moment.version <= end]
    if not moments:
        raise _other_code_error(function)
    first = len(moments) - 1
    while first and listing_at(described, function, moments[first].version).is_machine_code:
        first -= 1
    reader = StageReader(described, function)
    with reading_debug_info():
        *_, stage = reader.stages(moments[first:])
    return reader.catalogue, stage


def variables_in_registers(
    run: RecordedRun, function: str, version: int
) -> dict[str, tuple[str, ...]]:
    """The names of the variables that each virtual register of a function holds at some time.

    Raises `InputError` if they are not known.
    """
    debug = debug_run_of_function(run, function)
    described_version = debug.described_version(version)
    if described_version is None:
        raise _other_code_error(function)
    catalogue, stage = _machine_stage_at(debug.described, function, described_version)
    spellings = {}
    if debug.is_repeat:
        match = debug.match(stage.listing, function, version)
        if match is None:
            raise _other_code_error(function)
        spellings = match.names
    records, copies = records_by_variable(catalogue, stage), copies_by_variable(catalogue, stage)
    names: defaultdict[str, dict[str, None]] = defaultdict(dict)
    # The function's own variables come before those of inlined code.
    for number in sorted(records, key=lambda number: bool(catalogue.variables[number].calls)):
        name = catalogue.nodes.declaration(catalogue.variables[number].node).name
        if not name or number in catalogue.ambiguous:
            continue
        places = places_of(stage, records[number], {})
        # A piece of a variable has its bytes after the register.
        registers = [text.partition(" (")[0] for kind, text in places if kind == "register"]
        for register in [*registers, *copies.get(number, ())]:
            if register.startswith("%"):
                names[spellings.get(register, register)][name] = None
    return {register: tuple(variables) for register, variables in names.items()}
