"""Which pieces of a line of IR select a block when they are clicked."""

import pytest

from passexplorer.ir.tokens import KINDS, TokenKind, tokens_of


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("  br i1 %c, label %yes, label %7", ["%yes", "%7"]),
        ('  %5 = phi i64 [ %1, %48 ], [ 0, %"a ] b" ], !dbg !3', ["%48", '%"a ] b"']),
        ("  %a = phi [2 x %pair] [ %b, %entry ]", ["%entry"]),
        ("    i32 1, label %one", ["%one"]),
        ("          to label %ok unwind label %lpad", ["%ok", "%lpad"]),
        ('join:    ; preds = %3, %"a, b", %if.then', ["%3", '%"a, b"', "%if.then"]),
        ("  store ptr blockaddress(@f, %again), ptr %slot", ["%again"]),
        ("@t = constant [1 x ptr] [ptr blockaddress(@f, %7)]", ["%7"]),
        ("  %2:gr32 = PHI %0, %bb.0, %1, %bb.12", ["%bb.0", "%bb.12"]),
        ("; predecessors: %bb.0, %bb.2", ["%bb.0", "%bb.2"]),
        ("  successors: %bb.1(0x80000000); %bb.1(100.00%)", ["%bb.1", "%bb.1"]),
        ("  %0:gr64 = MOV64ri blockaddress(@f, %ir-block.again)", []),
        ("  ret void ; not %a", []),
    ],
)
def test_a_block_is_told_from_a_value(line, expected):
    blocks, start = [], 0
    for token in tokens_of(line):
        length, kind = divmod(token, KINDS)
        if kind == TokenKind.BLOCK:
            blocks.append(line[start : start + length])
        start += length
    assert (blocks, start) == (expected, len(line))
