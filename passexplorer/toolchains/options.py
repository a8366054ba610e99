"""Reads and removes options among the words of a compiler's command."""

import itertools
import re
from collections.abc import Iterable, Sequence

from passexplorer.support.markup import list_briefly

# What follows one of these options of clang's is its value, whatever it looks like.
_TAKES_ANY_WORD = re.compile(r"-X[\w=-]+|-mllvm|-[DIU]|-include|-imacros|-main-file-name")
# LLVM's options that choose which IR is dumped, bare or as rustc passes them on.
_DUMP_OPTION = re.compile(
    r"(?:-Cllvm-args=)?--?(?:print-(?:after|before|changed|module-scope|loop-func-scope)(?:-all)?"
    r"|filter-print-funcs|filter-passes|ir-dump-directory)(?:=\S*)?"
)


def values_of(words: Sequence[str], option: str) -> list[str]:
    """Return the word that follows each use of an option."""
    return [value for word, value in itertools.pairwise(words) if word == option]


def without_options(
    words: Iterable[str], patterns: Sequence[str] = (), with_values: Sequence[str] = ()
) -> list[str]:
    """Return the words without some options.

    A word that matches one of the `patterns` is dropped. An option in `with_values` is dropped
    together with the word after it.
    """
    unwanted = re.compile("|".join(patterns))
    kept = []
    remaining = iter(words)
    for word in remaining:
        if word in with_values:
            next(remaining, None)
        elif _TAKES_ANY_WORD.fullmatch(word):
            kept += [word, *itertools.islice(remaining, 1)]
        elif not (patterns and unwanted.fullmatch(word)):
            kept.append(word)
    return kept


def without_dump_options(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Remove LLVM's options that choose what is dumped. Returns the rest, and notes that say so."""
    kept: list[str] = []
    removed = []
    for word in words:
        if not _DUMP_OPTION.fullmatch(word):
            kept.append(word)
            continue
        removed.append(word)
        if kept[-1:] == ["-mllvm"]:
            kept.pop()
    if not removed:
        return kept, []
    return kept, [f"{list_briefly(removed)} was left out, since px.record chooses the dumps."]
