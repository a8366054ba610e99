"""Splits a command as a shell would. Nothing here runs one."""

import itertools
import os
import re
import shlex
from collections.abc import Callable, Iterable

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")
# The words that only a shell can follow.
OPERATORS = ("&&", "||", ";", "&", "|", "|&")
_REDIRECTION = re.compile(r"\d?(>>?|&>)(&\d)?(.*)", re.DOTALL)
_SUBSTITUTION = r"\$[A-Za-z_]\w*|\$\{[^}]*\}|\$\(|`"
# Of the shell's operators, only | ends a word, so that -passes=loop-unroll<O3;partial> stays whole.
_PIECE = re.compile(
    r"""(?P<continuation>\\[ \t]*\r?\n)|(?P<space>[ \t\r\n\N{NO-BREAK SPACE}]+)|(?P<pipe>\|[|&]?)"""
    r"""|\\(?P<escaped>.)|'(?P<single>[^']*)'|"(?P<double>(?:[^"\\]|\\.)*)"|(?P<unclosed>['"\\])"""
    rf"""|(?P<substitution>{_SUBSTITUTION})|(?P<plain>\$|[^ \t\r\n\N{{NO-BREAK SPACE}}|\\'"$`]+)""",
    re.DOTALL,
)
_IN_DOUBLE_QUOTES = re.compile(rf"""\\\r?\n|\\([$`"\\])|({_SUBSTITUTION})""")
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)


class Literal(str):
    """A word that was quoted, and so is no operator or redirection, whatever it looks like."""


def without_colours(text: str) -> str:
    """Returns the text without the escape codes that colour it in a terminal."""
    return _COLOUR_CODE.sub("", text) if "\x1b" in text else text


class _WordCollector:
    """Collects the pieces of a line into words."""

    def __init__(self) -> None:
        self.finished: list[str] = []
        self.current: str | None = None
        self._starts_quoted = False

    def add(self, text: str, *, is_quoted: bool) -> None:
        """Appends text to the current word, or starts a word with it."""
        if self.current is None:
            self.current = ""
            self._starts_quoted = is_quoted
        self.current += text

    def add_split(self, text: str) -> None:
        """Adds the value of an unquoted variable, split at spaces unless it is being assigned."""
        command = itertools.takewhile(lambda word: word not in OPERATORS, reversed(self.finished))
        is_assignment = all(map(ASSIGNMENT.fullmatch, (self.current or "", *command)))
        for piece in re.findall(r"\s+|\S+", text):
            if piece.isspace() and not is_assignment:
                self.end_word()
            else:
                self.add(piece, is_quoted=True)

    def end_word(self) -> None:
        """Finishes the current word, if one has been started."""
        if self.current is not None:
            self.finished.append(Literal(self.current) if self._starts_quoted else self.current)
        self.current = None


def words_of(
    line: str, substitute: Callable[[str, list[str]], str] = lambda text, _: text
) -> list[str]:
    """Splits a pasted line into words, of which each | is one. An open quote is a ValueError.

    `substitute` is given each $NAME, ${NAME}, $( or ` that a shell would replace, and the words
    before it. It returns the text to take its place. By default they stay as they are.
    """

    words = _WordCollector()

    def unescape(match: re.Match[str]) -> str:
        """The character that a match escapes, or the result of its shell substitution."""
        escaped, substitution = match.groups()
        if substitution:
            return substitute(substitution, words.finished)
        return escaped or ""

    for piece in _PIECE.finditer(without_colours(line).strip().removeprefix("$ ")):
        kind = str(piece.lastgroup)
        text = piece[kind]
        starts_word = words.current is None
        if kind == "plain" and starts_word and text.startswith("#"):
            break
        if kind == "unclosed":
            raise ValueError("No escaped character" if text == "\\" else "No closing quotation")
        if kind in ("space", "pipe"):
            words.end_word()
            if kind == "pipe":
                words.finished.append(text)
        elif kind == "substitution":
            words.add_split(substitute(text, words.finished))
        elif kind == "double":
            words.add(_IN_DOUBLE_QUOTES.sub(unescape, text), is_quoted=True)
        elif kind == "plain" and starts_word and text.startswith("~/"):
            words.add(os.path.expanduser(text), is_quoted=True)  # noqa: PTH111
        elif kind != "continuation":
            words.add(text, is_quoted=kind != "plain")
    words.end_word()
    return words.finished


def on_one_line(text: str) -> str:
    """Returns a pasted command without its prompt, backslash line ends, extra blanks or comment.

    A browser's one-line field turns each line end into a blank, so here a backslash before a blank
    ends a line too, unless it is inside a word. Text with an open quote is only stripped.
    """
    line = without_colours(text).strip().removeprefix("$ ")
    words = [""]
    for piece in _PIECE.finditer(line):
        kind = piece.lastgroup
        if kind == "unclosed":
            return line
        if kind == "plain" and not words[-1] and piece[0].startswith("#"):
            break
        is_between_words = not words[-1] or line.startswith((" ", "\t", "-"), piece.end())
        if kind == "space" or (kind == "escaped" and piece[kind].isspace() and is_between_words):
            words.append("")
        elif kind == "escaped" and piece[kind] == "-":
            words[-1] += "-"
        elif kind != "continuation":
            words[-1] += piece[0]
    return " ".join(filter(None, words))


def operators_in(words: Iterable[str]) -> list[str]:
    """Returns the unquoted words that join one command to the next, such as && and |."""
    return [word for word in words if word in OPERATORS and not isinstance(word, Literal)]


def stages_of(words: Iterable[str]) -> list[list[str]]:
    """Splits the words of a pipe into its commands.

    The file of `< file` becomes a plain argument. Redirections of output are dropped.
    """
    stages: list[list[str]] = [[]]
    remaining = iter(words)
    for word in remaining:
        if isinstance(word, Literal):
            stages[-1].append(str(word))
        elif word in ("|", "|&"):
            stages.append([])
        elif redirection := _REDIRECTION.fullmatch(word):
            if not any(redirection.group(2, 3)):
                # The output file is the next word.
                next(remaining, None)
        elif word != "<":
            stages[-1].append(word.removeprefix("<"))
    return [stage for stage in stages if stage]


def quoted(words: Iterable[str]) -> str:
    """Joins words into a command line. Of `-name=value`, only a part that needs it is quoted."""
    quoted_words = []
    for word in words:
        if word.startswith("-") and "=" in word:
            name, _, value = word.partition("=")
            quoted_words.append(f"{shlex.quote(name)}={shlex.quote(value)}")
        else:
            quoted_words.append(shlex.quote(word))
    return " ".join(quoted_words)


def line_of(words: Iterable[str]) -> str:
    """Joins words that `words_of` gave into a line again. Operators such as && stay operators."""
    return " ".join(word if operators_in([word]) else quoted([word]) for word in words)
