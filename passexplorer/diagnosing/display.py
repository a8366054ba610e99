"""A diagnosis as text for a terminal, and as HTML for a cell."""

import html
import textwrap
from pathlib import PurePath
from typing import NamedTuple

from passexplorer.diagnosing.casebook import Casebook, OtherFinding, ProgramFault
from passexplorer.diffs.diff import changes_between
from passexplorer.ir.locations import Location
from passexplorer.probes.validation import display as verdict_display
from passexplorer.probes.validation.verdict import Verdict
from passexplorer.support import markup
from passexplorer.support.markup import counted
from passexplorer.trace.step import Step

_WIDTH = 100
_LABEL_WIDTH = 11
_MOST_DIFF_LINES = 40
_MOST_FINDINGS = 10
_FAULTY_LINE_COLOUR = "#ffd8d3"


class ShownDiagnosis(NamedTuple):
    """The parts of a diagnosis that are shown."""

    blame: str
    headline: str
    explanation: str
    # Each label, and its text.
    rows: list[tuple[str, str]]
    location: Location | None
    source_lines: dict[int, str]
    step: Step | None
    casebook: Casebook
    builds: int


def blame_in_words(blame: str) -> str:
    """Return the sentence that goes before a headline, and a space; "" if the blame is unknown."""
    return "" if blame == "unknown" else f"The {blame} is at fault. "


def facts_of(symptom: str, fault: ProgramFault | None) -> list[tuple[str, str]]:
    """Return what the real build does, and all that is known of a fault, each with its label."""
    facts = []
    if symptom:
        facts.append(("Symptom", f"The real build {symptom}."))
    if fault:
        facts += [("Report", fault.report), ("Rule", fault.rule), ("Assumed", fault.assumption)]
        facts.append(("Hidden by", fault.flag or ""))
    return [(label, text) for label, text in facts if text]


def finding_in_words(finding: OtherFinding) -> str:
    """Return a report that is not the cause, with its place and why it is not."""
    place = finding.location
    where = f"{PurePath(place.file).name}:{place.line}: " if place else ""
    return f"{where}{finding.message} ({finding.sanitizer}). {finding.comment}"


def _other_findings(casebook: Casebook) -> list[str]:
    """Return the first few reports that are not the cause, and how many more there are."""
    lines = list(map(finding_in_words, casebook.other_findings[:_MOST_FINDINGS]))
    if more := len(casebook.other_findings) - len(lines):
        lines.append(f"{more:,} more are in .other_findings.")
    return lines


def checks_by_result(casebook: Casebook) -> list[str]:
    """Return a line for each distinct result, with the checks that had it."""
    checks: dict[str, list[str]] = {}
    for check, result in casebook.checks:
        checks.setdefault(result, []).append(check)
    return [f"{', '.join(names)}: {result}" for result, names in checks.items()]


def _numbered_source(shown: ShownDiagnosis) -> list[tuple[str, bool]]:
    """Return each line around the fault with its number, and whether it is the fault's."""
    faulty = shown.location.line if shown.location else 0
    return [
        (f"{number:>5} | {text.expandtabs(4)}", number == faulty)
        for number, text in shown.source_lines.items()
    ]


def _wrapped(text: str, first_prefix: str = "", prefix: str = "") -> str:
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=first_prefix,
        subsequent_indent=prefix,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _text_list(title: str, items: list[str]) -> str:
    """Return a title with its items below it, or "" if there are none."""
    if not items:
        return ""
    return "\n".join([title, *(_wrapped(item, "  - ", "    ") for item in items)])


def _text_diff(step: Step) -> str:
    """Return the beginning of a step's diff."""
    lines = step.diff().text.splitlines()
    if len(lines) > _MOST_DIFF_LINES:
        rest = counted(len(lines) - _MOST_DIFF_LINES, "more line")
        lines = [*lines[:_MOST_DIFF_LINES], f"... and {rest}, which .step.diff() has."]
    return "\n".join([f"What {step.name} changed", *(f"  {line}" for line in lines)])


