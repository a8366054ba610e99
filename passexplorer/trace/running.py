"""`run`: checks what the user asked for, runs it, and raises what went wrong."""

import itertools
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import SupportsIndex, TypeVar

from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.engine.pool import Watcher
from passexplorer.errors import PipelineError
from passexplorer.inputs.loading import load_within
from passexplorer.inputs.program import Program
from passexplorer.markup import counted
from passexplorer.pipeline import flags as llvm_flags
from passexplorer.pipeline import plugins as plugin_files
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.plan import Plan, as_pipeline, as_step_numbers
from passexplorer.pipeline.target import Target
from passexplorer.pipeline.tuning import Tuning
from passexplorer.progress import progress
from passexplorer.trace.failures import failure_of
from passexplorer.trace.recording import Recording, execute
from passexplorer.trace.step import MOST_PICTURES
from passexplorer.trace.trace import Trace

_Setting = TypeVar("_Setting")


def _setting(name: str, value: object, default: _Setting) -> _Setting:
    if value is None:
        return default
    if not isinstance(value, type(default)):
        kind = type(default)
        expected = kind.__name__ if kind.__module__ == "builtins" else f"px.{kind.__name__}(...)"
        raise PipelineError(f"{name} takes {expected}, not {value!r}.")
    return value


def plan_of(
    pipeline: str | Sequence[str],
    *,
    tuning: Tuning | None = None,
    flags: Sequence[str] = (),
    target: Target | str | None = None,
    skip: Sequence[SupportsIndex] = (),
    plugins: Sequence[str | Path] = (),
    codegen: bool | Codegen = False,
    verify_each: bool = False,
    debug_logging: bool = False,
    aa_pipeline: str = "default",
) -> Plan:
    """The settings of `run`, checked."""
    return Plan(
        pipeline=as_pipeline(pipeline),
        tuning=_setting("tuning", tuning, Tuning()),
        flags=tuple(llvm_flags.tidy(flags or ())),
        target=Target(target) if isinstance(target, str) else _setting("target", target, Target()),
        skip=as_step_numbers(skip),
        plugins=plugin_files.resolve(plugins or ()),
        codegen=_setting("codegen", None if codegen is True else codegen, Codegen())
        if codegen
        else None,
        verify_each=bool(verify_each),
        debug_logging=bool(debug_logging),
        aa_pipeline=_setting("aa_pipeline", aa_pipeline, "default"),
    )


def _check_skips(recording: Recording) -> None:
    count = len(recording.ends)
    for number in sorted(recording.plan.skip):
        if number >= count:
            raise PipelineError(f"skip: there is no step {number} in {counted(count, 'step')}.")
        if not recording.ends["skipped"][number]:
            name = recording.name_of(number)
            raise PipelineError(f"skip: step {number} is {name}, which LLVM does not let us skip.")


def trace_of(program: Program, plan: Plan, limits: Limits, watcher: Watcher | None) -> Trace:
    """Run a plan. Raises as `run` does."""
    recording = execute(program, plan, limits, watcher)
    if not recording.is_complete:
        raise failure_of(recording, watcher)
    _check_skips(recording)
    return Trace(recording)


def _show_viewed_graphs(trace: Trace) -> None:
    """In a notebook, the view-* passes draw below the cell, where opt would open a window."""
    ipython = sys.modules.get("IPython")
    if trace._recording.files and ipython and ipython.get_ipython():
        steps = (trace[number] for number in trace._recording.files if number < len(trace))
        graphs = (graph for step in steps if step.name.startswith("view-") for graph in step.graphs)
        ipython.display.display(*itertools.islice(graphs, MOST_PICTURES))
        if more := sum(1 for _ in graphs):
            print(f"{counted(more, 'more graph')} can be found in the steps' .graphs.")


def run(
    program: object,
    pipeline: str | Sequence[str] = "default<O2>",
    *,
    tuning: Tuning | None = None,
    flags: Sequence[str] = (),
    target: Target | str | None = None,
    skip: Sequence[SupportsIndex] = (),
    plugins: Sequence[str | Path] = (),
    codegen: bool | Codegen = False,
    verify_each: bool = False,
    debug_logging: bool = False,
    aa_pipeline: str = "default",
    limits: Limits | None = None,
) -> Trace:
    """Run a pipeline on a program, once, and record every step.

    program        a Program, or whatever `load` takes, such as a Snapshot
    pipeline       `opt`'s -passes text, or a list of passes, each run over the whole module in turn
    tuning         the knobs of the named pipelines, as in `px.Tuning(loop_unrolling=False)`
    flags          LLVM's own options, as in `["-unroll-threshold=0"]`; see `options`
    target         a `Target`, or just a triple or "host"
    skip           the numbers of steps not to run
    plugins        the paths of pass plugins built against LLVM 22
    codegen        True, or a `Codegen`, to go on through the back end to `trace.assembly`
    verify_each    whether to verify the IR after every pass
    debug_logging  whether to put the pass manager's log in each step's `output`
    aa_pipeline    the alias analyses that passes consult, as in "basic-aa,tbaa", or "" for none
    limits         the time and memory that the run may use

    Raises `InputError`, `PipelineError`, or `RunError`, whose `trace` has the finished steps.
    """
    plan = plan_of(
        pipeline,
        tuning=tuning,
        flags=flags,
        target=target,
        skip=skip,
        plugins=plugins,
        codegen=codegen,
        verify_each=verify_each,
        debug_logging=debug_logging,
        aa_pipeline=aa_pipeline,
    )
    limits = _setting("limits", limits, DEFAULT_LIMITS)
    loaded = load_within(program, (), limits)
    with progress() as watcher:
        trace = trace_of(loaded, plan, limits, watcher)
    _show_viewed_graphs(trace)
    return trace
