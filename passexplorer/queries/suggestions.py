"""What could run next?"""

import re
from concurrent.futures import ThreadPoolExecutor

import pandas as pd

from passexplorer.errors import Error, InputError
from passexplorer.pipeline import registry
from passexplorer.pipeline.plugins import Plugins, in_python, with_newer
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.loading import load_within
from passexplorer.queries.measuring import cores, measure
from passexplorer.runners.replays import execution_of
from passexplorer.store.schema import MeasuresRow
from passexplorer.support.frames import frame
from passexplorer.tasks.progress import no_progress, wait_for
from passexplorer.trace.snapshot import Snapshot

# Transforms that rename, lower or strip, or that only tests and linkers want.
_NOT_OPTIMISING = re.compile(
    r"(lower|strip|coro|expand|no-op|trigger|annotation|invalidate|memprof|name)-?.*|.*(namer|ify)"
    r"|break-crit-edges|reg2mem|internalize|loop-extract|forceattrs|refprune|codegenprepare"
    r"|recompute-globalsaa|mergereturn|structurizecfg|scalarizer|normalize"
)
_ALWAYS = re.compile(r".*simplify")
_LOOP_BASELINE = "no-op-loop"


def suggest(snapshot: Snapshot, *, plugins: Plugins = ()) -> pd.DataFrame:
    """The optimising passes that would change this IR, those that shrink it most first.

    The columns are `name`, the change in the count of `instructions` and of `blocks`, the pass's
    `summary`, and an `error` if it crashed. The run's knobs, flags and plugins are used, and
    any more `plugins`, such as Python passes.
    """
    if not isinstance(snapshot, Snapshot):
        raise InputError(f"suggest takes a Snapshot, such as trace.final, not {type(snapshot)}.")
    settings = execution_of(snapshot.state.run).settings
    more = Settings.of(plugins=plugins).plugins
    settings = settings.replace(pipeline="", plugins=with_newer(settings.plugins, more))
    program = load_within(snapshot, (), settings.limits)
    table = registry.table_of(registry.with_plugins(settings.plugins)).query(
        "kind == 'transform' and scope != 'machine'"
    )
    known = table[table["summary"] != ""].drop_duplicates("name")
    own = {each.word for each in in_python(settings.plugins)}
    chosen = [
        row
        for row in known[["name", "scope", "summary"]].to_numpy().tolist()
        if row[0] in own or _ALWAYS.fullmatch(row[0]) or not _NOT_OPTIMISING.fullmatch(row[0])
    ]

    def attempt(name: str) -> MeasuresRow | Error:
        try:
            with no_progress():
                return measure(program, settings.for_snapshot((name,)))
        except Error as problem:
            return problem

    # Every loop pass comes with loop-simplify and lcssa, whose doings are not its own.
    start, tidied = (measure(program, settings.for_snapshot(text)) for text in ("", _LOOP_BASELINE))
    rows: list[tuple[object, ...]] = []
    with ThreadPoolExecutor(cores()) as pool:
        attempts = [pool.submit(attempt, name) for name, _, _ in chosen]
        results = wait_for(attempts, "Trying each pass", "pass")
        for (name, scope, summary), result in zip(chosen, results, strict=True):
            if isinstance(result, Error):
                rows.append((name, None, None, summary, str(result)))
            elif result.digest != (tidied if scope.startswith("loop") else start).digest:
                change = result.instructions - start.instructions, result.blocks - start.blocks
                rows.append((name, *change, summary, None))
    sizes = {"instructions": "Int64", "blocks": "Int64"}
    found = frame(rows, {"name": str, **sizes, "summary": str, "error": str})
    return found.sort_values(["instructions", "blocks", "name"], ignore_index=True)
