"""Runs a notebook in a real kernel, with answers put in its exercises."""

import re
from pathlib import Path

import nbclient
import nbformat

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
BLANK = "answer = ..."
_SOLUTION = re.compile(r"</summary>\s*(?:```python\n((?s:.*?))\n```|`(answer = .*?)`)")


def read(stem):
    return nbformat.read(ROOT / "notebooks" / f"{stem}.ipynb", 4)


def exercises(notebook):
    """Each exercise's cell, with the code of the solution that follows it."""
    pairs = zip(notebook.cells, notebook.cells[1:], strict=False)
    found = ((cell, _SOLUTION.search(following.source)) for cell, following in pairs)
    return [(cell, match[1] or match[2]) for cell, match in found if match]


def answered(cell, code):
    """A copy of an exercise, with this code in the place of its blank line."""
    source, count = re.subn(rf"(?m)^{re.escape(BLANK)}.*", lambda _: code, cell.source)
    assert count == 1, cell.source
    return nbformat.v4.new_code_cell(source)


def insert_after(notebook, cell, cells):
    at = next(i for i, each in enumerate(notebook.cells) if each is cell) + 1
    notebook.cells[at:at] = cells


def run(notebook, folder):
    """Fills in the cells' outputs. An error or a warning in any of them fails the test."""
    # The kernel may send one printed line in two parts.
    client = nbclient.NotebookClient(notebook, coalesce_streams=True, timeout=300)
    # To act as an Output widget, it writes to the socket that it waits on, and may miss a reply.
    client.widget_registry.clear()
    client.execute(cwd=str(folder))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []


def verdict(cell):
    """What `check` printed, which must be said once, and be the last thing in the cell."""
    assert cell.outputs[-1].output_type == "stream", cell.outputs
    text = cell.outputs[-1].text
    [mark] = re.finditer(r"(?m)^(✓|✗|Put your answer)", text)
    return text[mark.start() :]
