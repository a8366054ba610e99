"""Writes FileCheck's directives for a printed module, much as LLVM's own tests have them."""

import itertools
import re
from collections.abc import Collection, Iterator

from passexplorer.ir.names import STRING, name_of
from passexplorer.ir.outline import DEPTH, Outline

# The prefix of the directives for globals that must not be there. They hold for the whole output,
# so they need a FileCheck of their own.
GONE = "GONE"

# lit and FileCheck find these anywhere in a file, even in a string or a label.
_KEYWORD = rf"(?:RUN|XFAIL|REQUIRES|UNSUPPORTED|DEFINE|ALLOW_RETRIES|COM|(?:CHECK|{GONE})[-\w]*)"
_DIRECTIVE_END = rf"(?P<word>{_KEYWORD}(?=:)|END(?=\.))(?P<mark>[:.])"
_IN_PATTERN = re.compile(rf"{_DIRECTIVE_END}|\[(?=\[)|\{{(?=\{{)")
_IN_STRING = re.compile(_DIRECTIVE_END)
_IN_MODULE = re.compile(
    rf"{STRING}|;.*|^([-\w.$]*{_KEYWORD}):|([%@$])([-\w.$]*END\.[-\w.$]*)", re.M
)
_MODULE_ID = re.compile(r"\A; ModuleID = .*\n")


def as_input(printed: str) -> str:
    """The same module, spelled so that nothing in it reads as a directive."""

    def harmless(match: re.Match[str]) -> str:
        if match[0][0] == ";":
            return ";" if _IN_STRING.search(match[0]) else match[0]
        quoted = (
            f'"{match[1]}":' if match[1] else f'{match[2]}"{match[3]}"' if match[2] else match[0]
        )
        return _IN_STRING.sub(lambda m: f"{m['word']}\\{ord(m['mark']):02X}", quoted)

    module = _MODULE_ID.sub("", printed)
    return _IN_MODULE.sub(harmless, module) if _IN_STRING.search(module) else module


def _literal(text: str) -> str:
    return _IN_PATTERN.sub(lambda m: f"{m['word'] or ''}{{{{[{m['mark'] or m[0]}]}}}}", text)


def _directive(kind: str, pattern: str) -> str:
    return f"; {f'CHECK{kind}:':<12}{pattern}".rstrip()


class _Variables:
    """FileCheck's variables for the values of one function at a time, and for groups and nodes."""

    def __init__(self, module: Outline) -> None:
        self._module = module
        self._names: dict[str, str] = {}
        self._taken: set[str] = set()

    def leave_function(self) -> None:
        self._names = {own: name for own, name in self._names.items() if own[0] != "%"}
        self._taken = set(self._names.values())

    def __contains__(self, symbol: str) -> bool:
        return symbol in self._names

    def _new_name(self, symbol: str) -> str:
        word = re.sub(r"[^A-Z0-9]", "_", name_of(symbol).upper())
        stem = {"#": "ATTR", "!": "META"}.get(symbol[0], "TMP" * word[:1].isdigit()) + word
        names = (f"{stem}_{n}" if n else stem for n in itertools.count())
        self._taken.add(name := next(each for each in names if each not in self._taken))
        return name

    def pattern(self, line: str, unbound: Collection[str] = "") -> str:
        """A line, with a variable for each symbol whose sigil is not among the `unbound`."""
        parts, defined_here = [], set()
        for text, symbol in self._module.pieces(line):
            if not symbol:
                parts.append(_literal(text))
                continue
            # The sigil stays outside, since a block's label has none.
            sigil = symbol[0] * (text == symbol)
            any_name = STRING if symbol[1] == '"' else "[^ ,]+" if symbol[0] == "%" else "[0-9]+"
            # FileCheck can look back at only nine variables of the same line.
            if symbol[0] in unbound or symbol in defined_here:
                parts.append(f"{sigil}{{{{{any_name}}}}}")
            elif symbol in self._names:
                parts.append(f"{sigil}[[{self._names[symbol]}]]")
            else:
                self._names[symbol] = self._new_name(symbol)
                defined_here.add(symbol)
                parts.append(f"{sigil}[[{self._names[symbol]}:{any_name}]]")
        return "".join(parts)


