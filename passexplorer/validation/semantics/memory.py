"""The state of memory, in parts that can each be compared, merged or forgotten alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from passexplorer.validation import terms
from passexplorer.validation.terms import Term

# The contents of every object that is not a LocalObject.
SHARED = "shared"
# How many events there have been. All that an event does is a function of this.
WORLD_PART = "world"
# What has been freed.
FREES = "frees"
# Whether two allocas of an arbitrary set have been alive at once, so that their addresses differ.
OVERLAP = "overlap"


def alive_part(part: str) -> str:
    """Returns the name of the truth value that says whether an alloca is within its lifetime."""
    return f"{part} alive"


def size_part(part: str) -> str:
    """Returns the name of the size of an alloca whose size is not a constant."""
    return f"{part} size"


@dataclass(frozen=True)
class MemoryState:
    """A term for each part: SHARED, WORLD_PART, FREES, OVERLAP, and each LocalObject's."""

    parts: Mapping[str, Term]

    def __getitem__(self, part: str) -> Term:
        return self.parts[part]

    def with_parts(self, changes: Mapping[str, Term]) -> "MemoryState":
        """Returns this memory with some parts replaced."""
        return MemoryState({**self.parts, **changes})


def merge_memories(choices: Sequence[tuple[Term, MemoryState]]) -> MemoryState:
    """Returns the first memory whose condition holds. The last one's condition is not looked at."""
    merged = dict(choices[-1][1].parts)
    for condition, memory in reversed(choices[:-1]):
        for part, term in memory.parts.items():
            if term is not merged[part]:
                merged[part] = terms.ite(condition, term, merged[part])
    return MemoryState(merged)
