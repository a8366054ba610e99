"""`run`: checks what the user asked for, runs it, and raises what went wrong."""

import itertools
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, SupportsIndex

from passexplorer.engine.limits import Limits
from passexplorer.engine.pool import Watcher
from passexplorer.errors import Error, InputError, PipelineError
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.plugins import Pipeline, Plugins
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.target import Target
from passexplorer.pipeline.tuning import Tuning
from passexplorer.programs.loading import load_within
from passexplorer.programs.program import Program
from passexplorer.runners.runner import Runner
from passexplorer.runners.table import choose_runner
from passexplorer.running.failures import failure_of
from passexplorer.store.data import TraceData
from passexplorer.support.markup import counted
from passexplorer.toolchains.table import is_command
from passexplorer.trace.step import MOST_PICTURES
from passexplorer.trace.trace import Trace


def _check_skips(data: TraceData) -> None:
    """Raise `PipelineError` if `skip` names a step that is missing or cannot be skipped."""
    count = len(data.steps)
    for number in data.switched_off:
        if number >= count:
            raise PipelineError(f"skip: there is no step {number} in {counted(count, 'step')}.")
        if not (step := data.step(number)).skipped:
            raise PipelineError(
                f"skip: step {number} is {step.name}, which LLVM does not let us skip."
            )


def trace_by(runner: Runner, watcher: Watcher | None = None) -> Trace:
    """Have a runner record its run. Raises as `run` does."""
    recorded = runner.record(watcher)
    if not recorded.data.is_complete:
        raise failure_of(recorded, watcher)
    _check_skips(recorded.data)
    return Trace(recorded)


def trace_of(program: Program, settings: Settings, watcher: Watcher | None = None) -> Trace:
    """Choose a runner for a program that has been loaded, and run it. Raises as `run` does."""
    return trace_by(choose_runner(program, settings), watcher)


def show_viewed_graphs(trace: Trace) -> None:
    """In a notebook, the view-* passes draw below the cell, where opt would open a window."""
    ipython = sys.modules.get("IPython")
    if ipython and ipython.get_ipython():
        steps = (trace[number] for number in trace.recording.data.steps_with_files)
        graphs = (graph for step in steps if step.name.startswith("view-") for graph in step.graphs)
        ipython.display.display(*itertools.islice(graphs, MOST_PICTURES))
        if unshown_count := sum(1 for _ in graphs):
            print(f"{counted(unshown_count, 'more graph')} can be found in the steps' .graphs.")


def program_and_settings(
    arguments: Mapping[str, Any], *, will_be_run: bool = False
) -> tuple[Program, Settings]:
    """Load the program and build the `Settings` from a dict of `run`'s arguments; return both.

    With `will_be_run`, a file's IR is not checked first, since the run will read it anyway.
    """
    if any(map(is_command, (arguments["program"], arguments["pipeline"]))):
        raise InputError("This is a compiler's command. Give it to px.record.")
    has_pipeline = arguments["pipeline"] is not None
    settings = Settings.among(arguments if has_pipeline else {**arguments, "pipeline": ""})
    program = load_within(arguments["program"], (), settings.limits, will_be_run=will_be_run)
    if not has_pipeline:
        settings = settings.replace(pipeline=program.default_pipeline)
    return program, settings


def run(
    program: object,
    pipeline: Pipeline | None = None,
    *,
    tuning: Tuning | None = None,
    flags: Sequence[str] = (),
    target: Target | str | None = None,
    skip: Sequence[SupportsIndex] = (),
    plugins: Plugins = (),
    codegen: bool | Codegen = False,
    verify_each: bool = False,
    debug_logging: bool = False,
    aa_pipeline: str = "default",
    limits: Limits | None = None,
    functions: str | Iterable[str] | None = None,
) -> Trace:
    """Run a pipeline on a program, once, and record every step.

    program        a Program, or whatever `load` takes, such as a Snapshot
    pipeline       `opt`'s -passes text, or a list of passes, each run over the whole module in
                   turn, or a whole opt or llc line. The default is the compiler's, or default<O2>
    tuning         the knobs of the named pipelines, as in `px.Tuning(loop_unrolling=False)`
    flags          LLVM's own options, as in `["-unroll-threshold=0"]`; see `options`
    target         a `Target`, or just a triple or "host"
    skip           the numbers of steps not to run
    plugins        the paths of pass plugins built against LLVM 22, and Python passes to name
    codegen        True, or a `Codegen`, to go on through the back end to `trace.assembly`
    verify_each    whether to verify the IR after every pass
    debug_logging  whether to put the pass manager's log in each step's `output`
    aa_pipeline    the alias analyses that passes consult, as in "basic-aa,tbaa", or "" for none
    limits         the time and memory that the run may use
    functions      the only ones to follow, by symbol or by name; passes on others are not steps

    Raises `InputError`, `PipelineError`, or `RunError`, whose `trace` has the finished steps.
    """
    loaded, settings = program_and_settings(locals(), will_be_run=True)
    try:
        trace = trace_of(loaded, settings)
    except Error as problem:
        if loaded is program or loaded.front_end or getattr(problem, "trace", None) is not None:
            raise
        # No pass ran, so the input may be to blame. Checking it mends it, or says what is wrong.
        checked = load_within(program, (), settings.limits)
        if checked.llvm_input == loaded.llvm_input:
            raise
        trace = trace_of(checked, settings)
    show_viewed_graphs(trace)
    return trace
