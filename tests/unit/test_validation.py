"""`step.validate`, `trace.validate` and `px.validate`, on every kind of trace."""

import dataclasses
import pickle
import subprocess
import sys

import pytest
from compilers import clang_words
from oracles import tool

import passexplorer as px
from passexplorer.probes.validation import steps

WRONG_SHIFT = """
define i32 @src(i32 %x) {
  %m = mul nsw i32 %x, -2147483648
  ret i32 %m
}

define i32 @tgt(i32 %x) {
  %m = shl nsw i32 %x, 31
  ret i32 %m
}
"""
TWO_PRODUCTS = """
define i32 @f(i32 %x, i1 %c) {
entry:
  %a = mul nsw i32 %x, 4
  br i1 %c, label %"<b>", label %end
"<b>":
  %b = mul nsw i32 %x, -2147483648
  br label %end
end:
  %r = phi i32 [ %a, %entry ], [ %b, %"<b>" ]
  ret i32 %r
}

define i32 @g(i32 %x) {
  %a = mul nsw i32 %x, 8
  ret i32 %a
}
"""
SUM = "int sum(int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i] * 2; return s; }"


def shift_products(function):
    for product in function.instructions:
        if product.opcode == "mul":
            amount = abs(product.operands[1].constant).bit_length() - 1
            shift = px.ir.Builder(before=product).shl(product.operands[0], amount)
            shift.flags = product.flags
            product.replace_with(shift)
            function.checkpoint(f"by {amount}")


@px.module_pass
def shift_everywhere(module):
    for function in module.functions:
        shift_products(function)


def test_a_file_with_src_and_tgt_gives_a_small_counterexample(tmp_path):
    (tmp_path / "shift.ll").write_text(WRONG_SHIFT)
    verdict = px.validate(tmp_path / "shift.ll")
    assert (verdict.result, verdict.inputs) == ("wrong", {"%x": 1})
    assert verdict.reason.startswith("For %x = 1, `shl nsw` is poison where `mul nsw` was not")
    first = verdict.values.query("first_difference").iloc[0]
    assert (first["before"], first["after"]) == ("-2147483648", "poison")
    assert pickle.loads(pickle.dumps(verdict)) == verdict
    assert px.validate(px.from_source(verdict.pair)).inputs == {"%x": 1}


def test_a_python_pass_is_blamed_for_its_one_wrong_rewrite():
    trace = px.run(px.from_source(TWO_PRODUCTS), [px.function_pass(shift_products)])
    verdict = trace[0].validate()
    assert (verdict.result, verdict.function, verdict.rewrite.number) == ("wrong", "f", 1)
    assert verdict.rewrite.by.startswith("shift_products, line ")
    assert [rewrite.validate().result for rewrite in trace[0].inside()] == ["proved", "wrong"]
    assert [block.name for block in verdict.after.path] == ["entry", "<b>", "end"]
    (marked,) = (line for line in verdict.after.lines if line.is_first_difference)
    block = trace[0].after.state.listing("f").blocks[1]
    assert (marked.key, marked.value) == (block.instructions[0].id, "poison")
    page = verdict._repr_html_()
    assert page.count("<img ") == 2
    assert "&lt;b&gt;" in page
    assert trace[1].validate().result == "proved"


@pytest.mark.parametrize(("is_frozen", "result"), [(False, "wrong"), (True, "proved")])
def test_a_select_becomes_an_and_only_with_a_freeze(is_frozen, result):
    @px.function_pass
    def to_and(function):
        select = function.instructions[0]
        condition, value, _ = select.operands
        builder = px.ir.Builder(before=select)
        select.replace_with(builder.and_(condition, builder.freeze(value) if is_frozen else value))

    ir = "define i1 @f(i1 %a, i1 %b) {\n  %r = select i1 %a, i1 %b, i1 false\n  ret i1 %r\n}"
    assert px.run(px.from_source(ir), [to_and])[0].validate().result == result


def test_a_step_that_resists_as_a_whole_is_proved_only_if_each_rewrite_is():
    right = TWO_PRODUCTS.replace("-2147483648", "16")
    for text, result in [(right, "proved"), (TWO_PRODUCTS, "unknown")]:
        trace = px.run(px.from_source(text), [px.function_pass(shift_products)])
        undecided = dataclasses.replace(trace[0].validate(seconds=1e-6), seconds=0)
        assert undecided.result == "unknown"
        assert steps._with_rewrites(trace.recording, 0, undecided, 60).result == result


def test_the_first_difference_is_where_the_paths_part():
    before = px.run(px.from_source(SUM, "c"), "sroa").final
    after = px.from_source(before.module.replace("icmp slt", "icmp sle"))
    verdict = px.validate(before, after, seconds=60)
    (first,) = verdict.values.query("first_difference").itertuples()
    assert (first.before, first.after) == ("false", "true")
    assert "icmp sle" in first.instruction_after


