"""Finds each step at which some text enters a line of the module, or leaves one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

import numpy as np

from passexplorer.analysis.authors import Authors
from passexplorer.analysis.definitions import definition_changes
from passexplorer.analysis.node_changes import node_changes
from passexplorer.errors import InputError
from passexplorer.ir.searching import lines_holding, role_of, subject_of, surest_part
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording
from passexplorer.store.rows import Rows
from passexplorer.store.schema import Kind
from passexplorer.tasks.progress import progress, tick


class Appearance(NamedTuple):
    """A line has come to hold the text, or has ceased to."""

    step: int | None  # None for the input
    name: str  # the pass
    function: str | None
    event: str  # "appeared" or "disappeared"
    text: str


class _Line(NamedTuple):
    """A line that holds the text, on one side of a step."""

    function: str | None
    owner: Hashable  # what it is a line of, which is the same on the other side
    text: str


# A version, and the lines that its step took away and put in.
_Edit = tuple[int, list[_Line], list[_Line]]


def _function(state: GlobalState | None) -> str | None:
    return state.name if state and state.is_defined else None


def _in_globals(run: Recording, text: str, offsets: Rows) -> Iterator[_Edit]:
    def read(recorded: str, state: GlobalState, is_header: bool) -> list[str]:
        is_closed = is_header and state.kind == Kind.DEFINITION
        return lines_holding(text, f"{recorded}\n}}" if is_closed else recorded)

    for version, before, after, gone, come in node_changes(run, offsets, read):
        was, now = _function(before), _function(after)
        # A line stays itself when its function is renamed.
        home = was and (now or was)
        yield (
            version,
            [_Line(was, (home, node), line) for node, lines in gone for line in lines],
            [_Line(now, (now, node), line) for node, lines in come for line in lines],
        )


def _in_preamble(run: Recording, text: str) -> Iterator[_Edit]:
    old: list[_Line] = []
    for version, _, recorded in run.history.definitions(Kind.PREAMBLE):
        if version <= run.data.last_version:
            new = [_Line(None, subject_of(line), line) for line in lines_holding(text, recorded)]
            yield run.cached(Authors).end(version), old, new
            old = new


def _in_definitions(run: Recording, text: str) -> Iterator[_Edit]:
    for owner, (version, *sides) in enumerate(definition_changes(run, text)):
        old, new = ([_Line(None, owner, line)] if line and text in line else [] for line in sides)
        yield version, old, new


def _unpaired(
    lines: list[_Line], others: list[_Line], key: Callable[[_Line], Hashable]
) -> list[_Line]:
    """The lines that are left when each of the others has taken one with the same key."""
    counts, left = Counter(map(key, others)), []
    for line in lines:
        if (own := key(line)) is not None and counts[own]:
            counts[own] -= 1
        else:
            left.append(line)
    return left


# What makes two lines one, in the order in which it is tried.
_SAMENESS: tuple[Callable[[_Line], Hashable], ...] = (
    lambda line: (line.owner, line.text),
    lambda line: None if (role := role_of(line.text)) is None else (line.owner, role),
    lambda line: (line.function, line.text),
    lambda line: line.owner,
)


def _edits(run: Recording, text: str) -> Iterator[_Edit]:
    if part := surest_part(text):
        offsets = run.history.offsets_of([part.encode()])
    else:
        sizes = run.data.nodes["size"].astype(np.int64)
        offsets = np.cumsum(sizes) - sizes
    yield from _in_preamble(run, text)
    yield from _in_globals(run, text, offsets)
    if run.history.logged_at(offsets)[1] & {Kind.METADATA, Kind.TYPES}:
        yield from _in_definitions(run, text)


def find(run: Recording, text: str) -> list[Appearance]:
    """Every appearance and disappearance, in order. Within a step, what went is first."""
    if not isinstance(text, str):
        raise InputError(f'find takes text, such as "<4 x i32>", not {type(text).__name__}.')
    if not text:
        raise InputError('There is no text to find. Give some, such as "<4 x i32>".')
    if "\n" in text:
        raise InputError("The text to find must be on one line, and this has a line break.")
    authors, found = run.cached(Authors), list[Appearance]()
    sides: defaultdict[int, tuple[list[_Line], list[_Line]]] = defaultdict(lambda: ([], []))
    with progress("Searching", "change") as report:
        for count, (version, old, new) in enumerate(_edits(run, text)):
            sides[version][0].extend(old)
            sides[version][1].extend(new)
            report(count)
        for version, (old, new) in sorted(sides.items()):
            tick()
            for key in _SAMENESS:
                if old and new:
                    old, new = _unpaired(old, new, key), _unpaired(new, old, key)
            step, name = authors.step(version), authors.name(version)
            for event, lines in (("disappeared", old), ("appeared", new)):
                found += (Appearance(step, name, e.function, event, e.text.strip()) for e in lines)
    return found
