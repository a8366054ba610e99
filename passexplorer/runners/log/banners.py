"""The line that LLVM prints above each dump, in all its forms."""

import enum
import functools
import re
from typing import NamedTuple

from passexplorer.store.schema import Scope

MARK = "*** IR "
UNNAMED_LOOP = "<unnamed loop>"
_BANNER = re.compile(
    r"\*\*\* IR (?:Dump At Start:?|(?P<event>Dump Before|Dump After|Deleted After|Pass) "
    r"(?:(?P<number>\d{1,9})-)?(?P<subject>.+?)"
    r"(?P<outcome> omitted because no change| filtered out| ignored"
    r"| invalidated| \(invalidated\))?)"
    r" \*\*\*(?::| \((?P<scope>function|loop|scc): (?P<unit>.*)\))?"
)
_LEGACY = re.compile(r"(.*) \(([^ ()]*)\)")
_LOOP = re.compile(r"loop %(.*?) in function (.*)")
_OLD_LOOP = re.compile(r"(?:Parallel )?Loop at depth \d+ containing: %([^<]*)<header>.*")


class BannerEvent(enum.Enum):
    """What a banner says has happened to its pass."""

    START = enum.auto()
    BEFORE = enum.auto()
    AFTER = enum.auto()
    UNCHANGED = enum.auto()
    INVALIDATED = enum.auto()  # the pass deleted its loop or SCC
    DELETED = enum.auto()  # nothing is left of what the filter lets through
    FILTERED = enum.auto()
    IGNORED = enum.auto()


_EVENTS = {
    None: BannerEvent.START,
    "Dump Before": BannerEvent.BEFORE,
    "Dump After": BannerEvent.AFTER,
    "Deleted After": BannerEvent.DELETED,
    "Pass": BannerEvent.IGNORED,
    " omitted because no change": BannerEvent.UNCHANGED,
    " filtered out": BannerEvent.FILTERED,
    " ignored": BannerEvent.IGNORED,
    " invalidated": BannerEvent.INVALIDATED,
    " (invalidated)": BannerEvent.INVALIDATED,
}


class PassUnit(NamedTuple):
    """What a pass was given. A bare name may be a function's or, in LLVM 15 to 17, a loop's."""

    scope: Scope
    functions: tuple[str, ...] = ()
    loop: str = ""


class Banner(NamedTuple):
    """The parsed line above a dump. `unit` is None if only the dump shows what the pass ran on."""

    event: BannerEvent
    class_name: str
    argument: str  # the legacy pass manager's name for the pass
    unit: PassUnit | None
    is_legacy: bool
    number: int = 0  # the pass's place in the run, with -print-after-pass-number and the like


def parse_unit(text: str) -> PassUnit:
    """Return the module, SCC, function or loop that LLVM means by this text."""
    if text == "[module]":
        return PassUnit(Scope.MODULE)
    if loop := _LOOP.fullmatch(text):
        return PassUnit(Scope.LOOP, (loop[2],) if loop[2] else (), loop[1] or UNNAMED_LOOP)
    if loop := _OLD_LOOP.fullmatch(text):
        return PassUnit(Scope.LOOP, (), UNNAMED_LOOP if loop[1].isdigit() else loop[1].strip('"'))
    if text == UNNAMED_LOOP:
        return PassUnit(Scope.LOOP, (), text)
    if text.startswith("(") and text.endswith(")"):
        # A large SCC has "..." in the place of most of its functions.
        return PassUnit(
            Scope.CGSCC, tuple(name for name in text[1:-1].split(", ") if name != "...")
        )
    return PassUnit(Scope.FUNCTION, (text,))


@functools.lru_cache(4096)
def banner_at_start_of(line: str) -> tuple[Banner, int] | None:
    """Parse the banner that a line starts with, if any, and return it with where it ends."""
    if not (match := _BANNER.match(line)):
        return None
    event, subject = _EVENTS[match["outcome"] or match["event"]], match["subject"] or ""
    name, separator, unit_text = subject.partition(" on ")
    # A legacy pass's title may have "on" in it, and ends with its argument.
    if separator and " " in name.partition("<")[0] and not _LEGACY.fullmatch(name):
        name, separator, unit_text = subject.rpartition(" on ")
        if _LEGACY.fullmatch(subject):
            name, separator = subject, ""
    legacy = _LEGACY.fullmatch(name)
    title, argument = legacy.groups() if legacy else (name, "")
    unit = None
    if separator:
        unit = parse_unit(unit_text)
    elif event is BannerEvent.START:
        unit = PassUnit(Scope.MODULE)
    if match["scope"] == "function":
        unit = PassUnit(Scope.FUNCTION, (match["unit"],))
    elif match["scope"] == "loop":
        header = match["unit"].removeprefix("%")
        unit = PassUnit(Scope.LOOP, (), UNNAMED_LOOP if header.isdigit() else header)
    lacks_unit = not separator and match["event"] != "Pass"
    is_legacy = event is not BannerEvent.START and (
        bool(legacy) or " " in title.partition("<")[0] or lacks_unit
    )
    return Banner(event, title, argument, unit, is_legacy, int(match["number"] or 0)), match.end()


@functools.lru_cache(4096)
def is_structure(class_name: str) -> bool:
    """Whether a class only runs other passes, as a pass manager does, and so is not a step."""
    bare = class_name.partition("<")[0]
    return bare.endswith(("PassManager", "PassAdaptor", "Proxy")) or bare in (
        "DevirtSCCRepeatedPass",
        "ModuleInlinerWrapperPass",
    )
