"""`px.suggest`: which passes could run next?"""

import re
from typing import NamedTuple

import pandas as pd

from passexplorer.errors import Error, InputError
from passexplorer.pipeline import registry
from passexplorer.pipeline.plugins import Plugins, in_python, with_newer
from passexplorer.pipeline.settings import Settings
from passexplorer.probes.marks import marked_table
from passexplorer.programs.loading import load_within
from passexplorer.queries.measuring import measure
from passexplorer.runners.llvm_setup import setup_of
from passexplorer.runners.program_runner import Measures
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.support.frames import frame
from passexplorer.tasks.executor import TaskPool, cores
from passexplorer.tasks.progress import wait_for
from passexplorer.trace.snapshot import Snapshot

# Transforms that rename, lower or strip, or that only tests and linkers want.
_NOT_OPTIMISING = re.compile(
    r"(lower|strip|coro|expand|no-op|trigger|annotation|invalidate|memprof|name)-?.*|.*(namer|ify)"
    r"|break-crit-edges|reg2mem|internalize|loop-extract|forceattrs|refprune|codegenprepare"
    r"|recompute-globalsaa|mergereturn|structurizecfg|scalarizer|normalize"
)
_COLUMNS = {"name": str, "instructions": "Int64", "blocks": "Int64", "summary": str, "error": str}


class _PassToTry(NamedTuple):
    """A pass to try, as the registry describes it."""

    name: str
    scope: str
    summary: str


def _is_optimising(name: str) -> bool:
    """Whether the pass with this name optimises, and so is worth suggesting."""
    # The pattern would take loop-simplify and the like for the passes that end in "ify".
    return name.endswith("simplify") or not _NOT_OPTIMISING.fullmatch(name)


def _passes_to_try(settings: Settings) -> list[_PassToTry]:
    """Return the optimising passes on IR that have a summary, and the user's Python passes."""
    table = registry.table_of(registry.with_plugins(settings.plugins))
    table = table.query("kind == 'transform' and scope != 'machine' and summary != ''")
    rows = table.drop_duplicates("name")[list(_PassToTry._fields)].to_numpy().tolist()
    python_passes = {definition.word for definition in in_python(settings.plugins)}
    return [
        candidate
        for candidate in map(_PassToTry._make, rows)
        if candidate.name in python_passes or _is_optimising(candidate.name)
    ]


def why_not_suggest(run: RecordedRun) -> str:
    """Return why `suggest` cannot try passes on a run's IR, or "" if it can."""
    return run.runner.why_not(Need.IR)


def suggest(snapshot: Snapshot, *, plugins: Plugins = ()) -> pd.DataFrame:
    """List the optimising passes that would change this IR, those that shrink it most first.

    The columns are `name`, the change in the count of `instructions` and of `blocks`, the pass's
    `summary`, and an `error` if it crashed. The run's knobs, flags and plugins are used, and
    any more `plugins`, such as Python passes.
    """
    if not isinstance(snapshot, Snapshot):
        raise InputError(f"suggest takes a Snapshot, such as trace.final, not {type(snapshot)}.")
    run = snapshot.state.run
    settings = setup_of(run).plan.settings
    more_plugins = Settings.of(plugins=plugins).plugins
    settings = settings.replace(plugins=with_newer(settings.plugins, more_plugins))
    program = load_within(snapshot, (), settings.limits)

    def try_pass(name: str) -> Measures | Error:
        """The program's measures after this pass alone, or the error that the run raised."""
        try:
            return measure(program, settings.for_snapshot((name,)))
        except Error as problem:
            return problem

    unchanged = measure(program, settings.for_snapshot(""))
    # Every loop pass comes with loop-simplify and lcssa, whose changes are not its own.
    in_loop_form = measure(program, settings.for_snapshot("no-op-loop"))
    candidates = _passes_to_try(settings)
    with TaskPool(cores()) as pool:
        futures = [pool.submit(try_pass, candidate.name) for candidate in candidates]
        results = wait_for(futures, "Trying each pass", "pass")
    rows: list[tuple[object, ...]] = []
    for (name, scope, summary), result in zip(candidates, results, strict=True):
        without_pass = in_loop_form if scope.startswith("loop") else unchanged
        if isinstance(result, Error):
            rows.append((name, None, None, summary, str(result)))
        elif result.digest != without_pass.digest:
            rows.append((name, result.instructions, result.blocks, summary, None))
    table = frame(rows, _COLUMNS)
    table["instructions"] -= unchanged.instructions or 0
    table["blocks"] -= unchanged.blocks or 0
    table = table.sort_values(["instructions", "blocks", "name"], ignore_index=True)
    return marked_table(table, run)
