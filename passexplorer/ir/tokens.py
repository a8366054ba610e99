"""Cuts a line of IR or machine code into pieces, to be coloured and clicked."""

import enum
import functools
import itertools
import re

from passexplorer.ir.dag_nodes import NODE_START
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
    # Machine code notes which block of the IR it came from. That is not one of its own values.
    TokenKind.META: r"![-\w.$\\]+|#dbg_\w+|%ir-block\.[-\w.$]*",
    TokenKind.VALUE: rf"%{NAME}",
    TokenKind.GLOBAL: rf"[@$]{NAME}",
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
# In a DAG node's operands: another node, a type after a colon, a symbol or inline assembly in
# single quotes, or what IR has too.
_DAG_PIECE = re.compile(
    rf"(?<= )(t\d+)\b|(?<=\w:)([a-z]\w*)|('.*')|[%@$]{NAME}|-?\d[\w.+]*|!?\w+|."
)
_KIND_OF_DAG_GROUP = {1: TokenKind.VALUE, 2: TokenKind.TYPE, 3: TokenKind.STRING}
_SUBJECT = re.compile(r"\s*\S+ =| +t\d+:|define |declare [^(]*|\S+:")
_FIRST_WORD = re.compile(r"\s*[#\w]*")
# The comments that list blocks: a label's predecessors, and a machine block's neighbours.
_LIST_OF_BLOCKS = re.compile(r"; (?:preds = |predecessors: |%bb\.\d)")
_BLOCK_IN_COMMENT = re.compile(rf"(%{NAME})")
_DEFINED = {TokenKind.VALUE: TokenKind.DEFINED_VALUE, TokenKind.GLOBAL: TokenKind.DEFINED_GLOBAL}


@functools.lru_cache(2**16)
def _token(piece: str) -> int:
    """Returns a piece's token, which is its length times KINDS, plus its kind."""
    match = _KIND.fullmatch(piece)
    group = match.lastindex if match else None
    return len(piece) * KINDS + _KIND_OF_GROUP[group or 0]


def _with_kind(token: int, kind: int) -> int:
    """Returns a token of the same length and another kind."""
    return token - token % KINDS + kind


def _mark_definitions(pieces: list[str], tokens: list[int]) -> None:
    """Changes the tokens of the names that a line defines to the DEFINED kinds, in place."""
    first = 1 if pieces[0].isspace() else 0
    if pieces[0] in ("define", "declare"):
        name = next((index for index, piece in enumerate(pieces) if piece[0] == "@"), 0)
        # An argument's name is last, before a comma or the closing parenthesis.
        ends = (index - 1 for index in range(name + 1, len(pieces)) if pieces[index] in ",)")
        defined = [name, *(index for index in ends if pieces[index][0] == "%")]
    else:
        defined = [first] if pieces[first + 2 : first + 3] == ["="] else []
    for index in defined:
        if kind := _DEFINED.get(TokenKind(tokens[index] % KINDS)):
            tokens[index] = _with_kind(tokens[index], kind)


def _mark_blocks(line: str, pieces: list[str], tokens: list[int]) -> None:
    """Changes the tokens of the operands that name blocks of IR to the kind BLOCK, in place."""
    is_phi = " = phi " in line
    if not (is_phi or "label %" in line or "blockaddress(" in line):
        return
    for index, token in enumerate(tokens):
        if token % KINDS != TokenKind.VALUE:
            continue
        # The forms are "label %block", "[ value, %block ]" and "blockaddress(@f, %block)".
        is_target = pieces[max(index - 2, 0)] == "label"
        is_incoming = is_phi and pieces[index + 1 : index + 3] == [" ", "]"]
        is_address = pieces[max(index - 5, 0)] == "blockaddress"
        if is_target or is_incoming or is_address:
            tokens[index] = _with_kind(token, TokenKind.BLOCK)


def _tokens_of_block_list(comment: str) -> list[int]:
    """Returns the tokens of a comment that lists blocks, in which each block is a token."""
    parts = _BLOCK_IN_COMMENT.split(comment)
    kinds = itertools.cycle((TokenKind.COMMENT, TokenKind.BLOCK))
    return [len(part) * KINDS + kind for part, kind in zip(parts, kinds, strict=False) if part]


def _tokens_of_dag_node(line: str, start: re.Match[str]) -> list[int]:
    """Returns the tokens of a node of a SelectionDAG, given the match of its line's start."""
    name, types, opcode = start.groups()
    pieces = [
        (line[: start.start(1)], TokenKind.PLAIN),
        (name, TokenKind.DEFINED_VALUE),
        (": ", TokenKind.PLAIN),
        (types, TokenKind.TYPE),
        (" = ", TokenKind.PLAIN),
        (opcode, TokenKind.OPCODE),
    ]
    tokens = [len(piece) * KINDS + kind for piece, kind in pieces if piece]
    for match in _DAG_PIECE.finditer(line, start.end()):
        token = _token(match[0])
        if match.lastindex:
            token = _with_kind(token, _KIND_OF_DAG_GROUP[match.lastindex])
        tokens.append(token)
    return tokens


@functools.lru_cache(2**16)
def tokens_of(line: str) -> tuple[int, ...]:
    """Returns a line's tokens in order, each as its length times KINDS plus its kind.

    The lengths add up to the line's.
    """
    if start := NODE_START.match(line):
        return tuple(_tokens_of_dag_node(line, start))
    pieces = _PIECE.findall(line)
    if not pieces:
        return ()
    tokens = list(map(_token, pieces))
    _mark_definitions(pieces, tokens)
    is_machine = bool(_MACHINE.match(line))
    for index, piece in enumerate(pieces):
        is_word = tokens[index] % KINDS == TokenKind.WORD and not piece.endswith("tail")
        if is_word and not (is_machine and piece.islower()):
            tokens[index] = _with_kind(tokens[index], TokenKind.OPCODE)
            break
    _mark_blocks(line, pieces, tokens)
    if _LIST_OF_BLOCKS.match(pieces[-1]):
        tokens[-1:] = _tokens_of_block_list(pieces[-1])
    return tuple(tokens)


def is_first_line_of_instruction(line: str) -> bool:
    """Returns whether a line starts an instruction.

    A debug record does not, nor do the later lines of a switch or an invoke.
    """
    return line.startswith("  ") and line[2:3] not in ("", " ", "]")


def subject_of(line: str) -> str | None:
    """Returns the start of a line that says what it defines, such as "  %x =", or None.

    Other versions of the same line share that start.
    """
    match = _SUBJECT.match(line)
    return match[0] if match else None


def first_word_of(line: str) -> str | None:
    """Returns a line's opcode or kind of debug record, or None if it defines a value."""
    match = _FIRST_WORD.match(line)
    return match[0] if match and " = " not in line else None
