"""A real JupyterLab on loopback, and a notebook in it as a browser shows it."""

import contextlib
import itertools
import json
import os
import re
import secrets
import subprocess
import sys
from pathlib import Path

import forked_kernels
import nbformat
from oracles import tool
from playwright.sync_api import expect
from waiting import SECONDS, wait_until

_notebook_numbers = itertools.count()
_NBGRADER_EXTENSIONS = ("assignment_list", "course_list", "formgrader", "validate_assignment")
IS_IDLE = "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
SOURCES = "window.jupyterapp.shell.currentWidget.model.toJSON().cells.map((cell) => cell.source)"
_EVALUATE = """async (code) => {
  const kernel = window.jupyterapp.shell.currentWidget.sessionContext.session.kernel;
  const { content } = await kernel.requestExecute(
    { code, user_expressions: { value: "_value" }, store_history: false }).done;
  return content.status === "ok" ? content.user_expressions.value.data["text/plain"] : content;
}"""
# Disposing of a document closes it with no question about saving.
_CLOSE_EVERYTHING = """async () => {
  const { shell, serviceManager } = window.jupyterapp;
  const documents = [...shell.widgets("main")].filter((widget) => widget.context);
  // JupyterLab throws if a notebook is closed while its session is starting.
  const sessions = documents.map((widget) => widget.sessionContext).filter(Boolean);
  await Promise.all(sessions.filter((session) => !session.isReady).map((session) => session.ready));
  for (const widget of documents) widget.dispose();
  await serviceManager.sessions.shutdownAll();
}"""


def launch(playwright):
    """Starts the Chromium that `make test` provides, and returns it."""
    return playwright.chromium.launch(executable_path=tool("chromium"))


