"""Measures the wait for edits, facts, cycles and `px.unblock`. It can be run by itself."""

import random
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from oracles import EXAMPLES
from real_code import source_of
from timing import Work, report, seconds

import passexplorer as px
from passexplorer.engine import llvm
from passexplorer.probes.inside.edits import inside_of

# Functions of stb_image, by what the pipeline misses in them.
_BLOCKED_FUNCTIONS = {"a call": "stbi_load", "a loop, a load": "stbi__hdr_to_ldr"}
_SAMPLE_SIZE = 60
_SEED = 1


def _questions_about_largest(trace: px.Trace) -> dict[str, Work]:
    """Return the slowest questions: those on instcombine's last change to the largest function."""
    table = trace.steps.query("changed and name == 'instcombine'")
    table = table[table["function"].isin(trace.final.functions)]
    largest = str(table.sort_values("instructions_after")["function"].iloc[-1])
    number = table[table["function"] == largest].index[-1]
    function = trace[number].after.function(largest)
    value = str(next(item for item in (*function.instructions, *function.arguments) if item.name))
    pointers = [str(argument) for argument in function.arguments if argument.type == "ptr"]
    questions: dict[str, Work] = {
        "edits": lambda: trace[number].edits,
        "inside": lambda: trace[number].inside(),
        "facts": lambda: trace[number].after.facts(largest),
        "facts over the steps": lambda: trace.facts(largest, value, at=trace[number].after),
        "cycles": lambda: trace.cycles(largest),
    }
    if pointers:
        questions["alias"] = lambda: trace[number].after.alias(largest, pointers[0], pointers[0])
    return questions


def _sampled_questions(trace: px.Trace) -> dict[str, list[Work]]:
    """Return, by kind, questions about a seeded sample of the steps that changed a function.

    Each kind has its own steps, so that none gains from what another has decoded.
    """
    chooser = random.Random(_SEED)
    numbers = list(trace.steps.query("changed and function.notna()").index)
    chooser.shuffle(numbers)
    questions: dict[str, list[Work]] = defaultdict(list)

    def has_room(kind: str) -> bool:
        return len(questions[kind]) < _SAMPLE_SIZE

    # A copy with its own cache, in which to look for pointers.
    scratch_trace = px.Trace(trace.recording.with_empty_cache())
    for number in numbers:
        step = trace[number]
        if step.function not in scratch_trace[number].after.functions:
            continue
        if has_room("inside") and not inside_of.why_not(scratch_trace.recording, number):
            questions["inside"].append(step.inside)
        elif has_room("edits"):
            questions["edits"].append(partial(getattr, step, "edits"))
        elif has_room("facts"):
            questions["facts"].append(partial(step.after.facts, step.function))
        elif has_room("alias"):
            lines = scratch_trace[number].after.text(step.function).splitlines()
            accesses = [line.strip() for line in lines if " = load " in line or "  store " in line]
            if len(accesses) > 1:
                pair = chooser.sample(accesses, 2)
                questions["alias"].append(partial(step.after.alias, step.function, *pair))
        elif not has_room("inside"):
            break
    return questions


def _report_percentiles(subject: str, trace: px.Trace, one_run: float) -> None:
    """Print how long sampled questions about a trace take, as shares of the time of one run."""
    for kind, questions in _sampled_questions(trace).items():
        shares = [seconds(ask) / one_run for ask in questions]
        median, high, most = np.percentile(shares, [50, 90, 100])
        figures = f"median {median:.3f} runs, 90th percentile {high:.3f}, most {most:.2f}"
        report(subject, f"{kind}, sampled", f"{figures}, of {len(shares)}")


def _report_live_and_saved(name: str, folder: Path) -> None:
    """Report the sampled questions about clang's run of a workload, before and after saving it."""
    path, include = source_of(name, folder)
    program = px.load(path, args=[include])
    one_run = _time_one_run(program, codegen=False)
    trace = px.run(program)
    _report_percentiles(name, trace, one_run)
    trace.save(folder / f"{name}.pxtrace")
    _report_percentiles(f"{name}, saved", px.read_trace(folder / f"{name}.pxtrace"), one_run)


def _time_one_run(program: px.Program, *, codegen: bool) -> float:
    """Return the seconds of the quickest of three runs."""
    return min(seconds(partial(px.run, program, codegen=codegen)) for _ in range(3))


def _report_examples() -> None:
    slowest: dict[str, float] = {}
    for name in EXAMPLES:
        trace = px.run(px.example(name), codegen=True)
        if (trace.steps.query("changed")["name"] == "instcombine").any():
            for kind, ask in _questions_about_largest(trace).items():
                slowest[kind] = max(slowest.get(kind, 0), seconds(ask))
    for kind, taken in slowest.items():
        report("examples", kind, f"{taken * 1e3:.0f} ms at most")
    # The first round starts the workers that run trials side by side.
    for label in ("unblock, at first", "unblock"):
        px.example.cache_clear()
        llvm.flow.cache_clear()
        times = (seconds(partial(px.unblock, px.run(px.example(name)))) for name in EXAMPLES)
        report("examples", label, f"{max(times) * 1e3:.0f} ms at most")


def asking_why(folder: Path) -> None:
    """Print the slowest times on the examples, and the times on stb_image as shares of a run."""
    _report_examples()
    for name in ("stb", "json"):
        _report_live_and_saved(name, folder)
    path, include = source_of("stb", folder)
    program = px.load(path, args=[include])

    def ask_twice(label: str, ask: Work, one_run: float) -> None:
        first, again = seconds(ask), seconds(ask)
        report("stb", label, f"{first / one_run:.2f} runs; again, {again * 1e3:.0f} ms")

    one_run = _time_one_run(program, codegen=False)
    with_back_end = _time_one_run(program, codegen=True)
    report("stb", "one run", f"{one_run:.2f} s; with the back end, {with_back_end:.2f} s")

    plain = _questions_about_largest(px.run(program))
    generated = _questions_about_largest(px.run(program, codegen=True))
    for kind, ask in (plain | {"cycles": generated["cycles"]}).items():
        ask_twice(kind, ask, one_run)
    # A value is followed into the back end, if there is one.
    ask_twice("facts, into the back end", generated["facts over the steps"], with_back_end)
    for missed, function in _BLOCKED_FUNCTIONS.items():
        ask_twice(f"unblock, {missed}", partial(px.unblock, px.run(program), function), one_run)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asking_why(Path(scratch))
