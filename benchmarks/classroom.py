"""What a class holds of a shared server's memory. It can be run by itself."""

import contextlib
import tempfile
from pathlib import Path

import nbformat
import psutil
from jupyter_client.manager import start_new_kernel
from timing import report

STUDENTS = 30
_TOUR = Path(__file__).parent.parent / "notebooks" / "01-tour.ipynb"


def classroom() -> None:
    """Each kernel runs the tour and stays. A page that processes share is divided among them."""
    cells = nbformat.read(_TOUR, as_version=4).cells  # type: ignore[no-untyped-call]
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        for _ in range(STUDENTS):
            manager, client = start_new_kernel(cwd=folder)
            stack.callback(manager.shutdown_kernel, now=True)
            stack.callback(client.stop_channels)
            for source in (cell.source for cell in cells if cell.cell_type == "code"):
                reply = client.execute_interactive(source, output_hook=lambda _: None, timeout=300)
                if reply["content"]["status"] != "ok":
                    raise RuntimeError(reply["content"]["evalue"])
        held = [each.memory_full_info() for each in psutil.Process().children(recursive=True)]
        shared, alone = (sum(getattr(m, kind) for m in held) / 2**20 for kind in ("pss", "rss"))
        report("the tour", f"{STUDENTS} kernels", f"{shared:,.0f} MB in {len(held)} processes")
        report("the tour", "a student", f"{shared / STUDENTS:.0f} MB; RSS {alone / STUDENTS:.0f}")


if __name__ == "__main__":
    classroom()
