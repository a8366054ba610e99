"""Where px.compare says that two runs part, held against each compiler's own opt and llc."""

import functools
import re
import subprocess
from collections import Counter

import pytest
from compilers import output_of
from matrix import in_matrix, in_matrix_except
from oracles import CASES, tool
from real_code import source_of

import passexplorer as px
from passexplorer.viewer.answers import Answers

PARTING = CASES / "parting.c"
VERSIONS = CASES / "versions.c"


@functools.cache
def recorded(major, *arguments):
    return px.record([tool(f"clang-{major}"), "-O2", "-c", *arguments], codegen=True)


def names_of(steps):
    return [step and step.name for step in steps]


def own_dumps(major, arguments, step, function):
    """A function before and after a step, as the opt or llc of that step's release prints it."""
    steps = recorded(major, *arguments).steps
    is_in_back_end = step.number >= steps.index[steps["name"] == "pre-isel-intrinsic-lowering"][0]
    clang = [tool(f"clang-{major}"), "-O2", *arguments, "-S", "-emit-llvm", "-o-"]
    suffix = "" if major == 22 else f"-{major}"
    if is_in_back_end:
        module = output_of(*clang)
        command = [tool(f"llc{suffix}"), "-O2", "-relocation-model=pic", "-o", "-"]
    else:
        module = output_of(*clang, "-Xclang", "-disable-llvm-passes")
        command = [tool(f"opt{suffix}"), "-passes=default<O2>", "-disable-output"]
    name = step.name
    if major < 22:
        name = name.replace("-leas", "-LEAs")
    command += [f"-print-{when}={name}" for when in ("before", "after")]
    command.append(f"-filter-print-funcs={function}")
    if step.scope == "loop":
        command.append("-print-module-scope")
    done = subprocess.run(command, input=module, capture_output=True, text=True, check=True)
    dumps = re.split(r"(?m)^[;#]? ?\*\*\* IR Dump (Before|After) .*", done.stderr)
    texts = {"Before": [], "After": []}
    for when, text in zip(dumps[1::2], dumps[2::2], strict=True):
        definition = re.search(rf"(?ms)^define [^\n]*@{function}\(.*?^}}", text)
        texts[when].append(definition[0] if definition and step.scope == "loop" else text)
    earlier = steps.loc[: step.number - 1].query("name == @step.name")
    count = (earlier["function"].isna() | (earlier["function"] == function)).sum()
    return texts["Before"][count], texts["After"][count]


def gist(line):
    """An instruction's opcode and its numbers, which is all that two printouts must share."""
    line = re.split(r", !|, debug-location| :: |, align | #\d", line)[0]
    words = re.sub(r"[%@$][-\w.]+(:\w+)?|\(tied-def \d\)", "", line.rpartition(" = ")[2]).split()
    opcodes = [word for word in words if re.fullmatch(r"[A-Z]\w+", word)] or words
    opcode = next((word for word in opcodes if word != "tail"), "")
    return opcode, *re.findall(r"(?<= )-?\d+\b(?! x)|\b[su][lg][te]\b", " ".join(words))


def gists(text):
    return Counter(gist(line) for line in text.split("\n") if re.match(r" +[%$a-zA-Z]", line))


def assert_confirmed(majors, arguments, function):
    """Each side's own tool prints the named lines after the named step, which treats them unlike.

    Returns whether there was such a difference to confirm.
    """
    comparison = px.compare(*(recorded(major, *arguments) for major in majors), function=function)
    steps = comparison.first_divergence
    if steps is None or steps == (None, None):
        return False
    rows = comparison.differences.query("fate == 'lasts'")
    for column, step in zip(("step_a", "step_b"), steps, strict=True):
        if step:
            rows = rows[rows[column].fillna(-1) == step.number]
    changes = []
    for major, step, lines in zip(majors, steps, (rows["a"], rows["b"]), strict=True):
        if step is None:
            changes.append(None)
            continue
        before, after = own_dumps(major, arguments, step, function)
        named = [line for line in "\n".join(lines).split("\n") if line and line[-1] not in ":]"]
        assert {gist(line) for line in named} <= gists(after).keys(), (function, step)
        assert (before.strip() != after.strip()) >= step.changed or "isel" in step.name
        changes.append((gists(after) - gists(before), gists(before) - gists(after), named))
    assert changes[0] != changes[1], (function, steps)
    return True


