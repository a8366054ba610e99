"""Puts in words what a register allocator was seen to do before it spilled a value."""

import math
from collections.abc import Callable, Sequence
from typing import TypedDict

from passexplorer.analysis.symbols import readable
from passexplorer.ir.names import name_of
from passexplorer.support.markup import counted


class Eviction(TypedDict):
    """An interval's loss of a physical register. A weight of None is infinite."""

    physical: str
    weight: float | None
    evictor: str
    evictor_weight: float | None
    # How many splits the interval had been through by then.
    splits_before: int


class RegisterChecks(TypedDict):
    """How many physical registers the allocator found in each state, when it last looked."""

    held: int
    fixed: int
    clobbered: int
    free: int
    free_callee_saved: int


class SpillOrigin(TypedDict, total=False):
    """Where some accesses to a spill slot come from, as native/inside/SpillWatcher.h gives it."""

    pass_name: str
    # Which run of an allocator made them, and for which of the registers that it was given.
    allocation: int
    register: str
    # These six are about the interval that was spilled, which may be a piece of that register's.
    weight: float | None
    calls: list[str]
    splits: list[int]  # the number of each split's call stack
    eviction: Eviction
    checks: RegisterChecks
    register_class: str
    # For the fast allocator: "live out", "may live out", "call" or "taken", and by which opcode.
    fast_cause: str
    taker: str
    # The register that the slot keeps for the caller.
    callee_saved: str


# The greedy allocator's functions that split an interval. One that calls another comes before it.
_SPLITS = {
    "RAGreedy::tryAssignCSRFirstTime": "split to avoid a new callee-saved register",
    "RAGreedy::trySplitAroundHintReg": "split to keep a preferred register",
    "RAGreedy::tryLocalSplit": "split inside its block",
    "RAGreedy::tryInstructionSplit": "split around each instruction",
    "RAGreedy::tryBlockSplit": "split around each block",
    "RAGreedy::splitAroundRegion": "split around a region",
    "RAGreedy::doRegionSplit": "split around a region",
}


def weight_of(weight: float | None) -> float:
    """A weight of the job's JSON as a number."""
    return math.inf if weight is None else weight


def _calls_in_words(callees: Sequence[str]) -> str:
    """Some calls, as in "the call to g" or "3 calls, the first to g"."""
    if len(callees) > 1 and not callees[0]:
        return f"{len(callees)} calls"
    if not callees or not callees[0]:
        return "a call"
    callee = readable(name_of(f"@{callees[0]}"))[0]
    if len(callees) == 1:
        return f"the call to {callee}"
    return f"{len(callees)} calls (the first to {callee})"


def _eviction_in_words(eviction: Eviction, describe_register: Callable[[str], str]) -> str:
    """The clause that says who took an interval's register."""
    start = f"evicted from {eviction['physical']} by {describe_register(eviction['evictor'])}"
    weight, evictor_weight = weight_of(eviction["weight"]), weight_of(eviction["evictor_weight"])
    if math.isinf(evictor_weight):
        return f"{start}, which cannot be spilled"
    comparison = "heavier" if evictor_weight > weight else "no heavier"
    return f"{start}, which is {comparison} ({evictor_weight:.3g} against {weight:.3g})"


def _split_in_words(stack: Sequence[str]) -> str:
    """The clause that says how an interval was split, given the call stack of the split."""
    return next((words for function, words in _SPLITS.items() if function in stack), "split")


def _checks_in_words(checks: RegisterChecks, origin: SpillOrigin) -> str:
    """The clause that says what was in each register that the allocator tried."""
    if checks["free"]:
        if checks["free"] == checks["free_callee_saved"]:
            return "only callee-saved registers were free, and saving one costs more than the spill"
        return f"the allocator took none of the {counted(checks['free'], 'free register')}"
    parts = []
    if checks["clobbered"]:
        parts.append(f"{checks['clobbered']} clobbered by {_calls_in_words(origin['calls'])}")
    if checks["fixed"]:
        parts.append(f"{checks['fixed']} needed by instructions that name them")
    if checks["held"]:
        parts.append(f"{checks['held']} held by other values")
    if not parts:
        return f"the class {origin['register_class']} has no register to give"
    total = checks["clobbered"] + checks["fixed"] + checks["held"]
    return f"no register free: of {total} in {origin['register_class']}, {', '.join(parts)}"


def _fast_reason(origin: SpillOrigin) -> str:
    """Why the fast allocator made an access."""
    cause = origin["fast_cause"]
    if cause == "call":
        return f"live across {_calls_in_words(origin['calls'])}, which takes its register"
    if cause == "taken":
        return f"its register was needed for {origin['taker']}"
    start = "live out of its block" if cause == "live out" else "perhaps live out of its block"
    return f"{start}: the fast allocator keeps nothing in a register between blocks"


def reason_for(
    origin: SpillOrigin, stacks: Sequence[Sequence[str]], describe_register: Callable[[str], str]
) -> str:
    """Why an access to a spill slot was made, as clauses in the order in which things happened.

    `stacks` names the frames of each call stack, and `describe_register` a virtual register.
    """
    if "callee_saved" in origin:
        return f"{origin['callee_saved']} is callee-saved, so it is kept for the caller"
    if "fast_cause" in origin:
        return _fast_reason(origin)
    if "allocation" not in origin:
        return f"not known: {origin['pass_name']} made this access, and not the register allocator"
    splits = [_split_in_words(stacks[stack]) for stack in origin.get("splits", ())]
    eviction = origin.get("eviction")
    splits_before = eviction["splits_before"] if eviction else 0
    clauses = splits[:splits_before]
    if eviction:
        clauses.append(_eviction_in_words(eviction, describe_register))
    clauses += splits[splits_before:]
    if "checks" in origin:
        clauses.append(_checks_in_words(origin["checks"], origin))
    if "weight" in origin and "pbqp" in origin["pass_name"]:
        clauses.append("PBQP's solution for the whole function puts it on the stack")
    if not clauses:
        return f"not known: {origin['pass_name']} could not be seen to decide on it"
    return "; ".join(dict.fromkeys(clauses))
