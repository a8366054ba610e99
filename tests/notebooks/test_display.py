"""What a trace and its progress leave in a cell's output, in a real kernel."""

from pathlib import Path

import nbclient
import nbformat
import wrong_passes

_SLOW_HINTS = """
import threading
import passexplorer as px
from passexplorer.hints import hints
from passexplorer.tasks.executor import wait_for_background_work
from passexplorer.trace import display

display._MOST_SECONDS_TO_WAIT = 0
trace = px.run(px.example("licm"), "mem2reg,licm")
may_go_on, find_hints = threading.Event(), hints._find_hints
hints._find_hints = lambda run: may_go_on.wait(60) and find_hints(run)
trace
"""
_LET_THEM_COME = """
may_go_on.set()
assert wait_for_background_work(50)
"""


def test_the_table_comes_before_slow_hints_which_then_join_it():
    cells = [nbformat.v4.new_code_cell(source) for source in (_SLOW_HINTS, _LET_THEM_COME)]
    client = nbclient.NotebookClient(nbformat.v4.new_notebook(cells=cells), timeout=60)
    shown = []
    with client.setup_kernel():
        for index, cell in enumerate(cells):
            client.execute_cell(cell, index)
            [output] = cells[0].outputs
            shown.append(output["data"]["text/html"])
    assert ["mem2reg</td>" in text for text in shown] == [True, True]
    assert ["hints take more runs" in text for text in shown] == [True, False]
    assert ["loop-rotate" in text for text in shown] == [False, True]


def test_a_line_of_progress_is_shown_and_leaves_nothing_behind():
    source = "import passexplorer as px\nfrom passexplorer.tasks import progress\n"
    source += "progress.QUIET_SECONDS = 0\n_ = px.run(px.example('licm'))"
    cell, shown = nbformat.v4.new_code_cell(source), []

    class Client(nbclient.NotebookClient):
        def process_message(self, message, *rest):
            shown.append(message["content"].get("data", {}).get("text/plain", ""))
            return super().process_message(message, *rest)

    Client(nbformat.v4.new_notebook(cells=[cell]), timeout=60).execute()
    assert any(text.startswith("Running passes: step") for text in shown)
    assert {text for output in cell.outputs for text in output["data"].values()} == {""}


def test_a_wrong_python_pass_gets_a_note_after_its_table():
    sources = (
        Path(wrong_passes.__file__).read_text() + "px.run(px.from_source(IR), [shifts_pass()])",
        "from passexplorer.tasks import executor\nassert executor.wait_for_background_work(50)",
    )
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, sources)])
    nbclient.NotebookClient(notebook, timeout=60).execute()
    page = "".join(output["data"].get("text/html", "") for output in notebook.cells[0].outputs)
    assert "shifts is wrong in broken, at step 1. For %x = 1" in page
    assert "shifts</td>" in page
