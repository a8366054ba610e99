"""What our objects show in a cell is legible in a dark theme, and follows the theme at once."""

import io

import numpy as np
from matplotlib import image
from playwright.sync_api import expect
from waiting import wait_until

import passexplorer as px

CELLS = (
    'trace = px.run(px.example("licm"), "mem2reg,loop-rotate,licm")\n'
    'step = next(step for step in trace if step.name == "loop-rotate")\n'
    "step.diff().cfg()",
    "step",
    "step.after",
    'px.compare(px.run(trace.program, "mem2reg,licm"), trace)',
    'px.run(trace.program, "mem2reg,licm")',
    'px.dataflow(trace.final.function("hoist"), lambda block, seen: seen | {block.name},\n'
    "            set.union, initial=set(), boundary=set())",
)
# For each piece of text in our outputs: the text, the lightness behind it, and its contrast.
_TEXT_COLOURS = """() => {
  const parse = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const over = ([red, green, blue, alpha = 1], below) =>
    [red, green, blue].map((part, at) => part * alpha + below[at] * (1 - alpha));
  const ground = (part) => part
    ? over(parse(getComputedStyle(part).backgroundColor), ground(part.parentElement))
    : [255, 255, 255];
  const lightness = (parts) =>
    parts.reduce((sum, part, at) => sum + [0.2126, 0.7152, 0.0722][at] * (part / 255) ** 2.2, 0);
  const hasText = (part) => [...part.childNodes].some((node) => node.data?.trim());
  const parts = [...document.querySelectorAll(".px-cell-output *")];
  return parts.filter((part) => part.checkVisibility() && hasText(part)).map((part) => {
    const style = getComputedStyle(part), below = ground(part);
    const [red, green, blue, alpha = 1] = parse(style.color);
    const ink = lightness(over([red, green, blue, alpha * style.opacity], below));
    const back = lightness(below);
    const contrast = (Math.max(back, ink) + 0.05) / (Math.min(back, ink) + 0.05);
    return [part.textContent, back, contrast];
  });
}"""


def is_dark(picture):
    """Whether a picture is painted mostly dark. It must have light text then, and else dark."""
    greys = image.imread(io.BytesIO(picture.screenshot()))[..., :3].mean(axis=2)
    assert np.ptp(greys) > 0.7
    return np.median(greys) < 0.2


def assert_text_is_legible_on_dark(page):
    colours = page.evaluate(_TEXT_COLOURS)
    assert len(colours) > 20
    assert [text for text, back, contrast in colours if back > 0.15 or contrast < 4.5] == []


def set_theme(lab, name):
    lab.command("apputils:change-theme", theme=f"JupyterLab {name}")
    expect(lab.page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {name}")
    expect(lab.page.locator("#jupyterlab-splash")).to_have_count(0)


def test_outputs_follow_jupyterlabs_theme_whether_or_not_they_are_trusted(page, notebook):
    page.set_viewport_size({"width": 1000, "height": 5000})
    # It is the theme that counts, and not the desktop.
    page.emulate_media(color_scheme="dark")
    lab = notebook(*CELLS)
    expect(page.get_by_label("Iteration")).to_be_visible()
    graph, solution = page.locator(".px-cell-picture").all()
    assert not is_dark(graph)
    assert not is_dark(solution)
    assert min(back for _, back, _ in page.evaluate(_TEXT_COLOURS)) > 0.7

    page.emulate_media(color_scheme="light")
    set_theme(lab, "Dark")
    wait_until(lambda: is_dark(graph) and is_dark(solution), "the pictures to turn dark")
    page.get_by_role("button", name="Previous", exact=True).click()
    assert is_dark(solution)
    assert_text_is_legible_on_dark(page)

    page.evaluate(
        "for (const cell of jupyterapp.shell.currentWidget.model.cells) cell.trusted = false"
    )
    expect(page.locator(".px-cell-output style")).to_have_count(0)
    expect(page.locator(".px-cell-picture")).to_have_count(2)
    assert is_dark(graph)
    assert is_dark(solution)
    # Without a style sheet, coloured code keeps the light panel that its colours are for.
    expect(page.locator(".px-cell-code")).to_have_css("background-color", "rgb(250, 251, 252)")
    page.locator(".px-cell-code").evaluate("panel => panel.remove()")
    assert_text_is_legible_on_dark(page)


def test_the_marks_of_other_front_ends_and_saved_files(page, tmp_path):
    step = px.run(px.example("licm"), "mem2reg")[0]
    graph = step.after.cfg("hoist")
    printed = px.run(px.example("licm"), "mem2reg,dot-cfg")[1].graphs[0]
    outputs = "".join(shown._repr_html_() for shown in (graph, printed, step, step.after))
    pictures = [page.locator(".px-cell-picture").nth(index) for index in range(2)]
    dark_body = 'style="background:#1f1f1f;color:#cccccc"'
    for opening in (
        f'<html theme="dark"><body {dark_body}>',
        f'<body class="vscode-dark" {dark_body}>',
        f'<body class="vscode-high-contrast" {dark_body}>',
    ):
        page.set_content(opening + outputs)
        assert all(map(is_dark, pictures))
        assert_text_is_legible_on_dark(page)
    page.emulate_media(color_scheme="dark")
    page.set_content(f'<body class="vscode-high-contrast vscode-high-contrast-light">{outputs}')
    assert not any(map(is_dark, pictures))
    graph.save(tmp_path / "graph.svg")
    page.goto((tmp_path / "graph.svg").as_uri())
    expect(page.locator("text", has_text="entry").first).to_have_css("fill", "rgb(31, 35, 40)")
