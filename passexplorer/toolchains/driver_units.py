"""The units of a C or C++ build: those that clang compiles, and those of other programs."""

import dataclasses
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.support import shell
from passexplorer.toolchains import driver_words, drivers
from passexplorer.toolchains.build import Unit
from passexplorer.toolchains.command_line import with_program_path
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.options import without_options

# The options that write a list of the headers, or the like, beside the object.
_SIDE_FILES = ("-MM?D", "-MP", "-M[FTQJ].+", "-Wp,-M.*")
_SIDE_FILES_WITH_VALUES = ("-MF", "-MT", "-MQ", "-MJ", "--serialize-diagnostics")


@dataclass(frozen=True, kw_only=True)
class DriverUnit(Unit):
    """A source that a command for clang or GCC compiles. clang runs in GCC's place."""

    # The program as the command names it, and the options that bear on this source.
    driver: str
    options: tuple[str, ...]
    # The source as the command names it, after the -x that it needs if it needs one.
    source_words: tuple[str, ...]
    # Its language, as -x names it.
    language: str
    folder: str
    environment: tuple[tuple[str, str], ...] = ()
    # The compilation database that it was taken from.
    listed_in: str = ""

    @property
    def has_lto(self) -> bool:
        """Whether its object holds bitcode, of which the linker makes the code."""
        return driver_words.asks_for_lto(self.options)

    def _command(self) -> Process:
        """Return its command without an output, with the program as the build names it."""
        words = (self.driver, *self.options, "-c", *self.source_words)
        return Process(words, self.folder, self.environment)

    def _require_source(self) -> None:
        """Raise `InputError` if its source is missing, which a generated one is until a build."""
        if os.path.lexists(self.source):
            return
        advice = ""
        if self.listed_in:
            advice = " If the build generates it, run the build first; if not, configure it again."
        raise InputError(f"There is no file {self.source}.{advice}")

    def notes(self, limits: Limits) -> tuple[str, ...]:
        """Return what the user should know about its command, such as that it names GCC."""
        return drivers.driver_for(self._command(), limits).notes

    def compilation(self, limits: Limits) -> Compilation:
        """Return its compilation, as `px.record` of its command would make it."""
        if self.listed_in:
            self._require_source()
        toolchain = drivers.toolchain_of(self.driver)
        assert toolchain
        line = drivers.command_line_of(self._command())
        variables = [f"{name}={shell.quoted([value])}" for name, value in self.environment]
        text = " ".join([*variables, shell.quoted(self._command().words)])
        compilation = toolchain.compilation_with_command(line, text, limits)
        return compilation.replace(listed_in=self.listed_in)

    def replace(self, *, args: Sequence[str] = (), compiler: str | None = None) -> "DriverUnit":
        """Return a copy with more arguments, which override its own, or with another compiler."""
        change = drivers.change_of_compile(self._command(), self.language, args, compiler)
        kept = [word for word in self.options if word not in change.left_out]
        options = (*change.before, *kept, *change.after)
        return dataclasses.replace(self, driver=change.program, options=options)

    def with_ir(self, path: Path) -> "DriverUnit":
        """Return a copy that compiles a file of IR in the place of its source, with its flags."""
        source_words = ("-x", "ir", str(path))
        return dataclasses.replace(self, source=str(path), source_words=source_words, language="ir")

    def process(self, output: str, limits: Limits, args: Sequence[str] = ()) -> Process:
        """Return the process that compiles it as the real build does, and writes to `output`."""
        self._require_source()
        process = drivers.compiling_process(self._command(), limits)
        words = without_options(process.words, _SIDE_FILES, _SIDE_FILES_WITH_VALUES)
        words += [*args, drivers.IGNORE_UNUSED_ARGUMENTS, "-o", output]
        return process._replace(words=tuple(words))


@dataclass(frozen=True, kw_only=True)
class ForeignUnit(Unit):
    """A source that a program other than clang or GCC compiles, such as nasm or gfortran."""

    # Its command, without `-o`.
    command: Process

    def compilation(self, limits: Limits) -> Compilation:
        """Raise `InputError`, since there are no passes to watch."""
        del limits
        program = Path(self.command.words[0]).name
        raise InputError(f"{self.name} is compiled by {program}, which cannot be recorded.")

    def replace(self, *, args: Sequence[str] = (), compiler: str | None = None) -> "ForeignUnit":
        """Return the unit itself, since the arguments are for another compiler."""
        del args, compiler
        return self

    def process(self, output: str, limits: Limits, args: Sequence[str] = ()) -> Process:
        """Return its own command, made to write to `output`. `args` are for another compiler."""
        del limits, args
        process = with_program_path(self.command)
        return process._replace(words=(*process.words, "-o", output))


def goes_through_passes(unit: Unit) -> bool:
    """Whether clang runs LLVM's passes on a unit, as it does not on assembly."""
    return isinstance(unit, DriverUnit) and not re.match("assembler|f77|f95", unit.language)
