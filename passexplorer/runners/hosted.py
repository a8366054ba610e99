"""The runner that is the user's own compiler, with our plugin loaded into it.

It takes a program that was compiled from source, under that compiler's own pipeline. See
native/plugin/HostedCompilation.h.
"""

import dataclasses
from collections.abc import Callable
from pathlib import Path

from passexplorer.engine.compilers import ProgramRequest
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.request import COMPILERS_LEVEL
from passexplorer.pipeline import syntax
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.plugins import files_of
from passexplorer.pipeline.target import Target
from passexplorer.runners.built_in import BuiltInRunner
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.planning import PlannedRun
from passexplorer.store.schema import BeforeRow, MeasuresRow
from passexplorer.toolchains.commands import Build
from passexplorer.toolchains.front_end import compiler_of


def _why_not_hosted(build: Build, plan: Plan) -> str:
    """Why a compiler cannot run its own pipeline with a plan's settings; "" if it can."""
    if build.obstacle:
        return build.obstacle
    settings, compiler = plan.settings, build.command.compiler
    compiled_for = [
        word.partition("=")[2] for word in build.command.args if word.startswith("--target=")
    ]
    is_set = {
        "target": settings.target not in (Target(), *map(Target, compiled_for[-1:])),
        "aa_pipeline": plan.alias_analyses != "default",
        "a Python pass": plan.extends_with_python,
    }
    if compiler == "rustc":
        is_set |= {"plugins": bool(files_of(settings.plugins)), **settings.switches()}
    if unsupported := [name for name in is_set if is_set[name]]:
        return f"{compiler} cannot be given {' and '.join(unsupported)}"
    return ""


class HostedRunner(NativeRunner):
    """The user's clang or rustc, when it is built on our LLVM's release."""

    @classmethod
    def for_run(cls, planned: PlannedRun, fallback_reason: str = "") -> "HostedRunner | str":
        """The runner, or why it does not take the run. That is "" if no user would expect it to."""
        build, plan = planned.program.origin.build, planned.plan
        if build is None:
            return ""
        if syntax.unparse(plan.elements) != build.pipeline:
            named = " and ".join(element.name for element in plan.named_pipelines())
            return f"this is opt's {named}, not the compiler's" if named else ""
        return _why_not_hosted(build, plan) or cls(planned, fallback_reason)

    @property
    def host(self) -> Build:
        """The compile inside which the passes run."""
        assert self.build
        return self.build

    @property
    def name(self) -> str:
        """The compiler and its version, as in "clang 22.1.0"."""
        return self.host.version

    def on_built_in_llvm(self) -> BuiltInRunner:
        """The same run on our own LLVM, with what opt and llc can be told of the command."""
        return BuiltInRunner.for_run(self.planned)

    def host_options(self) -> list[str]:
        """The run's settings, as options of the compiler."""
        settings = self.plan.settings
        switches = {name for name, is_on in settings.switches().items() if is_on}
        compiler = compiler_of(self.host.command)
        return list(
            compiler.host_options(self.plan.all_flags, files_of(settings.plugins), switches)
        )

    def request(self) -> ProgramRequest:
        """What to ask of a job, with the compiler's command that is to run it."""
        request, build, codegen = super().request(), self.host, self.plan.settings.codegen
        if codegen and codegen.level is None:
            request = dataclasses.replace(request, codegen_level=COMPILERS_LEVEL)
        return dataclasses.replace(
            request,
            ir=build.saved or request.ir,
            host=(*build.host[:-1], *self.host_options(), build.host[-1]),
            host_folder=build.command.folder,
            loaded_files=build.command.loaded_files,
            python_passes={},
            python_code=b"",
        )

    def opt_command(self, *, retargeted: bool) -> str:
        """The nearest opt command, under a comment that says that it may differ."""
        del retargeted
        return (
            f"# {self.host.command.compiler} ran these passes itself, so opt's IR may differ. "
            f"trace.script is exact.\n{self.on_built_in_llvm().opt_command(retargeted=False)}"
        )

    def run_first_job(self, job: Callable[[NativeRunner], Outcome]) -> tuple[NativeRunner, Outcome]:
        """Run a job in the compiler or, if that refuses to start, on our own LLVM.

        The runner that is returned then has the refusal as its `fallback_reason`.
        """
        outcome = job(self)
        if len(outcome.log[BeforeRow]) or len(outcome.log[MeasuresRow]) or outcome.limit_passed:
            return self, outcome
        printed = outcome.output.decode(errors="replace").splitlines()
        complaint = printed[0] if printed else outcome.cause()
        if not Path(self.host.host[0]).is_file():
            complaint = f"{self.host.host[0]} is not on this machine"
        reason = f"{self.host.command.compiler} refused the run ({complaint.strip()})"
        runner = BuiltInRunner.for_run(self.planned, reason)
        return runner, job(runner)