def test_the_worst_function_decides_a_module_step():
    trace = px.run(px.from_source(TWO_PRODUCTS), [shift_everywhere])
    verdict = trace[0].validate()
    assert (verdict.result, verdict.function) == ("wrong", "f")
    assert {part.function: part.result for part in verdict.parts} == {"f": "wrong", "g": "proved"}
    assert trace.validate("g")["result"].tolist() == ["proved"]
    assert px.validate(trace.initial, trace.final, "g").result == "proved"
    assert px.validate(trace.program, px.load(trace.final)).result == "wrong"


def test_saved_traces_logs_and_another_llvm_answer_as_a_live_trace_does(tmp_path):
    (tmp_path / "sum.c").write_text(SUM)
    live = px.run(tmp_path / "sum.c", "sroa,instcombine,loop-rotate")
    live.save(tmp_path / "sum.pxtrace")
    tables = [live.validate(), px.read_trace(tmp_path / "sum.pxtrace").validate("sum")]
    assert list(tables[0].columns[:4]) == ["name", "function", "result", "reason"]
    assert tables[0]["name"].tolist() == ["sroa", "instcombine", "lcssa", "loop-rotate"]
    options = ["-O1", "-S", "-o", "-", "-mllvm", "-print-changed", "-mllvm", "-print-module-scope"]
    log = subprocess.run(clang_words(*options, tmp_path / "sum.c"), capture_output=True, check=True)
    (tmp_path / "sum.log").write_bytes(log.stderr)
    older = px.record(f"{tool('clang-14')} -O1 -c {tmp_path / 'sum.c'}")
    for trace in (px.read_log(tmp_path / "sum.log"), older):
        number = trace.steps.query("changed and name == 'sroa'").index[0]
        assert trace[number].validate().result == "proved"
    for table in tables:
        assert table["result"].tolist() == ["proved"] * 4
    for verdict in tables[0]["verdict"]:
        assert "!tbaa !" not in verdict.pair
        assert px.validate(px.from_source(verdict.pair)).result == "proved"


@pytest.mark.filterwarnings("ignore:::distributed", "ignore::ResourceWarning")
def test_dask_gives_the_same_table_and_results_can_be_had_as_they_come():
    from distributed import Client

    trace = px.run(px.from_source(TWO_PRODUCTS), [px.function_pass(shift_products)])
    with Client(processes=False, n_workers=1, dashboard_address=None) as client:
        table = trace.validate(executor=client.get_executor())
    assert table["result"].to_dict() == {0: "wrong", 1: "proved"}
    assert table["verdict"][0].rewrite.number == 1
    results = dict(steps.verdicts_as_they_come(trace.recording, [1, 0]))
    assert {number: verdict.result for number, verdict in results.items()} == {
        0: "wrong",
        1: "proved",
    }


@pytest.mark.parametrize(
    ("source", "pipeline", "words"),
    [
        ("static int g(int x) { return x + 1; } int f(void) { return g(2); }", "ipsccp", "callers"),
        (
            "static int g(int x, int y) { return x; } int f(int x) { return g(x, 2); }",
            "deadargelim",
            "has changed",
        ),
        ("static int v = 3; int f(void) { return v; }", "globalopt", ""),
    ],
)
def test_a_step_that_relies_on_the_rest_of_the_module_is_never_wrong(source, pipeline, words):
    step = px.run(px.from_source(source, "c"), ["sroa", pipeline])[-1]
    verdict = step.validate()
    assert step.changed
    assert verdict.result == "unknown"
    assert any(words in part.reason for part in (verdict, *verdict.parts))


def test_machine_code_and_a_lack_of_time_are_unknown_with_their_reasons():
    trace = px.run(px.from_source(SUM, "c"), "sroa", codegen=True)
    machine = trace.steps.query("changed and scope == 'machine'").index[-1]
    assert trace[machine].validate().reason == "This is machine code, and only IR can be validated."
    verdict = trace[0].validate(seconds=1e-6)
    assert verdict.result == "unknown"
    assert "ran out of time" in verdict.reason


def test_wrong_arguments_are_refused():
    trace = px.run(px.from_source(TWO_PRODUCTS), "instcombine")
    for call, words in [
        (lambda: trace[0].validate(seconds=0), "seconds takes a number above 0"),
        (lambda: trace.validate("h"), "no function 'h'"),
        (lambda: trace.validate(executor=2), "executor takes"),
        (lambda: px.validate(trace.initial), "@src and @tgt"),
        (lambda: px.validate(trace.initial, trace.final, "h"), "No function 'h'"),
    ]:
        with pytest.raises(px.InputError, match=words):
            call()


def test_the_solver_is_never_loaded_in_the_kernel():
    script = (
        "import sys, passexplorer as px\n"
        f"print(px.validate(px.from_source({WRONG_SHIFT!r})).result, 'z3' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "wrong False\n"
