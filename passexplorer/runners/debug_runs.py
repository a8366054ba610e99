"""Makes the runner that repeats a run with full debug information."""

import contextlib
import dataclasses

from passexplorer.errors import Error
from passexplorer.programs.debug_programs import can_have_variables, with_variables
from passexplorer.runners.log.other_compiler import OtherCompilerRunner
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.runner import Need, Runner
from passexplorer.runners.saved import SavedRunner
from passexplorer.runners.table import choose_runner
from passexplorer.toolchains.toolchain import SourceCompiler


def can_repeat_with_variables(runner: Runner) -> bool:
    """Whether `runner_with_variables` can make a runner for the same passes."""
    if isinstance(runner, OtherCompilerRunner):
        return not runner.compilation.toolchain.is_jit
    if isinstance(runner, NativeRunner | SavedRunner) and runner.can(Need.SAME_RUN):
        # A saved trace's module may not be one that LLVM can read.
        with contextlib.suppress(Error):
            return can_have_variables(runner.program)
    return False


def runner_with_variables(runner: Runner, skip: frozenset[int], *, has_variables: bool) -> Runner:
    """The runner of the same passes on the same source, with full debug information.

    `skip` has the numbers of the steps to skip in that run. If the program `has_variables` already,
    and only a log of it lacked their metadata, its arguments stay as they are.
    """
    if isinstance(runner, OtherCompilerRunner):
        compilation, compiler = runner.compilation, runner.compilation.toolchain
        if isinstance(compiler, SourceCompiler) and not has_variables:
            compilation = compiler.with_arguments(compilation, compiler.full_debug_arguments)
        return dataclasses.replace(
            runner, compilation=compilation, needs_metadata=True, input_checksum=None
        )
    settings = runner.settings.replace(skip=skip)
    return choose_runner(with_variables(runner.program, settings.limits), settings)
