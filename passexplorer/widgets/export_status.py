"""What the Export panel says of the files of one kind: being written, written, or refused."""

import html
from typing import Any

from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.background_answer import CANCELLED, BackgroundAnswer, PanelQuestion
from passexplorer.widgets.session import Session


class ExportStatus(w.VBox):  # type: ignore[misc]
    """A line for each file that is being written. No write cancels that of another file."""

    def __init__(self, session: Session) -> None:
        self._session = session
        # The work on each file, by the name that was typed.
        self._writes: dict[str, BackgroundAnswer] = {}
        self.text: Any = controls.plain_text("", "help", "exported")
        self._cancel = controls.button("Cancel", "Stop writing", self._cancel_all)
        super().__init__([self.text, self._cancel])
        self._draw()

    @property
    def is_working(self) -> bool:
        """Whether a file is being written."""
        return any(write.is_working for write in self._writes.values())

    def start(self, name: str, write_file: PanelQuestion) -> None:
        """Write a file of the shown run in the background. What was said of earlier files goes."""
        with self._session.drawing():
            trace = self._session.view.trace
            if trace is None:
                return
            self._writes = {
                other_name: write for other_name, write in self._writes.items() if write.is_working
            }
            if name not in self._writes:
                self._writes[name] = BackgroundAnswer(self._session, self._draw)
            self._writes[name].ask(write_file, trace)

    def _cancel_all(self) -> None:
        with self._session.drawing():
            for write in self._writes.values():
                write.cancel()

    def _draw(self) -> None:
        """Show each file's progress or outcome, and Cancel while any is being written."""
        lines = []
        for name, write in self._writes.items():
            if write.is_working:
                lines.append(html.escape(f"{name}: {write.progress}"))
            elif write.is_cancelled:
                lines.append(html.escape(f"{name}: {CANCELLED}"))
            elif write.reply.notes:
                error = html.escape(" ".join(write.reply.notes))
                lines.append(f'<div class="px-answer-note">{error}</div>')
            else:
                lines.append(html.escape(write.reply.detail))
        self.text.value = "".join(f'<div role="status">{line}</div>' for line in lines)
        controls.set_visible(self, when=bool(lines))
        controls.set_visible(self._cancel, when=self.is_working)
