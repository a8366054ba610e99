"""The diff of two functions whose nodes have been paired. It marks only what really differs."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from passexplorer.diffs.parting.pairing import SIDES, CodePairing, Mismatch
from passexplorer.diffs.parting.readers import SUFFIXES
from passexplorer.diffs.sections import Row
from passexplorer.ir.canonical.form import HEADER_KEY, CanonicalFunction, CanonicalNode, NodeKey
from passexplorer.ir.listing import ListingLine, visible_text
from passexplorer.ir.names import NAME, STRING

_IR_NAME = re.compile(rf"(%{NAME})|^({NAME})(?=:)|@?{STRING}")
_MACHINE_NAME = re.compile(r"(%(?:bb\.|stack\.|const\.|jump-table\.)?\d+)|^(bb\.\d+)")
_LISTED_IN_HEADER = re.compile(r" *(fi|cp)#(-?\d+):| *(%jump-table\.\d+):")
_ATTACHMENT_KIND = re.compile(r", (![-\w.]+) !")
_NOT_ANNOTATIONS = frozenset(("!dbg", "!DIAssignID", "!srcloc"))
_MOVES = (Mismatch.ORDER, Mismatch.SCHEDULE)
# Marks a name that only the first function has, if the second uses it for something else.
_OLD = ".old"


def _keys_of_lines(function: CanonicalFunction, keys: Collection[NodeKey]) -> set[NodeKey]:
    """Return the keys of the lines that show some nodes, with the addresses folded into those."""
    shown = set(keys)
    floating = {key for key in keys if isinstance(key, str) and key.startswith("%")}
    names = [name for key in keys for name in function.nodes[key].defines]
    if floating:
        names += [name for name, line in function.folded.items() if line.stand_in in floating]
    for name in names:
        while (line := function.folded.get(name)) is not None:
            shown.add(line.instruction.id)
            name = line.base
            base = function.folded.get(name)
            # An address that is a node in its own right has its own verdict.
            if not base or base.instruction.id in shown or base.stand_in in function.definers:
                break
    if any(isinstance(key, str) and key.startswith("argument") for key in keys):
        shown.add(HEADER_KEY)
    return shown


def _key_of_line(line: ListingLine, *, is_machine_code: bool) -> NodeKey | None:
    """Return the key of the node that a line would show; None if it shows none."""
    if line.instruction:
        return line.instruction.id
    if line.block:
        return None if line.text.startswith("  liveins:") else line.block.id
    if not is_machine_code:
        return HEADER_KEY if line.text.startswith("define") else None
    if listed := _LISTED_IN_HEADER.match(line.text):
        return listed[3] or f"%{'stack' if listed[1] == 'fi' else 'const'}.{listed[2]}"
    return None


def lines_of_nodes(function: CanonicalFunction, keys: Collection[NodeKey]) -> list[str]:
    """Return the text of some of a function's nodes, in its order."""
    shown = _keys_of_lines(function, keys)
    texts = []
    if any(isinstance(key, str) for key in shown):
        for text in visible_text(function.listing.header).split("\n"):
            if _key_of_line(ListingLine(text), is_machine_code=function.is_machine_code) in shown:
                texts.append(text.strip())
    names = {function.nodes[key].block for key in keys}
    has_loose_lines = "" in names or len(shown) > len(keys)
    if has_loose_lines:
        blocks = function.listing.blocks
    else:
        ids = {function.definers[name].key for name in names}
        blocks = [block for block in function.listing.blocks if block.id in ids]
    for block in blocks:
        if block.id in shown:
            texts.append(f"{block.name}:")
        texts += [
            " ".join(visible_text(instruction.text).split())
            for instruction in block.instructions
            if instruction.id in shown
        ]
    return texts


def _annotations_of(node: CanonicalNode) -> frozenset[str]:
    """Return a node's annotations, with the kinds of its metadata."""
    kinds = _ATTACHMENT_KIND.findall(node.instruction.text) if node.instruction else ()
    return node.shape.annotations.union(kinds) - _NOT_ANNOTATIONS


def _pairs_of_nodes(pairing: CodePairing) -> Iterator[tuple[CanonicalNode, CanonicalNode]]:
    a, b = pairing.functions
    for key_a, key_b in pairing.partners.keys[0].items():
        yield a.nodes[key_a], b.nodes[key_b]


def unshared_annotations(pairing: CodePairing) -> tuple[Counter[str], Counter[str]]:
    """Count, for each side, the annotations that its nodes have and their partners lack.

    Partners that do different work are left out, since a diff shows both of their lines in full.
    """
    counts = Counter[str](), Counter[str]()
    for old, new in _pairs_of_nodes(pairing):
        if pairing.partners.have_same_work(old, new):
            of_old, of_new = _annotations_of(old), _annotations_of(new)
            counts[0].update(sorted(of_old - of_new))
            counts[1].update(sorted(of_new - of_old))
    return counts


