"""A student who does what a notebook's text invites meets no error."""

import pytest
from kernels import answered, exercises, insert_after, read, run, verdict
from oracles import CASES

slow = pytest.mark.matrix
SCALE = (
    "%%writefile scale.c\n"
    "void scale(int *a, int n, int x, int y) {\n"
    "  for (int i = 0; i < n; i++)\n"
    "    a[i] *= x + y;\n"
    "}"
)


def with_c(name, text, *marks):
    return pytest.param("01-tour", {SCALE: f"%%writefile scale.c\n{text}"}, id=name, marks=marks)


def with_file(name):
    edits = {'px.load("scale.c")': f'px.load("{CASES / name}")'}
    return pytest.param("01-tour", edits, id=name, marks=slow)


def run_with(stem, edits, folder):
    """The verdict on each exercise's solution, once the notebook's code has been edited."""
    notebook = read(stem)
    for old, new in edits.items():
        [cell] = (c for c in notebook.cells if c.cell_type == "code" and old in c.source)
        cell.source = cell.source.replace(old, new)
    solved = []
    for cell, solution in exercises(notebook):
        solved.append(answered(cell, solution))
        insert_after(notebook, cell, solved[-1:])
    run(notebook, folder)
    return [verdict(cell) for cell in solved]


@pytest.mark.parametrize(
    ("stem", "edits"),
    [
        with_c("no loop", "int one(void) { return 1; } int two(void) { return 2; }"),
        with_c("no function", "int x;", slow),
        *map(with_file, ["cart.cpp", "sum.rs", "folds.ll"]),
        pytest.param(
            "12-inside-o2",
            {"axes = px.run(program,": f'axes = px.run("{CASES / "kernel.c"}",'},
            id="timing a file",
            marks=slow,
        ),
        pytest.param("15-numba", {'cpu="haswell"': 'cpu="native"'}, id="own CPU", marks=slow),
    ],
)
def test_the_solutions_still_hold(stem, edits, tmp_path):
    assert set(run_with(stem, edits, tmp_path)) == {"✓ Right.\n"}


def test_the_plugin_is_mended(tmp_path):
    edits = {"m_SDiv": "m_UDiv", "CreateAShr": "CreateLShr"}
    bug, order = run_with("17-plugin", edits, tmp_path)
    assert "Once the pass is mended" in bug
    assert order == "✓ Right.\n"
