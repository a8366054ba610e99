"""Checks that a trace's fields have their types, and that its tables fit each other.

A file's checksums show only that it is as it was written. Once data has passed, history.py and all
that is built on it can follow any number in it without looking first. The work is done on whole
columns, and takes time in proportion to the size of the data.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from passexplorer.store.data import SCOPES, UNKNOWN_TIME, TraceData
from passexplorer.store.imports import Import
from passexplorer.store.nodes import index_ranges
from passexplorer.store.remarks import Remark, RemarkArgument
from passexplorer.store.rows import Rows
from passexplorer.store.schema import Document, Kind, RemarkKind, Scope
from passexplorer.tasks.progress import tick

# Ids and versions share 64-bit keys, whose sign bit must stay clear.
_MOST_ID = 2**31 - 1
_NOT_GLOBALS = (Kind.PREAMBLE, Kind.METADATA, Kind.TYPES)
_WITH_BODIES = (Kind.DEFINITION, Kind.MACHINE)


def _require(condition: object, problem: str) -> None:
    """Raise `ValueError(problem)` unless a condition, or every item of an array, is true."""
    if not np.all(condition):  # type: ignore[call-overload]
        raise ValueError(problem)
    tick()


def _require_types(values: Iterable[object], what: str, *types: type) -> None:
    """Raise unless each value has exactly one of these types."""
    _require(set(map(type, values)) <= set(types), f"{what} has a value of the wrong type")


def _is_sorted(numbers: Rows) -> Rows:
    """For each number after the first, whether it is at least the one before."""
    is_in_order: Rows = numbers[1:] >= numbers[:-1]
    return is_in_order


def _check_fields(data: TraceData) -> None:
    """Check the types and values of the fields that are not tables."""
    for name, kind in TraceData.__annotations__.items():
        if kind in (str, bool, int):
            _require_types([getattr(data, name)], name, kind)
    for name in ("library_folders", "notes", "strings", "followed_functions"):
        _require_types(getattr(data, name), name, str)
    _require(data.strings[:1] == [""], "the first string is not the empty one")
    # Tables cannot hold a lone surrogate, for which this raises a ValueError.
    "".join(data.strings).encode()
    _require_types(data.switched_off, "switched_off", int)
    _require(min(data.switched_off, default=0) >= 0, "switched_off has a negative number")
    for header in data.received.headers if data.received else ():
        _require([*map(type, header)] == [str, str], "a header is not a path and a text")


def _check_columns(rows: Sequence[Remark] | Sequence[RemarkArgument]) -> None:
    """Check the text and the numbers of remarks, or of their arguments."""
    for name, column in zip(rows[0]._fields if rows else (), zip(*rows, strict=True), strict=True):
        if name in ("step", "line", "column", "hotness"):
            may_be_missing = name in ("step", "hotness")
            numbers = [value for value in column if value is not None or not may_be_missing]
            _require_types(numbers, f"a remark's {name}", int)
            is_in_range = 0 <= min(numbers, default=0) <= max(numbers, default=0) < 2**63
            _require(is_in_range, f"a remark's {name} is out of range")
        elif name != "arguments":
            _require_types(column, f"a remark's {name}", str)
            # This raises a ValueError for a lone surrogate, which a table cannot hold.
            "".join(set(column)).encode()


def _check_remarks(remarks: Sequence[Remark], step_count: int) -> None:
    """Check that each remark is well formed, and is from a step that exists."""
    _check_columns(remarks)
    _check_columns([argument for remark in remarks for argument in remark.arguments])
    kinds = {kind.name.lower() for kind in RemarkKind}
    _require({remark.kind for remark in remarks} <= kinds, "a remark is of no known kind")
    last_step = max((remark.step for remark in remarks if remark.step is not None), default=-1)
    _require(last_step < step_count, "a remark is from a step that is missing")


def _check_strings(data: TraceData) -> None:
    """Check that every string that a table refers to exists."""
    columns = [data.members["function"], data.analyses["name"], data.deltas["name"]]
    columns += [data.nodes["name"], data.replacements["text"]]
    for rows in (data.steps, data.unfinished):
        columns += (rows[field] for field in ("name", "class_name", "function", "unit"))
    for column in columns:
        _require(column < len(data.strings), "a table refers to a string that is missing")


def _check_steps(data: TraceData) -> None:
    """Check each step's scope, flags, versions, time and share of the output."""
    steps, begun = data.steps, np.concatenate([data.steps, data.unfinished])
    newest = int(data.deltas["version"][-1])
    _require(begun["scope"] < len(SCOPES), "a step has no known scope")
    for flag in ("changed", "skipped", "optional"):
        _require(steps[flag].view(np.uint8) <= 1, f"a step's {flag} is neither true nor false")
    _require(len(np.unique(begun["ordinal"])) == len(begun), "two steps have one ordinal")
    has_function = (begun["function"] > 0) & (begun["unit"] > 0)
    _require(has_function[begun["scope"] == Scope.LOOP], "a loop's step names no function")
    for versions in (begun["version_before"], steps["version_after"]):
        _require((versions >= 1) & (versions <= newest), "a step has a version that is missing")
    _require(steps["version_before"] <= steps["version_after"], "a step ends before it begins")
    _require(_is_sorted(steps["version_after"]), "the steps' versions are out of order")
    known_times = begun["nanoseconds"][begun["nanoseconds"] != UNKNOWN_TIME]
    for nanoseconds in (known_times, data.analyses["nanoseconds"]):
        _require(nanoseconds < 2**62, "a time is out of range")
    _require(_is_sorted(steps["printed"]), "the steps' output is out of order")
    _require(steps["printed"] <= len(data.output), "some of the steps' output is missing")


