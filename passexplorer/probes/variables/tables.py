"""The tables of `Trace.variables`: what became of each variable, and the life of one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from passexplorer.analysis.source_files import is_ir
from passexplorer.analysis.symbols import in_words
from passexplorer.analysis.variables import fates
from passexplorer.analysis.variables.fates import FollowedVariable
from passexplorer.analysis.variables.lives import (
    LifePoint,
    VariableState,
    life_of,
    stretches_of,
    subprograms_of_functions,
)
from passexplorer.analysis.variables.places import (
    VariablePlace,
    bytes_in_words,
    places_of,
    ranges_in_words,
    records_by_variable,
)
from passexplorer.analysis.variables.stages import (
    FunctionStage,
    VariableMoment,
    may_reveal_earlier_loss,
)
from passexplorer.errors import InputError, did_you_mean
from passexplorer.probes.variables.debug_run import DebugRun, debug_run, reading_debug_info
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.frames import frame, with_notes
from passexplorer.support.garbage import fewer_collections
from passexplorer.support.markup import list_briefly
from passexplorer.tasks.progress import progress

_FATE_COLUMNS = {
    **{"variable": str, "line": "Int64", "state": str, "lost_at": "Int64", "lost_by": str},
    **{"lost": str, "readable_lines": object, "lost_lines": object, "declared_in": str},
    **{"inlined_at": str, "function": str, "file": str},
    "cause_may_be_earlier": bool,
}
_LIFE_COLUMNS = {
    **{"step": "Int64", "name": str, "state": str, "event": str, "kind": str, "location": str},
    **{"readable_lines": object, "lost_lines": object, "line": "Int64", "inlined_at": str},
    "function": str,
}
_NO_DWARF = (
    "This trace has no DWARF that can be read, so the last states are those of its machine code. "
    "Writing the debug information may lose more."
)


class VariableFate(NamedTuple):
    """A variable, and how it stands at the end of the run."""

    variable: FollowedVariable
    point: LifePoint


class LifeRow(NamedTuple):
    """How a variable stands after one step. `event` is "" if that changed nothing for it."""

    variable: FollowedVariable
    point: LifePoint
    event: str
    places: list[VariablePlace]


def lines_in_words(lines: tuple[int, ...]) -> str:
    """Some sorted line numbers, as in "lines 3, 6-8"."""
    return f"{'line' if len(lines) == 1 else 'lines'} {ranges_in_words(lines)}"


def _lost_bytes_in_words(point: LifePoint, lines: tuple[int, ...]) -> str:
    """The bytes that a variable lacks on some lines, and a space; "" if it lacks them all."""
    if point.lost_bytes > 0:
        return f"{bytes_in_words(point.lost_bytes)} "
    # The mask is negative if one line lacks all the bytes. Other lines may still have a part.
    return "" if set(lines).isdisjoint(point.readable_lines) else "some or all bytes "


def loss_in_words(point: LifePoint, lines: tuple[int, ...]) -> str:
    """What a variable that is partly lost lacks on some lines, as in "bytes 0-3 on line 7"."""
    return f"{_lost_bytes_in_words(point, lines)}on {lines_in_words(lines)}"


def what_is_lost(point: LifePoint) -> str | None:
    """What a variable lacks, in words; None if it lacks nothing."""
    if point.state is not VariableState.PARTLY_LOST:
        return "everywhere" if point.state is VariableState.LOST else None
    lines_by_pass: dict[str, tuple[int, ...]] = {}
    losses = zip(point.lost_lines_at, point.lost_lines, strict=True)
    for moment, line in sorted(losses, key=lambda loss: loss[0].order):
        lines_by_pass[moment.name] = tuple(sorted((*lines_by_pass.get(moment.name, ()), line)))
    if len(lines_by_pass) == 1:
        return loss_in_words(point, point.lost_lines)
    parts = [f"{lines_in_words(lines)} ({name})" for name, lines in lines_by_pass.items()]
    return f"{_lost_bytes_in_words(point, point.lost_lines)}on {'; '.join(parts)}"


def _require_debug_info(debug: DebugRun, function: str) -> None:
    """Raise `InputError` unless the described run has a function, with its variables."""
    described = debug.described
    if not described.history.entities_named(function):
        raise InputError(
            f"With full debug information, the compiler makes no function {in_words(function)}. "
            "Record the command with that, and ask about one of its functions."
        )
    if (
        function not in described.cached(subprograms_of_functions)
        and not described.data.starts_from_mir
    ):
        raise InputError(
            f"{in_words(function)} has no debug information, so it names no variables."
        )


def _followed(run: RecordedRun, function: str) -> list[FollowedVariable]:
    """The variables that belong to a function. Call it through `run.cached`."""
    debug = debug_run(run)
    _require_debug_info(debug, function)
    with progress("Following the variables"), reading_debug_info():
        return fates.variables_of(debug.described, function)


def notes_on(debug: DebugRun, function: str, variables: list[FollowedVariable]) -> list[str]:
    """What the user must know to trust an answer about some variables of a function."""
    logs = list(dict.fromkeys(variable.log for variable in variables))
    names = dict.fromkeys([function, *(log.function for log in logs)])
    with progress("Checking that the code is the same"), fewer_collections():
        differences = {name: note for name in names if (note := debug.note_on_code(name))}
    notes = list(differences.values())[:1]
    if others := list(differences)[1:]:
        notes.append(f"It also changes the code of {in_words(list_briefly(others))} at some steps.")
    if any(log.stages[-1].listing.is_machine_code and not log.emission for log in logs):
        notes.append(_NO_DWARF)
    ambiguous = [v.declaration.name for v in variables if v.number in v.log.catalogue.ambiguous]
    if ambiguous:
        notes.append(
            "Machine code gives only a variable's name, and one scope has several that are called "
            f"{list_briefly(ambiguous)}. So their state is unknown from instruction selection on."
        )
    if note := _note_on_blame(debug, variables):
        notes.append(note)
    return notes


def _note_on_blame(debug: DebugRun, variables: list[FollowedVariable]) -> str:
    """A warning if any of some variables is lost at a step that may not be the cause; or ""."""
    names, passes = [], []
    for variable in variables:
        point = debug.described.cached(fates.fate_of, variable)
        for moment in (point.lost_at, *point.lost_lines_at):
            if moment and may_reveal_earlier_loss(moment.name):
                names.append(variable.declaration.name)
                passes.append(moment.name)
    if not names:
        return ""
    return (
        f"The loss of {list_briefly(names)} shows at {list_briefly(passes)}, but its cause may be "
        "an earlier step, such as the register allocator."
    )


def fates_of(run: RecordedRun, function: str) -> list[VariableFate]:
    """What became of each of a function's variables. Call it through `run.cached`."""
    variables = run.cached(_followed, function)
    described = debug_run(run).described
    with progress("Following the variables"), reading_debug_info(), fewer_collections():
        return [
            VariableFate(variable, described.cached(fates.fate_of, variable))
            for variable in variables
        ]


