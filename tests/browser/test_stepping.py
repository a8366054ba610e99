"""A data-flow solution in JupyterLab, in an exported page, and in an untrusted notebook."""

import json
import re
from urllib.parse import unquote

import nbclient
import nbconvert
import nbformat
import pytest
from lab import IS_IDLE
from playwright.sync_api import expect

SOLVE = """
function = px.run(px.example("ssa"), "mem2reg").final.function()
start = {"</script><img src=x onerror=hit=1>"}
solution = px.dataflow(
    function, lambda b, v: v | {b.name}, set.union, initial=set(), boundary=start
)
solution
"""


@pytest.fixture(scope="module")
def executed():
    sources = (f"import passexplorer as px\n{SOLVE}", "solution")
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    return nbclient.execute(nbformat.v4.new_notebook(cells=cells, metadata=kernel))


def step_through(page):
    stepper, other = page.locator("px-stepper").first, page.locator("px-stepper").last
    status, image = stepper.get_by_role("status"), stepper.locator("img")
    expect(page.locator("px-stepper [role=status]")).to_have_count(2)
    expect(status).to_contain_text("The result, after")
    stepper.get_by_role("button", name="Start").click()
    expect(status).to_contain_text("The start")
    image.evaluate("image => image.decode()")
    size = image.bounding_box()
    stepper.get_by_role("button", name="Next").click()
    expect(status).to_contain_text("at entry: OUT changed")
    page.keyboard.press("ArrowRight")
    expect(status).to_contain_text("at while.cond: IN and OUT changed")
    stepper.get_by_role("slider").fill("5")
    stepper.get_by_role("slider").press("ArrowLeft")
    stepper.get_by_role("button", name="Previous").click()
    expect(status).to_contain_text("Iteration 3 of")
    image.evaluate("image => image.decode()")
    assert image.bounding_box()["height"] == size["height"]
    expect(other.get_by_role("status")).to_contain_text("The result")
    assert page.evaluate("window.hit") is None
    return unquote(image.get_attribute("src").partition(",")[2])


def test_in_jupyterlab(notebook, page):
    opened = notebook(SOLVE, "solution")
    # The picture in a cell also has a style for a dark page.
    picture = re.sub("<style>@media.*</style>", "", step_through(page))
    assert picture == opened.python("solution.graph(3).svg")


def test_in_an_exported_page(page, executed):
    # This template has the cells alone, and loads no script from the network.
    body = nbconvert.HTMLExporter(template_name="basic").from_notebook_node(executed)[0]
    page.set_content(body)
    assert "▸ IN" in step_through(page)

    page.set_viewport_size({"width": 1200, "height": 500})
    stepper, scrolled = page.locator("px-stepper").first, []
    for iteration, block in (("6", "if.end"), ("1", "entry")):
        stepper.get_by_role("slider").fill(iteration)
        expect(stepper.get_by_role("status")).to_contain_text(f"at {block}:")
        scrolled.append(stepper.locator("img").evaluate("image => image.parentElement.scrollTop"))
    assert scrolled[0] > 300
    assert scrolled[1] == 0


def test_in_a_small_window(page, executed):
    body = nbconvert.HTMLExporter(template_name="basic").from_notebook_node(executed)[0]
    page.set_viewport_size({"width": 400, "height": 700})
    page.set_content(f'<div style="height:700px"></div>{body}')
    stepper = page.locator("px-stepper").first
    image, slider = stepper.locator("img"), stepper.get_by_role("slider")

    image.click(position={"x": 300, "y": 20})
    assert image.evaluate("image => image.width == image.naturalWidth")
    assert image.evaluate("image => image.parentElement.scrollLeft") > 0
    image.dispatch_event("click")
    assert image.bounding_box()["width"] < 400

    # The picture is taller than its box, and only the top of the box is in the window.
    page.set_viewport_size({"width": 1200, "height": 700})
    stepper.evaluate("stepper => scrollBy(0, stepper.getBoundingClientRect().top - 400)")
    spans = json.loads(re.search(r'"spans":(.*?\]\])', body)[1])
    for iteration, (_, foot) in enumerate(spans, 1):
        slider.fill(str(iteration))
        place = image.bounding_box()
        assert place["y"] + foot * place["height"] < 700


def test_in_an_untrusted_notebook(notebook, page, server, executed):
    opened = notebook("")
    nbformat.write(executed, server[1] / "untrusted.ipynb")
    opened.command("docmanager:open", path="untrusted.ipynb")
    page.wait_for_function(IS_IDLE)
    output = page.locator(".jp-OutputArea-output", has_text="Forward data flow in collatz").first
    expect(output.locator("img")).to_be_visible()
    output.locator("img").evaluate("image => image.decode()")
    assert output.locator("img").evaluate("image => image.naturalWidth") > 100
    output.get_by_text("The iterations as a table").click()
    expect(output.locator("td", has_text="</script><img src=x").first).to_be_visible()
    assert output.locator("button, input").count() == 0
    assert "customElements" not in output.inner_text()
    assert "pieces" not in output.inner_text()
