"""The effect to keep in a trace of a compiler on another LLVM, as that compiler itself judges it.

It cannot read the IR that our LLVM prints, so this takes the llvm-reduce of its own release.
"""

import dataclasses
import os
import tempfile
import time
from pathlib import Path

from passexplorer.engine import resources
from passexplorer.errors import Error, InputError, RunError
from passexplorer.ir import dumps
from passexplorer.programs.editing import name_when_reduced
from passexplorer.programs.program import Program, origin_of_trace
from passexplorer.queries.bisection import Predicate
from passexplorer.queries.effects import (
    is_false_of,
    kind_of_fatal_error,
    limit_passed_in,
    place_of_failure,
    time_limit_after,
)
from passexplorer.runners.log import compiler_settings
from passexplorer.runners.log.compiler_runs import compiler_runs
from passexplorer.runners.log.other_compiler import OtherCompilerRunner
from passexplorer.runners.runner import RecordedRun
from passexplorer.running.record import record
from passexplorer.store.data import TraceData
from passexplorer.toolchains.toolchain import Stage
from passexplorer.trace.trace import Trace


def llvm_reduce_beside_compiler(run: RecordedRun) -> str:
    """The llvm-reduce beside a trace's compiler, if that is on another LLVM and takes IR; or ""."""
    runner = run.runner
    if not isinstance(runner, OtherCompilerRunner):
        return ""
    if runner.compilation.toolchain.arguments_to_read_ir is None:
        return ""
    tool = Path(runner.compilation.program).resolve().with_name("llvm-reduce")
    return str(tool) if os.access(tool, os.X_OK) else ""


def _kind_of_failure(data: TraceData) -> tuple[str, str, str] | None:
    """The pass, the limit and the kind of fatal error of a logged failure, if there is one."""
    if data.is_complete:
        return None
    return place_of_failure(data), limit_passed_in(data.failure), kind_of_fatal_error(data.failure)


class EffectInOtherCompiler:
    """As `EffectToKeep`, but each program is compiled by the trace's own command.

    `start` is the module that the compiler's first pass is given. Making one compiles that, and
    raises `InputError` if it does not have the effect.
    """

    def __init__(self, trace: Trace, predicate: Predicate | None) -> None:
        run = trace.recording
        assert isinstance(run.runner, OtherCompilerRunner)
        self._settings = run.runner.given_settings
        self._compilation = compiler_settings.with_settings(run.runner.compilation, self._settings)
        self._predicate = predicate
        self._failure = _kind_of_failure(run.data)
        self._limits = self._settings.limits
        self.start = self._first_module(run)
        start_time = time.monotonic()
        first_trace = self._trace_of(self.start)
        self._is_false_of_input = bool(predicate and is_false_of(predicate, first_trace.initial))
        if not self._shows_effect(first_trace):
            raise InputError(
                f"The effect is lost when {run.runner.name} is given its own IR in place of the "
                "source, so it cannot be reduced. It may depend on the order of use-lists."
            )
        seconds = time_limit_after(time.monotonic() - start_time, self._limits)
        self._limits = dataclasses.replace(self._limits, seconds=seconds)

    def _first_module(self, run: RecordedRun) -> Program:
        """The IR that the compiler's first pass is given, as the compiler prints it."""
        compiler = self._compilation.toolchain
        with compiler_runs(self._compilation, self._limits) as runs:
            module = runs.first_module(Stage.last(assembly=not compiler.makes_ir))
        if not module:
            raise InputError(f"{run.runner.name} ran no pass, so there is nothing to reduce.")
        # Whatever the first pass printed follows its dump, as does its crash.
        if printed := dumps.contents_of(module).other_text.strip():
            module = module.partition(printed.partition("\n")[0])[0]
        note = (
            f"This IR was reduced for {run.runner.name}, and has the effect there. Write it to a "
            f"file, and give that to {self._compilation.program_name} with the same options."
        )
        name = name_when_reduced(run.data.program if run.data.path else None)
        origin = origin_of_trace(run.data)._replace(notes=(note,))
        return Program(module.lstrip("\n").encode(), name, origin=origin, will_be_run=True)

    def _trace_of(self, program: Program) -> Trace:
        """The trace, failed or not, of the compiler's command on a program's IR."""
        compilation = self._compilation
        variables = [f"{name}={value}" for name, value in compilation.environment]
        language = compilation.toolchain.arguments_to_read_ir or ()
        with resources.explained():
            scratch = tempfile.TemporaryDirectory(prefix="passexplorer-")
        with scratch as folder:
            path = Path(folder, "attempt.ll")
            path.write_bytes(program.llvm_input)
            words = [*variables, compilation.program, *compilation.args, *language, str(path)]
            codegen = bool(self._settings.codegen)
            try:
                return record(words, cwd=compilation.folder, codegen=codegen, limits=self._limits)
            except RunError as error:
                if error.trace is None:
                    raise
                return error.trace

    def _shows_effect(self, trace: Trace) -> bool:
        """Whether a trace fails as the first one did, or else satisfies the predicate."""
        failure = _kind_of_failure(trace.recording.data)
        if self._predicate is None:
            return failure == self._failure
        if failure or not self._predicate(trace.final):
            return False
        return not self._is_false_of_input or is_false_of(self._predicate, trace.initial)

    def is_in(self, program: Program) -> bool:
        """Whether another program has the effect. Each call runs the compiler."""
        try:
            return self._shows_effect(self._trace_of(program))
        except Error:
            # For example, the predicate asked for a function that this program no longer has.
            return False
