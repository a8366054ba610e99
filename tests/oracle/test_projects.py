"""A project's figures, held against the real compiler's objects, llvm-nm and -fstack-usage."""

import json
import pickle
import shlex

import pandas as pd
import pytest
from compilers import clang_words, files_in, llvm_program, output_of, write_files
from matrix import in_matrix
from oracles import tool

import passexplorer as px

SOURCES = {
    "include/shapes.h": """
template <typename T> __attribute__((noinline)) T twice(T x) { return x + x; }
inline int tiny(int x) { return x + 1; }
struct Cart { Cart(int); int total; };
""",
    "src/a.cpp": """
#include "shapes.h"
Cart::Cart(int n) : total(twice(n)) {}
int sink(int *);
int framed(int n) { int buffer[100]; buffer[n] = tiny(n); return sink(buffer); }
""",
    "src/sub/b.cpp": """
#include "shapes.h"
int table[64] = {1};
double work(double);
namespace app { double pressure(double a, double b) { return work(a) * a + twice(tiny(b)); } }
""",
}
PROGRAM = {
    "main.c": """
int scale(int), big(int *, int);
static __attribute__((noinline)) int helper(int x) { return x * 77 + 5; }
int main(int count, char **words) { return scale(count) + big((int *)words, helper(count)); }
""",
    "lib.c": """
static __attribute__((noinline)) int helper(int x) { return x / 7 - x % 13; }
int scale(int x) { return x * 3; }
int unused(int x) { return x ^ 5; }
__attribute__((noinline)) int big(int *a, int n) {
  int s = 0;
  for (int i = 0; i < n; i++) s += helper(a[i]);
  return s;
}
""",
}


def function_sizes(path):
    """Returns the name and the size of each function that llvm-nm finds in a file."""
    listing = output_of(llvm_program("llvm-nm"), "--defined-only", "-S", path)
    rows = [line.split() for line in listing.splitlines()]
    return [(row[3], int(row[1], 16)) for row in rows if len(row) == 4 and row[2] in "TtW"]


def compiler_words(name):
    return clang_words() if name == "clang-22" else [tool(name)]


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("clang-22", "-O2"),
        ("clang-22", "-O0 -g -ffunction-sections --target=aarch64-linux-gnu"),
        ("clang-14", "-O2"),
        in_matrix("clang-16", "-Os"),
        in_matrix("clang-19", "-O3 -g"),
        in_matrix("clang-22", "-O2 --target=i386-linux-gnu"),
        in_matrix("clang-22", "-O2 --target=riscv64-linux-gnu"),
    ],
)
def test_bytes_are_the_objects_symbols_and_stacks_are_clangs(compiler, flags, tmp_path):
    write_files(tmp_path, SOURCES)
    words = [*compiler_words(compiler), *flags.split(), "-Iinclude", "-c", "-fstack-usage"]
    words += ["src/a.cpp", "src/sub/b.cpp"]
    before = files_in(tmp_path)
    project = px.project(words, cwd=tmp_path)
    assert files_in(tmp_path) == before
    output_of(*words, cwd=tmp_path)
    files = project.files.set_index("file")
    assert list(files.index) == ["a.cpp", "sub/b.cpp"]
    assert files.error.isna().all()
    for file, stem in [("a.cpp", "a"), ("sub/b.cpp", "b")]:
        rows = project.functions.query("file == @file and code_bytes > 0").set_index("function")
        sizes = dict(function_sizes(tmp_path / f"{stem}.o"))
        # The complete constructor is an alias of this one.
        sizes.pop("_ZN4CartC1Ei", None)
        assert dict(rows.code_bytes) == sizes
        assert (files.code_bytes[file], files.functions[file]) == (sum(sizes.values()), len(sizes))
        usage = [line.split("\t") for line in (tmp_path / f"{stem}.su").read_text().splitlines()]
        assert dict(rows.stack_bytes) == {row[0].split(":")[-1]: int(row[1]) for row in usage}
        assert (rows.seconds > 0).all()
    assert list(files.data_bytes) == [0, 256]
    stages = files[["front_end_seconds", "optimiser_seconds", "back_end_seconds"]]
    assert (stages > 0).all(axis=None)
    assert list(stages.sum(axis=1)) == pytest.approx(list(files.seconds))


