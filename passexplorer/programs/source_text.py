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


class _Line(NamedTuple):
    # With a surrogate for each byte that is not UTF-8.
    text: str
    end: str

    @property
    def shown(self) -> str:
        return self.text.translate(_AS_LATIN_1)


def _lines_of(data: bytes) -> list[_Line]:
    """The last has no end, and is empty if the file ends with a newline."""
    parts = _LINE_END.split(data.decode("utf-8-sig", "surrogateescape"))
    return list(map(_Line, parts[::2], [*parts[1::2], ""]))


def shown_text(data: bytes) -> str:
    """What the editor shows of a file."""
    return "\n".join(line.shown for line in _lines_of(data))


def _single_bytes(data: bytes) -> dict[int, int]:
    """For `str.translate`: the characters that this file has as one byte, and not as UTF-8."""
    beyond_ascii = {ord(c) for c in set(data.decode("utf-8-sig", "surrogateescape")) if c > "\x7f"}
    stray = beyond_ascii & _AS_LATIN_1.keys()
    is_latin_1 = bool(stray) and stray == beyond_ascii
    return {byte: code for code, byte in _AS_LATIN_1.items() if is_latin_1 or code in stray}


def _retyped_line(old: _Line, typed: str, single_bytes: dict[int, int]) -> _Line:
    """The line keeps its end, and the bytes of the characters that are still there."""
    text, position = "", 0
    for removed, added in differences(old.shown, typed):
        text += old.text[position : removed.start] + typed[added].translate(single_bytes)
        position = removed.stop
    return _Line(text + old.text[position:], old.end)


def retyped(data: bytes, text: str) -> bytes:
    """The bytes of a file, after the user has edited its `shown_text` into `text`."""
    old, single_bytes = _lines_of(data), _single_bytes(data)
    typed = _LINE_END.split(_SURROGATE.sub("\ufffd", text))[::2]
    lines, position = [], 0
    for removed, added in differences([line.shown for line in old], typed):
        lines += old[position : removed.start]
        replaced = iter(old[removed])
        for line in typed[added]:
            lines.append(_retyped_line(next(replaced, _Line("", "")), line, single_bytes))
        position = removed.stop
    lines += old[position:]

    pieces: list[str] = []
    end = old[0].end or "\n"
    for line in lines[:-1]:
        # A new line ends as the one above it. So does one whose \n would join a \r into one end.
        if line.end and (end, line) != ("\r", ("", "\n")):
            end = line.end
        pieces += line.text, end
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    return mark + "".join([*pieces, lines[-1].text]).encode("utf-8", "surrogateescape")
