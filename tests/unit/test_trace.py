"""The tables of a trace, and how its objects behave and display."""

import copy
import os
import pickle
import re
import subprocess
import sys

import pytest
from matplotlib import pyplot
from oracles import case, steps_named
from real_code import real_trace

import passexplorer as px

COUNTS = [f"{what}_{when}" for what in ("instructions", "blocks") for when in ("before", "after")]


@pytest.fixture(scope="module")
def trace():
    return px.run(px.example("licm"), "mem2reg,loop-rotate,licm")


def types(table):
    return {
        name: "str" if kind.kind == "O" and kind != "category" else str(kind)
        for name, kind in table.dtypes.items()
    }


@pytest.mark.parametrize("pipeline", ["default<O2>", []])
def test_tables_are_typed_with_rows_or_without(pipeline):
    trace = px.run(px.example("vec"), pipeline)
    assert types(trace.steps) == {
        **{"name": "str", "class_name": "str", "scope": "category", "function": "str"},
        **{"unit": "str", "changed": "bool", "skipped": "bool", "seconds": "float64"},
        **dict.fromkeys(COUNTS, "int64"),
        **{"source_name": "str", "mine": "bool"},
    }
    assert list(trace.steps.index) == list(range(len(trace)))
    assert types(trace.timings) == {
        "name": "str",
        "kind": "str",
        "runs": "int64",
        "seconds": "float64",
        "share": "float64",
    }
    assert types(trace.remarks) == {
        "step": "int64",
        "name": "str",
        "kind": "str",
        "function": "str",
        "line": "Int64",
        "message": "str",
        "source_name": "str",
        **{"file": "str", "column": "Int64", "hotness": "Int64"},
        **{"identifier": "str", "details": "str"},
        "arguments": "str",
    }
    assert trace._repr_html_()


def test_a_step_and_its_row_agree(trace):
    step = steps_named(trace, "licm")[0]
    row = trace.steps.loc[step.number]
    assert list(row["name":"skipped"]) == [
        "licm",
        "LICMPass",
        "loop",
        "hoist",
        "for.body",
        True,
        False,
    ]
    assert all(getattr(step, column) == row[column] for column in row["name":"seconds"].index)
    assert list(trace.steps.loc[0, COUNTS]) == [29, 12, 5, 5]


def test_a_trace_is_a_sequence(trace):
    assert list(trace)[-1] == trace[-1] == trace[len(trace) - 1] == trace[trace.steps.index[-1]]
    assert [step.number for step in trace[2:4]] == [2, 3]
    with pytest.raises(IndexError, match="has 14 steps"):
        trace[14]


def test_managers_and_adaptors_are_not_steps():
    names = real_trace("containers", "O3").steps["class_name"]
    assert not names.str.contains("PassManager|Adaptor|DevirtSCC|InlinerWrapper").any()


def test_timings_add_up_and_analyses_have_their_own_rows():
    trace = real_trace("containers", "O3")
    timings = trace.timings.set_index(["kind", "name"])
    by_name = trace.steps.groupby("name")["seconds"]
    assert timings.loc["pass", "runs"].to_dict() == by_name.size().to_dict()
    assert timings.loc["pass", "seconds"].to_dict() == pytest.approx(by_name.sum().to_dict())
    assert {"domtree", "scalar-evolution", "memoryssa"} <= set(timings.loc["analysis"].index)
    assert timings["share"].sum() == pytest.approx(1)
    assert timings["seconds"].is_monotonic_decreasing


def test_remarks_are_on_their_steps_with_their_lines():
    program = px.example("vec")
    trace = px.run(program, "mem2reg,loop-rotate,loop-vectorize")
    done, refused = (step.remarks for step in steps_named(trace, "loop-vectorize"))
    [passed] = done.query("kind == 'passed'").itertuples()
    assert (passed.name, passed.function) == ("loop-vectorize", "add")
    assert "vectorization width: 4" in passed.message
    assert "for (" in program.source.splitlines()[passed.line - 1]
    assert set(refused["kind"]) == {"missed", "analysis"}
    assert refused["message"].str.contains("reorder floating-point").any()
    assert len(trace.remarks) == len(done) + len(refused)


def test_a_remark_in_a_header_says_so_and_functions_go_by_their_source_names():
    source = "#include <algorithm>\nint threes(int *a, int n) { return std::count(a, a + n, 3); }"
    trace = px.run(px.from_source(source, "c++"))
    remarks = trace.remarks.dropna(subset="line")
    in_header = remarks["message"].str.contains(r"\(at \S+\.h:\d+\)$")
    assert in_header.any()
    assert set(remarks[~in_header]["line"]) == {2}
    assert (
        trace.final.text("threes")
        == trace.final.text("threes(int*, int)")
        == trace.final.text("_Z6threesPii")
    )


def test_an_overloaded_name_is_not_guessed():
    final = px.run(
        px.from_source("int o(int x) { return x; } int o(double) { return 0; }", "c++")
    ).final
    with pytest.raises(px.InputError, match=r"any of: o\(int\); o\(double\)"):
        final.text("o")


def test_an_optnone_function_is_skipped():
    steps = px.run(case("optnone.ll"), "mem2reg").steps.set_index("function")
    assert steps[["skipped", "changed"]].to_dict("index") == {
        "locked": {"skipped": True, "changed": False},
        "open": {"skipped": False, "changed": True},
    }


