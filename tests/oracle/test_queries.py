"""Each question, against an answer that was reached another way."""

import math
import os
import random
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import distributed
import pytest
from matrix import in_matrix
from oracles import CASES, EXAMPLES, case, opt, optimised, steps_named, tool
from real_code import real, real_trace

import passexplorer as px


def vectorised(ir):
    return "<4 x float>" in ir.text("add")


def test_licm_moved_the_product():
    trace = px.run(px.example("licm"), "mem2reg,loop-rotate,licm")
    history = trace.history("hoist", "%mul")
    assert history[["name", "event"]].to_numpy().tolist() == [
        ["input", "created"],
        ["mem2reg", "changed"],
        ["licm", "moved"],
    ]
    assert history["step"].tolist()[1:] == [0, 6]
    assert history["text"].iloc[-1] == "%mul = mul nsw i32 %x, %y"
    blame = trace.final.blame("hoist")
    assert list(blame["text"]) == trace.final.text("hoist").splitlines()
    by_line = blame.set_index("text")[["created_by", "changed_by"]]
    assert list(by_line.loc["  %mul = mul nsw i32 %x, %y"]) == ["input", "licm"]
    assert list(by_line.loc["for.body.lr.ph:"]) == ["loop-rotate", "loop-rotate"]
    with pytest.raises(px.InputError, match="Did you mean '%mul'"):
        trace.history("hoist", "%mull")


def test_what_replaced_a_value_and_a_name_that_is_handed_on():
    ir = "define i32 @f(i32 %x) {\n  %k = add i32 2, 2\n  %r = mul i32 %x, %k\n  ret i32 %r\n}"
    trace = px.run(px.from_source(ir), "sccp,instcombine")
    assert trace.history("f", "%k")[["event", "text"]].to_numpy().tolist()[1:] == [
        ["replaced", "i32 4"],
        ["deleted", "%k = add i32 2, 2"],
    ]
    assert list(trace.history("f", "r")["event"]) == [
        "created",
        "changed",
        "replaced",
        "deleted",
        "created",
    ]
    assert list(trace.history("f", "%r", at=trace.final)["text"]) == ["%r = shl i32 %x, 2"]


@pytest.mark.parametrize("runs", [6, in_matrix(20)])
def test_replaying_the_histories_gives_the_final_function(runs):
    dice = random.Random(6)
    names = list(px.suggest(px.run(px.example("licm"), "mem2reg").final)["name"])
    for _ in range(runs):
        pipeline = dice.choices([*names, "sroa", "inline", "default<O2>"], k=5)
        trace = px.run(px.example(dice.choice(EXAMPLES)), pipeline)
        for function in trace.final.functions:
            texts = {s.text(function) for s in (trace.initial, *(step.after for step in trace))}
            values = {
                name for text in texts for name in re.findall(r"^  (%\S+) = ", text, re.MULTILINE)
            }
            alive = set()
            for history in (trace.history(function, value) for value in values):
                lives = (history["event"] == "created").cumsum()
                ends = history[history["event"] != "replaced"].groupby(lives).last()
                alive |= set(ends.query("event != 'deleted'")["text"])
            printed = re.findall(r"^  (%\S+ = .*)", trace.final.text(function), re.MULTILINE)
            assert alive == set(printed), (pipeline, function)


def test_bisect_agrees_with_a_scan_and_with_opts_bisect_limit():
    program, calls = px.example("vec"), []
    trace = px.run(program)
    step = px.bisect(trace, lambda ir: calls.append(ir) or vectorised(ir))
    assert step == next(candidate for candidate in trace if vectorised(candidate.after))
    assert len(calls) <= math.log2(trace.steps["changed"].sum()) + 2
    listed = opt(program, "-passes=default<O2>", "-disable-output", "-opt-bisect-limit=9999")[1]
    limit = int(re.search(rf"\((\d+)\) {step.name} on {step.function}", listed)[1])
    results = (
        optimised(program, "default<O2>", f"-opt-bisect-limit={n}") for n in (limit - 1, limit)
    )
    assert ["<4 x float>" in module for module in results] == [False, True]
    for verdict, words in ((True, "from the start"), (False, "never")):
        with pytest.raises(px.InputError, match=words):
            px.bisect(trace, lambda _, verdict=verdict: verdict)


