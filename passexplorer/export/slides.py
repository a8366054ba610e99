"""A function's CFG through a range of steps, as slides in a PDF."""

from collections.abc import Iterator
from dataclasses import replace

from passexplorer.analysis import structure
from passexplorer.analysis.module_state import ModuleState, name_in_either
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.step_effects import effect_on
from passexplorer.analysis.symbols import function_named, in_words
from passexplorer.diffs.graphs import merge_graphs
from passexplorer.errors import InputError
from passexplorer.graphs import saving
from passexplorer.graphs.graph import Graph
from passexplorer.graphs.slides.deck import SlideTopic, slides_of
from passexplorer.graphs.slides.diagram import SlideGraph
from passexplorer.graphs.slides.page import Heading
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.history import GlobalState
from passexplorer.support.markup import counted
from passexplorer.tasks.progress import progress, tick


class _FollowedFunction:
    """One function through a run. A pass may rename it, or hand its name to a new function."""

    def __init__(self, run: RecordedRun, name: str) -> None:
        self._run, self._title = run, in_words(name)
        states = run.history.between(0, int(run.data.steps["version_after"].max(initial=1)))
        self._entities = sorted({state.entity for state in states if state.name == name})

    def _state_at(self, version: int) -> GlobalState | None:
        """Returns the function at a version of the module, or None if it has no body there."""
        states = self._run.history.states(self._entities, version)
        return next((state for state in states if state.is_defined), None)

    def _cfg(self, function: GlobalState | None) -> Graph:
        """Returns a function's CFG, with a log's warnings in its blocks. None has no blocks."""
        if function is None or not function.blocks:
            return Graph("", [], [])
        blocks = self._run.history.listing(function).blocks
        graph = structure.graph_of("cfg", function.name, blocks, names_only=False)
        nodes, edges = graph.parts
        gaps = {block.id: block.log_gaps for block in blocks}
        nodes = [replace(node, lines=(*gaps.get(node.key, ()), *node.lines)) for node in nodes]
        return graph.with_parts(nodes, edges)

    def _graph_diff(self, old: GlobalState | None, new: GlobalState | None) -> SlideGraph:
        """Returns the graph diff of two forms of the function, with symbols demangled."""
        diff = merge_graphs(self._cfg(old), self._cfg(new), lambda node: node.key, names_only=False)
        return SlideGraph.of(*structure.with_source_names(diff).parts)

    def _clean_topic(
        self, title: str, state: ModuleState, remark: str = ""
    ) -> Iterator[SlideTopic]:
        """Yields the function as it is at one point, with nothing marked, if it has a body."""
        function = self._state_at(state.version)
        if function is None or not function.blocks:
            return
        graph = self._graph_diff(function, function)
        sizes = [counted(function.blocks, "block"), counted(function.instructions, "instruction")]
        if loops := {header for block in graph.blocks for header in block.loops}:
            sizes.append(counted(len(loops), "loop"))
        detail = ", ".join(sizes) + remark
        yield SlideTopic(Heading(title, detail, self._title, state.when), graph)

    def _step_topic(self, number: int) -> Iterator[SlideTopic]:
        """Yields what a step changed, unless it left the blocks and edges as they were."""
        history, step = self._run.history, self._run.data.step(number)
        if all(
            state.entity not in self._entities for state in history.between(step.before, step.after)
        ):
            return
        old, new = self._state_at(step.before), self._state_at(step.after)
        graph = self._graph_diff(old, new)
        changes = {block.change for block in graph.blocks} | {edge.change for edge in graph.arrows}
        if changes - {"same"}:
            detail = in_words(effect_on(history, step, old, new).phrase)
            yield SlideTopic(Heading(step.name, detail, self._title, f"step {number}"), graph)

    def topics(self, numbers: list[int]) -> list[SlideTopic]:
        """Returns the function before these steps, each one's change to it, and the result."""
        run = self._run
        start = ModuleState.before(run, numbers[0]) if numbers else ModuleState.initial(run)
        changes: list[SlideTopic] = []
        for number in numbers:
            tick()
            changes += self._step_topic(number)
        end = ModuleState.after(run, numbers[-1]) if numbers else start
        failing, failure = run.data.failing_step, ""
        if failing and max(numbers, default=-1) == len(run.data.steps) - 1:
            failure = f". The run then stopped in {failing.name}"
        if not changes:
            return [*self._clean_topic("No change", end, failure)]
        first = self._clean_topic("Before", start)
        return [*first, *changes, *self._clean_topic("Result", end, failure)]


def save(
    run: RecordedRun,
    path: saving.AnyPath,
    function: str | None,
    numbers: list[int],
    *,
    names_only: bool,
) -> None:
    """Writes a PDF of slides, which show each of these steps that changes a function's CFG."""
    saving.format_of(path, "A range of steps", ["pdf"])
    if len(run.data.steps) and not numbers:
        raise InputError("steps is empty. Give some, as in trace[10:40], or leave it out for all.")
    if function is None:
        name = name_in_either(ModuleState.final(run), ModuleState.initial(run), None)
    else:
        name = function_named(str(function), run.cached(SourceFiles).is_mine_by_function)
    with progress("Drawing the steps"):
        topics = _FollowedFunction(run, name).topics(numbers)
        if not topics:
            raise InputError(f"{in_words(name)} is not defined at any of these steps.")
        slides = slides_of(topics, names_only=names_only)
        saving.write_pages(path, slides, f"CFG of {in_words(name)}")
