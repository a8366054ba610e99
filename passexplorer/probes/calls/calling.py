"""Runs the user's code, at one step or at all of them."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.specialisation import refuse_if_specialised, specialising_step
from passexplorer.analysis.symbols import in_words
from passexplorer.engine import file_access, pool
from passexplorer.engine.calls import OVERRUN_MARK, Return
from passexplorer.engine.limits import Limits, checked_limits
from passexplorer.engine.outcome import Outcome
from passexplorer.errors import Error, InputError, RunError
from passexplorer.ir import portability
from passexplorer.ir.module_text import ModuleText
from passexplorer.ir.parsing import Header
from passexplorer.ir.type_layout import scalar_bits
from passexplorer.probes.calls.array_types import Array, bytes_of
from passexplorer.probes.calls.call_arguments import (
    BoundArguments,
    Memory,
    address_of,
    plain_value,
)
from passexplorer.probes.calls.callable_code import code_to_call, input_program
from passexplorer.probes.calls.merged_files import marked_if_merged
from passexplorer.probes.calls.signatures import Signature, has_same_parameters, signature_of
from passexplorer.probes.marks import marked_table
from passexplorer.programs import types_of_programs
from passexplorer.programs.program import Program
from passexplorer.runners.llvm_setup import setup_of
from passexplorer.runners.runner import ModuleOfRun, RecordedRun
from passexplorer.support.frames import frame
from passexplorer.support.markup import list_briefly
from passexplorer.tasks.progress import progress

# Code that a pass has broken often never ends, and there may be hundreds of steps to try.
_DEFAULT_SECONDS = 10


class Binding(NamedTuple):
    """A call's arguments, checked against one version of the function."""

    header: Header
    signature: Signature
    arguments: BoundArguments


class _WorkerRun(NamedTuple):
    """One run of the code in a worker."""

    binding: Binding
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


def _parameter_ranges(header: Header) -> list[list[str]]:
    """For each parameter, the range of values that it allows, which passes may narrow."""
    return [
        [word for word in attributes if word.startswith("range(")]
        for attributes in header.argument_attributes
    ]


class Call:
    """A function and its arguments, ready to be tried on any module of one run."""

    def __init__(
        self, run: RecordedRun, function: str, values: Sequence[object], limits: Limits | None
    ) -> None:
        self.function, self._title = function, in_words(function)
        self._values = [plain_value(value, position) for position, value in enumerate(values, 1)]
        run_limits = setup_of(run).limits
        seconds = min(run_limits.seconds, _DEFAULT_SECONDS)
        self.limits = checked_limits(limits, dataclasses.replace(run_limits, seconds=seconds))
        self._received = run.data.received
        self._bindings: list[Binding] = []
        program = run.cached(input_program, function)
        self._input = ModuleText(program.printed_ir if program else "")
        self._declaration = None
        if program:
            self._refuse_wrong_layouts(program)
            self._declaration = types_of_programs.declaration_of(program, function, run_limits)

    def _refuse_wrong_layouts(self, program: Program) -> None:
        """Raise `InputError` if the code's structs would have the wrong layout when it runs."""
        if made_up := types_of_programs.made_up_types_used_by(program, self.function):
            raise InputError(
                f"{self._title} uses {list_briefly(made_up)}, whose definition was not in the "
                "pasted IR. The layout that was made up for it is not the real one, so a call "
                f"would compute something else. Paste the line `{made_up[0]} = type ...` too."
            )
        if differing := portability.structs_laid_out_otherwise(self._input, self.function):
            raise InputError(
                f"{self._title} uses {list_briefly(differing)}, which passes lay out otherwise "
                "than this machine does, so a call would compute something else. Start the IR "
                f'with the line `target datalayout = "{portability.HOSTS_ALIGNMENTS}"`.'
            )

    def binding_for(self, module: ModuleText) -> Binding:
        """The arguments, checked against the function's parameters in one module.

        The types are those of the run's input, unless a pass has changed the parameters.
        """
        if self.function not in module.functions:
            raise InputError(f"No function {self.function!r} is defined here.")
        header = module.header(self.function)

        def is_alike(other: Header) -> bool:
            is_same = has_same_parameters(header, other) and header.returns == other.returns
            return is_same and _parameter_ranges(header) == _parameter_ranges(other)

        for binding in self._bindings:
            if is_alike(binding.header):
                return binding
        if self.function in self._input.functions and is_alike(self._input.header(self.function)):
            module = self._input
        signature = signature_of(module, self.function, self._title, self._declaration)
        self._bindings.append(Binding(header, signature, BoundArguments(signature, self._values)))
        return self._bindings[-1]

    def run_in_worker(self, module: str, *, timed: bool) -> _WorkerRun:
        """Run the function of one module in a worker. With `timed`, also measure its time."""
        binding = self.binding_for(ModuleText(module))
        values, buffers = binding.arguments.values, binding.arguments.buffers()
        with file_access.limited_if_received(self._received):
            outcome = pool.call(
                "passexplorer.engine.jit_jobs",
                "call",
                module,
                self.function,
                self._title,
                values,
                buffers,
                timed,
                limits=self.limits,
                doing="Running the code",
            )
        return _WorkerRun(binding, outcome)


