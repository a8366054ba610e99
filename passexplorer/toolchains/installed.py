"""Finds the compilers and the tools that are installed on this machine."""

import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from passexplorer.errors import InputError

# The major version of the LLVM that is built into passexplorer.
LLVM_MAJOR = 22


def cache_folder() -> Path:
    """Return passexplorer's folder in the user's cache, which native/find_llvm.py uses too."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "passexplorer")


def fetched_llvm_folder() -> Path:
    """Return the folder with the programs of the LLVM that native/find_llvm.py fetches."""
    return cache_folder() / f"llvm-{LLVM_MAJOR}/bin"


def _homebrew_folders() -> list[str]:
    """Return the folders where Homebrew may have LLVM's programs, which it keeps off PATH."""
    prefixes = (os.environ.get("HOMEBREW_PREFIX"), "/opt/homebrew", "/usr/local")
    formulas = (f"llvm@{LLVM_MAJOR}", "llvm")
    return [f"{prefix}/opt/{formula}/bin" for prefix in prefixes if prefix for formula in formulas]


def find_program(names: Iterable[str]) -> str | None:
    """Return the path of the first of these programs that is installed, or None.

    It looks beside Python, on PATH, and where native/find_llvm.py or Homebrew puts LLVM.
    """
    folders = [Path(sys.executable).parent, *os.get_exec_path(), fetched_llvm_folder()]
    folders += _homebrew_folders()
    search_path = os.pathsep.join(map(str, folders))
    for name in names:
        if path := shutil.which(name, path=search_path):
            return path
    return None


def shortest_name_of(program: str, usual_name: str) -> str:
    """Return the word by which a command starts a program: a name if one does, or else its path."""
    for name in (usual_name, Path(program).name):
        path = shutil.which(name) or find_program([name])
        if path and os.path.realpath(path) == os.path.realpath(program):
            return name
    return program


def default_compiler(variable: str, names: Sequence[str], how_to_install: str) -> str:
    """Return the path of the compiler that an environment variable names, or else of a usual one.

    Raises `InputError` if the variable names no program, or none of `names` is installed.
    """
    if chosen := os.environ.get(variable):
        if path := shutil.which(chosen):
            return str(Path(path).absolute())
        raise InputError(f"{variable} is {chosen!r}, which is not a program.")
    if path := find_program(names):
        return path
    raise InputError(
        f"Compiling this needs {names[-1]}, which was not found. {how_to_install}, or name it in "
        f"{variable}."
    )
