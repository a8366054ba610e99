"""No key that is pressed in a widget reaches the notebook."""

import json
import re
import string

from lab import Viewer, press
from playwright.sync_api import expect

# The cells, without the widget's still picture, which follows the selection.
_CELLS = """JSON.stringify(window.jupyterapp.shell.currentWidget.model.toJSON().cells,
  (key, value) => (key === "text/html" ? "" : value))"""
# Each of JupyterLab's shortcuts, on each part that can have the focus. Gives the commands that ran.
_EVERY_SHORTCUT_EVERYWHERE = """async (box, selector) => {
  const { commands } = window.jupyterapp;
  const codes = { Enter: 13, Tab: 9, Escape: 27, Space: 32, Backspace: 8, Delete: 46, Home: 36,
    End: 35, ArrowUp: 38, ArrowDown: 40, ArrowLeft: 37, ArrowRight: 39, "-": 189, ",": 188,
    "[": 219, "]": 221, "/": 191 };
  const ran = new Set(), execute = commands.execute;
  commands.execute = async (name) => void ran.add(name);
  const parts = [box, ...box.querySelectorAll(selector)];
  let tried = 0;
  for (const part of parts) {
    part.focus();
    if (document.activeElement !== part) continue;
    tried++;
    // The widget's own handlers would change it, and the keys that it takes are pressed for real.
    for (const { keys } of commands.keyBindings) {
      for (const stroke of keys) {
        const name = stroke.split(" ").at(-1), has = (word) => stroke.includes(`${word} `);
        part.dispatchEvent(new KeyboardEvent("keydown", {
          key: /^[SBC]$/.test(name) ? name : "Unidentified", bubbles: true, cancelable: true,
          keyCode: codes[name] ?? (name.length === 1 ? name.charCodeAt(0) : 0),
          ctrlKey: has("Ctrl"), shiftKey: has("Shift"), altKey: has("Alt") }));
      }
    }
  }
  await new Promise((done) => setTimeout(done, 50));
  commands.execute = execute;
  return [tried, [...ran]];
}"""
# JupyterLab ignores a save while another is under way. One ends when its command does, which is
# after the file is written: the command then makes a checkpoint.
_NOTE_THE_NEXT_SAVE = """() => {
  window.hasSaved = false;
  const { commandExecuted } = window.jupyterapp.commands;
  commandExecuted.connect(function note(_, { id, result }) {
    if (id !== "docmanager:save") return;
    commandExecuted.disconnect(note);
    result.then(() => { window.hasSaved = true; });
  });
}"""
# The others would switch a step off, or take away the views that are clicked.
_LETTERS = re.sub("[rvx]", "", string.ascii_lowercase)
_FOCUSABLE = "button, input, select, textarea, [tabindex]"
_THE_APPLICATIONS = {
    *("docmanager:save", "docmanager:save-as", "application:toggle-left-area"),
    "apputils:activate-command-palette",
}


def test_no_shortcut_fires_from_any_part(page, notebook):
    notebook(
        'px.Explorer(px.example("licm"), "mem2reg,licm")',
        *("px.Picker()", "px.Knobs()", 'px.Viewer(px.run(px.example("ssa"), "mem2reg"))'),
    )
    Viewer(page, 1)
    boxes = page.locator(".px-explorer")
    # The same keys do fire from a cell, so the search can find something.
    _, ran = page.locator(".jp-Cell").first.evaluate(_EVERY_SHORTCUT_EVERYWHERE, "nothing")
    assert "notebook:delete-cell" in ran
    results = []
    buttons, panel = (
        boxes.first.locator(".px-panel-buttons button"),
        page.locator(".px-open-panel > *"),
    )
    expect(buttons).to_have_count(7)
    for button in buttons.all():
        button.click()
        expect(button).to_have_class(re.compile("mod-active"))
        expect(panel).to_have_count(1)
        results.append(boxes.first.evaluate(_EVERY_SHORTCUT_EVERYWHERE, _FOCUSABLE))
        # Left open, it would pass for the next panel until the kernel had answered.
        button.click()
        expect(panel).to_have_count(0)
    for box in (boxes.nth(1), boxes.nth(2), Viewer(page, 1).root):
        results.append(box.evaluate(_EVERY_SHORTCUT_EVERYWHERE, _FOCUSABLE))
    tried, ran = (
        sum(count for count, _ in results),
        {name for _, names in results for name in names},
    )
    assert tried > 300
    assert {"docmanager:save"} <= ran <= _THE_APPLICATIONS


