"""The still picture that a saved notebook shows in the place of a widget.

JupyterLab shows an error for a widget that has no kernel, whatever else its output holds. So this
is a second output, which follows the selection, and which the widget hides while it is alive.
"""

import contextlib
import html
import threading
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.symbols import in_words
from passexplorer.diffs.diff import Changes, changes_between
from passexplorer.diffs.results import DifferencesOfRuns
from passexplorer.errors import Error
from passexplorer.graphs.graph import picture_html
from passexplorer.support import markup
from passexplorer.tasks.cancellation import LatestTask, Task
from passexplorer.tasks.comms import CellOutput
from passexplorer.tasks.executor import run_in_background
from passexplorer.tasks.progress import no_progress
from passexplorer.tasks.sender import is_in_kernel
from passexplorer.trace import display
from passexplorer.trace.trace import Trace
from passexplorer.viewer.answers import Answers
from passexplorer.viewer.comparison import RunComparison, ir_sizes
from passexplorer.viewer.outcome import change_in_words, function_to_report
from passexplorer.viewer.page import OnScreen
from passexplorer.widgets import controls
from passexplorer.widgets.project_overview import ProjectOverview

_MOST_STEPS = 60
# The picture is drawn again at each step, and the diff of a large module would take seconds.
_MOST_FUNCTIONS_IN_A_DIFF = 12
# The picture is drawn this long after the last change, so that stepping does not wait for it.
_SECONDS_TO_WAIT = 1.0
_CAPTION = "This is a still picture of a passexplorer widget. Run the cell to bring it to life."
# An untrusted notebook drops this, and then shows JupyterLab's error above the picture.
_HIDE_THE_ERROR = (
    "<style>.jp-OutputArea-child:has(> .jupyter-widgets):not(:has(> .jupyter-widgets > *))"
    ":has(+ * .px-stand-in) { display: none }</style>"
)


def _step_html(trace: Trace, answers: Answers, number: int, function: str | None) -> list[str]:
    """The pieces of HTML that show one step: its title, its diff and its CFG."""
    step = trace[number]
    moment = answers.timeline.moment(number, number, function)
    where = in_words(trace.recording.data.step(number).where)
    parts = [markup.heading(f"Step {number}: {step.name} on {where}", moment["absence"])]
    with contextlib.suppress(Error):
        change = changes_between(step.before.state, step.after.state, function)
        in_function = f" in {in_words(function)}" if function else ""
        parts.append(change.html() or html.escape(f"It changed nothing{in_function}."))
    if moment["focus"]:
        question = ["graph", "cfg", moment["was"], moment["now"], moment["focus"], False, False]
        if picture := answers.answer(question).get("value"):
            parts.append(picture_html(picture["title"], picture["svg"]))
            parts.append(markup.heading("", picture["note"]))
    return parts


def _result_html(answers: Answers, function: str | None) -> list[str]:
    """The pieces of HTML that show what the whole run made of a function."""
    moment = answers.timeline.moment(None, None, function)
    focus = moment["focus"]
    if focus is None:
        return []
    parts = [markup.heading(f"{in_words(focus)} at the end of the run", moment["absence"])]
    result = ModuleState.final(answers.run)
    if state := result.definitions.get(focus):
        text = "\n".join(line.text for line in result.lines(state, metadata=False))
        parts.append(markup.code(text, "llvm", "trace.final"))
    return parts


def _result_diff_html(comparison: RunComparison, function: str | None) -> list[str]:
    """The pieces of HTML that show how the final IR differs: of a large module, in one function."""
    parts = []
    sizes = comparison.cached(ir_sizes)
    if function is None and len(sizes) > _MOST_FUNCTIONS_IN_A_DIFF:
        function = function_to_report(comparison, next(iter(sizes)))
        parts.append(markup.heading("", f"This diff is only of {in_words(str(function))}."))
    differences = DifferencesOfRuns(*comparison.results, [function] if function else None)
    return [*parts, Changes(differences.sections(metadata=False), is_all_hidden=False).html()]


