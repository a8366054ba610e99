"""The graphs and control-flow tables of recorded IR, from LLVM's own edges and analyses."""

from dataclasses import replace
from typing import Literal

import pandas as pd

from passexplorer.analysis.symbols import in_words, labels_of, readable
from passexplorer.engine import llvm
from passexplorer.errors import InputError
from passexplorer.graphs.graph import Graph
from passexplorer.graphs.parts import Edge, Node
from passexplorer.ir.dag_nodes import DAG_HEADER, ONLY_DAGS
from passexplorer.ir.listing import BlockText
from passexplorer.store.history import History
from passexplorer.store.schema import Kind
from passexplorer.support.frames import frame

# As print<postdomtree> calls the root that stands for all of a function's exits.
EXIT_NODE = "<<exit node>>"
INDIRECT = "<<indirect call>>"
NOT_IN_LOG = "<<not in the log>>"
GraphKind = Literal["cfg", "domtree", "postdomtree"]


def _successors(blocks: list[BlockText]) -> tuple[tuple[int, ...], ...]:
    """The positions of each block's successors."""
    position = {block.id: index for index, block in enumerate(blocks)}
    return tuple(tuple(position[target] for target, _ in block.successors) for block in blocks)


def _require_blocks(blocks: list[BlockText]) -> None:
    """Raise `InputError` unless there are blocks with edges, which DAGs are not."""
    if not blocks:
        raise InputError("The function has no blocks at this point. Ask after a later step.")
    if blocks[0].is_dag:
        raise InputError(ONLY_DAGS)


def flow_of(blocks: list[BlockText]) -> llvm.Flow:
    """Dominance and loops, with the blocks numbered by position.

    Raises `InputError` where a log does not show all the edges.
    """
    _require_blocks(blocks)
    if any(block.lacks_edges for block in blocks):
        raise InputError(
            "Dominators and loops need every edge, and here a loop pass has changed some that the "
            "log does not show. Ask at the function's next step that is not on a loop."
        )
    return llvm.flow(_successors(blocks))


def _node(block: BlockText, *, names_only: bool) -> Node:
    """The graph node for a block, with its instructions unless `names_only` is set."""
    lines = () if names_only else block.instruction_lines()
    return Node(block.name, tuple(line.removeprefix("  ") for line in lines), block.id)


def cfg_of(title: str, nodes: list[Node], targets: list[list[tuple[int, str]]]) -> Graph:
    """A CFG with its loops found, from the position and label of each node's successors."""
    flow = llvm.flow(tuple(tuple(target for target, _ in successors) for successors in targets))
    back = set(flow.back_edges)
    headers: list[tuple[int, ...]] = [()] * len(nodes)
    for members in flow.loops:
        for member in members:
            headers[member] += (nodes[members[0]].key,)
    nodes = [replace(node, loops=inside) for node, inside in zip(nodes, headers, strict=True)]
    edges = [
        Edge(source, target, label, (source, target) in back)
        for source, successors in enumerate(targets)
        for target, label in successors
    ]
    return Graph(title, nodes, edges)


def _cfg(function: str, blocks: list[BlockText], *, names_only: bool) -> Graph:
    """Build a function's control-flow graph from its blocks."""
    position = {block.id: index for index, block in enumerate(blocks)}
    targets = [[(position[key], label) for key, label in block.successors] for block in blocks]
    nodes = [_node(block, names_only=names_only) for block in blocks]
    if any(block.lacks_edges for block in blocks):
        return _cfg_with_gap(f"CFG of {function}", blocks, nodes, targets)
    return cfg_of(f"CFG of {function}", nodes, targets)


def _cfg_with_gap(
    title: str, blocks: list[BlockText], nodes: list[Node], targets: list[list[tuple[int, str]]]
) -> Graph:
    """A CFG in which one node stands for the edges and blocks that a log does not show."""
    gap = len(nodes)
    reached = {0} | {target for successors in targets for target, _ in successors}
    unreached = [position for position in range(gap) if position not in reached]
    # For finding loops, the blocks beyond the gap count as following the entry.
    from_entry = targets[0] + [(position, NOT_IN_LOG) for position in unreached]
    nodes, edges = cfg_of(title, nodes, [from_entry, *targets[1:]]).parts
    edges = [edge for edge in edges if edge.label != NOT_IN_LOG]
    edges += [Edge(position, gap) for position, block in enumerate(blocks) if block.lacks_edges]
    edges += [Edge(gap, position) for position in unreached]
    return Graph(title, [*nodes, Node(NOT_IN_LOG, faint=True)], edges)


