"""What the Explorer says of its run: progress, an error, and hints with their fixes."""

import functools
import html
from collections.abc import Callable
from typing import Any, NamedTuple

from passexplorer.errors import RunError
from passexplorer.hints.hint import Hint
from passexplorer.queries.subjects import why_not_reduce
from passexplorer.support.markup import counted, list_briefly
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.change_note import ChangeNote
from passexplorer.widgets.earlier_edits import EarlierEdit, EarlierEdits
from passexplorer.widgets.fixes import with_fix
from passexplorer.widgets.session import Session
from passexplorer.widgets.session_view import SessionView
from passexplorer.widgets.session_viewer import SessionViewer
from passexplorer.widgets.state import State, original_of
from passexplorer.widgets.wrong_pass_note import WrongPassNote


class _NoteButton(NamedTuple):
    """The description of a button beside a note."""

    label: str
    tooltip: str
    action: Callable[[], None]


class _NoteRow:
    """A note on screen, with its buttons. What they do can change while it stays there."""

    def __init__(self, text: str, buttons: list[_NoteButton]) -> None:
        self.buttons = buttons
        widgets = [
            controls.button(button.label, button.tooltip, functools.partial(self._press, index))
            for index, button in enumerate(buttons)
        ]
        self.box = controls.styled(w.HBox([controls.plain_text(text), *widgets]), "hint")

    def _press(self, index: int) -> None:
        self.buttons[index].action()


def _what_messages_show(view: SessionView) -> object:
    """The parts of a session that the notes depend on."""
    result = view.result
    state_parts = view.state.off, view.state.tried, view.state.pinned, view.is_behind
    return result.error, result.hints, result.has_changed_on_disk, result.note, state_parts


