"""Answers the viewer's `CodeQuestions`. protocol.py says what each one asks."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, cast, get_args

from passexplorer.analysis import output, structure, tables
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.source_files import LINES, SourceFiles, is_ir
from passexplorer.diffs.diff import changes_between
from passexplorer.diffs.graphs import graph_diff
from passexplorer.errors import Error, InputError
from passexplorer.export import scripts
from passexplorer.ir import listing
from passexplorer.ir.source_names import shortened
from passexplorer.probes import registers
from passexplorer.probes.analyses import analysis_with_stable_names
from passexplorer.programs.loading import language_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.schema import Kind
from passexplorer.support.markup import counted
from passexplorer.viewer import assembly, events, protocol, source
from passexplorer.viewer.diffs import diff_of
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.lines import linked, unlinked
from passexplorer.viewer.pictures import picture, with_source_names

_MOST_LINES = 20_000
_MOST_GRAPHS = 12
_MOST_CHARACTERS = 1_000_000


def _cut(text: str, where: str) -> str:
    """`where` has all of it."""
    rest = len(text) - _MOST_CHARACTERS
    ending = f"\n... and {counted(rest, 'more character')}, in {where}" * (rest > 0)
    return text[:_MOST_CHARACTERS] + ending


class Views:
    """What the panes show of one run."""

    def __init__(self, run: RecordedRun) -> None:
        self._run = run
        self._functions, self._files = run.cached(Functions), run.cached(SourceFiles)
        self._at = functools.lru_cache(16)(functools.partial(ModuleState, run))
        self._line = functools.lru_cache(2**16)(functools.partial(linked, self._files))

    def _defines(self, function: str | None, *versions: int) -> bool:
        return any(function in self._at(version).definitions for version in versions)

    def diff(self, before: int, after: int, function: str | None, metadata: bool) -> protocol.Diff:
        if function is not None and not self._defines(function, before, after):
            return {"sections": [], "note": ""}
        change = changes_between(self._at(before), self._at(after), function, metadata=metadata)
        is_library = self._functions.is_library
        ordered = sorted(change.sections, key=lambda each: is_library(*each.states))
        if self._functions.is_extract:
            ordered = [s for s in ordered if not (is_library(*s.states) and any(s.states))]
        return diff_of(change, ordered, self._line, self._functions.labels)

    def ir(self, version: int, function: str | None, metadata: bool) -> list[protocol.Code]:
        parts: list[protocol.Code] = []
        module, size = self._at(version), 0
        for state in module.globals if function is None else [module.find(function)]:
            if size > _MOST_LINES:
                rest = counted(len(module.globals) - len(parts), "more global")
                ending = unlinked(f"; ... and {rest}. Choose a function above the list to see it.")
                return [*parts, {"function": None, "lines": [ending]}]
            lines = [*map(self._line, module.lines(state, metadata=metadata))]
            parts.append({"function": state.name if state.is_defined else None, "lines": lines})
            size += len(lines)
        return parts

    def source(self, file: int) -> protocol.Source:
        try:
            text, note = self._files.text(file)
        except InputError as problem:
            text, note = "", str(problem)
        return {
            "path": self._files.paths[file],
            "isIR": not file and is_ir(self._run.data.language),
            "lines": source.lines_in(_cut(text, "the file")) if text else [],
            "note": note,
        }

    def source_tokens(self, file: int) -> list[protocol.Tokens]:
        own = self._run.data.language
        language = language_of(Path(self._files.paths[file])) if file and is_ir(own) else own
        return source.tokens_in(self.source(file)["lines"], language or "c++")

    def frames(self, places: list[int]) -> list[protocol.Frame]:
        names, paths = self._files.functions_at(tuple(places)), self._files.paths
        return [
            protocol.Frame(shortened(name), Path(paths[place // LINES]).name)
            for name, place in zip(names, places, strict=True)
        ]

    def flow(self, version: int, function: str | None) -> list[protocol.Block]:
        if not self._defines(function, version):
            return []
        text = self._at(version).listing(function)
        blocks = text.blocks
        if any(block.lacks_edges for block in blocks):
            dominators: Sequence[int | None] = [None] * len(blocks)
            frontiers: Sequence[Sequence[int]] = [()] * len(blocks)
        else:
            flow = structure.flow_of(blocks)
            dominators, frontiers = flow.dominators, flow.frontiers
        return [
            {
                "key": block.id,
                "name": block.name,
                "reference": text.reference_to(block),
                "parent": 0 if parent in (None, -1) else blocks[parent or 0].id,
                "frontier": [blocks[other].id for other in frontier],
                "places": sorted(
                    {p for line in block.lines(metadata=False) for p in self._line(line).frames}
                ),
            }
            for block, parent, frontier in zip(blocks, dominators, frontiers, strict=True)
        ]

    def graph(
        self, kind: str, before: int, after: int, function: str, names_only: bool, symbols: bool
    ) -> protocol.Picture:
        if kind not in get_args(structure.GraphKind):
            raise Error(f"There is no graph {kind!r}.")
        known, old, new = cast(structure.GraphKind, kind), self._at(before), self._at(after)
        if before != after:
            graph = graph_diff(old, new, known, function, names_only=names_only)
        else:
            blocks = new.listing(function).blocks
            graph = structure.graph_of(known, function, blocks, names_only=names_only)
        return picture(graph if symbols else with_source_names(graph), "blocks")

    def callgraph(self, version: int, function: str | None) -> protocol.Picture:
        return picture(structure.callgraph(self._run.history, version), "functions", function)

    def remarks(self, first: int, last: int, function: str | None) -> list[protocol.Remark]:
        return events.remarks(self._run, range(first, last + 1), function)

    def find(self, text: str, function: str | None) -> list[protocol.Found]:
        return events.appearances(self._run, text, function)

    def output(self, number: int) -> protocol.Output:
        graphs = output.graphs_of(self._run.data, number)
        more = len(graphs) - len(shown := graphs[:_MOST_GRAPHS])
        return {
            "text": _cut(output.output_of(self._run.data, number), f"trace[{number}].output"),
            "graphs": [{"title": each.title, "svg": each.svg, "dot": each.dot} for each in shown],
            "note": f"{counted(more, 'more graph')} in trace[{number}].graphs" * bool(more),
        }

    def analysis(self, number: int | None, name: str, function: str | None) -> str:
        run = self._run
        module = ModuleState.final(run) if number is None else ModuleState.after(run, number)
        return _cut(analysis_with_stable_names(module, name, function), "snapshot.analysis()")

    def assembly(self) -> list[protocol.Line]:
        return self._run.cached(assembly.lines_of)

    def registers(self, version: int, function: str) -> protocol.Registers:
        if (state := self._at(version).find(function)).kind != Kind.MACHINE:
            return {"instructions": [], "labels": [], "intervals": [], "spills": []}
        intervals: Any = registers.intervals(self._run, state).to_dict("records")
        spills: Any = registers.spills(self._run, state)[["kind", "position"]].to_dict("records")
        lines: list[protocol.Line] = []
        labels = []
        for block in self._run.history.listing(state).blocks:
            labels.append((len(lines), self._line(listing.Line(f"{block.name}:", block))))
            lines += (self._line(line) for line in block.lines(metadata=False) if line.instruction)
        return {"instructions": lines, "labels": labels, "intervals": intervals, "spills": spills}

    def history(
        self, function: str, key: int, value: str | None, version: int
    ) -> list[protocol.Event]:
        return events.history(self._run, function, key, value, version)

    def timings(self) -> list[protocol.Timing]:
        return cast(list[protocol.Timing], tables.timings(self._run.data).to_dict("records"))

    def script(self, language: Literal["python", "shell"]) -> str:
        return (scripts.python_script if language == "python" else scripts.shell_script)(self._run)
