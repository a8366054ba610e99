"""The top bar's menu of files, for a command that compiles or links several."""

import os

from passexplorer.programs.edited_commands import sources_of_command
from passexplorer.runners.log.other_compiler import OtherCompilerRunner
from passexplorer.support import files
from passexplorer.tasks.cancellation import LatestTask, Task
from passexplorer.tasks.executor import run_in_background
from passexplorer.toolchains.compilation import Compilation
from passexplorer.widgets import controls
from passexplorer.widgets import toolkit as w
from passexplorer.widgets.commands import command_to_show, program_with_command
from passexplorer.widgets.session import Session
from passexplorer.widgets.session_view import SessionView
from passexplorer.widgets.state import TypedCommand


def _shown_compilation(view: SessionView) -> Compilation | None:
    """Return the compilation of what is open, if it has one that was run here."""
    if program := program_with_command(view):
        return program.compilation
    runner = view.trace.recording.runner if view.trace and not view.is_behind else None
    return runner.compilation if isinstance(runner, OtherCompilerRunner) else None


def _command_with_choices(view: SessionView) -> str:
    """Return the field's command if it may have several files, or else "".

    One that has failed may work for another file. A saved trace's command is never looked into.
    """
    compilation = _shown_compilation(view)
    if pending := view.state.command:
        has_failed = bool(view.result.error) and not view.result.is_running
        return pending.text if has_failed or pending.file else ""
    return command_to_show(view) if compilation and compilation.command else ""


class SourceMenu:
    """Shows in `menu` which of the command's files is open, and opens the one that is chosen."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._listing = LatestTask()
        self.menu = controls.styled(w.Dropdown(description="File"), "source-menu")
        self.menu.tooltip = "Which of the command's files to follow"
        controls.on_input(self.menu, session.input_handler(self._choose))
        session.watch(_command_with_choices, self._list_files)
        session.watch(lambda view: view.state.inputs, lambda _: self._mark_open_file())

    def _list_files(self, command: str) -> None:
        """Offer a new command's files. Unless cargo has named them, a compiler is asked."""
        task = self._listing.replace()
        view = self._session.view
        compilation = _shown_compilation(view)
        is_open_command = not view.state.command or view.state.command.file
        if command and is_open_command and compilation and compilation.crate_roots:
            self._show_files(list(compilation.crate_roots))
            return
        self._show_files([])
        given = compilation.command if compilation else None
        may_have_others = (given and given.file) or (compilation and compilation.link)
        if command and (view.state.command or may_have_others):
            run_in_background(task, lambda: self._find_files(task, command))

    def _find_files(self, task: Task, command: str) -> None:
        limits = self._session.view.state.settings.limits
        paths = sources_of_command(command, files.absolute(""), limits)
        with self._session.drawing():
            task.check()
            self._show_files(paths)

    def _show_files(self, paths: list[str]) -> None:
        """Offer some files, each by its path from the folder that has them all."""
        root = os.path.commonpath([os.path.dirname(path) for path in paths]) if paths else ""  # noqa: PTH120
        self.menu.options = [(files.printable(os.path.relpath(path, root)), path) for path in paths]
        self._mark_open_file()
        controls.set_visible(self.menu, when=len(paths) > 1)

    def _mark_open_file(self) -> None:
        view = self._session.view
        compilation = _shown_compilation(view)
        if view.state.command:
            path = view.state.command.file
        else:
            path = os.path.normpath(compilation.path) if compilation and compilation.path else None
        offered = dict(self.menu.options).values()
        if path not in offered and compilation and compilation.command:
            # It is an object that has no source.
            path = compilation.command.file
        self.menu.value = path if path in offered else None

    def _choose(self, path: str) -> None:
        command = TypedCommand(command_to_show(self._session.view), file=path)
        self._session.change(lambda state: state.replace(command=command))
