"""Makes a Program of a whole command for clang, GCC, rustc or cargo."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.programs import sources
from passexplorer.programs.checking import check_text
from passexplorer.programs.loading import language_of, read
from passexplorer.programs.program import Origin, Program
from passexplorer.support import files, shell
from passexplorer.toolchains import cargo, clang, gcc, response_files, rustc
from passexplorer.toolchains.commands import LLVM_MAJOR, Command, find_program, without
from passexplorer.toolchains.databases import chosen_among, database_at

_CLANG = re.compile(r"(?:.+-)?clang(\+\+)?(?:-([\d.]+))?")
_LAUNCHERS = ("ccache", "sccache", "distcc", "icecc", "buildcache", "env", "time", "nice")
_LONGEST_COMMAND = 1_000_000
_LANGUAGES = {"ir": "llvm", "cpp-output": "c", "c-header": "c", "cl": "c"}


class Compile(NamedTuple):
    """The compile of one source file, which has not run yet."""

    command: Command
    major: int  # of the compiler's LLVM
    notes: list[str]
    pipeline: str  # the named one that the compiler builds


def process_of(words: Sequence[str], folder: Path) -> Process:
    """A command without what stands before its program: cd, variables, and the likes of ccache."""
    rest, environment = list(words), {}
    while rest[1:]:
        if rest[0] == "cd" and rest[2:3] == ["&&"]:
            folder, rest = folder / files.with_home(rest[1]), rest[3:]
        elif assignment := shell.ASSIGNMENT.fullmatch(rest[0]):
            environment[assignment[1]] = assignment[2]
            del rest[0]
        elif Path(rest[0]).name in _LAUNCHERS:
            if rest[1].startswith("-"):
                raise InputError(f"The options of {rest[0]} are not followed. Leave {rest[1]} out.")
            del rest[0]
        else:
            break
    if not os.path.isdir(folder):  # noqa: PTH112
        raise InputError(
            f"The command runs in {folder}, and there is no such folder, or it cannot be read."
        )
    return Process(tuple(rest), str(folder), tuple(environment.items()))


def is_compiler(word: str) -> bool:
    """Whether a command's first word is one of those that `compile_of` takes."""
    name = Path(word).name
    return bool(_CLANG.fullmatch(name) or gcc.NAME.fullmatch(name)) or name in ("rustc", "cargo")


def is_command(text: object) -> bool:
    """Whether this is a compiler's command or a build's, and not a path or a pipeline."""
    if not isinstance(text, str) or len(text) > _LONGEST_COMMAND:
        return False
    try:
        words = process_of(shell.words_of(text), Path()).words
    except (ValueError, InputError):
        return False
    if len(words) in (1, 2) and database_at(Path(words[0])):
        return True
    return len(words) > 1 and is_compiler(words[0]) and not os.path.lexists(text)


def located(process: Process) -> str | None:
    """The path of the program that a command names."""
    word = process.words[0]
    if word.startswith("~"):
        word = str(files.with_home(word))
    if os.sep in word:
        return shutil.which(str(Path(process.folder, word)))
    return shutil.which(word, path=dict(process.environment).get("PATH")) or find_program([word])


def _rust(process: Process, program: str) -> Command:
    args = rustc.without_outputs(response_files.for_rustc(process.words[1:], process.folder))
    toolchain = [("RUSTUP_TOOLCHAIN", word[1:]) for word in args[:1] if word.startswith("+")]
    files = [word for word in args[len(toolchain) :] if not word.startswith("-")]
    if len(files) != 1:
        raise InputError(f"rustc takes one source file, and the command has {len(files)}.")
    own = tuple(word for word in args if word.startswith("-"))
    environment = (*process.environment, *toolchain)
    return Command(
        program, "rust", rustc.READABLE, own, files[0], process.folder, environment, True
    )


def _is_clang(program: str | None, limits: Limits) -> bool:
    """Some systems call it cc, or even gcc."""
    return (
        bool(program)
        and b"clang" in compilers.run(Process((str(program), "--version")), limits).stdout
    )