@pytest.mark.parametrize("compiler", ["clang-22", "clang-14"])
def test_functions_and_passes_have_the_names_that_a_trace_has(compiler, tmp_path):
    write_files(tmp_path, SOURCES)
    words = [*compiler_words(compiler), "-O2", "-Iinclude", "-c", "src/a.cpp", "src/sub/b.cpp"]
    project = px.project(words, cwd=tmp_path)
    functions = project.functions
    assert set(functions.source_name) == {
        *("Cart::Cart", "framed", "app::pressure", "tiny", "twice<int>")
    }
    instances = functions[functions.function == "_Z5twiceIiET_S0_"]
    assert (list(instances.copies), list(instances.is_first_copy)) == ([2, 2], [True, False])
    assert list(functions[functions.source_name == "tiny"].code_bytes) == [0, 0]
    spills = functions.set_index("source_name").spills
    assembly = output_of(*words[:-3], "-S", "-o", "-", "src/sub/b.cpp", cwd=tmp_path)
    assert spills["app::pressure"] == assembly.count("-byte Spill") > 0
    assert spills["framed"] == 0

    timings = project.timings.set_index("name")
    assert timings.seconds.is_monotonic_decreasing
    assert list(timings.stage[["instcombine", "x86-isel"]]) == ["optimiser", "back end"]
    assert timings.runs["x86-isel"] == 5
    assert timings.seconds.sum() <= project.files.seconds.sum()
    assert not any("PassManager" in name or "Adaptor" in name for name in timings.index)

    slowest_pass = next(project.timings.query("name == 'x86-isel'").itertuples())
    assert project.opened(slowest_pass)[1].functions == (slowest_pass.slowest_function,)
    row = functions[functions.source_name == "framed"].iloc[0]
    trace = project.trace(row)
    assert set(trace.steps.function.dropna()) == {"_Z6framedi"}
    assert "_Z6framedi:" in trace.assembly
    assert {"sroa", "instcombine", "x86-isel", "greedy"} <= {*trace.steps.name} & {*timings.index}


@pytest.mark.parametrize(
    "flags",
    ["-flto=thin", "-flto", "-flto=thin -ffunction-sections -Wl,--gc-sections -Wl,--icf=none"],
)
def test_under_lto_the_code_is_that_of_the_linked_program(flags, tmp_path):
    write_files(tmp_path, PROGRAM)
    words = clang_words("-O2", *flags.split(), f"--ld-path={tool('ld.lld')}", "-fuse-ld=lld")
    project = px.project([*words, "main.c", "lib.c", "-s"], cwd=tmp_path)
    output_of(*words, "main.c", "lib.c", cwd=tmp_path)
    ours = ("main", "scale", "unused", "big", "helper")
    linked = [row for row in function_sizes(tmp_path / "a.out") if row[0].startswith(ours)]
    with_code = project.functions.query("code_bytes > 0")
    assert sorted(zip(with_code.function, with_code.code_bytes, strict=True)) == sorted(linked)
    helpers = with_code[with_code.function.str.startswith("helper")]
    assert list(helpers.file) == ["lib.c", "main.c"]
    assert with_code[["stack_bytes", "spills"]].notna().all(axis=None)
    gone = project.functions.query("code_bytes == 0 and file == 'lib.c'")
    assert set(gone.function) == {"scale", "unused"} - {name for name, _ in linked}
    assert "unused" in set(gone.function)

    assert list(project.files.file) == ["main.c", "lib.c", "(link)"]
    assert (project.files.back_end_seconds[:2] > 0).all()
    assert project.files.code_bytes.sum() == sum(size for _, size in linked)
    on_scale = project.remarks[project.remarks.message.str.contains("scale")]
    assert list(on_scale.kind) == ["passed"]
    assert project.notes == []


def test_under_lto_archives_and_shared_libraries_have_their_own_code(tmp_path):
    shared = "int scale(int x) { return x * 3; }"
    sources = {**PROGRAM, "shared.c": shared, "spare.c": "int spare(void) { return 1; }"}
    sources["lib.c"] = sources["lib.c"].replace(shared, "")
    clang = shlex.join(clang_words("-O2", "-flto=thin", "-fPIC", "-Qunused-arguments"))
    linker = f"{clang} -fuse-ld=lld --ld-path={tool('ld.lld')}"
    line = (
        f"{clang} -c lib.c spare.c && {llvm_program('llvm-ar')} rcs libx.a lib.o spare.o && "
        f"{linker} -shared shared.c -o libs.so && {linker} main.c libx.a libs.so -o app"
    )
    project = px.project(line, cwd=write_files(tmp_path, sources))
    output_of("sh", "-c", line, cwd=tmp_path)
    linked = dict(function_sizes(tmp_path / "app") + function_sizes(tmp_path / "libs.so"))
    rows = project.functions.set_index(["file", "function"]).code_bytes
    for file, function in [("main.c", "main"), ("lib.c", "big"), ("shared.c", "scale")]:
        assert rows[file, function] == linked[function]
    assert rows["spare.c", "spare"] == 0


