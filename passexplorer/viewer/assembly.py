"""Assembly for people to read."""

import re
from collections.abc import Iterator

_LOCATION = re.compile(r"\s+\.loc\s+(\d+) (\d+)")
_SECTION = re.compile(r"\s+\.(?:section\s+(\S+)|text|data|bss)")
_BEFORE_COMMENT = re.compile(r"(?<=\S) {3,}")
_NOISE = re.compile(
    r"\s+\.(file|cfi_|ident|size|type|addrsig)|\.L(tmp|func_)\w+:|\s*(#|//|;)DEBUG_"
)


def readable_assembly(text: str) -> Iterator[tuple[str, int]]:
    """Each line that is not for a debugger or a linker, with the line of source that it is from."""
    own_file, source_line, is_debug = None, 0, False
    for line in text.splitlines():
        if section := _SECTION.match(line):
            is_debug = bool(re.search(r"debug|DWARF|note", section[1] or ""))
            source_line = 0
        if location := _LOCATION.match(line):
            own_file = own_file or location[1]
            source_line = int(location[2]) if location[1] == own_file else 0
        elif not is_debug and not _NOISE.match(line):
            is_instruction = re.match(r"\t[^.]", line)
            yield _BEFORE_COMMENT.sub("  ", line).expandtabs(4), source_line * bool(is_instruction)
