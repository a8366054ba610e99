"""Puts the words of each @file in its place, as the compiler itself would split them."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from passexplorer.errors import InputError
from passexplorer.support.input_files import read_input

_MOST_NESTED = 20
# Unlike a shell, LLVM lets a backslash escape any character, inside either kind of quotes, and
# takes the end of the file for the end of a quote.
_WORD = re.compile(r"""(?:\\.|"(?:\\.|[^"])*"?|'(?:\\.|[^'])*'?|[^ \t\r\n])+""", re.DOTALL)
_QUOTED_OR_ESCAPED = re.compile(r"""\\(.)|"((?:\\.|[^"])*)"?|'((?:\\.|[^'])*)'?""", re.DOTALL)
_ESCAPED = re.compile(r"\\(.)", re.DOTALL)


def _unquoted(piece: re.Match[str]) -> str:
    """Return what an escaped character or a quoted string stands for."""
    return piece[1] or _ESCAPED.sub(r"\1", piece[2] or piece[3] or "")


def _split_as_clang_does(contents: bytes) -> list[str]:
    """Decode a response file and split it into arguments, by clang's rules for quotes."""
    if contents.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = contents.decode("utf-16", "replace")
    else:
        text = os.fsdecode(contents.removeprefix(codecs.BOM_UTF8))
    words = (_QUOTED_OR_ESCAPED.sub(_unquoted, word) for word in _WORD.findall(text))
    return [word for word in words if word]


def _expanded_for_clang(args: Sequence[str], folder: str, depth: int) -> Iterator[str]:
    """Yield the arguments, with each @file replaced by those in it, recursively."""
    if depth > _MOST_NESTED:
        raise InputError("The command's response files name each other without end.")
    for word in args:
        # A word that names no file stays, as in -Xlinker @loader_path/lib.
        if word.startswith("@") and os.path.isfile(path := Path(folder, word[1:])):  # noqa: PTH113
            yield from _expanded_for_clang(
                _split_as_clang_does(read_input(path)), folder, depth + 1
            )
        else:
            yield word


def for_clang(args: Sequence[str], folder: str) -> list[str]:
    """Return the arguments of clang or GCC, with the words of each @file in its place."""
    if "--rsp-quoting=windows" in args:
        raise InputError("--rsp-quoting=windows is not supported. Give the words themselves.")
    return list(_expanded_for_clang(args, folder, 0))


def for_rustc(args: Sequence[str], folder: str) -> list[str]:
    """Return the arguments of rustc, with the lines of each @file in its place, a word each."""
    words = []
    for word in args:
        if word.startswith("@"):
            lines = read_input(Path(folder, word[1:])).removeprefix(codecs.BOM_UTF8).splitlines()
            words += [os.fsdecode(line) for line in lines]
        else:
            words.append(word)
    return words
