"""What the first screen says of a run, without a browser."""

import pytest
from explorer_user import User
from logged import printed, read
from oracles import CASES, steps_named

import passexplorer as px
from passexplorer.viewer import prefetch
from passexplorer.viewer.answers import Answers

LOOPS = """
int lookup(int);
static int square(int x) { return x * x; }
void clear(int *a, int n) { for (int i = 0; i < n; i++) a[i] = 0; }
int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }
int total(const int *a, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += square(a[i]);
  return sum;
}
"""


def ask(trace, *question):
    return Answers(trace.recording).answer(list(question))["value"]


def whole_run(trace, function=None):
    return ask(trace, "moment", None, None, function)


def phrases(trace, function, *, has_remarks=False):
    """Returns the phrase of each key step, by its pass, once it has checked their numbers."""
    steps = ask(trace, "story", function, has_remarks)["steps"]
    assert [step.number for step in steps] == sorted({step.number for step in steps})
    assert all(trace[step.number].name == step.name for step in steps)
    return {step.name: step.phrase for step in reversed(steps)}


@pytest.fixture(scope="module")
def loops():
    return px.run(px.from_source(LOOPS, "c"))


def test_the_first_function_is_the_users_most_interesting_one(loops):
    sizes = [len(snapshot.instructions("total")) for snapshot in (loops.initial, loops.final)]
    shown = whole_run(loops)
    assert (shown["focus"], shown["outcome"]) == ("total", "{} → {} instructions".format(*sizes))
    assert whole_run(loops, "square")["outcome"].endswith("inlined into total · gone by the end")
    assert whole_run(px.run(px.example("inline")))["focus"] == "f"

    cart = px.run(CASES / "cart.cpp")
    shown = whole_run(cart)
    assert "Cart5total" in shown["focus"]
    assert "inlined into app::operator<" in shown["outcome"]
    inlined = "inlined std::vector::begin, std::vector::end and std::for_each"
    assert phrases(cart, shown["focus"])["inline"] == inlined


@pytest.mark.parametrize(
    ("example", "function", "name", "phrase", "with_remarks"),
    [
        ("ssa", "collatz", "sroa", "put 2 variables in registers", None),
        ("ssa", "collatz", "instcombine", "replaced one sdiv with one ashr", None),
        ("licm", "hoist", "licm", "hoisted 1 instruction out of a loop", None),
        ("licm", "promote", "licm", "moved a store out of a loop", None),
        ("sccp", "f", "loop-deletion", "deleted a loop", None),
        ("unroll", "four", "loop-unroll-full", "unrolled a loop fully", None),
        ("unroll", "four", "slp-vectorizer", "packed operations into <4 x i32>", None),
        (
            "vec",
            "add",
            "loop-vectorize",
            "vectorised with <4 x float>",
            "vectorised a loop, 4 wide",
        ),
        ("vec", "sum", "loop-unroll", "unrolled or peeled a loop", "unrolled a loop by 8"),
        ("vec", "sum", "loop-vectorize", None, "did not vectorise a loop"),
    ],
)
def test_a_key_step_says_what_it_did(example, function, name, phrase, with_remarks):
    trace = px.run(px.example(example), target="x86_64-linux-gnu")
    assert phrases(trace, function).get(name) == phrase
    assert phrases(trace, function, has_remarks=True)[name] == (with_remarks or phrase)


def test_a_pass_is_credited_only_with_what_the_ir_bears_out(loops):
    assert phrases(loops, "clear")["loop-idiom"] == "replaced a loop's stores with memset"
    assert phrases(loops, "gcd")["tailcallelim"] == "turned recursion into a loop"
    assert phrases(loops, "square")["inline"] == "deleted it"
    # This unroller only puts the loop in its normal form.
    trace = px.run(px.example("ssa"), "mem2reg,loop-unroll")
    assert trace[-1].changed
    assert "unroll" not in phrases(trace, "collatz").get("loop-unroll", "")


