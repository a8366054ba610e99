"""What px.benchmark runs, checks and refuses. No test here depends on a time."""

import functools
import re

import numpy as np
import pytest
from compilers import output_of
from elftools.elf.elffile import ELFFile
from explorer_user import User, records_of
from oracles import tool

import passexplorer as px
from passexplorer.benchmarking.call_workload import CallWorkload
from passexplorer.benchmarking.rounds import Variants
from passexplorer.engine import llvm
from passexplorer.widgets.typed_calls import parse_call

SUM = """
float sum(const float *a, int n) { float s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }
"""
ONES = np.ones(100, "f4")
# The fewest rounds.
benchmark = functools.partial(px.benchmark, seconds=1e-3)


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def trace_of(source, *args, language="c", **settings):
    return px.run(px.from_source(source, language, args=args), **settings)


def one_round(trace, function, *args, limits=None):
    """Times a trace for one round. Returns what its first call did, or raises why it failed."""
    variants = Variants(["it"], keeps_going=False)
    workload = CallWorkload({"it": lambda: trace}, variants, function, args, limits)
    sample = workload.run_round(0, ["it"], wants_behaviour=True)["it"]
    if isinstance(sample, px.Error):
        raise sample
    assert sample.seconds > 0
    return sample.behaviour.observations


@pytest.mark.parametrize(
    "command", ["clang-22 -O3 -mavx2 -mtune=skylake", "clang-22 -Os -fno-pic", "clang-16 -O2 -g"]
)
def test_the_bytes_that_run_are_those_that_the_compiler_writes(command, tmp_path):
    (tmp_path / "a.c").write_text(
        SUM + "void copy(char *to, int n) { __builtin_memcpy(to, (void *)sum, n); }"
    )
    compiler, *flags = command.split()
    output_of(tool(compiler), *flags, "-c", "a.c")
    with (tmp_path / "a.o").open("rb") as file:
        elf = ELFFile(file)
        (symbol,) = elf.get_section_by_name(".symtab").get_symbol_by_name("sum")
        expected = elf.get_section_by_name(".text").data()[: symbol["st_size"]]
    trace = px.record(f"{command} -c a.c")
    assert trace.assembly is None
    copied = one_round(trace, "copy", np.zeros(len(expected), "i1"), len(expected))
    assert copied["argument 1 (to)"].tobytes() == expected


def test_each_call_finds_arrays_globals_and_what_constructors_built_as_they_were():
    source = """
    #include <cstdio>
    #include <cstdlib>
    #include <vector>
    int count; thread_local int local = 5; std::vector<int> list{1, 2};
    static int thrown(int x) { try { if (x) throw x; } catch (int y) { return y; } return 0; }
    void elsewhere();
    int *touch(int *a, const char *text) {
      if (count++ || local++ != 5 || a[1]++ != 1 || list.size() != 2 || list[0]++ != 1) abort();
      list.push_back(3);
      if (!a[2]) elsewhere();
      printf("%s %d", text, thrown(a[2]));
      return a + 2;
    }
    int main() { abort(); }
    """
    array = np.arange(3, dtype="i4")
    seen = one_round(trace_of(source, language="c++"), "touch", array, "hello")
    assert seen["the result"] == "byte 8 of argument 1 (a)"
    assert seen["the output"] == b"hello 2"
    assert list(seen["argument 1 (a)"]) == [0, 2, 2]
    assert list(seen["the variable count"]) == [1]
    assert list(array) == [0, 1, 2]


def test_a_call_that_writes_other_places_each_time_is_still_restored():
    # The C library's own state goes on from call to call. It says when the harness has had time.
    source = """
    #include <stdlib.h>
    char seen[65536];
    void poke(void) {
      if (!getenv("CALLS")) putenv(__builtin_strdup("CALLS=a"));
      char *calls = getenv("CALLS");
      if (seen[rand() % 65536]++ && *calls == 'z') abort();
      if (*calls < 'z') ++*calls;
    }
    """
    assert one_round(trace_of(source), "poke")["the result"] is None


