"""The viewer's lists of what happened: where some text appears, and an instruction's life."""

from operator import itemgetter

from passexplorer.analysis import copies, search
from passexplorer.analysis.other_names import meaning_of_non_value
from passexplorer.analysis.provenance import Provenance
from passexplorer.analysis.symbols import readable
from passexplorer.ir.names import defined_by
from passexplorer.runners.runner import RecordedRun
from passexplorer.viewer.event_protocol import AppearanceRow, HistoryRow
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.lines import unlinked
from passexplorer.viewer.protocol import MINE


def lines_with(run: RecordedRun, text: str, function: str | None) -> list[search.Appearance]:
    """Each line that gains or loses some text, in order. The text may be as the viewer shows it.

    `function=MINE` searches all the user's functions, and the lines outside any function too.
    """
    functions = run.cached(Functions)
    names = functions.among(function)
    lines = [
        line
        for spelling in functions.spellings(text)
        for line in search.find(run, spelling)
        if names is None or line.function in names or (line.function is None and function == MINE)
    ]
    return sorted(lines, key=lambda line: -1 if line.step is None else line.step)


def appearances(run: RecordedRun, text: str, function: str | None) -> list[AppearanceRow]:
    """Where some text appears and disappears, with one row for each step, function and event."""
    return rows_of(run, lines_with(run, text, function))


def rows_of(run: RecordedRun, lines: list[search.Appearance]) -> list[AppearanceRow]:
    """The result of `lines_with`, with one row for each step, function and event."""
    labels = run.cached(Functions).labels
    rows: dict[object, AppearanceRow] = {}
    for step, name, owner, event, line in lines:
        where = labels.get(owner or "", "module")
        first = AppearanceRow(
            step=step, name=name, function=owner, where=where, event=event, count=0, text=line
        )
        rows.setdefault((step, owner, event), first)["count"] += 1
    readable_lines = readable(*(row["text"] for row in rows.values()))
    for row, line in zip(rows.values(), readable_lines, strict=True):
        row["text"] = line
    return list(rows.values())


def names_given(run: RecordedRun, function: str) -> list[tuple[str, int, int]]:
    """Each name that a function's instructions are given, in order of version.

    Each is (the name, the version in which it was first given, the instruction's identity).
    """
    versions = {
        (name, key): event.version
        for key, events in run.cached(Provenance, function).events.items()
        for event in reversed(events)
        if event.kind in ("created", "changed") and (name := defined_by(event.text))
    }
    return sorted(
        ((name, version, key) for (name, key), version in versions.items()), key=itemgetter(1)
    )


def history(
    run: RecordedRun, function: str, key: int, value: str | None, version: int
) -> list[HistoryRow]:
    """An instruction's events, with the one that it is a copy of, and its own copies.

    The instruction is `key` or, if `value` names a value, the one that defines it at `version`.
    """
    provenance, labels = run.cached(Provenance, function), run.cached(Functions).labels
    if value is not None and not meaning_of_non_value(run, function, value, version):
        key = provenance.called(value, version)[-1]

    def event_about(copy: copies.Copy, event: str) -> HistoryRow:
        """The history row for an event that concerns a copy, with what links to that copy."""
        return {
            "step": copy.step,
            "name": run.data.step(copy.step).name,
            "event": event,
            "line": unlinked(copy.text),
            "where": labels[copy.function],
            "other": {"owner": copy.function, "key": copy.key, "version": copy.version},
        }

    changes: list[HistoryRow] = [
        {
            "step": event.step,
            "name": provenance.pass_of(event),
            "event": event.kind,
            "line": unlinked(event.text),
            "where": labels[function],
            "other": None,
        }
        for event in provenance.events[key]
    ]
    original = copies.original_of(run, function, key)
    copyings = [event_about(copy, "copied") for copy in copies.copies_of(run, function, key)]
    # A step makes its copies before it deletes or changes what it has copied.
    ordered = sorted(
        copyings + changes, key=lambda event: -1 if event["step"] is None else event["step"]
    )
    return [event_about(original, "original"), *ordered] if original else ordered
