"""A real JupyterLab on loopback, and a notebook in it as a browser shows it."""

import contextlib
import itertools
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import nbformat
from playwright.sync_api import expect

_numbers = itertools.count()
# How long anything is waited for.
SECONDS = 60
IS_IDLE = "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
SOURCES = "window.jupyterapp.shell.currentWidget.model.toJSON().cells.map((cell) => cell.source)"
_EVALUATE = """async (code) => {
  const kernel = window.jupyterapp.shell.currentWidget.sessionContext.session.kernel;
  const { content } = await kernel.requestExecute(
    { code, user_expressions: { value: "_value" }, store_history: false }).done;
  return content.status === "ok" ? content.user_expressions.value.data["text/plain"] : content;
}"""


def launch(playwright):
    path = shutil.which("chromium", path=os.pathsep.join([f"{sys.prefix}/bin", os.environ["PATH"]]))
    assert path, "chromium is missing: run the tests with `make test`"
    return playwright.chromium.launch(executable_path=path)


@contextlib.contextmanager
def started(command, folder, ready):
    """Runs a server with its settings and its log in `folder`. Gives the first true `ready()`."""
    home = {f"JUPYTER_{kind}_DIR": str(folder / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    environment = os.environ | home | {"IPYTHONDIR": str(folder / "ipython")}
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        while not (found := ready()):
            assert server.poll() is None, (folder / "server.log").read_text()
            time.sleep(0.1)
        yield found
    finally:
        server.terminate()
        server.wait()


@contextlib.contextmanager
def serving(folder, application="jupyterlab"):
    """Gives the server's address, with its token."""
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
    disabled = {"disabledExtensions": dict.fromkeys(unwanted, True)}
    (folder / "CONFIG/labconfig/page_config.json").write_text(json.dumps(disabled))
    with started(
        command, folder, lambda: list(folder.glob("RUNTIME/jpserver-*-open.html"))
    ) as found:
        info = json.loads(Path(str(found[0]).replace("-open.html", ".json")).read_text())
        yield info["url"], info["token"]


def write_notebook(folder, *cells):
    """Gives the path of a new notebook with these cells."""
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    sources = [f"import passexplorer as px\n{cells[0]}", *cells[1:]]
    made = [nbformat.v4.new_code_cell(source) for source in sources]
    path = folder / f"n{next(_numbers)}.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=made, metadata=kernel), path)
    return path


class Notebook:
    """A new notebook with these cells, opened and run. `slowdown` throttles the browser's CPU."""

    def __init__(self, page, server, folder, *cells, has_files=False, slowdown=1):
        self.page = page
        self.path = write_notebook(folder, *cells)
        name = self.path.stem
        page.goto(f"{server[0]}lab/workspaces/{name}/tree/{name}.ipynb?token={server[1]}")
        page.wait_for_function(IS_IDLE)
        page.evaluate(f"window.jupyterapp.shell.{'expand' if has_files else 'collapse'}Left()")
        if slowdown != 1:
            devtools = page.context.new_cdp_session(page)
            devtools.send("Emulation.setCPUThrottlingRate", {"rate": slowdown})
        self.command("notebook:run-all-cells")

    def command(self, name, **arguments):
        script = "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def python(self, expression, setup=""):
        """The value of an expression in the kernel, if JSON can carry it."""
        code = f"{setup}\nimport json; _value = json.dumps({expression}).encode().hex()"
        answer = self.page.evaluate(_EVALUATE, code)
        assert isinstance(answer, str), answer
        return json.loads(bytes.fromhex(answer.strip("'")))

    def expect(self, expression, expected):
        """Waits for a value in the kernel, which may set it after it has told the page."""
        deadline = time.monotonic() + SECONDS
        while (value := self.python(expression)) != expected:
            assert time.monotonic() < deadline, f"{expression} is {value!r}, not {expected!r}"
            self.page.wait_for_timeout(50)

    def close(self):
        self.page.evaluate("window.jupyterapp.serviceManager.sessions.shutdownAll()")


class Viewer:
    """The parts of one viewer, in a notebook or in an exported page."""

    def __init__(self, page, index=0):
        self.page = page
        self.root = page.locator(".px-viewer").nth(index)
        self.title = self.root.locator(".px-title")
        self.detail = self.root.locator(".px-detail")
        self.first = self.root.locator(".px-pane.px-first")
        self.second = self.root.locator(".px-pane.px-second")
        self.settled()

    def settled(self):
        expect(self.root.locator(".px-pane[aria-busy=false]")).to_have_count(2)
        expect(self.root.locator(".px-steps")).to_have_attribute("aria-busy", "false")

    def row(self, number):
        return self.root.locator(f".px-step[data-step='{number}']")

    def at(self, number):
        expect(self.detail).to_contain_text(f"Step {number} ")
        self.settled()

    def select(self, number):
        self.row(number).click()
        self.at(number)

    def show(self, first=None, second=None):
        for side, label in (("first", first), ("second", second)):
            if label:
                self.root.get_by_label(f"{side} view").select_option(label=label)
        self.settled()

    def node(self, name):
        return self.second.locator(f".node[data-name='{name}']")


def expect_one(parts, text):
    """Waits until there is just one such part, with this text in it.

    `to_contain_text` fails at once, with no second look, if there are two for a moment.
    """
    expect(parts).to_have_text([re.compile(re.escape(text))])


def press(page, name):
    page.locator(".px-explorer").get_by_role("button", name=name).first.click()


def type_in(field, text):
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
