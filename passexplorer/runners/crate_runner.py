"""The runner that follows a Rust crate's codegen unit through rustc's own link-time optimisation.

The job runs in a real build of the crate. For a library it goes on in the rustc of its program,
after the crates between them have been built again. See native/plugin/RustcCompilation.h.
"""

import dataclasses
import json
import re
from collections.abc import Callable, Sequence
from typing import ClassVar

from passexplorer.engine import llvm
from passexplorer.engine.compiler_jobs import WORK
from passexplorer.engine.loaded_files import LoadedFiles
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.overlay import OverlayEntry, entry_path
from passexplorer.engine.process import LinkRequest
from passexplorer.engine.program_request import ProgramRequest
from passexplorer.runners.hosted import HostedRunner
from passexplorer.runners.imports import PRINT_FAILURES, imports_in
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.planning import PlannedRun
from passexplorer.store import link_steps
from passexplorer.store.data import TraceData
from passexplorer.store.imports import Import
from passexplorer.store.schema import DeltaRow, Document, Kind
from passexplorer.support import shell
from passexplorer.toolchains import crate_jobs
from passexplorer.toolchains.crate_compilation import CrateCompilation
from passexplorer.toolchains.rustc_front_end import LOAD_PLUGIN

# A codegen unit's name, which in a library's object follows that of the crate's files.
_UNIT_NAME = re.compile(r"(?:\w+-\w+\.)?(?P<crate>\w+)\.\w+-cgu\.(?P<number>\d+)(?:\.rcgu\.o)?")


class CrateRunner(HostedRunner):
    """The user's rustc, in a build like their own."""

    follows_link: ClassVar[bool] = True

    @classmethod
    def for_run(cls, planned: PlannedRun, fallback_reason: str = "") -> "HostedRunner | str":
        """The runner, or why it does not take the run. That is "" unless it is a linked crate's."""
        compilation = planned.program.compilation
        if not (isinstance(compilation, CrateCompilation) and compilation.goes_through_link):
            return ""
        return super().for_run(planned, fallback_reason)

    @property
    def compilation(self) -> CrateCompilation:
        """The crate's compilation, which names the codegen unit."""
        compilation = self.host.compilation
        assert isinstance(compilation, CrateCompilation)
        return compilation

    @property
    def is_merged(self) -> bool:
        """Whether the link merges every crate into one module, the standard library too."""
        return ",lto<" in self.compilation.pipeline

    def _files_as_loaded(self) -> LoadedFiles | None:
        """The files that the front end read, with the source and what build scripts wrote."""
        compilation = self.compilation
        entries = list(compilation.generated_files)
        if compilation.path and not compilation.is_text_on_disk():
            entries.append(OverlayEntry(entry_path(compilation.path), compilation.text))
        if compilation.loaded_files is None:
            return None
        return compilation.loaded_files.with_entries(entries)

    def _request_with(self, llvm_options: Sequence[str]) -> ProgramRequest:
        """What to ask of a job whose rustc has more options for LLVM."""
        compilation = self.compilation
        args = [*self.host_options(), *LOAD_PLUGIN]
        for option in llvm_options:
            args += self.host.compiler.llvm_option_arguments(option)
        # This is the rustc that rustup chose when the program was loaded.
        loaded = compilation.replace(program=self.host.host_words[0])
        crates = crate_jobs.crates_to_link(loaded, WORK, args)
        first, *later = (crate_jobs.process_in_job(crate, WORK) for crate in crates)
        if later:
            later[-1] = later[-1]._replace(captures_files=True)
        link = LinkRequest(
            later_processes=tuple(later),
            first_step=link_steps.MERGE if self.is_merged else link_steps.READ,
            codegen_unit=compilation.codegen_unit,
            own_crates=(compilation.crate.name, *dict(compilation.own_crates)),
            source_text=b"" if compilation.path else compilation.text,
        )
        return dataclasses.replace(
            super().request(),
            host=first.words,
            environment=first.environment,
            link=link,
            loaded_files=self._files_as_loaded(),
        )

    def request(self) -> ProgramRequest:
        """What to ask of a job, with the commands of rustc that are to run it."""
        return self._request_with(())

    def opt_command(self, *, retargeted: bool) -> str:
        """A comment that says that no opt command does the same."""
        del retargeted
        return "# opt cannot stand in for rustc's link-time optimisation. Use trace.script."

    def run_first_job(self, job: Callable[[NativeRunner], Outcome]) -> tuple[NativeRunner, Outcome]:
        """Run a job through the link. Raises `InputError` if a crate does not compile.

        If rustc refuses to start it, our own LLVM runs the passes on the unit alone.
        """
        runner, outcome = super().run_first_job(job)
        printed = shell.without_colours(outcome.output.decode(errors="replace"))
        error = re.search(r"^error(\[\w+\])?: ", printed, re.MULTILINE)
        if error and outcome.code == 1 and not (outcome.is_done or outcome.limit_passed):
            raise self.compilation.linking_crate.error(printed[error.start() :])
        return runner, outcome

    def data_of(self, outcome: Outcome) -> TraceData:
        """The data of a recording job. After a merge, it has only the user's functions."""
        data = super().data_of(outcome)
        if (
            data.followed_functions
            or not self.is_merged
            or link_steps.first_link_step(data) is None
        ):
            return data
        deltas = outcome.log[DeltaRow]
        name_numbers = dict.fromkeys(deltas["name"][deltas["kind"] == Kind.DEFINITION].tolist())
        return dataclasses.replace(
            data, followed_functions=tuple(data.strings[number] for number in name_numbers)
        )

    def _title_of(self, module: str) -> str:
        """Return what `trace.imports` calls one of the link's modules."""
        unit = _UNIT_NAME.fullmatch(module)
        if not unit:
            # The allocator's entry points, and the units of an incremental build, have only a hash.
            return f"{self.compilation.linking_crate.source}, codegen unit {module}"
        if unit["crate"] == self.compilation.crate.name:
            return f"{self.compilation.title}, codegen unit {unit['number']}"
        return dict(self.compilation.own_crates).get(unit["crate"], unit["crate"])

    def own_imports(self) -> list[Import]:
        """Run as far as the link's decisions, and return those on the unit's callees."""
        request, limits = self._request_with([PRINT_FAILURES]), self.settings.limits
        outcome = llvm.run_job("imports", request, limits=limits, doing="Linking")
        outcome.value("Running rustc again, to list its imports,")
        [answer] = map(json.loads, outcome.log.texts(Document.ANSWER))
        modules = {callee["module"] for callee in answer["callees"] if "module" in callee}
        titles = {module: self._title_of(module) for module in modules}
        return imports_in(outcome, titles, self.compilation.folder)
