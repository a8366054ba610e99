"""The edits of machine passes and the graphs of schedulers, held against the diff and llc."""

import functools
import re
from collections import Counter

import pytest
from logged import AFTER, MODULE_SCOPE, answer, for_clang, printed, read
from matrix import in_matrix, in_matrix_except
from oracles import CASES, llc, steps_named, tool
from real_code import source_of

import passexplorer as px
from passexplorer.ir.listing import short_name
from passexplorer.probes.inside import machine_repeats
from passexplorer.probes.inside.machine_setups import machine_setups_for
from passexplorer.probes.schedules import SCHEDULERS

TRIPLES = ["x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu"]
CROWDED = CASES / "crowded.c"


@functools.cache
def compiled(triple, *options):
    """Returns clang's own run on crowded.c."""
    words = [tool("clang-22"), "-O2", f"--target={triple}", *options, "-c", str(CROWDED)]
    return px.record(" ".join(words), codegen=True)


def step_on(trace, name, function):
    return next(step for step in steps_named(trace, name) if step.function == function)


def code_of(snapshot, function):
    """Returns the block and the text of each machine instruction. A function in IR has none."""
    listing = snapshot.state.listing(function)
    if not listing.is_machine_code:
        return []
    return [(block, line.strip()) for block in listing.blocks for line in block.instruction_lines()]


def check_edits_account_for_the_code(step):
    """Checks that making a step's edits to the code before it gives the code after it."""
    before, after = (code_of(side, step.function) for side in (step.before, step.after))
    edits = step.edits
    texts = {event: Counter(rows.text) for event, rows in edits.groupby("event")}
    changes = edits[edits.event == "changed"]
    old, new = (Counter(text for _, text in code) for code in (before, after))
    created, deleted = texts.get("created", Counter()), texts.get("deleted", Counter())
    assert not old + created - deleted - Counter(changes.text) - new, step
    assert not new + deleted - created - Counter(changes.replacement) - old, step

    # What no edit names is in the same block as before, and in the same order.
    named = {*edits.text, *changes.replacement}

    def untouched(code):
        return [
            (block.id, text)
            for block, text in code
            if text not in named and block.id not in moved_blocks
        ]

    moved_blocks = {block.id for block, _ in after if f"{block.name}:" in named}
    assert untouched(before) == untouched(after), step
    return edits


def check_schedule(step):
    """Checks that each region has the code of the step's result, in an order that it allows."""
    code = code_of(step.after, step.function)
    for number, region in step.regions.iterrows():
        schedule, edges = step.schedule(number), step.dependences(number)
        texts = [text for _, text in code[region.position :][: region.instructions]]
        assert list(schedule.text) == texts
        places = dict(zip(schedule.node, schedule.after, strict=True))
        binding = edges[~edges.cause.isin(["weak", "cluster"]) & (edges.target != "ExitSU")]
        assert (binding.source.map(places) < binding.target.map(places)).all()
        assert edges[edges.critical].latency.sum() == region.critical_path


@pytest.mark.parametrize("triple", in_matrix_except(TRIPLES, TRIPLES[:1]))
def test_the_edits_of_every_machine_pass_account_for_its_diff(triple):
    steps = [s for s in compiled(triple) if s.scope == "machine" and s.function == "crowded"]
    authors = Counter()
    for step in (step for step in steps if step.changed):
        edits = check_edits_account_for_the_code(step)
        assert edits[edits.event.isin(["created", "deleted"])].by.notna().all(), step
        authors.update(edits.by.fillna("nobody"))
    assert authors["nobody"] < authors.total() / 20
    assert authors["VirtRegRewriter::rewrite"] > 30


def test_an_edit_has_its_texts_and_the_function_that_made_it():
    trace = px.run(px.example("regalloc"), codegen=True, target=px.Target(TRIPLES[0]))
    edits = steps_named(trace, "twoaddressinstruction")[0].edits
    assert list(edits.event[:2]) == ["created", "changed"]
    assert edits.text[0] == "%10:gr32 = COPY killed %9"
    assert edits.text[1].startswith("%10:gr32 = XOR32rr killed %9, killed %1")
    assert edits.replacement[1].startswith("%10:gr32 = XOR32rr %10, killed %1")
    assert set(edits.by) == {"TwoAddressInstructionImpl::processTiedPairs"}
    assert "MachineOperand::setReg" in edits["stack"][1]

    idle = next(step for step in steps_named(trace, "machine-cse") if not step.changed)
    assert idle.edits.empty


