"""Graphviz, which can crash or take for ever. Only a worker imports this."""

import pygraphviz


def draw(dot: str) -> str:
    """Lay a graph out, as SVG."""
    svg: bytes = pygraphviz.AGraph(string=dot).draw(format="svg", prog="dot")
    return svg.decode()


def parse(dot: str) -> tuple[dict[str, str], list[tuple[str, str, str]]]:
    """Each node's label, and each edge's ends and the port that it leaves from."""
    graph = pygraphviz.AGraph(string=dot)
    labels = {str(node): node.attr.get("label") or "" for node in graph.nodes()}
    edges = [(str(e[0]), str(e[1]), e.attr.get("tailport") or "") for e in graph.edges()]
    return labels, edges
