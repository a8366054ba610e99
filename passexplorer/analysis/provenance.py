"""What happened to each line of a function, from the recorded identities."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from passexplorer.errors import InputError, did_you_mean
from passexplorer.frames import frame
from passexplorer.ir import names
from passexplorer.ir.listing import BlockText, Line, Listing, lines_of
from passexplorer.progress import progress
from passexplorer.store.recording import Recording
from passexplorer.subsequence import common

_HEADER = 0
# For what a pass manager does, or a pass as it is set up. It goes with the next step's number.
BETWEEN_STEPS = "(between steps)"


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


class Provenance:
    """The events of everything that has ever been in one function."""

    def __init__(self, run: Recording, function: str) -> None:
        self._run = run
        self._function = function
        self.events: defaultdict[int, list[Event]] = defaultdict(list)
        replaced = run.data.replacements.tolist()
        self._replacements = {(version, key): text for version, key, text in replaced}
        previous = Listing("", [])
        with progress("Following the instructions", "change") as report:
            for count, (version, listing) in enumerate(self._listings()):
                self._add_events(version, previous, listing)
                previous = listing
                report(count)

    def _listings(self) -> Iterator[tuple[int, Listing]]:
        """The function at each version. It is followed to a new signature and to a new name."""
        history = self._run.history
        deltas = history.between(0, self._run.data.last_version)
        entities = sorted({each.entity for each in deltas if each.name == self._function})
        for version in sorted({each.version for each in deltas if each.entity in entities}):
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
            arguments = names.mentioned_in(self.events[_HEADER][0].text)
            if spellings.intersection(arguments):
                raise InputError(
                    f"{wanted} is an argument of {self._function}, not an instruction."
                )
            nearest = did_you_mean(wanted, (name for name in seen if name.startswith("%")))
            raise InputError(f"No instruction of {self._function} is called {wanted!r}.{nearest}")
        return sorted(found, key=lambda key: found[key])

    def pass_of(self, event: Event) -> str:
        """The name of the pass that did it."""
        if event.step is None:
            return "input"
        step = self._run.data.step(event.step)
        return step.name if step.before < event.version <= step.after else BETWEEN_STEPS

    def history(self, keys: list[int]) -> pd.DataFrame:
        """The events of these instructions, one after the other."""
        events = (event for key in keys for event in self.events[key])
        rows = ((event.step, self.pass_of(event), event.kind, event.text) for event in events)
        return frame(rows, {"step": "Int64", "name": str, "event": str, "text": str})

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
