"""The two tables of the view "What changed": both runs' steps in pairs, and their functions."""

from typing import Any

import pandas as pd

from passexplorer.analysis.symbols import readable
from passexplorer.diffs.parting.function_parting import FunctionParting
from passexplorer.diffs.parting.summary import PartingSummary
from passexplorer.diffs.parting.verdicts import StepVerdicts
from passexplorer.errors import InputError
from passexplorer.probes import main_loops
from passexplorer.store.data import WHOLE_MODULE
from passexplorer.support.markup import counted
from passexplorer.viewer.comparison import RunComparison, assembly_sizes, ir_sizes
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.protocol import AlignedSteps, StepPair, Table, TableColumn, TableRow

_CYCLES_HELP = (
    "llvm-mca's estimate of the cycles for one iteration of the function's main loop. For the real "
    "time, use Measure in the Explorer, or px.benchmark."
)


def _all_pairs(comparison: RunComparison) -> list[tuple[StepPair, list[str]]]:
    """Each pair of steps of which at least one changed the IR, with its functions."""
    alignment = comparison.alignment
    runs = comparison.earlier.data, comparison.later.data
    rows = []
    versions = [1, 1]
    for pair, effect in zip(alignment.pairs, alignment.effects, strict=True):
        if effect == "neither":
            continue
        for side, number in enumerate(pair):
            if number is not None:
                step = runs[side].step(number)
                versions[side] = step.after
        row = StepPair(
            *pair,
            name=step.name,
            where=", ".join(step.functions) or WHOLE_MODULE,
            effect=effect,
            verdict=None,
            versions=(versions[0], versions[1]),
            function=step.functions[0] if len(step.functions) == 1 else None,
        )
        rows.append((row, step.functions))
    labels = readable(*(row.where for row, _ in rows))
    return [
        (row._replace(where=label), functions)
        for (row, functions), label in zip(rows, labels, strict=True)
    ]


def _symbols_in_scope(comparison: RunComparison, function: str | None) -> set[str]:
    """Both runs' symbols for the functions that a scope other than None stands for."""
    runs = comparison.earlier, comparison.later
    names = {name for run in runs for name in run.cached(Functions).among(function) or ()}
    if comparison.later.cached(Functions).is_extract:
        names &= comparison.later.cached(Functions).mine
    pairs = comparison.alignment.parting.symbol_pairs
    return names.union(*(pair for pair in pairs if names.intersection(pair)))


def step_pairs(comparison: RunComparison, function: str | None) -> list[StepPair]:
    """The pairs of steps that ran on some functions, or on the module, and changed the IR."""
    names = set() if function is None else _symbols_in_scope(comparison, function)
    return [
        row
        for row, functions in comparison.cached(_all_pairs)
        if function is None or not functions or names.intersection(functions)
    ]


def _partings_in_scope(comparison: RunComparison, function: str | None) -> list[FunctionParting]:
    runs = comparison.alignment.parting
    names = _symbols_in_scope(comparison, function)
    return [
        runs.function(pair) for pair in runs.symbol_pairs if function is None or pair[1] in names
    ]


def with_verdicts(comparison: RunComparison, function: str | None) -> list[StepPair]:
    """The rows of `step_pairs`, with their verdicts. It follows each function to its end."""
    verdicts = StepVerdicts(_partings_in_scope(comparison, function))
    rows = step_pairs(comparison, function)
    return [row._replace(verdict=verdicts.of_pair((row.earlier, row.later))) for row in rows]


def aligned_steps(
    comparison: RunComparison, function: str | None, *, compares_code: bool
) -> AlignedSteps:
    """The rows of `step_pairs`. With `compares_code`, which is slow, they have their verdicts."""
    alignment = comparison.alignment
    if not compares_code:
        rows = step_pairs(comparison, function)
        return {"summary": "Comparing the code at each step…", "rows": rows, "first": -1}
    rows = with_verdicts(comparison, function)
    runs = alignment.parting
    partings = _partings_in_scope(comparison, function)
    if len(partings) == 1:
        [parting] = partings
        summary = PartingSummary(runs, parting, (comparison.earlier_name, "this run")).headline()
        first = parting.points[parting.first_lasting.start].steps if parting.first_lasting else None
    else:
        summary, first = alignment.sentence, alignment.first_divergence
    step_a, step_b = first or (None, None)
    indices = (
        index
        for index, row in enumerate(rows)
        if (step_b is not None and row.later == step_b)
        or (step_a is not None and row.earlier == step_a)
    )
    return {"summary": summary, "rows": rows, "first": next(indices, -1)}


def _cycles_in_words(cycles: Any, elements: Any) -> str:
    """A loop's cycles for a table's cell, as in "2.5 for 8 elements", or "no loop"."""
    if pd.isna(cycles):
        return "no loop"
    if pd.isna(elements):
        return f"{cycles:.1f}"
    return f"{cycles:.1f} for {counted(elements, 'element')}"


def _cycles_by_function(comparison: RunComparison) -> dict[str, str]:
    """For each function with a loop, words on the cycles of its main loop in the two runs."""
    cycles = {}
    for function, row in main_loops.compared(comparison.earlier, comparison.later).iterrows():
        before = _cycles_in_words(row["cycles_a"], row["elements_a"])
        now = _cycles_in_words(row["cycles_b"], row["elements_b"])
        change = f"still {now}" if before == now else f"{before} → {now}"
        cycles[str(function)] = f"Loop at {row['loop']}, cycles: {change}"
    return cycles


def _size_columns(title: str, what: str) -> list[TableColumn]:
    """The columns for a function's instructions in this run, and for how many it has gained."""
    return [
        {"title": title, "kind": "number", "help": f"Instructions of {what} in this run."},
        {"title": f"{title} change", "kind": "change", "help": "How many more than before."},
    ]


def functions_table(comparison: RunComparison, *, with_cycles: bool) -> Table:
    """A row for each function of either result. Those whose size has changed most come first."""
    if reason := comparison.why_no_result:
        raise InputError(reason)
    columns: list[TableColumn] = [{"title": "Function", "kind": "name"}, *_size_columns("IR", "IR")]
    all_sizes = [comparison.cached(ir_sizes)]
    cycles = {}
    if comparison.both_have_assembly:
        all_sizes.append(comparison.cached(assembly_sizes))
        columns += _size_columns("Assembly", "assembly")
        cycles = comparison.cached(_cycles_by_function) if with_cycles else {}
    if cycles:
        columns.append({"title": "Main loop", "kind": "prose", "help": _CYCLES_HELP})
    functions = comparison.later.cached(Functions)

    def rank(name: str) -> tuple[bool, int]:
        """What puts the user's functions first, and among them those that changed most."""
        growths = (sizes[name].now - sizes[name].before for sizes in all_sizes if name in sizes)
        return name not in functions.mine, -sum(map(abs, growths))

    labels = comparison.labels
    rows = []
    for name in sorted(all_sizes[-1], key=rank):
        if functions.is_extract and name not in functions.mine:
            continue
        row: TableRow = {"key": name, "cells": [labels.get(name, name)]}
        for sizes in all_sizes:
            before, now = sizes.get(name, (0, 0))
            row["cells"] += [now, now - before]
        if cycles:
            row["cells"].append(cycles.get(name))
        if name in functions.defined_names:
            row["link"] = {"tooltip": "Show how this function differs", "function": name}
        rows.append(row)
    return {"columns": columns, "rows": rows, "linkColumn": 0}
