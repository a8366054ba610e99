"""Reads how a CMake or Meson build folder links each of its targets. It need not be built."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from passexplorer.errors import InputError
from passexplorer.support import shell
from passexplorer.support.input_files import read_input
from passexplorer.toolchains import ninja_files

# Both generators name their rules so, as in C_EXECUTABLE_LINKER__app_Release and c_LINKER.
_LINKING_RULE = "_LINKER"
_CONFIGURING_RULES = ("RERUN_CMAKE", "REGENERATE_BUILD")
_WANTED_RULES = re.compile("|".join((_LINKING_RULE, *_CONFIGURING_RULES)))
_MAKEFILES_INPUTS = re.compile(r'^set\(CMAKE_MAKEFILE_DEPENDS\n((?: *".*"\n)*)', re.MULTILINE)
_CMAKE_TARGET = re.compile(r"CMakeFiles/([^/]+)\.dir")
_CUSTOM_STEPS = ("PRE_LINK", "POST_BUILD")


class BuildTarget(NamedTuple):
    """A program or a library of a build folder."""

    # As CMakeLists.txt or meson.build names it.
    name: str
    # The words of the commands that link it or archive it, joined by &&, and where they run.
    words: list[str]
    folder: Path
    # Whether the project runs commands of its own before or after those.
    has_custom_steps: bool = False


class BuildFolder(NamedTuple):
    """What CMake or Meson has written in a folder."""

    targets: list[BuildTarget]
    # The files such as CMakeLists.txt that are newer than that. A real build would configure again.
    edited_files: list[str]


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


def _ninja_targets(folder: Path, edges: Iterable[ninja_files.NinjaEdge]) -> Iterator[BuildTarget]:
    """Yield the targets of a folder for ninja, which CMake or Meson has written."""
    meson_names = _meson_names(folder)
    for edge in edges:
        if _LINKING_RULE not in edge.rule or not edge.outputs:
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
        yield BuildTarget(name, words, folder, has_custom_steps)


def _makefile_targets(folder: Path) -> Iterator[BuildTarget]:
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
        yield BuildTarget(name, words, target_folder.parent.parent)


def _newer_than(generated: Path, names: Iterable[str]) -> list[str]:
    """Return those of some files, named from a generated file's folder, that are newer than it."""
    generated_ns = generated.stat().st_mtime_ns
    paths = dict.fromkeys(generated.parent / name for name in names)
    newer = (path for path in paths if path.is_file() and path.stat().st_mtime_ns > generated_ns)
    # CMake saves its cache once more after it has generated the rest.
    return [str(path.resolve()) for path in newer if path.name != "CMakeCache.txt"]


def read_build_folder(folder: Path) -> BuildFolder:
    """Return the targets of a folder that `is_build_folder`, and the files that outdate them."""
    if (folder / "build.ninja").is_file():
        edges = ninja_files.edges_in(folder, _WANTED_RULES)
        configuring = (edge for edge in edges if edge.rule in _CONFIGURING_RULES)
        names = [name for edge in configuring for name in edge.all_inputs]
        edited_files = _newer_than(folder / "build.ninja", names)
        return BuildFolder(list(_ninja_targets(folder, edges)), edited_files)
    if (folder / "CMakeFiles/TargetDirectories.txt").is_file() and (folder / "Makefile").is_file():
        listing = os.fsdecode(read_input(folder / "CMakeFiles/Makefile.cmake"))
        names = re.findall('"(.*)"', "".join(_MAKEFILES_INPUTS.findall(listing)))
        return BuildFolder(list(_makefile_targets(folder)), _newer_than(folder / "Makefile", names))
    return BuildFolder([], [])
