"""A source file's bytes as the text of a text area, and typed text as the file's bytes again.

A text area has only Unicode, and only one kind of line end. A file may have a byte order mark,
mixed line ends, and bytes that are not UTF-8. All that was not typed over keeps its bytes.
"""

import codecs
import re
from typing import NamedTuple

from passexplorer.programs.merging import differences

# Python reads a byte that is not UTF-8 as a lone surrogate. The editor shows it as in Latin-1.
_AS_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}
_LINE_END = re.compile("(\r\n|\r|\n)")
_SURROGATE = re.compile("[\ud800-\udfff]")


class _FileLine(NamedTuple):
    """One line of a file, and the characters that end it."""

    # With a surrogate for each byte that is not UTF-8.
    text: str
    end: str

    @property
    def shown(self) -> str:
        """The text as the editor shows it."""
        return self.text.translate(_AS_LATIN_1)


def _lines_of(data: bytes) -> list[_FileLine]:
    """Return a file's lines. The last has no end, and is empty if the file ends with a newline."""
    parts = _LINE_END.split(data.decode("utf-8-sig", "surrogateescape"))
    return list(map(_FileLine, parts[::2], [*parts[1::2], ""]))


def shown_text(data: bytes) -> str:
    """Return the text that the editor shows for the bytes of a file."""
    return "\n".join(line.shown for line in _lines_of(data))


def _single_bytes(data: bytes) -> dict[int, int]:
    """Return a `str.translate` table of the characters that a file has as one byte, not UTF-8."""
    characters = set(data.decode("utf-8-sig", "surrogateescape"))
    beyond_ascii = {ord(character) for character in characters if not character.isascii()}
    stray = beyond_ascii & _AS_LATIN_1.keys()
    is_latin_1 = bool(stray) and stray == beyond_ascii
    return {byte: code for code, byte in _AS_LATIN_1.items() if is_latin_1 or code in stray}


def _retyped_line(old: _FileLine, typed: str, single_bytes: dict[int, int]) -> _FileLine:
    """Return a line after typing. It keeps its end, and the bytes of the characters that remain."""
    text = ""
    position = 0
    for removed, added in differences(old.shown, typed):
        text += old.text[position : removed.start] + typed[added].translate(single_bytes)
        position = removed.stop
    return _FileLine(text + old.text[position:], old.end)


def bytes_after_typing(data: bytes, text: str) -> bytes:
    """Return the bytes of a file, after the user has edited its `shown_text` into `text`."""
    old = _lines_of(data)
    single_bytes = _single_bytes(data)
    typed = _LINE_END.split(_SURROGATE.sub("\ufffd", text))[::2]
    lines = []
    position = 0
    for removed, added in differences([line.shown for line in old], typed):
        lines += old[position : removed.start]
        replaced = iter(old[removed])
        for line in typed[added]:
            lines.append(_retyped_line(next(replaced, _FileLine("", "")), line, single_bytes))
        position = removed.stop
    lines += old[position:]

    pieces: list[str] = []
    end = old[0].end or "\n"
    for line in lines[:-1]:
        # A new line ends as the one above it. So does one whose \n would join a \r into one end.
        would_join = end == "\r" and line == _FileLine("", "\n")
        if line.end and not would_join:
            end = line.end
        pieces += line.text, end
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    return mark + "".join([*pieces, lines[-1].text]).encode("utf-8", "surrogateescape")
