"""The back end's steps and assembly are llc's."""

import csv
import functools
import re

import pytest
from matplotlib import pyplot
from oracles import CASES, EXAMPLES, case, llc, steps_named
from real_code import real

import passexplorer as px

TRIPLES = ["x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu", "wasm32"]
SETTINGS = [
    *(
        (px.Codegen(register_allocator=n), [f"-regalloc={n}"])
        for n in ("greedy", "basic", "fast", "pbqp")
    ),
    *((px.Codegen(level=level), [f"-O{level}"]) for level in (0, 1, 3)),
    (px.Codegen(instruction_selector="fast"), ["-fast-isel"]),
    (px.Codegen(level=0, instruction_selector="dag"), ["-O0", "-fast-isel=0"]),
]


@functools.cache
def compiled(name, triple=TRIPLES[0], **knobs):
    program = px.example(name) if name in EXAMPLES else real(name)
    return px.run(program, target=triple, codegen=px.Codegen(**knobs))


@pytest.mark.parametrize("triple", [*TRIPLES, "arm64-apple-macosx", "x86_64-pc-windows-msvc"])
def test_the_assembly_is_llcs_on_each_target(triple):
    for name in ["regalloc", "vec", "gvn", "rects"]:
        trace = compiled(name, triple)
        assert trace.assembly == llc(trace.final.module)[0], name


@pytest.mark.parametrize(
    "name",
    [
        "containers",
        "bmp-g",
        *(pytest.param(n, marks=pytest.mark.matrix) for n in ("stb", "stb-g", "json")),
    ],
)
def test_the_assembly_of_real_code_is_llcs(name):
    trace = px.run(real(name), codegen=True)
    assert trace.assembly == llc(trace.final.module)[0]


@pytest.mark.parametrize(("codegen", "flags"), SETTINGS, ids=str)
def test_each_knob_gives_what_it_gives_llc(codegen, flags):
    for program in (px.example("regalloc"), real("rects")):
        trace = px.run(program, codegen=codegen)
        assert trace.assembly == llc(trace.final.module, *flags)[0]
    told = re.search("pipe the IR into: llc (.*) -o -", trace.command)[1]
    assert trace.assembly == llc(trace.final.module, *told.split())[0]


def test_optional_passes_and_the_global_selector():
    plain = set(compiled("rects", TRIPLES[1]).steps["name"])
    for knobs, flag, name in [
        ({"instruction_selector": "global"}, "-global-isel", "irtranslator"),
        ({"verify": True}, "-verify-machineinstrs", "machineverifier"),
        ({"split_functions": True}, "-split-machine-functions", "machine-function-splitter"),
    ]:
        trace = compiled("rects", TRIPLES[1], **knobs)
        assert name in set(trace.steps["name"]) - plain
        assert trace.assembly == llc(trace.final.module, flag)[0]
    trace = compiled("bmp-g", TRIPLES[1], outline=True)
    [step] = steps_named(trace, "machine-outliner")
    assert any(name.startswith("OUTLINED") for name in step.after.functions)
    assert any("BL @OUTLINED" in line for line in step.diff().added)
    assert trace.assembly == llc(trace.final.module, "-enable-machine-outliner=always")[0]


@pytest.mark.parametrize(
    ("name", "triple"),
    [*(("rects", triple) for triple in TRIPLES), ("containers", TRIPLES[0]), ("vec", TRIPLES[1])],
)
def test_the_changed_machine_steps_are_those_of_print_changed(name, triple):
    trace = compiled(name, triple)
    printed = llc(trace.final.module, "-print-changed=quiet")[1]
    theirs = re.findall(r"^\*\*\* IR Dump After (.*) \(.*\) on (.*) \*\*\*$", printed, re.MULTILINE)
    ours = trace.steps.query("scope == 'machine' and changed")
    assert list(zip(ours["class_name"], ours["function"], strict=True)) == theirs
    assert all(trace[number].diff() for number in ours.index[:200])


def instructions(text):
    """The instructions of printed machine code, without what refers to metadata."""
    lines = re.findall(r"^  (?!successors|liveins|fi#|cp#|DBG_)\S.*", text, re.MULTILINE)
    return [
        re.sub(
            r",? debug-location !(\d+|DILocation\(.*?\))|, ![\w.]+ !\d+|;.*|:\w+|\(tied-def \d+\)",
            "",
            line,
        )
        for line in lines
    ]


