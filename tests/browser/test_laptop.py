"""The Explorer in a small window, with the file browser open."""

import pytest
from lab import Viewer, press
from playwright.sync_api import expect

# The controls and labels that a box around them cuts off.
_CUT = """(root) => [...root.querySelectorAll("button, select, input, .px-knob .px-help")]
  .filter((part) => part.checkVisibility() && !part.closest(".px-body .px-code"))
  .filter((part) => {
    const own = part.getBoundingClientRect();
    for (let box = part.parentElement; root.contains(box); box = box.parentElement) {
      const { right, bottom } = box.getBoundingClientRect();
      const clips = getComputedStyle(box).overflow !== "visible";
      if (clips && (own.right > right + 1 || own.bottom > bottom + 1)) return true;
    }
  }).map((part) => part.textContent || part.className)"""


@pytest.mark.parametrize("width", [1280, 800])
def test_it_fits_and_nothing_is_cut(page, notebook, width):
    page.set_viewport_size({"width": width, "height": 720})
    notebook('px.Explorer(px.example("licm"))', has_files=width > 800)
    viewer, explorer = Viewer(page), page.locator(".px-explorer")
    page.wait_for_function(
        "document.querySelector('.px-explorer').offsetHeight"
        " <= document.querySelector('.jp-Notebook').clientHeight"
    )
    viewer.root.get_by_role("button", name="List", exact=True).click()
    expect(viewer.root.locator(".px-steps")).to_be_hidden()
    picture, zoom = (
        viewer.second.locator(each).bounding_box() for each in (".px-picture", ".px-strip")
    )
    assert zoom["y"] >= picture["y"] + picture["height"] - 1
    # The viewer takes its height a frame after its controls have taken theirs.
    page.wait_for_function(
        "(lines) => document.querySelector('.px-first .px-body').offsetHeight / 19 > lines",
        arg=21 if width > 800 else 17,
    )
    viewer.root.get_by_role("button", name="List", exact=True).click()
    for panel, last in [
        ("Knobs", ".px-knob"),
        ("Target", ".px-flags"),
        ("Source", ".px-command"),
        ("Ask", ".px-values"),
    ]:
        press(page, panel)
        expect(explorer.locator(last).last).to_be_visible()
        assert explorer.evaluate(_CUT) == []


def test_arrows_and_chart_follow_the_list_and_a_saved_picture_has_its_marks(page, notebook):
    notebook('px.Explorer(px.example("licm"), "mem2reg,loop-rotate,licm")')
    viewer = Viewer(page)
    viewer.node("for.body").click()
    expect(viewer.node("for.body")).to_have_attribute("data-role", "chosen")
    with page.expect_download() as download:
        viewer.second.get_by_role("button", name="SVG").click()
    assert download.value.path().read_text().count('stroke="#0969da"') == 2
    viewer.root.get_by_label("Idle").check()
    viewer.settled()
    viewer.select(0)
    page.keyboard.press("ArrowDown")
    viewer.at(1)
    viewer.root.get_by_label("Pass", exact=True).select_option("lcssa")
    viewer.at(2)
    listed = viewer.root.locator(".px-number").all_text_contents()
    viewer.row(2).click()
    page.keyboard.press("ArrowDown")
    viewer.at(listed[1])
    chart = viewer.root.get_by_role("slider")
    chart.click(position={"x": chart.bounding_box()["width"] - 2, "y": 30})
    viewer.at(listed[-1])
