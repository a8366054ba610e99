"""Keys, saving and answers, as someone meets them who has read no manual."""

from lab import Viewer, ask, press
from playwright.sync_api import expect

SOURCE = """\
int sum_squares(int n) {
  int total = 0;
  for (int i = 0; i < n; i++)
    total += i * i;
  return total;
}
"""


def test_the_focus_stays_and_the_source_comes_back(page, notebook, tmp_path):
    (path := tmp_path / "f.c").write_text(SOURCE)
    page.set_viewport_size({"width": 1280, "height": 720})
    notebook(f"px.Explorer('{path}')", has_files=True)
    viewer = Viewer(page, as_opened=True)
    whole_run = viewer.root.get_by_role("button", name="Whole run")
    expect(viewer.root.locator(".px-list-caption")).to_contain_text("in all functions")

    # A rule of CSS hides the button that was clicked.
    viewer.root.locator(".px-key-step", has_text="with a formula").click()
    expect(viewer.title).to_contain_text("indvars")
    expect(viewer.root).to_be_focused()
    viewer.settled()
    page.keyboard.press("r")
    expect(whole_run).to_have_attribute("aria-pressed", "true")
    expect(viewer.root.locator(".px-list-caption")).to_contain_text("in this function")

    # Nothing in the Explorer changes when this one goes.
    viewer.root.get_by_role("button", name="Copy shell").focus()
    style = page.add_style_tag(content=".px-viewer .px-for-run { display: none }")
    expect(viewer.root).to_be_focused()
    style.evaluate("style => style.remove()")

    press(page, "Ask")
    ask(page, "Try changes")
    expect(page.locator(".px-answer")).to_contain_text("This looks only for loops")
    press(page, "Ask")
    expect(page.locator(".px-questions")).to_have_count(0)
    whole_run.click()
    whole_run.click()
    editor = viewer.first.locator(".px-source-editor textarea")
    editor.press("Control+End")
    editor.press_sequentially("// mine")
    editor.press("Control+s")
    notes = viewer.first.locator(".px-line-notes")
    expect(notes).to_contain_text("saves only the notebook")
    viewer.first.get_by_role("button", name="Save").click()
    expect(notes).not_to_contain_text("saves only the notebook")
    assert path.read_text() == f"{SOURCE}// mine"
