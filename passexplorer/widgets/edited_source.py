"""The user's edited version of a program's source, and compiling it."""

import functools
from dataclasses import dataclass, field

from passexplorer.programs import editing
from passexplorer.programs.program import Program


@dataclass(frozen=True)
class EditedSource:
    """The user's version of a program's source. It need not compile."""

    original: Program
    # The bytes that are compiled, and that *Save* writes.
    text: bytes
    language: str
    # An edit that *Try it* made comes compiled, with the headers of the run that it is about.
    program: Program | None = field(default=None, compare=False)
    # The IR of that program, by which two such edits are compared.
    ir: str = field(default="", repr=False)

    @property
    def source(self) -> str:
        """The edited source as text, with any bytes that are not UTF-8 replaced."""
        return self.text.decode("utf-8-sig", "replace")


@functools.lru_cache(2)
def compile_edit(edit: EditedSource) -> Program:
    """Compile an edit, unless it came compiled. Raises `InputError` if it does not compile."""
    if edit.program:
        return edit.program
    return editing.with_source_edited(
        edit.original, edit.text, edit.language, reads_current_files=True
    )


def read_again(version: Program | EditedSource) -> Program | EditedSource:
    """The version to run with its files as they are now: the same one, if none has changed."""
    compile_edit.cache_clear()
    if isinstance(version, Program):
        return editing.reload_program(version)
    uncompiled = EditedSource(version.original, version.text, version.language)
    if version.program and compile_edit(uncompiled).ir == version.ir:
        return version
    return uncompiled
