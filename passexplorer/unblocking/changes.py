"""A change that a programmer could make, and making it to a program and its settings."""

import functools
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Self, TypeVar

from passexplorer.pipeline.settings import Settings
from passexplorer.programs import editing
from passexplorer.programs.loading import recompiled
from passexplorer.programs.merging import Splice, spliced
from passexplorer.programs.numba import Kernel
from passexplorer.programs.program import Program, with_ir_edited
from passexplorer.running.run import trace_of
from passexplorer.trace.trace import Trace

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Change:
    """One change, in words and as what it does to a run's inputs.

    Two are the same if their words are, and they are about the same function.
    """

    words: str
    assumes: str
    function: str = ""
    args: tuple[str, ...] = field(default=(), compare=False)
    source: tuple[Splice, ...] = field(default=(), compare=False)
    kernel: Callable[[Kernel], Kernel] | None = field(default=None, compare=False)
    ir: Callable[[str], str] | None = field(default=None, compare=False)
    settings: Callable[[Settings], Settings] | None = field(default=None, compare=False)


def _then(value: _Value, change: Callable[[_Value], _Value]) -> _Value:
    return change(value)


def changed_source(changes: Collection[Change], program: Program) -> bytes:
    """A program's source with the edits of these changes."""
    edits = [edit for change in changes for edit in change.source]
    return spliced(editing.source_bytes(program), edits)


def apply_changes(
    changes: Collection[Change],
    program: Program,
    settings: Settings,
    *,
    will_be_run: bool = False,
    source: bytes | None = None,
) -> tuple[Program, Settings]:
    """The inputs of a run with these changes. It may take a compiler.

    The headers are those that the program was loaded with. But a `source` is the file's present
    text with the changes' edits, and so is compiled with the present headers.
    """
    args = [word for change in changes for word in change.args]
    if source is not None:
        program = editing.edited(program, source, program.language, *args, reads_current_files=True)
    elif args or any(change.source for change in changes):
        program = editing.edited(program, changed_source(changes, program), program.language, *args)
    if options := [change.kernel for change in changes if change.kernel]:
        program = recompiled(program, lambda kernel: functools.reduce(_then, options, kernel))
    if in_ir := [change.ir for change in changes if change.ir]:
        program = with_ir_edited(
            program, lambda ir: functools.reduce(_then, in_ir, ir), will_be_run=will_be_run
        )
    return program, functools.reduce(_then, (c.settings for c in changes if c.settings), settings)


def has_effect(change: Change, program: Program) -> bool:
    """False for an edit to the IR that finds nothing to edit, such as fast maths on integers."""
    return not change.ir or change.ir(program.printed_ir) != program.printed_ir


class RunnableChange(str):
    """The text in `unblock`'s `change` column. A pickle of it has only the text."""

    __slots__ = ("_changes", "_program", "_settings")
    _changes: tuple[Change, ...]
    _program: Program
    _settings: Settings

    def __new__(cls, changes: tuple[Change, ...], program: Program, settings: Settings) -> Self:
        """The words of some changes that go together, with the inputs to make them to."""
        text = super().__new__(cls, " and ".join(change.words for change in changes))
        text._changes, text._program, text._settings = changes, program, settings
        return text

    def run(self) -> Trace:
        """Run the program with this change made, and with the trace's other settings.

        No step is switched off, and no file is written. Raises as `px.run` does.
        """
        return trace_of(*apply_changes(self._changes, self._program, self._settings))

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self