def _check_documents(data: TraceData) -> None:
    """Check that the documents are of known kinds, in order, and all present."""
    documents = data.documents
    _require(documents["kind"] < len(Document), "a document is of no known kind")
    _require(_is_sorted(documents["end"]), "the documents are out of order")
    _require(documents["end"] <= len(data.document_bytes), "some of a document is missing")
    versions = documents["version"][documents["kind"] == Document.MODULE]
    is_known = (versions >= 1) & (versions <= data.deltas["version"][-1])
    _require(is_known, "the final module has a version that is missing")


def _check_deltas(data: TraceData) -> None:
    """Check that the deltas are in order, and that all their nodes are present."""
    deltas, nodes = data.deltas, data.nodes
    _require(len(deltas) and deltas["version"][0] == 1, "it has no input")
    _require(_is_sorted(deltas["version"]), "the versions are out of order")
    is_countable = deltas["version"][-1] <= len(deltas) + 2 * len(data.steps) + 2
    _require(is_countable, "there are more versions than changes")
    _require(deltas["kind"] < len(Kind), "a change is of no known kind")
    is_of_global = ~np.isin(deltas["kind"], _NOT_GLOBALS)
    _require(is_of_global == (deltas["entity"] > 0), "a change is not of the global that it names")
    _require(deltas["entity"] <= _MOST_ID, "a global's id is too large")
    _require(nodes["id"] <= _MOST_ID, "a node's id is too large")
    _require(_is_sorted(deltas["nodes_end"]), "the nodes are out of order")
    _require(deltas["nodes_end"] <= len(nodes), "some nodes are missing")
    shares = {
        "numbers_end": (nodes["children"].astype(np.int64) + nodes["links"], data.numbers),
        "text_end": (nodes["size"].astype(np.int64), data.node_bytes),
    }
    for field, (sizes, table) in shares.items():
        ends = np.concatenate([[0], np.cumsum(sizes)])[deltas["nodes_end"]]
        _require(ends.astype(np.uint64) == deltas[field], "the nodes' sizes do not add up")
        _require(ends[-1] <= len(table), "some of the nodes' contents are missing")


