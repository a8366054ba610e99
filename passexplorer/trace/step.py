"""One pass, run on one unit."""

import functools
import re

import pandas as pd

from passexplorer import markup
from passexplorer.graphs.graph import Graph
from passexplorer.graphs.printed import PrintedGraph
from passexplorer.trace import tables
from passexplorer.trace.diffs import Diff
from passexplorer.trace.recording import Recording
from passexplorer.trace.snapshot import Snapshot

MOST_PICTURES = 8
# What LLVM says as it writes a graph's file, and as it looks for a viewer. Neither took place.
_WRITING = re.compile(r"^Writing '.*'\.\.\..*\n", re.MULTILINE)


class Step:
    """One pass, run on one module, SCC, function or loop: `trace[number]`.

    `number`, `name`, `class_name`, `scope`, `function`, `unit`, `changed`, `skipped` and
    `seconds` are as in `trace.steps`. `function` is None where the step was not given just one.
    """

    def __init__(self, recording: Recording, number: int) -> None:
        self._recording = recording
        self._begin, self._end = begin, end = recording.begins[number], recording.ends[number]
        text = recording.strings
        self.number = number
        self.name = recording.name_of(number)
        self.class_name: str = text[begin["class_name"]]
        self.scope: str = recording.scope_of(number)
        self.function: str | None = text[begin["function"]] or None
        self.unit: str = text[begin["unit"]] or tables.WHOLE_MODULE
        self.changed = bool(end["changed"])
        self.skipped = bool(end["skipped"])
        self.seconds = int(end["nanoseconds"]) / 1e9

    @functools.cached_property
    def before(self) -> Snapshot:
        """The module as the pass was given it."""
        printer = functools.partial(self._recording.replay, int(self._end["begin"]), after=False)
        version = int(self._begin["version"])
        return Snapshot(self._recording, version, f"before step {self.number}", printer)

    @functools.cached_property
    def after(self) -> Snapshot:
        """The module as the pass left it."""
        printer = functools.partial(self._recording.replay, self.number, after=True)
        version = int(self._end["version"])
        return Snapshot(self._recording, version, f"after step {self.number}", printer)

    def diff(self, function: str | None = None, *, metadata: bool = False) -> Diff:
        """What the pass changed, anywhere in the module or in one function.

        Debug records and metadata are hidden, unless `metadata` is true or nothing else changed.
        """
        return Diff(self.before, self.after, function, metadata=metadata)

    @property
    def output(self) -> str:
        """What the pass printed. With `debug_logging`, the pass manager's log is here too."""
        recording = self._recording
        start, end = (recording.printed_before(self.number + n) for n in (0, 1))
        text = recording.outcome.output[start:end].decode(errors="backslashreplace")
        if not self.graphs:
            return text
        return _WRITING.split(text)[0] if self.name.startswith("view-") else _WRITING.sub("", text)

    @functools.cached_property
    def graphs(self) -> list[Graph]:
        """The graphs that the pass wrote, such as those of `dot-cfg`, in LLVM's own DOT."""
        files = self._recording.files.get(self.number, [])
        texts = (file.decode(errors="backslashreplace") for file in files)
        return [PrintedGraph(text) for text in texts if text.startswith("digraph")]

    @property
    def remarks(self) -> pd.DataFrame:
        """This step's rows of `trace.remarks`."""
        rows = self._recording.remarks
        return tables.remarks(self._recording, rows[rows["step"] == self.number])

    def __index__(self) -> int:
        return self.number

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Step):
            return NotImplemented
        return self._recording is other._recording and self.number == other.number

    def __hash__(self) -> int:
        return hash((id(self._recording), self.number))

    def _title(self) -> str:
        return f"{self.name} on {tables.where(self._recording, self._begin)}"

    def _effect(self) -> str:
        return "skipped" if self.skipped else "changed" if self.changed else "no change"

    def __repr__(self) -> str:
        return f"<Step {self.number}: {self._title()}, {self._effect()}>"

    def _repr_html_(self) -> str:
        change = self.diff()
        detail = "skipped" if self.skipped else f"{change._summary()}, {self.seconds * 1e3:.3g} ms"
        parts = [markup.heading(f"Step {self.number}: {self._title()}", detail)]
        parts.append(change._body_html())
        if self.output.strip():
            parts.append(markup.code(self.output, "text", ".output"))
        parts += (graph._repr_html_() for graph in self.graphs[:MOST_PICTURES])
        return markup.output(*parts)
