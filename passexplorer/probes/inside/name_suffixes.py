"""Works out the suffixes that new values had in the real run, from those in a repeat of a step.

LLVM makes a name unique with a suffix from a counter, as in `%add12`. The recording lacks that
counter. So a repeat starts it so high that its suffixes cannot be mistaken, and no new value takes
the name of one that was just deleted. The values that outlive the step then show how far it is from
the real counter.
"""

import re

_FIRST_SUFFIX = 987_000_000
_SUFFIX = re.compile(r"987\d{6}")
# No recorded metadata node has so high a number.
_UNUSED_NODE = "!4000000000"


def with_high_counters(module: bytes, function_count: int) -> bytes:
    """A module's text, which sets the counter of each function. See native/driver/SavedModule.h."""
    counters = "0," + f"{_FIRST_SUFFIX}," * function_count
    node = f'{_UNUSED_NODE} = !{{!"excerpt", !"{counters}"}}'
    return module + f"!passexplorer.saved = !{{{_UNUSED_NODE}}}\n{node}\n".encode()


class RealSuffixes:
    """Translates the suffixes of one function of a repeat."""

    def __init__(self, known_names: dict[str, str]) -> None:
        """`known_names` has the real spelling of some of the repeat's values."""
        self._known: dict[int, int] = {}
        for spelling, real in known_names.items():
            suffixes = _SUFFIX.findall(spelling)
            if len(suffixes) == 1:
                start, end = _SUFFIX.split(spelling)
                digits = real[len(start) : len(real) - len(end)]
                if digits.isdecimal() and real == start + digits + end:
                    self._known[int(suffixes[0])] = int(digits)

    def _real_suffix(self, match: re.Match[str]) -> str:
        """A suffix, moved as far as the nearest known one was. With none, it counts from 0."""
        suffix = int(match[0])
        nearest = min(self._known, key=lambda known: abs(known - suffix), default=_FIRST_SUFFIX)
        return str(max(self._known.get(nearest, 0) + suffix - nearest, 0))

    def applied_to(self, spelling: str) -> str:
        """The likeliest real spelling of a value that came and went within the step."""
        return _SUFFIX.sub(self._real_suffix, spelling)
