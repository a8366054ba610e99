"""A compiler's command for one source file, and what running its front end gives."""

import dataclasses
import itertools
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from passexplorer.engine.loaded_files import LoadedFiles
from passexplorer.engine.overlay import OverlayEntry
from passexplorer.errors import InputError

LLVM_MAJOR = 22
STANDARD_INPUT = "-"
STOPS_BEFORE_THE_LINK = (
    "This is not the program's final code. With link-time optimisation (-flto, or lto in "
    "Cargo.toml), more passes run at the link, such as inlining across files and vectorising, and "
    "the code is made when the program is linked. This trace stops before the link."
)
# How much of a compiler's messages an error quotes.
MOST_PRINTED = 20_000
# What follows one of these options of clang's is its value, whatever it looks like.
_TAKES_ANY_WORD = re.compile(r"-X[\w=-]+|-mllvm|-[DIU]|-include|-imacros|-main-file-name")


@dataclass(frozen=True)
class Command:
    """It has no word that chooses the output or names a file to write."""

    program: str
    language: str
    # Ours, which the user's `args` follow, and so override.
    defaults: tuple[str, ...]
    args: tuple[str, ...]
    source: str  # as the command names it
    folder: str
    environment: tuple[tuple[str, str], ...] = ()
    # Whether the user gave all of it, and not only `args`.
    is_whole: bool = False
    # What a crate's build scripts would have written in the user's tree.
    generated_files: tuple[OverlayEntry, ...] = ()
    # What the command read when it first ran. It reads the same each time that it runs again.
    loaded_files: LoadedFiles | None = None

    @property
    def compiler(self) -> str:
        """What to call it in a sentence."""
        return "rustc" if self.language == "rust" else "clang"

    @property
    def words(self) -> tuple[str, ...]:
        """All but the source."""
        return self.program, *self.defaults, *self.args

    @property
    def path(self) -> Path | None:
        """The source file."""
        return None if self.source == STANDARD_INPUT else Path(self.folder, self.source)

    def replace(self, **changes: Any) -> "Command":
        """A copy with other values."""
        return dataclasses.replace(self, **changes)

    def reading_current_files(self) -> "Command":
        """A copy that reads its headers as they are now, and not as they were loaded."""
        return self.replace(loaded_files=None)

    def reading_standard_input(self) -> "Command":
        """A copy that is given its source, and still finds the headers or modules beside it."""
        if self.path is None:
            return self
        if self.compiler == "clang":
            beside = ("-x", self.language, f"-iquote{self.path.parent}")
            return self.replace(args=(*self.args, *beside), source=STANDARD_INPUT)
        is_named = any(word.startswith("--crate-name") for word in self.words)
        name = [f"--crate-name={self.path.stem.replace('-', '_')}"] * (not is_named)
        folder = str(self.path.parent) if os.path.isdir(self.path.parent) else self.folder  # noqa: PTH112
        return self.replace(args=(*self.args, *name), source=STANDARD_INPUT, folder=folder)

    def is_on_disk(self, text: bytes) -> bool:
        """Whether the source file holds this text."""
        try:
            return bool(self.path and self.path.is_file() and self.path.read_bytes() == text)
        except OSError:
            return False

    def finds_in_file(self, text: bytes) -> bool:
        """Whether the compiler, as we run it, reads this text from the source file."""
        is_shown_the_text = bool(self.path and self.loaded_files and self.loaded_files.is_watched)
        return is_shown_the_text or self.is_on_disk(text)

    def failure(self, printed: str) -> InputError:
        """The error for a compile that failed."""
        return refusal(self.compiler, self.source if self.path else "the source", printed)


