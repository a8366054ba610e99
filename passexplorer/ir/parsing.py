"""Takes an instruction or a function's first line apart.

Operands are in LLVM's own order, which is not always that in which they are printed.
"""

import functools
import re
from collections.abc import Callable, Mapping
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar

from passexplorer.errors import InputError
from passexplorer.ir import types
from passexplorer.ir.names import NAME
from passexplorer.ir.syntax import Operand, Reader

_Rest = ParamSpec("_Rest")
_Made = TypeVar("_Made")
_START = re.compile(rf"\s*(?:(%{NAME}) = )?(?:(?:must|no)?tail )?(\w+)")
# Beside those of fast math.
FLAGS = {"nuw", "nsw", "nusw", "exact", "disjoint", "nneg", "samesign", "inbounds", "volatile"}
_CONVENTION = re.compile(r"\w+cc|cc\d*|\w+_(kernel|device|gfx|[vlheqgpc]s)")
_TAKE_TWO_OF_A_TYPE = {
    *("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr"),
    *("and", "or", "xor", "fadd", "fsub", "fmul", "fdiv", "frem", "icmp", "fcmp"),
}
_CONVERSIONS = {
    *("trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"),
    *("ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast", "va_arg"),
}


class Parsed(NamedTuple):
    """An instruction's parts."""

    result: str  # as in "%x", or ""
    opcode: str
    type: str
    operands: list[Operand]
    incoming: list[str]  # for a phi, the block of each operand


class Header(NamedTuple):
    """The parts of a function's first line."""

    spelling: str  # as in "@f"
    returns: str
    convention: str  # "" for C's
    before_name: list[str]  # its linkage, and the attributes of its result
    arguments: list[Operand]
    argument_attributes: list[list[str]]
    attributes: list[str]  # the words after its arguments


_Result = tuple[str, list[Operand]]
_Bodies = Mapping[str, str]


def opcode_of(instruction: str) -> str:
    """The opcode alone, which is quicker to find."""
    match = _START.match(instruction)
    return match[2] if match else ""


def _typed_values(reader: Reader) -> tuple[list[Operand], list[str]]:
    """Each type that has a value after it, and apart from those, each that stands alone."""
    operands, alone = [], []
    while kind := reader.type():
        if reader.is_at_value:
            operands.append(Operand(kind, reader.value()))
        else:
            alone.append(kind)
    return operands, alone


def _plain(opcode: str, reader: Reader, _: _Bodies) -> _Result:
    """Most instructions are a list of types and typed values."""
    operands, alone = _typed_values(reader)
    own = [operand.type for operand in operands]
    if opcode in _CONVERSIONS or opcode in ("load", "landingpad"):
        return alone[0], operands
    match opcode:
        case "getelementptr":
            length = max(map(types.vector_length, own))
            return types.vector_of(length, types.element_of(own[0])), operands
        case "shufflevector":
            length = types.vector_length(own[2])
            return types.vector_of(length, types.element_of(own[0])), operands[:2]
        case "extractelement":
            return types.element_of(own[0]), operands
        case "cmpxchg":
            return f"{{ {own[1]}, i1 }}", operands
        case "select" | "atomicrmw":
            return own[1], operands
        case "fneg" | "freeze" | "insertelement" | "insertvalue":
            return own[0], operands
        case "br":
            return "void", operands[:1] + operands[:0:-1]
    return "void", operands


def _two_of_a_type(opcode: str, reader: Reader, _: _Bodies) -> _Result:
    first = reader.operand()
    reader.skip(",")
    compared = types.vector_of(types.vector_length(first.type), "i1")
    kind = compared if opcode.endswith("cmp") else first.type
    return kind, [first, Operand(first.type, reader.value())]


def _alloca(_: str, reader: Reader, __: _Bodies) -> _Result:
    space = reader.text[reader.items[-2].start : reader.items[-1].end] if reader.items[1:] else ""
    kind = f"ptr {space}" if space.startswith("addrspace(") and reader.items[-3].word == "," else ""
    return kind or "ptr", _typed_values(reader)[0] or [Operand("i32", "1")]


def _extractvalue(_: str, reader: Reader, bodies: _Bodies) -> _Result:
    whole = reader.operand()
    kind = whole.type
    while reader.skip(","):
        kind = types.member_of(kind, int(reader.take()), bodies)
    return kind, [whole]


def _labels(reader: Reader) -> list[Operand]:
    """The blocks in the rest of an instruction, in brackets or not."""
    found = []
    while reader.peek():
        if reader.peek() == "[":
            found += _labels(reader.enter())
        elif reader.take() == "label":
            found.append(Operand("label", reader.take()))
    return found


def _multiway(_: str, reader: Reader, __: _Bodies) -> _Result:
    return "void", [reader.operand(), *_labels(reader)]


def _call(_: str, reader: Reader, __: _Bodies) -> _Result:
    returns, space = reader.type(), ""
    for item, following in zip(reader.items[: reader.at], reader.items[1:], strict=False):
        if item.word == "addrspace" and following.end <= reader.text.index(returns, item.start):
            space = f" addrspace{reader.text[following.start : following.end]}"
    # The whole type is given if it has variable arguments.
    reader.skip("(")
    callee = Operand(f"ptr{space.removesuffix(' addrspace(0)')}", reader.value())
    operands = reader.enter().operands()
    while reader.peek() not in ("", "to"):
        if reader.peek() == "[":
            bundles = reader.enter()
            while bundles.take():
                operands += bundles.enter().operands()
                bundles.skip(",")
        else:
            reader.take()
    return returns, [*operands, *_labels(reader), callee]


