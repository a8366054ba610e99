"""The answer to *Try changes*: a table that fills as the trials end."""

import collections
import contextlib
import functools
import itertools

from passexplorer.runners.runner import RecordedRun
from passexplorer.support.markup import counted
from passexplorer.trace.trace import Trace
from passexplorer.unblocking.change_search import MissFinding
from passexplorer.unblocking.failure_notes import place_of, what_was_sought, what_was_tried
from passexplorer.unblocking.unblock import Findings, search_with_updates
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.protocol import ColumnKind
from passexplorer.widgets.replies import (
    AnswerRow,
    MeasurableRun,
    Replies,
    Reply,
    TryChange,
    answer_table,
)
from passexplorer.widgets.try_it import how_to_write, state_with_finding

_KINDS: dict[str, ColumnKind] = {
    "where": "name",
    "missed": "name",
    "change": "name",
    "note": "prose",
}
# No two findings share a key, even in different searches: a click may be on an older table.
_row_keys = map(str, itertools.count())


def _row_with_change(run: RecordedRun, finding: MissFinding, key: str) -> AnswerRow:
    """The row for a change that worked. A click tries it. It says if another runner ran it."""
    change: str = finding.change
    if finding.runner != run.runner.name:
        change += f" (run by {finding.runner})"
    note = f"Safe if {finding.assumes}."
    if advice := how_to_write(finding):
        note += f" {advice}"
    cells = (place_of(run, finding), finding.missed, change, note)
    make_change = functools.partial(state_with_finding, finding)
    return AnswerRow(key, cells, TryChange(make_change, "Try it", selects_step=True))


def _row_without_change(run: RecordedRun, finding: MissFinding, key: str, why: str) -> AnswerRow:
    """The row for a miss that has no change to try, with text that says why."""
    return AnswerRow(key, (place_of(run, finding), finding.missed, None, why))


def _summary(findings: Findings, function: str | None) -> str:
    """Sentences that say how many of the misses a change has helped."""
    sentences = []
    outcome = "No change that was tried has helped"
    if findings.helped:
        outcome = f"A change was seen to work for {findings.helped}"
    unhelped_count = findings.missed - findings.helped
    if findings.waiting:
        sentences.append(f"{outcome} so far, with {findings.waiting} still to finish.")
        if not function:
            sentences.append("To search less, choose a function.")
    elif findings.missed:
        sentences.append(f"{outcome}.")
        if findings.found and unhelped_count == 1:
            sentences.append("The other one is listed last.")
        elif findings.found and unhelped_count:
            sentences.append(f"The other {unhelped_count} are listed last.")
    if findings.helped:
        sentences.append("Click a change to try it.")
    return " ".join(sentences)


def change_tables(trace: Trace, function: str | None) -> Replies:
    """Yield ever fuller tables of the changes that `unblock` finds, and of what nothing helped."""
    run = trace.recording
    where = run.cached(Functions).labels[function] if function else "your code"
    key_of: dict[MissFinding, str] = collections.defaultdict(lambda: next(_row_keys))
    with contextlib.closing(search_with_updates(trace, function)) as updates:
        for findings in updates:
            rows = []
            # A change that helps two loops has two rows, and is one run.
            measurable: dict[object, MeasurableRun] = {}
            for finding in findings.rows:
                if finding.changes:
                    rows.append(_row_with_change(run, finding, key_of[finding]))
                    change = finding.change
                    to_measure = MeasurableRun(change.row_name, change.run_with_back_end, rows[-1])
                    measurable.setdefault(change.identity, to_measure)
                else:
                    why = "There are changes left to try."
                    rows.append(_row_without_change(run, finding, key_of[finding], why))
            for miss in findings.unhelped:
                why = what_was_tried(miss)
                rows.append(_row_without_change(run, miss.finding, key_of[miss.finding], why))
            detail = _summary(findings, function)
            if not findings.missed:
                detail = what_was_sought(run, function, "The Remarks view")
            yield Reply(
                f"{counted(findings.missed, 'thing')} missed in {where}.",
                detail,
                answer_table(rows, _KINDS, link_column="change"),
                findings.caveats,
                is_partial=findings.waiting > 0,
                measurable=list(measurable.values()),
            )
