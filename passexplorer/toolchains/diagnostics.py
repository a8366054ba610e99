"""Reads where the errors are in what clang, rustc and LLVM's parser print."""

import re
from pathlib import PurePath
from typing import NamedTuple

from passexplorer.ir.locations import NO_FILE_NAMES

_PLACE = r"(?P<file>[^\n]+?):(?P<line>\d+)"
_PATTERNS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"^{_PLACE}:\d+: (?:fatal )?(?:error: )(?P<words>.*)",
        rf"^error(?:\[\w+\])?: (?P<words>.*)\n *--> {_PLACE}",
        # An error in a header is shown at the line that includes it.
        rf"^In file included from {_PLACE}:\n(?:In file .*\n)*(?P<words>.*: (?:fatal )?error: .*)",
    )
]


class Mistake(NamedTuple):
    """An error, and its line."""

    line: int
    words: str


def mistakes_in(printed: str, name: str) -> list[Mistake]:
    """Those in the file of this name."""
    found = (match for pattern in _PATTERNS for match in pattern.finditer(printed))
    names = (PurePath(name).name, *NO_FILE_NAMES)
    own = (match for match in found if PurePath(match["file"]).name in names)
    return sorted({Mistake(int(match["line"]), match["words"]) for match in own})


def under_name(printed: str, name: str) -> str:
    """With a file's name wherever a compiler that read its text from a pipe has none."""
    named = re.sub(
        r"(?:^|(?<=--> )|(?<=from ))<(?:stdin|anon)>(?=:\d)", lambda _: name, printed, flags=re.M
    )
    return named.replace("could not compile the source:", f"could not compile {name}:", 1)
