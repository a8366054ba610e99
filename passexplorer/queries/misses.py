"""What a run left undone in the user's code."""

import functools
import math
import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from passexplorer.analysis import structure
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import in_words
from passexplorer.ir import dumps, modules
from passexplorer.ir.listing import InstructionText
from passexplorer.ir.parsing import opcode_of
from passexplorer.store.recording import Recording
from passexplorer.store.replayer import Remark
from passexplorer.store.schema import Kind

MissKind = Literal["loop", "load", "call", "check"]
_WORDS = {
    "loop": "loop not vectorised",
    "load": "load not hoisted",
    "call": "call of {} not inlined",
    "check": "bounds check kept",
}
# LLVM's names for the remarks that say that it was not done, and that it was.
_REFUSALS = {
    "loop": ("MissedDetails", "VectorizationNotBeneficial"),
    "load": ("LoadWithLoopInvariantAddressInvalidated", "LoadWithLoopInvariantAddressCondExecuted"),
    "call": ("TooCostly", "NeverInline"),
}
SUCCESSES = {"loop": ("Vectorized",), "call": ("Inlined", "AlwaysInline")}
_KINDS: dict[str, MissKind] = {"loop-vectorize": "loop", "licm": "load", "inline": "call"}
# All the remarks that `Misses.score` goes by.
SCORED = frozenset((*SUCCESSES["loop"], *SUCCESSES["call"], *_REFUSALS["load"]))
# What Rust and the C++ libraries call when an index is out of range.
_OUT_OF_BOUNDS = re.compile(r"panic_bounds_check|slice_\w*(index|len)\w*_fail|throw_out_of_range")
# Numba calls nothing, and has this in the exception that it keeps ready.
_NUMBAS_MESSAGE = "is out of bounds"


class Miss(NamedTuple):
    """It has no column, since a change to the source may move that."""

    kind: MissKind
    function: str
    file: str
    line: int
    callee: str = ""

    @property
    def words(self) -> str:
        """What was missed."""
        return _WORDS[self.kind].format(in_words(self.callee))


class Remarked(NamedTuple):
    """What a run's remarks say at the place of a miss."""

    done: int = 0  # how often
    refused: frozenset[int] = frozenset()  # in which columns


def _by_miss(remarks: Iterable[tuple[str, Remark]]) -> dict[Miss, list[Remark]]:
    found: dict[Miss, list[Remark]] = {}
    for name, each in remarks:
        if kind := _KINDS.get(name):
            callee = each.named.get("Callee", "") if kind == "call" else ""
            miss = Miss(kind, each.function, each.file, each.line, callee)
            found.setdefault(miss, []).append(each)
    return found


def _remarked(miss: Miss, remarks: list[Remark]) -> Remarked:
    return Remarked(
        sum(each.identifier in SUCCESSES.get(miss.kind, ()) for each in remarks),
        frozenset(each.column for each in remarks if each.identifier in _REFUSALS[miss.kind]),
    )


def summary_of(remarks: Iterable[tuple[str, Remark]]) -> dict[Miss, Remarked]:
    """Of remarks, each with its pass."""
    return {miss: _remarked(miss, own) for miss, own in _by_miss(remarks).items()}


def remarks_with_passes(run: Recording) -> Iterator[tuple[str, Remark]]:
    """A recorded run's."""
    passes = run.data.steps["name"].tolist()
    return ((run.data.strings[passes[each.step]], each) for each in run.remarks())


