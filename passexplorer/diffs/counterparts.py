"""Finds a global again in another run, whose compiler may spell its symbol in another way."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator

from passexplorer.analysis.module_state import ModuleState, name_in_either
from passexplorer.analysis.symbols import symbol_of, titles_of
from passexplorer.ir.source_names import split_title, without_templates

# Julia numbers each method that it compiles, and rustc names constants after a hash of the crate.
_SERIAL = re.compile(r"^((?:julia|jfptr|japi\d|j)_.+)_\d+$|^(anon)\.[0-9a-f]{32}(?=\.\d+$)")


def _plain_name(title: str) -> str:
    """A function's name without its parameters and its generic or template arguments.

    Rust's newer mangling has the arguments of a generic function, and its older has not.
    """
    name, _, clone = split_title(title)
    return without_templates(name.replace("::<", "<")) + clone


def _grouped(symbols: Collection[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    """The symbols, grouped by a key that is computed from each one's demangled name."""
    groups = defaultdict(list)
    for symbol, title in titles_of(symbols).items():
        groups[key(title)].append(symbol)
    return groups


def respellings(old: Collection[str], new: Collection[str]) -> dict[str, str]:
    """The new symbol for each old one that differs from it only by a hash, a tag or a number.

    Instances of one of Rust's generic functions read alike, and are paired in their order.
    """
    was, now = (_grouped(side, lambda title: _SERIAL.sub(r"\1\2", title)) for side in (old, new))
    return {a: b for key in was for a, b in zip(was[key], now.get(key, ()), strict=False)}


def namesakes(old: Collection[str], new: Collection[str]) -> Iterator[tuple[str, str]]:
    """Pairs of an old and a new symbol that differ only in parameters or template arguments.

    A pair is made only where each side has just one symbol of that name.
    """
    was, now = (_grouped(side, _plain_name) for side in (old, new))
    for key, old_symbols in was.items():
        if len(old_symbols) == len(now.get(key, ())) == 1:
            yield old_symbols[0], now[key][0]


def name_in_pair(a: ModuleState, b: ModuleState, function: str | None) -> str:
    """The symbol of a function that at least one of two modules defines.

    Unlike `name_in_either`, it lets a source name mean a different symbol in each run.
    """
    is_symbol = any(str(function).removeprefix("@") in side.definitions for side in (a, b))
    if a.run is not b.run and function is not None and not is_symbol:
        for side in (b, a):
            if symbol := symbol_of(str(function), list(side.definitions)):
                return symbol
    return name_in_either(a, b, function)
