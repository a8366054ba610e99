"""The panel in which the user opens a program, edits its source, and saves an edit."""

import html
import shlex
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import ipywidgets as w

from passexplorer.errors import Error, InputError
from passexplorer.inputs import saving
from passexplorer.inputs.diagnostics import mistakes_in
from passexplorer.inputs.loading import example, example_names
from passexplorer.inputs.program import NO_FILE, origin_of
from passexplorer.inputs.sources import LANGUAGES
from passexplorer.viewer.source import lines_in
from passexplorer.widgets import controls
from passexplorer.widgets.editor import Editor
from passexplorer.widgets.session import Session
from passexplorer.widgets.state import Edit, Recorded, State, Subject, original_of

# A text area is no place for more, and all of it would cross to the browser.
_MOST_CHARACTERS = 500_000
_NO_EXAMPLE = "Examples"
_PASTE_HERE = (
    "Paste a compiler's command; compile_commands.json FILE; or a log's or a saved run's path"
)
_HOW = "Shift+Enter runs an edit."
_READ_ONLY = (
    f"This cannot be edited here: it is Numba's, a log's, or over {_MOST_CHARACTERS:,} characters."
)


def _labels(programs: list[Subject]) -> list[str]:
    seen, labels = Counter[tuple[str, bool]](), []
    for each in programs:
        name, is_edit = (
            original_of(each).name.replace(NO_FILE, "the source"),
            isinstance(each, Edit),
        )
        seen[name, is_edit] += 1
        count = seen[name, is_edit]
        labels.append(f"{name}, edit {count}" if is_edit else name + f" ({count})" * (count > 1))
    return labels


def _args_of(chosen: Subject) -> tuple[str, ...] | None:
    original = original_of(chosen)
    build = None if isinstance(original, Recorded) else origin_of(original).build
    return build.command.args if build else None


def _added_args(chosen: Subject, programs: Iterable[Subject]) -> tuple[str, ...]:
    """What its command has after that of the first program of its name."""
    name = original_of(chosen).name
    first = next((each for each in programs if original_of(each).name == name), chosen)
    old, new = _args_of(first), _args_of(chosen)
    return new[len(old) :] if old is not None and new and new[: len(old)] == old else ()


class SourcePanel(w.VBox):  # type: ignore[misc]
    """`pasted` is given a command to record."""

    def __init__(self, session: Session, pasted: Callable[[str], None]) -> None:
        self._session = session
        self._programs = controls.styled(w.Dropdown(layout={"width": "190px"}), "programs")
        self._examples = w.Dropdown(
            options=[_NO_EXAMPLE, *example_names()], layout={"width": "100px"}
        )
        self._language = w.Dropdown(options=LANGUAGES, layout={"width": "70px"})
        self._about = controls.plain("", "help", "about-source")
        self._editor = Editor(self._edited)
        self._path = controls.styled(controls.entry(width="170px"), "path")
        self._save = controls.button("Save", "Write this edit to that file", self._write)
        run = controls.button(
            "Run", "Read its files again, compile it and run it", self._run, icon="play"
        )
        menus = [self._programs, controls.styled(self._examples, "examples")]
        menus.append(controls.styled(self._language, "language"))
        bar = w.HBox([*menus, run, self._about, self._path, self._save])
        command = controls.styled(controls.entry(placeholder=_PASTE_HERE), "command")
        super().__init__([w.HBox([command]), controls.styled(bar, "row"), self._editor])
        controls.styled(self, "controls-panel", "editor")
        controls.on_input(command, lambda text: pasted(text) if text.strip() else None)
        controls.on_input(self._programs, lambda at: self._open(list(session.programs)[at]))
        controls.on_input(self._examples, lambda name: self._open(example(name)))
        controls.on_input(self._language, lambda language: self._edit(None, language))
        session.watch(lambda: (session.state.program, len(session.programs)), self._list)
        session.watch(lambda: session.state.program, self._show)
        session.watch(lambda: session.result.error, self._mark)
        session.watch(
            lambda: session.state.tried,
            lambda tried: self._editor.point_at(tried.lines if tried else ()),
        )

    def _list(self, _: object) -> None:
        programs = list(self._session.programs)
        with self._programs.hold_sync():
            self._programs.options = [(text, at) for at, text in enumerate(_labels(programs))]
            self._programs.value = programs.index(self._session.state.program)

    def _show(self, chosen: Subject) -> None:
        original = original_of(chosen)
        is_foreign = isinstance(original, Recorded) or origin_of(original).kernel is not None
        is_locked = is_foreign or len(chosen.source) > _MOST_CHARACTERS
        self._language.value = chosen.language if chosen.language in LANGUAGES else "llvm"
        self._language.disabled = is_locked
        self._editor.show(None if is_locked else chosen.source, chosen.language)
        self._about.value = _READ_ONLY if is_locked else _HOW
        if added := _added_args(chosen, self._session.programs):
            self._about.value += html.escape(f" Compiled with {shlex.join(added)} added.")
        if isinstance(chosen, Edit):
            self._path.value = saving.path_for(chosen.original, chosen.language)
        controls.show(self._path, self._save, when=isinstance(chosen, Edit))

    def _mark(self, error: Error | None) -> None:
        name = original_of(self._session.state.program).name
        self._editor.mark(mistakes_in(str(error), name) if isinstance(error, InputError) else [])

    def _open(self, chosen: Subject) -> None:
        self._examples.value = _NO_EXAMPLE
        self._session.open(chosen)

    def _run(self) -> None:
        """Leaving the box for the button has started the run already, if there was an edit."""
        if self._session.result.share is None:
            self._session.run(State.reloaded)

    def _edited(self, text: str) -> None:
        if lines_in(text) == lines_in(self._session.state.program.source):
            self._run()
        else:
            self._edit(text, None)

    def _edit(self, text: str | None, language: str | None) -> None:
        def change(state: State) -> State:
            chosen, original = state.program, original_of(state.program)
            assert not isinstance(original, Recorded)
            edit = Edit(
                original, chosen.source if text is None else text, language or chosen.language
            )
            is_same = lines_in(edit.source) == lines_in(original.source)
            return state.with_program(
                original if is_same and edit.language == original.language else edit
            )

        self._session.change(change)

    def _write(self) -> None:
        session, path = self._session, Path(self._path.value.strip()).expanduser()
        try:
            saving.save(session.state.program.source, path, [p.source for p in session.programs])
        except InputError as problem:
            self._about.value = f'<span class="px-refusal">{html.escape(str(problem))}</span>'
        else:
            self._about.value = html.escape(f"Saved {path.name}.")
