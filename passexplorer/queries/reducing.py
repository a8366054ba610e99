"""`reduce`: cuts a program down, with llvm-reduce, to the least IR that still has an effect."""

import functools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from passexplorer.errors import InputError, PipelineError, RunError
from passexplorer.pipeline.plugins import Pipeline
from passexplorer.pipeline.settings import Settings
from passexplorer.programs import checking
from passexplorer.programs.editing import name_when_reduced
from passexplorer.programs.program import NO_FILE, Origin, Program, inherited_origin
from passexplorer.queries.bisection import Predicate
from passexplorer.queries.effects import EffectToKeep
from passexplorer.queries.measuring import require_ir
from passexplorer.queries.other_compiler_effects import (
    EffectInOtherCompiler,
    llvm_reduce_beside_compiler,
)
from passexplorer.queries.reduction import (
    LOST_IN_PRINT,
    Reduction,
    ReductionProgress,
    program_with_ir,
    size_of,
)
from passexplorer.queries.subjects import (
    note_on_stand_in,
    require_effect_in,
    split_arguments,
    subject_of,
)
from passexplorer.toolchains.installed import LLVM_MAJOR, find_program
from passexplorer.trace.trace import Trace

_COMES_AND_GOES = "The reduced program lost the effect when run again: it comes and goes."
_TRUE_OF_NOTHING = (
    "The predicate is true before any pass has run, and of an empty module too, so reducing would "
    "leave nothing. Have it also ask for something that must stay."
)


def _path_of_llvm_reduce() -> str:
    """The path of the llvm-reduce that matches our LLVM. Raises `InputError` if there is none."""
    if path := find_program([f"llvm-reduce-{LLVM_MAJOR}", "llvm-reduce"]):
        return path
    raise InputError(
        f"Reducing needs LLVM {LLVM_MAJOR}'s llvm-reduce, which was not found. It is in Debian's "
        f"llvm-{LLVM_MAJOR} and in conda-forge's llvm-tools."
    )


def _origins_to_try(program: Program) -> Iterator[Origin]:
    """The origins that a reduced program may have, which decide who runs its passes.

    Plain IR comes first, since it is quicker and can go into a report. Failing that, the program
    stays tied to its compiler.
    """
    plain = inherited_origin(program.origin)
    yield plain
    if build := program.front_end:
        note = f"This IR is still run as {build.compiler.name} would run it: opt loses the effect."
        yield plain._replace(front_end=build.for_edited_ir(), notes=(note,))


def reduce_program(
    program: Program,
    settings: Settings,
    predicate: Predicate | None,
    on_improvement: Callable[[Program], None],
) -> Program | None:
    """The smallest form of a loaded program that keeps the effect; None if nothing can go.

    `on_improvement` is given each smaller program, which has been run. An exception from it, from
    the predicate or from the display of progress stops all the work.
    """
    if settings.skip:
        raise PipelineError(
            "reduce takes no skip: steps have other numbers in each attempt. For a trace with "
            "steps switched off, pass skip=[]."
        )
    require_ir(program)
    tool = _path_of_llvm_reduce()
    limits = settings.limits
    effect = EffectToKeep(program, settings, predicate)
    given = effect.first_run.runner.input
    name = name_when_reduced(None if given.name == NO_FILE else given.name)
    with ReductionProgress() as progress_line:
        progress_line.count_attempt(given)
        forms = (
            Program(given.llvm_input, name, "llvm", None, limits, origin, will_be_run=True)
            for origin in _origins_to_try(given)
        )
        start = next(filter(effect.is_in, forms), None)
        if start is None:
            raise InputError(LOST_IN_PRINT)
        if predicate and effect.is_in(program_with_ir(b"", start, limits)):
            raise InputError(_TRUE_OF_NOTHING)
        reduction = Reduction(start, effect.is_in, limits, on_improvement, progress_line)
        reduction.run(tool)
        # Sizes are compared in print, since IR that was typed may have fewer lines to begin with.
        before, after = (
            checking.check(version.llvm_input, name, limits, prints=True)
            for version in (start, reduction.best)
        )
        if size_of(after) >= size_of(before):
            return None
        # Offer it as opt prints it, without the orders of use-lists, which seldom matter.
        reduction.is_interesting(after.encode())
        if not effect.is_in(reduction.best):
            raise RunError(_COMES_AND_GOES)
    return reduction.best


def _reduce_in_other_compiler(
    trace: Trace, predicate: Predicate | None, on_improvement: Callable[[Program], None]
) -> Program | None:
    """As `reduce_program`, with the llvm-reduce and the compiler of a trace of another LLVM."""
    require_effect_in(trace, predicate)
    limits = trace.recording.runner.settings.limits
    with ReductionProgress() as progress_line:
        effect = EffectInOtherCompiler(trace, predicate)
        if predicate and effect.is_in(program_with_ir(b"", effect.start, limits)):
            raise InputError(_TRUE_OF_NOTHING)
        improvements: list[Program] = []

        def note_improvement(smaller: Program) -> None:
            """Remember a smaller program, and pass it on."""
            improvements.append(smaller)
            on_improvement(smaller)

        reduction = Reduction(effect.start, effect.is_in, limits, note_improvement, progress_line)
        reduction.run(llvm_reduce_beside_compiler(trace.recording))
        if improvements and not effect.is_in(improvements[-1]):
            raise RunError(_COMES_AND_GOES)
    return improvements[-1] if improvements else None


def reduce(
    program: object,
    pipeline: Pipeline | Predicate | None = None,
    predicate: Predicate | None = None,
    **settings: Any,
) -> Program:
    """A small program whose final Snapshot still satisfies a predicate, by `llvm-reduce`.

    If the predicate is false before the passes, it is so for the result too. With no predicate,
    the result is one on which the pipeline still fails in the same pass, in the same way. It has
    been run. `settings` are those of `run`. An interrupt returns the smallest so far, with a
    warning. Raises `InputError` if the pipeline does not have the effect to begin with, or if
    nothing can be taken out of the program.

    A Trace stands for its program, pipeline and settings: `reduce(error.trace)`, or
    `reduce(trace, predicate)`. A pipeline or settings that are given replace the trace's. A clang,
    opt or llc of another LLVM judges the attempts itself, if its llvm-reduce is beside it. For any
    other run that cannot be made again, such as a log's, a warning says what stands in for it.
    """
    pipeline, predicate = split_arguments(pipeline, predicate)
    is_unchanged = pipeline is None and not settings
    if (
        isinstance(program, Trace)
        and is_unchanged
        and llvm_reduce_beside_compiler(program.recording)
    ):
        find_smallest = functools.partial(_reduce_in_other_compiler, program, predicate)
    else:
        subject = subject_of(program, pipeline, predicate, settings)
        find_smallest = functools.partial(reduce_program, *subject)
        note = ""
        if isinstance(program, Trace):
            note = note_on_stand_in(program.recording, subject.settings)
        if note:
            warnings.warn(note, stacklevel=2)
    best = None

    def keep(smaller: Program) -> None:
        """Remember the smallest program so far, to return it after an interrupt."""
        nonlocal best
        best = smaller

    try:
        smallest = find_smallest(keep)
    except KeyboardInterrupt:
        if best is None:
            raise
        warnings.warn("Interrupted: this is only the smallest program so far.", stacklevel=2)
        return best
    if smallest is None:
        raise InputError(
            "The program cannot be reduced: whatever llvm-reduce takes out, the effect is lost. "
            "Use it as it is, or have the predicate ask for less."
        )
    return smallest