def test_recorded_machine_code_is_what_llc_prints():
    trace = compiled("rects")
    printed = llc(trace.final.module, "-print-changed=quiet")[1]
    dumps = re.findall(r"^# Machine code for.*?^# End machine", printed, re.MULTILINE | re.DOTALL)
    for number, dump in zip(
        trace.steps.query("scope == 'machine' and changed").index, dumps, strict=True
    ):
        step = trace[number]
        assert instructions(step.after.text(step.function)) == instructions(dump), step


def test_one_timeline_from_ir_to_machine_code():
    trace, plain = compiled("licm"), px.run(px.example("licm"), target=TRIPLES[0])
    steps = trace.steps
    assert list(steps["name"][: len(plain)]) == list(plain.steps["name"])
    assert (trace.final.module, plain.assembly) == (plain.final.module, None)
    assert trace.final.text("hoist") == trace[len(plain)].before.text("hoist")
    scopes = dict(zip(steps["name"], steps["scope"], strict=True))
    assert [scopes[n] for n in ("atomic-expand", "codegenprepare", "loop-reduce")] == [
        "function",
        "function",
        "loop",
    ]
    assert {
        scopes[n] for n in ("x86-isel", "machine-cse", "greedy", "prologepilog", "block-placement")
    } == {"machine"}
    assert "machine-loops" in set(trace.timings.query("kind == 'analysis'")["name"])
    assert set(trace.remarks["name"]) >= {"prologepilog", "licm"}
    [select, _] = steps_named(trace, "x86-isel")
    assert (select.before.text("hoist")[:6], select.after.text("hoist")[:14]) == (
        "define",
        "# Machine code",
    )
    assert (
        select.after.opcodes("hoist")["count"].sum()
        == steps.loc[select.number, "instructions_after"]
    )
    assert "COPY" in set(select.after.opcodes("hoist")["opcode"])


def test_the_machine_dominator_trees_are_llvms():
    [step] = steps_named(px.run(px.example("ssa"), "mem2reg", codegen=True), "machine-cse")
    snapshot, function = step.after, step.function
    for tree, printer in (
        ("domtree", "machine-dom-tree"),
        ("postdomtree", "machine-post-dom-tree"),
    ):
        text = llc(snapshot.module, "-x=mir", f"-passes=print<{printer}>")[1]
        part = text.partition(f"function: {function}\n")[2].partition("Roots")[0]
        path, theirs = [], set()
        for depth, name in re.findall(r"\[(\d+)\] +%?(.*?) \{", part):
            path[int(depth) - 1 :] = [name]
            if len(path) > 1:
                theirs.add(tuple(path[-2:]))
        edges = getattr(snapshot, tree)(function).edges[["source", "target"]]
        # Reading MIR numbers its blocks afresh.
        ours = edges.replace(
            {name: f"bb.{n}" for n, name in enumerate(snapshot.cfg().nodes["name"])}
        )
        assert set(ours.itertuples(index=False, name=None)) == theirs
        assert len(theirs) > 2


def test_a_machine_step_can_be_skipped():
    trace = compiled("vec")
    step = next(step for step in steps_named(trace, "block-placement") if step.changed)
    without = px.run(px.example("vec"), target=TRIPLES[0], codegen=True, skip=[step])
    assert (without[step.number].skipped, without[step.number].changed) == (True, False)
    assert without.assembly != trace.assembly
    with pytest.raises(px.PipelineError, match="prologepilog"):
        px.run(px.example("vec"), codegen=True, skip=steps_named(trace, "prologepilog")[:1])


@pytest.mark.parametrize(("allocator", "count"), [("greedy", 2), ("fast", 8)])
def test_spills_are_those_that_llc_notes(allocator, count):
    trace = compiled("regalloc", register_allocator=allocator)
    kinds = trace[-1].after.spills()["kind"].value_counts()
    assert kinds["spill"] == trace.assembly.count("Spill") == count
    assert kinds["reload"] == trace.assembly.count("Reload")


def test_live_intervals_run_from_definition_to_last_use():
    before = steps_named(compiled("regalloc"), "greedy")[0].before
    lines, intervals = instructions(before.text()), before.live_intervals()
    for register, rows in intervals.groupby("register"):
        mentions = [n for n, line in enumerate(lines) if re.search(rf"{register}\b", line)]
        assert (rows["start"].min(), rows["end"].max()) == (mentions[0], mentions[-1])
    assert len(intervals) > 8
    axes = before.plot_intervals()
    assert len(axes.patches) == len(intervals)
    pyplot.close(axes.figure)
    assert compiled("regalloc")[-1].after.live_intervals().empty
    with pytest.raises(px.InputError, match="still IR"):
        compiled("regalloc").final.live_intervals()


