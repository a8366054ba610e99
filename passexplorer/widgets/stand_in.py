"""What a saved notebook shows in the place of a widget.

JupyterLab shows an error for a widget that has no kernel, whatever else its output holds. So this
is a second output, which follows the selection, and which the widget hides while it is alive.
"""

import contextlib
import functools
import html
import threading
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from passexplorer.analysis.symbols import in_words
from passexplorer.diffs.diff import changes_between
from passexplorer.errors import Error
from passexplorer.graphs.graph import picture_html
from passexplorer.support import markup
from passexplorer.tasks.progress import no_progress
from passexplorer.trace import display
from passexplorer.trace.trace import Trace
from passexplorer.viewer.answers import Answers
from passexplorer.widgets import controls
from passexplorer.widgets.reruns import in_background

_MOST_STEPS = 60
# After the last change, so that stepping does not wait for it.
_SECONDS_TO_WAIT = 1.0
_HOW = "This is a still picture of a passexplorer widget. Run the cell to bring it to life."
# An untrusted notebook drops this, and then shows JupyterLab's error above the picture.
_HIDE_THE_ERROR = (
    "<style>.jp-OutputArea-child:has(> .jupyter-widgets):not(:has(> .jupyter-widgets > *))"
    ":has(+ * .px-stand-in) { display: none }</style>"
)


def _step_html(trace: Trace, answers: Answers, number: int, function: str | None) -> list[str]:
    step, moment = trace[number], answers.timeline.moment(number, number, function)
    where = in_words(trace.recording.data.step(number).where)
    parts = [markup.heading(f"Step {number}: {step.name} on {where}", moment["absence"])]
    with contextlib.suppress(Error):
        change = changes_between(step.before.state, step.after.state, function)
        here = f" in {in_words(function)}" if function else ""
        parts.append(change.html() or html.escape(f"It changed nothing{here}."))
    question = ["graph", "cfg", moment["was"], moment["now"], moment["focus"], False, False]
    if picture := moment["focus"] and answers.answer(question).get("value"):
        parts += [
            picture_html(picture["title"], picture["svg"]),
            markup.heading("", picture["note"]),
        ]
    return parts


def _run_html(trace: Trace, number: int | None, function: str | None) -> list[str]:
    run = trace.recording
    answers = Answers(run)
    listed = answers.timeline.listed(function or answers.functions.scope, None, "changes")
    parts = [markup.heading(run.title, run.summary)]
    if number is not None:
        listed = np.union1d(listed, [number])
    start = max(int(listed.searchsorted(number or 0)) - _MOST_STEPS // 2, 0)
    shown = listed[start : start + _MOST_STEPS].tolist()
    rest = f"{len(shown)} of the {len(listed):,} in the list" * (len(shown) < len(listed))
    parts += [] if number is None else _step_html(trace, answers, number, function)
    table = f'<div style="max-height:260px;overflow:auto">{display.steps_table(run, shown)}</div>'
    return [*parts, markup.heading("Steps", rest), table]


class StandIn:
    """For a widget with the traits `trace`, `step`, `function` and perhaps `error`."""

    def __init__(self, widget: Any, identity: str, lock: AbstractContextManager[object]) -> None:
        # Only a notebook asks for this.
        from IPython.display import DisplayHandle

        self._widget, self._identity, self._lock = widget, identity, lock
        self._handle: Any = DisplayHandle()  # type: ignore[no-untyped-call]
        self._changed_again = threading.Event()
        self._drawing = threading.Lock()
        widget.observe(self._changed, ["trace", "step", "function", "error"])

    def _bundle(self) -> dict[str, str]:
        widget = self._widget
        with self._lock:
            trace, step, function = widget.trace, widget.step, widget.function
        parts = [markup.note(str(each)) for each in (_HOW, getattr(widget, "error", "")) if each]
        with no_progress():
            parts += [] if trace is None else _run_html(trace, step, function)
        inner = markup.output(_HIDE_THE_ERROR, *parts)
        contents = f'<div class="px-stand-in px-for-{self._identity}">{inner}</div>'
        return {"text/html": contents, "text/plain": _HOW}

    def display(self) -> None:
        """Add it to the cell's output."""
        self._handle.display(self._bundle(), raw=True)

    def _update(self, changed_again: threading.Event) -> None:
        if changed_again.wait(_SECONDS_TO_WAIT):
            return
        with self._drawing:
            self._handle.update(self._bundle(), raw=True)

    def _changed(self, _: object) -> None:
        earlier, self._changed_again = self._changed_again, threading.Event()
        in_background(functools.partial(self._update, self._changed_again))
        earlier.set()


def display_with_stand_in(widget: Any, identity: str, lock: AbstractContextManager[object]) -> None:
    """What `_ipython_display_` does. Outside a kernel there is no notebook to save."""
    import IPython

    controls.display(widget)
    if hasattr(IPython.get_ipython(), "kernel"):
        StandIn(widget, identity, lock).display()
