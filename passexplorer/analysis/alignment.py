"""Lines a sequence up with stretches of another, which may repeat, and keeps what is certain."""

from collections.abc import Callable

from passexplorer.tasks.progress import tick

# How many items a stretch may leave out in one go.
LONGEST_GAP = 6
# An item's score for each position that it may have come from. Having come from none scores 0.
Options = dict[int, float]
# The score for two items, one after the other, having come from two positions. Each is by index.
Bonus = Callable[[int, int, int, int], float]


def _sweep(options: list[Options], bonus: Bonus, direction: int) -> list[tuple[float, Options]]:
    """For each item, the best score of those on one side: with it from nowhere, and each option."""
    found, best, previous = [], 0.0, Options()
    for item in range(len(options))[::direction]:
        tick()
        reached = dict.fromkeys(options[item], best)
        for position in reached:
            for gap in range(1, LONGEST_GAP + 2):
                if (other := position - gap * direction) in previous:
                    if direction > 0:
                        score = previous[other] + bonus(item - 1, item, other, position)
                    else:
                        score = previous[other] + bonus(item, item + 1, position, other)
                    reached[position] = max(reached[position], score)
        found.append((best, reached))
        previous = {
            position: score + options[item][position] for position, score in reached.items()
        }
        best = max([best, *previous.values()])
    return found[::direction]


def align(options: list[Options], bonus: Bonus, margin: float) -> list[int | None]:
    """Each item's position in the best alignment, if all that differ there lose by the margin."""
    found: list[int | None] = []
    sides = _sweep(options, bonus, 1), _sweep(options, bonus, -1)
    for own, (left, before), (right, after) in zip(options, *sides, strict=True):
        totals = sorted((before[at] + score + after[at], at) for at, score in own.items())
        rival = max([left + right, *(total for total, _ in totals[-2:-1])])
        found.append(totals[-1][1] if totals and totals[-1][0] - rival >= margin else None)
    return found
