"""Makes TraceData of the log of a step that was watched, with the numbers of the step's own trace.

That log numbers unnamed values afresh. Its first version is the module before the step, and its
last the module after it, so values are matched by position. Those that come and go in between get
numbers that are on neither side.
"""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from passexplorer.engine.log import Log
from passexplorer.ir.lent_names import locals_of
from passexplorer.ir.listing import lines_of
from passexplorer.ir.numbers import FRESH
from passexplorer.ir.syntax import without_module
from passexplorer.probes.inside.rewrites import InstructionEdit, RewriteTrace
from passexplorer.runners.trace_data import versions_alone
from passexplorer.store.data import STEP, StepData, TraceData
from passexplorer.store.history import GlobalState, History
from passexplorer.store.rows import Rows, slices
from passexplorer.store.schema import Kind

# What a rewrite is called if it created, replaced, moved and deleted nothing.
IN_PLACE = "in place"
# What a run has, and the inside of one of its steps has not.
_NOT_INSIDE: dict[str, Any] = {
    **dict.fromkeys(("command", "shell_script", "python_script", "failure"), ""),
    **dict.fromkeys(("generates_code", "has_times", "prints_at_every_step"), False),
    **dict.fromkeys(("switched_off", "notes", "remarks"), ()),
}


def _unnamed(states: Iterable[GlobalState]) -> Iterator[str]:
    return (each.name for each in states if each.name.isdigit())


