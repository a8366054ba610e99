"""A run's compiler as something that gives its IR, and that takes another's."""

import abc
import tempfile
from pathlib import Path
from typing import NamedTuple

from passexplorer.analysis.module_state import ModuleState
from passexplorer.engine import resources
from passexplorer.errors import InputError, RunError
from passexplorer.probes.whole_module import module_text
from passexplorer.programs.program import Program, origin_of_trace, with_ir_edited, with_origin
from passexplorer.runners.log import compiler_settings
from passexplorer.runners.log.compiler_runs import compiler_runs
from passexplorer.runners.log.other_compiler import OtherCompilerRunner
from passexplorer.runners.log.reading import data_of_module
from passexplorer.runners.program_runner import ProgramRunner
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.runners.table import choose_runner
from passexplorer.store.received import Received
from passexplorer.store.recording import Recording
from passexplorer.store.schema import Document
from passexplorer.toolchains.installed import LLVM_MAJOR
from passexplorer.toolchains.table import compilation_for
from passexplorer.toolchains.toolchain import Stage


class GivenIr(NamedTuple):
    """A module's text, and the mark of the saved trace or log that it comes from, if any."""

    text: str
    received: Received | None


def _error_in(printed: str) -> str:
    """Return the first error that a compiler has printed about its standard input, or ""."""
    errors = (line for line in printed.split("\n") if "error" in line)
    return next(errors, "").replace("<stdin>:", "line ")


class StageCompiler(abc.ABC):
    """Whoever ran a run's passes. A method that cannot do its job raises an `Error`."""

    llvm_major = LLVM_MAJOR

    def __init__(self, run: RecordedRun) -> None:
        self.run = run
        self.name = run.runner.name

    def input_ir(self) -> GivenIr:
        """Return the module that the run's first pass was given."""
        return GivenIr(module_text(ModuleState.initial(self.run)), self.run.data.received)

    def optimised_ir(self) -> GivenIr:
        """Return the module that the run's optimiser ended with."""
        return GivenIr(module_text(ModuleState.final(self.run)), self.run.data.received)

    @abc.abstractmethod
    def optimise(self, ir: GivenIr) -> Recording:
        """Run the run's passes on a module, and return a recording that has the result."""

    @abc.abstractmethod
    def assemble(self, ir: GivenIr, symbol: str, *, optimises: bool) -> str:
        """Return the assembly of a module that defines `symbol`, with or without the optimiser."""


class _PluginCompiler(StageCompiler):
    """Our own LLVM, or a compiler that loads our plugin. A log or a saved trace only gives IR."""

    def _runner_for(self, ir: GivenIr, **changes: object) -> ProgramRunner:
        runner = self.run.runner
        if not runner.can(Need.SAME_RUN):
            raise InputError(f"A log or a saved trace cannot run {self.name} again.")
        if self.run.data.switched_off:
            raise InputError("Some steps are switched off, and other IR would have other steps.")
        program: Program = runner.input if isinstance(runner, ProgramRunner) else runner.program
        received = ir.received or origin_of_trace(self.run.data).received
        program = with_origin(program, program.origin._replace(received=received))
        edited = with_ir_edited(program, lambda _: ir.text)
        chosen = choose_runner(edited, runner.settings.replace(**changes))
        if chosen.name != runner.name and "pipeline" not in changes:
            raise InputError(f"{self.name} cannot run its passes on IR that it has not made.")
        return chosen

    def optimise(self, ir: GivenIr) -> Recording:
        trial = self._runner_for(ir, codegen=None, functions=()).run_trial(self.run, [], [])
        if trial is None:
            raise RunError(f"{self.name} failed in one of its passes.")
        return trial.run

    def assemble(self, ir: GivenIr, symbol: str, *, optimises: bool) -> str:
        # The assembly is whole, however few functions are recorded.
        changes: dict[str, object] = {"functions": (symbol,)}
        if not optimises:
            changes["pipeline"] = ""
        data = self._runner_for(ir, **changes).record().data
        if not data.is_complete:
            raise RunError(data.failure)
        return "".join(data.texts(Document.ASSEMBLY))


class _LoggingCompiler(StageCompiler):
    """A compiler on another LLVM. It is run as a plain command, with no log."""

    def __init__(self, run: RecordedRun, runner: OtherCompilerRunner) -> None:
        super().__init__(run)
        self._compilation = compiler_settings.with_settings(
            runner.compilation, runner.given_settings
        )
        self._limits = runner.given_settings.limits
        self.llvm_major = self._compilation.llvm_major

    def _require_one_module(self) -> None:
        self.run.runner.require(Need.NEW_RUN)
        if self._compilation.link:
            raise InputError(
                f"The run of {self.name} goes through a link, which takes no other IR."
            )

    def _printed(self, stage: Stage) -> GivenIr:
        self._require_one_module()
        if not self._compilation.toolchain.makes_ir or (
            stage is Stage.INITIAL_IR and self._compilation.language == "llvm"
        ):
            return GivenIr(self._compilation.source_text, self._compilation.received)
        with compiler_runs(self._compilation, self._limits) as runs:
            result = runs.run(stage)
            if result.failure:
                raise runs.error_for(result)
        return GivenIr(result.text, self._compilation.received)

    def input_ir(self) -> GivenIr:
        return self._printed(Stage.INITIAL_IR)

    def optimised_ir(self) -> GivenIr:
        return self._printed(Stage.OPTIMISED_IR)

    def _compile(self, ir: GivenIr, stage: Stage, extra_arguments: tuple[str, ...] = ()) -> str:
        """Run the compiler's command on a module in the place of its source."""
        self._require_one_module()
        original = self._compilation
        language = original.toolchain.arguments_to_read_ir
        if language is None:
            raise InputError(f"{self.name} compiles only source, and takes no IR.")
        variables = [f"{name}={value}" for name, value in original.environment]
        with resources.explained():
            scratch = tempfile.TemporaryDirectory(prefix="passexplorer-")
        with scratch as folder:
            path = Path(folder, "given.ll")
            path.write_text(ir.text)
            words = [*variables, original.program, *original.args, *extra_arguments, *language]
            compilation = compilation_for(
                [*words, str(path)], Path(original.folder), None, self._limits
            )
            # A compiler that is given received IR may open no file of the user's, not even this.
            compilation = compilation.toolchain.reading_standard_input(compilation)
            compilation = compilation.replace(received=ir.received or original.received)
            with compiler_runs(compilation, self._limits) as runs:
                result = runs.run(stage)
                printed = runs.log_path.read_text(errors="replace")
                if result.was_refused and runs.tolerate_warnings(printed):
                    result = runs.run(stage)
                if result.failure:
                    raise RunError(
                        f"{self.name} cannot read it: {_error_in(printed) or result.failure}"
                    )
        return result.text

    def optimise(self, ir: GivenIr) -> Recording:
        return Recording(
            data_of_module(self._compile(ir, Stage.OPTIMISED_IR), self.run.data.program)
        )

    def assemble(self, ir: GivenIr, symbol: str, *, optimises: bool) -> str:
        del symbol
        skipping = () if optimises else self._compilation.toolchain.arguments_to_skip_optimiser
        return self._compile(ir, Stage.ASSEMBLY, skipping)


def compiler_of(run: RecordedRun) -> StageCompiler:
    """Return the compiler of a run."""
    if isinstance(run.runner, OtherCompilerRunner):
        return _LoggingCompiler(run, run.runner)
    return _PluginCompiler(run)
