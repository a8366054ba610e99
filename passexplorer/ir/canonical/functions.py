"""Puts the versions of a function's IR into canonical form. What they share is read only once."""

import re
from typing import NamedTuple

from passexplorer.ir.canonical import spelling
from passexplorer.ir.canonical.form import (
    BLOCK_SHAPE,
    ENTRY_SHAPE,
    HEADER_KEY,
    CanonicalBlock,
    CanonicalFunction,
    CanonicalNode,
    FoldedLine,
    NodeShape,
)
from passexplorer.ir.canonical.instructions import (
    ADDRESS,
    SLOT,
    InstructionPattern,
    keywords,
    pattern_of,
    split_attributes,
)
from passexplorer.ir.canonical.spelling import ModuleSpelling
from passexplorer.ir.listing import BlockText, InstructionText, Listing, visible_text
from passexplorer.ir.names import NAME, spelling_of
from passexplorer.ir.syntax import ItemReader

# A name after one of these is a type's, and not a value's.
_BEFORE_A_TYPE = (
    *("alloca ", "load ", "volatile ", "atomic ", "getelementptr ", "inbounds ", "nuw ", "nusw "),
    *(" phi ", " to ", " x ", "{ ", "landingpad ", "("),
)
_NOT_AFTER_THOSE = "".join(f"(?<!{re.escape(text)}%)" for text in _BEFORE_A_TYPE)
# Clang starts the names of types like this. In C, a variable may also be named `class`.
_NAME_OF_A_TYPE = r"(?:struct|union)\.|class\.(?!addr\b|\d)"
_ORDERING = r"(?:unordered|monotonic|acquire|release|acq_rel|seq_cst|syncscope)\b"
# A local value, a block, or a global that is no intrinsic. A string or a type is passed over.
VALUE = re.compile(
    rf'(%{_NOT_AFTER_THOSE}(?!{_NAME_OF_A_TYPE})(?:"[^"]*"|[-\w.$]++)'
    rf"(?=[],)(\n]|$| (?:[][]|to |unwind |{_ORDERING}))"
    rf"|@(?!llvm\.){NAME}(?:\+-?\d+)?)"
)
_STRING_OR_VALUE = re.compile(rf'(?<![%@])"[^"]*"|{VALUE.pattern}|[%@]"[^"]*"')
_DEFINITION = re.compile(rf" *(?:(%{NAME}) = )?")
_ATTACHMENTS = re.compile(r", ![-\w.$\\]+ !(?:\d+|DI\w+\(.*\))(?=, !|\s*$)")
_ONLY_METADATA = re.compile(r"call void @llvm\.(?:dbg\.|experimental\.noalias\.scope\.decl)")
_CONSTANT_EXPRESSION = re.compile(r"(?:bitcast|getelementptr|inbounds|nuw|nusw) (?:inrange)?\(")


def _split_at_values(text: str) -> tuple[str, list[str]]:
    """Return an instruction with `SLOT` in the place of each value, and those values."""
    if '"' not in text:
        pieces = VALUE.split(text)
        return SLOT.join(pieces[::2]), pieces[1::2]
    values = [value for value in _STRING_OR_VALUE.findall(text) if value]
    return _STRING_OR_VALUE.sub(lambda match: SLOT if match[1] else match[0], text), values


class _Statement(NamedTuple):
    """An instruction as it reads on its own, before casts and addresses are folded."""

    instruction: InstructionText
    pattern: InstructionPattern
    defines: tuple[str, ...]
    uses: tuple[str, ...]


class _Address(NamedTuple):
    """A pointer as a sum: a base, some bytes, and in `terms` each index after its scale."""

    base: str
    offset: int
    terms: tuple[str, ...] = ()
    # The flags and annotations that all of its instructions have; None if it took none.
    flags: frozenset[str] | None = None
    annotations: frozenset[str] = frozenset()


class _ReadBlock:
    """A block's statements, and which of them only compute addresses."""

    def __init__(self, key: int, name: str, statements: list[_Statement]) -> None:
        self.key = key
        self.name = name
        self.statements = statements
        self.addresses: dict[str, _Statement] = {}
        uses: set[str] = set()
        for statement in statements:
            if statement.pattern.offsets and statement.defines:
                self.addresses[statement.defines[0]] = statement
            else:
                uses.update(statement.uses)
        self.other_uses = tuple(uses)
        self.bases = {statement.uses[0] for statement in self.addresses.values()}


