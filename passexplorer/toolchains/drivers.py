"""Works out which clang runs a real build's command, and how, under its own compiler or another.

A command here is a Process whose first word is as the build names it: clang, gcc, c++ and so on.
"""

import functools
import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.errors import InputError
from passexplorer.support.shell import Literal
from passexplorer.toolchains import clang_driver, driver_words, lld
from passexplorer.toolchains.clang import Clang
from passexplorer.toolchains.command_line import CommandLine, find_program_of
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.driver_words import Role
from passexplorer.toolchains.gcc import Gcc
from passexplorer.toolchains.installed import find_program
from passexplorer.toolchains.options import without_options

# One list of flags goes to compiles and links alike, and -Werror must not mind those left over.
IGNORE_UNUSED_ARGUMENTS = "-Qunused-arguments"
# clang takes these as GCC does, and they are what differs from one file of a build to the next.
_TAKEN_AS_THEY_ARE = re.compile(
    r"-[DIUM].*|-i(nclude|quote|system).*|-c|-Xclang|-f(file|debug|macro)-prefix-map=.*", re.S
)
# A link may be asked only about these, since the driver would call the others unused.
_MAY_BE_REFUSED_IN_A_LINK = re.compile(r"-f(?!use-ld=|ramework).*|-m(?!llvm).*|-W(?![alp],).*")
# A sanitizer's runtime is in the program, so a shared library has undefined references to it.
_FORBIDS_UNDEFINED_SYMBOLS = ("-Wl,--no-undefined", "-Wl,-z,defs")


class Driver(NamedTuple):
    """The clang that runs a command."""

    program: str
    # The arguments that go before the command's own.
    defaults: tuple[str, ...]
    # The options of GCC's that clang does not take, each with its value.
    refused: frozenset[tuple[str, ...]]
    notes: tuple[str, ...]


class CommandChange(NamedTuple):
    """How to give a command more arguments, or another compiler."""

    program: str
    before: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    after: tuple[str, ...] = ()


def toolchain_of(program: str) -> Clang | Gcc | None:
    """Return the toolchain of a program that takes clang's or GCC's arguments, or else None."""
    return _toolchain_named(os.path.basename(program))  # noqa: PTH119


@functools.cache
def _toolchain_named(name: str) -> Clang | Gcc | None:
    """Return the toolchain that recognises a program by its name, of clang's and GCC's."""
    line = CommandLine((name,), Path("/"))
    return next((toolchain for toolchain in (Clang(), Gcc()) if toolchain.recognises(line)), None)


def command_line_of(command: Process) -> CommandLine:
    """Return a process as the line that `px.record` would be given for it."""
    variables = [f"{name}={value}" for name, value in command.environment]
    return CommandLine((*variables, *map(Literal, command.words)), Path(command.folder))


def _driver_of(compilation: Compilation, refused: frozenset[tuple[str, ...]]) -> Driver:
    """Return a compilation's clang, without the arguments that only make its IR readable."""
    readable = clang_driver.READABLE_IR_ARGUMENTS
    defaults = tuple(word for word in compilation.defaults if word not in readable)
    return Driver(compilation.program, defaults, refused, compilation.notes)


@functools.lru_cache(256)
def _driver_of_gcc(
    name: str, options: tuple[tuple[str, ...], ...], installed: object, limits: Limits
) -> Driver:
    """Ask clang which of GCC's options it takes. `installed` only tells cached answers apart."""
    del installed
    words = [word for option in options for word in option]
    language = "c++" if _is_for_cxx(name) else "c"
    line = command_line_of(Process((name, *words, "-x", language, os.devnull), "/"))
    compilation = Gcc().with_program_found(line, limits)
    dropped = set(clang_driver.without_outputs(words)) - set(compilation.args)
    refused = frozenset(option for option in options if dropped & set(option))
    return _driver_of(compilation, refused)


def driver_for(command: Process, limits: Limits, *, is_link: bool = False) -> Driver:
    """Return the clang that runs a command. GCC's costs a few runs for each new set of options."""
    if isinstance(toolchain_of(command.words[0]), Clang):
        line = command_line_of(command._replace(words=command.words[:1]))
        return _driver_of(Clang().with_program_found(line), frozenset())
    options = []
    for argument in driver_words.arguments_in(command.words[1:]):
        name = argument.words[0]
        if argument.role is not Role.OPTION or _TAKEN_AS_THEY_ARE.fullmatch(name):
            continue
        # The language is not part of the question, and clang knows the same standards.
        if name.startswith("-std="):
            continue
        if not is_link or _MAY_BE_REFUSED_IN_A_LINK.fullmatch(name):
            options.append(argument.words)
    program = find_program_of(command) or command.words[0]
    return _driver_of_gcc(program, tuple(options), clang_driver.default_clang(), limits)


def _without_refused(words: Sequence[str], driver: Driver) -> list[str]:
    """Return a command's arguments without those that its clang does not take."""
    if not driver.refused:
        return list(words)
    arguments = driver_words.arguments_in(words)
    return [word for kept in arguments if kept.words not in driver.refused for word in kept.words]


def compiling_process(command: Process, limits: Limits) -> Process:
    """Return the process in which clang runs a command that compiles."""
    driver = driver_for(command, limits)
    arguments = _without_refused(command.words[1:], driver)
    return command._replace(words=(driver.program, *driver.defaults, *arguments))


