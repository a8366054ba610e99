"""Each kind of fault: the rule it breaks, what the optimiser assumes, and how to undo that."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from passexplorer.ir import assumption_edits as edits
from passexplorer.ir.front_end_module import ModuleEditor
from passexplorer.ir.locations import Location
from passexplorer.toolchains.sanitizers import FaultKind, Finding

# A byte that is not zero, for a program that worked only since its garbage was not.
_PATTERN_BYTE = 0x2A


class Remedy(NamedTuple):
    """An edit that takes one assumption away, at the place of one finding."""

    # What it does, as in "that one operation allowed to wrap around". {name} is the variable.
    description: str
    apply: Callable[[ModuleEditor, Finding], None]
    # Whether it hinders the optimiser in other ways too, and so may hide another fault.
    is_blunt: bool = False
    # Whether it makes up a value for the program, which may then take another path.
    chooses_value: bool = False


class Fault(NamedTuple):
    """A kind of fault, in words for the user. {name} is the variable, if there is one."""

    title: str
    rule: str
    assumption: str
    remedies: tuple[Remedy, ...] = ()


def _at_place(
    edit: Callable[[ModuleEditor, Location], None],
) -> Callable[[ModuleEditor, Finding], None]:
    """Return a function that makes an edit at a finding's own place."""

    def apply(editor: ModuleEditor, finding: Finding) -> None:
        if finding.location:
            edit(editor, finding.location)

    return apply


def _on_memory(
    editor: ModuleEditor,
    finding: Finding,
    *,
    stack: Callable[[ModuleEditor, str, Location], None] | None = None,
    heap: Callable[[ModuleEditor, Location], None] | None = None,
    static: Callable[[ModuleEditor, str], None] | None = None,
) -> None:
    """Make the edit for the kind of memory that a finding is about, if there is one."""
    memory = finding.memory
    if memory is None or not memory.stack:
        return
    if memory.storage == "stack" and stack:
        stack(editor, memory.name, memory.stack[0])
    elif memory.storage == "heap" and heap:
        heap(editor, memory.stack[0])
    elif memory.storage == "global" and static:
        static(editor, memory.name)


def _initialising(description: str, byte: int) -> Remedy:
    """Return the remedy that sets each byte of a finding's memory to one value."""
    stack = functools.partial(edits.initialise_variable, byte=byte)
    heap = functools.partial(edits.initialise_allocation, byte=byte)
    return Remedy(
        description, functools.partial(_on_memory, stack=stack, heap=heap), chooses_value=True
    )


