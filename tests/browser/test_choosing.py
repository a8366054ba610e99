"""Picking passes, turning knobs and editing source, in a real JupyterLab."""

from lab import Viewer, expect_one, press, type_in
from oracles import CASES
from playwright.sync_api import expect

HINTS = ".px-hint:not(.px-change-note)"
# Both panes stay beside an open panel in a window of this size.
WIDE_WINDOW = {"width": 2000, "height": 1300}


def test_paste_a_command_edit_it_and_depart_from_it(page, notebook):
    page.set_viewport_size({"width": 1280, "height": 720})
    lab = notebook('ex = px.Explorer(px.example("vec"), "mem2reg"); ex', has_files=True)
    viewer = Viewer(page)
    command, pipeline = page.get_by_label("Command", exact=True), page.locator(".px-pipeline input")
    words = [
        "gcc -Os",
        "-fipa-pta",
        *(f"-DUNUSED_{n}" for n in range(20)),
        "-c",
        str(CASES / "sanitize.c"),
    ]
    pipeline.fill("")
    page.keyboard.insert_text("$ " + " \\\n  ".join(words))
    page.keyboard.press("Enter")
    expect(pipeline).to_have_value("default<Os>")
    expect(command).to_have_value(" ".join(words))
    expect_one(page.locator(HINTS), "without -fipa-pta")
    press(page, "Copy shell")
    expect(viewer.root.locator(".px-printout")).to_contain_text("-S -emit-llvm -o - /")

    command.click()
    assert command.evaluate("field => field.scrollHeight <= field.clientHeight")
    assert command.bounding_box()["height"] > 2 * pipeline.bounding_box()["height"]
    type_in(command, "clang -c \\ \n absent.c")
    expect_one(page.locator(".px-problem:visible"), "no such file")
    expect(command).to_have_value("clang -c absent.c")
    command.fill("never run")
    command.press("Escape")
    expect(command).to_have_value("clang -c absent.c")
    type_in(command, "clang -O3 -fno-vectorize")
    expect(command).to_have_value(f"clang -O3 -fno-vectorize {CASES / 'sanitize.c'}")
    expect(pipeline).to_have_value("default<O3>")

    press(page, "Knobs")
    knob = page.locator(".px-loop_vectorization")
    expect(knob.locator("option:checked")).to_have_text("auto: off")
    page.get_by_label("Vectorise loops").select_option(label="on")
    expect(knob).to_contain_text("The command implies off")
    press(page, "O1")
    expect(page.get_by_role("button", name="Reset 2 changes")).to_be_visible()
    assert page.locator(".px-top-bar").bounding_box()["height"] < 36
    knob.get_by_role("button", name="Reset").press("Enter")
    expect(knob.locator("select")).to_be_focused()
    lab.expect("repr(ex.tuning)", "Tuning()")
    page.locator(".px-reset-pipeline").click()
    expect(pipeline).to_have_value("default<O3>")

    type_in(pipeline, "opt -sroa \\\n -mtriple=aarch64 -S")
    expect(page.locator(".px-status")).to_contain_text(": 1 step,")
    lab.expect("'\"aarch64\"' in ex.trace.final.module", True)


def test_add_a_pass_flip_a_knob_select_a_step(page, notebook):
    page.set_viewport_size(WIDE_WINDOW)
    lab = notebook('ex = px.Explorer(px.example("vec"), "mem2reg,loop-rotate"); ex')
    viewer = Viewer(page)
    press(page, "Passes")
    page.get_by_placeholder("Search passes").fill("loop-vect")
    expect(page.locator(".px-found option").first).to_contain_text("loop-vectorize")
    press(page, "Add")
    expect(page.locator(".px-pipeline input")).to_have_value("mem2reg,loop-rotate,loop-vectorize")
    viewer.select(4)
    expect(viewer.title).to_have_text("loop-vectorize on add")
    added = viewer.first.locator(".px-added")
    expect(added.filter(has_text="= fadd <4 x float>")).to_have_count(2)
    expect(viewer.node("vector.body")).to_have_attribute("data-change", "new")

    press(page, "Knobs")
    page.locator(".px-loop_interleaving select").select_option(label="off")
    expect(added.filter(has_text="= fadd <4 x float>")).to_have_count(1)
    expect(viewer.node("vector.body")).to_contain_text("fadd <4 x float>")
    state = "[ex.pipeline, ex.tuning.loop_interleaving, ex.trace[ex.step].name]"
    lab.expect(state, ["mem2reg,loop-rotate,loop-vectorize", False, "loop-vectorize"])

    lab.python("0", setup="ex.tuning = px.Tuning(inliner_threshold=7); ex.step = 0")
    expect(page.locator(".px-inliner_threshold input")).to_have_value("7")
    expect(viewer.title).to_have_text("mem2reg on add")
    type_in(page.locator(".px-inliner_threshold input"), "lots")
    expect_one(page.locator(".px-problem:visible"), "whole number")
    expect_one(page.locator(HINTS), "never reads inliner_threshold")
    viewer.select(4)
    press(page, "Target")
    type_in(page.locator(".px-cpu input"), "haswell")
    expect(added.filter(has_text="= fadd <8 x float>").first).to_be_visible()


