"""`read_trace`, and the replayer of a trace that comes from a file.

Whoever wrote the file may not be trusted. So its pipeline is run again only by our own LLVM, only
when something needs that, and only if it names no plugin and no option that could name a program.
"""

import functools
import os
import re

from passexplorer import files
from passexplorer.engine.pool import Watcher
from passexplorer.errors import Error, InputError
from passexplorer.inputs import pasted
from passexplorer.inputs.program import Program, origin_of_trace
from passexplorer.inputs.received_sources import safe_arguments
from passexplorer.markup import some
from passexplorer.pipeline import tool_lines
from passexplorer.pipeline.settings import Settings
from passexplorer.running.execution import Execution, execute
from passexplorer.running.hint import Hint
from passexplorer.running.replayer import EngineReplayer
from passexplorer.store import archive
from passexplorer.store.data import TraceData
from passexplorer.store.recording import Recording
from passexplorer.store.replayer import Inputs
from passexplorer.trace.trace import Trace

# An option that names no program, library or file, and whose value is no path.
_HARMLESS = re.compile(
    r"--?(?!load\b|[\w-]*(exec-|plugin|-path|-dir|-file|channel))[\w-]+(=[\w.,+-]*)?"
)
# A pass's parameter that has a value, as in memprof-use<profile-filename=FILE>.
_PARAMETER = re.compile(r"(?<=[<;])[\w-]+=[^;>]*;?")


def _names_a_file(option: str) -> bool:
    value = option.partition("=")[2].removesuffix(";")
    return "/" in value or os.path.isfile(value)  # noqa: PTH113


def _without_paths(saved: Settings) -> tuple[Settings, list[str]]:
    """Saved settings that are safe even for a program of the user's; and what was left out.

    No slash is left in them, so a path in a run's flags is always one that the user gave.
    """
    # A line of opt's is saved taken apart. In one piece, it could hide an option.
    if tool_lines.is_pasted(saved):
        raise InputError("a line of opt's stands for the pipeline")
    if "/" in repr(saved.target):
        raise InputError("the target is a path")
    flags = [flag for flag in saved.flags if _HARMLESS.fullmatch(flag) and not _names_a_file(flag)]
    withheld = [*map(str, saved.plugins), *(flag for flag in saved.flags if flag not in flags)]

    def without_files(passes: str) -> str:
        for parameter in filter(_names_a_file, _PARAMETER.findall(passes)):
            withheld.append(parameter.removesuffix(";"))
            passes = passes.replace(parameter, "").replace("<>", "")
        return passes

    pipeline = (
        without_files(saved.pipeline)
        if isinstance(saved.pipeline, str)
        else tuple(map(without_files, saved.pipeline))
    )
    return saved.replace(pipeline=pipeline, plugins=(), flags=tuple(flags)), withheld


class SavedReplayer(EngineReplayer):
    """Its hints are those that were saved."""

    def __init__(self, data: TraceData, inputs: Inputs) -> None:
        self._inputs = inputs
        settings, self._withheld = _without_paths(Settings.from_plain(inputs.settings))
        super().__init__(data, None, settings)

    def __reduce__(self) -> tuple[object, ...]:
        return SavedReplayer, (self._data, self._inputs)

    def inputs(self) -> Inputs:
        """As they were saved."""
        return self._inputs

    @functools.cached_property
    def _saved_program(self) -> Program:
        data, compiler = self._data, self._inputs.compiler
        notes = []
        if compiler:
            notes.append(
                f"The saved run was {compiler}'s. This is LLVM 22's own, as opt would make it, on "
                "the IR that was saved."
            )
        if self._withheld:
            notes.append(f"The saved run also had {some(self._withheld)}, which this leaves out.")
        notes += [note for note in data.notes if pasted.MADE_UP_LAYOUT in note]
        origin = origin_of_trace(data)._replace(
            args=safe_arguments(self._inputs.arguments),
            notes=tuple(notes),
            saved_types=self._inputs.types,
        )
        return Program(self._inputs.module, data.program, data.language, data.source, origin=origin)

    def program(self) -> Program:
        """The IR that the passes were given, with its source."""
        return self._saved_program

    @property
    def _never_run(self) -> list[str]:
        return [*filter(None, [self._inputs.compiler]), *self._withheld]

    def can_look_inside(self, name: str) -> bool:
        """Only where a replay needs nothing that the file names."""
        return not self._never_run and super().can_look_inside(name)

    def _make_again(self) -> Execution:
        if named := self._never_run:
            raise InputError(
                f"This needs the pipeline to run again with {some(named)}, and a saved trace "
                "never runs what it names. If you trust it, run the lines of trace.script."
            )
        return super()._make_again()

    @functools.cached_property
    def surroundings(self) -> Execution:
        """A run of no passes, since a module that was saved needs no replay."""
        return execute(self.program(), self.chosen.for_snapshot(""))

    def hints_with_fixes(self, watcher: Watcher | None = None) -> list[Hint]:
        """They have no fixes."""
        return self.quick_hints_with_fixes()

    def quick_hints_with_fixes(self) -> list[Hint]:
        """All of them."""
        return [*map(Hint, self._data.notes)]


def read_trace(path: str | os.PathLike[str]) -> Trace:
    """Open a trace that `trace.save` wrote. It runs nothing that the file holds or names.

    Raises `InputError` if the file is cut off, damaged, or from a newer release.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"read_trace takes a file's path, not {type(path)}.")
    data, inputs = archive.read(files.for_reading(path))
    try:
        return Trace(Recording(data, inputs and SavedReplayer(data, inputs)))
    except (Error, TypeError, LookupError, AttributeError, ValueError) as problem:
        name = files.printable(path)
        raise InputError(f"{name} is damaged: its settings are wrong ({problem}).") from None
