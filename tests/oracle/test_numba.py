"""Numba's functions, its pipeline, and refprune."""

import re
from collections import Counter

import numba
import numpy as np
import pytest
from oracles import steps_named

import passexplorer as px

VECTOR = np.ones(8)


def total(a):
    s = 0.0
    for i in range(a.size):
        s += a[i]
    return s


def divide(a, b, out):
    for i in range(a.size):
        out[i] = a[i] / b[i]


def add(a, b, out):
    for i in range(a.size):
        out[i] = a[i] + b[i]


def either(a, b, flag):
    chosen = a if flag else b
    return chosen[1:].sum()


def squares(n):
    return np.arange(n) ** 2


def trace_of(m):
    s = 0.0
    for i in range(m.shape[0]):
        for j in range(m.shape[1]):
            s += m[i, j] * (i == j)
    return s


@numba.njit
def cube(x):
    return x * x * x


def cubes(a):
    for i in range(a.size):
        a[i] = cube(a[i])


KERNELS = [
    (total, {}, (VECTOR,)),
    (total, {"fastmath": True}, (VECTOR,)),
    (divide, {}, (VECTOR, VECTOR, VECTOR.copy())),
    (add, {}, (VECTOR[::2], VECTOR[::2], VECTOR.copy())),
    (either, {}, (VECTOR, VECTOR, True)),
    (squares, {}, (5,)),
    (trace_of, {}, (np.ones((2, 2)),)),
    (cubes, {}, (VECTOR.copy(),)),
]


def without_names(text):
    seen = {}
    body = re.sub(r"(call .*\)) [^)]*$", r"\1", text.partition("\n")[2], flags=re.MULTILINE)
    name = r'[%@](?:"[^"]*"|[-\w.$]+)'
    labelled = re.sub(r'^("[^"]*"|[-\w.$]+):', r"%\1:", body, flags=re.MULTILINE)
    return re.sub(name, lambda match: f"<{seen.setdefault(match[0], len(seen))}>", labelled)


@pytest.mark.parametrize(("function", "options", "arguments"), KERNELS)
def test_the_replay_is_numbas_own_module_up_to_names(function, options, arguments, monkeypatch):
    # inspect_llvm would not do: it shows the module as code generation has left it.
    optimised, optimise = {}, numba.core.codegen.CPUCodeLibrary._optimize_final_module

    def keep(library):
        optimise(library)
        optimised[id(library)] = str(library._final_module)

    monkeypatch.setattr(numba.core.codegen.CPUCodeLibrary, "_optimize_final_module", keep)
    jitted = numba.njit(**options)(function)
    jitted(*arguments)
    [result] = jitted.overloads.values()
    theirs = px.run(px.from_source(optimised[id(result.library)]), [])
    ours = px.run(jitted, "numba")
    expected = theirs.final.text(result.fndesc.mangled_name)
    assert without_names(ours.final.text(function.__name__)) == without_names(expected)
    assert "alloca" in ours.initial.text(function.__name__)


def test_loading_leaves_the_dispatcher_alone_and_hides_the_wrappers():
    jitted = numba.njit(total)
    with pytest.raises(px.InputError, match=r"has not been compiled.*signature="):
        px.load(jitted)
    program = px.load(jitted, "(float64[::1],)")
    assert jitted.signatures == []
    assert program.source.startswith("def total")
    assert '"target-cpu"' in program.ir
    assert [
        name
        for name in px.run(program, []).final.functions
        if "NRT" not in name and "nrt" not in name
    ] == ["total"]
    for wrong, words in (
        ("(flaot64,)", "not a Numba signature"),
        ("(float64,)", "cannot compile"),
        ("(int64, int64)", "cannot compile"),
    ):
        with pytest.raises(px.InputError, match=words):
            px.load(jitted, wrong)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"fastmat": True}, "no option 'fastmat'. Did you mean 'fastmath'"),
        ({"error_model": "nmpy"}, "'python' or 'numpy', not 'nmpy'"),
        ({"fastmath": {"reasoc"}}, "fastmath flags: {'reasoc'}"),
        ({"inline": "yes"}, "'always' or 'never'"),
        ({"parallel": "yes"}, "parallel option"),
    ],
)
def test_a_wrong_option_is_not_blamed_on_the_installation(options, words):
    with pytest.raises(px.InputError, match=f"^Numba cannot compile total:\n.*{re.escape(words)}"):
        px.load(numba.njit(**options)(total), "(float64[::1],)")


