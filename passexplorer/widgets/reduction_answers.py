"""The answers to *Smallest IR* and *Fewest passes*. Each says what it has kept true."""

from collections.abc import Callable
from typing import NamedTuple

from passexplorer.errors import InputError
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.program import Program
from passexplorer.queries.bisection import Predicate
from passexplorer.queries.minimizing import minimize
from passexplorer.queries.reducing import reduce_program
from passexplorer.running.run import trace_of
from passexplorer.support import markup
from passexplorer.trace.snapshot import Snapshot
from passexplorer.trace.trace import Trace
from passexplorer.widgets.sought_text import SoughtText, presence_changes


class _ReductionGoal(NamedTuple):
    """What must stay true while a program or a pipeline is cut down."""

    settings: Settings
    # None means that the run must still fail.
    predicate: Predicate | None
    # The same, as a sentence for the user.
    description: str


def _goal_for(trace: Trace, sought: SoughtText, *, needs_same_pass: bool) -> _ReductionGoal:
    """Work out what a reduction must keep true. Raises `InputError` if the run lacks that.

    A run that failed has no IR at its end, so its failure is kept, whatever text is typed.
    Otherwise the text must be there at the end, or must have been there and have gone. With
    `needs_same_pass`, it must also be the same pass that brings it or removes it.
    """
    settings = trace.recording.runner.settings
    caveat = " Every step is switched on." if settings.skip else ""
    if not trace.recording.data.is_complete:
        settings = settings.replace(skip=frozenset())
        return _ReductionGoal(settings, None, f"It fails in the same way.{caveat}")
    if settings.skip or settings.codegen:
        settings = settings.replace(skip=frozenset(), codegen=None)
        trace = trace_of(trace.program, settings)
    lines = sought.lines_in(trace.recording)
    if not lines:
        raise InputError(f"The IR never has {sought}, so no pass adds or removes it.{caveat}")
    uses = sought.uses_among(lines)
    last_change = presence_changes(uses or lines)[-1]
    if last_change.is_present != sought.wants_present:
        verb = "has" if last_change.is_present else "lacks"
        raise InputError(
            f"The IR {verb} {sought} after the last pass, which is what counts here.{caveat}"
        )

    def still_holds(final: Snapshot) -> bool:
        new_lines = sought.lines_in(final.state.run)
        changes = presence_changes(sought.uses_among(new_lines) if uses else new_lines)
        if not changes or changes[-1].is_present != sought.wants_present:
            return False
        return not needs_same_pass or changes[-1].line.name == last_change.line.name

    if last_change.line.step is None:
        description = f"{sought} is in the input, and stays."
    else:
        subject = last_change.line.name if needs_same_pass else "It"
        verb = "adds" if sought.wants_present else "removes"
        description = f"{subject} still {verb} {sought}."
    return _ReductionGoal(settings, still_holds, description + caveat)


def smallest_program(
    trace: Trace, sought: SoughtText, on_improvement: Callable[[Program], None]
) -> tuple[str, Program | None]:
    """Cut a trace's program down. Returns the answer in HTML, and the smaller program if any.

    `on_improvement` is given each program that is smaller than the last.
    """
    goal = _goal_for(trace, sought, needs_same_pass=True)
    program = reduce_program(trace.program, goal.settings, goal.predicate, on_improvement)
    if program is None:
        return markup.heading("Not reduced.", "Whatever is taken out, the effect is lost."), None
    line_count = markup.counted(program.ir.count("\n"), "line")
    detail = f"{goal.description} The IR is now in Source."
    return markup.heading(f"Reduced to {line_count}.", detail), program


def fewest_passes(trace: Trace, sought: SoughtText) -> tuple[str, list[str]]:
    """Cut a trace's pipeline down. Returns the answer in HTML, and the shortest list found."""
    goal = _goal_for(trace, sought, needs_same_pass=False)
    passes = minimize(trace.program, predicate=goal.predicate, **goal.settings.arguments())
    title = f"Reduced to {', '.join(passes) or 'no pass at all'}."
    detail = f"{goal.description} It replaces {trace.recording.title}."
    return markup.heading(title, detail), passes
