"""Finds the text, children and links that the logged nodes have at any version of a run."""

import numpy as np

from passexplorer.store.data import TraceData
from passexplorer.store.rows import Rows


def index_ranges(starts: Rows, lengths: Rows) -> Rows:
    """The indexes of several ranges, given their starts and lengths, in one array."""
    shifts: Rows = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
    return shifts + np.arange(len(shifts))


def share_starts(data: TraceData, field: str, deltas: Rows) -> Rows:
    """Where each delta's share of a table starts."""
    return np.where(deltas > 0, data.deltas[field][deltas - 1], 0).astype(np.int64)


class Nodes:
    """Every form that the nodes of some deltas have had.

    A form is one logged text of a node, with its children and links. It goes by its position here.
    """

    def __init__(self, data: TraceData, deltas: Rows) -> None:
        self._data = data
        first = share_starts(data, "nodes_end", deltas)
        counts = data.deltas["nodes_end"][deltas].astype(np.int64) - first
        rows = data.nodes[index_ranges(first, counts)]
        self._versions = data.deltas["version"][deltas]
        self._counts = np.concatenate([[0], np.cumsum(counts)])
        self.ids, self.names = rows["id"].astype(np.int64), rows["name"]
        self._children, self._links, self._sizes = (
            rows[field].astype(np.int64) for field in ("children", "links", "size")
        )

        def offsets(field: str, sizes: Rows) -> Rows:
            """Where each form's share of a table starts, given the size of each share."""
            before = np.concatenate([[0], np.cumsum(sizes)])
            shifts = share_starts(data, field, deltas) - before[self._counts[:-1]]
            starts: Rows = before[:-1] + np.repeat(shifts, counts)
            return starts

        self._numbers_at = offsets("numbers_end", self._children + self._links)
        self._text_at = offsets("text_end", self._sizes)
        self._keys = np.sort(self.ids << 32 | np.arange(len(rows)))

    def count(self, version: int) -> int:
        """How many forms there were up to a version."""
        return int(self._counts[self._versions.searchsorted(version, side="right")])

    def forms(self, ids: Rows, version: int) -> Rows:
        """The form that each of these nodes has at a version. They must all have one."""
        at = self._keys.searchsorted(ids.astype(np.int64) << 32 | self.count(version))
        forms: Rows = self._keys[at - 1] & 0xFFFFFFFF
        return forms

    def form(self, node: int, version: int) -> int | None:
        """The form that a node has at a version, if it has one."""
        at = self._keys.searchsorted(node << 32 | self.count(version))
        key = int(self._keys[at - 1]) if at else -1
        return key & 0xFFFFFFFF if key >> 32 == node else None

    def existing_forms(self, ids: Rows, version: int) -> Rows:
        """The form that each of some nodes has at a version. Those with none are left out."""
        at = self._keys.searchsorted(ids << 32 | self.count(version))
        keys = self._keys[at[at > 0] - 1]
        forms: Rows = keys[keys >> 32 == ids[at > 0]] & 0xFFFFFFFF
        return forms

    def last_version(self, version: int) -> int:
        """The latest version, up to the given one, that logged any of these nodes; or 0."""
        count = self._versions.searchsorted(version, side="right")
        return int(self._versions[count - 1]) if count else 0

    def texts(self, forms: Rows | list[int]) -> list[str]:
        """The text of each of some forms."""
        text = self._data.node_bytes.data
        spans = zip(self._text_at[forms].tolist(), self._sizes[forms].tolist(), strict=True)
        return [str(text[at : at + size], "utf-8", "backslashreplace") for at, size in spans]

    def children(self, forms: Rows) -> tuple[Rows, list[int]]:
        """The ids of the children of some forms, end to end, and where those of each form end."""
        lengths = self._children[forms]
        ends = np.cumsum(lengths).tolist()
        return self._data.numbers[index_ranges(self._numbers_at[forms], lengths)], ends

    def links(self, forms: list[int]) -> list[list[int]]:
        """The links of each of some forms: a block's edges, or a call's callee."""
        starts = (self._numbers_at[forms] + self._children[forms]).tolist()
        spans = zip(starts, self._links[forms].tolist(), strict=True)
        return [
            self._data.numbers[at : at + count].tolist() if count else [] for at, count in spans
        ]

    def deltas(self, forms: Rows) -> list[int]:
        """Which of the deltas logged each form, by its position among them."""
        positions: list[int] = (self._counts.searchsorted(forms, side="right") - 1).tolist()
        return positions

    def holding(self, offsets: Rows) -> Rows:
        """The forms whose text has any of these sorted offsets in it. See `History.offsets_of`."""
        ends = self._text_at + self._sizes
        return (offsets.searchsorted(self._text_at) < offsets.searchsorted(ends)).nonzero()[0]

    def tree(self, entity: int, version: int) -> Rows:
        """The forms of a global at a version: its own, its blocks', and their instructions'."""
        root = self.forms(np.array([entity]), version)
        blocks = self.forms(self.children(root)[0], version)
        return np.concatenate([root, blocks, self.forms(self.children(blocks)[0], version)])

    def calls(self, forms: Rows) -> dict[int, int]:
        """The id of each call among these forms, and that of its callee."""
        # A block has two links for each edge.
        forms = forms[self._links[forms] == 1]
        callees = self._data.numbers[self._numbers_at[forms]]
        return dict(zip(self.ids[forms].tolist(), callees.tolist(), strict=True))
