"""Turning a knob and seeing what it did, on a laptop's screen; and the page exported from there."""

from lab import Viewer, press
from playwright.sync_api import expect

LINE_HEIGHT = 19


def compare(viewer, part):
    viewer.root.get_by_label(f"Compare {part}").click()
    expect(viewer.root.get_by_label(f"Compare {part}")).to_have_attribute("aria-pressed", "true")
    viewer.settled()


def test_a_knob_shows_what_it_did_and_a_page_keeps_the_pinned_run(page, notebook, tmp_path):
    page.set_viewport_size({"width": 1280, "height": 720})
    lab = notebook('ex = px.Explorer(px.example("vec"), codegen=True); ex', has_files=True)
    viewer, note = Viewer(page, as_opened=True), page.locator(".px-change-note")
    pane, view_menu = viewer.second, viewer.root.get_by_label("second view")
    expect(view_menu).to_have_value("assembly")
    press(page, "Knobs")
    page.locator(".px-loop_vectorization select").select_option(label="off")
    expect(pane.locator(".px-removed", has_text="addps").first).to_be_attached()
    expect(note).to_contain_text("in all). Steps that stopped changing the IR: loop-vectorize")
    assert pane.locator(".px-code").bounding_box()["height"] >= 20 * LINE_HEIGHT
    compare(viewer, "Functions")
    expect(pane.locator(".px-table-row").first).to_contain_text("for 8 elements →")
    compare(viewer, "IR")
    pane.get_by_role("button", name="loop-vectorize").click()
    expect(pane.locator(".px-added", has_text="fadd <4 x float>").first).to_be_attached()

    pane.get_by_label("Pin this run").click()
    expect(note).to_contain_text("This run is pinned")
    page.locator(".px-loop_vectorization select").select_option(label="on")
    page.locator(".px-loop_interleaving select").select_option(label="off")
    expect(note).to_contain_text("pinned run: loop_vectorization off → on; loop_interleaving")
    press(page, "Knobs")
    pane.get_by_role("button", name="loop-vectorize").click()
    expect(viewer.title).to_have_text("loop-vectorize on add")
    expect(viewer.root.locator(".px-step.px-started[aria-selected=true]")).to_be_visible()
    note.get_by_role("button", name="What changed").click()
    expect(pane.locator(".px-added", has_text="fadd <4 x float>").first).to_be_attached()

    step = lab.python("ex.step", "ex.function = 'add'")
    press(page, "Export")
    page.locator(".px-export input").nth(1).fill(str(tmp_path / "run.html"))
    press(page, "Save a page")
    expect(page.locator(".px-exported", has_text="Wrote")).to_be_visible()
    note.get_by_role("button", name="Unpin").click()
    expect(note).to_contain_text("Changed: loop_")
    viewer.whole_run.click()
    lab.python("0", "ex.program = px.example('licm')")
    expect(note).to_have_count(0)
    expect(view_menu).to_have_value("assembly")

    tab = page.context.new_page()
    tab.goto((tmp_path / "run.html").as_uri())
    saved = Viewer(tab, as_opened=True)
    saved.at(step)
    expect(saved.root.get_by_label("Function", exact=True).first).to_have_value("add")
    expect(tab.locator(".px-hint", has_text="Changed since the pinned run")).to_be_visible()
    saved.second.locator(".px-table-row", has_text="loop-vectorize").click()
    expect(saved.second.locator(".px-added", has_text="fadd <4 x float>").first).to_be_attached()
    for part, text in [("IR", "vector.body"), ("Assembly", "addps"), ("Functions", "cycles")]:
        compare(saved, part)
        expect(saved.second).to_contain_text(text)
    tab.close()
