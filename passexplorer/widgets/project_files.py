"""The files of a project that an Explorer has opened. Each opens again as it was left."""

from collections.abc import Callable
from typing import NamedTuple

from passexplorer.errors import Error, RunError
from passexplorer.pipeline.settings import Settings
from passexplorer.running.run import trace_of
from passexplorer.trace.trace import Trace
from passexplorer.widgets.edited_source import EditedSource
from passexplorer.widgets.run_notes import have_files_changed
from passexplorer.widgets.session import Session
from passexplorer.widgets.state import (
    ChosenProgram,
    State,
    TraceWithoutProgram,
    compile_chosen,
    original_of,
    program_of_trace,
)


class _FileAsLeft(NamedTuple):
    """The version of a file, and the settings, that the Explorer had when it was last open."""

    program: ChosenProgram
    settings: Settings

    def restored_in(self, state: State) -> State:
        return state.with_every_step().with_program(self.program).with_settings(self.settings)


class FileRun(NamedTuple):
    """A file's trace, and what turns the Explorer's state into that trace's."""

    # None for an edit that does not compile. The session then runs it, and shows the error.
    trace: Trace | None
    next_state: Callable[[State], State]


def trace_even_if_failed(record: Callable[[], Trace]) -> Trace:
    """Return the trace that a call records or, if a pass crashes, the steps before that."""
    try:
        return record()
    except RunError as problem:
        if problem.trace is None:
            raise
        return problem.trace


class ProjectFiles:
    """Follows which file of a project a session has open, through edits, commands and Undo.

    It changes only while the session's controls are locked.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        # The file that the open program is a version of, or "" if it is not the project's.
        self.open_file = ""
        self._files_by_program: dict[object, str] = {}
        self._files_as_left: dict[str, _FileAsLeft] = {}
        session.watch(lambda view: view.state.inputs, lambda _: self._follow_state())

    def _follow_state(self) -> None:
        """Note the open file's version. Another command for the same source is still that file."""
        state = self._session.view.state
        original = original_of(state.program)
        left = self._files_as_left.get(self.open_file)
        if left and original_of(left.program).name == original.name:
            self._files_by_program.setdefault(original, self.open_file)
        self.open_file = self._files_by_program.get(original, "")
        if self.open_file:
            self._files_as_left[self.open_file] = _FileAsLeft(state.program, state.settings)

    def note_program_of(self, file: str, run: FileRun) -> None:
        """Take note that the program of a run, which is about to be shown, is a certain file's."""
        program = run.next_state(self._session.view.state).program
        self._files_by_program[original_of(program)] = file

    @property
    def versions(self) -> dict[str, ChosenProgram]:
        """The version in which each opened file was left, if it can be compiled."""
        return {
            file: program
            for file, (program, _) in self._files_as_left.items()
            if not isinstance(program, TraceWithoutProgram)
        }

    @property
    def unsaved_files(self) -> list[str]:
        """The files that were left with an edit that is not saved."""
        versions = self._session.versions
        return [
            file
            for file, (program, _) in self._files_as_left.items()
            if isinstance(program, EditedSource) and versions.is_unsaved(program)
        ]

    def run_of(self, file: str, record: Callable[[], Trace]) -> FileRun:
        """Run a file as it was left or, the first time, by calling `record`."""
        left = self._files_as_left.get(file)
        if left is None or have_files_changed(left.program):
            trace = trace_even_if_failed(record)
            program_of_trace(trace)
            return FileRun(trace, lambda state: state.with_trace(trace))
        view = self._session.view
        if file == self.open_file and not view.is_behind:
            return FileRun(view.trace, lambda state: state)
        if isinstance(left.program, TraceWithoutProgram):
            return FileRun(left.program.trace, left.restored_in)
        try:
            program = compile_chosen(left.program)
            settings = left.settings.replace(skip=frozenset())
            trace = trace_even_if_failed(lambda: trace_of(program, settings))
        except Error:
            return FileRun(None, left.restored_in)
        return FileRun(trace, left.restored_in)
