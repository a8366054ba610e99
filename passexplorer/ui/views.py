"""The view model: every question that the viewer asks, in a kernel or of an exported page.

A question is a list: a name from `Views.answer`, then its arguments. static/types.js gives the
shapes of the answers. Views of IR are asked for by version, so idle steps share their answers.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any

from passexplorer.engine.history import Kind
from passexplorer.errors import Error
from passexplorer.trace import analyses, registers, structure
from passexplorer.trace.diffs import Diff
from passexplorer.trace.graph_diffs import graph_diff
from passexplorer.trace.ledger import ledger_of
from passexplorer.trace.locations import Locations
from passexplorer.trace.reading import Line
from passexplorer.trace.snapshot import Snapshot
from passexplorer.trace.trace import Trace
from passexplorer.ui.assembly import readable_assembly
from passexplorer.ui.pictures import picture
from passexplorer.ui.recipes import as_python
from passexplorer.ui.timeline import Json, Timeline

# These may run LLVM or Graphviz, or take many diffs, so they must not hold the others up.
SLOW = {"counts", "graph", "callgraph", "remarks", "output", "analysis", "registers", "history"}
_MOST_LINES = 20_000
_MOST_SECTIONS = 40
_MOST_REMARKS = 2000
_MOST_GRAPHS = 12
_MOST_CHARACTERS = 1_000_000


def _cut(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}\n..."


class Views:
    """Answers questions about one trace."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._run = trace._recording
        self.timeline = timeline = Timeline(trace)
        self._at = functools.lru_cache(16)(self._snapshot)
        methods: list[Callable[..., object]] = [
            *(timeline.outline, timeline.rows, timeline.counts, timeline.moment, timeline.chart),
            *(self.diff, self.ir, self.source, self.flow, self.graph, self.callgraph),
            *(self.remarks, self.output, self.analysis, self.timings, self.recipes),
            *(self.assembly, self.registers, self.history),
        ]
        self._methods = {method.__name__: method for method in methods}

    def answer(self, question: list[Any]) -> Json:
        """The `value` that was asked for, or the `error` that stood in the way."""
        try:
            return {"value": self._methods[question[0]](*question[1:])}
        except Error as problem:
            return {"error": str(problem)}
        except Exception as problem:  # The viewer would otherwise wait for ever.
            return {"error": f"{type(problem).__name__}: {problem}"}

    def overview(self) -> Json:
        """What holds for the whole trace."""
        return {
            "title": self.trace._title(),
            "summary": self.trace._summary(),
            "functions": list(self.timeline.titles.items()),
            "passes": sorted({self._run.names[n] for n in set(self._run.begins["name"].tolist())}),
            "hasBackEnd": bool(self._run.plan.codegen or self._run.plan.on_mir),
            "printers": analyses.printer_names(self._run.plan),
        }

    def _snapshot(self, version: int) -> Snapshot:
        return Snapshot(self._run, version, "at this step", str)

    @functools.cached_property
    def _locations(self) -> Locations:
        return Locations(self._run.history)

    def _line(self, line: Line) -> list[Any]:
        instruction = line.instruction
        source = self._locations.line_of(instruction) if instruction else 0
        return [
            line.text,
            line.block.id if line.block else 0,
            instruction.id if instruction else 0,
            source,
        ]

    def _defines(self, function: str | None, *versions: int) -> bool:
        return any(function in self._at(version)._definitions for version in versions)

    def diff(self, before: int, after: int, function: str | None, metadata: bool) -> Json:
        """Each section that changed, whole."""
        if function is not None and not self._defines(function, before, after):
            return {"sections": [], "note": ""}
        change = Diff(self._at(before), self._at(after), function, metadata=metadata)
        sizes = itertools.accumulate(len(section.rows) for section in change._sections)
        shown = change._sections[: min(1 + sum(n < _MOST_LINES for n in sizes), _MOST_SECTIONS)]
        sections = []
        for title, rows, (old, new) in shown:
            name = state.name if (state := new or old) else None
            sections.append(
                {
                    "title": self.timeline.titles.get(name or "", title),
                    "function": name,
                    "fate": "deleted" if old and not new else "new" if new and not old else "",
                    "rows": [[row.tag, *self._line(row.line)] for row in rows],
                }
            )
        note = "Only what is hidden by default changed." if change._only_hidden else ""
        if more := len(change._sections) - len(shown):
            note = f"{more:,} more functions changed. Choose one above the list to see it."
        return {"sections": sections, "note": note}

    def ir(self, version: int, function: str | None, metadata: bool) -> list[Json]:
        """One function or, for None, the whole module."""
        parts: list[Json] = []
        snapshot, size = self._at(version), 0
        for state in snapshot._globals if function is None else [snapshot._find(function)]:
            if size > _MOST_LINES:
                return [*parts, {"function": None, "lines": [["; The rest is left out.", 0, 0, 0]]}]
            lines = [self._line(line) for line in snapshot._lines(state, metadata=metadata)]
            parts.append({"function": state.name if state.is_defined else None, "lines": lines})
            size += len(lines)
        return parts

    def source(self) -> Json:
        """The program as it was written."""
        program = self._run.program
        return {"language": program.language, "text": _cut(program.source)}

    def flow(self, version: int, function: str | None) -> list[Json]:
        """Each block, with its immediate dominator, its frontier and its lines of source."""
        if not self._defines(function, version):
            return []
        blocks = self._at(version)._blocks(function)[1]
        flow = structure.flow_of(blocks)
        return [
            {
                "key": block.id,
                "name": block.name,
                "parent": 0 if parent in (None, -1) else blocks[parent or 0].id,
                "frontier": [blocks[other].id for other in frontier],
                "lines": sorted({*map(self._locations.line_of, block.instructions)} - {0}),
            }
            for block, parent, frontier in zip(blocks, flow.dominators, flow.frontiers, strict=True)
        ]

    def graph(self, kind: str, before: int, after: int, function: str, names_only: bool) -> Json:
        """A function's cfg, domtree or postdomtree: a graph diff, if the versions differ."""
        if kind not in ("cfg", "domtree", "postdomtree"):
            raise Error(f"There is no graph {kind!r}.")
        if before == after:
            return picture(
                getattr(self._at(after), kind)(function, names_only=names_only), "blocks"
            )
        sides = self._at(before), self._at(after)
        return picture(graph_diff(*sides, kind, function, names_only=names_only), "blocks")

    def callgraph(self, version: int, function: str | None) -> Json:
        """The call graph, or the part of it around a function."""
        return picture(self._at(version).callgraph(), "functions", function)

    def remarks(self, first: int, last: int, function: str | None) -> Json:
        """The remarks of a range of steps."""
        # A line of a header is in the message, and must not be taken for one of the source.
        table = self.trace.remarks
        table = table.assign(line=table["line"].mask(self._run.remarks["header"] != ""))
        table = table[table["step"].between(first, last)]
        table = table if function is None else table[table["function"] == function]
        shown = table.head(_MOST_REMARKS).fillna({"line": 0})
        shown = shown.assign(function=[self.timeline.titles.get(f, f) for f in shown["function"]])
        return {"rows": shown.to_dict("records"), "more": len(table) - len(shown)}

    def output(self, number: int) -> Json:
        """What a step printed and drew."""
        step = self.trace[number]
        graphs = [
            {"title": g.title, "svg": g.svg, "dot": g.dot} for g in step.graphs[:_MOST_GRAPHS]
        ]
        return {"text": _cut(step.output), "graphs": graphs}

    def analysis(self, number: int | None, name: str, function: str | None) -> str:
        """What a printer prints after a step, or at the end."""
        snapshot = self.trace.final if number is None else self.trace[number].after
        return _cut(snapshot.analysis(name, function))

    def assembly(self) -> list[list[Any]]:
        """The assembly's lines, each with its line of source."""
        return list(itertools.islice(readable_assembly(self.trace.assembly or ""), _MOST_LINES))

    def registers(self, version: int, function: str) -> Json:
        """A machine function's instructions, live intervals and spills."""
        snapshot = self._at(version)
        if (state := snapshot._find(function)).kind != Kind.MACHINE:
            return {"instructions": [], "intervals": [], "spills": []}
        return {
            "instructions": registers.listed(self._run, state),
            "intervals": snapshot.live_intervals(function).to_dict("records"),
            "spills": snapshot.spills(function).to_dict("records"),
        }

    def history(self, function: str, key: int, value: str | None, version: int) -> list[Any]:
        """The events of an instruction or, if a value was clicked, of the one that defines that."""
        ledger = ledger_of(self._run, function)
        if value is not None:
            key = ledger.called(value, version)[-1]
        table = ledger.history([key]).astype(object)
        return table.where(table.notna(), None).to_dict("records")

    def timings(self) -> list[Any]:
        """The rows of `trace.timings`."""
        return self.trace.timings.to_dict("records")

    def recipes(self) -> Json:
        """This run as Python, and as a command."""
        return {"python": as_python(self._run), "command": self.trace.command}
