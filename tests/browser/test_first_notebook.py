"""The Explorer of the course's first notebook does what the text tells a beginner to try."""

from pathlib import Path

import nbformat
from lab import Viewer
from playwright.sync_api import expect

FIRST = Path(__file__).parents[2] / "notebooks" / "00-first-function.ipynb"
MEANINGS = {
    "icmp": "Compares integers",
    "sext": "Widens an integer",
    "phi": "the block that execution just came from",
    "getelementptr": "It reads no memory",
    "nsw": "No signed wrap",
}


def test_the_c_is_beside_the_ir_and_pointing_explains_a_word(page, notebook):
    cells = [cell.source for cell in nbformat.read(FIRST, 4).cells if cell.cell_type == "code"]
    notebook("\n".join(cells[:2]))
    viewer = Viewer(page, as_opened=True)
    expect(viewer.first).to_contain_text("total = total + a[i];")
    expect(viewer.second).to_contain_text("%add = add nsw i32 %total.0, %5")
    expect(viewer.second).not_to_contain_text("alloca")

    for word, meaning in MEANINGS.items():
        viewer.second.get_by_text(word, exact=True).first.hover()
        expect(viewer.root.locator(".px-meaning")).to_contain_text(meaning)

    viewer.first.locator(".px-line", has_text="total + a[i]").locator(".px-gutter").click()
    expect(viewer.second.locator(".px-sourced")).to_contain_text(
        ["= sext", "= getelementptr", "= load", "%add ="]
    )
