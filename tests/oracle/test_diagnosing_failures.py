"""Diagnosing copes with hangs, flaky tests, several files or faults, and other failures."""

import itertools
import subprocess
from pathlib import Path

import pytest
from matrix import in_matrix
from planted import PLANTED, fault_line, planted_project, project_of

import passexplorer as px

FITS = "__attribute__((noinline)) int NAME(int size) { return size + 100 > size; }\n"
HANGS = """#include <stdio.h>
int main(void) {
  volatile int count = 0;
  for (int bit = 1; bit > 0; bit += bit) // fault
    count++;
  printf("%d\\n", count);
}
"""
# For each program: its compiler and source, and words of its cause.
OTHER_FAULTS = {
    "hang": ("clang", HANGS, "Signed integer overflow"),
    "temporary": (
        "clang++",
        """#include <cstdio>
struct Box { long values[4]; };
const Box &same(const Box &box) { return box; }
const Box &(*volatile keep)(const Box &) = same;
int main() {
  const Box &first = keep(Box{{41}});
  keep(Box{{2}});
  std::printf("%ld\\n", first.values[0]); // fault
}
""",
        "A temporary is used after its scope",
    ),
    "returned": (
        "clang",
        """#include <stdio.h>
__attribute__((noinline)) int *boxed(int x) { int box[64]; box[0] = x; int *p = box; return p; }
int main(int count, char **words) {
  printf("%d\\n", *boxed(count + 40)); // fault
}
""",
        "`box` is used after its function has returned",
    ),
    "heap": (
        "clang",
        """#include <stdio.h>
#include <stdlib.h>
int main(int count, char **words) {
  int *cell = malloc(4000);
  if (count > 5) cell[500] = 7;
  if (cell[500] == 7) // fault
    puts("seven");
}
""",
        "Allocated memory is read while it is uninitialised",
    ),
    "freed": (
        "clang",
        """#include <stdio.h>
#include <stdlib.h>
int *volatile kept;
int main(int count, char **words) {
  int *cell = kept = malloc(64);
  cell[8] = count + 40;
  free(cell);
  printf("%d\\n", kept[8]); // fault
}
""",
        "after it was freed",
    ),
    "waiting": (
        "clang",
        """#include <signal.h>
#include <stdio.h>
#include <unistd.h>
int done;
void finish(int signal) { done = 1; }
int main(void) {
  signal(SIGALRM, finish);
  ualarm(20000, 20000);
  while (!done) {} // fault
  printf("%d\\n", done + 1);
  return *(volatile int *)&done;
}
""",
        "neither volatile nor atomic",
    ),
    "fast-math": (
        "clang -ffast-math",
        """#include <stdio.h>
__attribute__((noinline)) double rounded(double x) {
  return (x + 6755399441055744.0) - 6755399441055744.0; // fault
}
int main(int count, char **words) { printf("%g\\n", rounded(count * 2.75)); }
""",
        "rounded in another way",
    ),
}


@pytest.mark.parametrize("name", [*map(in_matrix, OTHER_FAULTS)])
def test_faults_of_other_kinds(tmp_path, name):
    compiler, source, words = OTHER_FAULTS[name]
    file = "a.cpp" if "++" in compiler else "a.c"
    diagnosis = project_of(tmp_path, {file: source}, f"{compiler} -O2 {file}").diagnose()
    assert words in diagnosis.cause, str(diagnosis)
    assert diagnosis.location.line == fault_line(tmp_path / file)
    assert diagnosis.step.changed


@pytest.mark.matrix
def test_a_python_test_is_not_left_waiting_for_a_program_that_hangs(tmp_path):
    def prints_31(path):
        assert subprocess.check_output([path]) == b"31\n"

    diagnosis = project_of(tmp_path, {"a.c": HANGS}, "clang -O2 a.c").diagnose(prints_31)
    assert diagnosis.blame == "program"
    assert "still running" in diagnosis.symptom


@pytest.mark.matrix
def test_a_program_that_ends_only_when_it_is_optimised(tmp_path):
    source = (PLANTED / "loop.c").read_text().replace("{0, 10000}", "{0, 0}")
    diagnosis = project_of(tmp_path, {"a.c": source}, "clang -O2 a.c").diagnose()
    assert (diagnosis.blame, diagnosis.step.name) == ("program", "loop-deletion")
    assert "taken never to end" in diagnosis.notes[0]


def with_two_checks(tmp_path, operator):
    """Returns a program of four files, in which two make the same mistake."""
    main = f"""int one(int), two(int), idle(void);
    int main(void) {{ volatile int big = 2147483647;
      return one(big) {operator} two(big + idle()); }}"""
    files = {name: FITS.replace("NAME", name[:-2]) for name in ("one.c", "two.c")}
    files |= {"idle.c": "int idle(void) { return 0; }", "main.c": main}
    return project_of(tmp_path, files, "clang -O2 main.c one.c idle.c two.c")


