"""A change that a programmer could make, and how it is applied to a program and its settings."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Self

from passexplorer.benchmarking.variants import RunnableText
from passexplorer.errors import PipelineError
from passexplorer.pipeline.settings import Settings
from passexplorer.programs import editing
from passexplorer.programs.loading import recompile_kernel
from passexplorer.programs.merging import Splice, apply_splices
from passexplorer.programs.numba import Kernel
from passexplorer.programs.program import Program, with_ir_edited, with_origin
from passexplorer.queries.sweep_programs import without_compilers_flags
from passexplorer.runners.log.other_compiler import other_compiler_of, why_no_edited_ir
from passexplorer.toolchains.linked_unit import LinkedUnit


@dataclass(frozen=True)
class Change:
    """One change: its description, and what it does to the inputs of a run.

    Two changes are equal if they have the same description and are about the same function.
    """

    words: str
    # What the programmer must know to be true, for the change to be safe.
    assumes: str
    function: str = ""
    # More arguments for the compiler.
    args: tuple[str, ...] = field(default=(), compare=False)
    # The link that the program goes through once it has `args`, if it had none to go through.
    link: LinkedUnit | None = field(default=None, compare=False)
    # Edits to the source.
    source: tuple[Splice, ...] = field(default=(), compare=False)
    # Each of these returns a changed copy of what it is given.
    kernel: Callable[[Kernel], Kernel] | None = field(default=None, compare=False)
    ir: Callable[[str], str] | None = field(default=None, compare=False)
    settings: Callable[[Settings], Settings] | None = field(default=None, compare=False)

    @property
    def needs_compiler(self) -> bool:
        """Whether the source must be compiled again to make this change."""
        return bool(self.args or self.source)


def describe(changes: Collection[Change]) -> str:
    """Return the descriptions of changes that go together, joined by "and"."""
    return " and ".join(change.words for change in changes)


def changed_source(changes: Collection[Change], program: Program) -> bytes:
    """Return a program's source with the edits of these changes."""
    edits = [edit for change in changes for edit in change.source]
    return apply_splices(editing.source_bytes(program), edits)


def _with_kernel_changes(changes: Collection[Change], program: Program) -> Program:
    """Compile a Numba program again, with the changes that apply to its function."""

    def change_kernel(kernel: Kernel) -> Kernel:
        """The Numba kernel with each change that edits a kernel applied, in order."""
        for change in changes:
            if change.kernel:
                kernel = change.kernel(kernel)
        return kernel

    return recompile_kernel(program, change_kernel)


def _with_ir_changes(changes: Collection[Change], program: Program, will_be_run: bool) -> Program:
    """Return the program with the changes that edit its IR applied."""

    def edit(ir: str) -> str:
        """The IR text with each change that edits IR applied, in order."""
        for change in changes:
            if change.ir:
                ir = change.ir(ir)
        return ir

    compiler = other_compiler_of(program)
    if compiler is None:
        return with_ir_edited(program, edit, will_be_run=will_be_run)
    if program.language != "llvm":
        raise PipelineError(why_no_edited_ir(compiler))
    # Another LLVM's opt may not read the IR as our LLVM would print it.
    return editing.with_source_edited(program, edit(program.source), program.language)


def _with_link_of(changes: Collection[Change], program: Program) -> Program:
    """Return a program whose next compile goes on through the link that a change brings, if any."""
    link = next((change.link for change in changes if change.link), None)
    front_end = program.front_end
    if link is None or front_end is None:
        return program
    front_end = front_end.replace(compilation=front_end.compilation.replace(link=link))
    return with_origin(program, program.origin._replace(front_end=front_end))


def apply_changes(
    changes: Collection[Change],
    program: Program,
    settings: Settings,
    *,
    will_be_run: bool = False,
    source: bytes | None = None,
) -> tuple[Program, Settings]:
    """Return the program and the settings with these changes made. This may run a compiler.

    The headers are those that the program was loaded with. But a `source` is the file's present
    text with the changes' edits, and so is compiled with the present headers.
    """
    args = [word for change in changes for word in change.args]
    earlier_front_end = program.front_end
    program = _with_link_of(changes, program)
    if source is not None:
        program = editing.with_source_edited(
            program, source, program.language, *args, reads_current_files=True
        )
    elif any(change.needs_compiler for change in changes):
        program = editing.with_source_edited(
            program, changed_source(changes, program), program.language, *args
        )
    if earlier_front_end is None:
        settings = without_compilers_flags(settings, program)
    elif program.front_end and settings.pipeline == earlier_front_end.pipeline:
        # An argument such as -flto gives the compiler another pipeline.
        settings = settings.replace(pipeline=program.front_end.pipeline)
    if any(change.kernel for change in changes):
        program = _with_kernel_changes(changes, program)
    if any(change.ir for change in changes):
        program = _with_ir_changes(changes, program, will_be_run)
    for change in changes:
        if change.settings:
            settings = change.settings(settings)
    return program, settings


def has_effect(change: Change, program: Program) -> bool:
    """Return False for an edit to the IR that has nothing to edit, as fast maths on integers."""
    if not change.ir:
        return True
    ir = program.ir if other_compiler_of(program) else program.printed_ir
    return change.ir(ir) != ir


class RunnableChange(RunnableText):
    """The text in `unblock`'s `change` column, which can be run. No step is switched off."""

    __slots__ = ("_changes", "_program", "_settings")
    _changes: tuple[Change, ...]
    _program: Program
    _settings: Settings

    def __new__(cls, changes: tuple[Change, ...], program: Program, settings: Settings) -> Self:
        """Describe some changes that go together, and keep the inputs to apply them to."""
        text = super().__new__(cls, describe(changes))
        text._changes = changes
        text._program = program
        text._settings = settings
        return text

    def inputs(self) -> tuple[Program, Settings]:
        """The program and the trace's settings, with this change made. No file is written."""
        return apply_changes(self._changes, self._program, self._settings)

    @property
    def row_name(self) -> str:
        """The change's description."""
        return str(self) or "unchanged"

    @property
    def identity(self) -> tuple[Change, ...]:
        """The changes. One that helps two loops has two rows, and is one run."""
        return self._changes

    @property
    def baseline(self) -> "RunnableChange":
        """The same run with no change."""
        return RunnableChange((), self._program, self._settings)
