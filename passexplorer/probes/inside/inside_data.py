"""Makes the data of a trace whose steps are the single rewrites of a step that was watched."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from passexplorer.analysis.symbols import labels_of
from passexplorer.ir.declarations import declaration_of
from passexplorer.probes import marks
from passexplorer.probes.inside import rewrites
from passexplorer.probes.inside.outer_names import GLOBALS
from passexplorer.probes.inside.rewrites import InstructionEdit
from passexplorer.probes.inside.setups import OTHER_CALLERS
from passexplorer.probes.inside.watched_step import WatchedStep
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.data import STEP, UNKNOWN_TIME, StepData, TraceData
from passexplorer.store.history import History
from passexplorer.store.rows import Rows, slices
from passexplorer.store.schema import Kind

# What a rewrite is called if it created, replaced, moved and deleted nothing.
IN_PLACE = "in place"
# The author of a rewrite that inlines, whichever of its helpers made the first edit.
_INLINER = "InlineFunction"
# A rewrite is named for the author of its first edit of the first of these kinds that it has, since
# a pass's main loop does the replacing and the deleting for whatever made the new code.
_EVENTS_BY_RANK = ("created", "replaced", "moved", "changed", "deleted")


class _DeltaContents(NamedTuple):
    """One delta's share of the tables of nodes, numbers and text."""

    nodes: Rows
    numbers: Rows
    text: Rows


def _texts_of(contents: _DeltaContents) -> list[str]:
    """The text of each node. Latin-1 keeps every byte as it is."""
    whole = contents.text.tobytes().decode("latin-1")
    return [whole[span] for span in slices(contents.nodes["size"].cumsum())]


def _with_texts(contents: _DeltaContents, texts: list[str]) -> _DeltaContents:
    """The same nodes, with other texts."""
    nodes = contents.nodes.copy()
    nodes["size"] = [len(text) for text in texts]
    text = np.frombuffer("".join(texts).encode("latin-1"), np.uint8)
    return _DeltaContents(nodes, contents.numbers, text)


def _as_declaration(contents: _DeltaContents, entity: int) -> _DeltaContents:
    """The contents of a delta that only declares the function that another delta defines."""
    position = int((contents.nodes["id"] == entity).argmax())
    end = int(contents.nodes["size"][: position + 1].sum())
    node = contents.nodes[position : position + 1].copy()
    header = contents.text[end - int(node["size"][0]) : end].tobytes().decode("latin-1")
    node["children"] = node["links"] = 0
    empty = _DeltaContents(node, contents.numbers[:0], contents.text[:0])
    return _with_texts(empty, [declaration_of(header)])


def _author_of(edits: list[InstructionEdit]) -> str:
    """The C++ function for which the rewrite with these edits is named."""
    attributed = [edit for edit in edits if edit.by]
    if not attributed:
        return IN_PLACE
    return min(attributed, key=lambda edit: _EVENTS_BY_RANK.index(edit.event)).by


