"""Graphs that LLVM's own printers wrote. The DOT is LLVM's; the tables are read from it."""

import functools
import re

from passexplorer.engine import pool
from passexplorer.graphs.graph import GRAPHVIZ, Graph
from passexplorer.graphs.parts import Edge, Node

_TITLE = re.compile(r'digraph "((?:\\.|[^"\\])*)"')
_DEFINED = re.compile(r"^\t(\w+) \[", re.MULTILINE)
# In a record label: an escaped character, a port's name, a mark of structure, or plain text.
_RECORD_TOKEN = re.compile(r"\\(.)|<(\w+)>|([{}|])|([^\\<{}|]+)", re.DOTALL)


class PrintedGraph(Graph):
    """The contents of a .dot file that a pass wrote."""

    def __init__(self, dot: str) -> None:
        title = _TITLE.match(dot)
        text = re.sub(r"\\(.)", r"\1", title[1]) if title else ""
        # The view-* passes leave the first words out.
        self.title = f"Graph{text}" if text[:1] in ("", " ") else text
        self.dot = dot

    @functools.cached_property
    def _parts(self) -> tuple[list[Node], list[Edge]]:  # type: ignore[override]
        labels, links = pool.call(GRAPHVIZ, "parse", self.dot).value("Reading the graph")
        # In the order in which they are defined, which is not that in which they are met.
        order = dict.fromkeys([*_DEFINED.findall(self.dot), *labels])
        records = {key: _read_record(labels[key]) for key in order if key in labels}
        position = {key: index for index, key in enumerate(records)}
        nodes = [Node(_name(lines), tuple(lines[1:])) for lines, _ in records.values()]
        edges = [
            Edge(position[source], position[target], records[source][1].get(port, ""))
            for source, target, port in links
        ]
        return nodes, edges


def _name(lines: list[str]) -> str:
    return lines[0].removeprefix("%").rstrip().removesuffix(":") if lines else ""


def _read_record(label: str) -> tuple[list[str], dict[str, str]]:
    """A node's lines of text, and the text of each port that edges leave from."""
    text = {"": ""}
    port = ""
    for escaped, name, mark, plain in _RECORD_TOKEN.findall(label):
        if name or mark:
            port = name
            text[port] = text.get(port, "") + ("" if name else "\n")
        else:
            text[port] += "\n" if escaped in ("l", "n") else escaped or plain
    # LLVM breaks a long line, and begins the rest of it with dots.
    lines = text.pop("").replace("\n...", "").split("\n")
    return [line.strip() for line in lines if line.strip()], text
