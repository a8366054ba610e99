"""Makes a command for clang of one for GCC, which has no LLVM to watch."""

import re
from pathlib import Path

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.toolchains import clang
from passexplorer.toolchains.commands import LLVM_MAJOR, Command

NAME = re.compile(r"(?:(.+)-)?(gcc|g\+\+|cc|c\+\+)(?:-[\d.]+)?(?:-posix|-win32)?")
_NOT_KNOWN = re.compile(
    r"(?:unknown argument:?|unsupported option|optimization flag|to option) '([^']+)'"
    r"|invalid (?:integral )?value '[^']*' in '([^']+)'"
    r"|argument unused during compilation: '([^']+)'"
)


def _unknown_to_the_driver(command: Command, limits: Limits) -> list[str]:
    complaints = clang.jobs_of(command, [], limits).printed
    named = ["".join(groups) for groups in _NOT_KNOWN.findall(complaints)]
    prefixes = (*(name for name in named if name.endswith("=")), "-Wa,")
    words = {word for name in named for word in name.split()}
    return [word for word in command.args if word in words or word.startswith(prefixes)]


def _unknown_values(command: Command, limits: Limits) -> list[str]:
    """Those of the -m options whose values only the compiler proper refuses, as -mtune=intel."""
    if not (own := [word for word in command.args if re.match("-m(?!llvm)", word)]):
        return []
    words = (command.program, *command.defaults, *own, "-fsyntax-only", "-x", "c", "-")
    complaints = compilers.run(Process(words), limits).stderr.decode(errors="replace")
    refused = re.findall(r"error: [^'\n]*'([^']+)'", complaints)
    return [word for word in own if word.partition("=")[2] in refused]


def for_clang(command: Command, limits: Limits) -> tuple[Command, str]:
    """The command with clang in GCC's place, without what that does not know; and a note."""
    name, program = Path(command.program).name, clang.find()
    match = NAME.fullmatch(name)
    assert match
    defaults = [*clang.system_flags(program), *command.defaults]
    defaults += ["--driver-mode=g++"] * match[2].endswith("++")
    defaults += [f"--target={match[1]}"] * bool(re.search("-|avr|msp430", match[1] or ""))
    # clang has other warnings than GCC, and some of them are errors unless it is told.
    command = command.replace(program=program, defaults=(*defaults, "-Wno-everything"))
    command = command.replace(
        args=tuple(w for w in command.args if not re.match(r"-W(?![alp],)", w))
    )
    left_out: list[str] = []
    asked = command.replace(defaults=tuple(defaults))
    while unknown := _unknown_to_the_driver(asked, limits) or _unknown_values(asked, limits):
        left_out += unknown
        asked = asked.replace(args=tuple(word for word in asked.args if word not in unknown))
    but = f", without {' '.join(left_out)}, which it does not take" * bool(left_out)
    return command.replace(args=asked.args), (
        f"The command names {name}, which is not built on LLVM. This is what clang {LLVM_MAJOR} "
        f"does with its arguments{but}. GCC's own code will differ."
    )
