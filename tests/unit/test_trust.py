"""An Explorer keeps the user's edits, and says first when a run is not what they asked for."""

import pytest
from explorer_user import User

import passexplorer as px
from passexplorer.analysis.assembly import with_operands_lined_up
from passexplorer.viewer.source_marks import margin_remarks

HEADER = """inline float total(const float *p, int n) {
  float s = 0;
  for (int i = 0; i < n; i++) s += p[i];
  return s;
}
"""
SOURCE = """#include "k.h"
struct S { float *d; float gain; int n; void amplify(); };
void S::amplify() { for (int i = 0; i < n; i++) d[i] *= gain; }
float energy(const float *p, int n) { return total(p, n); }
float mix(float a, float b, float c) { return a * b + c; }
"""
COMMAND = "clang++ --target=x86_64-linux-gnu -O3 -fno-unroll-loops -march=haswell -c v.cpp"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.h").write_text(HEADER)
    (tmp_path / "v.cpp").write_text(SOURCE)
    (tmp_path / "r.rs").write_text("pub fn twice(x: i32) -> i32 { x + x }\n")


def enter(user, command):
    user.explorer._tabs.bar.command.submit(command)
    assert user.wait().error is None


def test_an_edit_to_the_source_outlasts_a_change_to_the_ir():
    user = User(COMMAND)
    user.edit(SOURCE + "// mine\n")
    user.explorer.function = "S::amplify"
    assert "void f() __restrict" in user.ask("Try changes")
    user.try_it("__restrict on this")
    assert user.source.editor.status["isUnsaved"]
    enter(user, f"{COMMAND} -ffast-math")
    assert "// mine" in user.explorer.program.source
    assert user.source.editor.status["isUnsaved"]
    assert user.messages.startswith("The change to the IR was not carried over")
    user.press("Undo")
    assert user.explorer.program.front_end.is_edited
    user.explorer.pipeline = "default<O2>"
    assert "// mine" in user.explorer.program.source
    user.edit(SOURCE + "// mine\n")
    assert "// mine" in user.explorer.program.source
    assert user.messages.startswith("The change to the IR was not carried over")


def test_a_processor_says_who_ran_the_passes_and_gives_way_to_a_command():
    user = User(COMMAND)
    user.explorer.target = px.Target(cpu="znver3")
    assert user.messages.startswith("The built-in LLVM 22 ran the passes, not clang")
    explorer = user.press("Use -march=znver3")
    assert explorer.trace.recording.runner.name.startswith("clang")
    assert '"target-cpu"="znver3"' in explorer.program.ir
    explorer.target = px.Target(cpu="znver2")
    explorer.step = 20
    enter(user, "rustc -O --crate-type=lib -C target-cpu=haswell r.rs")
    assert explorer.trace.recording.runner.name.startswith("rustc")
    assert explorer._viewer.on_screen.is_whole_run


def test_what_stands_in_for_a_saved_compiler_is_not_the_users():
    explorer = px.Explorer(COMMAND, codegen=True)
    explorer.target = px.Target(cpu="znver3")
    explorer.trace.save("v.pxtrace")
    reopened = px.Explorer("v.pxtrace")
    assert (tuple(reopened.flags), reopened.codegen) == ((), px.Codegen())
    reopened.verify_each = True
    assert reopened.trace.recording.runner.plan.settings.codegen.level == 3
    assert "-addrsig" in reopened.trace.recording.runner.plan.all_flags


def test_marks_mnemonics_and_pages():
    user = User(COMMAND, codegen=True)
    marks = margin_remarks(user.explorer.trace.recording, 0)
    missed = [(mark[0], mark[3]) for mark in marks if mark[1] == "missed"]
    assert (4, "loop-vectorize") in missed
    assert "greedy" in {mark[3] for mark in marks} - {name for _, name in missed}
    assert "“VFMADD213SS” first appears at" in user.ask("Find the step", text="vfmadd213ss")
    assert "“fmul” is in the input" in user.ask("Find the step", text="Fmul")
    user.explorer.function = "mix"
    export = user.explorer._tabs.export
    user.pick(export._page_scope, "Only the chosen function")
    assert "It holds only mix" in export._rows[".html"].about.value
    assert "an extract: 1 of" in user.export("Save a page")


def test_operands_line_up():
    lines = map(with_operands_lined_up, ["\tje\t%x", "\tvfmadd231ps\t%x"])
    assert [line.index("%") for line in lines] == [16, 16]
