"""Makes the runs of a sweep, here or on an executor, so that a program's rows can be compared."""

import re
import threading
import uuid
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future, wait
from typing import NamedTuple

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.errors import Error, InputError
from passexplorer.pipeline.settings import Settings
from passexplorer.probes.main_loops import Loops
from passexplorer.programs.program import Program, for_another_machine, with_origin
from passexplorer.queries.measuring import loops_under, measure_with_runner
from passexplorer.runners.built_in import BUILT_IN_NAME
from passexplorer.runners.table import choose_runner
from passexplorer.support.markup import counted
from passexplorer.tasks.progress import TICK_SECONDS, no_progress
from passexplorer.toolchains.compilation import FrontEndOutput

# A program's number, and the number of a row's settings.
Key = tuple[int, int]


class SizesAndLoops(NamedTuple):
    """What a run came to. It is the same each time."""

    instructions: int | None = None
    blocks: int | None = None
    code_bytes: int | None = None
    loops: Loops | None = None


class SweepRow(NamedTuple):
    """One run."""

    figures: SizesAndLoops = SizesAndLoops()
    seconds: float | None = None
    error: str | None = None
    runner: str | None = None


class ExtraMeasures(NamedTuple):
    """What to measure besides the size of the IR."""

    code_size: bool
    cycles: bool | str


def failed(problem: BaseException) -> SweepRow:
    """The row of a run that raised."""
    return SweepRow(error=str(problem) or type(problem).__name__)


def _has_compiler(build: FrontEndOutput, limits: Limits) -> bool:
    """Whether this machine has the release of the compiler that made a program, at its path."""
    try:
        printed = compilers.run(Process((build.host_words[0], "--version")), limits).stdout
    except InputError:
        return False
    return bool(
        re.search(rf" {re.escape(build.compilation.version.split()[-1])}(?![\d.])", str(printed))
    )


def _make_run(
    program: Program, settings: Settings, wanted: ExtraMeasures, stop: threading.Event | None
) -> SweepRow:
    def watch(_: int) -> None:
        if stop and stop.is_set():
            raise InterruptedError

    name = None
    try:
        name = choose_runner(program, settings).name
        made, runner = measure_with_runner(
            program, settings, code_size=wanted.code_size, watcher=watch
        )
        loops = loops_under(program, settings, wanted.cycles, watch) if wanted.cycles else None
    except Error as problem:
        return failed(problem)._replace(runner=name)
    figures = SizesAndLoops(made.instructions, made.blocks, made.code_bytes, loops)
    return SweepRow(figures, made.nanoseconds / 1e9, None, runner.name)


@no_progress()
def _make_run_elsewhere(
    program: Program,
    settings: Settings,
    wanted: ExtraMeasures,
    compiler: FrontEndOutput | None,
    _unique: str,
) -> SweepRow | None:
    """A run on any machine; or None if it is the `compiler`'s to make, and that is not there.

    Dask makes two calls with the same arguments once, and each row is to have a time of its own.
    """
    if compiler and not _has_compiler(compiler, settings.limits):
        return None
    return _make_run(program, settings, wanted, None)


def _kept_from_its_compiler(program: Program) -> Program:
    """A copy whose passes our own LLVM runs, whatever the pipeline."""
    origin = program.origin
    assert origin.build
    build = origin.build.replace(fallback_reason="the other rows of the sweep are not its own")
    return with_origin(program, origin._replace(build=build))


class SweepRuns:
    """The rows of a sweep, which are in `done` as they finish."""

    def __init__(
        self,
        here: Executor,
        executor: Executor | None,
        wanted: ExtraMeasures,
        report: Callable[[int], None],
    ) -> None:
        self._here, self._executor, self._wanted, self._report = here, executor, wanted, report
        self._stop = threading.Event()
        self._inputs: dict[Key, tuple[Program, Settings]] = {}
        self._pending: dict[Key, Future[SweepRow | None]] = {}
        self.done: dict[Key, SweepRow] = {}

    def _submit_here(self, program: Program, settings: Settings) -> "Future[SweepRow | None]":
        job = no_progress()(_make_run)
        return self._here.submit(job, program, settings, self._wanted, self._stop)

    def _submit(self, program: Program, settings: Settings) -> "Future[SweepRow | None]":
        if not self._executor:
            return self._submit_here(program, settings)
        runner = choose_runner(program, settings) if program.origin.build else None
        compiler = runner.host if runner else None
        job = (program, settings, self._wanted, compiler, uuid.uuid4().hex)
        return self._executor.submit(_make_run_elsewhere, *job)

    def start(self, key: Key, program: Program, settings: Settings) -> None:
        """Start a row. Its source is compiled here, for the level of its pipeline."""
        try:
            if program.origin.build:
                program = choose_runner(program, settings).input
            self._inputs[key] = for_another_machine(program), settings
            self._pending[key] = self._submit(*self._inputs[key])
        except Error as problem:
            self.done[key] = failed(problem)

    def _result(self, future: "Future[SweepRow | None]") -> SweepRow | None:
        while not wait([future], TICK_SECONDS).done:
            self._report(len(self.done))
        problem = future.exception()
        return failed(problem) if problem else future.result()

    def finish(self) -> None:
        """Wait for every row. Those that the executor has no compiler for are run here."""
        sent_back = []
        for key, future in list(self._pending.items()):
            if row := self._result(future):
                self.done[key] = row
            else:
                sent_back.append(key)
                self._pending[key] = self._submit_here(*self._inputs[key])
        for key in sent_back:
            self.done[key] = self._result(self._pending[key]) or SweepRow()
        if sent_back:
            warnings.warn(
                f"The executor's workers lack {self.done[sent_back[0]].runner}, so this machine "
                f"made {counted(len(sent_back), 'run')} in their place.",
                stacklevel=3,
            )

    def make_comparable(self, names: Mapping[int, str]) -> None:
        """Have our LLVM make all of a program's rows, if it makes some and differs on the others.

        A compiler runs only its own pipelines, to which options such as -fsanitize add passes.
        """
        ran = {key: row for key, row in self.done.items() if not row.error}
        mixed = {number for (number, _), row in ran.items() if row.runner == BUILT_IN_NAME}
        theirs = [
            key for key, row in ran.items() if key[0] in mixed and row.runner != BUILT_IN_NAME
        ]
        futures = {
            key: self._submit(_kept_from_its_compiler(self._inputs[key][0]), self._inputs[key][1])
            for key in theirs
        }
        ours = {key: self._result(future) or SweepRow() for key, future in futures.items()}
        differing = {key[0]: ran[key] for key in theirs if ours[key].figures != ran[key].figures}
        for number, row in differing.items():
            self.done |= {key: ours[key] for key in theirs if key[0] == number}
            warnings.warn(
                f"{row.runner} can run only some of these rows for {names[number]}, and its "
                f"figures differ from those of the {BUILT_IN_NAME}. So that the rows can be "
                "compared, the latter ran them all. For the compiler's, sweep its presets alone.",
                stacklevel=3,
            )

    def stop(self) -> None:
        """Keep the rows that have finished, and give the others up."""
        for key, future in self._pending.items():
            is_finished = future.done() and not future.cancelled()
            if key not in self.done and is_finished and (row := self._result(future)):
                self.done[key] = row
        self._stop.set()
        for future in self._pending.values():
            future.cancel()
