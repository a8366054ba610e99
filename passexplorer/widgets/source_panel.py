"""The Source panel, in which the user opens a program, edits its source, and saves a version."""

import html
import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from passexplorer.errors import Error, InputError
from passexplorer.programs.loading import example, example_names
from passexplorer.programs.program import NO_FILE, Program
from passexplorer.programs.source_text import bytes_after_typing, shown_text
from passexplorer.programs.sources import LANGUAGES
from passexplorer.support import files
from passexplorer.toolchains.diagnostics import mistakes_in
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.edited_source import EditedSource
from passexplorer.widgets.editor import Editor
from passexplorer.widgets.session import Session
from passexplorer.widgets.state import (
    ChosenProgram,
    State,
    TraceWithoutProgram,
    TriedChange,
    original_of,
)
from passexplorer.widgets.versions import ChangedOnDiskError, SourceVersion
from passexplorer.widgets.viewer import SessionViewer

# A text area is no place for more, and all of it would cross to the browser.
_MOST_CHARACTERS = 500_000
_TITLE_OF_EXAMPLES = "Examples"
_HOW_TO_RUN = "Shift+Enter runs an edit."


def _menu_labels(programs: Sequence[ChosenProgram]) -> list[str]:
    """A label for each program, with a number for an edit, and for a name that is used again."""
    counts = Counter[tuple[str, bool]]()
    labels = []
    for program in programs:
        name = original_of(program).name.replace(NO_FILE, "the source")
        is_edit = isinstance(program, EditedSource)
        counts[name, is_edit] += 1
        count = counts[name, is_edit]
        if is_edit:
            labels.append(f"{name}, edit {count}")
        else:
            labels.append(f"{name} ({count})" if count > 1 else name)
    return labels


def _compiler_args(chosen: ChosenProgram) -> tuple[str, ...] | None:
    """The compiler arguments of the original program, or None if it has no compilation."""
    original = original_of(chosen)
    if isinstance(original, TraceWithoutProgram) or original.compilation is None:
        return None
    return original.compilation.args


def _name_and_compiler(chosen: ChosenProgram) -> tuple[str, str | None]:
    """A program's name, and the version of its compiler if it has one."""
    original = original_of(chosen)
    if isinstance(original, TraceWithoutProgram) or original.compilation is None:
        return original.name, None
    return original.name, original.compilation.version


def _added_args(chosen: ChosenProgram, programs: Sequence[ChosenProgram]) -> tuple[str, ...]:
    """The arguments that a program has beyond those of the first with its name and compiler."""
    key = _name_and_compiler(chosen)
    first = next((program for program in programs if _name_and_compiler(program) == key), chosen)
    old_args = _compiler_args(first)
    new_args = _compiler_args(chosen)
    if old_args is None or new_args is None or new_args[: len(old_args)] != old_args:
        return ()
    return new_args[len(old_args) :]


def _why_not_editable(chosen: ChosenProgram) -> str:
    """Why a program's source cannot be edited and saved in this panel; "" if it can."""
    if isinstance(chosen, TraceWithoutProgram):
        return chosen.reason
    if isinstance(chosen, Program) and chosen.origin.kernel:
        return "This cannot be edited here, since it is a Numba function. Edit it in its cell."
    if len(chosen.source) > _MOST_CHARACTERS:
        return f"This cannot be edited here, since it has over {_MOST_CHARACTERS:,} characters."
    return ""


