"""Finding one's way in real code, in a real JupyterLab."""

import os
import re
import signal

import psutil
from lab import Viewer, expect_one, press
from oracles import CASES
from playwright.sync_api import expect
from waiting import SECONDS, wait_until

import passexplorer as px


def explore(name, more=""):
    return f"ex = px.Explorer({str(CASES / name)!r}{more}); ex"


def test_the_users_functions_come_first_folded_and_are_searched_with_the_rest(page, notebook):
    lab = notebook(explore("templates.cpp"))
    viewer = Viewer(page)
    steps, search = viewer.root.locator(".px-steps"), viewer.root.get_by_label("Search")
    expect(viewer.title).to_contain_text("on sum_ints")
    expect(steps).not_to_contain_text("std::")
    count = steps.locator(".px-step").count()
    steps.locator(".px-group", has_text="total<int>").first.click()
    expect(steps.locator(".px-step")).to_have_count(count + 2)
    viewer.root.get_by_label("Library").check()
    expect(steps).to_contain_text("std::vector")
    expect(viewer.first).to_contain_text("@total<int>(")
    viewer.root.get_by_label("Source names").uncheck()
    expect(viewer.first).to_contain_text("@_Z5totalIiE")

    search.fill("squar")
    search.press("Enter")
    expect(viewer.title).to_contain_text("on squares")
    lab.expect("ex.function", "_Z7squaresi")
    viewer.root.get_by_label("Function").select_option("")
    viewer.settled()
    search.fill("load <4 x i32>")
    viewer.root.locator(".px-result", has_text="loop-vectorize").first.click()
    expect(viewer.first.locator(".px-sought-line").first).to_contain_text("%wide.load")
    search.fill("loop-vect")
    viewer.root.locator(".px-result").first.click()
    # Until the list is filtered, it has many steps on that function.
    viewer.settled()
    steps.locator(".px-step", has_text="sum_floats").click()
    expect(viewer.detail).to_contain_text("only remarks")
    expect(viewer.first).to_contain_text("cannot prove it is safe to reorder")


def test_source_follows_a_function_into_its_header_and_through_its_frames(page, notebook):
    lab = notebook(explore("cart.cpp", ", codegen=True"))
    viewer = Viewer(page)
    viewer.show("IR", "Source")
    lab.python("0", setup="ex.function = 'app::taxed'")
    expect(viewer.second.locator(".px-subject")).to_have_text("cart.h")
    lab.python("0", setup="ex.step = len(ex.trace) - 1")
    expect(viewer.first).to_contain_text("app::taxed was inlined into")
    expect(viewer.root.locator(".px-failure")).to_have_count(0)
    viewer.first.get_by_role("button", name="Go to step").click()
    expect(viewer.title).to_contain_text("inline")

    lab.python("0", setup="ex.function = 'app::Cart::total'; ex.step = len(ex.trace) - 1")
    expect(viewer.second.locator(".px-subject")).to_have_text("cart.cpp")
    viewer.show(first="Assembly")
    viewer.second.locator(".px-line", has_text="taxed(p)").locator(".px-gutter").click()
    viewer.first.locator(".px-sourced", has_text="mul").first.click()
    expect(viewer.second.locator(".px-sourced")).to_contain_text("sum += taxed(p)")
    viewer.second.get_by_role("button", name="cart.h:4 in taxed").click()
    expect(viewer.second.locator(".px-sourced")).to_contain_text("p + p / 5")
    viewer.second.get_by_role("button", name=re.compile(r"inlined at stl_algo\.h")).click()
    expect(viewer.second.locator(".px-sourced")).to_contain_text("__f(*__first)")
    expect(viewer.second.locator(".px-sourced")).to_be_in_viewport()


def test_remarks_are_filtered_and_lead_to_their_line(page, notebook):
    source = "\n" * 300 + px.example("vec").source
    notebook(f"px.Explorer(px.from_source({'int g(int x) { return x; }' + source!r}, 'c'))")
    viewer = Viewer(page)
    viewer.show(first="Remarks")
    viewer.first.get_by_label("All steps").check()
    viewer.settled()
    viewer.first.get_by_label("Remarks' kind").select_option("passed")
    expect(viewer.first.locator(".px-badge", has_not_text="passed")).to_have_count(0)
    viewer.first.get_by_label("Remarks' pass").select_option("loop-vectorize")
    expect(viewer.first.locator(".px-table-row")).to_have_count(1)
    viewer.first.locator(".px-row-link").click()
    expect(viewer.title).to_have_text("loop-vectorize on add")
    expect(viewer.second.locator(".px-sourced")).to_be_in_viewport()
    viewer.root.get_by_label("Pass", exact=True).select_option("sroa")
    expect(viewer.first).to_contain_text("No remark matches the filters")


