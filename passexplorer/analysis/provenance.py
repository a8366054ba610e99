"""What happened to each line of a function, from the recorded identities."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from passexplorer.analysis.authors import Authors
from passexplorer.analysis.copies import copies_of
from passexplorer.errors import InputError, did_you_mean
from passexplorer.ir import names
from passexplorer.ir.dag_nodes import DAG_HEADER
from passexplorer.ir.listing import BlockText, Listing, ListingLine, visible_text
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording
from passexplorer.support.frames import frame
from passexplorer.support.subsequence import common
from passexplorer.tasks.progress import progress

# The id that stands for a function's first line.
_HEADER = 0
_COLUMNS = {"step": "Int64", "name": str, "event": str, "text": str}


class LineEvent(NamedTuple):
    """One thing that happened to an instruction, a label or the function's first line."""

    version: int
    step: int | None  # None for the input
    kind: str
    text: str


def _moved(old: list[BlockText], new: list[BlockText]) -> set[int]:
    """The ids of the instructions that moved to another block, or within their own."""
    before = {block.id: [instruction.id for instruction in block.instructions] for block in old}
    known = {member for members in before.values() for member in members}
    moved: set[int] = set()
    for block in new:
        was, now = before.get(block.id, []), [instruction.id for instruction in block.instructions]
        if was != now:
            moved |= known.intersection(now) - {now[j] for _, j in common(was, now)}
    return moved


def _texts(listing: Listing, blocks: list[BlockText]) -> dict[int, str]:
    """The text of the function's header, and of these blocks' labels and instructions, by id."""
    texts = {_HEADER: listing.header} if listing.blocks else {}
    for block in blocks:
        texts[block.id] = block.label
        texts.update((instruction.id, instruction.text) for instruction in block.instructions)
    return texts


def _has_any(block: BlockText, keys: set[int]) -> bool:
    """Whether a block, or one of its instructions, has one of these ids."""
    return block.id in keys or not keys.isdisjoint(
        [instruction.id for instruction in block.instructions]
    )


def _replacements(run: Recording) -> dict[tuple[int, int], int]:
    """The index of the text that replaced each value, by version and the value's id."""
    return {(version, key): text for version, key, text in run.data.replacements.tolist()}


def _state_at(run: Recording, function: str, version: int) -> GlobalState | None:
    """A function's state at a version, even if its signature or name has changed by then."""
    states = run.history.states(reversed(run.history.entities_named(function)), version)
    return next((state for state in states if state.is_defined), None)


def _mentioned_in_headers(run: Recording, function: str) -> set[str]:
    """Every name that the function's first line mentions at any version."""
    headers: set[str] = set()
    for entity in run.history.entities_named(function):
        states, nodes = run.history.life(entity)
        versions = (
            state.version
            for state in states
            if state.is_defined and state.version <= run.data.last_version
        )
        forms = {nodes.form(entity, version) for version in versions}
        headers.update(nodes.texts([form for form in forms if form is not None]))
    # The first lines of a function's DAGs list machine instructions, and no arguments.
    headers = {header for header in headers if not header.startswith(DAG_HEADER)}
    return {spelling for header in headers for spelling in names.mentioned_in(visible_text(header))}


def has_argument(run: Recording, function: str, spelling: str) -> bool:
    """Whether a function has an argument with this spelling, such as "%n", at any version."""
    return spelling[:1] == "%" and spelling in run.cached(_mentioned_in_headers, function)


def _spellings(wanted: str) -> set[str]:
    """The ways in which IR may spell a name that the user typed, with or without its `%`."""
    return {wanted, f"%{wanted}", names.spelling_of(wanted.removeprefix("%"))}


def _matching(run: Recording, function: str, wanted: str, version: int | None) -> set[int]:
    """The ids of the lines with this name or text. `version=None` means at any version."""
    spellings, keys = _spellings(wanted), set[int]()
    # Hiding metadata is slow, and leaves the start of a text as it is.
    starts = re.compile(
        "|".join(re.escape(re.split(r"[\s!]", spelling)[0]) for spelling in spellings)
    )
    state = None if version is None else _state_at(run, function, version)
    for entity in run.history.entities_named(function):
        nodes = run.history.life(entity)[1]
        if version is None:
            forms = np.arange(nodes.count(run.data.last_version))
        elif state and state.entity == entity:
            forms = nodes.tree(entity, version)
        else:
            continue
        for key, text in zip(nodes.ids[forms].tolist(), nodes.texts(forms), strict=True):
            if not starts.search(text):
                continue
            visible = visible_text(text)
            if spellings & {visible, names.defined_by(visible)}:
                keys.add(_HEADER if key == entity else key)
    return keys


def has_instruction(run: Recording, function: str, spelling: str, version: int) -> bool:
    """Whether an instruction of a function defines a value of this spelling at a version."""
    return bool(_matching(run, function, spelling, version))


def keys_called(run: Recording, function: str, value: str, version: int | None) -> tuple[int, ...]:
    """The ids of the instructions with this name or text. Call it through `run.cached`.

    The result is that of `Provenance.called`, but the rest of the function is not followed.
    """
    keys = _matching(run, function, value.strip(), version) if value.strip() else set()
    if len(keys) == 1:
        return tuple(keys)
    # If nothing matches, the whole function is followed, so that the error can suggest a name.
    provenance = Provenance(run, function, keys) if keys else run.cached(Provenance, function)
    return tuple(provenance.called(value, version))


