"""The Ask panel's answers about text and failures, and the tests that the Export panel writes."""

import gc
import re
import subprocess
import weakref
from pathlib import Path

import pytest
from explorer_user import User, records_of, text_of
from oracles import case, optimised, steps_named, tool
from waiting import wait_until

import passexplorer as px
from passexplorer.tasks.executor import wait_for_background_work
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
# Only after mem2reg does the back end see the constant.
SHIFTS = "int f(int x) { int by = 5; if (x > 9) x = 0; return x * (1 << by); }"
X86 = "x86_64-linux-gnu"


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
    reply = find_the_step(calls, SoughtText(text, False, None))
    assert calls[reply.action.step].name == remover
    assert re.search(rest, reply.detail)


def test_text_that_no_instruction_has_goes_by_the_other_lines(calls):
    reply = find_the_step(calls, SoughtText("declare i32 @pure", False, None))
    assert calls[reply.action.step].name == "globalopt"


def test_the_smallest_ir_that_lacks_text_loses_it_to_the_same_pass():
    user = User(px.from_source(SMALL), "dce,instcombine")
    answer = user.ask("Smallest IR", text="mul", present="be removed")
    assert "instcombine still removes “mul”" in answer
    small = user.explorer.program
    assert "mul" in optimised(small, "dce")
    assert "mul" not in optimised(small, "dce,instcombine")
    assert "@pure" not in small.ir
    assert "@pure" in user.try_it("as it was").program.ir
    assert user.try_it("reduced").program is small
    assert "Not reduced." in user.ask("Smallest IR")
    assert user.explorer.program is small
    assert "The IR never has “udiv”" in user.ask("Smallest IR", text="udiv")


def test_the_fewest_passes_need_not_drop_a_declaration():
    user = User(px.from_source(SMALL), "dce,globalopt", codegen=True)
    answer = user.ask("Fewest passes", text="@pure", present="be removed")
    assert user.explorer.pipeline == ["dce"]
    assert "This goes by the IR that the back end is given." in answer
    explorer = user.try_it("dce")
    assert (explorer.trace[explorer.step].name, user.is_stale) == ("dce", False)


@pytest.mark.parametrize(
    ("text", "form", "sentence"),
    [
        ("SHL32ri", "the first code to have it", "back end still adds “SHL32ri”, in the machine"),
        ("shll $5", "the assembly", "The assembly still has “shll $5”."),
    ],
)
def test_the_fewest_passes_go_by_machine_code_or_assembly(text, form, sentence):
    user = User(px.from_source(SHIFTS, "c"), "dce,mem2reg,sink", codegen=True, target=X86)
    answer = user.ask("Fewest passes", text=text, form=form)
    assert sentence in answer
    assert "all of the back end's run" in answer
    assert user.explorer.pipeline == ["mem2reg"]
    assert "shll\t$5" in user.explorer.trace.assembly


def test_the_smallest_ir_goes_by_machine_code():
    user = User(px.from_source(SMALL), "dce", codegen=True, target=X86)
    assert "x86-isel still adds “SHL32ri”" in user.ask("Smallest IR", text="SHL32ri")
    assert "@pure" not in user.explorer.program.ir
    assert user.explorer.trace.find("SHL32ri")["name"].iloc[0] == "x86-isel"


def test_an_answer_about_text_says_which_code_was_searched():
    user = User(px.from_source(SMALL), "dce", target=X86)
    for title in ("Find the step", "Fewest passes"):
        assert "no machine code or assembly. Switch code" in user.ask(title, text="retq")
    user.explorer.codegen = True
    assert "Only the assembly has “retq”, on 1 line." in user.ask("Find the step")
    assert "Neither the IR, the machine code nor the" in user.ask("Find the step", text="udiv")
    answer = user.ask("Fewest passes", text="retq", form="the IR")
    assert "The IR never has “retq”. The assembly does." in answer
    answer = user.ask("Fewest passes", text="%b = mul", form="the machine code")
    assert "The machine code never has “%b = mul”. The IR does." in answer
    answer = user.ask("Smallest IR", text="udiv", present="be removed", form="the assembly")
    assert "an empty program lacks “udiv” too" in answer


