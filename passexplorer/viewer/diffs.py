"""A diff as the viewer gets it."""

import itertools
from collections.abc import Callable, Mapping
from typing import Literal, cast

from passexplorer.diffs import pairing, sections
from passexplorer.diffs.diff import Changes
from passexplorer.ir import listing
from passexplorer.support.markup import counted
from passexplorer.viewer.protocol import CodeLine, DiffRow, DiffSection, SectionedDiff

_MOST_LINES = 20_000
_MOST_SECTIONS = 40
_LineOf = Callable[[listing.ListingLine], CodeLine]


def _section(section: sections.Section, line_of: _LineOf, labels: Mapping[str, str]) -> DiffSection:
    """One section of a diff, with each changed line linked to its other version."""
    title, rows, (old, new) = section
    state = new or old
    name = state.name if state else None
    fate: Literal["", "new", "deleted"] = ""
    if bool(old) != bool(new):
        fate = "new" if new else "deleted"
    tags = cast(list[Literal["+", "-", " "]], [row.tag for row in rows])
    shown = [
        DiffRow(tag, line_of(row.line), -1, False) for tag, row in zip(tags, rows, strict=True)
    ]
    for index, partner in pairing.partners_of(rows).items():
        moved = pairing.has_moved(rows[index].line, rows[partner].line)
        shown[index] = shown[index]._replace(partner=partner, moved=moved)
    return {
        "title": labels.get(name or "", title),
        "function": name,
        "fate": fate,
        "rows": shown,
    }


def sections_that_fit(lengths: list[int], total: int) -> tuple[int, str]:
    """How many sections of these lengths a pane can take, and a note on the rest of `total`."""
    fitting = 1 + sum(size < _MOST_LINES for size in itertools.accumulate(lengths))
    count = min(fitting, _MOST_SECTIONS, len(lengths))
    if count == total:
        return count, ""
    note = f"{counted(total - count, 'other function')} changed."
    if count < len(lengths):
        note += " Choose one above the list to see it."
    return count, note


def diff_of(
    change: Changes, wanted: list[sections.Section], line_of: _LineOf, labels: Mapping[str, str]
) -> SectionedDiff:
    """A diff with as many of the `wanted` sections as a pane can take, and a note on the rest."""
    lengths = [len(section.rows) for section in wanted]
    count, note = sections_that_fit(lengths, len(change.sections))
    if change.is_all_hidden and not note:
        note = "Only what is hidden by default changed."
    shown = wanted[:count]
    return {"sections": [_section(section, line_of, labels) for section in shown], "note": note}
