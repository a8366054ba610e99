"""A change of one token is proved only if it is of a kind that is known to be right."""

import re
import subprocess
import sys

import pytest
import token_changes
from matrix import in_matrix_except

_ANY = r"[\w.]+:\d+"
_HINT = (
    "alwaysinline|inlinehint|noinline|cold|hot|minsize|optsize|optdebug|uwtable|ssp|sspreq"
    "|sspstrong|nomerge|!(prof|unpredictable|llvm.loop|irr_loop|annotation|nontemporal|nosanitize"
    "|make.implicit|callsite|pcsections|callee_type|alloc_token|section_prefix) .*"
)
_REWRITING = "arcp|contract|afn|reassoc"
_FLAG = f"nuw|nsw|exact|disjoint|samesign|nneg|inbounds|nusw|nnan|ninf|nsz|{_REWRITING}"
_PROMISE = (
    "noundef|nonnull|align 16|noalias|nofree|readnone|readonly|writeonly|writable|returned|allocptr"
    "|immarg|allocalign|dead_on_return|dead_on_unwind|mustprogress|nocallback|nocreateundeforpoison"
    "|norecurse|noreturn|nosync|nounwind|speculatable|willreturn|(dereferenceable(_or_null)?"
    r"|captures|initializes|range|nofpclass|allockind|allocsize|memory)\(.*"
)
_ALIASING = "!(tbaa|tbaa.struct|alias.scope|noalias) .*"
_PROMISING_METADATA = (
    f"{_ALIASING}|!(range|nonnull|noundef|align|dereferenceable(_or_null)?|nofpclass|fpmath"
    "|invariant.load|invariant.group|callees|llvm.access.group) .*"
)
_LICENCE = (
    '"(less-precise-fpmad|no-(infs|nans|signed-zeros)-fp-math|profile-sample-accurate)"="true"'
    "|dso_local|unnamed_addr|local_unnamed_addr"
)
_RESTRICTION = 'nobuiltin|noduplicate|noimplicitfloat|speculative_load_hardening|"no-jump-tables".*'
_LESS_ALIGNED = [("align 8", "align 4"), ("align 4", "align 2"), ("align 2", "align 1")]
_SMALLER = [("4", "3"), ("5", "4"), ("8", "4"), ("4", "2")]
_OF_LEAVES = "nocallback|nofree|norecurse|nosync|nounwind|willreturn|mustprogress"


def _dropped(words):
    return [(words, "")]


def _gained(words):
    return [("", words)]


def _either_way(first, second=""):
    return [(first, second), (second, first)]


