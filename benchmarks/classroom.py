"""Measures the memory that a class of students uses on one server. It can be run by itself."""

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
    """Run the tour in one kernel for each student, and report the memory that they all hold.

    The main figure is PSS, which divides each shared page among the processes that map it.
    """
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
        processes = psutil.Process().children(recursive=True)
        usages = [process.memory_full_info() for process in processes]
        pss_mb = sum(usage.pss for usage in usages) / 2**20
        rss_mb = sum(usage.rss for usage in usages) / 2**20
        report("the tour", f"{STUDENTS} kernels", f"{pss_mb:,.0f} MB in {len(usages)} processes")
        report("the tour", "a student", f"{pss_mb / STUDENTS:.0f} MB; RSS {rss_mb / STUDENTS:.0f}")


if __name__ == "__main__":
    classroom()
