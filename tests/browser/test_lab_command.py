"""`passexplorer lab FILE`, from the command to the page."""

import json
import secrets
import sys
from pathlib import Path

from lab import IS_IDLE, Viewer, started
from playwright.sync_api import expect


def test_a_file_opens_at_the_full_width_of_the_window(page, tmp_path):
    (tmp_path / "my file.c").write_text("int twice(int x) { return x + x; }\n")
    options = [
        *("--no-browser", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"),
        f"--IdentityProvider.token={secrets.token_hex()}",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    command = [Path(sys.executable).with_name("passexplorer"), "lab", "my file.c", *options]

    def launch_page():
        return next(tmp_path.glob("RUNTIME/jpserver-*-open.html"), None)

    page.set_viewport_size({"width": 1280, "height": 720})
    with started(command, tmp_path, launch_page) as path:
        server = json.loads(Path(str(path).replace("-open.html", ".json")).read_text())
        # JupyterLab remembers the layout of an earlier visit, which had the file browser open.
        page.goto(f"{server['url']}lab?token={server['token']}")
        expect(page.locator(".jp-FileBrowser")).to_be_visible()
        with page.expect_response(
            lambda response: b"layout" in (response.request.post_data_buffer or b"")
        ):
            page.evaluate("void window.jupyterapp.commands.execute('launcher:create')")
        page.goto(f"{server['url']}?token={server['token']}")
        page.wait_for_function(IS_IDLE)
        page.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
        viewer = Viewer(page, as_opened=True)
        expect(viewer.first).to_contain_text("return x + x")
        expect(page.locator(".jp-FileBrowser")).to_be_hidden()
        assert page.locator(".px-explorer").bounding_box()["width"] > 1100
        page.goto("about:blank")
