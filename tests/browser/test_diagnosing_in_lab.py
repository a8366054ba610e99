"""*Diagnose*, in JupyterLab on a laptop."""

from lab import Viewer, answer_rows, ask, press
from planted import PLANTED
from playwright.sync_api import expect
from waiting import wait_until


def test_the_answer_stays_on_screen_and_leads_to_the_step_and_the_line(page, notebook):
    page.set_viewport_size({"width": 1280, "height": 720})
    notebook(f"px.Explorer({str(PLANTED / 'overflow.c')!r})", has_files=True)
    viewer, answer = Viewer(page, as_opened=True), page.locator(".px-answer")
    press(page, "Ask")
    ask(page, "Diagnose")
    wait_until(answer_rows(page, "early-cse on fits").count, "the diagnosis")
    viewer.at(10)
    expect(answer).to_be_visible()
    expect(answer).to_contain_text("The program is at fault. Signed integer overflow")
    answer_rows(page, "early-cse on fits").click()
    expect(viewer.root.locator(".px-pane:visible .px-removed").first).to_be_visible()
    page.locator(".px-trail").get_by_role("button", name="Next row").click()
    expect(viewer.root.locator(".px-pane:visible")).to_contain_text("size + 100 > size; // fault")
