"""Finds what a run left undone in the user's code, and tells whether another run did it."""

import functools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from passexplorer.analysis import structure
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.ir.listing import InstructionText
from passexplorer.ir.parsing import opcode_of
from passexplorer.runners.program_runner import TrialRun
from passexplorer.store.remarks import PassRemark, Remark
from passexplorer.store.schema import Kind
from passexplorer.unblocking.miss import Miss, MissKind, TrialSummary, in_any_function

# A file and a line in it. The line is 0 if it is not known.
SourceLine = tuple[str, int]
# A callee, with the line and column of its call and of each call that this one was inlined at.
CallChain = tuple[str, tuple[tuple[int, int], ...]]

# LLVM's identifiers for the remarks that say that a thing was not done, and that it was.
_REFUSALS = {
    "loop": ("MissedDetails", "VectorizationNotBeneficial"),
    "load": ("LoadWithLoopInvariantAddressInvalidated", "LoadWithLoopInvariantAddressCondExecuted"),
    "call": ("TooCostly", "NeverInline"),
}
SUCCESS_REMARKS = {"loop": ("Vectorized",), "call": ("Inlined", "AlwaysInline")}
# Where the vectoriser is off it still runs, for loops with a pragma, and says this of the others.
_VECTORISER_IS_OFF = "MissedForceOnly"
_KIND_OF_PASS: dict[str, MissKind] = {
    "loop-vectorize": "loop",
    "licm": "load",
    "inline": "call",
    "always-inline": "call",
}
# A trial is judged by the "passed" remarks of the first list's passes, and the "missed" remarks of
# the second's.
PASSED_REMARK_PASSES = ["loop-vectorize", "inline"]
MISSED_REMARK_PASSES = ["licm"]
_FLOATING_POINT_TYPE = re.compile(r"\b(b?float|double|half|x86_fp80|(ppc_)?fp128)\b")
# What Rust and the C++ libraries call when an index is out of range.
_OUT_OF_BOUNDS = re.compile(r"panic_bounds_check|slice_\w*(index|len)\w*_fail|throw_out_of_range")
# In these headers, such a call is for a missing key, and so is no bounds check.
_MAP_HEADER = re.compile(r"/c\+\+/.*map(\.h)?$")
# Numba calls nothing, and has this in the exception that it keeps ready.
_NUMBAS_MESSAGE = "is out of bounds"


def _group_by_miss(remarks: Iterable[PassRemark]) -> dict[Miss, list[Remark]]:
    """Group the remarks on loops, loads and calls by what they are about."""
    groups: dict[Miss, list[Remark]] = {}
    for pass_name, remark in remarks:
        if kind := _KIND_OF_PASS.get(pass_name):
            callee = remark.named.get("Callee", "") if kind == "call" else ""
            miss = Miss(kind, remark.function, remark.file, remark.line, callee)
            groups.setdefault(miss, []).append(remark)
    return groups


def _count_successes(groups: dict[Miss, list[Remark]]) -> Counter[Miss]:
    """For each loop, call or other candidate, how many of its remarks report success."""
    return Counter(
        miss
        for miss, remarks in groups.items()
        for remark in remarks
        if remark.identifier in SUCCESS_REMARKS.get(miss.kind, ())
    )


def _refused_columns(miss: Miss, remarks: Iterable[Remark]) -> frozenset[int]:
    """The source columns of the remarks in which LLVM refuses this kind of optimisation."""
    return frozenset(
        remark.column for remark in remarks if remark.identifier in _REFUSALS[miss.kind]
    )


