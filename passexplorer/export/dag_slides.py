"""Writes the steps inside instruction selection as a PDF, with a DAG on each page."""

import re

from passexplorer.analysis.dags.graphs import dag_graph_of_steps
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.symbols import in_words
from passexplorer.errors import InputError
from passexplorer.graphs import saving, svg
from passexplorer.graphs.drawing import CHARACTER_WIDTH
from passexplorer.store.recording import Recording
from passexplorer.tasks.progress import progress

_MARGIN = 12
_CAPTION_HEIGHT = 28


def _page(run: Recording, number: int) -> str:
    """Return the SVG of what one step changed, under a caption."""
    step = run.data.step(number)
    caption = f"Step {number}: {step.name} on {in_words(step.where)}"
    opening, _, shapes = dag_graph_of_steps(run, number, number).svg.partition(">")
    [(width, height)] = re.findall(r'viewBox="\S+ \S+ (\S+) (\S+)"', opening)
    page_width = max(float(width), len(caption) * CHARACTER_WIDTH + 2 * _MARGIN)
    place = f"translate({(page_width - float(width)) / 2:.2f} {_CAPTION_HEIGHT})"
    return (
        svg.opening(page_width, float(height) + _CAPTION_HEIGHT)
        + svg.text(_MARGIN, _CAPTION_HEIGHT - _MARGIN / 2, caption, bold=True)
        + svg.group(place, shapes.rpartition(svg.CLOSING)[0])
        + svg.CLOSING
    )


def save(run: Recording, path: saving.AnyPath, function: str | None, numbers: list[int]) -> None:
    """Write a page for each of these steps that changed a DAG."""
    saving.format_of(path, "A range of steps", ["pdf"])
    name = in_words(ModuleState.final(run).find(function).name)
    steps = (run.data.step(number) for number in numbers)
    changing = [step.number for step in steps if step.changed and step.name != "finish"]
    if not changing:
        raise InputError("None of these steps changed a DAG. Leave steps out, to have them all.")
    with progress("Drawing the steps"):
        pages = (_page(run, number) for number in changing)
        saving.write_pages(path, pages, f"DAGs of {name}")
