"""The inside of instruction selection, in the Explorer and in an exported page."""

from lab import Viewer
from oracles import CASES, tool
from playwright.sync_api import expect

import passexplorer as px

COMMAND = f"{tool('clang-22')} -O2 -g -c {CASES / 'dags.c'}"


def test_stepping_down_to_a_single_combine(notebook, page):
    book = notebook(
        f"trace = px.record({COMMAND!r}, codegen=True, functions='tenth')\n"
        "number = next(step.number for step in trace if step.name == 'x86-isel')\n"
        "e = px.Explorer(trace); e.step = number; e"
    )
    viewer = Viewer(page)
    number = book.python("number")
    second_view = viewer.root.get_by_label("second view", exact=True)
    viewer.select(number)
    page.keyboard.press("Enter")
    expect(viewer.title).to_have_text("build on bb.0.entry")
    expect(second_view).to_have_value("dag")
    expect(viewer.second.locator(".px-edge-legend")).to_have_text("datachainglue")

    page.keyboard.press("ArrowDown")
    dividing = viewer.second.locator(".node[data-change=deleted]", has_text="udiv")
    dividing.dispatch_event("click")
    expect(dividing).to_have_attribute("data-role", "chosen")
    expect(viewer.first.locator(".px-clicked")).to_contain_text("udiv")
    expect(viewer.root.locator(".px-legend")).to_contain_text("source line 6")
    viewer.first.locator(".px-added", has_text="= mul").locator(".px-t-defined").click()
    expect(viewer.second.locator("[data-role=chosen]")).to_contain_text("= mul (new)")

    viewer.row(1).click()
    page.keyboard.press("Enter")
    bar = viewer.root.locator(".px-inside")
    expect(bar).to_contain_text("step 1, combine on bb.0.entry")
    expect(viewer.title).to_contain_text("visitUDIV")
    expect(viewer.second.locator(".node[data-change=new]", has_text="umul_lohi")).to_have_count(1)
    viewer.show(first="Edits")
    expect(viewer.first).to_contain_text("TargetLowering::BuildUDIV")
    viewer.row(0).click()
    page.keyboard.press("Escape")
    expect(viewer.title).to_have_text("combine on bb.0.entry")
    page.keyboard.press("Escape")
    viewer.at(number)
    expect(bar).to_be_hidden()
    expect(second_view).to_have_value("cfg")


def test_a_page_has_every_blocks_dag(page, tmp_path):
    trace = px.record(COMMAND, codegen=True, functions="sum")
    inside = next(step for step in trace if step.name == "x86-isel").inside()
    inside.to_html(tmp_path / "dags.html")
    page.goto((tmp_path / "dags.html").as_uri())
    viewer = Viewer(page, as_opened=True)
    expect(viewer.second.locator(".node", has_text="= RET")).to_have_count(1)
    viewer.first.locator(".px-line", has_text="bb.3.for.body:").click()
    multiplying = viewer.second.locator(".node", has_text="= IMUL32rr")
    multiplying.dispatch_event("click")
    expect(multiplying).to_have_attribute("data-role", "chosen")

    viewer.whole_run.click()
    selecting = inside.steps.query("name == 'select' and unit == 'bb.3.for.body'").index[0]
    viewer.select(selecting)
    expect(multiplying).to_have_attribute("data-change", "changed")
    viewer.second.get_by_role("checkbox", name="Changes").uncheck()
    expect(multiplying).to_have_attribute("data-change", "")
