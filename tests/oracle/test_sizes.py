"""The steps' changes in size add up to the run's, whoever recorded it."""

import pickle
import re

import pytest
from logged import AFTER, CHANGED, answer, data_of, printed, read
from oracles import CASES, case, steps_named
from real_code import real

import passexplorer as px
from passexplorer.store.history import History

CALLER = """
define internal i32 @twice(i32 %x) {
  %a = add i32 %x, %x
  %b = xor i32 %a, 5
  ret i32 %b
}
define i32 @f(i32 %x) {
  %r = call i32 @twice(i32 %x)
  ret i32 %r
}"""


def program_named(name):
    if name == "coroutine.cpp":
        return px.load(CASES / name, args=["-std=c++20"])
    return case(name) if "." in name else real(name)


def size_of(module):
    """How many instructions and blocks a printed module has, counted from its text."""
    bodies = "".join(re.findall(r"(?ms)^define [^\n]*\n(.*?)^}", module))
    instructions = len(re.findall(r"(?m)^  [^ \]]", bodies))
    return instructions, bodies.count("\n\n") + len(re.findall(r"(?m)^define ", module))


def growth_of(trace):
    steps = trace.steps
    assert (steps.filter(regex="_(before|after)$") >= 0).all(axis=None)
    return tuple(
        (steps[f"{unit}_after"] - steps[f"{unit}_before"]).sum()
        for unit in ("instructions", "blocks")
    )


def check_against_recording(trace):
    """For a trace that cannot print its modules, or that ends in machine code."""
    data = data_of(trace)
    first, last = (History(data).globals(version) for version in (1, data.last_version))
    assert growth_of(trace) == tuple(
        sum(getattr(state, unit) for state in last) - sum(getattr(state, unit) for state in first)
        for unit in ("instructions", "blocks")
    )


def test_a_deleted_callee_counts_in_the_step_that_deleted_it():
    trace = px.run(px.from_source(CALLER), "cgscc(inline)")
    row = trace.steps.query("changed").iloc[0]
    assert (row.function, row.instructions_before, row.instructions_after) == ("f", 5, 3)
    assert (row.blocks_before, row.blocks_after) == (2, 1)
    assert "5 \N{RIGHTWARDS ARROW} 3" in trace._repr_html_()


@pytest.mark.parametrize(
    ("name", "pipeline"),
    [
        ("templates.cpp", "default<O2>"),
        ("sum.rs", "default<O3>"),
        ("coroutine.cpp", "default<O0>"),
        ("coroutine.cpp", "default<O2>"),
        ("openmp.c", "lto<O2>"),
        ("twins.ll", "mergefunc,cgscc(argpromotion,inline),globaldce"),
        ("edits-other-function.ll", "default<Oz>"),
        ("containers", "sroa,scc-oz-module-inliner,hotcoldsplit,loop-extract"),
        ("containers", "module-inline,attributor"),
    ],
)
def test_the_steps_add_up_to_the_printed_modules(name, pipeline):
    trace = px.run(program_named(name), pipeline)
    first, last = size_of(trace.initial.module), size_of(trace.final.module)
    assert growth_of(trace) == (last[0] - first[0], last[1] - first[1])
    idle = trace.steps.query("not changed")
    assert idle.instructions_before.equals(idle.instructions_after)
    chart = answer(trace, "chart", None, None, "all")
    assert (chart[0][1], chart[-1][1]) == (first[0], last[0])


def test_a_pass_that_runs_others_does_not_count_their_work():
    trace = px.run(program_named("coroutine.cpp"), "coro-early,cgscc(coro-split),coro-cleanup")
    [outer] = steps_named(trace, "coro-cleanup")
    assert trace[outer.number - 1].name == "simplifycfg"
    assert trace.steps.instructions_after[outer.number] == size_of(outer.after.module)[0]
    assert trace.steps.instructions_before[outer.number] < size_of(outer.before.module)[0]


def test_every_kind_of_trace(tmp_path):
    source = CASES / "templates.cpp"
    live = px.run(source, codegen=True)
    live.save(tmp_path / "run.pxtrace")
    with pytest.raises(px.RunError) as caught:
        px.run(px.from_source(CALLER), ["inline", px.function_pass(lambda function: 1 / 0)])
    inlining = next(step for step in steps_named(live, "inline") if step.changed)
    for trace in (
        live,
        pickle.loads(pickle.dumps(live)),
        px.read_trace(tmp_path / "run.pxtrace"),
        px.read_trace(CASES.parent / "released/format-1.pxtrace"),
        px.record(["clang-14", "-O2", "-c", str(source)]),
        caught.value.trace,
        inlining.inside(),
    ):
        check_against_recording(trace)


@pytest.mark.parametrize("option", [AFTER, CHANGED, "-print-after=inline"])
def test_a_log(option, tmp_path):
    words = ["-O2", "-disable-output", option]
    check_against_recording(
        read(printed("opt", *words, given=px.example("inline").ir)[1], tmp_path)
    )
