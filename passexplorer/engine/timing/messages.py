"""The values that are sent to and from the jobs that time machine code."""

from typing import NamedTuple

from passexplorer.engine.calls import Argument, Buffer, BufferAddress
from passexplorer.ir.parsing import Header


class CodeToLink(NamedTuple):
    """A module's assembly, and what it takes to call one of its functions."""

    assembly: str
    # The function's symbol in the assembly.
    symbol: str
    header: Header
    is_variadic: bool
    # The lines of IR that define the structs which `header` may name.
    type_definitions: str
    # The CPU and LLVM's options decide how an assembler pads code.
    cpu: str
    assembler_options: tuple[str, ...]
    # The arguments that link libraries besides those of C and C++.
    libraries: tuple[str, ...]
    # The object files of the rest of its program. Those that it needs are linked too.
    other_objects: tuple[bytes, ...] = ()


class LinkableCode(NamedTuple):
    """Object files that make a program with the harness."""

    objects: tuple[bytes, ...]
    libraries: tuple[str, ...]
    # The symbols that no library has. A call of one ends the program.
    missing: tuple[str, ...]
    # The name and the size of each variable that other files can see.
    variables: tuple[tuple[str, int], ...]
    has_constructors: bool
    starts_threads: bool


class TimedCall(NamedTuple):
    """One variant's code, and the arguments that it is given."""

    code: LinkableCode
    header: Header
    arguments: list[Argument]


class Layout(NamedTuple):
    """Where things lie in one round. Each figure is a number of bytes by which something moves."""

    code: int
    variables: int
    stack: int
    heap: int
    # For each block of the arrays, how far its end is from the page that faults.
    gaps: dict[int, int]
    # Each block starts at a multiple of this.
    alignment: int


class RoundOrder(NamedTuple):
    """What to do in one round, in which each variant is linked, started and timed."""

    compiler: str
    # The objects of harness.c and early_heap.c.
    harness: tuple[bytes, bytes]
    calls: list[TimedCall]
    buffers: list[Buffer]
    layout: Layout
    seed: int
    seconds_per_call: float
    wants_effects: bool


class PointerIntoBuffer(NamedTuple):
    """A result that points into one of the call's buffers."""

    buffer: BufferAddress
    offset: int


class CallEffects(NamedTuple):
    """All that the first call in a process was seen to do. An integer is given as its bits."""

    value: int | float | PointerIntoBuffer | None
    buffers: list[bytes]
    variables: dict[str, bytes]
    written_variables: frozenset[str]
    output: bytes


class CallTime(NamedTuple):
    """How long one call took in a round, and what it did if that was asked for."""

    seconds: float
    effects: CallEffects | None


class CallFailure(NamedTuple):
    """Why a variant has no time: the end of a sentence, or the symbol that it could not call."""

    what: str = ""
    missing_symbol: str = ""