def _comparison_html(comparison: RunComparison, function: str | None) -> list[str]:
    """The pieces of HTML that say what a change did, and show how the final IR differs."""
    title = f"Compared with {comparison.earlier_name}"
    parts = [markup.heading(title, comparison.earlier.title)]
    try:
        parts.append(f"<p>{html.escape(change_in_words(comparison, function))}</p>")
        if not comparison.why_no_result:
            parts += _result_diff_html(comparison, function)
    except Error as problem:
        parts.append(markup.note(str(problem)))
    return parts


def _run_html(trace: Trace, on_screen: OnScreen) -> list[str]:
    """The pieces of HTML that show a run: a step or the result, its comparison, and its list."""
    run = trace.recording
    number, function, is_whole_run, comparison = on_screen
    answers = Answers(run)
    listed = answers.timeline.listed(function or answers.functions.scope, None, "changes")
    parts = [markup.heading(run.title, run.summary)]
    if is_whole_run:
        number = None
    if number is not None:
        listed = np.union1d(listed, [number])
        parts += _step_html(trace, answers, number, function)
    if comparison and (comparison.is_pinned or number is None):
        parts += _comparison_html(comparison, function)
    if number is None:
        parts += _result_html(answers, function)
    start = max(int(listed.searchsorted(number or 0)) - _MOST_STEPS // 2, 0)
    shown = listed[start : start + _MOST_STEPS].tolist()
    extent = f"{len(shown)} of the {len(listed):,} in the list" if len(shown) < len(listed) else ""
    table = f'<div style="max-height:260px;overflow:auto">{display.steps_table(run, shown)}</div>'
    return [*parts, markup.heading("Steps", extent), table]


class StandIn:
    """The still picture of a widget, which is a Viewer or has one.

    That viewer hides the picture. What it shows is read under `lock`. While the widget shows a
    project's `overview`, the picture is of that.
    """

    def __init__(
        self,
        widget: Any,
        viewer: Any,
        lock: AbstractContextManager[object],
        overview: ProjectOverview | None = None,
    ) -> None:
        self._overview = overview
        self._widget = widget
        self._viewer = viewer
        self._widget_lock = lock
        self._output = CellOutput()
        self._latest_redraw = LatestTask()
        # Guards both of those, so that an older picture cannot replace a newer one.
        self._output_lock = threading.Lock()
        widget.observe(self._redraw_soon, "error")
        viewer.watch_screen(self._redraw_soon)
        if overview:
            overview.observe(self._redraw_soon, ["_status", "_contents"])

    def _bundle(self) -> dict[str, str]:
        """The MIME bundle that stands in for the widget: static HTML of its run and any error."""
        with self._widget_lock:
            trace = self._viewer.trace
            on_screen = self._viewer.on_screen
            error = getattr(self._widget, "error", None)
        parts = [markup.note(_CAPTION)]
        if error:
            parts.append(markup.note(str(error)))
        if self._overview and self._overview.is_shown:
            parts += self._overview.still_html()
        elif trace is not None:
            with no_progress():
                parts += _run_html(trace, on_screen)
        inner = markup.output(_HIDE_THE_ERROR, *parts)
        contents = f'<div class="px-stand-in px-for-{self._viewer.model_id}">{inner}</div>'
        return {"text/html": contents, "text/plain": _CAPTION}

    def display(self) -> None:
        """Add the picture to the running cell's output."""
        self._output.show(self._bundle())

    def _redraw_soon(self, _: object = None) -> None:
        """Schedule a redraw in the background, in place of any that is pending."""
        with self._output_lock:
            task = self._latest_redraw.replace()
        run_in_background(task, lambda: self._redraw(task))

    def _redraw(self, task: Task) -> None:
        """Wait a moment and then redraw the static output, unless the task was cancelled."""
        task.sleep(_SECONDS_TO_WAIT)
        bundle = self._bundle()
        with self._output_lock:
            task.check()
            self._output.show(bundle)


def display_with_stand_in(
    widget: Any,
    viewer: Any,
    lock: AbstractContextManager[object],
    overview: ProjectOverview | None = None,
) -> None:
    """Add a widget to the running cell's output and, in a kernel, its still picture below it."""
    controls.display(widget)
    if is_in_kernel():
        StandIn(widget, viewer, lock, overview).display()
