"""How long it takes to see a machine pass's edits, a scheduler's graph, and why values spill."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from real_code import source_of
from timing import report, seconds, spread

import passexplorer as px

_ROUNDS = 7


def _last_step(trace: px.Trace, name: str, function: str) -> px.Step:
    """Return the last step of a pass on a function."""
    steps = trace.steps
    return trace[int(steps[(steps.name == name) & (steps.function == function)].index[-1])]


# Each takes a trace and a function, and returns the call to time.
_QUESTIONS: dict[str, Callable[[px.Trace, str], Callable[[], object]]] = {
    "machine edits": lambda trace, name: partial(
        getattr, _last_step(trace, "greedy", name), "edits"
    ),
    "dependence graph": lambda trace, name: (
        _last_step(trace, "machine-scheduler", name).dependence_graph
    ),
    "pressure": lambda trace, name: partial(
        _last_step(trace, "greedy", name).before.pressure_peaks, name
    ),
    "spills, with variables": lambda trace, name: partial(trace[-1].after.spills, name),
}


def machine_passes(folder: Path) -> None:
    """Report the times on an example, and on the largest function of stb_image."""
    for what, question in _QUESTIONS.items():
        # Answers are cached, so each is asked of a new trace.
        traces = [px.run(px.example("regalloc"), codegen=True) for _ in range(_ROUNDS)]
        report("regalloc", what, spread([seconds(question(trace, "f")) for trace in traces]))

    path, include = source_of("stb", folder)
    program, runs = px.load(path, args=[include]), []
    run_time = seconds(lambda: runs.append(px.run(program, codegen=True)))
    steps = runs[0].steps
    largest = steps[steps.name == "greedy"].nlargest(1, "instructions_after").function.iloc[0]
    for what, question in _QUESTIONS.items():
        time = seconds(question(runs[0], largest))
        report("stb", what, f"{time:.2f} s, {time / run_time:.2f} of a run")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        machine_passes(Path(scratch))
