"""The IR, the changes and the snapshots are the same as opt's."""

import re
import subprocess

import numpy as np
import pytest
from matrix import in_matrix_except
from oracles import EXAMPLES, body, functions_in, opt, optimised, renumbered, tool
from real_code import real, real_trace

import passexplorer as px

LEVELS = ["O0", "O1", "O2", "O3", "Os", "Oz"]
LARGE = [("stb", "O2"), ("stb-g", "Os"), ("json", "O3")]
SMALL = [("bmp-g", "O2"), ("containers", "O3")]
EVERY_LEVEL = [(name, level) for name in ("stb", "stb-g", "json") for level in LEVELS]


def runs(cases, *representatives):
    """Parametrises a test by libraries and levels. `make test` runs only the representatives."""
    parameters = []
    for case in cases:
        marks = [] if case in SMALL else [pytest.mark.fast_detector]
        if case not in representatives:
            marks.append(pytest.mark.matrix)
        parameters.append(pytest.param(*case, marks=marks))
    return pytest.mark.parametrize(("name", "level"), parameters)


@runs(EVERY_LEVEL, ("stb", "O2"))
def test_real_code_ends_as_in_opt(name, level):
    ours = real_trace(name, level).final.module
    theirs = opt(real(name), "-S", f"-passes=default<{level}>")[0]
    assert ours.partition("\n")[2] == theirs.partition("\n")[2]


@pytest.mark.parametrize("name", in_matrix_except(EXAMPLES, ["calls", "licm", "vec"]))
def test_examples_end_as_in_opt(name):
    program = px.example(name)
    for pipeline in [*(f"default<{level}>" for level in LEVELS), "lto<O2>", "thinlto<O2>"]:
        assert body(px.run(program, pipeline).final.module) == optimised(program, pipeline)


def reported_by_opt(program, pipeline):
    """Each pass that -print-changed tells of, and whether it changed the IR."""
    command = [tool("opt"), "-disable-output", "-print-changed", f"-passes={pipeline}"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as process:
        process.stdin.write(program.llvm_input)
        process.stdin.close()
        banners = [line.decode() for line in process.stderr if line.startswith(b"*** IR ")]
    assert process.returncode == 0
    banner = re.compile(r"\*\*\* IR (?:Dump After|Deleted After|Pass) (.*?) (?:on |invalidated)")
    return [
        (banner.match(line)[1], "no change" not in line and "filtered out" not in line)
        for line in banners[1:]
        if not re.search(
            r"ignored \*\*\*$|^\*\*\* IR Pass \S*(PassManager|Adaptor|DevirtSCC)", line
        )
    ]


@runs(SMALL + LARGE, ("containers", "O3"))
def test_every_change_that_opt_reports_is_a_changed_step(name, level):
    theirs = reported_by_opt(real(name), f"default<{level}>")
    steps = real_trace(name, level).steps
    assert list(steps["class_name"]) == [class_name for class_name, _ in theirs]
    reported = np.array([changed for _, changed in theirs])
    missed = steps[reported & ~steps["changed"]]
    assert missed.empty, missed.to_string()
    # A pass may change what is outside its unit, where -print-changed does not look.
    trace = real_trace(name, level)
    for number in steps[~reported & steps["changed"]].index[:10]:
        assert trace[number].before.module != trace[number].after.module, trace[number]


@pytest.mark.parametrize("name", ["inline", "licm"])
def test_each_snapshot_is_what_opt_prints_there(name):
    program = px.example(name)
    arguments = ["-disable-output", "-passes=default<O2>", "-print-after-all"]
    dumps = re.split(
        r"; \*\*\* IR Dump After (.*) \*\*\*\n", opt(program, *arguments, "-print-module-scope")[1]
    )
    trace = px.run(program, "default<O2>")
    assert len(trace) == len(dumps) // 2
    for step, banner, module in zip(trace, dumps[1::2], dumps[2::2], strict=True):
        assert banner.startswith(f"{step.class_name} on ")
        if step.changed or step.number % 10 == 0:
            assert body(step.after.module) == body(module), step


@runs(SMALL + LARGE, *SMALL, ("stb", "O2"))
def test_recorded_text_is_the_real_module(name, level):
    trace = real_trace(name, level)
    points = [trace[len(trace) * n // 5].after for n in range(1, 5)] if name in dict(SMALL) else []
    for snapshot in [*points, trace.final]:
        printed = functions_in(snapshot.module)
        assert set(snapshot.functions) <= set(printed)
        for function in snapshot.functions:
            recorded = snapshot.text(function, metadata=True)
            assert renumbered(recorded) == renumbered(printed[function]), (snapshot, function)
    assert trace.final.functions == list(functions_in(trace.final.module))


@runs(SMALL + LARGE, *SMALL, ("stb", "O2"))
def test_nothing_changes_between_steps(name, level):
    trace = real_trace(name, level)
    steps = trace.recording.data.steps
    for number in (steps["version_before"][1:] != steps["version_after"][:-1]).nonzero()[0]:
        assert px.diff(trace[number].after, trace[number + 1].before).text == ""


@pytest.mark.parametrize(("name", "level"), SMALL)
def test_a_step_has_a_diff_just_when_it_changed_something(name, level):
    for step in real_trace(name, level):
        assert bool(step.diff()) == step.changed, step
