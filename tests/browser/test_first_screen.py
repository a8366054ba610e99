"""The whole run as the first screen, and what is folded or fitted on the way to a step."""

import re

from lab import Viewer, press
from playwright.sync_api import expect

import passexplorer as px

SOURCE = """\
int twice(int x) { return x + x; }
void keep(int *);
void scale(int *a, int n, int x, int y) {
  int count = n;
  keep(&count);
  for (int i = 0; i < n; i++)
    a[i] = x * y;
}
void unused(void) { int never; }
"""


def key_step(viewer, name):
    return viewer.root.locator(".px-key-step", has_text=name)


def click_source_line(viewer, text):
    viewer.first.locator(".px-line", has_text=text).locator(".px-gutter").click()


def expect_function(viewer, name):
    expect(viewer.root.get_by_label("Function to show")).to_have_value(name)
    viewer.settled()


def check_markers_fold_and_unfold(viewer):
    """Starts and ends at the whole run of `scale`, with the IR in the second pane."""
    markers = viewer.second.locator(".px-line", has_text="@llvm.lifetime")
    expect(markers).to_have_count(0)
    viewer.second.get_by_role("button", name="Show 2 lifetime markers").click()
    expect(markers).to_have_count(2)
    viewer.show(second="CFG")
    expect(viewer.node("entry")).to_contain_text("@llvm.lifetime")
    viewer.second.get_by_role("button", name="Fold markers").click()
    expect(viewer.node("entry")).to_contain_text(re.compile(r"1\slifetime\smarker"))
    viewer.show(second="IR")


def test_the_first_screen_leads_to_functions_steps_and_assembly(page, notebook, tmp_path):
    (path := tmp_path / "scale.c").write_text(SOURCE)
    page.set_viewport_size({"width": 1280, "height": 720})
    lab = notebook(f"ex = px.Explorer('{path}'); ex", has_files=True)
    viewer = Viewer(page, as_opened=True)
    expect_function(viewer, "scale")
    sizes = lab.python("[len(s.instructions('scale')) for s in (ex.trace.initial, ex.trace.final)]")
    expect(viewer.detail).to_have_text("{} → {} instructions".format(*sizes))
    expect(viewer.second).to_contain_text("@scale(")
    expect(key_step(viewer, "loop-vectorize")).to_contain_text("vectorised a loop, 4 wide")
    assert viewer.second.bounding_box()["width"] > viewer.first.bounding_box()["width"]
    assert viewer.second.locator(".px-toolbar").bounding_box()["height"] < 32
    check_markers_fold_and_unfold(viewer)

    key_step(viewer, "hoisted 1 instruction").click()
    expect(viewer.title).to_contain_text("licm on scale")
    viewer.settled()
    # The graph is too large to read when fitted, so it opens on the change, with a map of the rest.
    frame = viewer.second.locator(".px-picture").bounding_box()
    changed = viewer.second.locator("[data-change=changed]").first.bounding_box()
    assert (
        frame["y"]
        <= changed["y"]
        < changed["y"] + changed["height"]
        <= frame["y"] + frame["height"]
    )
    minimap = viewer.second.locator(".px-minimap")
    expect(minimap).to_be_visible()
    viewer.second.get_by_role("button", name="Fit").click()
    expect(minimap).to_be_hidden()

    page.keyboard.press("r")
    expect_function(viewer, "scale")
    click_source_line(viewer, "int twice")
    expect_function(viewer, "twice")
    expect(viewer.second.locator(".px-sourced").first).to_contain_text("shl")

    viewer.show(second="Assembly")
    expect(viewer.second).to_contain_text("twice:")
    press(page, "Undo")
    turn_on = viewer.second.get_by_role("button", name="Turn the back end on")
    expect(turn_on).to_be_visible()
    assert lab.python("bool(ex.codegen)") is False
    turn_on.click()
    expect(viewer.second).to_contain_text("twice:")
    viewer.show(second="Registers")
    expect(viewer.second).to_contain_text("the register allocator")

    lab.python("0", setup="ex.function = 'unused'; ex.step = ex.step")
    expect(viewer.title).to_contain_text("on unused")


def test_an_exported_page_tells_the_story_too(page, tmp_path):
    @px.function_pass
    def unmark(function):
        if function.name == "unused":
            for instruction in function.blocks[0].instructions:
                if instruction.opcode == "call":
                    instruction.erase()

    trace = px.run(px.from_source(SOURCE, "c"), [unmark, "mem2reg", "licm", "print<loops>"])
    trace.to_html(tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    viewer = Viewer(page, as_opened=True)
    expect_function(viewer, "scale")
    expect(key_step(viewer, "mem2reg")).to_contain_text("put 5 variables in registers")
    check_markers_fold_and_unfold(viewer)
    viewer.show(second="Output")
    expect(viewer.second).to_contain_text("Loop at depth 1")
    viewer.show(second="Assembly")
    expect(viewer.second).to_contain_text("a page cannot run anything")
    viewer.show(second="Diff")
    expect(viewer.second.locator(".px-removed").first).to_contain_text("%a.addr = alloca")
    click_source_line(viewer, "int never")
    expect_function(viewer, "unused")

    page.keyboard.press("Enter")
    expect(viewer.first).to_contain_text("Only lifetime markers changed: 0 added, 2 removed.")
    viewer.first.get_by_role("button", name="Show 2 lifetime markers").click()
    expect(viewer.first.locator(".px-removed")).to_have_count(2)