def test_rust_with_slices_allocation_and_a_panic():
    source = """
    pub fn nth_square(a: &[u32], n: usize) -> u32 {
        println!("{:?}", &a[..2]);
        std::hint::black_box(a.iter().map(|x| x * x).collect::<Vec<_>>())[n]
    }
    """
    trace = trace_of(source, language="rust", codegen=True)
    numbers = np.arange(9, dtype="u4")
    seen = one_round(trace, "nth_square", numbers, 7)
    assert (seen["the result"], seen["the output"]) == (49, b"[0, 1]\n")
    with pytest.raises(px.RunError, match=r"panicked at .*\nindex out of bounds: the len is 9"):
        one_round(trace, "nth_square", numbers, 9)

    # No rustc is asked for a saved trace, so it has an allocator and no more of the library.
    quiet = trace_of(re.sub("println.*", "", source), language="rust", codegen=True)
    quiet.save("rust.pxtrace")
    saved = px.read_trace("rust.pxtrace")
    assert one_round(saved, "nth_square", numbers, 7)["the result"] == 49
    with pytest.raises(px.RunError, match=r"panicked, in core::panicking::panic_bounds_check"):
        one_round(saved, "nth_square", numbers, 9)


def test_a_python_pass_and_a_static_function_with_a_convention_of_its_own():
    @px.function_pass
    def add_to_sub(function):
        for instruction in list(function.instructions):
            if instruction.opcode == "add":
                instruction.replace_with(
                    px.ir.Builder(before=instruction).sub(*instruction.operands)
                )

    source = """
    @table = global [2 x i128] [i128 0, i128 100]
    define internal fastcc i128 @f(i64 %i, i128 %x) {
      %p = getelementptr i128, ptr @table, i64 %i
      %v = load i128, ptr %p
      %r = add i128 %v, %x
      ret i128 %r
    }
    """
    trace = px.run(px.from_source(source), [add_to_sub])
    assert one_round(trace, "f", 1, 2**70)["the result"] == 100 - 2**70


def test_a_trace_through_a_link_calls_the_other_files_real_code(tmp_path):
    sources = {
        "main.c": "int outer(int), far(int); int main(int n) { return outer(n) + far(n); }",
        "outer.c": """
            static int calls;
            __attribute__((noinline)) static int inner(int x) { return x * 10 + calls++; }
            int outer(int x) { return inner(x) + 1; }
        """,
        "far.c": "int far(int x) { return x * 100; }",
    }
    for name, source in sources.items():
        (tmp_path / name).write_text(source)
    output_of(tool("clang-22"), "-O2", "-c", "far.c")
    trace = px.record("clang-22 -O2 -flto=thin -fuse-ld=lld main.c outer.c far.o", file="main.c")
    assert "@inner.llvm." in trace.final.module
    assert one_round(trace, "main", 2)["the result"] == 221


def test_a_saved_trace_runs_its_own_assembly_and_cannot_touch_the_users_files(tmp_path):
    (tmp_path / "notes").write_text("mine")
    source = """
    #include <stdio.h>
    int opens(const char *path) { return !!fopen(path, "r") + 2 * !!fopen(path, "a"); }
    """
    live = trace_of(source, codegen=True)
    live.save("whole.pxtrace")
    assert one_round(live, "opens", "notes")["the result"] == 3
    assert one_round(px.read_trace("whole.pxtrace"), "opens", "notes")["the result"] == 0

    trace_of(SUM).save("part.pxtrace")
    table = benchmark({"saved": px.read_trace("part.pxtrace")}, "sum", ONES, 100)
    assert re.match(r"saved has no assembly, and clang 22.* cannot be run", table.attrs["notes"][0])