def _address_after(start: _Address, statement: _Statement) -> _Address:
    """Return the address that a cast or a getelementptr computes from another."""
    offset, scales = statement.pattern.offsets or (0, [])
    if not (offset or scales):
        return start
    terms = start.terms
    for scale, index in zip(scales, statement.uses[1:], strict=False):
        terms += (str(scale), index)
    flags, annotations = statement.pattern.shape.flags, statement.pattern.shape.annotations
    if start.flags is not None:
        flags, annotations = flags & start.flags, annotations & start.annotations
    return _Address(start.base, start.offset + offset, terms, flags, annotations)


def _address_node(
    key: int | str, name: str, block: str, address: _Address, instruction: InstructionText | None
) -> CanonicalNode:
    label = f"{ADDRESS} {address.offset} bytes and {len(address.terms) // 2} indices"
    flags = address.flags or frozenset()
    shape = NodeShape(ADDRESS, label, flags, address.annotations, group_size=2, ordered_uses=1)
    return CanonicalNode(key, shape, block, (name,), (address.base, *address.terms), instruction)


class _Addresses:
    """Folds the casts and the chains of getelementptrs in one version of a function.

    A constant offset from a pointer is one node, in no block, however often it is computed.
    """

    def __init__(self, statements: dict[str, _Statement]) -> None:
        self.sums: dict[str, _Address] = {}
        self.stand_ins: dict[str, str] = {}
        self.constant_offsets: dict[str, _Address] = {}
        for name in statements:
            chain = []
            # In unreachable code, an address may be computed from itself.
            while name in statements and name not in self.sums and name not in chain:
                chain.append(name)
                name = statements[name].uses[0]
            for link in reversed(chain):
                self._add(link, statements[link])

    def _add(self, name: str, statement: _Statement) -> None:
        base = statement.uses[0]
        start = self.sums.get(base) or _Address(*spelling.split_offset(base))
        address = self.sums[name] = _address_after(start, statement)
        if address is start:
            self.stand_ins[name] = self.stand_ins.get(base, base)
        elif address.terms:
            self.stand_ins[name] = name
        elif address.base.startswith("@") or not address.offset:
            self.stand_ins[name] = spelling.with_offset(address.base, address.offset)
        else:
            stand_in = " ".join([address.base, str(address.offset), *sorted(address.flags or ())])
            self.stand_ins[name] = stand_in
            self.constant_offsets[stand_in] = address


