"""Cuts a log into dumps as it is read, and takes off what a terminal or a build tool has added."""

import codecs
import re
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from passexplorer._matching import has_padded_line
from passexplorer.errors import InputError
from passexplorer.runners.log.banners import MARK, Banner, banner_at_start_of
from passexplorer.store.archive import is_archive
from passexplorer.support import shell

MOST_BYTES = 16 * 10**9
MOST_DUMP_BYTES = 500 * 10**6
_CHUNK = 2**18
_LONGEST_PREFIX = 200
_COMPRESSED = (b"\x1f\x8b", b"\xfd7zXZ", b"BZh", b"\x28\xb5\x2f\xfd", b"PK\3\4")
_VARYING = re.compile(r"(\[[^]]*\])|( *\d+)|(.)")


class Dump(NamedTuple):
    """A banner, and all the text up to the next, which starts with a newline."""

    banner: Banner | None  # None for the text above the first
    text: str
    is_last: bool


def chunks_of(path: Path, *, is_limited: bool = True) -> Generator[str, None, None]:
    """Yield a log file's text a part at a time, with plain line ends."""
    try:
        if (size := path.stat().st_size) > MOST_BYTES and is_limited:
            raise InputError(
                f"{path.name} has {size / 1e9:,.1f} GB, past the limit of {MOST_BYTES / 1e9:g} GB "
                "for a log. Print less, with -filter-print-funcs or -print-changed."
            )
        if not path.is_file():
            raise InputError(f"{path} is not a file.")
        with path.open("rb") as file:
            start = file.read(8)
        if start.startswith(_COMPRESSED):
            if is_archive(path):
                raise InputError(f"{path.name} is a saved trace. Open it with px.read_trace.")
            raise InputError(f"{path.name} is compressed. Unpack it first.")
        # PowerShell redirects to UTF-16.
        is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        with path.open(encoding="utf-16" if is_wide else "utf-8-sig", errors="replace") as text:
            while chunk := text.read(_CHUNK):
                yield chunk
    except OSError as problem:
        raise InputError(f"{path} cannot be read: {problem.strerror}.") from None


def _plain(text: str) -> str:
    """Remove colours, and the spaces that copying from a terminal or a web page adds."""
    text = shell.without_colours(text).replace("\xa0", " ")
    if has_padded_line(text):
        return "\n".join([line.rstrip(" ") for line in text.split("\n")])
    return text


def _whole_lines(chunks: Iterable[str]) -> Iterator[str]:
    """Yield the same text, cleaned by `_plain`, in parts that end at the end of a line."""
    unfinished_line: list[str] = []
    for chunk in chunks:
        if end := chunk.rfind("\n") + 1:
            text, unfinished_line = "".join([*unfinished_line, chunk[:end]]), []
            yield _plain(text)
        unfinished_line.append(chunk[end:])
        if len(unfinished_line) * _CHUNK > MOST_DUMP_BYTES:
            raise InputError(f"The log has a line of more than {MOST_DUMP_BYTES / 1e6:g} MB.")
    yield _plain("".join(unfinished_line))


def _pattern_of(prefix: str) -> re.Pattern[str]:
    """A pattern for line prefixes like this one, with any numbers and any words in brackets."""
    bare = prefix.rstrip()
    parts = []
    for bracket, number, other in _VARYING.findall(bare):
        if bracket:
            parts.append(r"\[[^]\n]*\]")
        elif number:
            parts.append(r" *\d+")
        else:
            parts.append(re.escape(other))
    return re.compile(rf"\n{''.join(parts)}(?:{re.escape(prefix[len(bare) :])}|(?=\n))")


def _banners_in(text: str) -> Iterator[tuple[int, str, Banner, int]]:
    """Where each banner's line starts, what stands before it, the banner, and where it ends."""
    position = 0
    # Looking for one character is ten times as quick as looking for several.
    while (position := text.find(MARK[0], position)) >= 0 and (
        position := text.find(MARK, position)
    ) >= 0:
        start = text.rfind("\n", 0, position) + 1
        end = text.find("\n", position)
        if end < 0:
            end = len(text)
        prefix = text[start:position]
        # In quotes, it is the program's own text.
        is_plain = len(prefix) <= _LONGEST_PREFIX and not prefix.count('"') % 2
        if is_plain and (parsed := banner_at_start_of(text[position:end])):
            banner, length = parsed
            prefix = prefix[:-2] if prefix.endswith(("; ", "# ")) else prefix
            yield start, prefix, banner, position + length
        position = end


def dumps_in(chunks: Iterable[str]) -> Iterator[Dump]:
    """Cut a log's text into dumps, and remove any prefix that a build tool put on each line."""
    banner, prefix, parts, size = None, "", list[str](), 0
    pattern = _pattern_of("")

    def collected_dump(*, is_last: bool) -> Dump:
        """The dump that has been collected so far, without the prefix on its lines."""
        text = "".join(parts)
        # A legacy pass may go on in the banner's own line.
        text = text if text.startswith("\n") else f"\n{text}"
        return Dump(banner, pattern.sub("\n", text) if prefix else text, is_last)

    for text in _whole_lines(chunks):
        position = 0
        for start, next_prefix, next_banner, end in _banners_in(text):
            parts.append(text[position:start])
            yield collected_dump(is_last=False)
            banner, prefix, parts, size, position = next_banner, next_prefix, [], 0, end
            if prefix and not pattern.fullmatch(f"\n{prefix}"):
                pattern = _pattern_of(prefix)
        parts.append(text[position:])
        size += len(parts[-1])
        if banner is None and size > _CHUNK:
            yield collected_dump(is_last=False)
            parts, size = [], 0
        if size > MOST_DUMP_BYTES:
            raise InputError(
                f"One dump in the log is past the limit of {MOST_DUMP_BYTES / 1e6:g} MB. "
                "Print less, with -filter-print-funcs."
            )
    yield collected_dump(is_last=True)


def has_banner(text: str) -> bool:
    """Whether some text has a dump's banner in it."""
    return any(_banners_in(_plain(text)))
