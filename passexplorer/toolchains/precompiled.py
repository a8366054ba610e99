"""Does without a precompiled header, which clang accepts only at the level that it was made at."""

import os
import re
from collections.abc import Sequence

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.options import values_of

# The line with which the preprocessor says that it enters a file.
_ENTERS_A_FILE = re.compile(rb'^# 1 "(?!<)(.*)" 1', re.MULTILINE)
_INCLUDE_OPTIONS = ("-include", "--include", "-include-pch")
_INCLUDE_IN_ONE_WORD = re.compile(r"--include=.+|-include(?!-).+")


def _original_header(
    precompiled: str, clang: str, compilation: Compilation, limits: Limits
) -> str | None:
    """Return the header that a precompiled one was made from, or None if clang does not say."""
    # When it only preprocesses, clang reads that header in the place of the precompiled one.
    words = (clang, "-cc1", "-E", "-fno-validate-pch", "-include-pch", precompiled, "-xc", "-")
    process = Process(words, compilation.folder, compilation.environment)
    first_file = _ENTERS_A_FILE.search(compilers.run(process, limits).stdout)
    if not first_file:
        return None
    return os.fsdecode(first_file[1].decode("unicode_escape").encode("latin-1"))


def headers_behind(
    cc1_words: Sequence[str], compilation: Compilation, limits: Limits
) -> tuple[str, ...]:
    """Return all the headers that `clang -cc1` is told to include, if one is precompiled."""
    precompiled_files = values_of(cc1_words, "-include-pch")
    if not precompiled_files:
        return ()
    original = _original_header(precompiled_files[-1], cc1_words[0], compilation, limits)
    plain_headers = values_of(cc1_words, "-include")
    return (original, *plain_headers) if original else tuple(plain_headers)


def with_headers_instead(args: Sequence[str], headers: Sequence[str]) -> list[str]:
    """Return a driver's arguments, made to include only these headers. With none, they all stay."""
    if not headers:
        return list(args)
    kept = []
    index = 0
    while index < len(args):
        word = args[index]
        following = args[index + 1] if index + 1 < len(args) else ""
        if word == "-Xclang" and following in _INCLUDE_OPTIONS:
            index += 4
        elif word in _INCLUDE_OPTIONS:
            index += 2
        else:
            if not _INCLUDE_IN_ONE_WORD.fullmatch(word):
                kept.append(word)
            index += 1
    # Given a plain -include, the driver would look for a precompiled form beside the header.
    for header in headers:
        kept += ["-Xclang", "-include", "-Xclang", header]
    return kept
