"""The viewer and all its answers, as one HTML file."""

import base64
import gzip
import html
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from passexplorer.analysis.symbols import symbol_of
from passexplorer.errors import InputError, did_you_mean
from passexplorer.progress import wait_for
from passexplorer.store.recording import Recording
from passexplorer.viewer import assets, prefetch
from passexplorer.viewer.answers import Answers
from passexplorer.viewer.protocol import PageData
from passexplorer.viewer.timeline import Timeline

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


def _filters(timeline: Timeline, functions: Sequence[str] | None) -> list[str | None]:
    """The choices that the page offers of a function to show; None stands for all."""
    titles = timeline.titles
    filters: list[str | None] = [None, *titles]
    if functions is not None:
        given = [functions] if isinstance(functions, str) else functions
        names = [symbol_of(str(name), list(titles)) or str(name) for name in given]
        for name in set(names) - titles.keys():
            raise InputError(f"The trace has no function {name!r}.{did_you_mean(name, titles)}")
        filters = list(dict.fromkeys(names)) or filters
    changes = len({int(n) for each in filters for n in timeline.listed(each, None, False)})
    if changes > MOST_CHANGES or len(filters) > MOST_CHANGES:
        raise InputError(
            f"A page holds up to {MOST_CHANGES} changes and functions, and this one would have "
            f"{changes:,} and {len(filters):,}. Choose some with functions=[...]. "
            f"The first are {', '.join(list(titles)[:8])}."
        )
    return filters


def _data(run: Recording, functions: Sequence[str] | None) -> PageData:
    answers = Answers(run)
    filters = _filters(answers.timeline, functions)
    overview = answers.overview(0, is_live=False, can_skip=False)
    overview["functions"] = [pair for pair in overview["functions"] if pair[0] in filters]
    overview["all"] = None in filters
    every = prefetch.all_questions(answers.timeline, overview["passes"], filters)
    asked = [*map(list, dict.fromkeys(map(tuple, every)))]
    with ThreadPoolExecutor(2) as pool:
        futures = [pool.submit(lambda own: json.dumps(answers.answer(own)), q) for q in asked]
        texts = wait_for(futures, "Drawing the page", "view")
    # Many questions have the same answer. Sorted, like answers lie together, and compress better.
    position = {text: index for index, text in enumerate(sorted(set(texts)))}
    listed = answers.timeline.listed(filters[0], None, False)
    return {
        "overview": overview,
        "step": int(listed[0]) if len(listed) else None,
        "function": filters[0],
        "hints": run.replayer.hints() if run.can_replay else [],
        "questions": [(each, position[text]) for each, text in zip(asked, texts, strict=True)],
        "answers": list(position),
    }


def write_page(run: Recording, path: str | Path, functions: Sequence[str] | None) -> None:
    """Write the HTML of a trace, or of these functions in it."""
    file = Path(path).expanduser()
    if str(file.resolve()) == run.data.path:
        raise InputError(f"{path} is the program itself. Name another file for the page.")
    packed = gzip.compress(json.dumps(_data(run, functions)).encode(), mtime=0)
    page = _PAGE.format(
        title=html.escape(run.title),
        styles=assets.styles(),
        data=base64.b64encode(packed).decode(),
        script=assets.script("page.js"),
    )
    try:
        file.write_text(page, encoding="utf-8")
    except OSError as problem:
        raise InputError(f"{path} cannot be written: {problem.strerror}.") from None
