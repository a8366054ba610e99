"""The Ask panel's *Smallest IR* and *Fewest passes*. Each answer says what it has kept."""

from collections.abc import Callable
from typing import NamedTuple

from passexplorer.errors import InputError
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.program import Program
from passexplorer.queries.bisection import Predicate
from passexplorer.queries.minimizing import minimize
from passexplorer.queries.reducing import reduce_program
from passexplorer.runners.replays import execution_of
from passexplorer.running.run import trace_of
from passexplorer.support import markup
from passexplorer.trace.snapshot import Snapshot
from passexplorer.trace.trace import Trace
from passexplorer.widgets.sought import Sought, crossings_of


class _Goal(NamedTuple):
    """What is kept while something is cut down."""

    settings: Settings
    # None for the run's failure.
    predicate: Predicate | None
    # The same in words, as a sentence.
    kept: str


def _goal(trace: Trace, settings: Settings, sought: Sought, *, keeps_pass: bool) -> _Goal:
    """A run that failed has no IR at its end, so its failure is kept, whatever text is typed.

    Otherwise the text must be there at the end, or must have been there and have gone. With
    `keeps_pass`, it must also be the same pass that brings it or removes it.
    """
    every_step = " Every step is switched on." if settings.skip else ""
    if not trace.recording.data.is_complete:
        return _Goal(
            settings.replace(skip=frozenset()), None, f"It fails in the same way.{every_step}"
        )
    if settings.skip or settings.codegen:
        settings = settings.replace(skip=frozenset(), codegen=None)
        trace = trace_of(trace.program, settings)
    lines = sought.lines(trace.recording)
    if not lines:
        raise InputError(f"The IR never has {sought}, so no pass adds or removes it.{every_step}")
    counts_uses = bool(sought.uses(lines))
    last = crossings_of(sought.uses(lines) if counts_uses else lines)[-1]
    if last.is_there != sought.is_there:
        has = "has" if last.is_there else "lacks"
        raise InputError(
            f"The IR {has} {sought} after the last pass, which is what counts here.{every_step}"
        )

    def holds(final: Snapshot) -> bool:
        lines = sought.lines(final.state.run)
        crossings = crossings_of(sought.uses(lines) if counts_uses else lines)
        if not crossings or crossings[-1].is_there != sought.is_there:
            return False
        return not keeps_pass or crossings[-1].line.name == last.line.name

    if last.line.step is None:
        kept = f"{sought} is in the input, and stays."
    else:
        who = last.line.name if keeps_pass else "It"
        kept = f"{who} still {'adds' if sought.is_there else 'removes'} {sought}."
    return _Goal(settings, holds, kept + every_step)


def smallest_program(
    trace: Trace, sought: Sought, better: Callable[[Program], None]
) -> tuple[str, Program | None]:
    """The answer in HTML, and the smaller program, or None if nothing can be taken out.

    `better` is given each program that is smaller than the last.
    """
    runner = trace.recording.runner
    goal = _goal(trace, runner.settings, sought, keeps_pass=True)
    program = reduce_program(runner.program, goal.settings, goal.predicate, better)
    if program is None:
        return markup.heading("Not reduced.", "Whatever is taken out, the effect is lost."), None
    lines = markup.counted(program.ir.count("\n"), "line")
    detail = f"{goal.kept} The IR is now in Source."
    return markup.heading(f"Reduced to {lines}.", detail), program


def fewest_passes(trace: Trace, sought: Sought) -> tuple[str, list[str]]:
    """The answer in HTML, and the shortest list of passes that was found."""
    run = execution_of(trace.recording)
    goal = _goal(trace, run.settings, sought, keeps_pass=False)
    passes = minimize(run.program, predicate=goal.predicate, **goal.settings.arguments())
    title = f"Reduced to {', '.join(passes) or 'no pass at all'}."
    return markup.heading(title, f"{goal.kept} It replaces {trace.recording.title}."), passes
