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
from passexplorer.viewer.protocol import MINE, STEPS_PER_PAGE, Listed, Question, StepRange

_OFF_AND_ON = (False, True)
_LISTS_OF_A_PAGE: tuple[Listed, ...] = ("remarks", "all")


def _diff_questions(
    step_range: StepRange, function: str | None, metadata: tuple[bool, ...]
) -> list[Question]:
    """The questions for a step's diff, with each of these settings of the Metadata switch."""
    before, after = step_range["before"], step_range["after"]
    if step_range["step"] is None:
        function = step_range["focus"]
    return [["diff", before, after, function, shown] for shown in metadata if before != after]


def _cfg_questions(step_range: StepRange) -> list[Question]:
    """The question for the CFG with its switches as they start, if there is a function to show."""
    was, now, focus = step_range["was"], step_range["now"], step_range["focus"]
    return [] if focus is None else [["graph", "cfg", was, now, focus, False, False, False]]


def _may_be_stored(answers: Answers, file: int) -> bool:
    """Whether a source file's text may go into a page, or into a widget's state, which is saved."""
    files = answers.run.cached(SourceFiles)
    return not file or files.is_kept(files.paths[file])


def whole_run_questions(answers: Answers, function: str | None) -> Iterator[Question]:
    """The questions for the first screen: what the whole run made of a function."""
    step_range = answers.timeline.moment(None, None, function)
    focus = step_range["focus"]
    yield ["moment", None, None, function]
    yield ["outline", function or answers.functions.scope, None, "changes"]
    yield ["chart", function or answers.functions.scope, None, "changes"]
    if focus is not None:
        yield ["story", focus, False]
    file = step_range["place"] // LINES
    questions_by_view: dict[str, list[Question]] = {
        "source": [["source", file]] if _may_be_stored(answers, file) else [],
        "ir": [["ir", step_range["after"] if focus is None else step_range["now"], focus, False]],
        "diff": _diff_questions(step_range, function, (False,)),
        "cfg": _cfg_questions(step_range),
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
    position = int(numbers.searchsorted(step or 0))
    yield ["outline", *filters]
    yield ["rows", *filters, min(position, max(len(numbers) - 1, 0)) // STEPS_PER_PAGE]
    yield ["chart", *filters]
    for number in dict.fromkeys([step, *numbers[max(position - 1, 0) : position + 2].tolist()]):
        step_range = timeline.moment(number, number, function)
        yield ["moment", number, number, function]
        yield from _diff_questions(step_range, function, (False,))
        if number == step and has_dags(answers.run.data):
            yield ["dag", number, number, None]
        elif number == step:
            yield from _cfg_questions(step_range)


def _view_questions(
    step_range: StepRange, function: str | None, *, holds_whole_run: bool, has_markers: bool
) -> Iterator[Question]:
    """The questions of the views at one step.

    `holds_whole_run` is false for a page that is an extract. `has_markers` says whether the run has
    any lifetime markers.
    """
    was, now, focus = step_range["was"], step_range["now"], step_range["focus"]
    yield from _diff_questions(step_range, function, _OFF_AND_ON)
    yield ["callgraph", step_range["after"], focus]
    yield from (
        ["ir", step_range["after"], None, metadata] for metadata in _OFF_AND_ON if holds_whole_run
    )
    if focus is not None:
        yield from (["flow", now, focus], ["flow", 1, focus])
        yield from (["ir", now, focus, metadata] for metadata in _OFF_AND_ON)
        # An extract has each picture only as its switches start.
        for kind, start, names_only in itertools.product(
            ("cfg", "domtree", "postdomtree"), (was, now), _OFF_AND_ON
        ):
            if holds_whole_run or (start == was and names_only == (kind != "cfg")):
                for markers in _OFF_AND_ON if has_markers and not names_only else (False,):
                    yield ["graph", kind, start, now, focus, names_only, False, markers]
        if step_range["step"] is None:
            yield ["story", focus, True]


def _has_markers(run: RecordedRun) -> bool:
    """Whether a run ever has lifetime markers."""
    return any(name.startswith("llvm.lifetime.") for name in run.cached(Functions).labels)


def _dag_questions(
    run: RecordedRun, number: int | None, *, holds_whole_run: bool
) -> Iterator[Question]:
    """The questions of the DAG view at a step or, with None, for the whole run."""
    if number is None:
        blocks = [label.name for label in run.cached(dag_record).dags]
        yield from (["dag", None, None, block] for block in (None, *blocks))
        return
    yield ["dag", number, number, None]
    if holds_whole_run:
        yield ["dag", None, number, None]


def step_questions(
    answers: Answers, number: int | None, scope: str | None, *, holds_whole_run: bool
) -> Iterator[Question]:
    """Every question that a page can ask at a step or, with None, about the whole run."""
    function = None if scope == MINE else scope
    has_markers = answers.run.cached(_has_markers)
    yield ["moment", number, number, function]
    if number is not None:
        yield from (["remarks", number, number, scope], ["output", number])
    step_range = answers.timeline.moment(number, number, function)
    yield from variables.questions_at_step(answers.run, step_range, function)
    questions = _view_questions(
        step_range, function, holds_whole_run=holds_whole_run, has_markers=has_markers
    )
    if has_dags(answers.run.data):
        yield from (asked for asked in questions if asked[0] not in ("graph", "callgraph"))
        yield from _dag_questions(answers.run, number, holds_whole_run=holds_whole_run)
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
            for page in range(math.ceil(len(timeline.listed(*filters)) / STEPS_PER_PAGE)):
                yield from (["rows", *filters, page], ["counts", *filters, page])
        for number in [None, *timeline.listed(scope, None, "all").tolist()]:
            yield from step_questions(answers, number, scope, holds_whole_run=None in scopes)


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
