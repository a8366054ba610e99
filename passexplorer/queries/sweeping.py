"""`px.sweep`: how does it go over many settings and many programs?"""

import itertools
import os
import shlex
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, wait

import pandas as pd

from passexplorer.analysis.source_files import is_ir
from passexplorer.engine.limits import Limits
from passexplorer.errors import PipelineError
from passexplorer.pipeline.plugins import Pipeline, Plugins
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.target import Target
from passexplorer.probes.main_loops import main_loop_in_each
from passexplorer.programs.program import Program
from passexplorer.queries.sweep_grid import Grid, GridPoint, argument_lists, values_of_axis
from passexplorer.queries.sweep_programs import SweptProgram, load_for_sweep
from passexplorer.queries.sweep_rows import make_rows_runnable
from passexplorer.queries.sweep_runs import ExtraMeasures, RowKey, SweepRow, SweepRuns, row_of_error
from passexplorer.support.frames import frame
from passexplorer.tasks.cancellation import Cancelled
from passexplorer.tasks.executor import TaskPool, cores
from passexplorer.tasks.progress import TICK_SECONDS, progress, tick
from passexplorer.trace.trace import Trace

_RESULT_COLUMNS = {
    "instructions": "Int64",
    "blocks": "Int64",
    "seconds": float,
    "code_bytes": "Int64",
    "error": str,
    "cycles": float,
    "elements": "Int64",
    "loop": str,
    "runner": str,
}


def _name_before_loading(source: object) -> str:
    """Return what the table calls a program; or "" if that is known only once it is loaded."""
    if isinstance(source, Trace):
        return source.recording.data.program
    if isinstance(source, Program):
        return source.name
    return str(source) if isinstance(source, str | os.PathLike) else ""


def _pipeline_text(settings: Settings) -> str:
    pipeline = settings.pipeline
    return pipeline if isinstance(pipeline, str) else ",".join(pipeline)


def _warnings_on(swept: SweptProgram, points: list[GridPoint]) -> Iterator[str]:
    """Yield what the user should know about one program's rows."""
    yield from swept.warnings
    program, received = swept.program, swept.program.origin.received
    has_several_pipelines = len({point.settings.pipeline for point in points}) > 1
    if has_several_pipelines and received and not (program.front_end or is_ir(program.language)):
        yield (
            f"{program.name} comes from {received.name}, which has the IR that its compiler made "
            "for one level. Every row starts from that, so default<Os> is not the compiler's -Os. "
            'To compare its levels, sweep the source file, or give args=["-O2", "-Os"].'
        )


def _result_cells(done: Mapping[RowKey, SweepRow]) -> Iterator[tuple[RowKey, tuple[object, ...]]]:
    """Yield each row's key with its cells under `_RESULT_COLUMNS`, in the table's order."""
    for _, keys_of_program in itertools.groupby(sorted(done), lambda key: key.program):
        keys = list(keys_of_program)
        loops = main_loop_in_each([done[key].figures.loops for key in keys])
        for key, loop in zip(keys, loops, strict=True):
            row, figures = done[key], done[key].figures
            sizes = figures.instructions, figures.blocks
            loop_cells = (loop.cycles, loop.elements, loop.name) if loop else (None, None, None)
            yield key, (*sizes, row.seconds, figures.code_bytes, row.error, *loop_cells, row.runner)


class _RowStarter:
    """Starts each program's rows as soon as it is loaded, and keeps what the table calls them."""

    def __init__(self, sources: list[object], points: list[GridPoint], runs: SweepRuns) -> None:
        self._points = points
        self._runs = runs
        self.program_names = dict(enumerate(map(_name_before_loading, sources)))
        self.pipelines: dict[RowKey, str | None] = {}
        self.inputs: dict[RowKey, tuple[Program, Settings]] = {}
        # As the keys of a dict, to have each once and in order.
        self.warnings: dict[str, None] = {}

    def start(self, program: int, arguments: int, loading: "Future[SweptProgram]") -> None:
        """Wait for a program to load, and start its rows. If it fails, each row has the error."""
        while not wait([loading], TICK_SECONDS).done:
            tick()
        problem = loading.exception()
        if isinstance(problem, Cancelled):
            raise problem
        for index, point in enumerate(self._points):
            key = RowKey(program, arguments, index)
            if problem:
                self.pipelines[key] = _pipeline_text(point.settings) or None
                self._runs.done[key] = row_of_error(problem)
                continue
            swept = loading.result()
            settings = point.applied_to(swept.settings)
            self.program_names[program] = self.program_names[program] or swept.program.name
            self.pipelines[key] = _pipeline_text(settings)
            self.inputs[key] = swept.program, settings
            self._runs.start(key, swept.program, settings)
        if not problem:
            self.warnings.update(dict.fromkeys(_warnings_on(loading.result(), self._points)))


