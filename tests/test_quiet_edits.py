"""No edit is missed, however small, and whatever the pass claims."""

import re

import pytest
from oracles import PLUGINS, case, compiling_plugin, functions_in, renumbered

import passexplorer as px

EDITS = re.findall(r'^    \{"([-\w]+)",', (PLUGINS / "Edits.cpp").read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    path = tmp_path_factory.mktemp("plugin") / "Edits.so"
    assert compiling_plugin("Edits.cpp", path).wait() == 0
    return path


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_in_place_is_put_on_its_pass(plugin, edit):
    pipeline = f"function(no-op-function,edit-{edit},no-op-function)"
    trace = px.run(case("every-part.ll"), pipeline, plugins=[plugin])
    assert list(trace.steps["changed"]) == [False, True, False]
    after = trace[1].after
    assert renumbered(after.text("f", metadata=True)) == renumbered(functions_in(after.module)["f"])
