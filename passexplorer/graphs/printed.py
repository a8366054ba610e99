"""Graphs that LLVM's own printers wrote. The DOT is LLVM's; the tables are read from it."""

import copy
import functools
import re

from passexplorer.engine import pool
from passexplorer.graphs.drawing import wrapped
from passexplorer.graphs.graph import GRAPHVIZ, Graph, picture_html
from passexplorer.graphs.parts import Edge, Node
from passexplorer.support.palette import DARKENING_FILTER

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
    def _printed(self) -> tuple[str, dict[str, str], list[tuple[str, str, str]]]:
        """The DOT without notes, each node's label, and the edges."""
        labels, links = pool.call(GRAPHVIZ, "parse", self.dot).value("Reading the graph")
        # In the order in which they are defined, which is not that in which they are met.
        order = dict.fromkeys([*_DEFINED.findall(self.dot), *labels])
        return self.dot, {key: labels[key] for key in order if key in labels}, links

    @functools.cached_property
    def parts(self) -> tuple[list[Node], list[Edge]]:  # type: ignore[override]
        """The nodes and the edges, which Graphviz reads from the DOT."""
        _, labels, links = self._printed
        records = {key: _read_record(label) for key, label in labels.items()}
        position = {key: index for index, key in enumerate(records)}
        nodes = [Node(_name(lines), tuple(lines[1:])) for lines, _ in records.values()]
        edges = [
            Edge(position[source], position[target], records[source][1].get(port, ""))
            for source, target, port in links
        ]
        return nodes, edges

    def _with_nodes(self, nodes: list[Node]) -> Graph:
        """A copy with notes: LLVM's own DOT, and then a new label for each node that has any."""
        dot, labels, _ = self._printed
        relabelled = "".join(
            f"\t{_quoted(key)} [shape=record,label={_quoted(_with_fields(label, node))}];\n"
            for (key, label), node in zip(labels.items(), nodes, strict=True)
            if node.above or node.below
        )
        graph = copy.copy(self)
        vars(graph).update(dot=f"{dot[: dot.rindex('}')]}{relabelled}}}\n")
        vars(graph).update(parts=(nodes, self.parts[1]))
        return graph

    def _repr_html_(self) -> str:
        """The picture under its title. On a dark page, a filter darkens any colours it has."""
        return picture_html(self.title, self.svg, f":root{{{DARKENING_FILTER}}}")


def _quoted(text: str) -> str:
    """Returns text as a string of DOT."""
    return '"' + text.replace('"', '\\"') + '"'


def _field(note: str) -> str:
    """A note as a field of a record, in which Graphviz reads both escapes and entities."""
    lines = (part for line in note.split("\n") for part in wrapped(line))
    plain = (re.sub(r"[\\{}|<>]", r"\\\g<0>", line.replace("&", "&amp;")) for line in lines)
    # It would drop a space that begins a line, or follows another.
    return "|" + "".join(re.sub(r"(?<!\S) ", "&#160;", line) + "\\l" for line in plain)


def _with_fields(label: str, node: Node) -> str:
    """A record with notes after its first field, and ahead of the ports that edges leave from."""
    inner = label[1:-1] if label.startswith("{") else label
    marks = [(token[3], token.start()) for token in _RECORD_TOKEN.finditer(inner) if token[3]]
    foot = next((at - 1 for mark, at in marks if mark == "{" and at), len(inner))
    head = next((at for mark, at in marks if mark == "|"), foot)
    above, below = ("".join(map(_field, notes)) for notes in (node.above, node.below))
    return f"{{{inner[:head]}{above}{inner[head:foot]}{below}{inner[foot:]}}}"


def _name(lines: list[str]) -> str:
    """A node's name, which is its first line without % or a colon."""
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
