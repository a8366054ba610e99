"""The panel in which the user opens a program, edits its source, and saves a version."""

import html
import shlex
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import ipywidgets as w

from passexplorer.errors import Error, InputError
from passexplorer.programs.loading import example, example_names
from passexplorer.programs.program import NO_FILE, Program
from passexplorer.programs.source_text import retyped, shown_text
from passexplorer.programs.sources import LANGUAGES
from passexplorer.support import files
from passexplorer.toolchains.diagnostics import mistakes_in
from passexplorer.widgets import controls
from passexplorer.widgets.edit import Edit
from passexplorer.widgets.editor import Editor
from passexplorer.widgets.session import Session
from passexplorer.widgets.state import Recorded, State, Subject, TypedCommand, original_of
from passexplorer.widgets.versions import ChangedOnDiskError, Version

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
    build = None if isinstance(original, Recorded) else original.origin.build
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
        self._session, self._versions = session, session.versions
        # What the file held when *Save* was last refused. *Overwrite* may replace only that.
        self._refused_text: bytes | None = None
        # The names that the user has typed for *Save*, by the name that was offered.
        self._typed_names: dict[str, str] = {}
        self._programs = controls.styled(w.Dropdown(layout={"width": "190px"}), "programs")
        self._examples = w.Dropdown(
            options=[_NO_EXAMPLE, *example_names()], layout={"width": "100px"}
        )
        self._language = w.Dropdown(options=LANGUAGES, layout={"width": "70px"})
        self._about = controls.plain("", "help", "about-source")
        self._editor = Editor(self._edited)
        self._path = controls.styled(controls.entry(width="170px"), "path")
        self._save = controls.button("Save", "Write this version to that file", self._write)
        self._overwrite = controls.button(
            "Overwrite",
            "Write this version in place of what is on disk",
            lambda: self._write(self._refused_text),
        )
        run = controls.button(
            "Run", "Read its files again, compile it and run it", self._run, icon="play"
        )
        menus = [self._programs, controls.styled(self._examples, "examples")]
        menus.append(controls.styled(self._language, "language"))
        bar = w.HBox([*menus, run, self._about, self._path, self._save, self._overwrite])
        self._command = controls.styled(controls.entry(placeholder=_PASTE_HERE), "command")
        super().__init__([w.HBox([self._command]), controls.styled(bar, "row"), self._editor])
        controls.styled(self, "controls-panel", "editor")
        controls.on_input(self._command, lambda text: pasted(text) if text.strip() else None)
        controls.on_input(self._programs, lambda at: self._open(list(session.programs)[at]))
        controls.on_input(self._examples, lambda name: self._open(example(name)))
        controls.on_input(self._path, self._keep_typed_name)
        controls.on_input(self._language, self._change_language)
        session.watch(lambda: (session.state.program, len(session.programs)), self._list)
        session.watch(lambda: session.state.program, self._show)
        session.watch(lambda: session.state.command, self._show_command)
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

    def _show_command(self, typed: TypedCommand | None) -> None:
        self._command.value = "" if typed is None else typed.text

    def _version(self) -> Version | None:
        """The program that is open, if its source can be edited and saved here."""
        chosen = self._session.state.program
        if isinstance(chosen, Recorded) or len(chosen.source) > _MOST_CHARACTERS:
            return None
        return None if isinstance(chosen, Program) and chosen.origin.kernel else chosen

    def _say(self, words: str, *, is_refusal: bool = False) -> None:
        text = html.escape(words)
        self._about.value = f'<span class="px-refusal">{text}</span>' if is_refusal else text
        controls.show(self._overwrite, when=False)

    def _show(self, chosen: Subject) -> None:
        version, text, about = self._version(), None, _READ_ONLY
        if version:
            self._versions.note(version)
            text, about = shown_text(self._versions.text_of(version)), _HOW
            offered = self._versions.path_for(version)
            self._path.value = self._typed_names.get(offered) or offered
        self._language.value = chosen.language if chosen.language in LANGUAGES else "llvm"
        self._language.disabled = version is None
        self._editor.show(text, chosen.language)
        if added := _added_args(chosen, self._session.programs):
            about += f" Compiled with {shlex.join(added)} added."
        self._say(about)
        controls.show(self._path, self._save, when=version is not None)

    def _keep_typed_name(self, name: str) -> None:
        """A name stays through later edits, so that *Save* never goes back to the first file."""
        with self._session.lock:
            if version := self._version():
                self._typed_names[self._versions.path_for(version)] = name.strip()

    def _mark(self, error: Error | None) -> None:
        name = original_of(self._session.state.program).name
        self._editor.mark(mistakes_in(str(error), name) if isinstance(error, InputError) else [])

    def _open(self, chosen: Subject) -> None:
        self._examples.value = _NO_EXAMPLE
        self._session.open(chosen)

    def _go_to(self, version: Version) -> None:
        self._session.change(lambda state: state.with_program(version))

    def _run(self) -> None:
        """Leaving the box for the button has started the run already, if there was an edit."""
        with self._session.lock:
            if self._session.result.share is not None:
                return
            if isinstance(edit := self._version(), Edit):
                try:
                    text = self._versions.with_outside_changes(edit)
                except InputError as problem:
                    self._refuse(edit, problem, f"{edit.original.name} was not read again")
                else:
                    if text != edit.text:
                        self._go_to(self._versions.with_text(edit, text))
                        return
            self._session.run(State.reloaded)

    def _edited(self, typed: str) -> None:
        with self._session.lock:
            if not (version := self._version()):
                return
            before = self._versions.text_of(version)
            if (text := retyped(before, typed)) == before:
                self._run()
            else:
                self._versions.note_edit(version, text)
                self._go_to(self._versions.with_text(version, text))

    def _change_language(self, language: str) -> None:
        with self._session.lock:
            if version := self._version():
                text = self._versions.text_of(version)
                self._go_to(self._versions.with_text(version, text, language))

    def _keep_in_menu(self, version: Version, text: bytes) -> str:
        """Make sure that the menu has a text of this version's file. Gives its label, in short."""
        name = original_of(version).name
        same_file = (p for p in self._session.programs if original_of(p).name == name)
        versions = (p for p in same_file if not isinstance(p, Recorded))
        kept = next((p for p in versions if self._versions.text_of(p) == text), None)
        if kept is None:
            kept = self._versions.with_text(version, text)
            self._session.keep(kept)
        programs = list(self._session.programs)
        return _labels(programs)[programs.index(kept)].replace(name, Path(name).name)

    def _refuse(self, version: Version, problem: InputError, outcome: str) -> None:
        words = str(problem)
        if isinstance(problem, ChangedOnDiskError):
            label = self._keep_in_menu(version, problem.on_disk)
            words = f"{outcome}: {problem}. Its text is “{label}” in the menu."
        self._say(words, is_refusal=True)

    def _write(self, overwritable: bytes | None = None) -> None:
        with self._session.lock:
            if not (version := self._version()):
                return
            path = Path(self._path.value.strip() or self._versions.path_for(version))
            name = files.printable(path.name)
            try:
                saved = self._versions.save(version, path, overwritable)
            except InputError as problem:
                self._refuse(version, problem, f"{name} was not written")
                if isinstance(problem, ChangedOnDiskError):
                    self._refused_text = problem.on_disk
                    controls.show(self._overwrite, when=True)
                return
            words = f"Saved {name}."
            if saved.text != self._versions.text_of(version):
                words = f"Saved {name}, with the changes that had been made to it on disk."
                self._go_to(self._versions.with_text(version, saved.text))
            if saved.replaced == saved.text:
                words = f"{name} has this text already."
            elif saved.replaced is not None:
                label = self._keep_in_menu(version, saved.replaced)
                words += f" What it held is “{label}” in the menu."
            self._say(words)
