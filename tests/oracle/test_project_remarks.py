"""Which remarks a project lists, and in what order."""

import pytest
from compilers import clang_words, llvm_program, output_of, write_files
from oracles import tool

import passexplorer as px

LOOPS = """void sink(int);
void shallow(int n) {
  for (int i = 0; i < n; i++) sink(i);
}
void deep(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) sink(i + j + k);
}
void middle(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) sink(i + j);
}
"""
EACH_CLANG = pytest.mark.parametrize("compiler", ["clang", tool("clang-14")], ids=["22", "14"])


def misses_of(project):
    return project.remarks.query("kind == 'missed'")


@EACH_CLANG
def test_misses_go_by_loop_depth_and_carry_their_reasons(compiler, tmp_path):
    project = px.project([compiler, "-O2", "-c", "f.c"], cwd=write_files(tmp_path, {"f.c": LOOPS}))
    loops = misses_of(project).query("`pass` == 'loop-vectorize'")
    assert list(loops.location) == ["f.c:8:7", "f.c:12:5", "f.c:3:3"]
    assert list(loops.loop_depth) == [3, 2, 1]
    assert loops.index[0] == 0
    assert loops.message.str.contains("loop not vectorized: call instruction cannot").all()
    assert "analysis" not in set(project.remarks.kind)


def test_a_profile_ranks_them_in_the_place_of_depth(tmp_path):
    main = """void shallow(int), deep(int), middle(int);
    volatile int seen;
    void sink(int x) { seen = x; }
    int main(void) { shallow(1000000); deep(10); middle(100); }"""
    write_files(tmp_path, {"f.c": LOOPS, "main.c": main})
    output_of(*clang_words("-O2", "-fprofile-generate=.", "f.c", "main.c"), cwd=tmp_path)
    output_of("./a.out", cwd=tmp_path)
    raw = tmp_path.glob("*.profraw")
    output_of(llvm_program("llvm-profdata"), "merge", "-o", "f.profdata", *raw, cwd=tmp_path)
    project = px.project("clang -O2 -fprofile-use=f.profdata -c f.c", cwd=tmp_path)
    loops = misses_of(project).query("`pass` == 'loop-vectorize'")
    assert list(loops.function) == ["shallow", "middle", "deep"]
    assert list(loops.hotness) == pytest.approx([1_000_000, 10_000, 1000], rel=0.1)
    assert project.remarks.function[0] == "shallow"


@EACH_CLANG
def test_a_headers_remark_is_one_row_and_a_librarys_comes_after_the_users(compiler, tmp_path):
    sources = {
        "own.h": "void sink(int);\nstatic inline void own(int n) {\nwhile (n--) sink(n); }",
        "system/other.h": LOOPS.replace("\nvoid", "\nstatic inline void"),
    }
    for name in "abc":
        body = f"void {name}(int n) {{ own(n); deep(n); }}"
        sources[f"{name}.c"] = f'#include "own.h"\n#include <other.h>\n{body}'
    words = [compiler, "-O2", "-isystem", "system", "-c", "a.c", "b.c", "c.c"]
    project = px.project(words, cwd=write_files(tmp_path, sources))
    loops = misses_of(project).query("`pass` == 'loop-vectorize'")
    assert loops[["location", "count", "is_own"]].to_numpy().tolist() == [
        ["own.h:3:1", 3, True],
        ["system/other.h:8:7", 3, False],
    ]
    assert project.remarks.is_own.is_monotonic_decreasing


@EACH_CLANG
def test_a_miss_that_was_made_good_is_not_listed(compiler, tmp_path):
    source = """static void fill(int *to, int *from, int n) {
  for (int i = 0; i < n; i++) to[i] += *from;
}
void cured(int *restrict to, int *restrict from, int n) { fill(to, from, n); }
void sink(void);
int kept(int *from, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) { sum += *from; sink(); }
  return sum;
}
"""
    write_files(tmp_path, {"f.c": source})
    record = ["-O2", "-c", "f.c", "-fsave-optimization-record"]
    output_of(*(clang_words() if compiler == "clang" else [compiler]), *record, cwd=tmp_path)
    in_record = (tmp_path / "f.opt.yaml").read_text()
    assert "Invalidated\nDebugLoc:        { File: f.c, Line: 2," in in_record
    project = px.project([compiler, "-O2", "-c", "f.c"], cwd=tmp_path)
    loads = misses_of(project).query("`pass` == 'licm'")
    assert list(loads.location) == ["f.c:8:40"]
    assert "'fill' inlined into 'cured'" in " ".join(project.remarks.message)


def test_depth_counts_the_loops_that_code_was_inlined_into(tmp_path):
    source = """void sink(int);
static void row(int n) { for (int i = 0; i < n; i++) sink(i); }
void grid(int n) { for (int j = 0; j < n; j++) row(n + j); }
"""
    project = px.project("clang -O2 -c f.c", cwd=write_files(tmp_path, {"f.c": source}))
    first = project.remarks.iloc[0]
    assert (first.location, first.function, first.loop_depth) == ("f.c:2:26", "grid", 2)


def test_a_warning_from_a_pass_still_fails_a_file_under_werror(tmp_path):
    source = LOOPS.replace("  for (int i", "#pragma clang loop vectorize(enable)\n  for (int i", 1)
    project = px.project("clang -O2 -Werror -c f.c", cwd=write_files(tmp_path, {"f.c": source}))
    assert "loop not vectorized" in project.files.error[0]
