"""Where one function of a run parts from one function of another, or of the same."""

import functools
import operator
import threading

from passexplorer.analysis.assembly import first_back_end_step
from passexplorer.analysis.module_state import ModuleState
from passexplorer.diffs.parting.courses import FunctionCourse, aligned_points, has_back_end
from passexplorer.diffs.parting.following import CodeDifference, DifferenceFollower, PointResult
from passexplorer.diffs.parting.pairing import CodePairing
from passexplorer.diffs.parting.readers import FunctionReader, ModuleReaders
from passexplorer.ir.listing import BlockText
from passexplorer.store.history import GlobalState
from passexplorer.tasks.progress import progress, tick

_States = tuple[GlobalState | None, GlobalState | None]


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


class FunctionParting:
    """Compares two functions from their inputs to their ends, only as far as it is asked to.

    Any thread may ask.
    """

    def __init__(self, readers: ModuleReaders, symbols: tuple[str, str]) -> None:
        self.readers = readers
        self.runs = readers.runs
        self.symbols = symbols
        self.has_back_end = all(map(has_back_end, self.runs))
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
        if not (old and new) or (old.blocks != new.blocks and self.readers.is_one_llvm):
            return False
        return self._pair_anew((old, new)).is_same

    def _has_one_text_throughout(self) -> bool:
        """Return whether the functions have the very same lines at every point."""
        equal_blocks: set[tuple[BlockText, BlockText]] = set()
        all_states = [point.states for point in self.points if any(point.states)]
        if any(not (old and new) or old.fingerprint != new.fingerprint for old, new in all_states):
            return False
        for states in all_states:
            tick()
            old, new = (
                run.history.listing(state).blocks
                for run, state in zip(self.runs, filter(None, states), strict=True)
            )
            if len(old) != len(new):
                return False
            for blocks in set(zip(old, new, strict=True)) - equal_blocks:
                if blocks[0].instruction_lines() != blocks[1].instruction_lines():
                    return False
                equal_blocks.add(blocks)
        # Two names may still stand for other constants or types.
        ends = all_states[:1] + all_states[-1:]
        return all(self._pair_anew(states).is_same for states in ends)

    def _follow_until(self, last: int) -> None:
        """Compare the functions at each point up to one, if that has not been done."""
        if last < len(self._results):
            return
        if self._work is None:
            if self._has_one_text_throughout():
                self._results = [PointResult()] * len(self.points)
                return
            old, new = (ModuleState(run, run.data.last_version).locations for run in self.runs)
            self._work = DifferenceFollower((old, new)), *self.readers.function_readers()
            self._results, self._differences = [], self._work[0].differences
        # If this is interrupted, the next call finds no work under way, and starts again.
        work, self._work = self._work, None
        results, self._results = self._results, []
        follower, old_reader, new_reader = work
        with progress("Comparing the code", "step") as report:
            for index in range(len(results), last + 1):
                report(index)
                old_state, new_state = self.points[index].states
                functions = old_reader.read(old_state), new_reader.read(new_state)
                is_same_end = index == len(self.points) - 1 and self.ends_the_same
                known = CodePairing.of(*functions) if is_same_end else None
                results.append(follower.move_to(*functions, known))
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
