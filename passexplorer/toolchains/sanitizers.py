"""clang's sanitizers: how to build and run with each, and what its reports say."""

import enum
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from passexplorer.ir.locations import Location


class FaultKind(enum.Enum):
    """A way in which a program breaks a rule that the optimiser relies on."""

    SIGNED_OVERFLOW = enum.auto()
    POINTER_OVERFLOW = enum.auto()
    SHIFT = enum.auto()
    NULL_POINTER = enum.auto()
    OUT_OF_BOUNDS = enum.auto()
    USE_AFTER_SCOPE = enum.auto()
    USE_AFTER_RETURN = enum.auto()
    USE_AFTER_FREE = enum.auto()
    UNINITIALISED = enum.auto()
    ALIASING = enum.auto()
    MISALIGNED = enum.auto()
    INVALID_VALUE = enum.auto()
    INVALID_OPERAND = enum.auto()
    # No sanitizer looks for the next four.
    ENDLESS_LOOP = enum.auto()
    WAITING_LOOP = enum.auto()
    FAST_MATH = enum.auto()
    # This alone breaks no rule: the build's flags let floats be rounded in another way.
    ROUNDING = enum.auto()
    OTHER = enum.auto()


class MemoryObject(NamedTuple):
    """The variable or the allocation that a report is about."""

    # "stack", "global" or "heap".
    storage: str
    # A variable's name; "" for an allocation.
    name: str
    # Where it is declared, allocated or freed, and the calls that led there.
    stack: tuple[Location, ...]


@dataclass(frozen=True)
class Finding:
    """One report of a sanitizer."""

    # Who made it, such as "AddressSanitizer"; "" for a place that passexplorer suspects.
    sanitizer: str
    kind: FaultKind
    message: str
    # The place, and then each call that led to it, without the sanitizer's own functions.
    stack: tuple[Location, ...]
    memory: MemoryObject | None = None

    @property
    def location(self) -> Location | None:
        """The place of the fault, or None if the report has no source line."""
        return self.stack[0] if self.stack else None


class Sanitizer(NamedTuple):
    """One of clang's sanitizers."""

    name: str
    # The arguments for each compile and for the link.
    arguments: tuple[str, ...]
    # The environment variable that has its options, and those that it needs.
    variable: str
    options: tuple[str, ...]
    # The kinds of fault that it looks for, and that a flag can hint at.
    kinds: frozenset[FaultKind] = frozenset()
    # Why one of its reports may be false; "" if it is not known to give false ones.
    false_alarms: str = ""


SANITIZERS = (
    Sanitizer(
        "UndefinedBehaviorSanitizer",
        ("-fsanitize=undefined",),
        "UBSAN_OPTIONS",
        ("report_error_type=1",),
        frozenset({FaultKind.SIGNED_OVERFLOW, FaultKind.POINTER_OVERFLOW, FaultKind.NULL_POINTER}),
    ),
    Sanitizer(
        "AddressSanitizer",
        ("-fsanitize=address",),
        "ASAN_OPTIONS",
        ("detect_leaks=0", "detect_stack_use_after_return=1", "detect_odr_violation=0"),
        frozenset({FaultKind.USE_AFTER_SCOPE}),
    ),
    Sanitizer(
        "MemorySanitizer",
        ("-fsanitize=memory", "-fsanitize-memory-track-origins"),
        "MSAN_OPTIONS",
        ("exitcode=0",),
        frozenset({FaultKind.UNINITIALISED}),
        "it also reports memory that a library wrote, if that library was not built with it",
    ),
    Sanitizer(
        "TypeSanitizer",
        ("-fsanitize=type",),
        "TYSAN_OPTIONS",
        (),
        frozenset({FaultKind.ALIASING}),
        "it also reports some uses of unions and of reused memory that are allowed",
    ),
)
# With these, a program goes on after a report, and the report has source lines. A program that is
# built with _FORTIFY_SOURCE calls functions that the sanitizers do not watch.
COMMON_ARGUMENTS = (
    *("-O0", "-g", "-w", "-fno-lto", "-fno-omit-frame-pointer", "-U_FORTIFY_SOURCE"),
    *("-fsanitize-recover=all", "-fno-sanitize-trap=all"),
)
_COMMON_OPTIONS = (
    *("halt_on_error=0", "print_stacktrace=1", "print_legend=0", "color=never"),
    *("allow_addr2line=1", 'stack_trace_format="    #%n %l:%c %s -- %f"'),
)
_FRAME = re.compile(r" +#\d+ (?P<line>\d+):(?P<column>\d+) (?P<file>.*?) -- (?P<function>.*)")
_RUNTIME_FILE = re.compile(r"compiler-rt.*/lib/|/sysdeps/|/csu/")
_START_OF_REPORT = re.compile(
    r"(?:==\d+== ?(?:ERROR|WARNING): \w+Sanitizer: (?P<kind>[\w-]+)"
    r"|^(?P<file>.*?)(?::(?P<line>\d+))?(?::(?P<column>\d+))?: runtime error: (?P<message>.*))",
    re.MULTILINE,
)
_UNDEFINED_KIND = re.compile(r"^SUMMARY: UndefinedBehaviorSanitizer: ([\w-]+)", re.MULTILINE)
_ACCESS = re.compile(r"^(READ|WRITE) (of size \d+) at \w+(?: thread \w+)?(.*)", re.MULTILINE)
_ADDRESS = re.compile(r"0x[0-9a-f]{8,}")
_STACK_VARIABLE = re.compile(r"'(?P<name>[^']+)'(?: \(line (?P<line>\d+)\))? <== Memory access")
_GLOBAL_VARIABLE = re.compile(r"global variable '(?P<name>[^']+)' defined in '(?P<file>[^':]+)")
_UNINITIALISED_VARIABLE = re.compile(r"created by an allocation of '(?P<name>[^']*)'")
_HEAP_EVENT = re.compile(r"(?:freed|allocated) by thread|created by a heap allocation")
# The kind of fault for each pattern of the names that the sanitizers give their reports.
_KINDS = {
    "signed-integer-overflow": FaultKind.SIGNED_OVERFLOW,
    "pointer-overflow": FaultKind.POINTER_OVERFLOW,
    "invalid-shift-exponent": FaultKind.SHIFT,
    "null-pointer-use.*|invalid-null-.*|nullptr-.*": FaultKind.NULL_POINTER,
    "out-of-bounds-index|.*-buffer-(over|under)flow": FaultKind.OUT_OF_BOUNDS,
    "stack-use-after-scope": FaultKind.USE_AFTER_SCOPE,
    "stack-use-after-return": FaultKind.USE_AFTER_RETURN,
    "heap-use-after-free": FaultKind.USE_AFTER_FREE,
    "use-of-uninitialized-value": FaultKind.UNINITIALISED,
    "type-aliasing-violation": FaultKind.ALIASING,
    "misaligned-pointer-use": FaultKind.MISALIGNED,
    "invalid-(bool|enum)-load": FaultKind.INVALID_VALUE,
    "float-cast-overflow|invalid-builtin-use": FaultKind.INVALID_OPERAND,
}


