"""What some steps take from a debugger: variables, and source lines to stop at."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from passexplorer.analysis.dags.record import has_dags
from passexplorer.analysis.source_files import LINES, SourceFiles
from passexplorer.analysis.variables.changes import ChangeLog, whole_log
from passexplorer.analysis.variables.fates import FollowedVariable, state_at, variables_in
from passexplorer.analysis.variables.lives import LifePoint, VariableState, life_of
from passexplorer.analysis.variables.lost_lines import lost_places
from passexplorer.analysis.variables.stages import (
    VariableMoment,
    listing_at,
    may_reveal_earlier_loss,
)
from passexplorer.diffs.diff import DebuggerLosses
from passexplorer.errors import InputError
from passexplorer.probes.variables.debug_run import DebugRun, known_debug_run, reading_debug_info
from passexplorer.probes.variables.tables import lines_in_words, loss_in_words
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.recording import Recording


class VariableLoss(NamedTuple):
    """A variable that some steps lost. `extent` is "" if they lost all of it, everywhere."""

    variable: FollowedVariable
    extent: str

    @property
    def label(self) -> str:
        """The variable's name and, if it is inlined, its function."""
        name = self.variable.declaration.name
        return f"{name} of {self.variable.declared_in}" if self.variable.is_inlined else name


def changed_functions(run: Recording, first: int, last: int, only: str | None) -> list[str]:
    """The functions that some steps changed or, in the back end, were given; or `only` one."""
    last_step = run.data.step(last)
    states = run.history.between(run.data.step(first).before, last_step.after)
    names = [state.name for state in states if state.is_defined]
    if last_step.scope == "machine":
        names += last_step.functions
    return [name for name in dict.fromkeys(names) if only in (None, name)]


def _log_across(run: Recording, function: str, first: int, last: int) -> ChangeLog:
    """A log of a function that covers some steps. In IR, their two ends are usually enough."""
    before, step = run.data.step(first).before, run.data.step(last)
    if not listing_at(run, function, step.after).is_machine_code:
        ends = [VariableMoment(before, None, ""), VariableMoment(step.after, last, step.name)]
        log = ChangeLog(run, function, ends)
        # What a new inlined copy has lost can only be told from the life of its original.
        if all(changes[0].moment == ends[0] for changes in log.changes.values()):
            return log
    return run.cached(whole_log, function)


def _loss_across(life: list[LifePoint], first: int, last: int) -> tuple[LifePoint, str] | None:
    """How a variable stands after some steps, and the extent of its loss; None without one."""
    steps = range(first, last + 1)
    points = [point for point in life if point.moment.step in steps]
    if not points:
        return None
    end = points[-1]
    if end.state is VariableState.LOST:
        return (end, "") if end.lost_at and end.lost_at.step in steps else None
    newly_lost = {line for point in points for line in point.newly_lost_lines}
    lines = tuple(line for line in end.lost_lines if line in newly_lost)
    return (end, loss_in_words(end, lines)) if lines else None


def _losses_in(run: Recording, function: str, first: int, last: int) -> Iterator[VariableLoss]:
    """Yield the variables of the user's files that some steps lost in one function."""
    log, files = _log_across(run, function, first, last), run.cached(SourceFiles)
    for variable in variables_in(log):
        steps = (change.moment.step for change in log.changes.get(variable.number, ()))
        is_changed = any(step is not None and first <= step <= last for step in steps)
        if is_changed and files.is_mine(variable.declaration.file.path):
            loss = _loss_across(life_of(run, log, variable.number), first, last)
            if loss and state_at(run, variable, loss[0]) is not VariableState.UNKNOWN:
                yield VariableLoss(variable, loss[1])


def lost_variables(debug: DebugRun, first: int, last: int, only: str | None) -> list[VariableLoss]:
    """The variables that some steps of the user's run lost: wholly first, and then in part.

    A function is left out if debug information makes it other code after them.
    """
    described_first, described_last = debug.described_step(first), debug.described_step(last)
    if described_first is None or described_last is None:
        return []
    losses: dict[tuple[int, str], VariableLoss] = {}
    with reading_debug_info():
        for function in changed_functions(debug.described, described_first, described_last, only):
            if debug.is_same_after(function, last):
                for loss in _losses_in(debug.described, function, described_first, described_last):
                    losses.setdefault((loss.variable.node, loss.extent), loss)
    return sorted(losses.values(), key=lambda loss: bool(loss.extent))


def note_on_cause(run: Recording, step: int) -> str:
    """A warning if a step may not be the cause of the losses that show at it; otherwise ""."""
    if may_reveal_earlier_loss(run.data.step(step).name):
        return "The loss shows here, but its cause may be an earlier step."
    return ""


def lost_lines(run: Recording, first: int, last: int, only: str | None) -> list[int]:
    """The source lines whose last instruction some steps took away, as places."""
    before, after = run.data.step(first).before, run.data.step(last).after
    if before == after or has_dags(run.data):
        return []
    return lost_places(run, changed_functions(run, first, last, only), before, after)


def places_in_words(run: Recording, places: list[int]) -> str:
    """Some source lines, as in "lines 3, 5 and line 9 of util.h"."""
    paths, phrases = run.cached(SourceFiles).paths, []
    for file in dict.fromkeys(place // LINES for place in places):
        lines = lines_in_words(tuple(place % LINES for place in places if place // LINES == file))
        phrases.append(f"{lines} of {PurePath(paths[file]).name}" if file else lines)
    return " and ".join(phrases)


def losses_of_step(run: RecordedRun, step: int, only: str | None) -> DebuggerLosses:
    """What a step lost, as far as that is known without compiling again."""
    variables: list[VariableLoss] = []
    sentences = []
    if debug := known_debug_run(run):
        try:
            variables = lost_variables(debug, step, step, only)
        except InputError as problem:
            sentences.append(f"Whether it loses a variable is not known. {problem}")
    for loss in variables:
        declared = f"{loss.label} (declared on line {loss.variable.declaration.line})"
        if loss.extent:
            sentences.append(f"Partly loses the variable {declared}: {loss.extent}.")
        else:
            sentences.append(f"Loses the variable {declared}.")
    if variables and (note := note_on_cause(run, step)):
        sentences.append(note)
    places = lost_lines(run, step, step, only)
    if places:
        sentences.append(f"Leaves no code for {places_in_words(run, places)}.")
    paths = run.cached(SourceFiles).paths
    return DebuggerLosses(
        list(dict.fromkeys(loss.variable.declaration.name for loss in variables)),
        [(paths[place // LINES], place % LINES) for place in places],
        sentences,
    )
