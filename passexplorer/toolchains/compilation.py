"""One unit that a compiler compiles, as plain data; and what running its front end gives."""

from __future__ import annotations

import dataclasses
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from passexplorer.engine.loaded_files import LoadedFiles
from passexplorer.engine.overlay import OverlayEntry
from passexplorer.errors import InputError
from passexplorer.store.received import Received
from passexplorer.toolchains.diagnostics import compile_error

if TYPE_CHECKING:
    from passexplorer.toolchains.build import Build, Unit
    from passexplorer.toolchains.linked_unit import LinkedUnit
    from passexplorer.toolchains.toolchain import Compiler, SourceCompiler, Toolchain

STANDARD_INPUT = "-"
STOPS_BEFORE_THE_LINK = (
    "This is not the program's final code. With link-time optimisation (-flto, or lto in "
    "Cargo.toml), more passes run at the link, such as inlining across files and vectorising, and "
    "the code is made when the program is linked. This trace stops before the link. To go on "
    "through it, give px.record the command that links, and choose this file with file=."
)
# A source with a longer path than this is called by its file's name alone.
_LONGEST_TITLE = 40


@dataclass(frozen=True, kw_only=True)
class GivenCommand:
    """The command that a Compilation was made of, as its user or their build wrote it."""

    # The command on one line, and the folder that it was given in.
    text: str
    folder: str
    # The toolchain that recognised it, such as cargo's for a compilation by rustc.
    toolchain: Toolchain
    # The source that was chosen, if it compiles several.
    file: str | None
    # The `args` that it gave the compilation. Any that follow these were added later.
    args: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Compilation:
    """One run of a compiler on one source, with all that it takes to make that run again.

    It can be pickled. None of its words chooses the kind of output, or names a file to write.
    """

    toolchain: Compiler
    # The path of the compiler.
    program: str
    # Arguments that passexplorer adds. The user's `args` follow them, and so override them.
    defaults: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    # The working folder, and the NAME=value words before the command.
    folder: str
    environment: tuple[tuple[str, str], ...] = ()
    # Whether the user gave the whole command, with its compiler, and not only `args`.
    is_whole: bool = False
    command: GivenCommand | None = dataclasses.field(default=None, compare=False)

    language: str
    # The source file as the command names it, or STANDARD_INPUT.
    source: str
    # The source that is compiled, whatever that file now holds.
    text: bytes = dataclasses.field(default=b"", repr=False)
    # The files that a build's scripts would have written in the user's tree.
    generated_files: tuple[OverlayEntry, ...] = ()
    # The other files that the compiler read when it first ran. Each later run is shown the same.
    loaded_files: LoadedFiles | None = None
    # The compilation database that the command was taken from.
    listed_in: str = ""
    # Set if the source came from a saved trace or a log, and so may read none of the user's files.
    received: Received | None = None
    # For a crate of cargo's: the whole path of the root file of each crate that the user wrote.
    crate_roots: tuple[str, ...] = ()
    # The link that runs more passes on what this compiles, if the command has one.
    link: LinkedUnit | None = None
    # If it is a project's file that has no such link: that project's build, and its unit there.
    in_build: tuple[Build, Unit] | None = dataclasses.field(default=None, compare=False, repr=False)

    # `Compiler.examine` works out the next five from the above, and so does running the front end.
    # The compiler's name and release, such as "clang 22.1.0".
    version: str = ""
    # The major version of the compiler's LLVM, or 0 if that is not known.
    llvm_major: int = 0
    # The pipeline that the compiler builds, such as "default<O2>"; or "" if that is not known. With
    # a link it is both, as in "thinlto-pre-link<O2>,thinlto<O2>".
    pipeline: str = ""
    # If a precompiled header is used: the headers to include in order to do without it.
    included_headers: tuple[str, ...] = ()
    # The value that the compiler gives each switch of `Tuning`, for those where that is known.
    knob_values: tuple[tuple[str, bool], ...] = ()

    # What was assumed, replaced or left out of the user's command, in sentences for the user.
    notes: tuple[str, ...] = ()

    @property
    def words(self) -> tuple[str, ...]:
        """The program and all its arguments, without the source."""
        return self.program, *self.defaults, *self.args

    @property
    def program_name(self) -> str:
        """The name of the compiler's file, such as clang-19."""
        return Path(self.program).name

    @property
    def path(self) -> Path | None:
        """The source file; None if the source is given on standard input."""
        return None if self.source == STANDARD_INPUT else Path(self.folder, self.source)

    @property
    def title(self) -> str:
        """What to call the source in a heading or a message."""
        return self.toolchain.title_of(self)

    @property
    def source_name(self) -> str:
        """The source's path as the command has it, or only its file's name if the path is long."""
        name = Path(self.source).name if len(self.source) > _LONGEST_TITLE else self.source
        return os.fsencode(name).decode(errors="replace")

    @property
    def source_text(self) -> str:
        """The source as text to show; "" if it is binary, as bitcode is."""
        return "" if b"\0" in self.text else self.text.decode("utf-8-sig", "replace")

    @property
    def goes_through_link(self) -> bool:
        """Whether its pipeline ends in a link's: that of `link`, or a distributed link's."""
        return self.pipeline.rpartition(",")[2].startswith(("thinlto<", "lto<"))

    @property
    def starts_at_link(self) -> bool:
        """Whether it is bitcode that has been compiled, so that only a link's passes are left."""
        return self.pipeline.startswith(("thinlto<", "lto<"))

    @property
    def stops_before_link(self) -> bool:
        """Whether it only prepares its file for link-time optimisation."""
        return "pre-link" in self.pipeline and not self.goes_through_link

    def file_digests(self) -> dict[str, str]:
        """Return a digest, by path, of the source and of each file that the first run read.

        The digests are of the files as they were loaded. Until the compiler has run, only the
        source is known.
        """
        digests = self.loaded_files.digests() if self.loaded_files else {}
        source_path = os.path.normpath(self.path) if self.path else STANDARD_INPUT
        return digests | {source_path: hashlib.sha256(self.text).hexdigest()}

    def replace(self, **changes: Any) -> Self:
        """Return a copy in which some fields have other values."""
        return dataclasses.replace(self, **changes)

    def with_notes(self, *notes: str) -> Compilation:
        """Return a copy with more notes after its own."""
        return self.replace(notes=(*self.notes, *notes))

    def is_text_on_disk(self) -> bool:
        """Whether the source file really holds `text` now."""
        try:
            return bool(self.path and self.path.is_file() and self.path.read_bytes() == self.text)
        except OSError:
            return False

    def is_text_read_from_file(self) -> bool:
        """Whether the compiler gets `text` by opening the source file, on disk or in an overlay."""
        has_overlay = bool(self.path and self.loaded_files and self.loaded_files.is_watched)
        return has_overlay or self.is_text_on_disk()

    def error(self, printed: str) -> InputError:
        """Return the error to raise if the compiler fails, and prints this."""
        source = self.source if self.path else "the source"
        return compile_error(self.toolchain.name, source, printed)


