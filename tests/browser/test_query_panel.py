"""The questions, asked in the Explorer."""

import re

from lab import Viewer, press, type_in
from oracles import CASES
from playwright.sync_api import expect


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
    expect(page.locator(".px-hint", has_text="With that step")).to_contain_text("licm stopped")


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
    expect(page.locator(".px-comparison")).to_contain_text("first differs at")
    press(page, "Try every pass")
    expect(answer).to_contain_text("loop-rotate")
    press(page, "Passes")
    expect(page.locator(".px-found option").first).to_contain_text("[-")


def test_answers_have_links_are_marked_when_stale_and_outlast_a_comparison(page, notebook):
    lab = notebook('ex = px.Explorer(px.example("licm")); ex')
    viewer, answer = Viewer(page), page.locator(".px-answer")
    press(page, "Ask")
    press(page, "Pin this run")
    type_in(page.locator(".px-sought input"), "%i.0")
    press(page, "Find the step")
    steps = lab.python("ex.trace.find('%i.0')['step'].unique().tolist()")
    viewer.at(steps[0])
    answer.get_by_role("button", name=str(steps[-1]), exact=True).last.click()
    viewer.at(steps[-1])

    press(page, "O1")
    # The comparison is stale too, for a moment, until it is made again.
    expect(page.locator(".px-comparison")).to_contain_text("first differs at")
    expect(page.locator(".px-stale", has=answer)).to_contain_text("about an earlier run")
    link = page.locator(".px-comparison .px-link").first
    link.click()
    viewer.at(link.text_content())
    press(page, "Undo")
    expect(page.locator(".px-comparison")).to_contain_text("the same all the way")
    expect(page.locator(".px-stale")).to_have_count(0)
    for step in (steps[0], steps[-1]):
        answer.get_by_role("button", name=str(step), exact=True).last.click()
        viewer.at(step)
    press(page, "Redo")
    expect(page.locator(".px-comparison")).to_contain_text("first differs at")
    press(page, "Ask again")
    expect(page.locator(".px-stale")).to_have_count(0)
    press(page, "Fewest passes")
    expect(answer).to_contain_text("lacks “%i.0” after the last pass")
    type_in(page.locator(".px-sought input"), "phi")
    press(page, "Fewest passes")
    expect(page.locator(".px-status")).to_contain_text(": 2 steps,")
    expect(page.locator(".px-comparison")).to_contain_text("first differs at")
    expect(answer).to_contain_text("Reduced to ")
    expect(page.locator(".px-stale")).to_have_count(0)


def test_a_long_question_shows_its_progress_and_can_be_cancelled(page, notebook):
    notebook(f"px.Explorer({str(CASES / 'templates.cpp')!r})")
    Viewer(page)
    press(page, "Ask")
    type_in(page.locator(".px-values input"), " ".join(map(str, range(200))))
    press(page, "Sweep")
    panel = page.locator(".px-open-panel")
    expect(panel).to_contain_text(re.compile(r"Sweeping: run \d"))
    panel.get_by_role("button", name="Cancel").click()
    expect(panel).to_contain_text("Cancelled.")
    type_in(page.locator(".px-values input"), "abc")
    press(page, "Sweep")
    expect(page.locator(".px-answer")).to_contain_text("whole number, not 'abc'")