class Misses:
    """What one run missed. It reads only the functions that it is asked about."""

    def __init__(self, trial: TrialRun) -> None:
        self._run = trial.run
        self.follows_link = trial.run.runner.follows_link
        self.remarks_by_miss = _group_by_miss(trial.remarks)
        self._final = ModuleState.final(trial.run)
        self._files = trial.run.cached(SourceFiles)
        self.locations = self._files.locations
        self._names = {state.entity: state.name for state in self._final.globals}
        self._direct_calls = functools.cache(self._find_direct_calls)
        self.instructions_in_loops = functools.cache(self._find_instructions_in_loops)
        self.loads_in_loops = functools.cache(self._find_loads_in_loops)
        self.bounds_checks = functools.cache(self._find_bounds_checks)

    def _instructions(self, function: str) -> Iterator[InstructionText]:
        for block in self._final.listing(function).blocks:
            yield from block.instructions

    def _find_direct_calls(self, function: str) -> list[tuple[str, InstructionText]]:
        """Return the callee and the instruction of each direct call in a function."""
        return [
            (self._names[instruction.callee], instruction)
            for instruction in self._instructions(function)
            if instruction.callee in self._names
        ]

    def _find_instructions_in_loops(self, function: str) -> list[InstructionText]:
        """The instructions that are inside any loop of a function, in the final module."""
        blocks = self._final.listing(function).blocks
        in_loops = {index for loop in structure.flow_of(blocks).loops for index in loop}
        return [instruction for index in in_loops for instruction in blocks[index].instructions]

    def callees_in_loops(self, function: str) -> list[str]:
        """Return the functions that are called directly inside any loop of a function."""
        callees = (instruction.callee for instruction in self.instructions_in_loops(function))
        return sorted({self._names[callee] for callee in callees if callee in self._names})

    def _find_loads_in_loops(self, function: str) -> list[InstructionText]:
        instructions = self.instructions_in_loops(function)
        return [load for load in instructions if opcode_of(load.own_text) == "load"]

    def _source_lines(self, instruction: InstructionText) -> list[SourceLine]:
        """Return an instruction's own line, and then that of each call that it was inlined at."""
        frames = self.locations.frames_of(instruction.text)
        return [(frame.file.path, frame.line) for frame in frames]

    def is_defined(self, function: str) -> bool:
        """Tell whether the final code defines a function."""
        state = self._final.definitions.get(function)
        return state is not None and state.kind == Kind.DEFINITION

    def _first_in_users_files(self, lines: list[SourceLine]) -> SourceLine:
        """The first of these source lines that is in one of the user's files, or ("", 0)."""
        for file, line in lines:
            if line and self._files.is_mine(file):
                return file, line
        return "", 0

    def place_of(self, miss: Miss) -> SourceLine:
        """Return a miss's line in the user's files. For a library's code, that is the call's."""
        place = miss.file, miss.line
        if self._first_in_users_files([place]) == place:
            return place
        chains = map(self._source_lines, self._instructions(miss.function))
        chain = next((lines for lines in chains if place in lines), [])
        file, line = self._first_in_users_files(chain)
        return (file, line) if line else place

    @functools.cached_property
    def functions_with_vectoriser_off(self) -> set[str]:
        """The functions with a loop that the vectoriser passed over only because it is off."""
        return {
            miss.function
            for miss, remarks in self.remarks_by_miss.items()
            if all(remark.identifier == _VECTORISER_IS_OFF for remark in remarks)
        }

    def is_refused(self, miss: Miss) -> bool:
        """Tell whether a pass has considered a loop, a load or a call, and refused it."""
        return bool(_refused_columns(miss, self.remarks_by_miss.get(miss, ())))

    def last_refusal(self, miss: Miss) -> Remark:
        """Return the last remark that says that a missed loop, load or call was not done."""
        remarks = self.remarks_by_miss[miss]
        return [remark for remark in remarks if remark.identifier in _REFUSALS[miss.kind]][-1]

    def has_floating_point(self, function: str) -> bool:
        """Tell whether a function has floating point, or any function that it may reach has."""
        reached = [function]
        for name in reached:
            instructions = self._instructions(name)
            if any(_FLOATING_POINT_TYPE.search(line.own_text) for line in instructions):
                return True
            callees = {callee for callee, _ in self._direct_calls(name) if self.is_defined(callee)}
            reached += callees.difference(reached)
        return False

    def _has_numbas_bounds_checks(self, function: str) -> bool:
        """Whether this is the Numba kernel, and the final module has its out-of-bounds text."""
        data = self._run.data
        if data.language != "python" or function != data.program:
            return False
        variables = (state for state in self._final.globals if state.kind == Kind.VARIABLE)
        return any(_NUMBAS_MESSAGE in self._run.history.header(state) for state in variables)

    def _find_bounds_checks(self, function: str) -> list[Miss]:
        """A `Miss` for each bounds check that is left in a function's final IR."""
        checks = []
        for callee, call in self._direct_calls(function):
            if not _OUT_OF_BOUNDS.search(callee):
                continue
            lines = self._source_lines(call)
            if not any(_MAP_HEADER.search(file) for file, _ in lines):
                checks.append(Miss("check", function, *self._first_in_users_files(lines)))
        if self._has_numbas_bounds_checks(function):
            checks.append(Miss("check", function, "", 0))
        return checks

    def count_remaining(self, miss: Miss, columns: frozenset[int] | None = None) -> int:
        """Count the columns of a miss's line in which the final code still has its call or load.

        If `columns` are given, only those are counted.
        """
        if miss.kind == "call":
            # A copy that LLVM makes of a function has its name, a dot, and more.
            instructions = [
                call
                for callee, call in self._direct_calls(miss.function)
                if f"{callee}.".startswith(f"{miss.callee}.")
            ]
        else:
            instructions = self.loads_in_loops(miss.function)
        places = set()
        for instruction in instructions:
            frames = self.locations.frames_of(instruction.text)
            places.add((frames[0].line, frames[0].column) if frames and miss.line else (0, 0))
        return sum(
            line == miss.line and (columns is None or column in columns) for line, column in places
        )

    def calls_of_declarations(self, functions: list[str]) -> list[Miss]:
        """Return a miss for each of the user's calls in some functions whose callee has no body."""
        calls = []
        for function in filter(self.is_defined, functions):
            for callee, call in self._direct_calls(function):
                if self.is_defined(callee) or callee.startswith("llvm."):
                    continue
                lines = self._source_lines(call)
                # The `main` that rustc writes has only the standard library's lines.
                is_in_library = any(line for _, line in lines) and not any(
                    self._files.is_mine(file) for file, _ in lines
                )
                if not is_in_library:
                    file, line = lines[0] if lines else ("", 0)
                    calls.append(Miss("call", function, file, line, callee))
        return list(dict.fromkeys(calls))

    def find_in(self, functions: list[str], other_misses: Iterable[Miss] = ()) -> list[Miss]:
        """Return the misses in some functions, and `other_misses`, by function and then by line."""
        order = {name: index for index, name in enumerate(functions) if self.is_defined(name)}
        misses = []
        for miss, remarks in self.remarks_by_miss.items():
            if miss.function not in order:
                continue
            columns = _refused_columns(miss, remarks)
            if columns and (miss.kind == "loop" or self.count_remaining(miss, columns)):
                misses.append(miss)
        misses += dict.fromkeys(check for name in order for check in self.bounds_checks(name))
        misses = list(dict.fromkeys((*misses, *other_misses)))
        return sorted(misses, key=lambda miss: (order[miss.function], self.place_of(miss)[1]))

    @functools.cached_property
    def _successes(self) -> Counter[Miss]:
        return _count_successes(self.remarks_by_miss)

    def translate(self, other: "Misses", miss: Miss) -> Miss:
        """Return another run's miss with this run's name for the main file.

        The names differ for edited source, which rustc calls <anon>.
        """
        is_renamed = other.locations.main_file != self.locations.main_file
        if is_renamed and miss.file and other.locations.is_main(miss.file):
            return miss._replace(file=self.locations.main_file)
        return miss

    def summarise(self, trial: "Misses") -> TrialSummary:
        """Compare the remarks and the functions of a run with changes against this run's."""
        groups = {
            self.translate(trial, miss): remarks for miss, remarks in trial.remarks_by_miss.items()
        }
        done = _count_successes(groups) - self._successes
        refused_loads = {}
        for miss, remarks in groups.items():
            if miss.kind == "load" and (columns := _refused_columns(miss, remarks)):
                refused_loads[miss] = columns
        removed = (name for name in self._final.definitions if not trial.is_defined(name))
        return TrialSummary(
            removed_functions=frozenset(removed),
            done=frozenset((*done, *map(in_any_function, done))),
            refused_loads=refused_loads,
            follows_link=trial.follows_link,
        )

    def call_chains(self, function: str) -> set[CallChain]:
        """Return the chain of each call in a function whose callee the final code defines."""
        frames_of = self.locations.frames_of
        return {
            (callee, tuple((frame.line, frame.column) for frame in frames_of(call.text)))
            for callee, call in self._direct_calls(function)
            if self.is_defined(callee)
        }

    def _has_moved_into_wrapper(self, trial: "Misses", miss: Miss) -> bool:
        """Tell whether the callee went into a function between, that is now too large to inline."""
        chains_before = self.call_chains(miss.function)
        outer_calls = {
            places[depth:]
            for callee, places in chains_before
            if callee == miss.callee and places and places[0][0] == miss.line
            for depth in range(1, len(places))
        }
        new_chains = trial.call_chains(miss.function) - chains_before
        return any(places in outer_calls for _, places in new_chains)

    def is_done_in_code(self, trial: "Misses", summary: TrialSummary, miss: Miss) -> bool:
        """Tell from a trial's final code whether it did a miss that its summary leaves open."""
        if miss.kind == "check":
            # Checks that are merged lose their line, so the function must have that many fewer too.
            before = self.bounds_checks(miss.function)
            after = [self.translate(trial, check) for check in trial.bounds_checks(miss.function)]
            return miss not in after and len(after) <= len(before) - before.count(miss)
        if miss.kind == "call":
            has_fewer_calls = trial.count_remaining(miss) < self.count_remaining(miss)
            return has_fewer_calls and not self._has_moved_into_wrapper(trial, miss)
        loads_before = self.count_remaining(
            miss, _refused_columns(miss, self.remarks_by_miss[miss])
        )
        return trial.count_remaining(miss, summary.refused_loads[miss]) < loads_before
