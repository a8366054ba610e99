"""Every public question against every kind of trace: live, saved twice, and pickled.

A cell is an answer, which must be that of the live trace, or a refusal. `KINDS` lists each
refusal, and its words must be those of the viewer's greyed control.
"""

import pickle
import warnings
from pathlib import Path

import pandas as pd
import pytest
from logged import AFTER, BEFORE, CHANGED, MODULE_SCOPE, for_clang, printed, read

import passexplorer as px
from passexplorer.viewer.probe_table import reasons_for

C_SOURCE = """
static int g;
static int square(int x) { return x * x; }
void set(int v) { g = v; }
int f(int n, int *p) { int s = square(n) + 0 * n; if (p) *p = n; return s + s + g; }
"""
RUST_SOURCE = """#![no_std]
#[inline] fn square(x: i32) -> i32 { x.wrapping_mul(x) }
#[no_mangle] pub unsafe extern "C" fn f(n: i32, p: *mut i32) -> i32 {
    if !p.is_null() { *p = n; }
    square(n).wrapping_add(square(n))
}
"""
OLD_TRACE = Path(__file__).parents[1] / "released" / "format-1.pxtrace"


def recorded(command, **options):
    return lambda folder: px.record(command, cwd=folder, **options)


def built_in(folder):
    return px.run(folder / "f.c", "function(sroa,instcombine),cgscc(inline)", codegen=True)


def logged(*options):
    def make(folder):
        arguments = ["-O2", "-S", "-o", "-", folder / "f.c", *for_clang(*options)]
        return read(printed("clang-22", *arguments)[1], folder)

    return make


def inside(folder):
    return step_to_ask(built_in(folder)).inside()


def step_to_ask(trace):
    """Returns the first instcombine that changed f, or else the first step that changed any IR."""
    changes = [step for step in trace if step.changed]
    chosen = (step for step in changes if (step.name, step.function) == ("instcombine", "f"))
    return next(chosen, changes[0])


