"""*Try changes*, and trying its rows, in the Explorer."""

import html
import re
import threading

import pytest
from explorer_user import User

import passexplorer as px
from passexplorer.unblocking import trials
from passexplorer.unblocking import unblock as unblocking
from passexplorer.unblocking.trials import ChangeTrials


@pytest.mark.parametrize("flags_first", [False, True])
def test_a_change_that_is_tried_is_an_edit_and_not_a_change_on_disk(tmp_path, flags_first):
    text = (
        "void fill(int *a, const int *n) { for (int i = 0; i < *n; i++) a[i] = i; }\n"
        "float sum(float *a, int n) { float s = 0; while (n--) s += a[n]; return s; }\n"
    )
    (path := tmp_path / "two.c").write_text(text)
    user = User(path)
    for function in ("sum", "fill") if flags_first else ("fill", "sum"):
        user.explorer.function = function
        user.ask("Try changes")
        user.try_it()
        assert "on disk" not in user.messages
    final = user.explorer.trace.final
    assert "<4 x i32>" in final.text("fill")
    assert "<4 x float>" in final.text("sum")
    assert path.read_text() == text
    user.press("Save")
    assert "restrict" in path.read_text()


@pytest.fixture
def blocked(tmp_path):
    (tmp_path / "k.h").write_text(
        "__attribute__((noinline)) static int twice(int x) { return 2 * x + 1; }\n"
        "static inline void clear(int *a, int *n) { for (int i = 0; i < *n; i++) a[i] = i; }\n"
    )
    (path := tmp_path / "k.c").write_text(
        '#include "k.h"\n'
        "float sum(float *a, int n) { float s = 0; while (n--) s += a[n]; return s; }\n"
        "void fill(int *a, const int *n) { for (int i = 0; i < *n; i++) a[i] = i; }\n"
        "int call(int x) { return twice(x); }\n"
        "void wipe(int *a, int *n) { clear(a, n); }\n"
        "void tell(int); void hopeless(int n) { while (n--) tell(n); }\n"
    )
    return path


def test_one_search_serves_every_change_and_each_says_and_shows_what_it_did(blocked):
    user = User(blocked)
    answer = user.ask("Try changes")
    assert "|wipe, line 2 of k.h|" in answer
    assert "|fill, line 3|" in answer
    assert "The other one is listed last." in answer
    assert re.search(r"hopeless, line 6\|[^|]*\|\|No change", answer)
    for function, missed, name, words in [
        ("fill", "loop", "loop-vectorize", "(an edit to line 3 of the source). Undo takes it back"),
        ("fill", "load", "licm", "(an edit to line 3 of the source)"),
        ("sum", "loop", "loop-vectorize", "-fno-signed-zeros (added to the compiler's command)"),
        ("call", "call", "inline", "(made to the IR, not to the source). The source is unchanged"),
    ]:
        explorer = user.try_it(f"|{function}, line", f"|{missed} ")
        step = explorer.trace[explorer.step]
        assert (explorer.function, step.name, step.changed) == (function, name, True)
        assert words in html.unescape(user.messages)
        assert list(user.source.editor.status["editedLines"]) == ([3] if function == "fill" else [])
        command = user.explorer._tabs.bar.command.box.value
        assert ("-fno-signed-zeros" in command) == (function == "sum")
        assert user.answer_status["rowInUse"]
        assert user.press("Undo").function is None
        assert (user.is_stale, user.answer_status["rowInUse"]) == (False, None)
        assert "Undo takes" not in user.messages
    user.press("Redo")
    assert "Undo takes" in user.messages
    final = user.try_it("|fill, line", "|loop ").trace.final
    assert ("<4 x i32>" in final.text("fill"), "@twice" in final.text("call")) == (True, True)
    user.press("O3")
    assert user.is_stale
    assert "Undo takes" not in user.messages


