"""The notebooks run in a real kernel, and so does the Python in the manual."""

import re
import shutil
from pathlib import Path

import nbclient
import nbconvert
import nbformat
import pytest

from passexplorer.inputs.loading import EXAMPLES

ROOT = Path(__file__).parent.parent
PAGES = [
    page
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    if "```python" in page.read_text()
]


def executed(notebook, folder):
    return nbclient.execute(notebook, cwd=str(folder), kernel_name="python3")


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_its_pictures_survive_nbconvert(path, tmp_path):
    notebook = nbformat.read(path, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    page = nbconvert.HTMLExporter().from_notebook_node(executed(notebook, tmp_path))[0]
    assert "data:image/svg+xml" in page


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_the_python_in_a_page_runs(page, tmp_path):
    shutil.copy(EXAMPLES / "licm.c", tmp_path / "f.c")
    blocks = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    cells = [nbformat.v4.new_code_cell(block) for block in ["import passexplorer as px", *blocks]]
    done = executed(nbformat.v4.new_notebook(cells=cells), tmp_path)
    assert done.cells[-1].execution_count == len(cells)