def test_under_lto_with_no_link_nothing_is_passed_off_as_final(tmp_path):
    project = px.project("clang -O2 -flto -c main.c lib.c", cwd=write_files(tmp_path, PROGRAM))
    assert project.files.code_bytes.isna().all()
    assert project.functions.code_bytes.isna().all()
    assert "missed" not in set(project.remarks.kind)
    assert "the linker makes the code of main.c and lib.c" in project.notes[0]
    assert project.replace(args="-fno-lto").files.code_bytes.gt(0).all()


def test_a_linker_that_takes_no_plugin_still_gives_the_programs_bytes(tmp_path):
    words = [tool("clang-14"), "-O2", "-flto", "main.c", "lib.c"]
    project = px.project(words, cwd=write_files(tmp_path, PROGRAM))
    output_of(*words, cwd=tmp_path)
    linked = dict(function_sizes(tmp_path / "a.out"))
    with_code = project.functions.query("code_bytes > 0").set_index("function")
    assert {"main", "big"} <= set(with_code.index)
    assert dict(with_code.code_bytes).items() <= linked.items()
    assert "It takes clang 22 and lld 22" in project.notes[-1]


def test_a_link_that_fails_is_a_row(tmp_path):
    words = clang_words("-O2", "-flto=thin", f"--ld-path={tool('ld.lld')}", "-fuse-ld=lld")
    project = px.project([*words, "main.c"], cwd=write_files(tmp_path, PROGRAM))
    assert "undefined symbol: scale" in project.files.set_index("file").error["(link)"]
    assert project.files.code_bytes.isna().all()
    assert "the link failed" in repr(project)


@pytest.fixture
def with_failures(tmp_path):
    sources = {**PROGRAM, "<b>.c": "int f(void) { return <i>; }"}
    commands = [
        {"directory": str(tmp_path), "file": name, "command": f"gcc -O2 -c {shlex.quote(name)}"}
        for name in [*sources, "missing.c"]
    ]
    write_files(tmp_path, {**sources, "compile_commands.json": json.dumps(commands)})
    return px.project(tmp_path)


def test_a_file_that_fails_is_a_row_and_gcc_is_named(with_failures):
    files = with_failures.files.set_index("file")
    assert list(files.index) == ["main.c", "lib.c", "<b>.c", "missing.c"]
    assert list(files.code_bytes.notna()) == list(files.error.isna()) == [True, True, False, False]
    assert files.error["<b>.c"].startswith("<b>.c:1:22: error: expected expression")
    assert "There is no file" in files.error["missing.c"]
    assert "4 files, 2 failed" in repr(with_failures)
    assert "GCC's own code will differ" in repr(with_failures)
    html = with_failures._repr_html_()
    assert "&lt;b&gt;.c" in html
    assert "<b>.c" not in html


def test_a_pickled_project_needs_no_files(with_failures, tmp_path):
    pickled = pickle.dumps(with_failures)
    (tmp_path / "lib.c").unlink()
    copy = pickle.loads(pickled)
    for table in ("files", "functions", "timings", "remarks"):
        pd.testing.assert_frame_equal(getattr(copy, table), getattr(with_failures, table))
    assert copy.trace("main.c").assembly


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda project: project.trace(3), "one of the project's files"),
        (lambda project: project.trace("(link)"), "no one file"),
        (lambda project: project.trace("other.c"), "other.c"),
        (lambda project: project.replace(args=3), "args is a list"),
        (lambda project: px.compare(project, 3), "two Projects, or two Traces"),
        (lambda _: px.project("clang -c a.c", executor=2), "executor is"),
    ],
)
def test_wrong_arguments_are_refused(call, message, tmp_path):
    write_files(tmp_path, PROGRAM)
    project = px.project("clang -c main.c lib.c", cwd=tmp_path, measure=False)
    with pytest.raises(px.InputError, match=message):
        call(project)
