"""The Step: one pass, run on one module, SCC, function or loop."""

import functools
import math
import os
import warnings
from typing import TYPE_CHECKING

import pandas as pd

from passexplorer.analysis import output, tables
from passexplorer.analysis.dags.graphs import dag_graph_of_steps
from passexplorer.analysis.dags.record import has_dags
from passexplorer.analysis.module_state import ModuleState, name_in_either
from passexplorer.analysis.source_files import program_files
from passexplorer.analysis.symbols import in_words
from passexplorer.diffs.diff import Diff, changes_between, losses_html
from passexplorer.errors import InputError
from passexplorer.export.lit_test import lit_test_for
from passexplorer.graphs.graph import Graph, graph_html
from passexplorer.probes import schedule_tables
from passexplorer.probes.inside import edits
from passexplorer.probes.remarks import remarks_of
from passexplorer.probes.validation import steps as validation
from passexplorer.probes.validation.verdict import Verdict
from passexplorer.probes.variables.losses import losses_of_step
from passexplorer.runners.runner import RecordedRun
from passexplorer.support import files, markup
from passexplorer.trace.argument_checks import checks_arguments
from passexplorer.trace.snapshot import Snapshot

if TYPE_CHECKING:
    from passexplorer.trace.trace import Trace

MOST_PICTURES = 8
# A larger DAG would be too small to read at the width of a cell.
_MOST_NODES_SHOWN = 40
# The RUN lines and the comment that export/lit_test.py starts with. A hand-written test
# starts otherwise, and so is never replaced.
_LIT_TEST = files.FileKind(
    "a test that passexplorer wrote",
    rb"(; RUN: opt .* < %s \| FileCheck %s.*\n)+\n; \S+(\s|\n; )on(\s|\n; )",
)


