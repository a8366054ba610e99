"""What `!tbaa`, `!alias.scope` and `!noalias` say.

Two accesses whose tags are apart never overlap, unless both only read. So a load may look past
a store that is apart from it. That is sound for the source, whose behaviour is otherwise undefined.
The target is held to claims that the source makes too: each access requires an uninterpreted
"the source makes this claim of this address", for its tag and for each tag that says less.
"""

import functools
from typing import NamedTuple

from passexplorer.ir.model.module import FunctionModel
from passexplorer.ir.model.parts import InstructionModel
from passexplorer.validation.semantics.control_flow import can_repeat
from passexplorer.validation.semantics.values import NotModelledError

_MOST_DEPTH = 200


class TbaaType(NamedTuple):
    """A node of the type graph. A scalar's one field is its parent, and a root has none."""

    name: str
    fields: tuple[tuple[int, int], ...]  # each field's offset, and the number of its type


class TbaaTag(NamedTuple):
    """The numbers of the outer type and of the accessed type, and the offset between them."""

    base: int
    offset: int
    access: int


class AliasTag(NamedTuple):
    """All that the metadata of one access says. A scope is its domain's name and its own."""

    tbaa: TbaaTag | None = None
    scopes: frozenset[tuple[str, str]] = frozenset()
    not_scopes: frozenset[tuple[str, str]] = frozenset()
    # The scopes that begin anew in each iteration of a loop.
    renewed: frozenset[tuple[str, str]] = frozenset()


class AliasTags:
    """The tags of two functions, numbered by their contents. Number 0 says nothing."""

    def __init__(self) -> None:
        self.tags = [AliasTag()]
        self._numbers = {AliasTag(): 0}
        self._types: list[TbaaType] = []
        self._type_numbers: dict[TbaaType, int] = {}
        # The tags that the target has. No other needs to be claimed.
        self.target_tbaa: set[TbaaTag] = set()
        self.are_apart = functools.cache(self._are_apart)
        self.claims = functools.cache(self._claims)

    def number(self, tag: AliasTag) -> int:
        """Returns the number of a tag."""
        if tag not in self._numbers:
            self._numbers[tag] = len(self.tags)
            self.tags.append(tag)
        return self._numbers[tag]

    def type_number(self, kind: TbaaType) -> int:
        """Returns the number of a type."""
        if kind not in self._type_numbers:
            self._type_numbers[kind] = len(self._types)
            self._types.append(kind)
        return self._type_numbers[kind]

    def _path(self, base: int, offset: int) -> list[tuple[int, int]]:
        """Returns each type and offset on the way from a type to the root."""
        path = [(base, offset)]
        while fields := [field for field in self._types[base].fields if field[0] <= offset]:
            start, base = fields[-1]
            offset -= start
            path.append((base, offset))
        return path

    def _tbaa_are_apart(self, first: TbaaTag, second: TbaaTag) -> bool:
        """Returns whether two accesses cannot overlap, by their types."""
        paths = [self._path(tag.base, tag.offset) for tag in (first, second)]
        if paths[0][-1][0] != paths[1][-1][0]:
            return False
        first_is_inside = (first.base, first.offset) in paths[1]
        return not first_is_inside and (second.base, second.offset) not in paths[0]

    def _are_apart(self, first_number: int, second_number: int) -> bool:
        """Returns whether the accesses with two tags cannot overlap."""
        first, second = self.tags[first_number], self.tags[second_number]
        if first.tbaa and second.tbaa and self._tbaa_are_apart(first.tbaa, second.tbaa):
            return True
        return _is_excluded(first, second) or _is_excluded(second, first)

    def _claims(self, number: int) -> tuple[int, ...]:
        """Returns the claims that an access with this tag makes, each as the number of a tag."""
        tag = self.tags[number]
        claims = []
        if tag.tbaa:
            path = self._path(tag.tbaa.base, tag.tbaa.offset)
            # The root's child is C's `char`, which may overlap anything.
            weaker = path[:-2] if self._is_char(path) else path
            for other in sorted({tag.tbaa, *self.target_tbaa}):
                if (other.base, other.offset) in weaker:
                    claims.append(AliasTag(other))
        for domain in sorted({domain for domain, _ in tag.scopes}):
            inside = frozenset(scope for scope in tag.scopes if scope[0] == domain)
            claims.append(AliasTag(scopes=inside))
        for scope in sorted(tag.not_scopes):
            outside = frozenset((scope,))
            claims.append(AliasTag(not_scopes=outside, renewed=outside & tag.renewed))
        return tuple(map(self.number, claims))

    def _is_char(self, path: list[tuple[int, int]]) -> bool:
        """Returns whether a path passes through the type from which all of C's descend."""
        return len(path) > 1 and self._types[path[-2][0]].name == '!"omnipotent char"'


def _is_excluded(inside: AliasTag, outside: AliasTag) -> bool:
    """Returns whether, in some domain, all of one access's scopes are excluded by the other."""
    excluded = outside.not_scopes - outside.renewed
    return any(
        all(scope in excluded for scope in inside.scopes if scope[0] == domain)
        for domain, _ in inside.scopes
    )


