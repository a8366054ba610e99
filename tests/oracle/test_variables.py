"""`trace.variables`, on each kind of trace. test_variables_in_debuggers.py checks its end."""

import functools
import re
import subprocess
import zipfile

import oracles
import pandas as pd
import pytest

import passexplorer as px
from passexplorer.ir.debug_expressions import formula_of
from passexplorer.probes.variables.holders import variables_in_registers
from passexplorer.viewer.answers import Answers


def record(compiler, options, name, **keywords):
    words = [oracles.tool(compiler), *options.split(), name]
    return px.record(words, cwd=oracles.CASES, **keywords)


@functools.cache
def whole_compile(name, options="-O2 -c"):
    return record("clang-22", options, name, codegen=True)


def fates(table):
    """Returns each row's variable, state and the pass that lost it."""
    return list(table[["variable", "state", "lost_by"]].fillna("").itertuples(False, None))


def events(life):
    """Returns the pass, the event and the location of each row of a life that has an event."""
    rows = life.dropna(subset="event")[["name", "event", "location"]].fillna("")
    return list(rows.itertuples(False, None))


def step_named(trace, name):
    return oracles.steps_named(trace, name)[0]


def test_the_step_that_loses_each_variable_is_named():
    trace = whole_compile("variables.c")
    table = trace.variables("work")
    assert list(table.columns[:5]) == ["variable", "line", "state", "lost_at", "lost_by"]
    (note,) = table.attrs["notes"]
    assert note.startswith("The loss of total and bias shows at livedebugvalues, but its cause may")
    assert list(table.query("cause_may_be_earlier")["variable"]) == ["total", "bias"]
    assert fates(table) == [
        ("a", "available", ""),
        ("n", "available", ""),
        ("scale", "available", ""),
        ("total", "partly lost", "livedebugvalues"),
        ("bias", "partly lost", "livedebugvalues"),
        ("peek", "lost", "early-cse"),
        ("i", "available", ""),
        ("v", "lost", "twoaddressinstruction"),
    ]
    for row in table.dropna(subset="lost_at").itertuples():
        step = trace[row.lost_at]
        assert step.name == row.lost_by
        assert row.variable in step.diff().lost_variables
        assert ("may be an earlier step" in str(step.diff())) == row.cause_may_be_earlier
    assert table.set_index("variable").loc["total", "lost"] == "on line 10"
    pd.testing.assert_frame_equal(whole_compile("variables.c", "-O2 -g -c").variables(), table)


@pytest.mark.parametrize(
    ("target", "function", "variable", "culprit"),
    [
        ("aarch64", "combined", "rest", "machine-combiner"),
        ("riscv64", "scheduled", "difference", "machine-scheduler"),
    ],
)
def test_a_pass_that_leaves_a_record_without_its_definition_is_blamed(
    target, function, variable, culprit
):
    trace = whole_compile("stale_records.c", f"-O2 -g --target={target}-linux-gnu -c")
    row = trace.variables(function).set_index("variable").loc[variable]
    assert (row["lost_by"], row["cause_may_be_earlier"]) == (culprit, False)
    life = trace.variables(function, variable)
    location_before = life[life["step"] < row["lost_at"]]["location"].iloc[-1]
    removed_definitions = re.findall(r"(?m)^- +(%\d+):", trace[row["lost_at"]].diff().text)
    assert set(removed_definitions) & set(re.findall(r"%\d+", location_before))


def test_a_life_goes_from_the_stack_through_values_to_registers():
    trace = whole_compile("variables.c")
    life = trace.variables("work", "i")
    assert events(life)[:2] == [("input", "declared", "[%i]"), ("sroa", "moved", "0, %i.0, %inc")]
    assert events(life)[-1] == ("virtregrewriter", "moved", "0, $r13")
    assert set(trace.steps.query("changed and function == 'work'").index) <= set(
        life["step"].dropna()
    )
    arm = record("clang-22", "-O2 --target=aarch64-linux-gnu -c", "variables.c", codegen=True)
    formula = "0, (%lsr.iv - %a) / 4, ((%lsr.iv - %a) / 4) + 1"
    assert ("loop-reduce", "moved", formula) in events(arm.variables("work", "i"))
    assert "$edx on entry" in events(trace.variables("work", "scale"))[-1][2]


