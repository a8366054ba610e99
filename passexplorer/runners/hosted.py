"""The runner that is the user's own compiler, with our plugin loaded into it.

It takes a program that was compiled from source, under that compiler's own pipeline. See
native/plugin/HostedCompilation.h.
"""

import dataclasses
from collections.abc import Callable
from pathlib import Path

from passexplorer.engine.outcome import Outcome
from passexplorer.engine.program_request import ProgramRequest
from passexplorer.engine.request import COMPILERS_LEVEL
from passexplorer.pipeline import syntax
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.target import Target
from passexplorer.runners.built_in import BuiltInRunner
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.planning import PlannedRun
from passexplorer.runners.program_runner import is_installed
from passexplorer.store.schema import BeforeRow, MeasuresRow
from passexplorer.toolchains.compilation import FrontEndOutput

WHY_NO_EDITED_OBJECT = "the link reads this file's bitcode from disk, and this IR is no longer that"


def _why_not_hosted(front_end: FrontEndOutput, plan: Plan) -> str:
    """Say why a compiler cannot run its own pipeline with a plan's settings; "" if it can."""
    if front_end.fallback_reason:
        return front_end.fallback_reason
    if front_end.compilation.starts_at_link and front_end.differs_from_object():
        return WHY_NO_EDITED_OBJECT
    compiler = front_end.compiler
    own_target = Target(compiler.triple_of(front_end.compilation))
    is_set = {
        "target": plan.settings.target not in (Target(), own_target),
        "aa_pipeline": plan.alias_analyses != "default",
        "a Python pass": plan.extends_with_python,
    }
    unsupported = [name for name in is_set if is_set[name]]
    unsupported += compiler.unsupported_settings(plan.settings)
    if unsupported:
        return f"{compiler.name} cannot be given {' and '.join(unsupported)}"
    return ""


class HostedRunner(NativeRunner):
    """The user's clang or rustc, when it is built on our LLVM's release."""

    @classmethod
    def for_run(cls, planned: PlannedRun, fallback_reason: str = "") -> "HostedRunner | str":
        """The runner, or why it does not take the run. That is "" if no user would expect it to."""
        front_end = planned.program.front_end
        plan = planned.plan
        if front_end is None:
            return ""
        if syntax.unparse(plan.elements) != front_end.pipeline:
            named = " and ".join(element.name for element in plan.named_pipelines())
            return f"this is opt's {named}, not the compiler's" if named else ""
        return _why_not_hosted(front_end, plan) or cls(planned, fallback_reason)

    @property
    def host(self) -> FrontEndOutput:
        """What the front end gave for the compile in which the passes run, with its command."""
        assert self.front_end
        return self.front_end

    @property
    def name(self) -> str:
        """The compiler and its version, as in "clang 22.1.0"."""
        return self.host.compilation.version

    def on_built_in_llvm(self) -> BuiltInRunner:
        """The same run on our own LLVM, with what opt and llc can be told of the command."""
        return BuiltInRunner.for_run(self.planned)

    def is_on_this_machine(self) -> bool:
        """Tell whether this machine has the same release of the compiler, at the same path."""
        return is_installed(self.host.host_words[0], self.name, self.settings.limits)

    def host_options(self) -> list[str]:
        """The run's settings, as options of the compiler."""
        return self.host.compiler.host_options(self.plan)

    def request(self) -> ProgramRequest:
        """What to ask of a job, with the compiler's command that is to run it."""
        request = super().request()
        *host_start, empty_source = self.host.host_words
        codegen = self.plan.settings.codegen
        if codegen and codegen.level is None:
            request = dataclasses.replace(request, codegen_level=COMPILERS_LEVEL)
        return dataclasses.replace(
            request,
            ir=self.host.saved_module or request.ir,
            host=(*host_start, *self.host_options(), empty_source),
            host_folder=self.host.compilation.folder,
            loaded_files=self.host.compilation.loaded_files,
            python_passes={},
            python_code=b"",
        )

    def opt_command(self, *, retargeted: bool) -> str:
        """The nearest opt command, under a comment that says that it may differ."""
        del retargeted
        return (
            f"# {self.host.compiler.name} ran these passes itself, so opt's IR may differ. "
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
        if not Path(self.host.host_words[0]).is_file():
            complaint = f"{self.host.host_words[0]} is not on this machine"
        reason = f"{self.host.compiler.name} refused the run ({complaint.strip()})"
        runner = BuiltInRunner.for_run(self.planned, reason)
        return runner, job(runner)
