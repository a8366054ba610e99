"""What the Explorer says that a change did, and the diffs between two runs behind that."""

import gc
import weakref

import pytest
from explorer_user import User
from waiting import wait_until

import passexplorer as px
from passexplorer.diffs.renaming import IR_NAMES, LocalNames
from passexplorer.tasks.executor import wait_for_background_work
from passexplorer.viewer.answers import Answers
from passexplorer.viewer.comparison import RunComparison, assembly_data_rows
from passexplorer.viewer.outcome import change_in_words
from passexplorer.widgets.stand_in import StandIn

SCALE = "define i32 @f(i32 %x) {\n  %a1 = mul i32 %x, 8\n  ret i32 %a1\n}\n"


def note_of(user):
    """The note on the last change, once it has been worked out."""
    user.wait()
    wait_until(lambda: "Comparing with" not in user.messages, "the comparison")
    with user.session.drawing():
        return " ".join(user.explorer._status._change.text).strip()


def compared(earlier, later):
    return RunComparison(earlier.recording, later.recording, is_pinned=False)


def ask(earlier, later, *question):
    return Answers(later.recording, compared(earlier, later)).answer(list(question))["value"]


def changed_lines(diff):
    rows = (row for section in diff["sections"] for row in section["rows"])
    return [f"{row.tag}{row.line.text.strip()}" for row in rows if row.tag != " "]


def size(trace, function):
    return len(trace.final.function(function).instructions)


def test_each_change_is_compared_with_the_run_before_or_the_pinned_one():
    user = User(px.example("vec"))
    explorer, first = user.explorer, user.explorer.trace
    assert note_of(user) == ""
    explorer.function = "add"
    explorer.tuning = px.Tuning(loop_vectorization=False)
    totals = [sum(size(t, f) for f in t.final.functions) for t in (first, explorer.trace)]
    assert note_of(user).startswith(
        "Changed: loop_vectorization default → off. "
        f"IR: {size(first, 'add')} → {size(explorer.trace, 'add')} instructions in add "
        f"({totals[0]} → {totals[1]} in all). Steps that stopped changing the IR: loop-vectorize"
    )
    assert user.messages.startswith("IR: ")
    user.press("Undo")
    assert note_of(user).startswith("Changed: loop_vectorization off → default.")
    assert "in all). Steps that started changing the IR: loop-vectorize" in note_of(user)

    explorer._viewer.set_pinned(True)
    assert "This run is pinned" in user.messages
    explorer.pipeline = "default<O1>"
    explorer.tuning = px.Tuning(merge_functions=True)
    assert note_of(user).startswith(
        "Changed since the pinned run: default<O2> → default<O1>; merge_functions default → on."
    )
    still = StandIn(explorer, explorer._viewer, user.session.controls_lock)._bundle()["text/html"]
    assert "Changed since the pinned run" in still
    assert "fadd &lt;4 x float&gt;" in still
    user.press("Unpin")
    assert note_of(user) == "Changed: merge_functions default → on. The result is the same."

    explorer.program = px.example("licm")
    assert note_of(user) == ""


def test_only_the_run_before_is_kept_alive():
    user = User(px.example("licm"), "mem2reg")
    runs = []
    for pipeline in ("sroa", "mem2reg,gvn", "sroa,gvn", "sroa,dce"):
        user.explorer.pipeline = pipeline
        runs.append(weakref.ref(user.explorer.trace.recording))
        assert "Changed" in note_of(user)
        assert user.explorer._viewer._answers.answer(["aligned", None])["value"]["rows"]
    assert wait_for_background_work(60)
    user.explorer.pipeline = "sroa,adce"
    assert wait_for_background_work(60)
    gc.collect()
    assert [run() is not None for run in runs] == [False, False, False, True]