def test_moved_internals_are_named(monkeypatch):
    monkeypatch.delattr(numba.core.codegen.CPUCodeLibrary, "_optimize_functions")
    with pytest.raises(px.InputError, match="internals of Numba"):
        px.load(numba.njit(total), "(float64[::1],)")


def test_refprune_removes_pairs_and_counts_them():
    program = px.load(numba.njit(either), "(float64[::1], float64[::1], boolean)")
    simplify = "function-simplification<O3>"

    def pruned(name):
        step = px.run(program, [simplify, name])[-1]
        gone = Counter(step.diff().removed) - Counter(step.diff().added)
        assert all("NRT_" in line for line in gone)
        counts = {rule: int(n) for rule, n in re.findall(r"([-a-z]+) (\d+)", step.output)}
        assert gone.total() == sum(counts.values())
        return counts

    everything = pruned("add_refprune_pass")
    assert list(everything) == ["per-bb", "diamond", "fanout", "fanout-raise"]
    assert everything["per-bb"] > 0
    assert pruned("refprune<no-per-bb;subgraph-limit=5>")["per-bb"] == 0
    assert sum(pruned("refprune<per-bb>").values()) == pruned("refprune<per-bb>")["per-bb"] > 0
    with pytest.raises(px.PipelineError, match="Did you mean 'diamond'"):
        px.run(program, "refprune<diamnod>")
    assert "no way to say refprune" in px.run(program, "sroa,refprune,gvn").command


@pytest.mark.parametrize(
    ("function", "signature", "remark", "mend"),
    [
        (total, "(float64[::1],)", "reorder floating-point", "fastmath=True"),
        (
            divide,
            "(float64[::1], float64[::1], float64[::1])",
            "exit|number of loop iterations",
            'error_model="numpy"',
        ),
        (add, "(float64[:], float64[:], float64[:])", "not beneficial|array bounds", "[::1]"),
    ],
)
def test_why_a_loop_stayed_scalar(function, signature, remark, mend):
    # With AVX-512, LLVM finds it worth while to gather from an array of any stride.
    haswell = px.Target(cpu="haswell")
    trace = px.run(px.load(numba.njit(function), signature), "numba", target=haswell)
    [step] = (s for s in steps_named(trace, "loop-vectorize") if s.function == function.__name__)
    assert step.remarks["message"].str.contains(remark).any(), list(step.remarks["message"])
    [hint] = trace.hints
    assert mend in hint


def test_no_hint_for_a_loop_that_vectorises():
    program = px.load(numba.njit(add), "(float64[::1], float64[::1], float64[::1])")
    assert px.run(program, "numba").hints == []


def test_a_parallel_kernel_has_readable_names_and_only_numbas_hints():
    def spread(a):
        s = 0.0
        for i in numba.prange(a.size):
            s += a[i]
        # The parallel sum may be reordered, and this one may not.
        for i in range(a.size):
            s += 3 * a[i]
        return s

    trace = px.run(px.load(numba.njit(parallel=True)(spread), "(float64[::1],)"), "numba")
    assert not any("_ZN" in name or "0x" in name for name in trace.initial.functions)
    [hint] = trace.hints
    assert "fastmath" in hint
    assert "held loop-vectorize back" in hint


@numba.njit
def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)


def test_a_recursive_function_calls_itself():
    @numba.njit
    def inner(n):
        return 1 if n < 2 else n * inner(n - 1)

    for function in (factorial, inner):
        start = px.run(px.load(function, "(int64,)"), []).final
        assert start.callgraph().edges.to_numpy()[:, :2].tolist() == [[function.__name__] * 2]
        assert function.signatures == []
