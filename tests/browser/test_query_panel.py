"""The questions, asked in the Explorer."""

import re

from lab import Viewer, answer_rows, ask, press, type_in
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
    expect(page.locator(".px-change-note")).to_contain_text(
        "Steps that stopped changing the IR: licm"
    )


def test_answers_are_views_whose_rows_act_and_lead_back_on_a_laptop(page, notebook):
    page.set_viewport_size({"width": 1280, "height": 720})
    lab = notebook('ex = px.Explorer(px.example("licm")); ex', has_files=True)
    viewer, answer = Viewer(page, as_opened=True), page.locator(".px-answer")
    trail, current = page.locator(".px-trail"), answer.locator("[aria-current]")
    press(page, "Ask")
    type_in(page.locator(".px-input-text input").first, "%i.0")
    steps = lab.python("ex.trace.find('%i.0')['step'].unique().tolist()")
    viewer.at(steps[0])
    expect(current).to_contain_text(f"{steps[0]}sroa")

    # With room for one view, a row's effect takes the table's place, and a line leads back.
    answer_rows(page).last.click()
    viewer.at(steps[-1])
    expect(viewer.root.locator(".px-pane:visible .px-removed").first).to_be_visible()
    trail.get_by_role("button", name="Previous row").click()
    viewer.at(steps[-2])
    page.keyboard.press("t")
    expect(trail).to_be_hidden()
    expect(current.locator(":focus")).to_have_count(1)

    ask(page, "Sweep", Knob="Vectorise loops")
    expect(answer_rows(page)).to_have_count(2)
    answer_rows(page, "off").click()
    lab.expect("ex.tuning.loop_vectorization", False)
    page.keyboard.press("n")
    lab.expect("ex.tuning.loop_vectorization", True)
    trail.get_by_role("button", name="← Sweep").click()
    expect(current.get_by_role("button")).to_have_text("on")

    viewer.root.get_by_label("Question").select_option("Find the step")
    expect(answer).to_contain_text("This is about an earlier run.")
    press(page, "Undo")
    press(page, "Undo")
    expect(page.locator(".px-stale")).to_have_count(0)
    press(page, "O1")
    press(page, "Ask again")
    expect(page.locator(".px-stale")).to_have_count(0)

    ask(page, "Fewest passes", Text="%i.0")
    expect(answer).to_contain_text("lacks “%i.0” after the last pass")
    ask(page, "Fewest passes", Text="phi")
    expect(answer).to_contain_text("Reduced to ")
    lab.expect("len(ex.trace)", 2)
    expect(page.locator(".px-stale")).to_have_count(0)

    ask(page, "Try every pass")
    answer_rows(page).get_by_role("button", name="licm", exact=True).click()
    expect(viewer.title).to_contain_text("licm on hoist")
    trail.get_by_role("button", name="Put the table away").click()
    press(page, "Undo")
    press(page, "Passes")
    expect(page.locator(".px-found option").first).to_contain_text("[-")
    press(page, "Passes")
    expect(viewer.root.get_by_label("second view")).to_have_value("cfg")


def test_a_long_question_shows_its_progress_and_can_be_cancelled(page, notebook):
    notebook(f"px.Explorer({str(CASES / 'templates.cpp')!r})")
    viewer, answer = Viewer(page), page.locator(".px-answer")
    press(page, "Ask")
    ask(page, "Sweep", Values=" ".join(map(str, range(200))))
    expect(answer).to_contain_text(re.compile(r"Sweeping: run \d"))
    expect(answer_rows(page).first).to_be_visible()
    answer.get_by_role("button", name="Cancel").click()
    expect(answer).to_contain_text("Cancelled.")
    expect(answer).to_contain_text("of 200 values")
    ask(page, "Sweep", Values="abc")
    expect(answer).to_contain_text("whole number, not 'abc'")

    press(page, "Ask")
    viewer.show(second="Timings")
    viewer.second.get_by_role("button", name="instcombine", exact=True).click()
    expect(viewer.title).to_contain_text("instcombine")
    expect(viewer.root.get_by_label("Pass", exact=True)).to_have_value("instcombine")
    expect(viewer.second.locator("[aria-current]")).to_contain_text("instcombine")
