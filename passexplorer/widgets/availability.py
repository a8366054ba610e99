"""Greys out the buttons that a trace cannot serve, and says why where it can be read."""

import html
from collections.abc import Callable
from typing import Any, NamedTuple

from passexplorer.runners.runner import RecordedRun
from passexplorer.trace.trace import Trace
from passexplorer.widgets import controls

# Given a run: the text of the error that a button's work would raise, or "" if it would not.
ReasonToRefuse = Callable[[RecordedRun], str]
NO_RUN = "There is no run to ask about."


class _GuardedButton(NamedTuple):
    """A button, its normal tooltip, and the function that says why it cannot be used."""

    button: Any
    usual_tooltip: str
    why_not: ReasonToRefuse


class ButtonGuard:
    """Some buttons, and a line of `reasons` that says why any of them is off.

    A tooltip would not be enough: neither a finger nor the keyboard can bring one up on a button
    that is disabled.
    """

    def __init__(self) -> None:
        self.reasons = controls.plain_text("", "help", "why-off")
        self._buttons: list[_GuardedButton] = []

    def guard(self, button: Any, why_not: ReasonToRefuse) -> Any:
        """Have a button switched off for each run that `why_not` gives a reason for. Returns it."""
        self._buttons.append(_GuardedButton(button, button.tooltip, why_not))
        return button

    def update(self, trace: Trace | None) -> None:
        """Switch each button on or off for a trace. Each reason is given once, with its buttons."""
        labels_by_reason: dict[str, list[str]] = {}
        for button, usual_tooltip, why_not in self._buttons:
            reason = NO_RUN if trace is None else why_not(trace.recording)
            button.disabled = bool(reason)
            button.tooltip = reason or usual_tooltip
            if reason:
                labels_by_reason.setdefault(reason, []).append(button.description)
        self.reasons.value = "<br>".join(
            f"<b>{html.escape(', '.join(labels))}:</b> {html.escape(reason)}"
            for reason, labels in labels_by_reason.items()
        )
        controls.set_visible(self.reasons, when=bool(labels_by_reason))
