"""Stepping inside, edits, facts, remarks' links, cycles and unblocking, in the Explorer."""

import re

from lab import Viewer, answer_rows, ask, expect_one, press
from oracles import CASES
from playwright.sync_api import expect


def test_stepping_inside_and_out(notebook, page):
    book = notebook(f"e = px.Explorer('{CASES}/folds.ll', 'instcombine,sroa'); e")
    viewer = Viewer(page)
    viewer.first.locator(".px-added", has_text="icmp").hover()
    author = viewer.first.locator(".px-author")
    expect(author).to_have_text("created by InstCombinerImpl::foldICmpSubConstant")
    expect(author.locator("..")).to_have_attribute("title", re.compile("foldICmpSubConstant"))

    viewer.show(second="Edits")
    viewer.first.locator(".px-added", has_text="lshr").click()
    expect(viewer.second.locator(".px-now")).to_contain_text("InstCombinerImpl::visitUDiv")
    viewer.show(second="Remarks")
    viewer.row(0).click()
    page.keyboard.press("Enter")
    expect(viewer.title).to_contain_text("visitMul")
    expect(viewer.root.locator(".px-inside")).to_contain_text("Inside step 0, instcombine on f")
    page.keyboard.press("ArrowDown")
    expect(viewer.title).to_contain_text("visitUDiv")
    expect(viewer.first.locator(".px-added").first).to_contain_text("lshr")
    expect(viewer.second.locator(".node")).to_contain_text("lshr")
    assert book.python("e.step") == 0
    page.keyboard.press("Escape")
    expect(viewer.title).to_contain_text("instcombine")
    expect(viewer.root.get_by_label("second view", exact=True)).to_have_value("remarks")

    # The keys still work when the button that had the focus has gone.
    legend = viewer.root.locator(".px-legend")
    press(page, "Step inside")
    expect(legend).to_contain_text("Escape steps out")
    page.keyboard.press("ArrowDown")
    expect(viewer.title).to_contain_text("visitUDiv")
    press(page, "Step out")
    expect(legend).to_contain_text("Enter steps inside")
    page.keyboard.press("Enter")
    expect(viewer.title).to_contain_text("visitMul")
    page.keyboard.press("Escape")
    expect(viewer.title).to_contain_text("instcombine")

    # A new run takes the viewer out too.
    press(page, "Step inside")
    expect(viewer.title).to_contain_text("visitMul")
    book.python("0", "e.program = px.example('ssa'); e.pipeline = 'sroa'")
    expect(page.locator(".px-pipeline input")).to_have_value("sroa")
    expect(viewer.root.locator(".px-story")).to_contain_text("sroa")
    expect(viewer.root.locator(".px-inside")).to_be_hidden()
    viewer.whole_run.click()
    expect(viewer.title).to_contain_text("sroa")
    press(page, "Step inside")
    expect(viewer.root.locator(".px-inside")).to_contain_text("Edits has what it did")
    expect(viewer.second.locator(".px-event").first).to_be_visible()


def test_facts_and_their_overlays(notebook, page):
    book = notebook(
        f"e = px.Explorer('{CASES}/blocked.c', 'sroa,loop-rotate'); e.function = 'fill'; e"
    )
    viewer = Viewer(page)
    book.python("0", "e.step = int(e.trace.steps.query('function == \"fill\"').index[-1])")
    expect(viewer.title).to_contain_text("loop-rotate")
    viewer.show(first="IR", second="Facts")
    viewer.first.locator(".px-t-defined", has_text="%inc").click()
    expect(viewer.second.locator(".px-facts").first).to_contain_text("{1,+,1}")
    label, fact = (viewer.second.locator(tag).first.bounding_box() for tag in ("dt", "dd"))
    assert label["y"] == fact["y"]
    assert label["x"] > viewer.second.bounding_box()["x"] + 8
    expect(viewer.second.locator(".px-change").nth(1)).to_contain_text("sroa")
    viewer.first.locator(".px-line", has_text="define").get_by_text("%n", exact=True).click()
    expect(viewer.second.locator(".px-section").first).to_have_text("ptr %n")
    viewer.first.locator(".px-t-label", has_text="for.body").last.click()
    expect(viewer.second).to_contain_text("per call")

    viewer.first.get_by_label("Facts", exact=True).select_option("Memory dependences")
    expect(viewer.first.locator(".px-fact").last).to_contain_text("after store i32")
    viewer.show(second="CFG")
    viewer.second.get_by_label("Facts", exact=True).select_option("Hot paths")
    expect(viewer.node("entry")).to_contain_text("1 per call")
    expect(viewer.node("for.body")).to_contain_text("per call (a guess)")
    expect(viewer.second.locator(".edge", has_text="%").first).to_be_attached()


