"""What the viewer is told, without a browser."""

import json

import pytest
from oracles import steps_named

import passexplorer as px
from passexplorer.analysis.module_state import ModuleState
from passexplorer.viewer import prefetch
from passexplorer.viewer.answers import Answers, all_questions


@pytest.fixture(scope="module")
def trace():
    return px.run(
        px.example("licm"), "function(mem2reg,no-op-function,print<loops>,loop-rotate),licm"
    )


@pytest.fixture(scope="module")
def ask(trace):
    answers = Answers(trace.recording)
    return lambda *question: json.loads(json.dumps(answers.answer(list(question))))["value"]


def listed(ask, function=None, name=None, kind="changes"):
    return [(row["name"], row["where"]) for row in ask("rows", function, name, kind, 0)]


def test_idle_steps_are_folded_away_unless_they_printed(ask, trace):
    names = {name for name, _ in listed(ask)}
    assert {"mem2reg", "print<loops>", "loop-rotate"} <= names
    assert "no-op-function" not in names
    outline = ask("outline", None, None, "changes")
    assert outline["length"] + outline["idle"] == len(listed(ask, kind="all")) == len(trace)


def test_the_filters_narrow_the_list(ask):
    assert listed(ask, "promote", "mem2reg") == [("mem2reg", "promote")]
    assert listed(ask, None, "no-op-function") == []
    assert {where.partition(",")[0] for _, where in listed(ask, "hoist", kind="all")} == {"hoist"}


def test_counts_and_rows_are_those_of_the_steps_diff(ask, trace):
    rows, counts = (ask(question, None, None, "changes", 0) for question in ("rows", "counts"))
    changes = [trace[row["number"]].diff() for row in rows]
    assert counts == [[len(change.added), len(change.removed)] for change in changes]
    moment = ask("moment", 0, 0, None)
    [section] = ask("diff", moment["before"], moment["after"], None, False)["sections"]
    assert [line[0] for tag, line, *_ in section["rows"] if tag == "-"] == changes[0].removed


def test_a_hoisted_instruction_is_paired_with_itself_and_has_its_source_line(ask, trace):
    number = steps_named(trace, "licm")[0].number
    moment = ask("moment", number, number, None)
    [section] = ask("diff", moment["before"], moment["after"], None, False)["sections"]
    rows = section["rows"]
    [(at, gone)] = ((n, r) for n, r in enumerate(rows) if r[0] == "-" and "%mul =" in r[1][0])
    tag, line, partner, moved = rows[gone[2]]
    assert (moment["focus"], tag, line[0], partner, moved) == ("hoist", "+", gone[1][0], at, True)
    assert " * " in px.example("licm").source.splitlines()[gone[1][3] - 1]


def test_a_range_goes_from_before_its_first_step_to_after_its_last(ask, trace):
    moment = ask("moment", 0, len(trace) - 1, "promote")
    [section] = ask("diff", moment["before"], moment["after"], "promote", False)["sections"]
    added = [line[0] for tag, line, *_ in section["rows"] if tag == "+"]
    assert added == px.diff(trace.initial, trace.final, "promote").added


def test_a_question_that_cannot_be_answered_gets_an_error(trace):
    answers = Answers(trace.recording)
    assert "Did you mean 'hoist'" in answers.answer(["ir", 1, "hoits", False])["error"]
    for question in (["__init__"], ["graph", "pie", 1, 1, "hoist", False, False], ["moment"]):
        assert list(answers.answer(question)) == ["error"]


def test_what_is_fetched_ahead_is_in_the_protocol_and_can_be_answered(trace):
    answers = Answers(trace.recording)
    asked = list(prefetch.first_questions(answers, 0, None))
    known = all_questions()
    assert {"rows", "diff", "graph"} <= {question[0] for question in asked} <= set(known)
    assert [question for question in asked if "error" in answers.answer(question)] == []


def test_a_step_of_a_page_has_no_reasons_of_probes_that_a_page_cannot_ask(trace):
    number = next(step.number for step in trace if step.name == "licm")
    live = Answers(trace.recording).timeline.moment(number, number, None)
    page = Answers(trace.recording, is_for_page=True).timeline.moment(number, number, None)
    assert "cycles" in live["step"]["whyNot"]
    assert page == {**live, "step": {**live["step"], "whyNot": {}}}


def test_a_type_or_a_stack_slot_that_is_clicked_gets_a_plain_answer():
    ir = """
        %struct.S = type { i32, i32 }
        declare void @use(ptr)
        define void @f() {
          %stack.0 = alloca %struct.S
          call void @use(ptr %stack.0)
          ret void
        }
    """
    run = px.run(px.from_source(ir, "llvm"), "dce", target="x86_64-linux-gnu", codegen=True)
    answers = Answers(run.recording)

    def click(name, version):
        """The rows of Facts and the first line of History, for a name in the first line with it."""
        blocks = ModuleState(run.recording, version).listing("f").blocks
        key = next(line.id for line in blocks[0].instructions if name in line.text)
        subject = "f", key, name, version
        rows = dict(answers.answer(["facts", version, *subject])["value"]["rows"])
        assert "value" in answers.answer(["facts_over_time", *subject])
        return rows, answers.answer(["history", *subject])["value"][0]["line"].text

    rows, line = click("%struct.S", 1)
    assert rows == {"what it is": "a named type: { i32, i32 }"}
    assert "alloca %struct.S" in line
    assert "what it is" not in click("%stack.0", 1)[0]
    selection = steps_named(run, "x86-isel")[0]
    rows, line = click("%stack.0.stack.0", run.recording.data.step(selection.number).after)
    assert rows == {"what it is": "a slot in the function's stack frame"}
    assert "LEA64r" in line