def test_a_row_can_be_tried_while_the_search_goes_on_and_outlasts_cancel(blocked, monkeypatch):
    settle, may_go_on = ChangeTrials._run_and_judge, threading.Event()

    def held_back(self, trial):
        if any("march" in change.words for change in trial.changes):
            assert may_go_on.wait(120)
        settle(self, trial)

    monkeypatch.setattr(ChangeTrials, "_run_and_judge", held_back)
    monkeypatch.setattr(unblocking, "SECONDS_BETWEEN_UPDATES", 0)
    for module in (unblocking, trials):
        monkeypatch.setattr(module, "cores", lambda: 2)
    user = User(blocked)
    user.explorer.function = "sum"
    try:
        answer = user.ask("Try changes", until=lambda reply: reply.rows and reply.rows.actions)
        assert "work for 1 so far, with 1 still to finish." in answer
        assert "There are changes left to try." in answer
        assert "<4 x float>" in user.try_it("-fassociative-math").trace.final.text("sum")
        assert user.answer_status["rowInUse"]
        user.press("Undo")
        user.act("cancel_answer", "Try changes")
    finally:
        may_go_on.set()
    assert (user.answer_status["text"], user.is_stale) == ("Cancelled.", False)
    assert "<4 x float>" in user.try_it("-fassociative-math").trace.final.text("sum")
    user.press("Undo")
    assert user.answer_status["text"] == "Cancelled."
    answer = user.ask("Try changes")
    assert "missed in sum. A change was seen to work for 1." in answer
    assert "left to try" not in answer


def test_a_miss_that_nothing_helps_says_what_was_tried(tmp_path):
    (tmp_path / "lib.h").write_text("""void tell(int); static inline void twice(int n) {
    for (int i = 0; i < n; i++) tell(i);
    for (int i = 0; i < n; i++) tell(-i); }
    __attribute__((noinline)) int theirs(int x) { return x + 1; }""")
    source = "#include <lib.h>\nvoid f(int *n) { twice(*n); }\nint g(int x) { return theirs(x); }"
    answer = User(px.from_source(source, "c", args=[f"-isystem{tmp_path}"])).ask("Try changes")
    assert "3 things missed" in answer
    assert answer.splitlines()[1:] == [
        "|f, line 2|loop not vectorised||It is missed in 2 places. "
        "No change that was tried worked: restrict on n; -march=x86-64-v4.|",
        "|g, line 3|call of theirs not inlined||There was no change that could be tried.|",
    ]


def test_a_change_that_switches_steps_on_again_says_so(blocked):
    user = User(blocked)
    steps = user.explorer.trace.steps
    user.explorer.skip = list(steps.query("name == 'loop-vectorize' and function == 'sum'").index)
    user.explorer.function = "sum"
    assert "no step switched off" in user.ask("Try changes")
    assert not user.try_it("-fassociative-math").skip
    assert "Every step is switched on again." in user.messages


def test_the_page_hears_that_no_function_is_chosen(blocked):
    explorer = User(blocked).explorer
    explorer.function = "sum"
    explorer.function = None
    assert explorer._viewer._selection["function"] is None


def test_a_load_that_is_now_hoisted_before_inlining_is_shown_in_the_callee(blocked):
    user = User(blocked)
    user.explorer.function = "wipe"
    user.ask("Try changes")
    explorer = user.try_it("load not hoisted", "of clear")
    assert (explorer.function, explorer.trace[explorer.step].name) == ("clear", "licm")


def test_a_change_does_not_replace_a_broken_edit_and_can_be_tried_after_undo(blocked):
    user = User(blocked)
    user.explorer.function = "fill"
    user.ask("Try changes")
    assert user.edit("int broken(").error
    assert user.is_stale
    assert user.try_it("loop not").error
    user.press("Undo")
    assert "<4 x i32>" in user.try_it("loop not").trace.final.text("fill")


def test_an_answer_about_an_edit_holds_until_a_header_changes(blocked):
    user = User(blocked, "mem2reg")
    user.edit(blocked.read_text() + "int more;")
    user.ask("Find the step", text="phi")
    user.press("Run")
    assert not user.is_stale
    header = blocked.with_name("k.h")
    header.write_text(header.read_text() + "int first(int x) { return x; }")
    user.press("Run")
    assert user.is_stale


def test_try_it_has_the_loaded_headers_and_run_and_typing_read_them_again(blocked):
    user, header = User(blocked), blocked.with_name("k.h")
    user.explorer.function = "fill"
    loaded = header.read_text()
    header.write_text(loaded + "int newer;")
    user.ask("Try changes")
    assert "@newer" not in user.try_it("loop not", "restrict on n").program.ir
    ir = user.press("Run").program.ir
    assert "@newer" in ir
    assert "noalias noundef %n" in ir
    header.write_text(loaded + "int newest;")
    assert "@newest" in user.edit(blocked.read_text() + "int more;").program.ir
