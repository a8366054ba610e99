"""What a run left undone in the user's code."""

import functools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from passexplorer.analysis import structure
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import in_words
from passexplorer.ir.listing import InstructionText
from passexplorer.ir.parsing import opcode_of
from passexplorer.probes.remarks import remarks_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.remarks import Remark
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
# Where the vectoriser is off it still runs, for loops with a pragma, and says this of the others.
_VECTORISER_IS_OFF = "MissedForceOnly"
SUCCESSES = {"loop": ("Vectorized",), "call": ("Inlined", "AlwaysInline")}
_KINDS: dict[str, MissKind] = {
    "loop-vectorize": "loop",
    "licm": "load",
    **dict.fromkeys(("inline", "always-inline"), "call"),
}
# The passes whose remarks a `Contrast` goes by: of what they did, and of what they missed.
SAYS_DONE, SAYS_MISSED = ["loop-vectorize", "inline"], ["licm"]
_FLOATING = re.compile(r"\b(b?float|double|half|x86_fp80|(ppc_)?fp128)\b")
# What Rust and the C++ libraries call when an index is out of range.
_OUT_OF_BOUNDS = re.compile(r"panic_bounds_check|slice_\w*(index|len)\w*_fail|throw_out_of_range")
# The headers in which that is a key that is missing.
_MAPS = re.compile(r"/c\+\+/.*map(\.h)?$")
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


def _anywhere(miss: Miss) -> Miss:
    """A call may be inlined into the function that it is written in, and come here with that."""
    return miss._replace(function="") if miss.kind == "call" and miss.line else miss


class Contrast(NamedTuple):
    """How a run with changes differs from the one that missed something, but for its code."""

    gone: frozenset[str]  # functions
    done: frozenset[Miss]  # more often, by the remarks
    refused: dict[Miss, frozenset[int]]  # loads, with their columns

    def verdict(self, miss: Miss) -> bool | None:
        """Whether it did what was missed, or None if it takes its code to tell."""
        if miss.function in self.gone:
            return False
        if miss.kind == "load":
            return None if miss in self.refused else True
        if miss in self.done:
            return True
        return None if miss.kind == "check" or _anywhere(miss) in self.done else False


def _by_miss(remarks: Iterable[tuple[str, Remark]]) -> dict[Miss, list[Remark]]:
    found: dict[Miss, list[Remark]] = {}
    for name, each in remarks:
        if kind := _KINDS.get(name):
            callee = each.named.get("Callee", "") if kind == "call" else ""
            miss = Miss(kind, each.function, each.file, each.line, callee)
            found.setdefault(miss, []).append(each)
    return found


def _successes(remarks: dict[Miss, list[Remark]]) -> Counter[Miss]:
    return Counter(
        miss
        for miss, own in remarks.items()
        for each in own
        if each.identifier in SUCCESSES.get(miss.kind, ())
    )


def _refused_columns(miss: Miss, remarks: Iterable[Remark]) -> frozenset[int]:
    return frozenset(each.column for each in remarks if each.identifier in _REFUSALS[miss.kind])


def remarks_with_passes(run: RecordedRun) -> Iterator[tuple[str, Remark]]:
    """A recorded run's."""
    passes = run.data.steps["name"].tolist()
    return ((run.data.strings[passes[each.step]], each) for each in remarks_of(run))


