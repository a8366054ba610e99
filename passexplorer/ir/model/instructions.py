"""Reads one instruction. A word that the syntax has no place for becomes one of its flags."""

import re
from collections.abc import Callable
from typing import Any

from passexplorer.ir.model.layout import VOID, TypeModel
from passexplorer.ir.model.operands import OperandReader, take_convention
from passexplorer.ir.model.parts import CallModel, Expression, InstructionModel
from passexplorer.ir.names import NAME
from passexplorer.ir.parsing import BINARY_OPCODES
from passexplorer.ir.syntax import ItemReader

_START = re.compile(rf"(?:(%{NAME}) = )?(?:((?:must|no)?tail) )?(\w+)")
_LAST_ATTACHMENT = re.compile(r"!([-\w.$\\]+) (!\d+|!DI\w+\(.*\))")
FAST_MATH_FLAGS = frozenset(("fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"))
# The index of the operand whose type is also that of the result.
_TYPED_LIKE = {
    **dict.fromkeys(("fneg", "freeze", "insertelement", "insertvalue"), 0),
    **dict.fromkeys(("select", "atomicrmw"), 1),
}


class _InstructionReader:
    """Gathers the fields of one instruction, from what follows its opcode."""

    def __init__(self, operand_reader: OperandReader, opcode: str, text: str) -> None:
        self.operand_reader = operand_reader
        self.opcode = opcode
        self.reader = ItemReader(text)
        self.type = VOID
        self.operands: list[Expression] = []
        self.flags: set[str] = set()
        self.labels: list[str] = []
        self.other_fields: dict[str, Any] = {}

    def _read_flags(self) -> None:
        """Reads the words before the next type."""
        while self.reader.peek() and not self.reader.is_at_type:
            self.flags.add(self.reader.take())

    def _read_rest(self, reader: ItemReader) -> list[TypeModel]:
        """Reads operands, labels, numbers and flags to the end. Returns types with no value."""
        lone_types = []
        while word := reader.peek():
            if word in (",", "to"):
                reader.take()
            elif reader.skip("label"):
                self.labels.append(reader.take())
            elif reader.skip("align"):
                self.other_fields["align"] = int(reader.take())
            elif word.isdigit():
                indices = self.other_fields.get("indices", ())
                self.other_fields["indices"] = (*indices, int(reader.take()))
            elif word == "[" and self.opcode in ("switch", "indirectbr", "callbr", "catchswitch"):
                self._read_rest(reader.enter())
            elif reader.is_at_type:
                kind = self.operand_reader.type(reader)
                if reader.is_at_value:
                    self.operands.append(self.operand_reader.value(reader, kind))
                else:
                    lone_types.append(kind)
            else:
                first = reader.at
                reader.skip_keyword()
                self.flags.add(reader.text_since(first))
        return lone_types

    def read_plain(self) -> None:
        """Reads an instruction that is a list of types, typed values and words, as most are."""
        lone_types = self._read_rest(self.reader)
        layout = self.operand_reader.layout
        kinds = [operand.type for operand in self.operands]
        if self.opcode == "alloca":
            self.other_fields["element_type"] = lone_types[0]
            self.type = layout.type("ptr")
        elif self.opcode == "getelementptr":
            self.other_fields["element_type"] = lone_types[0]
            shape = next((kind for kind in kinds if kind.text[0] == "<"), kinds[0])
            self.type = kinds[0] if shape is kinds[0] else layout.vector_like(shape, kinds[0])
        elif lone_types:
            self.type = lone_types[0]
        elif self.opcode in _TYPED_LIKE:
            self.type = kinds[_TYPED_LIKE[self.opcode]]
        elif self.opcode == "extractelement":
            self.type = kinds[0].scalar
        elif self.opcode == "shufflevector":
            self.type = layout.vector_like(kinds[2], kinds[0].scalar)
        elif self.opcode == "cmpxchg":
            self.type = layout.type(f"{{ {kinds[1].text}, i1 }}")
        elif self.opcode == "extractvalue":
            self.type = kinds[0]
            for index in self.other_fields["indices"]:
                if self.type.kind != "other":
                    self.type = self.type.member(index)[0]

    def read_binary(self) -> None:
        """Reads a binary operator or a comparison, whose one type is written only once."""
        self._read_flags()
        first = self.operand_reader.operand(self.reader)
        self.reader.skip(",")
        self.operands += [first, self.operand_reader.value(self.reader, first.type)]
        self.type = first.type
        if self.opcode.endswith("cmp"):
            self.type = self.operand_reader.layout.vector_like(
                first.type, self.operand_reader.layout.type("i1")
            )
        self._read_rest(self.reader)

    def read_phi(self) -> None:
        """Reads a phi."""
        self._read_flags()
        self.type = self.operand_reader.type(self.reader)
        while self.reader.peek():
            pair = self.reader.enter()
            self.operands.append(self.operand_reader.value(pair, self.type))
            self.labels.append(pair.items[-1].word)
            self.reader.skip(",")

    def read_funclet(self) -> None:
        """Reads an instruction of Windows exception handling, of which only labels are kept."""
        self.labels += re.findall(rf"label (%{NAME})", self.reader.text)

    def read_call(self) -> None:
        """Reads a call, an invoke or a callbr."""
        reader = self.reader
        while reader.peek() in FAST_MATH_FLAGS:
            self.flags.add(reader.take())
        result_attributes = self.operand_reader.attributes(reader, lambda: reader.is_at_type)
        convention = take_convention(result_attributes)
        self.type = self.operand_reader.type(reader)
        # The whole type is given if it has variable arguments.
        variadic_type = reader.text_since(reader.at - 1) if reader.skip("(") else ""
        callee = self.operand_reader.value(reader, self.operand_reader.layout.type("ptr"))
        argument_attributes = self._read_arguments(reader.enter())
        attributes = self.operand_reader.attributes(reader, lambda: reader.peek() in ("[", "to"))
        bundles = []
        if reader.peek() == "[":
            inside = reader.enter()
            while tag := inside.take():
                bundles.append((tag.strip('"'), self.operand_reader.operands(inside.enter())))
                inside.skip(",")
        self._read_rest(reader)
        self.flags.discard("unwind")
        self.other_fields["call"] = CallModel(
            callee,
            result_attributes,
            argument_attributes,
            attributes,
            convention,
            tuple(bundles),
            variadic_type,
        )

    def _read_arguments(self, reader: ItemReader) -> tuple[dict[str, str], ...]:
        """Reads a call's arguments, and returns the attributes of each."""
        attributes: list[dict[str, str]] = []
        while reader.peek() not in ("", "..."):
            kind = self.operand_reader.type(reader)
            if kind.text == "metadata":
                attributes.append({})
            else:
                attributes.append(
                    self.operand_reader.attributes(reader, lambda: reader.is_at_value)
                )
            self.operands.append(self.operand_reader.value(reader, kind))
            reader.skip(",")
        return tuple(attributes)


