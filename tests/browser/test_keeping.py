"""Comparing runs, saving them, and what a saved notebook shows, in a real JupyterLab."""

import subprocess

import nbconvert
import nbformat
import pytest
from lab import Viewer, expect_one, open_notes, press, type_in
from oracles import tool
from playwright.sync_api import expect

import passexplorer as px


def test_a_comparison_opens_on_its_first_difference_and_each_step_is_a_link(page, notebook):
    lab = notebook(
        'a = px.run(px.example("vec"))\n'
        "b = px.run(a.program, tuning=px.Tuning(loop_vectorization=False))\n"
        "ex = px.Explorer(px.compare(a, b)); ex"
    )
    viewer = Viewer(page)
    expect(viewer.title).to_have_text("loop-vectorize on add")
    parting = viewer.second.locator(".px-table-row[aria-current]")
    expect(parting).to_contain_text("loop-vectorize")
    expect(parting).to_be_in_viewport()
    parting.click()
    expect(viewer.second.locator(".px-added", has_text="fadd <4 x float>").first).to_be_visible()
    viewer.second.get_by_role("button", name="Both runs").click()
    expect(viewer.second.locator(".px-removed", has_text="fadd <4 x float>").first).to_be_visible()
    viewer.second.get_by_role("button", name="Back").click()
    viewer.second.locator(".px-table-row", has_text="started").first.click()
    link = viewer.second.get_by_title("Go to this step")
    link.click()
    viewer.at(link.text_content().removeprefix("Step "))
    assert lab.python("ex.trace is b")


def test_each_analysis_of_another_llvms_ir_is_marked(page, notebook, tmp_path):
    source = tmp_path / "f.c"
    source.write_text("void f(int *a, int n) { for (int i = 0; i < n; i++) a[i] = i; }\n")
    notebook(f"px.Explorer('clang-19 -O1 -c {source}')")
    viewer = Viewer(page)
    viewer.show(first="Analysis", second="Trip counts")
    expect(viewer.first).to_contain_text("Loop at depth 1")
    for pane in (viewer.first, viewer.second):
        expect(pane).to_contain_text("LLVM 22's view")


def test_a_log_is_explored_and_pinned_and_a_crash_is_reduced_and_kept(page, notebook, tmp_path):
    logging = [
        tool("opt"),
        "-passes=function(mem2reg,instcombine)",
        "-print-changed",
        "-disable-output",
    ]
    done = subprocess.run(
        logging, input=px.example("licm").ir, text=True, capture_output=True, check=True
    )
    (tmp_path / "opt.log").write_text(done.stderr)
    lab = notebook(f"ex = px.Explorer({str(tmp_path / 'opt.log')!r}); ex")
    viewer = Viewer(page)
    expect(viewer.first.locator(".px-removed").first).to_contain_text("alloca")
    expect(page.get_by_role("button", name="Knobs")).to_be_disabled()
    viewer.show(second="Timings")
    expect(viewer.second).to_contain_text("has no times")
    expect(viewer.root.locator(".px-legend")).to_contain_text("Enter steps inside")
    expect(page.get_by_role("button", name="Copy Python")).to_be_hidden()
    switch_off = page.get_by_role("button", name="Switch off")
    expect(switch_off).to_be_disabled()
    switch_off.click(force=True)
    expect(viewer.root.locator(".px-inside")).to_have_text(switch_off.get_attribute("title"))
    expect(page.locator(".px-hint:visible")).to_have_count(1)
    expect(page.locator(".px-hint")).to_have_count(lab.python("len(ex.trace.hints)"))
    press(page, "Ask")
    press(page, "Try changes")
    expect(page.locator(".px-question .px-submit:visible")).to_be_disabled()
    need = "from passexplorer.runners.runner import Need"
    reason = lab.python("ex.trace.recording.runner.why_not(Need.NEW_RUN)", need)
    expect(page.locator(".px-question .px-why-off:visible")).to_contain_text(reason)
    viewer.show(second="What changed")
    press(page, "Pin this run")
    expect(page.locator(".px-change-note")).to_contain_text("This run is pinned")
    press(page, "Program")
    page.locator(".px-examples select").select_option(label="licm")
    press(page, "What changed")
    viewer.root.get_by_label("Compare Steps").click()
    expect(viewer.root.locator(".px-table-row", has_text="instcombine").first).to_be_visible()

    type_in(page.locator(".px-pipeline input"), "mem2reg,trigger-crash-function")
    expect_one(page.locator(".px-problem"), "crashed")
    press(page, "Export")
    for index, (button, name) in enumerate(
        [("the run", "r.pxtrace"), ("a page", "r.html"), ("the failing", "f.ll"), ("step", "r.ll")]
    ):
        page.locator(".px-export input").nth(index).fill(str(tmp_path / name))
        press(page, f"Save {button}")
        expect(page.locator(".px-exported").nth(index)).to_contain_text(f"Wrote {tmp_path / name}")
    assert len(px.read_trace(tmp_path / "r.pxtrace")) == 1
    assert "CHECK" in (tmp_path / "r.ll").read_text()
    press(page, "Save the run")
    expect(page.locator(".px-exported").first).to_contain_text("is there already")
    open_notes(page)
    press(page, "Reduce it")
    expect(page.locator(".px-answer")).to_contain_text("Reduced to")
    lab.expect("ex.program.ir.count(chr(10)) < 15", True)


@pytest.mark.own_page
@pytest.mark.parametrize("saves_state", [False, True])
def test_a_saved_notebook_shows_the_selected_step_and_does_not_look_alive(
    page, notebook, saves_state
):
    lab = notebook('ex = px.Explorer(px.example("licm"), "mem2reg"); ex')
    still = page.locator(".px-stand-in")
    expect(still).to_contain_text("at the end of the run")
    viewer = Viewer(page)
    viewer.show(second="What changed")
    press(page, "Pin this run")
    expect(page.locator(".px-change-note")).to_contain_text("This run is pinned")
    lab.python("0", "ex.pipeline = 'mem2reg,loop-rotate,licm'")
    viewer.select(6)
    expect(still).to_contain_text("Step 6: licm")
    expect(still).to_be_hidden()
    lab.python("0", "ex.function = 'hoist'")
    expect(still).to_contain_text("Changed since the pinned run: loop-rotate and licm added")
    toggle = "@jupyter-widgets/jupyterlab-manager:saveWidgetState"
    if saves_state:
        lab.command(toggle)
        page.wait_for_function(f"window.jupyterapp.commands.isToggled('{toggle}')")
    lab.command("docmanager:save")
    saved = nbformat.read(lab.path, 4)
    assert ("widgets" in saved.metadata) == saves_state
    assert "Step 6: licm" in nbconvert.HTMLExporter().from_notebook_node(saved)[0]
    if saves_state:
        lab.command(toggle)
    lab.shut_down_kernels()
    page.reload()
    expect(still.get_by_text("Step 6: licm")).to_be_visible()
    expect(still.get_by_text("Compared with the pinned run")).to_be_visible()
    expect(still.get_by_role("img")).to_be_visible()
    expect(still).to_contain_text("Run the cell")
    expect(page.get_by_text("has no kernel" if saves_state else "model not found")).to_be_attached()
    expect(page.locator(".px-viewer:visible, .px-top-bar:visible")).to_have_count(0)
    expect(page.get_by_text("Error displaying widget")).to_be_hidden()
