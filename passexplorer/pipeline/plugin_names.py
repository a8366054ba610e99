"""Guesses the names of a plugin's passes, for LLVM to confirm.

A plugin lists nothing: it only compares the name that it is offered with its own. Those are
strings in its file or, once optimised, pieces of strings among its instructions' constants, which
LLVM's disassembler reads for us.
"""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from passexplorer.engine import llvm

_LETTER = rb"[-\w.<>]"
_STRING = re.compile(rb"(?<![ -~])(?!_Z)%s{2,64}(?=\0)" % _LETTER)
_PIECE = re.compile(rb"%s{8}|%s{4}|%s{1,2}" % (_LETTER, _LETTER, _LETTER))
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


def _in_instructions(path: str) -> list[bytes]:
    """The constants that are made of a name's characters."""
    constants = (each.to_bytes(8, "little", signed=True) for each in llvm.immediates(path))
    return [piece for each in constants if _PIECE.fullmatch(piece := each.rstrip(b"\0"))]


def likely_names(path: str) -> list[str]:
    """Strings among which are the names of the plugin's passes."""
    data = Path(path).read_bytes()
    aligned = (_VECTOR.match(data, start, start + 16) for start in range(0, len(data), 16))
    vectors = [match[0] for match in aligned if match]
    pairs = (
        g
        for a, b in itertools.pairwise(vectors)
        for x, y in ((a, b), (b, a))
        for g in _extended(x, 16, [y])
    )
    guesses = itertools.chain(_STRING.findall(data), _joined(_in_instructions(path)), pairs)
    return [name.decode() for name in itertools.islice(dict.fromkeys(guesses), _MOST_GUESSES)]
