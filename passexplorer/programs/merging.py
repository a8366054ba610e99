"""Combines two sets of changes to one text, as a version control system does."""

import bisect
import itertools
import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from passexplorer.support.subsequence import common

_WORD_OR_MARK = re.compile(rb"[\w\x80-\xff]+|\r\n|.", re.DOTALL)


class ConflictError(Exception):
    """Two versions change the same place in different ways."""


class Splice(NamedTuple):
    """An edit that puts `text` in the place of the bytes from `start` up to `end`."""

    start: int
    end: int
    text: bytes


def apply_splices(text: bytes, splices: Sequence[Splice]) -> bytes:
    """Return a text after splices that do not overlap. One that is given twice is made once."""
    pieces: list[bytes] = []
    position = 0
    for splice in sorted(set(splices)):
        pieces += text[position : splice.start], splice.text
        position = splice.end
    return b"".join(pieces) + text[position:]


def differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[slice, slice]]:
    """Yield each stretch of `old` that is not in `new`, with the stretch that is there instead."""
    anchors = [(-1, -1), *common(old, new), (len(old), len(new))]
    for (old_before, new_before), (old_after, new_after) in itertools.pairwise(anchors):
        if old_after > old_before + 1 or new_after > new_before + 1:
            yield slice(old_before + 1, old_after), slice(new_before + 1, new_after)


def _splices(old: list[bytes], new: list[bytes], offset: int = 0) -> Iterator[Splice]:
    """Yield the splices that turn some pieces of text, which start at `offset`, into others."""
    starts = list(itertools.accumulate(map(len, old), initial=offset))
    for removed, added in differences(old, new):
        yield Splice(starts[removed.start], starts[removed.stop], b"".join(new[added]))


def _changes(old: bytes, new: bytes, by_word: bool) -> Iterator[Splice]:
    """Yield the splices that turn one text into another, as whole lines or as single words."""
    for lines in _splices(old.splitlines(keepends=True), new.splitlines(keepends=True)):
        if by_word:
            old_words = _WORD_OR_MARK.findall(old[lines.start : lines.end])
            yield from _splices(old_words, _WORD_OR_MARK.findall(lines.text), lines.start)
        else:
            yield lines


def merge_texts(base: bytes, first: bytes, second: bytes, *, by_word: bool = False) -> bytes:
    """Return a text with the changes that each of two versions has made to `base`.

    Raises `ConflictError` if they differ about the same line, or with `by_word` the same word. With
    `by_word`, what both have inserted in one place is kept.
    """
    splices: list[Splice] = []
    for splice in sorted({*_changes(base, first, by_word), *_changes(base, second, by_word)}):
        previous = splices[-1] if splices else None
        if previous is None or (previous.end <= splice.start and previous.start < splice.end):
            splices.append(splice)
        elif by_word and previous.start == splice.end:
            # Both insert at one place. Keep both texts, unless one contains the other.
            shorter, longer = sorted((splices.pop().text, splice.text), key=len)
            splices.append(splice._replace(text=longer if shorter in longer else shorter + longer))
        else:
            raise ConflictError
    return apply_splices(base, splices)


def moved_line(old: bytes, new: bytes, line: int) -> int:
    """Return the number in `new` of a line of `old`. An edited line follows the one above it."""
    kept = [(-1, -1), *common(old.splitlines(), new.splitlines())]
    old_index, new_index = kept[bisect.bisect_left(kept, (line, 0)) - 1]
    return line + new_index - old_index
