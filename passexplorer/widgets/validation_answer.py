"""The answer to *Validate*: a table of the steps that changed the IR, and whether each is right."""

import contextlib
import math
import time
from collections import Counter

from passexplorer.analysis.symbols import in_words
from passexplorer.errors import InputError
from passexplorer.probes.validation.known_verdicts import KnownVerdicts, StepVerdict
from passexplorer.probes.validation.steps import changed_steps
from passexplorer.runners.runner import RecordedRun
from passexplorer.support.markup import counted
from passexplorer.tasks.progress import progress
from passexplorer.trace.trace import Trace
from passexplorer.viewer.protocol import ColumnKind
from passexplorer.viewer.verdicts import reason_on_screen
from passexplorer.widgets.replies import AnswerRow, Replies, Reply, SelectStep, answer_table

_KINDS: dict[str, ColumnKind] = {
    "step": "step",
    "pass": "name",
    "result": "badge",
    "function": "name",
    "reason": "prose",
}
_HELPS = {
    "result": "Proved: right for all inputs. Bounded: right up to some number of iterations. "
    "Wrong: an input shows it. Unknown: neither was shown."
}
# The results that need a look come first.
_ORDER_OF_ROWS = ("wrong", "unknown", "bounded", "proved")
# Each reply has the whole table. So a long one is not sent for every step.
_ROWS_SENT_EACH_SECOND = 400


def _parse_seconds(text: str) -> float:
    """The time that was typed. Raises `InputError` unless it is a number above 0."""
    with contextlib.suppress(ValueError):
        seconds = float(text.strip().removesuffix("s"))
        if 0 < seconds < math.inf:
            return seconds
    raise InputError(f"Seconds is how long each step may take, such as 10 or 0.5, not {text!r}.")


def _row(run: RecordedRun, step_verdict: StepVerdict) -> AnswerRow:
    """A step's row, which opens its verdict."""
    step, verdict = run.data.step(step_verdict.number), step_verdict.verdict
    function = in_words(verdict.function) if verdict.function else None
    # Nearly all proofs have the same reason, which would hide the other rows.
    reason = None if verdict.result == "proved" else reason_on_screen(verdict).replace("`", "")
    tooltip = "Show the counterexample" if verdict.result == "wrong" else "Show this verdict"
    cells = [step_verdict.number, step.name, verdict.result, function, reason]
    action = SelectStep(step_verdict.number, tooltip, view="validate")
    return AnswerRow(str(step_verdict.number), cells, action)


def _reply(rows: dict[int, tuple[str, AnswerRow]], step_count: int, detail: str) -> Reply:
    """The table of the steps that have a verdict, with the wrong ones first and the proved last."""
    counts = Counter(result for result, _ in rows.values())
    results = ("wrong", "proved", "bounded", "unknown")
    tally = ", ".join(f"{counts[result]:,} {result}" for result in results if counts[result])
    done = "" if len(rows) == step_count else f"{len(rows):,} of "
    order = sorted(rows, key=lambda number: (_ORDER_OF_ROWS.index(rows[number][0]), number))
    table_rows = [rows[number][1] for number in order]
    return Reply(
        f"{done}{counted(step_count, 'step')}: {tally}.",
        detail,
        answer_table(table_rows, _KINDS, link_column="pass", helps=_HELPS),
        is_partial=len(rows) < step_count,
        has_verdicts=True,
    )


def validate_steps(trace: Trace, function: str | None, typed_seconds: str) -> Replies:
    """Validate each step that changed the IR, or one function. Yields replies as results come."""
    seconds = _parse_seconds(typed_seconds)
    run = trace.recording
    numbers = changed_steps(run, function)
    if not numbers:
        yield Reply(f"No step changed {in_words(function) if function else 'the IR'}.")
        return
    detail = f"Each had up to {seconds:g} s."
    if function:
        detail = f"Only what they did to {in_words(function)} counts. {detail}"
    rows: dict[int, tuple[str, AnswerRow]] = {}
    next_reply_at = 0.0
    verdicts = run.cached(KnownVerdicts).decide_each(numbers, function, seconds)
    with progress("Validating", "step") as report, contextlib.closing(verdicts):
        for step_verdict in verdicts:
            result = step_verdict.verdict.result
            rows[step_verdict.number] = result, _row(run, step_verdict)
            report(len(rows))
            is_due = time.monotonic() >= next_reply_at
            if is_due or result == "wrong" or len(rows) == len(numbers):
                yield _reply(rows, len(numbers), detail)
                next_reply_at = time.monotonic() + len(rows) / _ROWS_SENT_EACH_SECOND
