"""Runs the user's code, at one step or at all of them."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from passexplorer.analysis.specialisation import refuse_if_specialised, specialising_step
from passexplorer.analysis.symbols import in_words
from passexplorer.engine import file_access, pool
from passexplorer.engine.calls import OVERRUN_MARK, Return
from passexplorer.engine.limits import Limits, checked_limits
from passexplorer.engine.outcome import Outcome
from passexplorer.errors import Error, InputError, RunError
from passexplorer.ir import portability
from passexplorer.ir.module_text import ModuleText
from passexplorer.ir.modules import is_mir
from passexplorer.ir.parsing import Header
from passexplorer.ir.type_layout import scalar_bits
from passexplorer.probes.calls.array_types import Array
from passexplorer.probes.calls.call_arguments import (
    BoundArguments,
    Memory,
    address_of,
    bytes_of,
    plain_value,
)
from passexplorer.probes.calls.signatures import Signature, has_same_parameters, signature_of
from passexplorer.programs import types_of_programs
from passexplorer.runners.native import Execution
from passexplorer.runners.replays import Replays, execution_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.history import History
from passexplorer.store.points import Point
from passexplorer.support.frames import frame
from passexplorer.support.markup import some
from passexplorer.tasks.progress import progress

# Code that a pass has broken often never ends, and there may be hundreds of steps to try.
_DEFAULT_SECONDS = 10
_MODULES_PER_REPLAY = 32


class _Binding(NamedTuple):
    """A call's arguments, checked against one version of the function."""

    header: Header
    signature: Signature
    arguments: BoundArguments


class _Attempt(NamedTuple):
    """One run of the code in a worker."""

    binding: _Binding
    outcome: Outcome

    @property
    def printed(self) -> str:
        """What the code wrote to both its streams."""
        return self.outcome.output.partition(OVERRUN_MARK)[0].decode(errors="backslashreplace")


class _Result(NamedTuple):
    """What a call returned, and what each of its `memories` held afterwards."""

    value: int | float | None
    memories: list[Memory]
    afterwards: list[Array]
    seconds: float


def _restrictions_of(header: Header) -> list[list[str]]:
    """For each parameter, the range of values that it allows, which passes may narrow."""
    return [
        [word for word in attributes if word.startswith("range(")]
        for attributes in header.argument_attributes
    ]


class Call:
    """A function and its arguments, ready to be tried on any module of one run."""

    def __init__(
        self, run: Execution, function: str, values: Sequence[object], limits: Limits | None
    ) -> None:
        self.function, self._title = function, in_words(function)
        self._values = [plain_value(value, n) for n, value in enumerate(values, 1)]
        seconds = min(run.settings.limits.seconds, _DEFAULT_SECONDS)
        self._limits = checked_limits(
            limits, dataclasses.replace(run.settings.limits, seconds=seconds)
        )
        self._run = run
        self._bindings: list[_Binding] = []
        if made_up := types_of_programs.made_up_types_used_by(run.program, function):
            raise InputError(
                f"{self._title} uses {some(made_up)}, whose definition was not in the pasted IR. "
                "The layout that was made up for it is not the real one, so a call would compute "
                f"something else. Paste the line `{made_up[0]} = type ...` too."
            )
        self._declaration = types_of_programs.declaration_of(
            run.program, function, run.settings.limits
        )
        self._input = ModuleText(run.program.printed_ir)
        if unlike := portability.structs_laid_out_otherwise(self._input, function):
            raise InputError(
                f"{self._title} uses {some(unlike)}, which passes lay out otherwise than this "
                "machine does, so a call would compute something else. Start the IR with the line "
                f'`target datalayout = "{portability.HOSTS_ALIGNMENTS}"`.'
            )

    def _binding_for(self, module: ModuleText) -> _Binding:
        """The types are those of the run's input, unless a pass has changed the parameters."""
        if self.function not in module.functions:
            raise InputError(f"No function {self.function!r} is defined here.")
        header = module.header(self.function)

        def is_alike(other: Header) -> bool:
            is_same = has_same_parameters(header, other) and header.returns == other.returns
            return is_same and _restrictions_of(header) == _restrictions_of(other)

        for binding in self._bindings:
            if is_alike(binding.header):
                return binding
        if self.function in self._input.functions and is_alike(self._input.header(self.function)):
            module = self._input
        signature = signature_of(module, self.function, self._title, self._declaration)
        self._bindings.append(_Binding(header, signature, BoundArguments(signature, self._values)))
        return self._bindings[-1]

    def attempt(self, module: str, *, timed: bool) -> _Attempt:
        """Run it in a worker."""
        binding = self._binding_for(ModuleText(module))
        values, buffers = binding.arguments.values, binding.arguments.buffers()
        with file_access.suited_to(self._run.data.received):
            outcome = pool.call(
                *("passexplorer.engine.jit_jobs", "call"),
                *(module, self.function, self._title, values, buffers, timed),
                limits=self._limits,
                doing="Running the code",
            )
        return _Attempt(binding, outcome)


