"""The Export panel, which writes the run, a page of it, or one of its steps to a file."""

import functools
import html
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from passexplorer.analysis.symbols import in_words
from passexplorer.errors import InputError
from passexplorer.export.lit_test import lit_test_for
from passexplorer.export.scripts import has_scripts
from passexplorer.queries.crash_test import crash_test_for, why_no_crash_test
from passexplorer.store.archive import EXTENSION
from passexplorer.support import files
from passexplorer.trace.trace import Trace
from passexplorer.viewer.page import MOST_CHANGES, write_page
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.export_status import ExportStatus
from passexplorer.widgets.replies import Reply
from passexplorer.widgets.session import Session
from passexplorer.widgets.session_viewer import SessionViewer

# How the suggested name of each kind of file ends.
_PAGE = ".html"
_TEST = "-test.ll"
_CRASH_TEST = "-failure.ll"
_TOOLTIP = "Write it to that file"
# Writes a file from a trace. It may return a sentence for the user about what it wrote.
_FileWriter = Callable[[Trace, Path], str | None]


class _ExportRow(NamedTuple):
    """The controls for one kind of file."""

    box: Any
    path: Any
    button: Any
    about: Any
    status: ExportStatus

    def offer(self, description: str) -> None:
        """Switch the button on, beside a description of what it would write."""
        self.button.disabled = False
        self.button.tooltip = _TOOLTIP
        self.about.value = html.escape(description)

    def refuse(self, reason: str) -> None:
        """Switch the button off, beside the reason."""
        self.button.disabled = True
        self.button.tooltip = reason
        self.about.value = html.escape(reason)


def _make_scripts_row() -> Any:
    """Make the buttons that copy a script. static/panel_forms.js has them press the viewer's."""
    buttons = [
        controls.styled(w.Button(description=f"Copy {language}"), "copies-script")
        for language in ("Python", "shell")
    ]
    parts = [
        controls.plain_text("A script", "form-title"),
        controls.plain_text("It makes this run again.", "help"),
        controls.styled(w.HBox(buttons), "form-buttons"),
    ]
    return controls.styled(w.VBox(parts), "form", "export-row")


