"""Reads the types of functions' parameters and results from full debug information."""

import contextlib
import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from passexplorer.ir.names import NAME, STRING, name_of, unescaped
from passexplorer.ir.parsing import parse_header

_NODE = re.compile(r"^(!\d+) = (?:distinct )?(.*)", re.MULTILINE)
_HEADER = re.compile(rf"^define [^@\n]*(@{NAME})\(.* !dbg (!\d+).*", re.MULTILINE)
_FIELD = re.compile(rf"(\w+): ({STRING}|[^,()]*)")
_REFERENCE = re.compile(r"!\d+|null")
# All that is read of a node. None of these names a file.
_FIELDS_READ = (
    *("tag", "name", "type", "types", "baseType", "elements"),
    *("size", "offset", "encoding", "flags", "count"),
)
_POINTERS = {
    "DW_TAG_pointer_type": "*",
    "DW_TAG_reference_type": "&",
    "DW_TAG_rvalue_reference_type": "&&",
}
_ALIASES = (
    *("DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type", "DW_TAG_restrict_type"),
    *("DW_TAG_atomic_type", "DW_TAG_template_alias", "DW_TAG_enumeration_type"),
)
_WIDE_CHARACTERS = ("wchar_t", "char16_t", "char32_t")
POINTER_BYTES = 8

# "integer" has no known sign. "opaque" is what has no one layout: a union, a bit-field or a Rust
# enum with fields. "void" is also any type whose definition is not known.
SourceTypeKind = Literal[
    "signed", "unsigned", "integer", "bool", "float", "pointer", "function",
    "struct", "array", "opaque", "void",
]  # fmt: skip
_ENCODINGS: dict[str, SourceTypeKind] = {
    "DW_ATE_signed": "signed",
    "DW_ATE_signed_char": "signed",
    "DW_ATE_unsigned": "unsigned",
    "DW_ATE_unsigned_char": "unsigned",
    "DW_ATE_UTF": "unsigned",
    "DW_ATE_boolean": "bool",
    "DW_ATE_float": "float",
}


class StructField(NamedTuple):
    """A field of a struct, at an offset in bytes."""

    name: str
    offset: int
    type: "SourceType"


@dataclass(frozen=True)
class SourceType:
    """A type, with its typedefs seen through. `size` is in bytes."""

    name: str
    kind: SourceTypeKind
    size: int = 0
    members: tuple[StructField, ...] = ()
    # An array's element, or what a pointer points to. A pointer inside a pointee has none.
    element: "SourceType | None" = None
    is_const: bool = False
    is_character: bool = False
    # C's `char`, which stands for any byte, whatever its sign on the target.
    is_plain_char: bool = False
    exact_bits: int = 0  # of a _BitInt

    @property
    def bits(self) -> int:
        """How many bits hold the value of an integer of this type."""
        return self.exact_bits or 8 * self.size

    def scalars(self, offset: int = 0) -> Iterator[StructField]:
        """Yields the numbers, pointers and opaque parts inside it, each at its offset.

        Of an array, only the first and last elements are looked at.
        """
        if self.kind == "struct":
            for member in self.members:
                for scalar in member.type.scalars(offset + member.offset):
                    yield scalar._replace(name=scalar.name or member.name)
        elif self.kind == "array" and self.element:
            if self.size:
                for start in sorted({0, self.size - self.element.size}):
                    yield from self.element.scalars(offset + start)
        elif self.size:
            yield StructField("", offset, self)


VOID = SourceType("void", "void")


class SourceDeclaration(NamedTuple):
    """A function as its source declares it, and the first line of the IR that was made of that."""

    header: str
    result: SourceType
    parameters: tuple[SourceType, ...]


