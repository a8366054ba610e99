"""Puts the versions of a function's machine code into canonical form."""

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
    MemoryUse,
    NodeShape,
)
from passexplorer.ir.canonical.instructions import FLAGS
from passexplorer.ir.canonical.spelling import ModuleSpelling
from passexplorer.ir.listing import BlockText, InstructionText, Listing, short_name
from passexplorer.ir.names import NAME, STRING

_TRAILER = re.compile(r",? debug-(?:location|instr-number) | :: |; ")
# The text of inline assembly may hold anything, and none of that is an operand or a comment.
_INLINE_ASSEMBLY = re.compile(rf"(?<=INLINEASM )&{STRING}|(?<=INLINEASM_BR )&{STRING}")
_ACCESS_WORDS = re.compile(
    r"\((?:[-a-z]+ )*?(volatile )?(?:[-a-z]+ )*?(load store|load|store)"
    r"(?: syncscope\(\S+\))?((?: (?:unordered|monotonic|acquire|release|acq_rel|seq_cst))*)"
)
# What a line refers to by a number or a name. A virtual register may have a subregister after it.
_REFERENCE = re.compile(
    rf"(%(?:bb|stack)\.\d+)(?:\.(?:{STRING}|[-\w.$]+))?|(%(?:const|jump-table)\.\d+|%\d+|@{NAME})"
)
_VIRTUAL_REGISTER_CLASS = re.compile(r"(%(?:\.\w+)?):\w+(?:\(\w+\)|\(<[^>]*>\))?")
# These say how long a register lives or may be renamed, or repeat what the opcode says.
_BOOKKEEPING = re.compile(
    r"\b(?:killed|dead|renamable|internal|early-clobber|debug-use|frame-setup|frame-destroy) "
    r"|\(tied-def \d+\)|\d+ (?=/\* )|, !\d+|(?<=<mcsymbol )[^>]*"
)
_IMPLICIT = re.compile(r",? (implicit(?:-def)? (?:undef )?\$\w+|<regmask[^>]*>)")
_PHYSICAL_REGISTER = re.compile(r"\$(?!noreg\b)[a-z]\w*")
_START = re.compile(r" *(?:([^=]*?) = )?((?:[-a-z]+ )*)(\w+)(.*)", re.DOTALL)
_ONLY_METADATA = re.compile(r" *(?:frame-\w+ )?(?:DBG_|CFI_INSTRUCTION )")
_COMMUTATIVE = re.compile(
    r"(?:ADD|AND|OR|XOR|IMUL|TEST)\d+rr(?:_DB)?|V?(?:ADD|MUL|AND|OR|XOR)[PS][SD][YZ]?\d*rr"
    r"|V?P(?:ADD\w+?|AND|OR|XOR|MULL[WD]|M(?:IN|AX)[SU]\w)[YZ]?\d*rr"
    r"|(?:ADDS?|ANDS?|ORR|EOR)[WX]rr|F(?:ADD|MUL)[HSD]rr|(?:F?ADD|F?MUL|AND|ORR|EOR)v\d+[if]\d+"
    r"|ADDW?|MULW?|AND|OR|XOR|G_(?:ADD|MUL|AND|OR|XOR|FADD|FMUL)"
)
# The patterns of x86 opcodes that LLVM has renamed, and their one spelling. Since release 17, the
# size of an immediate is chosen only when the instruction is encoded.
_RENAMED_OPCODES = (
    (re.compile(r"((?:ADD|ADC|SUB|SBB|AND|OR|XOR|CMP|IMUL)\d+[rm]+i)(?:8|32)(_DB)?"), r"\1\2"),
    (re.compile(r"(PUSH\d+i)(?:8|32)?"), r"\1"),
    (
        re.compile(r"(V?(?:PINSR|PEXTR|CMP[PS]|INSERT|EXTRACT|ROUND|PERM2)\w+?[rm]{2})i(_Int)?"),
        r"\1\2",
    ),
    (re.compile(r"(V?ROUND\w+?[rm])i(_Int)?"), r"\1\2"),
)
# Only the latest releases pass these on to machine instructions.
_FLAGS_OF_ADDRESSES = frozenset(("inbounds", "nusw"))
_SHIFT_BY_ONE = re.compile(r"((?:SH[LR]|SAR|RO[LR])\d+[rm])1")
_STACK_OBJECT = re.compile(r"^ *fi#(-?\d+): (.*?)(?:, at location (.*))?$", re.MULTILINE)
_CONSTANT = re.compile(r"^ *cp#(\d+): (.*?)(?:, align=\d+)?$", re.MULTILINE)
_JUMP_TABLE = re.compile(r"^ *(%jump-table\.\d+):(.*)$", re.MULTILINE)
_TYPE_OF_CONSTANT = re.compile(r"^<\d+ x \w+> ")


