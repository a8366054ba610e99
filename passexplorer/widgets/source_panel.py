"""The Program panel, in which the user opens a program or one of its versions, and saves that."""

import html
from collections.abc import Callable
from pathlib import Path
from typing import Any

from passexplorer.errors import InputError
from passexplorer.programs.loading import example, example_names
from passexplorer.programs.sources import LANGUAGES
from passexplorer.support import files
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.edited_source import EditedSource
from passexplorer.widgets.editor import Editor, editable_version, why_not_editable
from passexplorer.widgets.program_labels import menu_labels
from passexplorer.widgets.session import Session
from passexplorer.widgets.session_view import SessionView
from passexplorer.widgets.session_viewer import SessionViewer
from passexplorer.widgets.state import ChosenProgram, State, TraceWithoutProgram, original_of
from passexplorer.widgets.versions import ChangedOnDiskError, SourceVersion

_TITLE_OF_EXAMPLES = "Choose one to open"
_NOTHING_IS_WRITTEN = "No file is written until you press Save."


def _how_to_edit(view: SessionView) -> str:
    """Say where the open program is edited, or why it cannot be."""
    if reason := why_not_editable(view.state.program):
        return reason
    if view.trace is None:
        return "The source is shown with the first run. Choose a pipeline that runs, such as O2."
    return "Type in the Source view. Shift+Enter runs an edit at once."


def _field(control: Any, title: str, name: str) -> Any:
    """Give a control a title above it, and a class by its `name`."""
    control.description = title
    return controls.styled(control, "program-field", name)


