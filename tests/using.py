"""Does with a trace what a user would, for the tests that open mangled files."""

import contextlib
import re

import passexplorer as px
from passexplorer.viewer import prefetch
from passexplorer.viewer.answers import Answers

# How the viewer reports an exception that is not one of ours.
_RAW_ERROR = re.compile(r"[A-Z]\w*(Error|Iteration): ")


def _uses_of_function(trace, function):
    """Yields callables, each of which asks a trace one thing about a function."""
    for snapshot in (trace.initial, trace.final):
        yield lambda at=snapshot: at.text(function, metadata=True)
        yield lambda at=snapshot: at.cfg(function).dot
        yield lambda at=snapshot: at.domtree(function).dot
        for table in ("blame", "instructions", "loops", "opcodes"):
            yield lambda at=snapshot, table=table: getattr(at, table)(function)

    def follow_values():
        for value in re.findall(r"(%\S+) = ", trace.initial.text(function))[::8]:
            trace.history(function, value, copies=True)

    yield follow_values


def _ask_as_the_viewer_does(trace):
    """Asks the questions of an exported page, but for the pictures, whose layout is slow."""
    answers = Answers(trace.recording)
    answers.overview(0, is_live=False, can_skip=False)
    for question in dict.fromkeys(map(tuple, prefetch.all_questions(answers, [], [None]))):
        if question[0] not in ("graph", "callgraph"):
            error = answers.answer(list(question)).get("error", "")
            assert not _RAW_ERROR.match(error), (question, error)


def use(trace, folder, *, exports=False):
    """Asks a trace for all that a user might. Each request must work, or raise a `px.Error`.

    With `exports`, it also writes a page and a saved trace in `folder`.
    """
    uses = [
        lambda: (trace.steps, repr(trace), trace.assembly, trace.command, trace.hints),
        lambda: trace.timings,
        lambda: trace.remarks,
        lambda: trace.script,
        lambda: (trace.find("store"), trace.find("!dbg")),
        lambda: (trace.final._repr_html_(), trace.final.callgraph().dot, trace.final.module),
        lambda: px.diff(trace.initial, trace.final, metadata=True).text,
        lambda: _ask_as_the_viewer_does(trace),
        trace._repr_html_,
    ]
    for step in trace:
        uses.append(lambda step=step: (repr(step), step.output, repr(step.graphs)))
        if step.changed:
            uses.append(step._repr_html_)
    for function in dict.fromkeys([*trace.initial.functions, *trace.final.functions]):
        uses += _uses_of_function(trace, function)
    if exports:
        uses.append(lambda: trace.to_html(folder / "used.html"))
        uses.append(lambda: trace.save(folder / "used.pxtrace"))
    for one_use in uses:
        with contextlib.suppress(px.Error):
            one_use()
