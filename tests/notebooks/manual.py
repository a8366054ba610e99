"""Runs the examples in a page of the manual, so that the page shows what they really give.

A page's Python blocks run in order, in one kernel, with `px` imported and `f.c` present.

| In a page | Meaning |
|---|---|
| a block that starts with a comment such as `// sum.c` | a file of that name |
| an `output` block after a Python block | what that Python prints, and its last line's value |
| a `sample` block after a Python block | the same, but it has times, so runs differ |
| a picture in `pictures/`, as SVG | a file that the page's Python saves |

Run as a program, this writes the outputs and pictures into the pages that are named, or into all.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

import nbformat
from kernels import ROOT, execute

_FENCED = re.compile(r"^```(?P<kind>[\w+]*)\n(?P<text>.*?)^```", re.MULTILINE | re.DOTALL)
_FILE_NAME = re.compile(r"(?://|;) ([\w.-]+\.\w+)\n")
# These make a function's first line longer than a page is wide. The viewer folds them too.
_STRING_ATTRIBUTES = re.compile(r'(?: "[\w-]+"="[^"]*")+')
_DEFAULT_SOURCE = """void hoist(int *a, int n, int x, int y) {
  for (int i = 0; i < n; i++) a[i] = x * y;
}
"""
# A notebook's table is HTML, which is not cut to the width of a terminal.
_FIRST_CELL = """import pandas
import passexplorer as px

pandas.options.display.width = 200
pandas.options.display.max_columns = None
pandas.options.display.max_colwidth = None
"""


def pages_with_python():
    """Returns the path of each page that has a Python block."""
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    return [page for page in pages if "```python" in page.read_text()]


def pictures(page):
    """Returns the paths of the pictures that a page's Python must save."""
    links = re.findall(r"\]\((pictures/[\w-]+\.svg)\)", page.read_text())
    return [page.parent / link for link in links]


def run_examples(page, folder):
    """Runs a page's Python in `folder`. Returns each `output` or `sample` block with its true text.

    A block is a match in the page's text, with the groups `kind` and `text`.
    """
    (folder / "f.c").write_text(_DEFAULT_SOURCE)
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(_FIRST_CELL)])
    cell_numbers = []
    for block in _FENCED.finditer(page.read_text()):
        if block["kind"] == "python":
            notebook.cells.append(nbformat.v4.new_code_cell(block["text"]))
        elif block["kind"] in ("output", "sample"):
            cell_numbers.append((block, len(notebook.cells) - 1))
        elif file_name := _FILE_NAME.match(block["text"]):
            (folder / file_name[1]).write_text(block["text"])
    execute(notebook, folder)
    assert notebook.cells[-1].execution_count == len(notebook.cells)
    return [(block, _shown_text(notebook.cells[number])) for block, number in cell_numbers]


def _shown_text(cell):
    """Returns what a cell printed and the value of its last line, without progress or warnings."""
    lines = []
    for output in cell.outputs:
        if output.get("name") == "stdout":
            lines += output.text.splitlines()
        elif output.output_type == "execute_result":
            lines += output.data["text/plain"].splitlines()
    text = "\n".join(line.rstrip() for line in lines).strip("\n") + "\n"
    return _STRING_ATTRIBUTES.sub(' "…"', text)


def refresh(page):
    """Writes the true outputs into a page, and its pictures beside it."""
    text = page.read_text()
    with tempfile.TemporaryDirectory() as folder:
        for block, true_text in reversed(run_examples(page, Path(folder))):
            text = text[: block.start("text")] + true_text + text[block.end("text") :]
        for picture in pictures(page):
            picture.parent.mkdir(exist_ok=True)
            shutil.copyfile(Path(folder, picture.name), picture)
    page.write_text(text)


if __name__ == "__main__":
    for path in sys.argv[1:] or pages_with_python():
        refresh(Path(path))