class Misses:
    """For `run.cached`. It reads only the functions that it is asked about."""

    def __init__(self, run: RecordedRun) -> None:
        self._run, self._final = run, ModuleState.final(run)
        self._files = run.cached(SourceFiles)
        self.locations = self._files.locations
        self._names = {each.entity: each.name for each in self._final.globals}
        self._calls = functools.cache(self._calls_in)
        self.in_loops = functools.cache(self._instructions_in_loops)
        self.loads = functools.cache(self._loads_in_loops)
        self.checks = functools.cache(self._checks_in)

    def _instructions(self, function: str) -> Iterator[InstructionText]:
        blocks = self._final.listing(function).blocks
        return (each for block in blocks for each in block.instructions)

    def _calls_in(self, function: str) -> list[tuple[str, InstructionText]]:
        """The direct ones, each with its callee."""
        own = self._instructions(function)
        return [(self._names[each.callee], each) for each in own if each.callee in self._names]

    def _instructions_in_loops(self, function: str) -> list[InstructionText]:
        blocks = self._final.listing(function).blocks
        inside = {at for loop in structure.flow_of(blocks).loops for at in loop}
        return [each for at in inside for each in blocks[at].instructions]

    def _loads_in_loops(self, function: str) -> list[InstructionText]:
        return [each for each in self.in_loops(function) if opcode_of(each.own_text) == "load"]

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
        """Where it is in the user's files: for a library's code, at the call if there is one."""
        if self._own_place([own := (miss.file, miss.line)]) == own:
            return own
        chains = map(self._places, self._instructions(miss.function))
        call = self._own_place(next((each for each in chains if own in each), []))
        return call if call[1] else own

    @functools.cached_property
    def _remarks(self) -> dict[Miss, list[Remark]]:
        return _by_miss(remarks_with_passes(self._run))

    @functools.cached_property
    def with_vectoriser_off(self) -> set[str]:
        """The functions with a loop that the vectoriser passed over only because it is off."""
        return {
            miss.function
            for miss, own in self._remarks.items()
            if all(each.identifier == _VECTORISER_IS_OFF for each in own)
        }

    def refusals_of(self, miss: Miss) -> list[Remark]:
        """The remarks that say that it was not done, in order."""
        own = self._remarks.get(miss, ())
        return [each for each in own if each.identifier in _REFUSALS[miss.kind]]

    def has_floating_point(self, function: str) -> bool:
        """Whether it has any, or a function that it comes to call."""
        reached = [function]
        for name in reached:
            if any(_FLOATING.search(each.own_text) for each in self._instructions(name)):
                return True
            callees = {callee for callee, _ in self._calls(name) if self.is_there(callee)}
            reached += callees.difference(reached)
        return False

    def _checks_in(self, function: str) -> list[Miss]:
        failures = (each for callee, each in self._calls(function) if _OUT_OF_BOUNDS.search(callee))
        checks = [
            Miss("check", function, *self._own_place(places))
            for places in map(self._places, failures)
            if not any(_MAPS.search(file) for file, _ in places)
        ]
        data = self._run.data
        is_numbas = data.language == "python" and function == data.program
        variables = (each for each in self._final.globals if each.kind == Kind.VARIABLE)
        if is_numbas and any(_NUMBAS_MESSAGE in self._run.history.header(v) for v in variables):
            checks.append(Miss("check", function, "", 0))
        return checks

    def left(self, miss: Miss, columns: frozenset[int] | None = None) -> int:
        """In how many of these columns, or of all, the final code has such a call or load."""
        if miss.kind == "call":
            # A copy that LLVM makes of a function has its name, a dot, and more.
            calls = self._calls(miss.function)
            alike = [each for name, each in calls if f"{name}.".startswith(f"{miss.callee}.")]
        else:
            alike = self.loads(miss.function)
        places = (self._files.locations.frames_of(each.text) for each in alike)
        found = {(own[0].line, own[0].column) if own and miss.line else (0, 0) for own in places}
        return sum(line == miss.line and (columns is None or at in columns) for line, at in found)

    def found_in(self, functions: list[str]) -> list[Miss]:
        """In the order of the functions, and then of the lines."""
        order = {name: at for at, name in enumerate(functions) if self.is_there(name)}
        own = (miss for miss in self._remarks if miss.function in order)
        refused = ((miss, _refused_columns(miss, self._remarks[miss])) for miss in own)
        misses = [m for m, at in refused if at and (m.kind == "loop" or self.left(m, at))]
        misses += dict.fromkeys(check for name in order for check in self.checks(name))
        return sorted(misses, key=lambda miss: (order[miss.function], self.place_of(miss)[1]))

    @functools.cached_property
    def _done(self) -> Counter[Miss]:
        return _successes(self._remarks)

    def _as_ours(self, theirs: "Misses", miss: Miss) -> Miss:
        """Another run's miss under our name for the main file. rustc calls edited source <anon>."""
        is_renamed = theirs.locations.main_file != self.locations.main_file
        if is_renamed and miss.file and theirs.locations.is_main(miss.file):
            return miss._replace(file=self.locations.main_file)
        return miss

    def contrast(self, theirs: "Misses", remarks: Iterable[tuple[str, Remark]]) -> Contrast:
        """With another run, given its remarks, each with its pass."""
        said = {self._as_ours(theirs, miss): own for miss, own in _by_miss(remarks).items()}
        done = _successes(said) - self._done
        loads = {m: _refused_columns(m, own) for m, own in said.items() if m.kind == "load"}
        return Contrast(
            gone=frozenset(name for name in self._final.definitions if not theirs.is_there(name)),
            done=frozenset((*done, *map(_anywhere, done))),
            refused={miss: columns for miss, columns in loads.items() if columns},
        )

    def chains(self, function: str) -> set[tuple[str, tuple[tuple[int, int], ...]]]:
        """Each call of a function that is defined, with its place and those of the calls around."""
        frames_of = self._files.locations.frames_of
        return {
            (callee, tuple((frame.line, frame.column) for frame in frames_of(each.text)))
            for callee, each in self._calls(function)
            if self.is_there(callee)
        }

    def _is_wrapped_in(self, theirs: "Misses", miss: Miss) -> bool:
        """Whether the callee went into a function between, which is now too large to inline."""
        before = self.chains(miss.function)
        own = (
            at for callee, at in before if callee == miss.callee and at and at[0][0] == miss.line
        )
        outer = {at[inner:] for at in own for inner in range(1, len(at))}
        return any(at in outer for _, at in theirs.chains(miss.function) - before)

    def is_done_in(self, theirs: "Misses", contrast: Contrast, miss: Miss) -> bool:
        """For a miss on which the contrast has no verdict."""
        if miss.kind == "check":
            # Checks that are merged lose their line, so the function must have that many fewer too.
            before = self.checks(miss.function)
            after = [self._as_ours(theirs, check) for check in theirs.checks(miss.function)]
            return miss not in after and len(after) <= len(before) - before.count(miss)
        if miss.kind == "call":
            return theirs.left(miss) < self.left(miss) and not self._is_wrapped_in(theirs, miss)
        own = self.left(miss, _refused_columns(miss, self._remarks[miss]))
        return theirs.left(miss, contrast.refused[miss]) < own
