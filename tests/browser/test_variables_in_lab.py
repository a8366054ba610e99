"""Variables in the viewer: a click in the source, the Variables view, and what a diff says."""

import lab
import oracles
from playwright.sync_api import expect

import passexplorer as px

_MIDDLE_OF_WORD = """([line, word, nth]) => {
  const rows = [...document.querySelectorAll(".px-source-text .px-text")];
  const row = rows.find((candidate) => candidate.textContent.includes(line));
  let offset = [...row.textContent.matchAll(new RegExp(`\\\\b${word}\\\\b`, "g"))][nth].index;
  const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  while (offset >= walker.nextNode().length) offset -= walker.currentNode.length;
  const letter = new Range();
  letter.setStart(walker.currentNode, offset);
  letter.setEnd(walker.currentNode, offset + 1);
  row.scrollIntoView({ block: "nearest" });
  const { x, y, width, height } = letter.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}"""


def click_word(page, line, word, nth=0):
    """Clicks a word in the source's line that has some text."""
    expect(page.locator(".px-source-text .px-has-code").first).to_be_visible()
    page.mouse.click(*page.evaluate(_MIDDLE_OF_WORD, [line, word, nth]))


def follow_row(viewer, text):
    """Presses Enter on the link of the table's row that has some text."""
    viewer.root.locator(".px-table-row", has_text=text).get_by_role("button").first.press("Enter")


def test_a_variable_is_followed_from_the_source_to_its_registers(page, notebook):
    source = str(oracles.CASES / "variables.c")
    notebook(f"import passexplorer as px\npx.Explorer({source!r}, codegen=True)")
    viewer = lab.Viewer(page)
    legend, losses = viewer.root.locator(".px-legend"), viewer.root.locator(".px-losses")
    viewer.select(9)
    viewer.show("Source", "IR")
    click_word(page, "for (int i", "i", 1)
    expect(legend).to_contain_text("i lives in 0, %i.0, %inc")
    expect(viewer.second.locator(".px-definition")).to_have_text(["%i.0", "%inc"])
    click_word(page, "for (int i", "for")
    expect(viewer.second.locator(".px-use")).to_have_count(0)

    viewer.show("Variables", "Diff")
    expect(viewer.first).to_contain_text("At the end: 2 lost and 2 partly lost, of 8")
    viewer.select(10)
    expect(losses).to_have_text("Losespeek")
    losses.get_by_role("button", name="peek").click()
    expect(legend).to_contain_text("peek has no location here")
    expect(viewer.second.locator(".px-removed .px-use")).to_have_text(["%4"])
    expect(viewer.first.locator(".px-table-row").last).to_contain_text("lost")

    viewer.first.get_by_role("button", name="All variables").click()
    follow_row(viewer, "total")
    # This step changes nothing in a run that has only line tables.
    follow_row(viewer, "livedebugvalues")
    expect(losses).to_contain_text("Partly losestotal on line 10")
    viewer.show(second="IR")
    expect(
        viewer.second.locator(".px-line", has_text="ADD32rr").locator(".px-use").first
    ).to_have_text("$r15d")


def test_a_page_tells_shadowed_variables_apart(page, tmp_path):
    command = [oracles.tool("rustc"), "-O", "-g", "--crate-type=lib", "shadows.rs"]
    program = px.record(command, cwd=oracles.CASES).program
    px.run(program, "sroa,instcombine").to_html(tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    viewer = lab.Viewer(page)
    viewer.select(0)
    viewer.show("Source", "Variables")
    legend = viewer.root.locator(".px-legend")
    click_word(page, "let x = x", "x", 0)
    expect(legend).to_contain_text("x lives in %x1")
    click_word(page, "let x = x", "x", 1)
    expect(legend.locator(".px-value")).to_have_text("x lives in %x")
    expect(viewer.second).to_contain_text("x at the end: available")
    viewer.show(second="Diff")
    viewer.select(1)
    expect(viewer.root.locator(".px-losses")).to_have_text("LosesxLeaves no code forline 8")
