"""Where one function of a run parts from one function of another, or of the same."""

import functools
import operator
import threading
from collections import Counter

from passexplorer.analysis.assembly import first_back_end_step
from passexplorer.analysis.inlining import definition_at
from passexplorer.analysis.module_state import ModuleState
from passexplorer.diffs.parting.courses import FunctionCourse, aligned_points, has_back_end
from passexplorer.diffs.parting.following import CodeDifference, DifferenceFollower, PointResult
from passexplorer.diffs.parting.pairing import CodePairing
from passexplorer.diffs.parting.readers import FunctionReader, ModuleReaders
from passexplorer.ir.canonical.form import CanonicalFunction
from passexplorer.ir.listing import BlockText
from passexplorer.store.history import GlobalState
from passexplorer.store.recording import Recording
from passexplorer.support.garbage import fewer_collections
from passexplorer.tasks.progress import progress, tick

_States = tuple[GlobalState | None, GlobalState | None]
_BOOKKEEPING_PASSES = frozenset(("lcssa", "loop-simplify"))


def first_lasting_of(
    differences: list[CodeDifference], *, skips_input: bool
) -> CodeDifference | None:
    """Return the difference to name as the first that lasts, or None if none lasts.

    One that ends as mere flags, registers or schedule counts only if there is no other. With
    `skips_input`, so does one that the inputs have. Of a step's differences, it is the largest.
    """

    def rank(difference: CodeDifference) -> tuple[bool, bool, int, int]:
        is_given = skips_input and difference.start == 0
        return difference.is_slight, is_given, difference.start, -difference.size

    lasting = (difference for difference in differences if difference.end is None)
    return min(lasting, key=rank, default=None)


def _have_the_same_labels(a: CanonicalFunction, b: CanonicalFunction) -> bool:
    """Return whether two functions have the same operations, as any that are the same must."""
    old, new = (Counter([node.shape.label for node in side.nodes.values()]) for side in (a, b))
    return old == new


def _catch_clauses(reader: FunctionReader, run: Recording, symbol: str) -> list[object]:
    """Return what the landing pads of a function's optimised IR catch or filter, each once.

    They are in order, because machine code knows a caught type only by its place in that order.
    """
    state = definition_at(run.history, symbol, run.data.final_version)
    if state is None or " personality " not in run.history.header(state):
        return []
    clauses = (
        (node.shape.label, node.uses)
        for node in reader.read(state).nodes.values()
        if node.shape.opcode == "landingpad" and not node.shape.label.endswith(" cleanup")
    )
    return list(dict.fromkeys(clauses))


def _catch_different_types(readers: ModuleReaders, symbols: tuple[str, str]) -> bool:
    """Return whether two functions both catch exceptions, and not the same ones in one order."""
    old, new = map(_catch_clauses, readers.function_readers(), readers.runs, symbols)
    return bool(old and new) and old != new


