"""Running the user's code at any step."""

import numpy as np
import pytest
from matrix import in_matrix
from oracles import EXAMPLES, llc, steps_named

import passexplorer as px
from passexplorer.engine import llvm
from passexplorer.ir import portability

INTS = np.arange(37, dtype=np.int32)
FLOATS = INTS.astype(np.float32)
CALLS = [
    ("calls", "top", 1234, 10),
    ("gvn", "pre", INTS, 1),
    ("gvn", "full", 3, 4, 1),
    ("inline", "f", 5),
    ("licm", "hoist", INTS.copy(), 37, 6, 7),
    ("licm", "promote", INTS[:1].copy(), INTS, 37),
    ("regalloc", "f", INTS),
    ("sccp", "f", 9),
    ("ssa", "collatz", 27),
    ("unroll", "four", INTS),
    ("unroll", "many", INTS, 37),
    ("vec", "add", FLOATS, FLOATS + 1, 37),
    ("vec", "sum", FLOATS, 37),
]


def c(source, pipeline="mem2reg", **settings):
    return px.run(px.from_source(source, "c"), pipeline, **settings)


def test_undefined_behaviour_turns_the_answer_at_early_cse():
    trace = px.run(px.example("ub"))
    table = trace.evaluate("main")
    assert list(table.index) == list(trace.steps.query("changed").index)
    turn = trace[table.index[table["result"] == 0][0]]
    assert (turn.name, turn.function) == ("early-cse", "wraps")
    assert list(table["result"]) == [int(number < turn.number) for number in table.index]
    assert (turn.before.call("main"), turn.after.call("main")) == (1, 0)


@pytest.mark.parametrize(
    "call",
    [call if call[1] in ("pre", "four") else in_matrix(call) for call in CALLS],
    ids=lambda call: f"{call[0]}-{call[1]}",
)
def test_on_the_other_examples_the_answer_never_changes(call):
    name, function, *arguments = call
    program = px.example(name)
    if name == "regalloc":
        # It calls a function that it only declares.
        program = px.from_source(program.source + "int g(int x) { return x + 1; }", "c")
    table = px.run(program).evaluate(function, *arguments)
    assert table["error"].isna().all()
    answers = zip(table["result"], table["arrays"], strict=True)
    assert len({(result, *map(bytes, arrays)) for result, arrays in answers}) == 1


def test_numbers_of_each_kind():
    final = c(
        """
        static signed char low(signed char x) { return x - 1; }
        unsigned char high(unsigned char x) { return x + low(1) + 1; }
        _Bool odd(long x) { return x & 1; }
        double sqrt(double);
        float root(double x, float y) { return sqrt(x) + y; }
        void nothing(int *p) {}""",
        ["mem2reg", "globalopt"],
    ).final
    assert (final.call("low", -5), final.call("high", 200), final.call("odd", 2**40 + 1)) == (
        -6,
        201,
        True,
    )
    assert (final.call("root", 9, np.float32(0.5)), final.call("nothing", None)) == (3.5, None)


def test_a_large_result_keeps_its_digits_beside_a_marked_row():
    source = "static long g(long x) { return x + 1; } long f(long x) { return g(x); }"
    results = c(source, ["mem2reg", "inline"]).evaluate("g", 2**60)["result"]
    assert (results.iloc[0] - 2**60, results.iloc[-1]) == (1, None)


def test_rust_that_could_panic():
    source = "#[no_mangle] pub fn f(a: u32, b: u32) -> u32 { a / b }"
    final = px.run(px.from_source(source, "rust")).final
    assert final.call("f", 9, 2) == 4
    with pytest.raises(px.RunError, match="SIGABRT"):
        final.call("f", 9, 0)


def test_a_write_to_a_read_only_array_is_not_lost_in_silence():
    with pytest.raises(px.InputError, match="read-only"):
        c("void f(int *a) { *a = 1; }").final.call("f", np.frombuffer(bytes(4), np.int32))


