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


def held_variables(run: RecordedRun, function: str, version: int) -> list[HeldVariable]:
    """The variables that have a location in a function's code at a version.

    Raises `InputError` if they are not known, or if debug information changes that code.
    """
    debug = debug_run(run)
    match = debug.match_at(function, version) if debug.is_repeat else None
    described_version = debug.described_version(version)
    if described_version is None or (debug.is_repeat and match is None):
        raise InputError(
            f"With full debug information, {in_words(function)} is other code at this step. To see "
            "what holds its variables here, add -g (for rustc, -Cdebuginfo=2)."
        )
    with reading_debug_info():
        log = debug.described.cached(whole_log, function)
    # A step may log several versions of a function, and a stage is at the step's last.
    end = debug.described.cached(Authors).end(described_version)
    stages = [stage for stage in log.stages if stage.moment.version <= end]
    if not stages:
        return []
    marks = marks_by_variable(log.catalogue, stages[-1])
    held = []
    for number, records in records_by_variable(log.catalogue, stages[-1]).items():
        if number in log.catalogue.ambiguous and stages[-1].listing.is_machine_code:
            continue
        own_marks = marks.get(number, set())
        if match:
            own_marks = {
                (match.ids.get(key, ANY_INSTRUCTION), match.names.get(spelling, spelling))
                for key, spelling in own_marks
                if key == ANY_INSTRUCTION or key in match.ids
            }
        places = places_of(stages[-1], records, match.names if match else {})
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
