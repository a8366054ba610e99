"""Calls Graphviz, which can crash or take for ever. Only a worker imports this."""

import pygraphviz

from passexplorer.errors import InputError


def _read(dot: str) -> pygraphviz.AGraph:
    """Parse DOT text. It may be invalid, since it can come from a plugin or a saved trace."""
    try:
        return pygraphviz.AGraph(string=dot)
    except ValueError:
        raise InputError("This graph is not valid DOT. Its text is in its .dot.") from None


def draw(dot: str) -> str:
    """Lay a graph out, as SVG."""
    svg: bytes = _read(dot).draw(format="svg", prog="dot")
    return svg.decode(errors="replace")


def parse(dot: str) -> tuple[dict[str, str], list[tuple[str, str, str]]]:
    """Parse DOT into each node's label, and each edge's ends and the port that it leaves from."""
    graph = _read(dot)
    labels = {str(node): node.attr.get("label") or "" for node in graph.nodes()}
    edges = [
        (str(edge[0]), str(edge[1]), edge.attr.get("tailport") or "") for edge in graph.edges()
    ]
    return labels, edges
