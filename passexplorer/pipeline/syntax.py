"""Pipeline text and its tree. The parser forgives spaces, stray commas and leading dashes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from passexplorer.errors import NOT_TEXT, PipelineError

MOST_NESTING = 100
MOST_CHARACTERS = 1_000_000

_PASTED = re.compile(r"""^--?(?:passes|p)[= ]\s*(['"]?)(.*)\1$""", re.DOTALL)
_NAME = re.compile(r"[^\s,;()<>]+")


@dataclass(frozen=True)
class Element:
    """A pass, or an adaptor and what it holds. The name includes any `<parameters>`."""

    name: str
    children: tuple[Element, ...] | None = None

    @property
    def base(self) -> str:
        """The name without its parameters: "licm" for `licm<allowspeculation>`."""
        return self.name.partition("<")[0]

    @property
    def parameters(self) -> list[str]:
        """The words between its last angle brackets, which semicolons separate."""
        inside = self.name.rpartition("><")[2] if "><" in self.name else self.name.partition("<")[2]
        return [word for word in inside.removesuffix(">").split(";") if word]

    def __str__(self) -> str:
        return self.name if self.children is None else f"{self.name}({unparse(self.children)})"


def unparse(elements: Iterable[Element]) -> str:
    """Returns the elements as the pipeline text that LLVM reads."""
    return ",".join(map(str, elements))


def leaves(elements: Iterable[Element]) -> Iterator[Element]:
    """Yields the passes of a tree in order, without the adaptors around them."""
    for element in elements:
        if element.children is None:
            yield element
        else:
            yield from leaves(element.children)


def _syntax_error(what: str, text: str, position: int) -> PipelineError:
    """Returns an error that says `what` is wrong, with a caret under that place in the text."""
    start = max(position - 40, 0)
    line = re.sub(r"\s", " ", text[start : position + 40])
    return PipelineError(f"The pipeline has {what}:\n  {line}\n  {' ' * (position - start)}^")


def _read_parameters(text: str, start: int) -> tuple[str, int]:
    """Returns the `<...>` that begins at `start`, tidied for LLVM, and the index after it."""
    depth = 0
    for bracket in re.compile("[<>]").finditer(text, start):
        depth += 1 if bracket[0] == "<" else -1
        if depth == 0:
            inside = re.sub(r"\s*([<>;,=])\s*", r"\1", text[start : bracket.end()])
            return inside.replace(",", ";"), bracket.end()
    raise _syntax_error("a '<' that is never closed", text, start)


def parse(text: str) -> list[Element]:
    """Parses pipeline text, or a pasted `-passes=...`, into its top-level elements."""
    if len(text) > MOST_CHARACTERS:
        raise PipelineError(f"The pipeline is past the limit of {MOST_CHARACTERS:,} characters.")
    text = _PASTED.sub(r"\2", text.strip()).strip("'\"")
    if unreadable := NOT_TEXT.search(text):
        raise _syntax_error("a character that is not text", ascii(text)[1:-1], unreadable.start())
    current: list[Element] = []
    enclosing: list[tuple[list[Element], int]] = []
    position = 0
    follows_name = False
    while position < len(text):
        character = text[position]
        end = position + 1
        if name := _NAME.match(text, position):
            current.append(Element(name[0].lstrip("-") or name[0]))
            end = name.end()
        elif character in "<(" and not follows_name:
            raise _syntax_error(f"a '{character}' with no name before it", text, position)
        elif character == "<":
            parameters, end = _read_parameters(text, position)
            current[-1] = Element(current[-1].name + parameters)
        elif character == "(":
            if len(enclosing) == MOST_NESTING:
                raise PipelineError(f"The pipeline is past the nesting limit of {MOST_NESTING}.")
            enclosing.append((current, position))
            current = []
        elif character == ")" and enclosing:
            children = tuple(current)
            current = enclosing.pop()[0]
            current[-1] = Element(current[-1].name, children)
        elif character in ")>":
            raise _syntax_error(f"a '{character}' that closes nothing", text, position)
        if not character.isspace():
            follows_name = character not in ",;()"
        position = end
    if enclosing:
        raise _syntax_error("a '(' that is never closed", text, enclosing[-1][1])
    return current
