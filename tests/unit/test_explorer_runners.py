"""What the Explorer offers for a saved trace, another LLVM's run and a log, and who runs it."""

import html
from pathlib import Path

import pytest
from explorer_user import User, records_of
from logged import CHANGED, for_clang, printed
from matrix import in_matrix
from oracles import steps_named

import passexplorer as px

SOURCE = """void fill(int *a, const int *n) { for (int i = 0; i < *n; i++) a[i] = i; }
int scale(int x) { return x * 8; }
"""
QUESTIONS = ("Fewest passes", "Smallest IR", "Try every pass", "Try changes", "Sweep")
# For each kind of trace, the questions whose buttons are greyed.
GREYED = {"saved": [], "clang-14": [], "log": ["Try changes", "Sweep"]}


@pytest.fixture
def user(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("f.c").write_text(SOURCE)
    if kind == "clang-14":
        return User("clang-14 -O2 -c f.c")
    if kind == "saved":
        px.run("f.c").save(path := "f.pxtrace")
    else:
        _, log = printed("clang-19", "-O2", "-c", "f.c", *for_clang(CHANGED))
        Path(path := "f.log").write_text(log)
    Path("f.c").unlink()
    return User(path)


@pytest.mark.parametrize("kind", GREYED)
def test_a_greyed_button_shows_the_reason_that_its_error_gives(kind, user):
    assert [name for name in QUESTIONS if user.form(name).button.disabled] == GREYED[kind]
    assert [name for name in QUESTIONS if user.form(name).why_off.value] == GREYED[kind]
    for name in GREYED[kind]:
        reason = user.form(name).button.tooltip
        assert html.escape(reason) == user.form(name).why_off.value
        assert reason in user.ask(name)
    why_no_skip = user.explorer._viewer._overview["whyNot"].get("skip")
    assert (why_no_skip is None) == (kind == "saved")
    user.explorer.skip = [steps_named(user.explorer.trace, "instcombine")[0].number]
    assert why_no_skip == (user.explorer.error and str(user.explorer.error))


@pytest.mark.parametrize("kind", ["log", in_matrix("saved"), in_matrix("clang-14")])
def test_a_step_is_saved_and_the_ir_is_reduced_by_a_runner_that_is_named(kind, user):
    explorer = user.explorer
    steps = steps_named(explorer.trace, "instcombine")
    explorer.step = next(step for step in steps if step.function == "scale" and step.changed)
    user.export(f"Save step {explorer.step}")
    [test] = Path().glob("*-test.ll")
    assert "shl nsw i32" in test.read_text()

    explorer.function = "scale"
    answer = user.ask("Smallest IR", text="shl")
    assert "instcombine still adds “shl” in scale" in answer
    assert "the built-in LLVM 22 stands in" in answer
    assert explorer.trace.initial.functions == ["scale"]
    assert "shl" in explorer.trace.final.module
    assert not user.is_stale


@pytest.mark.parametrize(("kind", "runner"), [("saved", "22"), ("clang-14", "clang 14")])
def test_a_sweep_and_a_change_are_run_by_the_runner_that_is_named(kind, runner, user):
    heading = user.ask("Sweep", values="0 225").partition("\n")[0]
    assert runner in heading.partition("Run by ")[2]
    assert not any("error" in row for row in records_of(user.answer.answer.reply))

    user.explorer.function = "fill"
    user.ask("Try changes")
    trace = user.try_it("loop not", "restrict").trace
    assert "<4 x i32>" in trace.final.text("fill")
    assert runner in trace.recording.runner.name


@pytest.mark.parametrize("kind", [in_matrix("log"), in_matrix("clang-14")])
def test_the_fewest_passes_of_another_llvm_open_as_a_run_of_our_own(user):
    user.explorer.function = "scale"
    assert "the built-in LLVM 22 stands in" in user.ask("Fewest passes", text="shl")
    assert user.explorer.pipeline == ["instcombine"]
    assert "shl" in user.explorer.trace.final.text("scale")


@pytest.mark.parametrize("kind", [in_matrix("log")])
def test_every_pass_is_tried_on_the_last_ir_of_a_log_that_ends_in_machine_code(user):
    assert "|loop-reduce|" in user.ask("Try every pass")


@pytest.mark.parametrize("kind", ["clang-14"])
def test_a_change_of_runner_is_announced_each_way(user):
    user.type(user.picker.text, "mem2reg")
    assert "by built-in LLVM 22. The previous run was made by clang 14" in user.messages
    user.press("O1")
    assert "This run was made by clang 14" in user.messages
    user.press("O3")
    assert "The previous run" not in user.messages
