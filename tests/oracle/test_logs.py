"""LLVM 22's own log of a run, against our recording of the same run."""

import functools
import re

import pytest
from logged import (
    AFTER,
    BEFORE,
    CHANGED,
    MODULE_SCOPE,
    answer,
    bare,
    data_of,
    defined_in,
    edges_of,
    listing_of,
    printed,
    read,
    text_of,
)
from matrix import in_matrix, in_matrix_except
from oracles import CASES, body, renumbered

import passexplorer as px

LOOPS_IN_FUNCTIONS = "-print-loop-func-scope"
_SOURCES = {
    "named": ("logged.c", []),
    "unnamed": ("logged.c", ["-fdiscard-value-names", "-g0"]),
    "exceptions": ("exceptions.cpp", ["-fdiscard-value-names", "-g"]),
}


@functools.cache
def recorded(name):
    file, args = _SOURCES[name]
    program = px.from_source(px.load(CASES / file, args=args).ir)
    return program.ir, px.run(program, "default<O2>")


@functools.cache
def log_of(name, *options):
    return printed("opt", "-O2", "-disable-output", *options, given=recorded(name)[0])[1]


def shows_a_change(step):
    """Whether it changed a function's body in a way that every dump of the function shows."""
    shared = set(defined_in(step.before)) & set(defined_in(step.after))
    return any(bare(text_of(step.before, f)) != bare(text_of(step.after, f)) for f in shared)


def edits_of(step):
    diff = step.diff()
    return [
        sorted(re.sub(r"%\d+", "%", line) for line in side) for side in (diff.added, diff.removed)
    ]


def assert_same_steps(ours, theirs, *, shows_all_of_loops=True):
    columns = ["class_name", "scope"]
    assert theirs.steps[columns].values.tolist() == ours.steps[columns].values.tolist()
    after_a_loop_pass = set()
    for our_step, step in zip(ours, theirs, strict=True):
        if step.name != our_step.name:
            assert step.name == f"(passes up to {our_step.name})"
            assert not shows_all_of_loops
            assert our_step.function in after_a_loop_pass
        if our_step.changed and our_step.scope == "loop":
            after_a_loop_pass.add(our_step.function)
        elif step.changed:
            after_a_loop_pass.discard(our_step.function)
    assert theirs.steps["function"].fillna("").equals(ours.steps["function"].fillna(""))


@pytest.mark.parametrize(
    "name", ["named", "unnamed", pytest.param("exceptions", marks=pytest.mark.matrix)]
)
@pytest.mark.parametrize(
    "options",
    [(AFTER,), (BEFORE,), pytest.param((BEFORE, AFTER), marks=pytest.mark.matrix), (CHANGED,)],
    ids=" ".join,
)
def test_whole_modules_give_the_recorded_run(name, options, tmp_path):
    ours, theirs = recorded(name)[1], read(log_of(name, *options, MODULE_SCOPE), tmp_path)
    assert_same_steps(ours, theirs, shows_all_of_loops=options != (CHANGED,))
    for our_step, step in zip(ours, theirs, strict=True):
        # -print-changed shows nothing of a loop that has been deleted.
        if options == (CHANGED,) and our_step.name == "loop-deletion" and our_step.changed:
            assert step.changed
            continue
        assert our_step.changed or not step.changed, step
        assert step.changed or not our_step.diff().text, step
        for function in defined_in(our_step.after) if our_step.changed else ():
            assert renumbered(step.after.text(function)) == renumbered(
                our_step.after.text(function)
            )
            assert edges_of(step.after, function) == edges_of(our_step.after, function)
    assert body(theirs.final.module) == body(ours.final.module)
    assert theirs.final.callgraph().dot == ours.final.callgraph().dot
    places = ["opcode", "file", "line", "column"]
    assert theirs.final.instructions()[places].equals(ours.final.instructions()[places])