def _in_source_type(bits: int | float | None, signature: Signature) -> int | float | None:
    """A result as the source's type reads it. An integer whose sign is not known is signed."""
    result = signature.result
    if not isinstance(bits, int):
        return bits
    width = min(scalar_bits(signature.returns), result.bits)
    value = bits % (1 << width)
    if result.kind == "bool":
        return bool(value)
    is_negative = result.kind in ("signed", "integer") and value >> (width - 1)
    return value - (1 << width) if is_negative else value


def _result_of(attempt: _Attempt) -> _Result:
    """Raises what went wrong."""
    (_, signature, arguments), outcome = attempt
    if overrun := outcome.output.partition(OVERRUN_MARK)[2]:
        raise RunError(overrun.decode(errors="replace"))
    was_stopped = outcome.limit_passed or b"LLVM ERROR" in outcome.output
    if not (was_stopped or outcome.result or (outcome.code or 0) < 0):
        raise RunError(f"{signature.title} ended the process, with exit({outcome.code}).")
    returned: Return = outcome.value(signature.title)
    afterwards = []
    for (array, label, is_string), contents in zip(
        arguments.memories, returned.buffers, strict=True
    ):
        if is_string and contents != array.tobytes():
            raise InputError(
                f"{signature.title} writes to {label}, and a Python string cannot be changed. "
                "Pass a bytearray, with a 0 at its end if the code needs one."
            )
        afterwards.append(np.frombuffer(bytearray(contents), array.dtype).reshape(array.shape))
    value = _in_source_type(returned.value, signature)
    return _Result(value, arguments.memories, afterwards, returned.seconds)


def _write_back(title: str, result: _Result) -> None:
    """Give the caller's arrays what the code wrote, or raise before any is changed."""
    writable = [memory.array for memory in result.memories if memory.array.flags.writeable]
    for (array, label, _), after in zip(result.memories, result.afterwards, strict=True):
        if not array.flags.writeable:
            is_changed = bytes_of(array) != bytes_of(after)
            for view in writable:
                start = address_of(view) - address_of(array)
                is_changed[max(start, 0) : max(start + view.nbytes, 0)] = False
            if is_changed.any():
                raise InputError(f"{title} writes to {label}, which is read-only. Pass a copy.")
    for (array, _, _), after in zip(result.memories, result.afterwards, strict=True):
        if array.flags.writeable and (bytes_of(array) != bytes_of(after)).any():
            bytes_of(array)[:] = bytes_of(after)


def once(call: Call, module: str) -> int | float | None:
    """Make a call as if it were made here: it prints, and writes to the arrays."""
    if is_mir(module):
        raise InputError("This is machine code. Only IR can be called, such as trace.final.")
    attempt = call.attempt(module, timed=False)
    # After a crash or a limit, the error has the output.
    if attempt.outcome.code is not None and attempt.outcome.code >= 0:
        print(attempt.printed, end="")
    result = _result_of(attempt)
    _write_back(attempt.binding.signature.title, result)
    return result.value


def _modules(run: Execution, numbers: list[int]) -> Iterator[str]:
    replays, points = Replays(run), [Point(number, is_after=True) for number in numbers]
    for start in range(0, len(points), _MODULES_PER_REPLAY):
        yield from replays.modules(points[start : start + _MODULES_PER_REPLAY])


def evaluate(
    recorded: RecordedRun, function: str, values: Sequence[object], limits: Limits | None
) -> pd.DataFrame:
    """Call a function after each step that changed the IR, up to instruction selection."""
    run = execution_of(recorded)
    call = Call(run, function, values, limits)
    data, history = run.data, History(run.data)
    changed = data.steps["changed"].nonzero()[0].tolist()
    numbers = list(itertools.takewhile(lambda n: data.step(n).scope != "machine", changed))
    rows, problems, specialised = [], [], specialising_step(data, call.function)
    with progress("Running the code", "step") as watcher:
        for number, module in zip(numbers, _modules(run, numbers), strict=True):
            printed = ""
            try:
                # The module may still hold a function that has been inlined away, emptied.
                present = history.globals(data.step(number).after)
                if not any(each.name == call.function for each in present):
                    raise InputError(f"No function {call.function!r} is defined here.")
                refuse_if_specialised(data, specialised, data.step(number).after, call.function)
                attempt = call.attempt(module, timed=True)
                printed = attempt.printed
                result = _result_of(attempt)
                pairs = zip(result.memories, result.afterwards, strict=True)
                arrays = [after for memory, after in pairs if not memory.is_string]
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
