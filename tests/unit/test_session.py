"""The Explorer's one state, worked through the controls as a browser's messages would."""

import random
import re
import shutil

import pytest
from explorer_user import User
from oracles import CASES, steps_named

import passexplorer as px
from passexplorer.toolchains.diagnostics import mistakes_in
from passexplorer.widgets.numbers import parse_whole_numbers
from passexplorer.widgets.pass_list import ListedPass, PassList
from passexplorer.widgets.sought_text import SoughtText
from passexplorer.widgets.sweep_answer import sweep_knob
from passexplorer.widgets.text_answers import find_the_step


@pytest.fixture
def file(tmp_path):
    shutil.copy(CASES / "util.h", tmp_path)
    return tmp_path / shutil.copy(CASES / "header-first.c", tmp_path)


def test_undo_and_redo_go_through_the_same_runs_and_selections():
    user, dice = User(px.example("licm"), "mem2reg,loop-rotate,licm"), random.Random(1)
    explorer, knob = user.explorer, user.explorer._tabs.knobs._fields[0].control
    actions = [
        lambda: user.press(dice.choice(["O1", "O2", "O3"])),
        lambda: user.type(user.picker.text, dice.choice(["sroa,gvn", "mem2reg,dce"])),
        lambda: user.pick(user.source._examples, dice.choice(["vec", "ssa", "gvn"])),
        lambda: user.pick(knob, dice.choice(["on", "off"])),
        lambda: explorer._viewer._toggle_skip(
            next(step.number for step in explorer.trace if step.name in ("sroa", "mem2reg"))
        ),
    ]

    def shown():
        user.wait()
        return explorer.trace.final.module, explorer.step, user.picker.text.value, knob.value

    seen = {}
    for action in [lambda: None, *dice.sample(actions * 3, 15)]:
        action()
        explorer.step = dice.randrange(len(user.wait().trace))
        seen[user.session.view.undo_count] = shown()
    assert len(seen) > 10
    for depth in [*reversed(seen)][1:]:
        user.press("Undo")
        assert shown() == seen[depth]
    for depth in [*seen][1:]:
        user.press("Redo")
        assert shown() == seen[depth]


def test_every_program_and_edit_is_kept_and_an_edit_can_be_saved(file):
    before = b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n")
    file.write_bytes(before)
    user, text = User(file), file.read_text(encoding="utf-8-sig")
    user.edit(text.replace("7", "9"))
    user.edit("int broken(")
    user.press("Undo")
    user.pick(user.source._examples, "licm")
    assert user.source._programs._options_labels == (
        *(file.name, f"{file.name}, edit 1", f"{file.name}, edit 2", "licm.c"),
    )
    assert user.pick(user.source._programs, file.name).trace.final.call("twice", 1) == 85
    explorer = user.pick(user.source._programs, f"{file.name}, edit 1")
    assert explorer.trace.final.call("twice", 1) == 95
    assert file.read_bytes() == before
    user.press("Save")
    assert file.read_bytes() == before.replace(b"7", b"9")
    file.write_text("written by another editor")
    user.press("Save")
    assert "was not written" in user.source._about.value
    assert file.read_text() == "written by another editor"


def test_another_language_still_finds_the_headers(file):
    user = User(px.load(file, args=["-std=c11"]))
    assert "_Z5twicei" in user.pick(user.source._language, "c++").trace.final.functions
    assert "-std=c11 is for c" in user.messages
    assert user.pick(user.source._language, "llvm").error
    assert "twice" in user.pick(user.source._language, "c").trace.final.functions


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("f.c", "int f;", "int f;\nint g = h;"),
        ("f.rs", "pub fn f() {}", "pub fn f() {\n g() }"),
        ("f.ll", "@g = global i32 0", "\n@g = i32"),
        ("licm.c", None, "int f;\nint g = h;"),
    ],
)
def test_an_edits_error_is_at_its_line_under_the_files_name(tmp_path, name, good, bad):
    if good is not None:
        (tmp_path / name).write_text(good)
    user = User(px.example("licm") if good is None else tmp_path / name)
    assert re.search(rf"{name}:[23]:\d", str(user.edit(bad).error))
    assert [mark[:2] for mark in user.source.editor.status["diagnostics"]] == [(2, "error")]


def test_an_error_in_a_header_is_at_the_line_that_includes_it(file):
    file.with_name("util.h").write_text("int broken = ;")
    with pytest.raises(px.InputError) as raised:
        px.load(file)
    [(line, words)] = mistakes_in(str(raised.value), str(file))
    assert (line, "util.h:1" in words) == (1, True)


def test_a_pass_that_is_off_outlasts_the_text():
    user = User(px.example("licm"), "sroa,gvn,dce")
    user.picker._list.set_state({"index": 1})
    assert user.press("On/off").pipeline == "sroa,dce"
    user.type(user.picker.text, "mem2reg,sroa,dce,adce")
    assert user.picker._list._options_labels[2] == "off gvn"
    user.explorer.pipeline = "default<O1>"
    assert ListedPass("gvn", is_on=False) in user.session.view.state.passes.items
    off = PassList("sroa", (ListedPass("sroa"), ListedPass("gvn", is_on=False)))
    assert off.with_pipeline("gvn,sroa").items == (ListedPass("gvn"), ListedPass("sroa"))