def as_text(shown: ShownDiagnosis) -> str:
    """Return a diagnosis as plain text."""
    title = blame_in_words(shown.blame)
    source = [f"{'>' if is_faulty else ' '}{text}" for text, is_faulty in _numbered_source(shown)]
    rows = [
        _wrapped(text, label.ljust(_LABEL_WIDTH), " " * _LABEL_WIDTH) for label, text in shown.rows
    ]
    casebook = shown.casebook
    parts = [
        _wrapped(f"{title}{shown.headline} {shown.explanation}"),
        "\n".join(source),
        "\n".join(rows),
        _text_list("Seen", casebook.evidence),
        _text_list("Notes", casebook.notes),
        _text_list("Other reports, which are not named as the cause", _other_findings(casebook)),
        _text_list(f"Tried, in {counted(shown.builds, 'build')}", checks_by_result(casebook)),
        _text_diff(shown.step) if shown.step and shown.step.changed else "",
    ]
    return "\n\n".join(filter(None, parts))


def _with_code(text: str) -> str:
    """Return text as HTML, with what is between backquotes as code."""
    pieces = html.escape(text).split("`")
    if len(pieces) % 2 == 0:
        return html.escape(text)
    return "".join(f"<code>{piece}</code>" if n % 2 else piece for n, piece in enumerate(pieces))


def _html_list(items: list[str]) -> str:
    entries = "".join(f"<li>{_with_code(item)}</li>" for item in items)
    return f'<ul style="margin:2px 0 6px">{entries}</ul>'


def _folded(title: str, contents: str, *, is_open: bool = False) -> str:
    """Return a section that opens at a click on its title."""
    summary = f'<summary style="cursor:pointer"><b>{html.escape(title)}</b></summary>'
    return (
        f'<details style="margin:6px 0"{" open" if is_open else ""}>{summary}{contents}</details>'
    )


def as_html(shown: ShownDiagnosis, verdict: Verdict | None) -> str:
    """Return a diagnosis as a cell's output. `verdict` is that of a step which is wrong."""
    title = blame_in_words(shown.blame)
    is_undecided = shown.blame == "unknown"
    parts = [
        f'<div style="margin:2px 0 6px"><b>{title}{_with_code(shown.headline)}</b> '
        f"{_with_code(shown.explanation)}</div>"
    ]
    if source := _numbered_source(shown):
        fills = [(text, _FAULTY_LINE_COLOUR if is_faulty else None) for text, is_faulty in source]
        parts.append(markup.tinted_lines(fills))
    for label, text in shown.rows:
        parts.append(
            '<div style="display:flex;margin:3px 0">'
            f'<div style="opacity:0.7;min-width:6.5em">{label}</div>'
            f"<div>{_with_code(text)}</div></div>"
        )
    casebook = shown.casebook
    parts += map(markup.note, casebook.notes)
    if casebook.evidence:
        parts.append(_folded("What was seen", _html_list(casebook.evidence), is_open=True))
    if findings := _other_findings(casebook):
        count = counted(len(casebook.other_findings), "other report")
        parts.append(
            _folded(f"{count}, not named as the cause", _html_list(findings), is_open=is_undecided)
        )
    if checks := checks_by_result(casebook):
        heading = f"What was tried, in {counted(shown.builds, 'build')}"
        parts.append(_folded(heading, _html_list(checks), is_open=is_undecided))
    if verdict and verdict.before and verdict.after:
        sides = verdict_display.sides_html(verdict.before, verdict.after)
        parts.append(_folded("The counterexample", sides, is_open=True))
    elif shown.step and shown.step.changed:
        change = changes_between(shown.step.before.state, shown.step.after.state)
        parts.append(_folded(f"What {shown.step.name} changed", change.html(), is_open=True))
    return markup.output(*parts)
