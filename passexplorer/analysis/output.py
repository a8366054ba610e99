"""What a step printed, and the graphs that it wrote."""

import re

from passexplorer.graphs.graph import Graph
from passexplorer.graphs.printed import PrintedGraph
from passexplorer.store.data import TraceData
from passexplorer.store.schema import Document

# What LLVM says as it writes a graph's file, and as it looks for a viewer. Neither took place.
_WRITING = re.compile(r"^Writing '.*'\.\.\..*\n", re.MULTILINE)


def _dot_files(data: TraceData, step: int) -> list[str]:
    """The text of each DOT file that a step wrote."""
    return [text for text in data.texts(Document.FILE, step) if text.startswith("digraph")]


def graphs_of(data: TraceData, step: int) -> list[Graph]:
    """The graphs that a step wrote, in LLVM's own DOT."""
    return [PrintedGraph(text) for text in _dot_files(data, step)]


def output_of(data: TraceData, step: int) -> str:
    """The text that a step printed, without LLVM's messages about writing or viewing graphs."""
    text = data.printed_by(step).decode(errors="backslashreplace")
    if not _dot_files(data, step):
        return text
    is_viewer = data.step(step).name.startswith("view-")
    return _WRITING.split(text)[0] if is_viewer else _WRITING.sub("", text)
