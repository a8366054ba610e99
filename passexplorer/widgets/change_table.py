"""The answer to *Try changes*: a table that fills as the trials end."""

import contextlib
import html
from pathlib import PurePath

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.runners.runner import RecordedRun
from passexplorer.support import markup
from passexplorer.trace.trace import Trace
from passexplorer.unblocking.change_search import Finding
from passexplorer.unblocking.unblock import Findings, Unhelped, searching
from passexplorer.viewer.functions import Functions
from passexplorer.widgets.answer import Replies, Reply


def _missed(run: RecordedRun, finding: Finding) -> str:
    """What was missed, and where. A file is named unless it is the main one."""
    place = f", line {finding.line}" * bool(finding.line)
    if place and finding.file and not run.cached(SourceFiles).locations.is_main(finding.file):
        place += f" of {PurePath(finding.file).name}"
    return html.escape(f"{run.cached(Functions).labels[finding.function]}{place}: {finding.missed}")


def _change_row(run: RecordedRun, finding: Finding, number: int) -> str:
    return (
        f'<tr><td><button class="px-link" data-change="{number}">Try it</button></td>'
        f"<td>{_missed(run, finding)}</td><td><b>{html.escape(finding.change)}</b></td>"
        f"<td>if {html.escape(finding.assumes)}</td></tr>"
    )


def _bare_row(run: RecordedRun, finding: Finding, words: str) -> str:
    return f'<tr><td></td><td>{_missed(run, finding)}</td><td colspan="2">{words}</td></tr>'


def _unhelped_row(run: RecordedRun, own: Unhelped) -> str:
    words = f"It is missed in {own.places} places. " * (own.places > 1)
    if own.tried:
        words += f"No change that was tried worked: {html.escape('; '.join(own.tried))}."
    else:
        words += "There was no change that could be tried."
    return _bare_row(run, own.finding, words)


def _title(findings: Findings, function: str | None) -> str:
    where = "in this function" if function else "in your code"
    detail = f"A change was seen to work for {findings.helped or 'none'}." * bool(findings.missed)
    if findings.waiting:
        detail = f"{detail[:-1]} so far, with {findings.waiting} still to finish."
        detail += " To search less, choose a function." * (not function)
    elif findings.found and (left := findings.missed - findings.helped):
        detail += f" The other {'one is' if left == 1 else f'{left} are'} listed last."
    return markup.heading(f"{markup.counted(findings.missed, 'thing')} missed {where}.", detail)


def change_tables(trace: Trace, function: str | None) -> Replies:
    """What `unblock` finds, each with a link that tries it, and then what nothing helped."""
    run = trace.recording
    # A link keeps its number, since a click may cross with a newer table.
    numbers: dict[Finding, int] = {}
    with contextlib.closing(searching(trace, function)) as news:
        for findings in news:
            rows = [
                _change_row(run, each, numbers.setdefault(each, len(numbers)))
                if each.changes
                else _bare_row(run, each, "There are changes left to try.")
                for each in findings.rows
            ]
            rows += (_unhelped_row(run, each) for each in findings.unhelped)
            table = f'<table class="px-remedies">{"".join(rows)}</table>' * bool(rows)
            whole = _title(findings, function) + "".join(map(markup.note, findings.caveats)) + table
            yield Reply(whole, findings=[*numbers], is_partial=findings.waiting > 0)
