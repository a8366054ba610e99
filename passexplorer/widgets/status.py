"""What the Explorer says of its run: progress, an error, and hints with their fixes."""

import functools
import html
from collections.abc import Callable
from typing import Any, NamedTuple

import ipywidgets as w

from passexplorer.errors import RunError
from passexplorer.support.markup import counted, some
from passexplorer.widgets import controls
from passexplorer.widgets.fixes import with_fix
from passexplorer.widgets.session import Session
from passexplorer.widgets.state import State, original_of


class _Note(NamedTuple):
    """A note on screen, and what each of its buttons does now."""

    box: Any
    actions: dict[str, Callable[[], None]]


def _call(actions: dict[str, Callable[[], None]], label: str) -> None:
    actions[label]()


class Status:
    """Its `parts` are a line, which ends with the presets, and messages that come and go."""

    def __init__(
        self,
        session: Session,
        presets: Any,
        reduce: Callable[[], None],
        open_source: Callable[[], None],
    ) -> None:
        self._session, self._reduce, self._open_source = session, reduce, open_source
        self._dismissed: set[str] = set()
        self._is_unfolded = False
        # By their words and their buttons' labels.
        self._notes: dict[tuple[str, ...], _Note] = {}
        self._undo = controls.button("Undo", "Take the last change back (Ctrl+Z)", session.undo)
        self._redo = controls.button("Redo", "Make it again (Ctrl+Shift+Z)", session.redo)
        self._words = controls.plain("", "status")
        self._bar = w.FloatProgress(max=1, layout={"width": "120px", "flex": "none"})
        self._cancel = controls.button("Cancel", "Stop this run", session.cancel)
        self._run = controls.button("Run it", "Run what the controls say", session.run)
        line = w.HBox(
            [self._undo, self._redo, self._words, self._bar, self._cancel, self._run, presets]
        )
        self._messages = controls.styled(w.VBox(), "messages")
        self.parts = [controls.styled(line, "status-line"), self._messages]
        session.watch(
            lambda: (session.result, session.status, len(session.earlier), len(session.later)),
            self._show,
        )
        session.watch(
            lambda: (
                session.result.error,
                session.result.hints,
                session.result.is_outdated,
                session.state.off,
                session.state.tried,
            ),
            self._say,
        )

    def _show(self, _: object) -> None:
        session, result = self._session, self._session.result
        self._undo.disabled, self._redo.disabled = not session.earlier, not session.later
        self._words.value = html.escape(session.status)
        is_left_behind = session.is_behind and result.share is None
        controls.set_class(self._words, "behind-controls", is_on=is_left_behind)
        self._bar.value = result.share or 0
        controls.show(self._bar, self._cancel, when=result.share is not None)
        # A command may work once the user has mended its files.
        has_failed = result.share is None and session.state.pending_command is not None
        controls.show(self._run, when=result.is_cancelled or has_failed)

    def _note(self, text: str, *buttons: tuple[str, str, Callable[[], None]]) -> Any:
        """A note that is on screen is kept, or a click on it could be lost as others arrive."""
        key = (text, *(label for label, _, _ in buttons))
        note = self._notes.get(key)
        if note is None or note.box not in self._messages.children:
            actions: dict[str, Callable[[], None]] = {}
            made = (
                controls.button(label, tip, functools.partial(_call, actions, label))
                for label, tip, _ in buttons
            )
            note = _Note(controls.styled(w.HBox([controls.plain(text), *made]), "hint"), actions)
            self._notes[key] = note
        note.actions.update((label, act) for label, _, act in buttons)
        return note.box

    def _dismiss(self, text: str) -> None:
        with self._session.lock:
            self._dismissed.add(text)
            self._say(None)

    def _unfold(self) -> None:
        with self._session.lock:
            self._is_unfolded = True
            self._say(None)

    def _hints(self) -> list[Any]:
        """Every log has much the same hints, so all but its first wait behind a button."""
        session, rows = self._session, []
        hints = [hint for hint in session.result.hints if hint.text not in self._dismissed]
        shown = hints if session.can_replay or self._is_unfolded else hints[:1]
        more = len(hints) - len(shown)
        unfold = [(f"{more} more", "Show the other hints", self._unfold)] * bool(more)
        for hint in shown:
            mend = functools.partial(session.run, functools.partial(with_fix, hint.fix))
            hide = functools.partial(self._dismiss, hint.text)
            buttons = [(hint.label, "Mend it", mend)] * bool(hint.fix)
            rows.append(self._note(hint.text, *buttons, *unfold, ("Hide", "Hide this hint", hide)))
        return rows

    def _say(self, _: object) -> None:
        session, error = self._session, self._session.result.error
        rows = [controls.plain(str(error), "problem")] if error else []
        if isinstance(error, RunError) and error.trace is not None and session.result.program:
            cut = "Reduce it", "Find the smallest IR that fails in this way", self._reduce
            words = "The steps that finished are below. Keep can save them."
            rows.append(self._note(words, cut))
        if tried := session.state.tried:
            edit = [("Show the edit", "Open Source at that line", self._open_source)]
            rows.append(
                controls.styled(self._note(tried.words, *edit * bool(tried.lines)), "tried")
            )
        if session.result.is_outdated:
            reload = (
                "Read it again",
                "Run it as it is now",
                functools.partial(session.run, State.reloaded),
            )
            name = original_of(session.state.program).name
            rows.append(
                self._note(f"{name}, or a file that it includes, has changed on disk.", reload)
            )
        if off := session.state.off:
            switch_on = functools.partial(session.change, State.with_every_step)
            text = f"{counted(len(off), 'step')} switched off: {some(map(str, off))}."
            rows.append(self._note(text, ("Run every step", "Switch them all on", switch_on)))
        rows += self._hints()
        controls.replace_children(self._messages, rows)
        self._notes = {key: note for key, note in self._notes.items() if note.box in rows}
        controls.show(self._messages, when=bool(rows))
