"""Gives types, constants and attributes the same spelling, whichever LLVM has printed them."""

import re
from collections.abc import Callable, Mapping

from passexplorer.ir.model.layout import DataLayout, TypeModel
from passexplorer.ir.names import NAME, STRING
from passexplorer.ir.syntax import ItemReader, Operand

_TOKEN = re.compile(rf"[%@]{NAME}|c?{STRING}|[-+\w.$]+|\s+|.")
_OPENING = {")": "(", "]": "[", "}": "{", ">": "<"}
_NAMED_TYPE = re.compile(rf"{STRING}|@{NAME}|(%{NAME})")
_SPLAT = re.compile(r"<(\w+ [-+\w.]+)(?:, \1)*>")
_CONSTANT_ADDRESS = re.compile(
    rf"{STRING}|\b(?:(bitcast) |(getelementptr)(?: [a-z]+| inrange\([^)]*\))* )\("
)
_GLOBAL_WITH_OFFSET = re.compile(rf"(@{NAME})(?:\+(-?\d+))?")
_INTEGER = re.compile(r"-?\d+")
# What older LLVMs write for an attribute, and what newer ones do. "" means that they write nothing.
_NEWER_ATTRIBUTES = {"nocapture": "captures(none)", '"frame-pointer"="none"': ""}
_OLD_MEMORY_ACCESS = {"readnone": "none", "readonly": "read", "writeonly": "write"}
_OLD_MEMORY_PLACES = {
    "argmemonly": ("argmem",),
    "inaccessiblememonly": ("inaccessiblemem",),
    "inaccessiblemem_or_argmemonly": ("argmem", "inaccessiblemem"),
}


def _pop_group(tokens: list[str]) -> str:
    """Remove the last token, or the whole group that it closes, and return what was removed."""
    removed = [tokens.pop()]
    depth = int(removed[0] in _OPENING)
    while depth and tokens:
        removed.append(tokens.pop())
        depth += (removed[-1] in _OPENING) - (removed[-1] in _OPENING.values())
    return "".join(reversed(removed))


def _pop_type(tokens: list[str]) -> None:
    """Remove the type with which some tokens end. A function's type has its result first."""
    while tokens and _pop_group(tokens).startswith("("):
        if tokens and not tokens.pop().isspace():
            # The parentheses were those of `addrspace`, and the pointer is yet to be removed.
            del tokens[-1:]


def with_opaque_pointers(text: str) -> str:
    """Return some IR in which each typed pointer, such as `i8*`, is written `ptr`."""
    if "*" not in text:
        return text
    tokens: list[str] = []
    for token in _TOKEN.findall(text):
        if token != "*":
            tokens.append(token)
            continue
        address_space = []
        if tokens[-4:-2] == ["addrspace", "("]:
            address_space = tokens[-5:]
            del tokens[-5:]
        _pop_type(tokens)
        tokens += ["ptr", *address_space]
    return "".join(tokens)


def with_splats(text: str) -> str:
    """Return some IR in which each vector of equal constants is written `splat (...)`."""
    return _SPLAT.sub(r"splat (\1)", text) if "<" in text else text


def split_offset(constant: str) -> tuple[str, int]:
    """Split an address such as "@table+8" in two. Any other operand has the offset 0."""
    base, plus, offset = constant.rpartition("+")
    if plus and constant.startswith("@") and _INTEGER.fullmatch(offset):
        return base, int(offset)
    return constant, 0


def with_offset(base: str, offset: int) -> str:
    """Return the spelling of a global's address plus some bytes."""
    return f"{base}+{offset}" if offset else base


def value_attributes(words: list[str]) -> set[str]:
    """Return the attributes of an argument or a result, as the newest LLVM spells them."""
    return {_NEWER_ATTRIBUTES.get(word, word) for word in words if word[0] != "#"} - {""}


def function_attributes(words: list[str]) -> set[str]:
    """Return the attributes of a function or a call, as the newest LLVM spells them."""
    attributes = value_attributes(words)
    accesses = [_OLD_MEMORY_ACCESS[word] for word in words if word in _OLD_MEMORY_ACCESS]
    places = [place for word in words for place in _OLD_MEMORY_PLACES.get(word, ())]
    if accesses or places:
        access = accesses[0] if accesses else "readwrite"
        effects = ", ".join(f"{place}: {access}" for place in places) or access
        attributes -= {*_OLD_MEMORY_ACCESS, *_OLD_MEMORY_PLACES}
        attributes.add(f"memory({effects})")
    return attributes


