"""The viewer and all its answers, as one HTML file."""

import base64
import gzip
import html
import json
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from passexplorer.analysis.symbols import function_named
from passexplorer.errors import InputError
from passexplorer.progress import wait_for
from passexplorer.store.recording import Recording
from passexplorer.viewer import assets, prefetch
from passexplorer.viewer.answers import Answers
from passexplorer.viewer.protocol import PageData, Question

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


def _scopes(answers: Answers, functions: Sequence[str] | None) -> list[str | None]:
    """The choices that the page offers of a function to show; None stands for all."""
    names = [each.name for each in answers.functions.defined()]
    scopes = [answers.functions.scope, None, *names]
    if functions is not None:
        given = [functions] if isinstance(functions, str) else functions
        scopes = [function_named(str(name), names) for name in given] or scopes
    scopes = list(dict.fromkeys(scopes))
    changes = len({int(n) for s in scopes for n in answers.timeline.listed(s, None, "changes")})
    if changes > MOST_CHANGES or len(scopes) > MOST_CHANGES:
        raise InputError(
            f"A page holds up to {MOST_CHANGES} changes and functions, and this one would have "
            f"{changes:,} and {len(scopes):,}. Choose some with functions=[...]. "
            f"The first are {', '.join(answers.functions.labels[name] for name in names[:8])}."
        )
    return scopes


def _answered(answers: Answers, questions: Iterable[Question]) -> dict[tuple[object, ...], str]:
    asked = dict.fromkeys(map(tuple, questions))
    with ThreadPoolExecutor(2) as pool:
        futures = [pool.submit(lambda q: json.dumps(answers.answer(q)), [*own]) for own in asked]
        return dict(zip(asked, wait_for(futures, "Drawing the page", "view"), strict=True))


def _data(run: Recording, functions: Sequence[str] | None) -> PageData:
    answers = Answers(run)
    scopes = _scopes(answers, functions)
    overview = answers.overview(0, is_live=False, can_skip=False)
    overview["others"] += (each for each in overview["functions"] if each.name not in scopes)
    overview["functions"] = [each for each in overview["functions"] if each.name in scopes]
    overview["all"] = None in scopes
    texts = _answered(answers, prefetch.all_questions(answers, overview["passes"], scopes))
    texts |= _answered(answers, prefetch.source_questions(answers))
    # Many questions have the same answer. Sorted, like answers lie together, and compress better.
    position = {text: index for index, text in enumerate(sorted(set(texts.values())))}
    function = None if overview["all"] else scopes[0]
    return {
        "overview": overview,
        "step": answers.timeline.first_step(function),
        "function": function,
        "hints": run.replayer.hints() if run.can_replay else [],
        "questions": [([*question], position[text]) for question, text in texts.items()],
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