def test_text_in_the_box_does_not_keep_a_crash_from_being_reduced():
    user = User(px.from_source(SMALL), "dce,trigger-crash-function")
    user.type(user.form("Smallest IR").inputs["text"], "leftover")
    user.press("Reduce it")
    assert "It fails in the same way" in user.wait_for_answer()
    assert "mul" not in user.explorer.program.ir
    assert "trigger-crash-function" in str(user.explorer.error)


def test_a_sweep_names_its_runner_and_the_one_loop_that_it_follows():
    trace = px.run(px.example("vec"), codegen=True)
    first, reply = sweep_knob(trace, "loop_vectorization", "", "add")
    assert (first.is_partial, len(records_of(first))) == (True, 1)
    assert re.search(r"main loop of add. Run by \S*.*22", text_of(reply))
    scalar, vector = records_of(reply)
    assert (scalar["value"], scalar["elements"], vector["elements"]) == ("off", 4, 8)
    assert scalar["loop"] == vector["loop"]


def test_a_sweep_stays_live_and_marks_the_value_in_use_and_other_answers_are_kept():
    user = User(px.from_source(CALLS, "c"))
    user.ask("Find the step", text="@kept")
    user.ask("Sweep", values="-100 1000")
    assert user.answer_status["rowInUse"] is None
    for value in (-100, 1000):
        explorer = user.try_it(f"|{value}|")
        assert explorer.tuning == px.Tuning(inliner_threshold=value)
        assert ("@kept" in explorer.trace.final.text("calls")) == (value < 0)
        assert user.answer_status["rowInUse"] == f"inliner_threshold {value}"
    user.explorer.tuning = px.Tuning(inliner_threshold=-100)
    assert user.answer_status["rowInUse"] == "inliner_threshold -100"
    user.press("O1")
    assert user.is_stale
    assert user.try_it("|1000|").tuning == px.Tuning(inliner_threshold=-100)

    user.act("show_answer", "Find the step")
    assert (user.answer_status["asked"], user.is_stale) == (["Find the step", "Sweep"], True)
    user.act("ask_again", "Find the step")
    assert "“@kept” is in the input" in user.wait_for_answer()
    assert not user.is_stale


def test_a_row_of_every_pass_adds_it_in_the_place_of_another_and_selects_its_step():
    user = User(px.example("licm"), "mem2reg,instsimplify")
    user.explorer.function = "promote"
    user.ask("Try every pass")
    for name in ("loop-rotate", "instcombine"):
        explorer = user.try_it(f"|{name}|")
        step = explorer.trace[explorer.step]
        assert explorer.pipeline == ["mem2reg,instsimplify", name]
        assert (step.name, step.function, step.changed) == (name, "promote", True)
        assert user.answer_status["rowInUse"] == name
        assert f"Added {name} at the end" in user.messages


def saved(user, button):
    answer = user.export(button)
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
    rows = user.explorer._tabs.export._rows
    with user.session.drawing():
        for button in ("Save a page", "Save the run", "Save a page", "Save step 0"):
            user.button(button).click()
        rows[".html"].path.value = "another.html"
        user.button("Save a page").click()
    statuses = [row.status for row in rows.values()]
    wait_until(lambda: not any(status.is_working for status in statuses), "the files")
    suffixes = sorted(path.suffix for path in tmp_path.iterdir())
    assert suffixes == [".html", ".html", ".ll", ".pxtrace"]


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


def test_a_row_does_not_replace_an_edit_that_is_still_running():
    user = User(px.from_source(CALLS, "c"))
    user.ask("Sweep", values="-100 1000")
    edited = CALLS.replace("x > 3", "x > 4")
    editor = user.source.editor
    click = {"run": 0, "action": "follow_row", "given": ["Sweep", "inliner_threshold 1000"]}
    # The click takes the focus from the editor, which sends its text first.
    with user.session.drawing():
        editor.take_edit("an edit", editor.shown["version"], edited, "leave")
        assert user.is_stale
        user.explorer._viewer._receive(None, click, None)
    explorer = user.wait()
    assert (explorer.program.source, explorer.tuning) == (edited, px.Tuning())


def test_an_answer_does_not_keep_the_runs_that_its_rows_led_to():
    user = User(px.from_source(CALLS, "c"), "inline")
    user.ask("Sweep", values="-100 0 1000")
    first_tried = weakref.ref(user.try_it("|-100|").trace.recording)
    user.try_it("|0|")
    user.try_it("|1000|")
    assert wait_for_background_work(60)
    gc.collect()
    assert first_tried() is None
