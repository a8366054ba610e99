"""Finds a function by the name that its source gives it."""

import re

from passexplorer.engine import llvm
from passexplorer.errors import InputError


def symbol_of(name: str, symbols: list[str]) -> str | None:
    """The one symbol that a name means: itself, or "f", "ns::f" or "ns::f(int)" for a mangled f."""
    for exact in (name, name.removeprefix("@")):
        if exact in symbols:
            return exact
    fits = re.compile(rf"(.*::)?{re.escape(name)}([(<].*|::h[0-9a-f]{{16}})?")
    titles = zip(symbols, llvm.demangle(symbols), strict=True)
    found = {symbol: title for symbol, title in titles if fits.fullmatch(title)}
    if len(found) > 1:
        # A constructor or destructor has several symbols that read the same.
        choices = found.values() if len(set(found.values())) == len(found) else found
        raise InputError(f"{name!r} may be any of: {'; '.join(list(choices)[:8])}.")
    return next(iter(found), None)
