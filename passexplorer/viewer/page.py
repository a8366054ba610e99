"""The viewer and all its answers, as one HTML file."""

import base64
import gzip
import html
import itertools
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.analysis.source_files import program_files
from passexplorer.analysis.symbols import function_named
from passexplorer.errors import Error, InputError
from passexplorer.hints.hints import hint_texts, quick_hints
from passexplorer.probes.variables.debug_run import share_debug_run
from passexplorer.programs.commands import command_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.files import FileKind, writing
from passexplorer.support.markup import counted, list_briefly
from passexplorer.tasks.executor import TaskPool
from passexplorer.tasks.progress import wait_for
from passexplorer.viewer import assets, events, prefetch, variables
from passexplorer.viewer.answers import Answers
from passexplorer.viewer.comparison import RunComparison
from passexplorer.viewer.comparison_prefetch import comparison_questions
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.outcome import change_in_words
from passexplorer.viewer.protocol import PageData, Question
from passexplorer.viewer.timeline import Timeline

# Each change takes three layouts of a graph or, in a page of a whole run, twelve.
MOST_CHANGES = 1000
# With up to this many changes and functions, a page holds library code and the whole module too.
_MOST_OF_A_WHOLE_RUN = 300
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
PAGE = FileKind(
    "a page that passexplorer wrote",
    rb'(?s)<!doctype html>.*<body class="px-page">\s*<script id="px-data"',
)


class OnScreen(NamedTuple):
    """What a viewer shows of a run, so that a page or a still picture can show the same."""

    step: int | None
    function: str | None
    is_whole_run: bool
    comparison: RunComparison | None


def _changing_steps(timeline: Timeline, function: str | None) -> set[int]:
    """The numbers of the steps that changed a function or, with None, anything."""
    return set(timeline.listed(function, None, "changes").tolist())


def _functions_to_keep(
    run: RecordedRun, functions: Sequence[str] | None, step: int | None
) -> list[str] | None:
    """The functions that a page holds if it opens at a step, or None if it holds the whole run."""
    timeline, known_functions = Timeline(run), run.cached(Functions)
    typed_names = [functions] if isinstance(functions, str) else functions or []
    named = [function_named(str(name), known_functions.defined_names) for name in typed_names]
    if not named:
        change_count = len(_changing_steps(timeline, None))
        if max(change_count, len(known_functions.defined_names)) <= _MOST_OF_A_WHOLE_RUN:
            return None
    failing = run.data.failing_step
    wanted = named or [
        *(failing.functions if failing else ()),
        *(() if step is None else run.data.step(step).functions),
        *(name for name in known_functions.defined_names if name in known_functions.shown_first),
    ]
    kept: list[str] = []
    steps: set[int] = set()
    for name in dict.fromkeys(wanted):
        steps_with_function = steps | _changing_steps(timeline, name)
        if len(steps_with_function) <= MOST_CHANGES and len(kept) < MOST_CHANGES:
            kept.append(name)
            steps = steps_with_function
        elif named:
            raise InputError(
                f"A page holds up to {MOST_CHANGES:,} changes, and with "
                f"{known_functions.labels[name]} this one would have "
                f"{len(steps_with_function):,}. Name fewer in functions=[...], or use trace.save."
            )
    if not kept:
        raise InputError(f"Each function has over {MOST_CHANGES:,} changes. Use trace.save.")
    return kept


def _extract_note(run: RecordedRun, kept: list[str]) -> str:
    """A note that a page holds only the `kept` functions. It names the user's that it lacks."""
    known_functions = run.cached(Functions)
    left_out = [
        known_functions.labels[name]
        for name in known_functions.defined_names
        if name in known_functions.mine and name not in kept
    ]
    total = len(known_functions.defined_names)
    note = f"This page is an extract: {len(kept):,} of {counted(total, 'function')}."
    if len(kept) >= total:
        return note
    if left_out:
        return f"{note} Of the program's own, it lacks {list_briefly(left_out)}."
    return f"{note} The rest are library code."


def _answer_all(answers: Answers, questions: Iterable[Question]) -> dict[tuple[object, ...], str]:
    """The answer to each question, as JSON."""

    def answer_as_json(question: Question) -> str:
        return json.dumps(answers.answer(question))

    distinct = dict.fromkeys(map(tuple, questions))
    with TaskPool(2) as pool:
        futures = [pool.submit(answer_as_json, [*question]) for question in distinct]
        return dict(zip(distinct, wait_for(futures, "Drawing the page", "view"), strict=True))


