"""Logs that leave passes out, or that several threads printed. No pass gets another's work."""

import functools
import re

import pytest
from logged import AFTER, BEFORE, CHANGED, MODULE_SCOPE, answer, for_clang, printed, read
from oracles import CASES

import passexplorer as px

SOURCE = CASES / "size-and-sum.c"
QUIET = f"{CHANGED}=quiet"


@functools.cache
def log_of(major, *options, source=SOURCE):
    words = ("-O2", "-S", "-o", "-", source, *for_clang(*options))
    return printed(f"clang-{major}", *words)[1]


@functools.cache
def unoptimised():
    words = ("-O2", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-", SOURCE)
    return printed("clang-22", *words)[0]


def changes_in(trace):
    return [(step.name, step.function) for step in trace if step.changed]


def first_to_add(trace, text):
    return trace.find(text)["name"][0]


@pytest.mark.parametrize("major", [14, 22])
@pytest.mark.parametrize(
    ("options", "author"),
    [
        (["-print-after=instcombine"], "(passes up to instcombine)"),
        (["-print-after=instcombine", MODULE_SCOPE], "(passes up to instcombine)"),
        (["-print-after=sroa,instcombine,licm"], "(passes up to instcombine)"),
        (["-print-after=gvn,loop-vectorize"], "(passes up to loop-vectorize)"),
        (["-print-after=globalopt,globaldce"], "(passes up to globaldce)"),
        (["-print-before=instcombine"], "(passes from instcombine on)"),
        (["-print-before=instcombine", "-print-after=instcombine"], "(between steps)"),
        (["-print-before=loop-vectorize", "-print-after=loop-vectorize"], "loop-vectorize"),
        (["-print-before=gvn", "-print-after=slp-vectorizer"], "(passes up to slp-vectorizer)"),
        ([CHANGED, "-filter-passes={instcombine}"], "(passes up to instcombine)"),
        ([QUIET, "-filter-passes={instcombine}"], "(passes up to instcombine)"),
        ([QUIET], "loop-vectorize"),
        ([BEFORE], "loop-vectorize"),
    ],
    ids=str,
)
def test_who_adds_the_vector_code(major, options, author, tmp_path):
    spelling = "InstCombinePass" if major == 14 else "instcombine"
    options = [option.format(instcombine=spelling) for option in options]
    trace = read(log_of(major, *options), tmp_path)
    assert first_to_add(trace, "<4 x i32>") == author
    assert "then it failed" not in repr(trace)
    assert "is filtered" not in " ".join(trace.hints)


def test_one_function_with_each_chosen_pass_once(tmp_path):
    log = log_of(22, "-print-after=gvn,loop-vectorize", "-filter-print-funcs=sum")
    assert changes_in(read(log, tmp_path)) == [("(passes up to loop-vectorize)", "sum")]


def test_chosen_machine_passes(tmp_path):
    trace = read(log_of(22, "-print-after=finalize-isel,prologepilog"), tmp_path)
    assert {name for name, _ in changes_in(trace)} == {"(passes up to prologepilog)"}


def test_a_filter_that_hides_nothing_between_two_passes(tmp_path):
    log = log_of(22, CHANGED, "-filter-passes=simplifycfg,sroa")
    assert changes_in(read(log, tmp_path))[:2] == [
        ("(passes up to simplifycfg)", "sum"),
        ("sroa", "sum"),
    ]


def test_passes_chosen_by_number(tmp_path):
    words = ("-passes=simplifycfg,sroa,instcombine", "-filter-print-funcs=sum", "-disable-output")
    log = printed("opt", *words, "-print-after-pass-number=1,3", given=unoptimised())[1]
    assert changes_in(read(log, tmp_path)) == [("(passes up to instcombine)", "sum")]


@pytest.mark.parametrize(
    "passes", ["sroa,instcombine", "mem2reg,gvn", "sroa,loop-rotate,instcombine,simplifycfg"]
)
def test_a_short_pipeline_keeps_its_names(passes, tmp_path):
    log = printed("opt", f"-passes={passes}", "-disable-output", AFTER, given=unoptimised())[1]
    assert changes_in(read(log, tmp_path))[-1] == (passes.rpartition(",")[2], "sum")


def test_every_pass_settles_a_log_that_may_be_either(tmp_path):
    words = ("-passes=sroa,loop-rotate,gvn", "-print-after=sroa,gvn", "-disable-output")
    trace = read(printed("opt", *words, given=unoptimised())[1], tmp_path)
    assert "every_pass=False" in " ".join(trace.hints)
    trace = px.read_log(tmp_path / "run.log", every_pass=False)
    assert changes_in(trace) == [("(passes up to gvn)", "sum")]
    read(log_of(22, "-print-after=instcombine"), tmp_path)
    assert set(px.read_log(tmp_path / "run.log", every_pass=True).steps["name"]) == {"instcombine"}
    with pytest.raises(px.InputError, match="every_pass is True, False or None"):
        px.read_log(tmp_path / "run.log", every_pass="yes")


@pytest.mark.parametrize("major", [14, 22])
@pytest.mark.parametrize("scope", [(), (MODULE_SCOPE,)], ids=str)
def test_a_quiet_log_has_the_changes_of_a_full_one(major, scope, tmp_path):
    full, quiet = (read(log_of(major, option, *scope), tmp_path) for option in (CHANGED, QUIET))
    assert changes_in(quiet) == changes_in(full)
    [in_full, in_quiet] = (
        next(step for step in trace if step.name == "globalopt").diff("size").added
        for trace in (full, quiet)
    )
    assert in_quiet == in_full
    assert "local_unnamed_addr" in in_quiet[0]
    assert "is filtered" not in " ".join(quiet.hints)


def test_a_function_pass_may_annotate_its_result(tmp_path):
    given = "int f(int x) { return x * 8; } int g(int y) { return f(y) + 1; }"
    words = ("-O2", "-S", "-emit-llvm", "-xc++", "-", "-o", "-", *for_clang(QUIET))
    trace = read(printed("clang-22", *words, given=given)[1], tmp_path)
    assert ("correlated-propagation", "_Z1gi") in changes_in(trace)


def test_a_quiet_log_that_is_filtered(tmp_path):
    options = QUIET, MODULE_SCOPE, "-filter-print-funcs=total"
    trace = read(log_of(22, *options, source=CASES / "logged.c"), tmp_path)
    assert "is filtered" in " ".join(trace.hints)
    removals = trace.find("alloca").query("function == 'forward' and event == 'disappeared'")
    assert set(removals["name"]) == {"(between steps)"}


def test_the_step_after_a_damaged_dump_is_named_for_both(tmp_path):
    log = log_of(22, AFTER)
    start = log.index("\n}", log.index("After LoopVectorizePass on sum"))
    trace = read(log[:start] + log[start + 2 :], tmp_path)
    assert first_to_add(trace, "<4 x i32>").startswith("(passes up to ")


def test_loops_alone_are_refused_with_the_option_that_is_missing(tmp_path):
    with pytest.raises(px.InputError, match=r"only dumps of loops.*-print-loop-func-scope"):
        read(log_of(22, "-print-after=licm"), tmp_path)


@pytest.mark.parametrize("option", [AFTER, CHANGED])
@pytest.mark.parametrize("turn", [7, 300])
@pytest.mark.parametrize("piece", [r"\S+|\s+", r".*\n"], ids=["words", "lines"])
def test_interleaved_threads_are_refused_as_that(option, turn, piece, tmp_path):
    """Two real logs, of which each prints some pieces in its turn."""
    logs = log_of(22, option), log_of(22, option, source=CASES / "logged.c")
    threads = [re.findall(piece, log[:100_000]) for log in logs]
    turn = min(turn, len(threads[0]) // 4)
    starts = range(0, max(map(len, threads)), turn)
    mixed = "".join("".join(pieces[at : at + turn]) for at in starts for pieces in threads)
    with pytest.raises(px.InputError, match=r"interleaved.*-Ccodegen-units=1"):
        read(mixed, tmp_path)


@pytest.mark.parametrize(
    "major", [14, *(pytest.param(n, marks=pytest.mark.matrix) for n in (16, 19))]
)
def test_each_target_has_its_own_selector(major, tmp_path):
    selectors = {"arm": "arm", "aarch64": "aarch64", "ppc64": "ppc", "wasm32": "wasm"}
    selectors |= {"riscv64": "riscv", "mips": "mips", "m68k": "m68k", "x86-64": "x86"}
    for target, prefix in selectors.items():
        words = (f"-march={target}", "-O0", AFTER, "-global-isel=0", "-o", "-")
        log = printed(f"llc-{major}", *words, given="define void @f() {\n  ret void\n}")[1]
        steps = read(log, tmp_path).steps.query("scope == 'machine'")
        assert steps["name"].tolist()[0] == f"{prefix}-isel"


def test_an_operator_is_found_by_the_name_that_is_shown(tmp_path):
    words = ("-O2", "-S", "-xc++", "-", "-o", "-", *for_clang(AFTER))
    trace = read(printed("clang-14", *words, given="int *f() { return new int; }")[1], tmp_path)
    for text in ("operator new", "operator new(unsigned long)", "@operator new(", "new"):
        rows = answer(trace, "find", text, "_Z1fv")
        assert (rows[0]["step"], rows[0]["event"]) == (None, "appeared"), text
        assert "@operator new(i64 noundef 4)" in rows[0]["text"]


@pytest.mark.parametrize("option", ["-print-after-all", "-print-changed", "-print-changed=quiet"])
def test_a_deleted_loop_is_not_put_down_to_the_next_pass(option, tmp_path):
    source = "int f(int n, int x) { for (int i = 0; i < n; i++) {} return x; }"
    (tmp_path / "f.c").write_text(source)
    words = ("-O2", "-fno-discard-value-names", "-S", "-o", "-", tmp_path / "f.c", "-mllvm", option)
    trace = read(printed("clang-22", *words)[1], tmp_path)
    last = trace.find("br i1").query("event == 'disappeared'")["name"].iloc[-1]
    assert last == "loop-deletion" or last.startswith("(passes up to ")