def bodies(mir):
    return mir[mir.index("\nname:") :]


def test_machine_passes_run_on_a_snapshot_and_on_a_file_as_in_llc(tmp_path):
    snapshot = steps_named(compiled("regalloc"), "finalize-isel")[0].after
    assert bodies(snapshot.module) == bodies(
        llc(compiled("regalloc").final.module, "-stop-after=finalize-isel")[0]
    )
    (tmp_path / "f.mir").write_text(snapshot.module)
    expected = llc(
        snapshot.module,
        "-x=mir",
        "-run-pass=machine-cse,phi-node-elimination,twoaddressinstruction",
    )[0]
    for what in (snapshot, tmp_path / "f.mir"):
        trace = px.run(what, "MachineCSEID, phi-node-elimination, two-address-instruction")
        assert bodies(trace.final.module) == bodies(expected)
        assert set(trace.steps["scope"]) == {"machine"}
        assert trace[-1].diff().added
        assert not trace.initial.live_intervals().empty
    assert bodies(llc(snapshot.module, *trace.command.split()[1:-2])[0]) == bodies(expected)
    rest = px.run(snapshot, [], codegen=True, flags=["-start-after=finalize-isel"])
    assert rest.assembly == llc(snapshot.module, "-x=mir", "-start-after=finalize-isel")[0]


@pytest.mark.parametrize(
    ("after", "pipeline", "words"),
    [
        ("prologepilog", "machine-cse", "machine-cse cannot run at this stage.*SSA form"),
        (
            "finalize-isel",
            "machine-cp",
            "machine-cp cannot run at this stage.*after register allocation",
        ),
        ("finalize-isel", "gvn", "runs on IR"),
        ("finalize-isel", "machine-cs", "Did you mean 'machine-cse'"),
    ],
)
def test_a_pass_at_the_wrong_stage_is_refused(after, pipeline, words):
    with pytest.raises(px.PipelineError, match=words):
        px.run(steps_named(compiled("regalloc"), after)[0].after, pipeline)


def test_bad_mir_and_bad_knobs():
    mir = steps_named(compiled("regalloc"), "finalize-isel")[0].after.module
    with pytest.raises(px.InputError, match=r"(?s):\d+:\d+: .*unknown machine instruction"):
        px.from_source(mir.replace("MOV32rm", "MOVE"), "mir")
    with pytest.raises(px.PipelineError, match="one of"):
        px.Codegen(register_allocator="linear")
    with pytest.raises(px.PipelineError, match="needs a target"):
        px.run(px.from_source('target triple = "vax"'), [], codegen=True)
    ir = case("no-triple.ll").ir
    assert px.run(px.from_source(ir), [], codegen=True).assembly == llc(ir)[0]


def test_a_failure_in_the_back_end_keeps_the_steps_so_far():
    ir = "define void @f() {\n  call void @llvm.aarch64.isb(i32 15)\n  ret void\n}"
    with pytest.raises(px.RunError, match=r"x86-isel on f .*fatal error") as caught:
        px.run(px.from_source(ir), "dce", target=TRIPLES[0], codegen=True)
    assert "codegenprepare" in set(caught.value.trace.steps["name"])
    assert "llvm.aarch64.isb" in caught.value.trace.final.module


def test_every_codegen_row_is_in_the_registry_and_runs():
    with (CASES / "pass-names.csv").open(newline="") as file:
        rows = [
            r
            for r in csv.DictReader(file)
            if r["family"] == "codegen" and r["status"] in ("same", "renamed")
        ]
    names = {row["llvm22"] for row in rows}
    assert names <= set(px.passes()["name"])
    trace = compiled("regalloc")
    stages = [
        px.load(steps_named(trace, name)[0].after)
        for name in ("finalize-isel", "twoaddressinstruction", "prologepilog")
    ]

    def runs(program, name):
        try:
            return len(px.run(program, name).timings) > 0
        except px.Error:
            return False

    seen = set(trace.timings["name"])
    unseen = {n for n in names - seen if not any(runs(p, n) for p in (px.example("ssa"), *stages))}
    # It needs a sampled profile.
    assert unseen == {"fs-profile-loader"}
