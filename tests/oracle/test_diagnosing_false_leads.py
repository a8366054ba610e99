"""What only looks like the cause is not blamed, and what only looks like success is not passed."""

import pytest
from matrix import in_matrix
from oracles import build_plugin
from planted import fault_line, project_of

# The cause is `restrict`, which no sanitizer checks. Any byte but zero leads the program past it.
LEAVES_EARLY = """#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline)) int first(int *restrict a, int *restrict b) { *a = 1; *b = 2; return *a; }
int main(void) {
  volatile char *is_quiet = malloc(1 << 20);
  if (*is_quiet) return 0;
  int n;
  printf("%d\\n", first(&n, &n));
}
"""
# The index is harmless, but the shift is not folded once the index is hidden.
INDEX_BEFORE_SHIFT = """#include <stdio.h>
static const unsigned widths[2][2] = {{8, 16}, {32, 64}};
int main(void) {
  int flat = 2;
  unsigned width = widths[0][flat];
  printf("%u\\n", 77u >> width); // fault
}
"""
FUSED = """#include <stdio.h>
int main(void) {
  double tenth = 0.1;
  printf("%g\\n", tenth * 10 - 1); // fault
}
"""
RECIPROCAL = """#include <stdio.h>
__attribute__((noinline)) float third(float x) { return x / 3; } // fault
int main(void) { volatile float x = 5; printf("%.9g\\n", third(x)); }
"""
NOT_A_NUMBER = """__attribute__((noinline)) int is_nan(double x) { return x != x; } // fault
int main(void) { volatile double zero = 0; return is_nan(zero / zero); }
"""
WRITES_FILES = """#include <stdio.h>
__attribute__((noinline)) int grows(int n) { return n + 1 > n; } // fault
int main(int count, char **words) {
  int n;
  if (scanf("%d", &n) != 1) return 1;
  fputs(words[0], fopen("log.txt", "w"));
  fprintf(fopen("out.txt", "w"), "%d\\n", grows(n));
}
"""


def diagnosis_of(folder, source, compiler="clang", **options):
    return project_of(folder, {"a.c": source}, f"{compiler} -O2 -w a.c").diagnose(**options)


def test_a_made_up_value_that_leads_past_the_cause_is_no_cure(tmp_path):
    diagnosis = diagnosis_of(tmp_path, LEAVES_EARLY)
    assert (diagnosis.blame, diagnosis.function) == ("unknown", "first"), str(diagnosis)
    assert "still fails" in diagnosis.other_findings["comment"].item()
    assert "may be sound" in diagnosis.notes[0]


def test_an_edit_that_hinders_the_optimiser_is_tried_last(tmp_path):
    diagnosis = diagnosis_of(tmp_path, INDEX_BEFORE_SHIFT)
    assert "shift is out of range" in diagnosis.headline, str(diagnosis)
    assert diagnosis.location.line == fault_line(tmp_path / "a.c")


FLOATS = {
    "fused": ("clang", FUSED, "unknown", "-ffp-contract=off"),
    "fused by 14": ("clang-14", FUSED, "unknown", "-ffp-contract=off"),
    "reciprocal": ("clang -ffast-math", RECIPROCAL, "unknown", "-fno-fast-math"),
    "nan": ("clang -ffast-math", NOT_A_NUMBER, "program", "-fno-fast-math"),
}


@pytest.mark.parametrize("name", ["fused", *map(in_matrix, list(FLOATS)[1:])])
def test_rounding_is_nobodys_fault_but_a_nan_under_fast_math_is(tmp_path, name):
    compiler, source, blame, flag = FLOATS[name]
    diagnosis = diagnosis_of(tmp_path, source, compiler)
    assert (diagnosis.blame, diagnosis.flag) == (blame, flag), str(diagnosis)
    assert diagnosis.location.line == fault_line(tmp_path / "a.c")
    assert str(diagnosis).startswith("Neither") == (blame == "unknown")


def test_files_are_compared_unless_they_have_the_programs_path(tmp_path):
    assert not diagnosis_of(tmp_path, WRITES_FILES, run="echo 5 | {}").fails
    diagnosis = diagnosis_of(tmp_path, WRITES_FILES, run="echo 2147483647 | {}")
    assert diagnosis.symptom == "wrote something else to out.txt"
    assert diagnosis.location.line == fault_line(tmp_path / "a.c")
    assert "writes to log.txt differed" in diagnosis.notes[0]
    assert [path.name for path in tmp_path.iterdir()] == ["a.c"]


@pytest.mark.matrix
def test_a_missing_return_is_not_said_to_work_when_optimised(tmp_path):
    source = """int sign(int n) { if (n > 0) return 1; }
    int main(int count, char **) { return sign(-count); }"""
    diagnosis = project_of(tmp_path, {"a.cpp": source}, "clang++ -O2 -w a.cpp").diagnose()
    assert diagnosis.fails
    assert "may be wrong too" in diagnosis.cause
    assert "without returning a value" in diagnosis.other_findings["message"].item()


@pytest.mark.matrix
def test_a_build_on_which_the_compiler_crashes_is_not_said_to_fail(tmp_path):
    # clang 14 crashes on this with debug information, if it is stopped at an early pass.
    source = """#include <stdio.h>
    __attribute__((noinline)) void check(int n) { if (!(n + 1 > n)) throw 1; }
    int main(int count, char **) {
      check(count);
      try { check(2147483646 + count); puts("no"); } catch (int) { puts("caught"); }
    }"""
    diagnosis = project_of(tmp_path, {"a.cpp": source}, "clang++-14 -O2 a.cpp").diagnose()
    assert (diagnosis.location.line, diagnosis.flag, diagnosis.notes) == (2, "-fwrapv", [])


@pytest.mark.matrix
def test_a_test_that_no_build_passes_is_quoted(tmp_path):
    diagnosis = diagnosis_of(tmp_path, "int main(void) {}", test="{} | diff - missing.txt")
    assert "after printing 'diff: missing.txt: No such file" in diagnosis.cause
    assert "check the test itself" in diagnosis.cause


@pytest.mark.matrix
def test_the_compiler_is_not_blamed_beside_undefined_behaviour_that_was_not_tried(tmp_path):
    plugin = build_plugin("Plugin.cpp", tmp_path / "six.so", "-O0", "-DFACTOR=6")
    source = """int bits;
    __attribute__((noinline)) unsigned scale(unsigned x, int n) { bits = n << 1; return x * 6; }
    int main(void) { volatile unsigned x = 7; return scale(x, -x); }"""
    diagnosis = diagnosis_of(tmp_path, source, f"clang -fpass-plugin={plugin}")
    assert (diagnosis.blame, diagnosis.verdict.result) == ("unknown", "wrong"), str(diagnosis)
    assert "undefined behaviour too, at a.c:2" in diagnosis.cause
