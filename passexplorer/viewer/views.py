"""Answers the viewer's questions about code: its text, diffs, graphs, source and history."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, cast, get_args

from passexplorer.analysis import output, structure
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.source_files import LINES, SourceFiles, is_ir
from passexplorer.diffs.diff import changes_between
from passexplorer.diffs.graphs import graph_diff
from passexplorer.errors import Error, InputError
from passexplorer.export import scripts
from passexplorer.ir.source_names import shortened
from passexplorer.programs.loading import language_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.markup import counted
from passexplorer.viewer import assembly, events, source
from passexplorer.viewer.code_protocol import Code, FlowBlock, InlinedFrame, Source
from passexplorer.viewer.diffs import diff_of
from passexplorer.viewer.event_protocol import AppearanceRow, HistoryRow
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.lines import linked, shortened_text, unlinked
from passexplorer.viewer.pictures import picture
from passexplorer.viewer.protocol import CodeLine, Picture, SectionedDiff, Tokens
from passexplorer.viewer.questions import question, slow_question
from passexplorer.viewer.step_protocol import Output, Timings
from passexplorer.viewer.timings import timings_of

_MOST_LINES = 20_000
_MOST_GRAPHS = 12


class Views:
    """Answers the questions of the views that show a run's code."""

    def __init__(self, run: RecordedRun) -> None:
        self._run = run
        self._functions, self._files = run.cached(Functions), run.cached(SourceFiles)
        self._module_at = functools.lru_cache(16)(functools.partial(ModuleState, run))
        self._line = functools.lru_cache(2**16)(functools.partial(linked, self._files))

    def _defines(self, function: str | None, *versions: int) -> bool:
        """Whether a function has a body in any of these versions."""
        return any(function in self._module_at(version).definitions for version in versions)

    @question
    def diff(self, before: int, after: int, function: str | None, metadata: bool) -> SectionedDiff:
        """What changed between two versions of the module, or of one function."""
        if function is not None and not self._defines(function, before, after):
            return {"sections": [], "note": ""}
        change = changes_between(
            self._module_at(before), self._module_at(after), function, metadata=metadata
        )
        is_library = self._functions.is_library
        ordered = sorted(change.sections, key=lambda section: is_library(*section.states))
        if self._functions.is_extract:
            ordered = [
                section
                for section in ordered
                if not (is_library(*section.states) and any(section.states))
            ]
        return diff_of(change, ordered, self._line, self._functions.labels)

    @question
    def ir(self, version: int, function: str | None, metadata: bool) -> list[Code]:
        """The lines of one function, or of the whole module, at a version."""
        parts: list[Code] = []
        module = self._module_at(version)
        size = 0
        for state in module.globals if function is None else [module.find(function)]:
            if size > _MOST_LINES:
                rest = counted(len(module.globals) - len(parts), "more global")
                ending = unlinked(f"; ... and {rest}. Choose a function above the list to see it.")
                return [*parts, {"function": None, "lines": [ending]}]
            lines = [*map(self._line, module.lines(state, metadata=metadata))]
            parts.append({"function": state.name if state.is_defined else None, "lines": lines})
            size += len(lines)
        return parts

    @question
    def source(self, file: int) -> Source:
        """The text of a source file, given its number."""
        try:
            text, note = self._files.text(file)
        except InputError as problem:
            text, note = "", str(problem)
        return {
            "path": self._files.paths[file],
            "isIR": not file and is_ir(self._run.data.language),
            "lines": source.lines_in(shortened_text(text, "the file")) if text else [],
            "note": note,
            "program": self._run.data.program,
        }

    @slow_question
    def source_tokens(self, file: int) -> list[Tokens]:
        """The tokens of each line of a source file, which take longer than its text."""
        language: str | None = self._run.data.language
        if file and is_ir(self._run.data.language):
            language = language_of(Path(self._files.paths[file]))
        return source.tokens_in(self.source(file)["lines"], language or "c++")

    @slow_question
    def typed_tokens(self, text: str, language: str) -> list[Tokens]:
        """The tokens of each line of some source that is being typed."""
        return source.tokens_in(text.split("\n"), language)

    @question
    def frames(self, places: list[int]) -> list[InlinedFrame]:
        """The function and the file of each place that an instruction was inlined through."""
        names, paths = self._files.functions_at(tuple(places)), self._files.paths
        return [
            InlinedFrame(shortened(name), Path(paths[place // LINES]).name)
            for name, place in zip(names, places, strict=True)
        ]

    @question
    def flow(self, version: int, function: str | None) -> list[FlowBlock]:
        """A function's blocks, with their dominators and frontiers; none if it is not there."""
        if not self._defines(function, version):
            return []
        text = self._module_at(version).listing(function)
        blocks = text.blocks
        knows_edges = not (text.has_dags or any(block.lacks_edges for block in blocks))
        if not knows_edges:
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
                "knowsEdges": knows_edges,
                "parent": 0 if parent in (None, -1) else blocks[parent or 0].id,
                "frontier": [blocks[other].id for other in frontier],
                "places": sorted(
                    {
                        place
                        for line in block.lines(metadata=False)
                        for place in self._line(line).frames
                    }
                ),
            }
            for block, parent, frontier in zip(blocks, dominators, frontiers, strict=True)
        ]

    @slow_question
    def graph(
        self,
        kind: str,
        before: int,
        after: int,
        function: str,
        names_only: bool,
        symbols: bool,
        markers: bool = False,
    ) -> Picture:
        """A function's cfg, domtree or postdomtree. Between two versions, it marks the changes.

        Lifetime markers are folded, unless `markers` is set.
        """
        if kind not in get_args(structure.GraphKind):
            raise Error(f"There is no graph {kind!r}.")
        graph_kind = cast(structure.GraphKind, kind)
        old, new = self._module_at(before), self._module_at(after)
        if before != after:
            graph = graph_diff(old, new, graph_kind, function, names_only=names_only)
        else:
            blocks = new.listing(function).blocks
            graph = structure.graph_of(graph_kind, function, blocks, names_only=names_only)
        named = graph if symbols else structure.with_source_names(graph)
        return picture(named, "blocks", folds_markers=not markers)

    @slow_question
    def callgraph(self, version: int, function: str | None) -> Picture:
        """The call graph, or the part of it around a function."""
        return picture(structure.callgraph(self._run.history, version), "functions", function)

    @slow_question
    def find(self, text: str, function: str | None) -> list[AppearanceRow]:
        """Every step at which some text appears in the module or disappears from it."""
        return events.appearances(self._run, text, function)

    @slow_question
    def output(self, number: int) -> Output:
        """What a step printed, and the graphs that it drew."""
        graphs = output.graphs_of(self._run.data, number)
        shown = graphs[:_MOST_GRAPHS]
        note = ""
        if more := len(graphs) - len(shown):
            note = f"{counted(more, 'more graph')} in trace[{number}].graphs"
        text = output.output_of(self._run.data, number)
        return {
            "text": shortened_text(text, f"trace[{number}].output"),
            "graphs": [
                {"title": graph.title, "svg": graph.svg, "dot": graph.dot} for graph in shown
            ],
            "note": note,
        }

    @slow_question
    def assembly(self) -> list[CodeLine]:
        """The lines of the assembly, without those that only a debugger or a linker reads."""
        return self._run.cached(assembly.assembly_lines)

    @slow_question
    def history(self, function: str, key: int, value: str | None, version: int) -> list[HistoryRow]:
        """What happened to an instruction or, if a value was clicked, to its definition."""
        return events.history(self._run, function, key, value, version)

    @slow_question
    def timings(self) -> Timings:
        """The time that each pass and analysis took."""
        return timings_of(self._run.data)

    @slow_question
    def script(self, language: Literal["python", "shell"]) -> str:
        """The Python or the shell lines that make this run again."""
        if language == "python":
            return scripts.python_script(self._run)
        return scripts.shell_script(self._run)
