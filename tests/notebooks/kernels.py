"""Runs a notebook in a real kernel, with answers put in its exercises."""

import itertools
import re
from pathlib import Path

import nbclient
import nbformat
from forked_kernels import forking_kernels

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
BLANK = "answer = ..."
_SOLUTION = re.compile(r"</summary>\s*(?:```python\n((?s:.*?))\n```|`(answer = .*?)`)")


def read(stem):
    """Returns the course's notebook of this name."""
    return nbformat.read(ROOT / "notebooks" / f"{stem}.ipynb", 4)


def exercises(notebook):
    """Returns each exercise's cell, with the code of the solution that follows it."""
    with_solutions = []
    for cell, following in itertools.pairwise(notebook.cells):
        solution = _SOLUTION.search(following.source)
        if solution:
            with_solutions.append((cell, solution[1] or solution[2]))
    return with_solutions


def answered(cell, code):
    """Returns a copy of an exercise, with this code in the place of its blank line."""
    source, count = re.subn(rf"(?m)^{re.escape(BLANK)}.*", lambda _: code, cell.source)
    assert count == 1, cell.source
    return nbformat.v4.new_code_cell(source)


def insert_after(notebook, cell, cells):
    """Puts `cells` into a notebook, right after one of its cells."""
    end = next(index for index, candidate in enumerate(notebook.cells) if candidate is cell) + 1
    notebook.cells[end:end] = cells


def execute(notebook, folder):
    """Runs a notebook in a new kernel, and fills in its outputs. An error in a cell is raised."""
    # The kernel may send one printed line in two parts.
    client = nbclient.NotebookClient(notebook, coalesce_streams=True, timeout=300)
    # To act as an Output widget, it writes to the socket that it waits on, and may miss a reply.
    client.widget_registry.clear()
    with forking_kernels():
        client.execute(cwd=str(folder))


def run(notebook, folder):
    """Does what `execute` does, and also fails the test if a cell gives a warning."""
    execute(notebook, folder)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []


def verdict(cell):
    """Returns what `check` printed, which must be said once, and be the last thing in the cell."""
    assert cell.outputs[-1].output_type == "stream", cell.outputs
    text = cell.outputs[-1].text
    [mark] = re.finditer(r"(?m)^(✓|✗|Put your answer)", text)
    return text[mark.start() :]
