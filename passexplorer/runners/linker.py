"""The runner that follows a file through its real link, with our plugin loaded into lld.

One job runs in clang, which writes the file's object, and goes on in lld, which links that with the
other files'. See native/plugin/LinkCompilation.h.
"""

import dataclasses
from collections.abc import Callable, Sequence

from passexplorer.engine import llvm
from passexplorer.engine.compiler_jobs import OBJECT
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.pool import Watcher
from passexplorer.engine.process import LinkRequest, Process
from passexplorer.engine.program_request import ProgramRequest
from passexplorer.errors import InputError
from passexplorer.pipeline import plugins
from passexplorer.runners.hosted import HostedRunner
from passexplorer.runners.imports import PRINT_FAILURES, imports_in
from passexplorer.runners.link_inputs import PreparedLink, prepared_link, why_left_out
from passexplorer.runners.native import Execution, NativeRunner
from passexplorer.runners.planning import PlannedRun
from passexplorer.runners.program_runner import is_installed
from passexplorer.store import link_steps
from passexplorer.store.imports import Import
from passexplorer.store.schema import BeginRow
from passexplorer.toolchains.options import without_options


def renamed_by_merge(run: Execution) -> dict[str, str]:
    """Return the new name of each function of the file whose name another file's takes."""
    first = link_steps.first_link_step(run.data)
    if first is None or first == len(run.data.steps):
        return {}
    step = run.data.step(first)
    functions = run.history.states(run.history.defined(step.before), step.before)
    old_names = {state.entity: state.name for state in functions}
    names = ((old_names[new.entity], new.name) for new in run.history.states(old_names, step.after))
    return {old: new for old, new in names if old != new}


class LinkerRunner(HostedRunner):
    """The user's clang and then their lld; or the clang of a step of a distributed link."""

    @classmethod
    def for_run(cls, planned: PlannedRun, fallback_reason: str = "") -> "HostedRunner | str":
        """The runner, or why it does not take the run. That is "" for a program without a link."""
        front_end = planned.program.front_end
        if front_end is None or not front_end.compilation.goes_through_link:
            return ""
        return super().for_run(planned, fallback_reason)

    @property
    def name(self) -> str:
        """Who runs the passes, as in "clang 22.1.0 and lld 22.1.0"."""
        compilation = self.host.compilation
        if compilation.link is None:
            return compilation.version
        if compilation.starts_at_link:
            return compilation.link.linker.version
        return f"{compilation.version} and {compilation.link.linker.version}"

    @property
    def follows_link(self) -> bool:
        """True, since each of its runs goes through the link."""
        return True

    def is_on_this_machine(self) -> bool:
        """Tell whether this machine has the same compiler and linker, at the same paths."""
        compilation, limits = self.host.compilation, self.settings.limits
        linker = compilation.link.linker if compilation.link else None
        if linker and not is_installed(linker.program, linker.version, limits):
            return False
        return is_installed(compilation.program, compilation.version, limits)

    def _prepared_link(self) -> PreparedLink:
        return prepared_link(self.host.compilation, self.settings.limits)

    def linker_options(self) -> list[str]:
        """The run's flags and plugins, as options of lld."""
        options = [f"--mllvm={flag}" for flag in self.plan.all_flags]
        for plugin in plugins.files_of(self.settings.plugins):
            options.append(f"--load-pass-plugin={plugin}")
        return options

    def _request_with(self, llvm_options: Sequence[str]) -> ProgramRequest:
        """What to ask of a job whose linker has more options for LLVM."""
        request = super().request()
        compilation = self.host.compilation
        if compilation.link is None:
            return dataclasses.replace(request, link=LinkRequest(), loaded_files=None)
        prepared = self._prepared_link()
        options = [*self.linker_options(), *(f"--mllvm={option}" for option in llvm_options)]
        words = (*prepared.process.words, *options)
        link = LinkRequest(followed_object=prepared.followed_object, real_paths=prepared.real_paths)
        if compilation.starts_at_link:
            return dataclasses.replace(request, host=words, link=link, loaded_files=None)
        linker = Process(
            words, prepared.process.folder, prepared.process.environment, captures_files=True
        )
        is_thin = ",thinlto<" in compilation.pipeline
        first_step = link_steps.READ if is_thin else link_steps.MERGE
        *host_start, empty_source = without_options(request.host, ["-S"], ["-o"])
        return dataclasses.replace(
            request,
            host=(*host_start, "-emit-llvm-bc", "-o", OBJECT, empty_source),
            link=link._replace(later_processes=(linker,), first_step=first_step),
        )

    def request(self) -> ProgramRequest:
        """What to ask of a job, with the commands of the compiler and the linker."""
        return self._request_with(())

    def opt_command(self, *, retargeted: bool) -> str:
        """A comment that says that no opt command does the same."""
        del retargeted
        return "# opt cannot stand in for a link, which reads other files. Use trace.script."

    def _require_file_is_linked(self, outcome: Outcome) -> None:
        """Raise `InputError` if a job's link failed before any step, or did without the file."""
        if outcome.is_done or outcome.limit_passed or outcome.result:
            return
        compilation = self.host.compilation
        if outcome.code == 0 and compilation.link is None:
            raise InputError(
                f"The index has no link-time passes for {compilation.title}, since the link does "
                "not need that file. Choose another of the link's files."
            )
        if outcome.code == 0:
            raise InputError(why_left_out(self.input.name))
        if compilation.starts_at_link and not len(outcome.log[BeginRow]):
            printed = outcome.output.decode(errors="replace").strip()
            raise InputError(f"The link fails:\n{printed or outcome.cause()}")

    def run_first_job(self, job: Callable[[NativeRunner], Outcome]) -> tuple[NativeRunner, Outcome]:
        """Run a job through the link. Our own LLVM never stands in, since it has only one file."""
        outcome = job(self)
        self._require_file_is_linked(outcome)
        return self, outcome

    def record(self, watcher: Watcher | None = None) -> Execution:
        """Record the run. If merging renames a followed function, do so again, with that name too.

        The job follows functions by name, and another file's may take the name of a static one.
        """
        run = super().record(watcher)
        symbols = self.plan.settings.functions
        if not symbols:
            return run
        renamed = renamed_by_merge(run)
        new_names = [new for old, new in renamed.items() if old in symbols and new not in symbols]
        if not new_names:
            return run
        settings = self.plan.settings.replace(functions=(*symbols, *new_names))
        return self.with_plan(dataclasses.replace(self.plan, settings=settings)).record(watcher)

    def own_imports(self) -> list[Import]:
        """Run as far as the link's decisions, and return those on the file's callees."""
        request, limits = self._request_with([PRINT_FAILURES]), self.settings.limits
        outcome = llvm.run_job("imports", request, limits=limits, doing="Linking")
        outcome.value("Running the link again, to list its imports,")
        compilation = self.host.compilation
        unit_names = self._prepared_link().unit_names if compilation.link else {}
        return imports_in(outcome, unit_names, compilation.folder)
