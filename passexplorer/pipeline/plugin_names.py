"""Guesses the names of a plugin's passes, for LLVM to confirm.

A plugin lists nothing: it only compares the name that it is offered with its own. Those are
strings in its file or, once optimised, pieces of strings in x86-64's comparing instructions.
"""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

_LETTER = rb"[-\w.<>]"
_STRING = re.compile(rb"(?<![ -~])(?!_Z)%s{2,64}(?=\0)" % _LETTER)
# What follows the opcode of a cmp or xor, up to its constant: a register, or a place in memory.
_OPERAND = rb"(?:[\x38-\x3b\x3e\x3f\xf0-\xff]|[\x3c\x78-\x7b\x7d-\x7f].|\x7c..)"
_IMMEDIATE = re.compile(
    rb"[\x48\x49][\xb8-\xbf](L{8})|\x66\x41?\x81O(L{2})|(?:\x81O|[\x35\x3d])(L{4}|L{2}(?=\0\0))"
    rb"|(?:[\x80\x83]O|[\x34\x3c])(L)".replace(b"L", _LETTER).replace(b"O", _OPERAND),
    re.DOTALL,
)
_VECTOR = re.compile(rb"%s{16}|%s{1,8}(?=\0{8})" % (_LETTER, _LETTER))
_NEIGHBOURS = 12
_MOST_GUESSES = 50_000


def _extended(name: bytes, width: int, pieces: list[bytes]) -> Iterator[bytes]:
    """A name goes on in ever narrower pieces, or ends with one that overlaps it."""
    yield name
    for piece in pieces:
        if len(piece) < width or len(piece) == width >= 8:
            others = [other for other in pieces if other != piece]
            if len(name) < 32:
                yield from _extended(name + piece, len(piece), others)
        shared = (n for n in range(1, len(piece)) if name.endswith(piece[:n]))
        yield from (name + piece[n:] for n in shared)


def _joined(pieces: list[bytes]) -> Iterator[bytes]:
    for index, first in enumerate(pieces):
        if len(first) > 1:
            near = pieces[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS + 1]
            guesses = _extended(first, len(first), list(dict.fromkeys(near)))
            yield from itertools.islice(guesses, _MOST_GUESSES // 10)


def likely_names(path: str) -> list[str]:
    """Strings among which are the names of the plugin's passes."""
    data = Path(path).read_bytes()
    immediates = [match[match.lastindex or 0] for match in _IMMEDIATE.finditer(data)]
    aligned = (_VECTOR.match(data, start, start + 16) for start in range(0, len(data), 16))
    vectors = [match[0] for match in aligned if match]
    pairs = (
        g
        for a, b in itertools.pairwise(vectors)
        for x, y in ((a, b), (b, a))
        for g in _extended(x, 16, [y])
    )
    guesses = itertools.chain(_STRING.findall(data), _joined(immediates), pairs)
    return [name.decode() for name in itertools.islice(dict.fromkeys(guesses), _MOST_GUESSES)]
