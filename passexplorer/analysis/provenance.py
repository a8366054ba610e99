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
from passexplorer.ir.listing import BlockText, Line, Listing, lines_of
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording
from passexplorer.support.frames import frame
from passexplorer.support.subsequence import common
from passexplorer.tasks.progress import progress

_HEADER = 0
_COLUMNS = {"step": "Int64", "name": str, "event": str, "text": str}


class Event(NamedTuple):
    """One thing that happened to an instruction, a label or the function's first line."""

    version: int
    step: int | None  # None for the input
    kind: str
    text: str


def _visible(text: str) -> str:
    return "\n".join(lines_of(text, metadata=False)).strip()


def _moved(old: list[BlockText], new: list[BlockText]) -> set[int]:
    """The instructions that are in another block, or in another place in their own."""
    before = {block.id: [each.id for each in block.instructions] for block in old}
    known = {member for members in before.values() for member in members}
    moved: set[int] = set()
    for block in new:
        was, now = before.get(block.id, []), [each.id for each in block.instructions]
        if was != now:
            moved |= known.intersection(now) - {now[j] for _, j in common(was, now)}
    return moved


def _texts(listing: Listing, blocks: list[BlockText]) -> dict[int, str]:
    texts = {_HEADER: listing.header} if listing.blocks else {}
    for block in blocks:
        texts[block.id] = block.label
        texts.update((each.id, each.text) for each in block.instructions)
    return texts


def _has_any(block: BlockText, keys: set[int]) -> bool:
    return block.id in keys or not keys.isdisjoint([each.id for each in block.instructions])


def _replacements(run: Recording) -> dict[tuple[int, int], int]:
    return {(version, key): text for version, key, text in run.data.replacements.tolist()}


def _state_at(run: Recording, function: str, version: int) -> GlobalState | None:
    """It is followed to a new signature and to a new name."""
    states = run.history.states(reversed(run.history.entities_named(function)), version)
    return next((each for each in states if each.is_defined), None)


def _mentioned_in_headers(run: Recording, function: str) -> set[str]:
    headers: set[str] = set()
    for entity in run.history.entities_named(function):
        states, nodes = run.history.life(entity)
        versions = (
            s.version for s in states if s.is_defined and s.version <= run.data.last_version
        )
        forms = {nodes.form(entity, version) for version in versions}
        headers.update(nodes.texts([form for form in forms if form is not None]))
    return {spelling for each in headers for spelling in names.mentioned_in(_visible(each))}


def has_argument(run: Recording, function: str, spelling: str) -> bool:
    """Whether a function has one such as "%n" at any version."""
    return spelling[:1] == "%" and spelling in run.cached(_mentioned_in_headers, function)


def _spellings(wanted: str) -> set[str]:
    return {wanted, f"%{wanted}", names.spelling_of(wanted.removeprefix("%"))}


def _matching(run: Recording, function: str, wanted: str, version: int | None) -> set[int]:
    """What has a name or a text, at one version or at any."""
    spellings, found = _spellings(wanted), set[int]()
    # Hiding metadata is slow, and leaves the start of a text as it is.
    starts = re.compile("|".join(re.escape(re.split(r"[\s!]", each)[0]) for each in spellings))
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
            if starts.search(text) and spellings & {own := _visible(text), names.defined_by(own)}:
                found.add(_HEADER if key == entity else key)
    return found


def keys_called(run: Recording, function: str, value: str, version: int | None) -> tuple[int, ...]:
    """For `run.cached`: `Provenance.called`, without following the rest of the function."""
    keys = _matching(run, function, value.strip(), version) if value.strip() else set()
    if len(keys) == 1:
        return tuple(keys)
    # With none, it takes all the names to suggest one.
    provenance = Provenance(run, function, keys) if keys else run.cached(Provenance, function)
    return tuple(provenance.called(value, version))


