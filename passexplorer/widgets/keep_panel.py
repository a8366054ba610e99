"""The panel that writes the run, a page of it, or one of its steps to a file."""

import functools
import html
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import ipywidgets as w

from passexplorer.analysis.symbols import in_words
from passexplorer.errors import InputError
from passexplorer.export.lit_test import lit_test_for
from passexplorer.queries.crash_test import crash_test_for
from passexplorer.runners.runner import Need
from passexplorer.store.archive import EXTENSION
from passexplorer.support import files
from passexplorer.trace.trace import Trace
from passexplorer.viewer.page import write_page
from passexplorer.widgets import controls
from passexplorer.widgets.answer import Answer, Reply
from passexplorer.widgets.session import Session
from passexplorer.widgets.viewer import SessionViewer

_TEST = "-test.ll"
_CRASH_TEST = "-failure.ll"
# Writes a file, and may have something to say of it.
_Writer = Callable[[Trace, Path], str | None]


class _Row(NamedTuple):
    """The controls for one kind of file."""

    box: Any
    path: Any
    button: Any
    about: Any


class KeepPanel(w.VBox):  # type: ignore[misc]
    """It writes over no file. The rows for tests say which step each would write."""

    def __init__(self, session: Session, viewer: SessionViewer) -> None:
        self._session, self._viewer = session, viewer
        self._answer = Answer(session, "kept", can_be_stale=False)
        self._rows = {
            EXTENSION: self._row(
                "The run", lambda: Trace.save, "px.read_trace and px.Explorer open it."
            ),
            ".html": self._row("A page", self._page_writer, "It needs no kernel and no network."),
            _CRASH_TEST: self._row("The failing step", lambda: _write_crash_test),
            _TEST: self._row("This step", self._test_writer),
        }
        boxes = [row.box for row in self._rows.values()]
        super().__init__([*boxes, self._answer], layout={"grid_gap": "2px"})
        controls.styled(self, "controls-panel", "keep")
        viewer.watch_steps(self._offer_test)
        session.watch(lambda: session.result.trace, self._offer_crash_test)
        session.watch(
            lambda: session.result.trace and session.result.trace.recording.data.program,
            self._name,
        )

    def _row(self, title: str, make_writer: Callable[[], _Writer], about: str = "") -> _Row:
        """`make_writer` is called at the click, so a later selection cannot change the file."""
        path, note = controls.entry(width="260px"), controls.plain(about, "help")
        button = controls.button(
            f"Save {title.lower()}",
            "Write it to that file",
            lambda: self._write(path.value.strip(), make_writer),
        )
        return _Row(controls.row(title, path, button, note), path, button, note)

    def _name(self, program: object) -> None:
        stem = Path(str(program or "run")).stem.replace("the source", "run")
        for ending, row in self._rows.items():
            row.path.value = stem + ending

    def _offer_test(self, steps: range) -> None:
        trace, row = self._viewer.trace, self._rows[_TEST]
        label, can_save = "Save this step", False
        if trace is not None and not trace.recording.runner.can(Need.NEW_RUN):
            about = controls.NO_REPLAY
        elif trace is None or not steps:
            about = "Select a step first."
        elif len(steps) > 1:
            about = f"Steps {steps[0]} to {steps[-1]} are selected. A test is of one: select it."
        else:
            step = trace.recording.data.step(steps[0])
            about = f"{step.name} on {in_words(step.where)}, as a lit test for opt and FileCheck."
            label, can_save = f"Save step {step.number}", True
        row.button.description, row.button.disabled = label, not can_save
        row.about.value = html.escape(about)

    def _offer_crash_test(self, trace: Trace | None) -> None:
        row, run = self._rows[_CRASH_TEST], None if trace is None else trace.recording
        has_failed = run is not None and run.runner.can(Need.NEW_RUN) and not run.data.is_complete
        controls.show(row.box, when=has_failed)
        step = run.data.failing_step if run else None
        what = f"{step.name} on {in_words(step.where)}" if step else "The pipeline"
        row.about.value = html.escape(f"{what}, as a lit test that fails until it is mended.")

    def _page_writer(self) -> _Writer:
        functions = [self._viewer.function] if self._viewer.function else None
        return lambda trace, path: write_page(trace.recording, path, functions)

    def _test_writer(self) -> _Writer:
        return functools.partial(_write_test, self._viewer.selected_steps)

    def _write(self, name: str, make_writer: Callable[[], _Writer]) -> None:
        def work(trace: Trace) -> Reply:
            if not name:
                raise InputError("Type the name of a file.")
            if os.path.lexists(path := files.absolute(name)):
                raise InputError(f"{name} is there already, and was left. Type another name.")
            said = write(trace, path)
            return Reply(html.escape(f"Wrote {path}. {said or ''}"))

        # A new run must not come between reading the selection and taking the trace.
        with self._session.lock:
            write = make_writer()
            self._answer.ask(work)


def _write_test(steps: range, trace: Trace, path: Path) -> str:
    if len(steps) != 1:
        raise InputError("Select one step first.")
    run = trace.recording
    # Not through Step.to_test: a warning cannot safely be caught outside the main thread.
    with files.writing(path) as file:
        test = lit_test_for(run, steps[0])
        file.write(test.text.encode())
    return f"It tests step {steps[0]}, {run.data.step(steps[0]).name}. {test.caveat}"


def _write_crash_test(trace: Trace, path: Path) -> None:
    with files.writing(path) as file:
        file.write(crash_test_for(trace).encode())
