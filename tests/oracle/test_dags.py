"""The inside of instruction selection: its phases, its single combines, and its graphs."""

import dataclasses
import pickle
import re

import numpy as np
import pytest
from dag_checks import (
    NODE,
    TARGETS,
    assembly_while_watching,
    check_accounts_for_instructions,
    check_numbers_are_steady,
    opcodes,
    phase,
    selections,
)
from logged import AFTER, BEFORE, MODULE_SCOPE, for_clang, printed, read
from oracles import CASES, case, tool
from real_code import source_of

import passexplorer as px
from passexplorer.analysis.key_steps import key_steps
from passexplorer.ir.tokens import KINDS, TokenKind, tokens_of
from passexplorer.probes.inside import selection
from passexplorer.runners.runner import RecordedRun


@pytest.fixture(scope="module")
def hosted():
    return px.record(f"{tool('clang-22')} -O2 -g -c {CASES / 'dags.c'}", codegen=True)


@pytest.fixture(scope="module")
def division():
    trace = px.run(case("isel.ll"), [], codegen=True, target=TARGETS["x86"])
    return selections(trace)["twice_chosen"].inside()


def test_a_division_goes_through_every_phase(division):
    assert list(division.steps["name"]) == [
        *("build", "combine", "legalize-types", "combine-after-types", "legalize-vectors"),
        *("legalize", "combine-after-legalize", "select", "schedule", "emit", "finish"),
    ]
    built = division[0].after
    assert re.search(r"  t\d+: i32 = udiv t\d+, Constant:i32<7>\n", built.text())
    assert opcodes(built).count("select") == 2
    combined = opcodes(phase(division, "combine").after)
    assert ("udiv" not in combined, combined.count("select"), "mul" in combined) == (True, 1, True)
    assert "i1 =" in built.text()
    assert "i1 =" not in phase(division, "legalize-types").after.text()
    assert "X86ISD::CMOV" in opcodes(phase(division, "legalize").after)
    assert {"CMOV32rr", "IMUL64rri32", "RET"} <= set(opcodes(phase(division, "select").after))
    assert not phase(division, "legalize-vectors").changed
    check_numbers_are_steady(division)


def test_single_combines_are_named_and_add_up_to_their_phase(division):
    combine = phase(division, "combine")
    combines = combine.inside()
    assert combines.initial.text() == combine.before.text()
    assert combines.final.text() == combine.after.text()
    assert all(step.changed for step in combines)
    check_numbers_are_steady(combines)
    [dividing] = [step for step in combines if any("udiv" in s for s in step.diff().removed)]
    assert (dividing.name, dividing.class_name) == ("visitUDIV", "DAGCombiner::visitUDIV")
    edits = dividing.edits
    assert set(edits.query("event == 'created'")["by"]) == {"TargetLowering::BuildUDIV"}
    [name] = re.findall(r"(t\d+): i32 = udiv", division[0].after.text())
    life = division.history(None, name)
    assert list(zip(life["name"], life["event"], strict=True)) == [
        ("build", "created"),
        ("combine", "deleted"),
    ]
    with pytest.raises(px.InputError, match="single combine, which has no smaller steps"):
        dividing.inside()
    with pytest.raises(px.InputError, match="Only the combiner's phases"):
        phase(division, "select").inside()


def test_a_targets_combine_has_its_own_name():
    program = px.from_source("define i32 @f(i32 %x) {\n  %r = mul i32 %x, 45\n  ret i32 %r\n}")
    inside = selections(px.run(program, [], codegen=True, target=TARGETS["x86"]))["f"].inside()
    combines = phase(inside, "combine-after-legalize").inside()
    [step] = [step for step in combines if any("MUL_IMM" in line for line in step.diff().added)]
    assert step.class_name == "combineMul"
    assert set(step.edits.query("event == 'created'")["by"]) == {"combineMul"}