@pytest.mark.parametrize("name", _SOURCES)
@pytest.mark.parametrize("options", [(AFTER,), (BEFORE, AFTER)], ids=" ".join)
def test_dumps_of_functions_give_their_text_and_edges(name, options, tmp_path):
    ours, theirs = recorded(name)[1], read(log_of(name, *options, LOOPS_IN_FUNCTIONS), tmp_path)
    assert_same_steps(ours, theirs)
    for our_step, step in zip(ours, theirs, strict=True):
        assert our_step.changed or not step.changed, step
        if our_step.changed:
            assert step.changed or not shows_a_change(our_step), step
        if our_step.changed and our_step.function:
            assert bare(text_of(step.after, our_step.function)) == bare(
                text_of(our_step.after, our_step.function)
            )
            assert edges_of(step.after, our_step.function) == edges_of(
                our_step.after, our_step.function
            )
    # The log's last dump is of a function, so the final module is put together from the trace.
    # That keeps a DISubprogram's operands as they first were, so metadata is left out here.
    modules = [re.sub(r"\A(; .*\n)+", "", trace.final.module) for trace in (ours, theirs)]
    code = [re.sub(r"(?m)^!.*\n|!\d+", "", body(module)) for module in modules]
    assert code[0] == code[1]


@pytest.mark.parametrize("name", in_matrix_except(_SOURCES, ["named", "unnamed"]))
def test_diffs_are_about_as_short_as_the_recorded_ones(name, tmp_path):
    def length(trace):
        diffs = (step.diff().text for step in trace if step.changed)
        return sum(line[0] in "+-" for text in diffs for line in text.splitlines())

    theirs = read(log_of(name, AFTER, MODULE_SCOPE), tmp_path)
    assert length(theirs) < 1.2 * length(recorded(name)[1])


@pytest.mark.parametrize("name", ["named", "unnamed"])
@pytest.mark.parametrize("option", [AFTER, CHANGED])
def test_a_loop_goes_back_into_its_function(name, option, tmp_path):
    ours, theirs = recorded(name)[1], read(log_of(name, option), tmp_path)
    assert_same_steps(ours, theirs, shows_all_of_loops=False)
    checked = set()
    for our_step, step in zip(ours, theirs, strict=True):
        if our_step.scope == "loop":
            assert our_step.changed or not step.changed, step
            assert step.changed or not shows_a_change(our_step), step
        # These edit only what the dump has. Rotation edits the old preheader too.
        if (
            our_step.changed
            and our_step.name in ("licm", "indvars")
            and our_step.name not in checked
        ):
            checked.add(our_step.name)
            assert edits_of(step) == edits_of(our_step)
        if our_step.changed and our_step.name == "loop-rotate" and name == "named":
            was, now = (listing_of(s.after, "total").blocks for s in (our_step, step))
            assert {block.name for block in now} == {block.name for block in was}
    assert checked == {"licm", "indvars"}
    assert bare(text_of(theirs.final, "total")) == bare(text_of(ours.final, "total"))
    assert any("loop's dump" in hint for hint in theirs.hints)


def test_the_quiet_form_has_the_steps_that_changed(tmp_path):
    full, quiet = (read(log_of("named", o), tmp_path) for o in (CHANGED, f"{CHANGED}=quiet"))
    changes = [(s.class_name, s.function) for s in full if s.changed and s.name != "loop-deletion"]
    remaining = iter((s.class_name, s.function) for s in quiet)
    assert all(change in remaining for change in changes)
    assert "may leave passes out" in " ".join(quiet.hints)
    assert "may leave passes out" not in " ".join(full.hints)


@pytest.mark.parametrize(
    "options", [(AFTER,), (CHANGED,), (AFTER, MODULE_SCOPE), (CHANGED, MODULE_SCOPE)], ids=" ".join
)
def test_a_filtered_log_blames_no_step_for_other_functions(options, tmp_path):
    theirs = read(log_of("named", *options, "-filter-print-funcs=square"), tmp_path)
    changes = [(s.name, s.diff().text) for s in theirs if s.changed and s.function]
    expected = [s.name for s in recorded("named")[1] if s.changed and s.function == "square"]
    assert [name for name, _ in changes] == expected
    assert not any("@total" in text for _, text in changes)
    assert "is filtered" in " ".join(theirs.hints)