class ModuleSpelling:
    """Spells the types and the constants of one module.

    `spell_global` gives what stands for a global such as "@f", and `spell_node` for a metadata
    node's number. `unshared_flags` are the flags, as in "zext nneg", that the other LLVM may lack.
    """

    def __init__(
        self,
        data_layout: str,
        struct_bodies: Mapping[str, str],
        spell_global: Callable[[str], str],
        spell_node: Callable[[int], str],
        unshared_flags: frozenset[str],
    ) -> None:
        bodies = {name: with_opaque_pointers(body) for name, body in struct_bodies.items()}
        self._layout = DataLayout(data_layout, bodies)
        self.spell_global = spell_global
        self.spell_node = spell_node
        self.unshared_flags = unshared_flags
        # The named types whose layout was needed, and is not in the recording.
        self.unknown_types: set[str] = set()

    def sized_type(self, text: str) -> TypeModel | None:
        """Return a type with its size and its offsets, or None if those are not known."""
        try:
            model = self._layout.type(text)
        except (ValueError, IndexError, ZeroDivisionError, RecursionError):
            return None
        if model.kind == "other" and text.startswith("%") and text not in self._layout.bodies:
            self.unknown_types.add(text)
        return None if model.kind == "other" else model

    def with_types_spelled_out(self, text: str) -> str:
        """Return some IR in which each named struct is replaced by its members."""

        def spell_out(match: re.Match[str]) -> str:
            model = self.sized_type(match[1]) if match[1] in self._layout.bodies else None
            return model.text if model else match[0]

        return _NAMED_TYPE.sub(spell_out, text) if "%" in text else text

    def offsets_of(self, element: str, indices: list[Operand]) -> tuple[int, list[int]] | None:
        """Return the bytes that a getelementptr's constant indices add, and each other's scale.

        It returns None if the types are not known, or if it computes a vector of addresses.
        """
        if all(index.text == "0" for index in indices):
            return 0, []
        model = self.sized_type(element)
        offset = 0
        scales = []
        for position, index in enumerate(indices):
            is_constant = bool(_INTEGER.fullmatch(index.text))
            if model is None or index.type.startswith("<"):
                return None
            if position and model.kind == "struct":
                if not (is_constant and 0 <= int(index.text) < len(model.members)):
                    return None
                model, member_offset = model.member(int(index.text))
                offset += member_offset
                continue
            if position:
                if not model.members:
                    return None
                model = model.members[0]
            if is_constant:
                offset += int(index.text) * model.size
            elif index.text.startswith("%"):
                scales.append(model.size)
            else:
                return None
        return offset, scales

    def _constant_address(self, opcode: str, inside: str) -> str | None:
        """Return a constant cast or getelementptr of a global as "@name+offset", if it is one."""
        reader = ItemReader(self.with_constant_addresses(inside).replace("inrange ", ""))
        element = ""
        if opcode == "getelementptr":
            element = reader.type()
            reader.skip(",")
        base_type = reader.type()
        base = _GLOBAL_WITH_OFFSET.match(reader.text, reader.items[reader.at].start)
        if not (base and base_type.startswith("ptr")):
            return None
        offset = int(base[2] or 0)
        if element:
            indices = ItemReader(reader.text[base.end() :].removeprefix(",")).operands()
            offsets = self.offsets_of(element, indices)
            if offsets is None:
                return None
            offset += offsets[0]
        return with_offset(base[1], offset)

    def with_constant_addresses(self, text: str) -> str:
        """Return IR with opaque pointers in which each address in a global is "@name+offset"."""
        position = 0
        while match := _CONSTANT_ADDRESS.search(text, position):
            position = match.end()
            opcode = match[1] or match[2]
            if not opcode:
                continue
            items = ItemReader(text[position - 1 :]).items
            if not (items and items[0].inside):
                continue
            end = position - 1 + items[0].end
            if address := self._constant_address(opcode, text[position : end - 1]):
                text = text[: match.start()] + address + text[end:]
                position = match.start() + len(address)
        return text

    def constant_text(self, text: str) -> str:
        """Return a constant, or a variable's definition, in the one spelling."""
        text = self.with_constant_addresses(with_opaque_pointers(text))
        return with_splats(self.with_types_spelled_out(text))