BROKEN = """
#include <stdlib.h>
int elsewhere(void); extern int outside;
int broken(int how, int *a) {
  if (how == 0) return *(volatile int *)8;
  if (how == 1) for (;;) __asm__ volatile("");
  if (how == 2) exit(3);
  if (how == 3) return a[4];
  if (how == 4) return a[-1] = 1;
  return elsewhere();
}
int reads(void) { return outside; }
"""


def test_each_way_of_not_returning_has_its_message():
    trace = trace_of(BROKEN, codegen=True)
    messages = [
        "broken crashed with SIGSEGV",
        "broken ran past the time limit of 2 s",
        r"broken ended the process, with exit\(3\)",
        r"broken went past the end of argument 2 \(a\)",
        r"broken wrote before the start of argument 2 \(a\)",
        "broken uses .?elsewhere, which is not in this code",
    ]
    for how, message in enumerate(messages):
        limits = px.Limits(seconds=2) if how == 1 else None
        with pytest.raises(px.Error, match=message):
            one_round(trace, "broken", how, np.zeros(4, "i4"), limits=limits)
    with pytest.raises(px.InputError, match=r"^a: .?reads uses .?outside"):
        benchmark({"a": trace}, "reads")


def test_code_for_another_cpu_is_refused_before_it_runs():
    # No CPU has both.
    feature = llvm.features_missing_here("", "+avx512fp16,+xop")[-1]
    attribute = f'__attribute__((target("{feature}"), noinline))'
    source = f"{attribute} {SUM} float outer(float *a) {{ return 1 + sum(a, 9); }}"
    source += (
        f'float asks(float *a) {{ return __builtin_cpu_supports("{feature}") ? outer(a) : 7; }}'
    )
    source += "int plain(void) { return 1; }"
    trace = trace_of(source, codegen=True)
    with pytest.raises(px.InputError, match=r"^a: .?sum is compiled for .* does not have"):
        benchmark({"a": trace}, "outer", ONES)
    assert one_round(trace, "asks", ONES)["the result"] == 7
    assert one_round(trace, "plain")["the result"] == 1

    program = px.from_source("define i32 @f() { ret i32 0 }")
    cpu = "sapphirerapids" if feature.startswith("avx") else "bdver2"
    with pytest.raises(px.InputError, match="is compiled for"):
        benchmark({"a": px.run(program, target=px.Target("x86_64-linux-gnu", cpu))}, "f")
    for triple in ("aarch64-linux-gnu", "i686-linux-gnu", "x86_64-pc-windows-msvc"):
        with pytest.raises(px.InputError, match=f"This code is for {triple[:4]}"):
            benchmark({"a": px.run(program, target=triple)}, "f")


def test_a_comparison_whose_results_differ_is_refused_unless_that_is_allowed():
    source = "int seen; char *note; void f(int x) { note = __builtin_malloc(1); seen = x + N; }"
    one, two = (trace_of(source, f"-DN={n}", codegen=True) for n in (1, 2))
    with pytest.raises(px.RunError, match=r"^b: .* the variable .?seen is 7, and with a it is 6"):
        benchmark(px.compare(one, two), "f", 5)
    assert list(benchmark(px.compare(one, two), "f", 5, check=False).index) == ["a", "b"]


def test_a_note_says_which_results_cannot_be_compared():
    source = """static int total; int get(void) { return total; }
    const char *f(int x) { total += x * N; return N == 1 ? "yes" : "no"; }"""
    one, two = (trace_of(source, f"-DN={n}", codegen=True) for n in (1, 2))
    note = benchmark(px.compare(one, two), "f", 5).attrs["notes"][0]
    assert note.endswith("cannot see static variables and what the result points to.")


def test_unblocks_rows_are_measured_against_the_unchanged_run():
    rows = px.unblock(trace_of(SUM))
    rows = rows.head(1)
    table = benchmark(rows, "sum", np.random.default_rng(0).random(999, "f4"), 999)
    assert list(table.index) == ["unchanged", *rows["change"]]
    assert (table["low"] <= table["ratio"]).all()
    assert (table["ratio"] <= table["high"]).all()
    assert "taken for rounding" in table.attrs["notes"][0]


