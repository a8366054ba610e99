"""A program: valid IR, and the source that it came from."""

from __future__ import annotations

import copy
import functools
import re
from pathlib import Path
from typing import NamedTuple

from passexplorer import markup
from passexplorer.engine import llvm
from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.engine.request import Request
from passexplorer.inputs.checking import check, is_bitcode
from passexplorer.inputs.numba import Kernel

# As opt calls an input that has no file.
NO_FILE = "<stdin>"
_ATTRIBUTE_GROUP = re.compile(r'^(attributes #\d+ = \{)([^"\n]*)', re.MULTILINE)


def _quoted(text: str) -> str:
    """A Python literal that keeps the text's lines as lines."""
    return "'''" + "\n".join(repr(f'"{line}')[2:-1] for line in text.split("\n")) + "'''"


class Origin(NamedTuple):
    """How a program was made, so that it can be made again."""

    # A Python expression that gives it; "" if that is `from_source` of its source and `args`.
    call: str = ""
    args: tuple[str, ...] = ()
    path: Path | None = None
    kernel: Kernel | None = None


class Program:
    """A valid LLVM module, ready to run passes on. Get one from `load`, `from_source` or `example`.

    `name` is its file's name, `language` one of llvm, mir, c, c++, rust and python, `source`
    the text that it was made from, and `ir` the module as text.
    """

    def __init__(
        self,
        data: bytes,
        name: str,
        language: str = "llvm",
        source: str | None = None,
        limits: Limits = DEFAULT_LIMITS,
        origin: Origin = Origin(),  # noqa: B008
    ) -> None:
        self._origin = origin
        self._limits = limits
        # Passes run on the input itself: printing it and parsing it back would reorder its
        # use-lists, and with them what some passes do.
        self._is_mir = language == "mir"
        self._kernel = origin.kernel
        self._data, self.ir = check(data, name, limits, is_mir=self._is_mir)
        self.name = name
        self._title = "the source" if name == NO_FILE else name
        self.language = language
        self.source = self.ir if source is None else source

    @functools.cached_property
    def _printed(self) -> str:
        """The module as LLVM prints it, which is regular enough to edit as text."""
        if is_bitcode(self._data):
            return self.ir
        request = Request(ir=self._data, name=self.name, is_mir=self._is_mir)
        printed: bytes = llvm.check(request, self._limits, prints=True).value("Printing the IR")
        return printed.decode(errors="backslashreplace")

    def without_optnone(self) -> Program:
        """A copy whose functions are open to every pass.

        `clang -O0` marks each function `optnone` and `noinline`. This removes both from the
        functions that have `optnone`.
        """
        unlocked = self._without("optnone|noinline", beside="optnone")
        if unlocked is not self:
            unlocked._origin = self._origin._replace(call=f"{self._call()}.without_optnone()")
        return unlocked

    def _for_travel(self) -> Program:
        """A copy with only what a run needs, to be sent to another machine."""
        light = copy.copy(self)
        light.source = light.ir = light._printed = ""
        light._origin, light._kernel = Origin(), None
        return light

    def _call(self) -> str:
        """A Python expression that gives this program."""
        args = f", args={list(self._origin.args)!r}" if self._origin.args else ""
        return (
            self._origin.call or f"px.from_source({_quoted(self.source)}, {self.language!r}{args})"
        )

    def _without(self, attributes: str, *, beside: str = "", unless: str = "") -> Program:
        """A copy without the attributes that match, in the groups that have and lack those two."""

        def strip(group: re.Match[str]) -> str:
            words = group[2].split()
            if (beside and beside not in words) or unless in words:
                return group[0]
            return group[1] + re.sub(rf" ({attributes})\b", "", group[2])

        text = _ATTRIBUTE_GROUP.sub(strip, self._printed)
        return self._edited(re.sub(r"^attributes #\d+ = \{ \}$", "", text, flags=re.MULTILINE))

    def _without_unroll_ban(self) -> Program:
        # LLVM passes over a property that it does not know, but dies on an empty one.
        return self._edited(self._printed.replace('!"llvm.loop.unroll.disable"', '!"may.unroll"'))

    def _edited(self, ir: str) -> Program:
        if ir == self._printed:
            return self
        source = None if self.language == "llvm" else self.source
        origin = self._origin._replace(call=f"px.from_source({_quoted(ir)})")
        return Program(ir.encode(), self.name, self.language, source, origin=origin)

    def __repr__(self) -> str:
        return f"<Program {self.name}: {self.language}, {self.ir.count(chr(10)):,} lines of IR>"

    def _repr_html_(self) -> str:
        detail = f"{self.language}, {self.ir.count(chr(10)):,} lines of IR"
        code = markup.code(self.source, "yaml" if self._is_mir else self.language, ".source")
        return markup.output(markup.heading(self.name, detail), code)
