"""Stepping, the views and the linked selection, in a real JupyterLab."""

import json
import re

import pytest
from lab import HOSTILE_SOURCE, IS_IDLE, VIEWS, Viewer, assert_all_is_text
from playwright.sync_api import expect

from passexplorer.viewer import assets

LICM = 'ex = px.Explorer(px.example("licm"), "mem2reg,loop-rotate,licm"); ex'


def test_stepping_by_key_ranges_filters_and_switching_off(page, notebook):
    lab = notebook(LICM, "px.Viewer(ex.trace)")
    viewer, other = Viewer(page), Viewer(page, 1)
    expect(viewer.root.locator(".px-step")).to_have_count(6)
    expect(viewer.row(13)).to_contain_text("+5−3")  # noqa: RUF001
    viewer.select(0)
    for key, number in [
        ("ArrowDown", 3),
        ("ArrowRight", 6),
        ("End", 13),
        ("ArrowUp", 10),
        ("Home", 0),
    ]:
        page.keyboard.press(key)
        viewer.at(number)
    for _ in range(2):
        page.keyboard.press("Shift+ArrowDown")
    expect(viewer.title).to_have_text("Steps 0 to 6")
    net = lab.python("len(px.diff(ex.trace[0].before, ex.trace[6].after).added)")
    expect(viewer.first.locator(".px-added")).to_have_count(net)
    other.at(0)
    assert page.evaluate("window.jupyterapp.shell.currentWidget.content.widgets.length") == 2

    viewer.root.get_by_label("Function").select_option("promote")
    viewer.at(7)
    viewer.root.get_by_label(re.compile("Idle")).check()
    expect(viewer.root.locator(".px-step")).to_have_count(7)
    viewer.root.get_by_label("Pass", exact=True).select_option("loop-rotate")
    viewer.at(10)
    lab.expect("[ex.step, ex.function]", [10, "promote"])
    viewer.row(10).click()
    page.keyboard.press("x")
    expect(viewer.row(10)).to_contain_text("skipped")
    lab.expect("[ex.skip, 'sum.promoted' in ex.trace.final.module]", [[10], False])
    viewer.root.get_by_role("button", name="Switch on").click()
    expect(viewer.row(10)).not_to_contain_text("skipped")
    viewer.root.get_by_role("button", name="Copy Python").click()
    expect(viewer.root.locator(".px-tray")).to_contain_text("px.example('licm')")

    other.root.get_by_role("slider").click()
    other.at(6)


def test_the_diff_shows_moves_and_what_changed_within_a_line(page, notebook):
    notebook(LICM)
    viewer = Viewer(page)
    viewer.select(6)
    expect(viewer.first.locator(".px-moved")).to_contain_text(["moved here", "moved away"])
    lines = viewer.first.locator(".px-line")
    count = lines.count()
    viewer.first.locator(".px-fold button").last.click()
    assert lines.count() > count
    viewer.select(13)
    expect(viewer.first.locator("mark")).to_have_text(["%6", "%8"])
    viewer.first.get_by_label("Split").check()
    expect(viewer.first.locator(".px-split:has(mark)").locator("mark")).to_have_text(["%6", "%8"])
    expect(viewer.first.locator(".px-split:has(mark)")).to_have_count(1)
    viewer.first.get_by_label("Metadata").check()
    expect(viewer.first).to_contain_text("!dbg")


def test_selection_is_linked_and_the_selected_block_stays_put(page, notebook):
    notebook(LICM)
    viewer = Viewer(page)
    viewer.show(first="IR")
    viewer.second.get_by_label("Names only").check()
    expect(viewer.node("for.body")).not_to_contain_text("mul")
    viewer.node("for.body").click()
    expect(viewer.first.locator("[data-role=chosen]").first).to_contain_text("for.body:")
    expect(viewer.node("for.inc")).to_have_attribute("data-role", "dominated")
    expect(viewer.node("for.cond")).to_have_attribute("data-role", "frontier")
    expect(viewer.root.locator(".px-legend")).to_contain_text("frontier: for.cond")

    def middle():
        box = viewer.node("for.body").bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    start = middle()
    page.keyboard.press("ArrowDown")
    viewer.at(3)
    assert middle() == pytest.approx(start, abs=2)
    expect(viewer.node("for.cond")).to_have_attribute("data-change", "deleted")
    expect(viewer.node("for.body.lr.ph")).to_have_attribute("data-change", "new")
    viewer.show(second="Dominator tree")
    expect(viewer.node("for.body")).to_have_attribute("data-role", "chosen")
    viewer.row(3).click()
    page.keyboard.press("]")
    expect(viewer.node("for.inc")).to_have_attribute("data-role", "chosen")

    viewer.show(second="Source")
    viewer.first.locator(".px-t-value", has_text="%mul").last.click()
    expect(viewer.first.locator(".px-use")).to_have_count(2)
    expect(viewer.first.locator(".px-definition").locator("..")).to_contain_text("= mul nsw")
    expect(viewer.second.locator(".px-sourced")).to_contain_text("x * y")
    page.keyboard.press("Escape")
    expect(viewer.first.locator(".px-use, .px-sourced")).to_have_count(0)
    viewer.second.locator(".px-line", has_text="x * y").locator(".px-gutter").click()
    expect(viewer.first.locator(".px-sourced", has_text="= mul nsw")).to_have_count(1)


