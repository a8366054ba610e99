"""How does it go over many settings and many programs?"""

import itertools
import os
import shlex
import threading
import uuid
import warnings
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from typing import Any

import pandas as pd

from passexplorer.engine.limits import Limits
from passexplorer.errors import Error, PipelineError
from passexplorer.frames import frame
from passexplorer.inputs.loading import load_within
from passexplorer.inputs.program import Program, for_another_machine
from passexplorer.pipeline.plugins import Pipeline, Plugins
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.target import Target
from passexplorer.pipeline.tuning import KNOBS, Tuning
from passexplorer.progress import TICK_SECONDS, no_progress, progress
from passexplorer.queries.measuring import cores, main_loop_of, measure

# The cells of a row from `instructions` on.
_Results = tuple[object, ...]


def _failed(problem: BaseException) -> _Results:
    return *[None] * 4, str(problem) or type(problem).__name__, None, None


def _results(
    program: Program,
    settings: Settings,
    code_size: bool,
    cycles: bool | str,
    stop: threading.Event | None,
    _unique: str,
) -> _Results:
    """One run. Its arguments hold all that it needs, so it can be made on any machine.

    Dask makes two calls with the same arguments once, and each row is to have a time of its own.
    """

    def watch(_: int) -> None:
        if stop and stop.is_set():
            raise InterruptedError

    try:
        with no_progress():
            made = measure(program, settings, code_size=code_size, watcher=watch)
            loop = main_loop_of(program, settings, cycles, watch) if cycles else (None, None)
    except Error as problem:
        return _failed(problem)
    return made.instructions, made.blocks, made.nanoseconds / 1e9, made.code_bytes, None, *loop


def _several(value: Any) -> list[Any]:
    """The values of one axis of the grid, which may be given as just one."""
    is_one = isinstance(value, str | os.PathLike) or not isinstance(value, Iterable)
    return [value] if is_one else list(value)


def _grid(
    pipelines: object,
    tuning: Mapping[str, Any],
    flags: object,
    targets: object,
    shared: dict[str, Any],
) -> list[tuple[Settings, tuple[object, ...]]]:
    """The settings of each run, and their cells in the table."""
    axes = [_several(axis) for axis in (pipelines, flags or [()], targets, *tuning.values())]
    grid = []
    for pipeline, own_flags, target, *values in itertools.product(*axes):
        knobs = Tuning(**dict(zip(tuning, values, strict=True)))
        own = Settings.of(pipeline=pipeline, tuning=knobs, flags=own_flags, target=target, **shared)
        text = own.pipeline if isinstance(own.pipeline, str) else ",".join(own.pipeline)
        cells: list[object] = [text, *values]
        cells += [shlex.join(own.flags)] * (flags is not None)
        cells += [" ".join(filter(None, vars(own.target).values()))] * (targets is not None)
        grid.append((own, tuple(cells)))
    return grid


def sweep(
    programs: object,
    pipelines: Pipeline | Sequence[Pipeline] = "default<O2>",
    *,
    tuning: Mapping[str, Sequence[int | bool | None]] | None = None,
    flags: Sequence[str | Sequence[str]] | None = None,
    targets: Sequence[Target | str | None] | None = None,
    code_size: bool = False,
    executor: Executor | None = None,
    limits: Limits | None = None,
    cycles: bool | str = False,
    plugins: Plugins = (),
) -> pd.DataFrame:
    """Run each program under each pipeline, each value of each knob, each flags and each target.

    For example, `px.sweep(["a.c", "b.c"], "default<O2>", tuning={"inliner_threshold": [0, 225]})`.
    A row has the `program`, the `pipeline`, a column for each setting that was swept, the final
    `instructions` and `blocks`, the pipeline's `seconds`, with `code_size` the `code_bytes`, and
    an `error` if the run failed. An interrupt returns the rows that are done.

    `cycles` is a function's name, or True if there is only one. It adds the `cycles` and `elements`
    of that function's main loop, as in `Comparison.cycles`.

    It uses every core, or else the `executor`, such as Dask's `client.get_executor()`.
    """
    if not isinstance(tuning, Mapping | None):
        raise PipelineError('In a sweep, tuning is a dict, as in {"inliner_threshold": [0, 225]}.')
    if isinstance(flags, Mapping):
        raise PipelineError('flags is a list, as in ["-unroll-count=2", "-unroll-count=4"].')
    if not (executor is None or hasattr(executor, "submit")):
        raise PipelineError(f"executor is a concurrent.futures.Executor, not {executor!r}.")
    bounds = Settings.of(limits=limits).limits
    grid = _grid(pipelines, tuning or {}, flags, targets, {"limits": bounds, "plugins": plugins})
    sources, stop = _several(programs), threading.Event()
    names = [str(each) if isinstance(each, str | os.PathLike) else "" for each in sources]
    done: dict[tuple[int, int], _Results] = {}
    futures: dict[Future[_Results], tuple[int, int]] = {}
    with ThreadPoolExecutor(cores()) as own, progress("Sweeping", "run") as watcher:
        loading = [own.submit(no_progress()(load_within), each, (), bounds) for each in sources]
        try:
            for row, loaded in enumerate(loading):
                watcher(0)
                if problem := loaded.exception():
                    done |= {(row, column): _failed(problem) for column in range(len(grid))}
                    continue
                program = for_another_machine(loaded.result())
                names[row] = names[row] or program.name
                for column, (settings, _) in enumerate(grid):
                    job = (
                        program,
                        settings,
                        code_size,
                        cycles,
                        None if executor else stop,
                        uuid.uuid4().hex,
                    )
                    futures[(executor or own).submit(_results, *job)] = row, column
            for count, future in enumerate(futures):
                while not wait([future], TICK_SECONDS).done:
                    watcher(count)
        except KeyboardInterrupt:
            warnings.warn("Interrupted: the table has only the finished runs.", stacklevel=2)
        finally:
            finished = [future for future in futures if future.done() and not future.cancelled()]
            stop.set()
            own.shutdown(wait=False, cancel_futures=True)
            for future in futures:
                future.cancel()
    for future in finished:
        problem = future.exception()
        done[futures[future]] = _failed(problem) if problem else future.result()

    columns: dict[str, object] = {"program": str, "pipeline": str}
    columns |= {name: "boolean" if KNOBS[name].least is None else "Int64" for name in tuning or {}}
    columns |= {
        name: str for name, axis in (("flags", flags), ("target", targets)) if axis is not None
    }
    columns |= {"instructions": "Int64", "blocks": "Int64", "seconds": float, "code_bytes": "Int64"}
    rows = ((names[row], *grid[column][1], *done[row, column]) for row, column in sorted(done))
    table = frame(rows, columns | {"error": str, "cycles": float, "elements": "Int64"})
    return table.drop(
        columns=["code_bytes"] * (not code_size) + ["cycles", "elements"] * (not cycles)
    )
