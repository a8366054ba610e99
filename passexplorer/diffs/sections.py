"""Works out what differs between two states of a module, as sections of rows."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from passexplorer.analysis.module_state import ModuleState
from passexplorer.diffs.counterparts import name_in_pair, namesakes, respellings
from passexplorer.diffs.matching import renumber_to_match
from passexplorer.ir.listing import ListingLine, lines_of, without_predecessors
from passexplorer.ir.names import with_globals_renamed
from passexplorer.ir.numbers import NODES, VALUES
from passexplorer.store.history import Definitions, GlobalState
from passexplorer.support.subsequence import common
from passexplorer.tasks.progress import tick


class Row(NamedTuple):
    """A line that was removed ("-"), added ("+") or kept (" "), and its numbers, from 1.

    On the side that lacks the line, the number is that of the line above.
    """

    tag: str
    line: ListingLine
    old: int
    new: int


class Section(NamedTuple):
    """The diff of one function, of the other globals, of their order, of metadata, or of types."""

    title: str
    rows: list[Row]
    # For a function: how it stands on each side, where it is defined.
    states: tuple[GlobalState | None, GlobalState | None] = (None, None)


class _Sides(NamedTuple):
    """The old and the new lines of what may become a Section."""

    title: str
    old: list[ListingLine]
    new: list[ListingLine]
    states: tuple[GlobalState | None, GlobalState | None] = (None, None)


def _texts(lines: Iterable[ListingLine]) -> list[str]:
    return [line.text for line in lines]


def _with_texts(lines: list[ListingLine], texts: Iterable[str]) -> list[ListingLine]:
    """Copies of the lines, with other texts."""
    return [line._replace(text=text) for line, text in zip(lines, texts, strict=False)]


def _block_starts(lines: list[ListingLine]) -> dict[str, int]:
    """The index of each block's first line, by the block's name."""
    blocks = ((line.block.name, at) for at, line in enumerate(lines) if line.block)
    return dict(reversed(list(blocks)))


def _kept_lines(old: list[ListingLine], new: list[ListingLine]) -> list[tuple[int, int]]:
    """The old and the new index of each line that stays.

    As long as the blocks keep their order, each is compared with itself. An instruction that went
    to another block then shows as the thing that moved.
    """
    was, now = _block_starts(old), _block_starts(new)
    cuts = [(0, 0), *sorted((at, now[name]) for name, at in was.items() if name in now)]
    if any(j < previous for (_, previous), (_, j) in itertools.pairwise(cuts)):
        cuts = [(0, 0)]
    a, b = _texts(old), _texts(new)
    kept: list[tuple[int, int]] = []
    for (i, j), (i_end, j_end) in itertools.pairwise([*cuts, (len(a), len(b))]):
        if a[i:i_end] == b[j:j_end]:
            kept += zip(range(i, i_end), range(j, j_end), strict=True)
        else:
            kept += ((i + x, j + y) for x, y in common(a[i:i_end], b[j:j_end]))
    return kept


def rows_of(old: list[ListingLine], new: list[ListingLine]) -> list[Row]:
    """Every line of both sides, in the order of a unified diff."""
    rows: list[Row] = []
    i = j = 0
    for x, y in [*_kept_lines(old, new), (len(old), len(new))]:
        rows += (Row("-", old[n], n + 1, j) for n in range(i, x))
        rows += (Row("+", new[n], x, n + 1) for n in range(j, y))
        if y < len(new):
            rows.append(Row(" ", new[y], x + 1, y + 1))
        i, j = x + 1, y + 1
    return rows


def _differing_sections(all_sides: Iterable[_Sides]) -> list[Section]:
    """A Section for each pair of sides that are not the same."""
    return [
        Section(sides.title, rows_of(sides.old, sides.new), sides.states)
        for sides in all_sides
        if _texts(sides.old) != _texts(sides.new)
    ]


def _nodes_in(line: str) -> list[int]:
    """The numbers of the metadata nodes that a line refers to."""
    return [*map(int, NODES.used_in(line))]


def _reachable_nodes(
    lines: Iterable[ListingLine], nodes: Definitions, known: Definitions | None = None
) -> list[int]:
    """The metadata nodes that lines lead to, without going on through those that are `known`."""
    reached = dict.fromkeys(number for line in lines for number in _nodes_in(line.text))
    queue = list(reached)
    for number in queue:
        if not (known and known.get(number)):
            fresh = [
                n for n in dict.fromkeys(_nodes_in(nodes.get(number) or "")) if n not in reached
            ]
            reached.update(dict.fromkeys(fresh))
            queue += fresh
    return queue


def _definition_lines(numbers: Iterable[int], nodes: Definitions) -> list[ListingLine]:
    """The line that defines each of these nodes or types, where there is one."""
    return [ListingLine(text) for number in numbers if (text := nodes.get(number))]


class Differences:
    """Finds what differs between two states of a module, or of one function in them."""

    def __init__(self, a: ModuleState, b: ModuleState, function: str | None) -> None:
        self._a, self._b = a, b
        self._same_run = a.run is b.run
        self._whole = function is None
        # The second run's symbols for the first's, where only their spelling differs.
        self._respelled: dict[str, str] = {}
        self.pairs = self._pair_up()
        if function is not None:
            name = name_in_pair(a, b, function)
            self.pairs = [p for p in self.pairs if name in (state.name for state in p if state)]

    def _pair_up(self) -> list[tuple[GlobalState | None, GlobalState | None]]:
        """The globals that may differ. Partners have the same identity, or else the same name."""
        a, b = self._a, self._b
        pairs: list[tuple[GlobalState | None, GlobalState | None]] = []
        if self._same_run:
            touched = sorted({delta.entity for delta in a.history.between(a.version, b.version)})
            was = {state.entity: state for state in a.history.states(touched, a.version)}
            now = {state.entity: state for state in a.history.states(touched, b.version)}
            pairs = [(old, now[entity]) for entity, old in was.items() if entity in now]
            olds = [old for entity, old in was.items() if entity not in now]
            news = [new for entity, new in now.items() if entity not in was]
        else:
            olds, news = a.globals, b.globals
        unmatched = {new.name: new for new in news}
        names = {} if self._same_run else self._other_names(olds, news)
        pairs += [(old, unmatched.pop(names.get(old.name, old.name), None)) for old in olds]
        return pairs + [(None, new) for new in unmatched.values()]

    def _other_names(self, olds: list[GlobalState], news: list[GlobalState]) -> dict[str, str]:
        """Maps each global that the second run has under another symbol to that symbol."""
        was, now = (dict.fromkeys(state.name for state in side) for side in (olds, news))
        lost = [name for name in was if name not in now]
        gained = [name for name in now if name not in was]
        if not (lost and gained):
            return {}
        self._respelled = respellings(lost, gained)
        taken = set(self._respelled.values())
        still_lost = [name for name in lost if name not in self._respelled]
        still_gained = [name for name in gained if name not in taken]
        return self._respelled | dict(namesakes(still_lost, still_gained))

    def _match_names(
        self, before: list[ListingLine], after: list[ListingLine]
    ) -> tuple[list[ListingLine], list[ListingLine]]:
        """Return both runs' lines of a function, the second run's with the first run's numbers."""
        renumbered = renumber_to_match(VALUES, _texts(before), _texts(after), NODES)
        return before, _with_texts(after, renumbered)

    def _sides(self, *, metadata: bool) -> Iterator[_Sides]:
        """Yields both sides' lines outside the functions' bodies, and then each function's."""
        a, b = self._a, self._b
        module = _Sides("module", [], [])
        if self._whole:
            old, new = (lines_of(s.history.preamble(s.version), metadata=metadata) for s in (a, b))
            if old != new or (metadata and not self._same_run):
                module = _Sides("module", [*map(ListingLine, old)], [*map(ListingLine, new)])
        functions = []
        for pair in self.pairs:
            tick()
            before, after = (
                side.lines(state, metadata=metadata) if state else []
                for side, state in zip((a, b), pair, strict=True)
            )
            if self._respelled:
                texts = (with_globals_renamed(line.text, self._respelled) for line in before)
                before = _with_texts(before, texts)
            was, now = (state if state and state.is_defined else None for state in pair)
            if defined := now or was:
                if not self._same_run:
                    # The order of a block's predecessors is an accident of how it was read.
                    before, after = (
                        _with_texts(side, (without_predecessors(line.text) for line in side))
                        for side in (before, after)
                    )
                    before, after = self._match_names(before, after)
                functions.append(_Sides(f"@{defined.name}", before, after, (was, now)))
            elif _texts(before) != _texts(after) or (metadata and not self._same_run):
                module.old.extend(before)
                module.new.extend(after)
        yield module
        yield from functions

    def _order_of_globals(self) -> _Sides:
        """A line for each global that both sides have, in each side's order."""
        old, new = ([state.name for state in side.globals] for side in (self._a, self._b))
        both = set(old) & set(new)
        was, now = (
            [ListingLine(f"; @{name}") for name in names if name in both] for names in (old, new)
        )
        return _Sides("order of the globals", was, now)

    def _edited_types(self) -> _Sides:
        """Both sides of each struct type and comdat that was edited.

        One that only comes or goes is left out, since it does so with its uses.
        """
        old, new = (side.history.types(side.version) for side in (self._a, self._b))
        keys = sorted(old.edited_until(self._b.version))
        return _Sides(
            "types and comdats", _definition_lines(keys, old), _definition_lines(keys, new)
        )

    def sections(self, *, metadata: bool) -> list[Section]:
        """The sections that differ. With `metadata`, nothing is hidden."""
        sides = list(self._sides(metadata=metadata))
        if not metadata:
            return _differing_sections(sides)
        old, new = (side.history.metadata(side.version) for side in (self._a, self._b))
        order = [self._order_of_globals()] if self._whole else []
        if not self._same_run:
            return _differing_sections([*_with_shared_node_numbers(sides, old, new), *order])
        sections = _differing_sections([*sides, *order])
        changed = [row.line for section in sections for row in section.rows if row.tag != " "]
        edited = old.edited_until(self._b.version) if self._whole else []
        numbers = sorted(
            {*edited, *_reachable_nodes(changed + _definition_lines(edited, new), new, old)}
        )
        nodes = _Sides("metadata", _definition_lines(numbers, old), _definition_lines(numbers, new))
        return sections + _differing_sections(
            [nodes, self._edited_types()] if self._whole else [nodes]
        )


def _with_shared_node_numbers(
    sides: list[_Sides], old: Definitions, new: Definitions
) -> list[_Sides]:
    """Two runs' lines and all the metadata that they lead to, numbered alike where it is alike."""
    before = _definition_lines(
        _reachable_nodes((line for part in sides for line in part.old), old), old
    )
    after = _definition_lines(
        _reachable_nodes((line for part in sides for line in part.new), new), new
    )
    sides = [*sides, _Sides("metadata", before, after)]
    renumbered = iter(
        renumber_to_match(
            NODES,
            [line.text for part in sides for line in part.old],
            [line.text for part in sides for line in part.new],
        )
    )
    return [part._replace(new=_with_texts(part.new, renumbered)) for part in sides]
