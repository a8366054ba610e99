"""Assigns changes to steps in a log that has dumps only before passes, as from -print-before-all.

In such a log, a pass's result is first seen in the dump before some later pass. Slots are
explained in tables.py.
"""

from collections.abc import Collection


class PendingResults:
    """The steps of one compilation that have ended with no dump of their result."""

    def __init__(self) -> None:
        # The number of the last such step on each function. The key None stands for the module.
        self.last_steps: dict[str | None, int] = {}
        # The number of the last step whose result a dump has shown, with the same keys.
        self._last_shown: dict[str | None, int] = {}

    def add(self, step_number: int, functions: Collection[str]) -> None:
        """Note that a step has ended on these functions, or on the module if there are none."""
        for function in functions or (None,):
            self.last_steps[function] = step_number

    def slot_for(
        self, function: str | None, slot: int, step_count: int, *, has_unseen_changes: bool
    ) -> int:
        """The slot of the last step that could have made a change, or else `slot` itself.

        `function=None` means a change to any other global. `has_unseen_changes` says that passes
        have run since the last dump of the whole module.
        """
        number = max(self.last_steps.get(function, -1), self.last_steps.get(None, -1))
        if function is None and number != step_count - 1:
            return slot if has_unseen_changes else 2 * step_count - 1
        if number <= self._last_shown.get(function, -1):
            return slot
        self._last_shown[function] = number
        return 2 * number + 1

    def count_never_shown(self, step_count: int) -> int:
        """The number of steps whose result no dump has shown. Ask when the compilation ends."""
        numbers = {
            number
            for function, number in self.last_steps.items()
            if function and number > self._last_shown.get(function, -1)
        }
        if self.last_steps.get(None) == step_count - 1:
            numbers.add(step_count - 1)
        return len(numbers)