def _first_screen(answers: Answers) -> OnScreen:
    """What a page opens on by default: the whole run or, if that failed, its last step."""
    steps = answers.timeline.listed(answers.functions.scope, None, "all")
    if len(steps) and not answers.run.data.is_complete:
        return OnScreen(int(steps[-1]), None, is_whole_run=False, comparison=None)
    return OnScreen(answers.timeline.first_step(None), None, is_whole_run=True, comparison=None)


def _command_of_run(run: RecordedRun) -> str:
    """The command that a run's program was compiled with, or "" if none is known."""
    try:
        return command_of(run.runner.program)
    except Error:
        return ""


def _page_data(
    full_run: RecordedRun, kept: list[str] | None, on_screen: OnScreen | None
) -> PageData:
    """All that a page holds: of the `kept` functions or, with None, of the whole run."""
    run = full_run.with_empty_cache()
    share_debug_run(full_run, run)
    if kept is not None:
        run.cached(Functions).narrow_to(kept)
    comparison = None
    # The run before is left out: the user never chose to keep it, let alone to pass it on.
    if on_screen and on_screen.comparison and on_screen.comparison.is_pinned:
        comparison = RunComparison(on_screen.comparison.earlier, run, is_pinned=True)
    answers = Answers(run, comparison, is_for_page=True)
    on_screen = on_screen or _first_screen(answers)
    names = list(answers.functions.defined_names) if kept is None else kept
    whole_module = [None] if kept is None else []
    scopes = list(dict.fromkeys([answers.functions.scope, *whole_module, *names]))
    overview = answers.overview(0, is_live=False, can_skip=False)
    overview["others"] += (symbol for symbol in overview["functions"] if symbol.name not in names)
    overview["functions"] = [symbol for symbol in overview["functions"] if symbol.name in names]
    overview["all"] = kept is None
    question_groups = [prefetch.all_questions(answers, overview["passes"], scopes)]
    question_groups += (prefetch.history_questions(answers, name) for name in names)
    question_groups += (variables.questions_about_function(run, name) for name in names)
    question_groups.append(
        prefetch.step_questions(
            answers, on_screen.step, on_screen.function, holds_whole_run=kept is None
        )
    )
    if comparison:
        question_groups.append(comparison_questions(answers, comparison, scopes))
    texts = _answer_all(answers, itertools.chain(*question_groups))
    texts |= _answer_all(answers, prefetch.source_questions(answers))
    # Many questions have the same answer. Sorted, like answers lie together, and compress better.
    position = {text: index for index, text in enumerate(sorted(set(texts.values())))}
    hints = hint_texts(run, is_quick=not run.data.is_complete)
    if comparison:
        hints.insert(0, change_in_words(comparison, on_screen.function))
    first_hints = {hint.text for hint in quick_hints(run) if hint.comes_first}
    hints.sort(key=lambda text: text not in first_hints)
    return {
        "overview": overview,
        "step": on_screen.step,
        "function": on_screen.function,
        "isWholeRun": on_screen.is_whole_run,
        "command": _command_of_run(full_run),
        "failure": run.data.failure,
        "hints": [*([] if kept is None else [_extract_note(full_run, kept)]), *hints],
        "names": {name: events.names_given(run, name) for name in names},
        "questions": [([*question], position[text]) for question, text in texts.items()],
        "answers": list(position),
    }


def page_bytes(title: str, script: str, data: object) -> bytes:
    """Return a page that runs a script of static/, for which `data` is compressed into it."""
    packed = gzip.compress(json.dumps(data).encode(), 6, mtime=0)
    page = _PAGE.format(
        title=html.escape(title),
        styles=assets.styles(),
        data=base64.b64encode(packed).decode(),
        script=assets.script(script),
    )
    return page.encode(errors="replace")


def write_page(
    run: RecordedRun,
    path: str | Path,
    functions: Sequence[str] | None,
    on_screen: OnScreen | None = None,
) -> str:
    """Write a trace, or some of its functions, as HTML. Returns a note if it is an extract.

    The page opens on what is `on_screen`, and holds the comparison if that is with a pinned run.
    """
    with writing(path, PAGE, unless=program_files(run)) as file:
        kept = _functions_to_keep(run, functions, on_screen.step if on_screen else None)
        data = _page_data(run, kept, on_screen)
        file.write(page_bytes(run.title, "page.js", data))
    return "" if kept is None else _extract_note(run, kept)
