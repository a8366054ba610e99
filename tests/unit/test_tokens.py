"""Which pieces of a line of IR select a block when they are clicked."""

import pytest

from passexplorer.ir.tokens import KINDS, TokenKind, tokens_of


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("  br i1 %c, label %yes, label %7", ["%yes", "%7"]),
        ('  %5 = phi i64 [ %1, %48 ], [ 0, %"a ] b" ], !dbg !3', ["%48", '%"a ] b"']),
        ("  %a = phi [2 x %pair] [ %b, %entry ]", ["%entry"]),
    ],
)
def test_a_block_is_told_from_a_value(line, expected):
    blocks, start = [], 0
    for token in tokens_of(line):
        length, kind = divmod(token, KINDS)
        if kind == TokenKind.BLOCK:
            blocks.append(line[start : start + length])
        start += length
    assert blocks == expected
