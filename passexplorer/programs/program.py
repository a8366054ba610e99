"""A program: valid IR, the source that it came from, and how it was made."""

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
from passexplorer.errors import InputError
from passexplorer.ir import modules
from passexplorer.programs import checking
from passexplorer.programs.numba import Kernel
from passexplorer.store.data import TraceData
from passexplorer.store.received import Received
from passexplorer.store.saved_inputs import SavedCommand
from passexplorer.support import files, markup
from passexplorer.toolchains.compilation import Compilation, FrontEndOutput

# The name of a program that has no file. opt calls such an input the same.
NO_FILE = "<stdin>"


class PrintedModule(abc.ABC):
    """Something that `load` takes for the module that it prints. A Snapshot is one."""

    @property
    @abc.abstractmethod
    def program_origin(self) -> Origin:
        """The origin of the program that `load` makes of this."""

    @property
    @abc.abstractmethod
    def module(self) -> str:
        """The whole module, as IR or MIR."""


class Origin(NamedTuple):
    """Where a program came from. All that concerns its compiler's command is in a Compilation."""

    # A Python expression that gives the program; "" if that is `from_source` with `args`.
    call: str = ""
    # What `load` or `from_source` needs as its `args` to give the program.
    args: tuple[str, ...] = ()
    # The file that it was read from.
    path: Path | None = None
    # The Numba function that it was compiled from.
    kernel: Kernel | None = None
    # What was assumed, left out or done beforehand. Every run gives these as hints.
    notes: tuple[str, ...] = ()
    # The run of a compiler's front end that made its IR.
    front_end: FrontEndOutput | None = None
    # The absolute paths of the files, besides `path`, that it comes from. No output replaces them.
    made_from: tuple[str, ...] = ()
    # Set if it came from a saved trace or a log, and so may read none of the user's files.
    received: Received | None = None
    # The recorded line of opt or llc whose input it is. Its `text` is left empty.
    tool_line: Compilation | None = None
    # The programs whose functions this one has, if it was linked or taken from a Snapshot.
    parents: tuple[Program, ...] = ()
    # The source's types, as a saved trace holds them. See programs/types_of_programs.py.
    saved_types: str = ""
    # The options that a saved trace's compiler gave LLVM, such as those after -mllvm.
    saved_llvm_flags: tuple[str, ...] = ()
    # Variables for the jobs of a program that has no command, but comes from the run of one.
    environment: tuple[tuple[str, str], ...] = ()
    # The command that a saved trace says that its program was compiled with.
    saved_command: SavedCommand = SavedCommand()
    # Whether `reduce` made it, so that no file or cell has its text.
    is_reduced: bool = False


def inherited_origin(*parents: Origin) -> Origin:
    """Return the origin to start from for any program that is made of others.

    It has their files, which no output may replace, and their mark if any of them was received.
    """
    paths = [path for parent in parents for path in parent.made_from]
    paths += [str(parent.path.resolve()) for parent in parents if parent.path]
    received = next((parent.received for parent in parents if parent.received), None)
    return Origin(made_from=tuple(dict.fromkeys(paths)), received=received)


