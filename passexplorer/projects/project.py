"""`px.project`: where do the time and the bytes of a whole build go?"""

import os
import threading
import warnings
from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import pandas as pd

from passexplorer.diagnosing.diagnose import diagnose
from passexplorer.diagnosing.diagnosis import Diagnosis
from passexplorer.diagnosing.judges import ProgramTest
from passexplorer.engine.limits import Limits, checked_limits
from passexplorer.errors import InputError
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.program import Program
from passexplorer.projects import display
from passexplorer.projects.measuring import BuildMeasurement, ProgressListener
from passexplorer.projects.recipes import BuildRecipe
from passexplorer.projects.summary import original_symbol
from passexplorer.projects.tables import ProjectTables
from passexplorer.running.linked import open_unit
from passexplorer.running.record import CommandLike
from passexplorer.running.run import trace_of
from passexplorer.store.project_data import LINK, ProjectData
from passexplorer.support import files, markup
from passexplorer.tasks.progress import TICK_SECONDS, progress, tick
from passexplorer.trace.trace import Trace
from passexplorer.viewer.project_page import write_project_page
from passexplorer.viewer.project_summary import contents_of_project

# A folder with one of these names says nothing of whose sources it holds.
_SOURCE_FOLDERS = ("src", "source", "sources")


def file_and_function(file: Any, function: str | None) -> tuple[str, str | None]:
    """Return the file and the function that the user means, who may have given a table's row."""
    # The columns in a row of `timings` are slowest_file and slowest_function.
    prefix = "slowest_" if hasattr(file, "slowest_file") else ""
    if hasattr(file, f"{prefix}file"):
        function_of_row = getattr(file, f"{prefix}function", None)
        file = getattr(file, f"{prefix}file")
        if function is None and isinstance(function_of_row, str):
            function = function_of_row
    if not isinstance(file, str | os.PathLike) or "\0" in str(file):
        raise InputError(f"file is one of the project's files, or a table's row, not {file!r}.")
    if not isinstance(function, str | None) or function == "":
        raise InputError(f"function is a function's name or its symbol, not {function!r}.")
    if file == LINK:
        raise InputError(f"{LINK} is the linker's work for no one file. Choose a file instead.")
    return os.fspath(file), function


