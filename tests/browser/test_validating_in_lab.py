"""Validation in the Explorer and in a lone viewer: marks, the note, and the counterexample."""

from pathlib import Path

import wrong_passes
from lab import Viewer, answer_rows, ask, press
from playwright.sync_api import expect


def mark(viewer, step):
    return viewer.row(step).get_by_role("img")


def test_a_wrong_pass_is_marked_and_explained_on_a_laptop(page, notebook):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    lab = notebook(
        Path(wrong_passes.__file__).read_text(),
        'ex = px.Explorer(px.from_source(IR), [shifts_pass(), "instcombine"]); ex',
        has_files=True,
    )
    viewer, view = Viewer(page, as_opened=True), page.locator(".px-verdict")
    wrong = lab.python("[s.number for s in ex.trace if s.name == 'shifts']")[1]
    note = page.locator(".px-wrong-note")
    expect(note).to_contain_text(f"shifts is wrong in broken, at step {wrong}. For %x = 1")
    expect(viewer.root.locator(f"[data-key-step='{wrong}']").get_by_role("img")).to_have_count(1)

    note.get_by_role("button", name="Counterexample").click()
    viewer.at(wrong)
    expect(view.locator(".px-verdict-banner")).to_contain_text("Wrong in broken. For %x = 1")
    expect(view.locator(".px-first-difference").last).to_contain_text("poison")
    expect(view.locator(".px-not-run").first).to_contain_text("%less = sub")
    expect(view.locator("figcaption")).to_have_text("The path of both entry → scale → join")
    expect(view.locator(".node")).to_have_count(4)
    expect(mark(viewer, 0)).to_have_accessible_name("Proved right")
    expect(mark(viewer, wrong)).to_have_accessible_name("Wrong")
    press(page, "Copy the pair")
    expect(viewer.root.get_by_role("button", name="Copied")).to_be_visible()
    assert "@tgt(i32 %x, ptr %p)" in page.evaluate("navigator.clipboard.readText()")

    # The rewrites inside the step have verdicts and marks of their own.
    press(page, "Show rewrite 1")
    expect(viewer.title).to_contain_text("shift by 31")
    expect(mark(viewer, 1)).to_have_accessible_name("Wrong")
    expect(mark(viewer, 0)).to_have_count(0)
    viewer.select(0)
    expect(view).to_contain_text("Proved in broken.")
    press(page, "Step out")
    viewer.at(wrong)

    press(page, "Ask")
    ask(page, "Validate")
    expect(page.locator(".px-answer-summary")).to_contain_text("steps: 1 wrong")
    expect(page.locator(".px-answer")).to_have_attribute("aria-busy", "false")
    answer_rows(page, "unknown").first.click()
    expect(view).to_contain_text("Unknown in scalable.")
    page.keyboard.press("t")
    answer_rows(page).first.click()
    expect(view).to_contain_text("Wrong in broken.")
    press(page, "Ask")

    # Neither the marks nor the note outlive their run.
    lab.python("None", setup="ex.pipeline = 'instcombine'")
    expect(viewer.title).to_contain_text("instcombine")
    expect(note).to_have_count(0)
    expect(viewer.root.locator(".px-steps [data-result=wrong]")).to_have_count(0)
    viewer.select(0)
    expect(view).to_contain_text("Proved in right.")
    page.keyboard.press("v")
    expect(view).to_have_count(0)

    # A viewer that stands alone has the button too.
    lab.command("notebook:insert-cell-below")
    lab.command(
        "notebook:replace-selection",
        text="px.Viewer(px.run(px.from_source(IR), [shifts_pass()]), step=1)",
    )
    lab.command("notebook:run-cell")
    alone = Viewer(page, 1)
    alone.root.get_by_role("button", name="Validate").click()
    expect(alone.root.locator(".px-verdict")).to_contain_text("Wrong in broken.")
    expect(mark(alone, 1)).to_have_accessible_name("Wrong")
