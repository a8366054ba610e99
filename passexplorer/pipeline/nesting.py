"""Puts each pass inside the adaptors that it needs, and changes nothing that opt accepts."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

from passexplorer.pipeline.registry import Registry
from passexplorer.pipeline.syntax import Element, leaves

MODULE, CGSCC, FUNCTION, LOOP = range(4)
_LEVELS = {"module": MODULE, "cgscc": CGSCC, "function": FUNCTION, "loop": LOOP, "loop-nest": LOOP}
# For each adaptor: the levels at which it may be written, and the level inside it.
ADAPTORS = {
    "module": ({MODULE}, MODULE),
    "coro-cond": ({MODULE}, MODULE),
    "cgscc": ({MODULE, CGSCC}, CGSCC),
    "devirt": ({CGSCC}, CGSCC),
    "function": ({MODULE, CGSCC, FUNCTION}, FUNCTION),
    "loop": ({FUNCTION, LOOP}, LOOP),
    "loop-mssa": ({FUNCTION}, LOOP),
}
_NEEDS_MEMORY_SSA = ("licm", "lnicm")
# These passes read a module analysis only if it is cached, and die if it is not.
_PREREQUISITES = {
    "codegenprepare": "profile-summary",
    "select-optimize": "profile-summary",
    "expand-ir-insts": "libcall-lowering-info",
    "require<gc-function>": "collector-metadata",
}


@dataclass(frozen=True)
class Nester:
    """Wraps the passes of a pipeline in the adaptors, such as `function(...)`, that they need."""

    registry: Registry
    # Whether to keep all but licm out of loop-mssa, where a pass that breaks MemorySSA is fatal.
    isolates_licm: bool = False

    def text(self, elements: list[Element]) -> list[Element]:
        """Nests a pipeline that was typed as text. One that opt would run is returned unchanged."""
        implied = self._with_implied_adaptor(elements)
        nested = self._at_module_level(implied)
        return elements if nested == implied else nested

    def item(self, elements: list[Element]) -> list[Element]:
        """Nests one item of a list, so that it runs on the whole module before the next."""
        return self._at_module_level(self._with_implied_adaptor(elements))

    def _with_implied_adaptor(self, elements: list[Element]) -> list[Element]:
        """Wraps a whole pipeline in the adaptor that its first pass needs, as opt does."""
        level = min(self._levels(elements[0])) if elements else MODULE
        if level == MODULE:
            return elements
        return [self._nest(Element(_adaptor_for(level, elements[0]), tuple(elements)), MODULE)]

    def _at_module_level(self, elements: list[Element]) -> list[Element]:
        """Returns the elements, split and wrapped so that each can stand at a module's level."""
        nested = [self._nest(part, MODULE) for element in elements for part in self._split(element)]
        # A bare pass at the front would make opt wrap all the rest.
        if nested and MODULE not in self._levels(nested[0]):
            nested[0] = self._nest(nested[0], MODULE, always=True)
        return nested

    def _levels(self, element: Element) -> set[int]:
        """Returns the levels at which an element needs no adaptor: all, if it is unknown."""
        if element.children is not None and element.base in ADAPTORS:
            return ADAPTORS[element.base][0]
        entries = [entry for entry in self.registry.find(element.name) if entry.is_pass]
        if not entries and element.base in ("require", "invalidate") and element.parameters:
            analysis = element.parameters[0]
            entries = [entry for entry in self.registry.find(analysis) if not entry.is_pass]
        if levels := {_LEVELS[entry.scope] for entry in entries if entry.scope in _LEVELS}:
            return levels
        return {FUNCTION} if element.base == "machine-function" else set(_LEVELS.values())

    def _fits(self, element: Element, adaptor: str) -> bool:
        """Returns whether an element may stay inside an adaptor of this name."""
        if element.base in _NEEDS_MEMORY_SSA:
            return adaptor != "loop"
        if self.isolates_licm and adaptor == "loop-mssa":
            return False
        return max(self._levels(element)) >= ADAPTORS[adaptor][1]

    def _split(self, element: Element) -> list[Element]:
        """Closes an adaptor before each element that cannot be in it, and reopens it after."""
        if element.children is None or element.base not in ADAPTORS:
            return [element]
        level = ADAPTORS[element.base][1]
        parts = [part for child in element.children for part in self._split(child)]
        result: list[Element] = []
        for fits, run in itertools.groupby(parts, lambda part: self._fits(part, element.base)):
            if fits:
                result.append(
                    Element(element.name, tuple(self._nest(inner, level) for inner in run))
                )
            else:
                result += run
        return result

    def _nest(self, element: Element, level: int, *, always: bool = False) -> Element:
        """Wraps an element in adaptors so that it can stand at an outer `level`.

        A built-in pass that opt would wrap by itself is left bare, unless `always` is set.
        """
        levels = self._levels(element)
        if level in levels:
            return element
        entries = self.registry.find(element.name) if element.children is None else []
        is_built_in = any(entry.is_pass and not entry.class_name for entry in entries)
        if is_built_in and element.base not in _NEEDS_MEMORY_SSA and not always:
            return element
        inner = min(candidate for candidate in levels if candidate > level)
        return self._nest(Element(_adaptor_for(inner, element), (element,)), level)


def _adaptor_for(level: int, element: Element) -> str:
    """Returns the name of the adaptor whose inside is at `level` and suits this element."""
    if level == LOOP:
        return "loop-mssa" if element.base in _NEEDS_MEMORY_SSA else "loop"
    return "cgscc" if level == CGSCC else "function"


def missing_prerequisites(elements: Iterable[Element]) -> list[Element]:
    """Returns a `require<...>` for each analysis that these passes need and do not ask for."""
    names = [leaf.name for leaf in leaves(elements)]
    missing = {}
    for index, name in enumerate(names):
        analysis = _PREREQUISITES.get(name) or _PREREQUISITES.get(name.partition("<")[0])
        if analysis and (required := f"require<{analysis}>") not in names[:index]:
            missing[required] = Element(required)
    return list(missing.values())
