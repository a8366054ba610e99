"""Cycles, held against llvm-mca."""

import re
import subprocess

import pytest
from compilers import instructions
from oracles import CASES, tool

import passexplorer as px


def mca(text, triple, cpu):
    words = [tool("llvm-mca"), f"-mtriple={triple}", f"-mcpu={cpu}"]
    # For Mach-O it wants each label to be there.
    text += "".join(f"\n{label}:" for label in set(re.findall(r"\bLBB\w+|\bLCPI\w+", text)))
    said = subprocess.run(words, input=text, capture_output=True, text=True, check=True).stdout
    names = ("Total Cycles", "Instructions", "Total uOps")
    return [int(re.search(rf"{name}: +(\d+)", said)[1]) / 100 for name in names]


@pytest.mark.parametrize(
    ("triple", "cpu"),
    [
        ("x86_64-linux-gnu", "skylake-avx512"),
        ("x86_64-linux-gnu", "znver4"),
        ("x86_64-apple-macosx", "haswell"),
        ("aarch64-linux-gnu", "cortex-a53"),
        ("riscv64-linux-gnu", "sifive-u74"),
    ],
)
def test_each_block_equals_llvm_mca(triple, cpu):
    source = (
        "void f(int *restrict a, int *b, int n) { for (int i = 0; i < n; i++) a[i] += 3 * b[i]; }"
    )
    option = "-march" if triple.startswith("x86") else "-mcpu"
    program = px.from_source(source, "c", args=[f"--target={triple}", f"{option}={cpu}"])
    table = px.run(program, codegen=True).cycles("f")
    assert set(table.cpu) == {cpu}
    assert table.loop.notna().any()
    for row in table.query("instructions > 0").itertuples():
        assert [row.cycles, row.instructions, row.micro_ops] == mca(row.text, triple, cpu)


@pytest.mark.parametrize("name", ["blocked.c", "templates.cpp", "sum.rs"])
def test_the_blocks_are_the_whole_of_the_function(name):
    trace = px.run(CASES / name, codegen=True)
    for function, lines in list(instructions(trace.assembly).items())[:8]:
        table = trace.cycles(function.strip('"'))
        assert table.error.isna().all()
        assert table.instructions.sum() == sum(line.startswith("\t") for line in lines)
        for text in table.query("loop == block").text:
            assert re.search(r"\tj\w+\t", text) or len(table.query("depth > 0")) > 1


def test_elements_are_what_the_remark_says():
    trace = px.run(px.example("vec"), codegen=True)
    for remark in trace.remarks.query("identifier == 'Vectorized'").itertuples():
        width, copies = map(int, re.findall(r": (\d+)", remark.message))
        assert trace.cycles(remark.function).elements.max() % (width * copies) == 0
    assert len(trace.remarks.query("identifier == 'Vectorized'"))


def test_another_cpu_and_what_is_refused():
    trace = px.run(CASES / "blocked.c", codegen=True)
    slow, fast = (trace.cycles("sum", cpu=cpu).cycles.max() for cpu in ("atom", "znver4"))
    assert slow > fast
    with pytest.raises(px.InputError, match="no model of the CPU 'zen'"):
        trace.cycles("sum", cpu="zen")
    with pytest.raises(px.InputError, match="codegen=True"):
        px.run(px.example("vec")).cycles()


def test_columns_of_compare_and_sweep():
    source = "void f(int *restrict a, int *b, int n) { for (int i = 0; i < n; i++) a[i] += b[i]; }"
    program = px.from_source(source, "c", args=["-fno-unroll-loops"])
    a, b = (
        px.run(program, codegen=True, tuning=px.Tuning(loop_vectorization=on))
        for on in (False, True)
    )
    row = px.compare(a, b).cycles.loc["f"]
    assert row.cycles_b / row.elements_b < row.cycles_a
    table = px.sweep(program, tuning={"loop_vectorization": [False, True]}, cycles=True)
    assert list(table.cycles) == [row.cycles_a, row.cycles_b]
    assert table.elements[1] == row.elements_b == 4