@contextlib.contextmanager
def started(command, folder, ready):
    """Runs a server with its settings and its log in `folder`. Gives the first true `ready()`."""
    home = {f"JUPYTER_{kind}_DIR": str(folder / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    environment = os.environ | home | {"IPYTHONDIR": str(folder / "ipython")}
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)

    def is_ready():
        assert server.poll() is None, (folder / "server.log").read_text()
        return ready()

    try:
        yield wait_until(is_ready, "the server to start")
    finally:
        server.terminate()
        server.wait(SECONDS)


@contextlib.contextmanager
def serving(folder, application="jupyterlab"):
    """Runs a Jupyter server in a folder. Gives its address and its token."""
    command = [
        *(sys.executable, "-m", application, "--no-browser", "--allow-root", "--ip=127.0.0.1"),
        *("--port=0", f"--IdentityProvider.token={secrets.token_hex()}", "--expose-app-in-browser"),
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    settings = folder / "CONFIG/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    # The debugger logs an error of its own if the kernel is shut down just as it asks something.
    # nbgrader is installed only for the tests of marking, and Notebook and Voilà for their own.
    (folder / "CONFIG/labconfig").mkdir()
    unwanted = [
        "@jupyterlab/debugger-extension",
        "@jupyter/nbgrader",
        "@jupyter-notebook/lab-extension",
        "@voila-dashboards/jupyterlab-preview",
    ]
    # The check for a needed rebuild runs yarn in the server each time that a page loads.
    page_config = {"disabledExtensions": dict.fromkeys(unwanted, True), "buildCheck": False}
    (folder / "CONFIG/labconfig/page_config.json").write_text(json.dumps(page_config))
    unwanted_in_server = [
        *(f"nbgrader.server_extensions.{name}" for name in _NBGRADER_EXTENSIONS),
        "voila.server_extension",
    ]
    config = {"ServerApp": {"jpserver_extensions": dict.fromkeys(unwanted_in_server, False)}}
    (folder / "CONFIG/jupyter_server_config.json").write_text(json.dumps(config))
    (folder / "CONFIG/jupyter_server_config.py").write_text(
        f"import runpy; runpy.run_path({forked_kernels.__file__!r})['forking_kernels']().start()"
    )

    def launch_page():
        """The server writes this file once it listens, after the one that has its address."""
        return next(folder.glob("RUNTIME/jpserver-*-open.html"), None)

    with started(command, folder, launch_page) as path:
        info = json.loads(Path(str(path).replace("-open.html", ".json")).read_text())
        yield info["url"], info["token"]


def write_notebook(folder, *cells):
    """Writes a new notebook with these cells, and returns its path."""
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    sources = [f"import passexplorer as px\n{cells[0]}", *cells[1:]]
    code_cells = [nbformat.v4.new_code_cell(source) for source in sources]
    path = folder / f"n{next(_notebook_numbers)}.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=code_cells, metadata=kernel), path)
    return path


class Notebook:
    """A new notebook with these cells, opened and run. `slowdown` throttles the browser's CPU."""

    def __init__(self, page, server, folder, *cells, has_files=False, slowdown=1):
        self.page = page
        self.path = write_notebook(folder, *cells)
        name = self.path.name
        if page.url == "about:blank":
            address, token = server
            page.goto(f"{address}lab/workspaces/{self.path.stem}/tree/{name}?token={token}")
        else:
            self.command("docmanager:open", path=name)
        page.wait_for_function(f"window.jupyterapp?.shell.currentWidget?.context?.path == '{name}'")
        page.wait_for_function(IS_IDLE)
        page.evaluate(f"window.jupyterapp.shell.{'expand' if has_files else 'collapse'}Left()")
        if slowdown != 1:
            devtools = page.context.new_cdp_session(page)
            devtools.send("Emulation.setCPUThrottlingRate", {"rate": slowdown})
        self.command("notebook:run-all-cells")

    def command(self, name, **arguments):
        """Runs one of JupyterLab's commands, and waits for its end."""
        script = "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def python(self, expression, setup=""):
        """Runs `setup` in the kernel, and returns an expression's value, which JSON must carry."""
        code = f"{setup}\nimport json; _value = json.dumps({expression}).encode().hex()"
        answer = self.page.evaluate(_EVALUATE, code)
        assert isinstance(answer, str), answer
        return json.loads(bytes.fromhex(answer.strip("'")))

    def expect(self, expression, expected):
        """Waits for a value in the kernel, which may set it after it has told the page."""
        values = []

        def has_the_value():
            values.append(self.python(expression))
            return values[-1] == expected

        wait_until(has_the_value, lambda: f"{expression} to be {expected!r}, not {values[-1]!r}")

    def shut_down_kernels(self):
        """Ends every kernel, and leaves the notebooks open."""
        self.page.evaluate("window.jupyterapp.serviceManager.sessions.shutdownAll()")

    def close(self):
        """Closes every notebook on the page, and ends every kernel."""
        self.page.evaluate(_CLOSE_EVERYTHING)


class Viewer:
    """The parts of one viewer, in a notebook or in an exported page.

    If it opens on the whole run, it is taken to its selected step, unless `as_opened` is given.
    """

    def __init__(self, page, index=0, *, as_opened=False):
        self.page = page
        self.root = page.locator(".px-viewer").nth(index)
        self.title = self.root.locator(".px-title")
        self.detail = self.root.locator(".px-detail")
        self.first = self.root.locator(".px-pane.px-first")
        self.second = self.root.locator(".px-pane.px-second")
        self.whole_run = self.root.get_by_role("button", name="Whole run", exact=True)
        self.settled()
        if not as_opened and self.whole_run.get_attribute("aria-pressed") == "true":
            # Not a real click, which would move the focus and scroll the page.
            self.whole_run.dispatch_event("click")
            self.settled()

    def settled(self):
        """Waits until both panes and the list of steps have what they asked the kernel for."""
        expect(self.root.locator(".px-pane[aria-busy=false]")).to_have_count(2)
        expect(self.root.locator(".px-steps")).to_have_attribute("aria-busy", "false")

    def row(self, number):
        """Returns the row of a step in the list."""
        return self.root.locator(f".px-step[data-step='{number}']")

    def at(self, number):
        """Waits until the viewer shows this step."""
        expect(self.detail).to_contain_text(f"Step {number} ")
        self.settled()

    def select(self, number):
        """Clicks a step's row, and waits until the step is shown."""
        self.row(number).click()
        self.at(number)

    def show(self, first=None, second=None):
        """Chooses the view of either pane by its label, and waits until it is shown."""
        for side, label in (("first", first), ("second", second)):
            if label:
                self.root.get_by_label(f"{side} view", exact=True).select_option(label=label)
        self.settled()

    def node(self, name):
        """Returns the node of this name in the second pane's graph."""
        return self.second.locator(f".node[data-name='{name}']")


def expect_one(parts, text):
    """Waits until there is just one such part, with this text in it.

    `to_contain_text` fails at once, with no second look, if there are two for a moment.
    """
    expect(parts).to_have_text([re.compile(re.escape(text))])


def press(page, name):
    """Clicks the first button of an Explorer that has this text in its name."""
    page.locator(".px-explorer").get_by_role("button", name=name).first.click()


def ask(page, title, **inputs):
    """Asks a question of the Ask panel, which must be open. `inputs` go by their labels."""
    opener = page.locator(".px-questions").get_by_role("button", name=title, exact=True)
    question = page.locator(".px-question", has=page.get_by_role("button", name=title, exact=True))
    if "mod-active" not in opener.get_attribute("class"):
        opener.click()
    for label, value in inputs.items():
        control = question.get_by_label(label.replace("_", " "), exact=True)
        expect(control).to_be_visible()
        if control.evaluate("(control) => control.matches('select')"):
            control.select_option(label=value)
        else:
            control.fill(value)
    question.locator(".px-submit").click()


def answer_rows(page, text=None):
    """The rows of the Answer view, or those that have some text."""
    return page.locator(".px-answer .px-table-row", has_text=text)


def open_notes(page):
    """Opens the line of notes above an Explorer's viewer, so that all of them are in sight."""
    page.locator(".px-status-line").get_by_role("button", name=re.compile(r"\d notes?")).click()
    expect(page.locator(".px-all-notes")).to_be_visible()


def type_in(field, text):
    """Replaces the text of a field, and presses Enter."""
    field.fill(text)
    field.press("Enter")


VIEWS = [
    *("Diff", "IR", "Source", "CFG", "Dominator tree", "Post-dominator tree", "Call graph"),
    *("Remarks", "Output", "Analysis", "Timings"),
]
_HOSTILE = r"</script><script>window.hit=1</script><img src=x onerror=hit=1>'\22|{};\5Cl$x$"
HOSTILE_SOURCE = """
define i32 @"NAME"(i32 %x) {
"NAME":
  %"a NAME" = alloca [80 x i8]
  %slot = alloca i32
  store i32 %x, ptr %slot
  %r = call i32 @"callee NAME"(ptr %"a NAME")
  br label %"loop NAME"
"loop NAME":
  br label %"loop NAME"
}
declare i32 @"callee NAME"(ptr)
""".replace("NAME", _HOSTILE)


def assert_all_is_text(viewer, views):
    """Checks that each view of HOSTILE_SOURCE shows its names as text, and runs none of them."""
    page = viewer.page
    expect(viewer.title).to_contain_text(_HOSTILE.replace(r"\22", '"').replace(r"\5C", "\\"))
    for view in views:
        viewer.show(first=view)
        if view == "Remarks":
            viewer.first.get_by_label("All steps").check()
        if view == "Output":
            viewer.root.locator(".px-step", has_text="print").click()
        if view != "Timings":
            expect(viewer.first.locator(".px-body")).to_contain_text("</script><script>window.hit")
        assert viewer.root.locator("script, img[src=x]").count() == 0
    assert page.evaluate("window.hit") is None
