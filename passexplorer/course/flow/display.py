"""A solution in a cell's output.

The HTML is the result's picture and a table of the iterations, which an untrusted notebook keeps.
Where scripts run, stepper.js adds the controls. It has every iteration, so it needs no kernel.
"""

import html
import json
from collections.abc import Callable, Iterator
from importlib import resources

from passexplorer.course.flow.iterations import SIDES, Iteration, Iterations
from passexplorer.course.flow.pictures import Pictures, title_of
from passexplorer.errors import RunError
from passexplorer.graphs.graph import dark_style, image_html
from passexplorer.graphs.notes import text_of
from passexplorer.support import markup
from passexplorer.support.markup import counted

# Past these a picture cannot be taken in, or would make the notebook slow to save.
_MOST_INSTRUCTIONS = 400
_MOST_BLOCKS = 150
_MOST_CHARACTERS = 4_000_000
_MOST_ROWS = 100
_MOST_WAITING = 8
_CELL = 'style="text-align:left;vertical-align:top"'


def _worklist_text(record: Iterations, number: int) -> str:
    """Returns the names of the first few blocks that wait after iteration `number`."""
    waiting = record.worklist_after(number)
    names = ", ".join(record.blocks[index].name for index in waiting[:_MOST_WAITING])
    more = len(waiting) - _MOST_WAITING
    if more > 0:
        return f"{names} and {more:,} more"
    return names or "empty"


def _outcome_in_words(record: Iterations, iteration: Iteration) -> str:
    """Returns what a visit did to its block's IN and OUT."""
    sides = " and ".join(iteration.new_sides)
    if record.has_changed(iteration):
        return f"{sides} changed"
    if sides:
        return f"{sides} is new, but {record.result_side} comes out the same"
    return "IN and OUT stay the same"


def _captions(record: Iterations) -> Iterator[tuple[str, str]]:
    """Yields what happened and the worklist, for the start, each iteration and the end."""
    last = len(record.done)
    yield "The start: no block has been visited.", f"Worklist: {_worklist_text(record, 0)}"
    for number, iteration in enumerate(record.done, 1):
        name = record.blocks[iteration.block].name
        outcome = _outcome_in_words(record, iteration)
        happened = f"Iteration {number:,} of {last:,}, at {name}: {outcome}."
        yield happened, f"Worklist: {_worklist_text(record, number)}"
    yield f"The result, after {counted(last, 'iteration')}.", "Worklist: empty"


def _html_table(
    head: tuple[str, ...], rows: list[tuple[object, ...]], total: int, where: str
) -> str:
    """Returns an HTML table of the rows that fit, and a note of `where` the others are."""

    def row(tag: str, cells: tuple[object, ...]) -> str:
        texts = (html.escape(text_of(cell)) for cell in cells)
        return f"<tr>{''.join(f'<{tag} {_CELL}>{text}</{tag}>' for text in texts)}</tr>"

    shown = []
    size = 0
    for cells in rows:
        shown.append(row("td", cells))
        size += len(shown[-1])
        if size > _MOST_CHARACTERS // 10:
            break
    omitted = total - len(shown)
    rest = markup.heading("", f"The other {omitted:,} are in {where}") if omitted else ""
    return f"<table><thead>{row('th', head)}</thead><tbody>{''.join(shown)}</tbody></table>{rest}"


def _iterations_table(record: Iterations) -> str:
    """Returns a collapsed HTML table of the first iterations."""
    rows: list[tuple[object, ...]] = [
        (
            number,
            record.blocks[iteration.block].name,
            *iteration.values,
            record.has_changed(iteration),
            _worklist_text(record, number),
        )
        for number, iteration in enumerate(record.done[:_MOST_ROWS], 1)
    ]
    head = ("", "block", *SIDES, "changed", "worklist")
    table = _html_table(head, rows, len(record.done), ".iterations")
    return f"<details><summary>The iterations as a table</summary>{table}</details>"


def _result_table(record: Iterations) -> str:
    """Returns an HTML table of the final IN and OUT of the first blocks."""
    pairs = zip(record.blocks[:_MOST_ROWS], record.values_after(len(record.done)), strict=False)
    rows: list[tuple[object, ...]] = [(block.name, *values) for block, values in pairs]
    return _html_table(("block", *SIDES), rows, len(record.blocks), ".table")


def _stepper_html(record: Iterations, pictures: Pictures) -> str | None:
    """Returns the HTML and script of a picture to step through, or None if it is too large."""
    edits = []
    size = 0
    for edit in pictures.edits():
        edits.append(edit)
        size += sum(map(len, edit.values()))
        if size > _MOST_CHARACTERS:
            return None
    data: dict[str, object] = {
        "pieces": pictures.pieces(),
        "edits": edits,
        "style": dark_style(),
        "captions": list(_captions(record)),
    }
    data["spans"] = [[round(fraction, 3) for fraction in span] for span in pictures.spans()]
    # With no < in it, nothing in the data can end its element.
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    script = resources.files(__package__).joinpath("stepper.js").read_text(encoding="utf-8")
    return (
        f"<px-stepper>{image_html(title_of(record), pictures.graph(None).svg)}"
        f'<script type="application/json">{text}</script></px-stepper><script>{script}</script>'
    )


def html_of(record: Iterations, pictures: Callable[..., Pictures]) -> str:
    """Returns the HTML that shows a solution. `pictures(names_only=...)` gives its Pictures."""
    sizes = f"{counted(len(record.blocks), 'block')}, {counted(len(record.done), 'iteration')}"
    names_only = sum(len(block.instructions) for block in record.blocks) > _MOST_INSTRUCTIONS
    body = None
    reason = "This is too large to step through. .graph(iteration) draws any iteration."
    try:
        if len(record.blocks) <= _MOST_BLOCKS:
            body = _stepper_html(record, pictures(names_only=names_only))
    except RunError as problem:
        reason = str(problem)
    if body and names_only:
        body = markup.note("Names only: the blocks are too long. .graph() has their text.") + body
    if not body:
        body = markup.note(reason) + _result_table(record)
    return markup.output(markup.heading(title_of(record), sizes), body, _iterations_table(record))
