"""The runner that is a compiler on another LLVM, which cannot load our plugin.

Each of its runs is a whole compile of the source. A recording is read from the compiler's log, its
times from the time trace, and its remarks from the optimisation record.
"""

import dataclasses
import functools
import io
import zlib
from contextlib import AbstractContextManager
from dataclasses import dataclass

from passexplorer.engine.pool import Watcher
from passexplorer.errors import Error, InputError, PipelineError
from passexplorer.pipeline import flags, syntax, tuning
from passexplorer.pipeline.codegen import Codegen
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.commands import command_to_save
from passexplorer.programs.loading import program_of_command
from passexplorer.programs.program import Program
from passexplorer.programs.types_of_programs import types_to_save
from passexplorer.runners.hosted import WHY_NO_EDITED_OBJECT
from passexplorer.runners.log import compiler_settings
from passexplorer.runners.log.compiler_runs import CompilerRuns, compiler_runs
from passexplorer.runners.log.linked_data import with_link_script_and_note
from passexplorer.runners.log.linked_runs import LinkedRuns
from passexplorer.runners.log.log_route import record_log
from passexplorer.runners.log.logged_imports import imports_of_link
from passexplorer.runners.log.reading import data_of_module
from passexplorer.runners.log.remark_records import read_record
from passexplorer.runners.log.remark_steps import options_to_list_passes, remarks_on_steps
from passexplorer.runners.log.time_trace import pipeline_nanoseconds
from passexplorer.runners.planning import PlannedRun
from passexplorer.runners.program_runner import Measures, ProgramRunner, TrialRun, is_installed
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.data import TraceData
from passexplorer.store.imports import Import
from passexplorer.store.remarks import Remark
from passexplorer.store.saved_inputs import SavedInputs
from passexplorer.support.garbage import fewer_collections
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.given_command import command_text
from passexplorer.toolchains.options import without_dump_options
from passexplorer.toolchains.received_sources import safe_arguments
from passexplorer.toolchains.toolchain import Stage


def other_compiler_of(program: Program) -> Compilation | None:
    """Return a program's compilation, if the user's command names a compiler that needs a log.

    An old compiler that `px.load` only happened to find does not count: our LLVM runs its IR.
    """
    compilation = program.compilation
    if compilation and compilation.is_whole and compilation.toolchain.needs_log(compilation):
        return compilation
    return None


def why_no_edited_ir(compilation: Compilation) -> str:
    """Return the message that a compiler on another LLVM cannot run IR that has been edited."""
    return f"{compilation.version} compiles the source, so it cannot be given an edit to the IR."


def _bytes_of_code(object_file: bytes, compilation: Compilation) -> int:
    """Return the total size of an object file's sections of code."""
    # Importing these takes longer than a small run does, and few sessions need them.
    from elftools.common.exceptions import ELFError
    from elftools.elf.constants import SH_FLAGS
    from elftools.elf.elffile import ELFFile

    try:
        sections = list(ELFFile(io.BytesIO(object_file)).iter_sections())
    except ELFError:
        raise InputError(
            f"The size of code is read from an ELF object file, and {compilation.version} writes "
            "another kind for this command."
        ) from None
    is_code = SH_FLAGS.SHF_EXECINSTR
    return sum(section["sh_size"] for section in sections if section["sh_flags"] & is_code)


