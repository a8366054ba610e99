"""`px.compare` of two projects: which functions changed, and by how much?"""

import os

import pandas as pd

from passexplorer.projects.project import Project
from passexplorer.queries.comparison import Comparison


class ProjectComparison:
    """Two projects side by side. Get one from `px.compare`. `a` and `b` are the projects."""

    def __init__(self, a: Project, b: Project) -> None:
        self.a, self.b = a, b

    @property
    def functions(self) -> pd.DataFrame:
        """The functions whose code differs, the largest change first."""
        raise NotImplementedError

    @property
    def files(self) -> pd.DataFrame:
        """Each file's bytes and time on both sides."""
        raise NotImplementedError

    def comparison(self, file: str | os.PathLike[str], function: str | None = None) -> Comparison:
        """Record a file on both sides, and compare the two traces."""
        return Comparison(self.a.trace(file, function), self.b.trace(file, function))