class SourceTypes:
    """Reads functions' source types from a printed module, or from an `extract` of one."""

    def __init__(self, module: str) -> None:
        self._nodes: dict[str, str] = dict(_NODE.findall(module))
        self._headers = {
            name_of(match[1]): (match[0], match[2]) for match in _HEADER.finditer(module)
        }
        self._types: dict[tuple[str, bool], SourceType] = {}

    def _fields(self, node: str | None) -> dict[str, str]:
        """Returns the `name: value` fields of a metadata node. An unknown node has none."""
        return dict(_FIELD.findall(self._nodes.get(node or "", "")))

    def _list_members(self, node: str | None) -> list[str]:
        """Returns the members of a list node, each as "!7" or "null"."""
        return _REFERENCE.findall(self._nodes.get(node or "", ""))

    def _signature(self, function: str) -> list[str]:
        """Returns the type nodes of a function's result and parameters. Line tables have none."""
        _, subprogram = self._headers.get(function, ("", ""))
        return self._list_members(self._fields(self._fields(subprogram).get("type")).get("types"))

    def declaration(self, function: str) -> SourceDeclaration | None:
        """Returns a function's declared types, or None if they are missing or make no sense."""
        if nodes := self._signature(function):
            # A last null stands for variable arguments.
            fixed = [node for node in nodes[1:] if node != "null"]
            # A saved trace may hold any text at all.
            with contextlib.suppress(RecursionError, ValueError, IndexError):
                parse_header(self._headers[function][0])
                result, *parameters = (self._type(node, True) for node in (nodes[0], *fixed))
                return SourceDeclaration(self._headers[function][0], result, tuple(parameters))
        return None

    def extract(self) -> str:
        """Returns the least text that gives the same declarations: no code, and no file names."""
        typed = [self._headers[name] for name in self._headers if self._signature(name)]
        subprograms = {subprogram for _, subprogram in typed}
        kept: dict[str, str] = {}
        waiting = sorted(subprograms)
        while waiting:
            node = waiting.pop()
            text = self._nodes.get(node, "")
            is_method = text.startswith("!DISubprogram(") and node not in subprograms
            if node in kept or not text or is_method:
                continue
            if text.startswith("!{"):
                waiting += self._list_members(node)
            else:
                fields = {
                    key: value for key, value in self._fields(node).items() if key in _FIELDS_READ
                }
                waiting += fields.values()
                listed = ", ".join(f"{key}: {value}" for key, value in fields.items())
                text = f"{text.partition('(')[0]}({listed})"
            kept[node] = f"{node} = {text}"
        return "\n".join([*(header for header, _ in typed), *kept.values()])

    def _type(self, node: str | None, follows_pointers: bool) -> SourceType:
        """Returns the type that a node describes, reading each node only once."""
        key = node or "", follows_pointers
        if key not in self._types:
            self._types[key] = self._read_type(*key)
        return self._types[key]

    def _read_type(self, node: str, follows_pointers: bool) -> SourceType:
        """Builds the type that a node describes. Pointees are read only if `follows_pointers`."""
        fields = self._fields(node)
        tag = fields.get("tag", "")
        name = unescaped(fields.get("name", '""'))
        size = _bits_to_bytes(fields.get("size"))
        if "types" in fields:
            return SourceType("function", "function")
        if not fields or name == "c_void":
            return VOID
        if "encoding" in fields:
            return _basic_type(name, fields["encoding"], size)
        if tag in _ALIASES:
            base = self._type(fields.get("baseType"), follows_pointers)
            if tag == "DW_TAG_const_type":
                name = base.name if base.kind == "pointer" else f"const {base.name}"
                return dataclasses.replace(base, name=name, is_const=True)
            is_char = base.is_plain_char and tag != "DW_TAG_enumeration_type"
            is_character = base.is_character or name in _WIDE_CHARACTERS
            return dataclasses.replace(
                base, name=name or base.name, is_character=is_character, is_plain_char=is_char
            )
        if tag in _POINTERS:
            if not follows_pointers:
                return SourceType(name or "pointer", "pointer", POINTER_BYTES)
            target = self._type(fields.get("baseType"), False)
            if _is_read_only_in_rust(name):
                target = dataclasses.replace(target, is_const=True)
            name = name or f"{target.name} {_POINTERS[tag]}"
            return SourceType(name, "pointer", POINTER_BYTES, element=target)
        if tag == "DW_TAG_array_type":
            element = self._type(fields.get("baseType"), follows_pointers)
            if not size or not element.size:
                # Its length is known only at run time.
                return SourceType(f"{element.name}[]", "array", element=element)
            name = f"{element.name}[{size // element.size}]"
            return SourceType(name, "array", size, element=element, is_const=element.is_const)
        name = name or "an unnamed type"
        if "DIFlagFwdDecl" in fields.get("flags", ""):
            return SourceType(name, "void")
        if tag in ("DW_TAG_structure_type", "DW_TAG_class_type"):
            members = tuple(self._members(fields.get("elements"), follows_pointers))
            return SourceType(name, "struct", size, members)
        return SourceType(name, "opaque", size)

    def _members(self, elements: str | None, follows_pointers: bool) -> Iterator[StructField]:
        """Yields a struct's fields and bases, leaving out the static and virtual ones."""
        for fields in map(self._fields, self._list_members(elements)):
            tag = fields.get("tag")
            flags = fields.get("flags", "")
            name = unescaped(fields.get("name", '""'))
            offset = _bits_to_bytes(fields.get("offset"))
            if tag == "DW_TAG_variant_part" or "DIFlagBitField" in flags:
                size = max(_bits_to_bytes(fields.get("size")), 1)
                yield StructField(name, offset, SourceType("bits", "opaque", size))
            elif tag in ("DW_TAG_member", "DW_TAG_inheritance") and not (
                "DIFlagStaticMember" in flags or "DIFlagVirtual" in flags
            ):
                yield StructField(
                    name, offset, self._type(fields.get("baseType"), follows_pointers)
                )


def _is_read_only_in_rust(name: str) -> bool:
    """Returns whether a Rust type of this name is a shared reference or a const pointer."""
    return name.startswith(("&", "*const ")) and not name.startswith("&mut ")


def _bits_to_bytes(bits: str | None) -> int:
    """Converts a field that counts bits to bytes. It gives 0 if the field is not a number."""
    return int(bits) // 8 if bits and bits.isdigit() else 0


def _basic_type(name: str, encoding: str, size: int) -> SourceType:
    """Returns the type for a DWARF base type. A complex number is a struct of two floats."""
    if not size:
        return SourceType(name, "void")
    if encoding == "DW_ATE_complex_float":
        part = SourceType(f"f{4 * size}", "float", size // 2)
        return SourceType(
            name, "struct", size, (StructField("re", 0, part), StructField("im", size // 2, part))
        )
    # NumPy has no bfloat, so an array of them can only be given as its bits.
    kind = "integer" if name == "__bf16" else _ENCODINGS.get(encoding, "opaque")
    is_character = encoding.endswith(("_char", "_UTF")) or name in (*_WIDE_CHARACTERS, "u8")
    is_plain_char = name == "char" and size == 1
    width = re.search(r"_BitInt\((\d+)\)", name)
    return SourceType(
        name,
        kind,
        size,
        is_character=is_character,
        is_plain_char=is_plain_char,
        exact_bits=int(width[1]) if width else 0,
    )
