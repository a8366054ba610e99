"""Answers the viewer's `CodeQuestions`. protocol.py says what each one asks."""

import functools
import itertools
from collections.abc import Mapping
from typing import Any, Literal, cast, get_args

from passexplorer.analysis import output, registers, structure, tables
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.provenance import Provenance
from passexplorer.diffs import pairing, sections
from passexplorer.diffs.diff import changes_between
from passexplorer.diffs.graphs import graph_diff
from passexplorer.errors import Error
from passexplorer.ir import listing
from passexplorer.ir.numbers import VALUES
from passexplorer.ir.tokens import tokens_of
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Document, Kind
from passexplorer.viewer import protocol, source
from passexplorer.viewer.assembly import readable_assembly
from passexplorer.viewer.pictures import picture
from passexplorer.viewer.protocol import DiffRow, Line

_MOST_LINES = 20_000
_MOST_SECTIONS = 40
_MOST_REMARKS = 2000
_MOST_GRAPHS = 12
_MOST_CHARACTERS = 1_000_000


def _cut(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}\n..."


def _unlinked(text: str) -> Line:
    return Line(text, 0, 0, 0, tokens_of(text))


class Views:
    """`titles` has each function's name as its source spells it."""

    def __init__(self, run: Recording, titles: Mapping[str, str]) -> None:
        self._run, self._titles = run, titles
        self._at = functools.lru_cache(16)(functools.partial(ModuleState, run))
        self._line = functools.lru_cache(2**16)(self._linked)

    def _source_line(self, instruction: listing.InstructionText) -> int:
        return self._last.locations.own_line(instruction.text)

    @functools.cached_property
    def _last(self) -> ModuleState:
        return ModuleState(self._run, self._run.data.last_version)

    def _linked(self, line: listing.Line) -> Line:
        text, block, instruction = line
        own = (instruction.id, self._source_line(instruction)) if instruction else (0, 0)
        return Line(text, block.id if block else 0, *own, tokens_of(text))

    def _defines(self, function: str | None, *versions: int) -> bool:
        return any(function in self._at(version).definitions for version in versions)

    def _section(self, section: sections.Section) -> protocol.Section:
        title, rows, (old, new) = section
        name = state.name if (state := new or old) else None
        tags = cast(list[Literal["+", "-", " "]], [row.tag for row in rows])
        shown = [
            DiffRow(tag, self._line(row.line), -1, False)
            for tag, row in zip(tags, rows, strict=True)
        ]
        for index, partner in pairing.partners_of(rows).items():
            moved = pairing.has_moved(rows[index].line, rows[partner].line)
            shown[index] = shown[index]._replace(partner=partner, moved=moved)
        return {
            "title": self._titles.get(name or "", title),
            "function": name,
            "fate": "deleted" if old and not new else "new" if new and not old else "",
            "rows": shown,
        }

    def diff(self, before: int, after: int, function: str | None, metadata: bool) -> protocol.Diff:
        if function is not None and not self._defines(function, before, after):
            return {"sections": [], "note": ""}
        change = changes_between(self._at(before), self._at(after), function, metadata=metadata)
        sizes = itertools.accumulate(len(section.rows) for section in change.sections)
        shown = change.sections[: min(1 + sum(n < _MOST_LINES for n in sizes), _MOST_SECTIONS)]
        note = "Only what is hidden by default changed." if change.is_all_hidden else ""
        if more := len(change.sections) - len(shown):
            note = f"{more:,} more functions changed. Choose one above the list to see it."
        return {"sections": [*map(self._section, shown)], "note": note}

    def ir(self, version: int, function: str | None, metadata: bool) -> list[protocol.Code]:
        parts: list[protocol.Code] = []
        module, size = self._at(version), 0
        for state in module.globals if function is None else [module.find(function)]:
            if size > _MOST_LINES:
                return [*parts, {"function": None, "lines": [_unlinked("; The rest is left out.")]}]
            lines = [*map(self._line, module.lines(state, metadata=metadata))]
            parts.append({"function": state.name if state.is_defined else None, "lines": lines})
            size += len(lines)
        return parts

    def source(self) -> protocol.Source:
        data = self._run.data
        return {"isIR": source.is_ir(data.language), "lines": source.lines_in(_cut(data.source))}

    def source_tokens(self) -> list[protocol.Tokens]:
        return source.tokens_in(self.source()["lines"], self._run.data.language)

    def flow(self, version: int, function: str | None) -> list[protocol.Block]:
        if not self._defines(function, version):
            return []
        text = self._at(version).listing(function)
        blocks, flow = text.blocks, structure.flow_of(text.blocks)
        return [
            {
                "key": block.id,
                "name": block.name,
                "reference": text.reference_to(block),
                "parent": 0 if parent in (None, -1) else blocks[parent or 0].id,
                "frontier": [blocks[other].id for other in frontier],
                "lines": sorted({*map(self._source_line, block.instructions)} - {0}),
            }
            for block, parent, frontier in zip(blocks, flow.dominators, flow.frontiers, strict=True)
        ]

    def graph(
        self, kind: str, before: int, after: int, function: str, names_only: bool
    ) -> protocol.Picture:
        if kind not in get_args(structure.GraphKind):
            raise Error(f"There is no graph {kind!r}.")
        known, old, new = cast(structure.GraphKind, kind), self._at(before), self._at(after)
        if before != after:
            return picture(graph_diff(old, new, known, function, names_only=names_only), "blocks")
        blocks = new.listing(function).blocks
        return picture(structure.graph_of(known, function, blocks, names_only=names_only), "blocks")

    def callgraph(self, version: int, function: str | None) -> protocol.Picture:
        return picture(structure.callgraph(self._run.history, version), "functions", function)

    def remarks(self, first: int, last: int, function: str | None) -> protocol.Remarks:
        every = self._run.replayer.remarks()
        found = [r for r in every if first <= r.step <= last and function in (None, r.function)]
        rows: list[protocol.Remark] = [
            {
                "step": each.step,
                "name": self._run.data.step(each.step).name,
                "kind": each.kind,
                "function": self._titles.get(each.function, each.function),
                # A line of a header is in the message, and must not be taken for the source's.
                "line": 0 if each.header else each.line,
                "message": tables.message_of(each),
            }
            for each in found[:_MOST_REMARKS]
        ]
        return {"rows": rows, "more": len(found) - len(rows)}

    def output(self, number: int) -> protocol.Output:
        graphs = output.graphs_of(self._run.data, number)[:_MOST_GRAPHS]
        return {
            "text": _cut(output.output_of(self._run.data, number)),
            "graphs": [{"title": each.title, "svg": each.svg, "dot": each.dot} for each in graphs],
        }

    def analysis(self, number: int | None, name: str, function: str | None) -> protocol.Printout:
        run = self._run
        module = ModuleState.final(run) if number is None else ModuleState.after(run, number)
        text = _cut(module.analysis(name, function))
        note = "Unnamed values have LLVM's own numbers here." if VALUES.used_in(text) else ""
        return {"text": text, "note": note}

    def assembly(self) -> list[tuple[str, int]]:
        text = "".join(self._run.data.texts(Document.ASSEMBLY))
        return list(itertools.islice(readable_assembly(text), _MOST_LINES))

    def registers(self, version: int, function: str) -> protocol.Registers:
        if (state := self._at(version).find(function)).kind != Kind.MACHINE:
            return {"instructions": [], "intervals": [], "spills": []}
        intervals: Any = registers.intervals(self._run, state).to_dict("records")
        spills: Any = registers.spills(self._run, state)[["kind", "position"]].to_dict("records")
        lines = [_unlinked(text) for _, text in registers.listed(self._run, state)]
        return {"instructions": lines, "intervals": intervals, "spills": spills}

    def history(
        self, function: str, key: int, value: str | None, version: int
    ) -> list[protocol.Event]:
        provenance = self._run.derived(Provenance, function)
        if value is not None:
            key = provenance.called(value, version)[-1]
        return [
            {
                "step": e.step,
                "name": provenance.pass_of(e),
                "event": e.kind,
                "line": _unlinked(e.text),
            }
            for e in provenance.events[key]
        ]

    def timings(self) -> list[protocol.Timing]:
        return cast(list[protocol.Timing], tables.timings(self._run.data).to_dict("records"))

    def recipes(self) -> protocol.Recipes:
        replayer = self._run.replayer
        return {"python": replayer.python_script(), "command": replayer.shell_script()}
