"""The widgets come to life however long the browser takes to load them."""

import threading

import pytest
from lab import Viewer, press, type_in
from playwright.sync_api import expect

# anywidget starts a 2 s timer and then loads a script from a Blob. This makes every script of ours
# take longer than that, without touching the timer.
SLOW_SCRIPTS = """{
  window.Blob = class extends Blob {
    constructor(parts, options) {
      const isOurs = typeof parts?.[0] === "string" && parts[0].includes("scriptedWidget(");
      const delay = "await new Promise((resolve) => setTimeout(resolve, 2500));";
      super(isOurs ? [delay, ...parts] : parts, options);
    }
  };
}"""
pytestmark = pytest.mark.own_page
EXPLORER = 'ex = px.Explorer(px.example("licm"), "mem2reg,loop-rotate,licm"); ex'


def assert_explorer_is_alive(page, lab):
    viewer = Viewer(page)
    viewer.select(10)
    lab.expect("ex.step", 10)
    type_in(page.locator(".px-pipeline input").first, "sroa")
    expect(viewer.title).to_have_text("sroa on hoist")
    press(page, "Program")
    expect(page.locator(".px-source-editor [class*=px-t-]").first).to_be_visible()
    page.locator(".px-examples select").select_option("vec")
    expect(page.get_by_label("Source", exact=True)).to_have_value(
        lab.python("px.example('vec').source")
    )
    expect(viewer.root.get_by_label("Function to show")).to_have_value("add")
    viewer.whole_run.click()
    expect(viewer.title).to_contain_text("sroa on add")
    page.keyboard.press("Control+z")
    expect(viewer.title).to_have_text("sroa on hoist")


def test_every_widget_outlasts_anywidgets_timer(page, notebook):
    timeouts = []
    page.on("pageerror", lambda error: timeouts.append(error.message))
    page.add_init_script(SLOW_SCRIPTS)
    lab = notebook(EXPLORER, 'alone = px.Viewer(px.run(px.example("ssa"), "mem2reg")); alone')
    assert_explorer_is_alive(page, lab)
    lab.python("0", 'alone.trace = px.run(px.example("ssa"), "sroa")')
    expect(Viewer(page, 1).title).to_contain_text("sroa on")
    # The timer did run out: for both viewers, and the Explorer's frame.
    assert timeouts == ["[anywidget] Failed to initialize model."] * 3


@pytest.mark.matrix
def test_run_all_with_the_cpu_throttled(page, notebook):
    lab = notebook(EXPLORER, 'alone = px.Viewer(px.run(px.example("ssa"))); alone', slowdown=4)
    assert_explorer_is_alive(page, lab)
    lab.python("0", 'alone.trace = px.run(px.example("ssa"), "sroa")')
    expect(Viewer(page, 1).title).to_contain_text("sroa on")


def test_a_viewer_that_is_drawn_before_its_first_overview(page, notebook):
    held, release = [], threading.Event()

    def relay(socket):
        server = socket.connect_to_server()

        def from_kernel(message):
            text = message if isinstance(message, str) else message.decode(errors="replace")
            is_overview = '"_overview"' in text and '"method": "update"' in text
            if is_overview and not release.is_set():
                held.append((socket, message))
            else:
                socket.send(message)

        server.on_message(from_kernel)

    page.route_web_socket("**/api/kernels/**", relay)
    lab = notebook(EXPLORER)
    expect(page.locator(".px-explorer")).to_contain_text("There is no run to show.")
    assert held
    release.set()
    for socket, message in held:
        socket.send(message)
    Viewer(page).select(10)
    lab.expect("ex.step", 10)
