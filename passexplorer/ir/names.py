"""Names as IR spells them, and as LLVM holds them."""

import re
from collections.abc import Mapping

STRING = r'"[^"]*"'
NAME = rf"(?:{STRING}|[-\w.$]+)"
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|\\)")
_PLAIN = re.compile(r"[-a-zA-Z._][-\w.]*|\d+", re.ASCII)
_MENTION = re.compile(rf"([%@]{NAME})|{STRING}")
_DEFINITION = re.compile(rf" *(%{NAME})(?::\w+)?(?:\(\w+\))? = | *(t\d+): \S+ = ")


def unescaped(string: str) -> str:
    """Returns the contents of a quoted IR string, with its escapes decoded."""

    def byte_for(escape: re.Match[bytes]) -> bytes:
        if escape[1] == b"\\":
            return b"\\"
        return bytes([int(escape[1], 16)])

    data = _ESCAPE.sub(byte_for, string[1:-1].encode())
    return data.decode(errors="backslashreplace")


def name_of(spelling: str) -> str:
    """Returns the name in `%name` or `@"a name"`, without its sigil and quotes.

    A name that is all digits keeps its quotes, to tell it from an unnamed value's number.
    """
    bare = spelling[1:]
    return unescaped(bare) if bare.startswith('"') and not bare[1:-1].isdigit() else bare


def _escaped_byte(byte: int) -> str:
    """Returns one byte of a name as LLVM prints it between quotes."""
    character = chr(byte)
    if character == "\\":
        return "\\\\"
    if " " <= character <= "~" and character != '"':
        return character
    return f"\\{byte:02X}"


def escaped(text: str) -> str:
    """Returns some text as IR has it between quotes."""
    return "".join(map(_escaped_byte, text.encode()))


def spelling_of(name: str, sigil: str = "%") -> str:
    """Returns a name as an operand spells it: with its sigil, and quoted if it must be."""
    is_quoted_number = name.startswith('"') and name.endswith('"') and name[1:-1].isdigit()
    if _PLAIN.fullmatch(name) or is_quoted_number:
        return sigil + name
    return f'{sigil}"{escaped(name)}"'


def mentioned_in(text: str) -> list[str]:
    """Returns the local values and globals that some IR mentions, each with its sigil."""
    return [spelling for spelling in _MENTION.findall(text) if spelling]


def with_globals_renamed(line: str, names: Mapping[str, str]) -> str:
    """Returns a line of IR with globals renamed as `names` maps them, from old to new."""

    def renamed(match: re.Match[str]) -> str:
        name = names.get(name_of(match[0])) if match[0][0] == "@" else None
        return spelling_of(name, "@") if name else match[0]

    return _MENTION.sub(renamed, line) if "@" in line else line


def defined_by(instruction: str) -> str:
    """Returns the value, virtual register or DAG node that a line defines, as in "%x", or ""."""
    match = _DEFINITION.match(instruction)
    return (match[1] or match[2]) if match else ""