@dataclass(frozen=True)
class Build:
    """What it takes to have the compiler run its own passes on the module that it made."""

    command: Command
    text: bytes  # the source
    # The named pipeline that the compiler builds for this command.
    pipeline: str
    # The module, as native/driver/SavedModule.h has it, unless it `is_edited` or cannot be hosted.
    saved: bytes
    # The same compile of an empty source, with our plugin. Empty if there is an `obstacle`.
    host: tuple[str, ...]
    obstacle: str
    # The options of opt and llc that say what they can of the command.
    llvm_flags: tuple[str, ...]
    notes: tuple[str, ...]
    is_edited: bool = False
    # Where the compiler looks for system headers.
    system_folders: tuple[str, ...] = ()
    # The compiler's name and release, such as "clang 22.1.0".
    version: str = ""
    # If the command uses a precompiled header: what -include must name to do without it.
    included_headers: tuple[str, ...] = ()
    # A checksum of the IR that the front end made.
    ir_digest: int = 0

    def replace(self, **changes: Any) -> "Build":
        """A copy with other values."""
        return dataclasses.replace(self, **changes)


def refusal(compiler: str, what: str, printed: str) -> InputError:
    """The error for a compile that failed, with the start of what the compiler printed."""
    words = printed.strip()
    rest = len(words) - MOST_PRINTED
    more = f"\n({rest:,} more characters)" if rest > 0 else ""
    return InputError(f"{compiler} could not compile {what}:\n{words[:MOST_PRINTED]}{more}")


def cache_folder() -> Path:
    """Ours, which native/find_llvm.py uses too."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "passexplorer")


def find_program(names: Iterable[str]) -> str | None:
    """The first that is beside Python, on PATH, or where find_llvm.py or Homebrew puts LLVM."""
    fetched = cache_folder() / f"llvm-{LLVM_MAJOR}/bin"
    # Homebrew keeps LLVM off PATH.
    brews = filter(None, (os.environ.get("HOMEBREW_PREFIX"), "/opt/homebrew", "/usr/local"))
    kegs = [f"{brew}/opt/{name}/bin" for brew in brews for name in (f"llvm@{LLVM_MAJOR}", "llvm")]
    folders = [Path(sys.executable).parent, *os.get_exec_path(), fetched, *kegs]
    path = os.pathsep.join(map(str, folders))
    return next(filter(None, (shutil.which(name, path=path) for name in names)), None)


def default_compiler(variable: str, names: Sequence[str], advice: str) -> str:
    """The one that an environment variable names, or else the first of `names` that is found."""
    if chosen := os.environ.get(variable):
        if found := shutil.which(chosen):
            return str(Path(found).absolute())
        raise InputError(f"{variable} is {chosen!r}, which is not a program.")
    if found := find_program(names):
        return found
    raise InputError(
        f"Compiling this needs {names[-1]}, which was not found. {advice}, or name it in "
        f"{variable}."
    )


def obstacle_of_version(command: Command, major: int) -> str:
    """Why a compiler on this LLVM cannot run its own passes for us. Refuses one that is too new."""
    if major > LLVM_MAJOR:
        raise InputError(
            f"{command.program} is built on LLVM {major}, which is too new: passexplorer reads "
            f"the IR of LLVM {LLVM_MAJOR} and older. Use a {command.compiler} on LLVM "
            f"{LLVM_MAJOR}, or give this one's whole command to px.record."
        )
    return f"{command.program} is built on LLVM {major}" if major < LLVM_MAJOR else ""


def obstacle_of_plugin(command: Command, printed: str) -> str:
    """The reason to give for a compiler that ran, but never called our plugin."""
    first_line = next(iter(printed.strip().splitlines()), "it never ran it")
    return f"{command.program} cannot load our recorder ({first_line[:300]})"


def values_of(words: Sequence[str], option: str) -> list[str]:
    """The word after each use of an option."""
    return [value for word, value in itertools.pairwise(words) if word == option]


def without(
    words: Iterable[str], alone: Sequence[str] = (), with_value: Sequence[str] = ()
) -> Iterator[str]:
    """The words but for some options. `alone` has patterns for those that are one word."""
    is_dropped = re.compile("|".join(alone)).fullmatch
    remaining = iter(words)
    for word in remaining:
        if word in with_value:
            next(remaining, None)
        elif _TAKES_ANY_WORD.fullmatch(word):
            yield from (word, *itertools.islice(remaining, 1))
        elif not (alone and is_dropped(word)):
            yield word
