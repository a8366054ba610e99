"""Small edits to C, C++ and Rust, as a programmer would make them. None adds a line.

They go by the look of the text, so whoever makes one must compile it and see what it does.
"""

import itertools
import re
from collections.abc import Container, Iterator
from typing import NamedTuple

_NOT_CODE = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'""", re.DOTALL)
_LOOPS = {
    "rust": re.compile(r"\bfor\s+\w+\s+in\s+[^{}.]+\.\.(?!=)\s*(?P<end>[^{}]+?)\s*(?=\{)"),
    "c++": re.compile(r"\bfor\s*\([^;{}]*;\s*\w+\s*(?:<|!=)\s*(?P<end>[^;&|{}]+?)\s*;[^{}]*?\)"),
}
_INDEXED = {"rust": re.compile(r"([\w.]+)\["), "c++": re.compile(r"([\w.]+)\.at\(")}
_GUARDS = {
    "rust": "assert!({end} <= {name}.len());",
    "c++": "if ({end} > {name}.size()) __builtin_trap();",
}
# It only looks ahead at the index, which may have another call in it.
_AT = re.compile(
    r"(?:\.|(?<![\w.>:])(?P<pointer>\w+(?:(?:\.|->)\w+)*)->)(?P<at>at)\("
    r"(?=(?P<index>(?:[^()]|\([^()]*\))*)\))"
)

# An attribute by itself; one in a list; or a macro that is named after it.
_NOINLINE = re.compile(
    r"(?:(?:__attribute__ *\(\(|__declspec *\() *_*noinline_* *\)+|\[\[ *\w+::noinline *\]\]) *"
    r"|\b(?:\w+::)?_*noinline_* *, *|, *(?:\w+::)?_*noinline_*\b|\b\w*no_?inline\w* +(?![ (])",
    re.IGNORECASE,
)
# What comes before a declaration.
_BOUNDARY = re.compile(r"[;{}]|^[ \t]*#(?:.*\\\r?\n)*.*|\b(?:public|protected|private) *:", re.M)


class Edit(NamedTuple):
    """Other text for a stretch of the source."""

    start: int
    end: int
    text: str


class Guard(NamedTuple):
    """A test before a loop, which shows that an index inside it is in range."""

    edit: Edit
    test: str
    line: int
    bound: str
    name: str


def applied(source: str, edits: list[Edit]) -> str:
    """The edits do not overlap, but those for two instances of a template are the same."""
    for start, end, text in sorted(set(edits), reverse=True):
        source = source[:start] + text + source[end:]
    return source


def code_of(source: str) -> str:
    """The same length and the same lines, with spaces for comments and strings."""
    return _NOT_CODE.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), source)


def _start_of(code: str, line: int) -> int:
    return sum(len(each) + 1 for each in code.split("\n", line)[: line - 1])


def _end_of_statement(code: str, start: int) -> int:
    """Where the first block closes, or the first statement outside any brackets ends."""
    depth = 0
    for mark in re.compile(r"[][(){};]").finditer(code, start):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth <= 0 and mark[0] in "};":
            return mark.end()
    return len(code)


def _named(function: str) -> re.Pattern[str]:
    plain = re.escape(function if function.startswith("operator") else function.partition("<")[0])
    return re.compile(rf"(?<!\w){plain}\s*[(<]")


def restricting(code: str, line: int, function: str, parameter: str, keyword: str) -> Edit | None:
    """For a pointer, a reference or an array of C's that the function on a line declares."""
    start, name = _start_of(code, line), re.escape(parameter)
    # A macro's function is not written there, and nor is a lambda's name.
    if function != "operator()" and not _named(function).search(code, start, code.find("{", start)):
        return None
    # C++ allows no qualifier between the brackets.
    array = rf"|\b{name}\s*\[" * (keyword == "restrict")
    declared = re.compile(rf"(?:[*&]\s*|\w\s+)(?={name}\s*[,)=]){array}")
    found = declared.search(code, start, code.find("{", start))
    return found and Edit(at := found.end(), at, keyword + " " * (code[at : at + 1] != "]"))


def _declarations(code: str, name: str) -> Iterator[tuple[int, int, int]]:
    """Where each statement starts that has a function's name, where the name is, and the end."""
    marks = [(0, 0), *(each.span() for each in _BOUNDARY.finditer(code)), (len(code), len(code))]
    named = _named(name)
    for (_, start), (end, _) in itertools.pairwise(marks):
        if found := named.search(code, start, end):
            yield start, found.start(), end


def _is_on(code: str, at: int, line: int) -> bool:
    return code.count("\n", 0, at) + 1 == line


def without_noinline(code: str, line: int, name: str) -> list[Edit]:
    """For the function of C or C++ whose name is on a line, and for its prototypes."""
    return [
        Edit(*found.span(), "")
        for start, at, end in _declarations(code, name)
        for found in _NOINLINE.finditer(code, start, end)
        if code[end : end + 1] == ";" or _is_on(code, at, line)
    ]


def always_inlining(code: str, line: int, name: str) -> Edit | None:
    """For the function of C or C++ whose name is on a line."""
    # The attribute must come after these.
    leading = re.compile(r"(?:\s+|template\s*<[^<>]*(?:<[^<>]*>[^<>]*)*>|\[\[.*?\]\]|extern\b)*")
    for start, at, end in _declarations(code, name):
        if code[end : end + 1] == "{" and _is_on(code, at, line):
            first = leading.match(code, start)
            return first and Edit(first.end(), first.end(), "__attribute__((always_inline)) ")
    return None


def guards(code: str, line: int, language: str) -> Iterator[list[Guard]]:
    """For each counted loop of the function on a line: one for each thing that it indexes."""
    if language not in _LOOPS:
        return
    start = _start_of(code, line)
    for loop in _LOOPS[language].finditer(code, start, _end_of_statement(code, start)):
        body = code[loop.end() : _end_of_statement(code, loop.end())]
        at, bound = loop.start(), " ".join(loop["end"].split())
        names = dict.fromkeys(_INDEXED[language].findall(body))
        outer = (name for name in names if not re.search(rf"\b(let|mut|auto&?) {name}\b", body))
        tests = ((name, _GUARDS[language].format(end=bound, name=name)) for name in outer)
        number = code.count("\n", 0, at) + 1
        # A loop that is the body of an if or a for, with no braces, must stay one statement.
        joint = " else " if code[:at].rstrip().endswith((")", "else", "do")) else " "
        yield [Guard(Edit(at, at, test + joint), test, number, bound, name) for name, test in tests]


def unchecked(source: str, code: str, line: int, columns: Container[int]) -> list[Edit]:
    """[i] for each .at(i) or ->at(i) on a line of C++ whose name is in one of clang's columns."""
    start, end = _start_of(code, line), _start_of(code, line + 1)
    edits = []
    for call in _AT.finditer(code, start, end):
        if len(source[start : call.start("at")].encode()) + 1 not in columns:
            continue
        if call["pointer"]:
            edits.append(Edit(call.start(), call.start("index"), f"(*{call['pointer']})["))
        else:
            edits.append(Edit(call.start(), call.start("index"), "["))
        edits.append(Edit(call.end("index"), call.end("index") + 1, "]"))
    return edits
