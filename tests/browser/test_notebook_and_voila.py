"""The Explorer in Notebook 7 and in Voilà, in a laptop's window."""

import re
import secrets
import socket
import sys

import pytest
from lab import (
    IS_IDLE,
    SOURCES,
    Viewer,
    open_notes,
    press,
    serving,
    started,
    type_in,
    write_notebook,
)
from playwright.sync_api import expect

pytestmark = pytest.mark.matrix
_CELLS = 'px.Explorer(px.example("licm"), "mem2reg,licm")', "print('the end')"


@pytest.fixture
def foreign_errors(foreign_errors):
    """Notebook's, Voilà's, and that of nbgrader's extension in Voilà. None needs a widget."""
    return [
        *foreign_errors,
        "undefined (reading 'schema')",
        "The getter for the shared module is not a function",
        "/labextensions/@jupyter/nbgrader/",
    ]


def _use_the_explorer(page):
    viewer = Viewer(page)
    expect(page.get_by_text("the end", exact=True)).to_be_attached()
    expect(page.locator(".px-stand-in")).to_be_hidden()
    viewer.select(0)
    page.keyboard.press("ArrowDown")
    viewer.at(3)
    expect(viewer.first.locator(".px-added")).to_contain_text("%mul")
    viewer.node("for.body").click()
    expect(viewer.node("for.cond")).to_have_attribute("data-role", "frontier")
    page.keyboard.press("x")
    expect(viewer.row(3)).to_contain_text("skipped")
    page.keyboard.press("Control+z")
    expect(viewer.row(3)).not_to_contain_text("skipped")
    open_notes(page)
    press(page, "Add loop-rotate")
    expect(page.locator(".px-status")).to_contain_text(": 14 steps")
    type_in(page.locator(".px-pipeline input"), "mem2reg,simplifycfg")
    expect(page.locator(".px-status")).to_contain_text(": 4 steps")
    viewer.show(first="Analysis", second="Dominator tree")
    expect(viewer.node("entry")).to_be_visible()
    expect(viewer.first).to_contain_text("%for.body")
    return viewer


def _assert_it_fills(page, bars):
    """The window, but for the front end's `bars` above it."""
    for height in (600, 900, 720):
        page.set_viewport_size({"width": 1280, "height": height})
        page.wait_for_function(
            """(room) => {
              const spare = room - document.querySelector(".px-explorer").offsetHeight;
              return spare >= 0 && spare < 40;
            }""",
            arg=height - bars,
        )


def test_notebook_7(page, tmp_path):
    page.set_viewport_size({"width": 1280, "height": 720})
    path = write_notebook(tmp_path, *_CELLS)
    with serving(tmp_path, "notebook") as (url, token):
        page.goto(f"{url}notebooks/{path.name}?token={token}")
        page.wait_for_function(IS_IDLE)
        assert page.evaluate("window.jupyterapp.name") == "Jupyter Notebook"
        before = page.evaluate(SOURCES)
        page.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
        viewer = _use_the_explorer(page)
        viewer.second.locator(".px-picture").click()
        page.keyboard.type("ddab00m")
        assert page.evaluate(SOURCES) == before
        expect(page.locator(".jp-Dialog")).to_have_count(0)
        page.locator(".px-pipeline input").focus()
        with page.expect_response(lambda response: "/checkpoints" in response.url):
            page.keyboard.press("Control+s")
        assert "px-stand-in" in path.read_text()
        _assert_it_fills(page, page.locator(".jp-Notebook").bounding_box()["y"])
        page.goto("about:blank")


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_voila(page, tmp_path, theme):
    page.set_viewport_size({"width": 1280, "height": 720})
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], secrets.token_hex()
    command = [
        *(sys.executable, "-m", "voila", write_notebook(tmp_path, *_CELLS), "--no-browser"),
        *("--Voila.ip=127.0.0.1", f"--port={port}", f"--token={token}", f"--theme={theme}"),
    ]
    # Its page names fonts on other hosts.
    page.route(re.compile("^https:"), lambda route: route.fulfill(body=""))
    with started(command, tmp_path, lambda: _listens(port)):
        page.goto(f"http://127.0.0.1:{port}/?token={token}")
        viewer = _use_the_explorer(page)
        paper = {"light": "rgb(255, 255, 255)", "dark": "rgb(17, 17, 17)"}[theme]
        ink = {"light": "rgb(31, 35, 40)", "dark": "rgb(230, 237, 243)"}[theme]
        expect(viewer.root).to_have_css("background-color", paper)
        expect(viewer.root).to_have_css("color", ink)
        _assert_it_fills(page, 0)
        page.goto("about:blank")
