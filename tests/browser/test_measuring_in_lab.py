"""Measuring, from the buttons that lead to it. Nothing here depends on a time."""

from lab import Viewer, answer_rows, ask, press, type_in
from playwright.sync_api import expect

CELL = """
import numpy as np
x = np.ones(99, "float32")
source = "float sum(float *a, int n) { float s = 0; while (n--) s += *a++; return s; }"
px.Explorer(px.from_source(source, "c"))
"""


def test_changes_and_then_a_comparison_are_measured_with_one_typed_call(page, notebook):
    page.set_viewport_size({"width": 1280, "height": 720})
    notebook(CELL)
    viewer, answer = Viewer(page, as_opened=True), page.locator(".px-answer")
    measure = viewer.root.get_by_role("button", name="Measure", exact=True)
    press(page, "Ask")
    ask(page, "Try changes")
    measure.click()
    expect(answer).to_contain_text('For example: sum(np.ones(1000, "float32"), 1000)')
    call_box = page.get_by_label("Call", exact=True)
    expect(call_box).to_have_value('sum(np.ones(1000, "float32"), 1000)')
    ask(page, "Measure", Call="sum(x)", Seconds="0.001")
    expect(answer).to_contain_text("which is 2 arguments and not 1")
    type_in(call_box, "sum(x, len(x))")
    expect(answer_rows(page).first).to_contain_text("baseline")
    change = answer_rows(page).nth(1)
    plot, dot = (change.locator(f".px-ratio-{part}").bounding_box() for part in ("plot", "dot"))
    assert plot["x"] < dot["x"] + dot["width"] / 2 < plot["x"] + plot["width"]

    change.get_by_role("button").click()
    expect(page.locator(".px-change-note")).to_be_visible()
    viewer.show(second="What changed")
    measure.click()
    expect(answer_rows(page, "this run").locator(".px-ratio-dot")).to_be_visible()
    expect(answer).to_contain_text("sum(x, len(x))")
    expect(call_box).to_have_value("sum(x, len(x))")