class InsideData:
    """Turns a repeat of a step into a trace with the outer trace's names.

    The functions that the step was given or changed keep their bodies, and the others are declared.
    """

    def __init__(self, outer: RecordedRun, step: StepData, watched: WatchedStep) -> None:
        self._outer = outer
        self._step = step
        self._watched = watched
        self._repeat = watched.repeat.data
        self._names = watched.names
        self._strings = self._repeat.strings

    def _add_string(self, text: str) -> int:
        """Put a string in the trace's table, and return its number."""
        self._strings.append(text)
        return len(self._strings) - 1

    def _with_outer_names(self, contents: _DeltaContents, entity: int) -> _DeltaContents:
        """The nodes of a global, with the outer trace's names in their texts and on its blocks."""
        texts = [self._names.translate(text, entity) for text in _texts_of(contents)]
        renamed = _with_texts(contents, texts)
        block_names = renamed.nodes["name"]
        for position in block_names.nonzero()[0].tolist():
            name = self._names.name_of_block(self._strings[block_names[position]], entity)
            block_names[position] = self._add_string(name)
        return renamed

    def _version_tables(self) -> dict[str, Any]:
        """The fields of `TraceData` that hold the module's versions."""
        repeat, deltas = self._repeat, self._repeat.deltas.copy()
        end_fields = ("nodes_end", "numbers_end", "text_end")
        spans = zip(*(slices(repeat.deltas[field]) for field in end_fields), strict=True)
        described = zip(repeat.deltas[["entity", "kind", "name"]].tolist(), spans, strict=True)
        is_kept = np.ones(len(deltas), bool)
        all_contents = []
        for row, ((entity, kind, name), (nodes, numbers, text)) in enumerate(described):
            contents = _DeltaContents(
                repeat.nodes[nodes], repeat.numbers[numbers], repeat.node_bytes[text]
            )
            is_bystander = kind == Kind.DEFINITION and entity not in self._names.entities
            has_header = entity in contents.nodes["id"]
            if self._strings[name] == OTHER_CALLERS or (is_bystander and not has_header):
                is_kept[row] = False
                continue
            if is_bystander:
                contents = _as_declaration(contents, entity)
                deltas[["kind", "instructions", "blocks"]][row] = Kind.DECLARATION, 0, 0
            # Metadata is most of a module, and names no local value.
            if entity:
                contents = self._with_outer_names(contents, entity)
                outer_name = self._names.name_of_global(self._strings[name])
                deltas["name"][row] = self._add_string(outer_name)
            all_contents.append(contents)
        deltas = deltas[is_kept]
        tables = list(zip(*all_contents, strict=True))
        for field, parts in zip(end_fields, tables, strict=True):
            deltas[field] = np.cumsum([len(part) for part in parts])
        nodes, numbers, node_bytes = map(np.concatenate, tables)
        return {"deltas": deltas, "nodes": nodes, "numbers": numbers, "node_bytes": node_bytes}

    def _replacements(self) -> Rows:
        """The table of what took each replaced instruction's uses, with the outer trace's names."""
        entities = {edit.key: edit.function_entity for edit in self._watched.logged_edits}
        rows = self._repeat.replacements.copy()
        rows["text"] = [
            self._add_string(self._names.translate(self._strings[text], entities.get(key, GLOBALS)))
            for _, key, text in rows.tolist()
        ]
        return rows

    def _names_of_inlinings(self) -> dict[int, str]:
        """A name such as "inline Cart::total" for each rewrite that inlined, by its version."""
        inlined = self._watched.inlined_callees()
        if not inlined:
            return {}
        # Overloads are told apart among all the run's globals, as in the viewer's lists.
        outer_globals = self._outer.history.between(0, self._outer.data.last_version)
        labels = labels_of(state.name for state in outer_globals)
        return {
            version: f"inline {', '.join(labels.get(callee, callee) for callee in callees)}"
            for version, callees in inlined.items()
        }

    def _step_rows(self, data: TraceData, edits: list[list[InstructionEdit]]) -> Rows:
        """A row of `TraceData.steps` for each rewrite, given the edits of each."""
        history, step = History(data), self._step
        outer_row = self._outer.data.steps[step.number : step.number + 1]
        rows = np.repeat(outer_row, len(edits)).astype(STEP)
        rows["ordinal"] = np.arange(len(rows))
        rows["version_before"] = rows["ordinal"] + 1
        rows["version_after"] = rows["ordinal"] + 2
        rows["changed"] = True
        rows["optional"] = False
        rows["nanoseconds"] = UNKNOWN_TIME
        rows["printed"] = 0
        rows["unit"] = self._add_string(step.unit) if step.functions else 0
        rows["function"] = self._add_string(step.functions[0]) if len(step.functions) == 1 else 0
        versions = [history.states(self._names.entities, n) for n in range(1, len(rows) + 2)]
        for size in ("instructions", "blocks"):
            totals = [sum(getattr(state, size) for state in states) for states in versions]
            rows[f"{size}_before"] = totals[:-1]
            rows[f"{size}_after"] = totals[1:]
        inlinings = self._names_of_inlinings()
        authors = [
            _INLINER if version in inlinings else _author_of(rewrite)
            for version, rewrite in enumerate(edits, 2)
        ]
        rows["class_name"] = [self._add_string(author) for author in authors]
        names = inlinings | self._watched.checkpoints
        rows["name"] = [
            self._add_string(names.get(version) or author.rpartition("::")[2])
            for version, author in enumerate(authors, 2)
        ]
        return rows

    def _member_rows(self, rewrite_count: int) -> Rows:
        """The rows that list each rewrite's functions, if the step was given several."""
        functions = self._step.functions if len(self._step.functions) > 1 else []
        names = [self._add_string(function) for function in functions]
        members = [(ordinal, name) for ordinal in range(rewrite_count) for name in names]
        return np.array(members, self._repeat.members.dtype)

    def _functions_with_bodies(self, data: TraceData) -> tuple[str, ...]:
        """The names of the functions that have a body at any version."""
        names = data.deltas["name"][data.deltas["kind"] == Kind.DEFINITION].tolist()
        return tuple(dict.fromkeys(self._strings[name] for name in names))

    def trace_data(self) -> TraceData:
        """The data of the trace, which holds each rewrite's edits too."""
        data = dataclasses.replace(self._repeat, **self._version_tables())
        edits = self._watched.edits_by_rewrite()
        data = dataclasses.replace(
            data,
            steps=self._step_rows(data, edits),
            members=self._member_rows(len(edits)),
            replacements=self._replacements(),
            pipeline=rewrites.title_of_inside(self._step),
            notes=marks.notes_of_inside(self._outer, self._watched.omissions),
            followed_functions=self._functions_with_bodies(data),
            **rewrites.NOT_INSIDE,
        )
        return rewrites.with_edits_stored(data, edits)