def test_a_function_first_seen_after_a_pass_is_not_its_change(tmp_path):
    def trace(*options):
        words = ("-passes=sroa,instcombine", "-disable-output", *options)
        return read(printed("opt", *words, given=recorded("named")[0])[1], tmp_path)

    after, both = trace(AFTER), trace(BEFORE, AFTER)
    assert [s.changed for s in after if s.name == "sroa"] == [False] * 3
    assert [s.changed for s in both if s.name == "sroa"] == [True] * 3
    assert "The earlier form is unknown" in " ".join(after.hints)
    assert "The earlier form is unknown" not in " ".join(both.hints)
    assert "alloca" in both.initial.text("square")


def test_machine_code_has_the_recorded_opcodes_and_edges(tmp_path):
    module = recorded("named")[1].final.module
    ours = px.run(px.from_source(module), [], codegen=True)
    theirs = read(printed("llc", "-O2", AFTER, given=module)[1], tmp_path)
    remaining, count = iter(ours), 0
    for step in theirs:
        our_step = next(s for s in remaining if s.name == step.name)
        assert (our_step.scope, our_step.class_name) == (step.scope, step.class_name)
        if step.scope == "machine" and step.changed:
            count += 1
            was, now = (s.after.instructions(step.function) for s in (our_step, step))
            for column in ("block", "opcode", "line"):
                assert now[column].equals(was[column]), (step, column)
            assert edges_of(step.after, step.function) == edges_of(our_step.after, step.function)
    assert count > 20


@pytest.mark.parametrize("exported", [["total"], in_matrix(None)])
def test_search_history_blame_and_the_viewer(exported, tmp_path):
    log = log_of("named", BEFORE, AFTER, LOOPS_IN_FUNCTIONS)
    ours, theirs = recorded("named")[1], read(log, tmp_path)
    columns = ["step", "name", "function", "event"]
    assert theirs.find("<4 x i32>")[columns][:1].equals(ours.find("<4 x i32>")[columns][:1])
    for value in ("%sum", "%mul.i"):
        was, now = (t.history("total", value).query("event != 'replaced'") for t in (ours, theirs))
        ends = ("created", "deleted")
        assert now[now["event"].isin(ends)]["name"].tolist() == (
            was[was["event"].isin(ends)]["name"].tolist()
        )
    was, now = (t.final.blame("total")["created_by"].dropna() for t in (ours, theirs))
    assert (was == now).mean() > 0.8
    assert theirs.final.domtree("total").dot.count("->") == len(edges_of(ours.final, "total")) - 1
    assert theirs.steps["seconds"].isna().all()
    with pytest.raises(px.InputError, match="no times"):
        _ = theirs.timings
    for step in (s for s in theirs if s.changed):
        step_data = data_of(theirs).step(step.number)
        answer(theirs, "moment", step.number, step.number, None)
        answer(theirs, "diff", step_data.before, step_data.after, None, True)
        answer(theirs, "flow", step_data.after, "total")
    answer(theirs, "callgraph", step_data.after, None)
    answer(theirs, "find", "mul", None)
    theirs.to_html(tmp_path / "page.html", exported)


def test_a_callee_that_is_never_shown_is_said_to_be(tmp_path):
    words = ("-passes=sroa", "-disable-output", AFTER)
    trace = read(printed("opt", *words, given=recorded("named")[0])[1], tmp_path)
    assert "external" in trace.final.callgraph().dot
    state = trace.final.state
    lines = [line.text for entity in state.globals for line in state.lines(entity, metadata=False)]
    assert "; @external is called, and the log has not shown it" in lines


def test_numbers_in_strings_and_types_stay(tmp_path):
    module = """%0 = type { i32 }
define i32 @"f#1"(ptr %0) {
  %2 = add i32 1, 2
  %3 = getelementptr %0, ptr %0, i32 %2
  %4 = call i32 asm "mov %3, !4 #0", "=r,r"(ptr %3)
  ret i32 %4
}"""
    after, log = printed("opt", "-S", "-passes=instsimplify", CHANGED, given=module)
    assert read(log, tmp_path).final.text("f#1").strip() in after
