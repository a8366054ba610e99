"""Writes FileCheck's directives for a printed module, much as LLVM's own tests have them."""

import itertools
import re
from collections.abc import Collection, Iterator

from passexplorer.ir.names import STRING, name_of
from passexplorer.ir.outline import DEPTH, ModuleOutline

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
    """Returns the same module, respelled so that lit and FileCheck find no directive in it."""

    def without_directive(match: re.Match[str]) -> str:
        """Respell a matched string or name, or empty a comment, so that it holds no directive."""
        if match[0][0] == ";":
            return ";" if _IN_STRING.search(match[0]) else match[0]
        label, sigil, name = match.groups()
        # Only a quoted name can hold an escape.
        if label:
            quoted = f'"{label}":'
        elif sigil:
            quoted = f'{sigil}"{name}"'
        else:
            quoted = match[0]
        return _IN_STRING.sub(lambda word: f"{word['word']}\\{ord(word['mark']):02X}", quoted)

    module = _MODULE_ID.sub("", printed)
    return _IN_MODULE.sub(without_directive, module) if _IN_STRING.search(module) else module


def _literal(text: str) -> str:
    """Escapes text so that FileCheck matches it literally, and finds no directive in it."""

    def escape(match: re.Match[str]) -> str:
        character = match["mark"] or match[0]
        return (match["word"] or "") + "{{[" + character + "]}}"

    return _IN_PATTERN.sub(escape, text)


def _directive(kind: str, pattern: str) -> str:
    """Returns a comment line such as `; CHECK-NEXT: pattern`, for a `kind` such as "-NEXT"."""
    return f"; {f'CHECK{kind}:':<12}{pattern}".rstrip()


def _any_name_like(symbol: str) -> str:
    """Returns a regular expression for any name that this symbol might have, without the sigil."""
    if symbol[1] == '"':
        return STRING
    return "[^ ,]+" if symbol[0] == "%" else "[0-9]+"


class _Variables:
    """FileCheck's variables for the values of one function at a time, and for groups and nodes."""

    def __init__(self, module: ModuleOutline) -> None:
        self._module = module
        self._names: dict[str, str] = {}
        self._taken: set[str] = set()

    def leave_function(self) -> None:
        """Forgets the variables of local values, and keeps those of groups and nodes."""
        self._names = {symbol: name for symbol, name in self._names.items() if symbol[0] != "%"}
        self._taken = set(self._names.values())

    def __contains__(self, symbol: str) -> bool:
        return symbol in self._names

    def _new_name(self, symbol: str) -> str:
        """Reserves and returns an unused FileCheck variable's name for a symbol."""
        word = re.sub(r"[^A-Z0-9]", "_", name_of(symbol).upper())
        # A variable's name cannot start with a digit.
        local_prefix = "TMP" if word[:1].isdigit() else ""
        stem = {"#": "ATTR", "!": "META"}.get(symbol[0], local_prefix) + word
        # A colon follows the name, and lit would take the end of [[EOB_RUN: for a directive.
        if re.search(f"{_KEYWORD}$", stem):
            stem += "_"
        candidates = (f"{stem}_{number}" if number else stem for number in itertools.count())
        name = next(candidate for candidate in candidates if candidate not in self._taken)
        self._taken.add(name)
        return name

    def pattern(self, line: str, unbound: Collection[str] = "") -> str:
        """Returns a line as a FileCheck pattern, with a variable for each symbol.

        A symbol whose sigil is in `unbound` gets no variable, and matches any name.
        """
        parts = []
        defined_here = set()
        for text, symbol in self._module.pieces(line):
            if not symbol:
                parts.append(_literal(text))
                continue
            # The sigil stays outside, since a block's label has none.
            sigil = symbol[0] if text == symbol else ""
            any_name = _any_name_like(symbol)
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
    """Returns the index of the first line that differs, or None if none does."""
    pairs = enumerate(itertools.zip_longest(old or [], new or []))
    return next((index for index, (a, b) in pairs if a != b), None)


