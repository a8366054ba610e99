"""Converts symbols to the names that the source has for them, and such names to symbols."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterable

from passexplorer.engine import llvm
from passexplorer.errors import InputError, did_you_mean
from passexplorer.ir.source_names import (
    MANGLED,
    shortened,
    split_title,
    tidy_demangled,
    without_templates,
)
from passexplorer.support.markup import list_briefly

_MOST_REMEMBERED = 2**16
_MOST_CHOICES_SHOWN = 8
# Demangling takes a job, so many symbols are demangled at once, and their titles are kept.
_remembered: dict[str, str] = {}


def titles_of(symbols: Iterable[str]) -> dict[str, str]:
    """Return each symbol demangled in full, as in `app::Cart::total(int) const`.

    A symbol that is not mangled is its own title.
    """
    titles = {
        symbol: _remembered.get(symbol) if MANGLED.match(symbol) else symbol for symbol in symbols
    }
    unknown = [symbol for symbol, title in titles.items() if title is None]
    new_titles = {}
    if unknown:
        new_titles = dict(zip(unknown, map(tidy_demangled, llvm.demangle(unknown)), strict=True))
    if len(_remembered) > _MOST_REMEMBERED:
        _remembered.clear()
    _remembered.update(new_titles)
    return {
        symbol: new_titles[symbol] if title is None else title for symbol, title in titles.items()
    }


def source_names_of(symbols: Iterable[str]) -> dict[str, str]:
    """Return each symbol demangled without its parameters, as in `app::Cart::total`."""
    return {
        symbol: symbol if symbol == title else split_title(title)[0]
        for symbol, title in titles_of(symbols).items()
    }


@functools.lru_cache(_MOST_REMEMBERED)
def _short_forms(title: str) -> tuple[str, str]:
    """Return a title shortened without its parameters, and shortened with them."""
    name, parameters, clone = split_title(title)
    short = shortened(name)
    return short + clone, short + shortened(parameters) + clone


def labels_of(symbols: Iterable[str]) -> dict[str, str]:
    """Return a short name for each symbol. Names that clash gain their parameters, or a number."""
    forms = {
        symbol: (symbol, symbol) if symbol == title else _short_forms(title)
        for symbol, title in titles_of(symbols).items()
    }
    name_counts = Counter(name for name, _ in forms.values())
    labels = {
        symbol: with_parameters if name_counts[name] > 1 else name
        for symbol, (name, with_parameters) in forms.items()
    }
    label_counts = Counter(labels.values())
    numbered = Counter[str]()
    for symbol, label in labels.items():
        if label_counts[label] > 1 and label != symbol:
            numbered[label] += 1
            labels[symbol] = f"{label} #{numbered[label]}"
    return labels


def readable(*texts: str) -> list[str]:
    """Return the texts with a short name in place of each mangled symbol."""
    titles = titles_of(symbol for text in texts for symbol in MANGLED.findall(text))
    short = {symbol: _short_forms(title)[0] for symbol, title in titles.items() if symbol != title}
    return [MANGLED.sub(lambda match: short.get(match[0], match[0]), text) for text in texts]


def in_words(text: str) -> str:
    """Return one text with a short name in place of each mangled symbol."""
    return readable(text)[0]


def _spellings() -> list[Callable[[str], str]]:
    """Return functions that write a title in each way that a user may, the most exact first."""

    def name(title: str) -> str:
        qualified_name, _, clone = split_title(title)
        return qualified_name + clone

    def with_parameters(title: str) -> str:
        qualified_name, parameters, _ = split_title(title)
        return (qualified_name + parameters).rpartition(")")[0] + ")"

    return [str, with_parameters, name, lambda title: without_templates(name(title))]


def _symbols_matching(name: str, titles: dict[str, str]) -> list[str]:
    """Return the symbols that a source name fits, in the most exact way in which any fits."""
    wanted = tidy_demangled(name)
    # Respelling a title is slow, and adds no word to it.
    words = re.findall(r"\w+", wanted)
    candidates = [s for s, title in titles.items() if all(word in title for word in words)]
    for spell in _spellings():
        if matches := [s for s in candidates if spell(titles[s]) == wanted]:
            return matches
    for spell in _spellings():
        if matches := [s for s in candidates if spell(titles[s]).endswith(f"::{wanted}")]:
            return matches
    return [symbol for symbol, label in labels_of(titles).items() if label == name]


def symbol_of(name: str, symbols: list[str]) -> str | None:
    """Return the one symbol that a name means, or None. Raises `InputError` if it means several.

    The name is the symbol itself or, for a mangled one, such as "f", "ns::f" or "ns::f(int)".
    """
    for exact in (name, name.removeprefix("@")):
        if exact in symbols:
            return exact
    titles = titles_of(symbols)
    matches = _symbols_matching(name, titles)
    if len(matches) > 1:
        choices = [titles[symbol] for symbol in matches]
        # A constructor or destructor has several symbols that read the same.
        if len(set(choices)) < len(matches):
            choices = matches
        shown = choices[:_MOST_CHOICES_SHOWN]
        if len(choices) > len(shown):
            shown.append(f"and {len(choices) - len(shown)} more")
        raise InputError(f"{name!r} may be any of: {'; '.join(shown)}.")
    if matches:
        return matches[0]
    # A link gives a static function such a suffix when another file comes to use it.
    promoted = {symbol.partition(".llvm.")[0]: symbol for symbol in symbols if ".llvm." in symbol}
    is_unambiguous = len(promoted) == sum(".llvm." in symbol for symbol in symbols)
    unpromoted = symbol_of(name, list(promoted)) if promoted and is_unambiguous else None
    return promoted[unpromoted] if unpromoted else None


def nearest_names(name: str, symbols: Iterable[str]) -> str:
    """Return a "Did you mean" sentence for a name, among symbols or their source names; or ""."""
    names = source_names_of(symbols)
    return did_you_mean(name, names if MANGLED.match(name) else names.values())


def symbols_named(names: Iterable[str], defined: list[str]) -> list[str]:
    """Return the symbol that each name means, among those that a compiler's IR defines.

    Raises `InputError` for a name that means none.
    """
    symbols = []
    for name in names:
        symbol = symbol_of(name, defined)
        if not symbol:
            choices = f"It has {in_words(list_briefly(defined))}." if defined else "It has none."
            raise InputError(
                f"The compiler's IR has no function {name!r}."
                f"{nearest_names(name, defined)} {choices}"
            )
        symbols.append(symbol)
    return symbols


def function_named(name: str, symbols: Iterable[str]) -> str:
    """Return the symbol that a name means in a trace. Raises `InputError` if it means none."""
    if not isinstance(name, str):
        raise InputError(f"A function is given by its name, not as {name!r}.")
    known = list(symbols)
    if symbol := symbol_of(name, known):
        return symbol
    raise InputError(f"The trace has no function {name!r}.{nearest_names(name, known)}")
