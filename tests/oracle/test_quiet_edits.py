"""No edit is missed, however small, and whatever the pass claims."""

import re

import pytest
from oracles import PLUGINS, build_plugin, case, functions_in, renumbered
from real_code import many_loops
from unusual_code import repeats

import passexplorer as px

EDITS = re.findall(r'^    \{"([-\w]+)",', (PLUGINS / "Edits.cpp").read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    path = tmp_path_factory.mktemp("plugin") / "Edits.so"
    return build_plugin("Edits.cpp", path)


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_in_place_is_put_on_its_pass(plugin, edit):
    pipeline = f"function(no-op-function,edit-{edit},no-op-function)"
    trace = px.run(case("every-part.ll"), pipeline, plugins=[plugin])
    assert list(trace.steps["changed"]) == [False, True, False]
    after = trace[1].after
    assert renumbered(after.text("f", metadata=True)) == renumbered(functions_in(after.module)["f"])


def test_a_plugin_s_edit_far_from_its_loop_is_put_on_its_pass(plugin):
    steps = px.run(many_loops(20), "function(mem2reg,loop(far-edit))", plugins=[plugin]).steps
    assert list(steps.query("scope == 'loop'")["changed"]) == [True] * 20


@pytest.mark.fast_detector
def test_checking_only_the_blocks_near_a_loop_misses_nothing(detector):
    detector("check:200")
    trace = px.run(many_loops(60))
    # The whole function is checked for about the first 400 of these.
    assert (trace.steps["scope"] == "loop").sum() > 800
    assert repeats(trace) == 0
