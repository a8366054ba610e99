"""How a Trace shows as a cell's last line: its table at once, and its hints when they are known."""

import contextlib
import math
from collections.abc import Callable

import pandas as pd

from passexplorer.analysis.symbols import readable
from passexplorer.errors import Error
from passexplorer.hints.hint import HINTS_INCOMPLETE
from passexplorer.hints.hints import hint_texts
from passexplorer.probes.validation.known_verdicts import (
    has_python_pass,
    validate_python_steps,
    wrong_step_in_words,
)
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.sizes import step_sizes
from passexplorer.support import markup
from passexplorer.tasks.cancellation import Task
from passexplorer.tasks.comms import CellOutput
from passexplorer.tasks.executor import run_in_background
from passexplorer.tasks.progress import seconds_shown_by

_MOST_ROWS = 20
# Hints take a few more runs. The table does not wait for them if the passes took longer than this,
# or if the program is large: the passes may be quick only because something holds them back.
_MOST_SECONDS_TO_WAIT = 0.1
_MOST_LINES_TO_WAIT = 10_000
_HINTS_PENDING = "Some hints take more runs of the pipeline. See .hints"


def _size_change(before: int, after: int) -> str:
    return f"{before}" if before == after else f"{before} \N{RIGHTWARDS ARROW} {after}"


def steps_table(run: RecordedRun, numbers: list[int]) -> str:
    """An HTML table of some steps, with what each did; "" if there are none."""
    if not numbers:
        return ""
    steps = [run.data.step(number) for number in numbers]
    sizes = run.cached(step_sizes)[["instructions_before", "instructions_after"]][numbers].tolist()
    columns = {
        "pass": [step.name for step in steps],
        "on": readable(*(step.where for step in steps)),
        "effect": [step.effect for step in steps],
        "instructions": [_size_change(before, after) for before, after in sizes],
        "ms": [round(step.seconds * 1e3, 3) for step in steps],
    }
    if all(math.isnan(step.seconds) for step in steps):
        del columns["ms"]
    return pd.DataFrame(columns, pd.Index(numbers, name="step")).to_html(border=0, na_rep="")


def _first_steps_html(run: RecordedRun) -> str:
    """A table of all the steps of a short run, or of the first changes of a long one."""
    step_count = len(run.data.steps)
    if step_count <= _MOST_ROWS:
        return steps_table(run, list(range(step_count)))
    changes = run.data.steps["changed"].nonzero()[0].tolist()
    if len(changes) > _MOST_ROWS:
        extent = f"These are the first {_MOST_ROWS} of {len(changes):,} changes."
    elif changes:
        extent = "The other steps changed nothing."
    else:
        extent = "No step changed anything."
    return steps_table(run, changes[:_MOST_ROWS]) + markup.heading("", f"{extent} See .steps")


def _output_html(run: RecordedRun, hints: list[str], status: str = "") -> str:
    """The whole output: the title, any failure, the hints, the table, and a line of status."""
    parts = [markup.heading(run.title, run.summary)]
    if run.data.failure:
        parts.append(markup.note(run.data.failure))
    parts += map(markup.note, hints)
    parts.append(_first_steps_html(run))
    if status:
        parts.append(markup.heading("", status))
    return markup.output(*parts)


def _has_slow_hints(run: RecordedRun) -> bool:
    """Whether a native run is so slow or large that its table should not wait for hints."""
    if not isinstance(run.runner, NativeRunner):
        return False
    is_slow = run.data.known_seconds > _MOST_SECONDS_TO_WAIT
    return is_slow or len(run.data.nodes) > _MOST_LINES_TO_WAIT


def trace_html(run: RecordedRun, known_hints: list[str] | None) -> str:
    """The HTML that shows a trace, with all its hints if they are known or quick to find."""
    if known_hints is None and _has_slow_hints(run):
        return _output_html(run, hint_texts(run, is_quick=True), _HINTS_PENDING)
    return _output_html(run, known_hints or hint_texts(run))


def _wrong_pass_notes(run: RecordedRun) -> list[str]:
    """A note on the first step of a Python pass that is quickly found to be wrong, if any is."""
    # The user did not ask for this check, so its errors are not shown. `validate` raises them.
    with contextlib.suppress(Error):
        for known in validate_python_steps(run):
            if known.verdict.result == "wrong":
                return [f"{wrong_step_in_words(run, known)} See [{known.number}].validate()"]
    return []


def _add_slow_hints(run: RecordedRun, show_html: Callable[[str], None]) -> None:
    """Find all the hints and redraw the output with them, showing the seconds meanwhile.

    Then add a note if a Python pass is wrong.
    """
    quick_hints = hint_texts(run, is_quick=True)

    def show_seconds(seconds: int) -> None:
        status = f"{_HINTS_PENDING}. Looking for them: {seconds} s"
        show_html(_output_html(run, quick_hints, status))

    try:
        with seconds_shown_by(show_seconds):
            hints = hint_texts(run)
        show_html(_output_html(run, hints))
        if notes := _wrong_pass_notes(run):
            show_html(_output_html(run, [*notes, *hints]))
    except Error as problem:
        show_html(_output_html(run, quick_hints, f"{HINTS_INCOMPLETE} {problem}"))


def display_later(run: RecordedRun, text: str) -> bool:
    """If a run's hints are slow, or it has a Python pass, display it now and add to it later.

    Returns whether it did so. `text` is for front ends that show no HTML.
    """
    if not (_has_slow_hints(run) or has_python_pass(run)):
        return False
    output = CellOutput()

    def show_html(contents: str) -> None:
        output.show({"text/html": contents, "text/plain": text})

    show_html(trace_html(run, None))
    run_in_background(Task(), lambda: _add_slow_hints(run, show_html))
    return True
