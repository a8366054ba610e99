"""Browser tests that run one after another share a browser, a server and JupyterLab's page.

Loading JupyterLab takes longer than most tests do. Each test still has a notebook and a kernel of
its own. One that must see JupyterLab load, or changes how it loads, is marked `own_page`.
"""

import contextlib
import functools
from pathlib import Path

import pytest
from lab import Notebook, launch, serving
from playwright.sync_api import expect, sync_playwright
from waiting import SECONDS

expect.set_options(timeout=SECONDS * 1000)
_VIEWPORT = {"width": 1600, "height": 1300}
# What these do to a page cannot be undone, or works only before the page has loaded.
_NEED_AN_OWN_PAGE = ("add_init_script", "reload", "route", "route_web_socket")


def _open_page(context):
    """Returns a new page, and the list to which each error in its console is added."""
    page, errors = context.new_page(), []

    def note_if_error(message):
        if message.type == "error":
            errors.append(message.text)

    page.on("console", note_if_error)
    page.on("pageerror", lambda error: errors.append(error.stack))
    return page, errors


def _refuse(*_arguments, **_keywords):
    pytest.fail("Other tests use this page too. Mark the test with @pytest.mark.own_page.")


def _files_in(folder):
    """Returns the contents of each file below a folder, by its path."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class SharedParts(contextlib.ExitStack):
    """What the tests share. Each part starts when it is first used, and `close` stops them all."""

    def __init__(self, folder):
        super().__init__()
        self._folder = folder
        self._lab_page = None
        self.is_lab_page_spoiled = False

    @functools.cached_property
    def server(self):
        """JupyterLab's address with its token, and the folder that it serves."""
        return self.enter_context(serving(self._folder)), self._folder

    @functools.cached_property
    def browser(self):
        """The one Chromium in which every page is opened."""
        return self.enter_context(launch(self.enter_context(sync_playwright())))

    def _new_context(self):
        context = self.browser.new_context(viewport=_VIEWPORT)
        context.set_default_timeout(SECONDS * 1000)
        return context

    @functools.cached_property
    def _context_of_own_pages(self):
        return self._new_context()

    @contextlib.contextmanager
    def own_page(self):
        """Gives a blank page and its errors, and closes the page afterwards."""
        context = self._context_of_own_pages
        page, errors = _open_page(context)
        with page:
            yield page, errors
        context.set_offline(False)
        context.clear_cookies()
        context.clear_permissions()

    @contextlib.contextmanager
    def lab_page(self):
        """Gives the shared page and its errors. It is a new one if the last was spoiled."""
        if self._lab_page is not None and self.is_lab_page_spoiled:
            self._lab_page[0].context.close()
            self._lab_page = None
        self.is_lab_page_spoiled = False
        if self._lab_page is None:
            self._lab_page = _open_page(self._new_context())
            for name in _NEED_AN_OWN_PAGE:
                setattr(self._lab_page[0], name, _refuse)
        page, errors = self._lab_page
        page.set_viewport_size(_VIEWPORT)
        page.emulate_media(color_scheme="light")
        page.mouse.move(0, 0)
        yield page, errors

    @contextlib.contextmanager
    def restoring_the_server(self):
        """Afterwards restores JupyterLab's settings, and deletes the files that a kernel wrote."""
        _, folder = self.server
        settings_folder = folder / "CONFIG/lab/user-settings"
        settings, files = _files_in(settings_folder), set(folder.iterdir())
        yield
        for path in set(folder.iterdir()) - files:
            # JupyterLab lists the notebooks as recent files, and may look for them.
            if path.is_file() and path.suffix != ".ipynb":
                path.unlink()
        if _files_in(settings_folder) != settings:
            self.is_lab_page_spoiled = True
            for path in _files_in(settings_folder):
                path.unlink()
            for path, contents in settings.items():
                path.write_bytes(contents)


_SHARED = pytest.StashKey[SharedParts]()


def _stop_sharing(config):
    if _SHARED in config.stash:
        config.stash[_SHARED].close()
        del config.stash[_SHARED]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    """Stops the shared parts before a test of another kind: Playwright holds the event loop."""
    try:
        return (yield)
    finally:
        if nextitem is None or nextitem.path.parent != Path(__file__).parent:
            _stop_sharing(item.config)


def pytest_exception_interact(node):
    """A test that failed may have left anything on the page, such as a dialog."""
    if _SHARED in node.config.stash:
        node.config.stash[_SHARED].is_lab_page_spoiled = True


@pytest.fixture
def shared(pytestconfig, tmp_path_factory):
    if _SHARED not in pytestconfig.stash:
        pytestconfig.stash[_SHARED] = SharedParts(tmp_path_factory.mktemp("lab"))
        pytestconfig.add_cleanup(lambda: _stop_sharing(pytestconfig))
    return pytestconfig.stash[_SHARED]


@pytest.fixture
def browser(shared):
    return shared.browser


@pytest.fixture
def server(shared):
    with shared.restoring_the_server():
        yield shared.server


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
def page(request, shared, foreign_errors):
    """A page that must end without an error in its console."""
    if "notebook" in request.fixturenames and not request.node.get_closest_marker("own_page"):
        borrowed = shared.lab_page()
    else:
        borrowed = shared.own_page()
    with borrowed as (page, errors):
        yield page
    unexpected = [error for error in errors if not any(part in error for part in foreign_errors)]
    errors.clear()
    assert unexpected == []


@pytest.fixture
def notebook(server, page):
    """A function that opens a new notebook with the given cells, and runs them."""
    opened = []

    def open_notebook(*cells, **options):
        opened.append(Notebook(page, *server, *cells, **options))
        return opened[-1]

    yield open_notebook
    if opened:
        opened[-1].close()