def _directives_for_global(
    before: ModuleOutline, after: ModuleOutline, spelling: str, variables: _Variables, unbound: str
) -> Iterator[str]:
    """Yields the directives that match one global as it is in `after`."""
    # A pattern matches any line that contains it, as the line before the pass might. So the first
    # line that differs is anchored at its ends.
    anchored_index = _first_difference(before.shape(spelling, 0), after.shape(spelling, 0))
    variables.leave_function()
    for index, line in enumerate(after.lines(spelling)):
        is_label = line.endswith(":")
        start = "{{^}}" if index == anchored_index else ""
        end = "{{$}}" if index == anchored_index and not is_label else ""
        if index == 0 and line.startswith("define"):
            head, name, rest = line.partition(f"{spelling}(")
            yield _directive("-LABEL", f" {_literal(head + name)}")
            yield _directive("-SAME", f" {start}{variables.pattern(rest, unbound)}{end}")
        elif not line:
            yield _directive("-EMPTY", "")
        else:
            if start and line[0] == " ":
                line = f" {line.lstrip()}"
            kind = "-NEXT" if index > 0 else ""
            yield _directive(kind, f" {start}{variables.pattern(line, unbound)}{end}")


def _nodes_under(module: ModuleOutline, lines: list[str]) -> set[str]:
    """Returns the metadata nodes that some lines refer to, up to DEPTH nodes deep."""
    nodes: set[str] = set()
    for _ in range(DEPTH):
        named = {symbol for line in lines for _, symbol in module.pieces(line) if symbol[:1] == "!"}
        lines = [module.numbered[node] for node in named - nodes]
        nodes |= named
    return nodes


def checks(before: ModuleOutline, after: ModuleOutline, spellings: Collection[str]) -> list[str]:
    """Returns directives that match these globals in `after`, and fail where `before` differs.

    The metadata that a global refers to is checked if only that tells the two apart.
    """
    variables = _Variables(after)
    directives: list[str] = []
    nodes: set[str] = set()
    for spelling in after.globals:
        if spelling not in spellings:
            continue
        is_alike = before.shape(spelling, 0) == after.shape(spelling, 0)
        needs_nodes = is_alike and before.shape(spelling) != after.shape(spelling)
        if needs_nodes:
            nodes |= _nodes_under(after, after.lines(spelling))
        unbound = "" if needs_nodes else "!"
        directives += _directives_for_global(before, after, spelling, variables, unbound)
        directives.append(";")
    for symbol, text in after.numbered.items():
        if symbol[0] == "#" and symbol in variables:
            line = f"attributes {symbol} = {text}"
        elif symbol in nodes:
            line = f"{symbol} = {text}"
        else:
            continue
        directives.append(_directive("", f" {variables.pattern(line)}"))
    return directives


def absences(before: ModuleOutline, after: ModuleOutline, spellings: Collection[str]) -> list[str]:
    """Returns a GONE-NOT directive for each of these globals that only `before` has."""
    directives = []
    for spelling, text in before.globals.items():
        if spelling not in spellings or spelling in after.globals:
            continue
        if text.startswith("@"):
            pattern = "{{^}}" + _literal(spelling) + " ="
        else:
            pattern = "{{^(define|declare) .*}}" + _literal(spelling) + "("
        directives.append(f"; {GONE}-NOT: {pattern}")
    return directives


def exact_checks(after: ModuleOutline) -> list[str]:
    """Returns directives that match only this very module, names and numbers included."""
    lines = after.text.split("\n")
    start = next(
        (index for index, line in enumerate(lines) if line.startswith("source_filename = ")), 0
    )
    rest = "\n".join(lines[start + 1 :]).rstrip("\n").split("\n")
    patterns = (
        f" {{{{^}}}}{_literal(re.sub(r'^ +', ' ', line))}{{{{$}}}}" if line else "" for line in rest
    )
    return [
        _directive("", " source_filename = {{.*}}"),
        *(_directive("-NEXT" if pattern else "-EMPTY", pattern) for pattern in patterns),
        _directive("-NOT", " {{.}}"),
    ]
