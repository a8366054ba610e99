"""Has LLVM parse and verify an input, and names the cause when it cannot."""

import codecs
import re

import numpy as np

from passexplorer.engine import llvm
from passexplorer.engine.limits import Limits
from passexplorer.engine.refusals import BadInputError
from passexplorer.engine.request import Request
from passexplorer.errors import InputError, PipelineError
from passexplorer.ir.fragments import looks_demangled
from passexplorer.ir.modules import is_mir_without_triple, without_strings_and_comments
from passexplorer.store.schema import Cause
from passexplorer.support.input_files import check_size, check_text

MOST_NESTING = 1000

_NOT_BRACKETS = bytes(set(range(256)) - set(b"([{<>}])"))
_DEPTH_CHANGE = np.zeros(256, np.int8)
_DEPTH_CHANGE[list(b"([{<")] = 1
_DEPTH_CHANGE[list(b")]}>")] = -1
_SOURCE_CODE = re.compile(
    r"^\s*(#\s*(include|define|pragma)\b|//|(pub )?fn \w+|"
    r"(static|int|void|float|double|unsigned|char|long|struct|typedef|template|using|extern)\b)"
)
# Word processors and web pages put these in text that is copied from them.
_LOOKALIKES = {
    "\N{NO-BREAK SPACE}": "a non-breaking space",
    "\N{NARROW NO-BREAK SPACE}": "a non-breaking space",
    "\N{ZERO WIDTH SPACE}": "a zero-width space",
    "\N{ZERO WIDTH NO-BREAK SPACE}": "a byte order mark",
    "\N{LEFT DOUBLE QUOTATION MARK}": "a curly quote",
    "\N{RIGHT DOUBLE QUOTATION MARK}": "a curly quote",
    "\N{EN DASH}": "a typographic dash",
    "\N{MINUS SIGN}": "a typographic dash",
}


def is_bitcode(data: bytes) -> bool:
    """Whether this is bitcode, bare or in Apple's wrapper."""
    return data.startswith((b"BC\xc0\xde", b"\xde\xc0\x17\x0b"))


def _nesting(text: bytes) -> int:
    """Return the greatest number of brackets that are open at once in a text."""
    changes = _DEPTH_CHANGE[np.frombuffer(text.translate(None, _NOT_BRACKETS), np.uint8)]
    return int(np.cumsum(changes, dtype=np.int32).max(initial=0))


def _explain(problem: BadInputError, data: bytes, name: str) -> str:
    """Return LLVM's message about an input, followed by its likely cause if there is one."""
    message = problem.message
    line = problem.line
    if is_bitcode(data):
        if problem.cause == Cause.NEWER_BITCODE:
            return f"{message}\nThis bitcode is from a newer LLVM than 22, or is damaged."
        return f"{message}\nThis bitcode is truncated or damaged."
    if b"\0" in data[:1024]:
        return f"{name} is a binary file, but not LLVM bitcode."
    for character, what in _LOOKALIKES.items():
        if character in line:
            return f"{message}\nThis line has {what} (U+{ord(character):04X}). Retype it."
    if looks_demangled(line):
        return (
            f"{message}\nThe names on this line are demangled, which LLVM cannot read. Copy the IR "
            "again with demangling off, or put each such name in double quotes."
        )
    if is_mir_without_triple(data):
        return f"{message}\nThis MIR has no target triple, so it was read as this machine's."
    if _SOURCE_CODE.match(line):
        return (
            f"{message}\nThis looks like C, C++ or Rust source, not LLVM IR. Give the file its "
            'own extension, or call px.from_source(text, language="c").'
        )
    return message


def clean_input(data: bytes, name: str) -> bytes:
    """Return an input with plain line ends and no byte order mark. Refuses one past a limit."""
    check_size(len(data), name)
    if is_bitcode(data):
        return data
    check_text(data, name)
    data = data.removeprefix(codecs.BOM_UTF8)
    # LLVM takes a lone carriage return for a line's end, but does not count it as one.
    if b"\r" in data or not data.endswith(b"\n"):
        data = b"\n".join([*data.splitlines(), b""])
    # Taking out strings and comments is slow, so that is done only to rule out a false alarm.
    may_be_too_deep = _nesting(data) > MOST_NESTING
    if may_be_too_deep and _nesting(without_strings_and_comments(data)) > MOST_NESTING:
        raise InputError(f"{name} is past the nesting limit of {MOST_NESTING} brackets.")
    return data


def check(
    data: bytes,
    name: str,
    limits: Limits,
    *,
    is_mir: bool = False,
    prints: bool = False,
    is_incomplete: bool = False,
) -> str:
    """Refuse an input that LLVM cannot read. With `prints`, return it as LLVM prints it.

    If it `is_incomplete`, LLVM declares the globals that it lacks.
    """
    flags = ("-allow-incomplete-ir",) if is_incomplete else ()
    outcome = llvm.check(
        Request(ir=data, name=name, is_mir=is_mir, flags=flags), limits, prints=prints
    )
    if outcome.code and not outcome.limit_passed:
        raise InputError(_explain(BadInputError(f"Reading {name} {outcome.cause()}"), data, name))
    try:
        printed: bytes = outcome.value(f"Reading {name}")
    except BadInputError as problem:
        raise InputError(_explain(problem, data, name)) from None
    except PipelineError as problem:
        raise InputError(_explain(BadInputError(str(problem)), data, name)) from None
    return printed.decode(errors="backslashreplace")