def test_pictures_pan_zoom_fit_and_save(page, notebook):
    lab = notebook(LICM)
    viewer = Viewer(page)
    entry = viewer.node("entry")
    viewer.second.get_by_role("button", name="Fit").click()
    fitted = entry.bounding_box()
    page.mouse.move(fitted["x"], fitted["y"] + 100)
    page.mouse.down()
    page.mouse.move(fitted["x"] + 50, fitted["y"] + 100, steps=5)
    page.mouse.up()
    assert entry.bounding_box()["x"] == pytest.approx(fitted["x"] + 50, abs=2)
    page.keyboard.press("+")
    assert entry.bounding_box()["width"] == pytest.approx(fitted["width"] * 1.25, rel=0.01)
    page.keyboard.press("0")
    assert entry.bounding_box() == pytest.approx(fitted)
    for form in ("dot", "svg"):
        with page.expect_download() as download:
            viewer.second.get_by_role("button", name=form.upper()).click()
        assert download.value.path().read_text() == lab.python(f"ex.trace[0].diff().cfg().{form}")


def test_remarks_output_analyses_and_timings(page, notebook):
    notebook('px.Explorer(px.example("vec"), "mem2reg,loop-vectorize,print<loops>,dot-dom")')
    viewer = Viewer(page)
    viewer.show("Remarks", "Output")
    viewer.select(1)
    expect(viewer.first).to_contain_text("vectorized loop")
    viewer.select(2)
    expect(viewer.second).to_contain_text("Loop at depth 1")
    viewer.select(3)
    expect(viewer.second.get_by_alt_text("Dominator tree for 'add'")).to_be_visible()
    viewer.show("Analysis", "Timings")
    viewer.first.get_by_label("Printer").select_option("ir2vec")
    expect(viewer.first.locator(".px-failure")).to_contain_text("vocabulary")
    viewer.first.get_by_label("Printer").select_option("scalar-evolution")
    expect(viewer.first).to_contain_text("backedge-taken count")
    viewer.second.get_by_role("button", name="name", exact=True).click()
    names = viewer.second.locator(".px-table-row .px-cell:first-child").all_text_contents()
    assert names == sorted(names)
    assert {"loop-vectorize", "domtree"} < set(names)


def test_hostile_names_are_text_everywhere(page, notebook):
    pipeline = "mem2reg,inline,print,dot-cfg"
    notebook(f"ex = px.Explorer(px.from_source({HOSTILE_SOURCE!r}), {pipeline!r}); ex")
    assert_all_is_text(Viewer(page), VIEWS)


def test_only_what_is_in_view_crosses_at_80000_steps(page, notebook):
    sizes = []
    page.on(
        "websocket", lambda socket: socket.on("framereceived", lambda data: sizes.append(len(data)))
    )
    ir = "''.join(f'define void @f{n}() {{ ret void }}' for n in range(100))"
    notebook(f'px.Viewer(px.run(px.from_source({ir}), ",".join(["dce"] * 800)))')
    viewer = Viewer(page)
    viewer.root.get_by_label("Idle (80,000)").check()
    expect(viewer.root.locator(".px-group").first).to_contain_text("800 steps")
    viewer.root.get_by_label("Fold").uncheck()
    # A new list scrolls to the selected step.
    viewer.settled()
    expect(viewer.row(0)).to_be_visible()
    viewer.root.get_by_role("tree").evaluate("list => list.scrollTo(0, list.scrollHeight)")
    viewer.select(79_999)
    assert viewer.root.locator(".px-step").count() <= 80
    own_code = len(assets.script("widget.js")) + len(assets.styles())
    assert sum(sizes) - own_code < 250_000


def test_static_output_is_not_typeset_as_mathematics(page, notebook):
    program = r'px.from_source("define void @\"a$b$c\"() {\n%x = alloca i8\nret void }")'
    notebook(
        f'program = {program}; trace = px.run(program, "dce")',
        *("program", "trace", "trace[0]", "trace.final", "trace[0].diff()", "trace.final.cfg()"),
        "px.compare(trace, px.run(program, []))",
        "from IPython.display import HTML; HTML('$x$')",
    )
    outputs = page.locator(".jp-RenderedHTML")
    expect(outputs.nth(7).locator("mjx-container")).to_be_attached()
    expect(outputs.filter(has_text="a$b$c")).to_have_count(7)
    expect(page.locator("mjx-container")).to_have_count(1)


def test_static_output_survives_an_untrusted_notebook_and_view_passes_draw(page, notebook):
    lab = notebook(
        'trace = px.run(px.example("ssa"), "mem2reg,view-cfg")',
        *("trace", "trace[0]", "trace[0].diff()", "trace[0].diff().cfg()"),
    )
    expect(page.locator(".jp-OutputArea img")).to_have_count(2)
    lab.command("docmanager:save")
    saved = json.loads(lab.path.read_text())
    saved["metadata"]["edited"] = "elsewhere, so that its signature fails"
    lab.path.with_name("untrusted.ipynb").write_text(json.dumps(saved))
    lab.command("docmanager:open", path="untrusted.ipynb")
    page.wait_for_function("window.jupyterapp.shell.currentWidget.title.label == 'untrusted.ipynb'")
    reopened = page.locator(f"[id='{page.evaluate('window.jupyterapp.shell.currentWidget.id')}']")
    expect(reopened.get_by_alt_text("CFG for 'collatz' function").first).to_be_visible()
    cell = "window.jupyterapp.shell.currentWidget.content.model.cells.get(2)"
    assert page.evaluate(f"{cell}.trusted") is False
    expect(reopened.get_by_text("= phi").first).to_have_css(
        "background-color", "rgba(58, 251, 90, 0.17)"
    )
    expect(reopened.locator("table")).to_contain_text("mem2reg")
    # ipywidgets' manager throws if a notebook is closed before its kernel has started.
    page.wait_for_function(IS_IDLE)
