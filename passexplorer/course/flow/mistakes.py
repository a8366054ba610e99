"""Calls a student's functions, and explains what is wrong with them."""

import copy
import inspect
import textwrap
from collections.abc import Callable
from typing import Any

from passexplorer.course.flow.iterations import SIDES, Iterations
from passexplorer.errors import InputError
from passexplorer.graphs.notes import text_of
from passexplorer.ir.values import Block

_PARAMETERS = {"transfer": "block, value", "meet": "a, b", "edge": "source, target, value"}
# A meet that joins lists end to end doubles them round a loop, and would use up the kernel's memory
# long before the limit on visits.
_LONGEST_JOINED = 20_000


def copied(value: Any) -> Any:
    """Returns a deep copy of the mutable parts of a value.

    Hashable parts, such as IR objects and sentinels, are shared and not copied.
    """
    try:
        hash(value)
    except TypeError:
        pass
    else:
        return value
    if isinstance(value, tuple):
        # A named tuple is rebuilt by its class's `_make`.
        rebuild = getattr(type(value), "_make", tuple)
        return rebuild(map(copied, value))
    clone = copy.copy(value)
    if isinstance(clone, list):
        clone[:] = map(copied, clone)
    elif isinstance(clone, dict):
        for key, item in value.items():
            clone[key] = copied(item)
    elif hasattr(clone, "__dict__"):
        vars(clone).update(copied(vars(clone)))
    return clone


def is_same(a: Any, b: Any) -> bool:
    """Returns whether two values are equal. NumPy arrays are equal if all their items are."""
    equal: Any = a is b or a == b
    return bool(equal.all() if hasattr(equal, "all") else equal)


def _short_text(value: object) -> str:
    """Returns a value as text of at most 100 characters, with the middle left out if need be."""
    try:
        text = text_of(value)
    except ValueError:  # Python refuses to write out an integer with thousands of digits.
        return "(too large to show)"
    return text if len(text) <= 100 else f"{text[:60]} ... {text[-35:]}"


def _is_runaway(result: object, values: tuple[Any, ...]) -> bool:
    """Returns whether `result` is very long, and is just two of `values` put end to end."""
    if not isinstance(result, list | tuple | str) or len(result) <= _LONGEST_JOINED:
        return False
    lengths = [len(value) for value in values if isinstance(value, type(result)) and value]
    return len(lengths) == 2 and sum(lengths) == len(result)


def with_checks(
    role: str, function: Callable[..., Any], *, allows_none: bool
) -> Callable[..., Any]:
    """Wraps a student's transfer, meet or edge function so that common mistakes are explained.

    The wrapper is called as `call(visited_block, block_arguments, *values)`. The function gets
    copies of the values, and its result is copied, so that nothing it does later can alter the
    record.
    """
    form = f"{role}({_PARAMETERS[role]})"
    if not callable(function):
        raise InputError(f"{role} must be a function, {form}, and not {function!r}.")
    try:
        inspect.signature(function).bind(*_PARAMETERS[role].split())
    except TypeError:
        takes = inspect.signature(function)
        raise InputError(f"{role} is called as {form}, but this one takes {takes}.") from None
    except ValueError:
        pass  # Some built-in functions, such as set.union, do not say what they take.

    def call(visited: Block, blocks: tuple[Block, ...], *values: Any) -> Any:
        """Call the student's function on copies of the values, and raise on common mistakes."""
        copies = [*map(copied, values)]
        try:
            result = function(*blocks, *copies)
        except Exception as problem:
            shown = " and ".join(map(_short_text, values))
            problem.add_note(f"This was in {role}, at block {visited.name}, given {shown}.")
            raise
        for original, after_call in zip(values, copies, strict=True):
            if not is_same(original, after_call):
                raise InputError(
                    f"At block {visited.name}, {role} changed the value that it was given, from "
                    f"{_short_text(original)} to {_short_text(after_call)}. That value belongs to "
                    "another point of the program. Make a new one: write `value = value | more`, "
                    "not `value |= more`, or begin with `value = value.copy()`."
                )
        if result is None and not allows_none:
            raise InputError(
                f"At block {visited.name}, {role} returned None. Does every path through it end in "
                "`return`? Methods such as `add` and `update` return None too."
            )
        if _is_runaway(result, values):
            raise InputError(
                f"At block {visited.name}, {role} made a {type(result).__name__} of "
                f"{len(result):,} items. `a + b` keeps duplicates, so the values grow each time "
                "round a loop. Use sets, and `a | b`."
            )
        return copied(result)

    return call


def never_settles_error(record: Iterations, block: int) -> InputError:
    """Returns the error for a block that was visited too often, with the likeliest cause."""
    # The index in (IN, OUT) of the value that transfer gives.
    side = 0 if record.backward else 1
    visits = [visit for visit in record.done if visit.block == block]
    values = [visit.values[side] for visit in visits if visit.is_new[side]]
    if len(values) < len(visits) // 2:
        # What keeps changing is the value that arrives from another block.
        side = 1 - side
        values = [visit.values[side] for visit in visits]
    last = values[-1]
    if inspect.getattr_static(last, "__eq__") is object.__eq__ and last is not values[-2]:
        cause = (
            f"Two {type(last).__name__} objects are never equal, so each visit looks like a "
            "change. Give the class an __eq__, or make it a dataclass."
        )
    elif _short_text(last) == _short_text(values[-2]) and len(_short_text(last)) < 100:
        cause = (
            "The values look alike but are not equal. Is there a NaN, or an object with no __eq__?"
        )
    elif any(is_same(last, earlier) for earlier in values[:-1]):
        cause = (
            "It comes back to a value that it had left, so transfer or meet is not monotone: a "
            "value may only ever move one way."
        )
    else:
        cause = (
            "It keeps taking new values, so the lattice may have no end. Make meet give up, with "
            "one value that stands for all the rest. If it is only slow, pass a higher limit."
        )
    shown = textwrap.indent("\n".join(map(_short_text, values[-4:])), "    ")
    return InputError(
        f"The analysis has not settled after {len(visits):,} visits to block "
        f"{record.blocks[block].name}. The last values of its {SIDES[side]} were:\n{shown}\n{cause}"
    )
