"""The widgets in a front end that drops what is sent between requests, and has no Jupyter theme."""

import pytest
from colab_like import colab_like
from lab import Viewer, ask, expect_one, press, type_in
from playwright.sync_api import expect

_LINKED = """
picker, knobs = px.Picker("mem2reg"), px.Knobs()
viewer = px.Viewer(px.run(px.example("licm"), "mem2reg"))
picker.observe(lambda change: setattr(ex, "pipeline", change.new), "pipeline")
knobs.observe(lambda change: setattr(ex, "tuning", change.new), "tuning")
ex.observe(lambda change: setattr(viewer, "trace", change.new), "trace")
viewer
"""
# ipywidgets brings light values of its own for these.
_DROP_THEME_VARIABLES = """() => {
  const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]);
  for (const { style } of rules.filter((rule) => rule.selectorText === ":root")) {
    for (const name of [...style]) if (/^--jp-(?!widgets)/.test(name)) style.removeProperty(name);
  }
  return getComputedStyle(document.body).getPropertyValue("--jp-layout-color0");
}"""
# For each control and label: its name, the lightness of its ground, and its text's contrast.
_COLOURS = """(root) => {
  const lightness = (colour) => colour.match(/[\\d.]+/g).slice(0, 3)
    .reduce((sum, part, at) => sum + [0.2126, 0.7152, 0.0722][at] * (part / 255) ** 2.2, 0);
  const ground = (part) => {
    const colour = getComputedStyle(part).backgroundColor;
    return /^rgba.*, 0\\)$/.test(colour) ? ground(part.parentElement) : lightness(colour);
  };
  const parts = "button, select, input[type=text], label, .widget-html-content, .px-title";
  return [...root.querySelectorAll(parts)].filter((part) => part.checkVisibility()).map((part) => {
    const [back, text] = [ground(part), lightness(getComputedStyle(part).color)];
    const contrast = (Math.max(back, text) + 0.05) / (Math.min(back, text) + 0.05);
    return [part.className, back, contrast];
  });
}"""


def test_what_threads_report_arrives_and_then_the_polling_stops(page, server):
    page.set_viewport_size({"width": 1280, "height": 720})
    with colab_like(page, server[0]) as run_cell:
        cell = run_cell('ex = px.Explorer(px.example("licm"), "mem2reg,licm"); ex')
        viewer, hint = Viewer(cell), cell.locator(".px-hint:not(.px-change-note)")
        # A hint is made of widgets that a thread opens.
        expect_one(hint, "loop-rotate")
        # The frame follows the Explorer's height, so the Explorer must not follow the frame's.
        cell.wait_for_function("Math.abs(document.body.offsetHeight - (outerHeight - 200)) < 20")
        type_in(cell.locator(".px-pipeline input"), "mem2reg,loop-rotate,licm")
        expect(cell.locator(".px-status")).to_contain_text(": 14 steps")
        expect(hint).to_have_count(0)
        viewer.select(10)
        viewer.show(second="Analysis")
        expect(viewer.second).to_contain_text("for.body")
        expect(cell.locator(".px-stand-in")).to_contain_text("Step 10: loop-rotate")
        press(cell, "Ask")
        ask(cell, "Try every pass")
        cell.wait_for_function(r"/Trying.*: \w+ \d/.test(document.body.innerText)")
        expect(cell.locator(".px-answer .px-table")).to_contain_text("simplifycfg")

        other = Viewer(run_cell(_LINKED))
        picker, knobs = run_cell("picker"), run_cell("knobs")
        type_in(picker.locator(".px-pipeline input"), "sroa")
        expect(other.title).to_contain_text("sroa")
        type_in(knobs.locator(".px-inliner_threshold input"), "7")
        expect_one(hint, "never reads inliner_threshold")
        press(cell, "O1")
        expect(other.root.locator(".px-step", has_text="simplifycfg").first).to_be_visible()

        page.wait_for_function("performance.now() - seen.askedAt > 2200")
        seen = page.evaluate("seen")
        assert seen["polls"] > 2
        # The front end does drop: these are sent both at once and later.
        assert set(seen["dropped"]) == {"update_display_data"}


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_control_is_legible_without_jupyterlabs_variables(page, server, theme):
    with colab_like(page, server[0], theme) as run_cell:
        cell = run_cell('px.Explorer(px.example("licm"), "mem2reg,licm")')
        Viewer(cell)
        box = cell.locator(".px-explorer")
        colours = box.evaluate(_COLOURS)
        assert cell.evaluate(_DROP_THEME_VARIABLES) == ""
        for panel, part in [
            ("Passes", ".px-found"),
            ("Knobs", ".px-knob"),
            ("Ask", ".px-input-text"),
        ]:
            press(cell, panel)
            expect(cell.locator(part).first).to_be_visible()
            colours += box.evaluate(_COLOURS)
        expect(cell.locator(".px-pipeline input")).to_have_css("border-top-width", "1px")
        assert len(colours) > 100
        assert [name for name, _, contrast in colours if contrast < 4.5] == []
        grounds = [ground for name, ground, _ in colours if "px-submit" not in name]
        assert {ground > 0.4 for ground in grounds} == {theme == "light"}
