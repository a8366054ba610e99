import pytest
from lab import SECONDS, Notebook, launch, serving
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=SECONDS * 1000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    with serving(folder) as address:
        yield address, folder


@pytest.fixture
def foreign_errors():
    """Parts of the errors that the front end logs through no fault of ours."""
    return [
        # JupyterLab logs this whenever a notebook with a widget is opened without its kernel.
        "widget model not found",
        # anywidget logs this if a script takes 2 s to load. test_slow_browser.py shows it harmless.
        "[anywidget] Failed to initialize model",
    ]


@pytest.fixture
def page(browser, foreign_errors):
    """A page that must end without an error in its console."""
    errors = []
    with browser.new_context(viewport={"width": 1600, "height": 1300}) as context:
        context.set_default_timeout(SECONDS * 1000)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.stack))
        yield page
    assert [each for each in errors if not any(part in each for part in foreign_errors)] == []


@pytest.fixture
def notebook(page, server):
    opened = []

    def open_notebook(*cells, **more):
        opened.append(Notebook(page, *server, *cells, **more))
        return opened[-1]

    yield open_notebook
    for each in opened:
        each.close()
