"""A step's edits and its single rewrites, held against its recorded diff."""

import random
from collections import Counter

import pytest
from matrix import in_matrix_except
from oracles import CASES, EXAMPLES, case, opt, steps_named
from real_code import real_trace, source_of

import passexplorer as px
from passexplorer.probes.inside.edits import edits_of
from passexplorer.probes.inside.reasons import SAFE_PLACES


def test_folds_read_as_a_derivation():
    inside = px.run(case("folds.ll"), "instcombine")[0].inside()
    assert [(step.name, *map(str.strip, step.diff().added[:1])) for step in inside[:2]] == [
        ("visitMul", "%a = shl i32 %x, 3"),
        ("visitUDiv", "%b1 = lshr i32 %y, 2"),
    ]
    assert inside[-1].class_name == "InstCombinerImpl::foldICmpSubConstant"
    assert inside[-1].diff().added == ["  %e = icmp eq i32 %a, %b1"]
    # One that a visitor hands on by a tail call, and one that it makes in place.
    assert [inside[2].name, inside[5].name] == ["visitSub", "visitSub"]
    assert inside[5].diff().added == ["  %m = sub nsw i32 0, %b1"]
    assert list(inside[0].edits.event) == ["created", "replaced", "deleted"]
    assert "shl" in inside[0].diff().cfg().dot


def test_edits_name_the_pass_and_not_the_builder():
    edits = px.run(case("folds.ll"), "instcombine")[0].edits
    assert list(edits.columns[:4]) == ["event", "text", "by", "stack"]
    assert list(edits.loc[0, ["event", "text", "by"]]) == [
        *("created", "%a = shl i32 %x, 3", "InstCombinerImpl::visitMul")
    ]
    assert edits["stack"][0][:2] == ["BinaryOperator::Create", "InstCombinerImpl::visitMul"]
    assert list(edits.loc[6, ["event", "text", "replacement"]]) == [
        *("replaced", "%c = sub i32 %a, %a", "i32 0")
    ]


def test_load_pre_and_hoisting():
    source = "int f(int *p, int c) { int x = 0; if (c) x = *p; return x + *p; }"
    [gvn] = steps_named(px.run(px.from_source(source, "c"), "sroa,gvn"), "gvn")
    new_loads = gvn.edits.query("event == 'created' and text.str.contains('load')")
    assert list(new_loads.by) == ["GVNPass::eliminatePartiallyRedundantLoad"]
    assert "GVNPass::PerformLoadPRE" in new_loads["stack"].iloc[0]
    licm = steps_named(px.run(px.example("licm"), "mem2reg,loop-rotate,licm"), "licm")[0]
    assert set(licm.edits.query("event == 'moved'").by) == {"hoist"}


def _places(snapshot):
    """Each instruction's block, by identity."""
    state = snapshot.state
    blocks = (block for name in state.definitions for block in state.listing(name).blocks)
    return {instruction.id: block.id for block in blocks for instruction in block.instructions}


def check_edits(step):
    """Whatever the diff shows as new, gone or in another block has its edit."""
    edits = edits_of(step.recording, step.number)
    before, after = _places(step.before), _places(step.after)
    events = Counter(edit.event for edit in edits)
    # A function that the inliner is done with is gone, for us, before LLVM has deleted it.
    if step.before.functions == step.after.functions:
        assert events["created"] - events["deleted"] == len(after) - len(before), step
    told = {(edit.event, edit.key) for edit in edits}
    # The recording gives an instruction that is rebuilt exactly as it was its old identity.
    rebuilt = {key for event, key in told if event == "created"}
    for key in before.keys() | after.keys():
        if before.get(key) != after.get(key) and key not in rebuilt:
            event = "created" if key not in before else "deleted" if key not in after else "moved"
            assert (event, key) in told, step
    assert all(edit.text for edit in edits), step
    return edits