def test_skipping_the_step_that_is_blamed_keeps_the_variable_there():
    trace = whole_compile("variables.c")
    blamed = int(trace.variables("work").set_index("variable").loc["peek", "lost_at"])
    skipping = px.run(trace.program, skip=[blamed])
    assert skipping.variables("work").set_index("variable").loc["peek", "lost_at"] > blamed


def test_pieces_paths_and_the_frame():
    trace = whole_compile("pieces.c")
    pieces = trace.variables("pieces").set_index("variable").loc["r"]
    # Its padding is lost too, which does not count.
    assert (pieces["lost_by"], pieces["lost"]) == ("early-cse", "bytes 16-23 on lines 12-13")
    side = trace.variables("paths").set_index("variable").loc["side"]
    assert (side["lost_by"], side["readable_lines"], side["lost_lines"]) == (
        "sroa",
        (22, 23),
        (24,),
    )
    assert events(trace.variables("on_stack", "buffer")) == [
        ("input", "declared", "[%buffer]"),
        ("x86-isel", "moved", "the slot of %buffer"),
    ]


def test_inlined_copies_have_their_own_fates_and_their_original_is_not_lost():
    trace = whole_compile("pieces.c")
    table = trace.variables("scaled").query("variable == 'lost'").fillna({"inlined_at": ""})
    assert table[["state", "inlined_at", "function"]].to_numpy().tolist() == [
        ["inlined", "", "scaled"],
        ["lost", "on_stack:18:10", "on_stack"],
        ["available", "on_stack:18:33", "on_stack"],
    ]
    assert list(trace.variables("on_stack")["declared_in"]) == ["on_stack"] * 2 + ["scaled"] * 8
    life = events(trace.variables("on_stack", "lost"))
    assert life[2:4] == [
        ("early-cse", "moved", "%call / %unused"),
        ("inline", "inlined", "%call.i / %n"),
    ]
    assert fates(trace.variables("never_called")) == [("y", "deleted", "")]


def test_a_copy_of_a_lost_variable_blames_the_step_that_lost_the_original():
    source = """int sink(int);
    static int helper(const int *a) {
      int peek = a[1];
      return sink(a[0]);
    }
    int caller(const int *a) { return helper(a) + 1; }"""
    trace = px.run(px.from_source(source, "c"))
    copy = trace.variables("caller").set_index("variable").loc["peek"]
    assert (copy["state"], trace[copy["lost_at"]].function) == ("lost", "helper")
    assert all(not step.diff().lost_variables for step in oracles.steps_named(trace, "inline"))


def test_variables_of_one_name_are_told_apart():
    trace = whole_compile("shadows.cpp", "-O2 -g -c")
    shadows = trace.variables("app::shade").query("variable == 'x'")
    assert shadows[["line", "state"]].to_numpy().tolist() == [
        [4, "available"],
        [7, "lost"],
        [10, "available"],
    ]
    assert list(trace.variables("shade", "x")["line"].unique()) == [4, 7, 10]
    assert list(trace.variables("shade", "x", line=10)["line"].unique()) == [10]
    pack = trace.variables("pack")
    assert fates(pack) == [("parts", "unknown", "")] * 2
    assert "several that are called parts" in pack.attrs["notes"][0]


