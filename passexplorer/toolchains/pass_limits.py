"""Reads the list of passes that LLVM prints under -opt-bisect-limit.

LLVM numbers each run of a pass that may be skipped. With a limit of n, it runs the first n.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

# The limit with which LLVM lists every pass, and skips none.
NO_LIMIT = -1
_LISTED_PASS = re.compile(
    r"^BISECT: (?:NOT )?running pass \((?P<number>\d+)\) (?P<name>.+?) on (?P<unit>.*)$",
    re.MULTILINE,
)
_NAMED_FUNCTIONS = re.compile(
    r"(?:function |SCC )?\((?P<list>.*)\)|loop .* in function (?P<one>.*)"
)
_LOOP = re.compile(r"loop|<unnamed loop>|(Parallel )?Loop at depth .*")
_MODULE = re.compile(r"\[module\]|module \(.*\)")


class OptionalPass(NamedTuple):
    """One run of a pass that LLVM lets us skip."""

    # It counts from 1. This is the least limit with which the pass runs.
    number: int
    # The pass's name in a pipeline, or else its C++ class or its title.
    name: str
    # The symbols of the functions that it was given. It is empty for a pass on the module.
    functions: tuple[str, ...]
    # Whether it is one of the back end's passes on a function.
    generates_code: bool = False


def _functions_in(unit: str) -> tuple[str, ...] | None:
    """Return the functions in LLVM's description of a unit; None for a loop that names none."""
    if _MODULE.fullmatch(unit):
        return ()
    if named := _NAMED_FUNCTIONS.fullmatch(unit):
        return (named["one"],) if named["one"] else tuple(named["list"].split(", "))
    return None if _LOOP.fullmatch(unit) else (unit,)


def listed_passes(printed: str) -> list[OptionalPass]:
    """Return the passes in what a compiler or a linker printed, whether they ran or not."""
    passes: list[OptionalPass] = []
    # The back end's passes on a loop come before any that names their function.
    awaiting_function: list[int] = []
    for line in _LISTED_PASS.finditer(printed):
        functions = _functions_in(line["unit"])
        generates_code = line["unit"] == "loop" or line["unit"].startswith("function (")
        if line["unit"] == "loop":
            awaiting_function.append(len(passes))
        elif functions is None and passes:
            functions = passes[-1].functions
        elif functions and generates_code:
            for index in awaiting_function:
                passes[index] = passes[index]._replace(functions=functions)
            awaiting_function.clear()
        passes.append(
            OptionalPass(int(line["number"]), line["name"], functions or (), generates_code)
        )
    return passes


def same_pass_among(
    others: Sequence[OptionalPass], chosen: OptionalPass, passes: Sequence[OptionalPass]
) -> OptionalPass | None:
    """Return the one of `others` that has the place which `chosen` has among `passes`, or None.

    The two lists are of compiles of nearly the same source. The n-th run of a pass on a function in
    one is taken for the n-th in the other.
    """

    def is_alike(listed: OptionalPass) -> bool:
        return (listed.name, listed.functions) == (chosen.name, chosen.functions)

    position = [listed for listed in passes if is_alike(listed)].index(chosen)
    alike = [listed for listed in others if is_alike(listed)]
    return alike[position] if position < len(alike) else None


def split_by_module(passes: Sequence[OptionalPass]) -> list[list[OptionalPass]]:
    """Split a linker's list into the passes of each module, which end with its back end's."""
    modules: list[list[OptionalPass]] = []
    has_generated_code = True
    for listed in passes:
        if has_generated_code and not listed.generates_code:
            modules.append([])
        has_generated_code = listed.generates_code
        if not modules:
            modules.append([])
        modules[-1].append(listed)
    return modules
