"""What a question of the Ask panel gives back: a heading, a table, and what each row does."""

from collections.abc import Callable, Generator, Mapping, Sequence
from typing import NamedTuple

from passexplorer.runners.runner import RecordedRun
from passexplorer.trace.trace import Trace
from passexplorer.viewer.protocol import ColumnKind, RowLink, Table
from passexplorer.viewer.tables import make_table
from passexplorer.widgets.session_view import ShownRun
from passexplorer.widgets.state import State
from passexplorer.widgets.versions import SourceVersions


class SelectStep(NamedTuple):
    """The action of a row that selects a step."""

    # The step's number or, for a step of a run that is yet to be made, a function that finds it.
    step: int | Callable[[RecordedRun], int | None]
    tooltip: str = "Go to this step"
    # A view to show the step in, by its name in static/pane.js.
    view: str = ""
    # Given the run: a line to select in the Source view, as in viewer/protocol.py; or 0.
    place: Callable[[RecordedRun], int] | None = None


class TryChange(NamedTuple):
    """The action of a row that changes the run. It starts from the run that was asked about."""

    # Returns the changed state. It may run a compiler.
    change: Callable[[ShownRun, SourceVersions], State]
    tooltip: str
    # Whether the changed state selects a step, which the viewer must then show.
    selects_step: bool = False
    # Given the state that was asked about and another, whether that other has just this change.
    # Without it, a row counts as in use only in the run that a click on it led to.
    is_in_use: Callable[[State, State], bool] | None = None
    # What to select once the changed run is shown.
    then: SelectStep | None = None


RowAction = SelectStep | TryChange


class AnswerRow(NamedTuple):
    """A row of an answer. Its key tells it from the rows of any other reply to its question."""

    key: str
    cells: Sequence[object]
    action: RowAction | None = None


class MeasurableRun(NamedTuple):
    """A run that *Measure* can time, and the row of an answer that stands for it, if one does."""

    name: str
    make_trace: Callable[[], Trace]
    row: AnswerRow | None = None


class AnswerTable(NamedTuple):
    """An answer's table for the browser, and what each row does, by its key."""

    table: Table
    actions: Mapping[str, RowAction]


def answer_table(
    rows: Sequence[AnswerRow],
    kinds: Mapping[str, ColumnKind],
    *,
    link_column: str,
    helps: Mapping[str, str] | None = None,
) -> AnswerTable | None:
    """Return the table of some rows, or None if there are none. The rest is as in `make_table`."""
    if not rows:
        return None
    links: list[RowLink | None] = []
    for row in rows:
        link = None if row.action is None else RowLink(tooltip=row.action.tooltip)
        if link and isinstance(row.action, SelectStep) and isinstance(row.action.step, int):
            link["step"] = row.action.step
        links.append(link)
    cells = [row.cells for row in rows]
    table = make_table(cells, kinds, links=links, link_column=link_column, helps=helps)
    for table_row, row in zip(table["rows"], rows, strict=True):
        table_row["key"] = row.key
    return AnswerTable(table, {row.key: row.action for row in rows if row.action is not None})


class Reply(NamedTuple):
    """The answer to a question, or as much of it as has been found."""

    heading: str = ""
    detail: str = ""
    rows: AnswerTable | None = None
    # Caveats, and then any error.
    notes: Sequence[str] = ()
    # Done once when the reply is complete, if its run is still the one on screen.
    action: RowAction | None = None
    # The key of the row that does the same as `action`, if one does.
    action_key: str | None = None
    # Short labels to show in the Passes panel, by the name of each pass.
    marks: Mapping[str, str] = {}
    # Whether the work goes on, and another reply will take this one's place.
    is_partial: bool = False
    # Whether steps have been validated, which the list of steps then marks.
    has_verdicts: bool = False
    # The runs that its rows stand for. If there are any, a button offers to measure them.
    measurable: Sequence[MeasurableRun] = ()
    # Text to put in the question's empty boxes, by the name of each input.
    suggested_inputs: Mapping[str, str] = {}


Replies = Generator[Reply, None, None]
