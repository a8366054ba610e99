"""Recognises differences that come from LLVM's known liberties with poison in memory.

The LangRef forbids these rewrites, but LLVM makes them in ordinary code, such as the copy of a
struct. They only show if memory holds poison. A proof must allow for that, but a real program
hardly ever has it.
"""

from passexplorer.validation.confirming.comparing import VisibleMemory
from passexplorer.validation.confirming.differences import RunMismatch
from passexplorer.validation.confirming.running import Run
from passexplorer.validation.semantics.origins import COPYING_INTRINSICS
from passexplorer.validation.semantics.values import DEFINED, Scalar
from passexplorer.validation.terms import TRUE

_KNOWN = "the difference that was found is a liberty that LLVM is known to take"
_WIDE_COPY = (
    f"{_KNOWN}. It copies bytes by a load and a store, so that one byte of poison would spoil the "
    "others. The LangRef forbids that, but it matters only if memory holds poison"
)
_DROPPED_UNDEF = (
    f"{_KNOWN}. It does not write undef, such as a struct's padding, so that poison which lay "
    "there would stay. The LangRef forbids that, but it matters only if memory holds poison"
)


def _copy_count(run: Run) -> int:
    """Returns how many times a run copied a block of memory."""
    return sum(step.instruction.callee_name.startswith(COPYING_INTRINSICS) for step in run.steps)


def _is_undef(byte: Scalar | None) -> bool:
    """Returns whether a byte is undef, or was computed from undef."""
    return byte is not None and byte.undef is not DEFINED


def _leaves_poison_for_undef(mismatch: RunMismatch) -> bool:
    """Returns whether a mismatch is of a byte that is poison where the source's is undef."""
    byte = mismatch.byte
    if byte is None:
        return False
    before, after = (memory.read(byte.provenance, byte.address) for memory in byte.snapshots)
    return _is_undef(before) and after is not None and after.poison is TRUE


def _writes_undef_over_poison(source: Run) -> bool:
    """Returns whether the source has left undef in a byte that the inputs gave as poison."""
    memory = VisibleMemory(source.environment, source.state.memory, lambda _: True)
    given = source.environment.inputs.bytes_read
    places = [place for place, byte in given.items() if byte.poison is TRUE]
    return any(_is_undef(memory.read(place.provenance, place.address)) for place in places)


def liberty_behind(source: Run, target: Run, mismatch: RunMismatch) -> str:
    """Returns a clause on the liberty that may explain a mismatch, or "" if none can."""
    if target.environment.has_spread_poison and _copy_count(target) < _copy_count(source):
        return _WIDE_COPY
    if _leaves_poison_for_undef(mismatch) or _writes_undef_over_poison(source):
        return _DROPPED_UNDEF
    return ""