def options_of(sanitizer: Sanitizer, symbolizer: str | None) -> str:
    """Return the value of a sanitizer's variable. It then reports on standard error."""
    options = [*_COMMON_OPTIONS, *sanitizer.options]
    if symbolizer:
        options.append(f'external_symbolizer_path="{symbolizer}"')
    return ":".join(options)


def _first_stack(text: str) -> tuple[Location, ...]:
    """Return the frames of the first stack in some text that are in the program's source."""
    stack = []
    has_begun = False
    for line in text.splitlines():
        frame = _FRAME.fullmatch(line)
        if frame is None and has_begun:
            break
        has_begun = frame is not None
        if frame and int(frame["line"]) and not _RUNTIME_FILE.search(frame["file"]):
            file = os.path.normpath(frame["file"])
            place = int(frame["line"]), int(frame["column"])
            stack.append(Location(file, *place, frame["function"], None))
    return tuple(stack)


def _memory_in(report: str) -> MemoryObject | None:
    """Return the variable or the allocation that a report describes, or None."""
    if variable := _STACK_VARIABLE.search(report):
        frames = _first_stack(report.partition("is located in stack")[2])
        if frames and variable["line"]:
            frames = (Location(frames[0].file, int(variable["line"]), 0, frames[0].function, None),)
        return MemoryObject("stack", variable["name"], frames)
    if variables := list(_GLOBAL_VARIABLE.finditer(report)):
        # Between two variables, both are named. It is the one before the address that is overrun.
        overrun = [
            variable
            for variable in variables
            if report.endswith(("after ", "right of "), 0, variable.start())
        ]
        variable = (overrun or variables)[0]
        return MemoryObject(
            "global", variable["name"], (Location(variable["file"], 0, 0, "", None),)
        )
    if variable := _UNINITIALISED_VARIABLE.search(report):
        return MemoryObject("stack", variable["name"], _first_stack(report[variable.end() :]))
    if event := _HEAP_EVENT.search(report):
        return MemoryObject("heap", "", _first_stack(report[event.end() :]))
    return None


def _kind_named(name: str) -> FaultKind:
    for pattern, kind in _KINDS.items():
        if re.fullmatch(pattern, name):
            return kind
    return FaultKind.OTHER


def _undefined_behaviour(sanitizer: Sanitizer, start: re.Match[str], report: str) -> Finding:
    """Read a report whose first line has its place and its message."""
    summary = _UNDEFINED_KIND.search(report)
    stack = _first_stack(report)
    if start["line"]:
        # The first line has the column of the operand, and the stack that of the whole call.
        place = int(start["line"]), int(start["column"] or 0)
        if stack:
            stack = (Location(stack[0].file, *place, stack[0].function, None), *stack[1:])
        else:
            stack = (Location(start["file"], *place, "", None),)
    message = _ADDRESS.sub("0x…", start["message"])
    return Finding(sanitizer.name, _kind_named(summary[1] if summary else ""), message, stack)


def _memory_error(sanitizer: Sanitizer, name: str, report: str) -> Finding:
    """Read a report whose first line has only its kind."""
    message = name
    if access := _ACCESS.search(report):
        message += f": {access[1].lower()} {access[2]}{access[3]}"
    memory = _memory_in(report)
    if memory and memory.name:
        message += f", of '{memory.name}'"
    return Finding(sanitizer.name, _kind_named(name), message, _first_stack(report), memory)


def findings_in(sanitizer: Sanitizer, log: str) -> Iterator[Finding]:
    """Yield the reports in a sanitizer's log, in order."""
    starts = list(_START_OF_REPORT.finditer(log))
    ends = [*(start.start() for start in starts[1:]), len(log)]
    for start, end in zip(starts, ends, strict=False):
        report = log[start.start() : end]
        if start["kind"]:
            yield _memory_error(sanitizer, start["kind"], report)
        elif _UNDEFINED_KIND.search(report):
            # Without a summary, "runtime error" is the program's own message.
            yield _undefined_behaviour(sanitizer, start, report)
