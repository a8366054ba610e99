"""Compiles a build's units, on every core or on an executor. Unchanged ones are skipped."""

import os
import queue
import uuid
from collections.abc import Callable, Collection
from concurrent.futures import Executor, Future
from typing import NamedTuple

from passexplorer.engine import pool
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.errors import Error, InputError
from passexplorer.projects.cache import CACHE, KeptResult, key_of
from passexplorer.projects.crate_orders import order_for_crate
from passexplorer.projects.dependencies import FilesNow
from passexplorer.projects.orders import CompileOrder, CrateOrder, JobResult, Order, Ownership
from passexplorer.projects.summary import FileSummary
from passexplorer.support.markup import counted
from passexplorer.tasks.cancellation import Cancelled
from passexplorer.tasks.progress import TICK_SECONDS, no_progress
from passexplorer.toolchains.build import Unit
from passexplorer.toolchains.crate_builds import CrateUnit, UnreachedUnit
from passexplorer.toolchains.surveys import surveyed_compile

# How often an executor is given a file, before this machine compiles it.
_ATTEMPTS_ON_AN_EXECUTOR = 2


def run_job(
    function: str,
    process: Process,
    *arguments: object,
    doing: str,
    limits: Limits,
    module: str = "jobs",
) -> JobResult:
    """Run one of this package's jobs in a worker. A failure is a summary with its error."""
    try:
        outcome = pool.call(
            f"passexplorer.projects.{module}",
            function,
            process,
            *arguments,
            doing=doing,
            limits=limits,
            writable=process.view.writable,
        )
        result: JobResult = outcome.value(doing)
    except Error as problem:
        return JobResult({"": FileSummary(error=str(problem))})
    except OSError as problem:
        return JobResult({"": FileSummary(error=f"{process.words[0]} cannot be run: {problem}")})
    return result


def _compile(order: Order, limits: Limits) -> JobResult:
    if isinstance(order, CrateOrder):
        return run_job("measure_crate", *order, doing="rustc", limits=limits, module="crate_jobs")
    return run_job("measure_compile", *order, doing="The compile", limits=limits)


def _order_for(unit: Unit, keeps_object: bool, limits: Limits) -> tuple[Order, tuple[str, ...]]:
    """Return the compile that measures a unit, and notes on its figures."""
    if isinstance(unit, UnreachedUnit):
        raise InputError(unit.reason)
    if isinstance(unit, CrateUnit):
        return order_for_crate(unit, limits)
    surveyed = surveyed_compile(unit, limits)
    ownership = Ownership(unit.source, surveyed.library_folders, unit.is_own)
    order = CompileOrder(surveyed.process, surveyed.language, ownership, unit.has_lto, keeps_object)
    return order, surveyed.notes


@no_progress()
def _compile_on_any_machine(order: Order, limits: Limits, _unique: str) -> JobResult | None:
    """Compile a unit, or return None if this machine lacks its compiler or its source.

    The last argument differs for each call, or Dask would answer from the files as they once were.
    """
    needed = order.process.words[0], order.process.folder, order.ownership.main_file
    return _compile(order, limits) if all(map(os.path.exists, needed)) else None


class _StartedCompile(NamedTuple):
    """A unit whose compile has been handed to a thread or to the executor."""

    unit: Unit
    order: Order
    notes: tuple[str, ...]
    # How many more times the executor may be given it. It is below 0 once this machine has it.
    attempts_left: int


