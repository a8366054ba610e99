"""Users' copies of a release's notebooks still run whole, and their solutions are still right."""

import nbformat
import pytest
from kernels import RELEASED, answered, exercises, insert_after, run, verdict

# C is compiled as clang -O2 compiles it, with lifetime markers, and they take a block of their own.
CORRECTED = {("01-tour", "answer = 6"): "answer = 7"}


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_a_released_notebook(path, tmp_path):
    notebook, marked = nbformat.read(path, 4), []
    for cell, solution in exercises(notebook):
        tries = [
            answered(cell, 'answer = "dce"'),
            answered(cell, CORRECTED.get((path.stem, solution), solution)),
        ]
        insert_after(notebook, cell, tries)
        marked.append([cell, *tries])
    run(notebook, tmp_path)
    assert {"".join(verdict(cell)[0] for cell in cells) for cells in marked} == {"P✗✓"}
