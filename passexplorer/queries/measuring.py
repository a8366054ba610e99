"""Measures runs without recording them, for the questions that take many runs."""

from passexplorer.errors import InputError, PipelineError
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.settings import Settings
from passexplorer.probes import main_loops
from passexplorer.programs.program import Program
from passexplorer.runners.program_runner import Measures, ProgramRunner
from passexplorer.runners.table import choose_runner
from passexplorer.running.run import trace_by


def require_ir(program: Program) -> None:
    """Raise `InputError` if a program is machine code, and not IR."""
    if program.is_mir:
        raise InputError(f"{program.name} is machine code, and this takes IR.")


def with_back_end(settings: Settings) -> Settings:
    """Return settings that go on through the back end, with any options that they have for it."""
    return settings.replace(codegen=settings.codegen or Codegen())


def measure_by(runner: ProgramRunner, *, code_size: bool) -> tuple[Measures, ProgramRunner]:
    """Return the figures of a runner's run, and who really ran it. Raises as `px.run` does."""
    actual_runner, measures = runner.measure(code_size=code_size)
    if measures is None:
        # A recorded run raises an error that names the pass.
        trace_by(actual_runner)
        raise PipelineError("The run failed, and did not fail again when it was recorded.")
    return measures, actual_runner


def measure_with_runner(
    program: Program, settings: Settings, *, code_size: bool = False
) -> tuple[Measures, ProgramRunner]:
    """Choose a runner, and return its run's figures and that runner. Raises as `px.run` does."""
    require_ir(program)
    # The back end's options are passed on only to a run that has a back end.
    runner = choose_runner(program, with_back_end(settings) if code_size else settings)
    return measure_by(runner, code_size=code_size)


def measure(program: Program, settings: Settings) -> Measures:
    """Return the size of the IR that a run ends with. Raises as `px.run` does."""
    return measure_with_runner(program, settings)[0]


def loops_by(runner: ProgramRunner, function: bool | str | None) -> main_loops.Loops:
    """Record a run that has a back end, and return one function's loops with their cycles."""
    name = function if isinstance(function, str) else None
    return main_loops.loops_of(trace_by(runner).recording, name)


def loops_under(
    program: Program, settings: Settings, function: bool | str | None
) -> main_loops.Loops:
    """Run a program through the back end, and return one function's loops with their cycles."""
    return loops_by(choose_runner(program, with_back_end(settings)), function)
