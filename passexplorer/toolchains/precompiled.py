"""Does without a precompiled header, which clang accepts only at the level that it was made at."""

import os
import re
from collections.abc import Sequence

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.toolchains.commands import Command, values_of

_ENTERS_A_FILE = re.compile(rb'^# 1 "(?!<)(.*)" 1', re.MULTILINE)
_INCLUDING = ("-include", "--include", "-include-pch")
_INCLUDING_IN_ONE_WORD = re.compile(r"--include=.+|-include(?!-).+")


def _header_of(precompiled: str, clang: str, command: Command, limits: Limits) -> list[str]:
    """The header that a file was made from, which clang reads in its place when it preprocesses."""
    words = (clang, "-cc1", "-E", "-fno-validate-pch", "-include-pch", precompiled, "-xc", "-")
    printed = compilers.run(Process(words, command.folder, command.environment), limits).stdout
    first = _ENTERS_A_FILE.search(printed)
    return [os.fsdecode(first[1].decode("unicode_escape").encode("latin-1"))] if first else []


def headers_behind(words: Sequence[str], command: Command, limits: Limits) -> tuple[str, ...]:
    """All the headers that the words of `clang -cc1` include, if one of them is precompiled."""
    files = values_of(words, "-include-pch")
    if not files:
        return ()
    return (*_header_of(files[-1], words[0], command, limits), *values_of(words, "-include"))


def with_headers_instead(args: Sequence[str], headers: Sequence[str]) -> list[str]:
    """A driver's arguments, made to include just these `headers_behind` them, if there are any."""
    if not headers:
        return list(args)
    kept, at = [], 0
    while at < len(args):
        if args[at] == "-Xclang" and args[at + 1 : at + 2] and args[at + 1] in _INCLUDING:
            at += 4
        elif args[at] in _INCLUDING:
            at += 2
        else:
            if not _INCLUDING_IN_ONE_WORD.fullmatch(args[at]):
                kept.append(args[at])
            at += 1
    # Given a plain -include, the driver would look for a precompiled form beside the header.
    for header in headers:
        kept += ["-Xclang", "-include", "-Xclang", header]
    return kept
