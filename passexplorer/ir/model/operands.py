"""Reads the pieces of a line: types, operands, constants and attributes."""

import re
import struct
from collections.abc import Callable, Mapping

from passexplorer.ir.model.layout import DataLayout, TypeModel
from passexplorer.ir.model.parts import Expression, Form, InstructionModel
from passexplorer.ir.parsing import CONVENTION
from passexplorer.ir.syntax import ItemReader

_STRING_BYTE = re.compile(rb"\\([0-9A-Fa-f]{2})|\\?(.)", re.DOTALL)
_WORD_FORMS = {
    "null": Form.ZERO,
    "zeroinitializer": Form.ZERO,
    "undef": Form.UNDEF,
    "poison": Form.POISON,
}
_OPERATIONS = {
    *("add", "sub", "xor", "getelementptr", "trunc", "ptrtoint", "ptrtoaddr", "inttoptr"),
    *("bitcast", "addrspacecast", "extractelement", "insertelement", "shufflevector"),
}


def _float_pattern(text: str, kind: TypeModel) -> int:
    """Returns the bit pattern of a floating-point constant."""
    if text.startswith(("0xL", "0xM")):
        # The low half is written first.
        return int(text[19:] + text[3:19], 16)
    if text.startswith(("0xH", "0xR", "0xK")):
        return int(text[3:], 16)
    if text.startswith("0x"):
        double = int(text, 16)
    else:
        double = int.from_bytes(struct.pack(">d", float(text)))
    if kind.text == "double":
        return double
    if double >> 52 & 0x7FF == 0x7FF:
        # A conversion would make a signalling NaN quiet.
        sign = double >> 63
        payload = (double >> 29) & 0x7FFFFF
        return (sign << 31) | (0xFF << 23) | payload
    return int.from_bytes(struct.pack(">f", struct.unpack(">d", double.to_bytes(8))[0]))


def take_convention(attributes: dict[str, str]) -> str:
    """Removes the calling convention from the words before a result's type, and returns it."""
    for word in attributes:
        if CONVENTION.fullmatch(word):
            return f"{word}{attributes.pop(word)}".removeprefix("ccc")
    return ""