def questions_for(trace, folder):
    """Returns each question by name: its function, and its control in the viewer with a step."""
    step = step_to_ask(trace)
    function = step.function or trace.final.functions[0]
    machine = [s for s in trace if s.scope == "machine" and s.function == function and s.changed]
    machine_step = machine[len(machine) // 4] if machine else step
    arguments = [value.name for value in step.after.function(function).arguments]

    def lit_test():
        step.to_test(folder / "step.ll")
        return (folder / "step.ll").read_text()

    def has_changed(snapshot):
        return snapshot.text(function) != trace.initial.text(function)

    def keeps_function(snapshot):
        return function in snapshot.functions

    def sweep():
        (row,) = px.sweep(trace, ["default<O2>"]).itertuples()
        if isinstance(row.error, str):
            raise px.InputError(row.error)
        return row.instructions

    def unblock():
        table = px.unblock(trace)
        return list(table.missed), [bool(change.run()) for change in table.change.dropna()]

    after, pointer = step.after, arguments[-1]
    plain = {
        "module": lambda: after.module,
        "call": lambda: after.call(function, 5, None),
        "evaluate": lambda: set(trace.evaluate(function, 5, None).result.dropna()),
        "timings": lambda: list(trace.timings.name),
        "hints": lambda: trace.hints,
        # The script has the source in it once the file is gone.
        "script": lambda: bool(trace.script),
        "to_test": lit_test,
        "to_html": lambda: trace.to_html(folder / "page.html", [function]),
        "to_pdf": lambda: trace.to_pdf(folder / "slides.pdf", function, [step]),
        "suggest": lambda: px.suggest(trace.final),
        "bisect": lambda: px.bisect(trace, has_changed).number,
        "compare": lambda: px.compare(trace, trace).first_divergence,
        "reduce": lambda: px.run(px.reduce(trace, keeps_function), "").final.functions,
        "minimize": lambda: px.minimize(trace, keeps_function),
        "sweep": sweep,
        "unblock": unblock,
        "load": lambda: px.run(px.load(step.before), "instcombine").final.text(function),
    }
    return {name: (ask, None, None) for name, ask in plain.items()} | {
        "facts": (lambda: after.facts(function), "facts", step),
        "trace.facts": (lambda: trace.facts(function, arguments[0]), "facts_over_time", None),
        "alias": (lambda: trace.final.alias(function, pointer, pointer), "facts", step),
        "analysis": (lambda: after.analysis("domtree", function), "analysis", step),
        "frequencies": (lambda: after.frequencies(function), "facts", step),
        "inline_cost": (lambda: after.inline_cost(function, "square"), "inline_cost", step),
        "cycles": (lambda: trace.cycles(function), "cycles", None),
        "live_intervals": (lambda: machine_step.after.live_intervals(function), "registers", None),
        "spills": (lambda: machine_step.after.spills(function), "registers", None),
        "remarks": (lambda: trace.remarks, "remarks", None),
        "edits": (lambda: step.edits, "edits", step),
        "inside": (lambda: [rewrite.diff().text for rewrite in step.inside()], "inside", step),
    }


def cells_of(trace, folder, left_out):
    """Returns the answers by question, and the set of the questions that were refused."""
    answers, refused = {}, set()
    for name, (ask, control, step) in questions_for(trace, folder).items():
        if name in left_out:
            continue
        reason = reasons_for(trace.recording, step and step.number).get(control)
        try:
            with warnings.catch_warnings():
                # to_test warns where the pass alone gives another result.
                warnings.simplefilter("ignore", UserWarning)
                answer = ask()
        except px.Error as error:
            answer = error
        if isinstance(answer, px.Error):
            refused.add(name)
            # Only trying tells whether our pass makes the step's change.
            is_found_by_trying = isinstance(answer, px.RunError) and name in ("edits", "inside")
            if control and not is_found_by_trying:
                assert str(answer) == reason, name
        else:
            assert reason is None, name
            answers[name] = answer.to_csv() if isinstance(answer, pd.DataFrame) else answer
    return answers, refused


REGISTERS = {"live_intervals", "spills"}
OF_A_LOG = {"cycles", "remarks", "timings", "script", "sweep", "unblock"}
NEED_ALL_BODIES = {"module", "inline_cost", "load"}
OF_AN_INSIDE = {
    *(OF_A_LOG - {"remarks"} | NEED_ALL_BODIES),
    *("call", "evaluate", "inside", "to_test", "suggest", "reduce", "minimize"),
}
# How to make each kind of trace, what it refuses, and what else it refuses once it is saved.
KINDS = {
    "clang": (recorded("clang-22 -O2 -g -c f.c", codegen=True), set(), set()),
    "functions": (
        recorded("clang-22 -O2 -c f.c", codegen=True, functions="f"),
        set(),
        {*NEED_ALL_BODIES, "call"},
    ),
    "rustc": (recorded("rustc -O --crate-type=lib f.rs", codegen=True), set(), set()),
    "built-in": (built_in, set(), set()),
    "clang-14": (recorded("clang-14 -O2 -c f.c", codegen=True), set(), set()),
    "clang-19": (recorded("clang-19 -O2 -c f.c", codegen=True), set(), set()),
    "after": (logged(AFTER), OF_A_LOG, set()),
    "before": (logged(BEFORE), OF_A_LOG, set()),
    "changed": (logged(CHANGED), OF_A_LOG, set()),
    "module-scope": (logged(AFTER, MODULE_SCOPE), OF_A_LOG, set()),
    "inside": (inside, OF_AN_INSIDE, set()),
}
# rustc has inlined `square` before LLVM sees it, and an inside has no machine code to ask about.
NOT_ASKED = {"rustc": {"inline_cost"}, "inside": REGISTERS}
# These take seconds, so a pickle is not asked them, and only a saved trace is exported.
EXPORTS = {"to_html", "to_pdf"}
SLOW = {*EXPORTS, "evaluate", "suggest", "reduce", "minimize"}


@pytest.mark.matrix
@pytest.mark.parametrize("kind", KINDS)
def test_each_question_has_the_live_answer_or_the_reason_of_its_control(kind, tmp_path):
    make, refusals, refusals_when_saved = KINDS[kind]
    left_out = NOT_ASKED.get(kind, set())
    (tmp_path / "f.c").write_text(C_SOURCE)
    (tmp_path / "f.rs").write_text(RUST_SOURCE)
    trace = make(tmp_path)
    expected, refused = cells_of(trace, tmp_path, left_out | EXPORTS)
    assert refused == refusals - left_out
    assert expected.get("call", 50) == 50
    assert expected.get("evaluate", {50}) == {50}
    assert expected["alias"] == "MustAlias"

    trace.save(tmp_path / "once.pxtrace")
    pickled = pickle.dumps(trace)
    for name in ("f.c", "f.rs", "run.log"):
        (tmp_path / name).unlink(missing_ok=True)
    px.read_trace(tmp_path / "once.pxtrace").save(tmp_path / "twice.pxtrace")
    for copy, not_asked, more_refusals in (
        (px.read_trace(tmp_path / "twice.pxtrace"), left_out, refusals_when_saved),
        (pickle.loads(pickled), left_out | SLOW, set()),
    ):
        answers, refused = cells_of(copy, tmp_path, not_asked)
        assert refused == (refusals | more_refusals) - not_asked
        assert answers == {name: expected.get(name) for name in answers}


@pytest.mark.matrix
def test_a_trace_of_format_1_answers_or_gives_the_reason_of_its_control(tmp_path):
    # These need arguments that are particular to the other traces' program.
    left_out = {"call", "evaluate", "alias", "inline_cost"}
    _, refused = cells_of(px.read_trace(OLD_TRACE), tmp_path, left_out)
    # The step is mem2reg, which has no place to look between its rewrites.
    assert refused == {"inside"}
