"""Edits, insides, tests and reductions of saved traces, logs and other LLVMs' runs."""

import pickle
import random
import subprocess

import pytest
from lit_tests import complaints
from oracles import case, optimised, reopened, steps_named, tool

import passexplorer as px
from passexplorer.export.lit_test import lit_test_for
from passexplorer.probes.inside import watching
from passexplorer.probes.inside.edits import edits_of, inside_of
from passexplorer.probes.inside.reasons import SAFE_PLACES
from passexplorer.probes.inside.recorded_step import RecordedStep
from passexplorer.queries.crash_test import crash_test_for

SHIFT = "int g(int);\nint f(int x) { return g(x * 8); }\nint other(int y) { return y + 1; }\n"
LOOPS = """
static int scaled(int x, int k) { return x * 8 + k * k; }
void f(int *a, int *b, int n, int k) { for (int i = 0; i < n; i++) a[i] = scaled(b[i], k); }
"""
CRASH = "function(mem2reg,trigger-crash-function)"


def log_of(opt, ir, pipeline, folder, *options):
    """Returns the trace of what some opt prints for a pipeline."""
    command = [tool(opt), f"-passes={pipeline}", "-disable-output", *options]
    printed = subprocess.run(command, input=ir.encode(), capture_output=True, check=False).stderr
    (folder / "opt.log").write_bytes(printed)
    return px.read_log(folder / "opt.log")


def changes(trace, name):
    """Returns the steps of a pass that changed the IR."""
    return [step for step in steps_named(trace, name) if step.changed]


@pytest.fixture
def watched_setups(monkeypatch):
    """A list that gets each setup that is run under the watcher."""
    setups, run_watched = [], watching._run_watched

    def spy(run, step, setup, place):
        setups.append(setup)
        return run_watched(run, step, setup, place)

    monkeypatch.setattr(watching, "_run_watched", spy)
    return setups


def test_a_saved_trace_of_clang_answers_as_the_live_one_from_its_recording(
    tmp_path, watched_setups
):
    source = tmp_path / "f.c"
    source.write_text(LOOPS)
    live = px.record("clang-22 -O3 -g -c f.c", cwd=tmp_path, codegen=True)
    back = reopened(reopened(live, tmp_path), tmp_path)
    source.unlink()
    dice = random.Random(0)
    for name in ("sroa", "instcombine", "inline", "licm", "loop-vectorize", "loop-reduce"):
        step = dice.choice(changes(live, name))
        assert len(step.edits) or name == "instcombine"
        assert edits_of(back.recording, step.number) == edits_of(live.recording, step.number)
        if name in SAFE_PLACES:
            inside = back[step.number].inside()
            assert inside.initial.text(step.function) == step.before.text(step.function)
            assert inside.final.text(step.function) == step.after.text(step.function)
        if name in ("inline", "licm"):
            back[step.number].to_test(tmp_path / "test.ll")
            assert complaints(tmp_path / "test.ll") == []
            assert complaints(tmp_path / "test.ll", without_the_pass=True)
    assert all(setup.excerpt for setup in watched_setups)


def test_what_reading_text_would_lose_does_not_cost_a_whole_run(watched_setups):
    """LLVM's parser drops the flags of a phi with metadata, and an intrinsic's added attributes."""
    source = (
        "float f(float *a, int n) { float s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }"
    )
    trace = px.run(px.from_source(source, "c", args=["-ffast-math", "-g"]))
    rotate = changes(trace, "loop-rotate")[0]
    assert "phi nsz float" in rotate.before.text("f")
    assert any("phi nsz float" in text for text in rotate.edits.text)
    assert changes(trace, "globalopt")[0].edits.empty
    assert len(watched_setups) == 2


def test_new_values_and_globals_have_the_names_of_the_diff():
    source = (
        "int printf(const char *, ...);\n"
        'void f(void) { printf("a\\n"); }\nvoid g(void) { printf("b\\n"); }\n'
        "int h(int *p, int n) { int s = 0; for (int i = 0; i < n; i++) s += p[i]; return s; }"
    )
    trace = px.run(px.from_source(source, "c"), "sroa,instcombine,loop-rotate,loop-unroll<runtime>")
    second_puts = changes(trace, "instcombine")[1]
    assert "@str.1" in second_puts.edits.text[0]
    assert second_puts.inside().final.text("g") == second_puts.after.text("g")
    [unroll] = changes(trace, "loop-unroll")
    added = {line.strip() for line in unroll.diff().added}
    lasting = [edit for edit in edits_of(trace.recording, unroll.number) if edit.key]
    assert {edit.text for edit in lasting if edit.event == "created"} <= added
    assert not any("987000" in text for text in unroll.edits.text)