@checks_arguments
class Step:
    """One pass, run on one module, SCC, function or loop: `trace[number]`.

    `number`, `name`, `class_name`, `scope`, `function`, `unit`, `changed`, `skipped` and
    `seconds` are as in `trace.steps`. `function` is None where the step was not given just one.
    """

    def __init__(self, trace: "Trace", recording: RecordedRun, number: int) -> None:
        data = recording.data.step(number)
        self.recording = recording
        self._trace_class = type(trace)
        self._data = data
        self.number = number
        self.name = data.name
        self.class_name = data.class_name
        self.scope = data.scope
        self.function = data.functions[0] if len(data.functions) == 1 else None
        self.unit = data.unit
        self.seconds = data.seconds
        self.changed = data.changed
        self.skipped = data.skipped

    @functools.cached_property
    def before(self) -> Snapshot:
        """The module as the pass was given it."""
        return Snapshot(ModuleState.before(self.recording, self.number))

    @functools.cached_property
    def after(self) -> Snapshot:
        """The module as the pass left it."""
        return Snapshot(ModuleState.after(self.recording, self.number))

    def diff(self, function: str | None = None, *, metadata: bool = False) -> Diff:
        """What the pass changed, anywhere in the module or in one function.

        Debug records and metadata are hidden, unless `metadata` is true or nothing else changed.
        When it is shown or printed, it also names the variables and source lines that are lost.
        """
        before, after = self.before.state, self.after.state
        symbol = None if function is None else name_in_either(after, before, function)
        find_losses = functools.partial(losses_of_step, self.recording, self.number, symbol)
        return Diff(before, after, function, metadata=metadata, find_losses=find_losses)

    @property
    def output(self) -> str:
        """What the pass printed. The pass manager's log is here too, if it was asked for."""
        return output.output_of(self.recording.data, self.number)

    @functools.cached_property
    def graphs(self) -> list[Graph]:
        """The graphs that the pass wrote, such as those of `dot-cfg`, in LLVM's own DOT."""
        return output.graphs_of(self.recording.data, self.number)

    @property
    def remarks(self) -> pd.DataFrame:
        """This step's rows of `trace.remarks`."""
        remarks = [remark for remark in remarks_of(self.recording) if remark.step == self.number]
        return tables.remarks(self.recording, remarks)

    @functools.cached_property
    def edits(self) -> pd.DataFrame:
        """The instructions that the pass created, replaced, moved and deleted, in order.

        The columns are the `event`, the instruction's `text` as in the diff, the pass's C++
        function that it was done `by`, the whole `stack` from the inside out, the IR's `function`,
        and the `replacement` that took its uses. In IR a change in place, as to a flag, has no
        row. In machine code it is a `changed` row, whose `replacement` is the new text.
        The built-in LLVM runs the pass again for this. Raises `RunError` if it then makes another
        change than the step did.
        """
        return edits.edits_table(self.recording, self.number)

    def inside(self) -> "Trace":
        """A Trace whose steps are this one's single rewrites, each named for its C++ function.

        It has the functions that the step was given or changed. Raises `InputError` for a pass
        that has no safe place to look; use `edits` then.

        Inside instruction selection, the steps are the phases of each block's SelectionDAG. Inside
        one of those that combines, they are the single combines.
        """
        return self._trace_class(edits.inside_of(self.recording, self.number))

    @property
    def regions(self) -> pd.DataFrame:
        """The stretches of machine code that a scheduler's step ordered, a row for each.

        A row has the `block`, the `position` of its start in the function, its count of
        `instructions`, how many of those `moved`, and the length of its `critical_path` in cycles.
        """
        return schedule_tables.regions_table(self.recording, self.number)

    def schedule(self, region: int | str | None = None) -> pd.DataFrame:
        """One region's instructions, in the order that the scheduler gave them.

        `region` is a number from `regions` or a block's name, and by default the largest. A row
        has the graph's `node`, its place `before` and `after`, its `text`, `latency`, `depth` and
        `height`, whether it is on the `critical` path, and its source `line`.
        """
        index = schedule_tables.region_index(self.recording, self.number, region)
        return schedule_tables.schedule_table(self.recording, self.number, index)

    def dependences(self, region: int | str | None = None) -> pd.DataFrame:
        """The edges of one region's graph. `region` is as for `schedule`.

        A row has the `source` and `target` nodes, the `kind`, the `latency`, the register or other
        `cause`, and whether it is on the `critical` path.
        """
        index = schedule_tables.region_index(self.recording, self.number, region)
        return schedule_tables.dependences_table(self.recording, self.number, index)

    def dependence_graph(self, region: int | str | None = None) -> Graph:
        """The graph by which the scheduler ordered one region. `region` is as for `schedule`.

        Each edge is labelled with its latency, and the critical path is marked.
        """
        index = schedule_tables.region_index(self.recording, self.number, region)
        return schedule_tables.dependence_graph(self.recording, self.number, index)

    def validate(self, seconds: float = 10) -> Verdict:
        """Whether the code after this step does only what the code before it may do.

        The Verdict's `result` is "proved", "bounded", "wrong" or "unknown". If several functions
        changed, it is the worst of theirs. `seconds` is how long the whole search may take.
        """
        return validation.verdict_of(
            self.recording, self.number, validation.checked_seconds(seconds)
        )

    def to_test(self, path: str | os.PathLike[str]) -> None:
        """Write a lit test of this step, with RUN and CHECK lines that `opt` and `FileCheck` pass.

        It has the IR that the pass was given, cut down where that keeps the change. If the pass
        gives another result when run alone, a comment in the test and a warning say so. Raises
        `InputError` for a step that was skipped, or that `opt` cannot run.
        """
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"to_test takes the path of a file to write, not {path!r}.")
        with files.writing(path, _LIT_TEST, unless=program_files(self.recording)) as file:
            test = lit_test_for(self.recording, self.number)
            file.write(test.text.encode())
        if test.caveat:
            warnings.warn(test.caveat, stacklevel=2)

    def __index__(self) -> int:
        return self.number

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Step):
            return NotImplemented
        return self.recording is other.recording and self.number == other.number

    def __hash__(self) -> int:
        return hash((id(self.recording), self.number))

    def __repr__(self) -> str:
        where = in_words(self._data.where)
        return f"<Step {self.number}: {self.name} on {where}, {self._data.effect}>"

    def _repr_html_(self) -> str:
        """The step's heading, changes, printed output and graphs, as HTML for a notebook."""
        change = changes_between(self.before.state, self.after.state)
        time = "" if math.isnan(self.seconds) else f", {self.seconds * 1e3:.3g} ms"
        detail = "skipped" if self.skipped else change.summary + time
        title = f"Step {self.number}: {self.name} on {in_words(self._data.where)}"
        parts = [markup.heading(title, detail)]
        parts.append(losses_html(losses_of_step(self.recording, self.number, None)))
        parts.append(change.html())
        if self.output.strip():
            parts.append(markup.code(self.output, "text", ".output"))
        parts += map(graph_html, self.graphs[:MOST_PICTURES])
        if has_dags(self.recording.data) and self.changed:
            graph = dag_graph_of_steps(self.recording, self.number, self.number)
            if len(graph.parts[0]) <= _MOST_NODES_SHOWN:
                parts.append(graph_html(graph))
        return markup.output(*parts)
