"""A box for source code, with line numbers, colours, and the compiler's errors at their lines."""

from collections.abc import Callable, Sequence
from typing import Any

import traitlets

from passexplorer.toolchains.diagnostics import Mistake
from passexplorer.viewer import source
from passexplorer.viewer.protocol import EditorMessage, EditorText
from passexplorer.widgets.scripted import ScriptedWidget


class Editor(ScriptedWidget):
    """`edited` is given the text when the user asks for a run, or leaves the box after an edit."""

    _shown: Any = traitlets.Dict().tag(sync=True)
    _mistakes: Any = traitlets.List().tag(sync=True)
    _edited_lines: Any = traitlets.List().tag(sync=True)

    def __init__(self, edited: Callable[[str], None]) -> None:
        self._edited = edited
        super().__init__("editor.js")
        self.on_msg(self._receive)

    def show(self, text: str | None, language: str) -> None:
        """With no text, nothing can be typed."""
        self._shown = EditorText(text=text, language=language)

    def mark(self, mistakes: list[Mistake]) -> None:
        """Show these in place of those before."""
        self._mistakes = [*map(list, mistakes)]

    def point_at(self, lines: Sequence[int]) -> None:
        """Mark these lines as edited, and bring the first into view."""
        self._edited_lines = [*lines]

    def _receive(self, _: object, message: EditorMessage, _buffers: object) -> None:
        if "tokens" not in message:
            self._edited(message["text"])
            return
        lines = message["text"].split("\n")
        self.send({**message, "tokens": source.tokens_in(lines, self._shown["language"])})
