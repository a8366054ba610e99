"""nbgrader itself hands out an assignment that uses `check`, and marks what comes back."""

import csv
import os
import subprocess
import sysconfig

import nbformat
from oracles import tool

SETUP = """import passexplorer as px
from passexplorer.course import check, one_pass

def empties(name):
    return "alloca" not in px.run(px.example("ssa"), one_pass(name)).final.text()"""
# With these points, a score tells which of them passed.
TESTS = {
    "assert check(answer, empties)": 8,
    "check(answer, empties)": 4,
    'check(answer, empties) + check(answer, "mem2reg")': 2,
}
SCORES = {'"mem2reg"': 14, '"sroa"': 13, '"dce"': 0, "...": 0}


def graded(source, name, **roles):
    roles = {"grade": False, "solution": False, "locked": False, **roles}
    metadata = {"nbgrader": {"schema_version": 3, "grade_id": name, **roles}}
    return nbformat.v4.new_code_cell(source, metadata=metadata)


def test_nbgrader_gives_marks_only_for_right_answers(tmp_path):
    def nbgrader(*words):
        variables = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA")}
        # nbgrader starts alembic by its name.
        variables["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        command, environment = [tool("nbgrader"), *words], os.environ | variables
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()

    def write(notebook, folder):
        (tmp_path / folder).mkdir(parents=True)
        nbformat.write(notebook, tmp_path / folder / "ssa.ipynb")

    cells = [
        nbformat.v4.new_code_cell(SETUP),
        graded('### BEGIN SOLUTION\nanswer = "mem2reg"\n### END SOLUTION', "a", solution=True),
        *(graded(code, f"t{n}", grade=True, locked=True, points=n) for code, n in TESTS.items()),
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), "source/week")
    nbgrader("generate_assignment", "week")
    handout = nbformat.read(tmp_path / "release/week/ssa.ipynb", 4)
    for student, answer in enumerate(SCORES):
        handout.cells[1].source = f"answer = {answer}"
        write(handout, f"submitted/{student}/week")
    nbgrader("autograde", "week")
    nbgrader("export")
    with (tmp_path / "grades.csv").open() as file:
        scores = {int(row["student_id"]): float(row["score"]) for row in csv.DictReader(file)}
    assert scores == dict(enumerate(SCORES.values()))
