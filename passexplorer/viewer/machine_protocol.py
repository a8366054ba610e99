"""The shapes of the answers about registers and schedulers. protocol.py has the others."""

from typing import TypedDict

from passexplorer.viewer.protocol import CodeLine, Picture


class Interval(TypedDict):
    """The instructions over which a register is live: a row of `Snapshot.live_intervals`."""

    register: str
    register_class: str
    start: int
    end: int


class SpillMark(TypedDict):
    """A row of `Snapshot.spills`. Before allocation, it marks where a spilled value is defined."""

    kind: str  # "spill", "reload", or before allocation "spilled"
    position: int
    # The value's variables, or else its virtual register; "" if neither is known.
    name: str
    # Its source line and its weight, in words.
    details: str
    # That line as a place, or 0.
    place: int
    reason: str


class PressureSet(TypedDict):
    """The pressure in one of LLVM's sets of registers, at each instruction."""

    name: str
    limit: int
    amounts: list[int]
    classes: list[str]
    registerWeight: int


class Registers(TypedDict):
    """A machine function's instructions, live intervals, pressure and spills."""

    instructions: list[CodeLine]
    labels: list[tuple[int, CodeLine]]  # each with the position of the instruction below it
    intervals: list[Interval]
    pressure: list[PressureSet]  # the fullest first
    spills: list[SpillMark]
    # The version of the module that this is about, and whether an allocator was given that one
    # in place of the one that was asked for.
    version: int
    isBeforeAllocation: bool
    note: str


class RegionChoice(TypedDict):
    """A scheduler's region, as its menu has it."""

    label: str
    block: int
    keys: list[int]  # of its instructions


class ScheduledLine(TypedDict):
    """An instruction of a region: a row of `Step.schedule`."""

    line: CodeLine
    before: int
    after: int
    latency: int
    depth: int
    isCritical: bool


class Schedule(TypedDict):
    """One region of a scheduler's step, as a picture or else as lines in their new order."""

    step: int
    name: str
    regions: list[RegionChoice]
    region: int
    picture: Picture | None
    lines: list[ScheduledLine]
    # The length of the critical path and how much moved; or why there is no region.
    summary: str
