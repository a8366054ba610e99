"""The questions, asked in the Explorer."""

import re

from lab import Viewer
from playwright.sync_api import expect
from test_choosing import press, type_in


def test_a_values_history_and_what_a_skipped_step_cost(page, notebook):
    notebook('px.Explorer(px.example("licm"), "mem2reg,loop-rotate,licm")')
    viewer = Viewer(page)
    viewer.show(second="History")
    viewer.first.locator(".px-t-value", has_text="%mul").last.click()
    expect(viewer.second.locator(".px-badge")).to_have_text(["created", "changed", "moved"])
    viewer.second.get_by_role("button", name="licm").click()
    viewer.at(6)
    viewer.select(10)
    page.keyboard.press("x")
    expect(page.locator(".px-hint", has_text="switched off")).to_contain_text("licm stopped")


def test_find_pin_cut_down_suggest_and_sweep(page, notebook):
    notebook('px.Explorer(px.example("vec"))')
    viewer, answer = Viewer(page), page.locator(".px-answer")
    press(page, "Ask")
    type_in(page.locator(".px-sought input"), "<4 x float>")
    press(page, "Find the step")
    expect(viewer.title).to_have_text("loop-vectorize on add")
    press(page, "Fewest passes")
    expect(page.locator(".px-pipeline input")).to_have_value(re.compile(r"^\w+,loop-vectorize$"))
    expect(page.locator(".px-status")).to_contain_text(re.compile(r": \d{1,2} steps,"))
    press(page, "Sweep")
    expect(answer.locator("tbody tr")).to_have_count(4)
    press(page, "Pin this run")
    type_in(page.locator(".px-pipeline input"), "sroa")
    expect(answer).to_contain_text("first differs at")
    press(page, "Try every pass")
    expect(answer).to_contain_text("loop-rotate")
    press(page, "Passes")
    expect(page.locator(".px-found option").first).to_contain_text("[-")
