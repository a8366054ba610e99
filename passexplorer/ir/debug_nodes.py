"""Reads the metadata nodes that describe a source's variables and their scopes."""

import functools
import re
from collections.abc import Callable
from typing import NamedTuple

from passexplorer.ir.debug_records import ALL_BYTES, MOST_BYTES, bytes_of_bits
from passexplorer.ir.locations import File, fields_in, file_of, number_in
from passexplorer.ir.names import unescaped

_KIND = re.compile(r"!\d+ = (?:distinct )?!(\w*)")
_MEMBER = re.compile(r"!(\d{1,9})")
_ATTACHED = re.compile(r"(?:!dbg|debug-location) !(\d{1,9})")
_SAME_LAYOUT = ("typedef", "const_type", "volatile_type", "atomic_type", "member", "inheritance")
# Types are not nested more deeply than this, except in a damaged trace.
_DEEPEST_TYPE = 40


class UndefinedNodeError(Exception):
    """The recording does not have the definition of a node that its code refers to."""


class VariableDeclaration(NamedTuple):
    """What a DILocalVariable says. `scope` and `subprogram` are the numbers of nodes."""

    name: str
    line: int
    file: File
    scope: int
    subprogram: int
    is_parameter: bool


class ScopedLocation(NamedTuple):
    """What a DILocation says. `scope` and `inlined_at` are the numbers of nodes."""

    line: int
    column: int
    scope: int
    inlined_at: int | None


def attached_node(text: str) -> int | None:
    """The number of the node after `!dbg` or `debug-location` in an instruction or a header."""
    attached = _ATTACHED.search(text, text.rfind('"') + 1)
    return int(attached[1]) if attached else None


class DebugNodes:
    """The debug information of a module, given the definition of each node by its number.

    Its methods raise `UndefinedNodeError` for a node that is missing or of the wrong kind.
    """

    def __init__(self, definition_of: Callable[[int], str | None]) -> None:
        self._definition_of = definition_of
        self._node = functools.cache(self._read_node)
        self.location = functools.cache(self._read_location)
        self.declaration = functools.cache(self._read_declaration)
        self.scopes_around = functools.cache(self._read_scopes_around)
        self.file_of = functools.cache(self._read_file_of)
        self.retained_variables = functools.cache(self._read_retained_variables)
        self._bytes_of_type = functools.cache(self._read_bytes_of_type)
        self.bytes_with_data = functools.cache(self._read_bytes_with_data)

    def _read_node(self, node: int) -> tuple[str, dict[str, str]]:
        """A node's kind, such as "DILocation", and its fields."""
        definition = self._definition_of(node)
        kind = _KIND.match(definition or "")
        if not (definition and kind):
            raise UndefinedNodeError(node)
        return kind[1], fields_in(definition)

    def _fields(self, node: int, *kinds: str) -> dict[str, str]:
        """The fields of a node that must be of one of some kinds."""
        kind, fields = self._node(node)
        if kind not in kinds:
            raise UndefinedNodeError(node)
        return fields

    def _members(self, list_node: str | None) -> list[int]:
        """The nodes in a list, given the field that names the list."""
        definition = self._definition_of(number_in(list_node)) if list_node else None
        return [int(node) for node in _MEMBER.findall((definition or "").partition(" = ")[2])]

    def _read_location(self, node: int) -> ScopedLocation:
        """Read a DILocation."""
        fields = self._fields(node, "DILocation")
        line, column, scope = (number_in(fields.get(key)) for key in ("line", "column", "scope"))
        inlined_at = number_in(fields["inlinedAt"]) if "inlinedAt" in fields else None
        return ScopedLocation(line, column, scope, inlined_at)

    def _read_scopes_around(self, scope: int) -> tuple[int, ...]:
        """A scope and those that it is in, from the inside out. The last is its DISubprogram."""
        scopes = [scope]
        while self._node(scopes[-1])[0] != "DISubprogram":
            fields = self._fields(scopes[-1], "DILexicalBlock", "DILexicalBlockFile")
            outer = number_in(fields.get("scope"))
            if outer in scopes:
                raise UndefinedNodeError(outer)
            scopes.append(outer)
        return tuple(scopes)

    def _read_file_of(self, node: int) -> File:
        """The file that a scope or a variable is in."""
        file_node = self._node(node)[1].get("file", "")
        if not file_node.isdigit():
            return File("")
        return file_of(self._fields(number_in(file_node), "DIFile"))[1]

    def name_of(self, node: int) -> str:
        """The name of a function or a variable, as the source has it."""
        return unescaped(self._node(node)[1].get("name", '""'))

    def _read_declaration(self, node: int) -> VariableDeclaration:
        """Read a DILocalVariable."""
        fields = self._fields(node, "DILocalVariable")
        scope = number_in(fields.get("scope"))
        return VariableDeclaration(
            self.name_of(node),
            number_in(fields.get("line")),
            self.file_of(node),
            scope,
            self.scopes_around(scope)[-1],
            "arg" in fields,
        )

    def _read_retained_variables(self, subprogram: int) -> list[int]:
        """The variables that an optimised function lists, whether or not any record names them."""
        retained = self._members(self._fields(subprogram, "DISubprogram").get("retainedNodes"))
        return [node for node in retained if self._node(node)[0] == "DILocalVariable"]

    def has_variables(self, subprogram: int) -> bool:
        """Whether a function was compiled with full debug information, and not only line tables."""
        unit = number_in(self._fields(subprogram, "DISubprogram").get("unit"))
        return self._fields(unit, "DICompileUnit").get("emissionKind") == "FullDebug"

    def _read_bytes_with_data(self, variable: int) -> int:
        """The mask of a variable's bytes, without its padding."""
        return self._bytes_of_type(self._node(variable)[1].get("type", ""), _DEEPEST_TYPE)

    def _read_bytes_of_type(self, type_node: str, depth_left: int) -> int:
        """The mask of the bytes of a type or a member that are not padding, from its own start."""
        if not type_node.isdigit() or depth_left == 0:
            return ALL_BYTES
        fields = self._node(number_in(type_node))[1]
        tag = fields.get("tag", "").removeprefix("DW_TAG_")
        size = number_in(fields.get("size"))
        if tag in _SAME_LAYOUT and "DIFlagBitField" not in fields.get("flags", ""):
            return self._bytes_of_type(fields.get("baseType", ""), depth_left - 1)
        if tag not in ("structure_type", "class_type", "union_type", "variant_part"):
            return bytes_of_bits(0, size) if size else ALL_BYTES
        if "DIFlagFwdDecl" in fields.get("flags", ""):
            return ALL_BYTES
        members = self._members(fields.get("elements"))
        if "discriminator" in fields:
            members.append(number_in(fields["discriminator"]))
        mask = 0
        for member in members:
            kind, member_fields = self._node(member)
            is_static = "DIFlagStaticMember" in member_fields.get("flags", "")
            if kind in ("DIDerivedType", "DICompositeType") and not is_static:
                offset = min(number_in(member_fields.get("offset")) // 8, MOST_BYTES - 1)
                mask |= self._bytes_of_type(str(member), depth_left - 1) << offset
        return mask & bytes_of_bits(0, size) if size else mask
