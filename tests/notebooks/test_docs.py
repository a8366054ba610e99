"""The Python in the manual runs in a real kernel."""

import re
import shutil
from pathlib import Path

import nbformat
import pytest
from kernels import execute

from passexplorer.programs.loading import EXAMPLES

ROOT = Path(__file__).parents[2]
PAGES = [
    page
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    if "```python" in page.read_text()
]


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_the_python_in_a_page_runs(page, tmp_path):
    shutil.copy(EXAMPLES / "licm.c", tmp_path / "f.c")
    blocks = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    cells = [nbformat.v4.new_code_cell(block) for block in ["import passexplorer as px", *blocks]]
    notebook = nbformat.v4.new_notebook(cells=cells)
    execute(notebook, tmp_path)
    assert notebook.cells[-1].execution_count == len(cells)