def _tree(function: str, blocks: list[BlockText], *, post: bool, names_only: bool) -> Graph:
    """The dominator or post-dominator tree. Edges run from parent to child."""
    flow = flow_of(blocks)
    parents = flow.postdominators if post else flow.dominators
    members = {block: parent for block, parent in enumerate(parents) if parent is not None}
    nodes = {-1: Node(EXIT_NODE, faint=True)} if post else {}
    nodes |= {block: _node(blocks[block], names_only=names_only) for block in members}
    position = {block: index for index, block in enumerate(nodes)}
    edges = [Edge(position[p], position[block]) for block, p in members.items() if p in position]
    title = f"{'Post-dominator' if post else 'Dominator'} tree of {function}"
    return Graph(title, list(nodes.values()), edges)


def graph_of(kind: GraphKind, function: str, blocks: list[BlockText], *, names_only: bool) -> Graph:
    """Build a function's CFG, dominator tree or post-dominator tree."""
    _require_blocks(blocks)
    function = in_words(function)
    if kind == "cfg":
        return _cfg(function, blocks, names_only=names_only)
    return _tree(function, blocks, post=kind == "postdomtree", names_only=names_only)


def callgraph(history: History, version: int) -> Graph:
    """Build the call graph at a version. As in LLVM's own picture, intrinsics are left out."""
    present = {state.entity: state for state in history.globals(version)}
    if any(history.header(state).startswith(DAG_HEADER) for state in [*present.values()][:1]):
        raise InputError(ONLY_DAGS)
    calls = {
        (caller.entity, instruction.callee): None
        for caller in present.values()
        if caller.is_defined
        for block in history.listing(caller).blocks
        for instruction in block.instructions
        if instruction.callee is not None
    }
    called = {callee for _, callee in calls}
    labels = labels_of(state.name for state in present.values())
    nodes = {
        entity: Node(state.name, key=entity, faint=not state.is_defined, label=labels[state.name])
        for entity, state in present.items()
        if (state.kind != Kind.VARIABLE or entity in called) and not state.name.startswith("llvm.")
    }
    if 0 in called:
        nodes[0] = Node(INDIRECT, faint=True)
    position = {entity: index for index, entity in enumerate(nodes)}
    edges = [Edge(position[a], position[b]) for a, b in calls if a in position and b in position]
    return Graph("Call graph", list(nodes.values()), edges, across=True)


def frontiers(blocks: list[BlockText]) -> pd.DataFrame:
    """A row for each block and each block in its dominance frontier."""
    pairs = zip(blocks, flow_of(blocks).frontiers, strict=True)
    rows = ((block.name, blocks[other].name) for block, others in pairs for other in others)
    return frame(rows, {"block": str, "frontier": str})


def loops(blocks: list[BlockText]) -> pd.DataFrame:
    """A row for each natural loop, outer loops first."""
    rows = []
    enclosing: dict[int, tuple[str, int]] = {}
    for members in flow_of(blocks).loops:
        header = blocks[members[0]].name
        parent, depth = enclosing.get(members[0], (None, 0))
        rows.append((header, depth + 1, parent, [blocks[member].name for member in members]))
        enclosing |= dict.fromkeys(members, (header, depth + 1))
    return frame(rows, {"header": str, "depth": int, "parent": str, "blocks": object})


def with_source_names(graph: Graph) -> Graph:
    """Returns a copy of a graph whose text has source names in the place of mangled symbols."""
    nodes, edges = graph.parts
    # All the text is demangled in one call, and then dealt back to the nodes in the same order.
    texts = [text for node in nodes for text in (node.label or node.name, *node.lines)]
    demangled = iter(readable(*texts))
    renamed = [
        replace(node, label=next(demangled), lines=tuple(next(demangled) for _ in node.lines))
        for node in nodes
    ]
    return graph.with_parts(renamed, edges)