class Project:
    """Every file of a build, measured. Get one from `px.project`."""

    def __init__(
        self,
        recipe: BuildRecipe,
        limits: Limits,
        executor: Executor | None = None,
        *,
        measures_at_once: bool = False,
    ) -> None:
        self._recipe = recipe
        self.build = recipe.read_build(limits)
        self.limits = limits
        self._executor = executor
        self._measures_at_once = measures_at_once
        self._measurement = BuildMeasurement(self.build)
        self._measuring_lock = threading.Lock()
        # This is None until the measuring has ended, or has been stopped.
        self._tables: ProjectTables | None = None
        if measures_at_once:
            self._measure_until_interrupted()

    def __getstate__(self) -> dict[str, object]:
        left_out = {"_executor": None, "_measuring_lock": None}
        return {**vars(self), **left_out, "_tables": self._tables is not None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _measuring_lock=threading.Lock())
        self._tables = self._tables_so_far() if state["_tables"] else None

    def _tables_so_far(self) -> ProjectTables:
        return ProjectTables(self._measurement.summaries(), self.build.root)

    def measure(self, on_progress: ProgressListener | None = None) -> None:
        """Compile the files that an interrupt has left, or that `measure=False` has put off.

        `on_progress` is often told how many files are done, and how many there are. If this is
        interrupted, the tables have the files that are done.
        """
        # An Explorer measures in the background, while a cell may ask for a table.
        with progress("Waiting for the project to be measured"):
            while not self._measuring_lock.acquire(timeout=TICK_SECONDS):
                tick()
        try:
            if not self.is_complete:
                self._run_measurement(on_progress or (lambda *_: None))
        finally:
            self._measuring_lock.release()

    def _run_measurement(self, on_progress: ProgressListener) -> None:
        """Measure the files, and then make the tables those of what is done, however it ends."""
        if not self._measures_at_once and not self._measurement.summaries():
            # This was put off, so the commands, or cargo's libraries, may be out of date by now.
            self.build = self._recipe.read_build(self.limits)
            self._measurement = BuildMeasurement(self.build)
        self._tables = None
        try:
            self._measurement.run(self.limits, self._executor, on_progress)
        finally:
            self._tables = self._tables_so_far()

    def _measure_until_interrupted(self) -> None:
        """Measure the project. An interrupt is not raised, or the user would never get it."""
        try:
            self.measure()
        except KeyboardInterrupt:
            message = "Interrupted: the tables have only the finished files. measure() goes on."
            warnings.warn(message, stacklevel=4)

    @property
    def is_complete(self) -> bool:
        """Whether every file has its row. It is False after an interrupt."""
        return self._measurement.is_complete

    @property
    def compiled_count(self) -> int:
        """How many files were really compiled for this project. The others were unchanged."""
        return self._measurement.compiled_count

    @property
    def tables(self) -> ProjectTables:
        """The summaries and their tables. The files are compiled now, if that was put off."""
        if self._tables is None:
            self._measure_until_interrupted()
        return self._tables or self._tables_so_far()

    @property
    def files(self) -> pd.DataFrame:
        """A row for each file, in the build's order.

        The columns are `file`; the CPU time in `front_end_seconds`, `optimiser_seconds`,
        `back_end_seconds` and `seconds`; `code_bytes` and `data_bytes`; the number of `functions`
        that have code; and the `error` of a file that failed. With link-time optimisation, the
        figures go on through the link, and a row "(link)" has what belongs to no one file.
        """
        return self.tables.files.copy()

    @property
    def functions(self) -> pd.DataFrame:
        """A row for each function in each file, the largest first.

        The columns are `file`; `function`, its symbol; `source_name`; `seconds`, the CPU time of
        the passes on it; `code_bytes`, which is 0 if it was inlined everywhere; `stack_bytes`;
        `spills`; `copies`, the number of files that compile it; `is_first_copy`, which is False for
        a copy that the linker drops; and the `location` of its definition.
        """
        return self.tables.functions.copy()

    @property
    def timings(self) -> pd.DataFrame:
        """A row for each pass and analysis, the slowest first.

        The columns are `name`; `seconds`, its CPU time without the analyses that it asks for;
        `runs`; `stage`; `is_analysis`; and the `slowest_file` with its `slowest_function`.
        """
        return self.tables.timings.copy()

    @property
    def remarks(self) -> pd.DataFrame:
        """A row for each distinct remark, with those that matter most first.

        Your own code comes before a library's, and misses before the rest. They then go by
        `hotness` if there is a profile, and otherwise by `loop_depth`. A miss that a later pass
        made good is left out. The other columns are `file`, `function`, `source_name`, `location`,
        `kind`, `pass`, `message`, `count`, `is_own`, `identifier`, `path` and `line`.
        """
        return self.tables.remarks.copy()

    @property
    def notes(self) -> list[str]:
        """What was assumed or replaced, and why a column is empty, in sentences."""
        return list(self._measurement.notes(self.tables.summaries))

    @property
    def title(self) -> str:
        """The name of the project's folder, and what `replace` changed, as in "zlib with -Os"."""
        folder = Path(self.build.root)
        if folder.name in _SOURCE_FOLDERS and folder.parent.name:
            folder = folder.parent
        title = folder.name or self.build.root
        if replaced := self._recipe.replacements_in_words():
            title += f" with {replaced}"
        return files.printable(title)

    def _data_of(self, tables: ProjectTables) -> ProjectData:
        return ProjectData(
            title=self.title,
            files=tables.files,
            functions=tables.functions,
            timings=tables.timings,
            remarks=tables.remarks,
            file_timings=tables.file_timings,
            notes=self._measurement.notes(tables.summaries),
        )

    @property
    def data(self) -> ProjectData:
        """The tables as plain data. The files are compiled now, if that was put off."""
        return self._data_of(self.tables)

    @property
    def data_so_far(self) -> ProjectData:
        """The tables of the files that are done. It compiles nothing, and any thread may ask."""
        return self._data_of(self._tables or self._tables_so_far())

    def changed_files(self, file: object) -> list[str]:
        """Return the paths that a file's rows came from, and that have changed since then."""
        name, _ = file_and_function(file, None)
        return self._measurement.changed_paths(self.build.unit_for(name))

    def opened(self, file: object, function: str | None = None) -> tuple[Program, Settings]:
        """Return the program and the settings whose run is `trace(file, function)`."""
        name, function = file_and_function(file, function)
        settings = Settings.of(codegen=True, limits=self.limits)
        if function:
            settings = settings.replace(functions=(original_symbol(function),))
        build, notes = self.build, []
        if changed := self.changed_files(name):
            notes.append(
                f"{markup.list_briefly(changed)} changed after the project was measured. This "
                "trace is of the files as they are now, so it may not agree with the project's "
                "tables. project.replace() measures them again."
            )
        # Unless the tables vouch for it, the build may be out of date, as cargo's libraries can be.
        if changed or not self.is_complete:
            build = self._recipe.read_build(self.limits)
        return open_unit(build, build.unit_for(name), settings, notes=notes)

    def trace(self, file: object, function: str | None = None) -> Trace:
        """Record one file as it is now, through the back end, and through the link under LTO.

        `file` may be a row of a table, as in `project.trace(project.functions.iloc[0])`. With a
        `function`, or a row that has one, only the passes on that function are steps.
        """
        return trace_of(*self.opened(file, function))

    def replace(
        self,
        *,
        args: str | Sequence[str] = (),
        compiler: str | os.PathLike[str] | None = None,
        measure: bool | None = None,
    ) -> "Project":
        """Return a project of the files as they are now, with more arguments or another compiler.

        The build's commands are read again too. `args` follow each command's own, and so override
        them. Files that are not changed by any of this are not compiled again. `measure` is as for
        `px.project`, and is by default what this project had.
        """
        name = os.fspath(compiler) if isinstance(compiler, os.PathLike) else compiler
        recipe = self._recipe
        if args != () or name is not None:
            recipe = recipe.with_replacement(args, name)
        at_once = self._measures_at_once if measure is None else measure
        return Project(recipe, self.limits, self._executor, measures_at_once=at_once)

    def diagnose(
        self, test: ProgramTest | None = None, *, run: str | Sequence[str] | None = None
    ) -> Diagnosis:
        """Find why the program fails when it is optimised, and whose fault that is.

        It builds and runs the program many times. With no `test`, the program must end as its -O0
        build does, and print and write the same; `run` is then the command that starts it, as in
        "{} input.txt". A `test` is a command with {} for the program, which passes if it exits with
        0; or a function of the program's path, which returns whether it works.
        """
        return diagnose(self.build, test, self.limits, run=run)

    def to_html(self, path: str | Path) -> None:
        """Write the overview, with its treemap and its tables, as one page that works offline."""
        if omission := write_project_page(contents_of_project(self.data), path):
            warnings.warn(omission, stacklevel=2)

    def _summary(self) -> str:
        """Describe the project in a phrase, without compiling anything."""
        total = len(self.build.units)
        if self._tables is None:
            return f"{markup.counted(total, 'file')}, not measured yet"
        return display.summary_of_files(self._tables.files, total)

    def __repr__(self) -> str:
        notes = self.notes if self._tables else self.build.notes
        return "\n".join([f"<Project {self.title}: {self._summary()}>", *notes])

    def _repr_html_(self) -> str:
        if self._tables is None:
            return markup.output(markup.heading(self.title, self._summary()))
        return display.project_html(self.title, self._summary(), self.notes, self._tables)


