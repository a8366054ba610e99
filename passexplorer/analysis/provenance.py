"""What happened to each line of a function, from the recorded identities."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from passexplorer.analysis.authors import Authors
from passexplorer.analysis.copies import copies_of
from passexplorer.errors import InputError, did_you_mean
from passexplorer.frames import frame
from passexplorer.ir import names
from passexplorer.ir.listing import BlockText, Line, Listing, lines_of
from passexplorer.progress import progress
from passexplorer.store.recording import Recording
from passexplorer.subsequence import common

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


def _replacements(run: Recording) -> dict[tuple[int, int], int]:
    return {(version, key): text for version, key, text in run.data.replacements.tolist()}


class Provenance:
    """The events of everything that has ever been in one function."""

    def __init__(self, run: Recording, function: str) -> None:
        self._run = run
        self._function = function
        self.events: defaultdict[int, list[Event]] = defaultdict(list)
        self._replacements = run.derived(_replacements)
        previous = Listing("", [])
        with progress("Following the instructions", "change") as report:
            for count, (version, listing) in enumerate(self._listings()):
                self._add_events(version, previous, listing)
                previous = listing
                report(count)

    def _listings(self) -> Iterator[tuple[int, Listing]]:
        """The function at each version. It is followed to a new signature and to a new name."""
        history, last = self._run.history, self._run.data.last_version
        entities = history.entities_named(self._function)
        deltas = (each for entity in entities for each in history.life(entity)[0])
        for version in sorted({each.version for each in deltas if each.version <= last}):
            states = history.states(reversed(entities), version)
            state = next((each for each in states if each.is_defined), None)
            yield version, history.listing(state) if state else Listing("", [])

    def _add_events(self, version: int, old: Listing, new: Listing) -> None:
        step = self._run.data.step_that_made(version)
        unchanged = set(old.blocks) & set(new.blocks)
        gone, come = ([b for b in side.blocks if b not in unchanged] for side in (old, new))
        before, after, moved = _texts(old, gone), _texts(new, come), _moved(gone, come)
        for key in before | after:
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

    def has_argument(self, spelling: str) -> bool:
        """Whether the function has one such as "%n" at any version."""
        headers = (event.text for event in self.events[_HEADER])
        return spelling[:1] == "%" and any(spelling in names.mentioned_in(h) for h in headers)

    def called(self, value: str, version: int | None) -> list[int]:
        """The instructions that have had this name or text, the latest to have it last."""
        wanted = value.strip()
        spellings = {wanted, f"%{wanted}", names.spelling_of(wanted.removeprefix("%"))}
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
            if any(map(self.has_argument, spellings)):
                raise InputError(
                    f"{wanted} is an argument of {self._function}, not an instruction."
                )
            nearest = did_you_mean(wanted, (name for name in seen if name.startswith("%")))
            raise InputError(f"No instruction of {self._function} is called {wanted!r}.{nearest}")
        return sorted(found, key=lambda key: found[key])

    def pass_of(self, event: Event) -> str:
        """The name of the pass that did it."""
        return self._run.derived(Authors).name(event.version)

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
                    (each, function) for each in run.derived(Provenance, function).events[key]
                )
                # A step copies an instruction before it does anything else to it.
                events.sort(key=lambda each: run.derived(Authors).end(each[0].version))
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
