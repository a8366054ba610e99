"""The panel that writes the run, a page of it, or one of its steps to a file."""

import functools
import html
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets as w

from passexplorer import files
from passexplorer.errors import InputError
from passexplorer.store.archive import EXTENSION
from passexplorer.trace.trace import Trace, recording_of
from passexplorer.viewer.export import write_page
from passexplorer.widgets import controls
from passexplorer.widgets.answer import Answer, Reply
from passexplorer.widgets.session import Session
from passexplorer.widgets.viewer import SessionViewer

_TEST = "-test.ll"
# Writes a file, and may have something to say of it.
_Writer = Callable[[Trace, Path], str | None]


class KeepPanel(w.VBox):  # type: ignore[misc]
    """It writes over no file."""

    def __init__(self, session: Session, viewer: SessionViewer) -> None:
        self._viewer, self._answer = viewer, Answer(session, "kept", can_be_stale=False)
        self._paths: dict[str, Any] = {}
        self._buttons: dict[str, Any] = {}
        rows = [
            self._row("The run", EXTENSION, Trace.save, "px.read_trace and px.Explorer open it."),
            self._row("A page", ".html", self._page, "It needs no kernel and no network."),
            self._row("This step", _TEST, self._test, "As a lit test, for opt and FileCheck."),
        ]
        super().__init__([*rows, self._answer], layout={"grid_gap": "2px"})
        controls.styled(self, "controls-panel", "keep")
        session.watch(lambda: session.can_replay, controls.needing_replay(self._buttons[_TEST]))
        session.watch(
            lambda: session.result.trace and recording_of(session.result.trace).data.program,
            self._name,
        )

    def _row(self, title: str, ending: str, write: _Writer, about: str) -> Any:
        path = self._paths[ending] = controls.entry(width="260px")
        act = functools.partial(self._write, path, write)
        button = controls.button(f"Save {title.lower()}", "Write it to that file", act)
        self._buttons[ending] = button
        return controls.row(title, path, button, controls.plain(about, "help"))

    def _name(self, program: object) -> None:
        stem = Path(str(program or "run")).stem.replace("the source", "run")
        for ending, path in self._paths.items():
            path.value = stem + ending

    def _page(self, trace: Trace, path: Path) -> str:
        function = self._viewer.function
        return write_page(recording_of(trace), path, [function] if function else None)

    def _test(self, trace: Trace, path: Path) -> str:
        if self._viewer.step is None:
            raise InputError("Select a step first.")
        # Not through Step.to_test: a warning cannot safely be caught outside the main thread.
        with files.writing(path) as file:
            test = recording_of(trace).replayer.lit_test(self._viewer.step)
            file.write(test.text.encode())
        return test.caveat

    def _write(self, box: Any, write: _Writer) -> None:
        def work(trace: Trace) -> Reply:
            if (path := Path(box.value.strip()).expanduser()).exists():
                raise InputError(f"{path} is there already, and was left. Type another name.")
            said = write(trace, path)
            return Reply(html.escape(f"Wrote {path.absolute()}. {said or ''}"))

        self._answer.ask(work)