def test_the_real_change_is_named_and_marked_and_nothing_else():
    old, new = recorded(14, VERSIONS), recorded(22, VERSIONS)
    comparison = px.compare(old, new, function="scale")
    assert names_of(comparison.first_divergence) == ["instcombine", "instcombine"]
    assert px.compare(old, new).first_divergence == comparison.first_divergence
    assert comparison.diff.removed == ["  %div = sdiv i32 %add, 4"]
    assert comparison.diff.added == ["  %div = ashr exact i32 %add, 2"]
    assert comparison.diff_after().text.count("\n+  ") == 1
    code = comparison.steps.dropna(subset="code").groupby("name")["code"].first()
    assert (code["sroa"], code["instcombine"]) == ("same", "parts")
    assert not comparison.diff_after(next(step for step in old if step.name == "sroa"))
    assert "ashr exact" in comparison._repr_html_()
    assert assert_confirmed((14, 22), (VERSIONS,), "scale")


def test_each_function_is_the_same_heals_or_differs():
    comparison = px.compare(recorded(14, PARTING), recorded(22, PARTING))
    functions = comparison.functions.set_index("function")
    assert list(functions.loc[["pick", "pack", "sum"], "result"]) == ["heals", "same", "differs"]
    [healed] = comparison.differences.query("function == 'pick'").itertuples()
    assert (healed.name, healed.fate) == ("ipsccp", "heals")
    assert healed.ended_by == "correlated-propagation"
    assert " sext " in healed.a
    assert " zext " in healed.b
    # A flag that LLVM 14 lacks is no difference, and is not hidden either.
    pack = px.compare(comparison.a, comparison.b, function="pack")
    assert pack.first_divergence is None
    assert "only b has disjoint" in pack.summary
    assert list(pack.annotations.query("annotation == 'disjoint'")["only_b"]) == [1]
    assert "--- @pick" not in comparison.diff.text
    assert "first lasting difference" in comparison._repr_html_()


def test_a_difference_in_instruction_selection():
    old, new = recorded(19, PARTING), recorded(22, PARTING)
    comparison = px.compare(old, new, function="sum")
    assert names_of(comparison.first_divergence) == ["x86-isel", "x86-isel"]
    assert not comparison.diff
    assert any("JCC_1" in line for line in comparison.diff_after().added)
    assert comparison.cause.stage == "back end"
    assert comparison.cause.lines["front end"] == 0


PAIRS = [(14, 16), (14, 19), (14, 22), (16, 19), (16, 22), (19, 22)]


@pytest.mark.parametrize("majors", in_matrix_except(PAIRS, [(14, 22), (19, 22)]), ids=str)
def test_each_divergence_is_confirmed_by_the_compilers_own_tools(majors):
    functions = recorded(22, PARTING).final.functions
    assert sum(assert_confirmed(majors, (PARTING,), function) for function in functions)


@pytest.mark.parametrize("majors", [in_matrix(pair) for pair in ((14, 22), (16, 19))], ids=str)
def test_the_divergences_of_a_real_library_are_confirmed(majors, tmp_path):
    arguments = (*source_of("rects", tmp_path), "-idirafter/usr/include")
    functions = recorded(majors[1], *arguments).final.functions
    assert sum(assert_confirmed(majors, arguments, function) for function in functions) > 1


@pytest.mark.parametrize(("function", "name"), [("bound", "licm"), ("length", "loop-idiom")])
def test_a_divergence_at_a_loop_pass_is_confirmed(function, name):
    path = CASES / "parting_loops.c"
    comparison = px.compare(recorded(14, path), recorded(22, path), function=function)
    assert names_of(comparison.first_divergence) == [name, name]
    assert assert_confirmed((14, 22), (path,), function)


def test_an_early_difference_heals_although_a_later_one_has_begun():
    source = (
        "define i32 @f(ptr %p, i32 %x, i32 %y) {\n"
        "  %times = mul i32 %x, 8\n  store i32 %times, ptr %p\n"
        "  %dead = add i32 %y, 1\n  %zero = sub i32 %y, %y\n  ret i32 %zero\n}"
    )
    program = px.from_source(source, "llvm")
    comparison = px.compare(
        px.run(program, "dce,instsimplify,adce"), px.run(program, "adce"), function="f"
    )
    assert comparison.differences[["name", "fate"]].to_numpy().tolist() == [
        ["dce", "heals"],
        ["instsimplify", "lasts"],
    ]
    assert names_of(comparison.first_divergence) == ["instsimplify", None]
    # With no function, two runs of one input still give their first difference of any kind.
    whole = px.compare(comparison.a, comparison.b)
    assert names_of(whole.first_divergence) == ["dce", None]
    assert (
        "first differs at dce on f. The first lasting difference in f is at instsimplify"
        in whole.summary
    )