class Provenance:
    """The events of everything that has ever been in one function, or `only` of some keys."""

    def __init__(self, run: Recording, function: str, only: set[int] | None = None) -> None:
        self._run = run
        self._function, self._only = function, only
        self.events: defaultdict[int, list[Event]] = defaultdict(list)
        self._replacements = run.cached(_replacements)
        previous = Listing("", [])
        with progress("Following the instructions", "change") as report:
            for count, (version, listing) in enumerate(self._listings()):
                self._add_events(version, previous, listing)
                previous = listing
                report(count)

    def _listings(self) -> Iterator[tuple[int, Listing]]:
        """The function at each version."""
        history, last = self._run.history, self._run.data.last_version
        entities = history.entities_named(self._function)
        deltas = (each for entity in entities for each in history.life(entity)[0])
        for version in sorted({each.version for each in deltas if each.version <= last}):
            state = _state_at(self._run, self._function, version)
            yield version, history.listing(state) if state else Listing("", [])

    def _add_events(self, version: int, old: Listing, new: Listing) -> None:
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
                happened.append(("created", _visible(now or "")))
            elif now is not None and was != now and _visible(was) != _visible(now):
                happened.append(("changed", _visible(now)))
            if key in moved:
                happened.append(("moved", _visible(now or "")))
            if was is not None and (replacement := self._replacements.get((version, key))):
                happened.append(("replaced", self._run.data.strings[replacement]))
            if now is None:
                happened.append(("deleted", _visible(was or "")))
            self.events[key] += (Event(version, step, *each) for each in happened)

    def called(self, value: str, version: int | None) -> list[int]:
        """The instructions that have had this name or text, the latest to have it last."""
        wanted = value.strip()
        spellings = _spellings(wanted)
        found, seen = {}, set()
        for key, events in self.events.items():
            until = [each for each in events if version is None or each.version <= version]
            states = [each for each in until if each.kind != "replaced"]
            for event in states if version is None else states[-1:]:
                name = names.defined_by(event.text) or event.text
                seen.add(name)
                if (
                    wanted
                    and spellings & {name, event.text}
                    and (version is None or event.kind != "deleted")
                ):
                    is_alive = events[-1].kind != "deleted" and event is states[-1]
                    found[key] = (is_alive, event.version)
        if not found:
            if any(has_argument(self._run, self._function, each) for each in spellings):
                raise InputError(
                    f"{wanted} is an argument of {self._function}, not an instruction."
                )
            nearest = did_you_mean(wanted, (name for name in seen if name.startswith("%")))
            raise InputError(f"No instruction of {self._function} is called {wanted!r}.{nearest}")
        return sorted(found, key=lambda key: found[key])

    def pass_of(self, event: Event) -> str:
        """The name of the pass that did it."""
        return self._run.cached(Authors).name(event.version)

    def history(self, keys: list[int]) -> pd.DataFrame:
        """The events of these instructions, one after the other."""
        events = (event for key in keys for event in self.events[key])
        rows = ((event.step, self.pass_of(event), event.kind, event.text) for event in events)
        return frame(rows, _COLUMNS)

    def history_with_copies(self, keys: list[int]) -> pd.DataFrame:
        """The same with "copied" events. After each instruction come its copies, and theirs."""
        run, rows, seen = self._run, list[tuple[object, ...]](), set[int]()
        stack = [(self._function, key) for key in reversed(keys)]
        with progress("Following the copies", "instruction") as report:
            while stack:
                function, key = stack.pop()
                if key in seen:
                    continue
                seen.add(key)
                report(len(seen))
                copies = copies_of(run, function, key)
                events = [(Event(c.version, c.step, "copied", c.text), c.function) for c in copies]
                events += (
                    (each, function) for each in run.cached(Provenance, function).events[key]
                )
                # A step copies an instruction before it does anything else to it.
                events.sort(key=lambda each: run.cached(Authors).end(each[0].version))
                rows += ((e.step, self.pass_of(e), e.kind, e.text, where) for e, where in events)
                stack += ((each.function, each.key) for each in reversed(copies))
        return frame(rows, {**_COLUMNS, "function": str})

    def blame(self, lines: list[Line], version: int) -> pd.DataFrame:
        """For each of a version's lines, the steps that created it and that last touched it."""
        rows: list[tuple[object, ...]] = []
        for line in lines:
            key = line.instruction or line.block
            events = self.events[key.id if key else _HEADER] if line.text not in ("", "}") else []
            own = [e for e in events if e.version <= version and e.kind != "replaced"]
            ends = [part for each in own[:1] + own[-1:] for part in (each.step, self.pass_of(each))]
            rows.append((line.text, *(ends or [None] * 4)))
        steps = {"created": "Int64", "created_by": str, "changed": "Int64", "changed_by": str}
        return frame(rows, {"text": str, **steps})
