"""Makes TraceData of the log of a recorded run."""

import dataclasses
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from passexplorer.engine.log import Log
from passexplorer.engine.outcome import Outcome
from passexplorer.pipeline import syntax
from passexplorer.pipeline.plan import Plan
from passexplorer.programs.program import Program, title_of
from passexplorer.store import schema
from passexplorer.store.data import STEP, TraceData
from passexplorer.store.rows import Rows


def _rows_at_start(log: Log, ordinals: Rows) -> Rows:
    """Return a row for each of these steps, with the fields that were known when it began."""
    rows = np.zeros(len(ordinals), STEP)
    begins, before = log[schema.BeginRow][ordinals], log[schema.BeforeRow][ordinals]
    rows["ordinal"] = ordinals
    for field in schema.BeginRow._fields:
        rows[field] = begins[field]
    rows["function"], rows["unit"] = before["function"], before["unit"]
    for field in ("version", "instructions", "blocks"):
        rows[f"{field}_before"] = before[field]
    return rows


def _finished_steps(log: Log) -> Rows:
    """Return a whole row for each step that finished."""
    ends = log[schema.EndRow]
    rows, after = _rows_at_start(log, ends["ordinal"]), log[schema.AfterRow][: len(ends)]
    for field in ("version", "instructions", "blocks"):
        rows[f"{field}_after"] = after[field]
    rows["changed"], rows["signature"] = after["changed"], ends["signature"]
    # Told to skip, instruction selection still selects, only less well.
    rows["skipped"] = ends["skipped"] & ~after["changed"]
    rows["optional"] = ends["optional"] & (ends["skipped"] == rows["skipped"])
    times = log[schema.TimeRow]["nanoseconds"][: len(ends)]
    rows["nanoseconds"] = np.where(rows["skipped"], 0, times)
    rows["printed"] = log[schema.OutputRow]["end"][: len(ends)]
    return rows


def _move_unfollowed_output(outcome: Outcome, steps: Rows) -> bytes:
    """Return the run's output, with what passes on other functions printed in no step's share.

    That text moves to the end. This lowers the steps' `printed` offsets to match.
    """
    offsets = outcome.log[schema.PauseRow]["printed"]
    # A last pause that never ended has the output of the failure, which is at the end already.
    pauses = offsets[: len(offsets) // 2 * 2].reshape(-1, 2)
    pauses = pauses[pauses[:, 0] < pauses[:, 1]]
    if not len(pauses):
        return outcome.output
    moved_so_far = np.concatenate([np.zeros(1, np.uint64), np.cumsum(np.diff(pauses).ravel())])
    steps["printed"] -= moved_so_far[pauses[:, 1].searchsorted(steps["printed"], side="right")]
    cuts = [0, *pauses.ravel().tolist(), len(outcome.output)]
    pieces = [outcome.output[start:end] for start, end in itertools.pairwise(cuts)]
    of_steps = pieces[0::2]
    # In a failed run, whatever follows the last step is taken for the failing step's output.
    of_pauses = pieces[1::2] if outcome.is_done else []
    return b"".join([*of_steps, *of_pauses])


def _name_plugins_passes(plan: Plan, strings: list[str], *tables: Rows) -> None:
    """Replace the class names of plugin passes with their pipeline names, in place in `tables`.

    LLVM logs only their class names. A pipeline name that `strings` lacks is appended to it.
    """
    for entry in plan.registry.entries:
        if entry.class_name and entry.class_name in strings:
            of_class = strings.index(entry.class_name)
            if entry.name not in strings:
                strings.append(entry.name)
            for table in tables:
                table["name"][table["name"] == of_class] = strings.index(entry.name)


def _versions_in(log: Log) -> dict[str, Any]:
    """Return the fields of TraceData that hold the module's versions."""
    return {
        "deltas": log[schema.DeltaRow],
        "nodes": log[schema.NodeRow],
        "numbers": log[schema.NumberRow]["number"],
        "node_bytes": log[schema.NodeByteRow]["byte"],
        "placements": log[schema.PlacementRow],
        "replacements": log[schema.ReplacementRow],
    }


def versions_alone(like: TraceData, log: Log, strings: list[str]) -> TraceData:
    """Return the data of a log that has versions of another run's module, and no steps."""
    empty = ("steps", "unfinished", "analyses", "documents")
    return dataclasses.replace(
        like,
        **{name: getattr(like, name)[:0] for name in empty},
        **_versions_in(log),
        strings=strings,
        is_complete=True,
    )


def trace_data(
    outcome: Outcome, program: Program, plan: Plan, opt_command: Callable[..., str]
) -> TraceData:
    """Return the data of a run that reached its passes. See `NativeRunner.opt_command`."""
    log = outcome.log
    settings = plan.settings
    front_end = program.front_end
    loaded_files = front_end.compilation.loaded_files if front_end else None
    path = program.origin.path
    start = schema.StartRow(*log[schema.StartRow][0].item())
    steps = _finished_steps(log)
    strings = list(log.strings)
    output = _move_unfollowed_output(outcome, steps)
    is_running = np.ones(len(log[schema.BeforeRow]), bool)
    is_running[steps["ordinal"]] = False
    unfinished = _rows_at_start(log, is_running.nonzero()[0][-1:])
    _name_plugins_passes(plan, strings, steps, unfinished)
    return TraceData(
        program=title_of(program),
        path=str(path.resolve()) if path else "",
        library_folders=front_end.system_folders if front_end else (),
        made_from=program.origin.made_from,
        compiled_files=loaded_files.paths_and_contents() if loaded_files else (),
        received=program.origin.received,
        language=program.language,
        source=program.source,
        pipeline=syntax.unparse(plan.elements),
        command=opt_command(retargeted=start.retargeted),
        switched_off=tuple(sorted(settings.skip)),
        followed_functions=settings.functions,
        generates_code=settings.codegen is not None,
        starts_from_mir=plan.on_mir,
        prints_at_every_step=settings.prints_at_every_step,
        has_target=start.has_target,
        is_complete=outcome.is_done,
        strings=strings,
        steps=steps,
        unfinished=unfinished,
        members=log[schema.MemberRow],
        analyses=log[schema.AnalysisRow],
        output=output,
        documents=log[schema.DocumentRow],
        document_bytes=log[schema.DocumentByteRow]["byte"],
        **_versions_in(log),
    )