class IrReader:
    """Reads the versions of one function. `suffix` is added to each of its local names.

    `patterns` may be shared by all the readers of a module.
    """

    def __init__(
        self, module: ModuleSpelling, patterns: dict[str, InstructionPattern], suffix: str
    ) -> None:
        self._module = module
        self._patterns = patterns
        self._suffix = suffix
        self._statements: dict[InstructionText, _Statement | None] = {}
        self._read_blocks: dict[BlockText, _ReadBlock] = {}
        self._blocks: dict[object, CanonicalBlock] = {}

    def _global(self, text: str) -> str:
        base, offset = spelling.split_offset(text)
        return spelling.with_offset(self._module.spell_global(base), offset)

    def _statement(self, instruction: InstructionText) -> _Statement | None:
        """Read an instruction; None if it only carries metadata."""
        text = instruction.own_text
        if attachments := _ATTACHMENTS.search(text):
            text = text[: attachments.start()]
        if not text.strip() or ("@llvm." in text and _ONLY_METADATA.search(text)):
            return None
        if "(" in text and _CONSTANT_EXPRESSION.search(text):
            text = self._module.with_constant_addresses(spelling.with_opaque_pointers(text))
        start = _DEFINITION.match(text)
        assert start
        template, values = _split_at_values(f" {text[start.end() :].rstrip()}")
        pattern = self._patterns.get(template)
        if pattern is None:
            pattern = self._patterns[template] = pattern_of(self._module, template)
        suffix = self._suffix
        uses = [value + suffix if value[0] == "%" else self._global(value) for value in values]
        if pattern.uses is not None:
            uses = [use if isinstance(use, str) else uses[use] for use in pattern.uses]
        defines = (start[1] + suffix,) if start[1] else ()
        return _Statement(instruction, pattern, defines, tuple(uses))

    def _read_block(self, block: BlockText) -> _ReadBlock:
        statements = []
        for instruction in block.instructions:
            if instruction not in self._statements:
                self._statements[instruction] = self._statement(instruction)
            if statement := self._statements[instruction]:
                statements.append(statement)
        name = spelling_of(block.name) + self._suffix
        self._read_blocks[block] = _ReadBlock(block.id, name, statements)
        return self._read_blocks[block]

    def _signature(self, header: str) -> CanonicalBlock:
        """Return the nodes for a function's first line: one for each argument, and its own."""
        text = spelling.with_opaque_pointers(visible_text(header)).removeprefix("define ")
        reader = ItemReader(text.removesuffix("{"))
        passing, annotations = split_attributes(keywords(reader, lambda: reader.is_at_type))
        words = [*passing, reader.type()]
        reader.take()
        parameters = reader.enter() if reader.peek() else reader
        nodes: list[CanonicalNode] = []
        while parameters.peek() not in ("", "..."):
            kind = parameters.type()
            attributes = keywords(parameters, lambda: parameters.peek()[0] in "%,")
            passing, promises = split_attributes(attributes)
            name = "" if parameters.peek() in (",", "") else parameters.take()
            parameters.skip(",")
            label = " ".join([f"argument {len(nodes)}", kind, *passing])
            label = self._module.with_types_spelled_out(label)
            shape = NodeShape("argument", label, annotations=frozenset(promises))
            nodes.append(
                CanonicalNode(f"argument {len(nodes)}", shape, "", (name + self._suffix,), ())
            )
        words.append(parameters.peek())
        trailing = keywords(reader, lambda: reader.peek() in ("personality", "prefix", "prologue"))
        annotations |= spelling.function_attributes(trailing)
        if reader.peek():
            annotations.add(reader.text[reader.items[reader.at].start :].strip())
        label = self._module.with_types_spelled_out(" ".join(["define", *words]))
        shape = NodeShape("define", label, annotations=frozenset(annotations))
        return CanonicalBlock("", [CanonicalNode(HEADER_KEY, shape, "", (), ()), *nodes])

    def _block(
        self, block: _ReadBlock, addresses: _Addresses, used: set[str], *, is_entry: bool
    ) -> CanonicalBlock:
        """Return a block's nodes. `used` has the addresses that are needed as values."""
        stand_ins = addresses.stand_ins
        # An address that only leads to others in its block is part of those.
        kept = {
            name: addresses.sums[name]
            for name in block.addresses
            if stand_ins[name] == name and (name in used or name not in block.bases)
        }
        key = (block, is_entry, tuple(map(stand_ins.get, block.other_uses)), *kept.items())
        if known := self._blocks.get(key):
            return known
        name = block.name
        nodes = [
            CanonicalNode(block.key, ENTRY_SHAPE if is_entry else BLOCK_SHAPE, "", (name,), ())
        ]
        for instruction, pattern, defines, uses in block.statements:
            if not (pattern.offsets and defines):
                values = tuple(map(stand_ins.get, uses, uses))
                nodes.append(
                    CanonicalNode(instruction.id, pattern.shape, name, defines, values, instruction)
                )
            elif address := kept.get(defines[0]):
                nodes.append(_address_node(instruction.id, defines[0], name, address, instruction))
        self._blocks[key] = CanonicalBlock(name, nodes)
        return self._blocks[key]

    def read(self, listing: Listing) -> CanonicalFunction:
        """Return the canonical form of one version of the function."""
        read_blocks = [
            self._read_blocks.get(block) or self._read_block(block) for block in listing.blocks
        ]
        statements: dict[str, _Statement] = {}
        other_uses: set[str] = set()
        for block in read_blocks:
            statements.update(block.addresses)
            other_uses.update(block.other_uses)
        addresses = _Addresses(statements)
        used = {addresses.stand_ins[name] for name in other_uses.intersection(statements)}
        if listing.header not in self._blocks:
            self._blocks[listing.header] = self._signature(listing.header)
        blocks = [self._blocks[listing.header]]
        for block in read_blocks:
            blocks.append(self._block(block, addresses, used, is_entry=block is read_blocks[0]))
        for name, address in addresses.constant_offsets.items():
            if name in used:
                if address not in self._blocks:
                    node = _address_node(name, name, "", address, None)
                    self._blocks[address] = CanonicalBlock("", [node])
                blocks.append(self._blocks[address])
        folded = {
            name: FoldedLine(statement.instruction, statement.uses[0], addresses.stand_ins[name])
            for name, statement in statements.items()
        }
        return CanonicalFunction(listing, blocks, folded)
