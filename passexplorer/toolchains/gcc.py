"""The toolchain for GCC's commands. GCC has no LLVM to watch, so clang runs in its place."""

import re

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.toolchains import clang_driver
from passexplorer.toolchains.clang import Clang
from passexplorer.toolchains.command_line import CommandLine, find_program_of
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.installed import LLVM_MAJOR
from passexplorer.toolchains.toolchain import Toolchain

_PROGRAM_NAME = re.compile(
    r"(?:(?P<target>.+)-)?(?P<driver>gcc|g\+\+|cc|c\+\+)(?:-[\d.]+)?(?:-posix|-win32)?"
)
# How clang's driver names an argument that it does not take.
_REFUSED_ARGUMENT = re.compile(
    r"(?:unknown argument:?|unsupported option|optimization flag|to option) '([^']+)'"
    r"|invalid (?:integral )?value '[^']*' in '([^']+)'"
    r"|argument unused during compilation: '([^']+)'"
)
# -Wa, -Wl and -Wp pass options to other programs, and are not about warnings.
_WARNING_OPTION = re.compile(r"-W(?![alp],)")


def _is_really_clang(program: str, limits: Limits) -> bool:
    """Whether a program is clang, which some systems call cc, or even gcc."""
    return b"clang" in compilers.run(Process((program, "--version")), limits).stdout


def _refused_by_driver(compilation: Compilation, limits: Limits) -> list[str]:
    """Return the arguments that clang's driver refuses, or says that it ignores."""
    messages = clang_driver.ask_driver(compilation, [], limits).messages
    messages = clang_driver.without_warnings_on_link_options(messages, compilation, [], limits)
    quoted = ["".join(groups) for groups in _REFUSED_ARGUMENT.findall(messages)]
    prefixes = (*(text for text in quoted if text.endswith("=")), "-Wa,")
    words = {word for text in quoted for word in text.split()}
    return [word for word in compilation.args if word in words or word.startswith(prefixes)]


def _refused_by_compiler(compilation: Compilation, limits: Limits) -> list[str]:
    """Return the -m options whose values only the compiler proper refuses, such as -mtune=intel."""
    options = [word for word in compilation.args if re.match("-m(?!llvm)", word)]
    if not options:
        return []
    words = (compilation.program, *compilation.defaults, *options, "-fsyntax-only", "-x", "c", "-")
    messages = compilers.run(Process(words), limits).stderr.decode(errors="replace")
    refused_values = re.findall(r"error: [^'\n]*'([^']+)'", messages)
    return [option for option in options if option.partition("=")[2] in refused_values]


def _for_clang(compilation: Compilation, gcc_name: str, limits: Limits) -> Compilation:
    """Return a copy that the default clang runs, without the arguments that clang does not take."""
    name = _PROGRAM_NAME.fullmatch(gcc_name)
    assert name
    clang = clang_driver.default_clang()
    defaults = [*clang_driver.system_flags(clang), *compilation.defaults]
    if name["driver"].endswith("++"):
        defaults.append("--driver-mode=g++")
    if re.search("-|avr|msp430", name["target"] or ""):
        defaults.append(f"--target={name['target']}")
    args = tuple(word for word in compilation.args if not _WARNING_OPTION.match(word))
    compilation = compilation.replace(program=clang, defaults=tuple(defaults), args=args)
    left_out: list[str] = []
    while True:
        refused = _refused_by_driver(compilation, limits)
        refused = refused or _refused_by_compiler(compilation, limits)
        if not refused:
            break
        left_out += refused
        args = tuple(word for word in compilation.args if word not in refused)
        compilation = compilation.replace(args=args)
    exceptions = f", without {' '.join(left_out)}, which it does not take" if left_out else ""
    # clang has other warnings than GCC, and some of them are errors unless it is told.
    return compilation.replace(defaults=(*defaults, "-Wno-everything")).with_notes(
        f"The command names {gcc_name}, which is not built on LLVM. This is what clang "
        f"{LLVM_MAJOR} does with its arguments{exceptions}. GCC's own code will differ."
    )


class Gcc(Toolchain):
    """gcc, g++, cc and c++."""

    program_names = ("gcc", "g++")

    def recognises(self, command: CommandLine) -> bool:
        """Whether the program is one of those, perhaps with a target or a version in its name."""
        return bool(_PROGRAM_NAME.fullmatch(command.program_name))

    def compilation_for(self, command: CommandLine, limits: Limits) -> Compilation:
        """Return clang's compilation of one of the command's sources."""
        compilation = self.with_program_found(command, limits)
        return Clang().for_one_source(compilation, command.file, limits)

    def with_program_found(self, command: CommandLine, limits: Limits) -> Compilation:
        """Return the whole command as clang is to run it, with every source among its `args`."""
        process = command.single_process()
        compilation = Clang().with_all_sources(process)
        program = find_program_of(process)
        if program and _is_really_clang(program, limits):
            return compilation.replace(program=program)
        return _for_clang(compilation, command.program_name, limits)