def test_a_dag_that_is_too_large_is_not_split(monkeypatch):
    monkeypatch.setattr(selection, "MOST_NODES_TO_SPLIT", 5)
    inside = selections(px.run(case("isel.ll"), [], codegen=True))["twice_chosen"].inside()
    with pytest.raises(px.InputError, match="over 5 nodes"):
        inside[1].inside()
    assert "TargetLowering::BuildUDIV" in set(inside[1].edits["by"])


def test_graphs_tell_kinds_of_edge_and_mark_changes(division, tmp_path):
    graph = division[0].after.dag("twice_chosen")
    lines = [line.strip() for line in division[0].after.text().splitlines() if NODE.match(line)]
    assert list(graph.nodes["text"]) == lines
    returning = graph.edges[graph.edges["target"] == graph.nodes["name"].iloc[-1]]
    assert list(zip(returning["operand"], returning["kind"], strict=True)) == [
        (0, "chain"),
        (3, "glue"),
    ]
    assert all(word in graph.svg for word in ("data", "chain: comes after", "glue: comes right"))

    changes = phase(division, "combine").diff().dag()
    change_of = {text.split()[3]: change for _, text, change in changes.nodes.to_numpy()}
    assert [change_of[opcode] for opcode in ("udiv", "mul", "CopyToReg", "EntryToken")] == [
        *("deleted", "new", "changed", "same")
    ]
    assert set(changes.edges["change"]) == {"same", "new", "deleted"}
    for suffix, start in (("svg", b"<"), ("png", b"\x89PNG"), ("pdf", b"%PDF"), ("dot", b"digr")):
        changes.save(tmp_path / f"dag.{suffix}")
        assert (tmp_path / f"dag.{suffix}").read_bytes().startswith(start)
    assert division.initial.dag().nodes.empty
    assert "data:image/svg+xml" in division[1]._repr_html_()


@pytest.mark.parametrize("name", TARGETS)
def test_the_last_dags_account_for_the_instructions(name):
    target = TARGETS[name]
    arguments = [f"--target={target.triple}", "-fstack-protector-strong", "-g"]
    program = px.from_source(px.load(CASES / "dags.c", args=arguments).ir)
    trace = px.run(program, codegen=True)
    for step in selections(trace).values():
        check_numbers_are_steady(check_accounts_for_instructions(step))
    assert assembly_while_watching(trace) == trace.assembly


def test_nodes_that_the_selector_leaves_unused_are_not_scheduled():
    # AArch64 makes nodes on trial for an offset that fits in no instruction.
    ir = "define void @f(ptr %p) {\n%q = getelementptr i8, ptr %p, i64 18472\n"
    program = px.from_source(ir + "store i8 -1, ptr %q\nret void\n}")
    trace = px.run(program, [], codegen=True, target=TARGETS["aarch64"])
    inside = check_accounts_for_instructions(selections(trace)["f"])
    schedule = phase(inside, "schedule")
    assert ("add" in opcodes(schedule.before), "add" in opcodes(schedule.after)) == (True, False)


def test_slides_and_key_steps(division, tmp_path):
    def page_count(steps):
        division.to_pdf(tmp_path / "dags.pdf", steps=steps)
        return len(re.findall(rb"/Type /Page\b", (tmp_path / "dags.pdf").read_bytes()))

    # Step 4 changed nothing. The DAG before, each change and the result take a slide or more.
    assert page_count(division[3:6]) == page_count([3, 5]) > page_count([5]) >= 3
    phrases = {step.name: step.phrase for step in key_steps(division.recording, "twice_chosen")}
    assert phrases["build"] == "built 12 nodes"
    assert re.fullmatch(r"replaced .*udiv with .*mul.*", phrases["combine"])