class Provenance:
    """The history of every line that has ever been in one function, or `only` of some ids."""

    def __init__(self, run: Recording, function: str, only: set[int] | None = None) -> None:
        self._run = run
        self._function, self._only = function, only
        self.events: defaultdict[int, list[LineEvent]] = defaultdict(list)
        self._replacements = run.cached(_replacements)
        previous = Listing("", [])
        with progress("Following the instructions", "change") as report:
            for count, (version, listing) in enumerate(self._listings()):
                self._add_events(version, previous, listing)
                previous = listing
                report(count)

    def _listings(self) -> Iterator[tuple[int, Listing]]:
        """Yield each version at which the function changed, with its listing at that version."""
        history, last = self._run.history, self._run.data.last_version
        entities = history.entities_named(self._function)
        deltas = (state for entity in entities for state in history.life(entity)[0])
        for version in sorted({state.version for state in deltas if state.version <= last}):
            state = _state_at(self._run, self._function, version)
            yield version, history.listing(state) if state else Listing("", [])

    def _add_events(self, version: int, old: Listing, new: Listing) -> None:
        """Record what happened to each line between two listings of the function."""
        step = self._run.data.step_that_made(version)
        unchanged = set(old.blocks) & set(new.blocks)
        gone, come = ([b for b in side.blocks if b not in unchanged] for side in (old, new))
        if only := self._only:
            gone, come = ([b for b in side if _has_any(b, only)] for side in (gone, come))
        before, after, moved = _texts(old, gone), _texts(new, come), _moved(gone, come)
        for key in before | after:
            if only and key not in only:
                continue
            was, now = before.get(key), after.get(key)
            happened = []
            if was is None:
                happened.append(("created", visible_text(now or "")))
            elif now is not None and was != now and visible_text(was) != visible_text(now):
                happened.append(("changed", visible_text(now)))
            if key in moved:
                happened.append(("moved", visible_text(now or "")))
            if was is not None and (replacement := self._replacements.get((version, key))):
                happened.append(("replaced", self._run.data.strings[replacement]))
            if now is None:
                happened.append(("deleted", visible_text(was or "")))
            self.events[key] += (LineEvent(version, step, *event) for event in happened)

    def called(self, value: str, version: int | None) -> list[int]:
        """The ids of the instructions that have had this name or text, the latest to have it last.

        Raises `InputError` if there is none.
        """
        wanted = value.strip()
        spellings = _spellings(wanted)
        ranks, seen = {}, set()
        for key, events in self.events.items():
            until = [event for event in events if version is None or event.version <= version]
            states = [event for event in until if event.kind != "replaced"]
            for event in states if version is None else states[-1:]:
                name = names.defined_by(event.text) or event.text
                seen.add(name)
                if (
                    wanted
                    and spellings & {name, event.text}
                    and (version is None or event.kind != "deleted")
                ):
                    is_alive = events[-1].kind != "deleted" and event is states[-1]
                    ranks[key] = (is_alive, event.version)
        if not ranks:
            if any(has_argument(self._run, self._function, spelling) for spelling in spellings):
                raise InputError(
                    f"{wanted} is an argument of {self._function}, not an instruction."
                )
            nearest = did_you_mean(wanted, (name for name in seen if name.startswith("%")))
            raise InputError(f"No instruction of {self._function} is called {wanted!r}.{nearest}")
        return sorted(ranks, key=lambda key: ranks[key])

    def pass_of(self, event: LineEvent) -> str:
        """The name of the pass that caused an event."""
        return self._run.cached(Authors).name(event.version)

    def history(self, keys: list[int]) -> pd.DataFrame:
        """A table of the events of these instructions, one instruction after the other."""
        events = (event for key in keys for event in self.events[key])
        rows = ((event.step, self.pass_of(event), event.kind, event.text) for event in events)
        return frame(rows, _COLUMNS)

    def history_with_copies(self, keys: list[int]) -> pd.DataFrame:
        """The `history` table with "copied" events. Each instruction's copies follow it."""
        run = self._run
        rows: list[tuple[object, ...]] = []
        seen: set[int] = set()
        stack = [(self._function, key) for key in reversed(keys)]
        with progress("Following the copies", "instruction") as report:
            while stack:
                function, key = stack.pop()
                if key in seen:
                    continue
                seen.add(key)
                report(len(seen))
                copies = copies_of(run, function, key)
                events = [
                    (LineEvent(copy.version, copy.step, "copied", copy.text), copy.function)
                    for copy in copies
                ]
                events += (
                    (event, function) for event in run.cached(Provenance, function).events[key]
                )
                # A step copies an instruction before it does anything else to it.
                events.sort(key=lambda pair: run.cached(Authors).end(pair[0].version))
                for event, where in events:
                    rows.append((event.step, self.pass_of(event), event.kind, event.text, where))
                stack += ((copy.function, copy.key) for copy in reversed(copies))
        return frame(rows, {**_COLUMNS, "function": str})

    def blame(self, lines: list[ListingLine], version: int) -> pd.DataFrame:
        """A table of the steps that created and last changed each of a version's lines."""
        rows: list[tuple[object, ...]] = []
        for line in lines:
            key = line.instruction or line.block
            events = self.events[key.id if key else _HEADER] if line.text not in ("", "}") else []
            edits = [
                event for event in events if event.version <= version and event.kind != "replaced"
            ]
            if not edits:
                rows.append((line.text, None, None, None, None))
                continue
            first, last = edits[0], edits[-1]
            rows.append((line.text, first.step, self.pass_of(first), last.step, self.pass_of(last)))
        steps = {"created": "Int64", "created_by": str, "changed": "Int64", "changed_by": str}
        return frame(rows, {"text": str, **steps})
