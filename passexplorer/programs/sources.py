"""Programs made of source code, by the user's compilers."""

import functools
import re
from pathlib import Path

from passexplorer.engine.limits import Limits
from passexplorer.programs.program import Origin, Program
from passexplorer.toolchains import clang, rustc
from passexplorer.toolchains.commands import STANDARD_INPUT, Build, Command
from passexplorer.toolchains.front_end import compiler_of, run_front_end

EXTENSIONS = {
    **dict.fromkeys((".c", ".h", ".i"), "c"),
    **dict.fromkeys((".cpp", ".cc", ".cxx", ".c++", ".cp", ".C", ".hpp", ".hh", ".ii"), "c++"),
    ".m": "objective-c",
    **dict.fromkeys((".mm", ".M"), "objective-c++"),
    ".cu": "cuda",
    ".hip": "hip",
    ".rs": "rust",
}
LANGUAGES = ("llvm", "mir", *dict.fromkeys(EXTENSIONS.values()))


def program_of(
    command: Command,
    text: bytes,
    name: str,
    limits: Limits,
    origin: Origin,
    first: Build | None = None,
) -> Program:
    """Run a command's front end on a source.

    A command that comes from a Build reads the headers as they were when that was made. Give that
    Build as `first`, to be refused where this cannot be done.
    """
    ir, build = run_front_end(command, text, limits, origin.received, first)
    return Program(
        ir,
        name,
        command.language,
        text.decode("utf-8-sig", "replace"),
        limits,
        origin._replace(build=build),
        # What our own LLVM's version printed needs no checking.
        will_be_run=bool(build.saved),
    )


def compiled(text: bytes, name: str, language: str, limits: Limits, origin: Origin) -> Program:
    """The program of a file's contents, or of source text, with the default compiler."""
    # A leading - or @ would make the name an option.
    source = re.sub(r"^(?=[-@])", "./", str(origin.path)) if origin.path else STANDARD_INPUT
    try:
        folder = str(Path.cwd())
    except FileNotFoundError:
        folder = ""
    if language == "rust":
        command = rustc.command_for(source, text, origin.args, folder)
    else:
        command = clang.command_for(language, source, origin.args, folder)
    return program_of(command, text, name, limits, origin)


@functools.lru_cache(12)
def at_level(program: Program, level: str, limits: Limits) -> Program:
    """A program of source as its compiler makes it for default<level>."""
    origin = program.origin
    assert origin.build
    command = compiler_of(origin.build.command).at_level(origin.build, level)
    other = program_of(command, origin.build.text, program.name, limits, origin, origin.build)
    # Whoever asks px.load for -O0 and then runs other passes wants that IR, optnone and all.
    wants_o0 = origin.build.pipeline.endswith("<O0>") and not origin.build.command.is_whole
    if not (origin.build.is_edited or wants_o0):
        return other
    build = other.origin.build
    assert build
    kept = origin._replace(build=build.replace(saved=b"", is_edited=True))
    return Program(program.llvm_input, program.name, program.language, program.source, limits, kept)