def _funclet(opcode: str, reader: Reader, _: _Bodies) -> _Result:
    reader.take()
    pad = Operand("token", reader.take())
    if opcode.endswith("pad"):
        return "token", [*reader.enter().operands(), pad]
    if opcode == "catchswitch":
        handlers = _labels(reader.enter())
        return "token", [pad, *_labels(reader), *handlers]
    return "void", [pad, *_labels(reader)]


_READERS: dict[str, Callable[[str, Reader, _Bodies], _Result]] = {
    **dict.fromkeys(_TAKE_TWO_OF_A_TYPE, _two_of_a_type),
    **dict.fromkeys(("call", "invoke", "callbr"), _call),
    **dict.fromkeys(("switch", "indirectbr"), _multiway),
    **dict.fromkeys(("catchswitch", "catchpad", "cleanuppad", "catchret", "cleanupret"), _funclet),
    "alloca": _alloca,
    "extractvalue": _extractvalue,
}


def _without_attachments(reader: Reader) -> Reader:
    words = [item.word for item in reader.items]
    ends = (at for at in range(1, len(words)) if words[at][0] == "!" and words[at - 1] == ",")
    return Reader(reader.text, reader.items[: next(ends, len(words) + 1) - 1])


def _refuses_mangled_text(
    parse: Callable[Concatenate[str, _Rest], _Made],
) -> Callable[Concatenate[str, _Rest], _Made]:
    """The parsers expect what LLVM prints, but a log or a saved trace may hold any text."""

    @functools.wraps(parse)
    def checked(text: str, /, *rest: _Rest.args, **named: _Rest.kwargs) -> _Made:
        try:
            return parse(text, *rest, **named)
        except (LookupError, ValueError, StopIteration) as problem:
            raise InputError(f"This line is not valid IR: {text.strip()}") from problem

    return checked


@_refuses_mangled_text
def parse_instruction(text: str, bodies: _Bodies) -> Parsed:
    """An instruction without its debug records. `bodies` has what each named struct stands for."""
    if not (start := _START.match(text)):
        raise ValueError("it has no opcode")
    result, opcode = start[1] or "", start[2]
    reader = _without_attachments(Reader(text[start.end() :]))
    if opcode != "phi":
        return Parsed(result, opcode, *_READERS.get(opcode, _plain)(opcode, reader, bodies), [])
    parsed = Parsed(result, opcode, reader.type(), [], [])
    while reader.peek() == "[":
        pair = reader.enter()
        parsed.operands.append(Operand(parsed.type, pair.value()))
        parsed.incoming.append(pair.items[-1].word)
        reader.skip(",")
    return parsed


def _keywords(reader: Reader, is_end: Callable[[], bool]) -> list[str]:
    found = []
    while reader.peek() and not is_end():
        first = reader.at
        reader.skip_keyword()
        found.append(reader.text_since(first))
    return found


@_refuses_mangled_text
def words_after_opcode(instruction: str) -> list[str]:
    """Those before its first type: flags, a predicate, a calling convention and the like."""
    start = _START.match(instruction)
    reader = Reader(instruction[start.end() :] if start else "")
    return _keywords(reader, lambda: reader.is_at_type)


@_refuses_mangled_text
def first_type_in(line: str) -> str:
    """Of an instruction with a result, or of a global variable."""
    reader = Reader(line)
    reader.at = 2
    _keywords(reader, lambda: reader.is_at_type)
    return reader.type()


def attributes_of_declaration(line: str) -> list[str]:
    """Its function attributes, as LLVM spells each."""
    rest = line[end_of_arguments(line) :]
    return re.findall(r'"[^"]*"(?:="[^"]*")?|[\w-]+(?:\((?:[^()]|\([^()]*\))*\))?', rest)


@_refuses_mangled_text
def end_of_arguments(line: str) -> int:
    """Where function attributes may be put in the first line of a definition."""
    items = Reader(line.removesuffix("{")).items
    at = next(at for at, item in enumerate(items) if item.word.startswith("@")) + 1
    while items[at + 1 :] and re.fullmatch(
        r"(local_)?unnamed_addr|addrspace|\(", items[at + 1].word
    ):
        at += 1
    return items[at].end


@_refuses_mangled_text
def parse_header(line: str) -> Header:
    """The first line of a definition."""
    reader = Reader(line.removesuffix("{"))
    reader.take()
    before = _keywords(reader, lambda: reader.is_at_type)
    returns, spelling = reader.type(), reader.take()
    inside, arguments, attributes = reader.enter(), [], []
    while inside.peek() not in ("", "..."):
        kind = inside.type()
        attributes.append(_keywords(inside, lambda: inside.is_at_value))
        arguments.append(Operand(kind, inside.take()))
        inside.skip(",")
    convention = next((word for word in before if _CONVENTION.fullmatch(word.split()[0])), "")
    after = [item.word for item in reader.items[reader.at :]]
    return Header(spelling, returns, convention, before, arguments, attributes, after)


def string_attribute(header: str, key: str) -> str:
    """The value of one such as "target-cpu" in a function's first line; or ""."""
    match = re.search(rf' "{re.escape(key)}"="([^"]*)"', header)
    return match[1] if match else ""
