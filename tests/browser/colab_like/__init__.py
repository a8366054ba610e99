"""A front end of ours that does what Colab is reported to do. See notebook.js."""

import contextlib
import sys
from pathlib import Path
from urllib.parse import urlsplit

_HERE = Path(__file__).parent
_EXTENSIONS = Path(sys.prefix, "share/jupyter/nbextensions")
_IN_THE_KERNEL = (_HERE / "google_colab.py").read_text()


def _serve(route):
    name = urlsplit(route.request.url).path.removeprefix("/colab-like/")
    route.fulfill(path=(_EXTENSIONS if "/" in name else _HERE) / name)


@contextlib.contextmanager
def colab_like(page, server, theme="light"):
    """Gives a function that runs a cell in a new kernel, and gives the frame of its outputs."""
    url, token = server
    kernel = page.request.post(f"{url}api/kernels?token={token}").json()["id"]
    # A page that Playwright serves does not count as coming from loopback.
    page.context.grant_permissions(["local-network-access"], origin=url)
    page.route(f"{url}colab-like/**", _serve)
    page.goto(f"{url}colab-like/notebook.html?kernel={kernel}&token={token}&theme={theme}")

    def run_cell(code):
        page.evaluate("(code) => runCell(code)", code)
        return page.frames[-1]

    try:
        run_cell(f"{_IN_THE_KERNEL}\nimport passexplorer as px")
        yield run_cell
    finally:
        page.request.delete(f"{url}api/kernels/{kernel}?token={token}")
