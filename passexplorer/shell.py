"""Splits a command as a shell would. Nothing here runs one."""

import re
import shlex
from collections.abc import Iterable

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")
_REDIRECTION = re.compile(r"\d?(>>?|&>)(&\d)?(.*)", re.DOTALL)


def words_of(line: str) -> list[str]:
    """The words of a pasted line, with each | as one. Raises ValueError for an open quote."""
    text = re.sub(r"\\\r?\n", " ", _COLOUR_CODE.sub("", line).strip()).removeprefix("$ ")
    # Only at |, so that an unquoted -passes=loop-unroll<O3;partial> stays whole.
    lexer = shlex.shlex(text, posix=True, punctuation_chars="|")
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.whitespace += "\N{NO-BREAK SPACE}"
    return list(lexer)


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
