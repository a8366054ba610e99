"""Questions that the viewer is sure to ask, so that they can be answered ahead.

These mirror the `ask` calls in static/. A question that is missed here is merely asked of the
kernel, but in an exported page it goes unanswered: the browser tests look for that.
"""

import itertools
import math
from collections.abc import Iterator

from passexplorer.analysis.dags.record import dag_record, has_dags
from passexplorer.analysis.provenance import Provenance
from passexplorer.analysis.source_files import LINES, SourceFiles
from passexplorer.runners.runner import RecordedRun
from passexplorer.viewer import variables
from passexplorer.viewer.answers import Answers
from passexplorer.viewer.first_screen import first_views
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.protocol import MINE, PAGE, Listed, Question, StepRange

_BOTH = (False, True)
_LISTS_OF_A_PAGE: tuple[Listed, ...] = ("remarks", "all")


def _diffs(moment: StepRange, function: str | None, metadata: tuple[bool, ...]) -> list[Question]:
    """The questions for a step's diff, with each of these settings of the Metadata switch."""
    before, after = moment["before"], moment["after"]
    if moment["step"] is None:
        function = moment["focus"]
    return [["diff", before, after, function, shown] for shown in metadata if before != after]


def _cfg(moment: StepRange) -> list[Question]:
    """The question for the CFG with its switches as they start, if there is a function to show."""
    was, now, focus = moment["was"], moment["now"], moment["focus"]
    return [] if focus is None else [["graph", "cfg", was, now, focus, False, False, False]]


def _may_be_stored(answers: Answers, file: int) -> bool:
    """Whether a source file's text may go into a page, or into a widget's state, which is saved."""
    files = answers.run.cached(SourceFiles)
    return not file or files.is_kept(files.paths[file])


def whole_run_questions(answers: Answers, function: str | None) -> Iterator[Question]:
    """The questions for the first screen: what the whole run made of a function."""
    moment = answers.timeline.moment(None, None, function)
    focus = moment["focus"]
    yield ["moment", None, None, function]
    yield ["outline", function or answers.functions.scope, None, "changes"]
    yield ["chart", function or answers.functions.scope, None, "changes"]
    if focus is not None:
        yield ["story", focus, False]
    file = moment["place"] // LINES
    questions_by_view: dict[str, list[Question]] = {
        "source": [["source", file]] if _may_be_stored(answers, file) else [],
        "ir": [["ir", moment["after"] if focus is None else moment["now"], focus, False]],
        "diff": _diffs(moment, function, (False,)),
        "cfg": _cfg(moment),
        "dag": [["dag", None, None, None]],
        "assembly": [["assembly"]],
    }
    for view in answers.run.cached(first_views):
        yield from questions_by_view[view]


