"""The spills and reloads of recorded machine code, each with its value and its reason."""

import functools
import math
import re
from typing import NamedTuple

import pandas as pd

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.errors import Error
from passexplorer.probes.machine_lines import source_line_of
from passexplorer.probes.marks import marked_table
from passexplorer.probes.registers import (
    AllocatorInput,
    RegisterReport,
    placed_instructions,
    register_report,
)
from passexplorer.probes.spill_reasons import SpillOrigin, reason_for, weight_of
from passexplorer.probes.variables.holders import variables_in_registers
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.history import GlobalState
from passexplorer.support.frames import frame, with_notes

_VIRTUAL_REGISTER = re.compile(r"%(?!(?:ir|bb|stack|const|subreg)\.)\w+(?![-\w])")
_FIXED_SLOT = re.compile(r"(?:from|into) (%fixed-stack\.\d+)")
_COLUMNS = {
    "kind": str,
    "slot": str,
    "position": int,
    "block": str,
    "text": str,
    "variable": str,
    "line": "Int64",
    "weight": float,
    "reason": str,
    "register": str,
}


class SpilledValue(NamedTuple):
    """What an access to a spill slot is for. A field that is not known is None or NaN."""

    variable: str | None
    line: int | None
    weight: float
    reason: str
    # The virtual register, as it was when the allocator began.
    register: str | None
    # Whether `line` only uses the value, because what computes it has no line.
    is_line_of_use: bool = False


class Spill(NamedTuple):
    """A store to a spill slot, or a load from one."""

    kind: str
    slot: str
    position: int
    value: SpilledValue


class _AllocatedValues:
    """Tells the variables and the source line of each register that an allocator was given."""

    def __init__(self, run: RecordedRun, function: str, given: AllocatorInput) -> None:
        self._run = run
        self._function = function
        self._given = given
        self.why_no_variables = ""

    @functools.cached_property
    def _variables(self) -> dict[str, tuple[str, ...]]:
        try:
            return self._run.cached(variables_in_registers, self._function, self._given.version)
        except Error as error:
            self.why_no_variables = str(error).partition("\n")[0]
            return {}

    @functools.cached_property
    def _lines(self) -> tuple[dict[str, int], dict[str, int]]:
        """The line of each register's first definition that has one, and of its first mention."""
        defined: dict[str, int] = {}
        mentioned: dict[str, int] = {}
        instructions = self._given.instructions
        start = self._run.cached(SourceFiles).definition_of(self._function)
        for instruction in instructions:
            results, _, operands = instruction.text.partition(" = ")
            line = source_line_of(self._run, instruction.recorded)
            is_in_entry = instruction.block_key == instructions[0].block_key
            # An argument is copied from its register, or loaded from its place in the frame.
            is_argument = is_in_entry and ("COPY $" in operands or "%fixed-stack" in operands)
            if line is None and is_argument and start:
                line = start.line
            if not line:
                continue
            for register in _VIRTUAL_REGISTER.findall(instruction.text):
                mentioned.setdefault(register, line)
            if operands:
                for register in _VIRTUAL_REGISTER.findall(results):
                    defined.setdefault(register, line)
        return defined, mentioned

    def variable_in(self, register: str) -> str | None:
        """The names of the variables that a register holds at some time; None if it holds none."""
        return ", ".join(self._variables.get(register, ())) or None

    def line_of(self, register: str) -> tuple[int | None, bool]:
        """The line that computes a register, or else first uses it; and whether it is a use."""
        defined, mentioned = self._lines
        if register in defined:
            return defined[register], False
        return mentioned.get(register), True

    def describe(self, register: str) -> str:
        """A register with its variables, as in "%5 (total)"."""
        variable = self.variable_in(register)
        return f"{register} ({variable})" if variable else register


def _explained_values(
    run: RecordedRun, function: str, report: RegisterReport
) -> tuple[list[SpilledValue], list[str]]:
    """The value of each access in a report, and notes on what could not be found out."""
    repeat, count = report.repeat, len(report.answer["spills"])
    if repeat is None:
        unknown = SpilledValue(None, None, math.nan, "not known: see the table's note", None)
        return [unknown] * count, [report.why_not_watched] if count else []
    allocations = [_AllocatedValues(run, function, given) for given in report.allocator_inputs]

    @functools.cache
    def value_of(index: int) -> SpilledValue:
        origin: SpillOrigin = report.answer["origins"][index]
        weight = weight_of(origin["weight"]) if "weight" in origin else math.nan
        stacks = repeat.stacks if origin.get("splits") else []
        if "register" not in origin:
            return SpilledValue(None, None, weight, reason_for(origin, stacks, str), None)
        values, register = allocations[origin["allocation"]], origin["register"]
        reason = reason_for(origin, stacks, values.describe)
        line, is_use = values.line_of(register)
        return SpilledValue(values.variable_in(register), line, weight, reason, register, is_use)

    explained = [value_of(index) for index in report.answer["origin_of_spill"]]
    refusals = dict.fromkeys(values.why_no_variables for values in allocations)
    return explained, [f"The variables are not known. {why}" for why in refusals if why]


def _slot_names(run: RecordedRun, function: GlobalState, report: RegisterReport) -> list[str]:
    """The slot of each access in a report, as the code spells it."""
    instructions = placed_instructions(run, function)
    fixed_slots: dict[int, list[str]] = {}
    names = []
    for position, _, slot in report.answer["spills"]:
        if slot >= 0:
            names.append(f"%stack.{slot}")
            continue
        # A slot at a fixed place in the frame has a negative index, and is printed with another.
        if position not in fixed_slots:
            fixed_slots[position] = _FIXED_SLOT.findall(instructions[position].recorded.text)
        names.append(fixed_slots[position].pop(0) if fixed_slots[position] else "%fixed-stack")
    return names


def spills_and_notes(run: RecordedRun, function: GlobalState) -> tuple[list[Spill], list[str]]:
    """A function's spills and reloads in order, and notes on what is not known of them."""
    report = register_report(run, function)
    values, notes = _explained_values(run, function.name, report)
    accesses = zip(report.answer["spills"], _slot_names(run, function, report), values, strict=True)
    spills = [Spill(kind, slot, position, value) for (position, kind, _), slot, value in accesses]
    return spills, notes


def spills_table(run: RecordedRun, function: GlobalState) -> pd.DataFrame:
    """The DataFrame of `Snapshot.spills`."""
    spills, notes = run.cached(spills_and_notes, function)
    instructions = placed_instructions(run, function)
    rows = []
    for kind, slot, position, value in spills:
        block, text, _ = instructions[position]
        about_value = value.variable, value.line, value.weight, value.reason, value.register
        rows.append((kind, slot, position, block, text, *about_value))
    omissions = register_report(run, function).omissions
    return with_notes(marked_table(frame(rows, _COLUMNS), run, omissions), notes)
