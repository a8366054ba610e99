"""The globals of a run, as the viewer names and groups them."""

from collections.abc import Collection

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import labels_of, titles_of
from passexplorer.errors import InputError
from passexplorer.ir.names import spelling_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.history import GlobalState
from passexplorer.viewer.protocol import MINE, Symbol

# Each spelling takes a search of the whole run.
_MOST_SPELLINGS = 40
# Words of a C++ name that its mangled symbol has a code for.
_NOT_IN_SYMBOLS = ("operator", "new", "delete", "vtable", "typeinfo")


def _is_part_of_name(text: str, label: str) -> bool:
    """Whether some text stands for a mangled symbol, such as "operator new" for `_Znwm`.

    A word such as "add" is an opcode, and any name that has it is mangled with that word in it.
    """
    is_plain_word = text.isidentifier() and text not in _NOT_IN_SYMBOLS
    return text in label and not is_plain_word and any(map(str.isalpha, text))


class Functions:
    """The globals of a run: their labels, and which are the user's. Get it from `run.cached`."""

    def __init__(self, run: RecordedRun) -> None:
        self.deltas = run.history.between(0, run.data.last_version)
        self.labels = labels_of(delta.name for delta in self.deltas)
        is_mine_by_function = run.cached(SourceFiles).is_mine_by_function
        # Every function that is ever defined, whether it is the user's or a library's.
        self.defined_names: Collection[str] = is_mine_by_function
        self.mine = frozenset(name for name, is_mine in is_mine_by_function.items() if is_mine)
        # The viewer starts on the user's own functions, if the run has those and others too.
        self.scope = MINE if 0 < len(self.mine) < len(self.defined_names) else None
        self.shown_first: Collection[str] = self.mine or self.defined_names
        self.is_extract = False

    def narrow_to(self, names: Collection[str]) -> None:
        """Make `MINE` stand for these functions, for a page that holds only those."""
        self.mine = self.shown_first = frozenset(names)
        self.scope, self.is_extract = MINE, True

    def among(self, function: str | None) -> Collection[str] | None:
        """The functions that a question is about; None if it is about the whole module."""
        if function is None:
            return None
        return self.mine if function == MINE else (function,)

    def is_library(self, *states: GlobalState | None) -> bool:
        """Whether these globals are all library code, in a run that has the user's code too."""
        return bool(self.scope) and not any(state and state.name in self.mine for state in states)

    def spellings(self, text: str) -> list[str]:
        """The ways in which the IR may spell some text that the viewer shows with source names."""
        head, at, tail = text.rpartition("@")
        spellings, titles = [text], titles_of(self.labels)
        for symbol, label in self.labels.items():
            if label == symbol:
                continue
            mangled = spelling_of(symbol, "@")
            if f"@{label}" in text:
                spellings.append(text.replace(f"@{label}", mangled))
            elif at and tail and label.startswith(tail):
                spellings.append(head + mangled)
            elif not at and (_is_part_of_name(text.strip(), label) or text == titles[symbol]):
                spellings.append(mangled)
        if len(spellings) > _MOST_SPELLINGS:
            raise InputError(
                f"That is in the names of {len(spellings) - 1:,} functions. Type more."
            )
        return spellings

    def defined(self) -> list[Symbol]:
        """The functions that ever have a body, the user's first."""
        symbols = (
            Symbol(name, self.labels[name], name in self.mine) for name in self.defined_names
        )
        return sorted(symbols, key=lambda symbol: not symbol.mine)

    def others(self) -> list[Symbol]:
        """The globals that are never defined as functions, and whose names are mangled."""
        return [
            Symbol(name, label, False)
            for name, label in self.labels.items()
            if name != label and name not in self.defined_names
        ]
