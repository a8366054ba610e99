"""A box for source code, with line numbers, colours, and the compiler's errors at their lines."""

from collections.abc import Callable, Sequence
from typing import Any

import traitlets

from passexplorer.toolchains.diagnostics import Mistake
from passexplorer.viewer import source
from passexplorer.viewer.protocol import EditorMessage, EditorText
from passexplorer.widgets.scripted import ScriptedWidget


class Editor(ScriptedWidget):
    """The source editor. It calls `on_edit` on Shift+Enter, and when it is left after an edit."""

    _shown: Any = traitlets.Dict().tag(sync=True)
    _mistakes: Any = traitlets.List().tag(sync=True)
    _edited_lines: Any = traitlets.List().tag(sync=True)

    def __init__(self, on_edit: Callable[[str], None]) -> None:
        self._on_edit = on_edit
        super().__init__("editor.js")
        self.on_msg(self._receive)

    def show(self, text: str | None, language: str) -> None:
        """Put some source in the box. With None for the text, nothing can be typed."""
        self._shown = EditorText(text=text, language=language)

    def show_mistakes(self, mistakes: list[Mistake]) -> None:
        """Show a compiler's errors at their lines, in place of those shown before."""
        self._mistakes = [list(mistake) for mistake in mistakes]

    def mark_edited(self, lines: Sequence[int]) -> None:
        """Mark these lines as edited, and bring the first into view."""
        self._edited_lines = list(lines)

    def _receive(self, _: object, message: EditorMessage, _buffers: object) -> None:
        """Take an edit from the browser, or answer its request for the colours of some text."""
        if "tokens" not in message:
            self._on_edit(message["text"])
            return
        lines = message["text"].split("\n")
        self.send({**message, "tokens": source.tokens_in(lines, self._shown["language"])})
