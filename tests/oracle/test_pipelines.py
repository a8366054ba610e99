"""A pipeline runs as the user meant it, and trace.command says how."""

import random

import pytest
from matrix import in_matrix
from oracles import EXAMPLES, body, case, optimised, same_as_its_command, steps_named

import passexplorer as px
from passexplorer.runners.replays import execution_of


def order(trace):
    return [(step.name, step.function) for step in trace]


def test_a_list_runs_each_pass_over_the_whole_module_and_text_does_as_opt():
    program = px.example("licm")
    by_pass = [(name, function) for name in ("mem2reg", "dce") for function in ("hoist", "promote")]
    assert order(px.run(program, ["mem2reg", "dce"])) == by_pass
    assert order(px.run(program, "mem2reg,dce")) == sorted(by_pass, key=lambda pair: pair[1])


@pytest.mark.parametrize(
    "text",
    [
        "mem2reg,loop-rotate",
        "inline,mem2reg",
        "globaldce,mem2reg,inline,loop-rotate",
        "loop-rotate,indvars",
        "function(mem2reg,loop-mssa(licm,loop-rotate)),cgscc(devirt<2>(inline,function(gvn)))",
        "function<eager-inv>(sroa<modify-cfg>,loop-unroll<O3;no-partial>)",
        "coro-cond(globaldce),verify,require<globals-aa>,function(invalidate<aa>)",
    ],
)
def test_text_that_opt_runs_is_left_alone(text):
    trace = px.run(px.example("inline"), text)
    assert execution_of(trace.recording).request.pipeline == text
    assert body(trace.final.module) == optimised(px.example("inline"), text)


@pytest.mark.parametrize(
    ("name", "text", "function", "sign"),
    [
        ("mixed-scopes.ll", "mem2reg,inline", "outer", "shl i32 %x, 1"),
        ("mixed-scopes.ll", " mem2reg , inline, ", "outer", "shl i32 %x, 1"),
        ("mixed-scopes.ll", "function(mem2reg, inline, globaldce)", "outer", "shl i32 %x, 1"),
        ("mixed-scopes.ll", "opt -passes='mem2reg,inline'", "outer", "shl i32 %x, 1"),
        ("licm-second.ll", "dce,licm", "fill", "entry:\n  %sq"),
        ("licm-second.ll", "globaldce,licm", "fill", "entry:\n  %sq"),
        ("licm-second.ll", "inline,licm", "fill", "entry:\n  %sq"),
        ("licm-second.ll", "indvars,licm", "fill", "entry:\n  %sq"),
        ("licm-second.ll", "licm,globaldce,loop(dce)", "fill", "entry:\n  %sq"),
        ("licm-second.ll", "globaldce,loop(licm)", "fill", "entry:\n  %sq"),
        ("licm-second.ll", "loop(indvars,licm)", "fill", "entry:\n  %sq"),
        ("licm-second.ll", "loop-rotate,lnicm,dce", "fill", "entry:\n  %sq"),
        ("instcombine-fixpoint.ll", "instcombine", "late", "@use(i32 0)"),
        ("codegenprepare.ll", "codegenprepare", "echo", "ret i8 %b"),
        ("codegenprepare.ll", "dce,expand-ir-insts<O2>", "echo", "ret i8 %b"),
    ],
)
def test_text_that_opt_dies_on_is_mended(name, text, function, sign):
    trace = px.run(case(name), text)
    assert sign in trace.final.text(function)
    assert same_as_its_command(trace, case(name))


def test_a_pass_that_breaks_memory_ssa_is_taken_out_of_it():
    program = px.example("unroll")
    trace = px.run(program, "mem2reg,loop-rotate,loop-mssa(licm,loop-unroll-full)")
    assert any(step.changed for step in steps_named(trace, "loop-unroll-full"))
    assert same_as_its_command(trace, program)


@pytest.mark.parametrize("runs", [25, in_matrix(80)])
def test_random_pipelines_give_what_their_commands_give(runs):
    table = px.passes().query("kind == 'transform' and scope != 'machine' and summary != ''")
    names = [name for name in table["name"].unique() if name != "refprune"]
    dice = random.Random(22)
    for _ in range(runs):
        program = px.example(dice.choice(EXAMPLES))
        chosen = ["mem2reg", *dice.choices(names, k=dice.randint(1, 8))]
        trace = px.run(program, dice.choice([chosen, ",".join(chosen)]))
        assert same_as_its_command(trace, program), trace.command
        assert all(bool(step.diff()) == step.changed for step in trace), trace.command


def test_skip_leaves_out_one_invocation():
    program = px.example("vec")
    [step] = (
        step for step in steps_named(px.run(program), "loop-vectorize") if step.function == "add"
    )
    trace = px.run(program, skip=[step])
    assert list(trace.steps.query("skipped").index) == [step.number]
    assert "vector.body" in step.after.text("add")
    assert "vector.body" not in trace.final.text("add")
    assert trace[step.number].after.module == step.before.module
    assert trace.command.startswith(f"# opt has no way to say skip=[{step.number}]")


def test_skipping_every_later_step_is_opts_bisect_limit():
    program = px.example("ssa")
    trace = px.run(program, "mem2reg,gvn,instcombine<no-verify-fixpoint>", skip=[1, 2])
    expected = optimised(program, "mem2reg,gvn,instcombine", "-opt-bisect-limit=1")
    assert body(trace.final.module) == expected


@pytest.mark.parametrize(
    ("skip", "words"), [([9], "no step 9"), ([-1], "no step -1"), ([1], "verify"), ("a", "numbers")]
)
def test_a_skip_that_cannot_be_honoured_is_refused(skip, words):
    with pytest.raises(px.PipelineError, match=words):
        px.run(px.example("ssa"), "mem2reg,verify", skip=skip)


@pytest.mark.parametrize(
    ("name", "pipeline", "function", "sign", "weaker"),
    [
        ("sccp", "mem2reg,sccp", None, "ret i32 1", "mem2reg,instcombine"),
        ("gvn", "mem2reg,gvn", "pre", ".pre = load", "mem2reg,early-cse"),
        ("licm", "mem2reg,loop-rotate,licm", "promote", "sum.promoted", "mem2reg,licm"),
    ],
)
def test_examples_show_their_effect(name, pipeline, function, sign, weaker):
    assert sign in px.run(px.example(name), pipeline).final.text(function)
    assert sign not in px.run(px.example(name), weaker).final.text(function)
