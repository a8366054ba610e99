"""Validation as the Explorer and the viewer ask for it, and the note on a wrong Python pass."""

import pytest
from explorer_user import User, records_of
from waiting import SECONDS, wait_until
from wrong_passes import IR, shifts_pass

import passexplorer as px
from passexplorer.probes.validation.known_verdicts import KnownVerdicts
from passexplorer.tasks.executor import wait_for_background_work
from passexplorer.viewer.answers import Answers


def marks_of(viewer):
    sent = viewer._verdict_marks
    assert sent["run"] == viewer._overview["run"]
    return {(mark.number, mark.only_function): mark.result for mark in sent["marks"]}


def verdict_from(answers, *question):
    answer = answers.answer(list(question))
    assert "error" not in answer, answer
    return answer["value"]


def test_a_python_pass_is_validated_unasked_and_its_note_goes_with_its_run():
    user = User(px.from_source(IR), [shifts_pass()])
    viewer = user.explorer._viewer
    wait_until(lambda: "shifts is wrong in broken, at step 1." in user.messages, "the note")
    assert marks_of(viewer)[0, None] == "proved"
    user.press("Counterexample")
    assert user.explorer.step == 1

    user.explorer.pipeline = "instcombine"
    assert "is wrong" not in user.messages
    assert marks_of(viewer) == {}


def test_the_table_has_each_changed_step_with_the_wrong_one_first():
    user = User(px.from_source(IR), [shifts_pass()])
    assert "such as 10 or 0.5, not 'soon'" in user.ask("Validate", seconds="soon")
    assert "3 steps: 1 wrong, 1 proved, 1 unknown." in user.ask("Validate", seconds="30 s")
    rows = records_of(user.answer.answer.reply)
    expected = [(1, "wrong"), (2, "unknown"), (0, "proved")]
    assert [(row["step"], row["result"]) for row in rows] == expected
    assert marks_of(user.explorer._viewer) == {(step, None): word for step, word in expected}
    user.try_it("unknown")
    assert user.explorer.step == 2


def test_a_proof_for_one_function_is_not_taken_for_the_whole_step():
    edit_function = shifts_pass()

    @px.module_pass
    def everywhere(module):
        for function in module.functions:
            edit_function(function)

    answers = Answers(px.run(px.from_source(IR), [everywhere]).recording)
    one = verdict_from(answers, "verdict", 0, "right", 30)
    assert one["mark"][:3] == (0, "right", "proved")
    whole = verdict_from(answers, "verdict", 0, None, 30)
    assert whole["mark"][:3] == (0, None, "wrong")
    assert sorted(result for _, result, _ in whole["parts"]) == ["proved", "unknown", "wrong"]


@pytest.mark.parametrize("padding", [0, 400])
def test_a_counterexample_has_the_values_of_both_sides(padding):
    unused = "".join(f"  %u{index} = add i32 %x, {index}\n" for index in range(padding))
    program = px.from_source(IR.replace("entry:\n", f"entry:\n{unused}"))
    shown = verdict_from(
        Answers(px.run(program, [shifts_pass()]).recording), "verdict", 1, None, 30
    )
    assert shown["inputs"][0] == "%x = 1"
    rows = [row for row in shown["rows"] if not isinstance(row, int)]
    tops = [(row.tag, row.before, row.after) for row in rows if "%top =" in row.line.text]
    assert tops == [("-", "-2147483648", None), ("+", None, "poison")]
    assert any(row.is_first_difference for row in rows)
    left_out = sum(row for row in shown["rows"] if isinstance(row, int))
    assert (len(rows) + left_out, left_out > 0) == (18 + padding, padding > 0)
    assert [path["blocks"] for path in shown["paths"]] == [["entry", "scale", "join"]] * 2
    assert shown["rewrite"][0] == 1


def test_a_longer_search_that_is_cancelled_stops_and_leaves_no_verdict():
    # To prove this, the solver has to reason about 64-bit division, which is very slow.
    source = """define i64 @f(i64 noundef %a, i64 noundef %b, i64 noundef %c) {
      %q = udiv i64 %a, %b
      %r = udiv i64 %q, %c
      ret i64 %r
    }"""

    @px.function_pass
    def swap_divisors(function):
        first, second = function.instructions[:2]
        builder = px.ir.Builder(before=second)
        quotient = builder.udiv(first.operands[0], second.operands[1])
        second.replace_with(builder.udiv(quotient, first.operands[1]))

    trace = px.run(px.from_source(source), [swap_divisors])
    hurried = verdict_from(Answers(trace.recording), "verdict", 0, None, 0.01)
    assert hurried["reason"].startswith("The search ran out of time.")
    assert "seconds=" not in hurried["reason"]

    viewer, sent = px.Viewer(trace), []
    viewer.send = sent.append
    run, question = viewer._overview["run"], ["verdict", 0, None, 3000]
    viewer._receive(None, {"run": run, "question": question}, None)
    viewer._receive(None, {"run": run, "action": "cancel_question", "given": [question]}, None)
    assert wait_for_background_work(SECONDS)
    assert [message["answer"] for message in sent] == [{"error": "Cancelled.", "isCancelled": True}]
    assert all(
        known.seconds_allowed < 3000 for known in trace.recording.cached(KnownVerdicts).all()
    )
