"""The answers to *Smallest IR* and *Fewest passes*. Each says what it has kept true."""

import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from passexplorer.analysis.search import Appearance
from passexplorer.errors import Error, InputError
from passexplorer.programs.program import Program
from passexplorer.queries.minimizing import minimize, why_not_minimize
from passexplorer.queries.reducing import reduce_program
from passexplorer.queries.subjects import (
    ReductionSubject,
    note_on_stand_in,
    subject_of,
    why_not_reduce,
)
from passexplorer.runners.runner import RecordedRun
from passexplorer.running.run import trace_of
from passexplorer.support import markup
from passexplorer.trace.snapshot import Snapshot
from passexplorer.trace.trace import Trace
from passexplorer.widgets.optimiser_steps import count_optimiser_steps
from passexplorer.widgets.sought_text import SoughtText, presence_changes
from passexplorer.widgets.state import State


class ReductionAnswer(NamedTuple):
    """What a reduction found, and how to show that in the Explorer."""

    html: str
    # Turns the Explorer's state into that of the result. None if nothing could be taken out.
    open_result: Callable[[State], State] | None


def _lines_in_optimiser(sought: SoughtText, run: RecordedRun) -> list[Appearance]:
    """The lines that gain or lose the text before the back end begins."""
    end = count_optimiser_steps(run.data)
    return [line for line in sought.lines_in(run) if line.step is None or line.step < end]


def _goal_for(
    trace: Trace, sought: SoughtText, *, needs_same_pass: bool
) -> tuple[ReductionSubject, str]:
    """Work out what to cut down and what must stay true of it, and a sentence that says the latter.

    A run that failed has no IR at its end, so its failure is kept, whatever text is typed.
    Otherwise the text must be there at the end, or must have been there and have gone. With
    `needs_same_pass`, it must also be the same pass that brings it or removes it. Raises
    `InputError` if that is not so in the trace.
    """
    run = trace.recording
    if reason := why_not_reduce(run):
        raise InputError(reason)
    caveat = " Every step is switched on." if run.data.switched_off else ""
    if not run.data.is_complete:
        return subject_of(trace, None, None, {"skip": ()}), f"It fails in the same way.{caveat}"
    if run.data.switched_off:
        trace = trace_of(trace.program, run.runner.settings.replace(skip=frozenset(), codegen=None))
    lines = _lines_in_optimiser(sought, trace.recording)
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
        """Whether the text still ends up present or absent as sought, by the same pass if asked."""
        new_lines = _lines_in_optimiser(sought, final.state.run)
        changes = presence_changes(sought.uses_among(new_lines) if uses else new_lines)
        if not changes or changes[-1].is_present != sought.wants_present:
            return False
        return not needs_same_pass or changes[-1].line.name == last_change.line.name

    if last_change.line.step is None:
        description = f"{sought} is in the input, and stays."
    else:
        culprit = last_change.line.name if needs_same_pass else "It"
        verb = "adds" if sought.wants_present else "removes"
        description = f"{culprit} still {verb} {sought}."
    return subject_of(trace, None, still_holds, {"codegen": False}), description + caveat


@contextlib.contextmanager
def _errors_with_note(note: str) -> Iterator[None]:
    """Add a note to the message of any of our errors that a block raises."""
    try:
        yield
    except Error as problem:
        if not note:
            raise
        raise InputError(f"{problem} {note}") from problem


def _answer_html(title: str, detail: str, note: str) -> str:
    return markup.heading(title, detail) + (markup.note(note) if note else "")


def smallest_program(
    trace: Trace, sought: SoughtText, on_improvement: Callable[[Program], None]
) -> ReductionAnswer:
    """Cut a trace's program down. `on_improvement` is given each program that is smaller."""
    subject, description = _goal_for(trace, sought, needs_same_pass=True)
    note = note_on_stand_in(trace.recording, subject.settings)
    with _errors_with_note(note):
        program = reduce_program(*subject, on_improvement)
    if program is None:
        detail = "Whatever is taken out, the effect is lost."
        return ReductionAnswer(_answer_html("Not reduced.", detail, note), None)

    def open_result(state: State) -> State:
        state = state.with_program(program)
        return state.with_settings(subject.settings) if note else state

    line_count = markup.counted(program.ir.count("\n"), "line")
    detail = f"{description} The IR is now in Source."
    return ReductionAnswer(_answer_html(f"Reduced to {line_count}.", detail, note), open_result)


def fewest_passes(trace: Trace, sought: SoughtText) -> ReductionAnswer:
    """Cut a trace's pipeline down, to a list that loses the effect without any of its passes."""
    if reason := why_not_minimize(trace.recording):
        raise InputError(reason)
    subject, description = _goal_for(trace, sought, needs_same_pass=False)
    note = note_on_stand_in(trace.recording, subject.settings)
    with _errors_with_note(note):
        arguments = subject.settings.arguments()
        passes = minimize(subject.program, predicate=subject.predicate, **arguments)

    def open_result(state: State) -> State:
        """The state that runs the minimised pipeline, with no step switched off."""
        if note:
            state = state.with_program(subject.program).with_settings(subject.settings)
        return state.with_every_step().with_arguments(pipeline=passes)

    title = f"Reduced to {', '.join(passes) or 'no pass at all'}."
    detail = f"{description} It replaces {trace.recording.title}."
    return ReductionAnswer(_answer_html(title, detail, note), open_result)
