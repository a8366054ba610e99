"""The Replayer of a trace that our own LLVM recorded."""

import functools
import itertools
import threading
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from passexplorer.engine import llvm
from passexplorer.engine.limits import Limits
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.pool import Watcher
from passexplorer.errors import InputError
from passexplorer.inputs.program import Program, input_of, origin_of, without_kernel
from passexplorer.inputs.received_sources import safe_arguments
from passexplorer.inputs.types_of_programs import types_to_save
from passexplorer.ir.modules import is_mir
from passexplorer.pipeline.plugins import in_python
from passexplorer.pipeline.settings import Settings
from passexplorer.running import calling, printers, watching
from passexplorer.running.execution import Execution, execute
from passexplorer.running.hint import Hint
from passexplorer.running.hints import find_hints, quick_hints
from passexplorer.running.lit_test import lit_test_for
from passexplorer.running.python_script import python_script_for
from passexplorer.running.replays import Replays, answers_in, check_same_course
from passexplorer.running.shell_script import shell_script_for
from passexplorer.store.data import TraceData
from passexplorer.store.recording import CANNOT_REPLAY, Recording
from passexplorer.store.replayer import START, Asked, Inputs, LitTest, Place, Point, Remark, Watched
from passexplorer.store.schema import Document
from passexplorer.trace.trace import Trace, recording_of


class EngineReplayer:
    """See `Replayer` for what each method gives."""

    def __init__(self, data: TraceData, program: Program | None, chosen: Settings) -> None:
        self._data, self._program, self.chosen = data, program, chosen
        self._remarks: list[Remark] | None = None
        # Several views may ask for the remarks at once.
        self._remarks_lock = threading.Lock()
        self._hints: list[Hint] | None = None

    @classmethod
    def of(cls, run: Execution) -> "EngineReplayer":
        """For a run that has just been made."""
        replayer = cls(run.data, run.program, run.chosen)
        replayer.run = run
        return replayer

    def __reduce__(self) -> tuple[object, ...]:
        return EngineReplayer, (self._data, without_kernel(self.program()), self.chosen)

    def _make_again(self) -> Execution:
        run = execute(self.program(), self.chosen)
        check_same_course(self._data, run.data)
        return run

    @functools.cached_property
    def run(self) -> Execution:
        """A trace that has come from elsewhere is run again when this is first needed."""
        return self._make_again()

    @functools.cached_property
    def surroundings(self) -> Execution:
        """A run with the settings under which to analyse or call a module."""
        return self.run

    @functools.cached_property
    def _replays(self) -> Replays:
        return Replays(self.run)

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
        return ["aa-eval", *printers.printer_names(self.surroundings.plan.registry)]

    def analysis(
        self, name: str, module: Callable[[], str], place: Callable[[], Place], *, is_named: bool
    ) -> str:
        """A wrong name is refused before the module is printed."""
        printer = printers.printer_for(name, self.surroundings.plan.registry)
        where = place() if printers.is_per_function(printer, is_named=is_named) else None
        return printers.printed(self.surroundings, module(), printer, where)

    def with_lent_names(self, module: str) -> str:
        """It is read and printed once more."""
        return module if is_mir(module) else llvm.with_lent_names(module, self.chosen.limits)

    def _on_final(self, job: Callable[..., Outcome], *where: object) -> list[Any]:
        """The final module needs no replay."""
        request = printers.request_for(self.surroundings, self._data.texts(Document.MODULE)[0])
        (outcome := job(request, self.chosen.limits, *where)).value("Analysing the function")
        return answers_in(outcome)

    def facts(self, asked: list[Asked]) -> list[list[dict[str, Any]]]:
        """One replay serves all the points after steps."""
        found = []
        for _, group in itertools.groupby(asked, lambda each: each.point and each.point.is_after):
            point, function, position = (own := list(group))[0]
            if point:
                found += self._replays.facts(own)
            else:
                found += self._on_final(llvm.facts, [0], False, [function], [position])
        return found

    def alias(self, function: Asked, a: str, b: str) -> str:
        """From the run's own alias analyses."""
        if function.point:
            return self._replays.alias(function.point, function.function, a, b)
        return str(self._on_final(llvm.alias, *START, function.function, a, b)[0])

    def watch(self, step: int, *, looks_inside: bool) -> Watched:
        """It takes one replay, and more if the compiler's pipeline is not opt's."""
        return watching.watch(self.run, self._replays, step, looks_inside=looks_inside)

    def can_look_inside(self, name: str) -> bool:
        """See `watching.SAFE_PLACES`."""
        return name in watching.SAFE_PLACES or name in (
            p.word for p in in_python(self.chosen.plugins)
        )

    def frequencies(self, module: str, place: Place) -> list[float]:
        """From LLVM's BlockFrequencyInfo."""
        return printers.frequencies(self.surroundings, module, place)

    def hints_with_fixes(self, watcher: Watcher | None = None) -> list[Hint]:
        """The hints, each with its fix. The first call finds them, and its result is kept."""
        if self._hints is None:
            self._hints = find_hints(self.run, self.remarks, watcher)
        return self._hints

    def hints(self, watcher: Watcher | None = None) -> list[str]:
        """The text of each hint."""
        return [hint.text for hint in self.hints_with_fixes(watcher)]

    def quick_hints_with_fixes(self) -> list[Hint]:
        """Those that take no further run."""
        return quick_hints(self.run)

    def quick_hints(self) -> list[str]:
        """The text of those that take no further run."""
        return [hint.text for hint in self.quick_hints_with_fixes()]

    def call(
        self,
        module: Callable[[], str],
        function: str,
        values: Sequence[object],
        limits: Limits | None,
    ) -> int | float | None:
        """Wrong arguments are refused before the module is printed."""
        return calling.once(calling.Call(self.surroundings, function, values, limits), module())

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

    def lit_test(self, step: int) -> LitTest:
        """It takes two replays, and some runs of the pass alone."""
        return lit_test_for(self.run, self._replays, step)

    def program(self) -> Program:
        """As the user gave it."""
        assert self._program
        return self._program

    def inputs(self) -> Inputs:
        """What our own LLVM would need to make this run."""
        route, settings = self.run.route, self.run.settings
        settings = settings.replace(flags=(*route.plan.carried, *settings.flags))
        compiler = route.build.command.compiler if route.is_hosted and route.build else ""
        types = types_to_save(self.program(), settings.limits)
        arguments = route.build.command.args if route.build else origin_of(route.program).args
        return Inputs(
            input_of(route.program), settings.to_plain(), compiler, types, safe_arguments(arguments)
        )


def trace_for(run: Execution) -> Trace:
    """What users are given of a run."""
    return Trace(Recording(run.data, EngineReplayer.of(run)))


def replayer_of(recording: Recording | Trace) -> EngineReplayer:
    """For what needs the program and the settings. Raises `InputError` if there are none."""
    replayer = (recording_of(recording) if isinstance(recording, Trace) else recording).replayer
    if not isinstance(replayer, EngineReplayer):
        raise InputError(CANNOT_REPLAY)
    return replayer