# Why a change is right, the cases and lines where it is, and its old and new tokens, as patterns.
RIGHT_CHANGES = [
    ("a hint has no behaviour", _ANY, _either_way(_HINT)),
    ("less is poison or undefined", _ANY, _dropped(f"{_FLAG}|{_PROMISE}|{_PROMISING_METADATA}")),
    ("passes may do less", _ANY, _dropped(_LICENCE) + _gained(_RESTRICTION)),
    ("less is undefined", r"definition\w*:\d", _gained("null_pointer_is_valid")),
    ("no callee is given an alloca", r"(?!alloca|lifetime:4).*", _gained("tail")),
    ("it only guides the back end", _ANY, _dropped("tail") + _either_way("notail")),
    ("it is computed in place", r"(?!\w*call:|byval|promises|assembly).*", _either_way("musttail")),
    ("the callee is not the library's", r"(call|pure_call|memcpy):\d", _either_way("(no)?builtin")),
    ("the callee is the library's anyway", "library:3", _either_way("builtin")),
    ("an access asks for less", r"\w*(load|store|float|range|writes):\d", _LESS_ALIGNED),
    ("an alloca gives more", "alloca:3|lifetime:3", [pair[::-1] for pair in _LESS_ALIGNED]),
    (
        "its result is exact, and has no rounding to loosen",
        r"(fneg|fcmp|select|phi|fabs|copysign|library_float):\d",
        _gained(_REWRITING),
    ),
    ("zeros compare equal", "fcmp:2", _gained("nsz")),
    (
        "a constant has the same value",
        r"(\w+element|alloca|load_float):\d",
        [(r"i\d+", r"i\d+")],
    ),
    ("the index was out of range", r"\w+element:2", [("i8 2", "i8 1")]),
    ("`ptrtoint` only exposes more", r"ptrto\w+:2", [("ptrtoaddr", "ptrtoint")]),
    ("a frozen value refines it", "freeze:3", [("%x", "%r")]),
    ("it returns its argument", "library_memory:4|expect:3", _either_way("%r", "%[px]")),
    ("what is expected is a hint", "expect:2", [(r"i4 \d", r"i4 \d")]),
    ("the source was undefined there", "switch:2", [("%c", "%[ab]")]),
    ("the source's loop may not be endless", r"loop:\d", [("%a", "%b")]),
    ("the loop may now be endless", "loop:8", [('"llvm.loop.mustprogress"', '"changed"')]),
    (
        "the range is wider",
        "load_range:2",
        [(f"i8 {old}", f"i8 {new}") for old, new in ("21", "32", "42", "56", "67", "36", (6, 12))],
    ),
    ("fewer classes are poison", "load_float:2", [("i32 3", "i32 [12]")]),
    (
        "less is promised",
        r"promises:3|assume_(align|dereferenceable):2",
        [
            *((rf".*\b{old}", rf".*\b{new}") for old, new in _SMALLER),
            *(("none|address_is_null", "address"), ("write", "readwrite")),
        ],
    ),
    ("only 0 has an alignment of 3", "assume_align:2", [("i64 3", "i64 4")]),
    ("less is poison", "(abs|ctlz):2", [("true", "false")]),
    ("it is one of the allowed results", "minnum:2", [("@llvm.minnum", "@llvm.minimumnum")]),
    ("it is one of the allowed results", "fmuladd:2", [("@llvm.fmuladd", "@llvm.fma")]),
    (
        "it copies the same bytes",
        "memcpy:2",
        [("@llvm.memcpy", "@llvm.memmove"), *_either_way("@llvm.memcpy", "@llvm.memcpy.inline")],
    ),
    ("the object was dead", "lifetime:4", [("@llvm.lifetime.end", "@llvm.lifetime.start")]),
    ("the object is about to die", "lifetime:6", [("@llvm.lifetime.*", "@llvm.lifetime.*")]),
    ("it needs `dereferenceable` to mean anything", _ANY, _gained("writable")),
    ("there is no result", "store:2|memcpy:2", _gained("!noundef .*")),
    ("it accesses no memory", "library:3", _gained("!(tbaa|alias.scope|noalias) .*")),
    (
        "the callee promises as much",
        "pure_call:3|library:3",
        _gained(r"nounwind|willreturn|readnone|readonly|writeonly|memory\(read\)"),
    ),
    (
        "the intrinsic promises as much, or needs it",
        "memcpy:2",
        _gained(
            r"noalias|noundef|nonnull|readonly|writeonly|captures\(none\)|immarg|nocallback|nofree"
            "|nounwind|willreturn"
        ),
    ),
    (
        "it only writes through the pointer",
        "definition_that_writes:1",
        _gained(rf"{_OF_LEAVES}|noundef|nonnull|writeonly|captures\(none\)"),
    ),
    (
        "it only computes",
        "definition_of_numbers:1",
        _gained(rf"{_OF_LEAVES}|readnone|readonly|writeonly|memory\(read\)"),
    ),
]


def _is_known_to_be_right(line):
    place, old, new = re.fullmatch(r"(\S+): (.*) => (.*)", line).groups()
    return any(
        re.fullmatch(places, place) and re.fullmatch(before, old) and re.fullmatch(after, new)
        for _, places, tokens in RIGHT_CHANGES
        for before, after in tokens
    )


_SAMPLE = ["shl", "cmpxchg", "catchswitch", "placed_definition", "indirect_call", "masked.load"]


@pytest.mark.parametrize("name", in_matrix_except(list(token_changes.CASES), _SAMPLE))
def test_only_right_changes_are_proved(name):
    command = [sys.executable, token_changes.__file__, name]
    lines = subprocess.check_output(command, text=True).splitlines()
    assert [line for line in lines if not _is_known_to_be_right(line)] == []
    if name == "shl":
        assert lines == ["shl:2: nuw => ", "shl:2: nsw => "]


def test_the_cases_have_every_opcode():
    words = set(re.findall(r"\w+", "\n".join(token_changes.CASES.values())))
    assert len(token_changes.OPCODES) > 60
    assert set(token_changes.OPCODES) <= words
