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
    """Mends the nesting of a pipeline."""

    registry: Registry
    # Whether to keep all but licm out of loop-mssa, where a pass that breaks MemorySSA is fatal.
    isolates_licm: bool = False

    def text(self, elements: list[Element]) -> list[Element]:
        """A pipeline typed as text: as it is, if opt would run it."""
        implied = self._implied(elements)
        mended = self._at_module_level(implied)
        return elements if mended == implied else mended

    def item(self, elements: list[Element]) -> list[Element]:
        """One item of a list, made to run over the whole module before the next."""
        return self._at_module_level(self._implied(elements))

    def _implied(self, elements: list[Element]) -> list[Element]:
        """opt wraps the whole pipeline in the adaptor that its first pass needs."""
        level = min(self._levels(elements[0])) if elements else MODULE
        if level == MODULE:
            return elements
        return [self._nest(Element(_adaptor_for(level, elements[0]), tuple(elements)), MODULE)]

    def _at_module_level(self, elements: list[Element]) -> list[Element]:
        mended = [self._nest(part, MODULE) for each in elements for part in self._split(each)]
        # A bare pass at the front would make opt wrap all the rest.
        if mended and MODULE not in self._levels(mended[0]):
            mended[0] = self._nest(mended[0], MODULE, always=True)
        return mended

    def _levels(self, element: Element) -> set[int]:
        """Where an element may be written without an adaptor; anywhere, if it is unknown."""
        if element.children is not None and element.base in ADAPTORS:
            return ADAPTORS[element.base][0]
        entries = [entry for entry in self.registry.find(element.name) if entry.is_pass]
        if not entries and element.base in ("require", "invalidate") and element.parameters:
            entries = [e for e in self.registry.find(element.parameters[0]) if not e.is_pass]
        if levels := {_LEVELS[entry.scope] for entry in entries if entry.scope in _LEVELS}:
            return levels
        return {FUNCTION} if element.base == "machine-function" else set(_LEVELS.values())

    def _fits(self, element: Element, adaptor: str) -> bool:
        if element.base in _NEEDS_MEMORY_SSA:
            return adaptor != "loop"
        if self.isolates_licm and adaptor == "loop-mssa":
            return False
        return max(self._levels(element)) >= ADAPTORS[adaptor][1]

    def _split(self, element: Element) -> list[Element]:
        """Close an adaptor before each element that cannot be in it, and open it again after."""
        if element.children is None or element.base not in ADAPTORS:
            return [element]
        level = ADAPTORS[element.base][1]
        parts = [part for child in element.children for part in self._split(child)]
        result: list[Element] = []
        for fits, run in itertools.groupby(parts, lambda part: self._fits(part, element.base)):
            if fits:
                result.append(Element(element.name, tuple(self._nest(e, level) for e in run)))
            else:
                result += run
        return result

    def _nest(self, element: Element, level: int, *, always: bool = False) -> Element:
        """Wrap an element so that it can stand at an outer level, unless opt does that itself."""
        levels = self._levels(element)
        if level in levels:
            return element
        entries = self.registry.find(element.name) if element.children is None else []
        is_built_in = any(entry.is_pass and not entry.class_name for entry in entries)
        if is_built_in and element.base not in _NEEDS_MEMORY_SSA and not always:
            return element
        inner = min(each for each in levels if each > level)
        return self._nest(Element(_adaptor_for(inner, element), (element,)), level)


def _adaptor_for(level: int, element: Element) -> str:
    if level == LOOP:
        return "loop-mssa" if element.base in _NEEDS_MEMORY_SSA else "loop"
    return "cgscc" if level == CGSCC else "function"


def missing_prerequisites(elements: Iterable[Element]) -> list[Element]:
    """The analyses that must be computed before these elements, and are not."""
    names = [leaf.name for leaf in leaves(elements)]
    missing = {}
    for index, name in enumerate(names):
        analysis = _PREREQUISITES.get(name) or _PREREQUISITES.get(name.partition("<")[0])
        if analysis and (required := f"require<{analysis}>") not in names[:index]:
            missing[required] = Element(required)
    return list(missing.values())
