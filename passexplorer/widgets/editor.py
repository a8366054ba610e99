"""The kernel's side of editing in the Source view: what it shows, and taking its edits."""

from collections.abc import Callable
from typing import Any, Literal

from passexplorer.errors import Error, InputError
from passexplorer.programs.program import NO_FILE, Program
from passexplorer.programs.source_text import bytes_after_typing, shown_text
from passexplorer.toolchains.diagnostics import mistakes_in, warnings_in
from passexplorer.viewer.session_protocol import Diagnostic, EditorStatus, EditorText
from passexplorer.widgets.session import Session
from passexplorer.widgets.session_view import SessionView
from passexplorer.widgets.session_viewer import SessionViewer
from passexplorer.widgets.state import (
    ChosenProgram,
    TraceWithoutProgram,
    original_of,
    program_of_trace,
)
from passexplorer.widgets.versions import SourceVersion

# A text area is too slow with more, and all of the text would be sent to the browser.
_MOST_CHARACTERS = 500_000

# Why the browser sends its text: typing has paused, the box was left, Shift+Enter, or *Save*.
SendReason = Literal["pause", "leave", "run", "save"]


def why_not_editable(chosen: ChosenProgram) -> str:
    """Why a program's source cannot be edited and saved in an Explorer; "" if it can."""
    if isinstance(chosen, TraceWithoutProgram):
        return chosen.reason
    if isinstance(chosen, Program) and chosen.origin.kernel:
        return "This cannot be edited here, since it is a Numba function. Edit it in its cell."
    if len(chosen.source) > _MOST_CHARACTERS:
        return f"This cannot be edited here, since it has over {_MOST_CHARACTERS:,} characters."
    return ""


def editable_version(chosen: ChosenProgram) -> SourceVersion | None:
    """The program itself, if its source can be edited and saved in an Explorer; otherwise None."""
    if isinstance(chosen, TraceWithoutProgram) or why_not_editable(chosen):
        return None
    return chosen


def _program_of_shown_run(view: SessionView) -> str:
    """What the shown run calls its program, if that is a version of the open one; otherwise ""."""
    if view.shown is None:
        return ""
    if original_of(view.shown.state.program).name != original_of(view.state.program).name:
        return ""
    return view.shown.trace.recording.data.program


