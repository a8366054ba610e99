"""`passexplorer lab FOLDER --students`, on a lecturer's own folder."""

import base64
import json
import os
import random
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from passexplorer import cli

MINE, THEIRS = Path("mine"), Path("passexplorer-students")
RECORD = ".passexplorer-handout.json"
SECRET = "SECRET"


def notebook(*cells, **metadata):
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    whole = new_notebook(metadata=metadata)
    whole.cells = list(cells)
    return json.dumps(whole)


def question(text):
    return notebook(new_markdown_cell(text))


def put(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != RECORD)
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def sources(name):
    copy = nbformat.read(THEIRS / name, 4)
    nbformat.validate(copy)
    return [cell.source for cell in copy.cells]


def assert_nothing_leaks():
    for path in THEIRS.rglob("*"):
        assert not path.is_file() or SECRET.encode() not in path.read_bytes(), path


@pytest.fixture
def hand_out(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, and returns what it printed, with any error."""
    monkeypatch.chdir(tmp_path)

    def run(source=MINE, *options, fails=False):
        error = ""
        try:
            cli.main(["lab", str(source), "--students", "--write-only", *options])
        except SystemExit as ending:
            error = str(ending)
        assert bool(error) == fails, error
        return capsys.readouterr().out + error

    return run


def test_a_folder_is_copied_whole_and_each_file_is_reported(hand_out):
    solution = new_markdown_cell(SECRET, metadata={"tags": ["solution"]})
    others = {
        "week 2/données.bin": bytes(range(256)),
        "resolution.c": b"int f(void);\r\n/* caf\xe9 */",
        "loops.py": b"def helper(): pass\n",
        "run.sh": b"#!/bin/sh\n",
        "empty.txt": b"",
    }
    put(MINE, others | {"loops.ipynb": notebook(new_markdown_cell("Why?"), solution)})
    put(MINE, {"a/first.ipynb": question("How?"), ".git/HEAD": SECRET})
    (MINE / "run.sh").chmod(0o555)
    (MINE / "results").mkdir()
    (MINE / "same.c").symlink_to("resolution.c")
    before = files_in(MINE)
    assert hand_out().splitlines() == [
        "In passexplorer-students:",
        "Wrote 8 files:",
        *("  a/first.ipynb", "  empty.txt", "  loops.ipynb: without 1 solution cell."),
        *("  loops.py", "  resolution.c", "  run.sh", "  same.c", "  week 2/données.bin"),
        "Left out 1 item:",
        "  .git/: it is hidden.",
        "Open passexplorer-students/loops.ipynb in Jupyter.",
    ]
    assert files_in(MINE) == before
    assert files_in(THEIRS).items() >= others.items()
    assert sources("loops.ipynb") == ["Why?"]
    assert (THEIRS / "results").is_dir()
    assert (THEIRS / "run.sh").stat().st_mode & 0o700 == 0o700


def test_no_part_of_a_notebook_leaks_a_solution(hand_out):
    picture = {"image/png": base64.b64encode(b"a picture").decode()}
    graded = {"grade": False, "grade_id": "a", "solution": True, "checksum": SECRET}
    stub = "# YOUR CODE HERE\nraise NotImplementedError()"
    cells_and_copies = [
        (new_code_cell(SECRET, metadata={"tags": ["hide", "Solution"]}), None),
        (new_code_cell(SECRET, metadata={"solution2": "hidden"}), None),
        (new_markdown_cell("Q", metadata={"solution2": "hidden", "solution2_first": True}), "Q"),
        (
            new_code_cell("f()", outputs=[new_output("stream", text=SECRET)], execution_count=3),
            "f()",
        ),
        (new_code_cell("g()", metadata={"note": SECRET, "jupyter": {"x": SECRET}}), "g()"),
        (new_markdown_cell(f"<details><summary>Solution</summary>\n\n{SECRET}\n</details>"), None),
        (
            new_markdown_cell(
                "A<DETAILS open>\n<summary><b>Show the answer</b></summary>"
                f"<details><summary>Why</summary>{SECRET}</details>{SECRET}</DETAILS>B"
                f"<details><summary>Hint</summary>h<details><summary>Solutions</summary>{SECRET}"
                "</details></details>"
            ),
            "AB<details><summary>Hint</summary>h</details>",
        ),
        (new_markdown_cell(f"C<!-- solution: {SECRET} --><!-- x -->"), "C<!-- x -->"),
        (new_markdown_cell(f"D\n:::{{dropdown}} Solution\n{SECRET}\n:::\nE"), "D\n\nE"),
        (new_markdown_cell(f"F<details><summary>Solution</summary>{SECRET}"), "F"),
        (new_code_cell(SECRET, metadata={"nbgrader": graded}), stub),
        (new_markdown_cell(SECRET, metadata={"nbgrader": graded}), "YOUR ANSWER HERE"),
        (
            new_code_cell(f"def f():\n  ### BEGIN SOLUTION\n  {SECRET}\n  ### END SOLUTION\nf()"),
            "def f():\n  # YOUR CODE HERE\n  raise NotImplementedError()\nf()",
        ),
        (new_code_cell(f"t()\n# begin hidden tests\n{SECRET}\n# end hidden tests"), "t()\n"),
        (
            new_markdown_cell(f"G\n=== BEGIN MARK SCHEME ===\n{SECRET}\n=== END MARK SCHEME ==="),
            "G\n",
        ),
        (
            new_markdown_cell(
                "![](attachment:a%20b.png)",
                attachments={"a b.png": picture, "s.png": {"text/plain": SECRET}},
            ),
            "![](attachment:a%20b.png)",
        ),
        (
            new_code_cell(
                f"answer = '{SECRET}'\ncheck(answer, x)", metadata={"tags": ["exercise"]}
            ),
            "answer = ...\ncheck(answer, x)",
        ),
        (
            new_markdown_cell("We begin solution of the equations."),
            "We begin solution of the equations.",
        ),
        (new_markdown_cell("## Solution\nIt may be one."), "## Solution\nIt may be one."),
    ]
    kernel = {"name": "python3", "display_name": "Python 3"}
    cells = [cell for cell, _ in cells_and_copies]
    put(MINE, {"a.ipynb": notebook(*cells, widgets={"state": SECRET}, kernelspec=kernel)})
    printed = hand_out()
    assert_nothing_leaks()
    assert sources("a.ipynb") == [copy for _, copy in cells_and_copies if copy is not None]
    copy = nbformat.read(THEIRS / "a.ipynb", 4)
    assert copy.metadata == {"kernelspec": kernel}
    assert [cell.attachments for cell in copy.cells if "attachments" in cell] == [
        {"a b.png": picture}
    ]
    assert 'a.ipynb: cell 6 has a folded solution but no tag "solution"' in printed
    assert "cell 17 had its answer filled in" in printed
    assert "cell 19 looks like a solution, and was kept" in printed
    assert "1 output, " in printed
    assert "the metadata note, solution2, solution2_first, widgets." in printed


def test_no_other_file_leaks_a_solution(hand_out):
    whole = notebook(new_code_cell(SECRET, metadata={"tags": ["solution"]}))
    left_out = {
        ".ipynb_checkpoints/": "a-checkpoint.ipynb",
        "sub/.private/": "notes.txt",
        "Solutions/": "a.c",
        "__pycache__/": "helper.cpython-311.pyc",
        "a_files/": "figure.svg",
        "submitted/": "ann/a.txt",
    }
    left_out |= dict.fromkeys(["a.ipynb.bak", "helper.py~", "a.html", "a.pdf", "copy.json"], "")
    left_out |= dict.fromkeys(["week1Solution.ipynb", "answer_key.txt", "gradebook.db"], "")
    put(MINE, {folder + name: whole for folder, name in left_out.items()})
    put(MINE, {"a.ipynb": whole, "a.py": f"# %%\n{SECRET}", "../outside.txt": SECRET})
    put(MINE, {"pass.cpp": f"a;\r\n  // BEGIN SOLUTION\r\n{SECRET}\r\n// END SOLUTION\r\nb;"})
    put(MINE, {"notes.md": f"Q<details><summary>Solution</summary>{SECRET}</details>"})
    with zipfile.ZipFile(MINE / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.ipynb", whole)
    links = {"out": "../outside.txt", "in": "Solutions/a.c", "sub/up": "..", "lost": "nowhere"}
    for name, target in links.items():
        (MINE / name).symlink_to(target)
    os.mkfifo(MINE / "pipe")
    printed = hand_out()
    assert_nothing_leaks()
    assert sorted(files_in(THEIRS)) == ["a.ipynb", "notes.md", "pass.cpp"]
    assert (THEIRS / "pass.cpp").read_bytes() == b"a;\r\n  // YOUR CODE HERE\r\nb;"
    for name in (*left_out, "a.py", "all.zip", "out", "in", "sub/up/", "lost", "pipe"):
        assert f"\n  {name}: it" in printed


@pytest.mark.parametrize(
    ("damaged", "reason"),
    [
        (question(SECRET)[:-9], "it is damaged, and not valid JSON"),
        (b"\xff" + SECRET.encode(), "it is damaged, and not valid JSON"),
        (json.dumps([SECRET]), "it is damaged: its JSON is not that of a notebook"),
        (json.dumps({"nbformat": 4, "cells": [SECRET]}), "it is damaged: its JSON is not"),
        (json.dumps({"nbformat": 3, "worksheets": [SECRET]}), "it is not in notebook format 4"),
        (question(f"# BEGIN SOLUTION\n{SECRET}"), "in cell 1, BEGIN SOLUTION has no END SOLUTION"),
        (question(f"{SECRET}\n# END SOLUTION"), "in cell 1, END SOLUTION has no BEGIN SOLUTION"),
        (
            notebook(*map(new_markdown_cell, ["<details><summary>Solution", SECRET, "</details>"])),
            "the folded solution of cell 1 goes on to cell 3",
        ),
    ],
    ids=range(8),
)
def test_a_notebook_that_cannot_be_made_safe_is_held_back(hand_out, damaged, reason):
    put(MINE, {"bad.ipynb": damaged, "good.ipynb": b"\xef\xbb\xbf" + question("Q").encode()})
    assert f"Could not hand out 1 file:\n  bad.ipynb: {reason}" in hand_out(fails=True)
    assert list(files_in(THEIRS)) == ["good.ipynb"]


def test_a_second_hand_out_corrects_only_what_nobody_has_changed(hand_out):
    names = ["edited", "edited-and-corrected", "corrected", "same", "deleted", "withdrawn"]
    put(MINE, {f"{name}.ipynb": question("old") for name in names})
    hand_out()
    work = dict.fromkeys(["edited.ipynb", "edited-and-corrected.ipynb", "new-too.ipynb"], b"work")
    put(THEIRS, work)
    (THEIRS / "deleted.ipynb").unlink()
    (MINE / "withdrawn.ipynb").unlink()
    for name in ("corrected", "edited-and-corrected", "new", "new-too"):
        put(MINE, {f"{name}.ipynb": question("new")})
    beside = "edited-and-corrected.corrected.ipynb"
    assert hand_out().splitlines()[1:-1] == [
        *("Wrote 3 files:", "  deleted.ipynb", f"  {beside}", "  new.ipynb"),
        *("Updated 1 file that nobody had changed:", "  corrected.ipynb"),
        *("Found 1 file up to date:", "  same.ipynb"),
        "Kept 4 files in the students' folder untouched:",
        "  edited-and-corrected.ipynb: a student has changed it. "
        f"The lecturer's new version is {beside}.",
        "  edited.ipynb: a student has changed it.",
        "  new-too.ipynb: it differs, and may be a student's. Move it away to get the lecturer's.",
        "  withdrawn.ipynb: it is from an earlier hand-out, and not in this one.",
    ]
    assert sources("corrected.ipynb") == sources(beside) == ["new"]
    put(THEIRS, {beside: b"more work"})
    after = files_in(THEIRS)
    assert after.items() >= work.items()
    hand_out()
    assert files_in(THEIRS) == after


@pytest.mark.parametrize("seed", range(3))
def test_no_order_of_edits_and_hand_outs_loses_a_students_work(hand_out, seed):
    chance, work = random.Random(seed), {}
    put(MINE, {"a.ipynb": question("first")})
    hand_out()
    for turn in range(30):
        event = chance.choice(["correct", "correct", "edit", "edit", "damage the record"])
        if event == "correct":
            put(
                MINE,
                {chance.choice(["a.ipynb", "sub/b.ipynb"]): question(str(chance.randrange(3)))},
            )
        elif event == "edit":
            work[chance.choice(sorted(files_in(THEIRS)))] = f"work {turn}".encode()
            put(THEIRS, work)
        else:
            put(THEIRS, {RECORD: chance.choice(["", "[]", '{"a.ipynb": null}'])})
        hand_out()
        assert files_in(THEIRS).items() >= work.items()


def test_the_two_folders_are_kept_apart(hand_out):
    put(MINE, {"a.ipynb": notebook(new_code_cell(SECRET, metadata={"tags": ["solution"]}))})
    Path("link").symlink_to(MINE)
    before = files_in(Path())
    assert "is the students' folder itself" in hand_out(MINE, "--output=link", fails=True)
    assert "so they would have its solutions" in hand_out(MINE, "--output=.", fails=True)
    assert "is not a folder" in hand_out(MINE, "--output=mine/a.ipynb", fails=True)
    Path("empty").mkdir()
    assert "has no notebook to hand out" in hand_out("empty", fails=True)
    assert files_in(Path()) == before

    hand_out(MINE, "-o", "mine/ann")
    for _ in range(2):
        printed = hand_out(MINE, "-o", "mine/class/bob")
    assert "ann/: it is a students' folder, and may hold their work" in printed
    assert "class/bob/: it is the students' folder itself" in printed
    assert list(files_in(MINE / "class/bob")) == ["a.ipynb"]


def test_nothing_is_written_through_a_students_link(hand_out):
    put(MINE, {"a.ipynb": question("Q"), "sub/b.ipynb": question("Q")})
    put(Path("elsewhere"), {"file": "kept"})
    THEIRS.mkdir()
    (THEIRS / "sub").symlink_to("../elsewhere")
    (THEIRS / "a.ipynb").symlink_to("../elsewhere/missing")
    assert "sub/b.ipynb: the students' sub is a link" in hand_out(fails=True)
    assert files_in(Path("elsewhere")) == {"file": b"kept"}


def test_jupyterlab_opens_on_the_students_folder(hand_out, monkeypatch):
    put(MINE, {"week 1/a.ipynb": question("Q")})
    commands = []
    monkeypatch.setattr(os, "execv", lambda _, command: commands.append(command))
    cli.main(["lab", "mine", "--students"])
    assert f"--notebook-dir={THEIRS.resolve()}" in commands[0]
    assert "--LabApp.default_url=/lab/tree/week%201/a.ipynb" in commands[0]


AS_AN_ORDINARY_USER = """
import os
from pathlib import Path
from passexplorer.course.handout.hand_out import hand_out
from passexplorer.errors import InputError

if os.geteuid() == 0:
    os.setuid(65534)
for destination in ("open", "closed", "closed/new"):
    try:
        print(hand_out(Path("mine"), Path(destination)))
    except InputError as problem:
        print(problem)
"""


def test_folders_that_may_not_be_written_or_read_are_explained():
    # Only its owner may enter pytest's own folder, and root may write anywhere.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        put(folder / "mine", {"a.ipynb": question("Q"), "shut/b.c": ""})
        modes = {"open": 0o777, "closed": 0o555, "mine/shut": 0, "mine": 0o555, ".": 0o755}
        for path, mode in modes.items():
            (folder / path).mkdir(exist_ok=True)
            (folder / path).chmod(mode)
        command = [sys.executable, "-c", AS_AN_ORDINARY_USER]
        printed = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=True
        ).stdout
        assert list(files_in(folder / "open")) == ["a.ipynb"]
    assert "shut/: it cannot be read: Permission denied." in printed
    assert "closed/a.ipynb cannot be written: Permission denied." in printed
    assert "closed/new cannot be made: Permission denied. Name another with --output." in printed


def test_an_answer_that_was_left_in_a_cell_is_pointed_out(hand_out):
    cells = [
        new_code_cell("answer = 7\ncheck(answer, truth)"),
        new_code_cell("answer = ...\ncheck(answer, truth)"),
        new_code_cell("answer = 6 * 7\nprint(answer)"),
        new_code_cell(
            "answer = 2**31  # as in 1, 2, ...\ncheck(answer, truth)",
            metadata={"tags": ["exercise"]},
        ),
    ]
    put(MINE, {"week.ipynb": notebook(*cells)})
    warnings = hand_out().partition("Please check:\n")[2].splitlines()[:-1]
    assert warnings == [
        "  week.ipynb: cell 1 has its answer filled in, and was kept. If it is an exercise, tag it "
        '"exercise".',
        "  week.ipynb: cell 4 is an exercise with nothing left blank, and was kept as it is.",
    ]