def fates_table(run: RecordedRun, function: str) -> pd.DataFrame:
    """A row for each of a function's variables."""
    debug, rows = debug_run(run), []
    for variable, point in run.cached(fates_of, function):
        declaration, lost_at = variable.declaration, point.lost_at
        rows.append(
            (
                *(declaration.name, declaration.line or None, point.state.value),
                debug.own_step(lost_at.step) if lost_at else None,
                lost_at.name if lost_at else None,
                *(what_is_lost(point), point.readable_lines, point.lost_lines),
                *(variable.declared_in, variable.inlined_at, variable.log.function),
                *(declaration.file.path, bool(lost_at and may_reveal_earlier_loss(lost_at.name))),
            )
        )
    notes = notes_on(debug, function, run.cached(_followed, function))
    return with_notes(frame(rows, _FATE_COLUMNS), notes)


def _event_between(earlier: LifeRow | None, row: LifeRow) -> str:
    """What a step did to a variable, in words, given the row before it and its own."""
    point = row.point
    if earlier is None:
        return "declared" if point.state is not VariableState.LOST else "has no location"
    was = earlier.point
    if point.state is VariableState.LOST and was.state is not VariableState.LOST:
        return "lost"
    if point.state is VariableState.PARTLY_LOST and point.newly_lost_lines:
        return f"lost {loss_in_words(point, point.newly_lost_lines)}"
    if row.variable != earlier.variable:
        return "inlined"
    if point.state in (VariableState.AVAILABLE, VariableState.PARTLY_LOST):
        regained = (
            set(was.lost_lines).difference(point.lost_lines).intersection(point.readable_lines)
        )
        if regained:
            return f"regained on {lines_in_words(tuple(sorted(regained)))}"
        if was.state is VariableState.LOST:
            return "regained"
    elif point.state is not was.state:
        return {VariableState.NO_CODE: "no code left"}.get(point.state, point.state.value)
    return "moved" if row.places != earlier.places else ""


def _names_in_users_run(debug: DebugRun, function: str, stage: FunctionStage) -> dict[str, str]:
    """How the user's run spells the values that the described run has at a stage."""
    step = debug.own_step(stage.moment.step)
    if not debug.is_repeat or (step is None and stage.moment.step is not None):
        return {}
    version = 1 if step is None else debug.run.data.step(step).after
    match = debug.match(stage.listing, function, version)
    return match.names if match else {}


def _places_at(
    debug: DebugRun, variable: FollowedVariable, stage: FunctionStage
) -> list[VariablePlace]:
    """Where a variable is at a stage."""
    records = records_by_variable(variable.log.catalogue, stage, variable.number)
    own_records = records.get(variable.number, [])
    names = _names_in_users_run(debug, variable.log.function, stage) if own_records else {}
    return places_of(stage, own_records, names)


