"""The viewer's lists of what happened: remarks, some text's appearances, an instruction's life."""

from collections import Counter
from operator import itemgetter
from pathlib import PurePath
from typing import Any

from passexplorer.analysis import copies, search
from passexplorer.analysis.provenance import Provenance
from passexplorer.analysis.source_files import LINES, SourceFiles
from passexplorer.analysis.symbols import in_words, readable
from passexplorer.analysis.tables import details_of
from passexplorer.ir.locations import File
from passexplorer.ir.names import defined_by
from passexplorer.probes.remarks import remarks_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.store import remarks as stored
from passexplorer.viewer.functions import Functions
from passexplorer.viewer.lines import unlinked
from passexplorer.viewer.protocol import MINE, Event, Found, Mention, Remark


def _mention(files: SourceFiles, what: str, file: str, line: int, column: int) -> Mention:
    place = files.place_of(File(str(PurePath(file))), line)
    where = f"{PurePath(file).name}:{line}" if place >= LINES else f"line {line}"
    words = f"{in_words(what)} at {where}" if what else where
    return Mention(words + f":{column}" * bool(column), place, column, what)


def remarks(run: RecordedRun, steps: range, function: str | None) -> list[Remark]:
    """Those that a pass makes again and again, word for word, stand once."""
    files, functions, passes = run.cached(SourceFiles), run.cached(Functions), run.data.steps
    names, times = functions.among(function), Counter[object]()
    firsts: dict[tuple[Any, ...], stored.Remark] = {}
    for each in remarks_of(run):
        if each.step in steps and (names is None or each.function in names):
            key = passes["name"][each.step], *each[1:]
            firsts.setdefault(key, each)
            times[key] += 1
    rows: list[Remark] = []
    messages = readable(*(each.message for each in firsts.values()))
    for (key, each), message in zip(firsts.items(), messages, strict=True):
        owner, said = functions.labels.get(each.function, each.function), each.named
        own = [("", each.file, each.line, each.column)]
        others = [(a.value, a.file, a.line, a.column) for a in each.arguments if a.line]
        mentions = [_mention(files, *place) for place in own * bool(each.line) + others]
        name = run.data.strings[key[0]]
        rows.append(
            {
                "step": each.step,
                "times": times[key],
                "name": name,
                "kind": each.kind,
                "where": owner,
                "function": each.function,
                "message": message,
                "details": in_words(details_of(each)),
                "hotness": each.hotness,
                "mentions": mentions,
                "callee": said.get("Callee", "") * (name == "inline" and "Cost" in said),
                "cost": int(said["Cost"]) if name == "inline" and "Cost" in said else None,
            }
        )
    return rows


def lines_with(run: RecordedRun, text: str, function: str | None) -> list[search.Appearance]:
    """Each line that gains or loses some text, in order. The text may be as the viewer shows it.

    The user's functions come with the other globals.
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


def appearances(run: RecordedRun, text: str, function: str | None) -> list[Found]:
    """A row for each step, function and event."""
    return rows_of(run, lines_with(run, text, function))


def rows_of(run: RecordedRun, lines: list[search.Appearance]) -> list[Found]:
    """The result of `lines_with`, with one row for each step, function and event."""
    labels = run.cached(Functions).labels
    rows: dict[object, Found] = {}
    for step, name, owner, event, line in lines:
        where = labels.get(owner or "", "module")
        first = Found(
            step=step, name=name, function=owner, where=where, event=event, count=0, text=line
        )
        rows.setdefault((step, owner, event), first)["count"] += 1
    for row, line in zip(rows.values(), readable(*(r["text"] for r in rows.values())), strict=True):
        row["text"] = line
    return list(rows.values())


def names_given(run: RecordedRun, function: str) -> list[tuple[str, int, int]]:
    """Each name that an instruction of a function is given, the version, and the instruction."""
    given = {
        (name, key): event.version
        for key, own in run.cached(Provenance, function).events.items()
        for event in reversed(own)
        if event.kind in ("created", "changed") and (name := defined_by(event.text))
    }
    return sorted(
        ((name, version, key) for (name, key), version in given.items()), key=itemgetter(1)
    )


def history(
    run: RecordedRun, function: str, key: int, value: str | None, version: int
) -> list[Event]:
    """An instruction's events, with the one that it is a copy of, and its own copies."""
    provenance, labels = run.cached(Provenance, function), run.cached(Functions).labels
    if value is not None:
        key = provenance.called(value, version)[-1]

    def leading_to(copy: copies.Copy, event: str) -> Event:
        return {
            "step": copy.step,
            "name": run.data.step(copy.step).name,
            "event": event,
            "line": unlinked(copy.text),
            "where": labels[copy.function],
            "other": {"owner": copy.function, "key": copy.key, "version": copy.version},
        }

    own: list[Event] = [
        {
            "step": each.step,
            "name": provenance.pass_of(each),
            "event": each.kind,
            "line": unlinked(each.text),
            "where": labels[function],
            "other": None,
        }
        for each in provenance.events[key]
    ]
    original = copies.original_of(run, function, key)
    made = [leading_to(copy, "copied") for copy in copies.copies_of(run, function, key)]
    # A step makes its copies before it deletes or changes what it has copied.
    ordered = sorted(made + own, key=lambda each: -1 if each["step"] is None else each["step"])
    return [leading_to(original, "original"), *ordered] if original else ordered