def test_rust_is_compiled_again_and_a_note_says_where_its_code_differs():
    trace = record("rustc", "-O --crate-type=lib", "shadows.rs", codegen=True)
    table = trace.variables("shade")
    assert fates(table)[2:] == [
        ("x", "partly lost", "livedebugvalues"),
        ("x", "lost", "instcombine"),
    ]
    assert [trace[step].name for step in table["lost_at"].dropna()] == list(
        table["lost_by"].dropna()
    )
    note, _ = table.attrs["notes"]
    assert "other code than in this trace from the input, and the same again from step" in note
    holders = Answers(trace.recording).answer(["variable_holders", 1, "shade", None])
    assert "other code at this step" in holders["error"]


def test_saved_traces_and_logs_answer_from_what_they_hold(tmp_path):
    expected = fates(whole_compile("variables.c").variables("work"))
    whole_compile("variables.c", "-O2 -g -c").save(tmp_path / "full.pxtrace")
    assert fates(px.read_trace(tmp_path / "full.pxtrace").variables("work")) == expected

    def log_of(*options):
        command = [oracles.tool("clang-19"), "-O2", "-g", "-S", "-o", "-", *options, "variables.c"]
        done = subprocess.run(command, cwd=oracles.CASES, capture_output=True, check=True)
        (tmp_path / "passes.log").write_bytes(done.stderr)
        return px.read_log(tmp_path / "passes.log")

    logged = log_of("-mllvm", "-print-after-all", "-mllvm", "-print-module-scope").variables("work")
    assert fates(logged) == expected
    assert "no DWARF" in logged.attrs["notes"][0]
    with pytest.raises(px.InputError, match="-print-module-scope"):
        log_of("-mllvm", "-print-changed").variables("work")


def test_a_trace_with_only_line_tables_is_saved_with_its_variables(tmp_path):
    trace = px.run(whole_compile("variables.c").program, "sroa,early-cse")
    path = tmp_path / "lines.pxtrace"
    trace.save(path)
    assert trace[1].diff().lost_variables == []
    px.read_trace(path).save(tmp_path / "again.pxtrace")
    saved = px.read_trace(tmp_path / "again.pxtrace")
    pd.testing.assert_frame_equal(saved.variables("work"), trace.variables("work"))
    pd.testing.assert_frame_equal(saved.variables("work", "i"), trace.variables("work", "i"))
    assert saved[1].diff().lost_variables == ["peek"]

    with zipfile.ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    cut_off = members.pop("variables")[:100]
    for more, reason in (({}, "never runs a compiler"), ({"variables": cut_off}, "are damaged")):
        with zipfile.ZipFile(path, "w") as file:
            for name, contents in (members | more).items():
                file.writestr(name, contents)
        with pytest.raises(px.InputError, match=reason):
            px.read_trace(path).variables("work")


def test_another_compilers_trace_is_saved_with_the_variables_that_were_asked_for(tmp_path):
    trace = record("clang-14", "-O2 -c", "pieces.c", functions="paths")
    trace.save(tmp_path / "unasked.pxtrace")
    with pytest.raises(px.InputError, match="before you save it"):
        px.read_trace(tmp_path / "unasked.pxtrace").variables("paths")
    table = trace.variables("paths")
    trace.save(tmp_path / "asked.pxtrace")
    saved = px.read_trace(tmp_path / "asked.pxtrace")
    pd.testing.assert_frame_equal(saved.variables("paths"), table)


def test_the_inside_of_a_step_names_the_rewrite():
    trace = px.run(whole_compile("variables.c", "-O2 -g -c").program, "sroa,instcombine")
    inside = trace[1].inside()
    peek = inside.variables("work").set_index("variable").loc["peek"]
    assert peek["state"] == "lost"
    assert "peek" in inside[peek["lost_at"]].diff().lost_variables