def test_unblock_says_what_it_tried_or_sought():
    chase = "int last(int *a, int i, int n) { while (n--) i = a[i]; return i; }"
    rows = px.unblock(trace_of(chase))
    assert rows.empty
    assert "No change that was tried worked: " in repr(rows)
    assert "No change that was tried worked: " in rows._repr_html_()
    with pytest.raises(px.InputError, match=r"no rows to measure.*No change that was tried"):
        benchmark(rows, "last")
    assert "This looks only for loops" in px.unblock(trace_of("int f;")).attrs["notes"][0]


def test_a_sweeps_rows_are_named_by_what_varies_and_a_bad_one_is_left_out():
    program = px.from_source("#ifndef N\n#define N 1\n#endif\nint f(void) { return N; }", "c")
    rows = px.sweep(program, args=["-DN=2", "-O1", "-O3"])
    assert rows["pipeline"][0].run().final.call("f") == 2
    table = benchmark(rows[::-1], "f")
    assert list(table.index) == ["-O3", "-O1", "-DN=2"]
    assert list(table["seconds"].isna()) == [False, False, True]
    assert "not measured: The results do not agree: the result is 2" in table["verdict"]["-DN=2"]


def test_wrong_arguments():
    trace = px.run(px.example("licm"))
    for given, options, message in [
        ([trace], {}, "takes a dict of Traces"),
        ({}, {}, "This dict is empty"),
        ({"a": trace.final}, {}, "a is a Snapshot"),
        (trace.steps, {}, "Not every row"),
        ({"a": trace}, {"seconds": 0}, "seconds is how long"),
        ({"a": trace}, {"tolerance": "1"}, "tolerance is a share"),
        ({"a": trace}, {}, r"a: .?hoist takes \("),
    ]:
        with pytest.raises(px.InputError, match=message):
            px.benchmark(given, "hoist", **options)


def test_a_typed_call_makes_arrays_and_runs_nothing_else():
    call = parse_call('app::f(np.arange(2**3)%3, np.ones(2).astype(np.int8), -1.5, "a(")')
    assert call.function == "app::f"
    assert list(call.arguments[0]) == [0, 1, 2, 0, 1, 2, 0, 1]
    assert (call.arguments[1].dtype, *call.arguments[2:]) == ("int8", -1.5, "a(")
    for text, message in [
        ("f(np.load('x'))", "cannot have np.load"),
        ("f(data)", "no variable data"),
        ("f(1", "cannot be read"),
        ("f(1)(2)", "not a function's name"),
        ("f(9**9**9)", "too large"),
        ("f(np.ones(-1))", "negative dimensions"),
    ]:
        with pytest.raises(px.InputError, match=message):
            parse_call(text)


def test_the_explorer_measures_a_sweep_and_keeps_the_call_for_a_comparison():
    user = User(px.from_source(SUM, "c"))
    assert 'For example: sum(np.ones(1000, "float32"), 1000)' in user.ask("Measure")
    call = "sum(np.ones(9, 'f4'), 9)"
    assert "no earlier run to compare with" in user.ask("Measure", call=call, budget="0.001")
    user.ask("Sweep", knob="Unroll loops")
    user.act("measure", "Sweep")
    user.wait_for_answer()
    rows = records_of(user.answer.answer.reply)
    names = ["unchanged", "loop_unrolling = off", "loop_unrolling = on"]
    assert [row["run"] for row in rows] == names
    user.try_it("= off")
    assert user.explorer.tuning.loop_unrolling is False
    assert not user.is_stale
    user.act("measure", "What changed")
    assert user.wait_for_answer().startswith(call)
    rows = records_of(user.answer.answer.reply)
    assert [row["run"] for row in rows] == ["the run before", "this run"]
