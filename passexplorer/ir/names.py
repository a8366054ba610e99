"""Names as IR spells them, and as LLVM holds them."""

import re
from collections.abc import Mapping

STRING = r'"[^"]*"'
NAME = rf"(?:{STRING}|[-\w.$]+)"
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|\\)")
_PLAIN = re.compile(r"[-a-zA-Z._][-\w.]*|\d+", re.ASCII)
_MENTION = re.compile(rf"([%@]{NAME})|{STRING}")
_DEFINITION = re.compile(rf" *(%{NAME})(?::\w+)?(?:\(\w+\))? = ")


def unescaped(string: str) -> str:
    """What a quoted string holds."""
    data = _ESCAPE.sub(
        lambda m: m[1] if m[1] == b"\\" else bytes([int(m[1], 16)]), string[1:-1].encode()
    )
    return data.decode(errors="backslashreplace")


def name_of(spelling: str) -> str:
    """The name in `%name` or `@"a name"`. One of digits keeps its quotes, unlike a number."""
    bare = spelling[1:]
    return unescaped(bare) if bare.startswith('"') and not bare[1:-1].isdigit() else bare


def spelling_of(name: str, sigil: str = "%") -> str:
    """The other way: a name as an operand."""
    if _PLAIN.fullmatch(name) or (name[:1] + name[-1:] == '""' and name[1:-1].isdigit()):
        return sigil + name
    special = {0x22: r"\22", 0x5C: r"\\"}
    escaped = (special.get(b) or (chr(b) if 32 <= b < 127 else f"\\{b:02X}") for b in name.encode())
    return f'{sigil}"{"".join(escaped)}"'


def mentioned_in(text: str) -> list[str]:
    """The values and globals in some IR, each with its sigil."""
    return [spelling for spelling in _MENTION.findall(text) if spelling]


def with_globals_renamed(line: str, names: Mapping[str, str]) -> str:
    """A line of IR, with other names for some globals."""

    def renamed(match: re.Match[str]) -> str:
        name = names.get(name_of(match[0])) if match[0][0] == "@" else None
        return spelling_of(name, "@") if name else match[0]

    return _MENTION.sub(renamed, line) if "@" in line else line


def defined_by(instruction: str) -> str:
    """The value or virtual register that an instruction defines, with its sigil; or ""."""
    match = _DEFINITION.match(instruction)
    return match[1] if match else ""
