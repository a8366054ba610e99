"""Makes TraceData of the log of a recorded run."""

import dataclasses
from typing import Any

import numpy as np

from passexplorer.engine.log import Log
from passexplorer.engine.outcome import Outcome
from passexplorer.inputs.program import origin_of, title_of
from passexplorer.pipeline import syntax
from passexplorer.pipeline.command import command_for
from passexplorer.pipeline.plan import Plan
from passexplorer.running.hosting import Route
from passexplorer.store import schema
from passexplorer.store.data import STEP, TraceData
from passexplorer.store.rows import Rows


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


def _opt_command(route: Route, *, retargeted: bool) -> str:
    if not (route.is_hosted and route.build):
        return command_for(route.plan, retargeted=retargeted)
    return (
        f"# {route.build.command.compiler} ran these passes itself, so opt's IR may differ. "
        f"trace.script is exact.\n{command_for(route.unhosted().plan, retargeted=False)}"
    )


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


def _compiled_files(route: Route) -> tuple[tuple[str, bytes], ...]:
    """The headers and modules as they were compiled, whatever has happened to them since."""
    loaded = route.build.command.loaded_files if route.build else None
    entries = [entry for _, entry in loaded.kept.values()] if loaded else []
    return tuple((entry.path, entry.contents) for entry in entries if entry.contents is not None)


def trace_data(outcome: Outcome, route: Route) -> TraceData:
    """The data of a run that got as far as its passes."""
    log, program, plan, settings = outcome.log, route.program, route.plan, route.plan.settings
    start = schema.StartRow(*log[schema.StartRow][0].item())
    steps, strings = _finished(log), list(log.strings)
    is_running = np.ones(len(log[schema.BeforeRow]), bool)
    is_running[steps["ordinal"]] = False
    unfinished = _as_begun(log, is_running.nonzero()[0][-1:])
    _name_plugins_passes(plan, strings, steps, unfinished)
    return TraceData(
        program=title_of(program),
        path=str(path.resolve()) if (path := origin_of(program).path) else "",
        library_folders=route.build.system_folders if route.build else (),
        made_from=origin_of(program).made_from,
        compiled_files=_compiled_files(route),
        received=origin_of(program).received,
        language=program.language,
        source=program.source,
        pipeline=syntax.unparse(plan.elements),
        command=_opt_command(route, retargeted=start.retargeted),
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
