"""The Explorer of a project, worked as its browser would; and the commands that take a project."""

from pathlib import Path

import nbformat
import pytest
from explorer_user import User
from overview_projects import BROKEN, FILL, write_build_folder
from waiting import wait_until

import passexplorer as px
from passexplorer import cli
from passexplorer.widgets import stand_in


class ProjectUser(User):
    def __init__(self, subject):
        super().__init__(subject)
        self.project = self.session.project
        self.overview = self.project.overview
        self.settle()

    @property
    def status(self):
        return self.overview._status

    def settle(self):
        wait_until(lambda: not self.status["isWorking"], "the overview's work to end")
        return self.wait()

    def send(self, action, *given):
        self.overview._receive(None, {"request": "", "action": action, "given": given}, None)
        return self.settle()

    def find(self, table, scope="", text="", sort=None, count=200):
        query = {"table": table, "scope": scope, "text": text, "sort": sort, "count": count}
        return self.overview.contents.find(query)

    def column(self, table, title, **query):
        shown = self.find(table, **query)["table"]
        index = [column["title"] for column in shown["columns"]].index(title)
        return [row["cells"][index] for row in shown["rows"]]

    def click(self, table, text):
        return self.send("open", *self.find(table, text=text)["table"]["rows"][0]["link"]["given"])

    def go_back(self):
        self.button("Project").set_state({"value": True})
        return self.settle()

    def button(self, name):
        buttons = self.explorer._tabs._bench.children[0].children
        return buttons[0] if name == "Project" else super().button(name)


@pytest.fixture
def build(tmp_path):
    return write_build_folder(tmp_path)


def test_the_tables_follow_the_scope_the_filter_and_the_order(build):
    user = ProjectUser(build)
    project = user.explorer.project
    assert (user.explorer.trace, user.status["isShown"]) == (None, True)
    assert user.column("functions", "function") == ["fill", "report", "mix", "twice"]
    assert user.column("functions", "bytes") == project.functions["code_bytes"].tolist()
    # core2 is not in core.
    assert user.column("functions", "function", scope="core") == ["fill", "report", "twice"]
    assert user.column("functions", "function", text="FILL.c rep") == ["report"]
    by_name = user.column("functions", "function", sort=("function", "descending"), count=2)
    assert by_name == ["twice", "report"]
    assert user.find("functions", count=2)["total"] == 4
    assert user.column("files", "status") == ["failed", None, None, None]
    assert "undeclared identifier 'missing'" in user.column("failed", "error")[0]

    assert sum(user.column("passes", "time", count=999)) == pytest.approx(
        project.timings["seconds"].sum()
    )
    runs = [
        user.column("passes", "runs", text="loop-vectorize", scope=scope) for scope in ("", "core")
    ]
    assert runs == [[4], [3]]
    with pytest.raises(px.InputError, match="No file is open"):
        user.explorer.pipeline = "mem2reg"
    with pytest.raises(px.PipelineError, match="their own commands"):
        px.Explorer(project, "mem2reg")


def test_a_row_opens_its_function_its_pass_or_its_remark(build):
    user = ProjectUser(px.project(build))
    explorer = user.click("functions", "report")
    assert (explorer.function, explorer._viewer.on_screen.is_whole_run) == ("report", True)
    assert (user.status["isShown"], user.status["openFile"]) == (False, "core/fill.c")
    assert user.session.view.undo_count == 0
    trace = explorer.trace

    user.go_back()
    user.click("remarks", "vectorized width")
    assert explorer.trace is trace
    assert (explorer.function, trace[explorer.step].name) == ("fill", "loop-vectorize")
    user.click("remarks", "not vectorized")
    assert (explorer.function, trace[explorer.step].name) == ("report", "loop-vectorize")
    user.click("passes", "assembler")
    assert "assembler took longest in this file" in user.messages
    user.click("passes", "loop-unroll")
    assert explorer.trace[explorer.step].name.startswith("loop-unroll")

    user.go_back()
    user.click("files", "tools/")
    assert user.status["isShown"]
    assert f"{BROKEN} could not be opened" in user.status["error"]
    assert "undeclared identifier" in user.status["error"]


