"""The user's version of a program's source, and compiling it."""

import functools
from dataclasses import dataclass

from passexplorer.inputs import editing
from passexplorer.inputs.program import Program


@dataclass(frozen=True)
class Edit:
    """The user's version of a program's source. It need not compile."""

    original: Program
    source: str
    language: str


@functools.lru_cache(2)
def compiled(edit: Edit) -> Program:
    """The program of an edit. It may be slow, and may raise `InputError`."""
    return editing.edited(edit.original, edit.source, edit.language)


def reloaded(chosen: Program | Edit) -> Program | Edit:
    """One that is compiled again, from its files as they are now."""
    compiled.cache_clear()
    return editing.reloaded(chosen) if isinstance(chosen, Program) else chosen
