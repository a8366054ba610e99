"""The exported page, opened with the network off."""

import pytest
from lab import HOSTILE_SOURCE, VIEWS, Viewer, assert_all_is_text
from matrix import in_matrix
from oracles import CASES
from playwright.sync_api import expect

import passexplorer as px

OFFLINE_VIEWS = [view for view in VIEWS if view != "Analysis"]


@pytest.fixture
def opened(page, tmp_path):
    requests = []
    page.context.set_offline(True)
    page.on("request", lambda request: requests.append(request.url))

    def open_page(trace, functions=None, *, as_opened=False):
        trace.to_html(tmp_path / "page.html", functions)
        page.goto((tmp_path / "page.html").as_uri())
        return Viewer(page, as_opened=as_opened)

    yield open_page
    assert [url for url in requests if not url.startswith("data:")] == [page.url]


@pytest.mark.parametrize("functions", [None, in_matrix(["outer"])])
def test_every_view_of_every_step_is_in_the_page(page, opened, functions):
    source = (
        "static int twice(int x) { return x + x; } int outer(int x) { return x ? twice(x) : 1; }"
    )
    trace = px.run(px.from_source(source, "c"), ["mem2reg", "inline", "dce"])
    viewer = opened(trace, functions)
    viewer.root.get_by_label("Idle").check()
    expect(viewer.row(len(trace) - 1)).to_be_visible()
    numbers = viewer.root.locator(".px-number").all_text_contents()
    for view in OFFLINE_VIEWS:
        viewer.show(first=view)
        for box in [None, *viewer.first.get_by_role("checkbox").all()]:
            if box:
                box.click()
            for number in numbers:
                viewer.select(number)
                assert viewer.root.locator(".px-failure").all_text_contents() == [], (view, number)


def test_stepping_and_selecting_work_as_in_a_notebook(page, opened):
    viewer = opened(px.run(px.example("licm"), "mem2reg,licm"), as_opened=True)
    expect(page.locator(".px-hint")).to_contain_text("loop-rotate")
    expect(viewer.whole_run).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("ArrowDown")
    viewer.at(0)
    page.keyboard.press("ArrowDown")
    viewer.at(3)
    expect(viewer.first.locator(".px-added")).to_contain_text("%mul")
    viewer.node("for.body").click()
    expect(viewer.node("for.cond")).to_have_attribute("data-role", "frontier")
    light = viewer.root.evaluate("root => getComputedStyle(root).backgroundColor")
    page.emulate_media(color_scheme="dark")
    expect(viewer.root).not_to_have_css("background-color", light)


def test_hostile_names_are_text_everywhere(opened):
    trace = px.run(px.from_source(HOSTILE_SOURCE), "mem2reg,inline,print,dot-cfg")
    assert_all_is_text(opened(trace), OFFLINE_VIEWS)


def test_a_page_of_cpp_is_an_extract_with_history_and_frames(page, opened, monkeypatch):
    monkeypatch.setattr("passexplorer.viewer.page._MOST_OF_A_WHOLE_RUN", 100)
    viewer = opened(px.run(CASES / "cart.cpp"))
    expect(page.locator(".px-hint")).to_contain_text("This page is an extract: 5 of ")
    viewer.root.get_by_label("Function", exact=True).select_option(label="app::taxed")
    viewer.show("IR", "History")
    viewer.first.locator(".px-t-value", has_text="%div").last.click()
    viewer.second.get_by_role("button", name="Follow the copy").first.click()
    expect(viewer.second.locator(".px-badge").first).to_have_text("original")
    viewer.show(second="Source")
    viewer.first.locator(".px-line", has_text="sdiv").first.click()
    viewer.second.get_by_role("button", name="cart.h:4 in taxed").click()
    expect(viewer.second.locator(".px-sourced")).to_contain_text("p + p / 5")


def test_a_crashs_page_has_its_message_and_fits_a_phone(page, opened):
    with pytest.raises(px.RunError) as crash:
        px.run(px.example("licm"), ["mem2reg", "trigger-crash-function"])
    page.set_viewport_size({"width": 375, "height": 700})
    viewer = opened(crash.value.trace)
    expect(page.locator(".px-crash")).to_contain_text("trigger-crash-function on hoist (step 2)")
    viewer.at(1)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    for pane in (viewer.first, viewer.second):
        assert pane.bounding_box()["width"] > 340
