"""Measures the wait for the inside of instruction selection. It can be run by itself."""

import statistics
import tempfile
from functools import partial
from pathlib import Path

from oracles import EXAMPLES
from real_code import source_of
from timing import report, seconds

import passexplorer as px


def _selections(trace: px.Trace) -> list[px.Step]:
    """Return a trace's steps of instruction selection, the smallest function first."""
    steps = trace.steps.query("class_name.str.contains('Instruction Selection') and changed")
    return [trace[number] for number in steps.sort_values("instructions_after").index]


def _largest_combine(inside: px.Trace) -> px.Step:
    """Return the run of the combiner that added or removed the most nodes."""
    steps = inside.steps.query("class_name == 'DAGCombiner' and changed")
    growth = steps["instructions_after"] - steps["instructions_before"]
    return inside[int(steps.index[int(growth.abs().argmax())])]


def _draw(step: px.Step) -> str:
    """Return the picture of what a phase changed."""
    return step.diff().dag().svg


def _report_examples() -> None:
    """Print the median and the slowest time of each answer, over the examples' functions."""
    times: dict[str, list[float]] = {"DAGs": [], "single combines": [], "a DAG's picture": []}
    for name in EXAMPLES:
        for step in _selections(px.run(px.example(name), codegen=True)):
            times["DAGs"].append(seconds(step.inside))
            inside = step.inside()
            if inside.steps.query("class_name == 'DAGCombiner'")["changed"].any():
                combine = _largest_combine(inside)
                times["single combines"].append(seconds(combine.inside))
                times["a DAG's picture"].append(seconds(partial(_draw, combine)))
    for what, waits in times.items():
        median, slowest = statistics.median(waits) * 1e3, max(waits) * 1e3
        report("examples", what, f"median {median:.0f} ms, slowest {slowest:.0f} ms")


def selection(folder: Path) -> None:
    """Print the times on the examples, and the times on stb_image as shares of a run."""
    _report_examples()
    path, include = source_of("stb", folder)
    program = px.load(path, args=[include])
    traces: list[px.Trace] = []
    one_run = seconds(lambda: traces.append(px.run(program, codegen=True)))
    report("stb", "one run, with the back end", f"{one_run:.2f} s")
    steps = _selections(traces[0])
    for label, step in (("median", steps[len(steps) // 2]), ("largest", steps[-1])):
        wait = seconds(step.inside)
        report("stb", f"DAGs, {label} function", f"{wait / one_run:.2f} runs ({wait:.2f} s)")
    wait = seconds(_largest_combine(steps[-1].inside()).inside)
    report("stb", "single combines", f"{wait / one_run:.2f} runs ({wait:.2f} s)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        selection(Path(scratch))