def test_a_switch_becomes_several_dags(hosted):
    inside = check_accounts_for_instructions(selections(hosted)["choose"])
    dags = list(inside.steps.query("name == 'build'")["unit"])
    of_entry = [name for name in dags if name.endswith(".entry")]
    assert len(of_entry) >= 3
    built = [inside[n].after.dag() for n in inside.steps.query("name == 'build'").index]
    assert sum("br_jt" in " ".join(graph.nodes["text"]) for graph in built) == 1
    final = inside.final
    assert final.dag("choose", "bb.0").title == "DAG of bb.0.entry in choose"
    assert final.dag("choose", "%sw.bb").title.endswith(".sw.bb in choose")
    with pytest.raises(px.InputError, match=r"entry became several DAGs\. Name one .* bb\.0\."):
        final.dag("choose", "entry")
    with pytest.raises(px.InputError, match="No DAG of choose is for a block 'nowhere'"):
        final.dag("choose", "nowhere")


def test_nodes_have_their_source_lines(hosted):
    inside = selections(hosted)["sum"].inside()
    built = next(step for step in inside if any(" = mul " in line for line in step.diff().added))
    nodes = (
        node for block in built.after.state.listing(None).blocks for node in block.instructions
    )
    location = built.after.state.locations.of(
        next(node.text for node in nodes if " = mul " in node.text)
    )
    source = (CASES / "dags.c").read_text().splitlines()
    assert "x * x" in source[location.line - 1]
    assert (location.function, location.inlined_at.function) == ("square", "sum")
    assert "square(a[i])" in source[location.inlined_at.line - 1]
    # Both operands are one node, and each has its own edge.
    graph = built.after.dag()
    [name] = graph.nodes[graph.nodes["text"].str.contains(" = mul ")]["name"]
    edges = graph.edges[graph.edges["target"] == name]
    assert (list(edges["operand"]), edges["source"].nunique()) == ([0, 1], 1)


def test_every_kind_of_trace_has_the_same_dags(hosted, tmp_path):
    expected = selections(hosted)["sum"].inside()
    hosted.save(tmp_path / "whole.pxtrace")
    expected.save(tmp_path / "inside.pxtrace")
    options = for_clang(BEFORE, AFTER, MODULE_SCOPE, "-filter-print-funcs=sum")
    arguments = ["-O2", "-fno-discard-value-names", "-S", "-o", "-", CASES / "dags.c", *options]
    log = read(printed("clang-22", *arguments)[1], tmp_path)
    for inside in (
        selections(px.read_trace(tmp_path / "whole.pxtrace"))["sum"].inside(),
        selections(log)["sum"].inside(),
        px.read_trace(tmp_path / "inside.pxtrace"),
        pickle.loads(pickle.dumps(expected)),
    ):
        # A log spells the machine instructions under the nodes in its own way.
        assert inside[-3].after.dag().dot == expected[-3].after.dag().dot
        assert opcodes(inside.final) == opcodes(expected.final)
        assert inside[1].diff().dag().dot == expected[1].diff().dag().dot
        assert inside[1].inside().steps["name"].equals(expected[1].inside().steps["name"])


def test_rustc(tmp_path):
    source = "#![no_std]\n#[no_mangle] pub fn tenth(x: u32) -> u32 { x / 10 }\n"
    (tmp_path / "f.rs").write_text(source)
    command = f"{tool('rustc')} -O --crate-type=lib --emit=obj f.rs"
    step = selections(px.record(command, cwd=tmp_path, codegen=True))["tenth"]
    assert "visitUDIV" in set(check_accounts_for_instructions(step)[1].inside().steps["name"])


def test_another_llvm_is_answered_only_if_ours_selects_the_same(tmp_path):
    (tmp_path / "f.c").write_text(
        "int same(int a, int b) { return a ^ b; }\nunsigned part(unsigned x) { return x / 14; }\n"
    )
    steps = selections(px.record(f"{tool('clang-14')} -O2 -c f.c", cwd=tmp_path, codegen=True))
    inside = check_accounts_for_instructions(steps["same"])
    assert any("LLVM 22's view" in hint for hint in inside.hints)
    with pytest.raises(px.RunError, match="Only the built-in LLVM 22 can be watched"):
        steps["part"].inside()


