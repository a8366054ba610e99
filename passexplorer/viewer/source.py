"""A program's source as lines, and their colours."""

import functools
from typing import Any

from pygments.token import Token

from passexplorer.analysis.source_files import is_ir
from passexplorer.ir.tokens import KINDS, TokenKind, tokens_of
from passexplorer.support.markup import lexer_for
from passexplorer.viewer.protocol import Tokens

# The first that fits.
_KINDS = {
    Token.Comment.Preproc: TokenKind.META,
    Token.Comment.PreprocFile: TokenKind.STRING,
    Token.Comment: TokenKind.COMMENT,
    Token.String: TokenKind.STRING,
    Token.Number: TokenKind.NUMBER,
    Token.Keyword.Type: TokenKind.TYPE,
    Token.Keyword: TokenKind.OPCODE,
    Token.Name.Decorator: TokenKind.META,
}


@functools.cache
def _kind_of(token: Any) -> TokenKind:
    return next((own for theirs, own in _KINDS.items() if token in theirs), TokenKind.PLAIN)


def lines_in(source: str) -> list[str]:
    """As a compiler counts them."""
    return source.replace("\r\n", "\n").replace("\r", "\n").rstrip().split("\n")


def tokens_in(lines: list[str], language: str) -> list[Tokens]:
    """The tokens of each line."""
    if is_ir(language):
        return [*map(tokens_of, lines)]
    found: list[list[int]] = [[]]
    text = "".join(f"{line}\n" for line in lines)
    for _, kind, piece in lexer_for(language).get_tokens_unprocessed(text):
        ours = _kind_of(kind)
        for index, part in enumerate(piece.split("\n")):
            found += [[] for _ in range(bool(index))]
            found[-1] += [len(part) * KINDS + ours] * bool(part)
    return [*map(tuple, found[: len(lines)])]
