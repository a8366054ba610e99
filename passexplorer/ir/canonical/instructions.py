"""Works out the shape of an IR instruction whose values have been replaced by `SLOT`."""

import re
from collections.abc import Callable
from typing import NamedTuple

from passexplorer.ir.canonical import spelling
from passexplorer.ir.canonical.form import MemoryUse, NodeShape
from passexplorer.ir.canonical.spelling import ModuleSpelling
from passexplorer.ir.model.instructions import FAST_MATH_FLAGS
from passexplorer.ir.syntax import ItemReader

SLOT = "%$"
ADDRESS = "getelementptr"
# The flags that LLVM has gained since release 14, with their opcodes. Each group is under the texts
# of which one shows that an LLVM has it.
NEWER_FLAGS = {
    ("or disjoint ",): ("or disjoint",),
    ("zext nneg ",): ("zext nneg",),
    ("uitofp nneg ",): ("uitofp nneg",),
    ("icmp samesign ",): ("icmp samesign",),
    ("trunc nuw ", "trunc nsw "): ("trunc nuw", "trunc nsw"),
    ("= getelementptr inbounds nuw ",): ("getelementptr nuw", "getelementptr nusw"),
    ("fpext fast ", "fptrunc fast "): tuple(
        f"{cast} {flag}" for cast in ("fpext", "fptrunc") for flag in FAST_MATH_FLAGS
    ),
}
FLAGS = FAST_MATH_FLAGS | {
    "nuw",
    "nsw",
    "exact",
    "inbounds",
    "nusw",
    "disjoint",
    "nneg",
    "samesign",
}
_COMMUTATIVE = frozenset(("add", "mul", "and", "or", "xor", "fadd", "fmul"))
_SYMMETRIC_PREDICATES = frozenset(("eq", "ne", "oeq", "one", "ueq", "une", "ord", "uno"))
_PURE = frozenset(
    (
        *(*_COMMUTATIVE, "sub", "fsub", "fdiv", "frem", "fneg", "shl", "lshr", "ashr", "icmp"),
        *("fcmp", "select", "phi", "freeze", ADDRESS, "trunc", "zext", "sext", "fptrunc", "fpext"),
        *("fptoui", "fptosi", "uitofp", "sitofp", "ptrtoint", "ptrtoaddr", "inttoptr", "bitcast"),
        *("addrspacecast", "extractelement", "insertelement", "shufflevector", "extractvalue"),
        "insertvalue",
    )
)
# A division may trap, so like a load it must keep its place among the side effects.
_READING = frozenset(("load", "sdiv", "udiv", "srem", "urem"))
_COMMUTATIVE_INTRINSICS = (
    r"[su](?:min|max)|(?:min|max)(?:num|imum)|[su](?:add|mul)\.with\.overflow|[su]add\.sat"
    r"|fma|fmuladd"
)
_COMMUTATIVE_CALLEE = re.compile(rf"@llvm\.(?:{_COMMUTATIVE_INTRINSICS})\b")
_PURE_CALLEE = re.compile(
    rf"@llvm\.(?:{_COMMUTATIVE_INTRINSICS}|[su]sub|[su]cmp|abs|fabs|sqrt|ct(?:pop|lz|tz)|bswap"
    r"|bitreverse|fsh[lr]|copysign|floor|ceil|trunc|round|rint|vector|expect|objectsize|is|vscale)\b"
)
# The types at the end of an intrinsic's name only repeat those of its arguments.
_INTRINSIC_TYPES = re.compile(r"\.(?:[pifv]|nxv|bf)\d.*")
# That does not hold for a target's own intrinsics, such as llvm.nvvm.f2i.rn.
_TARGET_INTRINSIC = re.compile(
    r"@llvm\.(?:aarch64|amdgcn|arm|bpf|dx|hexagon|loongarch|mips|nvvm|ppc|r600|riscv|s390|spv|ve"
    r"|wasm|x86|xcore)\."
)
_POINTEE_IN_A_NAME = re.compile(r"(\.(?:v\d+)?p\d+)[a-z]\w*")
# The position of an argument that newer LLVMs have dropped, and how many there are with it.
_DROPPED_ARGUMENTS = {
    "@llvm.lifetime.start": (0, 2),
    "@llvm.lifetime.end": (0, 2),
    "@llvm.masked.load": (1, 4),
    "@llvm.masked.gather": (1, 4),
    "@llvm.masked.store": (2, 4),
    "@llvm.masked.scatter": (2, 4),
}
# The attributes and words that decide how a value is passed, and so are part of the code.
_PASSING = re.compile(r"byval|byref|sret|inalloca|preallocated|zeroext|signext|inreg|nest|swift|cc")
_CONVENTION = re.compile(r"\w+cc$")
_ALIGNMENT = re.compile(r", (align \d+)$")
_LANE_INDEX = re.compile(r"i\d+ (\d+)$")
_METADATA_OPERAND = re.compile(r"(?<=metadata )!(\d+)")
_CASE = re.compile(r"(i\d+ \S+), label")


