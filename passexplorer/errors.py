"""The errors that passexplorer raises, and spelling help for their messages."""

from __future__ import annotations

import difflib
import linecache
import re
import sys
import traceback
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from passexplorer.trace.trace import Trace

NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_INTERNAL = re.compile(
    r"(passexplorer|IPython|ipykernel|ipywidgets|traitlets|concurrent|contextlib|functools)\b"
)
# What IPython turns a cell such as %%passes into. The user wrote no such line.
_CELL_MAGIC = "get_ipython().run_cell_magic("


def _display_name(file: str) -> str:
    """Returns a notebook's name for a cell's file, such as "Cell In[3]", or else the file."""
    ipython = sys.modules.get("IPython")
    shell = ipython and ipython.get_ipython()
    if not shell:
        return file
    return " ".join(shell.compile.format_code_name(file) or [file])


def traceback_of(frames: Iterable[tuple[str, int, str]]) -> str:
    """Formats a traceback from each frame's (file, line, function), with cells named as cells."""
    summaries = [
        (_display_name(file), line, name, linecache.getline(file, line).strip())
        for file, line, name in frames
    ]
    lines = "".join(traceback.StackSummary.from_list(summaries).format())
    return re.sub(r'File "(Cell In ?\[\d+\])"', r"\1", lines)


class Error(Exception):
    """The base of every error that passexplorer raises."""

    def _render_traceback_(self) -> list[str]:
        """Returns the lines that a notebook shows: the user's own frames, then the message."""
        lines = traceback_of(
            (frame.f_code.co_filename, line, frame.f_code.co_name)
            for frame, line in traceback.walk_tb(self.__traceback__)
            if not _INTERNAL.match(frame.f_globals.get("__name__", ""))
            and not linecache.getline(frame.f_code.co_filename, line).startswith(_CELL_MAGIC)
        ).splitlines()
        return [*lines, f"\x1b[31m{type(self).__name__}\x1b[0m: {self}"]


class InputError(Error):
    """A program cannot be read, does not compile, is not valid IR, or lacks what was asked for."""


class PipelineError(Error):
    """A pass, parameter, knob, flag, target or plugin is wrong."""


class RunError(Error):
    """LLVM crashed, stopped with a fatal error, broke the IR, or ran past a limit.

    `trace` holds every step that finished, and `trace.final` is the IR that the failing pass was
    given. It is None if the failure came before the pipeline started, or in later work such as
    a replay. `output` is all that the failing pass, or that later work, printed.
    """

    def __init__(self, message: str, trace: Trace | None = None, output: str = "") -> None:
        super().__init__(message)
        self.trace = trace
        self.output = output

    def __reduce__(self) -> tuple[type[RunError], tuple[object, ...]]:
        return type(self), (*self.args, self.trace, self.output)


def is_text(value: object) -> bool:
    """Returns whether a value is a string that LLVM can take: no NUL and no lone surrogate."""
    return isinstance(value, str) and not NOT_TEXT.search(value)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Returns " Did you mean ...?" with the nearest choices, or "" if none is near the word."""
    # One slip is a large share of a short word. In a long one, 0.6 offers words that only rhyme.
    cutoff = 0.6 if len(word) <= 4 else 0.72
    nearest = difflib.get_close_matches(word, set(choices), n=3, cutoff=cutoff)
    return f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
