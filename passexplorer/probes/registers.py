"""Live intervals and register pressure of recorded machine code, and where its spills are."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import pandas as pd

from passexplorer.analysis.dags.record import has_dags
from passexplorer.errors import Error, InputError
from passexplorer.ir.dag_nodes import ONLY_DAGS
from passexplorer.ir.listing import InstructionText
from passexplorer.probes.inside.lone_pass import is_on_function
from passexplorer.probes.inside.machine_repeats import (
    MachineRepeat,
    NotRepeatedError,
    repeat_machine_step,
)
from passexplorer.probes.inside.machine_text import RecordedInstruction, counted_instructions
from passexplorer.probes.machine_lines import source_line_of
from passexplorer.probes.marks import marked_table
from passexplorer.probes.probe import probe
from passexplorer.runners.replays import answers_in, back_end_replays, why_no_back_end
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.history import GlobalState
from passexplorer.store.points import Point
from passexplorer.store.schema import Kind
from passexplorer.support.frames import frame


class AllocatorInput(NamedTuple):
    """The code that one run of a register allocator was given, and the version that has it."""

    version: int
    instructions: list[RecordedInstruction]


class RegisterReport(NamedTuple):
    """What LLVM says of the registers of a machine function."""

    # The attributes of native/analysis/Registers.h and, with a repeat, of inside/SpillWatcher.h.
    answer: dict[str, Any]
    # The repeat in which the allocator was watched, if there is one; and otherwise why not.
    repeat: MachineRepeat | None = None
    why_not_watched: str = ""
    allocator_inputs: tuple[AllocatorInput, ...] = ()

    @property
    def omissions(self) -> tuple[str, ...]:
        """What a log did not show of the IR on which the back end was run again."""
        return self.repeat.omissions if self.repeat else ()


class PlacedInstruction(NamedTuple):
    """An instruction of a machine function, with its block's name and its line as it is shown."""

    block: str
    text: str
    recorded: InstructionText


class SetPressure(NamedTuple):
    """One of LLVM's pressure sets, with its limit, and its pressure at each instruction."""

    name: str
    limit: int
    amounts: list[int]
    # The classes of the virtual registers that it is for, and the least that one of those adds.
    classes: list[str]
    register_weight: int


def _why_no_registers(run: RecordedRun, _: int | None) -> str:
    """Why a run's machine code cannot be asked about its registers; "" if nothing prevents it."""
    if has_dags(run.data):
        return ONLY_DAGS
    has_machine_code = run.data.generates_code or run.data.starts_from_mir
    # A function that is still IR has its own message, which says how to get machine code.
    if not has_machine_code or (run.runner.can(Need.PASS_ALONE) and not run.data.starts_from_mir):
        return ""
    return why_no_back_end(run)


def _allocator_inputs(
    run: RecordedRun, function: GlobalState, repeat: MachineRepeat
) -> list[AllocatorInput] | None:
    """The recorded code that each allocator of a repeat was given; None if some is not recorded.

    Later code has no virtual registers, so it could agree although their numbers did not.
    """
    data, inputs = run.data, []
    steps = [data.step(int(number)) for number in is_on_function(data, function.name).nonzero()[0]]
    for name, printed in repeat.answer["allocations"]:
        for step in steps:
            if step.name != name:
                continue
            if matched := repeat.matcher.match(printed, step.before, (function.name,)):
                inputs.append(AllocatorInput(step.before, matched[function.name]))
                break
        else:
            return None
    return inputs


def _watched_report(run: RecordedRun, function: GlobalState, step: int) -> RegisterReport:
    """The report from our own back end, which is watched up to the end of a step."""
    repeat = repeat_machine_step(
        run,
        step,
        "watch_registers",
        function.name,
        accepts=lambda candidate: _allocator_inputs(run, function, candidate) is not None,
    )
    inputs = _allocator_inputs(run, function, repeat) or []
    return RegisterReport(repeat.answer, repeat, allocator_inputs=tuple(inputs))