def test_real_keys_leave_the_notebook_as_it_is_and_ctrl_s_saves(page, notebook):
    lab = notebook('ex = px.Explorer(px.example("licm"), "mem2reg,loop-rotate,licm"); ex', "1", "2")
    viewer = Viewer(page)
    expect(page.locator(".jp-OutputArea-output").last).to_have_text("2")
    # A cell gets its number after its output.
    page.wait_for_function(f"JSON.parse({_CELLS})[2].execution_count")
    before = page.evaluate(_CELLS)
    # Beside a panel, there is room for the first pane only.
    menu = viewer.root.get_by_label("first view")
    ways_in = [
        lambda: viewer.second.locator(".px-picture").click(),
        lambda: viewer.first.locator(".px-line").first.click(),
        lambda: page.locator(".px-status").click(),
        lambda: press(page, "Knobs"),
        lambda: viewer.root.get_by_label("Function").focus(),
        lambda: (press(page, "Copy Python"), press(page, "Close")),
        menu.focus,
    ]
    for way_in in ways_in:
        way_in()
        page.keyboard.type("dd00ii" + _LETTERS + "123MZ")
        for key in ("Control+Shift+Minus", "Control+Shift+ArrowDown", "Control+a"):
            page.keyboard.press(key)
        assert page.evaluate("document.activeElement.closest('.px-explorer') !== null")
    page.keyboard.type("x")
    assert page.evaluate(_CELLS) == before
    expect(page.locator(".jp-Dialog")).to_have_count(0)

    for part in (menu, page.locator(".px-pipeline input")):
        part.focus()
        written_before = lab.path.stat().st_mtime_ns
        page.evaluate(_NOTE_THE_NEXT_SAVE)
        page.keyboard.press("Control+s")
        page.wait_for_function("window.hasSaved")
        assert lab.path.stat().st_mtime_ns > written_before
        assert json.loads(lab.path.read_text())["cells"][2]["outputs"]
        expect(part).to_be_focused()


def test_shift_enter_goes_on_to_the_next_cell_and_runs_nothing(page, notebook):
    lab = notebook('px.Explorer(px.example("licm"), "mem2reg,licm")', "px.Picker()")
    viewer = Viewer(page)
    expect(page.locator(".px-pipeline input")).to_have_count(2)
    state = """() => {
      const notebook = window.jupyterapp.shell.currentWidget.content;
      return [notebook.activeCellIndex, notebook.widgets.map((cell) => cell.model.executionCount)];
    }"""
    lab.python("None")
    viewer.select(0)
    page.keyboard.press("Shift+Enter")
    expect(page.locator(".jp-Cell").nth(1)).to_be_focused()
    assert page.evaluate(state) == [1, [1, 2]]
    expect(viewer.root.locator(".px-inside")).to_be_hidden()
    viewer.at(0)

    # From the last cell it adds one, as Jupyter does. What was typed is not lost.
    field = page.locator(".px-pipeline input").last
    field.fill("sroa,gvn")
    field.press("Shift+Enter")
    expect(page.locator(".jp-Cell")).to_have_count(3)
    assert page.evaluate(state) == [2, [1, 2, None]]
    expect(page.locator(".px-chosen option")).to_have_text([re.compile("sroa"), re.compile("gvn")])


def test_after_a_menu_the_keys_step_and_ctrl_z_undoes(page, notebook):
    notebook('px.Explorer(px.example("licm"), "mem2reg,loop-rotate,licm")')
    viewer = Viewer(page)
    menu = viewer.root.get_by_label("second view")
    menu.dispatch_event("pointerdown")
    menu.select_option(label="IR")
    page.keyboard.press("ArrowDown")
    viewer.at(3)
    page.keyboard.press("x")
    expect(viewer.row(3)).to_contain_text("skipped")
    page.keyboard.press("Control+z")
    expect(viewer.row(3)).not_to_contain_text("skipped")
    page.keyboard.press("Control+Shift+Z")
    expect(page.locator(".px-hint", has_text="1 step switched off")).to_be_visible()