def _life_rows(debug: DebugRun, followed: FollowedVariable) -> Iterator[LifeRow]:
    """Yield a row for each step that changed the code that a variable is in."""
    described = debug.described
    points = {point.moment: point for point in life_of(described, *followed)}
    stretches = [stretch for stretch in stretches_of(described, *followed) if stretch.changes]
    earlier = None
    for stretch, next_stretch in zip(stretches, [*stretches[1:], None], strict=False):
        variable, log = FollowedVariable(stretch.log, stretch.variable), stretch.log
        stages = [(stage.moment, stage) for stage in log.stages]
        if log.emission:
            stages.append((log.emission, log.stages[-1]))
        for moment, stage in stages:
            if next_stretch and moment.order >= next_stretch.changes[0].moment.order:
                break
            if moment.order < stretch.changes[0].moment.order:
                continue
            if moment in points:
                point = points[moment]
            else:
                assert earlier
                point = earlier.point._replace(moment=moment, newly_lost_lines=())
            point = point._replace(state=fates.state_at(described, variable, point))
            if point.state is VariableState.UNKNOWN:
                point = LifePoint(moment, point.state)
            has_place = point.state in (VariableState.AVAILABLE, VariableState.PARTLY_LOST)
            row = LifeRow(
                variable, point, "", _places_at(debug, variable, stage) if has_place else []
            )
            earlier = row._replace(event=_event_between(earlier, row))
            yield earlier


def life_rows(debug: DebugRun, variables: list[FollowedVariable]) -> list[LifeRow]:
    """The lives of some variables, in turn. What copies have in common is given once."""
    rows: dict[tuple[FollowedVariable, VariableMoment], LifeRow] = {}
    with progress("Following the variable"), reading_debug_info():
        for variable in variables:
            for row in _life_rows(debug, variable):
                # A step that only the described run has, and that did nothing, is not worth a row.
                moment = row.point.moment
                if row.event or moment.step is None or debug.own_step(moment.step) is not None:
                    rows.setdefault((row.variable, moment), row)
    return list(rows.values())


def _variables_named(
    run: RecordedRun, function: str, name: str, line: int | None
) -> list[FollowedVariable]:
    """The variables that a user means. The function's own come before those inlined into it."""
    variables = run.cached(_followed, function)
    named = [variable for variable in variables if variable.declaration.name == name]
    if not named:
        names = [variable.declaration.name for variable in variables]
        choices = f"It has {list_briefly(names)}." if names else "It has none."
        raise InputError(
            f"{in_words(function)} has no variable {name!r}.{did_you_mean(name, names)} {choices}"
        )
    if line is not None:
        lines = tuple(sorted({variable.declaration.line for variable in named}))
        if line not in lines:
            raise InputError(f"{name} is declared on {lines_in_words(lines)}, not on line {line}.")
        return [variable for variable in named if variable.declaration.line == line]
    subprogram = debug_run(run).described.cached(subprograms_of_functions).get(function)
    return [
        variable for variable in named if variable.declaration.subprogram == subprogram
    ] or named


def life_table(run: RecordedRun, function: str, name: str, line: int | None) -> pd.DataFrame:
    """A row for each step in the life of each variable of a function that has a name."""
    debug, variables = debug_run(run), _variables_named(run, function, str(name), line)
    rows = [
        (
            *(debug.own_step(point.moment.step), point.moment.name, point.state.value),
            event or None,
            ", ".join(dict.fromkeys(place.kind for place in places)) or None,
            ", ".join(place.text for place in places) or None,
            *(point.readable_lines, point.lost_lines, variable.declaration.line or None),
            *(variable.inlined_at, variable.log.function),
        )
        for variable, point, event, places in life_rows(debug, variables)
    ]
    return with_notes(frame(rows, _LIFE_COLUMNS), notes_on(debug, function, variables))


def pointer_to_variables(run: RecordedRun, function: str, typed: str) -> str:
    """A sentence for `history` of what may be the name of a source's variable; otherwise ""."""
    name = typed.strip().removeprefix("%").removesuffix(".addr")
    if not name.isidentifier() or debug_run.why_not(run, None):
        return ""
    if is_ir(run.data.language):
        is_in_source = f'!DILocalVariable(name: "{name}"' in run.data.source
    else:
        texts = [
            run.data.source,
            *(text.decode(errors="replace") for _, text in run.data.compiled_files),
        ]
        is_in_source = any(re.search(rf"\b{name}\b", text) for text in texts if name in text)
    if not is_in_source:
        return ""
    return (
        f"history follows one instruction. To follow a variable {name} of the source, through all "
        f"the values that hold it, use trace.variables({function!r}, {name!r})."
    )
