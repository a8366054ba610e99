"""The notebooks run in a real kernel, say what is true, and mark their exercises rightly."""

import re
from pathlib import Path

import nbconvert
import nbformat
import pytest
from answers import ANSWERS
from kernels import BLANK, NOTEBOOKS, ROOT, answered, exercises, insert_after, read, run, verdict

# What a notebook's prose claims, as code that runs after its last cell and may read NOTEBOOK_PATH.
CLAIMS = {path.stem: path for path in Path(__file__).parent.glob("claims/*.py")}
STEMS = [path.stem for path in NOTEBOOKS]


@pytest.fixture(scope="module")
def exporter():
    """One for all the notebooks, since it takes a second to compile its templates."""
    return nbconvert.HTMLExporter()


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


@pytest.mark.parametrize("stem", STEMS)
def test_a_notebook_follows_the_conventions(stem):
    notebook = read(stem)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    text = "\n".join(cell.source for cell in notebook.cells)
    assert text.startswith(f"# {int(stem[:2])}. ")
    assert "**Predict.**" in text
    assert "px.Explorer(" in text
    assert not re.search(r"(?m)^assert ", text)
    exercise_cells = [cell for cell, _ in exercises(notebook)]
    assert exercise_cells == tagged(notebook, "exercise")
    assert len(exercise_cells) == text.count(BLANK) >= 2
    solutions = tagged(notebook, "solution")
    assert all(cell in solutions for cell in notebook.cells if "<summary>Solution" in cell.source)


def test_the_tour_and_the_manual_list_the_whole_course_in_order():
    names = [path.name for path in NOTEBOOKS]
    listed = r"\[(\d+)\. .*?\]\((?:\.\./\.\./notebooks/)?(.*?)\)"
    numbered = [(str(number), name) for number, name in enumerate(names)]
    assert re.findall(listed, (ROOT / "docs/reference/course.md").read_text()) == numbered
    assert re.findall(listed, read("01-tour").cells[-1].source) == numbered[2:]
    assert re.findall(listed, read("00-first-function").cells[-1].source) == numbered[1:2]


def test_every_link_leads_to_a_file():
    prose = (c.source for stem in STEMS for c in read(stem).cells if c.cell_type == "markdown")
    prose = (re.sub(r"(?s)```.*?```", "", text) for text in prose)
    links = {link for text in prose for link in re.findall(r"[\w`]\]\(([^#:)]+)[#)]", text)}
    assert [link for link in sorted(links) if not (ROOT / "notebooks" / link).exists()] == []


def test_no_answers_or_claims_are_left_without_their_notebook():
    assert {*ANSWERS, *CLAIMS} <= set(STEMS)


@pytest.mark.parametrize("stem", STEMS)
def test_a_notebook(stem, exporter, tmp_path):
    notebook, expected = read(stem), []
    with_solutions = exercises(notebook)
    further = ANSWERS.get(stem, [([], [])] * len(with_solutions))
    for (cell, solution), (right, wrong) in zip(with_solutions, further, strict=True):
        tries = [
            *((f"answer = {answer!r}", "✗", words) for answer, words in [("dce", ""), *wrong]),
            *((f"answer = {answer!r}", "✓", "") for answer in right),
            (solution, "✓", ""),
        ]
        cells = [answered(cell, code) for code, _, _ in tries]
        insert_after(notebook, cell, cells)
        expected += [(cell, (BLANK, "Put", "")), *zip(cells, tries, strict=True)]
    if stem in CLAIMS:
        path = str(NOTEBOOKS[STEMS.index(stem)])
        claims = f"NOTEBOOK_PATH = {path!r}\n{CLAIMS[stem].read_text()}"
        notebook.cells.append(nbformat.v4.new_code_cell(claims))
    run(notebook, tmp_path)
    mismarked = [
        (code, said)
        for cell, (code, mark, words) in expected
        if not ((said := verdict(cell)).startswith(mark) and words in said)
    ]
    assert mismarked == []
    page = exporter.from_notebook_node(notebook)[0]
    assert "data:image/svg+xml" in page