@pytest.mark.matrix
def test_two_files_that_must_both_be_optimised(tmp_path):
    diagnosis = with_two_checks(tmp_path, "&&").diagnose()
    assert diagnosis.files == ("one.c", "two.c")
    assert sorted(step.function for step in diagnosis.steps) == ["one", "two"]
    assert diagnosis.location.function == diagnosis.function


@pytest.mark.matrix
def test_a_second_failure_in_another_file_is_told_of(tmp_path):
    diagnosis = with_two_checks(tmp_path, "|").diagnose()
    assert (diagnosis.files, diagnosis.location.function) == (("one.c",), "one")
    assert "still fails without this fault" in diagnosis.notes[0]


@pytest.mark.matrix
def test_of_two_faults_in_one_file_the_steps_own_is_named(tmp_path):
    source = FITS.replace("NAME", "early") + FITS.replace("NAME", "late")
    source += "int main(void) { volatile int big = 2147483647; return late(big) | early(big); }"
    diagnosis = project_of(tmp_path, {"a.c": source}, "clang -O2 a.c").diagnose()
    assert (diagnosis.function, diagnosis.location.function) == ("early", "early")
    assert "mended too" in diagnosis.notes[0]


def test_a_flaky_test_is_said_to_be_flaky():
    results = itertools.cycle([True, True, False])
    diagnosis = planted_project("sound").diagnose(lambda _: next(results))
    assert (diagnosis.is_flaky, diagnosis.step, diagnosis.blame) == (True, None, "unknown")
    assert diagnosis.cause.startswith("The test is flaky. The -O0 build failed in")


@pytest.mark.matrix
def test_a_failure_that_comes_and_goes_is_still_traced():
    is_noticed = itertools.cycle([False, True])

    def works(path):
        has_failed = subprocess.run([path], capture_output=True, check=False).returncode != 0
        return not (has_failed and next(is_noticed))

    diagnosis = planted_project("overflow").diagnose(works)
    assert (diagnosis.is_flaky, diagnosis.step.name) == (True, "early-cse")
    assert "flaky" in diagnosis.notes[0]


@pytest.mark.matrix
def test_a_program_that_fails_unoptimised_too(tmp_path):
    source = "int main(void) { int *volatile nowhere = 0; return *nowhere; }"
    diagnosis = project_of(tmp_path, {"a.c": source}, "clang -O2 a.c").diagnose()
    assert (diagnosis.fails, diagnosis.step, diagnosis.blame) == (True, None, "unknown")
    assert "fails at -O0 too. There it crashed with SIGSEGV" in diagnosis.cause
    assert "null pointer" in diagnosis.other_findings["message"][0]


@pytest.mark.matrix
def test_a_failure_from_the_front_end_has_no_step_and_spares_an_unrelated_overflow(tmp_path):
    source = """int total;
    int main(int count, char **words) {
      total = 2147483647 + count;
    #ifdef __OPTIMIZE__
      return 1;
    #endif
    }"""
    diagnosis = project_of(tmp_path, {"a.c": source}, "clang -O2 a.c").diagnose()
    assert (diagnosis.fails, diagnosis.step, diagnosis.blame) == (True, None, "unknown")
    assert "the front end makes other code" in diagnosis.evidence[-1]
    assert "still fails" in diagnosis.other_findings["comment"].item()


@pytest.mark.matrix
def test_a_false_alarm_about_a_library_is_not_named_as_the_cause(tmp_path):
    source = """#include <iostream>
    #include <sstream>
    int main() {
      std::istringstream text("42");
      int number;
      text >> number;
      if (number == 42) std::cout << "read\\n";
      int five = 5;
      return __builtin_constant_p(five);
    }"""
    diagnosis = project_of(tmp_path, {"a.cpp": source}, "clang++ -O2 a.cpp").diagnose()
    assert (diagnosis.fails, diagnosis.blame) == (True, "unknown")
    alarms = diagnosis.other_findings.query("sanitizer == 'MemorySanitizer'")
    assert "may be a false alarm" in alarms["comment"].iloc[0]


def test_wrong_arguments_are_explained(tmp_path):
    project = planted_project("sound")
    for arguments, words in (
        ({"test": "./a.out"}, "needs {} where the program goes"),
        ({"test": 3}, "or a function of its path"),
        ({"test": "{}", "run": "{}"}, "cannot be used together"),
        ({"test": "no-such-checker {}"}, "cannot be run in"),
        ({"test": lambda path: len(Path(path).name)}, "Have it return True"),
    ):
        with pytest.raises(px.InputError, match=words):
            project.diagnose(**arguments)
    with pytest.raises(px.InputError, match="link"):
        project_of(tmp_path, {"a.c": HANGS}, "clang -O2 -c a.c").diagnose()
