"""A word on what each step did to the difference between two functions."""

from collections import defaultdict
from collections.abc import Iterable

from passexplorer.diffs.parting.function_parting import FunctionParting
from passexplorer.diffs.sequences import Pair

# From the word that says most to the one that says least. A step makes a difference that lasts,
# makes one that does not, ends one, or changes one. Or it changes the code and none of its
# differences, or leaves the two functions the same.
VERDICTS = ("parts", "temporary", "heals", "reworks", "alike", "same")
_NO_DIFFERENCE = ("alike", "same")


def is_real_difference(verdict: str) -> bool:
    """Return whether a verdict says that a step made, changed or ended a difference."""
    return verdict not in _NO_DIFFERENCE


def verdicts_of_points(parting: FunctionParting) -> list[str]:
    """Return the verdict on the steps that lead to each of the points."""
    words = defaultdict(set)
    for difference in parting.differences:
        words[difference.start].add("parts" if difference.end is None else "temporary")
        if difference.fate == "heals" and difference.end is not None:
            words[difference.end].add("heals")
    for index, result in enumerate(parting.results):
        if result.has_changed:
            words[index].add("reworks")
        words[index].add("alike" if result.differing_nodes else "same")
    return [min(words[index], key=VERDICTS.index) for index in range(len(parting.points))]


class StepVerdicts:
    """The verdict on each step of two runs that changed any of some functions."""

    def __init__(self, partings: Iterable[FunctionParting]) -> None:
        self._by_step: dict[tuple[int, int | None], set[str]] = defaultdict(set)
        for parting in partings:
            for point, verdict in zip(parting.points, verdicts_of_points(parting), strict=True):
                for side, step in enumerate(point.steps):
                    if point.changed[side]:
                        self._by_step[side, step].add(verdict)

    def of_pair(self, pair: Pair) -> str | None:
        """Return the verdict on a pair of steps; None if neither changed one of the functions."""
        words = self._by_step.get((0, pair[0]), set()) | self._by_step.get((1, pair[1]), set())
        return min(words, key=VERDICTS.index, default=None)