class ExportPanel(w.VBox):  # type: ignore[misc]
    """A row for each kind of file, with its name and a button. No file is ever written over."""

    def __init__(self, session: Session, viewer: SessionViewer) -> None:
        self._session = session
        self._viewer = viewer
        self._rows = {
            EXTENSION: self._make_row(
                "The run", lambda: Trace.save, "px.read_trace and px.Explorer open it."
            ),
            _PAGE: self._make_row("A page", self._page_writer),
            _CRASH_TEST: self._make_row("The failing step", lambda: _write_crash_test),
            _TEST: self._make_row("This step", self._test_writer),
        }
        self._page_scope = w.Dropdown(
            options={"The whole program": False, "Only the chosen function": True},
            description="What the page holds",
            layout={"width": "auto"},
        )
        controls.styled(self._page_scope, "hidden-label")
        heading, *others = self._rows[_PAGE].box.children
        self._rows[_PAGE].box.children = [heading, self._page_scope, *others]
        self._page_scope.observe(lambda _: self._offer_page(), "value")
        viewer.observe(lambda _: self._offer_page(), "function")
        self._offer_page()
        boxes = [row.box for row in self._rows.values()]
        self._scripts = _make_scripts_row()
        super().__init__([*boxes, self._scripts])
        controls.styled(self, "controls-panel", "export")
        viewer.watch_steps(self._offer_test)
        session.watch(lambda view: view.trace, self._offer_crash_test)
        session.watch(lambda view: view.trace, self._offer_scripts)
        session.watch(
            lambda view: None if view.trace is None else view.trace.recording.data.program,
            self._suggest_names,
        )

    def _make_row(
        self, title: str, make_writer: Callable[[], _FileWriter], description: str = ""
    ) -> _ExportRow:
        """Make a row. `make_writer` is called at the click, so no later selection counts."""
        heading = controls.plain_text(title, "form-title")
        path = controls.text_box()
        path.description = f"File name for {title.lower()}"
        about = controls.plain_text(description, "help")
        status = ExportStatus(self._session)

        def write() -> None:
            self._write(path.value.strip(), make_writer, status)

        button = controls.button(f"Save {title.lower()}", _TOOLTIP, write)
        controls.styled(button, "submit")
        controls.styled(path, "hidden-label")
        box = controls.styled(w.VBox([heading, about, path, button, status]), "form", "export-row")
        return _ExportRow(box, path, button, about, status)

    def _suggest_names(self, program_name: str | None) -> None:
        """Fill each export's path box with a file name that is based on the program's name."""
        stem = Path(program_name or "run").stem.replace("the source", "run")
        for ending, row in self._rows.items():
            row.path.value = stem + ending

    def _offer_page(self) -> None:
        """Say what *Save a page* would put in the page."""
        row = self._rows[_PAGE]
        function = self._viewer.function
        needs = "It needs no kernel and no network."
        if not self._page_scope.value:
            row.offer(
                "It holds every function or, of a large run, yours, as far as they fit in "
                f"{MOST_CHANGES:,} changes. {needs}"
            )
        elif function:
            row.offer(f"It holds only {in_words(function)}. {needs}")
        else:
            row.refuse("Choose a function in the viewer first.")

    def _offer_test(self, steps: range) -> None:
        """Say which step *Save this step* would write, or why it cannot write the selection."""
        row = self._rows[_TEST]
        trace = self._viewer.trace
        if reason := _why_no_test(trace, steps):
            row.button.description = "Save this step"
            row.refuse(reason)
            return
        assert trace is not None
        step = trace.recording.data.step(steps[0])
        row.button.description = f"Save step {step.number}"
        row.offer(f"{step.name} on {in_words(step.where)}, as a lit test for opt and FileCheck.")

    def _offer_crash_test(self, trace: Trace | None) -> None:
        """Show the row for the failing step if the run failed, and hide it otherwise."""
        row = self._rows[_CRASH_TEST]
        if trace is None or trace.recording.data.is_complete:
            controls.set_visible(row.box, when=False)
            return
        controls.set_visible(row.box, when=True)
        if reason := why_no_crash_test(trace.recording):
            row.refuse(reason)
            return
        step = trace.recording.data.failing_step
        culprit = f"{step.name} on {in_words(step.where)}" if step else "The pipeline"
        row.offer(f"{culprit}, as a lit test that fails until the bug is fixed.")

    def _offer_scripts(self, trace: Trace | None) -> None:
        """Show the buttons that copy a script, unless no script could make the run."""
        controls.set_visible(self._scripts, when=trace is not None and has_scripts(trace.recording))

    def _page_writer(self) -> _FileWriter:
        function = self._viewer.function
        functions = [function] if function and self._page_scope.value else None
        on_screen = self._viewer.on_screen
        return lambda trace, path: write_page(trace.recording, path, functions, on_screen)

    def _test_writer(self) -> _FileWriter:
        return functools.partial(_write_test, self._viewer.selected_steps)

    def _write(
        self, name: str, make_writer: Callable[[], _FileWriter], status: ExportStatus
    ) -> None:
        """Write a new file in the background, and then say so, or say why it was not written."""

        def write_new_file(trace: Trace) -> Reply:
            """Export the trace to the typed path and say so. An existing file is refused."""
            if not name:
                raise InputError("Type the name of a file.")
            path = files.absolute(name)
            if os.path.lexists(path):
                raise InputError(f"{name} is there already, and was left. Type another name.")
            comment = write(trace, path)
            return Reply(detail=f"Wrote {path}. {comment or ''}")

        # A new run must not come between reading the selection and taking the trace.
        with self._session.drawing():
            write = make_writer()
            status.start(name, write_new_file)


def _why_no_test(trace: Trace | None, steps: range) -> str:
    """Why the selected steps cannot be saved as a test; "" if they can."""
    if trace is not None:
        step = steps[0] if len(steps) == 1 else None
        if reason := lit_test_for.why_not(trace.recording, step):
            return reason
    if trace is None or not steps:
        return "Select a step first."
    if len(steps) > 1:
        return f"Steps {steps[0]} to {steps[-1]} are selected. A test is of one step: select it."
    return ""


def _write_test(steps: range, trace: Trace, path: Path) -> str:
    """Write a lit test of the selected step to `path`, and return a comment on what it tests."""
    if reason := _why_no_test(trace, steps):
        raise InputError(reason)
    run = trace.recording
    # Not through Step.to_test: a warning cannot safely be caught outside the main thread.
    with files.writing(path) as file:
        test = lit_test_for(run, steps[0])
        file.write(test.text.encode())
    return f"It tests step {steps[0]}, {run.data.step(steps[0]).name}. {test.caveat}"


def _write_crash_test(trace: Trace, path: Path) -> None:
    with files.writing(path) as file:
        file.write(crash_test_for(trace).encode())
