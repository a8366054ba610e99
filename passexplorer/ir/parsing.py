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
from passexplorer.ir.syntax import ItemReader, Operand

_Rest = ParamSpec("_Rest")
_Returned = TypeVar("_Returned")
_START = re.compile(rf"\s*(?:(%{NAME}) = )?(?:(?:must|no)?tail )?(\w+)")
# An instruction's flags, other than those of fast math.
FLAGS = {"nuw", "nsw", "nusw", "exact", "disjoint", "nneg", "samesign", "inbounds", "volatile"}
CONVENTION = re.compile(r"\w+cc|cc\d*|\w+_(kernel|device|gfx|[vlheqgpc]s)")
_BEFORE_ATTRIBUTES = re.compile(r"(local_)?unnamed_addr|addrspace|\(")
# Each of these takes two operands of one type, which is written only once.
BINARY_OPCODES = {
    *("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr"),
    *("and", "or", "xor", "fadd", "fsub", "fmul", "fdiv", "frem", "icmp", "fcmp"),
}
_CONVERSIONS = {
    *("trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"),
    *("ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast", "va_arg"),
}


class ParsedInstruction(NamedTuple):
    """An instruction, taken apart into its result, opcode, type and operands."""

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


_TypeAndOperands = tuple[str, list[Operand]]
_Bodies = Mapping[str, str]


def opcode_of(instruction: str) -> str:
    """Returns an instruction's opcode, which is quicker than parsing all of it."""
    match = _START.match(instruction)
    return match[2] if match else ""


def _read_typed_values(reader: ItemReader) -> tuple[list[Operand], list[str]]:
    """Reads to the end, and returns the typed values and the types that have no value."""
    operands = []
    lone_types = []
    while kind := reader.type():
        if reader.is_at_value:
            operands.append(Operand(kind, reader.value()))
        else:
            lone_types.append(kind)
    return operands, lone_types


def _read_plain(opcode: str, reader: ItemReader, _: _Bodies) -> _TypeAndOperands:
    """Reads an instruction that is a list of types and typed values, as most are."""
    operands, lone_types = _read_typed_values(reader)
    kinds = [operand.type for operand in operands]
    if opcode in _CONVERSIONS or opcode in ("load", "landingpad"):
        return lone_types[0], operands
    match opcode:
        case "getelementptr":
            length = max(map(types.vector_length, kinds))
            return types.vector_of(length, types.element_of(kinds[0])), operands
        case "shufflevector":
            length = types.vector_length(kinds[2])
            return types.vector_of(length, types.element_of(kinds[0])), operands[:2]
        case "extractelement":
            return types.element_of(kinds[0]), operands
        case "cmpxchg":
            return f"{{ {kinds[1]}, i1 }}", operands
        case "select" | "atomicrmw":
            return kinds[1], operands
        case "fneg" | "freeze" | "insertelement" | "insertvalue":
            return kinds[0], operands
        case "br":
            # LLVM keeps the false block before the true one.
            return "void", operands[:1] + operands[:0:-1]
    return "void", operands


def _read_binary(opcode: str, reader: ItemReader, _: _Bodies) -> _TypeAndOperands:
    """Reads a binary operator or a comparison, whose one type is written only once."""
    first = reader.operand()
    reader.skip(",")
    compared = types.vector_of(types.vector_length(first.type), "i1")
    kind = compared if opcode.endswith("cmp") else first.type
    return kind, [first, Operand(first.type, reader.value())]


def _read_alloca(_: str, reader: ItemReader, __: _Bodies) -> _TypeAndOperands:
    """Reads an alloca. Its operand is the count, which is `i32 1` if none is printed."""
    kind = "ptr"
    if len(reader.items) > 1:
        ending = reader.text[reader.items[-2].start : reader.items[-1].end]
        if ending.startswith("addrspace(") and reader.items[-3].word == ",":
            kind = f"ptr {ending}"
    operands, _types = _read_typed_values(reader)
    return kind, operands or [Operand("i32", "1")]


def _read_extractvalue(_: str, reader: ItemReader, bodies: _Bodies) -> _TypeAndOperands:
    """Reads an extractvalue, whose type is that of the member that its indices select."""
    whole = reader.operand()
    kind = whole.type
    while reader.skip(","):
        kind = types.member_of(kind, int(reader.take()), bodies)
    return kind, [whole]


def _read_labels(reader: ItemReader) -> list[Operand]:
    """Reads to the end, and returns the blocks that are named there, in brackets or not."""
    labels = []
    while reader.peek():
        if reader.peek() == "[":
            labels += _read_labels(reader.enter())
        elif reader.take() == "label":
            labels.append(Operand("label", reader.take()))
    return labels


def _read_multiway(_: str, reader: ItemReader, __: _Bodies) -> _TypeAndOperands:
    """Reads a switch or an indirectbr: one value, and then the blocks that it may go to."""
    return "void", [reader.operand(), *_read_labels(reader)]


def _read_call(_: str, reader: ItemReader, __: _Bodies) -> _TypeAndOperands:
    """Reads a call, an invoke or a callbr: arguments, bundles, blocks, and last the callee."""
    returns = reader.type()
    space = ""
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
    return returns, [*operands, *_read_labels(reader), callee]


def _read_funclet(opcode: str, reader: ItemReader, _: _Bodies) -> _TypeAndOperands:
    """Reads an instruction of Windows exception handling, such as catchpad or cleanupret."""
    reader.take()
    pad = Operand("token", reader.take())
    if opcode.endswith("pad"):
        return "token", [*reader.enter().operands(), pad]
    if opcode == "catchswitch":
        handlers = _read_labels(reader.enter())
        return "token", [pad, *_read_labels(reader), *handlers]
    return "void", [pad, *_read_labels(reader)]