def test_a_flag_is_named_only_if_nothing_more_serious_lasts():
    def compared(body):
        runs = (
            px.run(px.from_source(f"int f(int x) {{ return {body}; }}", "c", args=args))
            for args in ([], ["-fwrapv"])
        )
        return px.compare(*runs, function="f")

    only_flags = compared("x + 1")
    assert only_flags.first_divergence == (None, None)
    assert list(only_flags.differences["kind"]) == ["flags"]
    folded = compared("x + 1 > x")
    assert folded.first_divergence[0].name == "early-cse"
    assert "a difference in flags begins in the input" in folded.summary
    assert folded.cause.stage == "front end"


def test_why_one_function_is_vectorised_and_its_twin_is_not():
    trace = recorded(22, PARTING)
    comparison = px.compare(trace, trace, function=("sum", "sum_floats"))
    assert [(step.name, step.function, step.changed) for step in comparison.first_divergence] == [
        ("loop-vectorize", "sum", True),
        ("loop-vectorize", "sum_floats", False),
    ]
    messages = comparison.remarks.query("name == 'loop-vectorize'").groupby("side")["message"].sum()
    assert "vectorized loop" in messages["a"]
    assert "cannot prove it is safe to reorder floating-point operations" in messages["b"]
    assert "reorder floating-point" in comparison._repr_html_()
    assert any("<4 x i32>" in line for line in comparison.diff_after().removed)
    assert "vector.body" in comparison.diff.cfg().dot
    assert comparison.cause.stage == "source"
    explorer = px.Explorer(comparison)
    assert (explorer.function, explorer.step) == (
        "sum_floats",
        comparison.first_divergence[1].number,
    )


def test_what_only_follows_from_the_sources_of_twins_is_not_named():
    loop = "int {}(int *a, int n) {{ int s = 0; for (int i = 0; {}; i++) s += a[i]; return s; }}\n"
    source = loop.format("all", "i < n") + loop.format("until_zero", "i < n && a[i]")
    trace = px.run(px.from_source(source, "c"))
    comparison = px.compare(trace, trace, function=("all", "until_zero"))
    assert names_of(comparison.first_divergence) == ["loop-vectorize", "loop-vectorize"]
    assert list(comparison.differences["name"]) == ["input", "loop-vectorize"]
    assert "!llvm.loop" not in comparison.summary


def test_inline_assembly_and_caught_types_do_not_heal_in_machine_code():
    source = """
    extern "C" {
    void may_throw();
    int ints() { try { may_throw(); } catch (int) { return 1; } return 0; }
    int more_ints() { try { may_throw(); } catch (int) { return 1; } return 0; }
    int longs() { try { may_throw(); } catch (long) { return 1; } return 0; }
    int int_first() {
      try { may_throw(); } catch (int) { return 1; }
      try { may_throw(); } catch (long) { return 2; }
      return 0;
    }
    int long_first() {
      try { may_throw(); } catch (long) { return 1; }
      try { may_throw(); } catch (int) { return 2; }
      return 0;
    }
    void halts() { asm volatile("nop; hlt"); }
    void pauses() { asm volatile("nop; pause"); }
    }"""
    trace = px.run(px.from_source(source, "c++"), codegen=True)
    catches = px.compare(trace, trace, function=("ints", "longs"))
    assert catches.first_divergence == (None, None)
    assert "catch different types" in catches.summary
    assert px.compare(trace, trace, function=("ints", "more_ints")).first_divergence is None
    swapped = px.compare(trace, trace, function=("int_first", "long_first"))
    assert swapped.first_divergence == (None, None)
    assert px.compare(trace, trace, function=("halts", "pauses")).first_divergence == (None, None)


def test_a_callee_that_parted_before_it_was_inlined():
    source = (
        "define internal i32 @inner(i32 %x) {\n  %y = mul i32 %x, 8\n  ret i32 %y\n}\n"
        "define i32 @outer(i32 %x) {\n  %y = call i32 @inner(i32 %x)\n  ret i32 %y\n}"
    )
    program = px.from_source(source, "llvm")
    a, b = (px.run(program, f"function({name}),cgscc(inline)") for name in ("dce", "instcombine"))
    comparison = px.compare(a, b, function="outer")
    assert names_of(comparison.first_divergence) == ["inline", "inline"]
    assert "It inlines code that already differs: inner (at instcombine)" in comparison.summary
    assert comparison.cause.stage == "optimiser"
    assert "Both runs delete" in px.compare(a, b, function="inner").summary


def test_two_levels_part_at_the_vectoriser():
    low = px.record([tool("clang-22"), "-O1", "-c", PARTING], codegen=True)
    comparison = px.compare(low, recorded(22, PARTING), function="sum")
    assert names_of(comparison.first_divergence) == ["loop-vectorize", "loop-vectorize"]
    # At O1, the front end also marks each loop as one not to unroll.
    assert comparison.cause.lines["optimiser"] > comparison.cause.lines["front end"] > 0
    assert comparison.cause.stage == "optimiser"


