"""The toolchain for Julia, which compiles a program as it runs it."""

import contextlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.engine.overlay import View
from passexplorer.errors import InputError
from passexplorer.support import files
from passexplorer.toolchains.command_line import CommandLine, with_program_path
from passexplorer.toolchains.compilation import STANDARD_INPUT, Compilation
from passexplorer.toolchains.options import without_dump_options
from passexplorer.toolchains.toolchain import Compiler, Stage

_LLVM_OPTIONS_VARIABLE = "JULIA_LLVM_ARGS"
_LEVEL_OPTION = re.compile(r"-O\d?|--optimize(=\d)?")
_NOTE_ON_RUNNING = (
    "Julia ran the program, and this is what it compiled for that. Any files that the program "
    "wrote were not kept."
)


def _variable(compilation: Compilation, name: str) -> str:
    """Return the value that Julia sees for an environment variable, or ""."""
    return dict(compilation.environment).get(name, os.environ.get(name, ""))


def _folder_of_compiled_packages(compilation: Compilation) -> Path:
    """Return the folder where Julia keeps precompiled packages, and make it if it is missing."""
    first_depot = _variable(compilation, "JULIA_DEPOT_PATH").partition(":")[0] or "~/.julia"
    folder = Path(compilation.folder, files.with_home(first_depot), "compiled")
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


class Julia(Compiler):
    """julia. Its passes can be watched only through a log, and its `args` name its program."""

    name = "julia"
    program_names = ("julia",)
    compiles_source = False
    is_jit = True

    def recognises(self, command: CommandLine) -> bool:
        """Whether the program is called julia, perhaps with a version."""
        return bool(re.fullmatch(r"julia(-?[\d.]+)?", command.program_name))

    def compilation_for(self, command: CommandLine, limits: Limits) -> Compilation:
        """Return the whole run of the command's program, as one compilation with no source file."""
        process = with_program_path(command.single_process())
        if command.file:
            raise InputError("file chooses among a build's sources, and julia runs one program.")
        compilation = Compilation(
            toolchain=self,
            program=process.words[0],
            args=process.words[1:],
            folder=process.folder,
            environment=process.environment,
            is_whole=True,
            language="llvm",
            source=STANDARD_INPUT,
        )
        return self.examine(compilation, limits)

    def examine(self, compilation: Compilation, limits: Limits) -> Compilation:
        """Return a copy whose version is the program's name. Julia is too slow to start to ask."""
        del limits
        return compilation.replace(version=compilation.program_name)

    def title_of(self, compilation: Compilation) -> str:
        """Return the name of the first script in the command, or "Julia code"."""
        return next((word for word in compilation.args if word.endswith(".jl")), "Julia code")

    def with_arguments(self, compilation: Compilation, args: Sequence[str]) -> Compilation:
        """Return a copy with more arguments before its own, since later ones are the script's."""
        return compilation.replace(args=(*args, *compilation.args))

    def at_level(self, compilation: Compilation, level: str) -> Compilation:
        """Return a copy with another -O in the place of its own."""
        kept = [word for word in compilation.args if not _LEVEL_OPTION.fullmatch(word)]
        return compilation.replace(args=(f"-{level}", *kept))

    def reading_standard_input(self, compilation: Compilation) -> Compilation:
        """Return the compilation as it is, since it has no source file."""
        return compilation

    def prepare_for_log(self, compilation: Compilation) -> Compilation:
        """Return a copy with notes on running the program, and on the user's dump options."""
        _, notes = without_dump_options(_variable(compilation, _LLVM_OPTIONS_VARIABLE).split())
        return compilation.with_notes(*notes, _NOTE_ON_RUNNING)

    def log_process(
        self, compilation: Compilation, llvm_options: Sequence[str], stage: Stage, output: str
    ) -> Process:
        """Return the process that runs the program, with the options in JULIA_LLVM_ARGS."""
        del output
        kept, _ = without_dump_options(_variable(compilation, _LLVM_OPTIONS_VARIABLE).split())
        variable = (_LLVM_OPTIONS_VARIABLE, " ".join([*kept, *llvm_options]))
        # Julia loads the packages that it precompiles as libraries, so those files must be real.
        view = View(writable=(str(_folder_of_compiled_packages(compilation)),))
        process = self.plain_process(compilation, stage)
        return process._replace(environment=(*process.environment, variable), view=view)

    def plain_process(self, compilation: Compilation, stage: Stage) -> Process:
        """Return the user's own command, which prints neither assembly nor IR."""
        del stage
        return Process(compilation.words, compilation.folder, compilation.environment)