class MachinePattern(NamedTuple):
    """A machine instruction's shape. Its first `defined_count` references are what it defines."""

    shape: NodeShape
    defined_count: int
    registers: tuple[str, ...]
    # The positions of the references that are registers with no value.
    undefined: tuple[int, ...]


def _current_opcode(opcode: str, operands: str) -> tuple[str, str]:
    """Return an opcode and its operands in the spelling that all releases are compared in."""
    if shift := _SHIFT_BY_ONE.fullmatch(opcode):
        return f"{shift[1]}i", f"{operands}, 1"
    for pattern, replacement in _RENAMED_OPCODES:
        if match := pattern.fullmatch(opcode):
            return match.expand(replacement), operands
    return opcode, operands


def _pattern_of(
    template: str, accesses: tuple[tuple[str, ...], ...], counted_flags: frozenset[str]
) -> MachinePattern:
    """Return the pattern of a line whose references are "%", given its accesses to memory.

    Its flags are annotations, unless they are among the `counted_flags`.
    """
    text = _BOOKKEEPING.sub("", _VIRTUAL_REGISTER_CLASS.sub(r"\1", template))
    text = text.replace("(riscv-plt)", "(riscv-call)")
    is_call = "<regmask" in text
    text = _IMPLICIT.sub("", text)
    registers = tuple(_PHYSICAL_REGISTER.findall(text))
    text = _PHYSICAL_REGISTER.sub("$", text)
    slots = re.findall(r"(undef )?%(?![a-z])", text)
    start = _START.match(text.replace("undef ", ""))
    if not start:
        return MachinePattern(NodeShape("", text, memory=MemoryUse.WRITES), 0, registers, ())
    results, flag_words = start[1] or "", start[2].split()
    opcode, operands = _current_opcode(start[3], start[4].rstrip())
    orderings = "".join(volatile + ordering for volatile, _, ordering in accesses)
    memory = MemoryUse.READS if accesses else MemoryUse.NONE
    if is_call or orderings or any("store" in kind for _, kind, _ in accesses):
        memory = MemoryUse.WRITES
    group_size = 0
    if opcode in ("PHI", "G_PHI"):
        group_size = 2
    elif operands == " %, %" and _COMMUTATIVE.fullmatch(opcode):
        group_size = 1
    label = f"{results} = {opcode}{operands} {orderings}"
    flags = frozenset(flag_words)
    annotations = flags - counted_flags
    shape = NodeShape(opcode, label, flags - annotations, annotations, memory, group_size)
    defined_count = results.count("%")
    undefined = tuple(at for at, word in enumerate(slots) if word and at >= defined_count)
    return MachinePattern(shape, defined_count, registers, undefined)