class SourcePanel(w.VBox):  # type: ignore[misc]
    """The menu of programs, the examples, the language, *Run* and *Save*.

    `open_panel` is called when the panel has a refusal to show, since *Save* is in the viewer too.
    """

    def __init__(
        self, session: Session, viewer: SessionViewer, open_panel: Callable[[], None]
    ) -> None:
        self._session = session
        self._versions = session.versions
        self._open_panel = open_panel
        # What the file held when *Save* was last refused. *Overwrite* may replace only that.
        self._refused_text: bytes | None = None
        # The paths that the user has typed for *Save*, by the path that was offered.
        self._typed_paths: dict[str, str] = {}
        self._offered_path = ""
        self.editor = Editor(session, viewer, run_again=self.run_again, save=self._save_version)
        super().__init__(self._make_controls())
        controls.styled(self, "controls-panel", "program-panel")
        for control, handle in (
            (self._programs, self._open_from_menu),
            (self._examples, self._open_example),
            (self._path, self._remember_typed_path),
            (self._language, self._change_language),
            (self._runs_on_pause, lambda is_on: self.editor.update_status(runsOnPause=is_on)),
        ):
            controls.on_input(control, session.input_handler(handle))
        session.watch(lambda view: (view.state.program, view.programs), self._fill_menu)
        session.watch(lambda view: view.state.program, self._show_program)
        session.watch(_how_to_edit, self._show_how_to_edit)

    def _make_controls(self) -> list[Any]:
        """Create the panel's controls, and return its rows from top to bottom."""
        handler = self._session.input_handler
        self._programs = _field(w.Dropdown(), "Programs and edits", "programs")
        examples = w.Dropdown(options=[_TITLE_OF_EXAMPLES, *example_names()])
        self._examples = _field(examples, "Examples", "examples")
        self._language = _field(w.Dropdown(options=LANGUAGES), "Language", "language")
        run = controls.button(
            "Run",
            "Read its files again, compile it and run it",
            handler(self.run_again),
            icon="play",
        )
        self._runs_on_pause = w.Checkbox(True, description="Run when typing pauses", indent=False)
        self._how_to_edit = controls.plain_text("", "help")
        self._path = _field(controls.text_box(), "Save to", "path")
        self._save = controls.button(
            "Save", "Write this version to that file", handler(self._save_version)
        )
        self._overwrite = controls.button(
            "Overwrite",
            "Write this version in place of what is on disk",
            handler(lambda: self._save_version(self._refused_text)),
        )
        self._about = controls.plain_text("", "help", "about-source")
        for text in (self._how_to_edit, self._about):
            w.change_layout(text, flex="none")
        self._saving = controls.styled(w.HBox([self._path, self._save]), "program-row", "saving")
        return [
            self._programs,
            self._examples,
            controls.styled(w.HBox([self._language, run]), "program-row", "running"),
            self._runs_on_pause,
            self._how_to_edit,
            self._saving,
            self._about,
            self._overwrite,
        ]

    def _editable_version(self) -> SourceVersion | None:
        """The program that is open, if its source can be edited and saved; otherwise None."""
        return editable_version(self._session.view.state.program)

    def _fill_menu(self, _: object) -> None:
        """List the session's programs in the menu, and select the current one."""
        view = self._session.view
        labels = menu_labels(view.programs)
        with self._programs.hold_sync():
            self._programs.options = [(label, index) for index, label in enumerate(labels)]
            self._programs.value = view.programs.index(view.state.program)

    def _show_program(self, chosen: ChosenProgram) -> None:
        """Show a program's language, and where it would be saved."""
        version = editable_version(chosen)
        if version:
            self._offered_path = self._versions.path_to_offer(version)
            self._path.value = self._typed_paths.get(self._offered_path) or self._offered_path
        self._language.value = chosen.language if chosen.language in LANGUAGES else "llvm"
        self._language.disabled = version is None
        self._show_message(_NOTHING_IS_WRITTEN if version else "")
        controls.set_visible(self._runs_on_pause, self._saving, when=version is not None)
        self._show_whether_saved()

    def _show_how_to_edit(self, text: str) -> None:
        self._how_to_edit.value = html.escape(text)

    def _path_to_write(self) -> str:
        """The path that *Save* writes to: the one in its box, unless that is empty."""
        return self._path.value.strip() or self._offered_path

    def _show_whether_saved(self) -> None:
        """Tell the Source view whether a file has the open version, and where *Save* writes it."""
        version = self._editable_version()
        is_unsaved = version is not None and self._versions.is_unsaved(version)
        controls.set_class(self._save, "has-unsaved-text", is_on=is_unsaved)
        path = files.printable(self._path_to_write())
        self.editor.update_status(isUnsaved=is_unsaved, savePath=path)

    def _show_message(self, message: str, *, is_refusal: bool = False) -> None:
        """Put a message below *Save*. *Overwrite* goes, with the message that it was for."""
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
        self._open_panel()

    def _open_from_menu(self, index: int) -> None:
        self._session.open(self._session.view.programs[index])

    def _open_example(self, name: str) -> None:
        self._examples.value = _TITLE_OF_EXAMPLES
        self._session.open(example(name))

    def _remember_typed_path(self, path: str) -> None:
        """Keep a path through later edits, so that *Save* never goes back to the first file."""
        self._typed_paths[self._offered_path] = path.strip()
        self._show_whether_saved()

    def _go_to(self, version: SourceVersion) -> None:
        """Make this version of the source the Explorer's program."""
        self._session.change(lambda state: state.with_program(version))

    def run_again(self) -> None:
        """Read the program's files again, merge any edit with them, and run it."""
        # Leaving the editor for the button has started the run already, if there was an edit.
        if self._session.view.result.is_running:
            return
        edit = self._editable_version()
        if isinstance(edit, EditedSource):
            try:
                merged = self._versions.as_read_again(edit)
            except InputError as problem:
                self._show_refusal(edit, problem, f"{edit.original.name} was not read again")
            else:
                if merged is not edit:
                    self._go_to(merged)
                    return
        self._session.run(State.with_files_read_again)

    def _change_language(self, language: str) -> None:
        """Switch to a version with the same text in another language, if this one is editable."""
        if version := self._editable_version():
            text = self._versions.text_of(version)
            self._go_to(self._versions.version_with_text(version, text, language))

    def _add_to_menu(self, version: SourceVersion, text: bytes) -> str:
        """Make sure that the menu has a text of this version's file. Returns its label."""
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
        return menu_labels(programs)[programs.index(entry)]

    def _save_version(self, overwritable: bytes | None = None) -> None:
        """Write the open version. If the file holds just the `overwritable` text, that is lost."""
        version = self._editable_version()
        if not version:
            return
        path = Path(self._path_to_write())
        name = files.printable(path.name)
        try:
            saved = self._versions.save(version, path, overwritable)
        except InputError as problem:
            self._show_refusal(version, problem, f"{name} was not written")
            if isinstance(problem, ChangedOnDiskError):
                self._refused_text = problem.on_disk
                controls.set_visible(self._overwrite, when=True)
            return
        # A program that had no file has one now.
        self._offered_path = self._versions.path_to_offer(version)
        message = f"Saved {name}."
        if saved.text != self._versions.text_of(version):
            message = f"Saved {name}, with the changes that had been made to it on disk."
            self._go_to(self._versions.version_with_text(version, saved.text))
            self._open_panel()
        if saved.replaced == saved.text:
            message = f"{name} has this text already."
        elif saved.replaced is not None:
            label = self._add_to_menu(version, saved.replaced)
            message += f" Its earlier text is kept as “{label}”, under Programs and edits."
        self._show_message(message)
        self._show_whether_saved()
