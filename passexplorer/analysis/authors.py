"""Which step made each version of the module."""

import bisect
import itertools
from collections.abc import Collection

import numpy as np

from passexplorer.store.recording import Recording

# The author of a change that a pass manager makes, or a pass while it is being set up. Such a
# change is given the next step's number.
BETWEEN_STEPS = "(between steps)"


class Authors:
    """Maps each version of the module to the step that made it. Use `run.cached(Authors)`."""

    def __init__(self, run: Recording) -> None:
        self._data = data = run.data
        versions = np.arange(data.last_version + 1)
        numbers = np.full(len(versions), -1)
        is_inside = np.zeros(len(versions), bool)
        if len(data.steps):
            before, after = data.steps["version_before"], data.steps["version_after"]
            numbers[2:] = after.searchsorted(versions[2:]).clip(max=len(after) - 1)
            is_inside = (before[numbers] < versions) & (versions <= after[numbers])
        is_last = (np.diff(numbers, append=-2) != 0) | np.diff(is_inside, append=False)
        is_last[1] = True
        ends = is_last.nonzero()[0]
        self._numbers: list[int] = numbers.tolist()
        self._is_inside: list[bool] = is_inside.tolist()
        self._ends: list[int] = ends[ends.searchsorted(versions)].tolist()

    def step(self, version: int) -> int | None:
        """The number of the step that made a version, or None for the input."""
        number = self._numbers[version]
        return None if number < 0 else number

    def name(self, version: int) -> str:
        """The name of the pass that made a version, or else "input" or BETWEEN_STEPS."""
        if not self._is_inside[version]:
            return "input" if version == 1 else BETWEEN_STEPS
        return self._data.strings[int(self._data.steps["name"][self._numbers[version]])]

    def start(self, version: int) -> int:
        """The version of the module just before the step that made this version."""
        return bisect.bisect_left(self._ends, self._ends[version]) - 1

    def end(self, version: int) -> int:
        """The version of the module at the end of the step that made this version."""
        return self._ends[version]

    def spans(self, passes: Collection[str]) -> list[tuple[int, int]]:
        """The versions before and after each step of these passes that changed the module."""
        pairs = itertools.pairwise(dict.fromkeys(self._ends[1:]))
        return [(before, after) for before, after in pairs if self.name(after) in passes]
