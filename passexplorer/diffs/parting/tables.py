"""The DataFrames of a comparison of two runs' code."""

from collections.abc import Iterable

import pandas as pd

from passexplorer.diffs.parting.function_parting import FunctionParting
from passexplorer.diffs.parting.listing import unshared_annotations
from passexplorer.diffs.parting.summary import largest_lasting, pass_at
from passexplorer.diffs.parting.verdicts import StepVerdicts
from passexplorer.support.frames import frame

_STEPS = {"step_a": "Int64", "step_b": "Int64"}


def differences_table(partings: Iterable[FunctionParting]) -> pd.DataFrame:
    """Return the table of `Comparison.differences`."""
    rows = []
    for parting in partings:
        for difference in parting.differences:
            end = difference.end
            rows.append(
                (
                    parting.symbols[1],
                    pass_at(parting, difference.start),
                    *parting.points[difference.start].steps,
                    difference.kind,
                    difference.fate,
                    None if end is None else pass_at(parting, end),
                    *((None, None) if end is None else parting.points[end].steps),
                    *map("\n".join, difference.lines),
                )
            )
    columns = {"function": str, "name": str, **_STEPS, "kind": str, "fate": str, "ended_by": str}
    return frame(rows, {**columns, "end_a": "Int64", "end_b": "Int64", "a": str, "b": str})


def functions_table(partings: Iterable[FunctionParting]) -> pd.DataFrame:
    """Return the table of `Comparison.functions`."""
    rows = []
    for parting in partings:
        first, largest = parting.first_lasting, largest_lasting(parting)
        fates = [difference.fate for difference in parting.differences]
        result = "heals" if fates else "same"
        start: tuple[object, ...] = (None,) * 4
        if first:
            result = "differs"
            start = pass_at(parting, first.start), *parting.points[first.start].steps, first.kind
        largest_by = pass_at(parting, largest.start) if largest else None
        counts = fates.count("lasts") + fates.count("fades"), fates.count("heals")
        rows.append((parting.symbols[1], result, *start, largest_by, *counts))
    columns = {"function": str, "result": str, "name": str, **_STEPS, "kind": str}
    return frame(rows, {**columns, "largest_by": str, "lasting": int, "healed": int})


def annotations_table(partings: Iterable[FunctionParting]) -> pd.DataFrame:
    """Return the table of `Comparison.annotations`."""
    rows = []
    for parting in partings:
        for stage, index in (("input", 0), ("result", parting.optimised_point)):
            only_a, only_b = unshared_annotations(parting.pairing_at(index))
            for word, _ in (only_a + only_b).most_common():
                rows.append((parting.symbols[1], stage, word, only_a[word], only_b[word]))
    columns = {"function": str, "at": str, "annotation": str}
    return frame(rows, {**columns, "only_a": int, "only_b": int})


def steps_table(parting: FunctionParting) -> pd.DataFrame:
    """Return the table of `Comparison.steps` for one pair of functions."""
    verdicts = StepVerdicts([parting])
    effects = {(True, True): "both", (True, False): "stopped", (False, True): "started"}
    rows = []
    for pair in parting.step_pairs:
        side = 0 if pair[1] is None else 1
        step = parting.runs[side].data.step(pair[side] or 0)
        changed_a, changed_b = (
            number in course.changes for number, course in zip(pair, parting.courses, strict=True)
        )
        function = parting.symbols[side] if step.functions else None
        effect = effects.get((changed_a, changed_b), "neither")
        rows.append((step.name, function, *pair, effect, verdicts.of_pair(pair)))
    return frame(rows, {"name": str, "function": str, **_STEPS, "effect": str, "code": str})