def in_source_type(bits: int | float | None, signature: Signature) -> int | float | None:
    """A returned value, read with the source type's width and sign. It is signed if in doubt."""
    result = signature.result
    if not isinstance(bits, int):
        return bits
    width = min(scalar_bits(signature.returns), result.bits)
    value = bits % (1 << width)
    if result.kind == "bool":
        return bool(value)
    is_negative = result.kind in ("signed", "integer") and value >> (width - 1)
    return value - (1 << width) if is_negative else value


def _result_of(worker_run: _WorkerRun) -> _Result:
    """What a call returned and left in its arrays. Raises the error, if it failed."""
    (_, signature, arguments), outcome = worker_run
    if overrun := outcome.output.partition(OVERRUN_MARK)[2]:
        raise RunError(overrun.decode(errors="replace"))
    was_stopped = outcome.limit_passed or b"LLVM ERROR" in outcome.output
    was_killed = outcome.code is not None and outcome.code < 0
    if not (was_stopped or was_killed or outcome.result):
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
    value = in_source_type(returned.value, signature)
    return _Result(value, arguments.memories, afterwards, returned.seconds)


def _write_back(title: str, result: _Result) -> None:
    """Copy what the code wrote into the caller's arrays.

    If it wrote to a read-only array, this raises `InputError` and changes none of them.
    """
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


def call_once(
    state: ModuleOfRun, function: str, values: Sequence[object], limits: Limits | None
) -> int | float | None:
    """Call a function as if from this process: it prints, and it writes to the arrays."""
    data = state.run.data
    refuse_if_specialised(data, specialising_step(data, function), state.version, function)
    call = Call(state.run, function, values, limits)
    worker_run = call.run_in_worker(code_to_call(state, function).text, timed=False)
    # After a crash or a limit, the error has the output.
    if worker_run.outcome.code is not None and worker_run.outcome.code >= 0:
        print(worker_run.printed, end="")
    result = _result_of(worker_run)
    _write_back(worker_run.binding.signature.title, result)
    return result.value


def evaluate(
    run: RecordedRun, function: str, values: Sequence[object], limits: Limits | None
) -> pd.DataFrame:
    """Call a function after each step that changed the IR, up to instruction selection."""
    call, data = Call(run, function, values, limits), run.data
    changed = data.steps["changed"].nonzero()[0].tolist()
    step_numbers = list(itertools.takewhile(lambda n: data.step(n).scope != "machine", changed))
    specialised_by = specialising_step(data, function)
    rows: list[tuple[object, ...]] = []
    problems: list[Error] = []
    omissions: dict[str, None] = {}
    with progress("Running the code", "step") as report:
        for number in step_numbers:
            state, name, printed = ModuleState.after(run, number), data.step(number).name, ""
            try:
                if function not in state.definitions:
                    raise InputError(f"No function {function!r} is defined here.")
                refuse_if_specialised(data, specialised_by, state.version, function)
                code = code_to_call(state, function)
                omissions |= dict.fromkeys(code.omissions)
                worker_run = call.run_in_worker(code.text, timed=True)
                printed = worker_run.printed
                result = _result_of(worker_run)
                pairs = zip(result.memories, result.afterwards, strict=True)
                arrays = [after for memory, after in pairs if not memory.is_string]
                rows.append((name, result.value, arrays, printed, result.seconds, None))
            except Error as problem:
                problems.append(problem)
                rows.append((name, None, None, printed, None, str(problem)))
            report(number)
    # An error that every step gives, such as for a wrong argument, says nothing about any pass.
    if rows and sum(isinstance(problem, InputError) for problem in problems) == len(rows):
        raise problems[0]
    columns = {"name": str, "result": object, "arrays": object, "output": str}
    table = frame(rows, columns | {"seconds": float, "error": str})
    # With a gap in it, a column of integers would turn to floats, and lose digits.
    results = pd.Series([row[1] for row in rows], dtype=object)
    table["result"] = results if problems else results.infer_objects()
    table = table.set_axis(pd.Index(step_numbers, dtype="int64", name="step"))
    return marked_if_merged(marked_table(table, run, list(omissions)), run)