class InstructionPattern(NamedTuple):
    """An instruction's shape, and where its uses come from."""

    shape: NodeShape
    # Each use, as the position of a slot or as a constant. None means all the slots, in order.
    uses: tuple[int | str, ...] | None = None
    # If it only computes an address from its first slot: the bytes that it adds, and the scale of
    # each other slot.
    offsets: tuple[int, list[int]] | None = None


def keywords(reader: ItemReader, is_end: Callable[[], bool]) -> list[str]:
    """Read attributes and other words, each with its argument, until `is_end()` or the end."""
    words = []
    while reader.peek() and not is_end():
        first = reader.at
        reader.skip_keyword()
        words.append(reader.text_since(first))
    return words


def split_attributes(words: list[str]) -> tuple[list[str], set[str]]:
    """Split a value's attributes into those that say how it is passed, and the annotations."""
    passing = [word for word in words if _PASSING.match(word) or _CONVENTION.match(word)]
    return sorted(passing), spelling.value_attributes(words).difference(passing)


def _intrinsic_name(callee: str) -> str:
    """Return the name of an intrinsic without the parts that releases of LLVM spell differently."""
    if _TARGET_INTRINSIC.match(callee):
        return _POINTEE_IN_A_NAME.sub(r"\1", callee)
    return _INTRINSIC_TYPES.sub("", callee).replace(".experimental.", ".")


def _mirrored(predicate: str) -> str:
    """Return the predicate that gives the same result if the operands are swapped."""
    return predicate[:-2] + predicate[-2:].translate(str.maketrans("gl", "lg"))


