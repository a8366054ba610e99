"""The commands that make a real build's compile or link tell of its time and its remarks.

None of what they add changes the code. A clang or an lld on our LLVM loads our plugin, which
native/plugin/Survey.h describes. Any other clang writes its own time trace and remarks.
"""

import dataclasses
import functools
import os
import re
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import OUTPUT, PLUGIN, Process
from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.errors import InputError
from passexplorer.toolchains import clang_driver, driver_words, lld, survey_files
from passexplorer.toolchains.build import Link, Unit
from passexplorer.toolchains.driver_units import DriverUnit
from passexplorer.toolchains.installed import LLVM_MAJOR

# The plugin writes in this folder of the job's TMPDIR, which is the one that WORK stands for.
SURVEY_VARIABLE = ("PASSEXPLORER_SURVEY", "work")
# This matches no pass, and only makes clang keep track of the source's lines.
_KEEPS_LINES = "-Rpass=^$"
_WRITES_REPORTS = (
    *("-ftime-trace", "-ftime-trace-granularity=0", "-fsave-optimization-record"),
    f"-foptimization-record-file={survey_files.RECORD}",
)
_STRIPS_SYMBOLS = ("-s", "--strip-all", "-x", "--discard-all")
_NOTE_ON_REPORTS = (
    "clang {} cannot load our plugin, so the figures are from its own time trace and optimisation "
    "record. Writing those adds to its times, and loop_depth counts only the loops that are "
    "written around a remark's line."
)
_NOTE_ON_STAND_IN = (
    "The build's linker cannot load our plugin, so {} ran in its place. The passes are LLVM's with "
    "either, but another linker may resolve and export other symbols, and so end in other code. "
    "With -fuse-ld=lld, the figures are exact."
)


class _ClangTraits(NamedTuple):
    """What bears on how a clang is measured."""

    version: str
    loads_plugin: bool


class SurveyedCompile(NamedTuple):
    """A unit's compile, set up to be measured."""

    process: Process
    language: str
    # The folders that the command names for system headers.
    library_folders: tuple[str, ...]
    notes: tuple[str, ...]


@functools.lru_cache(64)
def _examine(program: str, _modified_ns: int) -> _ClangTraits:
    """Ask a clang what it is. Its time of modification is only part of the cache's key."""
    asked = compilers.run(Process((program, "-dumpversion")), DEFAULT_LIMITS)
    version = asked.stdout.decode(errors="replace").strip()
    if version.partition(".")[0] != str(LLVM_MAJOR):
        return _ClangTraits(version, loads_plugin=False)
    words = (program, f"-fpass-plugin={PLUGIN}", "-c", "-x", "c", os.devnull, "-o", OUTPUT)
    trial = compilers.run(Process(words, environment=(SURVEY_VARIABLE,)), DEFAULT_LIMITS)
    return _ClangTraits(version, loads_plugin=trial.returncode == 0)


def _clang_of(process: Process) -> _ClangTraits:
    """Return what is known of the clang that a process runs."""
    return _examine(process.words[0], Path(process.words[0]).stat().st_mtime_ns)


def _library_folders(unit: DriverUnit) -> tuple[str, ...]:
    """Return the folders that a unit's command names for system headers."""
    options = ("".join(argument.words) for argument in driver_words.arguments_in(unit.options))
    matches = (re.fullmatch("-isystem(?!-)(.+)", option) for option in options)
    return tuple(str(Path(unit.folder, match[1])) for match in matches if match)


def surveyed_compile(unit: Unit, limits: Limits) -> SurveyedCompile:
    """Return the compile that measures a unit, and writes the files of `survey_files`."""
    if not isinstance(unit, DriverUnit):
        raise InputError(f"{unit.name} can be measured only as a part of its whole build.")
    process = unit.process(survey_files.OBJECT, limits)
    clang = _clang_of(process)
    notes = unit.notes(limits)
    added: tuple[str, ...] = (f"-fpass-plugin={PLUGIN}", _KEEPS_LINES)
    variable = SURVEY_VARIABLE
    if not clang.loads_plugin:
        added, variable = _WRITES_REPORTS, ("PASSEXPLORER_CPU_CLOCK", "1")
        notes = (*notes, _NOTE_ON_REPORTS.format(clang.version))
    arguments = clang_driver.without_outputs(process.words[1:])
    process = process._replace(
        words=(process.words[0], *arguments, *added, "-c", "-o", survey_files.OBJECT),
        environment=(*process.environment, variable),
    )
    return SurveyedCompile(process, unit.language, _library_folders(unit), notes)


def keeping_symbols(link: Link) -> Link:
    """Return a copy of a link that leaves the symbols in its program."""
    arguments = []
    for argument in link.arguments:
        if isinstance(argument, str) and argument.startswith("-Wl,"):
            pieces = [piece for piece in argument.split(",") if piece not in _STRIPS_SYMBOLS]
            argument = ",".join(pieces) if len(pieces) > 1 else ""
        if argument not in ("", "-s"):
            arguments.append(argument)
    return dataclasses.replace(link, arguments=tuple(arguments))


def surveyed_link(process: Process, limits: Limits) -> tuple[Process, tuple[str, ...]] | None:
    """Return a link's process with our plugin loaded, and any notes on it for the user.

    It is None if the link's passes are not our LLVM's, or if no lld is there to load the plugin.
    """
    clang_major = int(_clang_of(process).version.partition(".")[0])
    try:
        linker, note_on_stand_in = lld.choose_linker(process, clang_major, limits)
    except InputError:
        return None
    is_stand_in = bool(note_on_stand_in)
    if not linker.can_be_watched or (is_stand_in and clang_major != LLVM_MAJOR):
        return None
    options = (
        f"--load-pass-plugin={PLUGIN}",
        f"--lto-obj-path={survey_files.LINKED_OBJECTS}",
        # A module that is found in the cache would not be compiled.
        "--thinlto-cache-dir=",
    )
    added = [word for option in options for word in ("-Xlinker", option)]
    surveyed = process._replace(
        words=(*lld.with_linker(process.words, linker), *added),
        environment=(*process.environment, SURVEY_VARIABLE),
    )
    if is_stand_in:
        return surveyed, (_NOTE_ON_STAND_IN.format(linker.version),)
    return surveyed, ()
