"""Answers the viewer's questions about what LLVM's analyses know.

A value is given by its function and either its identity (`key`) or, if the user clicked a use of
it, by its name (`value`) in a `version` of the module.
"""

import functools
from collections.abc import Callable
from typing import Any

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.other_names import meaning_of_non_value
from passexplorer.analysis.provenance import has_argument, keys_called
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.structure import with_source_names
from passexplorer.probes import facts, overlays
from passexplorer.probes.analyses import printout_with_recorded_numbers
from passexplorer.probes.facts_over_time import fact_history
from passexplorer.probes.marks import omissions_note
from passexplorer.probes.value_facts import function_facts
from passexplorer.runners.runner import ModuleOfRun, RecordedRun
from passexplorer.viewer.fact_protocol import FactChange, Facts, NotedLine
from passexplorer.viewer.lines import linked, shortened_text, unlinked
from passexplorer.viewer.pictures import picture
from passexplorer.viewer.protocol import Picture

_LABELS = {
    "range": "unsigned range",
    "scev": "evolution",
    "exit_value": "after its loop",
    "clobber": "clobbered by",
    "max_trip_count": "most trips",
}


def _recent_modules(run: RecordedRun) -> Callable[[int], ModuleOfRun]:
    return functools.lru_cache(16)(lambda version: ModuleState.at(run, version))


def module_at(run: RecordedRun, version: int) -> ModuleOfRun:
    """The module at a version. The most recent ones are kept, with what they have decoded."""
    return run.cached(_recent_modules)(version)


def _labelled_facts(known: dict[str, Any], names: list[str]) -> list[tuple[str, str]]:
    """A label and a value in words, for each of the named facts that is known."""
    rows = []
    for name in names:
        fact = known.get(name)
        if isinstance(fact, bool):
            fact = "yes" if fact else "no"
        if fact is not None:
            rows.append((_LABELS.get(name, name.replace("_", " ")), str(fact)))
    return rows


def _identify(
    run: RecordedRun, function: str, key: int, value: str | None, version: int
) -> tuple[int, str]:
    """Return (its identity, "") for an instruction or a block, or (0, its name) for an argument."""
    if value is None:
        return key, ""
    if has_argument(run, function, value):
        return 0, value
    return run.cached(keys_called, function, value, version)[-1], ""


def _block_facts(
    module: ModuleOfRun, function: str, key: int, probabilities: list[float]
) -> list[tuple[str, str]]:
    """How often a block runs, and how likely each of its edges is."""
    blocks = {block.id: block for block in module.listing(function).blocks}
    rows = [("frequency", overlays.notes_on(module, function, "Hot paths")[key].words)]
    for (target, _), probability in zip(blocks[key].successors, probabilities, strict=True):
        rows.append((f"to {blocks[target].name}", f"{probability:.1%}"))
    return rows


def facts_of_value(
    run: RecordedRun, now: int, function: str, key: int, value: str | None, version: int
) -> Facts | None:
    """What is known of a value or a block at the version `now`; None if it is not there."""
    if value and (meaning := meaning_of_non_value(run, function, value, version)):
        return {"line": unlinked(value), "rows": [("what it is", meaning)], "clobber": 0}
    key, argument = _identify(run, function, key, value, version)
    module = module_at(run, now)
    if function not in module.definitions:
        return None
    for local, known, clobber in facts.facts_of_all_values(module, function):
        if local.key != key or not (key or local.spelling == argument):
            continue
        rows = _labelled_facts(known, [*facts.VALUE_COLUMNS, *facts.LOOP_COLUMNS])
        if local.kind == "block":
            rows = _block_facts(module, function, key, known["probabilities"]) + rows
        if omissions := function_facts(run, now, function).omissions:
            rows.append(("note", omissions_note(run, omissions)))
        return {
            "line": unlinked(local.text),
            "rows": rows,
            "clobber": clobber.key if clobber and clobber.kind == "instruction" else 0,
        }
    return None


def facts_over_time(
    run: RecordedRun, function: str, key: int, value: str | None, version: int
) -> list[FactChange]:
    """Each step that changed what is known of a value, with the facts that it changed."""
    if value and meaning_of_non_value(run, function, value, version):
        return []
    key, argument = _identify(run, function, key, value, version)
    changes: list[FactChange] = []
    before: dict[str, str] = {}
    for step, known in fact_history(run, function, (key,), argument).changes:
        now = dict(_labelled_facts(known.facts, list(facts.VALUE_COLUMNS)))
        with_lost_facts = dict.fromkeys(before, "not known") | now
        rows = [
            (label, fact) for label, fact in with_lost_facts.items() if before.get(label) != fact
        ]
        name = "" if step is None else run.data.step(step).name
        changes.append({"step": step, "name": name, "rows": rows})
        before = now
    return changes


def ir_with_overlay(run: RecordedRun, version: int, function: str, kind: str) -> list[NotedLine]:
    """A function's lines, each with a fact of one of the kinds of `OVERLAYS`."""
    module, files = module_at(run, version), run.cached(SourceFiles)
    notes = overlays.notes_on(module, function, kind)
    entry = module.listing(function).blocks[0]
    lines: list[NotedLine] = []
    noted_keys = set()
    for line in module.lines(module.find(function), metadata=False):
        key = (line.instruction or line.block).id if line.block else 0
        words, heat = notes[key]
        # An unnamed entry block has no label to put its note beside.
        if not (lines or entry.label):
            words = "; ".join(filter(None, (words, notes[entry.id].words)))
        # An instruction of several lines has its note beside the first.
        lines.append(NotedLine(linked(files, line), "" if key in noted_keys else words, heat))
        noted_keys.add(key)
    return lines


def graph_with_overlay(
    run: RecordedRun, version: int, function: str, kind: str, names_only: bool, symbols: bool
) -> Picture:
    """A function's CFG with facts of one of the kinds of `OVERLAYS`."""
    graph = overlays.graph_with(module_at(run, version), function, kind, names_only=names_only)
    return picture(graph if symbols else with_source_names(graph), "blocks")


def printed_analysis(run: RecordedRun, number: int | None, name: str, function: str | None) -> str:
    """What one of LLVM's printers prints after a step or, with no number, at the end."""
    module = ModuleState.final(run) if number is None else ModuleState.after(run, number)
    text, omissions = printout_with_recorded_numbers(run, module.version, name, function)
    if omissions:
        text = f"; {omissions_note(run, omissions)}\n{text}"
    return shortened_text(text, "snapshot.analysis()")