def test_a_diff_names_what_is_lost_as_far_as_that_is_known():
    trace = px.run(oracles.case("variables.c"), "sroa,early-cse,instcombine")
    assert trace[1].diff().lost_variables == []
    ((path, line),) = trace[2].diff().lost_lines
    assert (path.rpartition("/")[2], line) == ("variables.c", 5)
    assert str(trace[2].diff()).startswith("Leaves no code for line 5.\n--- ")
    trace.variables("work")
    diff = trace[1].diff()
    assert str(diff) == f"Loses the variable peek (declared on line 5).\n{diff.text}"
    assert "Loses the variable peek" in diff._repr_html_()
    assert "Loses the variable peek" in trace[1]._repr_html_()


def test_history_of_a_variable_points_to_variables():
    trace = whole_compile("variables.c")
    assert "trace.variables('work', 'peek')" in repr(trace.history("work", "peek"))
    with pytest.raises(px.InputError, match=r"an argument.*trace.variables\('work', 'scale'\)"):
        trace.history("work", "scale")
    assert not trace.history("work", "%mul").attrs


def test_registers_name_their_variables():
    trace = whole_compile("variables.c")
    selected = step_named(trace, "x86-isel").after.state.version
    names = variables_in_registers(trace.recording, "work", selected)
    assert (names["%0"], names["%3"], names["%14"]) == (("bias",), ("i",), ("v",))


@pytest.mark.parametrize("name", oracles.EXAMPLES)
def test_an_example_has_the_same_code_with_its_variables(name):
    trace = px.run(px.example(name), "mem2reg,instcombine")
    for function in trace.final.functions:
        table = trace.variables(function)
        assert table.attrs["notes"] == []
        assert all(variable in trace.program.source for variable in table["variable"])


def test_what_cannot_be_answered_is_refused_with_the_reason():
    trace = whole_compile("variables.c")
    with pytest.raises(px.InputError, match=r"no variable 'totl'\. Did you mean"):
        trace.variables("work", "totl")
    with pytest.raises(px.InputError, match="no variable '3'"):
        trace.variables("work", 3)
    with pytest.raises(px.InputError, match="declared on line 6, not on line 7"):
        trace.variables("work", "i", line=7)
    with pytest.raises(px.InputError, match="no function 'wrok'"):
        trace.variables("wrok")
    with pytest.raises(px.InputError, match="no command with which to compile it again"):
        px.run(px.from_source(trace.program.ir), "sroa").variables()
    unlocked = px.load(oracles.CASES / "variables.c", args=["-O0"]).without_optnone()
    assert ("peek", "lost", "dce") in fates(px.run(unlocked, "mem2reg,dce").variables())


@pytest.mark.parametrize(
    ("operands", "expression", "formula"),
    [
        (["$rsp"], "DW_OP_plus_uconst, 8, DW_OP_deref", "[$rsp + 8]"),
        (["%x"], "DW_OP_consts, 18446744073709551615, DW_OP_mul, DW_OP_stack_value", "%x * -1"),
        (["%x"], "DW_OP_LLVM_convert, 8, DW_ATE_unsigned", "u8(%x)"),
        (["%x"], "DW_OP_dup, DW_OP_plus", "%x with !DIExpression(DW_OP_dup, DW_OP_plus)"),
    ],
)
def test_expressions_read_as_formulas(operands, expression, formula):
    assert formula_of(operands, expression) == formula


def test_writing_the_dwarf_can_lose_what_the_machine_code_still_has():
    source = """void mark(void);
    void wide(void) {
      long double x = 1.5L;
      mark();
      x = 2.5L;
      mark();
      mark();
    }"""
    program = px.from_source(source, "c", args=["--target=x86_64-linux-gnu"])
    trace = px.run(program, codegen=True)
    assert fates(trace.variables("wide")) == [("x", "lost", "x86-asm-printer")]
    assert step_named(trace, "x86-asm-printer").diff().lost_variables == ["x"]


def test_another_compiler_is_followed_in_one_function_of_a_file():
    trace = record("clang-14", "-O2 -c", "pieces.c", functions="paths")
    assert fates(trace.variables("paths")) == [
        ("c", "available", ""),
        ("side", "partly lost", "sroa"),
    ]