def _keys(high: Rows, low: Rows) -> Rows:
    """Combine two columns of 32-bit numbers into one column of 64-bit keys."""
    keys: Rows = high.astype(np.int64) << 32 | low.astype(np.int64)
    return keys


def _is_among(wanted: Rows, sorted_keys: Rows) -> Rows:
    """For each wanted key, whether it is one of the sorted keys."""
    is_there: Rows = np.append(sorted_keys, -1)[sorted_keys.searchsorted(wanted)] == wanted
    return is_there


class _Trees:
    """All the globals' nodes at once. As in nodes.py, a form is one row of `data.nodes`."""

    def __init__(self, data: TraceData) -> None:
        self._numbers, deltas = data.numbers, data.deltas
        counts: Rows = np.diff(deltas["nodes_end"].astype(np.int64), prepend=0)
        self.nodes = data.nodes[: counts.sum()]
        self.entities = np.repeat(deltas["entity"], counts)
        self.versions = np.repeat(deltas["version"], counts)
        sizes = self.nodes["children"].astype(np.int64) + self.nodes["links"]
        self._starts = np.cumsum(sizes) - sizes
        # Each node of each global gets a number, and its forms are sorted by version under that.
        keys = _keys(self.entities, self.nodes["id"])
        self._node_keys, self.node_numbers = np.unique(keys, return_inverse=True)
        form_keys = _keys(self.node_numbers, self.versions)
        self._order = form_keys.argsort(kind="stable")
        self._form_keys = form_keys[self._order]
        self._first_versions = self.versions[self._order][
            np.diff(self._form_keys >> 32, prepend=-1) > 0
        ]

    def numbers_of(self, entities: Rows, ids: Rows, versions: Rows) -> Rows:
        """The number of each of these nodes. Raises unless it has a form by its version."""
        wanted = _keys(entities, ids)
        numbers: Rows = self._node_keys.searchsorted(wanted)
        _require(numbers < len(self._node_keys), "a node is missing")
        _require(self._node_keys[numbers] == wanted, "a node is missing")
        _require(self._first_versions[numbers] <= versions, "a node is used before it is made")
        return numbers

    def forms_of(self, entities: Rows, ids: Rows, versions: Rows) -> Rows:
        """The form that each of these nodes has at its version. Raises if it has none."""
        wanted = _keys(self.numbers_of(entities, ids, versions), versions)
        forms: Rows = self._order[self._form_keys.searchsorted(wanted, side="right") - 1]
        return forms

    def children(self, forms: Rows) -> tuple[Rows, Rows]:
        """The ids of these forms' children, end to end; and the form that each is a child of."""
        counts = self.nodes["children"][forms].astype(np.int64)
        return self._numbers[index_ranges(self._starts[forms], counts)], np.repeat(forms, counts)

    def links(self, forms: Rows) -> Rows:
        """These forms' links, end to end."""
        starts = self._starts[forms] + self.nodes["children"][forms]
        counts = self.nodes["links"][forms].astype(np.int64)
        links: Rows = self._numbers[index_ranges(starts, counts)]
        return links


