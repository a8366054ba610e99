"""The viewer's one table, on its own in a blank page."""

import random

import pytest
from playwright.sync_api import expect

from passexplorer.viewer import assets
from passexplorer.viewer.tables import make_table

KINDS = {"name": "name", "count": "number", "time": "duration", "why": "prose"}
LONG_NAME = "std::vector<app::Item, std::allocator<app::Item>>::_M_realloc_append"
# For each line of an element's text, the characters that are on it.
LINES_OF = """(element) => {
  const lines = new Map();
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    for (const [at, character] of [...walker.currentNode.data].entries()) {
      const range = new Range();
      range.setStart(walker.currentNode, at);
      range.setEnd(walker.currentNode, at + 1);
      const line = Math.round([...range.getClientRects()].at(-1).top / 18);
      lines.set(line, (lines.get(line) ?? "") + character);
    }
  }
  return [...lines.values()];
}"""


def table_of(rows):
    links = [{"tooltip": "Go", "step": count} for _, count, *_ in rows]
    table = make_table(rows, KINDS, links=links)
    for row in table["rows"]:
        row["key"] = row["cells"][0]
    return table


@pytest.fixture
def show(page):
    page.set_content('<div class="px-viewer" style="width: 330px"><div class="px-body">')
    page.add_style_tag(content=assets.styles())
    page.add_script_tag(
        content=assets.script("table.js")
        + """const shown = new DataTable();
        window.followed = [];
        document.querySelector(".px-body").append(shown.element);
        window.show = (table) => {
          shown.update(table, { label: "Rows", follow: ({ key }) => followed.push(key) });
          shown.fit();
        };"""
    )
    return lambda rows: page.evaluate("(table) => show(table)", table_of(rows))


def test_thousands_of_rows_sort_and_keep_their_place_and_their_keys(page, show):
    counts = random.Random(1).sample(range(100_000), 5000)
    rows = [(f"f{count}", count, count / 1e6, "it was asked for by name") for count in counts]
    show(rows)
    table, links = page.get_by_role("table"), page.locator(".px-row-link")
    assert links.count() < 100
    head = page.get_by_role("columnheader", name="count")
    head.get_by_role("button").press("Enter")
    expect(head).to_have_attribute("aria-sort", "descending")
    expect(links.first).to_have_text(f"f{max(counts)}")
    page.keyboard.press("Enter")
    expect(head).to_have_attribute("aria-sort", "ascending")

    names = [f"f{count}" for count in sorted(counts)]
    links.first.focus()
    for key in ("End", "PageUp", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    assert page.evaluate("followed") == [names[-12]]
    link = page.get_by_role("button", name=names[-12], exact=True)
    expect(link).to_be_in_viewport()
    place = link.bounding_box()
    show([("newcomer", -1, 0.0, "it came later, and sorts first"), *rows])
    expect(link).to_be_focused()
    assert link.bounding_box() == place
    assert table.evaluate("(table) => table.scrollWidth <= table.clientWidth")


def test_a_name_breaks_only_at_its_separators_or_is_elided(page, show):
    show([(LONG_NAME, 1, 0.5, "short"), ("long" * 40, 2, 0.5, "<b>text</b> stays text")])
    first, second = page.locator(".px-row-link").all()
    lines = first.evaluate(LINES_OF)
    assert "".join(lines) == LONG_NAME
    assert len(lines) > 1
    assert all(line.rstrip().endswith(("::", "<", ",", "_")) for line in lines[:-1])
    assert second.bounding_box()["height"] < 20
    expect(second.locator(".px-piece")).to_have_attribute("title", "long" * 40)
    expect(page.get_by_role("table")).to_contain_text("<b>text</b> stays text")