def origin_of_trace(data: TraceData) -> Origin:
    """Return the origin to start from for a program that is taken out of a trace."""
    paths = tuple(path for path in (data.path, *data.made_from) if path)
    return Origin(made_from=paths, received=data.received)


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
        self.llvm_input = checking.clean_input(data, name)
        self.origin = origin
        self.name = name
        self.language = language
        self._limits = limits
        if checking.is_bitcode(data):
            self.ir = checking.check(self.llvm_input, name, limits, prints=True)
        else:
            # A run reads the IR anyway, and has it checked only if it is refused.
            if self.is_mir or not will_be_run:
                checking.check(self.llvm_input, name, limits, is_mir=self.is_mir)
            self.ir = self.llvm_input.decode(errors="replace")
        self.source = self.ir if source is None else source

    @property
    def front_end(self) -> FrontEndOutput | None:
        """The run of a compiler's front end that made the IR; None if it was given as IR."""
        return self.origin.front_end

    @property
    def compilation(self) -> Compilation | None:
        """The compiler's command for the source, or the recorded line of opt or llc; or None."""
        if self.front_end:
            return self.front_end.compilation
        if tool_line := self.origin.tool_line:
            return tool_line.replace(text=self.llvm_input, received=self.origin.received)
        return None

    @functools.cached_property
    def printed_ir(self) -> str:
        """The module as LLVM prints it, which is regular enough to edit as text."""
        if checking.is_bitcode(self.llvm_input) or (self.front_end and self.front_end.saved_module):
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
        return self.front_end.pipeline if self.front_end else "default<O2>"

    def without_optnone(self) -> Program:
        """Return a copy whose functions are open to every pass.

        `clang -O0` marks each function `optnone` and `noinline`. This removes both from the
        functions that have `optnone`.
        """

        def unlock(ir: str) -> str:
            names = ("optnone", "noinline")
            return modules.without_attributes(ir, names, lambda attributes: "optnone" in attributes)

        return with_ir_edited(self, unlock, f"{expression_for(self)}.without_optnone()")

    def save(self, path: files.AnyPath) -> None:
        """Write the IR to a file whose name ends in .ll or, for machine code, in .mir.

        Raises `InputError`, and writes nothing, if the file is there and holds other text.
        """
        target = files.absolute(path)
        suffix = ".mir" if self.is_mir else ".ll"
        if target.suffix != suffix:
            raise InputError(
                f"{files.printable(path)} was not written. A program is saved as its IR, so the "
                f"file's name must end in {suffix}."
            )
        text = self.ir.encode() if checking.is_bitcode(self.llvm_input) else self.llvm_input
        if not files.holds(target, text):
            with files.writing(path) as file:
                file.write(text)

    def _summary(self) -> str:
        line_count = self.ir.count("\n")
        return f"{self.language}, {line_count:,} lines of IR"

    def __repr__(self) -> str:
        return f"<Program {self.name}: {self._summary()}>"

    def _repr_html_(self) -> str:
        code = markup.code(self.source, "yaml" if self.is_mir else self.language, ".source")
        return markup.output(markup.heading(self.name, self._summary()), code)


def front_end_of_source(program: Program) -> FrontEndOutput | None:
    """Return the run of a front end that compiled the program's `source`, or None.

    IR that has been reduced or edited is its own source, even if a compiler still runs its passes.
    """
    front_end = program.front_end
    if front_end and front_end.is_edited and program.language == "llvm":
        return None
    return front_end


def title_of(program: Program) -> str:
    """Return what to call a program in a sentence: its file's name, or "the source"."""
    return "the source" if program.name == NO_FILE else program.name


def _python_literal(text: str) -> str:
    """Return a triple-quoted Python string of a text, which keeps its lines as lines."""
    # After a double quote, repr uses single quotes around a line, and escapes those inside it.
    escaped_lines = (repr(f'"{line}')[2:-1] for line in text.split("\n"))
    return "'''" + "\n".join(escaped_lines) + "'''"


def expression_for(program: Program) -> str:
    """Return a Python expression that makes a program again."""
    origin = program.origin
    if origin.call:
        return origin.call
    source = program.source
    if front_end := front_end_of_source(program):
        # `from_source` turns the surrogates back into the bytes that are not UTF-8.
        source = front_end.compilation.text.decode("utf-8-sig", "surrogateescape")
    args = f", args={list(origin.args)!r}" if origin.args else ""
    return f"px.from_source({_python_literal(source)}, {program.language!r}{args})"


def with_ir_edited(
    program: Program, edit: Callable[[str], str], call: str = "", *, will_be_run: bool = False
) -> Program:
    """Return a program after an edit to its `printed_ir`; the same one if nothing changes.

    `call` is a Python expression that gives the result.
    """
    ir = edit(program.printed_ir)
    if ir == program.printed_ir:
        return program
    source = None if program.language == "llvm" else program.source
    origin = program.origin._replace(call=call or f"px.from_source({_python_literal(ir)})")
    if program.front_end:
        origin = origin._replace(front_end=program.front_end.for_edited_ir())
    return Program(
        ir.encode(), program.name, program.language, source, origin=origin, will_be_run=will_be_run
    )


def with_origin(program: Program, origin: Origin) -> Program:
    """Return a copy of a program, with another origin."""
    other = copy.copy(program)
    other.origin = origin
    return other


def with_notes(program: Program, *notes: str) -> Program:
    """Return a copy of a program, whose runs give these notes as hints too."""
    origin = program.origin
    return with_origin(program, origin._replace(notes=(*origin.notes, *notes)))


def without_kernel(program: Program) -> Program:
    """Return a copy without its Numba function, which may not be fit to pickle."""
    return with_origin(program, program.origin._replace(kernel=None))


def for_another_machine(program: Program) -> Program:
    """Return a small copy to send to another machine, with only what a run needs."""
    origin = program.origin
    needed = Origin(
        front_end=origin.front_end,
        received=origin.received,
        tool_line=origin.tool_line,
        environment=origin.environment,
        saved_llvm_flags=origin.saved_llvm_flags,
    )
    small = with_origin(program, needed)
    small.source = small.ir = small.printed_ir = ""
    return small
