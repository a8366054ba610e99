"""What the Explorer says of its run: progress, an error, and hints with their fixes."""

import functools
import html
from collections.abc import Callable

import ipywidgets as w

from passexplorer.markup import counted
from passexplorer.running.hint import Hint
from passexplorer.widgets import controls


class Status:
    """Two widgets: a `line` that is always there, and `messages` that come and go."""

    def __init__(self, cancel: Callable[[], None]) -> None:
        self._words = controls.plain("", "status")
        self._bar = w.FloatProgress(max=1, layout={"width": "120px", "flex": "none"})
        self._cancel = controls.button("Cancel", "Stop this run", cancel)
        layout = {"align_items": "center", "flex": "1 1 0", "min_width": "0", "grid_gap": "6px"}
        self.line = w.HBox([self._words, self._bar, self._cancel], layout=layout)
        self.messages = w.VBox(layout={"grid_gap": "4px"})
        self.rest("")

    def running(self, finished: int, expected: int) -> None:
        """Show how far a run has come. It is expected to be about as long as the last."""
        self._words.value = f"Running: {counted(finished, 'step')}" if finished else "Running"
        self._bar.value = finished / max(expected, 1.2 * finished, 1)
        self._bar.layout.display = self._cancel.layout.display = None

    def rest(self, words: str) -> None:
        """Say how the run ended."""
        self._words.value = html.escape(words)
        self._bar.layout.display = self._cancel.layout.display = "none"

    def say(self, error: Exception | None, hints: list[Hint], fix: Callable[[Hint], None]) -> None:
        """Show an error and hints, in place of those before."""
        rows = [controls.plain(str(error), "problem")] if error else []
        for hint in hints:
            act = functools.partial(fix, hint)
            button = controls.button(hint.label, "Mend it", act, icon="wrench")
            button.layout.display = None if hint.fix else "none"
            rows.append(controls.styled(w.HBox([controls.plain(hint.text), button]), "hint"))
        controls.replace_children(self.messages, rows)
        self.messages.layout.display = None if rows else "none"