FAULTS = {
    FaultKind.SIGNED_OVERFLOW: Fault(
        "Signed integer overflow",
        "The result of arithmetic on signed integers must fit their type.",
        "The optimiser assumed that it does, so that a larger operand gives a larger result.",
        (Remedy("that one operation allowed to wrap around", _at_place(edits.allow_overflow)),),
    ),
    FaultKind.POINTER_OVERFLOW: Fault(
        "Pointer arithmetic overflows",
        "Arithmetic on a pointer must stay inside its object, or just past its end.",
        "The optimiser assumed that the address does not wrap around.",
        (Remedy("that one address allowed to wrap around", _at_place(edits.allow_any_address)),),
    ),
    FaultKind.SHIFT: Fault(
        "A shift is out of range",
        "The amount of a shift must be less than the width of its type, and not negative.",
        "The optimiser assumed that it is, and took the result of any other shift to be poison.",
        (
            Remedy(
                "that one shift using only the low bits of its amount", _at_place(edits.mask_shift)
            ),
        ),
    ),
    FaultKind.NULL_POINTER: Fault(
        "A null pointer is used",
        "A null pointer must not be dereferenced, offset, or passed where an object is required.",
        "The optimiser assumed that the pointer is not null, so that a check for null can go.",
        (Remedy("the pointer allowed to be null on that one line", _at_place(edits.allow_null)),),
    ),
    FaultKind.OUT_OF_BOUNDS: Fault(
        "An access to {name} is out of bounds",
        "An access must stay inside its array or its object.",
        "The optimiser assumed that it does, and so that nothing depends on what lies beside it.",
        (
            Remedy(
                "that one index hidden from the optimiser",
                _at_place(edits.hide_index),
                is_blunt=True,
            ),
            Remedy(
                "{name} made larger",
                functools.partial(
                    _on_memory,
                    stack=edits.enlarge_variable,
                    heap=edits.enlarge_allocation,
                    static=edits.enlarge_global,
                ),
                is_blunt=True,
            ),
        ),
    ),
    FaultKind.USE_AFTER_SCOPE: Fault(
        "{name} is used after its scope has ended",
        "A local variable lives only until the end of its block, and a temporary of its statement.",
        "The optimiser assumed that its contents no longer matter, and its stack slot is free.",
        (
            Remedy(
                "{name} kept alive to the end of its function",
                functools.partial(_on_memory, stack=edits.keep_alive),
            ),
        ),
    ),
    FaultKind.USE_AFTER_RETURN: Fault(
        "{name} is used after its function has returned",
        "A local variable lives only until its function returns.",
        "The optimiser assumed that nothing reads it after that.",
        (Remedy("{name} made static", functools.partial(_on_memory, stack=edits.make_static)),),
    ),
    FaultKind.USE_AFTER_FREE: Fault(
        "Memory is used after it was freed",
        "Memory must not be read or written once it has been freed.",
        "The optimiser assumed that its contents no longer matter.",
        (Remedy("that memory never freed", functools.partial(_on_memory, heap=edits.never_free)),),
    ),
    FaultKind.UNINITIALISED: Fault(
        "{name} is read while it is uninitialised",
        "Memory must be given a value before that value is used.",
        "The optimiser assumed that it may hold whichever value suits each use.",
        (
            _initialising("{name} set to zero at first", 0),
            _initialising("{name} set to a value other than zero at first", _PATTERN_BYTE),
        ),
    ),
    FaultKind.ALIASING: Fault(
        "An access breaks strict aliasing",
        "An object must be accessed as its own type, or as characters.",
        "The optimiser assumed that pointers to different types never point to the same memory.",
        (Remedy("that one access allowed to alias any type", _at_place(edits.allow_aliasing)),),
    ),
    FaultKind.MISALIGNED: Fault(
        "A pointer is misaligned",
        "A pointer must be aligned as its type requires.",
        "The optimiser assumed that it is, and may use instructions that fault if it is not.",
        (
            Remedy(
                "that line's accesses allowed at any address", _at_place(edits.allow_misalignment)
            ),
        ),
    ),
    FaultKind.INVALID_VALUE: Fault(
        "A bool or an enum has an invalid value",
        "A bool must hold 0 or 1, and an enum a value in its range.",
        "The optimiser assumed that it does.",
        (Remedy("that one load allowed to give any value", _at_place(edits.allow_any_value)),),
    ),
    FaultKind.INVALID_OPERAND: Fault(
        "An operand is out of range",
        "A float must fit the integer that it is converted to, and __builtin_clz and __builtin_ctz "
        "must not be given zero.",
        "The optimiser assumed that this holds, and took any other result to be poison.",
        (Remedy("that one operation left to the processor", _at_place(edits.allow_any_operand)),),
    ),
    FaultKind.ENDLESS_LOOP: Fault(
        "A loop makes no progress",
        "A loop must end, or else do input, output, or a volatile or atomic access.",
        "The optimiser assumed that this loop ends.",
        (Remedy("that one loop allowed to run for ever", _at_place(edits.allow_endless_loop)),),
    ),
    FaultKind.WAITING_LOOP: Fault(
        "A loop makes no progress, and waits for a variable that is neither volatile nor atomic",
        "A variable that a signal handler or another thread changes must be volatile or atomic.",
        "The optimiser assumed that the variable keeps its value, and that the loop ends.",
        (Remedy("that one loop reading memory anew each time", _at_place(edits.reload_in_loop)),),
    ),
    FaultKind.FAST_MATH: Fault(
        "The program relies on NaNs or infinities",
        "Under -ffast-math, no operation may be given a NaN or an infinity, or make one.",
        "The optimiser assumed that each floating-point number is finite.",
        (Remedy("that one line following IEEE 754", _at_place(edits.keep_exact_arithmetic)),),
    ),
    FaultKind.ROUNDING: Fault(
        "Floating-point arithmetic is rounded in another way",
        "No rule is broken. By default, a * b + c may be rounded once or twice. -ffast-math also "
        "lets operations be reordered and approximated, and the sign of a zero be lost.",
        "The optimiser assumed that any such result will do.",
        (Remedy("that one line rounded as it is written", _at_place(edits.keep_rounding)),),
    ),
    FaultKind.OTHER: Fault("Undefined behaviour", "", ""),
}


def with_name(text: str, finding: Finding) -> str:
    """Return a title or a description with a finding's variable in it."""
    name = finding.memory.name if finding.memory else ""
    if name.startswith("ref.tmp"):
        name = "a temporary"
    elif name == "retval":
        name = "the result of a function that ends without `return`"
    elif name:
        name = f"`{name}`"
    elif finding.memory:
        name = "allocated memory"
    else:
        name = "an array"
    return text.format(name=name)


def title_of(finding: Finding) -> str:
    """Return what is wrong at a finding's place, as the start of a sentence."""
    title = with_name(FAULTS[finding.kind].title, finding)
    return title[0].upper() + title[1:]
