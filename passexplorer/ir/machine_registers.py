"""Which registers a machine instruction writes, as far as its text tells."""

import functools
import re
from typing import NamedTuple

_NUMBER = re.compile(r"debug-instr-number (\d{1,9})")
_DEBUG_PHI = re.compile(r" +DBG_PHI (?:[-a-z]+ )*(\S+), (\d{1,9})")
_RESULTS = re.compile(r" +([^=<@\"]*?) = ")
_REGISTER = re.compile(r"%\d+|\$\w+")
_OTHER_RESULT = re.compile(r"(?:implicit-)?def (?:[-a-z]+ )*(\$\w+)")
_OTHER_VIRTUAL_RESULT = re.compile(r"\bdef (?:[-a-z]+ )*(%\d+)")
_MASK = re.compile(r"<regmask([^>]*)>")
_OPCODE = re.compile(r"(?:[-a-z]+ )*\w+ ?")
_OPERAND = re.compile(r"(?:\([^)]*\)|<[^>]*>|[^,])+")
# Each pattern matches all the names of one register's parts. Its group tells which register.
_FAMILIES = (
    ("x86 ", re.compile(r"\$(?:[reh]?([abcd])x|([abcd])[lh]|[reh]?(si|di|bp|sp)[lh]?)")),
    ("r", re.compile(r"\$r(\d+)(?:[bwd]|[bw]h)?")),
    ("xmm", re.compile(r"\$[xyz]mm(\d+)")),
    ("x", re.compile(r"\$[wx](\d+)(?:_hi|_[whd])?")),
    ("f", re.compile(r"\$f(\d+)_[hfdq]")),
    ("v", re.compile(r"\$[bhsdqz](\d+)(?:_hi)?")),
)
_STACK_POINTERS = ("$rsp", "$esp", "$sp", "$x2")
_FRAME_POINTERS = ("$rbp", "$ebp", "$fp", "$x8")
# LLVM prints only the first 32 registers of a mask. On AArch64, these come later.
_KEPT_BY_AARCH64_CALLS = frozenset(f"x{number}" for number in range(19, 29))


class NumberedValue(NamedTuple):
    """A machine instruction that DBG_INSTR_REF can refer to by a number."""

    number: int
    # For each operand, the register that it is, or "".
    registers: tuple[str, ...]


class RegisterWrites(NamedTuple):
    """The registers that an instruction overwrites, each as `whole_register` names it."""

    written: frozenset[str]
    # For a call, the registers that keep their values. All others lose them.
    kept_by_call: frozenset[str] | None

    def overwrites(self, register: str) -> bool:
        """Whether the instruction overwrites any part of a register, such as "$edi"."""
        whole = whole_register(register)
        if self.kept_by_call is None:
            return whole in self.written
        if whole == "x86 sp" or (register == "$x2" and "x9" in self.kept_by_call):
            return False
        return whole in self.written or whole not in self.kept_by_call


@functools.lru_cache(4096)
def whole_register(register: str) -> str:
    """A name that all the parts of a physical register share, such as $edi and $rdi."""
    for family, pattern in _FAMILIES:
        if match := pattern.fullmatch(register):
            return family + "".join(filter(None, match.groups()))
    return register


def may_address_stack(register: str) -> bool:
    """Whether a register is the stack pointer or the frame pointer of a common target."""
    return register in _STACK_POINTERS or register in _FRAME_POINTERS


@functools.lru_cache(2**14)
def writes_of(instruction: str) -> RegisterWrites:
    """The physical registers that a machine instruction overwrites."""
    results = _RESULTS.match(instruction)
    registers = _REGISTER.findall(results[1]) if results else []
    registers += _OTHER_RESULT.findall(instruction)
    if " frame-setup " in instruction or " frame-destroy " in instruction:
        # A debugger does not expect the stack's variables to be right there.
        registers = [register for register in registers if register not in _STACK_POINTERS]
    kept = None
    if mask := _MASK.search(instruction):
        kept = frozenset(map(whole_register, _REGISTER.findall(mask[1])))
        if "$fp" in kept and "more..." in mask[1]:
            kept |= _KEPT_BY_AARCH64_CALLS
    return RegisterWrites(frozenset(map(whole_register, registers)), kept)


def virtual_results_of(instruction: str) -> tuple[str, ...]:
    """The virtual registers that a machine instruction defines, in whole or in part."""
    results = _RESULTS.match(instruction)
    registers = _REGISTER.findall(results[1]) if results else []
    if "def " in instruction:
        registers += _OTHER_VIRTUAL_RESULT.findall(instruction)
    return tuple(register for register in registers if register.startswith("%"))


def numbered_value(instruction: str) -> NumberedValue | None:
    """The number that an instruction or a DBG_PHI gives to its value, or None if it gives none."""
    if debug_phi := _DEBUG_PHI.match(instruction):
        return NumberedValue(int(debug_phi[2]), (debug_phi[1],))
    number = _NUMBER.search(instruction)
    if not number:
        return None
    results = _RESULTS.match(instruction)
    rest = instruction[results.end() if results else 0 : number.start()].lstrip()
    operands = results[1].split(", ") if results else []
    operands += _OPERAND.findall(_OPCODE.sub("", rest, count=1))
    registers = (_REGISTER.search(operand) for operand in operands)
    return NumberedValue(int(number[1]), tuple(match[0] if match else "" for match in registers))
