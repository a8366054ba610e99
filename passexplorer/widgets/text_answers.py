"""The answer to *Find the step*: when some text comes and goes, in HTML whose steps are links."""

import html

import pandas as pd

from passexplorer.analysis.search import Appearance
from passexplorer.runners.runner import RecordedRun
from passexplorer.support import markup
from passexplorer.trace.trace import Trace
from passexplorer.viewer import events
from passexplorer.viewer.functions import Functions
from passexplorer.widgets.sought_text import SoughtText, presence_changes

_MOST_ROWS = 2000
_HEADINGS = {"name": "pass", "where": "in", "count": "lines", "text": "the first"}


def _step_html(run: RecordedRun, line: Appearance) -> str:
    """The step at which a line came or went: its number as a link, its pass and its function."""
    assert line.step is not None
    where = run.cached(Functions).labels.get(line.function or "", "module")
    return f"step {markup.step_link(line.step)}: {html.escape(f'{line.name} on {where}')}"


def _when_it_comes(run: RecordedRun, text: str, lines: list[Appearance]) -> tuple[str, int | None]:
    """A sentence on the step at which the text first appears, and that step's number."""
    if lines[0].step is not None:
        return f"<b>{text} first appears at {_step_html(run, lines[0])}.</b>", lines[0].step
    answer = f"<b>{text} is in the input already.</b>"
    for line in lines:
        if line.step is not None and line.event == "appeared":
            return f"{answer} More of it appears at {_step_html(run, line)}.", line.step
    return answer, None


def _when_it_goes(
    run: RecordedRun, text: str, deciding_lines: list[Appearance], all_lines: list[Appearance]
) -> tuple[str, int | None]:
    """A sentence on the step at which the last of the text goes, and that step's number."""
    changes = presence_changes(deciding_lines)
    if len(changes) < 2:
        return f"<b>Once {text} is there, it never all goes.</b>", None
    gone = changes[1].line
    answer = f"<b>The last of {text} goes at {_step_html(run, gone)}.</b>"
    last_anywhere = presence_changes(all_lines)[-1]
    if len(changes) > 2:
        answer += f" It comes back at {_step_html(run, changes[2].line)}."
    elif last_anywhere.is_present:
        answer += " A declaration, or another line that does not use it, keeps it to the end."
    elif last_anywhere.line.step != gone.step:
        until = _step_html(run, last_anywhere.line)
        answer += f" A declaration, or another line that does not use it, keeps it until {until}."
    return answer, gone.step


def find_the_step(trace: Trace, sought: SoughtText) -> tuple[str, int | None]:
    """Return HTML that lists each step at which some text comes or goes, and the step to select.

    If instructions ever have the text, they alone decide which step that is.
    """
    run = trace.recording
    lines = sought.lines_in(run)
    if not lines:
        return markup.heading("", f"The IR has no {sought} at any step."), None
    text = html.escape(str(sought))
    deciding_lines = sought.uses_among(lines) or lines
    if sought.wants_present:
        answer, step = _when_it_comes(run, text, deciding_lines)
    else:
        answer, step = _when_it_goes(run, text, deciding_lines, lines)
    rows = events.rows_of(run, lines)
    table = pd.DataFrame(rows[:_MOST_ROWS]).drop(columns="function").astype({"step": "Int64"})
    answer += markup.table(table.rename(columns=_HEADINGS), links="step")
    if len(rows) > _MOST_ROWS:
        answer += f"trace.find gives {markup.counted(len(rows) - _MOST_ROWS, 'more row')}."
    return answer, step
