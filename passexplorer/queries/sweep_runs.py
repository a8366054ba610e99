"""Makes the runs of a sweep, here or on an executor, so that a program's rows can be compared."""

import uuid
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future, wait
from typing import NamedTuple

from passexplorer.errors import Error
from passexplorer.pipeline.settings import Settings
from passexplorer.probes.main_loops import Loops
from passexplorer.programs.program import Program
from passexplorer.queries.measuring import loops_by, measure_by, require_ir, with_back_end
from passexplorer.runners.built_in import BUILT_IN_NAME
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.program_runner import ProgramRunner
from passexplorer.runners.table import choose_runner
from passexplorer.support.markup import counted
from passexplorer.tasks.cancellation import Cancelled
from passexplorer.tasks.progress import TICK_SECONDS, no_progress


class RowKey(NamedTuple):
    """Which row of a sweep: the index of its program, of its compiler's arguments and settings."""

    program: int
    arguments: int
    settings: int


class SizesAndLoops(NamedTuple):
    """The figures of a run that are the same each time that it is made."""

    instructions: int | None = None
    blocks: int | None = None
    code_bytes: int | None = None
    loops: Loops | None = None


class SweepRow(NamedTuple):
    """The result of one run."""

    figures: SizesAndLoops = SizesAndLoops()
    seconds: float | None = None
    error: str | None = None
    runner: str | None = None


class ExtraMeasures(NamedTuple):
    """What to measure besides the size of the IR. These are arguments of `sweep`."""

    code_size: bool
    cycles: bool | str


def row_of_error(problem: BaseException, runner: str | None = None) -> SweepRow:
    """Return the row of a run that raised an error."""
    return SweepRow(error=str(problem) or type(problem).__name__, runner=runner)


def _run_row(runner: ProgramRunner, extras: ExtraMeasures) -> SweepRow:
    """Run one combination and return its measurements, or a row that holds its error."""
    try:
        measures, runner = measure_by(runner, code_size=extras.code_size)
        loops = loops_by(runner, extras.cycles) if extras.cycles else None
    except Error as problem:
        return row_of_error(problem, runner.name)
    figures = SizesAndLoops(measures.instructions, measures.blocks, measures.code_bytes, loops)
    seconds = None if measures.nanoseconds is None else measures.nanoseconds / 1e9
    return SweepRow(figures, seconds, None, runner.name)


@no_progress()
def _run_row_on_any_machine(
    runner: ProgramRunner, extras: ExtraMeasures, _unique: str
) -> SweepRow | None:
    """Run a row, or return None if this machine does not have its compiler.

    The last argument differs for each call. Dask makes two calls with the same arguments once, and
    each row is to have a time of its own.
    """
    return _run_row(runner, extras) if runner.is_on_this_machine() else None


