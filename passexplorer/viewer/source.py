"""A program's source as lines, and their colours."""

import functools
from typing import Any

from pygments.token import Token

from passexplorer.analysis.source_files import is_ir
from passexplorer.ir.tokens import KINDS, TokenKind, tokens_of
from passexplorer.support.markup import lexer_for
from passexplorer.viewer.protocol import Tokens

# Our kind for each of Pygments' kinds of token. The first that fits counts.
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
    """Our kind of token for one of Pygments' kinds."""
    return next((kind for family, kind in _KINDS.items() if token in family), TokenKind.PLAIN)


def lines_in(source: str) -> list[str]:
    """The lines of a source text, split as a compiler counts them."""
    return source.replace("\r\n", "\n").replace("\r", "\n").rstrip().split("\n")


def tokens_in(lines: list[str], language: str) -> list[Tokens]:
    """The tokens of each line of a source text, by which the viewer colours it."""
    if is_ir(language):
        return [*map(tokens_of, lines)]
    tokens: list[list[int]] = [[]]
    text = "".join(f"{line}\n" for line in lines)
    for _, pygments_kind, piece in lexer_for(language).get_tokens_unprocessed(text):
        kind = _kind_of(pygments_kind)
        for index, part in enumerate(piece.split("\n")):
            if index:
                tokens.append([])
            if part:
                tokens[-1].append(len(part) * KINDS + kind)
    return [*map(tuple, tokens[: len(lines)])]
