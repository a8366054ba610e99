"""Symbols as their source spells them, and the way back."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable

from passexplorer.engine import llvm
from passexplorer.errors import InputError, did_you_mean
from passexplorer.ir.source_names import (
    MANGLED,
    shortened,
    split_title,
    tidied,
    without_templates,
)

_MOST_REMEMBERED = 2**16
# Asking LLVM takes a job, so it is asked for many at once, and for each once.
_remembered: dict[str, str] = {}


def titles_of(symbols: Iterable[str]) -> dict[str, str]:
    """Each symbol in full, as in `app::Cart::total(int) const`. One that is not mangled stays."""
    titles = {each: _remembered.get(each) if MANGLED.match(each) else each for each in symbols}
    new = [symbol for symbol, title in titles.items() if title is None]
    found = dict(zip(new, map(tidied, llvm.demangle(new)), strict=True)) if new else {}
    if len(_remembered) > _MOST_REMEMBERED:
        _remembered.clear()
    _remembered.update(found)
    return {symbol: found[symbol] if title is None else title for symbol, title in titles.items()}


def source_names_of(symbols: Iterable[str]) -> dict[str, str]:
    """Each without its parameters, as in `app::Cart::total`."""
    return {s: s if s == t else split_title(t)[0] for s, t in titles_of(symbols).items()}


@functools.lru_cache(_MOST_REMEMBERED)
def _labels(title: str) -> tuple[str, str]:
    name, parameters, clone = split_title(title)
    short = shortened(name)
    return short + clone, short + shortened(parameters) + clone


def labels_of(symbols: Iterable[str]) -> dict[str, str]:
    """A short name for each. Those that would read alike gain their parameters, or a number."""
    choices = {s: (s, s) if s == t else _labels(t) for s, t in titles_of(symbols).items()}
    uses = Counter(own[0] for own in choices.values())
    labels = {symbol: own[uses[own[0]] > 1] for symbol, own in choices.items()}
    uses, seen = Counter(labels.values()), Counter[str]()
    for symbol, label in labels.items():
        if uses[label] > 1 and label != symbol:
            seen[label] += 1
            labels[symbol] = f"{label} #{seen[label]}"
    return labels


def readable(*texts: str) -> list[str]:
    """Some prose, with a short name in place of each mangled symbol."""
    titles = titles_of(symbol for text in texts for symbol in MANGLED.findall(text))
    short = {symbol: _labels(title)[0] for symbol, title in titles.items() if symbol != title}
    return [MANGLED.sub(lambda match: short.get(match[0], match[0]), text) for text in texts]


def in_words(text: str) -> str:
    """One sentence, as `readable` has it."""
    return readable(text)[0]


def _spellings() -> list[Callable[[str], str]]:
    """The ways to write a title, the most exact first."""

    def name(title: str) -> str:
        return "".join(split_title(title)[::2])

    def with_parameters(title: str) -> str:
        return "".join(split_title(title)[:2]).rpartition(")")[0] + ")"

    return [str, with_parameters, name, lambda title: without_templates(name(title))]


def symbol_of(name: str, symbols: list[str]) -> str | None:
    """The one symbol that a name means: itself, or "f", "ns::f" or "ns::f(int)" for a mangled f."""
    for exact in (name, name.removeprefix("@")):
        if exact in symbols:
            return exact
    titles, labels, wanted = titles_of(symbols), labels_of(symbols), tidied(name)
    found: list[str] = []
    for spell in _spellings():
        found = found or [s for s in symbols if spell(titles[s]) == wanted]
    for spell in _spellings():
        found = found or [s for s in symbols if spell(titles[s]).endswith(f"::{wanted}")]
    found = found or [symbol for symbol in symbols if labels[symbol] == name]
    if len(found) > 1:
        # A constructor or destructor has several symbols that read the same.
        choices = [titles[symbol] for symbol in found]
        choices = choices if len(set(choices)) == len(found) else found
        more = f"; and {len(found) - 8} more" * (len(found) > 8)
        raise InputError(f"{name!r} may be any of: {'; '.join(choices[:8])}{more}.")
    return next(iter(found), None)


def nearest_names(name: str, symbols: Iterable[str]) -> str:
    """As `did_you_mean`, among symbols and their source's names."""
    names = source_names_of(symbols)
    return did_you_mean(name, names if MANGLED.match(name) else names.values())


def function_named(name: str, symbols: Iterable[str]) -> str:
    """The symbol, among those of a whole trace. Raises `InputError` if there is none."""
    if not isinstance(name, str):
        raise InputError(f"A function is given by its name, not as {name!r}.")
    if found := symbol_of(name, known := list(symbols)):
        return found
    raise InputError(f"The trace has no function {name!r}.{nearest_names(name, known)}")