def check_inside(step):
    """Its rewrites follow on from each other, and sum to the step."""
    inside = step.inside()
    for name in inside.initial.functions:
        assert inside.initial.text(name) == step.before.text(name), step
    for name in inside.final.functions:
        assert inside.final.text(name) == step.after.text(name), step
    assert len(inside), step
    assert all(rewrite.changed for rewrite in inside)
    return inside


def _changes(trace):
    return [step for step in trace if step.changed and step.scope != "machine"]


@pytest.mark.parametrize("name", in_matrix_except(EXAMPLES, ["licm"]))
def test_every_step_of_an_example(name):
    trace = px.run(px.example(name))
    final = trace.final.module
    for step in _changes(trace):
        assert all(edit.by for edit in check_edits(step)), step
        if step.name in SAFE_PLACES:
            check_inside(step)
    assert px.run(px.example(name)).final.module == final


@pytest.mark.parametrize("name", ["templates.cpp", "sum.rs"])
def test_steps_that_the_compiler_ran(name):
    steps = _changes(px.run(CASES / name))
    for step in random.Random(0).sample(steps, 8):
        check_edits(step)
        if step.name in SAFE_PLACES:
            check_inside(step)


@pytest.mark.parametrize(
    ("command", "skip"),
    [
        ("clang-22 -O3 -fno-pic -c blocked.c", ()),
        ("clang-22 -O1 --target=aarch64-linux-gnu -fstack-protector-all -c clobbered.c", ()),
        ("clang-22 -O2 -c clobbered.c", ("mergeicmps", "consthoist")),
        ("rustc -O --crate-type=lib sum.rs", ()),
    ],
)
def test_the_back_ends_passes_on_ir_that_the_compiler_ran(command, skip):
    trace = px.record(command, cwd=CASES, codegen=True)
    if skip:
        trace = px.run(
            trace.program, codegen=True, skip=[s.number for s in trace if s.name in skip]
        )
    start = steps_named(trace, "pre-isel-intrinsic-lowering")[0].number
    steps = {step.name: step for step in _changes(trace) if step.number >= start}
    steps.setdefault("codegenprepare", steps_named(trace, "codegenprepare")[0])
    for step in steps.values():
        check_edits(step)
    assert any(len(step.edits) for step in steps.values())


@pytest.mark.parametrize(
    ("option", "name"), [("-g", "declare-to-assign"), ("-fsanitize=address", "asan")]
)
def test_a_pass_that_only_clang_adds(option, name):
    trace = px.record(f"clang-22 -O1 {option} -c sanitize.c", cwd=CASES)
    check_edits(steps_named(trace, name)[0])


def _large_switch(cases):
    lines = "".join(
        f"case {k}: r = g(y * 8 + {k}) * 2 + same(y); if (r > {k} || y) r -= 0; break;\n"
        for k in range(cases)
    )
    source = (
        "int g(int); static int same(int y) { return y + 1; }\n"
        f"int f(int x, int y) {{ int r = 0; switch (x) {{ {lines} }} return r; }}"
    )
    return px.from_source(px.from_source(source, "c", args=["-g0"]).ir)


def _step_on_f(program, name):
    steps = steps_named(px.run(program, f"sroa,{name}"), name)
    return next(step for step in steps if step.function == "f")


def _rewrites(step):
    return [
        (rewrite.name, rewrite.diff().text, list(rewrite.edits.text)) for rewrite in step.inside()
    ]


@pytest.mark.parametrize(
    "name", in_matrix_except(["instcombine", "simplifycfg", "gvn", "inline"], ["gvn", "inline"])
)
def test_a_large_function_has_the_rewrites_that_the_reference_detector_finds(name, monkeypatch):
    """The fast detector looks only at the blocks that a first run of the pass has pointed out."""
    program = _large_switch(36)
    fast = _step_on_f(program, name)
    assert len(fast.before.function("f").instructions) > 400
    monkeypatch.setenv("PASSEXPLORER_DETECTOR", "reference")
    assert _rewrites(fast) == _rewrites(_step_on_f(program, name))
    assert len(check_inside(fast)) >= 36