def first_questions(answers: Answers, step: int | None, function: str | None) -> Iterator[Question]:
    """The questions for what a viewer shows at a step, and for the diffs on either side of it."""
    timeline = answers.timeline
    filters = (function or answers.functions.scope, None, "changes")
    numbers = timeline.listed(*filters)
    at = int(numbers.searchsorted(step or 0))
    yield ["outline", *filters]
    yield ["rows", *filters, min(at, max(len(numbers) - 1, 0)) // PAGE]
    yield ["chart", *filters]
    for number in dict.fromkeys([step, *numbers[max(at - 1, 0) : at + 2].tolist()]):
        moment = timeline.moment(number, number, function)
        yield ["moment", number, number, function]
        yield from _diffs(moment, function, (False,))
        if number == step and has_dags(answers.run.data):
            yield ["dag", number, number, None]
        elif number == step:
            yield from _cfg(moment)


def _view_questions(
    moment: StepRange, function: str | None, *, whole: bool, has_markers: bool
) -> Iterator[Question]:
    """The questions of the views at one step.

    `whole` says whether the page holds the whole run, and `has_markers` whether that has any
    lifetime markers.
    """
    was, now, focus = moment["was"], moment["now"], moment["focus"]
    yield from _diffs(moment, function, _BOTH)
    yield ["callgraph", moment["after"], focus]
    yield from (["ir", moment["after"], None, metadata] for metadata in _BOTH if whole)
    if focus is not None:
        yield from (["flow", now, focus], ["flow", 1, focus])
        yield from (["ir", now, focus, metadata] for metadata in _BOTH)
        # An extract has each picture only as its switches start.
        for kind, start, names in itertools.product(
            ("cfg", "domtree", "postdomtree"), (was, now), _BOTH
        ):
            if whole or (start == was and names == (kind != "cfg")):
                for markers in _BOTH if has_markers and not names else (False,):
                    yield ["graph", kind, start, now, focus, names, False, markers]
        if moment["step"] is None:
            yield ["story", focus, True]


def _has_markers(run: RecordedRun) -> bool:
    """Whether a run ever has lifetime markers."""
    return any(name.startswith("llvm.lifetime.") for name in run.cached(Functions).labels)


def _dag_questions(run: RecordedRun, number: int | None, *, whole: bool) -> Iterator[Question]:
    """The questions of the DAG view at a step or, with None, for the whole run."""
    if number is None:
        blocks = [label.name for label in run.cached(dag_record).dags]
        yield from (["dag", None, None, block] for block in (None, *blocks))
        return
    yield ["dag", number, number, None]
    if whole:
        yield ["dag", None, number, None]


def step_questions(
    answers: Answers, number: int | None, scope: str | None, *, whole: bool
) -> Iterator[Question]:
    """Every question that a page can ask at a step or, with None, about the whole run."""
    function = None if scope == MINE else scope
    has_markers = answers.run.cached(_has_markers)
    yield ["moment", number, number, function]
    if number is not None:
        yield from (["remarks", number, number, scope], ["output", number])
    moment = answers.timeline.moment(number, number, function)
    yield from variables.questions_at_step(answers.run, moment, function)
    questions = _view_questions(moment, function, whole=whole, has_markers=has_markers)
    if has_dags(answers.run.data):
        yield from (asked for asked in questions if asked[0] not in ("graph", "callgraph"))
        yield from _dag_questions(answers.run, number, whole=whole)
    else:
        yield from questions


def all_questions(
    answers: Answers, passes: list[str], scopes: list[str | None]
) -> Iterator[Question]:
    """Every question that a page can ask, whose list may be filtered by these passes and scopes."""
    timeline = answers.timeline
    yield from (["timings"], ["script", "python"], ["script", "shell"], ["assembly"])
    yield from (["printouts"], ["imports"])
    for scope in scopes:
        yield from (["remarks", 0, 2**31, scope], ["remarked", scope])
        for filters in itertools.product([scope], [None, *passes], _LISTS_OF_A_PAGE):
            yield from (["outline", *filters], ["chart", *filters])
            for page in range(math.ceil(len(timeline.listed(*filters)) / PAGE)):
                yield from (["rows", *filters, page], ["counts", *filters, page])
        for number in [None, *timeline.listed(scope, None, "all").tolist()]:
            yield from step_questions(answers, number, scope, whole=None in scopes)


def history_questions(answers: Answers, function: str) -> Iterator[Question]:
    """The question for the history of each instruction that a function ever has."""
    keys = answers.run.cached(Provenance, function).events
    return (["history", function, key, None, 0] for key in list(keys) if key)


def source_questions(answers: Answers) -> Iterator[Question]:
    """The questions for the input's text, and for the user's headers that earlier answers name."""
    files = answers.run.cached(SourceFiles)
    yield from (["frames", places] for places in files.all_frames)
    for number in range(len(files.paths)):
        if _may_be_stored(answers, number):
            yield from (["source", number], ["source_tokens", number], ["spans", number])
            yield ["margin_remarks", number]
