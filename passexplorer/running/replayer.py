"""The Replayer of a trace that our own LLVM recorded."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from passexplorer.engine.limits import Limits
from passexplorer.engine.pool import Watcher
from passexplorer.errors import InputError
from passexplorer.inputs.program import Program
from passexplorer.running import calling, printers
from passexplorer.running.execution import Execution
from passexplorer.running.hint import Hint
from passexplorer.running.hints import find_hints, quick_hints
from passexplorer.running.python_script import python_script_for
from passexplorer.running.replays import Replays
from passexplorer.running.shell_script import shell_script_for
from passexplorer.store.recording import CANNOT_REPLAY, Recording
from passexplorer.store.replayer import START, Place, Point, Remark
from passexplorer.trace.trace import Trace, recording_of


class EngineReplayer:
    """See `Replayer` for what each method gives."""

    def __init__(self, run: Execution) -> None:
        self.run = run
        self._replays = Replays(run)
        self._remarks: list[Remark] | None = None
        # Several views may ask for the remarks at once.
        self._remarks_lock = threading.Lock()
        self._hints: list[Hint] | None = None

    def module(self, point: Point) -> str:
        """Each call is a replay."""
        return self._replays.modules([point])[0]

    def remarks(self, watcher: Watcher | None = None) -> list[Remark]:
        """The first call is a replay, and its result is kept."""
        with self._remarks_lock:
            if self._remarks is None:
                self._remarks = self._replays.remarks(watcher)
            return self._remarks

    def registers(self, step: int | None, function: str) -> Any:
        """From LLVM's own live intervals."""
        return self._replays.registers(step, function)

    def printers(self) -> list[str]:
        """The registry's printers, including any that a plugin adds."""
        return printers.printer_names(self.run.plan.registry)

    def analysis(
        self, name: str, module: Callable[[], str], place: Callable[[], Place], *, is_named: bool
    ) -> str:
        """A wrong name is refused before the module is printed."""
        printer = printers.printer_for(name, self.run.plan.registry)
        where = place() if printers.is_per_function(printer, is_named=is_named) else None
        return printers.printed(self.run, module(), printer, where)

    def frequencies(self, module: str, place: Place) -> list[float]:
        """From LLVM's BlockFrequencyInfo."""
        return printers.frequencies(self.run, module, place)

    def hints_with_fixes(self, watcher: Watcher | None = None) -> list[Hint]:
        """The hints, each with its fix. The first call finds them, and its result is kept."""
        if self._hints is None:
            self._hints = find_hints(self.run, self.remarks, watcher)
        return self._hints

    def hints(self, watcher: Watcher | None = None) -> list[str]:
        """The text of each hint."""
        return [hint.text for hint in self.hints_with_fixes(watcher)]

    def quick_hints(self) -> list[str]:
        """The text of those that take no further run."""
        return [hint.text for hint in quick_hints(self.run)]

    def call(
        self,
        module: Callable[[], str],
        function: str,
        values: Sequence[object],
        limits: Limits | None,
    ) -> int | float | None:
        """Wrong arguments are refused before the module is printed."""
        return calling.once(calling.Call(self.run, function, values, limits), module())

    def evaluate(
        self, function: str, values: Sequence[object], limits: Limits | None
    ) -> pd.DataFrame:
        """See `Trace.evaluate`."""
        return calling.at_every_change(self.run, calling.Call(self.run, function, values, limits))

    def python_script(self) -> str:
        """It leaves out settings that have their default values."""
        return python_script_for(self.run.program, self.run.settings)

    def shell_script(self) -> str:
        """It names the programs by their paths on this machine."""
        return shell_script_for(self.run, lambda: self.module(START))

    def program(self) -> Program:
        """As the user gave it."""
        return self.run.program


def trace_for(run: Execution) -> Trace:
    """What users are given of a run."""
    return Trace(Recording(run.data, EngineReplayer(run)))


def replayer_of(recording: Recording | Trace) -> EngineReplayer:
    """For what needs the program and the settings. Raises `InputError` if there are none."""
    replayer = (recording_of(recording) if isinstance(recording, Trace) else recording).replayer
    if not isinstance(replayer, EngineReplayer):
        raise InputError(CANNOT_REPLAY)
    return replayer
