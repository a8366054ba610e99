"""Runs the user's code, at one step or at all of them."""

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from passexplorer.engine import pool
from passexplorer.engine.calls import Argument, ArrayNumber, Return
from passexplorer.engine.limits import Limits, checked_limits
from passexplorer.engine.outcome import Outcome
from passexplorer.errors import Error, InputError, RunError
from passexplorer.frames import frame
from passexplorer.inputs.editing import edited
from passexplorer.inputs.program import origin_of
from passexplorer.ir import portability
from passexplorer.ir.modules import is_mir
from passexplorer.progress import progress
from passexplorer.running.execution import Execution
from passexplorer.running.replays import Replays
from passexplorer.store.history import History
from passexplorer.store.replayer import Point

# Code that a pass has broken often never ends, and there may be hundreds of steps to try.
_DEFAULT_SECONDS = 10
_MODULES_PER_REPLAY = 32


class Call:
    """A function and its arguments, ready to be tried on any module."""

    def __init__(
        self, run: Execution, function: str, values: Sequence[object], limits: Limits | None
    ) -> None:
        self.function = function
        self.arrays: list[npt.NDArray[Any]] = []
        self._arguments = [self._plain(value, n) for n, value in enumerate(values, 1)]
        seconds = min(run.settings.limits.seconds, _DEFAULT_SECONDS)
        self._limits = checked_limits(
            limits, dataclasses.replace(run.settings.limits, seconds=seconds)
        )
        self._program = run.program

    @functools.cached_property
    def _is_unsigned(self) -> bool:
        """On AArch64 Linux the IR has no mark for it, so the compiler is asked for types."""
        program = self._program
        said = portability.returns_unsigned(program.ir, self.function)
        if said is None and (build := origin_of(program).build):
            option = "-g" if build.command.compiler == "clang" else "-Cdebuginfo=2"
            # Its headers may be gone by now.
            with contextlib.suppress(InputError):
                typed = edited(program, program.source, program.language, option)
                said = portability.returns_unsigned(typed.ir, self.function)
        return bool(said)

    def _plain(self, value: object, position: int) -> Argument:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, int | float):
            return value
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            what = "an array of objects" if isinstance(value, np.ndarray) else type(value)
            raise InputError(
                f"Argument {position} must be a number or an array of numbers, not {what}."
            )
        if not value.flags.c_contiguous or not value.dtype.isnative:
            raise InputError(
                f"Argument {position} must be C-contiguous, and in this machine's byte order."
            )
        for number, array in enumerate(self.arrays):
            if array is value:
                return ArrayNumber(number)
            if np.may_share_memory(array, value):
                raise InputError(f"Argument {position} overlaps another array without being it.")
        self.arrays.append(value)
        return ArrayNumber(len(self.arrays) - 1)

    def attempt(self, module: str, *, timed: bool) -> Outcome:
        """Run it in a worker."""
        arrays = [array.tobytes() for array in self.arrays]
        arguments = (module, self.function, self._arguments, arrays, timed)
        job = "passexplorer.engine.jit_jobs", "call"
        return pool.call(*job, *arguments, limits=self._limits, doing="Running the code")

    def returned(self, outcome: Outcome) -> tuple[Return, list[npt.NDArray[Any]]]:
        """What came back, and the arrays afterwards. Raises what went wrong."""
        was_stopped = outcome.limit_passed or b"LLVM ERROR" in outcome.output
        if not (was_stopped or outcome.result or (outcome.code or 0) < 0):
            raise RunError(f"{self.function} ended the process, with exit({outcome.code}).")
        result: Return = outcome.value(self.function)
        if result.unsure_bits and (result.value or 0) < 0 and self._is_unsigned:
            result = result._replace(value=(result.value or 0) + 2**result.unsure_bits)
        pairs = zip(result.arrays, self.arrays, strict=True)
        return result, [np.frombuffer(data, a.dtype).reshape(a.shape).copy() for data, a in pairs]


def once(call: Call, module: str) -> int | float | None:
    """Make a call as if it were made here: it prints, and writes to the arrays."""
    if is_mir(module):
        raise InputError("This is machine code. Only IR can be called, such as trace.final.")
    outcome = call.attempt(module, timed=False)
    # After a crash or a limit, the error has the output.
    if outcome.code is not None and outcome.code >= 0:
        print(outcome.output.decode(errors="backslashreplace"), end="")
    result, arrays = call.returned(outcome)
    written = [
        (a, b) for a, b in zip(call.arrays, arrays, strict=True) if a.tobytes() != b.tobytes()
    ]
    if not all(own.flags.writeable for own, _ in written):
        raise InputError(f"{call.function} writes to an array that is read-only. Pass a copy.")
    for own, after in written:
        own[...] = after
    return result.value


def _modules(run: Execution, numbers: list[int]) -> Iterator[str]:
    replays, points = Replays(run), [Point(number, is_after=True) for number in numbers]
    for start in range(0, len(points), _MODULES_PER_REPLAY):
        yield from replays.modules(points[start : start + _MODULES_PER_REPLAY])


def at_every_change(run: Execution, call: Call) -> pd.DataFrame:
    """A row for each step that changed the IR, up to instruction selection."""
    data, history = run.data, History(run.data)
    changed = data.steps["changed"].nonzero()[0].tolist()
    numbers = list(itertools.takewhile(lambda n: data.step(n).scope != "machine", changed))
    rows, problems = [], []
    with progress("Running the code", "step") as watcher:
        for number, module in zip(numbers, _modules(run, numbers), strict=True):
            printed = ""
            try:
                # The module may still hold a function that has been inlined away, emptied.
                present = history.globals(data.step(number).after)
                if not any(each.name == call.function for each in present):
                    raise InputError(f"No function {call.function!r} is defined here.")
                outcome = call.attempt(module, timed=True)
                printed = outcome.output.decode(errors="backslashreplace")
                result, arrays = call.returned(outcome)
                row: tuple[object, ...] = (result.value, arrays, printed, result.seconds, None)
            except Error as problem:
                problems.append(problem)
                row = (None, None, printed, None, str(problem))
            rows.append((data.step(number).name, *row))
            watcher(number)
    # What fails at every step alike, such as a wrong argument, is no finding about any pass.
    if rows and sum(isinstance(each, InputError) for each in problems) == len(rows):
        raise problems[0]
    columns = {"name": str, "result": object, "arrays": object, "output": str}
    table = frame(rows, columns | {"seconds": float, "error": str})
    # With a gap in it, a column of integers would turn to floats, and lose digits.
    results = pd.Series([row[1] for row in rows], dtype=object)
    table["result"] = results if problems else results.infer_objects()
    return table.set_axis(pd.Index(numbers, dtype="int64", name="step"))
