"""The key steps and the sizes of a few functions that a student might write."""

import pytest

import passexplorer as px
from passexplorer.analysis.key_steps import key_steps
from passexplorer.analysis.main_function import outcome_of

SOURCE = """
int sum_squares(int n) { int total = 0; for (int i = 0; i < n; i++) total += i * i; return total; }
int sum(int *a, int n) { int total = 0; for (int i = 0; i < n; i++) total += a[i]; return total; }
int days(int month) {
  switch (month) {
  case 2: return 28;
  case 4: case 6: case 9: case 11: return 30;
  default: return 31;
  }
}
int buggy(int k) {
  int a[4] = {1, 2, 3, 4};
  int s;
  for (int i = 0; i <= 4; i++) s += a[i];
  return s + k;
}
int null(void) { int *p = 0; *p = 1; return 0; }
int main(void) { return days(4); }
"""


def run(**settings):
    return px.run(px.from_source(SOURCE, "c"), target="x86_64-linux-gnu", **settings)


@pytest.fixture(scope="module")
def trace():
    return run(codegen=True)


def phrases(trace, function):
    return [step.phrase for step in key_steps(trace.recording, function)]


@pytest.mark.parametrize(
    ("function", "phrase"),
    [
        ("sum_squares", "replaced a loop's result with a formula"),
        ("days", "turned a switch into a lookup table"),
        ("days", "put a variable in a register"),
        ("main", "removed the compiler's slot for the return value"),
        ("buggy", "made it return poison: its result is undefined"),
        ("null", "left only unreachable: any call of it is undefined behaviour"),
    ],
)
def test_a_phrase_gives_the_point_of_a_step(trace, function, phrase):
    assert phrase in phrases(trace, function)


def test_a_loop_whose_result_is_still_used_has_no_formula(trace):
    assert not any("loop's result" in phrase for phrase in phrases(trace, "sum"))


def test_the_back_end_adds_to_the_optimisers_steps(trace):
    steps = key_steps(trace.recording, "sum_squares")
    assert [step.name for step in steps if step.is_back_end] == ["x86-isel", "greedy"]
    of_optimiser = [step for step in steps if not step.is_back_end]
    assert of_optimiser == key_steps(run().recording, "sum_squares")


def test_the_size_is_that_of_the_assembly(trace):
    code = trace.assembly.split("sum_squares:")[1].split(".Lfunc_end")[0]
    lines = [line for line in code.splitlines() if line[:1] == "\t" and line[1].isalpha()]
    assert "# kill" in code
    assert f"{len(lines)} in assembly" in outcome_of(trace.recording, "sum_squares")