def _arguments_for_lld(driver: Driver, arguments: Sequence[str]) -> list[str]:
    """Return the arguments that find lld, if a link names it or cannot read bitcode without it."""
    compiler = Path(driver.program).resolve()
    chosen_linker = driver_words.last_of(arguments, clang_driver.CHOOSES_THE_LINKER)
    if not chosen_linker:
        has_plugin = (compiler.parent.parent / "lib/LLVMgold.so").exists()
        if has_plugin or sys.platform != "linux" or not driver_words.asks_for_lto(arguments):
            return []
    elif chosen_linker != "-fuse-ld=lld":
        return []
    # clang looks beside itself, and then on PATH, which in a kernel may lack the folder.
    if compiler.with_name("ld.lld").exists() or shutil.which("ld.lld"):
        return ["-fuse-ld=lld"]
    linker = lld.find_lld()
    return ["-fuse-ld=lld", f"--ld-path={linker.program}"] if linker else []


def linking_process(command: Process, limits: Limits) -> Process:
    """Return the process in which clang runs a command that links."""
    driver = driver_for(command, limits, is_link=True)
    arguments = _without_refused(command.words[1:], driver)
    arguments += [*_arguments_for_lld(driver, arguments), IGNORE_UNUSED_ARGUMENTS]
    return command._replace(words=(driver.program, *driver.defaults, *arguments))


def archiver_for(command: Process, limits: Limits) -> str:
    """Return the archiver for a link: LLVM's if there is one, since only it indexes bitcode."""
    for clang in (driver_for(command, limits, is_link=True).program, clang_driver.default_clang()):
        archiver = Path(clang).resolve().with_name("llvm-ar")
        if archiver.exists():
            return str(archiver)
    return find_program(["llvm-ar", "ar"]) or "ar"


def _is_for_cxx(program: str) -> bool:
    """Whether a driver's name makes it take C as C++, and link the C++ library."""
    return "++" in Path(program).name


def _change_of_compiler(command: Process, compiler: str, *, is_link: bool) -> CommandChange:
    """Return how a command runs under another compiler, for the same language and system."""
    if not toolchain_of(compiler):
        raise InputError(f"This build is of C or C++, so its compiler is a clang, not {compiler}.")
    old_driver = driver_for(command, DEFAULT_LIMITS, is_link=is_link)
    # A path is from the kernel's folder, and not from the one in which each command runs.
    asked = Process((compiler,), str(Path.cwd()))
    new_driver = driver_for(asked, DEFAULT_LIMITS, is_link=is_link)
    if new_driver.notes:
        raise InputError(f"{compiler} is not a clang that is installed here. Name one that is.")
    old_system_flags = clang_driver.system_flags(old_driver.program)
    before = []
    # Unless the build is for conda's own system, it is for this machine's headers and libraries.
    if set(old_system_flags[1:]) <= {*old_driver.defaults, *command.words}:
        # An older clang lacks this option, and --target alone avoids conda's configuration files.
        flags = clang_driver.system_flags(new_driver.program)
        before += without_options(flags, ["--no-default-config"])
    before += [word for word in old_driver.defaults if word not in old_system_flags]
    if target := re.fullmatch(r"(.+)-clang.*", Path(command.words[0]).name):
        before.append(f"--target={target[1]}")
    if _is_for_cxx(command.words[0]) != _is_for_cxx(new_driver.program):
        before.append("--driver-mode=g++" if _is_for_cxx(command.words[0]) else "--driver-mode=gcc")
    # Each clang has warnings of its own, which are no reason for a comparison to fail.
    left_out = [*(word for option in old_driver.refused for word in option), "--no-default-config"]
    return CommandChange(
        new_driver.program, tuple(dict.fromkeys(before)), tuple(left_out), ("-Wno-error",)
    )


def change_of_compile(
    command: Process, language: str, args: Sequence[str], compiler: str | None
) -> CommandChange:
    """Return how to give a compile more arguments or another compiler.

    Those of the arguments that are for the linker, or for the other of C and C++, do not reach it.
    """
    change = CommandChange(command.words[0])
    if compiler:
        change = _change_of_compiler(command, compiler, is_link=False)
    is_cxx = language in ("c++", "objective-c++", "cuda", "hip") or _is_for_cxx(command.words[0])
    added: list[str] = []
    for argument in _added_arguments(args):
        name = argument.words[0]
        is_for_other_language = bool(re.match("--?std=", name)) and ("++" in name) != is_cxx
        if argument.role is Role.OPTION and not is_for_other_language:
            added += argument.words
    return change._replace(after=(*change.after, *added))


def change_of_link(command: Process, args: Sequence[str], compiler: str | None) -> CommandChange:
    """Return how to give a link more arguments or another compiler. It gets them all, as CFLAGS."""
    change = CommandChange(command.words[0])
    if compiler:
        change = _change_of_compiler(command, compiler, is_link=True)
    if any(word.startswith("-fsanitize=") for word in args):
        change = change._replace(left_out=(*change.left_out, *_FORBIDS_UNDEFINED_SYMBOLS))
    added = [word for argument in _added_arguments(args) for word in argument.words]
    return change._replace(after=(*change.after, *added))


def _added_arguments(args: Sequence[str]) -> list[driver_words.DriverArgument]:
    """Return the arguments of `args=`. Raises `InputError` for one that is not for every file."""
    arguments = list(driver_words.arguments_in(args))
    if not driver_words.links(arguments):
        raise InputError("args are added to every compile and link, so they cannot have -c or -S.")
    for argument in arguments:
        is_library = argument.role is Role.LINKER_INPUT and os.path.isabs(argument.words[0])  # noqa: PTH117
        if argument.role not in (Role.OPTION, Role.LINKER_OPTION) and not is_library:
            raise InputError(
                "args are options for every compile and link, so they cannot have "
                f"{' '.join(argument.words)}."
            )
    return arguments
