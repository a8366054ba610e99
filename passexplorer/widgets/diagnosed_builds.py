"""The build that *Diagnose* runs: the project or the open file, with the user's edits."""

import contextlib
import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from passexplorer.diagnosing.diagnose import why_not_diagnosed
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.programs.program import Program
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.toolchains.build import Build, Unit
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.single_builds import LoadedUnit, build_of_compilation
from passexplorer.toolchains.table import build_for
from passexplorer.trace.trace import Trace
from passexplorer.viewer.functions import Functions
from passexplorer.widgets.open_project import OpenProject
from passexplorer.widgets.state import compile_chosen, program_of_trace

_RECEIVED = (
    "This run came from a saved trace or a log, so its program is never built or run. If you "
    "trust the source, open it from a file of your own."
)
_EDITED_IR = "The IR has been edited, and this builds the source with its compiler. Undo that edit."
_NO_SOURCE = "This builds a program from its source, in C, C++ or Rust, and this run has none."
_NO_MAIN = (
    "This file has no main, so it is not a whole program. Open the program's build instead, as in "
    "px.Explorer(px.project(...))."
)


class DiagnosedBuild(NamedTuple):
    """A build to diagnose."""

    build: Build
    limits: Limits
    # The name of the unit that the shown run is of, or "" if it is of none.
    shown_unit: str


def why_not_built(run: RecordedRun) -> str:
    """Return why a run's program cannot be built and run on its own; "" if it may be."""
    if run.data.received:
        return _RECEIVED
    if reason := run.runner.why_not(Need.NEW_RUN):
        return reason
    program = program_of_trace(Trace(run))
    if not isinstance(program, Program):
        return program.reason
    compilation = program.compilation
    if compilation is None or program.front_end is None:
        return _NO_SOURCE
    if program.front_end.is_edited:
        return _EDITED_IR
    is_one_of_several_sources = bool(compilation.command and compilation.command.file)
    if compilation.in_build or compilation.link or is_one_of_several_sources:
        return ""
    if "main" in run.cached(Functions).defined_names:
        return ""
    return _NO_MAIN


def why_project_not_built(project: OpenProject) -> str:
    """Return why a project has no program to run; "" if it has one."""
    return why_not_diagnosed(project.current.build)


def _compilation_of(program: Program) -> Compilation:
    """Return how a program's source is compiled. Raises `InputError` for IR, or edited IR."""
    if program.compilation is None or program.front_end is None:
        raise InputError(_NO_SOURCE)
    if program.front_end.is_edited:
        raise InputError(_EDITED_IR)
    return program.compilation


def _with_versions(build: Build, versions: Mapping[str, Compilation], limits: Limits) -> Build:
    """Return a build in which some units have the source and the arguments of the Explorer."""
    units: list[Unit] = []
    for unit in build.units:
        version = versions.get(unit.name)
        is_changed = version is not None and not version.is_text_on_disk()
        if build.tool and is_changed:
            raise InputError(f"This program is built from its files, so save {unit.name} first.")
        if (
            version
            and not build.tool
            and (is_changed or version.args != unit.compilation(limits).args)
        ):
            units.append(
                LoadedUnit(
                    name=unit.name,
                    source=unit.source,
                    output=unit.output,
                    loaded=version.replace(link=None, in_build=None),
                )
            )
        else:
            units.append(unit)
    return dataclasses.replace(build, units=tuple(units))


def build_of_project(project: OpenProject) -> DiagnosedBuild:
    """Return a project's build, with each file as it was left in the Explorer."""
    limits = project.current.limits
    versions = {
        file: _compilation_of(compile_chosen(version))
        for file, version in project.versions_of_files().items()
    }
    build = _with_versions(project.current.build, versions, limits)
    return DiagnosedBuild(build, limits, project.open_file_name)


def _whole_build_of(compilation: Compilation, limits: Limits) -> tuple[Build, str] | None:
    """Return the build that a file is a part of, and the name of its unit; or None."""
    if compilation.in_build:
        build, unit = compilation.in_build
        return build, unit.name
    if compilation.link:
        return compilation.link.build, compilation.link.unit_name
    if command := compilation.command:
        with contextlib.suppress(InputError):
            build = build_for(command.text, Path(command.folder), limits=limits)
            return build, build.unit_for(str(compilation.path)).name
    return None


def build_of_run(trace: Trace) -> DiagnosedBuild:
    """Return the build of a run's file. If its command links other files too, they are in it."""
    limits = trace.recording.runner.settings.limits
    compilation = _compilation_of(trace.program)
    build_and_unit = _whole_build_of(compilation, limits)
    if build_and_unit and not why_not_diagnosed(build_and_unit[0]):
        build, name = build_and_unit
        return DiagnosedBuild(_with_versions(build, {name: compilation}, limits), limits, name)
    build = build_of_compilation(compilation)
    return DiagnosedBuild(build, limits, build.units[0].name)