def test_a_pass_on_the_whole_module_has_the_edits_of_each_function():
    body = "{ p[0] = 1; p[3] = 2; p[1] = 3; p[7] = 4; p[2] = 5; p[9] = 6; return %d; }\n"
    source = "".join(f"int f{n}(volatile int *p) {body % n}" for n in range(3))
    program = px.from_source(source, "c", args=[f"--target={TRIPLES[1]}"])
    trace = px.run(program, codegen=px.Codegen(outline=True))
    edits = steps_named(trace, "machine-outliner")[0].edits
    deleted = edits[edits.event == "deleted"].function.value_counts().to_dict()
    assert deleted.keys() == {"f0", "f1", "f2"}
    assert (
        sum("STRWui" in text for text in edits[edits.function == "OUTLINED_FUNCTION_0"].text) == 5
    )


@pytest.mark.parametrize("triple", TRIPLES)
def test_critical_paths_are_those_that_llc_prints(triple):
    trace = px.run(px.from_source(compiled(triple).final.module), [], codegen=True)
    steps = steps_named(trace, "machine-scheduler")
    _, notes = llc(trace.final.module, "-O2", "-misched-dcpl")
    theirs = [int(length) for length in re.findall(r"Critical Path\(GS-RR \): (\d+)", notes)]
    assert sorted(length for step in steps for length in step.regions.critical_path) == sorted(
        theirs
    )
    assert max(theirs) > 10
    for step in steps:
        check_schedule(step)


@pytest.mark.parametrize(
    ("triple", "option", "name"),
    [(TRIPLES[1], "-mcpu=cortex-a55", "postmisched"), (TRIPLES[0], "-march=atom", "post-RA-sched")],
)
def test_a_scheduler_after_allocation_has_its_graph(triple, option, name):
    step = step_on(compiled(triple, option), name, "crowded")
    check_schedule(step)
    assert step.regions.moved.sum() > 0
    assert {"data", "anti"} <= {*step.dependences().kind}
    assert step.dependences().cause.str.startswith("$").any()


def test_the_graph_has_the_edges_that_mutations_add_and_none_that_types_rule_out(monkeypatch):
    def memory_edges(trace):
        edges = step_on(trace, "machine-scheduler", "apart").dependences()
        return len(edges[edges.kind == "memory"])

    trace = compiled(TRIPLES[1])
    assert memory_edges(trace) == 0
    assert memory_edges(compiled(TRIPLES[1], "-fno-strict-aliasing")) == 2
    step = step_on(trace, "machine-scheduler", "crowded")
    assert "cluster" in set(step.dependences("entry").cause)

    # Each way of repeating the step gives the very same graphs.
    run, number = trace.recording, step_on(trace, "machine-scheduler", "apart").number
    setups = list(machine_setups_for(run, run.data.step(number)))
    assert len(setups) == 4
    graphs = []
    for setup in setups:
        monkeypatch.setattr(machine_repeats, "machine_setups_for", lambda *_, only=setup: [only])
        repeat = machine_repeats.repeat_machine_step(run, number, "watch_schedule")
        graphs.append([region["edges"] for region in repeat.answer["regions"]])
    assert graphs[0]
    assert all(graph == graphs[0] for graph in graphs)


def test_a_dependence_graph_is_drawn_saved_and_linked(tmp_path):
    trace = compiled(TRIPLES[1])
    step = step_on(trace, "machine-scheduler", "apart")
    graph, edges, cycles = (
        step.dependence_graph(),
        step.dependences(),
        step.regions.critical_path[0],
    )
    assert list(graph.edges.label) == [*map(str, edges.latency)]
    assert list(graph.edges.critical) == list(edges.critical)
    assert f"critical path of {cycles} cycles" in graph.title
    assert "FDIVSrr" in " ".join(step.schedule().query("critical").text)
    for ending, start in (("svg", b"<svg"), ("dot", b"digraph"), ("png", b"PNG"), ("pdf", b"PDF")):
        graph.save(tmp_path / f"graph.{ending}")
        assert start in (tmp_path / f"graph.{ending}").read_bytes()[:200]

    # At any other step, the view has the function's first scheduler.
    shown = answer(trace, "schedule", 0, "apart", None, 0, False)
    assert shown["step"] == step.number
    lines = {node.place % 2**20 for node in shown["picture"]["nodes"]}
    assert {19, 20, 21} <= lines
    regions = answer(trace, "schedule", None, "crowded", None, 0, True)["regions"]
    last_key = regions[-1]["keys"][0]
    assert (
        answer(trace, "schedule", None, "crowded", None, last_key, True)["region"]
        == len(regions) - 1
    )


