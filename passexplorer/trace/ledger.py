"""What happened to each line of a function, from the engine's identities."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from passexplorer.engine.history import Listing
from passexplorer.engine.log import Frame
from passexplorer.errors import InputError, did_you_mean
from passexplorer.frames import frame
from passexplorer.trace.matching import common
from passexplorer.trace.reading import Line, lines_of
from passexplorer.trace.recording import Recording, table

_HEADER = 0
_DEFINES = re.compile(r'(%(?:"[^"]*"|[-\w.$]+))(?::\w+)? = ')


class Event(NamedTuple):
    """One thing that happened to an instruction, a label or the function's first line."""

    version: int
    step: int | None  # None for the input
    kind: str
    text: str


def _visible(text: str) -> str:
    return "\n".join(lines_of(text, metadata=False)).strip()


def _escaped(name: str) -> str:
    """As IR spells it, with each byte beyond ASCII as a number."""
    return "".join(chr(byte) if byte < 128 else f"\\{byte:02X}" for byte in name.encode())


def _moved(old: Listing, new: Listing) -> set[int]:
    """The instructions that are in another block, or in another place in their own."""
    before = {block.id: [each.id for each in block.instructions] for block in old.blocks}
    known = {member for members in before.values() for member in members}
    moved: set[int] = set()
    for block in new.blocks:
        was, now = before.get(block.id, []), [each.id for each in block.instructions]
        if was != now:
            stayed = {now[j] for _, j in common([*map(str, was)], [*map(str, now)])}
            moved |= known.intersection(now) - stayed
    return moved


def _texts(listing: Listing) -> dict[int, str]:
    texts = {_HEADER: listing.header} if listing.blocks else {}
    for block in listing.blocks:
        texts[block.id] = block.label
        texts.update((each.id, each.text) for each in block.instructions)
    return texts


class Ledger:
    """The events of everything that has ever been in one function."""

    def __init__(self, run: Recording, function: str) -> None:
        self._run = run
        self._function = function
        self.events: defaultdict[int, list[Event]] = defaultdict(list)
        replaced = table(run.log, Frame.REPLACED).tolist()
        self._heirs = {(version, key): run.strings[text] for version, key, text in replaced}
        previous = Listing("", [])
        for version, listing in self._listings():
            self._enter(version, previous, listing)
            previous = listing

    def _listings(self) -> Iterator[tuple[int, Listing]]:
        """The function at each version. It is followed to a new signature and to a new name."""
        run = self._run
        deltas = [each for each in run.history.of_globals if each.version <= run.last_version]
        entities = sorted({each.entity for each in deltas if each.name == self._function})
        for version in sorted({each.version for each in deltas if each.entity in entities}):
            states = (run.history.state(entity, version) for entity in reversed(entities))
            state = next((each for each in states if each and each.is_defined), None)
            yield version, run.history.listing(state) if state else Listing("", [])

    def _enter(self, version: int, old: Listing, new: Listing) -> None:
        ends = self._run.ends["version"]
        step = None if version == 1 else min(int(ends.searchsorted(version)), len(ends) - 1)
        before, after, moved = _texts(old), _texts(new), _moved(old, new)
        for key in before | after:
            was, now = before.get(key), after.get(key)
            happened = []
            if was is None:
                happened.append(("created", _visible(now or "")))
            elif now is not None and was != now and _visible(was) != _visible(now):
                happened.append(("changed", _visible(now)))
            if key in moved:
                happened.append(("moved", _visible(now or "")))
            if was is not None and (heir := self._heirs.get((version, key))):
                happened.append(("replaced", heir))
            if now is None:
                happened.append(("deleted", _visible(was or "")))
            self.events[key] += (Event(version, step, *each) for each in happened)

    def called(self, value: str, version: int | None) -> list[int]:
        """The instructions that have had this name or text, the latest to have it last."""
        wanted = value.strip()
        spellings = {wanted, f"%{wanted}", f'%"{_escaped(wanted.removeprefix("%"))}"'}
        found, names = {}, set()
        for key, events in self.events.items():
            until = [each for each in events if version is None or each.version <= version]
            states = [each for each in until if each.kind != "replaced"]
            for event in states if version is None else states[-1:]:
                name = match[1] if (match := _DEFINES.match(event.text)) else event.text
                names.add(name)
                if (
                    wanted
                    and spellings & {name, event.text}
                    and (version is None or event.kind != "deleted")
                ):
                    is_alive = events[-1].kind != "deleted" and event is states[-1]
                    found[key] = (is_alive, event.version)
        if not found:
            arguments = re.findall(r"%[-\w.$]+", self.events[_HEADER][0].text)
            if spellings.intersection(arguments):
                raise InputError(
                    f"{wanted} is an argument of {self._function}, not an instruction."
                )
            nearest = did_you_mean(wanted, (name for name in names if name.startswith("%")))
            raise InputError(f"No instruction of {self._function} is called {wanted!r}.{nearest}")
        return sorted(found, key=lambda key: found[key])

    def _pass(self, event: Event) -> str:
        return "input" if event.step is None else self._run.name_of(event.step)

    def history(self, keys: list[int]) -> pd.DataFrame:
        """The events of these instructions, one after the other."""
        events = (event for key in keys for event in self.events[key])
        rows = ((event.step, self._pass(event), event.kind, event.text) for event in events)
        return frame(rows, {"step": "Int64", "name": str, "event": str, "text": str})

    def blame(self, lines: list[Line], version: int) -> pd.DataFrame:
        """For each of a version's lines, the steps that created it and that last touched it."""
        rows: list[tuple[object, ...]] = []
        for line in lines:
            key = line.instruction or line.block
            events = self.events[key.id if key else _HEADER] if line.text not in ("", "}") else []
            own = [e for e in events if e.version <= version and e.kind != "replaced"]
            ends = [part for each in own[:1] + own[-1:] for part in (each.step, self._pass(each))]
            rows.append((line.text, *(ends or [None] * 4)))
        steps = {"created": "Int64", "created_by": str, "changed": "Int64", "changed_by": str}
        return frame(rows, {"text": str, **steps})


def ledger_of(run: Recording, function: str) -> Ledger:
    """The ledger of a function, which is made once."""
    if function not in run.ledgers:
        run.ledgers[function] = Ledger(run, function)
    ledger: Ledger = run.ledgers[function]
    return ledger