def test_the_list_and_the_text_stay_in_step(page, notebook):
    lab = notebook('picker = px.Picker("mem2reg"); picker')
    text, chosen = page.locator(".px-pipeline input"), page.locator(".px-chosen select")
    type_in(text, "sroa, gvn<no-pre>, dce")
    expect(chosen.locator("option")).to_have_count(3)
    for action, result in [
        ("Up", "sroa,dce,gvn<no-pre>"),
        ("On/off", "sroa,gvn<no-pre>"),
        ("Down", "sroa,gvn<no-pre>"),
        ("On/off", "sroa,gvn<no-pre>,dce"),
        ("Remove", "sroa,gvn<no-pre>"),
    ]:
        press(page, action)
        expect(text).to_have_value(result)
    page.locator(".widget-hbox:has(> .widget-label:text-is('load-pre')) select").select_option(
        label="off"
    )
    expect(text).to_have_value("sroa,gvn<no-pre;no-load-pre>")
    lab.expect("picker.pipeline", "sroa,gvn<no-pre;no-load-pre>")

    page.locator("select:has(option:text-is('any kind'))").select_option(label="alias analysis")
    page.get_by_placeholder("Search passes").fill("type")
    expect(page.locator(".px-found option")).to_contain_text(["tbaa"])
    press(page, "Oz")
    expect(chosen.locator("option")).to_contain_text(["default<Oz>"])


def test_a_crash_leaves_the_steps_so_far_and_a_hint_is_mended_in_one_click(page, notebook):
    notebook('px.Explorer(px.example("sccp"), "sccp")')
    viewer = Viewer(page)
    press(page, "Add mem2reg")
    expect(page.locator(".px-pipeline input")).to_have_value("mem2reg,sccp")
    expect(viewer.first.locator(".px-added").last).to_contain_text("ret i32 1")
    expect(page.locator(HINTS)).to_have_count(0)

    type_in(page.locator(".px-pipeline input"), "sroa,trigger-crash-function,dce")
    expect_one(page.locator(".px-problem"), "trigger-crash-function on ")
    expect(viewer.title).to_contain_text("sroa")
    expect(viewer.first.locator(".px-removed").first).to_contain_text("alloca")
    type_in(page.locator(".px-pipeline input"), "instcombin")
    expect_one(page.locator(".px-problem"), "Did you mean 'instcombine'")
    press(page, "O2")
    expect(page.locator(".px-problem")).to_have_count(0)


def test_a_long_run_can_be_cancelled_or_overtaken(page, notebook):
    lab = notebook(f'ex = px.Explorer({str(CASES / "slow-unroll.ll")!r}, "instnamer"); ex')
    viewer, status = Viewer(page), page.locator(".px-status")
    type_in(page.locator(".px-pipeline input"), "lcssa,loop-unroll")
    expect(status).to_have_text("Running: 1 step")
    viewer.show(first="IR")
    expect(viewer.first).to_contain_text("store volatile")
    press(page, "Cancel")
    expect(status).to_contain_text("Cancelled")
    type_in(page.locator(".px-pipeline input"), "lcssa,lcssa,loop-unroll")
    expect(status).to_have_text("Running: 2 steps")
    type_in(page.locator(".px-pipeline input"), "indvars")
    expect(status).to_contain_text("3 steps, ")
    lab.expect("ex.trace[-1].name", "indvars")


def test_source_is_edited_in_place_and_examples_are_picked(page, notebook):
    notebook(
        "%load_ext passexplorer", "%%passes c sroa, instcombine\nint f(int x) { return x * 4; }"
    )
    viewer = Viewer(page)
    viewer.select(1)
    expect(viewer.first.locator(".px-added").first).to_contain_text("shl nsw i32 %x, 2")
    page.set_viewport_size(WIDE_WINDOW)
    press(page, "Program")
    editor = page.locator(".px-source-editor textarea")
    editor.fill("int f(int x) { return y; }")
    editor.press("Shift+Enter")
    expect_one(page.locator(".px-problem"), "undeclared identifier 'y'")
    type_in(page.locator(".px-pipeline input"), "mem2reg,instcombine")
    expect(page.locator(".px-status")).to_contain_text("the run before")
    expect_one(page.locator(".px-problem"), "undeclared identifier 'y'")
    expect(editor).to_have_value("int f(int x) { return y; }")
    editor.fill("int f(int x) { return x * 8; }")
    editor.press("Shift+Enter")
    expect(viewer.root.locator(".px-added").first).to_contain_text("shl nsw i32 %x, 3")
    page.locator(".px-examples select").select_option(label="licm")
    expect(viewer.root.get_by_label("Function", exact=True)).to_contain_text("promote")


def test_the_back_end_is_on_the_same_timeline(page, notebook):
    page.set_viewport_size(WIDE_WINDOW)
    lab = notebook('ex = px.Explorer(px.example("regalloc")); ex')
    viewer = Viewer(page)
    press(page, "Back end")
    page.locator(".px-codegen input").check()
    viewer.root.get_by_label("Pass", exact=True).select_option("greedy")
    expect(viewer.title).to_have_text("greedy on f")
    expect(viewer.first.locator(".px-added", has_text="MOV32mr %stack.")).to_have_count(2)
    expect(viewer.node("bb.0.entry")).to_have_attribute("data-change", "changed")
    viewer.show("Registers", "Assembly")
    expect(viewer.first).to_contain_text("spills 2, reloads 2")
    expect(viewer.first.locator(".px-interval").first).to_be_visible()
    expect(viewer.second.locator(".px-line", has_text="Spill")).to_have_count(2)
    page.locator(".px-register_allocator select").select_option(label="fast")
    expect(viewer.second.locator(".px-line", has_text="Spill")).to_have_count(8)
    lab.expect("repr(ex.codegen)", "Codegen(register_allocator='fast')")