def test_compare_finds_where_a_knob_tells():
    a = px.run(px.example("vec"))
    b = px.run(px.example("vec"), tuning=px.Tuning(loop_vectorization=False))
    comparison = px.compare(a, b)
    one, other = comparison.first_divergence
    assert (one.name, other.name, one.function) == ("loop-vectorize", "loop-vectorize", "add")
    assert one.before.module == other.before.module
    assert one.after.module != other.after.module
    for column, trace in (("step_a", a), ("step_b", b)):
        assert list(comparison.steps[column].dropna()) == list(range(len(trace)))
    assert any("<4 x float>" in line for line in comparison.diff.removed)
    assert "loop-vectorize" in comparison._repr_html_()


def test_compare_of_equal_runs_other_orders_and_a_skipped_step():
    assert px.compare(real_trace("bmp-g", "O2"), px.run(real("bmp-g"))).first_divergence is None
    program = px.example("licm")
    plain = px.run(program, "mem2reg,loop-rotate,licm")
    assert (
        px.compare(plain, px.run(program, "mem2reg,dce,loop-rotate,licm")).first_divergence is None
    )
    assert px.compare(plain, px.run(px.example("ssa"), [])).first_divergence == (None, None)
    rotation = steps_named(plain, "loop-rotate")[1]
    steps = px.compare(plain, px.run(program, "mem2reg,loop-rotate,licm", skip=[rotation])).steps
    assert list(steps.query("effect == 'stopped'")["name"]) == ["loop-rotate", "licm"]


def test_compare_pairs_steps_whose_functions_come_in_another_order():
    f, g = (f"define i32 @{n}(i32 %x) {{\n  %y = mul i32 %x, 2\n  ret i32 %y\n}}\n" for n in "fg")
    pipeline = "function(sroa,instcombine),globaldce,function(dce,gvn)"
    steps = px.compare(*(px.run(px.from_source(ir), pipeline) for ir in (f + g, g + f))).steps
    assert list(steps["step_b"]) == list(range(9))
    assert list(steps["step_a"]) == [2, 3, 0, 1, 4, 7, 8, 5, 6]
    assert list(steps.query("effect != 'neither'")["effect"]) == ["both", "both"]
    # A pass that has moved past another on its function, or past one on the module, is no pair.
    for one, other in (
        ("sroa,dce", "dce,sroa"),
        ("sroa,globaldce,globalopt", "globaldce,globalopt,sroa"),
    ):
        runs = [px.run(px.from_source(f), text.split(",")) for text in (one, other)]
        assert len(px.compare(*runs).steps) == len(runs[0]) + 1


def test_suggestions_are_the_passes_that_change_the_ir_in_opt():
    snapshot = px.run(px.example("sccp"), "mem2reg").final
    program, table = px.load(snapshot), px.suggest(snapshot).set_index("name")
    assert table["instructions"].is_monotonic_increasing
    for name in (
        "sccp",
        "gvn",
        "simplifycfg",
        "instsimplify",
        "dce",
        "mem2reg",
        "dse",
        "globaldce",
        "loop-simplify",
    ):
        assert (name in table.index) == (
            optimised(program, name) != optimised(program, "verify")
        ), name
    steps = px.run(program, "sccp").steps
    assert (
        table.loc["sccp", "instructions"]
        == (steps["instructions_after"] - steps["instructions_before"]).sum()
        < 0
    )
    assert table["error"].isna().all()


def test_a_suggestion_that_fails_is_a_marked_row():
    snapshot = px.run(case("huge-unroll.ll"), [], limits=px.Limits(memory_mb=150)).final
    assert "memory limit" in px.suggest(snapshot).set_index("name").loc["loop-unroll", "error"]


def test_minimize_takes_a_named_pipeline_apart():
    program = px.example("vec")
    passes = px.minimize(program, "default<O2>", vectorised)
    assert len(passes) <= 3
    assert (
        "<4 x float>"
        in opt(program, "-S", px.run(program, passes).command.split()[-1].replace("'", ""))[0]
    )
    for index in range(len(passes)):
        assert not vectorised(px.run(program, passes[:index] + passes[index + 1 :]).final)
    with pytest.raises(px.InputError, match="does not satisfy"):
        px.minimize(program, "default<O0>", vectorised)


def test_minimize_keeps_a_crash():
    pipeline = "instnamer,function(lcssa,place-safepoints,dce),default<O1>"
    assert px.minimize(case("segv-place-safepoints.ll"), pipeline) == ["place-safepoints"]


def size(snapshot):
    return sum(snapshot.opcodes(name)["count"].sum() for name in snapshot.functions)


