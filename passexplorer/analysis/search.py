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


class _Hit(NamedTuple):
    """A line that holds the text, on one side of a step."""

    function: str | None
    owner: Hashable  # what it is a line of, which is the same on the other side
    text: str


# A version, and the lines that its step took away and put in.
_HitChange = tuple[int, list[_Hit], list[_Hit]]


def _function_name(state: GlobalState | None) -> str | None:
    """A global's name if it is a defined function, and otherwise None."""
    return state.name if state and state.is_defined else None


def _in_globals(run: Recording, text: str, offsets: Rows) -> Iterator[_HitChange]:
    """Yield the changes to the lines of functions and variables that contain the text."""

    def read(recorded: str, state: GlobalState, is_header: bool) -> list[str]:
        is_closed = is_header and state.kind == Kind.DEFINITION
        return lines_holding(text, f"{recorded}\n}}" if is_closed else recorded)

    for version, before, after, gone, come in node_changes(run, offsets, read):
        was, now = _function_name(before), _function_name(after)
        # A line stays itself when its function is renamed.
        home = now if was and now else was
        yield (
            version,
            [_Hit(was, (home, node), line) for node, lines in gone for line in lines],
            [_Hit(now, (now, node), line) for node, lines in come for line in lines],
        )


def _in_preamble(run: Recording, text: str) -> Iterator[_HitChange]:
    """Yield the changes to the lines of the module's preamble that contain the text."""
    old: list[_Hit] = []
    for version, _, recorded in run.history.definitions(Kind.PREAMBLE):
        if version <= run.data.last_version:
            new = [_Hit(None, subject_of(line), line) for line in lines_holding(text, recorded)]
            yield run.cached(Authors).end(version), old, new
            old = new


def _in_definitions(run: Recording, text: str) -> Iterator[_HitChange]:
    """Yield the changes to the metadata, types and comdats that contain the text."""
    for owner, (version, *sides) in enumerate(definition_changes(run, text)):
        old, new = ([_Hit(None, owner, line)] if line and text in line else [] for line in sides)
        yield version, old, new


def _unpaired(lines: list[_Hit], others: list[_Hit], key: Callable[[_Hit], Hashable]) -> list[_Hit]:
    """The lines that are left after each of `others` has cancelled one with the same key."""
    counts, left = Counter(map(key, others)), []
    for line in lines:
        line_key = key(line)
        if line_key is not None and counts[line_key]:
            counts[line_key] -= 1
        else:
            left.append(line)
    return left


# A line that went and one that came are the same line if they agree in one of these keys, which
# are tried in order.
_SAMENESS: tuple[Callable[[_Hit], Hashable], ...] = (
    lambda line: (line.owner, line.text),
    lambda line: None if (role := role_of(line.text)) is None else (line.owner, role),
    lambda line: (line.function, line.text),
    lambda line: line.owner,
)


def _edits(run: Recording, text: str) -> Iterator[_HitChange]:
    """Yield the changes to all the lines of the module that contain the text."""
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
    """Each time that a line gains or loses the text, in order. Within a step, losses are first."""
    if not isinstance(text, str):
        raise InputError(f'find takes text, such as "<4 x i32>", not {type(text).__name__}.')
    if not text:
        raise InputError('There is no text to find. Give some, such as "<4 x i32>".')
    if "\n" in text:
        raise InputError("The text to find must be on one line, and this has a line break.")
    authors = run.cached(Authors)
    appearances: list[Appearance] = []
    sides: defaultdict[int, tuple[list[_Hit], list[_Hit]]] = defaultdict(lambda: ([], []))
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
                appearances += (
                    Appearance(step, name, hit.function, event, hit.text.strip()) for hit in lines
                )
    return appearances
