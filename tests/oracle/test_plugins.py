"""A real pass plugin, built here against LLVM 22."""

import shutil
import subprocess

import pytest
from oracles import build_plugin, same_as_its_command, steps_named, tool

import passexplorer as px
from passexplorer.pipeline.plugin_names import likely_names

IR = "define i32 @f(i32 %x) {\n  %a = mul i32 %x, 4\n  %b = mul i32 %a, 8\n  ret i32 %b\n}"


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """Two builds of the plugin, by their factors."""
    folder = tmp_path_factory.mktemp("plugins")
    return {
        factor: build_plugin("Plugin.cpp", folder / f"by {factor}.so", level, f"-DFACTOR={factor}")
        for factor, level in ((4, "-O2"), (8, "-O0"))
    }


def test_its_pass_is_traced_like_the_rest(builds):
    program = px.from_source(IR)
    trace = px.run(
        program, "globaldce,shift-not-times", plugins=[builds[4]], flags=["-shift-loudly"]
    )
    [step] = steps_named(trace, "shift-not-times")
    assert (step.scope, step.function, step.changed) == ("function", "f", True)
    assert step.diff().added[0] == "  %shift = shl i32 %x, 2"
    assert step.output == "shifted\n"
    assert "%shift" in step.after.module
    assert same_as_its_command(trace, program)


def test_its_pass_joins_the_default_pipeline(builds):
    trace = px.run(px.from_source(IR), "default<O2>", plugins=[builds[4]])
    assert steps_named(trace, "shift-not-times")[0].changed


@pytest.mark.parametrize("factor", [4, 8])
def test_its_passes_are_in_the_registry_and_the_picker(builds, factor):
    added = px.passes(plugins=[builds[factor]])
    added = added[~added["name"].isin(px.passes()["name"])]
    assert dict(zip(added["name"], added["scope"], strict=True)) == {
        "nap": "module",
        "shift-not-times": "function",
    }
    explorer = px.Explorer(px.from_source(IR), [], plugins=[builds[factor]])
    assert any(
        "shift-not-times" in label
        for label, _ in explorer._tabs.picker.catalogue._match_list.options
    )
    with pytest.raises(px.PipelineError, match="Did you mean 'shift-not-times'"):
        px.run(px.from_source(IR), "shift-not-time", plugins=[builds[factor]])


def test_a_rebuilt_plugin_is_picked_up(builds, tmp_path):
    path, traces = tmp_path / "plugin.so", []
    for build in builds.values():
        shutil.copy(build, path)
        traces.append(px.run(px.from_source(IR), "shift-not-times", plugins=[path]))
    assert [trace[0].diff().removed[0] for trace in traces] == IR.splitlines()[1:3]
    with pytest.raises(px.RunError, match="rebuilt"):
        _ = traces[0][0].after.module


def test_an_analysis_is_not_charged_to_the_pass_that_asked_for_it(builds):
    timings = px.run(px.from_source(IR), "nap", plugins=[builds[4]]).timings
    assert list(timings["kind"]) == ["analysis", "pass"]
    # The slowest row comes first, and a sleep is never shorter than it was asked to be.
    assert timings["seconds"][0] >= 1


def test_what_is_no_plugin_is_refused(tmp_path):
    (tmp_path / "text.so").write_text("hello")
    for name, words in (("text.so", "Could not load"), ("absent.so", "There is no plugin")):
        with pytest.raises(px.PipelineError, match=words):
            px.run(px.from_source(IR), "dce", plugins=[tmp_path / name])


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", ["c++", "clang-22"])
def test_names_are_found_however_they_were_compiled(tmp_path, compiler, level):
    names = ["hello", "my-pass", "hello-world", "print<opcodes>", "strength-reduce-multiplies"]
    tests = "".join(
        f'if (size == {len(name)} && !__builtin_memcmp(text, "{name}", {len(name)})) add({index});'
        for index, name in enumerate(names)
    )
    source = f"void add(int); void offer(const char *text, int size) {{ {tests} }}"
    program = tool(compiler) if compiler == "clang-22" else compiler
    command = [program, level, "-c", "-xc", "-", "-o", tmp_path / "names.o"]
    subprocess.run(command, input=source, text=True, check=True)
    assert set(names) <= set(likely_names(str(tmp_path / "names.o")))


@pytest.mark.parametrize("factor", [4, 8])
def test_its_edits_are_put_down_to_its_own_function(builds, factor):
    edits = px.run(px.from_source(IR), "shift-not-times", plugins=[builds[factor]])[0].edits
    assert list(edits.event) == ["created", "replaced", "deleted"]
    assert " shl " in edits.text[0]
    # At -O2 the pass is inlined into the class that LLVM wraps it in.
    assert set(edits.by) == {"ShiftPass::run"}


def test_a_wrong_step_names_the_plugins_function(tmp_path):
    plugin = build_plugin("Plugin.cpp", tmp_path / "by 6.so", "-O0", "-DFACTOR=6")
    program = px.from_source(IR.replace("%x, 4", "%x, 6"))
    verdict = px.run(program, "shift-not-times", plugins=[plugin])[0].validate()
    assert (verdict.result, verdict.inputs) == ("wrong", {"%x": 1})
    assert (verdict.rewrite.number, verdict.rewrite.by) == (None, "ShiftPass::run")
    assert "was edited by ShiftPass::run" in verdict._repr_html_()