def test_a_step_that_is_switched_off_is_the_cause_and_not_a_consequence():
    user = User(px.example("licm"), "mem2reg,loop-rotate,licm")
    user.explorer._viewer._toggle_skip(0)
    assert note_of(user).startswith("Changed: mem2reg on hoist switched off. IR: ")
    assert "mem2reg" not in note_of(user).partition("IR:")[2]
    user.press("Run every step")
    assert note_of(user).startswith("Changed: mem2reg on hoist no longer switched off.")


def test_another_command_or_compiler_for_a_file_is_compared(tmp_path):
    source = tmp_path / "f.c"
    source.write_text("int f(int x) { return x + 1 > x; }\n")
    user = User(f"clang-22 -O1 -c {source}")
    user.explorer.trace = px.record(f"clang-22 -O1 -fwrapv -c {source}")
    assert note_of(user).startswith(
        "Changed: -fwrapv added to the command. IR: 1 → 3 instructions."
    )
    user.explorer.trace = px.record(f"clang-14 -O1 -fwrapv -c {source}")
    assert "→ clang 14" in note_of(user)
    assert "The result is the same" not in note_of(user)


@pytest.mark.parametrize(
    ("source", "settings", "words"),
    [
        (SCALE, {}, "The result is the same. The program and the settings are those of"),
        (SCALE.replace("a1", "a2"), {}, "The IR is the same but for names, order or metadata."),
        (SCALE.replace("8", "8, !x !{}"), {}, "the same but for names, order or metadata."),
        (SCALE.replace("a1", "b"), {}, "The IR is the same but for names, order or metadata."),
        (SCALE.replace("8", "9"), {}, "The IR differs: still 2 instructions."),
        (SCALE.replace(") {", ") cold {"), {}, "The IR differs"),
        (SCALE, {"target": px.Target("x86_64-linux-gnu", features="+avx2")}, "The IR differs"),
        (SCALE, {"codegen": True}, "The IR is the same. Changed: the back end switched on."),
    ],
)
def test_the_result_is_called_the_same_only_if_it_is(source, settings, words):
    target = {"target": "x86_64-linux-gnu"}
    earlier = px.run(px.from_source(SCALE), "dce", **target)
    later = px.run(px.from_source(source), "dce", **(target | settings))
    assert change_in_words(compared(earlier, later), None).count(words) == 1
    assert "Steps that" not in change_in_words(compared(earlier, later), None)


def test_a_run_that_failed_has_no_result_and_no_steps_that_stopped():
    finished = px.run(px.example("licm"), "mem2reg")
    with pytest.raises(px.RunError) as crash:
        px.run(px.example("licm"), "mem2reg,trigger-crash-function")
    failed = crash.value.trace
    assert change_in_words(compared(finished, failed), None) == (
        "This run failed, so it has no result to compare. "
        "Changed: trigger-crash-function added to the pipeline."
    )
    assert "the run before failed" in change_in_words(compared(failed, finished), None)
    assert ask(finished, failed, "one_sided", None) == []


def test_a_back_ends_knob_is_seen_in_the_assembly_alone():
    earlier = px.run(px.example("licm"), codegen=True)
    later = px.run(px.example("licm"), codegen=px.Codegen(register_allocator="fast"))
    words = change_in_words(compared(earlier, later), "hoist")
    assert words.startswith("The IR is the same. Assembly: ")
    assert words.endswith("Changed: the back end's register_allocator default → fast.")
    diff = ask(earlier, later, "result_diff", "assembly", "hoist", "hoist", False)
    now = [row.line.text.split() for row in diff["sections"][0]["rows"] if row.tag != "-"]
    printed = iter(line.partition("#")[0].split() for line in later.assembly.splitlines())
    assert all(line in printed for line in now)
    assert any("(%rsp)" in line for line in changed_lines(diff) if line[0] == "+")
    same = ask(earlier, later, "result_diff", "ir", None, "hoist", False)
    assert same["sections"] == []
    assert "@hoist" in same["unchanged"][0].text
    table = ask(earlier, later, "compared_functions", True)
    assert "cycles: " in table["rows"][0]["cells"][-1]