def test_fast_isel_and_global_isel_are_told_apart():
    unoptimised = px.Codegen(level=0)
    program = px.from_source(px.load(CASES / "dags.c").ir)
    trace = px.run(program, [], codegen=unoptimised, target=TARGETS["x86"])
    with pytest.raises(px.InputError, match="FastISel selected all of tenth"):
        selections(trace)["tenth"].inside()
    inside = check_accounts_for_instructions(selections(trace)["choose"], uses_fast_isel=True)
    assert any(hint.startswith("FastISel selected") for hint in inside.hints)

    program = case("isel.ll")
    trace = px.run(program, [], codegen=unoptimised, target=TARGETS["aarch64"])
    with pytest.raises(px.InputError, match="GlobalISel had selected"):
        selections(trace)["twice_chosen"].inside()
    with pytest.raises(px.InputError, match="a part of GlobalISel, which builds no DAG"):
        phase(trace, "irtranslator").inside()
    # The setting that those messages name does bring DAGs.
    with_dags = px.Codegen(level=0, instruction_selector="dag")
    trace = px.run(program, [], codegen=with_dags, target=TARGETS["aarch64"])
    check_accounts_for_instructions(selections(trace)["twice_chosen"])


def test_a_function_that_global_isel_gives_up_on_has_dags(tmp_path):
    vector = "<vscale x 4 x i32>"
    ir = f"""define i32 @f(ptr %p, i32 %x) {{
      %y = add i32 %x, 1
      %a = load {vector}, ptr %p
      %b = add {vector} %a, %a
      store {vector} %b, ptr %p
      ret i32 %y
    }}"""
    target = px.Target("aarch64-linux-gnu", cpu="generic", features="+sve")
    trace = px.run(px.from_source(ir), [], codegen=px.Codegen(level=0), target=target)
    assert "ADD_ZZZ_S" in opcodes(selections(trace)["f"].inside().final)
    # The abandoned code is deleted by the pass that really deletes it, and not by the selector.
    reset = phase(trace, "resetmachinefunction")
    assert reset.changed
    assert any("G_ADD" in line for line in reset.diff().removed)
    assert set(reset.diff().cfg().nodes["change"]) == {"deleted"}
    assert "bb." not in selections(trace)["f"].before.text("f")
    assert list(reset.edits["event"]) == ["deleted"] * 4
    trace.to_pdf(tmp_path / "steps.pdf", "f", [reset, selections(trace)["f"]], names_only=True)
    assert (tmp_path / "steps.pdf").read_bytes().startswith(b"%PDF")


def test_a_lowering_is_named_for_the_function_that_made_its_node():
    ir = """define <8 x i32> @f(<8 x i32> %a, <8 x i32> %b) {
      %c = shufflevector <8 x i32> %a, <8 x i32> %b,
             <8 x i32> <i32 1, i32 0, i32 9, i32 8, i32 3, i32 3, i32 12, i32 4>
      ret <8 x i32> %c
    }"""
    target = px.Target("x86_64-linux-gnu", cpu="haswell")
    trace = px.run(px.from_source(ir), [], codegen=True, target=target)
    combines = phase(selections(trace)["f"].inside(), "combine-after-legalize").inside()
    assert "X86TargetLowering::LowerConstantPool" in set(combines.steps["class_name"])
    assert "rewrite" not in set(combines.steps["name"])


def test_inline_assembly_keeps_its_text_and_its_line():
    comment = "# it's !dbg !1, debug-location !2 and !3"
    source = f'int f(int x) {{\n  x *= 5;\n  __asm__("{comment}" : "+r"(x));\n  return x;\n}}'
    trace = px.run(px.from_source(source, "c"), codegen=True, target=TARGETS["x86"])
    step = selections(trace)["f"]
    [line] = re.findall(r".* = inlineasm .*", step.inside().final.text())
    assert f"TargetExternalSymbol:i64'{comment}', MDNode" in line
    assert (len(comment) + 2) * KINDS + TokenKind.STRING in tokens_of(line)
    instructions = step.after.instructions("f").query("opcode == 'INLINEASM'")
    assert list(instructions["line"]) == [3]