def test_the_cause_comes_from_the_compiler_that_can_read_the_others_ir(tmp_path):
    old, new = recorded(14, VERSIONS), recorded(22, VERSIONS)
    cause = px.compare(new, old, function="scale").cause
    assert (cause.stage, cause.lines["front end"], cause.lines["optimiser"]) == ("optimiser", 0, 2)
    assert "The IR of b (clang 14" in cause.reason
    between_logs = px.compare(old, recorded(19, VERSIONS), function="scale").cause
    assert (between_logs.stage, between_logs.lines["front end"]) == ("optimiser", 0)

    for name, trace in (("old", old), ("new", new)):
        trace.save(tmp_path / f"{name}.pxtrace")
    saved_old, saved_new = (px.read_trace(tmp_path / f"{name}.pxtrace") for name in ("old", "new"))
    assert px.compare(saved_old, new, function="scale").cause.stage == "optimiser"
    comparison = px.compare(old, saved_new, function="scale")
    assert names_of(comparison.first_divergence) == ["instcombine", "instcombine"]
    assert comparison.cause.stage is None
    assert "cannot run clang 22" in comparison.cause.reason
    assert re.search(r"clang 14\S* cannot read it: line \d+", comparison.cause.reason)


def test_logs_and_failed_runs(tmp_path):
    logs = []
    for major in (14, 22):
        command = [
            tool(f"clang-{major}"),
            "-O2",
            "-S",
            "-o-",
            "-mllvm",
            "-print-after-all",
            VERSIONS,
        ]
        logs.append(tmp_path / f"{major}.log")
        logs[-1].write_bytes(subprocess.run(command, capture_output=True, check=True).stderr)
    comparison = px.compare(*map(px.read_log, logs), function="scale")
    assert names_of(comparison.first_divergence) == ["instcombine", "instcombine"]
    assert comparison.cause.stage is None
    with pytest.raises(px.InputError, match="A log has no remarks"):
        _ = comparison.remarks
    with pytest.raises(px.RunError) as crash:
        px.run(px.example("licm"), "mem2reg,trigger-crash-function")
    finished = px.run(px.example("licm"), "mem2reg,loop-rotate")
    comparison = px.compare(finished, crash.value.trace, function="hoist")
    assert "The run of b failed" in comparison.summary
    with pytest.raises(px.InputError, match="Did you mean 'hoist'"):
        px.compare(finished, finished, function="hoits")
    with pytest.raises(px.InputError, match="two as in"):
        px.compare(finished, finished, function=("hoist",))


def test_rust_at_two_levels(tmp_path):
    path = tmp_path / "sums.rs"
    path.write_text(
        "#[inline(never)]\n"
        "pub fn total(v: &[u32; 64]) -> u32 {\n"
        "    let (mut s, mut i) = (0u32, 0);\n"
        "    while i < 64 { s ^= v[i]; i += 1; }\n"
        "    s\n"
        "}\n"
    )
    low, high = (
        px.record([tool("rustc"), f"-Copt-level={level}", "--crate-type=lib", path])
        for level in (1, 3)
    )
    comparison = px.compare(low, high, function="total")
    assert any("x i32>" in line for line in comparison.diff.added)
    assert comparison.first_divergence[1].changed
    assert comparison.cause.stage == "optimiser"


def test_a_viewer_on_its_own_compares_two_functions():
    answers = Answers(recorded(22, PARTING).recording)
    subject = "sum", "same", "sum_floats"
    report = answers.answer(["parting", *subject])["value"]
    assert report["points"][report["firstPoint"]].name == "loop-vectorize"
    diff = answers.answer(["parting_diff", *subject, report["firstPoint"]])["value"]
    added = [row.line for row in diff["sections"][0]["rows"] if row.tag == "+"]
    assert any("<4 x i32>" in line.text and line.place for line in added)
    assert "no earlier run" in answers.answer(["parting", "sum", "earlier", None])["error"]


@pytest.mark.matrix
def test_an_older_rustc_gives_its_ir_to_ours(tmp_path):
    path = tmp_path / "sums.rs"
    path.write_text("#[inline(never)]\npub fn total(v: &[u32]) -> u32 { v.iter().sum() }\n")
    old, new = (
        px.record([rustc, "-O", "--crate-type=lib", "-Ccodegen-units=1", path])
        for rustc in (f"{tool('older-rust')}/rustc", tool("rustc"))
    )
    comparison = px.compare(old, new, function="total")
    assert comparison.first_divergence is not None
    assert comparison.cause.stage in ("front end", "optimiser"), comparison.cause.reason
