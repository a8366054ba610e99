"""Reads how a CMake or Meson build folder links each of its targets. It need not be built."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from passexplorer.errors import InputError
from passexplorer.support import shell
from passexplorer.support.input_files import read_input
from passexplorer.toolchains import ninja_files

# Both generators name their rules so, as in C_EXECUTABLE_LINKER__app_Release and c_LINKER.
_LINKING_RULE = re.compile("_LINKER")
_CMAKE_TARGET = re.compile(r"CMakeFiles/([^/]+)\.dir")
_CUSTOM_STEPS = ("PRE_LINK", "POST_BUILD")


class Target(NamedTuple):
    """A program or a library of a build folder."""

    # As CMakeLists.txt or meson.build names it.
    name: str
    # The words of the commands that link it or archive it, joined by &&, and where they run.
    words: list[str]
    folder: Path
    # Whether the project runs commands of its own before or after those.
    has_custom_steps: bool = False


def is_build_folder(folder: Path) -> bool:
    """Whether CMake or Meson has configured a build in a folder."""
    return (folder / "CMakeCache.txt").is_file() or (folder / "meson-info").is_dir()


def _words_of(text: str, name: str) -> list[str]:
    """Split the command of a target as a shell would."""
    try:
        return shell.words_of(text)
    except ValueError as problem:
        raise InputError(f"The command that links {name} cannot be split: {problem}.") from None


def _meson_names(folder: Path) -> dict[str, str]:
    """Return the name of each of Meson's targets, by its file's path from the build folder."""
    path = folder / "meson-info/intro-targets.json"
    if not path.is_file():
        return {}
    try:
        return {
            os.path.relpath(os.path.realpath(file), folder.resolve()): str(target["name"])
            for target in json.loads(read_input(path))
            for file in target["filename"]
        }
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged. Run `meson setup --reconfigure` there.") from None


def _ninja_targets(folder: Path) -> Iterator[Target]:
    """Yield the targets of a folder for ninja, which CMake or Meson has written."""
    meson_names = _meson_names(folder)
    for edge in ninja_files.edges_in(folder, _LINKING_RULE):
        if not edge.outputs:
            continue
        name = meson_names.get(edge.outputs[0], Path(edge.outputs[0]).name)
        if cmake_target := _CMAKE_TARGET.search(edge.value_of("OBJECT_DIR")):
            name = cmake_target[1]
        has_custom_steps = any(edge.value_of(step) not in ("", ":") for step in _CUSTOM_STEPS)
        edge.variables.update(dict.fromkeys(_CUSTOM_STEPS, ":"))
        # ninja writes a response file only for as long as the command runs.
        response_file = edge.value_of("rspfile")
        response_words = {f"@{word}" for word in (response_file, *_words_of(response_file, name))}
        words = []
        for word in _words_of(edge.value_of("command"), name):
            if response_file and word in response_words:
                words += _words_of(edge.value_of("rspfile_content"), name)
            else:
                words.append(word)
        yield Target(name, words, folder, has_custom_steps)


def _makefile_targets(folder: Path) -> Iterator[Target]:
    """Yield the targets of a folder of CMake's Makefiles, which has a link.txt for each."""
    listed = os.fsdecode(read_input(folder / "CMakeFiles/TargetDirectories.txt"))
    for target_folder in map(Path, listed.splitlines()):
        script = target_folder / "link.txt"
        if not script.is_file():
            continue
        name = target_folder.name.removesuffix(".dir")
        words = []
        for line in os.fsdecode(read_input(script)).splitlines():
            words += [*_words_of(line, name), "&&"]
        yield Target(name, words, target_folder.parent.parent)


def targets_in(folder: Path) -> list[Target]:
    """Return the programs and libraries of a folder that `is_build_folder`."""
    if (folder / "build.ninja").is_file():
        return list(_ninja_targets(folder))
    if (folder / "CMakeFiles/TargetDirectories.txt").is_file():
        return list(_makefile_targets(folder))
    return []
