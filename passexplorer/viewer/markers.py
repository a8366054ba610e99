"""Folds the lifetime markers in a graph's blocks."""

import itertools
from dataclasses import replace

from passexplorer.graphs.graph import Graph
from passexplorer.graphs.parts import Node
from passexplorer.ir.lifetime import is_marker
from passexplorer.support.markup import counted


def count_markers(graph: Graph) -> int:
    """How many of the lines of a graph's nodes are lifetime markers."""
    return sum(is_marker(line) for node in graph.parts[0] for line in node.lines)


def _margin_of_marker(line: str) -> str | None:
    """What a marker's line starts with in a graph's diff, such as "- "; None for another line."""
    return line[: len(line) - len(line.lstrip("+- "))] if is_marker(line) else None


def _fold_node(node: Node) -> Node:
    lines: list[str] = []
    for margin, stretch in itertools.groupby(node.lines, _margin_of_marker):
        if margin is None:
            lines += stretch
        else:
            lines.append(f"{margin}; {counted(len(list(stretch)), 'lifetime marker')}")
    return replace(node, lines=tuple(lines))


def with_markers_folded(graph: Graph) -> Graph:
    """A copy of a graph in which one short comment stands for each stretch of markers."""
    nodes, edges = graph.parts
    return graph.with_parts([*map(_fold_node, nodes)], edges)
