"""Compiles an Explorer's project in the background, and again once one of its files is saved."""

import dataclasses
import functools
import os
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from passexplorer.errors import Error
from passexplorer.projects.comparison import ProjectComparison
from passexplorer.projects.overview import contents_of_changes
from passexplorer.projects.project import Project
from passexplorer.tasks.cancellation import LatestTask, Task
from passexplorer.tasks.executor import run_in_background
from passexplorer.viewer.project_summary import (
    ProjectContents,
    contents_of_project,
)

ProjectSubject = Project | ProjectComparison
# The files that are done are shown this often, unless that would take over a tenth of the time.
_SECONDS_BETWEEN_UPDATES = 1.0
_WAIT_PER_SECOND_OF_UPDATE = 10


class CompileStatus(NamedTuple):
    """How the compiling of a project stands."""

    text: str = ""
    is_working: bool = False
    fraction_done: float | None = None
    # Whether it was stopped, so that some files have not been compiled as they are now.
    is_incomplete: bool = False
    error: str = ""


def _projects_of(subject: ProjectSubject) -> dict[str, Project]:
    """Return the projects to compile, by the words that tell them apart in the status."""
    if isinstance(subject, ProjectComparison):
        return {" a": subject.a, " b": subject.b}
    return {"": subject}


def _uncompiled_copy(subject: ProjectSubject) -> ProjectSubject:
    """Return an uncompiled copy. This reads the build again, which may be slow or may fail."""
    copies = [old.replace(measure=False) for old in _projects_of(subject).values()]
    return ProjectComparison(*copies) if len(copies) > 1 else copies[0]


def _is_complete(subject: ProjectSubject) -> bool:
    return all(project.is_complete for project in _projects_of(subject).values())


def _contents_so_far(subject: ProjectSubject) -> ProjectContents:
    """Return what there is to show, without compiling. A comparison has nothing until the end."""
    if isinstance(subject, ProjectComparison):
        return contents_of_changes(subject, is_empty=not _is_complete(subject))
    data = subject.data_so_far
    if not subject.is_complete:
        # The other notes are about files that are not compiled yet, which the status covers.
        data = dataclasses.replace(data, notes=tuple(subject.build.notes))
    return contents_of_project(data)


def _stamp_of(path: str) -> object:
    """Return what changes when a file is written, or None if it is not there."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


class ProjectCompiler:
    """Keeps the `subject` of an overview compiled. `show_status` may be called on any thread."""

    def __init__(
        self, subject: ProjectSubject, show_status: Callable[[CompileStatus], None]
    ) -> None:
        self.subject = subject
        self._show_status = show_status
        self._show_contents: Callable[[ProjectContents], None] = lambda _: None
        # This lock guards all that follows, and the subject. It is held while either is shown.
        self._lock = threading.RLock()
        self._compiling = LatestTask()
        self._status = CompileStatus()
        # Each source that has been opened, with its stamp from before it was last compiled.
        self._stamps: dict[str, object] = {}
        self._shown_file_count = 0
        self._next_update = 0.0

    def first_contents(self) -> ProjectContents:
        """Return what the overview starts with."""
        return _contents_so_far(self.subject)

    def start(self, show_contents: Callable[[ProjectContents], None]) -> None:
        """Compile what is left of the subject, and call `show_contents` as more is known."""
        self._show_contents = show_contents
        if not _is_complete(self.subject):
            subject = self.subject
            self._compile(lambda: subject)

    def watch_source(self, path: str) -> None:
        """Have `compile_if_changed` look at a source, which is about to be opened."""
        with self._lock:
            self._stamps.setdefault(path, _stamp_of(path))

    def compile_if_changed(self) -> None:
        """Compile the project again if a source that was opened has been written since."""
        with self._lock:
            if any(_stamp_of(path) != stamp for path, stamp in self._stamps.items()):
                self.compile_again()

    def compile_again(self) -> None:
        """Make a new subject of the files as they are now. Unchanged ones are not compiled."""
        with self._lock:
            self._stamps = {path: _stamp_of(path) for path in self._stamps}
            self._compile(functools.partial(_uncompiled_copy, self.subject))

    def cancel(self) -> None:
        """Stop compiling. What is done stays."""
        with self._lock:
            if not self._status.is_working:
                return
            task = self._compiling.replace()
            text = self._status.text.replace("Compiling", "Stopped compiling", 1)
            if _is_complete(self.subject):
                text = "Stopped. These numbers are from before"
            else:
                run_in_background(task, functools.partial(self._publish, task, self.subject))
            self._set_status(task, CompileStatus(text, is_incomplete=True))

    def _set_status(self, task: Task, status: CompileStatus) -> None:
        with self._lock:
            task.check()
            if status != self._status:
                self._status = status
                self._show_status(status)

    def _compile(self, make_subject: Callable[[], ProjectSubject]) -> None:
        """Start to compile a subject, in the place of any that is being compiled."""
        with self._lock:
            task = self._compiling.replace()
            self._set_status(task, CompileStatus("Compiling", is_working=True))
            run_in_background(task, functools.partial(self._measure, task, make_subject))

    def _measure(self, task: Task, make_subject: Callable[[], ProjectSubject]) -> None:
        """Do the work of `_compile`. Nobody sees what a thread raises, so that is shown."""
        status = CompileStatus()
        try:
            subject = make_subject()
            for side, project in _projects_of(subject).items():
                project.measure(functools.partial(self._show_progress, task, subject, side))
            self._publish(task, subject)
        except Exception as problem:
            reason = problem if isinstance(problem, Error) else repr(problem)
            error = f"The project could not be compiled. {reason}"
            status = CompileStatus("Not complete", is_incomplete=True, error=error)
        self._set_status(task, status)

    def _show_progress(
        self, task: Task, subject: ProjectSubject, side: str, done: int, total: int
    ) -> None:
        """Count the files that are done. Show them too, if that is more than is shown already."""
        text = f"Compiling{side}: {done:,} of {total:,} files"
        self._set_status(task, CompileStatus(text, is_working=True, fraction_done=done / total))
        has_more = done > self._shown_file_count and not _is_complete(self.subject)
        if isinstance(subject, Project) and has_more and time.monotonic() >= self._next_update:
            start = time.thread_time()
            self._publish(task, subject)
            wait = _WAIT_PER_SECOND_OF_UPDATE * (time.thread_time() - start)
            self._next_update = time.monotonic() + max(wait, _SECONDS_BETWEEN_UPDATES)

    def _publish(self, task: Task, subject: ProjectSubject) -> None:
        """Make a subject the one that is shown, with as much as is known of it."""
        contents = _contents_so_far(subject)
        with self._lock:
            task.check()
            self.subject = subject
            self._shown_file_count = len(contents.summary["files"])
            self._show_contents(contents)
