"""What an Explorer's controls show and the run on screen never disagree without a word."""

import random

import pytest
from explorer_user import User
from matrix import in_matrix

import passexplorer as px


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.c").write_text("int first(int x) { return x + 1; }")
    (tmp_path / "b.c").write_text("int second(int x) { return x + 2; }")
    return User("clang -O2 -c a.c")


def knob(user, name):
    return next(field.control for field in user.explorer._tabs.knobs._fields if field.name == name)


def command(user):
    return user.explorer._tabs.bar.command.box.value


def is_dimmed(user):
    return "px-earlier-run" in user.explorer._viewer._dom_classes


def test_a_command_that_failed_keeps_its_error_until_it_works(user, tmp_path):
    user.type(user.picker.text, "clang -O1 -c later.c")
    explorer = user.type(knob(user, "codegen"), True)
    assert command(user) == "clang -O1 -c later.c"
    assert "later.c" in str(explorer.error)
    assert "the run before: default<O2> on a.c" in user.session.view.status
    assert is_dimmed(user)
    assert [preset.button_style for preset in user.picker._presets] == [""] * 6

    (tmp_path / "later.c").write_text("int later(void) { return 3; }")
    assert "later:" in user.press("Run it").trace.assembly
    assert (explorer.error, user.picker.text.value, is_dimmed(user)) == (None, "default<O1>", False)


@pytest.mark.parametrize("button", ["Undo", "O2"])
def test_leaving_a_failed_command_takes_it_out_of_the_top_bar(user, button):
    user.type(user.picker.text, "clang -c absent.c")
    explorer = user.press(button)
    assert (explorer.error, user.picker.text.value, is_dimmed(user)) == (None, "default<O2>", False)
    assert command(user) == "clang -O2 -c a.c"


def test_a_knob_that_overtakes_a_command_applies_to_it(user):
    with user.at_once():
        user.picker.text.set_state({"value": "clang -O1 -c b.c"})
        knob(user, "codegen").set_state({"value": True})
    assert "second:" in user.wait().trace.assembly


def test_a_command_is_one_step_for_undo_and_can_be_run_after_cancel(user):
    with user.at_once():
        user.picker.text.set_state({"value": "clang -O1 -c b.c"})
        user.session.cancel()
    assert user.session.view.status.startswith("Cancelled. What is shown is the run before")
    assert user.press("Run it").trace.final.functions == ["second"]
    assert user.press("Undo").trace.final.functions == ["first"]
    assert user.press("Redo").trace.final.functions == ["second"]


def test_a_refused_value_stays_only_with_its_error():
    user = User(px.example("licm"), "mem2reg")
    threshold, flags = knob(user, "inliner_threshold"), knob(user, "flags")
    problem = user.explorer._tabs.knobs._problem
    user.type(threshold, "abc")
    user.type(flags, "'open")
    assert (threshold.value, flags.value, problem.layout.display) == ("", "'open", None)
    assert problem.value.startswith("flags was not changed.")
    user.type(threshold, " ")
    assert (threshold.value, flags.value, problem.layout.display) == ("", "", "none")
    explorer = user.type(user.picker.text, "sroa\0")
    assert explorer.error is not None
    assert user.picker.text.value == explorer.pipeline


@pytest.mark.parametrize("count", [12, in_matrix(30)])
def test_whatever_is_done_the_run_is_that_of_the_controls_or_says_that_it_is_not(user, count):
    dice = random.Random(2)
    texts = ["clang -O1 -c b.c", "clang -c absent.c", "sroa", "no-such-pass"]
    actions = [
        lambda: user.type(user.picker.text, dice.choice(texts)),
        lambda: user.type(user.picker.text, dice.choice(texts)),
        lambda: user.type(knob(user, "codegen"), dice.random() < 0.5),
        lambda: user.edit(dice.choice(["int broken(", "int edited(void) { return 0; }"])),
        lambda: user.press(dice.choice(["O1", "Undo", "Undo", "Redo"])),
    ]
    for _ in range(count):
        explorer = dice.choice(actions)()
        if explorer.error is not None:
            assert is_dimmed(user)
            assert "the run before" in user.session.view.status
            continue
        [function] = explorer.trace.initial.functions
        assert function in user.source.editor.shown["text"]
        assert f"{user.picker.text.value} " in repr(explorer.trace)
        assert (explorer.trace.assembly is not None) == knob(user, "codegen").value
