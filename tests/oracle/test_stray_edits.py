"""An edit outside a pass's unit is on the step that made it. A replay that differs is noticed."""

import os
import re

import pytest
from oracles import CASES, PLUGINS, build_plugin, case, steps_named
from unusual_code import repeats, unusual

import passexplorer as px

EDITS = re.findall(r'^    \{"([-\w]+)",', (PLUGINS / "Strays.cpp").read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    path = tmp_path_factory.mktemp("plugin") / "Strays.so"
    return build_plugin("Strays.cpp", path)


@pytest.fixture(scope="module")
def large():
    """Too large to be checked whole around each of a plugin's passes."""
    stores = "  store i8 0, ptr %p\n" * 20_000
    padding = f"define void @padding(ptr %p) {{\n{stores}  ret void\n}}"
    return px.from_source((CASES / "bystanders.ll").read_text() + padding)


def changed(trace):
    return [(step.number, step.function) for step in trace if step.changed]


def around(edit):
    return f"function(no-op-function,{edit},no-op-function)"


@pytest.mark.fast_detector
@pytest.mark.parametrize("edit", EDITS)
def test_a_plugins_edit_is_on_its_step_with_the_same_diff_however_it_is_found(
    plugin, large, edit, detector
):
    found_later = px.run(large, around(f"stray-{edit}"), plugins=[plugin])
    detector("check")
    found_at_once = px.run(case("bystanders.ll"), around(f"stray-{edit}"), plugins=[plugin])
    assert changed(found_later) == changed(found_at_once) == [(1, "f")]
    one, other = (trace[1].diff(metadata=True) for trace in (found_later, found_at_once))
    assert one
    assert (one.added, one.removed) == (other.added, other.removed)


@pytest.mark.fast_detector
def test_a_stray_edit_costs_one_more_run(plugin, large):
    assert repeats(px.run(large, around("stray-flag"), plugins=[plugin])) == 1


@pytest.mark.fast_detector
def test_a_stray_edit_is_on_its_step_in_a_run_that_then_crashes(plugin, large):
    pipeline = "function(stray-initializer,no-op-function,trigger-crash-function)"
    with pytest.raises(px.RunError) as caught:
        px.run(large, pipeline, plugins=[plugin])
    assert caught.value.trace[0].diff().added == ["@table = global i32 7, comdat"]
    assert changed(caught.value.trace) == [(0, "f")]


@pytest.mark.fast_detector
def test_if_the_repeat_fails_the_finished_run_is_kept_and_says_so(plugin, large, tmp_path):
    os.mkfifo(switch := tmp_path / "on")
    pipeline = f"{around('stray-flag')},run-once"
    with switch.open("r+b", buffering=0) as pipe:
        pipe.write(b"1")
        trace = px.run(large, pipeline, plugins=[plugin], flags=[f"-switch-file={switch}"])
    assert trace[-1].name == "run-once"
    assert "that edit may be shown on a later step" in trace.hints[0]


def test_hints_say_when_their_replay_takes_another_course(plugin, tmp_path):
    (switch := tmp_path / "on").mkdir()
    allocas = "define void @g2() {\n  %slot = alloca i32\n  store i32 1, ptr %slot\n  ret void\n}"
    program = px.from_source((CASES / "bystanders.ll").read_text() + allocas)
    pipeline = "function(honest-stray-flag,sccp)"
    trace = px.run(program, pipeline, plugins=[plugin], flags=[f"-switch-file={switch}"])
    switch.rmdir()
    assert re.match("Some hints may be missing.*another course", trace.hints[0])


def test_a_constant_that_another_function_uses():
    trace = px.run(case("edits-other-function.ll"), "function(no-op-function,infer-address-spaces)")
    assert changed(trace) == [(1, "a")]
    assert trace[1].diff("b").added == ["  %y = load i32, ptr addrspace(1) @g, align 4"]


def test_a_jump_table():
    [line] = px.run(case("edits-jump-table.ll"), "function(simplifycfg)")[0].diff().added[:1]
    assert re.fullmatch(r"@t = .*ptr inttoptr \(i32 1 to ptr\)\]", line)


def test_a_callees_profile_counts():
    trace = px.run(case("profiled.ll"), "require<profile-summary>,cgscc(inline),no-op-function")
    [step] = (step for step in trace if step.changed)
    assert (step.name, step.function) == ("inline", "caller")
    assert '"function_entry_count", i64 600' in step.diff("callee", metadata=True).text


def test_attributes_of_declarations():
    trace = px.run(unusual("openmp"), "cgscc(openmp-opt-cgscc,no-op-cgscc),globaldce")
    declared = [
        step.name for step in trace if any(x.startswith("declare") for x in step.diff().removed)
    ]
    assert declared[0] == "openmp-opt-cgscc"
    assert not any(step.changed for step in steps_named(trace, "no-op-cgscc"))


def test_call_sites_in_callers():
    program = px.from_source(
        "define internal i32 @g(i32 %unused) {\n  ret i32 1\n}\n"
        "define i32 @f(i32 %x) {\n  %r = call i32 @g(i32 %x)\n  ret i32 %r\n}"
    )
    trace = px.run(program, "cgscc(attributor-cgscc,no-op-cgscc)")
    for step in trace:
        assert step.changed == (step.before.module != step.after.module), step
    assert (trace[0].function, bool(trace[0].diff("f"))) == ("g", True)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ("honest-stray-flag", "step 1, .* on f, went otherwise"),
        ("stray-flag", "by step 1, @other was different"),
        ("stray-function-gone", "by step 1, the module had other globals"),
    ],
)
def test_a_replay_that_takes_another_course_says_so(plugin, tmp_path, edit, words):
    (switch := tmp_path / "on").mkdir()
    flags = [f"-switch-file={switch}"]
    trace = px.run(case("bystanders.ll"), around(edit), plugins=[plugin], flags=flags)
    assert trace[1].after.module != trace[1].before.module
    switch.rmdir()
    with pytest.raises(px.RunError, match="another course"):
        _ = trace.remarks
    with pytest.raises(px.RunError, match=words):
        _ = trace[2].after.module
    assert trace[0].after.module == trace.initial.module
    assert trace[1].diff()


def test_a_replay_is_refused_once_a_file_that_a_flag_names_has_changed(plugin, tmp_path):
    (switch := tmp_path / "on").write_text("old")
    flags = [f"-switch-file={switch}"]
    trace = px.run(case("bystanders.ll"), around("stray-flag"), plugins=[plugin], flags=flags)
    switch.write_text("new")
    with pytest.raises(px.RunError, match="a file that a pass reads has changed"):
        _ = trace[1].after.module