class _Renaming:
    """Rewrites the first function's lines with the second's names for the same things."""

    def __init__(self, pairing: CodePairing) -> None:
        a, b = pairing.functions
        self._pattern = _MACHINE_NAME if a.is_machine_code else _IR_NAME
        self._local = a.definers.keys() | a.folded.keys()
        self._folded = a.folded
        self._partners = pairing.partners.names
        self._names: dict[str, str] = {}
        self._taken = b.definers.keys() | b.folded.keys()
        self._line_for = {line.stand_in: name for name, line in reversed(b.folded.items())}
        self._definers = b.definers

    def _new_name(self, spelling: str) -> str:
        name = spelling + SUFFIXES[0]
        if name not in self._local:
            return spelling
        stand_in = self._folded[name].stand_in if name in self._folded else name
        if new_name := self._partners.get(stand_in):
            is_constant_offset = self._definers[new_name].key == new_name
            return self._line_for.get(new_name, new_name) if is_constant_offset else new_name
        if stand_in != name and stand_in in self._local:
            # The line of a cast is not shown, so what it casts is named in its place.
            return self._new_name(stand_in.removesuffix(SUFFIXES[0]))
        if name not in self._names:
            while spelling in self._taken:
                spelling = f'{spelling[:-1]}{_OLD}"' if spelling.endswith('"') else spelling + _OLD
            self._taken.add(spelling)
            self._names[name] = spelling
        return self._names[name]

    def rewrite(self, line: str) -> str:
        """Return a line of the first function in the second's names."""

        def replace(match: re.Match[str]) -> str:
            if match[2]:
                return self._new_name(f"%{match[2]}")[1:]
            return self._new_name(match[1]) if match[1] else match[0]

        return self._pattern.sub(replace, line)


def _marked_keys(pairing: CodePairing, *, marks_annotations: bool) -> list[set[NodeKey]]:
    """Return, for each side, the keys of the lines to mark."""
    keys = [set(mismatches) for mismatches in pairing.mismatches]
    if marks_annotations:
        for old, new in _pairs_of_nodes(pairing):
            if old.shape.annotations != new.shape.annotations:
                keys[0].add(old.key)
                keys[1].add(new.key)
    return [_keys_of_lines(pairing.functions[side], keys[side]) for side in SIDES]


def _places_of_removed_lines(
    pairing: CodePairing,
    lines: tuple[list[ListingLine], list[ListingLine]],
    keys: list[list[NodeKey | None]],
    marked: set[NodeKey],
) -> dict[int, list[int]]:
    """Return the indices of the first function's marked lines, by the line that they go before."""
    first_line: dict[NodeKey | None, int] = {}
    after_line: dict[NodeKey | None, int] = {}
    after_block: dict[int, int] = {}
    for index, (line, key) in enumerate(zip(lines[1], keys[1], strict=True)):
        if line.block:
            first_line.setdefault(line.block.id, index)
            after_line.setdefault(line.block.id, index)
            if not line.instruction:
                after_line[line.block.id] = index + 1
            after_block[line.block.id] = index + 1
        if key is not None:
            first_line.setdefault(key, index)
            after_line[key] = index + 1
    partners = pairing.partners.keys[0]
    removed = defaultdict(list)
    position = 0
    block = other_block = None
    for index, (line, key) in enumerate(zip(lines[0], keys[0], strict=True)):
        if line.block and line.block is not block:
            if isinstance(other_block, int):
                position = after_block.get(other_block, position)
            block, other_block = line.block, partners.get(line.block.id)
            position = after_line.get(other_block, position) if other_block else position
        partner = partners.get(key, key if key == HEADER_KEY else None) if key else None
        is_beside = partner in first_line
        if is_beside and line.block:
            partners_block = lines[1][first_line[partner]].block
            is_beside = partners_block is not None and partners_block.id == other_block
        if key in marked:
            is_in_order = is_beside and (not line.instruction or first_line[partner] >= position)
            if is_in_order and pairing.mismatches[0].get(key) not in _MOVES:
                position = first_line[partner]
            removed[position].append(index)
        elif is_beside:
            position = max(position, after_line[partner])
    return removed


def _numbered(tagged: list[tuple[str, ListingLine]]) -> Iterator[Row]:
    """Yield the row of each line, given its tag."""
    old_number = new_number = 0
    for tag, line in tagged:
        old_number += tag != "+"
        new_number += tag != "-"
        yield Row(tag, line, old_number, new_number)


def rows_of_pairing(pairing: CodePairing, *, marks_annotations: bool) -> list[Row]:
    """Return all of the second function's lines, and those of the first that differ, as a diff.

    The first function's lines get the second's names, and are linked to no instruction.
    """
    a, b = pairing.functions
    lines = a.listing.lines(metadata=False), b.listing.lines(metadata=False)
    if not (a.blocks and b.blocks) or a.is_machine_code != b.is_machine_code:
        olds = [Row("-", ListingLine(line.text), n, 0) for n, line in enumerate(lines[0], 1)]
        return olds + [Row("+", line, 0, n) for n, line in enumerate(lines[1], 1)]
    keys = [
        [_key_of_line(line, is_machine_code=function.is_machine_code) for line in side]
        for function, side in zip((a, b), lines, strict=True)
    ]
    marked = _marked_keys(pairing, marks_annotations=marks_annotations)
    removed = _places_of_removed_lines(pairing, lines, keys, marked[0])
    renaming = _Renaming(pairing)
    new_blocks = {block.id: block for block in b.listing.blocks}
    tagged: list[tuple[str, ListingLine]] = []
    # Added lines wait for the next unchanged one, so that removed lines come before them.
    added: list[tuple[str, ListingLine]] = []
    for index, line in enumerate([*lines[1], None]):
        for old_index in removed.get(index, ()):
            text, block, _ = lines[0][old_index]
            partner = pairing.partners.keys[0].get(block.id) if block else None
            if block and partner is None and not lines[0][old_index - 1].text:
                # A block that only the first function has follows all of the block before it.
                tagged += added
                added = []
            shown_block = new_blocks.get(partner) if isinstance(partner, int) else None
            tagged.append(("-", ListingLine(renaming.rewrite(text), shown_block)))
        if line and keys[1][index] in marked[1]:
            added.append(("+", line))
        else:
            tagged += [*added, (" ", line)] if line else added
            added = []
    return list(_numbered(tagged))
