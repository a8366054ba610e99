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


def _extensions(name: bytes, width: int, pieces: list[bytes]) -> Iterator[bytes]:
    """Yields `name`, and each longer name that can be built by adding some of `pieces`.

    A compiler compares a string in ever narrower pieces, or ends with one that overlaps the one
    before. `width` is the length of the last piece in `name`.
    """
    yield name
    for piece in pieces:
        if len(piece) < width or len(piece) == width >= 8:
            others = [other for other in pieces if other != piece]
            if len(name) < 32:
                yield from _extensions(name + piece, len(piece), others)
        for overlap in range(1, len(piece)):
            if name.endswith(piece[:overlap]):
                yield name + piece[overlap:]


def _names_from_pieces(pieces: list[bytes]) -> Iterator[bytes]:
    """Yields the names that can be built from each piece and its neighbours in the code."""
    for index, first in enumerate(pieces):
        if len(first) > 1:
            near = pieces[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS + 1]
            guesses = _extensions(first, len(first), list(dict.fromkeys(near)))
            yield from itertools.islice(guesses, _MOST_GUESSES // 10)


def _pieces_in_instructions(path: str) -> list[bytes]:
    """Returns the constants in a plugin's instructions that look like parts of a name."""
    constants = (number.to_bytes(8, "little", signed=True) for number in llvm.immediates(path))
    pieces = (constant.rstrip(b"\0") for constant in constants)
    return [piece for piece in pieces if _PIECE.fullmatch(piece)]


def likely_names(path: str) -> list[str]:
    """Returns many guessed strings, among which are the names of the plugin's passes."""
    data = Path(path).read_bytes()
    # A long name is compared 16 bytes at a time, with vector constants.
    aligned = (_VECTOR.match(data, start, start + 16) for start in range(0, len(data), 16))
    vectors = [match[0] for match in aligned if match]
    pairs = (
        name
        for neighbours in itertools.pairwise(vectors)
        for first, second in (neighbours, neighbours[::-1])
        for name in _extensions(first, 16, [second])
    )
    guesses = itertools.chain(
        _STRING.findall(data), _names_from_pieces(_pieces_in_instructions(path)), pairs
    )
    return [name.decode() for name in itertools.islice(dict.fromkeys(guesses), _MOST_GUESSES)]
