"""A function's CFG through a range of steps, as the pages of a PDF."""

from collections.abc import Iterator
from dataclasses import replace

from passexplorer.analysis import structure
from passexplorer.analysis.module_state import ModuleState, name_in_either
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import function_named, in_words
from passexplorer.diffs.graphs import merge_graphs
from passexplorer.errors import InputError
from passexplorer.graphs import saving
from passexplorer.graphs.graph import Graph
from passexplorer.graphs.shared_layout import SharedLayout, keyed
from passexplorer.runners.runner import ModuleOfRun, RecordedRun
from passexplorer.tasks.progress import progress, tick


def _cfg(state: ModuleOfRun, entities: set[int]) -> Graph:
    """The CFG of whichever of these functions is defined at a point, or else an empty graph."""
    for function in state.history.states(sorted(entities), state.version):
        if function.is_defined:
            blocks = state.history.listing(function).blocks
            return structure.graph_of("cfg", function.name, blocks, names_only=False)
    return Graph("", [], [])


def _pages(
    run: RecordedRun, name: str, numbers: list[int], *, names_only: bool
) -> Iterator[tuple[str, Graph]]:
    """Yield a caption and a graph for the start, and for each step that changes the CFG."""
    # A pass may rename a function, or hand its name and its blocks to a new one.
    states = run.history.between(0, int(run.data.steps["version_after"].max(initial=1)))
    entities = {state.entity for state in states if state.name == name}
    title = in_words(name)

    def compared(old: Graph, new: Graph) -> Graph:
        return merge_graphs(old, new, lambda node: node.key, names_only=names_only)

    start = ModuleState.before(run, numbers[0]) if numbers else ModuleState.initial(run)
    if (first := _cfg(start, entities)).parts[0]:
        yield f"{title} {start.when}", compared(first, first)
    for step in map(run.data.step, numbers):
        tick()
        changed = run.history.between(step.before, step.after)
        if not any(state.entity in entities for state in changed):
            continue
        sides = ModuleState.before(run, step.number), ModuleState.after(run, step.number)
        graph = compared(*(_cfg(side, entities) for side in sides))
        nodes, edges = graph.parts
        changes = {node.change for node in nodes} | {edge.change for edge in edges}
        if changes - {"same"}:
            yield f"{title}, step {step.number}: {step.name}", graph


def save(
    run: RecordedRun,
    path: saving.AnyPath,
    function: str | None,
    numbers: list[int],
    *,
    names_only: bool,
) -> None:
    """Write a PDF with a page for each of these steps that changes a function's CFG."""
    saving.format_of(path, "A range of steps", ["pdf"])
    if len(run.data.steps) and not numbers:
        raise InputError("steps is empty. Give some, as in trace[10:40], or leave it out for all.")
    if function is None:
        name = name_in_either(ModuleState.final(run), ModuleState.initial(run), None)
    else:
        name = function_named(str(function), run.cached(SourceFiles).owned)
    with progress("Drawing the steps"):
        pages = [
            (caption, *graph.parts)
            for caption, graph in _pages(run, name, numbers, names_only=names_only)
        ]
        if not pages:
            raise InputError(f"{in_words(name)} is not defined at any of these steps.")
        # Blocks move from loop to loop, so a box around each could not keep its place.
        layout = SharedLayout(
            (replace(node, loops=()) for _, nodes, _ in pages for node in nodes),
            (edge for _, nodes, edges in pages for edge in keyed(nodes, edges)),
        )
        columns = max(len(caption) for caption, _, _ in pages)
        pictures = (layout.picture(nodes, edges, text, columns) for text, nodes, edges in pages)
        saving.write_pages(path, pictures, f"CFG of {in_words(name)}")
