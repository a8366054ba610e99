"""The name that a pipeline has for a pass, given what a banner calls it."""

import functools
import re
from collections import Counter

from passexplorer.engine import llvm
from passexplorer.pipeline import machine, registry
from passexplorer.store.schema import Scope

_SELECTOR = re.compile(r"(\S+) (?:DAG->DAG )?(?:Pattern )?Instruction Selection")
_WRAPPERS = {"RequireAnalysisPass": "require", "InvalidateAnalysisPass": "invalidate"}


@functools.cache
def _classes() -> dict[str, tuple[str, Scope]]:
    """The pipeline name and scope of each pass and analysis of our LLVM, by its class name."""
    entries = [
        entry
        for entry in registry.built_in().entries
        if entry.kind != "pipeline" and entry.scope != "machine"
    ]
    passes = [entry.name for entry in entries if entry.is_pass]
    analyses = [f"require<{entry.name}>" for entry in entries if not entry.is_pass]
    classes: dict[str, tuple[str, Scope]] = {}
    # A pass with parameters also has names that stand for some of them, which are longer.
    for name, scope, class_name in llvm.probe(
        (), sorted({*passes, *analyses}, key=_shortest_first)
    ):
        bare_name = name.removeprefix("require<")[:-1] if name.startswith("require<") else name
        classes.setdefault(class_name, (bare_name, Scope[scope.upper()]))
    return classes


def _shortest_first(name: str) -> tuple[int, str]:
    """A sort key that puts the shortest name first."""
    return len(name), name


@functools.cache
def _titles() -> dict[str, str]:
    """The name of each back-end pass by its title, for the titles that only one pass has."""
    titles = {name: title for name, (title, _) in machine.passes().items()}
    uses = Counter(titles.values())
    return {title: name for name, title in titles.items() if uses[title] == 1}


@functools.lru_cache(4096)
def name_of(class_name: str, argument: str, *, is_legacy: bool) -> str:
    """The pipeline name of the pass in a banner, or the banner's own if our LLVM lacks it."""
    if is_legacy:
        # Up to LLVM 15, every target's selector has the argument of the first that was registered.
        if selector := _SELECTOR.fullmatch(class_name):
            return _titles().get(class_name) or f"{selector[1].replace('-', '').lower()}-isel"
        if argument not in machine.passes():
            return _titles().get(class_name) or argument or class_name
        return argument
    wrapper, _, inner = class_name.partition("<")
    if wrapper in _WRAPPERS:
        analysis = inner[:-1].partition(",")[0].removeprefix("llvm::")
        return f"{_WRAPPERS[wrapper]}<{name_of(analysis, '', is_legacy=False)}>"
    known = _classes().get(class_name) or _classes().get(f"{class_name}Pass")
    return known[0] if known else class_name


@functools.cache
def _analyses() -> frozenset[str]:
    """Return the names of our LLVM's analyses, under both pass managers."""
    legacy = (name for name, (_, is_analysis) in machine.passes().items() if is_analysis)
    entries = registry.built_in().entries
    return frozenset(
        (*legacy, *(entry.name for entry in entries if entry.kind.endswith("analysis")))
    )


@functools.lru_cache(4096)
def analysis_name(class_name: str, *, is_legacy: bool) -> str:
    """Return the name of the analysis with this class or legacy title; "" if it is no analysis."""
    name = name_of(class_name, "", is_legacy=is_legacy)
    if name in _analyses() and name != class_name:
        return name
    is_named_as_one = class_name.partition("<")[0].endswith(("Analysis", "Proxy", "AA"))
    return class_name if is_named_as_one else ""


def scope_of(class_name: str, argument: str) -> Scope | None:
    """The kind of unit that our LLVM gives the pass, if it has the pass."""
    if argument:
        return _scopes().get(argument)
    return _classes().get(class_name, ("", None))[1]


@functools.cache
def _scopes() -> dict[str, Scope]:
    """The scope of each pass of our LLVM, by its pipeline name."""
    return dict(_classes().values())
