"""A project's overview in a real JupyterLab, and as a page."""

import re

from lab import Viewer, press
from overview_projects import MARKUP, write_build_folder
from playwright.sync_api import expect
from test_accessibility import _VIOLATIONS, _load_axe


class Overview:
    def __init__(self, page):
        self.page = page
        self.root = page.locator(".px-project")
        self.map = self.root.get_by_role("tree")
        self.rows = self.root.locator(".px-table-row")
        self.filter = self.root.get_by_label("Filter the tables")

    def tile(self, name):
        return self.map.get_by_role("treeitem", name=re.compile(f"^{name},"))

    def settled(self):
        expect(self.root).to_have_attribute("aria-busy", "false")

    def show(self, tab):
        self.root.get_by_role("tab", name=tab).click()
        self.settled()

    def zoom_in(self, name):
        self.tile(name).click(position={"x": 8, "y": 8})
        expect(self.root.locator("[aria-current=location]")).to_have_text(name)

    def tour(self):
        """Goes through every table, in a folder and sorted. Returns their texts and axe's finds."""
        self.show("Failed")
        expect(self.rows).to_contain_text([f'missing + *"{MARKUP}"'])
        _load_axe(self.page)
        violations = set(self.root.evaluate(_VIOLATIONS))
        self.zoom_in("core")
        texts = {}
        for tab, column in (
            ("Files", "file"),
            ("Passes", "runs"),
            ("Remarks", "message"),
            ("Functions", "function"),
        ):
            self.show(tab)
            self.filter.fill("loop-u" if tab == "Passes" else "FILL .c")
            self.root.get_by_role("button", name=column, exact=True).click()
            self.settled()
            texts[tab] = self.rows.locator(".px-cell:first-child").all_text_contents()
            violations |= set(self.root.evaluate(_VIOLATIONS))
        assert self.page.evaluate("window.hit") is None
        assert not violations, "\n".join(sorted(violations))
        return texts


def test_from_the_overview_to_a_trace_and_back_and_as_a_page(notebook, page, browser, tmp_path):
    page.set_viewport_size({"width": 1280, "height": 720})
    lab = notebook(f"explorer = px.Explorer('{write_build_folder(tmp_path)}')\nexplorer")
    overview = Overview(page)
    expect(overview.root.locator(".px-project-detail")).to_contain_text("4 files, 1 failed")
    expect(overview.root.get_by_role("button", name="Compile again")).to_be_visible()
    texts = overview.tour()
    assert (texts["Files"], texts["Functions"]) == (["core/fill.c"], ["fill", "report"])

    # A tile's area is its function's bytes.
    sizes = lab.python(
        "dict(explorer.project.functions[['function', 'code_bytes']].values.tolist())"
    )
    boxes = [overview.tile(name).bounding_box() for name in ("fill", "report")]
    large, small = (box["width"] * box["height"] for box in boxes)
    assert abs(large / small / (sizes["fill"] / sizes["report"]) - 1) < 0.03

    overview.map.focus()
    for key in ("Home", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    expect(overview.root.locator(".px-project-legend")).to_contain_text("report")
    page.keyboard.press("Enter")
    expect(overview.root).to_be_hidden()
    viewer = Viewer(page, as_opened=True)
    expect(viewer.root.locator(".px-about select")).to_have_value("report")
    expect(viewer.root).to_be_focused()

    press(page, "Project")
    expect(overview.map).to_be_focused()
    expect(overview.filter).to_have_value("FILL .c")
    expect(overview.root.locator("[aria-current=location]")).to_have_text("core")
    overview.show("Remarks")
    overview.rows.filter(has_text="vectorized loop").click()
    expect(viewer.title).to_contain_text("loop-vectorize")
    expect(viewer.root.locator(".px-line-notes")).to_contain_text("vectorized loop")

    # The page answers by itself, and gives what the kernel gave.
    lab.python("0", f"explorer.project.to_html('{tmp_path}/page.html')")
    with browser.new_context(offline=True, color_scheme="dark") as context:
        offline = context.new_page()
        offline.goto((tmp_path / "page.html").as_uri())
        assert Overview(offline).tour() == texts
