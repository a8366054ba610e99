"""The Ask panel's answers about text and failures, and the tests that the Export panel writes."""

import re
import subprocess
from pathlib import Path

import pytest
from explorer_user import User
from oracles import case, optimised, steps_named, tool
from waiting import wait_until

import passexplorer as px
from passexplorer.widgets.sought_text import SoughtText
from passexplorer.widgets.sweep_answer import sweep_knob
from passexplorer.widgets.text_answers import find_the_step

CALLS = """
int pure(int) __attribute__((const));
void sink(void);
int kept(int x) { if (x > 3) { sink(); return 1; } return 2; }
int copy(int x) { int a[2] = {x, 2}, b[2]; __builtin_memcpy(b, a, 8); return b[0]; }
int calls(int x) { pure(x); return kept(x) + 1; }
"""
SMALL = """
declare i32 @pure(i32) nounwind willreturn memory(none)
define i32 @f(i32 %x, i32 %y) {
  %unused = call i32 @pure(i32 %x)
  %a = add i32 %x, %y
  %b = mul i32 %a, 8
  ret i32 %b
}
"""


def asking(user, sense, words):
    user.pick(user.explorer._tabs.queries._has_or_lacks, sense)
    user.type(user.explorer._tabs.queries._text, words)
    return user


@pytest.fixture(scope="module")
def calls():
    return px.run(px.from_source(CALLS, "c"), "default<O2>")


@pytest.mark.parametrize(
    ("text", "remover", "rest"),
    [
        ("memcpy", "sroa", "keeps it until step .*globalopt"),
        ("@pure", "early-cse", "keeps it until step .*globalopt"),
        ("kept", "inline", "keeps it to the end"),
    ],
)
def test_a_call_goes_at_the_pass_that_removed_it(calls, text, remover, rest):
    answer, step = find_the_step(calls, SoughtText(text, False, None))
    assert calls[step].name == remover
    assert re.search(rest, answer.partition("<table")[0])


def test_text_that_no_instruction_has_goes_by_the_other_lines(calls):
    _, step = find_the_step(calls, SoughtText("declare i32 @pure", False, None))
    assert calls[step].name == "globalopt"


def test_the_smallest_ir_that_lacks_text_loses_it_to_the_same_pass():
    user = asking(User(px.from_source(SMALL), "dce,instcombine"), "lacks", "mul")
    assert "instcombine still removes “mul”" in user.ask("Smallest IR")
    small = user.explorer.program
    assert "mul" in optimised(small, "dce")
    assert "mul" not in optimised(small, "dce,instcombine")
    assert "@pure" not in small.ir
    assert "Not reduced." in user.ask("Smallest IR")
    assert user.explorer.program is small
    assert "The IR never has “udiv”" in asking(user, "lacks", "udiv").ask("Smallest IR")


def test_the_fewest_passes_need_not_drop_a_declaration():
    user = asking(User(px.from_source(SMALL), "dce,globalopt", codegen=True), "lacks", "@pure")
    user.ask("Fewest passes")
    assert user.explorer.pipeline == ["dce"]


def test_text_in_the_box_does_not_keep_a_crash_from_being_reduced():
    user = asking(User(px.from_source(SMALL), "dce,trigger-crash-function"), "has", "leftover")
    assert "It fails in the same way" in user.ask("Reduce it")
    assert "mul" not in user.explorer.program.ir
    assert "trigger-crash-function" in str(user.explorer.error)


def test_a_sweep_names_its_runner_and_the_one_loop_that_it_follows():
    trace = px.run(px.example("vec"), codegen=True)
    answer = sweep_knob(trace, "loop_vectorization", "", "add")
    assert re.search(r"Run by \S*.*22", answer.partition("<table")[0])
    scalar, vector = (re.findall("<td>(.*?)</td>", row) for row in answer.split("<tr>")[-2:])
    assert (scalar[-2], vector[-2]) == ("4", "8")
    assert scalar[-1] == vector[-1] != ""


def saved(user, button):
    answer = user.ask(button, answer=user.explorer._tabs.export._answer_boxes[0])
    return Path(re.fullmatch(r"Wrote (\S+)\. .*", answer)[1])


@pytest.mark.parametrize(
    ("program", "settings", "run_line"),
    [
        (
            case("segv-place-safepoints.ll"),
            {"pipeline": "instnamer,place-safepoints"},
            "opt -S -passes='function(place-safepoints)' -disable-output",
        ),
        (
            px.from_source("define void @f() {\n call void @llvm.aarch64.isb(i32 0)\n ret void\n}"),
            {"pipeline": "dce", "codegen": True, "target": "x86_64-linux-gnu"},
            "llc -mtriple=x86_64",
        ),
    ],
    ids=["optimiser", "back end"],
)
def test_the_failing_step_is_saved_as_a_test_that_fails(
    tmp_path, monkeypatch, program, settings, run_line
):
    monkeypatch.chdir(tmp_path)
    test = saved(User(program, **settings), "Save the failing step")
    command = test.read_text().splitlines()[0].removeprefix("; RUN: ")
    assert command.startswith(run_line)
    environment = {"PATH": str(Path(tool("opt")).parent), "LLVM_DISABLE_SYMBOLIZATION": "1"}
    done = subprocess.run(
        command.replace("%s", test.name), shell=True, env=environment, capture_output=True
    )
    assert b"Stack dump" in done.stderr


def test_saving_one_file_does_not_cancel_the_saving_of_another(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    user = User(px.from_source("define i32 @f() {\n %x = add i32 1, 2\n ret i32 %x\n}"), "sccp")
    boxes = user.explorer._tabs.export._answer_boxes
    with user.session.drawing():
        for button in ("Save a page", "Save the run", "Save a page", "Save step 0"):
            user.button(button).click()
    assert len(boxes) == 3
    wait_until(lambda: not any(box.is_working for box in boxes), "the files to be written")
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".html", ".ll", ".pxtrace"]


def test_the_button_names_the_step_that_it_saves_and_takes_no_range(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    user = User(px.example("licm"), "mem2reg,loop-rotate,licm")
    viewer, row = user.explorer._viewer, user.explorer._tabs.export._rows["-test.ll"]
    licm = steps_named(user.explorer.trace, "licm")[0].number
    viewer.set_state({"_selection": viewer._selection | {"step": licm, "anchor": 0}})
    assert row.button.disabled
    assert f"Steps 0 to {licm} are selected" in row.about.value
    viewer.set_state({"_selection": viewer._selection | {"anchor": licm}})
    assert "loop-mssa(licm" in saved(user, f"Save step {licm}").read_text()