class SweepRuns:
    """Runs the rows of a sweep, and puts each in `done` once it has finished.

    They run on the user's `executor` if there is one, and otherwise on `local_pool`. `report` is
    told how many are done, while this waits.
    """

    def __init__(
        self,
        local_pool: Executor,
        executor: Executor | None,
        extras: ExtraMeasures,
        report: Callable[[int], None],
    ) -> None:
        self._local_pool = local_pool
        self._executor = executor
        self._extras = extras
        self._report = report
        self._runners: dict[RowKey, ProgramRunner] = {}
        self._pending: dict[RowKey, Future[SweepRow | None]] = {}
        self.done: dict[RowKey, SweepRow] = {}

    def _submit_here(self, runner: ProgramRunner) -> "Future[SweepRow | None]":
        return self._local_pool.submit(_run_row, runner, self._extras)

    def _submit(self, runner: ProgramRunner) -> "Future[SweepRow | None]":
        """Start one row's run, on the user's executor if there is one, or else on this machine."""
        if not self._executor:
            return self._submit_here(runner)
        arguments = runner.for_another_machine(), self._extras, uuid.uuid4().hex
        return self._executor.submit(_run_row_on_any_machine, *arguments)

    def start(self, key: RowKey, program: Program, settings: Settings) -> None:
        """Choose a row's runner and start it. Any front end runs here, at the row's level."""
        if any(self._extras):
            settings = with_back_end(settings)
        try:
            require_ir(program)
            self._runners[key] = choose_runner(program, settings)
            self._pending[key] = self._submit(self._runners[key])
        except Error as problem:
            self.done[key] = row_of_error(problem)

    def _wait_for(self, future: "Future[SweepRow | None]") -> SweepRow | None:
        """Wait for a row, reporting progress. An error becomes a row, but a cancel is raised."""
        while not wait([future], TICK_SECONDS).done:
            self._report(len(self.done))
        problem = future.exception()
        if isinstance(problem, Cancelled):
            raise problem
        return row_of_error(problem) if problem else future.result()

    def finish(self) -> None:
        """Wait for every row. Those for which the executor has no compiler are run here."""
        sent_back = []
        for key, future in list(self._pending.items()):
            if row := self._wait_for(future):
                self.done[key] = row
            else:
                sent_back.append(key)
                self._pending[key] = self._submit_here(self._runners[key])
        for key in sent_back:
            self.done[key] = self._wait_for(self._pending[key]) or SweepRow()
        if sent_back:
            warnings.warn(
                f"The executor's workers lack {self.done[sent_back[0]].runner}, so this machine "
                f"made {counted(len(sent_back), 'run')} in their place.",
                stacklevel=3,
            )

    def _compilers_rows_beside_built_in(self) -> dict[int, list[RowKey]]:
        """Return, for each program that also has rows by our LLVM, the rows by its compiler."""
        succeeded = {key: row for key, row in self.done.items() if not row.error}
        with_built_in = {
            key.program for key, row in succeeded.items() if row.runner == BUILT_IN_NAME
        }
        keys_by_program: dict[int, list[RowKey]] = {}
        for key, row in succeeded.items():
            if key.program in with_built_in and row.runner != BUILT_IN_NAME:
                keys_by_program.setdefault(key.program, []).append(key)
        return keys_by_program

    def make_comparable(self, program_names: Mapping[int, str]) -> None:
        """Deal with each program whose rows were run partly by its compiler, partly by our LLVM.

        A compiler runs only its own pipelines, to which options such as -fsanitize add passes. If
        it is on our LLVM and its figures differ from ours, then ours replace them. The rows of a
        compiler on another LLVM always stay its own.
        """
        keys_by_program = self._compilers_rows_beside_built_in()
        futures = {}
        for keys in keys_by_program.values():
            for key in keys:
                runner = self._runners[key]
                if isinstance(runner, NativeRunner):
                    futures[key] = self._submit(runner.on_built_in_llvm())
        built_in_rows = {
            key: self._wait_for(future) or SweepRow() for key, future in futures.items()
        }
        for program, keys in keys_by_program.items():
            start = (
                f"{self.done[keys[0]].runner} can run only some of these rows for "
                f"{program_names[program]}"
            )
            if not built_in_rows.keys() >= set(keys):
                message = (
                    f"{start}. The {BUILT_IN_NAME} ran the others, so compare only rows that have "
                    "the same runner."
                )
            elif any(built_in_rows[key].figures != self.done[key].figures for key in keys):
                self.done.update((key, built_in_rows[key]) for key in keys)
                message = (
                    f"{start}, and its figures differ from those of the {BUILT_IN_NAME}. So that "
                    "the rows can be compared, the latter ran them all. For the compiler's, sweep "
                    "its presets alone."
                )
            else:
                continue
            warnings.warn(message, stacklevel=3)

    def stop(self) -> None:
        """Keep the rows that have finished, and give the others up."""
        for key, future in self._pending.items():
            if key in self.done or future.cancel() or not future.done():
                continue
            if not isinstance(future.exception(), Cancelled) and (row := self._wait_for(future)):
                self.done[key] = row