def project(
    command: CommandLike,
    *,
    cwd: str | os.PathLike[str] | None = None,
    link: CommandLike | None = None,
    target: str | None = None,
    executor: Executor | None = None,
    limits: Limits | None = None,
    measure: bool = True,
) -> Project:
    """Compile every file of a build, and return its tables of time, bytes and remarks.

    command   a compile_commands.json or its folder, a cargo command, or a compiler's line with
              several sources
    cwd       the folder to run it in
    link      the command that links the program, if `command` does not
    target    or else the program's name, in a build folder of CMake or Meson
    executor  where to compile, such as Dask's `client.get_executor()`; by default on every core
    limits    the time and memory that each compile or link may use
    measure   False to compile nothing until a table is read. `diagnose`, `trace` and
              `px.benchmark` need none

    It writes nothing in your tree. A file that fails is a row with an `error`. An interrupt
    returns the files that are done, and a file that is unchanged is not compiled a second time.
    """
    if not (executor is None or hasattr(executor, "submit")):
        raise InputError(f"executor is a concurrent.futures.Executor, not {executor!r}.")
    limits = checked_limits(limits)
    recipe = BuildRecipe.of(command, files.absolute(cwd or ""), link, target)
    return Project(recipe, limits, executor, measures_at_once=bool(measure))
