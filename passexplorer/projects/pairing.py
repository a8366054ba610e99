"""Pairs the files and the functions of two projects, which may lie in different folders."""

import functools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import PurePath
from typing import TypeVar

from passexplorer.analysis.symbols import titles_of
from passexplorer.projects.summary import FunctionSummary, original_symbol
from passexplorer.toolchains.build import Build, Unit

_Item = TypeVar("_Item")


def _paired(
    side_a: Sequence[_Item], side_b: Sequence[_Item], keys: Iterable[Callable[[_Item], Hashable]]
) -> list[tuple[_Item | None, _Item | None]]:
    """Pair the items that are alone on each side in having some value of a key.

    Each key is tried on what those before it have left. An item with no partner gets None.
    """
    pairs: list[tuple[_Item | None, _Item | None]] = []
    for key in keys:
        if not (side_a and side_b):
            break
        groups = defaultdict[Hashable, tuple[list[_Item], list[_Item]]](lambda: ([], []))
        for side, items in enumerate((side_a, side_b)):
            for item in items:
                groups[key(item)][side].append(item)
        side_a, side_b = [], []
        for of_a, of_b in groups.values():
            if len(of_a) == len(of_b) == 1:
                pairs.append((of_a[0], of_b[0]))
            else:
                side_a += of_a
                side_b += of_b
    return [*pairs, *((item, None) for item in side_a), *((None, item) for item in side_b)]


def _end_of_path(length: int, with_label: bool, unit: Unit) -> Hashable:
    """Return the last names of a unit's path, and what tells it from other units of that source."""
    label = unit.name.rpartition(" (")[2] if with_label and unit.name.endswith(")") else ""
    return PurePath(unit.source).parts[-length:], label


def paired_files(a: Build, b: Build) -> list[tuple[str | None, str | None]]:
    """Pair the names of two builds' units. Those whose paths end most alike are the same file."""
    longest = max((len(PurePath(unit.source).parts) for unit in (*a.units, *b.units)), default=0)
    keys = (
        functools.partial(_end_of_path, length, with_label)
        for length in range(longest, 0, -1)
        for with_label in (True, False)
    )
    pairs = _paired(a.units, b.units, keys)
    return [(of_a.name if of_a else None, of_b.name if of_b else None) for of_a, of_b in pairs]


def paired_functions(
    a: Sequence[FunctionSummary], b: Sequence[FunctionSummary]
) -> list[tuple[FunctionSummary | None, FunctionSummary | None]]:
    """Pair the functions of one file in two projects.

    A linker renames static functions, and rustc puts a hash of its settings in every symbol.
    """

    @functools.cache
    def titles() -> dict[str, str]:
        """Demangle all the symbols, which is seldom needed."""
        return titles_of(original_symbol(function.symbol) for function in (*a, *b))

    def title_of(function: FunctionSummary) -> str:
        """Return a function's demangled name, which has no hash."""
        return titles()[original_symbol(function.symbol)]

    return _paired(
        a,
        b,
        [
            lambda function: function.symbol,
            title_of,
            # The instances of a generic function in Rust all have one title.
            lambda function: (title_of(function), function.digest),
        ],
    )