class Misses:
    """For `run.derived`. It reads only the functions that it is asked about."""

    def __init__(self, run: Recording) -> None:
        self._run, self._final = run, ModuleState.final(run)
        self._files = run.derived(SourceFiles)
        self._names = {each.entity: each.name for each in self._final.globals}
        self._calls = functools.cache(self._calls_in)
        self._loads = functools.cache(self._loads_in_loops)
        self._checks = functools.cache(self._checks_in)

    def _instructions(self, function: str) -> Iterator[InstructionText]:
        blocks = self._final.listing(function).blocks
        return (each for block in blocks for each in block.instructions)

    def _calls_in(self, function: str) -> list[tuple[str, InstructionText]]:
        """The direct ones, each with its callee."""
        own = self._instructions(function)
        return [(self._names[each.callee], each) for each in own if each.callee in self._names]

    def _loads_in_loops(self, function: str) -> list[InstructionText]:
        blocks = self._final.listing(function).blocks
        inside = {at for loop in structure.flow_of(blocks).loops for at in loop}
        own = (each for at in inside for each in blocks[at].instructions)
        return [each for each in own if opcode_of(each.own_text) == "load"]

    def _places(self, instruction: InstructionText) -> list[tuple[str, int]]:
        """Its own file and line, then those of the calls around it."""
        return [(f.file.path, f.line) for f in self._files.locations.frames_of(instruction.text)]

    def is_there(self, function: str) -> bool:
        """Whether the final code defines it."""
        state = self._final.definitions.get(function)
        return state is not None and state.kind == Kind.DEFINITION

    def _own_place(self, places: list[tuple[str, int]]) -> tuple[str, int]:
        return next((p for p in places if p[1] and self._files.is_mine(p[0])), ("", 0))

    def place_of(self, miss: Miss) -> tuple[str, int]:
        """Where it is in the user's files: for a library's code, at the call."""
        if self._own_place([own := (miss.file, miss.line)]) == own:
            return own
        chains = map(self._places, self._instructions(miss.function))
        return self._own_place(next((each for each in chains if own in each), []))

    @functools.cached_property
    def _remarks(self) -> dict[Miss, list[Remark]]:
        return _by_miss(remarks_with_passes(self._run))

    def refusals_of(self, miss: Miss) -> list[Remark]:
        """The remarks that say that it was not done, in order."""
        own = self._remarks.get(miss, ())
        return [each for each in own if each.identifier in _REFUSALS[miss.kind]]

    def remarked(self, miss: Miss) -> Remarked:
        """By this run's remarks."""
        return _remarked(miss, self._remarks.get(miss, []))

    def _checks_in(self, function: str) -> list[Miss]:
        checks = [
            Miss("check", function, *self._own_place(self._places(instruction)))
            for callee, instruction in self._calls(function)
            if _OUT_OF_BOUNDS.search(callee)
        ]
        data = self._run.data
        is_numbas = data.language == "python" and function == data.program
        if is_numbas and _NUMBAS_MESSAGE in self._final.module:
            checks.append(Miss("check", function, "", 0))
        return checks

    def _left(self, miss: Miss, columns: frozenset[int]) -> int:
        """How many of the calls or the loads that were refused are in the final code."""
        if miss.kind == "call":
            alike = [each for callee, each in self._calls(miss.function) if callee == miss.callee]
        else:
            alike = self._loads(miss.function)
        places = (self._files.locations.frames_of(each.text) for each in alike)
        found = {(own[0].line, own[0].column) if own and miss.line else (0, 0) for own in places}
        return len(found & {(miss.line, column) for column in columns})

    def found_in(self, functions: list[str]) -> list[Miss]:
        """In the order of the functions, and then of the lines."""
        order = {name: at for at, name in enumerate(functions) if self.is_there(name)}
        refused = ((m, self.remarked(m).refused) for m in self._remarks if m.function in order)
        misses = [m for m, at in refused if at and (m.kind == "loop" or self._left(m, at))]
        misses += dict.fromkeys(check for name in order for check in self._checks(name))
        return sorted(misses, key=lambda miss: (order[miss.function], self.place_of(miss)[1]))

    def score(self, miss: Miss, remarked: Remarked) -> tuple[float, ...]:
        """Every part is higher in a run that did what was missed."""
        if not self.is_there(miss.function):
            return (-math.inf,)
        if miss.kind == "check":
            # Checks that are merged lose their line, so the function must have fewer too.
            checks = self._checks(miss.function)
            return -checks.count(miss), -len(checks)
        if miss.kind == "load":
            return (-self._left(miss, remarked.refused),)
        return (remarked.done,)

    def is_done_by(self, miss: Miss, theirs: Remarked) -> bool | None:
        """Whether another run did what this one missed, or None if it takes that run's code."""
        if miss.kind == "check" or (miss.kind == "load" and theirs.refused):
            return None
        if miss.kind != "load" and theirs.done <= self.remarked(miss).done:
            return False
        header = self._run.history.header(self._final.definitions[miss.function])
        return None if dumps.is_discardable(modules.first_line_of(header)) else True