class FunctionParting:
    """Compares two functions from their inputs to their ends, only as far as it is asked to.

    Any thread may ask.
    """

    def __init__(self, readers: ModuleReaders, symbols: tuple[str, str]) -> None:
        self.readers = readers
        self.runs = readers.runs
        self.symbols = symbols
        both_have_back_ends = all(map(has_back_end, self.runs))
        # Machine code does not say which types are caught, so that difference would seem to heal.
        self.stops_for_catches = both_have_back_ends and _catch_different_types(readers, symbols)
        self.has_back_end = both_have_back_ends and not self.stops_for_catches
        a, b = (
            FunctionCourse(run, symbol, with_back_end=self.has_back_end)
            for run, symbol in zip(self.runs, symbols, strict=True)
        )
        self.courses = a, b
        self.step_pairs, self.points = aligned_points(a, b)
        # Whether the user has given two programs, which are bound to differ from the start.
        self.has_two_sources = readers.are_twins or a.run.data.source != b.run.data.source
        self._lock = threading.RLock()
        self._results: list[PointResult] = []
        self._differences: list[CodeDifference] = []
        self._work: tuple[DifferenceFollower, FunctionReader, FunctionReader] | None = None

    def _pair_anew(self, states: _States) -> CodePairing:
        old_reader, new_reader = self.readers.function_readers()
        return CodePairing.of(old_reader.read(states[0]), new_reader.read(states[1]))

    @functools.cached_property
    def ends_the_same(self) -> bool:
        """Whether both runs end with the same code for the function. It takes no following."""
        old, new = self.points[-1].states
        if not (old and new) or old.blocks != new.blocks:
            return False
        old_reader, new_reader = self.readers.function_readers()
        functions = old_reader.read(old), new_reader.read(new)
        return _have_the_same_labels(*functions) and CodePairing.of(*functions).is_same

    @functools.cached_property
    def alike_points(self) -> int:
        """How many points, from the first, have one text on both sides but for its numbers."""
        for index, (old, new) in enumerate(point.states for point in self.points):
            if bool(old) != bool(new):
                return index
            # A log has no fingerprints.
            if old and new and (old.fingerprint != new.fingerprint or not old.fingerprint):
                return index
        return len(self.points)

    def _count_same_points(self) -> int:
        """Return how many points, from the first, have the very same code on both sides."""
        equal_blocks: set[tuple[BlockText, BlockText]] = set()
        count = 0
        for point in self.points[: self.alike_points]:
            tick()
            old, new = (
                run.history.listing(state).blocks if state else []
                for run, state in zip(self.runs, point.states, strict=True)
            )
            pairs = set(zip(old, new, strict=False)) - equal_blocks
            if len(old) != len(new) or any(
                a.instruction_lines() != b.instruction_lines() for a, b in pairs
            ):
                break
            equal_blocks |= pairs
            count += 1
        # The same names may still stand for other constants or types.
        ends = {0, count - 1} if count else set()
        return count if all(self._pair_anew(self.points[end].states).is_same for end in ends) else 0

    def _begin(self) -> None:
        """Set out to follow the differences, from the last point that surely has none."""
        count = self._count_same_points()
        if count == len(self.points):
            self._results = [PointResult()] * count
            return
        start = max(count - 1, 0)
        old, new = (ModuleState(run, run.data.last_version).locations for run in self.runs)
        follower = DifferenceFollower((old, new), start, has_two_sources=self.has_two_sources)
        self._results, self._differences = [PointResult()] * start, follower.differences
        self._work = follower, *self.readers.function_readers()

    def _is_bookkeeping(self, index: int) -> bool:
        """Return whether the steps that lead to a point only put loops into LLVM's normal form."""
        point = self.points[index]
        names = {
            run.data.step(step).name
            for run, step in zip(self.runs, point.steps, strict=True)
            if step is not None
        }
        return bool(names) and names <= _BOOKKEEPING_PASSES

    def _follow_until(self, last: int) -> None:
        """Compare the functions at each point up to one, if that has not been done."""
        if not self._results and self._work is None:
            self._begin()
        if last < len(self._results) or self._work is None:
            return
        # If this is interrupted, the next call finds nothing done, and starts again.
        work, self._work = self._work, None
        results, self._results = self._results, []
        follower, old_reader, new_reader = work
        with progress("Comparing the code", "step") as report, fewer_collections():
            for index in range(len(results), last + 1):
                report(index)
                old_state, new_state = self.points[index].states
                functions = old_reader.read(old_state), new_reader.read(new_state)
                known = None
                if index == len(self.points) - 1 and _have_the_same_labels(*functions):
                    known = CodePairing.of(*functions)
                if known and not known.is_same:
                    known = None
                is_bookkeeping = self._is_bookkeeping(index)
                results.append(follower.move_to(*functions, known, is_bookkeeping=is_bookkeeping))
        self._results = results
        self._work = work if len(results) < len(self.points) else None

    def differences_until(self, index: int) -> list[CodeDifference]:
        """Compare at least as far as a point, and return the differences that began by then."""
        with self._lock:
            self._follow_until(min(index, len(self.points) - 1))
            return [difference for difference in self._differences if difference.start <= index]

    @property
    def differences(self) -> list[CodeDifference]:
        """Every difference, in the order in which they began."""
        return self.differences_until(len(self.points))

    @property
    def results(self) -> list[PointResult]:
        """How the functions compare at each of `points`."""
        self.differences_until(len(self.points))
        return self._results

    @property
    def first_lasting(self) -> CodeDifference | None:
        """The first difference that lasts to the end, as `first_lasting_of` chooses it."""
        if self.ends_the_same:
            return None
        return first_lasting_of(self.differences, skips_input=self.has_two_sources)

    @property
    def optimised_point(self) -> int:
        """The index of the last point before the back ends at which either run has the function."""
        ends = [first_back_end_step(run.data) for run in self.runs]
        indices = (
            index
            for index, point in enumerate(self.points)
            if any(point.states) and all(map(operator.lt, point.reached, ends))
        )
        return max(indices, default=0)

    def pairing_at(self, index: int) -> CodePairing:
        """Return the pairs of the two functions' nodes at a point."""
        states = self.points[index].states
        with self._lock:
            self._follow_until(index)
            pairs = self._results[index].pairs
        if pairs is None:
            return self._pair_anew(states)
        old_reader, new_reader = self.readers.function_readers()
        return CodePairing.restored(old_reader.read(states[0]), new_reader.read(states[1]), pairs)

    def point_after(self, step: int, side: int = 1) -> int:
        """Return the index of the point that shows how things stand after a step of one run."""
        indices = (
            index
            for index, point in enumerate(self.points)
            if point.reached[side] < step or point.steps[side] == step
        )
        return max(indices, default=0)