def _c_family(process: Process, program: str | None, file: str | None, limits: Limits) -> Compile:
    args = clang.without_outputs(response_files.for_clang(process.words[1:], process.folder))
    if args[:1] == ("-cc1",):
        raise InputError("Give clang's own command, not that of clang -cc1.")
    name, notes = Path(process.words[0]).name, []
    command = Command(
        program or name, "c", clang.READABLE, args, "", process.folder, process.environment, True
    )
    if named := _CLANG.fullmatch(name):
        if not program:
            if named[2] not in (None, str(LLVM_MAJOR)) or not name.startswith("clang"):
                raise InputError(f"The command names {process.words[0]}, which was not found.")
            ours = clang.find()
            defaults = (*clang.system_flags(ours), *["--driver-mode=g++"] * bool(named[1]))
            command = command.replace(program=ours, defaults=(*defaults, *command.defaults))
            notes += [f"{process.words[0]} was not found, so {ours} ran."] * (
                os.sep in process.words[0]
            )
    elif not _is_clang(program, limits):
        command, note = gcc.for_clang(command.replace(program=name), limits)
        notes.append(note)
    jobs = clang.jobs_of(command, [], limits)
    if not jobs.compiles:
        if ": error: " in jobs.printed:
            raise InputError(f"clang refuses the command:\n{jobs.printed}")
        raise InputError("The command names no source file.")
    compiles = {Path(os.path.normpath(Path(process.folder, w[-1]))): w for w in jobs.compiles[::-1]}
    words = compiles[chosen_among([*compiles][::-1], file, Path(process.folder), "The command")]
    # The source goes last, so it needs its language spelled out if -x has chosen one.
    has_choice = command.args != tuple(without(command.args, ["-x.*"]))
    language = ["-x", words[-2]] * has_choice
    inputs = [each[-1] for each in jobs.compiles]
    kept = without(command.args, [*map(re.escape, inputs), "-x.+"], ["-x"])
    own = _LANGUAGES.get(words[-2], words[-2].removesuffix("-header").removesuffix("-cpp-output"))
    own = own if own in sources.LANGUAGES else language_of(Path(words[-1])) or "c"
    command = command.replace(language=own, args=(*kept, *language), source=words[-1])
    return Compile(command, jobs.major, notes, clang.pipeline_of(words))


def compile_of(process: Process, file: str | None, limits: Limits) -> Compile:
    """What a command has a compiler do. `file` chooses among several sources."""
    name, program = Path(process.words[0]).name, located(process)
    if name in ("rustc", "cargo"):
        if not program:
            raise InputError(f"The command names {process.words[0]}, which was not found.")
        if name == "cargo":
            crate = cargo.crate_of(
                process._replace(words=(program, *process.words[1:])), file, limits
            )
            environment = (*process.environment, *crate.rustc.environment)
            compiled = compile_of(crate.rustc._replace(environment=environment), None, limits)
            command = compiled.command.replace(generated_files=crate.rustc.view.entries)
            return compiled._replace(command=command, notes=crate.notes)
        command = _rust(process, program)
        chosen_among(
            [Path(command.folder, command.source)], file, Path(command.folder), "The command"
        )
        return Compile(command, rustc.major_of(command), [], rustc.pipeline_of(command))
    return _c_family(process, program, file, limits)


def text_of(command: Command) -> bytes:
    """Its source."""
    if command.path is None:
        raise InputError(
            "The command reads its standard input. Name a file, or use px.from_source."
        )
    text = read(command.path)
    check_text(text, command.source)
    return text


def title_of(command: Command) -> str:
    """What to call its source."""
    shown = os.fsencode(Path(command.source).name if len(command.source) > 40 else command.source)
    return shown.decode(errors="replace")


def program_of(compiled: Compile, limits: Limits, origin: Origin) -> Program:
    """Run the compiler's front end."""
    command, notes = compiled.command, compiled.notes
    origin = origin._replace(args=command.args, path=command.path, notes=(*origin.notes, *notes))
    return sources.program_of(command, text_of(command), title_of(command), limits, origin)
