"""What Enter opens in the search box, and what a click on a block's name selects."""

from lab import Viewer
from playwright.sync_api import expect

HEADER = "namespace lib { template <class T> T clamp(T x) { return x < 0 ? 0 : x; } }"
NAMES = """
#include <limits.hpp>
int scale_all(int x) { return lib::clamp(x); }
int scale(int x) { return x * 3; }
int before_sroa(int x) { return scale(x); }
namespace geo { int area_of_all(int x) { return x; } int area(int x) { return x * x; } }
"""
BLOCKS = """
@resume = global ptr blockaddress(@other, %again)
define i32 @pick(i1 %c, ptr %slot) {
entry:
  store ptr blockaddress(@other, %again), ptr %slot
  br i1 %c, label %yes, label %0
yes:
  br label %join
0:
  br label %join
join:
  %r = phi i32 [ 1, %yes ], [ 2, %0 ]
  ret i32 %r
}
define void @other(ptr %to) {
  indirectbr ptr %to, [label %again]
again:
  ret void
}
"""


def test_enter_opens_the_closest_name_and_late_results_move_nothing(page, notebook, tmp_path):
    (tmp_path / "limits.hpp").write_text(HEADER)
    program = f"px.from_source({NAMES!r}, 'c++', args=['-isystem', {str(tmp_path)!r}])"
    lab = notebook(f"ex = px.Explorer({program}, 'sroa'); ex")
    viewer = Viewer(page)
    search, results = viewer.root.get_by_label("Search"), viewer.root.locator(".px-results")
    for typed, symbol in [
        ("clamp", "_ZN3lib5clampIiEET_S1_"),
        ("scale", "_Z5scalei"),
        ("area", "_ZN3geo4areaEi"),
        ("@scale_all(int)", "_Z9scale_alli"),
    ]:
        search.fill(typed)
        expect(results).not_to_contain_text("Looking in the IR")
        search.press("Enter")
        lab.expect("ex.function", symbol)
    viewer.root.get_by_label("Function", exact=True).select_option("")
    search.fill("sroa")
    expect(results.locator(".px-result").first).to_have_text("sroa")

    # The keys are quicker than the kernel's search.
    search.fill("clamp")
    search.press("ArrowDown")
    focused = results.locator(":focus")
    place = focused.bounding_box()
    expect(results).to_contain_text("Text in your code")
    assert (focused.inner_text(), focused.bounding_box()) == ("lib\n::clamp<int>", place)
    search.fill("mul nsw i32 %x, 3")
    search.press("Enter")
    expect(viewer.first.locator(".px-sought-line")).to_contain_text("mul nsw i32 %x, 3")


def test_each_mention_of_a_block_selects_it_for_facts_and_history(page, notebook):
    notebook(f"px.Explorer(px.from_source({BLOCKS!r}), 'verify,simplifycfg')")
    viewer = Viewer(page)
    legend = viewer.root.locator(".px-legend .px-chosen")

    def click_block(line, name):
        lines = viewer.first.locator(".px-line", has_text=line)
        lines.locator(".px-t-block", has_text=name).first.click()

    viewer.show("Diff", "History")
    click_block("= phi", "%yes")
    expect(legend).to_have_text("yes is not there now")
    expect(viewer.second.locator(".px-badge")).to_have_text(["created", "deleted"])
    viewer.show(second="Facts")
    expect(viewer.second).to_contain_text("It is not in the IR after this step.")

    viewer.root.get_by_label("Idle").check()
    viewer.root.locator(".px-step", has_text="verify").first.click()
    viewer.show(first="IR")
    viewer.first.get_by_label("Metadata").check()
    for line, name, label in [
        ("= phi", "%yes", "yes:"),
        ("= phi", "%0", "0:"),
        ("br label", "%join", "join:"),
        ("; preds = %entry", "%entry", "entry:"),
        ("store ptr blockaddress", "%again", "again:"),
    ]:
        click_block(line, name)
        expect(legend).to_have_text(name[1:])
        expect(viewer.second.locator(".px-section").first).to_contain_text(label)
        expect(viewer.second).to_contain_text("frequency")
