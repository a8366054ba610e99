"""The Explorer in JupyterLab, and the exported page, in Firefox."""

import pytest
from firefox import launched
from lab import IS_IDLE, SOURCES, VIEWS, write_notebook

import passexplorer as px

pytestmark = pytest.mark.matrix


@pytest.fixture
def firefox(tmp_path_factory):
    with launched(tmp_path_factory.mktemp("firefox")) as browser:
        yield browser
        # That one only says that a change of size is told a frame later.
        errors = browser.value("window.errors")
        assert [error for error in errors if "ResizeObserver loop" not in error] == []


def _step_and_read(firefox):
    firefox.click(".px-head button", "Whole run")
    firefox.click(".px-step[data-step='0']")
    firefox.press("ArrowDown")
    firefox.find(".px-detail", "Step 3 ")
    firefox.find(".px-first .px-added", "%mul")
    firefox.click(".px-second .node[data-name='for.body'] text")
    firefox.find(".px-second .node[data-name='for.cond'][data-role=frontier]")
    block = "document.querySelector('.px-second .node').getBoundingClientRect()"
    before = firefox.value(f"{block}.toJSON()")
    firefox.drag(".px-second .px-picture", 40)
    firefox.wait(f"Math.abs({block}.x - {before['x']} - 40) < 2")
    firefox.press("+")
    firefox.wait(f"{block}.width > {before['width']} * 1.1")
    firefox.press("0")
    firefox.press("/")
    firefox.wait("document.activeElement.matches('.px-viewer input')")
    firefox.press("Escape")
    for view in reversed([view for view in VIEWS if view != "Analysis"]):
        firefox.click("[aria-label='first view'] option", view)
        firefox.find(".px-first .px-body > *")
        assert firefox.value("document.querySelector('.px-failure')") is None, view


def test_the_exported_page(firefox, tmp_path):
    px.run(px.example("licm"), "mem2reg,licm").to_html(tmp_path / "page.html")
    firefox.open((tmp_path / "page.html").as_uri())
    _step_and_read(firefox)
    bottom = firefox.value("document.querySelector('.px-viewer').getBoundingClientRect().bottom")
    assert 0 <= firefox.value("innerHeight") - bottom < 20
    assert firefox.value("document.documentElement.scrollHeight <= innerHeight")


def test_the_explorer(firefox, server):
    (url, token), folder = server
    path = write_notebook(folder, 'px.Explorer(px.example("licm"), "mem2reg,licm")', "1")
    firefox.open(f"{url}lab/tree/{path.name}?token={token}")
    firefox.wait(IS_IDLE)
    before = firefox.value(SOURCES)
    firefox.value("window.jupyterapp.shell.collapseLeft()")
    firefox.value("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
    firefox.find(".px-hint", "loop-rotate")
    firefox.value("document.querySelector('.px-explorer').scrollIntoView()")
    _step_and_read(firefox)

    firefox.click(".px-step[data-step='3']")
    for key in "ddab00m":
        firefox.press(key)
    firefox.press("x")
    firefox.find(".px-step[data-step='3']", "skipped")
    firefox.press("Control", "z")
    firefox.wait("!document.querySelector('.px-steps').textContent.includes('skipped')")
    assert firefox.value(SOURCES) == before
    firefox.click(".px-notes-opener")
    firefox.click(".px-all-notes button", "Add loop-rotate")
    firefox.find(".px-status", ": 14 steps")
    spare = (
        "document.querySelector('.jp-Notebook').clientHeight"
        " - document.querySelector('.px-explorer').offsetHeight"
    )
    firefox.wait(f"{spare} >= 0 && {spare} < 40")

    firefox.click(".px-panel-buttons button", "Program")
    firefox.click(".px-source-editor textarea")
    firefox.press("Control", "End")
    for key in ("Tab", *"int more(void) { return 1; }"):
        firefox.press(key)
    firefox.press("Shift", "Enter")
    firefox.find(".px-viewer option", "more")
    assert firefox.value(SOURCES) == before
