"""The globals of a run, as the viewer names and groups them."""

from collections.abc import Collection

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import labels_of, titles_of
from passexplorer.errors import InputError
from passexplorer.ir.names import spelling_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.history import GlobalState
from passexplorer.viewer.protocol import MINE, Symbol

# Each is a search of its own.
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
    """Get it from `run.cached`."""

    def __init__(self, run: RecordedRun) -> None:
        self.deltas = run.history.between(0, run.data.last_version)
        self.labels = labels_of(each.name for each in self.deltas)
        self.owned = run.cached(SourceFiles).owned
        self.mine = frozenset(name for name, is_mine in self.owned.items() if is_mine)
        # The viewer starts on the user's own functions, if the run has those and others too.
        self.scope = MINE if 0 < len(self.mine) < len(self.owned) else None
        self.shown_first: Collection[str] = self.mine or self.owned
        self.is_extract = False

    def narrow_to(self, names: Collection[str]) -> None:
        """For a page that holds only some functions: MINE then stands for those."""
        self.mine = self.shown_first = frozenset(names)
        self.scope, self.is_extract = MINE, True

    def among(self, function: str | None) -> Collection[str] | None:
        """The functions that a question is about, unless it is about the whole module."""
        return None if function is None else self.mine if function == MINE else (function,)

    def is_library(self, *states: GlobalState | None) -> bool:
        """Whether the run has the user's functions among others, and none of these is one."""
        return bool(self.scope) and not any(s and s.name in self.mine for s in states)

    def spellings(self, text: str) -> list[str]:
        """Some text as the IR may have it, given that the viewer shows labels for symbols."""
        head, at, tail = text.rpartition("@")
        found, titles = [text], titles_of(self.labels)
        for symbol, label in self.labels.items():
            if label == symbol:
                continue
            own = spelling_of(symbol, "@")
            if f"@{label}" in text:
                found.append(text.replace(f"@{label}", own))
            elif at and tail and label.startswith(tail):
                found.append(head + own)
            elif not at and (_is_part_of_name(text.strip(), label) or text == titles[symbol]):
                found.append(own)
        if len(found) > _MOST_SPELLINGS:
            raise InputError(f"That is in the names of {len(found) - 1:,} functions. Type more.")
        return found

    def defined(self) -> list[Symbol]:
        """The functions that ever have a body, the user's first."""
        symbols = (Symbol(name, self.labels[name], name in self.mine) for name in self.owned)
        return sorted(symbols, key=lambda each: not each.mine)

    def others(self) -> list[Symbol]:
        """The rest of the globals whose names are mangled."""
        return [
            Symbol(name, label, False)
            for name, label in self.labels.items()
            if name != label and name not in self.owned
        ]
