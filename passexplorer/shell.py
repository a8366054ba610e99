"""Splits a command as a shell would. Nothing here runs one."""

import itertools
import os
import re
import shlex
from collections.abc import Iterable

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")
# The words that only a shell can follow.
OPERATORS = ("&&", "||", ";", "&", "|")
_REDIRECTION = re.compile(r"\d?(>>?|&>)(&\d)?(.*)", re.DOTALL)


def without_colours(text: str) -> str:
    """Without the codes with which a terminal is told of them."""
    return _COLOUR_CODE.sub("", text) if "\x1b" in text else text


def words_of(line: str) -> list[str]:
    """The words of a pasted line, with each | as one. Raises ValueError for an open quote."""
    text = re.sub(r"\\\r?\n", " ", without_colours(line).strip()).removeprefix("$ ")
    # Only at |, so that an unquoted -passes=loop-unroll<O3;partial> stays whole.
    lexer = shlex.shlex(text, posix=True, punctuation_chars="|")
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.whitespace += "\N{NO-BREAK SPACE}"
    words = itertools.takewhile("#".__ne__, lexer)
    return [os.path.expanduser(w) if w.startswith("~/") else w for w in words]  # noqa: PTH111


def stages_of(words: Iterable[str]) -> list[list[str]]:
    """The commands of a pipe. An input is left as a plain word, and outputs are left out."""
    stages: list[list[str]] = [[]]
    remaining = iter(words)
    for word in remaining:
        if word in ("|", "|&"):
            stages.append([])
        elif redirection := _REDIRECTION.fullmatch(word):
            if not any(redirection.group(2, 3)):
                next(remaining, None)
        elif word != "<":
            stages[-1].append(word.removeprefix("<"))
    return [stage for stage in stages if stage]


def quoted(words: Iterable[str]) -> str:
    """A command line. An option's name is left plain, as people write it."""
    parts = (word.partition("=") if word.startswith("-") else (word, "", "") for word in words)
    return " ".join(
        shlex.quote(name) + equals + (shlex.quote(value) if equals else "")
        for name, equals, value in parts
    )
