"""The steps inside instruction selection, as slides in a PDF."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from passexplorer.analysis.dags.graphs import dag_graph, dag_graph_of_steps
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.symbols import in_words
from passexplorer.errors import InputError
from passexplorer.graphs import saving
from passexplorer.graphs.graph import Graph
from passexplorer.graphs.parts import Change, Edge, Node
from passexplorer.graphs.slides.deck import SlideTopic, slides_of
from passexplorer.graphs.slides.diagram import SlideGraph
from passexplorer.graphs.slides.page import Heading
from passexplorer.store.recording import Recording
from passexplorer.support.markup import counted
from passexplorer.tasks.progress import progress, tick

# A slide has one arrow from a node to another. Of several kinds, it shows the last of these.
_KINDS_BY_STRENGTH = ("data", "chain", "glue")
_VERBS: dict[Change, str] = {"new": "added", "changed": "changed", "deleted": "deleted"}


def _lines_of(node: Node) -> list[str]:
    """Returns a node as LLVM prints it, and then any instructions that it has become."""
    return [in_words(line) for line in (node.text, *node.below)]


def _slide_node(node: Node, earlier_lines: list[str]) -> Node:
    """Returns a node with a short label, and with its lines as a diff from `earlier_lines`."""
    lines = _lines_of(node)
    if node.change == "deleted":
        signed_lines = [f"- {line}" for line in lines]
    elif node.change in ("new", "changed"):
        signed_lines = [f"- {line}" for line in earlier_lines if line not in lines]
        signed_lines += [f"  {line}" if line in earlier_lines else f"+ {line}" for line in lines]
    else:
        signed_lines = [f" {line}" for line in lines]
    # The label is as in "t13: ch = X86ISD::RET_GLUE", perhaps with flags after it.
    opcode = node.label.partition(" = ")[2].split()[0].rpartition("::")[2]
    return Node(
        node.name,
        tuple(signed_lines),
        node.key,
        change=node.change or "same",
        label=f"{node.name}: {opcode}",
    )


def _one_edge_for(parallel_edges: list[Edge]) -> Edge:
    """Returns the edge that stands for all those from one node to another."""
    changes = {edge.change or "same" for edge in parallel_edges}
    remaining = [edge for edge in parallel_edges if edge.change != "deleted"]
    strongest = max(remaining or parallel_edges, key=lambda e: _KINDS_BY_STRENGTH.index(e.kind))
    return replace(strongest, change=changes.pop() if len(changes) == 1 else "same", port=None)


def _slide_graph(dag: Graph, earlier_dag: Graph) -> SlideGraph:
    """Returns a DAG, or its graph diff from `earlier_dag`, in the form that slides need."""
    nodes, edges = dag.parts
    earlier_lines = {node.key: _lines_of(node) for node in earlier_dag.parts[0]}
    edges_by_ends = defaultdict(list)
    for edge in edges:
        edges_by_ends[edge.source, edge.target].append(edge)
    graph = SlideGraph.of(
        [_slide_node(node, earlier_lines.get(node.key, [])) for node in nodes],
        [_one_edge_for(parallel_edges) for parallel_edges in edges_by_ends.values()],
    )
    return graph._replace(noun="node")


def _changes_in_words(graph: SlideGraph) -> str:
    """Returns a phrase such as "added 2 nodes, deleted 1 node", or else the number of nodes."""
    counts = Counter(node.change for node in graph.blocks)
    phrases = [
        f"{verb} {counted(counts[change], 'node')}"
        for change, verb in _VERBS.items()
        if counts[change]
    ]
    return ", ".join(phrases) or counted(len(graph.blocks), "node")


def _topics(run: Recording, numbers: list[int], place: str) -> Iterator[SlideTopic]:
    """Yields one DAG before these steps, if it had been built, then each change, and the result."""

    def topic(title: str, when: str, dag: Graph, earlier_dag: Graph) -> SlideTopic:
        graph = _slide_graph(dag, earlier_dag)
        return SlideTopic(Heading(title, _changes_in_words(graph), place, when), graph)

    dag = dag_graph(ModuleState.before(run, numbers[0]), None, None)
    if dag.parts[0]:
        yield topic("Before", f"before step {numbers[0]}", dag, dag)
    for number in numbers:
        tick()
        earlier_dag = dag_graph(ModuleState.before(run, number), None, None)
        changes = dag_graph_of_steps(run, number, number)
        yield topic(run.data.step(number).name, f"step {number}", changes, earlier_dag)
    dag = dag_graph(ModuleState.after(run, numbers[-1]), None, None)
    yield topic("Result", f"after step {numbers[-1]}", dag, dag)


def _slides(run: Recording, numbers: list[int], function: str) -> Iterator[str]:
    """Yields the SVG of the slides for these steps, one block's DAG after another."""
    for block, stretch in itertools.groupby(numbers, lambda number: run.data.step(number).where):
        topics = _topics(run, list(stretch), f"{in_words(block)} in {function}")
        yield from slides_of(list(topics), names_only=False)


def save(run: Recording, path: saving.AnyPath, function: str | None, numbers: list[int]) -> None:
    """Writes a PDF of slides, which show each of these steps that changed a DAG."""
    saving.format_of(path, "A range of steps", ["pdf"])
    name = in_words(ModuleState.final(run).find(function).name)
    steps = (run.data.step(number) for number in numbers)
    changing = [step.number for step in steps if step.changed and step.name != "finish"]
    if not changing:
        raise InputError("None of these steps changed a DAG. Leave steps out, to have them all.")
    with progress("Drawing the steps"):
        saving.write_pages(path, _slides(run, changing, name), f"DAGs of {name}")