class Editor:
    """Sends the open program's text to a viewer, and turns what is typed there into versions.

    Each text that is sent has a number, and an edit names the text that it was typed in. So it
    becomes a version of that program, whichever is open by the time that it arrives.
    """

    def __init__(
        self,
        session: Session,
        viewer: SessionViewer,
        *,
        run_again: Callable[[], None],
        save: Callable[[], None],
    ) -> None:
        self._session = session
        self._versions = session.versions
        self._viewer = viewer
        self._run_again = run_again
        self._save = save
        self._numbers: dict[ChosenProgram, int] = {}
        # The version that the last pause in typing made, which the next edit takes the place of,
        # and whether the menu of programs had it before.
        self._version_at_pause: tuple[SourceVersion, bool] | None = None
        # The last error, and the program that it is about. It outlasts that program by a run.
        self._failure: tuple[Error | None, ChosenProgram | None] = None, None
        self.status = EditorStatus(
            version=0,
            runProgram="",
            takenEdit=None,
            diagnostics=None,
            editedLines=(),
            reveals=0,
            isUnsaved=False,
            savePath="",
            runsOnPause=True,
        )
        viewer.offer("edit", self.take_edit, is_about_run=False)
        session.watch(lambda view: view.state.program, self._send_text)
        session.watch(
            lambda view: (view.state.program, view.state.tried, view.result.error, view.trace),
            lambda _: self._send_marks(),
        )

    def update_status(self, **changes: Any) -> None:
        """Change some fields of the `status`, and send it to the viewer."""
        self.status = self.status | changes  # type: ignore[assignment]
        self._viewer.show_part("editor_status", self.status)

    def reveal(self) -> None:
        """Bring the main file on screen, at the first line that *Try it* edited if there is one."""
        self.update_status(reveals=self.status["reveals"] + 1)
        self._viewer.open_view("source")

    def _number_of(self, chosen: ChosenProgram) -> int:
        """The number by which the browser knows a program's text."""
        return self._numbers.setdefault(chosen, len(self._numbers))

    def _send_text(self, chosen: ChosenProgram) -> None:
        """Send the viewer a program's source, or why that cannot be edited."""
        if self._version_at_pause and self._version_at_pause[0] != chosen:
            self._version_at_pause = None
        text = None
        if version := editable_version(chosen):
            self._versions.note_opened(version)
            text = shown_text(self._versions.text_of(version))
        self.shown = EditorText(
            viewer=self._viewer.model_id,
            version=self._number_of(chosen),
            original=self._number_of(original_of(chosen)),
            name=original_of(chosen).name.replace(NO_FILE, "the source"),
            text=text,
            language=chosen.language,
            whyNot=why_not_editable(chosen),
        )
        self._viewer.show_part("editor", self.shown)

    def _send_marks(self) -> None:
        """Send the viewer the open program's errors or warnings, and the lines *Try it* edited."""
        view = self._session.view
        if view.result.error is not self._failure[0]:
            is_about_command = view.state.pending_command is not None
            self._failure = view.result.error, None if is_about_command else view.state.program
        self.update_status(
            version=self._number_of(view.state.program),
            diagnostics=self._diagnostics(view),
            runProgram=_program_of_shown_run(view),
            editedLines=view.state.tried.lines if view.state.tried else (),
        )

    def _diagnostics(self, view: SessionView) -> list[Diagnostic] | None:
        """What the compiler says about the open program's lines; None until that is known."""
        chosen = view.state.program
        error, failed_program = self._failure
        errors = []
        if isinstance(error, InputError) and failed_program == chosen:
            printed = str(error)
            errors = mistakes_in(printed, original_of(chosen).name)
        elif view.shown and view.shown.state.program == chosen:
            program = program_of_trace(view.shown.trace)
            front_end = program.front_end if isinstance(program, Program) else None
            printed = front_end.printed if front_end else ""
        else:
            return None
        warnings = warnings_in(printed, original_of(chosen).name)
        return [
            *(Diagnostic(line, "error", words) for line, words in errors),
            *(Diagnostic(line, "warning", words) for line, words in warnings),
        ]

    def take_edit(self, edit_id: str, base_number: int, typed: str, reason: SendReason) -> None:
        """Go to the version that results from typing in the text of this number, and run it.

        The browser is told the edit's id and the version's number, after the version's text.
        """
        base = editable_version(list(self._numbers)[base_number])
        assert base
        base_text = self._versions.text_of(base)
        text = bytes_after_typing(base_text, typed)
        version = base
        if text != base_text:
            self._versions.note_edit(base, text)
            version = self._versions.version_with_text(base, text)
        is_open_already = version == self._session.view.state.program
        if not is_open_already:
            self._go_to(version)
        if reason != "pause":
            self._version_at_pause = None
        self.update_status(takenEdit=(edit_id, self._number_of(version)))
        if reason == "save":
            self._save()
        elif reason == "run" and is_open_already:
            self._run_again()

    def _go_to(self, version: SourceVersion) -> None:
        """Open a typed version. With the pauses before it, it is one step for Undo."""
        session = self._session
        is_in_menu = version in session.view.programs
        undo_count = session.view.undo_count
        if self._version_at_pause and original_of(self._version_at_pause[0]) is original_of(
            version
        ):
            earlier, was_in_menu = self._version_at_pause
            session.replace_program(earlier, version, stays_in_menu=was_in_menu)
        else:
            session.change(lambda state: state.with_program(version))
        # Typing that is back at the text that it started from has left no step to replace.
        is_back_at_start = session.view.undo_count < undo_count
        self._version_at_pause = None if is_back_at_start else (version, is_in_menu)
