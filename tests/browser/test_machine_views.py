"""The Schedule, Registers and Edits views of machine code, and their links to the source."""

import re

from lab import Viewer, press
from oracles import CASES
from playwright.sync_api import expect

import passexplorer as px


def test_a_schedule_a_spill_and_a_machine_edit_lead_to_their_source(page, notebook):
    page.set_viewport_size({"width": 1280, "height": 720})
    source = (CASES / "crowded.c").read_text()
    program = f"px.from_source({source!r}, 'c', args=['--target=x86_64-linux-gnu'])"
    lab = notebook(f"ex = px.Explorer({program}, codegen=True); ex")
    viewer = Viewer(page, as_opened=True)
    viewer.show("Source", "Schedule")
    pane, selected_line = viewer.second, viewer.first.locator(".px-sourced")
    expect(pane.locator(".px-note")).to_contain_text("machine-scheduler. The critical path is")
    expect(pane.locator(".px-edge-legend")).to_contain_text("critical path")

    pane.get_by_label("Region", exact=True).select_option("2")
    viewer.settled()
    pane.get_by_role("button", name="Fit").click()
    pane.locator(".node", has_text="IMUL32").first.click()
    expect(selected_line).to_contain_text("int rare")
    pane.get_by_label("Order", exact=True).check()
    expect(pane.locator(".px-clicked")).to_contain_text("IMUL32")
    expect(pane.locator(".px-order-heading")).to_have_text("wasnowlatencydepth")
    expect(pane.locator(".px-critical").first).to_be_visible()

    # An instruction that is selected in another view brings up its region.
    viewer.show(first="Registers")
    viewer.first.get_by_label("Before allocation").check()
    expect(viewer.first).to_contain_text(re.compile(r"Pressure peaks at \d+ of \d+"))
    press(page, "Peak")
    expect(viewer.first.locator(".px-clicked .px-badge").first).to_have_text("peak")
    viewer.first.locator(".px-line", has_text="AND32r").first.click()
    expect(pane.get_by_label("Region", exact=True)).to_have_value("3")
    expect(pane.locator(".px-clicked")).to_contain_text("AND32r")

    viewer.show(second="Source")
    viewer.first.get_by_label("Before allocation").uncheck()
    viewer.settled()
    press(page, "Next spill")
    reason = viewer.first.locator(".px-spill-reason")
    expect(reason).to_contain_text(re.compile(r"^spill .*weight 0\.\d+\): .*no register free"))
    viewer.first.locator(".px-badge", has_text="spill rare").click()
    expect(reason).to_contain_text("from line 6")
    expect(pane.locator(".px-sourced")).to_contain_text("int rare")

    number = lab.python("next(s.number for s in ex.trace if s.name == 'twoaddressinstruction')")
    lab.python("None", setup=f"ex.step = {number}")
    viewer.at(number)
    viewer.show(first="Diff", second="Edits")
    expect(pane).to_contain_text("TwoAddressInstructionImpl::processTiedPairs")
    viewer.first.locator(".px-added", has_text="COPY").first.hover()
    expect(viewer.first.locator(".px-author")).to_contain_text("created by TwoAddress")


def test_a_page_says_why_it_lacks_the_views_that_run_the_back_end(page, tmp_path):
    px.run(px.example("regalloc"), "", codegen=True).to_html(tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    viewer = Viewer(page, as_opened=True)
    viewer.show("Registers", "Schedule")
    expect(viewer.first).to_contain_text("The Registers view runs LLVM's back end again")
    expect(viewer.second).to_contain_text("The Schedule view runs LLVM's back end again")
