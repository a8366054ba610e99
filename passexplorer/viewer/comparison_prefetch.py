"""Every question that the views that compare two runs can ask of an exported page.

These mirror the `ask` calls in static/comparison_*.js and static/parting_view.js, as those of
prefetch.py do the others.
"""

from collections.abc import Iterator

from passexplorer.viewer.answers import Answers
from passexplorer.viewer.comparison import RunComparison
from passexplorer.viewer.comparison_tables import step_pairs
from passexplorer.viewer.protocol import MINE, Question


def _result_questions(
    comparison: RunComparison, function: str | None, first: str | None
) -> Iterator[Question]:
    """The questions for the diffs of one function's result or, with None, of all."""
    yield ["result_diff", "ir", function, first, False]
    yield ["result_diff", "ir", function, first, True]
    if comparison.both_have_assembly:
        yield ["result_diff", "assembly", function, first, False]


def _parting_questions(comparison: RunComparison, function: str) -> Iterator[Question]:
    """The questions of the view "Where they part" about one function in both runs."""
    runs = comparison.alignment.parting
    yield ["parting", function, "earlier", None]
    yield ["parting_remarks", function, "earlier", None]
    for point in range(len(runs.function(runs.symbols_for(function)).points)):
        yield ["parting_diff", function, "earlier", None, point]


def comparison_questions(
    answers: Answers, comparison: RunComparison, scopes: list[str | None]
) -> Iterator[Question]:
    """The questions about a comparison, for a page whose list may be filtered by these scopes."""
    yield ["compared_functions", False]
    yield ["compared_functions", True]
    for first in (None, answers.timeline.moment(None, None, None)["focus"]):
        yield from _result_questions(comparison, None, first)
    for scope in scopes:
        yield ["one_sided", scope]
        yield ["aligned", scope, True]
        if scope is not None and scope != MINE:
            yield from _result_questions(comparison, scope, scope)
            yield from _parting_questions(comparison, scope)
        for pair in step_pairs(comparison, scope):
            yield ["between_runs", *pair.versions, pair.function]
            if pair.earlier is not None:
                yield ["earlier_step", pair.earlier, pair.function]
