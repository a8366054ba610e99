"""Compiles an Explorer's project in the background, and again once one of its files is saved."""

from collections.abc import Callable
from typing import NamedTuple

from passexplorer.projects.comparison import ProjectComparison
from passexplorer.projects.project import Project
from passexplorer.viewer.project_summary import ProjectContents, contents_of_project

ProjectSubject = Project | ProjectComparison


class CompileStatus(NamedTuple):
    """How the compiling of a project stands."""

    text: str = ""
    is_working: bool = False
    fraction_done: float | None = None
    # Whether it was stopped, so that some files have not been compiled as they are now.
    is_incomplete: bool = False
    error: str = ""


class ProjectCompiler:
    """Keeps the `subject` of an overview compiled."""

    def __init__(self, subject: ProjectSubject, show: Callable[[CompileStatus], None]) -> None:
        self.subject = subject

    def first_contents(self) -> ProjectContents:
        """Return what the overview starts with."""
        return contents_of_project(self.subject.data)