def _replayed_answer(run: RecordedRun, function: GlobalState, step: int | None) -> Any:
    """The answer from a replay by whoever made the run, after a step or on the run's input."""
    replays = back_end_replays(run)
    if step is None:
        stops, step_in_job = [], -1
    else:
        stops, step_in_job = [Point(step, is_after=True)], step - replays.first_step
    outcome = replays.run_job(
        "registers", step_in_job, function.name, purpose="look at the registers", stops=stops
    )
    return answers_in(outcome)[0]


@probe("Looking at the registers", _why_no_registers)
def register_report(run: RecordedRun, function: GlobalState) -> RegisterReport:
    """A machine function's intervals, pressure and spills.

    The back end runs again, up to the step that gave the function this form.
    """
    if function.kind != Kind.MACHINE:
        raise InputError(
            f"{function.name} is still IR here. It has registers from instruction selection on, "
            "in a run with codegen=True."
        )
    step = run.data.step_that_made(function.version)
    if step is None:
        why_not_watched = "This is the run's input, so its register allocator was not watched."
    else:
        try:
            return _watched_report(run, function, step)
        except Error as error:
            # Whatever kept the allocator from being watched, a replay still finds the spills.
            if why_no_back_end(run):
                if isinstance(error, NotRepeatedError):
                    raise InputError(str(error)) from None
                raise
            why_not_watched = str(error)
    return RegisterReport(_replayed_answer(run, function, step), None, why_not_watched)


def placed_instructions(run: RecordedRun, function: GlobalState) -> list[PlacedInstruction]:
    """The instructions that are not for a debugger. A position is an index into this list."""
    return [
        PlacedInstruction(block.name, instruction.lines(metadata=False)[0].strip(), instruction)
        for block in run.history.listing(function).blocks
        for instruction in counted_instructions(block)
    ]


def intervals(run: RecordedRun, function: GlobalState) -> pd.DataFrame:
    """A row for each stretch in which a virtual register is live."""
    report = register_report(run, function)
    rows = ((f"%{number}", *rest) for number, *rest in report.answer["intervals"])
    table = frame(rows, {"register": str, "register_class": str, "start": int, "end": int})
    return marked_table(table, run, report.omissions)


def pressure_sets(run: RecordedRun, function: GlobalState) -> list[SetPressure]:
    """The pressure in each set that a function's virtual registers are in, the fullest first."""
    sets = [SetPressure(*row) for row in register_report(run, function).answer["pressure"]]
    return sorted(sets, key=lambda row: max(row.amounts) / max(row.limit, 1), reverse=True)


_PRESSURE_COLUMNS = {
    "pressure_set": str,
    "position": int,
    "pressure": int,
    "limit": int,
    "block": str,
    "text": str,
    "line": "Int64",
    "classes": str,
    "register_weight": int,
}


def _pressure_table(
    run: RecordedRun, function: GlobalState, positions_in: Callable[[list[int]], Iterable[int]]
) -> pd.DataFrame:
    """A row for each pressure set, at the positions that are chosen from its pressures."""
    instructions = placed_instructions(run, function)
    rows = []
    for name, limit, amounts, classes, register_weight in pressure_sets(run, function):
        about_classes = ", ".join(classes), register_weight
        for position in positions_in(amounts):
            block, text, recorded = instructions[position]
            line = source_line_of(run, recorded)
            rows.append(
                (name, position, amounts[position], limit, block, text, line, *about_classes)
            )
    omissions = register_report(run, function).omissions
    return marked_table(frame(rows, _PRESSURE_COLUMNS), run, omissions)


def pressure(run: RecordedRun, function: GlobalState) -> pd.DataFrame:
    """A row for each pressure set at each instruction."""
    return _pressure_table(run, function, lambda amounts: range(len(amounts)))


def pressure_peaks(run: RecordedRun, function: GlobalState) -> pd.DataFrame:
    """The row of `pressure` at which each set is first at its highest, the fullest set first."""
    return _pressure_table(run, function, lambda amounts: [amounts.index(max(amounts))])
