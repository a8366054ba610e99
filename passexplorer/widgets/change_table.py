"""The answer to *Try changes*: a table that fills as the trials end."""

import contextlib
import html
from pathlib import PurePath

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.runners.runner import RecordedRun
from passexplorer.support import markup
from passexplorer.trace.trace import Trace
from passexplorer.unblocking.change_search import Finding
from passexplorer.unblocking.unblock import Findings, UnsolvedMiss, search_with_updates
from passexplorer.viewer.functions import Functions
from passexplorer.widgets.answer_box import Replies, Reply


def _miss_html(run: RecordedRun, finding: Finding) -> str:
    """What was missed, and where. A file is named unless it is the main one."""
    place = run.cached(Functions).labels[finding.function]
    if finding.line:
        place += f", line {finding.line}"
        if finding.file and not run.cached(SourceFiles).locations.is_main(finding.file):
            place += f" of {PurePath(finding.file).name}"
    return html.escape(f"{place}: {finding.missed}")


def _row_with_link(run: RecordedRun, finding: Finding, link_number: int) -> str:
    """The row for a change that worked, with its *Try it* link. It names any other runner."""
    change = f"<b>{html.escape(finding.change)}</b>"
    if finding.runner != run.runner.name:
        change += html.escape(f" (run by {finding.runner})")
    return (
        f'<tr><td><button class="px-link" data-change="{link_number}">Try it</button></td>'
        f"<td>{_miss_html(run, finding)}</td><td>{change}</td>"
        f"<td>if {html.escape(finding.assumes)}</td></tr>"
    )


def _row_without_link(run: RecordedRun, finding: Finding, explanation: str) -> str:
    """The row for a miss that has no change to try, with text that says why."""
    return (
        f"<tr><td></td><td>{_miss_html(run, finding)}</td>"
        f'<td colspan="2">{html.escape(explanation)}</td></tr>'
    )


def _what_was_tried(miss: UnsolvedMiss) -> str:
    """Sentences on which changes failed to fix a missed optimisation, or that none applied."""
    places = f"It is missed in {miss.places} places. " if miss.places > 1 else ""
    if miss.tried:
        return f"{places}No change that was tried worked: {'; '.join(miss.tried)}."
    return f"{places}There was no change that could be tried."


def _heading(findings: Findings, function: str | None) -> str:
    """The table's heading, which counts the misses and those that a change helped."""
    sentences = []
    worked = f"A change was seen to work for {findings.helped or 'none'}"
    unhelped_count = findings.missed - findings.helped
    if findings.waiting:
        sentences.append(f"{worked} so far, with {findings.waiting} still to finish.")
        if not function:
            sentences.append("To search less, choose a function.")
    elif findings.missed:
        sentences.append(f"{worked}.")
        if findings.found and unhelped_count == 1:
            sentences.append("The other one is listed last.")
        elif findings.found and unhelped_count:
            sentences.append(f"The other {unhelped_count} are listed last.")
    where = "in this function" if function else "in your code"
    title = f"{markup.counted(findings.missed, 'thing')} missed {where}."
    return markup.heading(title, " ".join(sentences))


def change_tables(trace: Trace, function: str | None) -> Replies:
    """Yield ever fuller tables of the changes that `unblock` finds, and of what nothing helped."""
    run = trace.recording
    # A link keeps its number, since a click may cross with a newer table.
    link_numbers: dict[Finding, int] = {}
    with contextlib.closing(search_with_updates(trace, function)) as updates:
        for findings in updates:
            rows = []
            for finding in findings.rows:
                if finding.changes:
                    number = link_numbers.setdefault(finding, len(link_numbers))
                    rows.append(_row_with_link(run, finding, number))
                else:
                    rows.append(_row_without_link(run, finding, "There are changes left to try."))
            for miss in findings.unhelped:
                rows.append(_row_without_link(run, miss.finding, _what_was_tried(miss)))
            answer = _heading(findings, function) + "".join(map(markup.note, findings.caveats))
            if rows:
                answer += f'<table class="px-remedies">{"".join(rows)}</table>'
            yield Reply(answer, findings=list(link_numbers), is_partial=findings.waiting > 0)