def test_numbers_that_an_edit_shifts_are_not_in_the_diff():
    body = "if (a[1]) a[2] = a[3] + 1; if (a[4]) a[5] = a[6] + 2; }"
    earlier, later = (
        px.run(px.from_source(f"void f(int *a) {{ {first} {body}", "c"), "mem2reg", codegen=True)
        for first in ("", "if (a[9] > 7) a[8] = 0;")
    )
    assert len(px.diff(earlier.final, later.final).removed) > 8
    assert len(px.compare(earlier, later).diff.removed) <= 3
    lines = changed_lines(ask(earlier, later, "result_diff", "ir", None, None, False))
    assert len([line for line in lines if line[0] == "-"]) <= 3
    assert any("icmp sgt" in line for line in lines)
    lines = changed_lines(ask(earlier, later, "result_diff", "assembly", None, None, False))
    assert [line for line in lines if line[0] == "-"] == []


def test_renaming_never_hides_a_difference():
    old = ["  %1 = load a", "  %2 = load b", "  %3 = sub %1, %2", "  ret %3"]
    new = ["  %2 = load a", "  %3 = load b", "  %4 = sub %3, %2", "  ret %4"]
    names = LocalNames(IR_NAMES)
    assert names.rename(old, names.renaming(old, new)) == [*new[:2], "  %4 = sub %2, %3", new[3]]


def switch_to(order):
    """A run of a function whose jump table leads to its five blocks in some order."""
    cases = " ".join(f"i32 {case}, label %b{block}" for case, block in enumerate(order))
    blocks = "".join(f"b{number}:\n  ret i32 {number}\n" for number in range(5))
    ir = f"define i32 @f(i32 %x) {{\n  switch i32 %x, label %b0 [{cases}]\n{blocks}}}"
    program = px.from_source(ir, "llvm")
    return px.run(program, "dce", target="x86_64-linux-gnu", codegen=px.Codegen(level=0))


def test_a_jump_table_in_another_order_is_a_difference():
    comparison = compared(switch_to([4, 1, 2, 3, 0]), switch_to([4, 2, 1, 3, 0]))
    assert "The assembly differs: still" in change_in_words(comparison, None)
    changed = [row.line.text for row in assembly_data_rows(comparison) if row.tag != " "]
    assert changed
    assert all(".LBB0_" in text for text in changed)


def test_a_pass_that_is_there_already_can_be_added():
    once, twice = (px.run(px.from_source(SCALE, "llvm"), passes) for passes in ("dce", "dce,dce"))
    assert change_in_words(compared(once, twice), None).endswith("dce added to the pipeline.")
    assert change_in_words(compared(twice, once), None).endswith("dce removed from the pipeline.")


def test_an_edit_is_compared_with_the_run_before_its_first_pause():
    user = User(px.from_source(SCALE, "llvm"), "dce")
    first = user.explorer.trace
    for text in (SCALE.replace("8", "1"), SCALE.replace("8", "1 6"), SCALE.replace("8", "16")):
        user.edit(text, "pause")
    finished = user.edit(SCALE.replace("8", "160"), "leave").trace
    assert user.session.view.baseline is first
    user.edit(SCALE.replace("8", "2"), "pause")
    assert user.session.view.baseline is finished
    paused = user.explorer.trace
    user.explorer.pipeline = "instcombine"
    assert user.session.view.baseline is paused


def test_a_saved_trace_is_not_compared_with_other_source_at_the_path_that_it_names(tmp_path):
    path = tmp_path / "f.ll"
    path.write_text(SCALE)
    px.run(path, "dce").save(tmp_path / "f.pxtrace")
    user = User(path, "instcombine")
    user.explorer.trace = px.read_trace(tmp_path / "f.pxtrace")
    assert user.session.view.baseline is not None
    path.write_text(SCALE.replace("a1", "private"))
    user.explorer.program = path
    user.explorer.trace = px.read_trace(tmp_path / "f.pxtrace")
    assert user.session.view.baseline is None
