"""The glossary explains the words that LLVM defines and prints, and invents none."""

import collections
import functools
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
from oracles import CASES, EXAMPLES, tool
from real_code import real_trace

import passexplorer as px
from passexplorer.ir import glossary
from passexplorer.ir.glossary import explanations
from passexplorer.ir.tokens import KINDS, TokenKind, tokens_of

TABLES = tomllib.loads(Path(glossary.__file__).with_suffix(".toml").read_text(encoding="utf-8"))
MERE_SYNTAX = {"source_filename", "target", "to", "x"}


@functools.cache
def header(name):
    folder = subprocess.check_output([tool("llvm-config"), "--includedir"], text=True).strip()
    return Path(folder, "llvm", name).read_text(encoding="utf-8")


def names_in(name, pattern):
    names = set(re.findall(pattern, header(name), re.MULTILINE))
    assert names, f"{name} no longer matches {pattern}"
    return names


def attributes():
    return names_in("IR/Attributes.inc", r"^ATTRIBUTE_ENUM\(\w+,(\w+)\)")


def prefixes_of(name):
    parts = name.split(".")
    return {".".join(parts[:count]) for count in range(2, len(parts) + 1)}


def pieces_of(line):
    start = 0
    for token in tokens_of(line):
        length, kind = divmod(token, KINDS)
        yield line[start : start + length], kind
        start += length


def unexplained(module):
    """Its words, intrinsics, attachments and debug records that have no entry."""
    missing = set()
    # The fields of metadata nodes are left out: they are DWARF's vocabulary, not the IR's.
    for line in {line for line in module.splitlines() if not line.startswith("!")}:
        for piece, kind in pieces_of(line):
            if piece.startswith("@llvm."):
                terms = prefixes_of(piece[1:])
            elif kind in (TokenKind.WORD, TokenKind.OPCODE) or re.match(r"![a-z]|#dbg", piece):
                terms = {piece}
            else:
                continue
            if terms.isdisjoint(explanations()):
                missing.add(piece)
    return missing - MERE_SYNTAX


def test_the_opcodes_are_llvms():
    classes = names_in("IR/Instruction.def", r"^HANDLE_(?!USER)\w+_INST *\( *\d+, *(\w+)")
    spellings = {"AtomicCmpXchg": "cmpxchg", "VAArg": "va_arg"}
    assert set(TABLES["opcodes"]) == {spellings.get(name, name.lower()) for name in classes}


def test_the_attributes_are_llvms():
    assert set(TABLES["attributes"]) == attributes()


def test_every_predicate_is_explained():
    predicates = names_in("IR/InstrTypes.h", r"^ +[FI]CMP_([A-Z]+) = \d") - {"TRUE", "FALSE"}
    assert set(TABLES["predicates"]) == {name.lower() for name in predicates}


def test_every_intrinsic_is_real_or_a_family():
    names = names_in("IR/IntrinsicImpl.inc", r'^ +"(llvm\.[\w.]+)\\0"')
    assert set(TABLES["intrinsics"]) - set().union(*map(prefixes_of, names)) == set()


def test_every_machine_opcode_is_real():
    opcodes = names_in("Support/TargetOpcodes.def", r"^HANDLE_TARGET_OPCODE\((\w+)")
    assert set(TABLES["machine_opcodes"]) - opcodes == set()


def test_every_other_word_of_ir_is_a_keyword():
    keywords = names_in("AsmParser/LLToken.h", r"\bkw_(\w+)") | attributes()
    words = {term for term in explanations() if re.fullmatch(r"\w+", term)}
    assert words - keywords - {*TABLES["machine"], *TABLES["machine_opcodes"]} == set()


def test_no_term_is_in_two_tables():
    counts = collections.Counter(term for table in TABLES.values() for term in table)
    assert [term for term, count in counts.items() if count > 1] == []
    assert explanations().keys() == counts.keys()


def test_every_term_is_one_token():
    for term in explanations():
        written = f"@{term}" if term.startswith("llvm.") else term
        assert len(tokens_of(written)) == 1, term


def test_every_explanation_is_one_short_line():
    for term, text in explanations().items():
        assert re.fullmatch(r".{1,119}\.", text), term


def test_what_has_no_entry_is_found():
    line = "  %a = tail call odd i32 @llvm.odd.i32(i32 @llvm.abs.i32), !odd !1, !tbaa !2 ; even"
    assert unexplained(line) == {"odd", "@llvm.odd.i32", "!odd"}


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_are_explained(name):
    trace = px.run(px.example(name), "default<O3>")
    assert unexplained(trace.initial.module + trace.final.module) == set()


@pytest.mark.parametrize(
    ("name", "args"),
    [("computed-goto.c", []), ("coroutine.cpp", ["-std=c++20"]), ("exceptions.cpp", [])],
)
def test_unusual_control_flow_is_explained(name, args):
    trace = px.run(px.load(CASES / name, args=args), "default<O2>")
    assert unexplained(trace.initial.module + trace.final.module) == set()


@pytest.mark.parametrize("name", ["containers", "rects"])
def test_real_programs_are_explained(name):
    trace = real_trace(name)
    assert unexplained(trace.initial.module + trace.final.module) == set()
