"""The Explorer in a small window, with the file browser open."""

from lab import Viewer, open_notes, press
from playwright.sync_api import expect

# The controls and labels that a box around them cuts off. A box that scrolls down cuts off nothing.
_CUT = """(root) => [...root.querySelectorAll("button, select, input, textarea, label")]
  .filter((part) => part.checkVisibility() && !part.closest(".px-body"))
  .filter((part) => {
    const edges = part.getBoundingClientRect();
    let canScrollToIt = false;
    for (let box = part.parentElement; root.contains(box); box = box.parentElement) {
      const { right, bottom } = box.getBoundingClientRect();
      const { overflowX, overflowY } = getComputedStyle(box);
      canScrollToIt ||= box.matches(".px-open-panel, .px-side *") && overflowY === "auto";
      if (overflowX !== "visible" && edges.right > right + 1) return true;
      if (overflowY !== "visible" && !canScrollToIt && edges.bottom > bottom + 1) return true;
    }
  }).map((part) => part.textContent || part.className)"""
# How many lines, and how many characters on each, the widest view of code has room for.
_ROOM = """(root) => {
  const boxes = [...root.querySelectorAll(".px-pane:not([hidden]) .px-body")];
  const body = boxes.sort((a, b) => b.clientWidth - a.clientWidth)[0];
  const line = body.querySelector(".px-line .px-text, textarea");
  const style = getComputedStyle(line);
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  context.font = style.font;
  const scrollBar = 15;
  const start = line.getBoundingClientRect().left - body.getBoundingClientRect().left;
  const width = body.clientWidth - start - parseFloat(style.paddingRight) - scrollBar;
  return [body.clientHeight / parseFloat(style.lineHeight), width / context.measureText("x").width];
}"""
_WITH_NOTES = (
    'px.Explorer(px.example("licm"), "mem2reg,licm", tuning=px.Tuning(inliner_threshold=9))'
)


def _each_panel(page):
    """Opens each panel in turn, and yields its name once the viewer has made room for it."""
    buttons = page.locator(".px-panel-buttons button")
    expect(buttons).to_have_count(7)
    for button in buttons.all():
        button.click()
        expect(button).to_have_attribute("aria-pressed", "true")
        expect(page.locator(".px-open-panel > *")).to_be_visible()
        expect(page.locator(".px-pane:visible")).to_have_count(1)
        yield button.text_content()
        # Left open, it would pass for the next panel until the kernel had answered.
        button.click()
        expect(page.locator(".px-pane:visible")).to_have_count(2)


def test_beside_every_panel_a_view_keeps_20_lines_of_60_characters(page, notebook):
    page.set_viewport_size({"width": 1280, "height": 720})
    notebook(_WITH_NOTES, has_files=True)
    viewer, explorer = Viewer(page, as_opened=True), page.locator(".px-explorer")
    expect(page.locator(".px-hint:not(.px-change-note)")).to_have_count(2)
    frame = explorer.evaluate("(frame) => [frame.offsetWidth, frame.offsetHeight]")
    assert frame[1] <= page.locator(".jp-Notebook").bounding_box()["height"]
    for mode in ("the whole run", "a step"):
        for panel in _each_panel(page):
            viewer.settled()
            lines, characters = explorer.evaluate(_ROOM)
            assert lines >= 20, (mode, panel)
            assert characters >= 60, (mode, panel)
            assert explorer.evaluate(_CUT) == [], (mode, panel)
            assert explorer.evaluate("(frame) => [frame.offsetWidth, frame.offsetHeight]") == frame
            side, view = (page.locator(".px-open-panel").bounding_box(), viewer.root.bounding_box())
            assert side["x"] + side["width"] <= view["x"]
            assert side["y"] == view["y"]
        viewer.whole_run.click()

    # The notes share one line. Open, they lie over the viewer, which does not move.
    expect(page.locator(".px-hint:visible")).to_have_count(1)
    top = viewer.root.bounding_box()["y"] - explorer.bounding_box()["y"]
    open_notes(page)
    expect(page.locator(".px-hint:visible")).to_have_count(2)
    assert viewer.root.bounding_box()["y"] - explorer.bounding_box()["y"] == top
    page.keyboard.press("Escape")
    expect(page.locator(".px-hint:visible")).to_have_count(1)

    press(page, "Full screen")
    page.wait_for_function("document.fullscreenElement?.matches('.px-explorer')")
    press(page, "O1")
    expect(page.locator(".px-pipeline input")).to_have_value("default<O1>")
    press(page, "Knobs")
    expect(page.locator(".px-knob").first).to_be_in_viewport()
    assert viewer.root.bounding_box()["height"] > 620
    press(page, "Full screen")
    page.wait_for_function("document.fullscreenElement === null")


def test_nothing_is_cut_in_a_narrow_window_and_the_user_can_overrule_the_layout(page, notebook):
    page.set_viewport_size({"width": 800, "height": 720})
    notebook('px.Explorer(px.example("licm"))')
    viewer, explorer = Viewer(page), page.locator(".px-explorer")
    for panel in _each_panel(page):
        assert explorer.evaluate(_CUT) == [], panel
    viewer.show(second="CFG")
    list_button = viewer.root.get_by_role("button", name="List", exact=True)
    list_button.click()
    expect(viewer.root.locator(".px-steps")).to_be_hidden()
    picture, zoom = (
        viewer.second.locator(part).bounding_box() for part in (".px-picture", ".px-strip")
    )
    assert zoom["y"] >= picture["y"] + picture["height"] - 1
    press(page, "Knobs")
    # The view that was chosen last is the one that stays.
    expect(viewer.first).to_be_hidden()
    expect(viewer.second.locator(".px-picture")).to_be_visible()
    press(page, "Two views")
    expect(viewer.first.locator(".px-line").first).to_be_visible()
    list_button.click()
    expect(viewer.root.locator(".px-steps")).to_be_visible()


def test_arrows_and_chart_follow_the_list_and_a_saved_picture_has_its_marks(page, notebook):
    notebook('px.Explorer(px.example("licm"), "mem2reg,loop-rotate,licm")')
    viewer = Viewer(page)
    viewer.node("for.body").click()
    expect(viewer.node("for.body")).to_have_attribute("data-role", "chosen")
    with page.expect_download() as download:
        viewer.second.get_by_role("button", name="SVG").click()
    assert download.value.path().read_text().count('stroke="#0860ca"') == 2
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
