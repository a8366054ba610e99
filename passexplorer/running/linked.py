"""A trace of one unit of a build, on through its link if that runs passes on it."""

from collections.abc import Sequence

from passexplorer.pipeline.settings import Settings
from passexplorer.programs.commands import with_settings_of
from passexplorer.programs.loading import program_of_command
from passexplorer.programs.program import Program
from passexplorer.running.run import trace_of
from passexplorer.toolchains.build import Build, Unit
from passexplorer.toolchains.table import compilation_in_build
from passexplorer.trace.trace import Trace


def open_unit(
    build: Build, unit: Unit, settings: Settings, call: str = "", notes: Sequence[str] = ()
) -> tuple[Program, Settings]:
    """Return a unit's program, and the settings with which its run is just what the build does.

    `call` is Python that gives the unit's trace, for the scripts that make a run again. `notes`
    become hints of the trace.
    """
    compilation = compilation_in_build(build, unit, settings.limits).with_notes(*notes)
    program = program_of_command(compilation, settings.limits, call)
    return program, with_settings_of(compilation, settings)


def trace_of_unit(build: Build, unit: Unit, settings: Settings, call: str = "") -> Trace:
    """Record what a build does to one of its units. Raises as `px.record` does."""
    return trace_of(*open_unit(build, unit, settings, call))