class SourcePanel(w.VBox):  # type: ignore[misc]
    """The menu of programs, the editor and *Save*."""

    def __init__(self, session: Session, viewer: SessionViewer) -> None:
        self._session = session
        self._versions = session.versions
        self._viewer = viewer
        # What the file held when *Save* was last refused. *Overwrite* may replace only that.
        self._refused_text: bytes | None = None
        # The paths that the user has typed for *Save*, by the path that was offered.
        self._typed_paths: dict[str, str] = {}
        super().__init__(self._make_controls())
        controls.styled(self, "controls-panel", "editor")
        for control, handle in (
            (self._programs, self._open_from_menu),
            (self._examples, self._open_example),
            (self._path, self._remember_typed_path),
            (self._language, self._change_language),
        ):
            controls.on_input(control, session.input_handler(handle))
        session.watch(lambda view: (view.state.program, len(view.programs)), self._fill_menu)
        session.watch(lambda view: view.state.program, self._show_program)
        session.watch(lambda view: view.result.error, self._show_mistakes)
        session.watch(lambda view: view.state.tried, self._mark_tried_lines)

    def _make_controls(self) -> list[Any]:
        """Create the bar of menus and buttons, and the editor, as rows."""
        handler = self._session.input_handler
        self._programs = controls.styled(w.Dropdown(layout={"width": "190px"}), "programs")
        self._examples = w.Dropdown(
            options=[_TITLE_OF_EXAMPLES, *example_names()], layout={"width": "100px"}
        )
        self._language = w.Dropdown(options=LANGUAGES, layout={"width": "70px"})
        run = controls.button(
            "Run", "Read its files again, compile it and run it", handler(self._run), icon="play"
        )
        self._about = controls.plain_text("", "help", "about-source")
        self._path = controls.styled(controls.text_box(width="170px"), "path")
        self._save = controls.button(
            "Save", "Write this version to that file", handler(self._save_version)
        )
        self._overwrite = controls.button(
            "Overwrite",
            "Write this version in place of what is on disk",
            handler(lambda: self._save_version(self._refused_text)),
        )
        self._editor = Editor(handler(self._take_edit))
        menus = [
            self._programs,
            controls.styled(self._examples, "examples"),
            controls.styled(self._language, "language"),
        ]
        bar = w.HBox([*menus, run, self._about, self._path, self._save, self._overwrite])
        return [controls.styled(bar, "row"), self._editor]

    def show_source(self) -> None:
        """Bring the Source view on screen."""
        self._viewer.open_view("source")

    def _editable_version(self) -> SourceVersion | None:
        """The program that is open, if its source can be edited and saved here; otherwise None."""
        chosen = self._session.view.state.program
        if isinstance(chosen, TraceWithoutProgram) or _why_not_editable(chosen):
            return None
        return chosen

    def _fill_menu(self, _: object) -> None:
        """List the session's programs in the menu, and select the current one."""
        view = self._session.view
        labels = _menu_labels(view.programs)
        with self._programs.hold_sync():
            self._programs.options = [(label, index) for index, label in enumerate(labels)]
            self._programs.value = view.programs.index(view.state.program)

    def _show_program(self, chosen: ChosenProgram) -> None:
        """Show a program's source, language and save path, or why it cannot be edited."""
        version = self._editable_version()
        text = None
        if version:
            self._versions.note_opened(version)
            text = shown_text(self._versions.text_of(version))
            offered_path = self._versions.path_to_offer(version)
            self._path.value = self._typed_paths.get(offered_path) or offered_path
        self._language.value = chosen.language if chosen.language in LANGUAGES else "llvm"
        self._language.disabled = version is None
        self._editor.show(text, chosen.language)
        message = _why_not_editable(chosen) or _HOW_TO_RUN
        if added_args := _added_args(chosen, self._session.view.programs):
            message += f" Compiled with {shlex.join(added_args)} added."
        self._show_message(message)
        controls.set_visible(self._path, self._save, when=version is not None)

    def _show_mistakes(self, error: Error | None) -> None:
        """Mark in the editor the places that an input error names. Anything else clears them."""
        name = original_of(self._session.view.state.program).name
        mistakes = mistakes_in(str(error), name) if isinstance(error, InputError) else []
        self._editor.show_mistakes(mistakes)

    def _mark_tried_lines(self, tried: TriedChange | None) -> None:
        self._editor.mark_edited(tried.lines if tried else ())

    def _show_message(self, message: str, *, is_refusal: bool = False) -> None:
        """Put a message in the panel's bar. *Overwrite* goes, with the message that it was for."""
        text = html.escape(message)
        self._about.value = f'<span class="px-refusal">{text}</span>' if is_refusal else text
        controls.set_visible(self._overwrite, when=False)

    def _show_refusal(self, version: SourceVersion, problem: InputError, outcome: str) -> None:
        """Say why a file was not read or written. If it has changed, offer its text in the menu."""
        message = str(problem)
        if isinstance(problem, ChangedOnDiskError):
            label = self._add_to_menu(version, problem.on_disk)
            message = f"{outcome}: {problem}. Its text is “{label}” in the menu."
        self._show_message(message, is_refusal=True)

    def _open_from_menu(self, index: int) -> None:
        self._session.open(self._session.view.programs[index])

    def _open_example(self, name: str) -> None:
        self._examples.value = _TITLE_OF_EXAMPLES
        self._session.open(example(name))

    def _remember_typed_path(self, path: str) -> None:
        """Keep a path through later edits, so that *Save* never goes back to the first file."""
        if version := self._editable_version():
            self._typed_paths[self._versions.path_to_offer(version)] = path.strip()

    def _go_to(self, version: SourceVersion) -> None:
        """Make this version of the source the Explorer's program."""
        self._session.change(lambda state: state.with_program(version))

    def _run(self) -> None:
        """Read the program's files again, and run it."""
        # Leaving the editor for the button has started the run already, if there was an edit.
        if self._session.view.result.is_running:
            return
        edit = self._editable_version()
        if isinstance(edit, EditedSource):
            try:
                text = self._versions.with_outside_changes(edit)
            except InputError as problem:
                self._show_refusal(edit, problem, f"{edit.original.name} was not read again")
            else:
                if text != edit.text:
                    self._go_to(self._versions.version_with_text(edit, text))
                    return
        self._session.run(State.with_files_read_again)

    def _take_edit(self, typed: str) -> None:
        """Run the text from the editor. If it is unchanged, read the files again and run those."""
        version = self._editable_version()
        if not version:
            return
        text_before = self._versions.text_of(version)
        text = bytes_after_typing(text_before, typed)
        if text == text_before:
            self._run()
        else:
            self._versions.note_edit(version, text)
            self._go_to(self._versions.version_with_text(version, text))

    def _change_language(self, language: str) -> None:
        """Switch to a version with the same text in another language, if this one is editable."""
        if version := self._editable_version():
            text = self._versions.text_of(version)
            self._go_to(self._versions.version_with_text(version, text, language))

    def _add_to_menu(self, version: SourceVersion, text: bytes) -> str:
        """Make sure that the menu has a text of this version's file. Returns its short label."""
        name = original_of(version).name

        def has_text(program: ChosenProgram) -> bool:
            """Whether a program is a version of the same file, with exactly this text."""
            if isinstance(program, TraceWithoutProgram) or original_of(program).name != name:
                return False
            return self._versions.text_of(program) == text

        entry = next(filter(has_text, self._session.view.programs), None)
        if entry is None:
            entry = self._versions.version_with_text(version, text)
            self._session.add_to_menu(entry)
        programs = self._session.view.programs
        return _menu_labels(programs)[programs.index(entry)].replace(name, Path(name).name)

    def _save_version(self, overwritable: bytes | None = None) -> None:
        """Write the open version. If the file holds just the `overwritable` text, that is lost."""
        version = self._editable_version()
        if not version:
            return
        path = Path(self._path.value.strip() or self._versions.path_to_offer(version))
        name = files.printable(path.name)
        try:
            saved = self._versions.save(version, path, overwritable)
        except InputError as problem:
            self._show_refusal(version, problem, f"{name} was not written")
            if isinstance(problem, ChangedOnDiskError):
                self._refused_text = problem.on_disk
                controls.set_visible(self._overwrite, when=True)
            return
        message = f"Saved {name}."
        if saved.text != self._versions.text_of(version):
            message = f"Saved {name}, with the changes that had been made to it on disk."
            self._go_to(self._versions.version_with_text(version, saved.text))
        if saved.replaced == saved.text:
            message = f"{name} has this text already."
        elif saved.replaced is not None:
            label = self._add_to_menu(version, saved.replaced)
            message += f" What it held is “{label}” in the menu."
        self._show_message(message)
