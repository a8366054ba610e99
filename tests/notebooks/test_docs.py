"""The Python in the manual runs in a real kernel."""

import re
from pathlib import Path

import nbformat
import pytest
from kernels import execute

ROOT = Path(__file__).parents[2]
SOURCE = """void hoist(int *a, int n, int x, int y) {
  for (int i = 0; i < n; i++) a[i] = x * y;
}
"""
PAGES = [
    page
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    if "```python" in page.read_text()
]


@pytest.mark.parametrize("page", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_the_python_in_a_page_runs(page, tmp_path):
    (tmp_path / "f.c").write_text(SOURCE)
    blocks = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    cells = [nbformat.v4.new_code_cell(block) for block in ["import passexplorer as px", *blocks]]
    notebook = nbformat.v4.new_notebook(cells=cells)
    execute(notebook, tmp_path)
    assert notebook.cells[-1].execution_count == len(cells)
