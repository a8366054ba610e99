"""The answers to *Smallest IR* and *Fewest passes*. Each says what it has preserved."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence

from passexplorer.errors import Error, InputError
from passexplorer.pipeline import syntax
from passexplorer.programs.program import Program
from passexplorer.queries.minimizing import minimize
from passexplorer.queries.reducing import reduce_program
from passexplorer.queries.subjects import note_on_stand_in
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.markup import counted
from passexplorer.trace.trace import Trace
from passexplorer.viewer.protocol import ColumnKind
from passexplorer.widgets.reduction_goals import goal_for
from passexplorer.widgets.replies import AnswerRow, Reply, SelectStep, TryChange, answer_table
from passexplorer.widgets.session_view import ShownRun
from passexplorer.widgets.sought_text import SoughtText
from passexplorer.widgets.state import State

_PASS_KINDS: dict[str, ColumnKind] = {"order": "step", "pass": "name"}


@contextlib.contextmanager
def _errors_with_note(note: str) -> Iterator[None]:
    """Add a note to the message of any of our errors that a block raises."""
    try:
        yield
    except Error as problem:
        if not note:
            raise
        raise InputError(f"{problem} {note}") from problem


def _size_cells(name: str, program: Program) -> tuple[str, int]:
    return name, program.ir.count("\n")


def smallest_program(
    trace: Trace, sought: SoughtText, add_to_menu: Callable[[Program], None]
) -> Reply:
    """Cut a trace's program down, and open the result.

    If the work is cut short, `add_to_menu` is given the smallest program so far.
    """
    subject, description, _ = goal_for(trace, sought, cuts_program=True)
    note = note_on_stand_in(trace.recording, subject.settings)
    notes = [note] if note else []
    improvements: list[Program] = []

    def keep_smallest_so_far() -> None:
        if improvements:
            add_to_menu(improvements[-1])

    with _errors_with_note(note), contextlib.ExitStack() as if_cut_short:
        if_cut_short.callback(keep_smallest_so_far)
        program = reduce_program(*subject, improvements.append)
        if_cut_short.pop_all()
    if program is None:
        return Reply("Not reduced.", "Whatever is taken out, the effect is lost.", notes=notes)

    def reduced_state(run: ShownRun, _: object) -> State:
        state = run.state.replace(tried=None).with_program(program)
        return state.with_settings(subject.settings) if note else state

    open_reduced = TryChange(reduced_state, "Open the reduced program")
    open_original = TryChange(lambda run, _: run.state, "Open the program as it was")
    rows = [
        AnswerRow("reduced", _size_cells("reduced", program), open_reduced),
        AnswerRow("original", _size_cells("as it was", subject.program), open_original),
    ]
    line_count = counted(program.ir.count("\n"), "line")
    return Reply(
        f"Reduced to {line_count}.",
        f"{description} It is now the program: Program shows it, and saves it.",
        answer_table(rows, {"program": "name", "lines of IR": "number"}, link_column="program"),
        notes,
        action=open_reduced,
        action_key="reduced",
    )


def _step_of_last(names: Sequence[str], run: RecordedRun) -> int | None:
    """The step of the last of some passes that run in this order. One that changed the IR wins."""
    data = run.data
    number = -1
    for name in names:
        if name not in data.strings:
            return None
        numbers = (data.steps["name"] == data.strings.index(name)).nonzero()[0].tolist()
        if not numbers:
            return None
        changing = [candidate for candidate in numbers if data.steps["changed"][candidate]]
        later = [candidate for candidate in changing if candidate > number]
        number = (later or changing or numbers)[0]
    return number


def _rows_of_passes(passes: Sequence[str]) -> list[AnswerRow]:
    """A row for each pass of a pipeline, which selects that pass's step."""
    leaves = [leaf for item in passes for leaf in syntax.leaves(syntax.parse(item))]
    rows = []
    for count, leaf in enumerate(leaves, start=1):
        find = functools.partial(_step_of_last, [earlier.base for earlier in leaves[:count]])
        action = SelectStep(find, "Go to this pass's step")
        rows.append(AnswerRow(f"{count} {leaf.name}", (count, leaf.name), action))
    return rows


def fewest_passes(trace: Trace, sought: SoughtText) -> Reply:
    """Cut a trace's pipeline down to a list that needs each of its passes, and run that."""
    subject, description, needs_back_end = goal_for(trace, sought, cuts_program=False)
    note = note_on_stand_in(trace.recording, subject.settings)
    with _errors_with_note(note):
        arguments = subject.settings.arguments()
        passes = minimize(subject.program, predicate=subject.predicate, **arguments)

    def minimised_state(run: ShownRun, _: object) -> State:
        """The state that runs the minimised pipeline, with no step switched off."""
        state = run.state.replace(tried=None)
        if note:
            state = state.with_program(subject.program).with_settings(subject.settings)
        return state.with_every_step().with_arguments(pipeline=passes)

    sentences = [description]
    if needs_back_end:
        sentences.append("Only the optimiser's passes are cut down: all of the back end's run.")
    sentences.append(f"It replaces {trace.recording.title}.")
    return Reply(
        f"Reduced to {', '.join(passes) or 'no pass at all'}.",
        " ".join(sentences),
        answer_table(_rows_of_passes(passes), _PASS_KINDS, link_column="pass"),
        [note] if note else [],
        action=TryChange(minimised_state, "Run these passes"),
    )