class MachineReader:
    """Reads the versions of one function. The arguments are as for `IrReader`."""

    def __init__(
        self, module: ModuleSpelling, patterns: dict[object, MachinePattern], suffix: str
    ) -> None:
        self._module = module
        self._patterns = patterns
        # A flag that the other LLVM lacks in IR, on any opcode, may end up on any instruction here.
        self._counted_flags = (
            FLAGS - {flag.split()[1] for flag in module.unshared_flags} - _FLAGS_OF_ADDRESSES
        )
        self._suffix = suffix
        self._nodes: dict[tuple[InstructionText, str], CanonicalNode | None] = {}
        self._blocks: dict[object, CanonicalBlock] = {}
        self._header_nodes: dict[str, list[CanonicalNode]] = {}

    def _node(self, instruction: InstructionText, block: str) -> CanonicalNode | None:
        """Read an instruction; None if it is only for a debugger or an unwinder."""
        text = instruction.text
        if _ONLY_METADATA.match(text):
            return None
        if "INLINEASM" in text:
            text = _INLINE_ASSEMBLY.sub(lambda assembly: f"&{assembly[0].encode().hex()}", text)
        accesses: tuple[tuple[str, ...], ...] = ()
        if trailer := _TRAILER.search(text):
            accesses = tuple(_ACCESS_WORDS.findall(text, trailer.start()))
            text = text[: trailer.start()]
        pieces = _REFERENCE.split(text)
        key = ("%".join(pieces[::3]), accesses)
        pattern = self._patterns.get(key)
        if pattern is None:
            pattern = self._patterns[key] = _pattern_of(*key, self._counted_flags)
        names = []
        for numbered, other in zip(pieces[1::3], pieces[2::3], strict=True):
            name = numbered or other
            names.append(name + self._suffix if name[0] == "%" else self._module.spell_global(name))
        for position in pattern.undefined:
            names[position : position + 1] = ["undef"]
        defines, uses = tuple(names[: pattern.defined_count]), tuple(names[pattern.defined_count :])
        return CanonicalNode(
            instruction.id, pattern.shape, block, defines, uses, instruction, pattern.registers
        )

    def _block(
        self, block: BlockText, successors: tuple[str, ...], *, is_entry: bool
    ) -> CanonicalBlock:
        name = self._name_of(block)
        shape = ENTRY_SHAPE if is_entry else BLOCK_SHAPE
        nodes = [CanonicalNode(block.id, shape, "", (name,), successors)]
        for instruction in block.instructions:
            key = instruction, name
            if key not in self._nodes:
                self._nodes[key] = self._node(instruction, name)
            if node := self._nodes[key]:
                nodes.append(node)
        return CanonicalBlock(name, nodes)

    def _name_of(self, block: BlockText) -> str:
        return f"%{short_name(block.name)}{self._suffix}"

    def _nodes_of_header(self, header: str) -> list[CanonicalNode]:
        """Return a node for each stack object, constant and jump table that a header lists."""
        nodes = []

        def add(name: str, shape: NodeShape, uses: tuple[str, ...] = ()) -> None:
            nodes.append(CanonicalNode(name, shape, "", (name + self._suffix,), uses))

        for number, description, _ in _STACK_OBJECT.findall(header):
            add(f"%stack.{number}", NodeShape("stack", f"stack object {description}"))
        for number, value in _CONSTANT.findall(header):
            text = self._module.constant_text(_TYPE_OF_CONSTANT.sub("", value))
            add(f"%const.{number}", NodeShape("constant", spelling.with_splats(text)))
        for name, targets in _JUMP_TABLE.findall(header):
            uses = tuple(target + self._suffix for target in targets.split())
            add(name, NodeShape("table", "jump table"), uses)
        return nodes

    def _header(self, header: str, blocks: list[CanonicalBlock]) -> CanonicalBlock:
        """Return the nodes for those things in a function's header that its code refers to."""
        if header not in self._header_nodes:
            self._header_nodes[header] = self._nodes_of_header(header)
        listed = {node.defines[0]: node for node in self._header_nodes[header]}
        used = {name for block in blocks for name in block.uses.intersection(listed)}
        nodes = tuple(node for name, node in listed.items() if name in used)
        if nodes not in self._blocks:
            own_node = CanonicalNode(HEADER_KEY, NodeShape("define", "machine code"), "", (), ())
            self._blocks[nodes] = CanonicalBlock("", [own_node, *nodes])
        return self._blocks[nodes]

    def read(self, listing: Listing) -> CanonicalFunction:
        """Return the canonical form of one version of the function."""
        names = {block.id: self._name_of(block) for block in listing.blocks}
        blocks: list[CanonicalBlock] = []
        for block in listing.blocks:
            successors = tuple([names.get(target, "") for target, _ in block.successors])
            key = block, successors, not blocks
            if key not in self._blocks:
                self._blocks[key] = self._block(block, successors, is_entry=not blocks)
            blocks.append(self._blocks[key])
        return CanonicalFunction(listing, [self._header(listing.header, blocks), *blocks])