_READERS: dict[str, Callable[[str, ItemReader, _Bodies], _TypeAndOperands]] = {
    **dict.fromkeys(BINARY_OPCODES, _read_binary),
    **dict.fromkeys(("call", "invoke", "callbr"), _read_call),
    **dict.fromkeys(("switch", "indirectbr"), _read_multiway),
    **dict.fromkeys(
        ("catchswitch", "catchpad", "cleanuppad", "catchret", "cleanupret"), _read_funclet
    ),
    "alloca": _read_alloca,
    "extractvalue": _read_extractvalue,
}


def _without_attachments(reader: ItemReader) -> ItemReader:
    """Returns a reader of the same instruction that stops before its metadata attachments."""
    words = [item.word for item in reader.items]
    ends = (
        index
        for index in range(1, len(words))
        if words[index][0] == "!" and words[index - 1] == ","
    )
    return ItemReader(reader.text, reader.items[: next(ends, len(words) + 1) - 1])


def _refuses_mangled_text(
    parse: Callable[Concatenate[str, _Rest], _Returned],
) -> Callable[Concatenate[str, _Rest], _Returned]:
    """Makes a parser raise `InputError` for text that LLVM would not have printed.

    The parsers expect what LLVM prints, but a log or a saved trace may hold any text.
    """

    @functools.wraps(parse)
    def checked(text: str, /, *rest: _Rest.args, **named: _Rest.kwargs) -> _Returned:
        """Call the parser, and turn its failure on malformed text into an InputError."""
        try:
            return parse(text, *rest, **named)
        except (LookupError, ValueError, StopIteration) as problem:
            raise InputError(f"This line is not valid IR: {text.strip()}") from problem

    return checked


@_refuses_mangled_text
def parse_instruction(text: str, bodies: _Bodies) -> ParsedInstruction:
    """Parses an instruction that has no debug records. `bodies` defines each named struct."""
    start = _START.match(text)
    if not start:
        raise ValueError("it has no opcode")
    result = start[1] or ""
    opcode = start[2]
    reader = _without_attachments(ItemReader(text[start.end() :]))
    if opcode != "phi":
        read = _READERS.get(opcode, _read_plain)
        kind, operands = read(opcode, reader, bodies)
        return ParsedInstruction(result, opcode, kind, operands, [])
    parsed = ParsedInstruction(result, opcode, reader.type(), [], [])
    while reader.peek() == "[":
        pair = reader.enter()
        parsed.operands.append(Operand(parsed.type, pair.value()))
        parsed.incoming.append(pair.items[-1].word)
        reader.skip(",")
    return parsed


def _read_keywords(reader: ItemReader, is_end: Callable[[], bool]) -> list[str]:
    """Reads flags and attributes, each with its argument, until `is_end()` is true."""
    keywords = []
    while reader.peek() and not is_end():
        first = reader.at
        reader.skip_keyword()
        keywords.append(reader.text_since(first))
    return keywords


@_refuses_mangled_text
def words_after_opcode(instruction: str) -> list[str]:
    """Returns the words between an opcode and the first type, such as flags or a predicate."""
    start = _START.match(instruction)
    reader = ItemReader(instruction[start.end() :] if start else "")
    return _read_keywords(reader, lambda: reader.is_at_type)


@_refuses_mangled_text
def first_type_in(line: str) -> str:
    """Returns the first type written after the = of an instruction or a global variable."""
    reader = ItemReader(line)
    # Skip the name and the =.
    reader.at = 2
    _read_keywords(reader, lambda: reader.is_at_type)
    return reader.type()


def attributes_of_declaration(line: str) -> list[str]:
    """Returns the function attributes in a `declare` line, as LLVM spells each."""
    rest = line[end_of_arguments(line) :]
    return re.findall(r'"[^"]*"(?:="[^"]*")?|[\w-]+(?:\((?:[^()]|\([^()]*\))*\))?', rest)


@_refuses_mangled_text
def end_of_arguments(line: str) -> int:
    """Returns the index in a `define` line at which function attributes may be inserted."""
    items = ItemReader(line.removesuffix("{")).items
    name = next(index for index, item in enumerate(items) if item.word.startswith("@"))
    # The list of arguments, and then any of the words that must come before attributes.
    last = name + 1
    while last + 1 < len(items) and _BEFORE_ATTRIBUTES.fullmatch(items[last + 1].word):
        last += 1
    return items[last].end


@_refuses_mangled_text
def parse_header(line: str) -> Header:
    """Parses the first line of a function's definition."""
    reader = ItemReader(line.removesuffix("{"))
    reader.take()
    before = _read_keywords(reader, lambda: reader.is_at_type)
    returns = reader.type()
    spelling = reader.take()
    inside = reader.enter()
    arguments = []
    attributes = []
    while inside.peek() not in ("", "..."):
        kind = inside.type()
        attributes.append(_read_keywords(inside, lambda: inside.is_at_value))
        arguments.append(Operand(kind, inside.take()))
        inside.skip(",")
    convention = next((word for word in before if CONVENTION.fullmatch(word.split()[0])), "")
    after = [item.word for item in reader.items[reader.at :]]
    return Header(spelling, returns, convention, before, arguments, attributes, after)


def string_attribute(header: str, key: str) -> str:
    """Returns the value of an attribute such as "target-cpu" in a function's header, or ""."""
    match = re.search(rf' "{re.escape(key)}"="([^"]*)"', header)
    return match[1] if match else ""