def _check_edges(data: TraceData, trees: _Trees, roots: Rows, blocks: Rows, members: Rows) -> None:
    """Check the edges of some blocks' forms, each under a form of its function.

    `members` has a sorted key for each form of a function and each of its blocks' ids.
    """
    counts = trees.nodes["links"][blocks]
    _require(counts % 2 == 0, "an edge has no label")
    links = trees.links(blocks)
    _require(links[1::2] < len(data.strings), "an edge's label is missing")
    targets = _keys(np.repeat(roots, counts // 2), links[::2])
    _require(_is_among(targets, members), "an edge leads to a block that is missing")


def _check_trees(data: TraceData) -> None:
    """Check that every function has its blocks, their instructions and their edges' ends."""
    trees = _Trees(data)
    states = data.deltas[(data.deltas["entity"] > 0) & (data.deltas["kind"] != Kind.GONE)]
    roots = trees.forms_of(states["entity"], states["entity"], states["version"])
    # A log may give a global several deltas in one version, of which only the last is ever seen.
    newest_first = _keys(states["entity"], states["version"])[::-1]
    seen = len(states) - 1 - np.unique(newest_first, return_index=True)[1]
    has_blocks, kinds = trees.nodes["children"][roots[seen]] > 0, states["kind"][seen]
    _require(has_blocks[kinds == Kind.DEFINITION], "a function has no blocks")
    _require(~has_blocks[~np.isin(kinds, _WITH_BODIES)], "a declaration has blocks")

    block_ids, parents = trees.children(np.unique(roots))
    members = np.sort(_keys(parents, block_ids))
    _require(members[1:] != members[:-1], "a block is in a function twice")
    _require(block_ids != trees.entities[parents], "a function is its own block")
    blocks = trees.forms_of(trees.entities[parents], block_ids, trees.versions[parents])
    _check_edges(data, trees, parents, blocks, members)

    # A block also changes while its function's list of blocks stays as it is.
    is_block = np.zeros(len(trees.nodes), bool)
    is_block[trees.node_numbers[blocks]] = True
    later = is_block[trees.node_numbers].nonzero()[0]
    entities, versions = trees.entities[later], trees.versions[later]
    parents = trees.forms_of(entities, entities, versions)
    is_shown = trees.forms_of(entities, trees.nodes["id"][later], versions) == later
    is_shown &= _is_among(_keys(parents, trees.nodes["id"][later]), members)
    _check_edges(data, trees, parents[is_shown], later[is_shown], members)

    # In parts, since each form of a block lists all its instructions again.
    shown = np.union1d(blocks, later[is_shown])
    for part in np.array_split(shown, len(data.numbers) // 2**20 + 1):
        instruction_ids, parents = trees.children(part)
        numbers = trees.numbers_of(
            trees.entities[parents], instruction_ids, trees.versions[parents]
        )
        _require(~is_block[numbers], "a block is listed as an instruction")
        _require(instruction_ids != trees.entities[parents], "a function is its own instruction")


def _check_placements(data: TraceData) -> None:
    """Check that each global is in the module's list, after one that was put there before it."""
    placements = data.placements
    _require(_is_sorted(placements["version"]), "the list of globals is out of order")
    placed_at = {0: 0}
    for version, entity, after in placements.tolist():
        if after not in placed_at or entity in (0, after) or entity > _MOST_ID:
            raise ValueError("the list of globals is broken")
        placed_at.setdefault(entity, version)
    states = data.deltas[data.deltas["kind"] != Kind.GONE]
    entities, firsts = np.unique(states["entity"], return_index=True)
    placed = np.array([placed_at.get(entity, 2**32) for entity in entities.tolist()])
    _require(placed <= states["version"][firsts], "a global is not in the module's list")


def _check_imports(imports: Sequence[Import]) -> None:
    """Check the types of each import's fields, and that its numbers fit in a table."""
    for callee, file, imported, reason, *numbers in imports:
        _require_types((callee, file, reason), "an import", str)
        # This raises a ValueError for a lone surrogate, which a table cannot hold.
        f"{callee}{file}{reason}".encode()
        _require_types([imported], "an import", bool)
        _require_types(numbers, "an import", int, type(None))
        is_in_range = [0 <= (number or 0) < 2**63 for number in numbers]
        _require(is_in_range, "an import's size is out of range")


def check(data: TraceData) -> None:
    """Raise `ValueError`, with a phrase such as "a node is missing", if the data is not sound."""
    _check_fields(data)
    _check_strings(data)
    _check_deltas(data)
    _check_steps(data)
    _check_documents(data)
    _check_trees(data)
    _check_placements(data)
    _check_imports(data.imports or ())
    _check_remarks(data.remarks or (), len(data.steps))
