"""The view "Where they part": for two compilers, for twin functions, and in an exported page."""

from lab import Viewer, press
from oracles import CASES, tool
from playwright.sync_api import expect


def test_two_compilers_then_two_functions_then_a_page(page, notebook, tmp_path):
    page.set_viewport_size({"width": 1280, "height": 720})
    commands = [[tool(f"clang-{n}"), "-O2", "-c", str(CASES / "parting.c")] for n in (14, 22)]
    notebook(
        f"a, b = map(px.record, {commands!r})\npx.Explorer(px.compare(a, b, function='sum'))",
        has_files=True,
    )
    viewer = Viewer(page, as_opened=True)
    pane = viewer.first
    expect(viewer.title).to_have_text("instcombine on sum")
    expect(pane).to_contain_text("The first lasting difference in sum is at instcombine.")
    expect(pane.locator(".px-removed")).to_have_count(1)
    expect(pane.locator(".px-added")).to_contain_text("2147483640")
    expect(pane.locator(".px-unmarked")).to_contain_text("nneg")

    pane.get_by_label("Previous step that makes").press("Enter")
    expect(viewer.title).to_have_text("loop-vectorize on sum")
    expect(pane).to_contain_text("makes a difference that does not last")
    expect(pane.get_by_label("Previous step that makes")).to_be_focused()
    pane.get_by_label("Show the list").click()
    pane.locator(".px-table-row", has_text="lasts").first.click()
    expect(viewer.title).to_have_text("instcombine on sum")
    pane.get_by_label("Show the summary").click()
    pane.get_by_role("button", name="Find the cause").click()
    expect(pane.locator(".px-cause")).to_contain_text("The optimiser is the")

    viewer.show(second="What changed")
    viewer.root.get_by_label("Compare Steps").click()
    expect(viewer.second.locator(".px-table-row", has_text="parts").first).to_be_attached()
    expect(viewer.second.locator(".px-table-row", has_text="sroa")).to_have_count(0)
    viewer.second.get_by_label("Differences only").uncheck()
    expect(viewer.second.locator(".px-table-row", has_text="sroa")).to_contain_text("same")

    viewer.whole_run.click()
    viewer.show(second="Where they part")
    viewer.second.get_by_label("Compare with").select_option("sum_floats")
    expect(viewer.second).to_contain_text("at loop-vectorize, which changes only sum")
    expect(viewer.second.locator(".px-parting-remarks")).to_contain_text("reorder floating-point")
    viewer.second.get_by_label("The first difference that lasts").click()
    expect(viewer.title).to_have_text("loop-vectorize on sum")
    expect(viewer.second.locator(".px-added", has_text="<4 x i32>").first).to_be_attached()

    press(page, "Export")
    page.get_by_label("What the page holds").select_option(label="Only the chosen function")
    page.locator(".px-export input").nth(1).fill(str(tmp_path / "run.html"))
    press(page, "Save a page")
    expect(page.locator(".px-exported", has_text="Wrote")).to_be_visible()
    tab = page.context.new_page()
    tab.emulate_media(color_scheme="dark")
    tab.goto((tmp_path / "run.html").as_uri())
    saved = Viewer(tab, as_opened=True)
    saved.show(first="Where they part")
    saved.first.get_by_label("The first difference that lasts").click()
    expect(saved.first.locator(".px-added")).to_contain_text("2147483640")
    saved.first.get_by_label("Show the summary").click()
    expect(saved.first).to_contain_text("which a page does not have")
    tab.close()
