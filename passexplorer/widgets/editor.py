"""The panel in which the user picks an example, or edits the source."""

from collections.abc import Callable
from typing import Any

import ipywidgets as w

from passexplorer.inputs.editing import edited
from passexplorer.inputs.loading import example, example_names
from passexplorer.inputs.program import Program, origin_of
from passexplorer.inputs.sources import LANGUAGES
from passexplorer.widgets import controls

# A text area is no place for more, and all of it would cross to the browser.
_MOST_CHARACTERS = 500_000
_NO_EXAMPLE = "Examples"
_PASTE_HERE = "Paste a clang, rustc, cargo, opt or llc command; or compile_commands.json FILE"


class Editor(w.VBox):  # type: ignore[misc]
    """Tells `chosen` how to make the program that the user wants, which may take a compiler.

    `pasted` is given a command to record.
    """

    def __init__(
        self, chosen: Callable[[Callable[[], Program]], None], pasted: Callable[[str], None]
    ) -> None:
        self._chosen = chosen
        self._program: Program | None = None
        self._is_drawing = False
        self._examples = w.Dropdown(
            options=[_NO_EXAMPLE, *example_names()], layout={"width": "120px"}
        )
        self._language = w.Dropdown(options=LANGUAGES, layout={"width": "84px"})
        self._about = controls.plain("", "help")
        self._text = w.Textarea(rows=12, continuous_update=False, layout={"width": "auto"})
        run = controls.button("Run", "Compile and run it", self._edited, icon="play")
        bar = w.HBox(
            [self._examples, self._language, run, self._about], layout={"align_items": "center"}
        )
        command = controls.styled(controls.entry(placeholder=_PASTE_HERE), "command")
        command.observe(lambda change: pasted(change.new) if change.new.strip() else None, "value")
        super().__init__(
            [w.HBox([command]), bar, controls.styled(self._text, "monospace")],
            layout={"grid_gap": "4px"},
        )
        controls.styled(self, "controls-panel", "editor")
        self._examples.observe(self._picked, "value")
        for control in (self._text, self._language):
            control.observe(lambda _: self._edited(), "value")

    def show(self, program: Program) -> None:
        """Put a program's source in the editor."""
        self._program = program
        self._is_drawing = True
        is_numba = origin_of(program).kernel is not None
        self._text.disabled = len(program.source) > _MOST_CHARACTERS or is_numba
        if self._text.disabled or self._text.value != program.source:
            self._text.value = "" if self._text.disabled else program.source
        self._language.value = "llvm" if is_numba else program.language
        self._examples.value = _NO_EXAMPLE
        self._is_drawing = False
        self._about.value = (
            "This program cannot be edited here: it is too large, or is Numba's."
            if self._text.disabled
            else "Edits run when you leave the box. No file is changed."
        )

    def _picked(self, change: Any) -> None:
        if change.new != _NO_EXAMPLE:
            self._chosen(lambda: example(change.new))

    def _edited(self) -> None:
        program, text, language = self._program, self._text.value, self._language.value
        if program and not self._is_drawing and not self._text.disabled:
            is_same = (text, language) == (program.source, program.language)
            self._chosen(lambda: program if is_same else edited(program, text, language))