@dataclass(frozen=True, kw_only=True)
class FrontEndOutput:
    """What a compiler's front end gave besides the IR: all it takes to go on to the passes."""

    compiler: SourceCompiler
    compilation: Compilation
    # The module in the form of native/driver/SavedModule.h. It is empty if the IR `is_edited`, or
    # there is a `fallback_reason`.
    saved_module: bytes = dataclasses.field(repr=False)
    # The command that compiles an empty source in the same way, with our plugin loaded. It is empty
    # if there is a `fallback_reason`.
    host_words: tuple[str, ...]
    # Why this compiler cannot run its passes with our plugin; "" if it can.
    fallback_reason: str
    # The options of opt and llc that come closest to the compiler's arguments.
    llvm_flags: tuple[str, ...]
    # What the user should know about this run of the front end.
    notes: tuple[str, ...]
    # The folders where the compiler looks for system headers.
    system_folders: tuple[str, ...] = ()
    # The functions that the compiler makes of the source in other modules than this one.
    symbols_elsewhere: tuple[str, ...] = dataclasses.field(default=(), repr=False)
    # A checksum of the IR that the front end made.
    ir_checksum: int = 0
    # Whether the IR has been changed since the front end made it.
    is_edited: bool = False
    # What the front end printed, which has its warnings.
    printed: str = dataclasses.field(default="", repr=False, compare=False)

    @property
    def pipeline(self) -> str:
        """The pipeline that the compiler builds for this compilation, such as "default<O2>"."""
        return self.compilation.pipeline

    def replace(self, **changes: Any) -> FrontEndOutput:
        """Return a copy in which some fields have other values."""
        return dataclasses.replace(self, **changes)

    def differs_from_object(self) -> bool:
        """For a compilation that `starts_at_link`: whether the link would read other IR."""
        compilation = self.compilation
        if compilation.link and compilation.link.prebuilt:
            return self.is_edited or compilation.text != compilation.link.prebuilt.bitcode
        return self.is_edited or not compilation.is_text_on_disk()

    def for_edited_ir(self) -> FrontEndOutput:
        """Return a copy to go with IR that is no longer what the front end made."""
        return self.replace(saved_module=b"", is_edited=True)
