"""Running the user's code at any step."""

import numpy as np
import pytest
from oracles import steps_named

import passexplorer as px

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


@pytest.mark.parametrize("call", CALLS, ids=lambda call: f"{call[0]}-{call[1]}")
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
        (("f", 1), r"takes \(i32, ptr\)"),
        (("f", 1.5, INTS), "Argument 1 is i32"),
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
