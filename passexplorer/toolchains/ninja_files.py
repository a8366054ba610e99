"""Reads the commands of a build.ninja. ninja is not run, since it would write in the folder."""

import os
import re
import shlex
from collections import ChainMap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from passexplorer.errors import InputError
from passexplorer.support.input_files import read_input

_MOST_NESTED = 20
# A pair of dollar signs is matched too, so that its second is not taken to join two lines.
_CONTINUATION = re.compile(r"(\$\$)|\$\r?\n *")
_ESCAPE_OR_VARIABLE = re.compile(r"\$(?:([ :$])|\{([\w.-]+)\}|([\w-]+))")
_PATH_OR_SEPARATOR = re.compile(r"(?:\$.|[^$ :|])+|:|\|[|@]?")


class NinjaEdge(NamedTuple):
    """A `build` statement: a rule that makes some files of others."""

    rule: str
    outputs: list[str]
    # Only its explicit inputs, which are what $in stands for.
    inputs: list[str]
    # Those and its other inputs, a change to any of which has it run again.
    all_inputs: list[str]
    # Its own variables, with their values worked out; and those of its rule, as they are written.
    variables: dict[str, str]
    rule_variables: Mapping[str, str]
    file_variables: Mapping[str, str]

    def value_of(self, name: str, depth: int = 0) -> str:
        """Return the value that a variable, such as `command`, has for this edge."""
        if name in ("in", "in_newline", "out"):
            return shlex.join(self.outputs if name == "out" else self.inputs)
        if name in self.variables:
            return self.variables[name]
        if name not in self.rule_variables or depth > _MOST_NESTED:
            return self.file_variables.get(name, "")
        return _ESCAPE_OR_VARIABLE.sub(
            lambda match: match[1] or self.value_of(match[2] or match[3], depth + 1),
            self.rule_variables[name],
        )


def _expanded(text: str, variables: Mapping[str, str]) -> str:
    """Return text with its escapes undone, and each variable replaced by its value."""
    return _ESCAPE_OR_VARIABLE.sub(
        lambda match: match[1] or variables.get(match[2] or match[3], ""), text
    )


def _statements_in(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield the first line of each statement of a file, and the indented lines that follow it."""
    text = _CONTINUATION.sub(lambda match: match[1] or "", os.fsdecode(read_input(path)))
    first_line = ""
    indented_lines: list[str] = []
    for line in re.split(r"\r?\n", text):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if line.startswith(" "):
            indented_lines.append(line)
            continue
        if first_line:
            yield first_line, indented_lines
        first_line, indented_lines = line, []
    if first_line:
        yield first_line, indented_lines


def _binding(line: str) -> tuple[str, str]:
    """Return the name and the unexpanded value of a line such as `name = value`."""
    name, _, value = line.partition("=")
    return name.strip(), value.lstrip(" ")


def _explicit_paths(words: list[str], variables: Mapping[str, str]) -> list[str]:
    """Return the paths that come before any `|`."""
    paths = []
    for word in words:
        if word.startswith("|"):
            break
        paths.append(_expanded(word, variables))
    return paths


class _Reader:
    """Reads a build.ninja and the files that it includes."""

    def __init__(self, folder: Path, wanted_rules: re.Pattern[str]) -> None:
        self._folder = folder
        self._wanted_rules = wanted_rules
        self._rules: dict[str, dict[str, str]] = {}

    def edges_in(
        self, name: str, variables: ChainMap[str, str], depth: int = 0
    ) -> Iterator[NinjaEdge]:
        """Yield the wanted edges of one file, and add its own variables to `variables`."""
        if depth > _MOST_NESTED:
            raise InputError(f"The ninja files in {self._folder} include each other without end.")
        for line, indented_lines in _statements_in(self._folder / name):
            keyword, _, rest = line.partition(" ")
            if keyword == "build":
                if self._wanted_rules.search(rest):
                    yield from self._edge(rest, indented_lines, variables)
            elif keyword == "rule":
                self._rules[rest.strip()] = dict(map(_binding, indented_lines))
            elif keyword in ("include", "subninja"):
                scope = variables if keyword == "include" else variables.new_child()
                yield from self.edges_in(_expanded(rest.strip(), variables), scope, depth + 1)
            elif keyword not in ("default", "pool"):
                variable, value = _binding(line)
                variables[variable] = _expanded(value, variables)

    def _edge(
        self, text: str, lines: list[str], variables: Mapping[str, str]
    ) -> Iterator[NinjaEdge]:
        """Yield the edge of a `build` statement, if its rule is a wanted one."""
        words = _PATH_OR_SEPARATOR.findall(text)
        if ":" not in words[1:-1]:
            raise InputError(f"{self._folder / 'build.ninja'} is damaged, at: build {text[:80]}")
        colon = words.index(":")
        rule = words[colon + 1]
        if self._wanted_rules.search(rule):
            yield NinjaEdge(
                rule=rule,
                outputs=_explicit_paths(words[:colon], variables),
                inputs=_explicit_paths(words[colon + 2 :], variables),
                all_inputs=[
                    _expanded(word, variables) for word in words[colon + 2 :] if word[0] != "|"
                ],
                variables={
                    name: _expanded(value, variables) for name, value in map(_binding, lines)
                },
                rule_variables=self._rules.get(rule, {}),
                file_variables=variables,
            )


def edges_in(folder: Path, wanted_rules: re.Pattern[str]) -> list[NinjaEdge]:
    """Return the edges of a folder's build.ninja whose rules have a pattern in their names."""
    return list(_Reader(folder, wanted_rules).edges_in("build.ninja", ChainMap()))
