"""`px.compare` of two projects."""

import pytest
from compilers import write_files
from matrix import in_matrix
from oracles import tool

import passexplorer as px

BEFORE = """int puts(const char *), first(int), second(int);
static int counter, other_counter;
static __attribute__((noinline)) int helper(int x) { return x * counter++ + other_counter++; }
int grows(int x) { return x + 1; }
int moves(int x) { puts(__FILE__); return helper(x) + 2; }
int same_size(int x) { return x ^ 5; }
int other_callee(int x) { return first(x) + 1; }
double other_constant(double x) { return x * 1.2345; }
double same_constant(double x) { return x * 7.777; }
int gone(void) { return 1; }
void east(void), west(void), north(void), south(void);
#define SWITCH(x, to_east, to_west) switch (x) { \\
  case 0: case 6: case to_east: east(); break; case 1: case 7: case to_west: west(); break; \\
  case 2: north(); break; case 3: south(); break; case 8: north(); south(); }
void other_cases(int x) { SWITCH(x, 4, 5) }
void same_cases(int x) { SWITCH(x,4,5) }
"""
AFTER = (
    BEFORE.replace("x + 1;", "x * x / 7 + helper(x);")
    .replace("^ 5", "^ 9")
    .replace("return first", "return second")
    .replace("1.2345", "1.2346")
    .replace("SWITCH(x, 4, 5)", "SWITCH(x, 5, 4)")
    .replace("int gone", "int fresh")
    .replace("static int counter", "int early[40] = {1};\nstatic int counter")
)


def changes_in(comparison):
    return dict(zip(comparison.functions.function, comparison.functions.change, strict=True))


@pytest.mark.parametrize("flags", ["-O2", in_matrix("-O2 --target=aarch64-linux-gnu")])
def test_another_checkout_lists_only_the_functions_whose_code_changed(flags, tmp_path):
    unchanged = "int steady(int x) { return x * 9; }"
    old = write_files(tmp_path / "old", {"src/f.c": BEFORE, "src/g.c": unchanged})
    new_files = {
        "src/f.c": AFTER,
        "src/g.c": unchanged,
        "tools/g.c": "int tool(void) { return 3; }",
    }
    new = write_files(tmp_path / "a-new-one", new_files)
    a = px.project(f"clang {flags} -c {old}/src/f.c src/g.c", cwd=old)
    b = px.project(f"clang {flags} -c {new}/src/f.c src/g.c tools/g.c", cwd=new)
    comparison = px.compare(a, b)
    assert changes_in(comparison) == {
        **dict.fromkeys(["grows", "same_size", "other_callee", "other_constant"], "changed"),
        **dict.fromkeys(["fresh", "tool"], "added"),
        "other_cases": "changed",
        "gone": "removed",
    }
    rows = comparison.functions.set_index("function")
    assert rows.index[0] == "grows"
    assert rows.code_bytes_change["same_size"] == 0
    total = b.files.code_bytes.sum() - a.files.code_bytes.sum()
    assert rows.code_bytes_change.sum() == comparison.files.code_bytes_change.sum() == total
    changed_counts = dict(comparison.files.set_index("file").functions_changed)
    assert changed_counts == {"src/f.c": 7, "src/g.c": 0, "tools/g.c": 1}
    assert "8 functions changed" in repr(comparison)
    assert "other_callee" in comparison._repr_html_()

    traces = comparison.comparison(comparison.functions.query("function == 'same_size'").iloc[0])
    assert "xor i32 %x, 5" in traces.a.final.module
    assert "xor i32 %x, 9" in traces.b.final.module
    assert set(traces.steps.function.dropna()) == {"same_size"}
    assert "@fresh" in comparison.comparison("src/f.c", "fresh").diff.text
    # All the sources of a are in a folder called src.
    assert comparison.title == "old → a-new-one"
    with pytest.raises(px.InputError, match=r"Only project b has tools/g\.c"):
        comparison.comparison("tools/g.c")


def test_other_flags_and_another_compiler(tmp_path):
    sources = {
        "f.c": "int sum(int *a, int n) { int s = 0; while (n--) s += *a++; return s; }",
        "g.c": "#if __OPTIMIZE_SIZE__\n#error no\n#endif\nint one(void) { return 1; }",
    }
    project = px.project("clang -O2 -c f.c g.c", cwd=write_files(tmp_path, sources))
    assert px.compare(project, project.replace(args=["-g"])).functions.empty
    smaller = px.compare(project, project.replace(args=["-Os"]))
    assert changes_in(smaller) == {"sum": "changed"}
    assert smaller.functions.code_bytes_change[0] < 0
    assert smaller.notes[0] == "The functions of g.c are not compared, since build b fails there."
    assert smaller.title == f"{tmp_path.name} → {tmp_path.name} with -Os"
    older = px.compare(project, project.replace(compiler=tool("clang-14")))
    assert changes_in(older) == {"sum": "changed"}
    assert older.b.title == f"{tmp_path.name} with clang-14"