class Compiles:
    """Measures units, and gives each with its result to `on_done` on the caller's thread.

    They run on the user's `executor` if there is one, and otherwise on `threads`.
    """

    def __init__(
        self,
        threads: Executor,
        executor: Executor | None,
        limits: Limits,
        on_done: Callable[[Unit, KeptResult], None],
    ) -> None:
        self._threads = threads
        self._executor = executor
        self._limits = limits
        self._on_done = on_done
        self._running: dict[Future[JobResult | None], _StartedCompile] = {}
        self._finished = queue.SimpleQueue[Future[JobResult | None]]()
        self._executors_problem = ""
        self._count_taken_back = 0
        # How many units have really been compiled.
        self.count = 0

    @property
    def note_on_executor(self) -> str:
        """A sentence on the files that the executor could not compile; "" if there were none."""
        if not self._count_taken_back:
            return ""
        files = counted(self._count_taken_back, "file")
        return f"{self._executors_problem}, so this machine compiled {files} in its place."

    def _submit_to_executor(self, order: Order) -> "Future[JobResult | None] | None":
        """Give the executor a compile. Returns None if it is broken, or has been shut down."""
        assert self._executor
        try:
            return self._executor.submit(
                _compile_on_any_machine, order, self._limits, uuid.uuid4().hex
            )
        except Exception as problem:
            self._executors_problem = f"The executor takes no work ({problem!r})"
            return None

    def _submit(self, started: _StartedCompile) -> None:
        """Start a compile on the executor, or else on this machine."""
        future = self._submit_to_executor(started.order) if started.attempts_left > 0 else None
        attempts_left = started.attempts_left - 1
        if future is None:
            future = self._threads.submit(_compile, started.order, self._limits)
            attempts_left = -1
            if self._executor:
                self._count_taken_back += 1
        self._running[future] = started._replace(attempts_left=attempts_left)
        future.add_done_callback(self._finished.put)

    def _report(self, unit: Unit, result: KeptResult, notes: tuple[str, ...]) -> None:
        summary = result.summaries[""]
        summary = summary._replace(notes=(*notes, *summary.notes))
        self._on_done(unit, result._replace(summaries={**result.summaries, "": summary}))

    def _start(self, unit: Unit, keeps_object: bool, files: FilesNow) -> None:
        """Start a unit's compile, or report its result at once if that is known."""
        try:
            order, notes = _order_for(unit, keeps_object, self._limits)
        except Error as problem:
            self._on_done(unit, KeptResult({"": FileSummary(error=str(problem))}))
            return
        if known := CACHE.find(key_of(order), files):
            self._report(unit, known, notes)
        else:
            attempts = _ATTEMPTS_ON_AN_EXECUTOR if self._executor else 0
            self._submit(_StartedCompile(unit, order, notes, attempts))

    def _take(self, future: "Future[JobResult | None]") -> None:
        """Report a finished compile, or start it again if the executor could not do it."""
        started = self._running[future]
        try:
            result = future.result()
        except (Exception, Cancelled) as problem:
            if started.attempts_left < 0:
                raise
            self._executors_problem = f"The executor failed ({problem!r})"
            self._submit(started)
        else:
            if result is None:
                self._executors_problem = "A worker of the executor lacks the compiler or the files"
                self._submit(started._replace(attempts_left=0))
            else:
                self._keep(started, result)
        del self._running[future]

    def _keep(self, started: _StartedCompile, result: JobResult) -> None:
        self.count += 1
        self._report(started.unit, CACHE.keep(key_of(started.order), result), started.notes)

    def run(
        self, units: Collection[Unit], names_to_link: Collection[str], tick: Callable[[], None]
    ) -> None:
        """Measure units, and keep the objects of some. `tick` is called often, and may raise."""
        files = FilesNow()
        try:
            # A large file that came last would leave the other cores idle.
            for unit in sorted(units, key=_size_of_source, reverse=True):
                tick()
                self._start(unit, unit.name in names_to_link, files)
            while self._running:
                tick()
                try:
                    future = self._finished.get(timeout=TICK_SECONDS)
                except queue.Empty:
                    continue
                self._take(future)
            tick()
        finally:
            self._stop()

    def _stop(self) -> None:
        """Keep the results that have come, and give up the compiles that have not."""
        running, self._running = self._running, {}
        finished = [future for future in running if future.done()]
        for future in running:
            future.cancel()
        for future in finished:
            if future.cancelled() or future.exception():
                continue
            if result := future.result():
                self._keep(running[future], result)


def _size_of_source(unit: Unit) -> int:
    """Return the bytes of a unit's source, or 0 if it is missing."""
    try:
        return os.path.getsize(unit.source)  # noqa: PTH202
    except OSError:
        return 0