def _first_difference(old: list[str] | None, new: list[str] | None) -> int | None:
    pairs = enumerate(itertools.zip_longest(old or [], new or []))
    return next((at for at, (a, b) in pairs if a != b), None)


def _for_global(
    before: Outline, after: Outline, spelling: str, variables: _Variables, unbound: str
) -> Iterator[str]:
    # A pattern matches any line that holds it, which the line before the pass may.
    strict = _first_difference(before.shape(spelling, 0), after.shape(spelling, 0))
    variables.leave_function()
    for at, line in enumerate(after.lines(spelling)):
        is_label = line.endswith(":")
        start, end = "{{^}}" * (at == strict), "{{$}}" * (at == strict and not is_label)
        if at == 0 and line.startswith("define"):
            head, name, rest = line.partition(f"{spelling}(")
            yield _directive("-LABEL", f" {_literal(head + name)}")
            yield _directive("-SAME", f" {start}{variables.pattern(rest, unbound)}{end}")
        elif not line:
            yield _directive("-EMPTY", "")
        else:
            if start and line[0] == " ":
                line = f" {line.lstrip()}"
            yield _directive("-NEXT" * (at > 0), f" {start}{variables.pattern(line, unbound)}{end}")


def _nodes_under(module: Outline, lines: list[str]) -> set[str]:
    nodes: set[str] = set()
    for _ in range(DEPTH):
        named = {own for line in lines for _, own in module.pieces(line) if own[:1] == "!"}
        lines = [module.numbered[each] for each in named - nodes]
        nodes |= named
    return nodes


def checks(before: Outline, after: Outline, spellings: Collection[str]) -> list[str]:
    """Directives that these globals are as in `after`. They fail where `before` differs.

    The metadata that a global refers to is checked if only that tells the two apart.
    """
    variables, directives, nodes = _Variables(after), [], set[str]()
    for each in (own for own in after.globals if own in spellings):
        is_alike = before.shape(each, 0) == after.shape(each, 0)
        needs_nodes = is_alike and before.shape(each) != after.shape(each)
        nodes |= _nodes_under(after, after.lines(each)) if needs_nodes else set()
        directives += [*_for_global(before, after, each, variables, "!" * (not needs_nodes)), ";"]
    for symbol, text in after.numbered.items():
        if symbol[0] == "#" and symbol in variables:
            line = f"attributes {symbol} = {text}"
        elif symbol in nodes:
            line = f"{symbol} = {text}"
        else:
            continue
        directives.append(_directive("", f" {variables.pattern(line)}"))
    return directives


def absences(before: Outline, after: Outline, spellings: Collection[str]) -> list[str]:
    """Directives that those of these globals which `after` lacks are gone."""
    return [
        f"; {GONE}-NOT: {{{{^}}}}{_literal(each)} ="
        if text[0] == "@"
        else f"; {GONE}-NOT: {{{{^(define|declare) .*}}}}{_literal(each)}("
        for each, text in before.globals.items()
        if each in spellings and each not in after.globals
    ]


def exact_checks(after: Outline) -> list[str]:
    """Directives that a module has just these lines, names and numbers included."""
    lines = after.text.split("\n")
    start = next((n for n, line in enumerate(lines) if line.startswith("source_filename = ")), 0)
    rest = "\n".join(lines[start + 1 :]).rstrip("\n").split("\n")
    own = (
        f" {{{{^}}}}{_literal(re.sub(r'^ +', ' ', line))}{{{{$}}}}" if line else "" for line in rest
    )
    return [
        _directive("", " source_filename = {{.*}}"),
        *(_directive("-NEXT" if each else "-EMPTY", each) for each in own),
        _directive("-NOT", " {{.}}"),
    ]
