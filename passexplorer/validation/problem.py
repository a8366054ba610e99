"""What the kernel asks a worker to decide, and what the worker answers. All of it is plain data."""

import enum
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Result = Literal["proved", "bounded", "wrong", "unknown"]
# The index of a block in its function, and that of an instruction in the block.
Position = tuple[int, int]
OUT_OF_TIME = "The search ran out of time. To allow more, pass seconds=."
# These end the reason for "unknown" when the old code's callers could not use the new code.
IS_GONE = "is gone, and other modules may use it."
IS_RENAMED = "has been renamed, which bears on the whole program."
HAS_OTHER_LAYOUT = "The two functions have different data layouts."
HAS_OTHER_TYPE = "The function's type, or the way it is called, has changed."
NOT_INTERCHANGEABLE = (IS_GONE, IS_RENAMED, HAS_OTHER_LAYOUT, HAS_OTHER_TYPE)


class Knowledge(enum.IntEnum):
    """How much of the module the transformation may have relied on."""

    FUNCTION = enum.auto()
    # Also which functions read and write which variables, as LLVM's GlobalsAA tells any pass.
    EFFECTS = enum.auto()
    # Also the function's callers, the bodies of its callees, and the contents of variables.
    MODULE = enum.auto()


@dataclass(frozen=True)
class FunctionText:
    """One side of a problem: a valid module, and the function in it that is meant."""

    module: str
    name: str
    # The identity of each block, and of each instruction of each block.
    block_keys: tuple[int, ...] = ()
    instruction_keys: tuple[tuple[int, ...], ...] = ()


@dataclass(frozen=True)
class Problem:
    """The question whether the target does only what the source may do."""

    source: FunctionText
    target: FunctionText
    # Whether equal keys on the two sides mean the same object. They do within one recording.
    shares_keys: bool = False
    knowledge: Knowledge = Knowledge.FUNCTION
    # The functions that the whole module defines, though the two texts may only declare them.
    defined_functions: frozenset[str] = frozenset()


class ExampleRun(NamedTuple):
    """What one side did on the inputs of a counterexample."""

    # The index of each block that it entered, in order.
    path: tuple[int, ...]
    # The value of each instruction. In a loop, it is from the iteration of the first difference.
    values: dict[Position, str]
    first_difference: Position | None
    # How it ended, as in "returns 3".
    ending: str


class Counterexample(NamedTuple):
    """Inputs on which both functions have been run, and have differed."""

    inputs: dict[str, object]
    # What memory held at the start, and what calls gave, as far as the runs depend on them.
    memory: dict[str, object]
    source: ExampleRun
    target: ExampleRun


@dataclass(frozen=True)
class Conclusion:
    """The answer to a problem. `reason` is a sentence."""

    result: Result
    reason: str
    # For "bounded": how many iterations of each loop were covered.
    bound: int | None = None
    counterexample: Counterexample | None = field(default=None, repr=False)