def test_call_writes_to_arrays_and_prints_but_evaluate_keeps_both(capsys):
    trace = c(
        'int puts(const char *); void f(int *a, int *b) { *a += 1; *b *= 10; puts("hi"); }',
        "default<O1>",
    )
    array = np.array([1], np.int32)
    table = trace.evaluate("f", array, array)
    assert {
        (int(arrays[0][0]), output)
        for arrays, output in zip(table["arrays"], table["output"], strict=True)
    } == {(20, "hi\n")}
    assert (array[0], capsys.readouterr().out) == (1, "")
    assert (table["seconds"] > 0).all()
    trace.final.call("f", array, array)
    assert (array[0], capsys.readouterr().out) == (20, "hi\n")


def test_a_function_that_is_inlined_away_is_a_marked_row():
    trace = c(
        "static int g(void) { return 1; } int f(void) { return g(); }",
        "inline,function-attrs,globaldce",
    )
    assert set(trace.evaluate("f")["result"]) == {1}
    assert steps_named(trace, "inline")[-1].after.analysis("domtree", "f")
    assert "No function 'g'" in trace.evaluate("g")["error"].iloc[-1]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return *(volatile int *)0;", "f crashed with SIGSEGV"),
        ("for (;;); return 0;", "time limit of 0.5 s"),
        ("void exit(int); exit(3);", r"exit\(3\)"),
        ("void exit(int); exit(0);", r"exit\(0\)"),
    ],
)
def test_code_that_fails_is_an_error_or_a_marked_row(body, words):
    trace, limits = c(f"int f(int x) {{ {body} }}"), px.Limits(seconds=0.5 if "for" in body else 60)
    with pytest.raises(px.RunError, match=words):
        trace.final.call("f", 1, limits=limits)
    assert trace.evaluate("f", 1, limits=limits)["error"].str.contains(words).all()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("f", 1), r"takes \(int, int \*\)"),
        (("f", 1.5, INTS), r"Argument 1 \(n\) is int"),
        (("f", 2**32, INTS), "fits"),
        (("f", 1, 2), "NumPy array"),
        (("f", 1, [1]), "array of numbers"),
        (("f", 1, INTS[::2]), "contiguous"),
        (("g", 1), "uses absent, which"),
        (("h",), "No function 'h'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_call_is_refused(arguments, words):
    trace = c(
        "int absent(int); int g(int x) { return absent(x); } int f(int n, int *a) { return a[n]; }"
    )
    assert trace.final.call("f", 5, INTS) == 5
    for attempt in (trace.final.call, trace.evaluate):
        with pytest.raises(px.InputError, match=words):
            attempt(*arguments)


def test_foreign_and_machine_code_is_refused():
    with pytest.raises(px.InputError, match="is for riscv64"):
        px.run(px.example("ssa"), "mem2reg", target="riscv64").final.call("collatz", 1)
    trace = px.run(px.example("ssa"), "mem2reg", codegen=True)
    with pytest.raises(px.InputError, match="machine code"):
        trace[-1].after.call("collatz", 1)
    assert set(trace.evaluate("collatz", 27)["result"]) == {111}


@pytest.mark.parametrize("convention", ["x86_vectorcallcc", "x86_64_sysvcc", "win64cc", "fastcc"])
def test_a_calling_convention_is_followed(convention):
    ir = f"define {convention} i32 @f(i32 %x, i32 %y) {{\n %r = sub i32 %x, %y\n ret i32 %r }}"
    assert px.run(px.from_source(ir), []).final.call("f", 7, 2) == 5


def test_helpers_that_code_generation_adds():
    final = c(
        """float near(float x) { volatile __bf16 h = x; return h; }
        double nearer(double x) { volatile __bf16 h = x; return h; }
        long quotient(long a, long b) { return ((__int128)a << 20) / b; }"""
    ).final
    # bfloat has 8 bits: a tie goes to even, and just past it goes up, even if no float is so near.
    assert [final.call("near", x) for x in (257.0, 259.0, 257.5, -1.0)] == [256, 260, 258, -1]
    assert final.call("nearer", 257 + 1e-12) == 258
    assert np.isnan(final.call("near", float("nan")))
    assert final.call("quotient", 3, 2) == 3 << 19


def test_a_constant_of_clangs_is_not_taken_for_a_helper():
    source = "int f(int i) { volatile __bf16 h = i; int q[5] = {1, 2, 3, 4, 5}; return q[(int)h]; }"
    trace = px.run(px.from_source(source, "c"))
    assert "@__const.f.q" in trace.final.module
    assert trace.final.call("f", 3) == 4


def test_a_helper_that_is_nowhere_is_named():
    ir = "define i32 @f(double %x) {\n%q = fpext double %x to fp128\n"
    ir += "%h = fptrunc fp128 %q to bfloat\n"
    ir += "%s = bitcast bfloat %h to i16\n%r = zext i16 %s to i32\nret i32 %r\n}"
    # GCC 13's library has it.
    try:
        assert px.run(px.from_source(ir), []).final.call("f", 1.0) == 0x3F80
    except px.InputError as problem:
        assert "__trunctfbf2 (which code generation adds)" in str(problem)  # noqa: PT017


def test_what_runs_at_exit_runs_after_the_call(capsys):
    source = """#include <cstdio>
    #include <cstdlib>
    static struct Loud { Loud() { puts("made"); } ~Loud() { puts("gone"); } } loud;
    __attribute__((destructor)) static void last() { puts("last"); }
    int f() { atexit([] { puts("handler"); }); puts("call"); return 1; }"""
    assert px.run(px.from_source(source, "c++"), "sroa").final.call("f") == 1
    assert capsys.readouterr().out.split() == ["made", "call", "handler", "gone", "last"]


def test_rust_may_allocate():
    source = """pub fn total(n: u64) -> u64 {
        let mut all = vec![0u64; 2];
        for i in 0..n { all.push(i * i); }
        std::hint::black_box(&all).iter().sum()
    }"""
    assert px.run(px.from_source(source, "rust")).final.call("total", 100) == 328350


_SMALL = """typedef const unsigned char byte;
byte big(int x) { return x; }
signed char small(int x) { return x; }
unsigned short wide(int x) { return x; }"""


@pytest.mark.parametrize("triple", ["aarch64-linux-gnu", "arm64-apple-macosx", "x86_64-linux-gnu"])
def test_code_for_the_other_machine_runs_and_keeps_its_sign(triple):
    program = px.from_source(_SMALL, "c", args=[f"--target={triple}"])
    final = px.run(program).final
    assert [final.call(name, 200) for name in ("big", "small")] == [200, -56]
    assert final.call("wide", 40000) == 40000
    typed = px.from_source(_SMALL, "c", args=[f"--target={triple}", "-g"])
    assert px.run(px.from_source(typed.ir)).final.call("big", 200) == 200


def test_what_is_of_one_machine_does_not_run_on_the_other():
    other = "x86_64" if "aarch64" in llvm.host()[0] or "arm64" in llvm.host()[0] else "aarch64"
    source = "int f(int n, ...) { __builtin_va_list l; __builtin_va_start(l, n); return n; }"
    program = px.from_source(source, "c", args=[f"--target={other}-linux-gnu"])
    with pytest.raises(px.InputError, match="it has variable arguments"):
        px.run(program, "sroa").final.call("f", 1)


@pytest.mark.parametrize("name", EXAMPLES)
def test_no_example_has_what_would_keep_it_from_an_arm_machine(name):
    module = px.run(px.example(name)).final.module
    assert (
        portability.why_not_portable(module, "x86_64-unknown-linux-gnu", "arm64-apple-darwin") == ""
    )
    # llc stands in for that machine's JIT.
    plain = portability.for_host(module, "x86_64-unknown-linux-gnu", "arm64-apple-darwin")
    assembly, complaints = llc(plain, "-mtriple=arm64-apple-darwin", "-O0")
    assert ("\tret" in assembly, complaints) == (True, "")


def test_thread_local_variables_work_while_there_is_one_thread():
    final = c(
        """#include <pthread.h>
        _Thread_local int count = 3;
        int next(void) { return ++count; }
        static void *work(void *unused) { next(); return 0; }
        int both(void) { pthread_t t; pthread_create(&t, 0, work, 0); return next(); }"""
    ).final
    assert final.call("next") == 4
    with pytest.raises(px.InputError, match="starts threads"):
        final.call("both")
