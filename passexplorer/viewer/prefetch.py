"""Questions that the viewer is sure to ask, so that they can be answered ahead.

These mirror the `ask` calls in static/. A question that is missed here is merely asked of the
kernel, but in an exported page it goes unanswered: the browser tests look for that.
"""

import itertools
from collections.abc import Iterator

from passexplorer.viewer.protocol import PAGE, Moment, Question
from passexplorer.viewer.timeline import Timeline

_BOTH = (False, True)


def _pages(timeline: Timeline, function: str | None, name: str | None, idle: bool) -> range:
    return range(-(-len(timeline.listed(function, name, idle)) // PAGE))


def _diffs(moment: Moment, function: str | None, metadata: tuple[bool, ...]) -> list[Question]:
    before, after = moment["before"], moment["after"]
    return [["diff", before, after, function, each] for each in metadata if before != after]


def first_questions(
    timeline: Timeline, step: int | None, function: str | None
) -> Iterator[Question]:
    """What a new viewer shows, and the diffs of the steps on either side."""
    numbers = timeline.listed(function, None, False)
    at = int(numbers.searchsorted(step or 0))
    yield ["outline", function, None, False]
    yield ["rows", function, None, False, min(at, max(len(numbers) - 1, 0)) // PAGE]
    yield ["chart", function]
    for number in dict.fromkeys([step, *numbers[max(at - 1, 0) : at + 2].tolist()]):
        moment = timeline.moment(number, number, function)
        yield ["moment", number, number, function]
        yield from _diffs(moment, function, (False,))
        if number == step and moment["focus"] is not None:
            yield ["graph", "cfg", moment["was"], moment["now"], moment["focus"], False]


def _of_moment(moment: Moment, function: str | None, *, whole: bool) -> Iterator[Question]:
    was, now, focus = moment["was"], moment["now"], moment["focus"]
    yield from _diffs(moment, function, _BOTH)
    yield ["callgraph", moment["after"], focus]
    yield from (["ir", moment["after"], None, metadata] for metadata in _BOTH if whole)
    if focus is not None:
        yield ["flow", now, focus]
        yield from (["ir", now, focus, metadata] for metadata in _BOTH)
        for kind, start, names in itertools.product(
            ("cfg", "domtree", "postdomtree"), (was, now), _BOTH
        ):
            yield ["graph", kind, start, now, focus, names]


def all_questions(
    timeline: Timeline, passes: list[str], functions: list[str | None]
) -> Iterator[Question]:
    """All that can be asked without a kernel, when the list may be filtered by these functions."""
    yield from (["source"], ["source_tokens"], ["timings"], ["recipes"], ["assembly"])
    for function in functions:
        yield ["chart", function]
        yield ["remarks", 0, 2**31, function]
        for name, idle in itertools.product([None, *passes], _BOTH):
            yield ["outline", function, name, idle]
            for page, kind in itertools.product(
                _pages(timeline, function, name, idle), ("rows", "counts")
            ):
                yield [kind, function, name, idle, page]
        for number in [None, *timeline.listed(function, None, True).tolist()]:
            yield ["moment", number, number, function]
            if number is not None:
                yield from (["remarks", number, number, function], ["output", number])
            moment = timeline.moment(number, number, function)
            yield from _of_moment(moment, function, whole=None in functions)