_TWICE = {
    "dce": "%a = add i32 %x, 1\n%b = add i32 %x, 2\nret i32 %x",
    "instsimplify": "%a = add i32 %x, 0\n%b = or i32 %a, %a\nret i32 %b",
    "early-cse": "%a = add i32 %x, 1\n%b = add i32 %x, 1\n%c = add i32 %x, 1\n"
    "%d = mul i32 %a, %b\n%e = mul i32 %d, %c\nret i32 %e",
    "gvn": "store i32 %x, ptr %p\n%a = load i32, ptr %p\n%b = load i32, ptr %p\n"
    "%c = mul i32 %a, %b\nret i32 %c",
    "dse": "store i32 1, ptr %p\nstore i32 2, ptr %p\nstore i32 3, ptr %p\nret i32 0",
    "simplifycfg": "br label %a\na: br label %b\nb: br label %c\nc: ret i32 0",
    "inline": "%a = call i32 @g(i32 %x)\n%b = call i32 @g(i32 %a)\nret i32 %b",
    "slsr": "%a = mul i32 %x, %y\n%s = add i32 %x, 1\n%b = mul i32 %s, %y\n%t = add i32 %x, 2\n"
    "%c = mul i32 %t, %y\n%d = xor i32 %a, %b\n%e = xor i32 %d, %c\nret i32 %e",
}


@pytest.mark.parametrize("name", _TWICE)
def test_each_rewrite_leaves_valid_ir(name):
    callee = "define i32 @g(i32 %x) {\n%r = add i32 %x, 7\nret i32 %r\n}\n"
    ir = f"{callee}define i32 @f(i32 %x, i32 %y, ptr %p) {{\n{_TWICE[name]}\n}}"
    inside = check_inside(_changes(px.run(px.from_source(ir), name))[-1])
    assert len(inside) > 1
    for step in inside:
        opt(px.from_source(callee + step.after.text("f")), "-passes=verify", "-disable-output")


def test_what_cannot_be_stepped_into_says_what_to_use():
    trace = px.run(px.example("ssa"), "sroa", codegen=True)
    with pytest.raises(px.InputError, match=r"sroa has no place .* step\.edits"):
        trace[0].inside()
    assert "PromoteMem2Reg::run" in {name for stack in trace[0].edits["stack"] for name in stack}
    with pytest.raises(px.InputError, match=r"works on machine code.* step\.edits"):
        steps_named(trace, "greedy")[0].inside()
    idle = px.run(px.example("ssa"), "dce")[0]
    assert idle.edits.empty
    assert len(idle.inside()) == 0


def test_what_takes_a_replay_says_that_it_cannot_stop_inside():
    rewrite = px.run(case("folds.ll"), "instcombine")[0].inside()[0]
    with pytest.raises(px.InputError, match="cannot stop inside a step"):
        rewrite.inside()
    with pytest.raises(px.InputError, match="has the code of only f"):
        _ = rewrite.after.module
    assert rewrite.after.facts("f").loc["%a", "known_bits"].endswith("000")


def test_unnamed_values_have_the_numbers_of_the_diff():
    program = px.load(CASES / "blocked.c", args=["-fdiscard-value-names"])
    step = steps_named(px.run(program, "sroa,instcombine"), "instcombine")[2]
    lines = {line.strip() for line in step.diff().added}
    assert lines >= set(step.edits.query("event == 'created'").text[-1:]) != set()
    check_inside(step)


@pytest.mark.matrix
@pytest.mark.parametrize("hosted", [False, True])
def test_stb_image(hosted, tmp_path):
    path, include = source_of("stb", tmp_path)
    trace = px.run(px.load(path, args=[include])) if hosted else real_trace("stb")
    dice, by_name = random.Random(0), {}
    for step in _changes(trace):
        by_name.setdefault(step.name, []).append(step)
    for name, steps in by_name.items():
        for step in dice.sample(steps, min(len(steps), 3 if name in SAFE_PLACES else 1)):
            (check_inside if name in SAFE_PLACES else check_edits)(step)
