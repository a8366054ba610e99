"""Makes the runner that repeats a run with full debug information."""

import dataclasses

from passexplorer.programs.debug_programs import can_have_variables, is_example, with_variables
from passexplorer.runners.log.other_compiler import OtherCompilerRunner
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.runner import Need, RecordedRun, Runner
from passexplorer.runners.saved import SavedRunner
from passexplorer.runners.table import choose_runner
from passexplorer.toolchains.toolchain import SourceCompiler


def can_repeat_with_variables(run: RecordedRun) -> bool:
    """Whether `runner_with_variables` can make a runner for the same passes as a run's."""
    runner = run.runner
    if isinstance(runner, OtherCompilerRunner):
        return not runner.compilation.toolchain.is_jit
    if isinstance(runner, SavedRunner):
        module = runner.inputs_to_save().module
        return runner.can(Need.SAME_RUN) and is_example(run.data.program, module)
    return isinstance(runner, NativeRunner) and can_have_variables(runner.program)


def runner_with_variables(
    runner: Runner, skip: frozenset[int], *, has_variables: bool, only: str = ""
) -> Runner:
    """The runner of the same passes on the same source, with full debug information.

    `skip` has the numbers of the steps to skip in that run. If the program `has_variables` already,
    and only a log of it lacked their metadata, its arguments stay as they are. A run on LLVM 22
    records `only` that function, if one is named.
    """
    if isinstance(runner, OtherCompilerRunner):
        compilation, compiler = runner.compilation, runner.compilation.toolchain
        if isinstance(compiler, SourceCompiler) and not has_variables:
            compilation = compiler.with_arguments(compilation, compiler.full_debug_arguments)
        return dataclasses.replace(
            runner, compilation=compilation, needs_metadata=True, input_checksum=None
        )
    settings = runner.settings.replace(skip=skip)
    if only:
        settings = settings.replace(functions=(only,))
    return choose_runner(with_variables(runner.program, settings.limits), settings)
