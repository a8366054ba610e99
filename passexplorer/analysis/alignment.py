"""Aligns a sequence with stretches of another, which may repeat, and keeps the clear matches."""

from collections.abc import Callable

from passexplorer.tasks.progress import tick

# How many items a stretch may leave out in one go.
LONGEST_GAP = 6
# An item's score for each position that it may have come from. Having come from none scores 0.
Options = dict[int, float]
# The score for two items, one after the other, having come from two positions. Each is by index.
Bonus = Callable[[int, int, int, int], float]


def _sweep(options: list[Options], bonus: Bonus, direction: int) -> list[tuple[float, Options]]:
    """For each item, the best total score of the items on one side of it.

    `direction` is 1 for the items before it, and -1 for those after. Each result has the score if
    the item is unmatched, and the score for each of its options.
    """
    scores = []
    best = 0.0
    previous: Options = {}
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
        scores.append((best, reached))
        previous = {
            position: score + options[item][position] for position, score in reached.items()
        }
        best = max([best, *previous.values()])
    return scores[::direction]


def align(options: list[Options], bonus: Bonus, margin: float) -> list[int | None]:
    """The position that each item has in the best alignment, or None where that is unclear.

    A position is clear if every alignment that differs there scores at least `margin` less.
    """
    positions: list[int | None] = []
    sides = _sweep(options, bonus, 1), _sweep(options, bonus, -1)
    for scores, (left, before), (right, after) in zip(options, *sides, strict=True):
        totals = sorted((before[at] + score + after[at], at) for at, score in scores.items())
        if not totals:
            positions.append(None)
            continue
        best_total, best_position = totals.pop()
        unmatched_total = left + right
        rival = max(unmatched_total, totals[-1][0]) if totals else unmatched_total
        positions.append(best_position if best_total - rival >= margin else None)
    return positions