def test_a_source_line_leads_to_the_function_that_has_its_code(loops):
    spans = [tuple(span) for span in ask(loops, "spans", 0)]
    assert sorted(spans) == [(3, 3, "total"), (4, 4, "clear"), (5, 5, "gcd"), (6, 9, "total")]


def test_each_kind_of_trace_has_a_first_screen_that_is_sent_ahead(loops, tmp_path):
    loops.save(tmp_path / "saved.pxtrace")
    ir = px.example("licm").ir
    _, log = printed(
        "opt",
        "-passes=mem2reg,loop-rotate,instcombine",
        "-print-after-all",
        "-disable-output",
        given=ir,
    )
    for trace, views in [
        (px.read_trace(tmp_path / "saved.pxtrace"), ("source", "ir")),
        (px.run(px.example("ssa"), "mem2reg"), ("source", "diff")),
        (px.run(CASES / "folds.ll"), ("source", "diff")),
        # This IR's debug information names a file that is not here.
        (px.run(px.from_source(ir), "mem2reg,licm"), ("cfg", "diff")),
        (px.run(px.example("regalloc"), codegen=True), ("source", "assembly")),
        (px.run(px.from_source("declare void @f()"), "dce"), ("source", "ir")),
        (read(log, tmp_path), ("cfg", "ir")),
    ]:
        viewer = px.Viewer(trace)
        assert viewer._selection["isWholeRun"]
        assert viewer._overview["firstViews"] == views
        sent = viewer._overview["answers"]
        assert [question for question, answer in sent if "error" in answer] == []
        for question in prefetch.whole_run_questions(viewer._answers, None):
            assert question in [asked for asked, _ in sent]
    assert "px.record" in viewer._overview["whyNot"]["back_end"]
    assert "codegen=True" in px.Viewer(loops)._overview["whyNot"]["back_end"]


def test_a_failed_run_opens_on_the_function_that_it_failed_on():
    @px.function_pass
    def fails(function):
        assert function.name != "promote"

    explorer = px.Explorer(px.example("licm"), ["mem2reg", fails])
    trace = explorer.trace
    assert explorer.step == len(trace) - 1
    assert whole_run(trace)["focus"] == "promote"
    assert whole_run(trace)["outcome"].endswith("then fails failed")
    assert ask(trace, "story", "promote", False)["failedPass"] == "fails"
    assert ask(trace, "story", "hoist", False)["failedPass"] == ""


def test_setting_the_function_takes_the_step_along_and_setting_the_step_shows_it():
    explorer = px.Explorer(px.example("licm"), "mem2reg,loop-rotate,licm")
    viewer = explorer._viewer
    explorer.function = "promote"
    assert explorer.trace[explorer.step].function == "promote"
    assert viewer._selection["isWholeRun"]

    explorer.step = explorer.step
    assert not viewer._selection["isWholeRun"]
    explorer.function = "hoist"
    assert explorer.trace[explorer.step].function == "hoist"
    assert viewer._selection["step"] == explorer.step

    first = steps_named(explorer.trace, "mem2reg")[0].number
    explorer.function = None
    explorer.step = first
    explorer.function = "hoist"
    assert explorer.step == first


def test_the_back_end_is_turned_on_as_one_change_that_can_be_undone():
    user = User(px.example("ssa"), "mem2reg")
    viewer = user.explorer._viewer
    assert "back_end" not in viewer._overview["whyNot"]
    for _ in range(2):
        viewer._receive(None, {"run": 0, "action": "back_end", "given": []}, None)
    assert "collatz:" in user.wait().trace.assembly
    assert whole_run(user.explorer.trace)["allocation"]
    assert not user.press("Undo").codegen


def test_a_graph_folds_lifetime_markers_and_pythons_does_not(loops):
    version = loops.initial.state.version
    folded, whole = (
        ask(loops, "graph", "cfg", version, version, "total", False, False, markers)
        for markers in (False, True)
    )
    assert folded["markers"] == loops.initial.text("total").count("@llvm.lifetime") == 4
    assert "llvm.lifetime" not in folded["dot"]
    assert "1 lifetime marker" in folded["dot"].replace("&#160;", " ")
    assert whole["dot"] == loops.initial.cfg("total").dot
