"""The globals of a run, as the viewer names and groups them."""

from collections.abc import Collection

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import labels_of
from passexplorer.store.recording import Recording
from passexplorer.viewer.protocol import MINE, Symbol


class Functions:
    """Get it from `run.derived`."""

    def __init__(self, run: Recording) -> None:
        self.deltas = run.history.between(0, run.data.last_version)
        self.labels = labels_of(each.name for each in self.deltas)
        self.owned = run.derived(SourceFiles).owned
        self.mine = frozenset(name for name, is_mine in self.owned.items() if is_mine)
        # The viewer starts on the user's own functions, if the run has those and others too.
        self.scope = MINE if 0 < len(self.mine) < len(self.owned) else None
        self.shown_first: Collection[str] = self.mine or self.owned

    def among(self, function: str | None) -> Collection[str] | None:
        """The functions that a question is about, unless it is about the whole module."""
        return None if function is None else self.mine if function == MINE else (function,)

    def defined(self) -> list[Symbol]:
        """The functions that ever have a body, the user's first."""
        symbols = (Symbol(name, self.labels[name], mine) for name, mine in self.owned.items())
        return sorted(symbols, key=lambda each: not each.mine)

    def others(self) -> list[Symbol]:
        """The rest of the globals whose names are mangled."""
        return [
            Symbol(name, label, False)
            for name, label in self.labels.items()
            if name != label and name not in self.owned
        ]