def test_what_has_no_graph_says_why():
    trace = compiled(TRIPLES[0])
    step = step_on(trace, "machine-scheduler", "crowded")
    block = step.regions.block[0]
    assert step.schedule(block).equals(step.schedule(f"%{short_name(block)}"))
    for ask, words in [
        (lambda: step.schedule(99), "has no region 99"),
        (lambda: step.dependence_graph("nowhere"), f"one of these blocks: {block}"),
        (lambda: step_on(trace, "greedy", "crowded").regions, "greedy, is not a scheduler"),
        (step_on(trace, "post-RA-sched", "crowded").dependence_graph, "built no dependence graph"),
    ]:
        with pytest.raises(px.InputError, match=words):
            ask()
    assert step_on(trace, "post-RA-sched", "crowded").regions.empty


def test_a_saved_trace_a_log_and_mir_have_the_live_answers(tmp_path):
    live = compiled(TRIPLES[0])
    live.save(tmp_path / "run.pxtrace")
    options = [
        f"--target={TRIPLES[0]}",
        "-fno-discard-value-names",
        *for_clang(AFTER, MODULE_SCOPE),
    ]
    _, log = printed("clang-22", "-O2", "-c", "-o", tmp_path / "a.o", CROWDED, *options)
    step = step_on(live, "machine-scheduler", "crowded")
    for other in (
        px.read_trace(tmp_path / "run.pxtrace"),
        read(log, tmp_path),
        px.run(step.before, "machine-scheduler"),
    ):
        same = step_on(other, "machine-scheduler", "crowded")
        assert same.regions.drop(columns="block").equals(step.regions.drop(columns="block"))
        assert same.dependences().equals(step.dependences())
        assert list(same.edits.query("event == 'moved'").by) == list(
            step.edits.query("event == 'moved'").by
        )


def test_another_llvm_is_answered_only_where_ours_has_its_code(tmp_path):
    (tmp_path / "f.c").write_text(
        f"int same(int a, int b) {{ return a * b ^ a; }}\n{CROWDED.read_text()}"
    )
    command = f"{tool('clang-14')} -O2 --target={TRIPLES[0]} -c {tmp_path / 'f.c'}"
    trace = px.record(command, codegen=True)
    same = step_on(trace, "machine-scheduler", "same")
    check_schedule(same)
    assert "LLVM 22's view" in same.dependence_graph().title
    assert "LLVM 22's view" in same.regions.attrs["note"]
    with pytest.raises(px.RunError, match="changes from one release of LLVM to the next"):
        _ = step_on(trace, "machine-scheduler", "crowded").regions


def test_a_step_after_one_that_was_switched_off_is_still_watched():
    program = px.from_source(compiled(TRIPLES[0]).final.module)
    elimination = step_on(px.run(program, [], codegen=True), "machine-cse", "crowded")
    peephole = step_on(px.run(program, [], codegen=True), "peephole-opt", "crowded")
    trace = px.run(program, [], codegen=True, skip=[elimination.number, peephole.number])
    assert trace[peephole.number].edits.empty
    check_edits_account_for_the_code(step_on(trace, "greedy", "crowded"))


@pytest.mark.parametrize("triple", [*map(in_matrix, TRIPLES)])
def test_the_largest_functions_of_stb_image_are_explained(triple, tmp_path):
    path, include = source_of("stb", tmp_path)
    portable = px.load(path, args=[include, "-DSTBI_NO_SIMD"])
    trace = px.run(px.from_source(portable.ir), codegen=True, target=px.Target(triple))
    steps = trace.steps
    allocations = steps[(steps.name == "greedy") & steps.changed]
    for function in allocations.nlargest(3, "instructions_after").function:
        spills = trace[-1].after.spills(function)
        assert len(spills) > 0
        assert spills.weight.notna().all()
        assert not spills.reason.str.contains("not known").any()
    on_function = steps[(steps.function == function) & (steps.scope == "machine")]
    for number in on_function[on_function.changed].index:
        check_edits_account_for_the_code(trace[number])
    for number in on_function[on_function.name.isin(SCHEDULERS)].index:
        check_schedule(trace[number])
