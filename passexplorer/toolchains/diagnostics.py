"""Reads what clang, rustc and LLVM's parser print about a source: errors and warnings."""

import re
from pathlib import PurePath
from typing import NamedTuple

from passexplorer.errors import InputError
from passexplorer.ir.locations import NO_FILE_NAMES

# How many characters of a compiler's messages an error quotes.
MOST_PRINTED = 20_000

_PLACE = r"(?P<file>[^\n]+?):(?P<line>\d+)"
_ERROR_PATTERNS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"^{_PLACE}:\d+: (?:fatal )?(?:error: )(?P<words>.*)",
        rf"^error(?:\[\w+\])?: (?P<words>.*)\n *--> {_PLACE}",
        # An error in a header is shown at the line that includes it.
        rf"^In file included from {_PLACE}:\n(?:In file .*\n)*(?P<words>.*: (?:fatal )?error: .*)",
    )
]
_WARNING_PATTERNS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"^{_PLACE}:\d+: warning: (?P<words>.*)",
        rf"^warning(?:\[\w+\])?: (?P<words>.*)\n *--> {_PLACE}",
    )
]
# What a compiler calls its standard input, where it begins the place of a message.
_UNNAMED_SOURCE = re.compile(r"(?:^|(?<=--> )|(?<=from ))<(?:stdin|anon)>(?=:\d)", re.MULTILINE)


class CompilerMessage(NamedTuple):
    """One error or warning that a compiler reported: its line in the source, and its message."""

    line: int
    words: str


def compile_error(compiler: str, source: str, printed: str) -> InputError:
    """Return the error for a compile that failed, with the start of what the compiler printed."""
    messages = printed.strip()
    left_out = len(messages) - MOST_PRINTED
    ending = f"\n({left_out:,} more characters)" if left_out > 0 else ""
    return InputError(f"{compiler} could not compile {source}:\n{messages[:MOST_PRINTED]}{ending}")


def _messages_in(printed: str, name: str, patterns: list[re.Pattern[str]]) -> list[CompilerMessage]:
    """Return the messages that match some patterns and are about the file of this name, by line."""
    file_names = (PurePath(name).name, *NO_FILE_NAMES)
    messages = {
        CompilerMessage(int(match["line"]), match["words"])
        for pattern in patterns
        for match in pattern.finditer(printed)
        if PurePath(match["file"]).name in file_names
    }
    return sorted(messages)


def mistakes_in(printed: str, name: str) -> list[CompilerMessage]:
    """Return the errors that a compiler's messages report in the file of this name, by line."""
    return _messages_in(printed, name, _ERROR_PATTERNS)


def warnings_in(printed: str, name: str) -> list[CompilerMessage]:
    """Return the warnings that a compiler's messages report in the file of this name, by line."""
    return _messages_in(printed, name, _WARNING_PATTERNS)


def with_source_named(printed: str, name: str) -> str:
    """Return a compiler's messages with a file's name in the place of "<stdin>" and the like."""
    named = _UNNAMED_SOURCE.sub(lambda _: name, printed)
    return named.replace("could not compile the source:", f"could not compile {name}:", 1)
