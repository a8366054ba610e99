"""What changed between two snapshots."""

import functools
import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from passexplorer.analysis.dags.graphs import dag_graph_diff
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.structure import GraphKind
from passexplorer.analysis.symbols import readable
from passexplorer.diffs import picture
from passexplorer.diffs.graphs import graph_diff
from passexplorer.diffs.sections import Differences, Row, Section
from passexplorer.diffs.side_names import side_names
from passexplorer.graphs.graph import Graph
from passexplorer.support import markup
from passexplorer.support.markup import counted
from passexplorer.tasks.progress import progress

# How many unchanged lines are shown on each side of a change.
_CONTEXT = 3
_MOST_LOSSES_SHOWN = 10


def _hunks(rows: list[Row]) -> Iterator[list[Row]]:
    """The changed rows, in groups, with a few rows around each."""
    changed = [index for index, row in enumerate(rows) if row.tag != " "]
    start = changed[0]
    for last, following in zip(changed, [*changed[1:], None], strict=True):
        if following is None or following - last > 2 * _CONTEXT + 1:
            yield rows[max(start - _CONTEXT, 0) : last + _CONTEXT + 1]
            start = following or 0


def _hunk_header(hunk: list[Row]) -> str:
    """The "@@ -1,3 +1,4 @@" line that starts a hunk of a unified diff."""
    old = [row.old for row in hunk if row.tag != "+"]
    new = [row.new for row in hunk if row.tag != "-"]
    old_start = old[0] if old else hunk[0].old
    new_start = new[0] if new else hunk[0].new
    return f"@@ -{old_start},{len(old)} +{new_start},{len(new)} @@"


class Changes(NamedTuple):
    """All that differs between two states of a module, as sections of rows."""

    sections: list[Section]
    # Whether they show metadata, though it was not asked for, since nothing else changed.
    is_all_hidden: bool

    def tagged(self, tag: str) -> list[str]:
        """The lines that were added, for "+", or removed, for "-"."""
        return [
            row.line.text for section in self.sections for row in section.rows if row.tag == tag
        ]

    @property
    def summary(self) -> str:
        """How many lines were added and removed, in words."""
        if not self.sections:
            return "no change"
        counts = (
            f"{counted(len(self.tagged('+')), 'line')} added, {len(self.tagged('-')):,} removed"
        )
        return f"{counts}, all in what is hidden by default" if self.is_all_hidden else counts

    def lines(self) -> list[tuple[str, str]]:
        """The tag and the text of each line of the hunks. What leads a hunk has the tag "@"."""
        lines: list[tuple[str, str]] = []
        titles = readable(*(section.title for section in self.sections))
        for title, (_, rows, _) in zip(titles, self.sections, strict=True):
            for index, hunk in enumerate(_hunks(rows)):
                lines.append(("@", "\N{MIDLINE HORIZONTAL ELLIPSIS}" if index else title))
                lines += ((row.tag, f"{row.tag} {row.line.text}") for row in hunk)
        return lines

    def html(self) -> str:
        """The hunks as coloured HTML, for a cell's output."""
        lines = self.lines()
        if not lines:
            return ""
        shown = ((text, picture.FILLS.get(tag)) for tag, text in lines[: markup.MOST_LINES])
        return markup.tinted_lines(shown) + markup.truncation_note(lines, ".text")


def changes_between(
    a: ModuleState, b: ModuleState, function: str | None = None, *, metadata: bool = False
) -> Changes:
    """What changed in a function, or in the whole module."""
    with progress("Comparing the IR"):
        differences = Differences(a, b, function)
        sections = differences.sections(metadata=metadata)
        if sections or metadata or a.is_same(b):
            return Changes(sections, is_all_hidden=False)
        sections = differences.sections(metadata=True)
    return Changes(sections, is_all_hidden=bool(sections))


class DebuggerLosses(NamedTuple):
    """What a step takes from a debugger: names of variables, source lines, and both in words."""

    variables: list[str]
    lines: list[tuple[str, int]]
    sentences: list[str]


def losses_html(losses: DebuggerLosses) -> str:
    """The HTML of a box that says what a step loses, or "" if it loses nothing."""
    shown = losses.sentences[:_MOST_LOSSES_SHOWN]
    if rest := len(losses.sentences) - len(shown):
        shown.append(f"Print the diff to see {rest:,} more.")
    return markup.note(" ".join(shown)) if shown else ""


