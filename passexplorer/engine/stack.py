"""Reads the stack that native/driver/CrashStack.h writes at a crash, and formats it."""

import functools
import itertools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine import elf
from passexplorer.support.markup import counted

MOST_LINES = 40
# The most frames that one turn of a recursion may have, for it to be shown only once.
_LONGEST_CYCLE = 12
_MOST_ALIASES = 3
# How many of the innermost frames tell one crash from another.
# How the names of our hooks start. They only pass a call on, and LLVM's own programs lack them.
_HOOK = "__wrap_"
_NEAR_FRAMES = 4
_OVERFLOW_DEPTH = 1000
_MARK = b"\0stack\n"
_FRAME = re.compile(rb"^([0-9a-f]{16}) (.*)\n", re.MULTILINE)
_END = re.compile(rb"^end ([0-9a-f]{16})$", re.MULTILINE)

Demangler = Callable[[list[str]], list[str]]


class StackFrame(NamedTuple):
    """A stack frame, as an offset in a file's code or, if there is no path, as an address."""

    path: str
    offset: int


def _label(frame: StackFrame, names: list[str]) -> str:
    """The text for one frame: its function's names, or else its file and offset."""
    if not names:
        return f"{Path(frame.path).name}+{frame.offset:#x}" if frame.path else f"{frame.offset:#x}"
    # A linker may fold functions with the same code into one.
    rest = len(names) - _MOST_ALIASES
    shown = names[:_MOST_ALIASES]
    if rest > 0:
        shown.append(counted(rest, "other"))
    return " or ".join(shown)


def names_of(frames: Sequence[StackFrame], demangle: Demangler) -> list[list[str]]:
    """The demangled names of each frame's function. A frame with no symbol has none."""
    symbols = {
        path: elf.symbols_at(path, {frame.offset for frame in frames if frame.path == path})
        for path in {frame.path for frame in frames if frame.path}
    }
    mangled = [symbols.get(path, {}).get(offset, []) for path, offset in frames]
    distinct = sorted({name for aliases in mangled for name in aliases})
    plain = dict(zip(distinct, demangle(distinct), strict=True))
    return [sorted({plain[name] for name in aliases}) for aliases in mangled]


def _function_at(frame: StackFrame) -> tuple[str, ...]:
    """The symbols of a frame's function, or its file and offset if it has none."""
    symbols = elf.symbols_at(frame.path, [frame.offset]).get(frame.offset)
    return tuple(sorted(set(symbols or [_label(frame, [])])))


def _recursion(labels: list[str], at: int) -> tuple[int, int]:
    """The length and count of a cycle that starts at `at` and repeats 3 times, or else (1, 1)."""
    for length in range(1, _LONGEST_CYCLE + 1):
        cycle, times = labels[at : at + length], 1
        while labels[at + times * length : at + (times + 1) * length] == cycle:
            times += 1
        if times >= 3:
            return length, times
    return 1, 1


def _lines(labels: list[str]) -> Iterator[tuple[str, int]]:
    """Yield each line of a stack's text, with the number of frames covered so far."""
    at = 0
    while at < len(labels):
        length, times = _recursion(labels, at)
        for number in range(at, at + length):
            yield f"#{number} {labels[number]}", number + 1
        end = at + length * times
        if times > 1:
            again = f"repeat the last {counted(length, 'frame')}"
            yield f"#{at + length} to #{end - 1} {again}", end
        at = end


@dataclass(frozen=True)
class Stack:
    """The innermost frames, from the one that crashed outward."""

    frames: tuple[StackFrame, ...]
    depth: int | None  # how many there were; None if the stack was too damaged to tell
    demangle: Demangler

    @functools.cached_property
    def names(self) -> list[list[str]]:
        """The demangled names of each frame's function, looked up once."""
        return names_of(self.frames, self.demangle)

    @property
    def innermost_functions(self) -> list[tuple[str, ...]]:
        """The symbols of the function that crashed and its nearest callers, outside libc.

        The list is empty for a stack overflow, which may end in any function.
        """
        outside_libc = [
            frame for frame in self.frames if not Path(frame.path).name.startswith("libc.")
        ]
        if (self.depth or 0) > _OVERFLOW_DEPTH:
            return []
        functions = map(_function_at, outside_libc)
        without_hooks = (symbols for symbols in functions if not symbols[0].startswith(_HOOK))
        return list(itertools.islice(without_hooks, _NEAR_FRAMES))

    @functools.cached_property
    def text(self) -> str:
        """A heading and a line for each frame, up to LLVM's outermost."""
        all_labels = list(map(_label, self.frames, self.names))
        labels = [label for label in all_labels if not label.startswith(_HOOK)]
        of_llvm = [n for n, label in enumerate(labels) if label.startswith("llvm::")]
        is_whole = self.depth == len(all_labels)
        shown = list(_lines(labels[: of_llvm[-1] + 1] if of_llvm and is_whole else labels))
        del shown[MOST_LINES:]
        lines = [line for line, _ in shown]
        covered = shown[-1][1] if shown else 0
        covered += len(all_labels) - len(labels)
        if self.depth is None:
            lines.append(
                "(Any frames beyond are left out: the stack could not be read to its end.)"
            )
        elif self.depth > covered:
            lines.append(f"({counted(self.depth - covered, 'outer frame')} left out.)")
        return "\n  ".join(["Stack, innermost first:", *lines])


def split_output(output: bytes, demangle: Demangler) -> tuple[bytes, Stack | None]:
    """What a job printed before it crashed, and its stack if it wrote one."""
    printed, mark, written = output.rpartition(_MARK)
    if not mark:
        return output, None
    frames = (
        StackFrame(os.fsdecode(path), int(offset, 16)) for offset, path in _FRAME.findall(written)
    )
    end = _END.search(written)
    return printed, Stack(tuple(frames), int(end[1], 16) if end else None, demangle)
