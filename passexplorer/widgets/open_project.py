"""The project of an Explorer: its overview, and the way from there to a file's trace and back."""

import functools
import threading
from collections.abc import Callable
from typing import Any

from passexplorer.errors import Error
from passexplorer.projects.comparison import ProjectComparison
from passexplorer.projects.project import Project
from passexplorer.support.markup import list_briefly
from passexplorer.tasks.cancellation import LatestTask, Task
from passexplorer.tasks.executor import run_in_background
from passexplorer.tasks.progress import progress_shown_by
from passexplorer.trace.trace import Trace
from passexplorer.viewer.project_protocol import ProjectSpot, ProjectStatus
from passexplorer.widgets.project_compiling import CompileStatus, ProjectCompiler
from passexplorer.widgets.project_files import FileRun, ProjectFiles, trace_even_if_failed
from passexplorer.widgets.project_overview import ProjectOverview
from passexplorer.widgets.project_spots import TraceSpot, find_spot
from passexplorer.widgets.session import Session
from passexplorer.widgets.session_viewer import SessionViewer
from passexplorer.widgets.state import NOTHING_OPEN, ChosenProgram, State, original_of


class OpenProject:
    """A session's project, or its comparison of two. The Explorer shows its overview or a trace.

    Which of those is shown is no part of the session's state, so Undo does not change it.
    """

    def __init__(
        self, session: Session, viewer: SessionViewer, subject: Project | ProjectComparison
    ) -> None:
        self._session = session
        self._viewer = viewer
        self._files = ProjectFiles(session)
        self.is_overview_shown = True
        self._overview_watchers: list[Callable[[bool], None]] = []
        # This lock guards everything down to the next blank line. No other is taken under it.
        self._status_lock = threading.RLock()
        self._opening = LatestTask()
        self._opening_text = ""
        self._opening_error = ""
        self._unsaved_files: list[str] = []
        self._compile_status = CompileStatus()

        self.compiler = ProjectCompiler(subject, self._show_compile_status)
        self.overview = ProjectOverview(
            self.compiler.first_contents(),
            self._status(),
            open=self.open_spot,
            leave=self.leave_overview,
            compile=self.compiler.compile_again,
            cancel=self._cancel,
            dismiss=self._dismiss_error,
        )
        self.compiler.start(self.overview.show_contents)
        session.watch(lambda view: original_of(view.state.program), self._follow_program)

    @property
    def current(self) -> Project:
        """The project as it was last compiled. Of a comparison, it is `b`."""
        subject = self.compiler.subject
        return subject.b if isinstance(subject, ProjectComparison) else subject

    @property
    def baseline(self) -> Project | None:
        """Project `a` of a comparison, or None if there is only one project."""
        subject = self.compiler.subject
        return subject.a if isinstance(subject, ProjectComparison) else None

    @property
    def open_file_name(self) -> str:
        """The project's name for the file that is open, or "" if that is not the project's."""
        return self._files.open_file

    def versions_of_files(self) -> dict[str, ChosenProgram]:
        """Return the version in which each opened file was left, if it can be compiled."""
        return self._files.versions

    def _status(self) -> ProjectStatus:
        """Return what the overview says is going on. Opening a file is said before compiling."""
        compiling = self._compile_status
        is_opening = bool(self._opening_text)
        program = self._session.view.state.program
        open_name = "" if program is NOTHING_OPEN else original_of(program).name
        return ProjectStatus(
            isShown=self.is_overview_shown,
            text=self._opening_text or compiling.text,
            isWorking=is_opening or compiling.is_working,
            fractionDone=None if is_opening else compiling.fraction_done,
            isIncomplete=compiling.is_incomplete,
            error=self._opening_error or compiling.error,
            openFile=self._files.open_file or open_name,
            unsavedFiles=self._unsaved_files,
        )

    def _update(self, task: Task | None = None, **changes: Any) -> None:
        """Set some private fields and send the status, unless a given task has been cancelled."""
        with self._status_lock:
            if task is not None:
                task.check()
            for name, value in changes.items():
                setattr(self, f"_{name}", value)
            self.overview.show_status(self._status())

    def _show_compile_status(self, status: CompileStatus) -> None:
        self._update(compile_status=status)

    def _dismiss_error(self) -> None:
        self._update(opening_error="", compile_status=self._compile_status._replace(error=""))

    def _stop_opening(self) -> None:
        with self._status_lock:
            self._opening.cancel()
            self._update(opening_text="")

    def _cancel(self) -> None:
        """Stop what the status line speaks of: opening a file, or else compiling the project."""
        if self._opening_text:
            self._stop_opening()
        else:
            self.compiler.cancel()

    def watch_overview(self, show: Callable[[bool], None]) -> None:
        """Call `show` with whether the overview is shown, now and whenever that changes."""
        self._overview_watchers.append(show)
        show(self.is_overview_shown)

    def _set_overview_shown(self, *, is_shown: bool) -> None:
        with self._session.drawing():
            if is_shown != self.is_overview_shown:
                self.is_overview_shown = is_shown
                for show in self._overview_watchers:
                    show(is_shown)
            self._update(unsaved_files=self._files.unsaved_files)

    def show_overview(self) -> None:
        """Go back to the overview. If an opened file has been saved, it is compiled again."""
        self._set_overview_shown(is_shown=True)
        self.compiler.compile_if_changed()

    def leave_overview(self) -> None:
        """Show the viewer, unless nothing has been opened in it. No other file opens after this."""
        if self._session.view.state.program is not NOTHING_OPEN:
            self._stop_opening()
            self._set_overview_shown(is_shown=False)

    def _follow_program(self, _: object) -> None:
        """Have the overview give way to a program that was opened, as one assigned in Python is."""
        if self._session.view.state.program is not NOTHING_OPEN and not self._viewer.is_opening:
            self._set_overview_shown(is_shown=False)

    def open_file(self, file: str, function: str | None = None) -> None:
        """Open the trace of one of the project's files, in the background."""
        spot = ProjectSpot(file=file)
        if function is not None:
            spot["function"] = function
        self.open_spot(spot)

    def open_spot(self, spot: ProjectSpot) -> None:
        """Open what a row or a tile names. The overview stays until the trace is ready."""
        with self._status_lock:
            task = self._opening.replace()
            self._update(opening_text=f"Opening {spot['file']}", opening_error="")
        run_in_background(task, functools.partial(self._open_or_show_error, task, spot))

    def _open_or_show_error(self, task: Task, spot: ProjectSpot) -> None:
        """Do the work of `open_spot`. Nobody sees what a thread raises, so that is shown."""
        file = spot["file"]
        error = ""
        try:
            with progress_shown_by(lambda text: self._update(task, opening_text=f"{file}: {text}")):
                self._open(task, spot)
        except Error as problem:
            error = f"{file} could not be opened. {problem}"
        except Exception as fault:
            error = f"{file} could not be opened. {type(fault).__name__}: {fault}"
        self._update(task, opening_text="", opening_error=error)

    def _run_of(self, file: str) -> FileRun:
        """Record a file. In a comparison it is b's, unless only a has it."""
        subject = self.compiler.subject
        project, name = self.current, file
        if isinstance(subject, ProjectComparison):
            name_in_a, name_in_b = subject.file_pairs[file]
            project, name = (subject.b, name_in_b) if name_in_b else (subject.a, name_in_a or file)
        self.compiler.watch_source(str(project.build.unit_for(name).source))
        return self._files.run_of(file, lambda: project.trace(name))

    def _trace_in_baseline(self, file: str) -> Trace:
        """Record a file as project a of the comparison has it. Raises if either side lacks it."""
        subject = self.compiler.subject
        assert isinstance(subject, ProjectComparison)
        name_in_a, name_in_b = subject.file_pairs[file]
        if not (name_in_a and name_in_b):
            raise Error(f"Only {'a' if name_in_a else 'b'} has this file.")
        # If both sides have seen an edit, they still differ as they did.
        changed = set(subject.a.changed_files(name_in_a)) - set(subject.b.changed_files(name_in_b))
        if changed:
            raise Error(f"{list_briefly(sorted(changed))} changed after a was measured.")
        return trace_even_if_failed(lambda: subject.a.trace(name_in_a))

    def state_with_file(self, file: str, state: State) -> State:
        """Return a state with one of the project's files, as it was left. This may compile it."""
        run = self._run_of(file)
        with self._session.drawing():
            self._files.note_program_of(file, run)
        return run.next_state(state)

    def _open(self, task: Task, spot: ProjectSpot) -> None:
        """Record a file, on both sides of a comparison, and show the spot in it."""
        file = spot["file"]
        run = self._run_of(file)
        selection = find_spot(run.trace.recording, spot) if run.trace else TraceSpot(None)
        notes = [selection.note]
        pinned = self._session.view.state.pinned
        if self.baseline and (file != self._files.open_file or pinned is None):
            try:
                pinned = self._trace_in_baseline(file)
            except Error as problem:
                pinned = None
                notes.append(f"There is nothing to compare this trace with. {problem}")

        def next_state(state: State) -> State:
            return run.next_state(state).replace(pinned=pinned)

        with self._session.drawing():
            task.check()
            self._files.note_program_of(file, run)
            if run.trace is None:
                self._session.change(next_state)
            else:
                is_compared = self.baseline is not None and pinned is not None
                view = "comparison" if is_compared else ""
                with self._viewer.opening_at(
                    selection.function, selection.step, selection.place, view
                ):
                    self._session.show_run(run.trace, next_state, " ".join(filter(None, notes)))
            self._set_overview_shown(is_shown=False)