def test_a_remark_leads_to_its_instructions_and_its_cost(notebook, page):
    book = notebook(f"e = px.Explorer('{CASES}/clobbered.c'); e")
    viewer = Viewer(page)
    viewer.show(second="Remarks")
    viewer.second.get_by_label("All steps").check()
    viewer.second.get_by_role("button", name="store at line 3:10").first.click()
    expect(viewer.title).to_contain_text("gvn")
    expect_one(viewer.first.locator(".px-clicked"), "store i32")

    book.python("0", f"e.program = '{CASES}/blocked.c'")
    costly = viewer.second.locator(".px-table-row", has_text="too costly").first
    viewer.second.get_by_label("Remarks' pass").select_option("inline")
    viewer.settled()
    costly.get_by_role("button", name="Itemise the cost").click()
    expect(costly.locator(".px-costs .px-line", has_text="@tell")).to_have_count(20)
    prose = costly.locator(".px-costs .px-line", has_text="(the call itself")
    assert (prose.count(), prose.locator("[class*=px-t-]").count()) == (1, 0)


def test_a_change_can_be_tried_and_its_cycles_seen(notebook, page):
    book = notebook(f"e = px.Explorer('{CASES}/blocked.c', codegen=True); e.function = 'fill'; e")
    viewer = Viewer(page)
    viewer.show(second="Assembly")
    expect(viewer.second.locator(".px-cycles").first).to_contain_text(
        "cycles per iteration on x86-64"
    )
    expect(viewer.second.locator(".px-cycles", has_text="elements")).to_have_count(0)
    comment = viewer.second.locator(".px-text", has_text="# -- End function").first
    assert comment.text_content().startswith("    #")
    press(page, "Ask")
    ask(page, "Try changes")
    expect(page.locator(".px-answer")).to_contain_text("missed in fill.")
    answer_rows(page, "restrict on n").first.click()
    book.expect("'const int *restrict n' in e.program.source", True)
    press(page, "Ask")
    viewer.show(second="Assembly")
    expect(viewer.second.locator(".px-cycles", has_text="of 8 elements")).to_have_count(1)
    viewer.second.get_by_label("CPU").fill("znver4")
    viewer.second.get_by_label("CPU").press("Enter")
    expect(viewer.second.locator(".px-cycles").first).to_contain_text("on znver4")


def test_changes_are_tried_in_turn_and_each_shows_what_it_did(notebook, page):
    page.set_viewport_size({"width": 1280, "height": 720})
    notebook(f"px.Explorer('{CASES}/blocked.c')")
    viewer, note = Viewer(page), page.locator(".px-tried")
    press(page, "Ask")
    ask(page, "Try changes")
    expect(answer_rows(page, "hopeless").first).to_contain_text("No change that was tried worked")
    expect(page.locator(".px-answer")).to_have_attribute("aria-busy", "false")

    answer_rows(page, "remove noinline").first.click()
    expect_one(note, "(an edit to line 16 of the source). Undo takes it back.")
    expect(viewer.title).to_have_text(re.compile("^inline on .*two"))
    press(page, "← Try changes")
    expect(page.locator(".px-answer [aria-current]")).to_contain_text("remove noinline")

    answer_rows(page, re.compile("fill.*not vectorised.*restrict on n")).first.click()
    expect_one(note, "an edit to line 12 of the source")
    expect(viewer.title).to_have_text("loop-vectorize on fill")
    press(page, "Show the edit")
    # Only the lines in view are drawn.
    expect_one(page.locator(".px-edited-line"), "restrict n")


def test_long_names_leave_room_for_what_a_change_assumes(notebook, page):
    name = "long" * 40
    source = f"__attribute__((noinline)) int {name}(int x) {{ return x + 1; }}"
    source += f"int caller(int x) {{ return {name}(x) * 2; }}"
    notebook(f"px.Explorer(px.from_source({source!r}, 'c'))")
    Viewer(page)
    press(page, "Ask")
    ask(page, "Try changes")
    assumes = answer_rows(page).get_by_role("cell", name="if nothing needs it to be a call")
    expect(assumes).to_be_in_viewport(ratio=0.9)
    assert assumes.bounding_box()["width"] > 200


def test_code_stays_in_one_column_whatever_its_line_numbers(notebook, page):
    source = "int f(int x) {" + "\n" * 1200 + "return x & 15; }"
    notebook(f"px.Explorer(px.from_source({source!r}, 'c'), 'mem2reg')")
    viewer = Viewer(page)
    viewer.show(first="IR", second="IR")
    viewer.second.get_by_label("Facts", exact=True).select_option("Known bits")
    expect(viewer.second.locator(".px-fact")).to_have_text("0…0 ????")
    for pane in (viewer.first, viewer.second):
        expect(pane.locator(".px-gutter", has_text="1201").first).to_be_visible()
        assert len({line.bounding_box()["x"] for line in pane.locator(".px-text").all()}) == 1