@pytest.mark.parametrize(
    ("recorded", "repeated"),
    [
        ("%2 = sub i32 %0, %1\nret i32 %2", "%2 = sub i32 %1, %0\nret i32 %2"),
        ("%2 = add nsw i32 %0, 1\nret i32 %2", "%2 = add i32 %0, 1\nret i32 %2"),
        ("%2 = load i32, ptr @a\nret i32 %2", "%2 = load i32, ptr @b\nret i32 %2"),
    ],
)
def test_a_repeat_that_differs_in_one_operand_is_not_taken_for_the_step(recorded, repeated):
    def run(body):
        variables = "@a = external global i32\n@b = external global i32\n"
        start = "define i32 @f(i32 %0, i32 %1) {\nentry:\n%dead = mul i32 %0, 3\n"
        ir = f"{variables}{start}{body}\n}}"
        return px.run(px.from_source(ir), "dce").recording

    original = run(recorded)
    step = RecordedStep(original, original.data.step(0))
    assert step.compare(run(recorded), None) is not None
    assert step.compare(run(repeated), None) is None


def test_the_lead_in_and_the_whole_run_give_the_edits_of_the_pass_alone():
    trace = px.run(px.example("gvn"), "default<O2>")
    step = changes(trace, "gvn")[0]
    alone = watching.watch(trace.recording, step.number, looks_inside=False).edits()
    setups = [setup for setup in watching.setups_for(trace.recording, step._data) if not setup.form]
    lead_in, whole_run = setups
    assert lead_in.excerpt
    assert whole_run.is_same_run
    for setup in setups:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(watching, "setups_for", lambda *_, setup=setup: [setup])
            edits = watching.watch(trace.recording, step.number, looks_inside=False).edits()
        assert [(e.event, e.key, e.by) for e in edits] == [(e.event, e.key, e.by) for e in alone]


def test_a_values_name_does_not_become_a_run_line(tmp_path):
    ir = "define i32 @f(i32 %x) {\n%dry_run = mul i32 %x, 8\nret i32 %dry_run\n}"
    px.run(px.from_source(ir), "instcombine")[0].to_test(tmp_path / "test.ll")
    assert (tmp_path / "test.ll").read_text().count("RUN:") == 1
    assert complaints(tmp_path / "test.ll") == []


def test_a_saved_or_pickled_inside_keeps_its_edits(tmp_path):
    inside = px.run(case("folds.ll"), "instcombine")[0].inside()
    for back in (reopened(inside, tmp_path), pickle.loads(pickle.dumps(inside))):
        assert back[0].edits.equals(inside[0].edits)
        with pytest.raises(px.InputError, match="cannot stop inside a step"):
            back[0].to_test(tmp_path / "never.ll")


@pytest.mark.parametrize("compiler", ["clang-14", "clang-19"])
def test_another_llvms_edits_have_its_own_lines_and_are_marked(compiler, tmp_path):
    (tmp_path / "f.c").write_text(SHIFT)
    trace = px.record(f"{compiler} -O2 -g -fdiscard-value-names -c f.c", cwd=tmp_path)
    for copy in (trace, reopened(trace, tmp_path)):
        sroa = changes(copy, "sroa")[0]
        blocks = sroa.before.state.listing("f").blocks
        lines = {i.id: "".join(i.lines(metadata=False)).strip() for i in blocks[0].instructions}
        deleted = [
            e for e in edits_of(copy.recording, sroa.number) if e.event == "deleted" and e.key
        ]
        assert [edit.text.split()[2] for edit in deleted if " = " in edit.text] == [
            "load",
            "alloca",
        ]
        assert all(lines[edit.key] == edit.text for edit in deleted)
        assert "LLVM 22's view" in sroa.edits.attrs["note"]
    instcombine = changes(trace, "instcombine")[0]
    inside = instcombine.inside()
    assert inside[0].name == "visitMul"
    assert inside[0].diff().added[0] in instcombine.diff().added
    assert any("LLVM 22's view" in str(hint) for hint in inside.hints)
    instcombine.to_test(tmp_path / "test.ll")
    assert complaints(tmp_path / "test.ll") == []
    assert "; This is LLVM 22's view" in (tmp_path / "test.ll").read_text()


def test_a_change_that_our_pass_does_not_make_has_no_edits_and_a_test_that_says_so(tmp_path):
    # LLVM 22 adds nneg to the zext.
    ir = "define i64 @f(i32 %x) {\n%a = lshr i32 %x, 1\n%b = sext i32 %a to i64\nret i64 %b\n}"
    trace = log_of("opt-16", ir, "instcombine", tmp_path, "-print-changed", "-print-module-scope")
    [step] = changes(trace, "instcombine")
    with pytest.raises(px.RunError, match="does not make the change that the log shows"):
        _ = step.edits
    with pytest.warns(UserWarning, match="LLVM 22's instcombine gives another result"):
        step.to_test(tmp_path / "test.ll")
    assert complaints(tmp_path / "test.ll") == []


