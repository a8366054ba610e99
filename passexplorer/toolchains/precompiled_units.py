"""Makes a build's units include each header itself, and not the form that the build precompiles.

That form may not be built yet, may be stale, and suits only the build's own compiler and flags.
"""

import os
from collections.abc import Mapping, Sequence

from passexplorer.toolchains import driver_words
from passexplorer.toolchains.link_inputs import whole_path

_WORDS_BEFORE_CMAKE_HEADER = ("-Xclang", "-include-pch", "-Xclang")


def _without_cmake_header(options: Sequence[str]) -> Sequence[str]:
    """Return options without CMake's precompiled header, which it also includes as a plain one."""
    if "-include-pch" not in options:
        return options
    start = max(options.index("-include-pch") - 1, 0)
    *words, precompiled = options[start : start + 4]
    if tuple(words) == _WORDS_BEFORE_CMAKE_HEADER and os.path.splitext(precompiled)[0] in options:  # noqa: PTH122
        return [*options[:start], *options[start + 4 :]]
    return options


def with_plain_headers(
    options: Sequence[str], folder: str, headers: Mapping[str, str]
) -> tuple[str, ...]:
    """Return a unit's options, given the header behind each file that the build precompiles."""
    if not headers:
        return tuple(options)
    plain_options = _without_cmake_header(options)
    if plain_options is not options:
        return tuple(plain_options)
    arguments = [argument.words for argument in driver_words.arguments_in(options)]
    searched = ["", *("".join(words)[2:] for words in arguments if words[0].startswith("-I"))]
    kept: list[str] = []
    for words in arguments:
        candidates = []
        if words[0] == "-include-pch":
            candidates = [words[1]]
        elif words[0] == "-include":
            # GCC looks for the precompiled form wherever it would look for the header.
            candidates = [os.path.join(place, f"{words[1]}.gch") for place in searched]  # noqa: PTH118
        known = [
            headers[path] for name in candidates if (path := whole_path(folder, name)) in headers
        ]
        kept += ("-include", known[0]) if known else words
    return tuple(kept)
