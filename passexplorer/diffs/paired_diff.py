"""The Diff of a comparison, which marks only real differences."""

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.structure import GraphKind
from passexplorer.diffs.diff import Changes, Diff
from passexplorer.diffs.graphs import twin_graph_diff
from passexplorer.diffs.sections import Section
from passexplorer.graphs.graph import Graph
from passexplorer.support import markup


class PairedDiff(Diff):
    """A Diff whose sections are given. `symbols` are the two functions that it is about, if any."""

    def __init__(
        self,
        a: ModuleState,
        b: ModuleState,
        sections: list[Section],
        symbols: tuple[str, str] | None = None,
    ) -> None:
        changes = Changes(sections, is_all_hidden=False)
        super().__init__(a, b, symbols[1] if symbols else None, metadata=False, changes=changes)
        self._symbols = symbols

    def _graph(self, kind: GraphKind, function: str | None, *, names_only: bool) -> Graph:
        if function is None and self._symbols:
            return twin_graph_diff(self._a, self._b, kind, self._symbols, names_only=names_only)
        return super()._graph(kind, function, names_only=names_only)

    def html_under(self, title: str) -> str:
        """The HTML of the changed lines, below a title."""
        return markup.heading(title, self._changes.summary) + self._changes.html()
