"""A solution in a cell's output.

The HTML is the result's picture and a table of the iterations, which an untrusted notebook keeps.
Where scripts run, stepper.js adds the controls. It has every iteration, so it needs no kernel.
"""

import html
import json
from collections.abc import Callable, Iterator
from importlib import resources

from passexplorer.course.flow.iterations import SIDES, Iterations
from passexplorer.course.flow.pictures import Pictures, title_of
from passexplorer.errors import RunError
from passexplorer.graphs.graph import image_html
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


def _worklist(record: Iterations, number: int) -> str:
    waiting = record.worklist_after(number)
    names = ", ".join(record.blocks[at].name for at in waiting[:_MOST_WAITING])
    more = len(waiting) - _MOST_WAITING
    return f"{names} and {more:,} more" if more > 0 else names or "empty"


def _captions(record: Iterations) -> Iterator[tuple[str, str]]:
    """What happened and what is left to do: at the start, at each iteration, and in the end."""
    last = len(record.done)
    yield "The start: no block has been visited.", f"Worklist: {_worklist(record, 0)}"
    for number, each in enumerate(record.done, 1):
        sides = " and ".join(side for side, own in zip(SIDES, each.changed, strict=True) if own)
        name = record.blocks[each.block].name
        happened = f"Iteration {number:,} of {last:,}, at {name}: {sides or 'nothing'} changed."
        yield happened, f"Worklist: {_worklist(record, number)}"
    yield f"The result, after {counted(last, 'iteration')}.", "Worklist: empty"


def _table(head: tuple[str, ...], rows: list[tuple[object, ...]], total: int, where: str) -> str:
    def row(tag: str, cells: tuple[object, ...]) -> str:
        texts = (html.escape(text_of(cell)) for cell in cells)
        return f"<tr>{''.join(f'<{tag} {_CELL}>{text}</{tag}>' for text in texts)}</tr>"

    shown, size = [], 0
    for cells in rows:
        shown.append(row("td", cells))
        if (size := size + len(shown[-1])) > _MOST_CHARACTERS // 10:
            break
    left = total - len(shown)
    rest = markup.heading("", f"The other {left:,} are in {where}") if left else ""
    return f"<table><thead>{row('th', head)}</thead><tbody>{''.join(shown)}</tbody></table>{rest}"


def _iterations(record: Iterations) -> str:
    rows: list[tuple[object, ...]] = [
        (number, record.blocks[each.block].name, *each.values, _worklist(record, number))
        for number, each in enumerate(record.done[:_MOST_ROWS], 1)
    ]
    table = _table(("", "block", *SIDES, "worklist"), rows, len(record.done), ".iterations")
    return f"<details><summary>The iterations as a table</summary>{table}</details>"


def _result(record: Iterations) -> str:
    pairs = zip(record.blocks[:_MOST_ROWS], record.values_after(len(record.done)), strict=False)
    rows: list[tuple[object, ...]] = [(block.name, *values) for block, values in pairs]
    return _table(("block", *SIDES), rows, len(record.blocks), ".table")


def _stepper(record: Iterations, pictures: Pictures) -> str | None:
    """None if it would be too large."""
    edits, size = [], 0
    for edit in pictures.edits():
        edits.append(edit)
        if (size := size + sum(map(len, edit.values()))) > _MOST_CHARACTERS:
            return None
    data: dict[str, object] = {
        "pieces": pictures.pieces(),
        "edits": edits,
        "captions": list(_captions(record)),
    }
    data["spans"] = [[round(each, 3) for each in span] for span in pictures.spans()]
    # With no < in it, nothing in the data can end its element.
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    script = resources.files(__package__).joinpath("stepper.js").read_text(encoding="utf-8")
    return (
        f"<px-stepper>{image_html(title_of(record), pictures.graph(None).svg)}"
        f'<script type="application/json">{text}</script></px-stepper><script>{script}</script>'
    )


def html_of(record: Iterations, pictures: Callable[..., Pictures]) -> str:
    """`pictures` takes `names_only`."""
    sizes = f"{counted(len(record.blocks), 'block')}, {counted(len(record.done), 'iteration')}"
    names_only = sum(len(block.instructions) for block in record.blocks) > _MOST_INSTRUCTIONS
    body, why = None, "This is too large to step through. .graph(iteration) draws any iteration."
    try:
        if len(record.blocks) <= _MOST_BLOCKS:
            body = _stepper(record, pictures(names_only=names_only))
    except RunError as problem:
        why = str(problem)
    if body and names_only:
        body = markup.note("Names only: the blocks are too long. .graph() has their text.") + body
    body = body or markup.note(why) + _result(record)
    return markup.output(markup.heading(title_of(record), sizes), body, _iterations(record))