def test_an_edit_outlasts_other_files_and_is_counted_once_saved(build):
    given = px.project(build)
    user = ProjectUser(given)
    explorer = user.click("functions", "report")
    edited = f"int added(int x) {{ return x + 1; }}\n{FILL}"
    user.edit(edited)
    user.go_back()
    assert user.status["unsavedFiles"] == ["core/fill.c"]
    assert explorer.project is given
    user.click("functions", "twice")
    assert "twice" in explorer.program.source

    user.go_back()
    user.click("remarks", "vectorized width")
    assert explorer.program.source == edited
    assert explorer.trace[explorer.step].name == "loop-vectorize"
    user.press("Save")
    user.go_back()
    assert user.status["unsavedFiles"] == []
    assert user.column("functions", "file", text="added") == ["core/fill.c"]
    assert len(explorer.project.functions) == len(given.functions) + 1


def test_a_changed_function_opens_its_comparison(build):
    project = px.project(build, measure=False)
    user = ProjectUser(px.compare(project, project.replace(args=["-fno-vectorize"])))
    assert user.column("functions", "function") == ["fill"]
    [before], [after] = (user.column("functions", title) for title in ("bytes a", "bytes b"))
    assert user.column("functions", "change") == [after - before]
    areas = {file.name: file.areas for file in user.overview.contents.summary["files"]}
    assert (areas["core/fill.c"], areas["core/twice.c"]) == ([abs(after - before)], [0])

    explorer = user.click("functions", "fill")
    assert explorer.function == "fill"
    assert "<4 x i32>" in user.session.view.state.pinned.final.text("fill")
    assert "<4 x i32>" not in explorer.trace.final.text("fill")


def test_an_edited_file_is_not_compared_with_itself(tmp_path):
    source = tmp_path / "f.c"
    source.write_text("int f(int x) { return x * 77; }")
    before = px.project("clang -O2 -c f.c", cwd=tmp_path)
    source.write_text("int f(int x) { return x * 99; }")
    user = ProjectUser(px.compare(before, before.replace()))
    assert "99" in user.click("functions", "f").trace.final.text("f")
    assert user.session.view.state.pinned is None


def test_the_commands_take_a_build_folder(build, monkeypatch, capsys):
    monkeypatch.chdir(build.parent)
    cli.main(["lab", "build", "--write-only"])
    [notebook] = Path().glob("explore-*.ipynb")
    source = nbformat.read(notebook, 4).cells[0].source
    assert source.endswith("px.Explorer(px.project('build', measure=False))")
    cli.main(["report", "build/compile_commands.json", "-o", "page.html"])
    assert "Wrote page.html: 4 files, 1 failed" in capsys.readouterr().out
    for words, complaint in [
        (["lab", "core", "--write-only"], "has no compile_commands.json"),
        (["lab", "core/fill.c", "--target=app", "--write-only"], "Give a build folder"),
        (["report", "build", "--passes=sroa", "-o", "page.html"], "--passes has no effect"),
    ]:
        with pytest.raises(SystemExit, match=complaint):
            cli.main(words)


def test_a_saved_notebook_shows_the_overview_until_a_file_is_opened(build, monkeypatch):
    user = ProjectUser(px.project(build))
    pictures = []
    monkeypatch.setattr(stand_in, "is_in_kernel", lambda: True)
    monkeypatch.setattr(stand_in.controls, "display", lambda _: None)
    monkeypatch.setattr(stand_in.CellOutput, "show", lambda _, bundle: pictures.append(bundle))
    user.explorer._ipython_display_()
    assert "the first 4 of 4" in pictures[0]["text/html"]
    assert "twice" in pictures[0]["text/html"]

    user.click("functions", "report")
    wait_until(lambda: "at the end of the run" in pictures[-1]["text/html"], "the file's picture")
    assert "the first 4 of 4" not in pictures[-1]["text/html"]
