"""Measures how long a user waits in a real JupyterLab, by the page's own clock."""

from collections.abc import Callable
from pathlib import Path

from lab import Notebook, Viewer, launch, serving
from playwright.sync_api import Locator, sync_playwright
from timing import Work, report, spread

# A brisk reader's pause between two actions, in milliseconds.
_PAUSE = 250
# Measures from an event until the frame after the one in which the pane has new content.
_STOPWATCH = """(pane, event) => {
  window.painted = new Promise((done) => addEventListener(event, ({ timeStamp }) => {
    const stop = () => done(performance.now() - timeStamp);
    new MutationObserver((_, observer) => {
      if (pane.ariaBusy === "true") return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(stop));
    }).observe(pane, { attributeFilter: ["aria-busy"] });
  }, { once: true, capture: true }));
}"""


def _seconds_until_painted(viewer: Viewer, pane: Locator, event: str, act: Work) -> float:
    viewer.page.wait_for_timeout(_PAUSE)
    pane.evaluate(_STOPWATCH, event)
    act()
    return float(viewer.page.evaluate("window.painted")) / 1e3


def _time_arrow_key(viewer: Viewer) -> str:
    viewer.root.locator(".px-step").first.click()
    viewer.settled()

    def press() -> None:
        viewer.page.keyboard.press("ArrowDown")

    return spread(
        [_seconds_until_painted(viewer, viewer.first, "keydown", press) for _ in range(100)]
    )


def _time_knob(viewer: Viewer) -> str:
    viewer.page.get_by_role("button", name="Knobs").click()
    # The panel takes the picture's place, unless both views are asked for.
    viewer.second.wait_for(state="hidden")
    viewer.root.get_by_role("button", name="Two views").click()
    viewer.settled()
    knob = viewer.page.locator(".px-loop_interleaving select")

    def turn(label: str) -> float:
        return _seconds_until_painted(
            viewer, viewer.second, "change", lambda: knob.select_option(label=label)
        )

    return spread([turn(label) for label in ["off", "on"] * 10])


def in_browser(stb: Path) -> None:
    """Step through stb_image with the arrow key, and turn a knob on an example."""
    in_the_middle = "ex.function = None; ex.step = len(ex.trace) // 2"
    at_vectoriser = "ex.step = int(ex.trace.steps.query('name == \"loop-vectorize\"').index[0])"
    cases: list[tuple[str, str, str, str, Callable[[Viewer], str]]] = [
        ("stb", "key to painted diff", f"px.run({str(stb)!r})", in_the_middle, _time_arrow_key),
        ("vec", "knob to new picture", "px.run(px.example('vec'))", at_vectoriser, _time_knob),
    ]
    with serving(stb.parent) as server, sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 1600, "height": 1300})
        for subject, what, trace, place, measure in cases:
            lab = Notebook(page, server, stb.parent, f"ex = px.Explorer({trace}); {place}; ex")
            report(subject, what, measure(Viewer(page)))
            lab.close()
