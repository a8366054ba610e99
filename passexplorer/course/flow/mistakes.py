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
    """A copy of all that can change in it. What can be hashed is kept, such as IR and sentinels."""
    try:
        hash(value)
    except TypeError:
        pass
    else:
        return value
    if isinstance(value, tuple):
        return getattr(type(value), "_make", tuple)(map(copied, value))
    own = copy.copy(value)
    if isinstance(own, list):
        own[:] = map(copied, own)
    elif isinstance(own, dict):
        for key, each in value.items():
            own[key] = copied(each)
    elif hasattr(own, "__dict__"):
        vars(own).update(copied(vars(own)))
    return own


def is_same(a: Any, b: Any) -> bool:
    """Whether they are equal. A NumPy array of bits is, if all of it is."""
    equal: Any = a is b or a == b
    return bool(equal.all() if hasattr(equal, "all") else equal)


def _brief(value: object) -> str:
    try:
        text = text_of(value)
    except ValueError:  # Python refuses to write out an integer with thousands of digits.
        return "(too large to show)"
    return text if len(text) <= 100 else f"{text[:60]} ... {text[-35:]}"


def _is_runaway(result: object, values: tuple[Any, ...]) -> bool:
    """Whether it is very long, and is just two sequences put end to end."""
    if not isinstance(result, list | tuple | str) or len(result) <= _LONGEST_JOINED:
        return False
    lengths = [len(each) for each in values if isinstance(each, type(result)) and each]
    return len(lengths) == 2 and sum(lengths) == len(result)


def checked(role: str, function: Callable[..., Any], *, allows_none: bool) -> Callable[..., Any]:
    """`function`, to be called with the block being visited, its blocks, and its values.

    It gets copies, and its result is copied, so that nothing it does later can alter the record.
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

    def call(at: Block, blocks: tuple[Block, ...], *values: Any) -> Any:
        given = [*map(copied, values)]
        try:
            result = function(*blocks, *given)
        except Exception as problem:
            shown = " and ".join(map(_brief, values))
            problem.add_note(f"This was in {role}, at block {at.name}, given {shown}.")
            raise
        for was, now in zip(values, given, strict=True):
            if not is_same(was, now):
                raise InputError(
                    f"At block {at.name}, {role} changed the value that it was given, from "
                    f"{_brief(was)} to {_brief(now)}. That value belongs to another point of the "
                    "program. Make a new one: write `value = value | more`, not `value |= more`, "
                    "or begin with `value = value.copy()`."
                )
        if result is None and not allows_none:
            raise InputError(
                f"At block {at.name}, {role} returned None. Does every path through it end in "
                "`return`? Methods such as `add` and `update` return None too."
            )
        if _is_runaway(result, values):
            raise InputError(
                f"At block {at.name}, {role} made a {type(result).__name__} of {len(result):,} "
                "items. `a + b` keeps duplicates, so the values grow each time round a loop. "
                "Use sets, and `a | b`."
            )
        return copied(result)

    return call


def never_settles(record: Iterations, block: int) -> InputError:
    """The error for a block that has been visited too often, with the likeliest cause."""
    side = not record.backward
    visits = [each for each in record.done if each.block == block]
    values = [each.values[side] for each in visits if each.changed[side]]
    if len(values) < len(visits) // 2:
        # It only hears of another block's changes.
        side, values = not side, [each.values[not side] for each in visits]
    last = values[-1]
    if inspect.getattr_static(last, "__eq__") is object.__eq__ and last is not values[-2]:
        cause = (
            f"Two {type(last).__name__} objects are never equal, so each visit looks like a "
            "change. Give the class an __eq__, or make it a dataclass."
        )
    elif _brief(last) == _brief(values[-2]) and len(_brief(last)) < 100:
        cause = (
            "The values look alike but are not equal. Is there a NaN, or an object with no __eq__?"
        )
    elif any(is_same(last, each) for each in values[:-1]):
        cause = (
            "It comes back to a value that it had left, so transfer or meet is not monotone: a "
            "value may only ever move one way."
        )
    else:
        cause = (
            "It keeps taking new values, so the lattice may have no end. Make meet give up, with "
            "one value that stands for all the rest. If it is only slow, pass a higher limit."
        )
    shown = textwrap.indent("\n".join(map(_brief, values[-4:])), "    ")
    return InputError(
        f"The analysis has not settled after {len(visits):,} visits to block "
        f"{record.blocks[block].name}. The last values of its {SIDES[side]} were:\n{shown}\n{cause}"
    )
