"""Sweeps and changes work on a saved trace, with its source and its compiler gone."""

import shutil

import pytest
from compilers import write_files
from explorer_user import User
from oracles import tool

import passexplorer as px

FILES = {
    "f.c": '#include "n.h"\n'
    "void fill(N *a, const N *n) { for (int i = 0; i < *n; i++) a[i] = i; }\n"
    "float sum(float *a, int n) { float s = 0; while (n--) s += a[n]; return s; }\n",
    "n.h": "typedef int N;\n",
}
OURS = "built-in LLVM 22"


@pytest.fixture(scope="module", params=[22, pytest.param(16, marks=pytest.mark.matrix)])
def saved(request, tmp_path_factory):
    """The path of a saved trace, whose compiler was a link that is now gone."""
    folder = write_files(tmp_path_factory.mktemp("sender"), FILES)
    (folder / "clang").symlink_to(tool(f"clang-{request.param}"))
    path = tmp_path_factory.mktemp("receiver") / "f.pxtrace"
    px.record("./clang -O2 -c f.c", cwd=folder).save(path)
    shutil.rmtree(folder)
    return path


def test_options_are_tried_on_the_saved_ir_and_edits_by_this_machines_compiler(saved):
    with pytest.warns(UserWarning, match=f"what the {OURS} misses on the saved IR"):
        table = px.unblock(px.read_trace(saved))
    loops = table[table["missed"] == "loop not vectorised"].set_index("change", drop=False)
    assert {change: runner[:8] for change, runner in loops["runner"].items()} == {
        "restrict on a": "clang 22",
        "restrict on n": "clang 22",
        "-fassociative-math -fno-signed-zeros": OURS[:8],
    }
    for row, vector in zip(loops.iloc[[0, -1]].itertuples(), ("i32", "float"), strict=True):
        changed = row.change.run()
        assert f"<4 x {vector}>" in changed.final.text(row.function)
        assert changed.recording.runner.name == row.runner


def test_with_no_compiler_the_ir_is_changed_and_a_warning_says_so(saved, monkeypatch):
    monkeypatch.setenv("PASSEXPLORER_CLANG", "/absent/clang")
    with pytest.warns(UserWarning, match="saved") as warned:
        table = px.unblock(px.read_trace(saved), "fill")
    assert any("were not tried: PASSEXPLORER_CLANG" in str(warning.message) for warning in warned)
    assert set(table["change"]) == {"restrict on a", "restrict on n"}
    assert set(table["runner"]) == {OURS}


def test_the_explorer_tries_a_change_of_either_kind(saved):
    user = User(px.read_trace(saved))
    assert OURS in user.ask("Try changes")
    assert "<4 x i32>" in user.try_it("loop not", "restrict on n").trace.final.text("fill")
    user.press("Undo")
    assert "<4 x float>" in user.try_it("-fassociative-math").trace.final.text("sum")


def test_a_sweep_names_who_ran_each_row(saved):
    trace = px.read_trace(saved)
    knobs = px.sweep(trace, tuning={"loop_unrolling": [True, False]})
    assert list(knobs["runner"]) == [OURS, OURS]
    assert knobs["instructions"][0] > knobs["instructions"][1]
    compiled = px.sweep(trace, args=["-O1", "-O2 -ffast-math"])
    assert compiled["runner"].str.startswith("clang 22").all()
    assert list(compiled["pipeline"]) == ["default<O1>", "default<O2>"]
