"""Makes TraceData of the log of a recorded run."""

import dataclasses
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
from passexplorer.toolchains.commands import Build


def _as_begun(log: Log, ordinals: Rows) -> Rows:
    """Rows for these steps, with what was known when they began."""
    rows = np.zeros(len(ordinals), STEP)
    begins, before = log[schema.BeginRow][ordinals], log[schema.BeforeRow][ordinals]
    rows["ordinal"] = ordinals
    for field in schema.BeginRow._fields:
        rows[field] = begins[field]
    rows["function"], rows["unit"] = before["function"], before["unit"]
    for field in ("version", "instructions", "blocks"):
        rows[f"{field}_before"] = before[field]
    return rows


def _finished(log: Log) -> Rows:
    ends = log[schema.EndRow]
    rows, after = _as_begun(log, ends["ordinal"]), log[schema.AfterRow][: len(ends)]
    for field in ("version", "instructions", "blocks"):
        rows[f"{field}_after"] = after[field]
    rows["changed"], rows["signature"] = after["changed"], ends["signature"]
    # Told to skip, instruction selection still selects, only less well.
    rows["skipped"] = ends["skipped"] & ~after["changed"]
    rows["optional"] = ends["optional"] & (ends["skipped"] == rows["skipped"])
    rows["nanoseconds"] = log[schema.TimeRow]["nanoseconds"][: len(ends)] * ~rows["skipped"]
    rows["printed"] = log[schema.OutputRow]["end"][: len(ends)]
    return rows


def _name_plugins_passes(plan: Plan, strings: list[str], *tables: Rows) -> None:
    """LLVM knows a plugin's pass by its class alone."""
    for entry in plan.registry.entries:
        if entry.class_name and entry.class_name in strings:
            of_class = strings.index(entry.class_name)
            strings += [entry.name] * (entry.name not in strings)
            for table in tables:
                table["name"][table["name"] == of_class] = strings.index(entry.name)


def _versions_in(log: Log) -> dict[str, Any]:
    """The fields of TraceData that hold the module's versions."""
    return {
        "deltas": log[schema.DeltaRow],
        "nodes": log[schema.NodeRow],
        "numbers": log[schema.NumberRow]["number"],
        "node_bytes": log[schema.NodeByteRow]["byte"],
        "placements": log[schema.PlacementRow],
        "replacements": log[schema.ReplacementRow],
    }


def versions_alone(like: TraceData, log: Log, strings: list[str]) -> TraceData:
    """The data of a log that has versions of another run's module, and no steps."""
    empty = ("steps", "unfinished", "analyses", "documents")
    return dataclasses.replace(
        like,
        **{name: getattr(like, name)[:0] for name in empty},
        **_versions_in(log),
        strings=strings,
        is_complete=True,
    )


def _compiled_files(build: Build | None) -> tuple[tuple[str, bytes], ...]:
    """The headers and modules as they were compiled, whatever has happened to them since."""
    loaded = build.command.loaded_files if build else None
    entries = [entry for _, entry in loaded.kept.values()] if loaded else []
    return tuple((entry.path, entry.contents) for entry in entries if entry.contents is not None)


def trace_data(
    outcome: Outcome, program: Program, plan: Plan, opt_command: Callable[..., str]
) -> TraceData:
    """The data of a run that got as far as its passes. See `NativeRunner.opt_command`."""
    log, settings, build = outcome.log, plan.settings, program.origin.build
    start = schema.StartRow(*log[schema.StartRow][0].item())
    steps, strings = _finished(log), list(log.strings)
    is_running = np.ones(len(log[schema.BeforeRow]), bool)
    is_running[steps["ordinal"]] = False
    unfinished = _as_begun(log, is_running.nonzero()[0][-1:])
    _name_plugins_passes(plan, strings, steps, unfinished)
    return TraceData(
        program=title_of(program),
        path=str(path.resolve()) if (path := program.origin.path) else "",
        library_folders=build.system_folders if build else (),
        made_from=program.origin.made_from,
        compiled_files=_compiled_files(build),
        received=program.origin.received,
        language=program.language,
        source=program.source,
        pipeline=syntax.unparse(plan.elements),
        command=opt_command(retargeted=start.retargeted),
        switched_off=tuple(sorted(settings.skip)),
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
        output=outcome.output,
        documents=log[schema.DocumentRow],
        document_bytes=log[schema.DocumentByteRow]["byte"],
        **_versions_in(log),
    )