def test_static_output_needs_no_style_sheet_script_or_inline_svg(trace):
    step = trace[6]
    things = [px.example("licm"), trace, step, step.after, step.diff(), step.after.cfg("hoist")]
    shows = ["hoist", "loop-rotate", "%mul = mul", "%mul", "+   %mul = mul", "data:image/svg+xml"]
    for thing, shown in zip(things, shows, strict=True):
        # The one style sheet has only what a dark page needs.
        html = re.sub(r"<style>\.px-cell-picture.*?</style>", "", thing._repr_html_(), count=1)
        assert shown in html
        assert not any(word in html for word in ("<style", "<script", "<svg", "var(--"))
        assert " at 0x" not in repr(thing)


def test_static_output_names_a_lone_step_and_marks_no_machine_code_as_an_error(trace):
    assert "Changes in step 6<" in trace[6].diff()._repr_html_()
    assert "From before step 3 to after step 6<" in (
        px.diff(trace[3].before, trace[6].after)._repr_html_()
    )
    shown = px.run(px.example("regalloc"), codegen=True)[-1].after._repr_html_()
    assert "MOV32rm" in shown
    assert "border: 1px solid #F" not in shown


def test_plot_has_a_bar_for_each_of_the_slowest(trace):
    axes = trace.plot(5)
    slowest = trace.timings.head(5)
    assert [label.get_text() for label in axes.get_yticklabels()] == list(slowest["name"])
    widths = sorted((bar.get_width() for bar in axes.patches), reverse=True)
    assert widths == pytest.approx(list(slowest["seconds"] * 1e3))
    pyplot.close(axes.figure)


def test_the_kernel_loads_no_llvm_and_the_worker_no_pandas():
    script = """
import sys, passexplorer as px
from passexplorer.engine import pool
px.run(px.example("licm")).final.cfg("hoist").svg
assert not {"passexplorer._native", "pygraphviz", "ipywidgets"} & set(sys.modules)
loaded = pool.call("builtins", "eval", "list(__import__('sys').modules)").value("Asking")
assert "passexplorer._native" in loaded and not {"pandas", "numpy"} & set(loaded), loaded
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_job_imports_nothing_that_its_worker_could_have():
    script = """
import passexplorer as px

@px.function_pass
def idle(function):
    print("idle")
assert px.run(px.example("gvn")).recording.data.output == b""
output = px.run(px.example("gvn"), [idle]).recording.data.output
assert set(output.splitlines()) == {b"idle"}, output
"""
    # With this, Python says of each import how long it took.
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)


def test_every_public_name_has_a_docstring():
    for name in px.__all__:
        thing = getattr(px, name)
        members = {
            k: v
            for k, v in vars(thing).items()
            if isinstance(thing, type) and (callable(v) or isinstance(v, property))
        }
        assert all(
            member.__doc__ for member in [thing, *(v for k, v in members.items() if k[0] != "_")]
        ), name


def test_a_page_is_not_written_over_its_program_or_into_nowhere(tmp_path):
    (tmp_path / "f.c").write_text(source := px.example("licm").source)
    trace = px.run(tmp_path / "f.c", "mem2reg")
    for path, words in [("f.c", "the program itself"), ("no/f.html", "cannot be written")]:
        with pytest.raises(px.InputError, match=words):
            trace.to_html(tmp_path / path)
    assert (tmp_path / "f.c").read_text() == source


def test_a_trace_is_copied(trace):
    assert copy.deepcopy(trace).final.module == trace.final.module


def test_symbols_that_read_the_same_are_offered_as_symbols():
    program = px.from_source("struct S { virtual ~S(); }; S::~S() {}", "c++")
    with pytest.raises(px.InputError, match="_ZN1SD2Ev; _ZN1SD0Ev"):
        px.run(program, []).final.text("~S")


def test_times_are_shown_as_plain_decimals():
    idle = px.run(px.example("licm"), ",".join(["no-op-function"] * 50))
    assert idle.steps["seconds"].min() >= 1e-6
    assert "e-0" not in idle.steps["seconds"].to_string() + idle.timings["seconds"].to_string()


@pytest.mark.parametrize(
    ("pipeline", "words"),
    [
        (["no-op-function"] * 30, "No step changed anything."),
        (["mem2reg", *["no-op-function"] * 30], "The other steps changed nothing."),
        ("default<O2>", "These are the first 20 of "),
    ],
)
def test_a_long_trace_says_which_steps_its_table_leaves_out(pipeline, words):
    assert words in px.run(px.example("licm"), pipeline)._repr_html_()


@pytest.mark.parametrize(
    ("codegen", "words"),
    [(True, "without the front end"), (False, "without the front and back ends")],
)
def test_timings_say_what_their_total_leaves_out(codegen, words):
    trace = px.run(px.example("sccp"), "mem2reg", codegen=codegen)
    assert trace.timings["share"].sum() == pytest.approx(1)
    assert words in repr(trace.timings)
    assert words in trace.timings.head()._repr_html_()
    assert words in trace.plot().get_xlabel()


def test_a_registers_dollar_is_not_shown_as_mathematics():
    trace = px.run(px.example("inline"), "mem2reg", target="x86_64", codegen=True)
    table = trace[-1].after.instructions("sq")
    for shown in (table, table[["text"]].head(2), pickle.loads(pickle.dumps(table))):
        assert "$" in shown._repr_html_()
        assert "mathjax_ignore" in shown._repr_html_()
