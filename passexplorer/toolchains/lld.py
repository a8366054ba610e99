"""Finds the lld that runs a command's link-time passes, and the command line that it is given."""

import functools
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.errors import InputError
from passexplorer.support import shell
from passexplorer.toolchains import clang_driver
from passexplorer.toolchains.clang_driver import CHOOSES_THE_LINKER
from passexplorer.toolchains.installed import LLVM_MAJOR, cache_folder, find_program
from passexplorer.toolchains.options import without_options

_Environment = tuple[tuple[str, str], ...]
HOW_TO_INSTALL = (
    f"Install it with `sudo apt-get install lld-{LLVM_MAJOR}` or "
    f"`conda install -c conda-forge lld={LLVM_MAJOR}`"
)
# With these, lld would leave the passes of some modules, or of all, to another program.
_LEAVES_OUT_PASSES = (
    r"--?thinlto-(index-only|distributor|remote-compiler|single-module|cache-).*",
    r"--?plugin-opt=thinlto-index-only.*",
)


class Linker(NamedTuple):
    """An lld that is installed."""

    program: str
    # Its name and release, such as "lld 22.1.0".
    version: str
    llvm_major: int
    # Whether it has LLVM as a shared library, as it must for our plugin to stand between the two.
    has_shared_llvm: bool

    @property
    def can_be_watched(self) -> bool:
        """Whether it can load our plugin. Of any other, only a log can be read."""
        return self.llvm_major == LLVM_MAJOR and self.has_shared_llvm


@functools.lru_cache(16)
def _examine(program: str, environment: _Environment, _modified_ns: int) -> Linker | None:
    """Ask a linker for its version. Its time of modification is only part of the cache's key."""
    try:
        done = compilers.run(Process((program, "--version"), "", environment), DEFAULT_LIMITS)
    except InputError:
        return None
    version = re.search(rb"\bLLD ((\d+)[\d.]*)", done.stdout)
    if not version:
        return None
    has_shared_llvm = bool(re.search(rb"\0libLLVM[-.\d]*\.so", Path(program).read_bytes()))
    return Linker(program, f"lld {version[1].decode()}", int(version[2]), has_shared_llvm)


def lld_at(program: str | None, environment: _Environment = ()) -> Linker | None:
    """Return the linker at a path, if there is one and it is an lld."""
    if not program or not Path(program).is_file():
        return None
    return _examine(program, environment, Path(program).stat().st_mtime_ns)


def find_lld(llvm_major: int = LLVM_MAJOR) -> Linker | None:
    """Return an installed lld of one LLVM, or None. One that can be watched is preferred."""
    places = (
        find_program([f"ld.lld-{llvm_major}"]),
        find_program(["ld.lld"]),
        str(cache_folder() / f"lld-{llvm_major}/bin/ld.lld"),
        f"/usr/lib/llvm-{llvm_major}/bin/ld.lld",
    )
    linkers = [
        linker for linker in map(lld_at, places) if linker and linker.llvm_major == llvm_major
    ]
    return max(linkers, key=lambda linker: linker.can_be_watched, default=None)


def _ask_driver(driver: Process, limits: Limits) -> tuple[list[str], str]:
    """Return the linker's command that clang would run, or no words; and all that it printed."""
    process = driver._replace(words=(*driver.words, "-###"))
    printed = shell.without_colours(os.fsdecode(compilers.run(process, limits).stderr))
    commands = list(clang_driver.commands_in(printed))
    if ": error: " in printed or not commands:
        return [], printed
    return commands[-1], printed


def _linker_of_command(driver: Process, limits: Limits) -> tuple[Linker | None, str]:
    """Return a link's own linker if that is an lld that is installed; and what to call it."""
    choices = [word for word in driver.words if re.fullmatch(CHOOSES_THE_LINKER, word)]
    words, _ = _ask_driver(driver._replace(words=(*driver.words, os.devnull)), limits)
    program = str(Path(driver.folder, words[0])) if words else None
    if not program and choices[-1:] == ["-fuse-ld=lld"]:
        # A kernel's PATH may lack the folder in which the user's shell finds it.
        program = find_program(["ld.lld"])
    if linker := lld_at(program, driver.environment):
        return linker, linker.version
    if not words and choices:
        return None, f"{choices[-1].partition('=')[2]} (which was not found)"
    return None, Path(words[0]).name if words else "the system's"


def choose_linker(driver: Process, clang_major: int, limits: Limits) -> tuple[Linker, str]:
    """Return the lld to run for a link, and a note for the user if it is not the command's own.

    `driver` is clang with the link's options. Raises `InputError` if no lld is installed.
    """
    linker, name = _linker_of_command(driver, limits)
    if linker and linker.llvm_major >= clang_major:
        return linker, ""
    stand_in = find_lld(clang_major)
    if not stand_in and clang_major < LLVM_MAJOR:
        stand_in = find_lld()
    if not stand_in:
        raise InputError(
            f"Following a file through its link takes lld {max(clang_major, LLVM_MAJOR)}, and the "
            f"command's linker is {name}. {HOW_TO_INSTALL}. For only the passes before the link, "
            "add -c to the command."
        )
    if linker:
        return stand_in, (
            f"The command's linker is {name}, which is too old to be sure of reading the bitcode "
            f"of LLVM {clang_major}. {stand_in.version} ran in its place."
        )
    return stand_in, (
        f"The command's linker is {name}, and {stand_in.version} ran in its place. The passes are "
        "LLVM's with either, but another linker may resolve and export other symbols, and so end "
        "in other code. With -fuse-ld=lld, the trace is exact."
    )


def with_linker(words: Sequence[str], linker: Linker) -> tuple[str, ...]:
    """Return the words of clang's command for a link, with another choice of linker."""
    kept = without_options(words, [CHOOSES_THE_LINKER])
    return *kept, "-fuse-ld=lld", f"--ld-path={linker.program}"


def process_of_linker(driver: Process, linker: Linker, output: str, limits: Limits) -> Process:
    """Return the process of lld that clang's command for a link stands for, with another output.

    It runs the passes itself, on one thread.
    """
    words, printed = _ask_driver(driver._replace(words=with_linker(driver.words, linker)), limits)
    if not words:
        errors = "\n".join(line for line in printed.splitlines() if ": error: " in line)
        raise InputError(f"clang refuses the link:\n{errors or printed}")
    words = without_options(words, _LEAVES_OUT_PASSES, ["-o"])
    return driver._replace(words=(*words, "--threads=1", "--thinlto-jobs=1", "-o", output))
