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
        """The name without its parameters."""
        return self.name.partition("<")[0]

    @property
    def parameters(self) -> list[str]:
        """What stands between the last angle brackets."""
        inside = self.name.rpartition("><")[2] if "><" in self.name else self.name.partition("<")[2]
        return [word for word in inside.removesuffix(">").split(";") if word]

    def __str__(self) -> str:
        return self.name if self.children is None else f"{self.name}({unparse(self.children)})"


def unparse(elements: Iterable[Element]) -> str:
    """The text that LLVM reads."""
    return ",".join(map(str, elements))


def leaves(elements: Iterable[Element]) -> Iterator[Element]:
    """The passes in a tree, in order."""
    for element in elements:
        yield from [element] if element.children is None else leaves(element.children)


def _mistake(what: str, text: str, at: int) -> PipelineError:
    start = max(at - 40, 0)
    line = re.sub(r"\s", " ", text[start : at + 40])
    return PipelineError(f"The pipeline has {what}:\n  {line}\n  {' ' * (at - start)}^")


def _read_parameters(text: str, start: int) -> tuple[str, int]:
    """The bracketed text at `start`, tidied, and where it ends."""
    depth = 0
    for bracket in re.compile("[<>]").finditer(text, start):
        depth += 1 if bracket[0] == "<" else -1
        if depth == 0:
            inside = re.sub(r"\s*([<>;,=])\s*", r"\1", text[start : bracket.end()])
            return inside.replace(",", ";"), bracket.end()
    raise _mistake("a '<' that is never closed", text, start)


def parse(text: str) -> list[Element]:
    """The elements of pipeline text, or of a pasted `-passes=...`."""
    if len(text) > MOST_CHARACTERS:
        raise PipelineError(f"The pipeline is past the limit of {MOST_CHARACTERS:,} characters.")
    text = _PASTED.sub(r"\2", text.strip()).strip("'\"")
    if unreadable := NOT_TEXT.search(text):
        raise _mistake("a character that is not text", ascii(text)[1:-1], unreadable.start())
    current: list[Element] = []
    enclosing: list[tuple[list[Element], int]] = []
    at, follows_name = 0, False
    while at < len(text):
        character, end = text[at], at + 1
        if name := _NAME.match(text, at):
            current.append(Element(name[0].lstrip("-") or name[0]))
            end = name.end()
        elif character in "<(" and not follows_name:
            raise _mistake(f"a '{character}' with no name before it", text, at)
        elif character == "<":
            parameters, end = _read_parameters(text, at)
            current[-1] = Element(current[-1].name + parameters)
        elif character == "(":
            if len(enclosing) == MOST_NESTING:
                raise PipelineError(f"The pipeline is past the nesting limit of {MOST_NESTING}.")
            enclosing.append((current, at))
            current = []
        elif character == ")" and enclosing:
            children, current = tuple(current), enclosing.pop()[0]
            current[-1] = Element(current[-1].name, children)
        elif character in ")>":
            raise _mistake(f"a '{character}' that closes nothing", text, at)
        if not character.isspace():
            follows_name = character not in ",;()"
        at = end
    if enclosing:
        raise _mistake("a '(' that is never closed", text, enclosing[-1][1])
    return current
