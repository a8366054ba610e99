"""How does it go over many settings and many programs?"""

import itertools
import os
import shlex
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

import pandas as pd

from passexplorer.engine.limits import Limits
from passexplorer.errors import PipelineError
from passexplorer.pipeline.plugins import Pipeline, Plugins
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.target import Target
from passexplorer.pipeline.tuning import KNOBS, Tuning
from passexplorer.probes.main_loops import main_loop_in_each
from passexplorer.programs.loading import load_within
from passexplorer.programs.program import Program
from passexplorer.queries.measuring import cores
from passexplorer.queries.sweep_runs import ExtraMeasures, Key, SweepRow, SweepRuns, failed
from passexplorer.support.frames import frame
from passexplorer.tasks.progress import no_progress, progress

_RESULT_COLUMNS = {
    **{"instructions": "Int64", "blocks": "Int64", "seconds": float, "code_bytes": "Int64"},
    **{"error": str, "cycles": float, "elements": "Int64", "loop": str, "runner": str},
}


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


def _warn_if_compiled_already(program: Program) -> None:
    origin = program.origin
    if origin.received and not origin.build and program.language not in ("llvm", "mir"):
        warnings.warn(
            f"{program.name} comes from {origin.received.name}, which has the IR that its compiler "
            "made for one level. Every row starts from that, so default<Os> is not the compiler's "
            "-Os. To compare its levels, sweep the source file.",
            stacklevel=3,
        )


def _results(done: Mapping[Key, SweepRow]) -> Iterator[tuple[Key, tuple[object, ...]]]:
    """Each row's cells under `_RESULT_COLUMNS`, in order."""
    for _, group in itertools.groupby(sorted(done), lambda key: key[0]):
        keys = list(group)
        loops = main_loop_in_each([done[key].figures.loops for key in keys])
        for key, loop in zip(keys, loops, strict=True):
            (instructions, blocks, code_bytes, _), seconds, error, runner = done[key]
            of_loop = (loop.cycles, loop.elements, loop.name) if loop else (None, None, None)
            yield key, (instructions, blocks, seconds, code_bytes, error, *of_loop, runner)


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
    an `error` if the run failed. Its `runner` names who ran the passes: your compiler, or the
    built-in LLVM. An interrupt returns the rows that are done.

    `cycles` is a function's name, or True if there is only one. It adds the `cycles` and `elements`
    of that function's main loop, which is the same `loop` of the source in all of a program's rows.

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
    sources = _several(programs)
    has_several_pipelines = len({settings.pipeline for settings, _ in grid}) > 1
    names = {
        number: str(source) if isinstance(source, str | os.PathLike) else ""
        for number, source in enumerate(sources)
    }
    with ThreadPoolExecutor(cores()) as here, progress("Sweeping", "run") as report:
        runs = SweepRuns(here, executor, ExtraMeasures(code_size, cycles), report)
        loading = [here.submit(no_progress()(load_within), each, (), bounds) for each in sources]
        try:
            for number, loaded in enumerate(loading):
                report(0)
                for column, (settings, _) in enumerate(grid):
                    if problem := loaded.exception():
                        runs.done[number, column] = failed(problem)
                    else:
                        names[number] = names[number] or loaded.result().name
                        runs.start((number, column), loaded.result(), settings)
                if has_several_pipelines and not loaded.exception():
                    _warn_if_compiled_already(loaded.result())
            runs.finish()
            runs.make_comparable(names)
        except KeyboardInterrupt:
            warnings.warn("Interrupted: the table has only the finished runs.", stacklevel=2)
        finally:
            runs.stop()
            here.shutdown(wait=False, cancel_futures=True)

    columns: dict[str, object] = {"program": str, "pipeline": str}
    columns |= {name: "boolean" if KNOBS[name].least is None else "Int64" for name in tuning or {}}
    columns |= {
        name: str for name, axis in (("flags", flags), ("target", targets)) if axis is not None
    }
    rows = (
        (names[number], *grid[column][1], *results)
        for (number, column), results in _results(runs.done)
    )
    unwanted = [] if code_size else ["code_bytes"]
    if not cycles:
        unwanted += ["cycles", "elements", "loop"]
    return frame(rows, columns | _RESULT_COLUMNS).drop(columns=unwanted)