def test_a_sweeps_rows_equal_single_runs():
    programs = {name + ".c": px.example(name) for name in ("inline", "vec")}
    grid = {"tuning": {"inliner_threshold": [-100, 225]}, "flags": [[], "-unroll-count=3"]}
    table = px.sweep(
        programs.values(), ["default<O2>", "mem2reg,inline"], targets=["aarch64"], **grid
    )
    assert len(table.drop_duplicates(["program", "pipeline", "inliner_threshold", "flags"])) == 16
    for row in table.itertuples():
        tuning = px.Tuning(inliner_threshold=row.inliner_threshold)
        final = px.run(
            programs[row.program], row.pipeline, tuning=tuning, flags=row.flags, target=row.target
        ).final
        blocks = sum(len(final.cfg(name).nodes) for name in final.functions)
        assert (row.instructions, row.blocks) == (size(final), blocks)
    assert table["error"].isna().all()
    assert (table["seconds"] > 0).all()


def test_code_size_is_that_of_llcs_object_file(tmp_path):
    module = px.run(px.example("vec")).final.module
    subprocess.run(
        [tool("llc"), "-filetype=obj", "-o", tmp_path / "a.o"], input=module, text=True, check=True
    )
    sections = subprocess.check_output(["size", "-A", tmp_path / "a.o"], text=True)
    [ours] = px.sweep(px.example("vec"), code_size=True)["code_bytes"]
    assert ours == int(re.search(r"\.text +(\d+)", sections)[1])


def test_a_sweep_goes_on_past_failures():
    table = px.sweep(
        ["absent.c", CASES / "segv-place-safepoints.ll"], ["place-safepoints", "gvm", "dce"]
    )
    causes = ["no file"] * 3 + ["place-safepoints on f .*SIGSEGV", "Did you mean 'gvn'", "^$"]
    assert all(map(re.search, causes, table["error"].fillna(""))), table["error"].tolist()
    assert list(table["instructions"].notna()) == [False] * 5 + [True]


def test_an_interrupt_keeps_the_finished_rows():
    class Interrupting(ThreadPoolExecutor):
        def submit(self, work, runner, *rest):
            if runner.settings.pipeline == "gvn":
                self.shutdown()
                signal.raise_signal(signal.SIGINT)
            return super().submit(work, runner, *rest)

    with pytest.warns(UserWarning, match="Interrupted"):
        table = px.sweep(px.example("ssa"), ["dce", "sroa", "gvn", "sccp"], executor=Interrupting())
    assert list(table["pipeline"]) == ["dce", "sroa"]


@pytest.mark.filterwarnings("ignore:::distributed", "ignore::ResourceWarning")
@pytest.mark.parametrize("rows", [24, in_matrix(150)])
def test_on_a_dask_cluster_that_loses_a_worker_no_row_is_lost_or_doubled(rows, tmp_path):
    path = tmp_path / "inline.c"
    path.write_text(px.example("inline").source)
    program, grid = px.load(path), {"inliner_threshold": range(50 - rows, 50)}
    # The workers must need no file of ours.
    path.unlink()
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "dashboard_address": None,
        "host": "127.0.0.1",
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        executor, submitted, killed = client.get_executor(), [], []
        submit = executor.submit

        def kill_midway(_):
            if not killed and sum(future.done() for future in submitted) >= rows // 6:
                killed.append(sum(future.done() for future in submitted))
                os.kill(cluster.workers[0].pid, signal.SIGKILL)

        def watched(*arguments):
            submitted.append(submit(*arguments))
            submitted[-1].add_done_callback(kill_midway)
            return submitted[-1]

        executor.submit = watched
        table = px.sweep(program, tuning=grid, executor=executor)
    assert killed[0] < len(table)
    assert table.drop(columns="seconds").equals(
        px.sweep(program, tuning=grid).drop(columns="seconds")
    )


def test_editing_a_table_changes_no_later_answer():
    a, b = (px.run(px.example("licm"), "mem2reg") for _ in range(2))
    a.steps["name"], a.steps["changed"] = "other", False
    assert set(px.compare(a, b).steps["effect"]) == {"both"}
    assert px.bisect(a, lambda ir: "alloca" not in ir.text("hoist")).number == 0
    comparison = px.compare(a, px.run(px.example("licm"), "dce"))
    comparison.steps["effect"] = "neither"
    assert comparison.first_divergence[0].name == "mem2reg"


def test_history_takes_a_name_as_the_source_spells_it():
    trace = px.run(px.from_source("int f(int é) { return é; }", "c"), "mem2reg")
    assert list(trace.history("f", "%é.addr")["event"]) == ["created", "deleted"]


def test_a_sweeps_flags_are_no_dict():
    with pytest.raises(px.PipelineError, match="flags is a list"):
        px.sweep(px.example("licm"), flags={"unroll-count": [2, 4]})