class StatusArea:
    """The one `line` above the viewer: the status, and the first note. It opens to show all."""

    def __init__(
        self,
        session: Session,
        viewer: SessionViewer,
        reduce: Callable[[], None],
        open_source: Callable[[], None],
    ) -> None:
        self._session = session
        self._viewer = viewer
        self._change = ChangeNote(session, viewer, self._draw_messages)
        self._wrong_pass = WrongPassNote(session, viewer, self._draw_messages)
        self._earlier_edits = EarlierEdits(session)
        self._reduce = reduce
        self._open_source = open_source
        self._hidden_hints: set[str] = set()
        # The notes that are on screen, by their text and their buttons' labels.
        self._notes: dict[tuple[str, ...], _NoteRow] = {}
        self._undo = controls.button("Undo", "Take the last change back (Ctrl+Z)", session.undo)
        self._redo = controls.button("Redo", "Make that change again (Ctrl+Shift+Z)", session.redo)
        self._text = controls.plain_text("", "status")
        self._bar = w.FloatProgress(max=1, layout={"width": "120px", "flex": "none"})
        self._cancel = controls.button("Cancel", "Stop this run", session.cancel)
        self._run = controls.button("Run it", "Run what the controls show", session.run)
        self.notes = controls.styled(w.VBox(), "messages")
        self._opener = w.ToggleButton(tooltip="Show or hide every note in full")
        controls.styled(self._opener, "notes-opener")
        controls.on_input(self._opener, session.input_handler(self._set_notes_open))
        progress = [self._text, self._bar, self._cancel, self._run]
        place_of_notes = controls.styled(w.Box([self.notes]), "notes-place")
        line = w.HBox([self._undo, self._redo, *progress, place_of_notes, self._opener])
        self.line = controls.styled(line, "status-line")
        session.watch(lambda view: view, self._draw_line)
        session.watch(lambda view: view.state.program, lambda _: self._draw_messages())
        session.watch(_what_messages_show, lambda _: self._draw_messages())

    def _draw_line(self, view: SessionView) -> None:
        """Update the status text, the progress bar, and the undo, redo, cancel and run buttons."""
        result = view.result
        is_idle = not result.is_running
        self._undo.disabled = not view.undo_count
        self._redo.disabled = not view.redo_count
        self._text.value = html.escape(view.status)
        controls.set_class(self._text, "behind-controls", is_on=view.is_behind and is_idle)
        is_urgent = view.is_behind or result.is_running or result.is_cancelled
        controls.set_class(self._text, "urgent", is_on=is_urgent)
        self._bar.value = result.fraction_done or 0
        controls.set_visible(self._bar, self._cancel, when=result.is_running)
        # A command that failed may work once the user has fixed its files.
        has_failed_command = is_idle and view.state.pending_command is not None
        controls.set_visible(self._run, when=result.is_cancelled or has_failed_command)

    def _draw_messages(self) -> None:
        """Redraw the rows of errors, notes on the state and hints. Hide the box if it is empty."""
        view = self._session.view
        rows = [
            *self._error_rows(view),
            *([self._note(view.result.note, [])] if view.result.note else []),
            *self._hint_rows(view, comes_first=True),
            *self._state_rows(view),
            *self._hint_rows(view, comes_first=False),
        ]
        controls.replace_children(self.notes, rows)
        self._notes = {key: note for key, note in self._notes.items() if note.box in rows}
        controls.set_visible(self.notes, self._opener, when=bool(rows))
        controls.set_class(self.line, "has-notes", is_on=bool(rows))
        # With no run to look at, the reason for that is all there is to read.
        self._set_notes_open(bool(rows) and (self._opener.value or view.trace is None))

    def _set_notes_open(self, is_open: bool) -> None:
        """Show every note in full, over the viewer; or only the start of the first, in the line."""
        self._opener.value = is_open
        self._opener.description = counted(len(self.notes.children), "note")
        self._opener.icon = "caret-up" if is_open else "caret-down"
        controls.set_class(self.notes, "all-notes", is_on=is_open)

    def _note(self, text: str, buttons: list[_NoteButton]) -> Any:
        """The row for a note. One that is on screen is reused, or a click on it could be lost."""
        key = (text, *(button.label for button in buttons))
        if key not in self._notes:
            self._notes[key] = _NoteRow(text, buttons)
        self._notes[key].buttons = buttons
        return self._notes[key].box

    def _error_rows(self, view: SessionView) -> list[Any]:
        """The rows for the run's error, and for what can be done about a crash."""
        error = view.result.error
        if error is None:
            return []
        rows = [controls.plain_text(str(error), "problem")]
        if isinstance(error, RunError) and error.trace is not None:
            text = "The steps that finished are below. Export can save them."
            buttons = []
            if reason := why_not_reduce(error.trace.recording):
                text += f" The failure cannot be reduced. {reason}"
            else:
                tooltip = "Find the smallest IR that fails in this way"
                buttons.append(_NoteButton("Reduce it", tooltip, self._reduce))
            rows.append(self._note(text, buttons))
        return rows

    def _change_row(self, view: SessionView) -> Any:
        """The row on what was changed, what that did, and the steps that are off; or None.

        They share a row, since only the first row is in sight.
        """
        cause, outcome = self._change.text
        tried, pinned, off = view.state.tried, view.state.pinned, view.state.off
        sentences = []
        buttons = []
        if tried:
            sentences.append(tried.description)
            if tried.lines:
                tooltip = "Show that line in Source"
                buttons.append(_NoteButton("Show the edit", tooltip, self._open_source))
        # Until a tried change has been run, the outcome is that of the change before it.
        if outcome and not (tried and view.is_behind):
            sentences += [outcome] if tried and pinned is None else [outcome, cause]
            show = functools.partial(self._viewer.open_view, "comparison")
            buttons.append(_NoteButton("What changed", "Show the steps, and the diff", show))
        if pinned is not None:
            if not outcome:
                sentences.append("This run is pinned: later runs are compared with it.")
            unpin = functools.partial(self._viewer.set_pinned, False)
            buttons.append(_NoteButton("Unpin", "Compare each run with the one before", unpin))
        if off:
            names = list_briefly(map(str, off))
            sentences.append(f"{counted(len(off), 'step')} switched off: {names}.")
            switch_on = functools.partial(self._session.change, State.with_every_step)
            buttons.append(_NoteButton("Run every step", "Switch them all on", switch_on))
        if not sentences:
            return None
        row = self._note(" ".join(filter(None, sentences)), buttons)
        controls.set_class(row, "tried", is_on=tried is not None)
        return controls.styled(row, "change-note")

    def _earlier_edit_row(self, edit: EarlierEdit, name: str) -> Any:
        """The row that offers an earlier Explorer's unsaved edit of the open file."""
        text = f"An earlier Explorer has an unsaved edit of {name}."
        if edit.conflicts_with_file:
            text += " The file has since changed in the same lines, and the edit lacks that change."

        def hide() -> None:
            with self._session.drawing():
                self._earlier_edits.hide(edit)
                self._draw_messages()

        open_edit = functools.partial(self._earlier_edits.open, edit)
        buttons = [
            _NoteButton("Open the edit", "Run that text here. No file is written", open_edit),
            _NoteButton("Hide", "Hide this note", hide),
        ]
        return self._note(text, buttons)

    def _state_rows(self, view: SessionView) -> list[Any]:
        """The rows for a wrong Python pass, a file that has changed, and the last change."""
        session = self._session
        rows = []
        if wrong_step := self._wrong_pass.text:
            show = self._show_counterexample
            button = _NoteButton("Counterexample", "Show the input that breaks it", show)
            rows.append(controls.styled(self._note(wrong_step, [button]), "wrong-note"))
        if edit := self._earlier_edits.latest():
            rows.append(self._earlier_edit_row(edit, original_of(view.state.program).name))
        if view.result.has_changed_on_disk:
            name = original_of(view.state.program).name
            text = f"{name}, or a file that it includes, has changed on disk."
            rerun = functools.partial(session.run, State.with_files_read_again)
            button = _NoteButton("Read it again", "Run it as it is on disk now", rerun)
            rows.append(self._note(text, [button]))
        if change_row := self._change_row(view):
            rows.append(change_row)
        return rows

    def _show_counterexample(self) -> None:
        """Close the notes, which would cover it, and show why a Python pass is wrong."""
        with self._session.drawing():
            self._set_notes_open(False)
            self._wrong_pass.show_counterexample()

    def _hint_rows(self, view: SessionView, *, comes_first: bool) -> list[Any]:
        """The rows for the hints that come first, or for the others. Hidden hints are left out."""
        hints = [hint for hint in view.result.hints if hint.text not in self._hidden_hints]
        return [self._hint_row(hint) for hint in hints if hint.comes_first == comes_first]

    def _hint_row(self, hint: Hint) -> Any:
        """The row for a hint: its text, a button for any fix, and Hide."""
        buttons = []
        if hint.fix:
            apply_fix = functools.partial(self._session.run, functools.partial(with_fix, hint.fix))
            buttons.append(_NoteButton(hint.label, "Make this change, and run again", apply_fix))
        hide = _NoteButton("Hide", "Hide this hint", functools.partial(self._hide_hint, hint.text))
        return self._note(hint.text, [*buttons, hide])

    def _hide_hint(self, text: str) -> None:
        """Hide the hint that has this text from now on, and redraw the messages."""
        with self._session.drawing():
            self._hidden_hints.add(text)
            self._draw_messages()