@dataclass(frozen=True, eq=False, kw_only=True)
class OtherCompilerRunner(ProgramRunner):
    """The user's clang, rustc, opt, llc or Julia, when it is not built on our LLVM's release."""

    # What is compiled, before the settings' knobs and flags are added to its arguments.
    compilation: Compilation
    given_settings: Settings
    # None for a command that `px.record` was given, whose Program is made only if it is needed.
    planned: PlannedRun | None = None
    # The call of `px.record` that was given that command.
    call: str = ""
    notes: tuple[str, ...] = ()
    # Whether the run is made for its debug information, which only dumps of the whole module have.
    needs_metadata: bool = False
    # These two are known once the run has been recorded.
    has_failed: bool = False
    input_checksum: int | None = None

    @classmethod
    def for_run(cls, planned: PlannedRun, fallback_reason: str = "") -> "OtherCompilerRunner | str":
        """Return the runner; or why it does not take the run, which is "" for other programs.

        Passes that the user picks are left to our own LLVM, as they are for any compiler. If the
        pipeline is the compiler's, a setting that it cannot be given raises `PipelineError`.
        """
        del fallback_reason
        program, settings = planned.program, planned.plan.settings
        compilation = other_compiler_of(program)
        if compilation is None:
            return ""
        if program.front_end:
            pipeline = syntax.unparse(planned.plan.elements)
        else:
            # Its opt may have passes that our LLVM does not know.
            pipeline = ",".join(map(syntax.unparse, planned.plan.typed))
        with_pipeline = compilation.toolchain.with_pipeline(compilation, pipeline)
        if with_pipeline is None:
            return f"{compilation.version} runs only its own pipelines"
        front_end = program.front_end
        if front_end and compilation.starts_at_link and front_end.differs_from_object():
            return WHY_NO_EDITED_OBJECT
        if front_end and front_end.is_edited:
            raise PipelineError(why_no_edited_ir(compilation))
        compiler_settings.require_supported(with_pipeline, settings)
        return cls(compilation=with_pipeline, given_settings=settings, planned=planned)

    @classmethod
    def for_command(
        cls, compilation: Compilation, settings: Settings, call: str
    ) -> "OtherCompilerRunner":
        """Return the runner of a command. Settings that it cannot take are dropped, with a hint."""
        compiler_settings.require_back_end_is_possible(compilation, settings)
        notes = []
        if unsupported := list(compiler_settings.unsupported_settings(compilation, settings)):
            notes.append(
                f"{list_briefly(unsupported)} had no effect: put such options in the command."
            )
        settings = compiler_settings.without_unsupported(compilation, settings)
        settings = settings.replace(pipeline=compilation.pipeline)
        if not compilation.toolchain.makes_ir:
            settings = settings.replace(codegen=Codegen())
        return cls(
            compilation=compilation,
            given_settings=settings,
            call=call,
            notes=tuple(notes),
        )

    @property
    def name(self) -> str:
        """The compiler and its version, as in "clang 19.1.7"."""
        if self.compilation.link:
            return f"{self.compilation.version} and {self.compilation.link.linker.version}"
        return self.compilation.version or self.compilation.program_name

    def why_not(self, need: Need) -> str:
        """Return why this compiler cannot meet a need. Our own LLVM can be asked about its IR."""
        if need is Need.SAME_RUN:
            return (
                f"This needs passexplorer to watch the passes from inside the compiler, and of "
                f"{self.name} it can only read a log. Record the command with a compiler on "
                "LLVM 22."
            )
        if need in (Need.NEW_RUN, Need.SAME_PASSES) and self.compilation.toolchain.is_jit:
            return (
                f"{self.name} compiles its program piece by piece as it runs it, so there is no "
                "one program to run with other settings. Change the command, and record that."
            )
        if need is Need.REMARKS and self.has_failed:
            return (
                f"{self.name} finishes its optimisation record only when a compile ends, and this "
                "one failed. So there are no remarks."
            )
        if need is Need.REMARKS:
            return self.compilation.toolchain.reports.why_no_remarks(self.compilation)
        return ""

    @functools.cached_property
    def program(self) -> Program:
        """The program as the user gave it. For a command, this first runs the front end."""
        self.require(Need.NEW_RUN)
        if self.planned:
            return self.planned.given_program
        return program_of_command(self.compilation, self.given_settings.limits, self.call)

    @property
    def input(self) -> Program:
        """What is compiled, which may be the program at another level."""
        return self.planned.program if self.planned else self.program

    @property
    def settings(self) -> Settings:
        """The settings as the user chose them, with the command's own pipeline."""
        return self.planned.given_settings if self.planned else self.given_settings

    def _flags_for_our_llvm(self) -> tuple[str, ...]:
        """Return the options that this compiler's LLVM was given, as far as ours can take them."""
        compilation = compiler_settings.with_settings(self.compilation, self.given_settings)
        words, _ = without_dump_options(compilation.toolchain.options_for_llvm(compilation))
        return tuple(flags.shared_with_our_llvm(words))

    def built_in_plan(self) -> Plan:
        """Return a plan with no passes, and with the compiler's options that our LLVM has too."""
        return Plan(Settings(pipeline="", flags=self._flags_for_our_llvm()))

    @property
    def _stage(self) -> Stage:
        """How far the compiler is to go: to optimised IR, or on to assembly."""
        makes_only_assembly = not self.compilation.toolchain.makes_ir
        return Stage.last(assembly=bool(self.given_settings.codegen) or makes_only_assembly)

    def _compiler_runs(self) -> AbstractContextManager[CompilerRuns]:
        compilation = compiler_settings.with_settings(self.compilation, self.given_settings)
        if compilation.link:
            linked_runs = functools.partial(LinkedRuns, loaded=self.compilation)
            return compiler_runs(compilation, self.given_settings.limits, linked_runs)
        return compiler_runs(compilation, self.given_settings.limits)

    @property
    def follows_link(self) -> bool:
        """Whether the compile is followed by a link that runs passes."""
        return self.compilation.link is not None

    def own_imports(self) -> list[Import]:
        """Compile and link again, and return what that link imports."""
        with self._compiler_runs() as runs:
            assert isinstance(runs, LinkedRuns)
            return imports_of_link(runs)

    def _python_script(self) -> str:
        """Return the Python that records the same run."""
        compilation = compiler_settings.with_settings(self.compilation, self.given_settings)
        call, comment = self.call, ""
        if not call or compilation is not self.compilation:
            variables = [f"{name}={value}" for name, value in compilation.environment]
            words = [*variables, compilation.program, *compilation.args, compilation.source]
            keywords = ""
            if self.given_settings.functions:
                keywords += f", functions={list(self.given_settings.functions)!r}"
            if self.given_settings.codegen:
                keywords += ", codegen=True"
            call = f"px.record({words!r}, cwd={compilation.folder!r}{keywords})"
            if compilation.link and compilation.link.is_in_command:
                file = compilation.link.unit_name or compilation.source
                call = f"px.record({command_text(compilation)!r}, file={file!r}{keywords})"
            elif compilation.link:
                comment = "# This has the file alone, so it stops before the link.\n"
            if not compilation.is_text_on_disk():
                comment += f"# First save the edited source as {compilation.source!r}.\n"
        return f"import passexplorer as px\n\n{comment}trace = {call}\n"

    def record(self, watcher: Watcher | None = None) -> RecordedRun:
        """Compile with a log, and then with a time trace. A crash is returned, and not raised."""
        del watcher
        with self._compiler_runs() as runs:
            script = self._python_script()
            data = record_log(
                runs,
                self.given_settings.functions,
                self._stage,
                self.notes,
                script,
                needs_metadata=self.needs_metadata,
            )
        if self.follows_link:
            data = with_link_script_and_note(data, self.compilation, self.given_settings)
        # Later compiles are shown the headers as this one read them.
        compilation = self.compilation.replace(loaded_files=runs.compilation.loaded_files)
        runner = dataclasses.replace(
            self,
            compilation=compilation,
            has_failed=not data.is_complete,
            input_checksum=runs.input_checksum,
        )
        return RecordedRun(data, runner)

    def own_remarks(self, data: TraceData) -> list[Remark]:
        """Compile again for the optimisation record, and put its remarks on the recorded steps."""
        with self._compiler_runs() as runs:
            options = options_to_list_passes(has_back_end=self.compilation.toolchain.makes_assembly)
            _, record = runs.run_with_record(self._stage, (), options)
            runs.require_same_input(self.input_checksum)
            with runs.log_path.open(errors="replace") as messages, fewer_collections():
                remarks = read_record(record, data, self.compilation.folder)
                return remarks_on_steps(data, remarks, messages)

    def measure(self, *, code_size: bool) -> tuple[ProgramRunner, Measures]:
        """Compile with a time trace and, for the size of the code, again to an object file."""
        compiler = self.compilation.toolchain
        stage = Stage.OPTIMISED_IR if compiler.makes_ir else Stage.ASSEMBLY
        instructions = blocks = code_bytes = None
        with self._compiler_runs() as runs:
            result, time_trace = runs.run_with_time_trace(stage)
            if code_size:
                code_bytes = _bytes_of_code(runs.object_file(), self.compilation)
        if compiler.makes_ir:
            deltas = data_of_module(result.text, self.compilation.title).deltas
            instructions, blocks = int(deltas["instructions"].sum()), int(deltas["blocks"].sum())
        nanoseconds = pipeline_nanoseconds(time_trace) if time_trace else None
        return self, Measures(
            instructions, blocks, nanoseconds, code_bytes, zlib.crc32(result.output)
        )

    def run_trial(self, like: RecordedRun, passed: list[str], missed: list[str]) -> TrialRun:
        """Compile to IR with some passes' optimisation record. Raises if the compile fails."""
        if reason := self.compilation.toolchain.reports.why_no_remarks(self.compilation):
            raise InputError(reason)
        if not self.compilation.toolchain.makes_ir:
            raise InputError(f"{self.name} only generates code, and this is about passes on IR.")
        with self._compiler_runs() as runs:
            result, record = runs.run_with_record(Stage.OPTIMISED_IR, [*passed, *missed])
        data = data_of_module(result.text, like.data.program, like.data)
        return TrialRun(RecordedRun(data, self), read_record(record, data, self.compilation.folder))

    def for_another_machine(self) -> "OtherCompilerRunner":
        """Return a copy without the Program, since the compilation has the source."""
        return dataclasses.replace(self, planned=None)

    def is_on_this_machine(self) -> bool:
        """Tell whether this machine has the same release of the compiler, at the same path."""
        compilation = self.compilation
        return is_installed(compilation.program, compilation.version, self.given_settings.limits)

    def inputs_to_save(self) -> SavedInputs | None:
        """Return this compiler's IR and pipeline, for our own LLVM to run from a saved trace."""
        compilation, settings = self.compilation, self.given_settings
        # A line that names its passes as flags has no pipeline that our LLVM could be given.
        if compilation.toolchain.makes_ir and not compilation.pipeline:
            return None
        try:
            module, types = self.input.llvm_input, types_to_save(self.input, settings.limits)
        except Error:
            # The compiler is gone, or has no program. The trace is then saved as a log's is.
            return None
        # The knobs bring their own flags along.
        knobs = {*map(flags.name_of, tuning.flags_for(settings.tuning))}
        shared = (flag for flag in self._flags_for_our_llvm() if flags.name_of(flag) not in knobs)
        settings = settings.replace(pipeline=compilation.pipeline, flags=tuple(shared))
        return SavedInputs(
            module=module,
            settings=settings.to_plain(),
            compiler=self.name,
            types=types,
            arguments=safe_arguments(compilation.args),
            command=command_to_save(self.program),
        )
