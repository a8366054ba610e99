"""Marks an answer that our LLVM gave about another LLVM's IR, or about IR with parts missing."""

import re
from collections.abc import Sequence
from typing import Self

import pandas as pd

from passexplorer.runners.runner import RecordedRun
from passexplorer.store.dump_coverage import how_to_get_whole_modules, is_from_log
from passexplorer.toolchains.installed import LLVM_MAJOR

OUR_VIEW = f"LLVM {LLVM_MAJOR}'s view"
# A trace that our LLVM made of another LLVM's IR, such as the inside of a step, has this note.
OUR_VIEW_NOTE = (
    f"This is {OUR_VIEW} of the IR in a log. The compiler that printed the log may have known "
    "more, or less."
)
# native/matching/Metadata.cpp knows these nodes by their own fields, and not by their operands.
_OLD_DEBUG_NODES_NOTE = (
    "In the debug information, each function, type, global and compile unit refers to the nodes "
    "that the log first showed. A pass may since have changed those, as deadargelim does a type."
)


def _is_of_other_llvm(run: RecordedRun) -> bool:
    """Whether the run's IR may have been made by another release of LLVM than the built-in one."""
    if OUR_VIEW_NOTE in run.data.notes:
        return True
    if not is_from_log(run.data):
        return False
    if version := re.search(r"(?:LLVM |clang[- ]|opt[- ]|llc[- ])(\d+)", run.runner.name):
        return int(version[1]) != LLVM_MAJOR
    # Only the name of the front end, in the module, tells which LLVM printed a log file.
    idents = re.search(r"^!llvm\.ident = .*", run.history.preamble(1), re.MULTILINE)
    nodes = map(int, re.findall(r"!(\d+)", idents[0]) if idents else ())
    lines = run.history.metadata(1).get_many(nodes).values()
    return not lines or not all(f"clang version {LLVM_MAJOR}." in line for line in lines)


def is_of_other_llvm(run: RecordedRun) -> bool:
    """Whether a run's IR comes from an LLVM that is not known to be of our own release."""
    return run.cached(_is_of_other_llvm)


def omissions_note(run: RecordedRun, omissions: Sequence[str]) -> str:
    """The sentences that say what a log left out of an `Excerpt`, and how to avoid that."""
    return f"Here {'; '.join(omissions)}. {how_to_get_whole_modules(run.data)}"


def view_note(run: RecordedRun, omissions: Sequence[str] = ()) -> str:
    """The sentences that go with an answer about a run; "" if it needs none.

    `omissions` are those of the `Excerpt` that the answer came from.
    """
    sentences = [OUR_VIEW_NOTE] if is_of_other_llvm(run) else []
    if omissions:
        sentences.append(omissions_note(run, omissions))
    return " ".join(sentences)


def notes_of_inside(run: RecordedRun, omissions: Sequence[str]) -> tuple[str, ...]:
    """The notes that mark a step's inside as our LLVM's view of a log, and say what that lacks."""
    notes = [OUR_VIEW_NOTE] if is_of_other_llvm(run) else []
    if omissions:
        notes.append(omissions_note(run, omissions))
    return tuple(notes)


def _short_mark(run: RecordedRun, omissions: Sequence[str], where_to_read: str) -> str:
    """A few words to show beside an answer, if its IR is another LLVM's or has gaps; or ""."""
    words = [OUR_VIEW] if is_of_other_llvm(run) else []
    if omissions:
        words.append(f"log has gaps: see {where_to_read}")
    return ", ".join(words)


def marked_table(
    table: pd.DataFrame, run: RecordedRun, omissions: Sequence[str] = ()
) -> pd.DataFrame:
    """The table, with any mark in its top left corner and the whole note in `attrs["note"]`."""
    if note := view_note(run, omissions):
        table = table.rename_axis(columns=_short_mark(run, omissions, ".attrs"))
        table.attrs["note"] = note
    return table


def marked_printout(text: str, run: RecordedRun, omissions: Sequence[str] = ()) -> str:
    """IR or an analysis's printout, with any note in a comment above it."""
    note = view_note(run, omissions)
    return f"; {note}\n{text}" if note else text


def marked_module(text: str, run: RecordedRun, omissions: Sequence[str] = ()) -> str:
    """A module that was put together from a recording, with any notes in comments above it."""
    if is_from_log(run.data) and "!DISubprogram(" in text:
        text = f"; {_OLD_DEBUG_NODES_NOTE}\n{text}"
    return marked_printout(text, run, omissions)


class MarkedWord(str):
    """A string that shows a mark after it as a cell's result. `note` says more."""

    __slots__ = ("_mark", "note")
    _mark: str
    note: str

    def __new__(cls, word: str, mark: str = "", note: str = "") -> Self:
        """Make one that is equal to `word`."""
        marked = super().__new__(cls, word)
        marked._mark, marked.note = mark, note
        return marked

    def __repr__(self) -> str:
        return f"{super().__repr__()}  # {self._mark}"


def marked_word(word: str, run: RecordedRun, omissions: Sequence[str] = ()) -> str:
    """A one-word answer, which shows any mark when it is displayed."""
    note = view_note(run, omissions)
    return MarkedWord(word, _short_mark(run, omissions, ".note"), note) if note else word
