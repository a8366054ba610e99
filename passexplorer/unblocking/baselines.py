"""The run with no changes, against which each run with changes is compared.

A change gets credit only against a run by the same runner on the same input. So a trace that cannot
be run again as it was, such as a saved one of clang's, gets a new baseline first.
"""

from dataclasses import dataclass

from passexplorer.pipeline.settings import Settings
from passexplorer.probes.remarks import remarks_of
from passexplorer.programs import editing
from passexplorer.programs.program import Program
from passexplorer.queries.measuring import require_ir
from passexplorer.queries.sweep_programs import without_compilers_flags
from passexplorer.runners.log.reading import data_of_module
from passexplorer.runners.program_runner import ProgramRunner, TrialRun
from passexplorer.runners.replays import execution_of
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.runners.table import choose_runner
from passexplorer.running.run import trace_by
from passexplorer.store.data import TraceData
from passexplorer.store.remarks import PassRemark
from passexplorer.unblocking.misses import MISSED_REMARK_PASSES, PASSED_REMARK_PASSES, Misses


@dataclass(frozen=True, eq=False)
class Baseline:
    """A program and its settings, and what a run of them misses."""

    program: Program
    # No step is skipped in these, since a change gives the steps other numbers.
    settings: Settings
    # Its first version is the module before any pass. It may have no steps.
    run: RecordedRun
    # The data of a recording that has the steps.
    recorded: TraceData
    misses: Misses


def as_trial(run: RecordedRun) -> TrialRun:
    """Return a recorded run together with its remarks, each under its step's name."""
    names = [run.data.strings[name] for name in run.data.steps["name"].tolist()]
    remarks = [
        PassRemark(names[remark.step], remark)
        for remark in remarks_of(run)
        if remark.step is not None
    ]
    return TrialRun(run, remarks)


def for_trial(settings: Settings) -> Settings:
    """Return settings with no back end, that follow every function, since a miss has callees."""
    return settings.replace(codegen=None, functions=())


def _baseline_of_recording(run: RecordedRun, runner: ProgramRunner, settings: Settings) -> Baseline:
    """Return the baseline that a complete recording is. `runner` made that recording."""
    program = runner.input
    if runner.can(Need.SAME_RUN):
        return Baseline(program, settings, run, run.data, Misses(as_trial(run)))
    # A log may lack functions, debug locations, and the steps of some remarks. So the first module
    # is taken from the program, and the last one and the remarks from a trial with no changes.
    passes = [*PASSED_REMARK_PASSES, *MISSED_REMARK_PASSES]
    trial = runner.run_trial(run, passes, passes) or as_trial(run)
    ir = program.ir if program.front_end else program.printed_ir
    initial = RecordedRun(data_of_module(ir, run.data.program, run.data), runner)
    return Baseline(program, settings, initial, run.data, Misses(trial))


def _new_baseline(program: Program, settings: Settings) -> Baseline:
    """Record a run with no step skipped, and return it as a baseline."""
    settings = settings.replace(skip=frozenset())
    runner = choose_runner(program, for_trial(settings))
    return _baseline_of_recording(trace_by(runner).recording, runner, settings)


def baseline_of(run: RecordedRun) -> Baseline:
    """Return the baseline for a trace's run, which is that run itself wherever it can be."""
    run.runner.require(Need.SAME_PASSES)
    require_ir(run.runner.program)
    settings = run.runner.settings
    if run.runner.can(Need.SAME_RUN):
        run = execution_of(run)
        settings = run.settings
    if not isinstance(run.runner, ProgramRunner):
        return _new_baseline(run.runner.program, settings)
    lacks_functions = settings.functions and run.runner.can(Need.SAME_RUN)
    if settings.skip or lacks_functions or not run.data.is_complete:
        return _new_baseline(run.runner.input, settings)
    return _baseline_of_recording(run, run.runner, settings)


def baseline_of_saved_source(saved: Baseline) -> Baseline:
    """Compile a saved trace's source with this machine's default compiler, and run that unchanged.

    Raises `InputError` if there is no such compiler, or if it cannot compile the source.
    """
    program = editing.compile_again(saved.program)
    return _new_baseline(program, without_compilers_flags(saved.settings, program))
