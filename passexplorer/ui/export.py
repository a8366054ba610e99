"""The viewer and all its answers, as one HTML file."""

import base64
import gzip
import html
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from passexplorer.errors import InputError, did_you_mean
from passexplorer.trace.symbols import symbol_of
from passexplorer.trace.trace import Trace
from passexplorer.ui import assets, questions
from passexplorer.ui.views import Views

# Each takes up to twelve layouts.
MOST_CHANGES = 300
_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline';
    style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{styles}</style>
<body class="px-page">
<script id="px-data" type="application/gzip">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def _filters(views: Views, functions: Sequence[str] | None) -> list[str | None]:
    """The choices that the page offers of a function to show; None stands for all."""
    titles = views.timeline.titles
    filters: list[str | None] = [None, *titles]
    if functions is not None:
        given = [functions] if isinstance(functions, str) else functions
        names = [symbol_of(str(name), list(titles)) or str(name) for name in given]
        for name in set(names) - titles.keys():
            raise InputError(f"The trace has no function {name!r}.{did_you_mean(name, titles)}")
        filters = list(dict.fromkeys(names)) or filters
    changes = len({int(n) for each in filters for n in views.timeline.listed(each, None, False)})
    if changes > MOST_CHANGES or len(filters) > MOST_CHANGES:
        raise InputError(
            f"A page holds up to {MOST_CHANGES} changes and functions, and this one would have "
            f"{changes:,} and {len(filters):,}. Choose some with functions=[...]. "
            f"The first are {', '.join(list(titles)[:8])}."
        )
    return filters


def page(trace: Trace, functions: Sequence[str] | None) -> str:
    """The HTML of a trace, or of these functions in it."""
    views = Views(trace)
    filters = _filters(views, functions)
    asked = list(dict.fromkeys(map(tuple, questions.every_one(views, filters))))
    trace.remarks  # noqa: B018  (once, rather than in each thread)
    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(lambda each: json.dumps(views.answer(list(each))), asked))
    # Many questions have the same answer. Sorted, like answers lie together, and compress better.
    position = {answer: index for index, answer in enumerate(sorted(set(answers)))}
    overview = views.overview()
    overview["functions"] = [pair for pair in overview["functions"] if pair[0] in filters]
    listed = views.timeline.listed(filters[0], None, False)
    data = {
        "overview": overview | {"run": 0, "live": False, "all": None in filters, "canSkip": False},
        "step": int(listed[0]) if len(listed) else None,
        "function": filters[0],
        "hints": trace.hints,
        "questions": [
            [each, position[answer]] for each, answer in zip(asked, answers, strict=True)
        ],
        "answers": list(position),
    }
    packed = base64.b64encode(gzip.compress(json.dumps(data).encode(), mtime=0)).decode()
    return _PAGE.format(
        title=html.escape(trace._title()),
        styles=assets.styles(),
        data=packed,
        script=assets.script("page.js"),
    )
