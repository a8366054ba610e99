"""What changed between two snapshots."""

import functools
import html
import re
from collections.abc import Iterator

from passexplorer import markup
from passexplorer.errors import InputError
from passexplorer.graphs.graph import Graph
from passexplorer.markup import counted
from passexplorer.trace.changes import Differences, Row, Section
from passexplorer.trace.graph_diffs import graph_diff
from passexplorer.trace.snapshot import Snapshot

_CONTEXT = 3
_BACKGROUNDS = {"+": "#dafbe1", "-": "#ffebe9", "@": "#ddeafb", " ": "transparent"}


def _hunks(rows: list[Row]) -> Iterator[list[Row]]:
    """The changed rows, in groups, with a few rows around each."""
    changed = [index for index, row in enumerate(rows) if row.tag != " "]
    start = changed[0]
    for last, following in zip(changed, [*changed[1:], None], strict=True):
        if following is None or following - last > 2 * _CONTEXT + 1:
            yield rows[max(start - _CONTEXT, 0) : last + _CONTEXT + 1]
            start = following or 0


def _range(hunk: list[Row]) -> str:
    old = [row.old for row in hunk if row.tag != "+"]
    new = [row.new for row in hunk if row.tag != "-"]
    return f"@@ -{(old or [hunk[0].old])[0]},{len(old)} +{(new or [hunk[0].new])[0]},{len(new)} @@"


class Diff:
    """What changed between two snapshots. Get one from `step.diff()` or `px.diff(a, b)`.

    It is false if nothing changed.
    """

    def __init__(self, a: Snapshot, b: Snapshot, function: str | None, *, metadata: bool) -> None:
        self._a, self._b = a, b
        self._function = function
        differences = Differences(a, b, function)
        self._sections: list[Section] = differences.sections(metadata=metadata)
        self._only_hidden = False
        if not self._sections and not metadata and not a._is_same(b):
            self._sections = differences.sections(metadata=True)
            self._only_hidden = bool(self._sections)

    def _tagged(self, tag: str) -> list[str]:
        return [row.line.text for each in self._sections for row in each.rows if row.tag == tag]

    @property
    def added(self) -> list[str]:
        """The lines that only the second snapshot has."""
        return self._tagged("+")

    @property
    def removed(self) -> list[str]:
        """The lines that only the first snapshot has."""
        return self._tagged("-")

    @functools.cached_property
    def text(self) -> str:
        """A unified diff, in which each function is a file. It is "" if nothing changed."""
        lines = []
        for title, rows, _ in self._sections:
            lines += [f"--- {title} {self._a._when}", f"+++ {title} {self._b._when}"]
            for hunk in _hunks(rows):
                lines += [_range(hunk), *(row.tag + row.line.text for row in hunk)]
        return "".join(f"{line}\n" for line in lines)

    def _graph(self, method: str, function: str | None, *, names_only: bool) -> Graph:
        changed = [old or new for old, new in (s.states for s in self._sections) if old or new]
        name = self._function if function is None else function
        if name is None and len(changed) == 1 and changed[0]:
            name = changed[0].name
        return graph_diff(self._a, self._b, method, name, names_only=names_only)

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

    def __bool__(self) -> bool:
        return bool(self._sections)

    def __str__(self) -> str:
        return self.text

    def _summary(self) -> str:
        if not self:
            return "no change"
        counts = f"{counted(len(self.added), 'line')} added, {len(self.removed):,} removed"
        return f"{counts}, all in what is hidden by default" if self._only_hidden else counts

    def __repr__(self) -> str:
        return f"<Diff from {self._a._when} to {self._b._when}: {self._summary()}>"

    def _body_html(self) -> str:
        lines: list[tuple[str, str]] = []
        for title, rows, _ in self._sections:
            for index, hunk in enumerate(_hunks(rows)):
                lines.append(("@", "\N{MIDLINE HORIZONTAL ELLIPSIS}" if index else title))
                lines += ((row.tag, f"{row.tag} {row.line.text}") for row in hunk)
        shown = "".join(
            f'<div style="{markup.CODE};padding:0 12px;background:{_BACKGROUNDS[tag]}">'
            f"{html.escape(text[: markup.WIDEST_LINE])}</div>"
            for tag, text in lines[: markup.MOST_LINES]
        )
        return markup.paper(shown) + markup.left_out(lines, ".text") if lines else ""

    def _repr_html_(self) -> str:
        span = f"From {self._a._when} to {self._b._when}"
        title = re.sub(r"^From before (step \d+) to after \1$", r"Changes in \1", span)
        return markup.output(markup.heading(title, self._summary()), self._body_html())


def diff(a: Snapshot, b: Snapshot, function: str | None = None, *, metadata: bool = False) -> Diff:
    """What changed from snapshot `a` to snapshot `b`, in one function or in the whole module.

    Debug records and metadata are hidden, unless `metadata` is true or nothing else changed. If
    the snapshots are from different runs, b's unnamed values take the numbers that they have in a.
    """
    for side in (a, b):
        if not isinstance(side, Snapshot):
            raise InputError(f"diff takes Snapshots, such as trace.final, not {type(side)}.")
    return Diff(a, b, function, metadata=metadata)