class TagReader:
    """Reads the tags of one function's instructions."""

    def __init__(self, function: FunctionModel, tags: AliasTags, repeated: set[str]) -> None:
        self._function = function
        self._module = function.module
        self._tags = tags
        self._types: dict[str, int] = {}
        self._names: dict[str, str] = {}
        self._tbaa_tag = functools.cache(self._read_tbaa_tag)
        # For each scope that begins anew in a loop, the labels of the blocks in which it does.
        self._renewing: dict[tuple[str, str], set[str]] = {}
        for label in (label for label in function.blocks if label in repeated):
            for instruction in function.blocks[label].instructions:
                if instruction.callee_name == "@llvm.experimental.noalias.scope.decl":
                    for scope in self._scopes(instruction.operands[0].text):
                        self._renewing.setdefault(scope, set()).add(label)
        self.renewed = frozenset(self._renewing)
        self._numbers: dict[InstructionModel, int] = {}
        # For a copy with `!tbaa.struct`: the offset, the size and the tag's number of each field.
        self.fields: dict[InstructionModel, list[tuple[int, int, int]]] = {}
        for instruction in function.instructions:
            if instruction.metadata:
                self._read(instruction)

    def number(self, instruction: InstructionModel) -> int:
        """Returns the number of an instruction's tag."""
        return self._numbers.get(instruction, 0)

    def tbaa_tags(self) -> set[TbaaTag]:
        """Returns all the type tags that the function has."""
        numbers = {*self._numbers.values()}
        numbers |= {field[2] for fields in self.fields.values() for field in fields}
        return {tbaa for number in numbers if (tbaa := self._tags.tags[number].tbaa)}

    def lasting_scopes(self) -> set[tuple[str, str]]:
        """Returns the renewed scopes in which an access can yet be repeated, by an inner loop."""
        lasting = set()
        for label, block in self._function.blocks.items():
            tags = [self._tags.tags[self.number(item)] for item in block.all_instructions]
            used = {scope for tag in tags for scope in tag.scopes | tag.not_scopes}
            for scope in used & self.renewed:
                if can_repeat(self._function, label, avoided=self._renewing[scope]):
                    lasting.add(scope)
        return lasting

    def _read(self, instruction: InstructionModel) -> None:
        """Reads one instruction's tags."""
        metadata = instruction.metadata
        tbaa = self._tbaa_tag(metadata["tbaa"]) if "tbaa" in metadata else None
        scopes = self._scopes(metadata.get("alias.scope", ""))
        not_scopes = self._scopes(metadata.get("noalias", ""))
        tag = AliasTag(tbaa, scopes, not_scopes, not_scopes & self.renewed)
        self._numbers[instruction] = self._tags.number(tag)
        items = self._module.node(metadata.get("tbaa.struct", ""))
        for offset, size, node in zip(items[::3], items[1::3], items[2::3], strict=True):
            if isinstance(node, str) and not isinstance(offset, str) and not isinstance(size, str):
                number = self._tags.number(AliasTag(self._tbaa_tag(node)))
                self.fields.setdefault(instruction, []).append((offset.number, size.number, number))

    def _read_tbaa_tag(self, name: str) -> TbaaTag:
        """Reads the node of a `!tbaa`."""
        items = self._module.node(name)
        numbers = [item.number for item in items[2:] if not isinstance(item, str)]
        if len(items) < 3 or not numbers or any(numbers[1:]):
            raise NotModelledError(
                "A `!tbaa` tag that is constant, or has a size, is not modelled."
            )
        return TbaaTag(self._type(str(items[0])), numbers[0], self._type(str(items[1])))

    def _type(self, name: str, depth: int = 0) -> int:
        """Reads a node of the type graph, and returns its number."""
        if name not in self._types:
            if depth > _MOST_DEPTH:
                raise NotModelledError("The types of `!tbaa` are too deeply nested.")
            items = self._module.node(name)
            offsets = [item.number for item in items[2::2] if not isinstance(item, str)] or [0]
            members = [self._type(str(item), depth + 1) for item in items[1::2]]
            kind = TbaaType(
                str(items[0]) if items else "", tuple(zip(offsets, members, strict=False))
            )
            self._types[name] = self._tags.type_number(kind)
        return self._types[name]

    def _scopes(self, list_name: str) -> frozenset[tuple[str, str]]:
        """Reads a list of scopes."""
        nodes = [str(item) for item in self._module.node(list_name)]
        return frozenset(
            (self._name(str(self._module.node(node)[1])), self._name(node)) for node in nodes
        )

    def _name(self, node: str) -> str:
        """Names a scope or a domain by its label and its rank, since nodes are renumbered."""
        if node not in self._names:
            texts = [item for item in self._module.node(node) if isinstance(item, str)]
            label = "".join(text for text in texts if text.startswith('!"'))
            rank = sum(name.rpartition("#")[0] == label for name in self._names.values())
            self._names[node] = f"{label}#{rank}"
        return self._names[node]
