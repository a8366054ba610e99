"""Answers the viewer's `WhyQuestions`. protocol.py says what each one asks."""

import functools
from typing import Any

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.provenance import has_argument, keys_called
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import in_words
from passexplorer.errors import InputError
from passexplorer.ir.parsing import opcode_of
from passexplorer.probes import cycles, facts, inline_costs, overlays
from passexplorer.probes.inside import edits
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.markup import counted
from passexplorer.viewer import protocol
from passexplorer.viewer.lines import linked, unlinked
from passexplorer.viewer.pictures import picture, with_source_names

_LABELS = {
    "range": "unsigned range",
    "scev": "evolution",
    "exit_value": "after its loop",
    "clobber": "clobbered by",
    "max_trip_count": "most trips",
}


def _listed(own: dict[str, Any], names: list[str]) -> list[tuple[str, str]]:
    def words(value: object) -> str:
        return "yes" if value is True else "no" if value is False else str(value)

    said = (name for name in names if own.get(name) is not None)
    return [(_LABELS.get(name, name.replace("_", " ")), words(own[name])) for name in said]


class Why:
    """Each answer takes a replay."""

    def __init__(self, run: RecordedRun) -> None:
        self._run, self._files = run, run.cached(SourceFiles)
        self._at = functools.lru_cache(16)(functools.partial(ModuleState.at, run))

    def edits(self, number: int) -> list[protocol.Edit]:
        return [
            {
                "event": each.event,
                "line": unlinked(each.text),
                "by": each.by,
                "stack": list(each.stack),
                "owner": each.function,
                "key": each.key,
                "replacement": each.replacement,
            }
            for each in edits.edits_of(self._run, number)
        ]

    def _key_of(self, function: str, key: int, value: str | None, version: int) -> tuple[int, str]:
        """An instruction's or a block's identity, or else 0 and an argument's name."""
        if value is None:
            return key, ""
        if has_argument(self._run, function, value):
            return 0, value
        return self._run.cached(keys_called, function, value, version)[-1], ""

    def facts(
        self, now: int, function: str, key: int, value: str | None, version: int
    ) -> protocol.Facts | None:
        key, argument = self._key_of(function, key, value, version)
        if function not in self._at(now).definitions:
            return None
        for local, own, clobber in self._run.cached(facts.known_at, now, function):
            if local.key != key or not (key or local.spelling == argument):
                continue
            rows = _listed(own, [*facts.OF_VALUES, *facts.OF_LOOPS])
            if local.kind == "block":
                blocks = {each.id: each for each in self._at(now).listing(function).blocks}
                shares = zip(blocks[key].successors, own["probabilities"], strict=True)
                edges = [(f"to {blocks[to].name}", f"{share:.1%}") for (to, _), share in shares]
                frequency = overlays.notes_on(self._at(now), function, "Hot paths")[key].words
                rows = [("frequency", frequency), *edges, *rows]
            is_linked = clobber and clobber.kind == "instruction"
            return {
                "line": unlinked(local.text),
                "rows": rows,
                "clobber": clobber.key if clobber and is_linked else 0,
            }
        return None

    def facts_over_time(
        self, function: str, key: int, value: str | None, version: int
    ) -> list[protocol.FactChange]:
        own = self._key_of(function, key, value, version)
        changes: list[protocol.FactChange] = []
        before: dict[str, str] = {}
        for step, known in facts.over_time(self._run, function, *own):
            now = dict(_listed(known.facts, list(facts.OF_VALUES)))
            news = (dict.fromkeys(before, "not known") | now).items()
            rows = [(label, words) for label, words in news if before.get(label) != words]
            name = "" if step is None else self._run.data.step(step).name
            changes.append({"step": step, "name": name, "rows": rows})
            before = now
        return changes

    def ir_with(self, version: int, function: str, kind: str) -> list[protocol.NotedLine]:
        state = self._at(version)
        notes, lines = overlays.notes_on(state, function, kind), list[protocol.NotedLine]()
        entry = state.listing(function).blocks[0]
        said = set()
        for line in state.lines(state.find(function), metadata=False):
            key = (line.instruction or line.block or entry).id * bool(line.block)
            words, heat = notes[key]
            # An unnamed entry block has no label to put its note beside.
            if not (lines or entry.label):
                words = "; ".join(filter(None, (words, notes[entry.id].words)))
            lines.append(
                protocol.NotedLine(linked(self._files, line), words * (key not in said), heat)
            )
            said.add(key)
        return lines

    def graph_with(
        self, version: int, function: str, kind: str, names_only: bool, symbols: bool
    ) -> protocol.Picture:
        graph = overlays.graph_with(self._at(version), function, kind, names_only=names_only)
        return picture(graph if symbols else with_source_names(graph), "blocks")

    def instruction_at(
        self, number: int, function: str, place: int, column: int, opcode: str
    ) -> protocol.Instruction | None:
        step, frames_of = self._run.data.step(number), self._files.locations.frames_of
        found = []
        for version in (step.after, step.before):
            state = self._at(version)
            for block in state.listing(function).blocks if function in state.definitions else ():
                for each in block.instructions:
                    own = frames_of(each.text)[:1]
                    if own and own[0].column == column and self._files.places_of(own) == (place,):
                        found.append((opcode_of(each.own_text) != opcode, version, each.id))
        if not found:
            return None
        _, version, key = min(found, key=lambda each: each[0])
        return {"owner": function, "key": key, "version": version}

    def inline_cost(
        self, number: int, function: str, callee: str, cost: int | None
    ) -> protocol.Costs:
        step, calls = self._run.data.step(number), list[tuple[int, list[inline_costs.Item]]]()
        for version in dict.fromkeys((step.before, step.after)):
            if function in self._at(version).definitions and not any(t == cost for t, _ in calls):
                found = self._run.cached(inline_costs.costs_at, version, function)
                calls += ((sum(i.cost for i in own), own) for name, own in found if name == callee)
        if not calls:
            raise InputError(
                in_words(f"{function} calls {callee} only in the middle of this step, ")
                + "after another call was inlined, and there the cost cannot be itemised."
            )
        total, items = min(calls, key=lambda call: abs(call[0] - (cost or 0)))
        caveat = (
            f"The inliner came to {cost}. It had the caller as it was in the middle of the step, "
            "and the pipeline's own settings."
        )
        return {
            "rows": [(unlinked(each.text), each.cost, each.simplified or "") for each in items],
            "total": total,
            "note": caveat * (cost not in (None, total)),
        }

    def cycles(self, function: str, cpu: str | None) -> list[tuple[int, str]]:
        def words(loop: cycles.Estimate) -> str:
            if loop.cycles is None:
                return f"no estimate: {loop.error}"
            elements = f" of {counted(loop.elements, 'element')}" if loop.elements else ""
            return f"about {loop.cycles:.1f} cycles per iteration{elements} on {loop.cpu}"

        return [
            (loop.row, words(loop)) for loop in cycles.estimates(self._run, function, cpu).loops
        ]
