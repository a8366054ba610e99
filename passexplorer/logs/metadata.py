"""Gives metadata nodes lasting numbers, by what they hold. LLVM numbers them anew in each dump."""

import functools
import itertools
from collections import Counter
from collections.abc import Hashable, Iterable

from passexplorer.ir import masks

# These may lie on a cycle, and their own fields and their file tell them apart.
_NAMED = ("!DISubprogram(", "!DICompileUnit(", "!DICompositeType(", "!DIGlobalVariable(")
# These are told apart by nothing but being distinct.
_UNIQUE = ("distinct !{", "distinct !DIAssignID(", "distinct !DILocation(")
_DEEPEST = 100


@functools.lru_cache(2**10)
def _parts_of(node: str) -> tuple[str, list[str], list[str]]:
    """Its mask, its operands, and those of them that tell it from other nodes."""
    mask, operands = masks.masked(node, is_machine_code=True)
    if not mask.removeprefix("distinct ").startswith(_NAMED):
        return mask, operands, operands
    front, file, _ = mask.partition(f" file: {masks.HOLE}")
    return mask, operands, [operands[front.count(masks.HOLE)]] if file else []


class Metadata:
    """All the nodes of a log."""

    def __init__(self) -> None:
        self.definitions: list[tuple[int, str]] = []
        self.numbers: dict[Hashable, str] = {}
        self._counter = itertools.count()

    def fresh(self, sigil: str) -> str:
        """A token that nothing else has."""
        return f"{sigil}{next(self._counter)}"


class Definitions:
    """The metadata nodes and attribute groups of one dump of a whole module."""

    def __init__(self, metadata: Metadata, nodes: str, groups: list[str]) -> None:
        self.nodes, self.groups = nodes, groups
        self._metadata = metadata
        self._lines: list[str] = []
        self._known: dict[str, str] = {}
        self._owner = ""
        self._seen = Counter[Hashable]()
        self._undefined: list[tuple[str, str, list[str]]] = []

    def resolve(self, tokens: Iterable[str], owner: str) -> dict[str, str]:
        """What to write for each token of metadata or attributes that one global has."""
        self._known, self._owner, self._seen = {}, owner, Counter()
        found = {
            token: self._node(token, 0) if token[0] == "!" else self._group(token)
            for token in dict.fromkeys(tokens)
            if token[0] != "%"
        }
        while self._undefined:
            own, mask, operands = self._undefined.pop()
            text = masks.filled(mask, [self._node(each, 0) for each in operands])
            self._metadata.definitions.append((int(own[1:]), f"{own} = {text}"))
        return found

    def _group(self, token: str) -> str:
        number = int(token[1:])
        if number >= len(self.groups):
            return token
        attributes = self.groups[number].partition("{")[2].rpartition("}")[0].strip()
        if token.startswith(masks.QUOTED_ATTRIBUTES) and token != masks.QUOTED_ATTRIBUTES:
            return "".join(attributes.partition('"')[1:])
        return attributes

    def _node(self, token: str, depth: int) -> str:
        if (known := self._known.get(token)) is not None:
            return known
        metadata = self._metadata
        self._lines = self._lines or self.nodes.split("\n")
        position = int(token[1:]) + 1
        line = self._lines[position] if position < len(self._lines) else ""
        own, _, text = line.partition(" = ")
        if own != token:
            return self._known.setdefault(token, metadata.fresh("!"))
        # What a node finds if it leads back to itself.
        self._known[token] = ""
        mask, operands, telling = _parts_of(text)
        telling = telling if depth <= _DEEPEST else []
        key: Hashable = (mask, *[self._node(each, depth + 1) for each in telling])
        if mask.startswith(_UNIQUE) or depth > _DEEPEST:
            self._seen[key] += 1
            key = key, self._owner, self._seen[key]
        if (lasting := metadata.numbers.get(key)) is None:
            lasting = metadata.numbers[key] = metadata.fresh("!")
            self._undefined.append((lasting, mask, operands))
        self._known[token] = lasting
        return lasting