class Diff:
    """What changed between two snapshots. Get one from `step.diff()` or `px.diff(a, b)`.

    It is false if nothing changed.
    """

    def __init__(
        self,
        a: ModuleState,
        b: ModuleState,
        function: str | None,
        *,
        metadata: bool,
        find_losses: Callable[[], DebuggerLosses] = lambda: DebuggerLosses([], [], []),
        changes: Changes | None = None,
    ) -> None:
        self._find_losses = find_losses
        self._a, self._b = a, b
        self._a_name, self._b_name = side_names(a, b)
        self._function = function
        self._changes = changes or changes_between(a, b, function, metadata=metadata)

    @property
    def added(self) -> list[str]:
        """The lines that only the second snapshot has."""
        return self._changes.tagged("+")

    @property
    def removed(self) -> list[str]:
        """The lines that only the first snapshot has."""
        return self._changes.tagged("-")

    @functools.cached_property
    def _losses(self) -> DebuggerLosses:
        return self._find_losses()

    @property
    def lost_variables(self) -> list[str]:
        """For the diff of a step: the source's variables that it loses, wholly or in part.

        They are known if the run has full debug information, or once `trace.variables` has been
        called.
        """
        return self._losses.variables

    @property
    def lost_lines(self) -> list[tuple[str, int]]:
        """For the diff of a step: the file and number of each line that it leaves no code for."""
        return self._losses.lines

    @functools.cached_property
    def text(self) -> str:
        """A unified diff, in which each function is a file. It is "" if nothing changed."""
        lines = []
        for title, rows, _ in self._changes.sections:
            lines += [f"--- {title} {self._a_name}", f"+++ {title} {self._b_name}"]
            for hunk in _hunks(rows):
                lines += [_hunk_header(hunk), *(row.tag + row.line.text for row in hunk)]
        return "".join(f"{line}\n" for line in lines)

    def _graph(self, kind: GraphKind, function: str | None, *, names_only: bool) -> Graph:
        """Both sides' graphs of one kind, merged. The default function is the one that changed."""
        name = self._function if function is None else function
        if name is None:
            sides = (section.states for section in self._changes.sections)
            changed = [state for old, new in sides if (state := old or new)]
            if len(changed) == 1:
                name = changed[0].name
        return graph_diff(self._a, self._b, kind, name, names_only=names_only)

    def cfg(self, function: str | None = None, *, names_only: bool = False) -> Graph:
        """Both CFGs in one picture, with new, changed and deleted blocks and edges marked.

        `function` may be left out if only one changed.
        """
        return self._graph("cfg", function, names_only=names_only)

    def domtree(self, function: str | None = None, *, names_only: bool = False) -> Graph:
        """Both dominator trees in one picture, marked as in `cfg`."""
        return self._graph("domtree", function, names_only=names_only)

    def postdomtree(self, function: str | None = None, *, names_only: bool = False) -> Graph:
        """Both post-dominator trees in one picture, marked as in `cfg`."""
        return self._graph("postdomtree", function, names_only=names_only)

    def dag(self, function: str | None = None, block: object = None) -> Graph:
        """Both forms of a SelectionDAG in one picture, with new, changed and deleted nodes marked.

        The snapshots must be from the inside of instruction selection. See `Snapshot.dag`.
        """
        return dag_graph_diff(self._a, self._b, function or self._function, block)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all of it as a picture, to a file whose name ends in .svg, .png or .pdf.

        Long lines are wrapped, and a long PDF has several pages.
        """
        picture.save(path, self._title, self._changes.summary, self._changes.lines())

    @property
    def _title(self) -> str:
        """The heading: the step that made the changes, or else the two points compared."""
        if (step := self._a.step_that_leads_to(self._b)) is not None:
            return f"Changes in step {step}"
        if self._a_name == self._b_name:
            return f"The code {self._a_name}, compared with itself"
        return f"From {self._span}"

    @property
    def _span(self) -> str:
        """The two points compared, as in "the start to after step 3"."""
        return f"{self._a_name.removeprefix('at ')} to {self._b_name.removeprefix('at ')}"

    def __bool__(self) -> bool:
        return bool(self._changes.sections)

    def __str__(self) -> str:
        return "".join(f"{sentence}\n" for sentence in self._losses.sentences) + self.text

    def __repr__(self) -> str:
        return f"<Diff from {self._span}: {self._changes.summary}>"

    def _repr_html_(self) -> str:
        heading = markup.heading(self._title, self._changes.summary)
        return markup.output(heading, losses_html(self._losses), self._changes.html())