def test_each_refusal_is_known_beforehand_in_the_errors_own_words(tmp_path):
    @px.function_pass
    def idle(function):
        """Changes nothing."""

    live = px.run(px.example("ssa"), ["sroa", "dce", idle], skip=[1], codegen=True)
    back = reopened(live, tmp_path)
    machine_step, python_step = steps_named(live, "greedy")[0], steps_named(live, "idle")[0]
    options = ("-print-after=dce", "-print-module-scope")
    log = log_of("opt", px.example("ssa").ir, "dce,sroa,dce", tmp_path, *options)
    for probe, step, words in [
        (inside_of, machine_step, "works on machine code"),
        (inside_of, live[0], "has no place between its rewrites"),
        (lit_test_for, live[1], "it was skipped"),
        (lit_test_for, python_step, "written in Python"),
        (edits_of, back[python_step.number], "has no such pass"),
        (lit_test_for, log[-1], "several passes"),
    ]:
        with pytest.raises(px.InputError, match=words) as error:
            probe(step.recording, step.number)
        assert probe.why_not(step.recording, step.number) == str(error.value)
    assert back[1].edits.empty
    assert len(back[0].edits) == len(live[0].edits) > 0


def test_a_failed_trace_is_reduced_and_tested_also_when_saved_or_logged(tmp_path):
    program = px.from_source("define void @f() {\nret void\n}\ndefine void @g() {\nret void\n}")
    with pytest.raises(px.RunError) as failure:
        px.run(program, CRASH)
    trace = failure.value.trace
    assert px.reduce(reopened(trace, tmp_path)).ir.count("define") == 1
    options = ("-print-before-all", "-print-after-all", "-print-module-scope")
    log = log_of("opt", program.ir, CRASH, tmp_path, *options)
    assert "trigger-crash-function" in crash_test_for(log).partition("\n")[0]
    with pytest.warns(
        UserWarning, match=r"stands in for it, with function\(trigger-crash-function"
    ):
        assert px.reduce(log).ir.count("define") == 1


def test_a_trace_is_reduced_with_its_own_pipeline_and_flags(tmp_path):
    def shifts(ir):
        return " shl " in ir.module

    ir = "define i32 @f(i32 %x) {\n%a = xor i32 %x, 5\n%b = mul i32 %a, 8\nret i32 %b\n}"
    trace = px.run(px.from_source(ir), "instcombine")
    small = px.reduce(trace, shifts)
    assert "xor" not in small.ir
    assert " shl " in optimised(small, "instcombine")
    with pytest.raises(px.InputError, match="does not satisfy the predicate"):
        px.reduce(trace, "dce", shifts)
    with pytest.raises(px.InputError, match="cannot stop inside a step"):
        px.reduce(trace[0].inside(), shifts)
    log = log_of("opt-16", ir, "dce", tmp_path, "-print-changed", "-print-module-scope")
    with pytest.raises(px.InputError, match="This run does not satisfy the predicate"):
        px.reduce(log, shifts)


def test_another_llvms_crash_is_reduced_by_its_own_tools(tmp_path):
    command = "opt-19 -passes=trigger-crash-function f.ll"
    (tmp_path / "f.ll").write_text("define void @f() {\nret void\n}\n@unused = global i8 0\n")
    with pytest.raises(px.RunError) as failure:
        px.record(command, cwd=tmp_path)
    small = px.reduce(failure.value.trace)
    assert "@unused" not in small.ir
    (tmp_path / "f.ll").write_text(small.ir)
    with pytest.raises(px.RunError, match="trigger-crash-function"):
        px.record(command, cwd=tmp_path)


@pytest.mark.matrix
@pytest.mark.parametrize("compiler", ["clang-14", "clang-19"])
def test_another_clang_judges_the_attempts_itself(compiler, tmp_path):
    (tmp_path / "f.c").write_text("int f(int x) { return x * 8; }\nvoid bystander(void) {}\n")
    trace = px.record(f"{compiler} -O1 -g0 -c -x c f.c", cwd=tmp_path)
    small = px.reduce(trace, lambda ir: " shl " in ir.module)
    assert "bystander" not in small.ir
    assert " mul " in small.ir
    (tmp_path / "f.ll").write_text(small.ir)
    assert " shl " in px.record(f"{compiler} -O1 -c f.ll", cwd=tmp_path).final.module