@pytest.mark.matrix
@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "armv7a-linux-gnueabihf", "wasm32"])
def test_exceptions_atomics_and_varargs(triple, tmp_path):
    (tmp_path / "f.cpp").write_text(
        "void raise(int, ...);\n"
        "int f(int *p) { try { raise(1, 2.5); } catch (int e) { return e; }\n"
        "  return __atomic_fetch_add(p, 3, __ATOMIC_SEQ_CST); }"
    )
    command = f"{tool('clang-22')} -O2 --target={triple} -c f.cpp"
    trace = px.record(command, cwd=tmp_path, codegen=True)
    [number] = trace.steps.query("class_name.str.contains('Instruction Selection')").index
    check_numbers_are_steady(check_accounts_for_instructions(trace[number]))


def test_through_a_link(tmp_path):
    (tmp_path / "main.c").write_text("unsigned f(unsigned); int main(int n) { return f(n); }")
    (tmp_path / "f.c").write_text("unsigned f(unsigned x) { return x / 10; }")
    command = f"{tool('clang-22')} -O2 -w -flto=thin -fuse-ld=lld main.c f.c"
    trace = px.record(command, cwd=tmp_path, file="main.c", codegen=True)
    assert "udiv" in opcodes(check_accounts_for_instructions(selections(trace)["main"])[0].after)


def test_what_a_dag_cannot_answer_is_refused(hosted, division):
    step = selections(hosted)["sum"]
    with pytest.raises(px.InputError, match=rf"trace\[{step.number}\]\.inside\(\)"):
        step.after.dag("sum")
    with pytest.raises(px.InputError, match="codegen=True"):
        px.run(case("isel.ll"), []).final.dag()
    final = division.final
    questions = [final.cfg, final.loops, final.callgraph, final.function, final.facts, final.spills]
    for question in [*questions, final.live_intervals, lambda: final.module]:
        with pytest.raises(px.InputError, match="there are only DAGs"):
            question()
    with pytest.raises(px.InputError, match="no blocks at this point"):
        division.initial.cfg()
    with pytest.raises(px.InputError, match="there are only DAGs"):
        final.alias(None, "t2", "t4")
    with pytest.raises(px.InputError, match="holds DAGs, which cannot be compared"):
        px.compare(division, hosted)
    # The last step lists the copies of the arguments, which have such registers.
    with pytest.raises(px.InputError, match="No instruction of twice_chosen is called '%0'"):
        division.history(None, "%0")


def test_damaged_dags_are_refused(division):
    run = division.recording
    document = run.data.document_bytes.tobytes()
    for old, new in ((b'"steps":[[0,', b'"steps":[[7,'), (b'"opening":[]', b'"opening":42')):
        damaged = np.frombuffer(document.replace(old, new), np.uint8)
        data = dataclasses.replace(run.data, document_bytes=damaged)
        with pytest.raises(px.InputError, match="damaged: its DAGs cannot be read"):
            px.Trace(RecordedRun(data, run.runner)).final.dag()


@pytest.mark.matrix
@pytest.mark.parametrize("name", TARGETS)
def test_stb_image(name, tmp_path):
    path, include = source_of("stb", tmp_path)
    # Only x86 can have the intrinsics of the machine whose headers these are.
    arguments = [include] if name == "x86" else [include, "-DSTBI_NO_SIMD"]
    program = px.from_source(px.load(path, args=arguments).ir)
    trace = px.run(program, codegen=True, target=TARGETS[name])
    assert assembly_while_watching(trace) == trace.assembly
    for step in selections(trace).values():
        inside = check_accounts_for_instructions(step)
        combines = inside.steps.query("class_name == 'DAGCombiner' and changed")
        if len(combines):
            growth = combines["instructions_after"] - combines["instructions_before"]
            check_numbers_are_steady(inside[growth.abs().idxmax()].inside())
