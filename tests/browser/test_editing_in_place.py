"""The Source view as an editor, in a real JupyterLab: it loses nothing, and links no wrong line."""

import re

from lab import Viewer, expect_one, press
from playwright.sync_api import expect
from waiting import wait_until

SOURCE = """\
static int square(int x) { return x * x; }
int scale(int *a, int n, int k) {
  int unused = k + 1;
  for (int i = 0; i < n; i++)
    a[i] = a[i] * square(k) + 7; // a comment that is long enough to wrap twice in a narrow pane
  return n;
}
""" + "".join(f"// padding {number}\n" for number in range(160))
_POSITION = "area => [area.selectionStart, area.closest('.px-source-editor').scrollTop]"
# With no height of its own, a text area tells how tall its wrapped text is.
_HEIGHTS = """area => {
  area.style.height = "0";
  const heights = [area.scrollHeight, area.previousSibling.offsetHeight];
  area.style.height = "";
  return heights;
}"""


def line_with(editor, text):
    return editor.locator(".px-line", has_text=text)


def test_typing_is_linked_marked_and_kept(notebook, page, tmp_path):
    (path := tmp_path / "k.c").write_text(SOURCE)
    lab = notebook(f"ex = px.Explorer('{path}'); ex")
    viewer = Viewer(page, as_opened=True)
    viewer.show("Source", "IR")
    editor = viewer.first.locator(".px-source-editor")
    area = editor.locator("textarea")
    notes = viewer.first.locator(".px-line-notes")
    keys = page.keyboard

    # The margin, and links both ways.
    expect(line_with(editor, "for (").locator(".px-mark-of-passed")).to_be_visible()
    expect(line_with(editor, "unused")).to_have_class(re.compile("px-lost-code"))
    assert len(set(area.evaluate(_HEIGHTS))) == 1
    area.press("Control+Home")
    keys.press("F8")
    expect(notes.locator(".px-line-note").first).to_be_visible()
    viewer.second.locator(".px-line", has_text="store").first.click()
    expect_one(editor.locator(".px-sourced"), "square(k)")
    line_with(editor, "for (").locator(".px-gutter").click()
    expect(viewer.second.locator(".px-sourced", has_text="icmp").first).to_be_visible()
    expect(notes.get_by_text("vectorized loop")).to_have_count(1)

    # An edit that does not compile moves the lines, and the links move with them.
    area.press("Control+Home")
    keys.type("#warning mind\nint broken = missing;\n")
    expect(editor.locator(".px-mistaken .px-gutter")).to_have_text("2")
    expect(notes).to_contain_text("undeclared identifier 'missing'")
    expect(line_with(editor, "#warning").locator(".px-mark-of-warning")).to_be_visible()
    expect(line_with(editor, "for (").locator(".px-mark-of-passed")).to_be_visible()
    viewer.second.locator(".px-line", has_text="store").first.click()
    expect_one(editor.locator(".px-sourced"), "square(k)")

    # The text, the caret, the scroll and undo outlast a run, another view, a mode and a panel.
    area.press("Control+Home")
    keys.press("ArrowDown")
    keys.press("End")
    for _ in "missing;":
        keys.press("Backspace")
    keys.type("1;")
    expect(page.locator(".px-earlier-run, .px-problem")).to_have_count(0)
    keys.type(" // kept")
    typed = "#warning mind\nint broken = 1; // kept\n" + SOURCE
    expect(area).to_have_value(typed)
    keys.press("Shift+Enter")
    lab.expect("ex.trace.recording.data.source", typed)
    viewer.settled()
    editor.evaluate("box => { box.scrollTop = 300 }")
    expect(line_with(editor, "padding 45").locator(".px-gutter")).to_have_count(1)
    position = area.evaluate(_POSITION)
    viewer.show("CFG")
    viewer.whole_run.click()
    viewer.whole_run.click()
    viewer.show("Source", "Source")
    press(page, "Knobs")
    expect(viewer.first).to_be_hidden()
    press(page, "Knobs")
    expect(viewer.second.locator("textarea")).to_have_value(typed)
    expect(viewer.first).to_be_visible()
    page.wait_for_function(
        f"([area, at]) => `${{({_POSITION})(area)}}` === `${{at}}`",
        arg=[area.element_handle(), position],
    )
    area.press("Control+z")
    expect(viewer.second.locator("textarea")).not_to_have_value(re.compile("kept"))
    keys.press("Control+Shift+z")
    expect(area).to_have_value(typed)
    keys.press("Shift+Enter")

    # What is typed while the kernel is busy stays with its program, though another is opened.
    flag = tmp_path / "go on"
    page.evaluate(
        "code => { window.jupyterapp.shell.currentWidget.sessionContext.session.kernel"
        ".requestExecute({ code }) }",
        "import os, time\nwith ex._session.drawing():\n"
        f"  open({str(tmp_path / 'busy')!r}, 'w').close()\n"
        f"  while not os.path.exists({str(flag)!r}): time.sleep(0.02)\n"
        "  ex.program = px.example('ssa')",
    )
    wait_until((tmp_path / "busy").exists, "the kernel to be busy")
    keys.type(" one")
    keys.press("Shift+Enter")
    keys.type(" two")
    flag.touch()
    keys.press("Shift+Enter")
    typed = typed.replace("kept", "kept one two")
    lab.expect("[ex.trace.recording.data.source, ex.program.name]", [typed, str(path)])
    expect(area).to_have_value(typed)

    assert len(set(area.evaluate(_HEIGHTS))) == 1

    # Save is in the pane while there is something to save.
    save = viewer.first.get_by_role("button", name="Save", exact=True)
    save.click()
    expect(save).to_be_hidden()
    assert path.read_text() == typed

    # A remark leads to its step.
    line_with(editor, "for (").locator(".px-gutter").click()
    notes.get_by_role("button", name="loop-vectorize").click()
    expect(viewer.title).to_contain_text("loop-vectorize")
