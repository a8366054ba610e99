"""A program: valid IR, and the source that it came from."""

from __future__ import annotations

import abc
import copy
import functools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine import llvm
from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.engine.request import Request
from passexplorer.ir import modules
from passexplorer.programs import checking
from passexplorer.programs.numba import Kernel
from passexplorer.store.data import TraceData
from passexplorer.store.received import Received
from passexplorer.support import markup
from passexplorer.toolchains.commands import Build

# As opt calls an input that has no file.
NO_FILE = "<stdin>"


class PrintedModule(abc.ABC):
    """Something that `load` takes for the module that it prints: a Snapshot."""

    @property
    @abc.abstractmethod
    def program_origin(self) -> Origin:
        """The origin of the program that is made of this."""

    @property
    @abc.abstractmethod
    def module(self) -> str:
        """IR or MIR."""


class Origin(NamedTuple):
    """How a program was made, so that it can be made again."""

    # A Python expression that gives it; "" if that is `from_source` of its source and `args`.
    call: str = ""
    args: tuple[str, ...] = ()
    path: Path | None = None
    kernel: Kernel | None = None
    # What was assumed, left out or done beforehand, which every run gives as hints.
    notes: tuple[str, ...] = ()
    build: Build | None = None
    # The absolute paths of the files, besides `path`, that it comes from. No output replaces them.
    made_from: tuple[str, ...] = ()
    received: Received | None = None
    # The NAME=value words before a line of opt or llc. A compiler's are in its Build.
    environment: tuple[tuple[str, str], ...] = ()
    # The programs whose functions this one has, if it was linked or taken from a Snapshot.
    parents: tuple[Program, ...] = ()
    # The source's types, as a saved trace holds them. See programs/types_of_programs.py.
    saved_types: str = ""


def inherited(*parents: Origin) -> Origin:
    """The origin to start from for any program that is made of others, however it is made."""
    paths = [path for parent in parents for path in parent.made_from]
    paths += [str(parent.path.resolve()) for parent in parents if parent.path]
    marks = [parent.received for parent in parents if parent.received]
    return Origin(made_from=tuple(dict.fromkeys(paths)), received=marks[0] if marks else None)


def origin_of_trace(data: TraceData) -> Origin:
    """The origin to start from for a program that is taken out of a trace."""
    return Origin(
        made_from=tuple(filter(None, (data.path, *data.made_from))), received=data.received
    )


class Program:
    """A valid LLVM module, ready to run passes on. Get one from `load`, `from_source` or `example`.

    `name` is its file's name, `language` one such as llvm, mir, c, c++, rust or python, `source`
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
        *,
        will_be_run: bool = False,
    ) -> None:
        # Passes run on the input itself: printing it and parsing it back would reorder its
        # use-lists, and with them what some passes do.
        self.llvm_input = checking.cleaned(data, name)
        self.origin, self._limits = origin, limits
        self.name, self.language = name, language
        if checking.is_bitcode(data):
            self.ir = checking.check(self.llvm_input, name, limits, prints=True)
        else:
            # A run reads the IR anyway, and has it checked only if it is refused.
            if language == "mir" or not will_be_run:
                checking.check(self.llvm_input, name, limits, is_mir=language == "mir")
            self.ir = self.llvm_input.decode(errors="replace")
        self.source = self.ir if source is None else source

    @functools.cached_property
    def printed_ir(self) -> str:
        """The module as LLVM prints it, which is regular enough to edit as text."""
        build = self.origin.build
        if checking.is_bitcode(self.llvm_input) or (build and build.saved):
            return self.ir
        request = Request(ir=self.llvm_input, name=self.name, is_mir=self.is_mir)
        printed: bytes = llvm.check(request, self._limits, prints=True).value("Printing the IR")
        return printed.decode(errors="backslashreplace")

    @property
    def is_mir(self) -> bool:
        """Whether the program is machine code."""
        return self.language == "mir"

    @property
    def default_pipeline(self) -> str:
        """The pipeline to run where none is named: its compiler's, or default<O2>."""
        return self.origin.build.pipeline if self.origin.build else "default<O2>"

    def without_optnone(self) -> Program:
        """A copy whose functions are open to every pass.

        `clang -O0` marks each function `optnone` and `noinline`. This removes both from the
        functions that have `optnone`.
        """

        def unlock(ir: str) -> str:
            names = ("optnone", "noinline")
            return modules.without_attributes(ir, names, lambda own: "optnone" in own)

        return with_ir_edited(self, unlock, f"{expression_for(self)}.without_optnone()")

    def __repr__(self) -> str:
        return f"<Program {self.name}: {self.language}, {self.ir.count(chr(10)):,} lines of IR>"

    def _repr_html_(self) -> str:
        detail = f"{self.language}, {self.ir.count(chr(10)):,} lines of IR"
        code = markup.code(self.source, "yaml" if self.is_mir else self.language, ".source")
        return markup.output(markup.heading(self.name, detail), code)


def title_of(program: Program) -> str:
    """What to call it in a sentence."""
    return "the source" if program.name == NO_FILE else program.name


def _quoted(text: str) -> str:
    """A Python literal that keeps the text's lines as lines."""
    return "'''" + "\n".join(repr(f'"{line}')[2:-1] for line in text.split("\n")) + "'''"


def expression_for(program: Program) -> str:
    """Python that gives it."""
    origin = program.origin
    args = f", args={list(origin.args)!r}" if origin.args else ""
    if origin.call:
        return origin.call
    source = program.source
    if origin.build:
        # `from_source` turns the surrogates back into the bytes that are not UTF-8.
        source = origin.build.text.decode("utf-8-sig", "surrogateescape")
    return f"px.from_source({_quoted(source)}, {program.language!r}{args})"


def with_ir_edited(
    program: Program, edit: Callable[[str], str], call: str = "", *, will_be_run: bool = False
) -> Program:
    """The program after an edit to its `printed_ir`. `call` is Python that gives that."""
    printed = program.printed_ir
    if (ir := edit(printed)) == printed:
        return program
    source = None if program.language == "llvm" else program.source
    origin = program.origin._replace(call=call or f"px.from_source({_quoted(ir)})")
    if origin.build:
        origin = origin._replace(build=origin.build.replace(saved=b"", is_edited=True))
    return Program(
        ir.encode(), program.name, program.language, source, origin=origin, will_be_run=will_be_run
    )


def with_origin(program: Program, origin: Origin) -> Program:
    """A copy of a program, with another origin."""
    other = copy.copy(program)
    vars(other).update(origin=origin)
    return other


def with_notes(program: Program, *notes: str) -> Program:
    """A copy whose runs give these as hints too."""
    origin = program.origin
    return with_origin(program, origin._replace(notes=(*origin.notes, *notes)))


def without_kernel(program: Program) -> Program:
    """A copy that can be pickled, which a notebook's own Numba function cannot."""
    return with_origin(program, program.origin._replace(kernel=None))


def for_another_machine(program: Program) -> Program:
    """A copy with only what a run needs."""
    whole = program.origin
    origin = Origin(build=whole.build, received=whole.received, environment=whole.environment)
    light = with_origin(program, origin)
    vars(light).update(source="", ir="", printed_ir="")
    return light