def test_a_hints_fix_can_be_undone():
    user = User(px.from_source("long f(long x) { return x; }", "c"), target="aarch64-linux-gnu")
    original = user.explorer.program
    assert "aarch64" in user.press("Compile for aarch64").program.ir
    assert user.press("Undo").program is original


def test_a_step_that_is_off_is_announced_and_does_not_follow_into_a_preset():
    user = User(px.example("licm"), "mem2reg,loop-rotate,licm")
    user.explorer._viewer._toggle_skip(steps_named(user.explorer.trace, "licm")[0].number)
    user.wait()
    assert len(user.type(user.picker.text, "sroa,loop-rotate,licm").skip) == 1
    assert "1 step switched off: licm on hoist" in user.messages
    assert user.press("O2").skip == []
    assert not user.explorer.trace.steps["skipped"].any()
    user.press("Undo")
    user.type(user.picker.text, "sroa")
    assert "no licm on hoist to switch off" in user.messages
    assert len(user.type(user.picker.text, "mem2reg,loop-rotate,licm").skip) == 1


def test_a_file_that_has_changed_on_disk_is_noticed_and_read_again(file):
    user = User(file)
    file.with_name("util.h").write_text("int from_header(void) { return 1; }")
    assert "from_header" in user.press("Run").trace.final.functions
    file.write_text("int from_file(void) { return 2; }")
    user.press("O1")
    assert "has changed on disk" in user.messages
    assert user.press("Read it again").trace.final.functions == ["from_file"]
    assert "on disk" not in user.messages


def test_an_answer_holds_again_when_its_inputs_come_back():
    user = User(px.example("licm"), "mem2reg")
    catalogue = user.picker.catalogue
    user.ask("Try every pass")
    marks = dict(catalogue._marks)
    user.press("O1")
    assert (user.is_stale, catalogue._marks) == (True, {})
    user.explorer.pipeline = "mem2reg"
    assert marks
    assert (user.is_stale, catalogue._marks) == (False, marks)

    user.press("O1")
    user.ask("Fewest passes", text="phi")
    for name, is_stale in [("Undo", False), ("Undo", True), ("Redo", False), ("Redo", False)]:
        user.press(name)
        assert user.is_stale == is_stale


def test_text_is_found_as_the_viewer_shows_it():
    trace = px.run(CASES / "cart.cpp")
    for text in ("app::taxed", "call noundef i32 @app::tax", "@app::taxed(i32"):
        sought = SoughtText(text, False, None)
        assert trace[find_the_step(trace, sought).action.step].name == "inline"


def test_a_cancelled_preset_is_not_lit_and_runs_when_it_is_pressed_again():
    user = User(px.example("licm"))
    with user.at_once():
        user.picker._presets[3].click()
        user.session.cancel()
    assert [preset.button_style for preset in user.picker._presets] == [""] * 6
    assert "default<O3>" in repr(user.press("O3").trace)
    assert user.picker._presets[3].button_style == "primary"


def test_the_parameters_of_a_nested_pass_and_a_level_that_must_be_given():
    user = User(px.example("licm"), "function(mem2reg,loop-mssa(licm))")
    [row] = user.picker._form._rows.children
    assert user.pick(row.children[0], "on").pipeline.endswith("loop-mssa(licm<allowspeculation>))")
    assert user.explorer.error is None
    user.press("O2")
    level = user.picker._form._rows.children[0].children[0]
    assert all(user.pick(level, label).error is None for label in level._options_labels)


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        *((text, [1000]) for text in ("1,000", "1e3", " 1_000 ", "1.0E+3")),
        ("-100 0, 225;1,000", [-100, 0, 225, 1000]),
        ("0,50,225", [0, 50, 225]),
        ("[1, 2]", [1, 2]),
        *((text, list(range(0, 101, 10))) for text in ("0-100", "0 - 100", "0..100", "0 to 100")),
        ("-2-1", [-2, -1, 0, 1]),
    ],
)
def test_values_are_read_as_people_type_them(typed, values):
    assert parse_whole_numbers("knob", typed) == values


@pytest.mark.parametrize(
    ("typed", "words"),
    [("abc", "'abc'"), ("1 2.5", "'2.5'"), ("100,200", "one value or several"), ("", "Type some")],
)
def test_values_that_are_wrong_or_ambiguous_are_refused(typed, words):
    with pytest.raises(px.PipelineError, match=words):
        parse_whole_numbers("knob", typed)


@pytest.mark.parametrize("setting", ["aa_pipeline", "skip"])
def test_a_sweep_is_of_the_run_that_is_shown(setting):
    plain = px.run(px.example("licm"))
    skip = [steps_named(plain, "loop-vectorize")[0].number]
    trace = px.run(px.example("licm"), **{setting: {"aa_pipeline": "", "skip": skip}[setting]})
    count = len(trace.final.instructions())
    assert count != len(plain.final.instructions())
    [reply] = sweep_knob(trace, "inliner_threshold", "225")
    assert reply.rows.table["rows"][0]["cells"][:2] == [225, count]


def test_text_that_comes_and_goes_is_found_at_its_first_step():
    trace = px.run(px.example("licm"))
    has = [any("%i.0" in step.after.text(f) for f in step.after.functions) for step in trace]
    assert find_the_step(trace, SoughtText("%i.0", True, None)).action.step == has.index(True)
    gone = has.index(False, has.index(True))
    assert find_the_step(trace, SoughtText("%i.0", False, None)).action.step == gone