def sweep(
    programs: object,
    pipelines: Pipeline | Sequence[Pipeline] | None = None,
    *,
    tuning: Mapping[str, Sequence[int | bool | None]] | None = None,
    flags: Sequence[str | Sequence[str]] | None = None,
    targets: Sequence[Target | str | None] | None = None,
    code_size: bool = False,
    executor: Executor | None = None,
    limits: Limits | None = None,
    cycles: bool | str = False,
    plugins: Plugins = (),
    args: Sequence[str | Sequence[str]] | None = None,
) -> pd.DataFrame:
    """Run each program under each pipeline, each value of each knob, each flags, target and args.

    For example, `px.sweep(["a.c", "b.c"], "default<O2>", tuning={"inliner_threshold": [0, 225]})`,
    or `px.sweep(trace, args=[["-O2"], ["-O2", "-fwrapv"]])`. `args` follow the compiler's own
    arguments. A Trace stands for its program with its settings. With no `pipelines`, a Trace keeps
    its own, a recorded command and a row with `args` get the compiler's, and others default<O2>.

    A row has the `program`, the `pipeline`, a column for each setting that was swept, the final
    `instructions` and `blocks`, the pipeline's `seconds`, with `code_size` the `code_bytes`, and
    an `error` if the run failed. Its `runner` names who ran the passes: your compiler, or the
    built-in LLVM. An interrupt returns the rows that are done.

    `cycles` is a function's name, or True if there is only one. It adds the `cycles` and `elements`
    of that function's main loop, which is the same `loop` of the source in all of a program's rows.

    `row.pipeline.run()` gives a row's Trace, and `px.benchmark(table, "f", *args)` times the rows.

    It uses every core, or else the `executor`, such as Dask's `client.get_executor()`.
    """
    if not (executor is None or hasattr(executor, "submit")):
        raise PipelineError(f"executor is a concurrent.futures.Executor, not {executor!r}.")
    grid = Grid(pipelines, {} if tuning is None else tuning, flags, targets, limits, plugins)
    points, all_arguments = grid.points(), argument_lists(args)
    sources = [programs] if isinstance(programs, Trace) else values_of_axis(programs)
    loading_limits = Settings.of(limits=limits).limits
    with TaskPool(cores()) as pool, progress("Sweeping", "run") as report:
        runs = SweepRuns(pool, executor, ExtraMeasures(code_size, cycles), report)
        starter = _RowStarter(sources, points, runs)
        loading = {
            (number, index): pool.submit(
                load_for_sweep, source, None if args is None else arguments, loading_limits
            )
            for number, source in enumerate(sources)
            for index, arguments in enumerate(all_arguments)
        }
        try:
            for (number, index), future in loading.items():
                report(0)
                starter.start(number, index, future)
            for message in starter.warnings:
                warnings.warn(message, stacklevel=2)
            runs.finish()
            runs.make_comparable(starter.program_names)
        except KeyboardInterrupt:
            warnings.warn("Interrupted: the table has only the finished runs.", stacklevel=2)
        finally:
            runs.stop()

    rows = (
        (
            starter.program_names[key.program],
            starter.pipelines[key],
            *points[key.settings].cells,
            *results,
            shlex.join(all_arguments[key.arguments]),
        )
        for key, results in _result_cells(runs.done)
    )
    columns = {"program": str, "pipeline": str, **grid.columns(), **_RESULT_COLUMNS, "args": str}
    unwanted = []
    if not code_size:
        unwanted.append("code_bytes")
    if not cycles:
        unwanted += ["cycles", "elements", "loop"]
    if args is None:
        unwanted.append("args")
    table = frame(rows, columns)
    axes = ["program", "pipeline", *grid.columns(), "args"]
    inputs = [starter.inputs.get(key) for key in sorted(runs.done)]
    make_rows_runnable(table, axes, list(grid.tuning), inputs)
    return table.drop(columns=unwanted)