class OperandReader:
    """Reads the pieces of one module's lines. `groups` has the text of each attribute group."""

    def __init__(self, layout: DataLayout, groups: Mapping[str, str]) -> None:
        self.layout = layout
        self._group_texts = groups
        self._groups: dict[str, dict[str, str]] = {}

    def type(self, reader: ItemReader) -> TypeModel:
        """Reads a type, which must come next."""
        if not reader.is_at_type:
            raise ValueError("a type must come here")
        return self.layout.type(reader.type())

    def attributes(
        self, reader: ItemReader, is_end: Callable[[], bool] = lambda: False
    ) -> dict[str, str]:
        """Reads words and attributes to the end, or until `is_end()`. Groups are spelled out."""
        attributes: dict[str, str] = {}
        while reader.peek() and not is_end():
            word = reader.take()
            if word[0] == "#":
                attributes |= self._group(word)
            elif word == "personality":
                attributes[word] = self.operand(reader).text
            elif word in ("align", "cc", "section", "partition", "gc") or reader.peek() == "=":
                reader.skip("=")
                attributes[word] = reader.take()
            elif word[0] == "!":
                # A function may have several attachments of one kind.
                attributes[word] = f"{attributes.get(word, '')} {reader.take()}".lstrip()
            elif reader.peek() == "(":
                reader.take()
                attributes[word] = reader.text_since(reader.at - 1)[1:-1]
            else:
                attributes[word] = ""
        return attributes

    def _group(self, name: str) -> dict[str, str]:
        """Returns the attributes of a group such as "#0"."""
        if name not in self._groups:
            self._groups[name] = self.attributes(ItemReader(self._group_texts[name]).enter())
        return self._groups[name]

    def operand(self, reader: ItemReader) -> Expression:
        """Reads a type and then a value."""
        return self.value(reader, self.type(reader))

    def operands(self, reader: ItemReader) -> tuple[Expression, ...]:
        """Reads typed values, with commas between them, up to the end."""
        operands = []
        while reader.peek():
            operands.append(self.operand(reader))
            reader.skip(",")
        return tuple(operands)

    def value(self, reader: ItemReader, kind: TypeModel) -> Expression:
        """Reads a value whose type is known."""
        word = reader.peek()
        first = reader.at
        if kind.text == "metadata":
            while reader.peek() not in (",", ""):
                reader.take()
            return Expression(Form.OTHER, kind, reader.text_since(first))
        if word[0] in "%@":
            return Expression(Form.LOCAL if word[0] == "%" else Form.GLOBAL, kind, reader.take())
        if word in _WORD_FORMS:
            return Expression(_WORD_FORMS[word], kind, reader.take())
        if word in ("true", "false"):
            return Expression(Form.NUMBER, kind, reader.take(), int(word == "true"))
        if word[0] in "-+0123456789":
            number = int(word) if kind.kind == "int" else _float_pattern(word, kind)
            return Expression(Form.NUMBER, kind, reader.take(), number)
        if word in _OPERATIONS:
            operation = self._operation(reader, kind)
            return Expression(Form.OPERATION, kind, reader.text_since(first), operation=operation)
        if kind.kind != "other" and (word in ("[", "{", "<", "splat") or word.startswith('c"')):
            members = self._members(reader, kind)
            return Expression(Form.AGGREGATE, kind, reader.text_since(first), members=members)
        if not reader.is_at_value:
            raise ValueError("a value must come here")
        return Expression(Form.OTHER, kind, reader.value())

    def _members(self, reader: ItemReader, kind: TypeModel) -> tuple[Expression, ...]:
        """Reads the members of a constant array, string, struct or vector."""
        if reader.skip("splat"):
            return self.operands(reader.enter()) * kind.count
        if reader.peek().startswith('c"'):
            pieces = _STRING_BYTE.findall(reader.take()[2:-1].encode())
            numbers = [int(digits, 16) if digits else plain[0] for digits, plain in pieces]
            return tuple(
                Expression(Form.NUMBER, kind.members[0], str(number), number) for number in numbers
            )
        inside = reader.enter()
        return self.operands(inside.enter() if kind.text.startswith("<{") else inside)

    def _operation(self, reader: ItemReader, kind: TypeModel) -> InstructionModel:
        """Reads a constant expression as the instruction that does the same."""
        first = reader.at
        opcode = reader.take()
        flags = set()
        while reader.peek() != "(":
            flags.add(reader.items[reader.at].word)
            if reader.take() == "inrange":
                reader.take()
        inside = reader.enter()
        element_type = kind
        if opcode == "getelementptr":
            element_type = self.type(inside)
            inside.skip(",")
        operands = [self.operand(inside)]
        while inside.skip(","):
            operands.append(self.operand(inside))
        return InstructionModel(
            opcode,
            kind,
            tuple(operands),
            flags=frozenset(flags),
            element_type=element_type,
            text=reader.text_since(first),
        )


def ranges_in(argument: str) -> list[tuple[int, int]]:
    """Returns the pairs of numbers in the argument of `range` or of `initializes`."""
    return [(int(low), int(high)) for low, high in re.findall(r"(-?\d+), (-?\d+)", argument)]


def words_in(argument: str) -> list[str]:
    """Returns the words or numbers in the argument of `nofpclass`, `allockind` or `allocsize`."""
    return re.findall(r"\w+", argument)


def words_by_place(argument: str) -> dict[str, set[str]]:
    """Reads the argument of `memory` or `captures`. The words that name no place are under ""."""
    places: dict[str, set[str]] = {}
    place = ""
    for part in argument.split(", "):
        if ": " in part:
            place, part = part.split(": ")
        places.setdefault(place, set()).add(part)
    return places
