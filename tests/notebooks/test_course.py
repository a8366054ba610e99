"""The notebooks run in a real kernel, say what is true, and mark their exercises rightly."""

import re
from pathlib import Path

import nbclient
import nbconvert
import nbformat
import pytest
from oracles import steps_named

import passexplorer as px
from passexplorer.course import check

NOTEBOOKS = sorted(Path(__file__).parents[2].glob("notebooks/*.ipynb"))
BLANK = "answer = ..."
WRONG = 'answer = "dce"'


def with_each_exercise_answered(notebook):
    """Puts after each exercise a copy with a wrong answer, and one with its stated solution."""
    cells = []
    for cell in notebook.cells:
        if solution := re.search(r"</summary>\s*`(answer = .*)`", cell.source):
            exercise = cells[-1].source
            for answer in (WRONG, solution[1]):
                cells.append(nbformat.v4.new_code_cell(exercise.replace(BLANK, answer)))
        cells.append(cell)
    notebook.cells = cells
    return notebook


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook(path, tmp_path):
    notebook = nbformat.read(path, 4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    text = "\n".join(cell.source for cell in notebook.cells)
    assert "**Predict.**" in text
    assert "px.Explorer(" in text
    assert all((path.parent / link).exists() for link in re.findall(r"\w\]\((.*?)\)", text))

    answered = with_each_exercise_answered(notebook)
    # The kernel may send one printed line in two parts.
    client = nbclient.NotebookClient(answered, coalesce_streams=True, timeout=300)
    # To act as an Output widget, it writes to the socket that it waits on, and may miss a reply.
    client.widget_registry.clear()
    done = client.execute(cwd=str(tmp_path))
    outputs = [output for cell in done.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    marks = [cell.outputs[-1].text for cell in done.cells if "\ncheck(" in cell.source]
    assert text.count(BLANK) in (2, 3)
    assert [mark[0] for mark in marks] == ["P", "✗", "✓"] * text.count(BLANK), marks
    # The back end's picture is a chart. Every other notebook draws a graph.
    picture = "data:image/png" if path.stem == "14-back-end" else "data:image/svg+xml"
    assert picture in nbconvert.HTMLExporter().from_notebook_node(done)[0]


def test_what_the_tour_says():
    # Not in a cell, as in the other notebooks, since its reader is asked to change the program.
    [cell] = (cell for cell in nbformat.read(NOTEBOOKS[0], 4).cells if "%%writefile" in cell.source)
    program = px.from_source(cell.source.partition("\n")[2], "c")
    o2 = px.run(program)
    assert "hoisting add" in set(o2.remarks.query("name == 'licm'")["message"])
    single = px.run(program, tuning=px.Tuning(loop_interleaving=False))
    assert px.compare(o2, single).first_divergence[0].name == "loop-vectorize"
    trace = px.run(program, "mem2reg,loop-rotate,licm")
    [home] = trace.final.cfg().nodes.query("text.str.contains('add nsw i32 %x, %y')")["name"]
    drawn = steps_named(trace, "loop-rotate")[0].diff().cfg().nodes.set_index("name")
    assert drawn["change"][home] == "new"
    assert "mem2reg" in px.run(program, "loop-vectorize").hints[0]


@pytest.mark.parametrize(
    ("answer", "truth", "mark"),
    [
        ("%if.end", "if.end", "✓ Right."),
        ("a, %b", {"a", "b"}, "✓ Right."),
        (("b", "a"), {"a", "b"}, "✓ Right."),
        (["a", "c", "d"], {"a", "b"}, "✗ Not yet. 2 too many, and 1 missing."),
        (3, {"a"}, "✗ Not yet. 1 too many, and 1 missing."),
        ("a b", "a", "✗ Not yet. LLVM found something else."),
        ("gnv", lambda name: px.run(px.example("gvn"), name), "Did you mean 'gvn'"),
    ],
)
def test_an_answer_is_marked_however_it_is_typed(answer, truth, mark, capsys):
    check(answer, truth)
    assert mark in capsys.readouterr().out
