"""The user's version of a program's source, and compiling it."""

import functools
from dataclasses import dataclass, field

from passexplorer.programs import editing
from passexplorer.programs.program import Program


@dataclass(frozen=True)
class Edit:
    """The user's version of a program's source. It need not compile."""

    original: Program
    # The bytes that are compiled, and that *Save* writes.
    text: bytes
    language: str
    # An edit that *Try it* made comes compiled, with the headers of the run that it is about.
    program: Program | None = field(default=None, compare=False)
    # That program's, by which two such edits are compared.
    ir: str = field(default="", repr=False)

    @property
    def source(self) -> str:
        """As a Program's."""
        return self.text.decode("utf-8-sig", "replace")


@functools.lru_cache(2)
def compiled(edit: Edit) -> Program:
    """The program of an edit. It may be slow, and may raise `InputError`."""
    if edit.program:
        return edit.program
    return editing.edited(edit.original, edit.text, edit.language, reads_current_files=True)


def reloaded(chosen: Program | Edit) -> Program | Edit:
    """One that is compiled again, from its files as they are now, unless they have not changed."""
    compiled.cache_clear()
    if isinstance(chosen, Program):
        return editing.reloaded(chosen)
    fresh = Edit(chosen.original, chosen.text, chosen.language)
    return chosen if chosen.program and compiled(fresh).ir == chosen.ir else fresh