def test_history_leads_to_a_copy_and_words_are_explained(page, notebook):
    source = "static int sq(int x) { return x * x; }\nint f(int a) { return sq(a) + sq(a + 1); }"
    program = f"px.from_source({source!r}, 'c')"
    notebook(f"ex = px.Explorer({program}, ['sroa', 'inline']); ex.function = 'sq'; ex")
    viewer = Viewer(page)
    viewer.show("IR", "History")
    viewer.first.get_by_text("nsw", exact=True).hover()
    expect(viewer.root.locator(".px-meaning")).to_contain_text(re.compile("^nsw .*poison"))
    viewer.first.locator(".px-t-value", has_text="%mul").first.click()
    follow = viewer.second.get_by_role("button", name="Follow the copy in f")
    expect(follow).to_have_count(2)
    follow.first.click()
    expect(viewer.second.locator(".px-badge")).to_have_text(["original", "created"])
    expect_one(viewer.first.locator(".px-sought-line"), "%mul.i")


def test_registers_reach_every_spill_and_are_linked(page, notebook):
    loads = "".join(f"int v{n} = a[{n}];\n" for n in range(400))
    uses = "".join(f"a[0] = v{n};\n" for n in range(400))
    source = f"void f(volatile int *a) {{\n{loads}{uses}}}"
    lab = notebook(f"ex = px.Explorer(px.from_source({source!r}, 'c'), codegen=True); ex")
    viewer = Viewer(page)
    viewer.root.get_by_label("Pass", exact=True).select_option("greedy")
    expect(viewer.title).to_contain_text("greedy")
    lab.expect("ex.trace[ex.step].name", "greedy")
    viewer.show("Registers", "Source")
    count, last = lab.python("[len(s := ex.trace[ex.step].after.spills()), int(s.position.max())]")
    assert last > 600
    viewer.first.get_by_title("Previous spill").click()
    expect(viewer.first).to_contain_text(f"reload, {count} of {count}")
    expect(viewer.first.locator(".px-badge").last).to_be_in_viewport()
    store = viewer.first.locator(".px-line", has_text="MOV32mr").last
    store.get_by_text(re.compile(r"^%\d+$")).last.click()
    expect(viewer.first.locator(".px-interval.px-use").last).to_be_visible()
    expect(viewer.second.locator(".px-sourced")).to_have_text(re.compile(r"a\[0\] = v399"))


def test_the_editor_indents_colours_runs_and_marks_errors(page, notebook):
    notebook('px.Explorer(px.example("ub"))')
    Viewer(page)
    press(page, "Program")
    editor = page.locator(".px-source-editor")
    editor.locator("textarea").fill("")
    page.keyboard.type("int f(int x) {\n")
    page.keyboard.press("Tab")
    page.keyboard.type("x++;\nreturn y;\n")
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("}")
    page.keyboard.press("Shift+Enter")
    expect(editor.locator("textarea")).to_have_value("int f(int x) {\n  x++;\n  return y;\n}")
    expect(editor.locator(".px-mistaken .px-gutter")).to_have_text("3")
    expect(page.locator(".px-line-notes")).to_contain_text("undeclared identifier 'y'")
    expect(editor.locator(".px-t-opcode")).to_have_text("return")
    expect_one(page.locator(".px-problem"), "ub.c:3:10")
    page.keyboard.type("// not run yet")
    page.locator(".px-examples select").focus()
    page.locator(".px-examples select").select_option(label="ssa")
    expect(page.locator(".px-status")).to_contain_text("On ssa.c")
    # A pause in typing makes an edit of its own, so their number is not known.
    last_edit = page.locator(".px-programs option", has_text="ub.c, edit").last
    page.locator(".px-programs select").select_option(last_edit.get_attribute("value"))
    expect(editor.locator("textarea")).to_have_value(re.compile("not run yet$"))


def test_a_mistake_is_a_message_and_a_kernel_that_does_not_answer_is_noticed(page, notebook):
    lab = notebook(
        '%load_ext passexplorer\npx.Explorer(px.example("licm"))',
        "%%passes c\nint f() { return y; }",
    )
    viewer = Viewer(page)
    error = page.locator("[data-mime-type='application/vnd.jupyter.stderr']")
    expect(error).to_contain_text("undeclared identifier 'y'")
    expect(error).not_to_contain_text("ipykernel_")
    assert len(error.inner_text().splitlines()) < 12

    # This keeps the kernel busy until it has been stopped, and told to continue.
    wait = f"for _ in range({SECONDS} * 100):\n    if continued: break\n    time.sleep(0.01)"
    setup = "import os, signal, time; continued = []\n"
    setup += "signal.signal(signal.SIGCONT, lambda *_: continued.append(True))"
    process = lab.python("os.getpid()", setup)
    kernel = "window.jupyterapp.shell.currentWidget.sessionContext.session.kernel"
    page.evaluate(f"(code) => void {kernel}.requestExecute({{ code }})", wait)
    page.wait_for_function(f"{kernel}.status == 'busy'")
    os.kill(process, signal.SIGSTOP)
    wait_until(lambda: psutil.Process(process).status() == psutil.STATUS_STOPPED, "it to stop")
    viewer.root.locator(".px-steps").press("End")
    viewer.root.get_by_role("slider").click()
    warning = viewer.root.locator(".px-warning")
    expect(warning).to_contain_text(re.compile("busy.*still show step"))
    os.kill(process, signal.SIGCONT)
    expect(warning).to_be_empty()
    page.evaluate(f"{kernel}.restart()")
    assert lab.python("'px' in dir()") is False
    viewer.root.get_by_role("button", name="Copy Python").click()
    expect(warning).to_contain_text("Run the cell again")