def compared(a, b):
    return px.compare(px.run(a, codegen=True), px.run(b, codegen=True)).cycles


X86 = "--target=x86_64-linux-gnu"


@pytest.mark.parametrize(("lines", "name"), [([], "cold-loop.c:4"), (["-g0"], "for.body")])
def test_the_main_loop_is_the_hot_one_and_is_named(lines, name):
    a, b = (
        px.load(CASES / "cold-loop.c", args=[X86, *lines, *more]) for more in ([], ["-ffast-math"])
    )
    row = compared(a, b).loc["f"]
    assert (row.loop, round(row.cycles_a), round(row.cycles_b)) == (name, 16, 16)
    assert row.elements_a == row.elements_b == 4
    assert (
        px.run(b, codegen=True).cycles("f").set_index("block").cycles[row.block_b] == row.cycles_b
    )


TWO_LOOPS = """void f(float *restrict a, float *restrict b, int n, int m) {
  for (int i = 0; i < COUNT; i++) a[i] = a[i] * b[i] / (b[i] + 1) + 3 * b[i];
  if (__builtin_expect(m, 0))
    for (int i = 0; i < m; i++) b[i] += 1;
}"""


@pytest.mark.parametrize("lines", [[], ["-g0"]])
def test_a_vector_loop_is_compared_with_the_scalar_loop_that_it_was(lines):
    a, b = (
        px.from_source(TWO_LOOPS, "c", args=[X86, "-DCOUNT=n", *lines, more])
        for more in ("-fno-vectorize", "-fvectorize")
    )
    row = compared(a, b).loc["f"]
    assert row.block_a.endswith(".for.body")
    assert row.block_b.endswith(".vector.body")
    assert row.elements_b == 4


def test_a_loop_that_is_gone_is_not_replaced_by_another():
    a, b = (px.from_source(TWO_LOOPS, "c", args=[X86, f"-DCOUNT={n}"]) for n in ("2", "n"))
    table = compared(a, b)
    assert table.loop["f"] == "line 2"
    assert list(table.loc["f", ["cycles_a", "cycles_b"]].isna()) == [True, False]


def test_a_loop_is_followed_through_an_edit_that_moves_it():
    source = TWO_LOOPS.replace("COUNT", "n")
    a, b = (px.from_source(start + source, "c", args=[X86]) for start in ("\n\n", ""))
    row = compared(a, b).loc["f"]
    assert (row.loop, row.block_a, row.cycles_a) == ("line 4", row.block_b, row.cycles_b)


def test_a_do_loop_is_followed_though_its_vector_version_has_no_mark_of_its_start():
    source = "void f(int *a, int n) {\n do {\n *a++ *= 3;\n } while (--n);\n }"
    a, b = (px.from_source(source, "c", args=[X86, level]) for level in ("-O1", "-O3"))
    row = compared(a, b).loc["f"]
    assert (row.loop, row.elements_b) == ("line 2", 8)


def test_a_rust_loop_is_named_by_the_users_line_and_not_its_iterators():
    source = """#[no_mangle] pub fn f(a: &[u32]) -> u32 {
        let mut total = 0u32;
        for x in a {
            total = total.wrapping_add(*x);
        }
        total
    }"""
    a, b = (px.from_source(source, "rust", args=[f"-Copt-level={n}"]) for n in ("z", "3"))
    row = compared(a, b).loc["f"]
    assert row.loop == "line 3"
    assert row.cycles_b / row.elements_b < row.cycles_a


def test_the_cpu_is_the_one_that_llc_was_given(tmp_path):
    (tmp_path / "f.ll").write_text(
        "define i32 @f(i32 %x) {\n  %y = mul i32 %x, %x\n  ret i32 %y\n}"
    )
    trace = px.record("opt -O2 f.ll | llc -mcpu=znver4", cwd=tmp_path)
    assert set(trace.cycles("f")["cpu"]) == {"znver4"}