_READERS: dict[str, Callable[[_InstructionReader], None]] = {
    **dict.fromkeys(BINARY_OPCODES, _InstructionReader.read_binary),
    **dict.fromkeys(("call", "invoke", "callbr"), _InstructionReader.read_call),
    **dict.fromkeys(
        ("catchswitch", "catchpad", "cleanuppad", "catchret", "cleanupret"),
        _InstructionReader.read_funclet,
    ),
    "phi": _InstructionReader.read_phi,
}


def _read_fields(
    operand_reader: OperandReader, opcode: str, tail_marker: str | None, text: str
) -> dict[str, Any]:
    """Reads what follows an opcode. `tail_marker` is any word before it, such as "tail"."""
    reader = _InstructionReader(operand_reader, opcode, text)
    _READERS.get(opcode, _InstructionReader.read_plain)(reader)
    return {
        "opcode": opcode,
        "type": reader.type,
        "operands": tuple(reader.operands),
        "flags": frozenset(reader.flags | {tail_marker} if tail_marker else reader.flags),
        "labels": tuple(reader.labels),
        **reader.other_fields,
    }


def read_instruction(
    operand_reader: OperandReader, text: str, line: int, known: dict[str, dict[str, Any]]
) -> InstructionModel:
    """Reads an instruction that is all on one line. `known` keeps what was read, by its text."""
    start = _START.match(text)
    if not start:
        raise ValueError("it has no opcode")
    metadata = {}
    end = len(text)
    while (comma := text.rfind(", !", 0, end)) > 0:
        attachment = _LAST_ATTACHMENT.fullmatch(text, comma + 2, end)
        if not attachment:
            break
        metadata[attachment[1]] = attachment[2]
        end = comma
    body = text[max(start.end(1), 0) : end]
    fields = known.get(body)
    if fields is None:
        fields = _read_fields(operand_reader, start[3], start[2], text[start.end() : end])
        # The number of an attribute group means something else in another module.
        if "#" not in body:
            known[body] = fields
    name = start[1] or ""
    return InstructionModel(name=name, metadata=metadata, text=text[:end], line=line, **fields)