class _PatternReader:
    """Reads one instruction. Each `_read` method returns its pattern."""

    def __init__(self, module: ModuleSpelling, template: str) -> None:
        self._module = module
        self._flags: set[str] = set()
        self._annotations: set[str] = set()
        words = spelling.with_opaque_pointers(template).split()
        self._prefix = ""
        if words[0] in ("tail", "notail"):
            self._annotations.add(words.pop(0))
        elif words[0] == "musttail":
            self._prefix = f"{words.pop(0)} "
        self._opcode = words.pop(0) if words else ""
        while words and words[0] in FLAGS:
            self._add_flag(words.pop(0))
        text = " ".join(words)
        if alignment := _ALIGNMENT.search(text):
            self._annotations.add(alignment[1])
            text = text[: alignment.start()]
        if "poison" in text:
            # LLVM has come to write poison for the lanes that a shuffle or an insertion ignores.
            if self._opcode not in ("shufflevector", "insertelement", "insertvalue"):
                self._flags.add("poison")
            text = re.sub(r"\bpoison\b", "undef", text)
        self._text = spelling.with_splats(text)

    def _add_flag(self, flag: str) -> None:
        if f"{self._opcode} {flag}" in self._module.unshared_flags:
            self._annotations.add(flag)
        else:
            self._flags.add(flag)

    def _shape(self, text: str, memory: MemoryUse | None = None, **order: int) -> NodeShape:
        """Return the shape whose label is the opcode and this text."""
        if memory is None:
            memory = MemoryUse.WRITES
            if self._opcode in _PURE:
                memory = MemoryUse.NONE
            elif self._opcode in _READING and not text.startswith(("volatile", "atomic")):
                memory = MemoryUse.READS
        label = f"{self._prefix}{self._opcode} {self._module.with_types_spelled_out(text)}"
        flags, annotations = frozenset(self._flags), frozenset(self._annotations)
        return NodeShape(self._opcode, label, flags, annotations, memory, **order)

    def read(self) -> InstructionPattern:
        """Return the instruction's pattern."""
        if self._opcode in _COMMUTATIVE or self._opcode in ("icmp", "fcmp"):
            return self._read_binary()
        readers = {
            "call": self._read_call,
            "invoke": self._read_call,
            "phi": self._read_phi,
            "switch": self._read_switch,
            "alloca": self._read_alloca,
            "bitcast": self._read_bitcast,
            "extractelement": self._read_lane_access,
            "insertelement": self._read_lane_access,
            ADDRESS: self._read_address,
        }
        return readers.get(self._opcode, self.read_plain)()

    def read_plain(self) -> InstructionPattern:
        """Return a pattern that takes the instruction as it is written."""
        return InstructionPattern(self._shape(self._text))

    def _read_lane_access(self) -> InstructionPattern:
        return InstructionPattern(self._shape(_LANE_INDEX.sub(r"\1", self._text)))

    def _read_binary(self) -> InstructionPattern:
        reader = ItemReader(self._text)
        predicate = reader.take() if self._opcode.endswith("cmp") else ""
        kind, left = reader.operand()
        reader.skip(",")
        right = reader.value()
        if any(SLOT in operand and operand != SLOT for operand in (left, right)):
            return self.read_plain()
        is_symmetric = not predicate or predicate in _SYMMETRIC_PREDICATES
        if left == right == SLOT:
            if is_symmetric:
                return InstructionPattern(self._shape(f"{predicate} {kind}", group_size=1))
            if predicate[-2] == "g":
                return InstructionPattern(self._shape(f"{_mirrored(predicate)} {kind}"), (1, 0))
            return InstructionPattern(self._shape(f"{predicate} {kind}"))
        if right == SLOT:
            left, right, predicate = right, left, _mirrored(predicate)
        return InstructionPattern(self._shape(f"{predicate} {kind} {left}, {right}"))

    def _read_phi(self) -> InstructionPattern:
        reader = ItemReader(self._text)
        kind = reader.type()
        uses: list[int | str] = []
        slot = 0
        while reader.peek():
            value = reader.enter().value()
            reader.skip(",")
            if value == SLOT:
                uses += (slot, slot + 1)
                slot += 2
            elif SLOT in value:
                return self.read_plain()
            else:
                uses += (self._module.with_types_spelled_out(value), slot)
                slot += 1
        return InstructionPattern(self._shape(kind, group_size=2), tuple(uses))

    def _read_switch(self) -> InstructionPattern:
        condition, _, cases = self._text.partition(" [")
        first_case = condition.count(SLOT)
        uses: list[int | str] = list(range(first_case))
        for slot, value in enumerate(_CASE.findall(cases), first_case):
            uses += (value, slot)
        shape = self._shape(condition, group_size=2, ordered_uses=first_case)
        return InstructionPattern(shape, tuple(uses))

    def _read_alloca(self) -> InstructionPattern:
        if SLOT in self._text:
            return self.read_plain()
        model = None
        if ItemReader(self._text).type() == self._text:
            model = self._module.sized_type(self._text)
        text = f"{model.size} bytes" if model else self._text
        return InstructionPattern(self._shape(text, MemoryUse.NONE))

    def _read_bitcast(self) -> InstructionPattern:
        if self._text.startswith("ptr") and f" {SLOT} to ptr" in self._text:
            return InstructionPattern(self._shape(""), offsets=(0, []))
        return self.read_plain()

    def _read_address(self) -> InstructionPattern:
        reader = ItemReader(self._text)
        element = reader.type()
        reader.skip(",")
        base, *indices = reader.operands()
        offsets = self._module.offsets_of(element, indices)
        if offsets is None or base.text != SLOT or not base.type.startswith("ptr"):
            return self.read_plain()
        return InstructionPattern(self._shape(""), offsets=offsets)

    def _read_arguments(self, reader: ItemReader) -> list[str]:
        """Return each argument of a call, and note its annotations."""
        arguments = []
        while reader.peek():
            first = reader.at
            if reader.peek() in ("metadata", "..."):
                while reader.peek() not in (",", ""):
                    reader.take()
                text = reader.text_since(first)
                arguments.append(
                    _METADATA_OPERAND.sub(lambda node: self._module.spell_node(int(node[1])), text)
                )
            else:
                kind = reader.type()
                passing, annotations = split_attributes(
                    keywords(reader, lambda: reader.is_at_value)
                )
                self._annotations |= annotations
                arguments.append(" ".join([kind, *passing, reader.value()]))
            reader.skip(",")
        return arguments

    def _read_call(self) -> InstructionPattern:
        reader = ItemReader(self._text)
        passing, annotations = split_attributes(keywords(reader, lambda: reader.is_at_type))
        self._annotations |= annotations
        first = reader.at
        reader.type()
        reader.skip("(")
        result = reader.text_since(first)
        callee = reader.value()
        arguments = self._read_arguments(reader.enter())
        attributes = keywords(reader, lambda: reader.peek() in ("[", "to"))
        self._annotations |= spelling.function_attributes(attributes)
        rest = self._text[reader.items[reader.at].start :] if reader.peek() else ""
        if callee.startswith("@llvm."):
            callee = _intrinsic_name(callee)
            position, count = _DROPPED_ARGUMENTS.get(callee, (0, -1))
            if len(arguments) == count:
                del arguments[position]
        memory = MemoryUse.NONE if _PURE_CALLEE.match(callee) else MemoryUse.WRITES
        is_commutative = bool(_COMMUTATIVE_CALLEE.match(callee)) and not rest
        if is_commutative:
            arguments[:2] = sorted(arguments[:2])
        text = f"{' '.join([*passing, result, callee])}({', '.join(arguments)}) {rest}"
        if is_commutative and [argument[-len(SLOT) :] for argument in arguments[:2]] == [SLOT] * 2:
            others = range(2, text.count(SLOT))
            shape = self._shape(text, memory, group_size=1, ordered_uses=len(others))
            return InstructionPattern(shape, (*others, 0, 1))
        return InstructionPattern(self._shape(text, memory))


def pattern_of(module: ModuleSpelling, template: str) -> InstructionPattern:
    """Return the pattern of an instruction. One that cannot be read is taken as it is written."""
    try:
        pattern = _PatternReader(module, template).read()
    except (ValueError, IndexError):
        return InstructionPattern(NodeShape("", template, memory=MemoryUse.WRITES))
    slots = [use for use in pattern.uses or () if isinstance(use, int)]
    if pattern.uses is not None and sorted(slots) != list(range(template.count(SLOT))):
        return _PatternReader(module, template).read_plain()
    return pattern
