"""Cuts a line of IR or machine code into pieces, to be coloured and clicked."""

import enum
import functools
import re

from passexplorer.ir.names import NAME, STRING


class TokenKind(enum.IntEnum):
    """What a piece of a line is."""

    PLAIN = 0
    WORD = 1
    COMMENT = 2
    LABEL = 3
    VALUE = 4
    GLOBAL = 5
    META = 6
    SETTING = 7  # a "key"="value" attribute
    STRING = 8
    TYPE = 9
    NUMBER = 10
    OPCODE = 11
    BLOCK = 12  # as an operand
    DEFINED_VALUE = 13
    DEFINED_GLOBAL = 14


# A token is given as its length times this, plus its kind.
KINDS = 16
_PATTERNS = {
    TokenKind.COMMENT: r";.*|^# .*",
    TokenKind.LABEL: rf"^{NAME}:",
    TokenKind.BLOCK: r"%bb\.\d+(?![-\w.$])",
    TokenKind.VALUE: rf"%{NAME}",
    TokenKind.GLOBAL: rf"[@$]{NAME}",
    TokenKind.META: r"![-\w.$\\]+|#dbg_\w+",
    TokenKind.SETTING: rf"{STRING}={STRING}",
    TokenKind.STRING: rf"c?{STRING}",
    TokenKind.TYPE: r"(?:i\d+|ptr|void|b?float|double|half|x86_fp80|fp128|label|token|metadata)\b",
    TokenKind.NUMBER: r"-?\d[\w.+]*|(?:true|false|null|undef|poison|zeroinitializer)\b",
    TokenKind.WORD: r"\w+",
}
# The same pieces as those patterns cut, with the commonest first.
_PIECE = re.compile(
    rf"^# .*|^{NAME}:|\s+|[%@$]{NAME}|c?{STRING}(?:={STRING})?|-?\d[\w.+]*|\w+|;.*"
    r"|![-\w.$\\]+|#dbg_\w+|.",
    re.DOTALL,
)
_KIND = re.compile("|".join(f"({pattern})" for pattern in _PATTERNS.values()), re.DOTALL)
_KIND_OF_GROUP = [TokenKind.PLAIN, *_PATTERNS]
# In machine code, flags and register classes come first, and the opcode has capitals.
_MACHINE = re.compile(r" *(?:[-a-z]+ )*(?:\$|%\d+[:.]|[A-Z])")
_LIKENESS = re.compile(r"\s*\S+ =|define |declare [^(]*|\S+:")
_FIRST_WORD = re.compile(r"\s*[#\w]*")
_DEFINED = {TokenKind.VALUE: TokenKind.DEFINED_VALUE, TokenKind.GLOBAL: TokenKind.DEFINED_GLOBAL}


@functools.lru_cache(2**16)
def _token(piece: str) -> int:
    match = _KIND.fullmatch(piece)
    return len(piece) * KINDS + _KIND_OF_GROUP[(match and match.lastindex) or 0]


def _with_kind(token: int, kind: int) -> int:
    return token - token % KINDS + kind


def _mark_definitions(pieces: list[str], tokens: list[int]) -> None:
    first = 1 if pieces[0].isspace() else 0
    if pieces[0] in ("define", "declare"):
        name = next((at for at, piece in enumerate(pieces) if piece[0] == "@"), 0)
        # An argument's name is last, before a comma or the closing parenthesis.
        ends = (at - 1 for at in range(name + 1, len(pieces)) if pieces[at] in ",)")
        defined = [name, *(at for at in ends if pieces[at][0] == "%")]
    else:
        defined = [first] if pieces[first + 2 : first + 3] == ["="] else []
    for at in defined:
        if kind := _DEFINED.get(TokenKind(tokens[at] % KINDS)):
            tokens[at] = _with_kind(tokens[at], kind)


@functools.lru_cache(2**16)
def tokens_of(line: str) -> tuple[int, ...]:
    """The pieces of a line, in order. Their lengths add up to the line's."""
    pieces = _PIECE.findall(line)
    if not pieces:
        return ()
    tokens = list(map(_token, pieces))
    _mark_definitions(pieces, tokens)
    is_machine = bool(_MACHINE.match(line))
    for at, piece in enumerate(pieces):
        is_word = tokens[at] % KINDS == TokenKind.WORD and not piece.endswith("tail")
        if is_word and not (is_machine and piece.islower()):
            tokens[at] = _with_kind(tokens[at], TokenKind.OPCODE)
            break
    if "label %" in line:
        for at in range(2, len(pieces)):
            if pieces[at - 2] == "label" and pieces[at][0] == "%":
                tokens[at] = _with_kind(tokens[at], TokenKind.BLOCK)
    return tuple(tokens)


def is_first_line_of_instruction(line: str) -> bool:
    """False for a debug record, and for the later lines of a switch or an invoke."""
    return line.startswith("  ") and line[2:3] not in ("", " ", "]")


def subject_of(line: str) -> str | None:
    """The start of a line that defines something, which its other versions share."""
    match = _LIKENESS.match(line)
    return match[0] if match else None


def first_word_of(line: str) -> str | None:
    """For a line that defines no value: its opcode, or what kind of debug record it is."""
    match = _FIRST_WORD.match(line)
    return match[0] if match and " = " not in line else None
