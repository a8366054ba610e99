"""axe-core finds nothing wrong in any panel or view, and the keyboard reaches every control."""

from pathlib import Path

import pytest
from lab import Viewer, open_notes, press
from playwright.sync_api import expect

import passexplorer as px

_AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
# The rules of WCAG 2.2 at levels A and AA.
_VIOLATIONS = """async (root) => {
  const tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];
  const { violations } = await axe.run(root, { runOnly: tags, resultTypes: ["violations"] });
  return violations.flatMap(({ id, nodes }) => nodes.map((node) =>
    `${id}: ${node.html.slice(0, 160)} ${node.failureSummary.split("\\n")[1].slice(0, 200)}`));
}"""
# Notes each control that Tab should reach, and strikes it off when it gets the focus.
_WATCH_FOCUS = """(root) => {
  const controls = root.querySelectorAll("button, select, input, textarea, [tabindex='0']");
  window.unreached = new Set([...controls].filter((control) =>
    control.checkVisibility({ visibilityProperty: true }) && !control.disabled
    && !control.closest(".px-body")));
  root.addEventListener("focusin", ({ target }) => window.unreached.delete(target));
  root.focus();
  return window.unreached.size;
}"""


def _load_axe(page):
    # Not as a script tag, for which JupyterLab's module loaders would take it.
    page.evaluate(f"() => {{ let define, module; {_AXE.read_text()} }}")


def _violations_in_each_view(viewer):
    violations = set()
    for label in viewer.first.get_by_label("first view").locator("option").all_text_contents():
        viewer.show(first=label)
        violations |= {f"{label}: {text}" for text in viewer.first.evaluate(_VIOLATIONS)}
    return violations


def _controls_that_tab_misses(page, explorer):
    """Presses Tab until the focus leaves the Explorer. Returns the controls that it never had."""
    assert explorer.evaluate(_WATCH_FOCUS) > 20
    for _ in range(400):
        # In the source editor, Tab indents unless Escape came before it.
        if page.evaluate("document.activeElement.matches('.px-source-editor textarea')"):
            page.keyboard.press("Escape")
        page.keyboard.press("Tab")
        if not explorer.evaluate("(root) => root.contains(document.activeElement)"):
            return page.evaluate("[...window.unreached].map((control) => control.outerHTML)")
    pytest.fail("Tab never leaves the Explorer.")


@pytest.mark.parametrize("theme", ["Light", pytest.param("Dark", marks=pytest.mark.matrix)])
def test_the_explorer(page, notebook, theme):
    page.set_viewport_size({"width": 1280, "height": 720})
    lab = notebook('px.Explorer(px.example("licm"), "mem2reg,licm", codegen=True)', "1")
    viewer, explorer = Viewer(page, as_opened=True), page.locator(".px-explorer")
    if theme == "Dark":
        lab.command("apputils:change-theme", theme="JupyterLab Dark")
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)
        expect(viewer.root).to_have_css("color", "rgb(230, 237, 243)")
    _load_axe(page)
    open_notes(page)
    violations = set(explorer.evaluate(_VIOLATIONS))
    page.keyboard.press("Escape")
    expect(page.locator(".px-all-notes")).to_have_count(0)
    assert _controls_that_tab_misses(page, explorer) == []
    press(page, "Whole run")
    viewer.at(0)
    viewer.first.locator(".px-added .px-t-value").first.click()
    violations |= {*explorer.evaluate(_VIOLATIONS), *_violations_in_each_view(viewer)}
    panel = page.locator(".px-open-panel")
    for button in page.locator(".px-panel-buttons button").all():
        button.click()
        expect(panel.locator("> *")).to_be_visible()
        violations |= {f"{button.text_content()}: {text}" for text in panel.evaluate(_VIOLATIONS)}
        button.click()
        expect(panel).to_be_hidden()
    assert not violations, "\n".join(sorted(violations))

    # The check can fail.
    explorer.evaluate("(root) => root.append(document.createElement('button'))")
    assert any(text.startswith("button-name") for text in explorer.evaluate(_VIOLATIONS))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_an_exported_page(page, tmp_path, scheme):
    px.run(px.example("licm"), "mem2reg,licm").to_html(tmp_path / "page.html")
    page.emulate_media(color_scheme=scheme)
    page.goto((tmp_path / "page.html").as_uri())
    _load_axe(page)
    Viewer(page, as_opened=True)
    violations = set(page.locator("html").evaluate(_VIOLATIONS))
    viewer = Viewer(page)
    violations |= {*page.locator("html").evaluate(_VIOLATIONS), *_violations_in_each_view(viewer)}
    assert not violations, "\n".join(sorted(violations))
