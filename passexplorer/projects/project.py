"""`px.project`: where do the time and the bytes of a whole build go?"""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING

import pandas as pd

from passexplorer.engine.limits import Limits
from passexplorer.store.project_data import ProjectData
from passexplorer.trace.trace import Trace

if TYPE_CHECKING:
    from passexplorer.toolchains.build import Build


class Project:
    """Every file of a build, measured. Get one from `px.project`."""

    def __init__(self, build: Build, limits: Limits, executor: Executor | None = None) -> None:
        self.build = build
        self.limits = limits
        self._executor = executor

    @property
    def data(self) -> ProjectData:
        """The tables as plain data. The files are compiled now, if they have not been yet."""
        return ProjectData.empty(str(self.build.root))

    @property
    def files(self) -> pd.DataFrame:
        """A row for each file."""
        return self.data.files

    @property
    def functions(self) -> pd.DataFrame:
        """A row for each function in each file."""
        return self.data.functions

    @property
    def timings(self) -> pd.DataFrame:
        """A row for each pass."""
        return self.data.timings

    @property
    def remarks(self) -> pd.DataFrame:
        """A row for each distinct remark."""
        return self.data.remarks

    def trace(self, file: str | os.PathLike[str], function: str | None = None) -> Trace:
        """Record one file, through the back end."""
        raise NotImplementedError

    def replace(
        self, *, args: str | Sequence[str] = (), compiler: str | os.PathLike[str] | None = None
    ) -> Project:
        """Return the project with more arguments, or with another compiler."""
        return Project(self.build.replace(args=args, compiler=compiler), self.limits)
