"""What a run left undone in the user's code."""

import functools
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from passexplorer.analysis import structure
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import in_words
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
_SUCCESSES = {"loop": ("Vectorized",), "call": ("Inlined", "AlwaysInline")}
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


class _Placed(NamedTuple):
    instruction: InstructionText
    depth: int  # of loops
    places: list[tuple[str, int]]  # its own file and line, then those of the calls around it


class Misses:
    """For `run.derived`."""

    def __init__(self, run: Recording) -> None:
        self._run, self._final = run, ModuleState.final(run)
        self._files = run.derived(SourceFiles)
        self._code = functools.cache(self._instructions_of)
        self._names = {each.entity: each.name for each in self._final.globals}

    def _instructions_of(self, function: str) -> list[_Placed]:
        blocks, frames_of = self._final.listing(function).blocks, self._files.locations.frames_of
        depths = Counter(at for loop in structure.flow_of(blocks).loops for at in loop)
        return [
            _Placed(each, depths[at], [(f.file.path, f.line) for f in frames_of(each.text)])
            for at, block in enumerate(blocks)
            for each in block.instructions
        ]

    def _is_there(self, function: str) -> bool:
        state = self._final.definitions.get(function)
        return state is not None and state.kind == Kind.DEFINITION

    def _own_place(self, places: list[tuple[str, int]]) -> tuple[str, int]:
        return next((p for p in places if p[1] and self._files.is_mine(p[0])), ("", 0))

    def place_of(self, miss: Miss) -> tuple[str, int]:
        """Where it is in the user's files: for a library's code, at the call."""
        own = (miss.file, miss.line)
        chains = (each.places for each in self._code(miss.function) if own in each.places)
        return self._own_place([own, *next(chains, [])])

    @functools.cached_property
    def _remarks(self) -> dict[Miss, list[Remark]]:
        kinds: dict[str, MissKind] = {"loop-vectorize": "loop", "licm": "load", "inline": "call"}
        data, found = self._run.data, dict[Miss, list[Remark]]()
        for each in self._run.remarks():
            if kind := kinds.get(data.strings[data.steps["name"][each.step]]):
                callee = each.named.get("Callee", "") * (kind == "call")
                miss = Miss(kind, each.function, each.file, each.line, callee)
                found.setdefault(miss, []).append(each)
        return found

    def refusals_of(self, miss: Miss) -> list[Remark]:
        """The remarks that say that it was not done, in order."""
        own = self._remarks.get(miss, ())
        return [each for each in own if each.identifier in _REFUSALS[miss.kind]]

    def _checks_in(self, function: str) -> Iterator[Miss]:
        for instruction, _, places in self._code(function):
            if _OUT_OF_BOUNDS.search(self._names.get(instruction.callee or 0, "")):
                yield Miss("check", function, *self._own_place(places))
        data = self._run.data
        is_numbas = data.language == "python" and function == data.program
        if is_numbas and _NUMBAS_MESSAGE in self._final.module:
            yield Miss("check", function, "", 0)

    def _left(self, miss: Miss) -> int:
        """How many of the calls or the loads that were refused are in the final code."""
        columns = {each.column for each in self.refusals_of(miss)}
        frames_of = self._files.locations.frames_of

        def is_it(instruction: InstructionText, depth: int) -> bool:
            if miss.kind == "call":
                return self._names.get(instruction.callee or 0) == miss.callee
            return depth > 0 and opcode_of(instruction.own_text) == "load"

        places = (frames_of(i.text) for i, depth, _ in self._code(miss.function) if is_it(i, depth))
        found = {(own[0].line, own[0].column) if own and miss.line else (0, 0) for own in places}
        return len(found & {(miss.line, column) for column in columns})

    def found_in(self, functions: list[str]) -> list[Miss]:
        """In the order of the functions, and then of the lines."""
        order = {name: at for at, name in enumerate(functions) if self._is_there(name)}
        refused = (m for m in self._remarks if m.function in order and self.refusals_of(m))
        misses = [miss for miss in refused if miss.kind == "loop" or self._left(miss)]
        misses += dict.fromkeys(check for name in order for check in self._checks_in(name))
        return sorted(misses, key=lambda miss: (order[miss.function], self.place_of(miss)[1]))

    def score(self, miss: Miss) -> tuple[float, ...]:
        """Every part is higher in a run that did what was missed."""
        if not self._is_there(miss.function):
            return (-math.inf,)
        if miss.kind == "check":
            # Checks that are merged lose their line, so the function must have fewer too.
            checks = list(self._checks_in(miss.function))
            return -checks.count(miss), -len(checks)
        if miss.kind == "load":
            return (-self._left(miss),)
        done = (each.identifier in _SUCCESSES[miss.kind] for each in self._remarks.get(miss, ()))
        return (sum(done),)
