"""A whole diff as a picture."""

from passexplorer.graphs import saving, svg
from passexplorer.graphs.drawing import CHARACTER_WIDTH, POINTS, printable
from passexplorer.support.palette import LIGHT

FILLS = {"+": "#dafbe1", "-": LIGHT["red-soft"], "@": LIGHT["band"]}
_COLUMNS = 110
_ROWS_ON_A_PAGE = 70
_ROW_HEIGHT = 15
_MARGIN = 10
_CONTINUED = "    \N{RIGHTWARDS ARROW WITH HOOK} "

_Row = tuple[str, str]


def _wrapped(tag: str, line: str) -> list[_Row]:
    """A line as rows that fit the page. It breaks after a space if there is one near the edge."""
    line = printable(line)
    lead = ""
    rows = []
    while len(lead + line) > _COLUMNS:
        room = _COLUMNS - len(lead)
        cut = line.rfind(" ", room // 2, room) + 1 or room
        rows.append((tag, lead + line[:cut]))
        line, lead = line[cut:], tag.replace("@", " ") + _CONTINUED
    return [*rows, (tag, lead + line)]


def _page(heading: str, rows: list[_Row], columns: int) -> str:
    """The SVG of a heading and some rows, each on the colour of its tag."""
    width = max(columns, len(heading)) * CHARACTER_WIDTH + 2 * _MARGIN
    top = _MARGIN + _ROW_HEIGHT + _MARGIN // 2
    parts = [svg.opening(width, top + len(rows) * _ROW_HEIGHT + _MARGIN)]
    parts.append(svg.text(_MARGIN, _MARGIN + POINTS, heading, bold=True))
    for index, (tag, line) in enumerate(rows):
        y = top + index * _ROW_HEIGHT
        if tag in FILLS:
            parts.append(svg.box(0, y, width, _ROW_HEIGHT, FILLS[tag]))
        parts.append(svg.text(_MARGIN, y + POINTS, line))
    return "".join((*parts, svg.CLOSING))


def save(path: saving.AnyPath, title: str, summary: str, lines: list[_Row]) -> None:
    """Write a diff's lines, each given with its tag, as an SVG, a PNG or a PDF of several pages."""
    is_pdf = saving.format_of(path, "A diff") == "pdf"
    rows = [row for tag, line in lines for row in _wrapped(tag, line)]
    heading, columns = f"{title}: {summary}", max((len(line) for _, line in rows), default=0)
    if not is_pdf or len(rows) <= _ROWS_ON_A_PAGE:
        saving.write_picture(path, _page(heading, rows, columns), title)
        return
    starts = range(0, len(rows), _ROWS_ON_A_PAGE)
    rows += [(" ", "")] * (-len(rows) % _ROWS_ON_A_PAGE)
    pages = (
        _page(f"{heading} (page {n} of {len(starts)})", rows[at : at + _ROWS_ON_A_PAGE], _COLUMNS)
        for n, at in enumerate(starts, 1)
    )
    saving.write_pages(path, pages, title)