class InsideData:
    """It keeps the functions that the step was given or changed, and all that is no function."""

    def __init__(self, outer: TraceData, step: StepData, log: Log) -> None:
        self._outer, self._step, self._strings = outer, step, list(log.strings)
        self._raw = raw = versions_alone(outer, log, self._strings)
        self._ours, self._theirs = History(raw), History(outer)
        ends = ((1, step.before), (raw.last_version, step.after))
        sides = [(self._ours.globals(a), self._theirs.globals(b)) for a, b in ends]
        # For each function, or 0 for the globals: the outer trace's number for each of ours.
        self._numbers: defaultdict[int, dict[str, str]] = defaultdict(dict)
        for ours, theirs in reversed(sides):
            self._numbers[0] |= zip(_unnamed(ours), _unnamed(theirs), strict=False)
        changed = {self._name(each) for each in self._ours.between(1, raw.last_version)}
        changed |= {each.name for each in self._theirs.between(step.before, step.after)}
        self._pairs: list[tuple[GlobalState | None, GlobalState | None]] = []
        for ours, theirs in sides:
            own, other = {self._name(s): s for s in ours}, {s.name: s for s in theirs}
            self._pairs += ((own.get(n), other.get(n)) for n in {*changed, *step.functions})
        self._outer_keys: dict[int, int] = {}
        self._spare: dict[int, Iterator[int]] = {}

    def _name(self, state: GlobalState) -> str:
        return self._numbers[0].get(state.name, state.name)

    def does_the_same(self) -> bool:
        """Whether all that either run touched is the same in both, before and after."""
        return all((a and a.fingerprint) == (b and b.fingerprint) for a, b in self._pairs)

    def _match_values(self) -> None:
        for ours, theirs in self._pairs:
            if ours and theirs:
                sides = self._ours.listing(ours), self._theirs.listing(theirs)
                for own, other in zip(*map(locals_of, sides), strict=True):
                    self._outer_keys.setdefault(own.key, other.key)
                    if other.spelling[1:].isdigit():
                        self._numbers[ours.entity].setdefault(own.spelling[1:], other.spelling[1:])

    def _renumbered(self, text: str, entity: int) -> str:
        def swap(number: str) -> str:
            series = entity * (number not in self._numbers[0])
            if number not in (known := self._numbers[series]):
                if series not in self._spare:
                    taken = map(int, known.values())
                    self._spare[series] = itertools.count(max(taken, default=-1) + 1)
                known[number] = str(next(self._spare[series]))
            return known[number]

        return FRESH.rewritten(text, swap)

    def _string(self, text: str) -> int:
        self._strings.append(text)
        return len(self._strings) - 1

    def _with_new_names(self, numbers: Rows, entities: Iterable[int]) -> list[int]:
        return [
            self._string(self._renumbered(f"%{self._strings[number]}", entity)[1:])
            if self._strings[number].isdigit()
            else number
            for number, entity in zip(numbers.tolist(), entities, strict=False)
        ]

    def _versions(self) -> dict[str, Any]:
        """The tables of the versions, without the other functions, and with the outer numbers."""
        raw, kept = self._raw, {own.entity for own, _ in self._pairs if own}
        is_kept = (raw.deltas["kind"] != Kind.DEFINITION) | np.isin(raw.deltas["entity"], [*kept])
        ends = ("nodes_end", "numbers_end", "text_end")
        parts: list[tuple[Rows, Rows, Rows]] = []
        spans = zip(*(slices(raw.deltas[end]) for end in ends), strict=True)
        for entity, (rows, numbers, text) in itertools.compress(
            zip(raw.deltas["entity"].tolist(), spans, strict=True), is_kept
        ):
            nodes, data = raw.nodes[rows].copy(), raw.node_bytes[text]
            # Metadata is most of a module, and names no local value.
            if entity and FRESH.is_in(whole := data.tobytes().decode("latin-1")):
                pieces = (whole[each] for each in slices(nodes["size"].cumsum()))
                texts = [self._renumbered(piece, entity) for piece in pieces]
                nodes["size"] = [*map(len, texts)]
                data = np.frombuffer("".join(texts).encode("latin-1"), np.uint8)
            if entity in kept:
                nodes["name"] = self._with_new_names(nodes["name"], itertools.repeat(entity))
            parts.append((nodes, raw.numbers[numbers], data))
        deltas, tables = raw.deltas[is_kept], list(zip(*parts, strict=True))
        deltas["name"] = self._with_new_names(deltas["name"], itertools.repeat(0))
        for end, pieces_of_table in zip(ends, tables, strict=True):
            deltas[end] = np.cumsum([*map(len, pieces_of_table)])
        joined = dict(
            zip(("nodes", "numbers", "node_bytes"), map(np.concatenate, tables), strict=True)
        )
        return {"deltas": deltas, **joined}

    def _replacements(self, owners: dict[int, int]) -> Rows:
        rows = self._raw.replacements.copy()
        rows["text"] = [
            self._string(self._renumbered(self._strings[text], owners.get(key, 0)))
            for _, key, text in rows.tolist()
        ]
        return rows

    def _edits(
        self, data: TraceData, rows: list[list[Any]], stacks: list[tuple[str, tuple[str, ...]]]
    ) -> Iterator[tuple[int, InstructionEdit]]:
        """Each with the version that it led to. One that is gone reads as it last did."""
        history = History(data)
        lives = {own.entity: history.life(own.entity) for own, _ in self._pairs if own}
        for event, owner, key, version, stack, unseen, replacement in rows:
            # An edit elsewhere that was taken back leaves no trace in the versions.
            if owner not in lives:
                continue
            times = (version - (event in ("replaced", "deleted")), version)
            forms = (
                (nodes, nodes.form(key, time))
                for _, nodes in (lives[owner], *lives.values())
                for time in times
            )
            seen = (nodes.texts([form])[0] for nodes, form in forms if form is not None)
            text = next(seen, "") if key else without_module(self._renumbered(unseen, owner))
            text = "\n".join(lines_of(text, metadata=False)).strip()
            function, by = lives[owner][0][-1].name, self._renumbered(replacement, owner)
            author, frames = stacks[stack]
            yield version, InstructionEdit(event, text, author, frames, function, by, key)

    def _steps(
        self, data: TraceData, edits: list[list[InstructionEdit]], labels: dict[int, str]
    ) -> Rows:
        history, step = History(data), self._step
        rows = np.repeat(self._outer.steps[step.number : step.number + 1], len(edits)).astype(STEP)
        rows["ordinal"] = np.arange(len(rows))
        rows["version_before"], rows["version_after"] = rows["ordinal"] + 1, rows["ordinal"] + 2
        rows["changed"], rows["optional"], rows["nanoseconds"], rows["printed"] = True, False, 0, 0
        rows["unit"] = self._string(step.unit) if step.functions else 0
        rows["function"] = self._string(step.functions[0]) if len(step.functions) == 1 else 0
        entities = {own.entity for own, _ in self._pairs if own}
        for what in ("instructions", "blocks"):
            states = (history.states(entities, each) for each in range(1, len(rows) + 2))
            sizes = [sum(getattr(each, what) for each in own) for own in states]
            rows[f"{what}_before"], rows[f"{what}_after"] = sizes[:-1], sizes[1:]
        # A pass's main loop does the deleting and the replacing for whatever made the new code.
        ranks = {"created": 0, "replaced": 1, "moved": 2, "changed": 3, "deleted": 4}
        firsts = (
            min((e for e in own if e.by), key=lambda e: ranks[e.event], default=None)
            for own in edits
        )
        names = [first.by if first else IN_PLACE for first in firsts]
        rows["class_name"] = [*map(self._string, names)]
        short = (labels.get(at + 2) or name.rpartition("::")[2] for at, name in enumerate(names))
        rows["name"] = [*map(self._string, short)]
        return rows

    def with_edits(
        self,
        rows: list[list[Any]],
        stacks: list[tuple[str, tuple[str, ...]]],
        labels: dict[int, str],
    ) -> RewriteTrace:
        """Given the edits of native/inside/EditWatcher.cpp, and who each stack is put down to.

        `labels` has the name of the checkpoint at which a Python pass came to each version.
        """
        self._match_values()
        step, last = self._step, self._raw.last_version
        data = dataclasses.replace(self._raw, **self._versions())
        timed = list(self._edits(data, rows, stacks))
        by_step: list[list[InstructionEdit]] = [[] for _ in range(last - 1)]
        for version, edit in timed if by_step else ():
            by_step[max(version - 2, 0)].append(edit)
        steps = self._steps(data, by_step, labels)
        names = [self._string(each) for each in step.functions] * (len(step.functions) > 1)
        members = [(ordinal, name) for ordinal in range(len(steps)) for name in names]
        data = dataclasses.replace(
            data,
            steps=steps,
            members=np.array(members, data.members.dtype),
            replacements=self._replacements({key: owner for _, owner, key, *_ in rows}),
            pipeline=f"the inside of step {step.number}, {step.name},",
            **_NOT_INSIDE,
            output=b"",
        )
        outer = [edit._replace(key=self._outer_keys.get(edit.key, 0)) for _, edit in timed]
        return RewriteTrace(data, by_step, outer)
