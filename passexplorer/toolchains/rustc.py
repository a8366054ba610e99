"""The toolchain for rustc, of any version."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import ClassVar

from passexplorer.engine.compiler_jobs import WORK, Process
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.plugins import files_of
from passexplorer.pipeline.settings import Settings
from passexplorer.toolchains import installed, rustc_front_end, rustc_options
from passexplorer.toolchains.build import Build
from passexplorer.toolchains.command_line import CommandLine, choose_source
from passexplorer.toolchains.compilation import (
    STANDARD_INPUT,
    STOPS_BEFORE_THE_LINK,
    Compilation,
    FrontEndOutput,
)
from passexplorer.toolchains.crate_builds import CrateBuild, CrateProgram, CrateUnit
from passexplorer.toolchains.crate_compilation import (
    LINE_TABLES,
    CrateCompilation,
    compilation_of_crate,
)
from passexplorer.toolchains.crate_graphs import CrateGraph
from passexplorer.toolchains.crates import Crate, is_in_crate
from passexplorer.toolchains.options import without_dump_options, without_options
from passexplorer.toolchains.reports import RustcReports
from passexplorer.toolchains.rustc_installed import rustc_of
from passexplorer.toolchains.rustc_options import (
    EVERY_PUBLIC_FUNCTION,
    KEEP_DEAD_CODE,
    KEEP_NAMES,
    ONE_UNIT,
)
from passexplorer.toolchains.toolchain import (
    ArgumentPatterns,
    LinkChoice,
    SourceCompiler,
    Stage,
)

_EMITTED_KINDS = {
    Stage.INITIAL_IR: "llvm-ir",
    Stage.OPTIMISED_IR: "llvm-ir",
    Stage.ASSEMBLY: "asm",
    Stage.OBJECT_FILE: "obj",
}
# A rustc on an older LLVM than this takes "-" for the name of a file.
_FIRST_LLVM_WITH_DASH_FOR_OUTPUT = 17
_PUBLIC_FUNCTION = re.compile(rb'\bpub (?:const |unsafe |extern "C" )*fn (?!main\b)(\w+)')


def _has_unused_public_function(text: bytes) -> bool:
    """Whether a source defines a public function whose name occurs nowhere else in it."""
    occurrences = Counter(re.findall(rb"\w+", text))
    return any(occurrences[name] == 1 for name in _PUBLIC_FUNCTION.findall(text))


def _arguments_for_stage(stage: Stage, output: str = "-") -> list[str]:
    """Return the arguments that make rustc write the result of a stage to a file."""
    emit = f"--emit={_EMITTED_KINDS[stage]}={output}"
    return [emit, "-Cno-prepopulate-passes"] if stage is Stage.INITIAL_IR else [emit]


def _words_writing_to(compilation: Compilation, output: str, stage: Stage) -> list[str]:
    """Return the words, without the source, that write a stage's result to a file."""
    return [*compilation.words, ONE_UNIT, *_arguments_for_stage(stage, output)]


class Rustc(SourceCompiler):
    """rustc. A command's crate is split into codegen units as it really is, and a file's is not."""

    name = "rustc"
    reports = RustcReports(lambda compilation: rustc_of(compilation).mangling_arguments)
    program_names = ("rustc",)
    extensions: ClassVar[Mapping[str, str]] = {".rs": "rust"}
    x86_cpu_option = cpu_option = "-Ctarget-cpu="
    argument_patterns = ArgumentPatterns(
        level="-Copt-level=.*",
        link_time="-C(linker-plugin-)?lto.*",
        pipeline={
            "-Cno-vectorize-.*|-Clto.*|-Cpasses=.*": "",
            "-Zsanitizer=.*(address|thread|memory|dataflow|realtime).*": r"\w+san(-module)?",
            "-Cprofile-generate.*": "pgo-instr-gen|instrprof",
            "-Cprofile-use.*": "pgo-instr-use",
        },
        code_generation="-C.*",
        obstacles={"loop_vectorization": "-Cno-vectorize-loops.*"},
        known_to_llc="-Cllvm-args=.*",
    )
    full_debug_arguments = ("-Cdebuginfo=2",)
    always_inline_attribute = "#[inline(always)]"
    marks_calls_noinline = True

    def recognises(self, command: CommandLine) -> bool:
        """Whether the program is called rustc."""
        return command.program_name == "rustc"

    def compilation_for(self, command: CommandLine, limits: Limits) -> Compilation:
        """Return the compilation of the command's crate."""
        crate = Crate.of_process(command.single_process())
        file = Path(crate.folder, command.file or crate.source).resolve()
        if file != crate.path.resolve() and not is_in_crate(crate, file, limits):
            file = choose_source([crate.path], command.file, Path(crate.folder), "The command")
        return compilation_of_crate(self, crate, limits).replace(wanted_file=str(file))

    def build_for(self, command: CommandLine, choice: LinkChoice, limits: Limits) -> Build:
        """Return the build of the command's one crate."""
        del limits
        if choice != LinkChoice():
            raise InputError("rustc links the program itself, so it takes no link= or target=.")
        crate = Crate.of_process(command.single_process())
        name = os.path.relpath(crate.path, crate.folder)
        graph = CrateGraph(named_crates=((name, crate),))
        tool = CrateProgram(graph=graph, name=name, own_names=frozenset({name}))
        return CrateBuild(
            root=crate.folder,
            folder=crate.folder,
            graph=graph,
            units=(
                CrateUnit(name=name, source=str(crate.path.resolve()), rustc=self, graph=graph),
            ),
            tool=tool if crate.is_program else None,
            why_no_link="" if crate.is_program else "The command builds a library, and no program.",
        )

    def default_compilation(
        self, language: str, source: str, text: bytes, args: Sequence[str], folder: str
    ) -> Compilation:
        """Return the default rustc's compilation of a source, at -O unless `args` say otherwise."""
        crate_name = "source" if source == STANDARD_INPUT else Path(source).stem
        has_main = re.search(rb"^(pub )?fn main\s*\(", text, re.MULTILINE)
        # rustc refuses each of these if it is given twice. Without them, it takes edition 2015.
        single_options = {
            "--edition": "2021",
            "--crate-name": re.sub(r"\W", "_", crate_name, flags=re.ASCII),
            "--crate-type": "bin" if has_main else "lib",
        }
        users_args = rustc_options.without_outputs(args)
        defaults = [
            f"{option}={value}"
            for option, value in single_options.items()
            if not any(word.startswith(option) for word in users_args)
        ]
        defaults += ["-Copt-level=3", ONE_UNIT, LINE_TABLES, EVERY_PUBLIC_FUNCTION]
        # An executable has only what main reaches.
        if has_main and _has_unused_public_function(text):
            defaults.append(KEEP_DEAD_CODE)
        program = installed.default_compiler(
            "PASSEXPLORER_RUSTC", ("rustc",), "Install it with rustup"
        )
        return CrateCompilation(
            toolchain=self,
            program=program,
            defaults=tuple(defaults),
            args=users_args,
            folder=folder,
            language=language,
            source=source,
            text=text,
        )

    def command_words(self, compilation: Compilation) -> list[str]:
        """Return a short command that `px.record` would turn into the same compilation."""
        defaults = [word for word in compilation.defaults if word != LINE_TABLES]
        # The level and the source come first, since a narrow field shows only the start.
        defaults.sort(key=lambda word: not word.startswith("-Copt-level"))
        name = installed.shortest_name_of(compilation.program, "rustc")
        return [name, compilation.source, *defaults, *compilation.args]

    def examine(self, compilation: Compilation, limits: Limits) -> Compilation:
        """Return a copy with rustc's version, and the pipeline that the arguments give."""
        del limits
        assert isinstance(compilation, CrateCompilation)
        return rustc_front_end.with_version_and_pipeline(compilation, rustc_of(compilation))

    def run_front_end(
        self, compilation: Compilation, limits: Limits
    ) -> tuple[bytes, FrontEndOutput]:
        """Compile as far as LLVM's first pass. Returns the IR, and how to go on from there."""
        assert isinstance(compilation, CrateCompilation)
        return rustc_front_end.run(self, compilation, limits)

    def about_functions(self, compilation: Compilation, symbols: Sequence[str]) -> Compilation:
        """Return a copy that is about the codegen unit that has these functions."""
        return compilation.replace(wanted_symbols=tuple(symbols))

    def with_arguments(self, compilation: Compilation, args: Sequence[str]) -> Compilation:
        """Return a copy with more arguments after its own."""
        return compilation.replace(args=(*compilation.args, *rustc_options.without_outputs(args)))

    def at_level(self, compilation: Compilation, level: str) -> Compilation:
        """Return a copy at another level, as one unit without link-time optimisation."""
        kept = without_options(compilation.args, [self.argument_patterns.link_time])
        args = (*kept, f"-Copt-level={level.removeprefix('O')}")
        return compilation.replace(args=args, is_kept_whole=True)

    def reading_standard_input(self, compilation: Compilation) -> Compilation:
        """Return a copy that reads its source from a pipe, in the folder that has its modules."""
        assert isinstance(compilation, CrateCompilation)
        return compilation.reading_standard_input()

    def searching_folders(
        self, compilation: Compilation, source_folder: PurePath, headers: Sequence[PurePath]
    ) -> Compilation:
        """Return a copy that runs in the source's folder, from where rustc finds its modules."""
        del headers
        return compilation.replace(folder=str(source_folder))

    def unsupported_settings(self, settings: Settings) -> list[str]:
        """Return "plugins" if there are any, and the name of each switch that is on."""
        is_set = {"plugins": bool(files_of(settings.plugins)), **settings.switches()}
        return [name for name in is_set if is_set[name]]

    def host_options(self, plan: Plan) -> list[str]:
        """Return a run's flags, as options of rustc."""
        assert not self.unsupported_settings(plan.settings)
        return [word for flag in plan.all_flags for word in self.llvm_option_arguments(flag)]

    def options_for_llvm(self, compilation: Compilation) -> list[str]:
        """Return the words of each -Cllvm-args=, and the relocation model."""
        return list(rustc_options.llvm_flags_of(compilation.words))

    def llvm_option_arguments(self, option: str) -> list[str]:
        """Return -Cllvm-args= with the option."""
        return [f"-Cllvm-args={option}"]

    def cpu_argument(self, architecture: str, cpu: str) -> str:
        """Return -Ctarget-cpu=CPU, which serves every architecture."""
        del architecture
        return f"-Ctarget-cpu={cpu}"

    def shell_words(
        self, compilation: Compilation, stage: Stage, host_options: Sequence[str] = ()
    ) -> list[str]:
        """Return the command that prints the IR or the assembly of a stage."""
        program, *args = compilation.words
        start = [program]
        has_unstable_options = stage is Stage.ASSEMBLY or EVERY_PUBLIC_FUNCTION in args
        if has_unstable_options:
            mangling = rustc_of(compilation).mangling_arguments
            start = ["env", "RUSTC_BOOTSTRAP=1", program, *mangling]
        printing = [ONE_UNIT, *_arguments_for_stage(stage)]
        if stage is Stage.ASSEMBLY:
            printing.append(KEEP_NAMES)
        return [*start, *args, *host_options, *printing, compilation.source]

    def prepare_for_log(self, compilation: Compilation) -> Compilation:
        """Return a copy without the user's dump options or our unstable ones, and with notes."""
        assert isinstance(compilation, CrateCompilation)
        compilation = rustc_front_end.kept_whole(compilation)
        args, notes = without_dump_options(compilation.args)
        notes = [*compilation.notes, *notes, *rustc_front_end.notes_on_passes(compilation)]
        # Asked for one file, rustc -Clto runs the link's passes too.
        runs_link_passes = any(word.startswith("-Clto") for word in args)
        if "pre-link" in compilation.pipeline and not runs_link_passes:
            notes.insert(0, STOPS_BEFORE_THE_LINK)
        return rustc_front_end.with_stable_defaults(compilation).replace(
            args=tuple(args), notes=tuple(notes)
        )

    def log_process(
        self, compilation: Compilation, llvm_options: Sequence[str], stage: Stage, output: str
    ) -> Process:
        """Return the process that passes options to LLVM, and writes to `output`."""
        words = [*_words_writing_to(compilation, output, stage), f"--out-dir={WORK}"]
        if stage is Stage.ASSEMBLY:
            # rustc keeps the names of values only when it is asked for IR.
            words.append("--emit=llvm-ir")
        for option in llvm_options:
            words += self.llvm_option_arguments(option)
        return rustc_front_end.process_of(compilation, *words)

    def plain_process(self, compilation: Compilation, stage: Stage) -> Process:
        """Return the process that prints a stage's result."""
        takes_dash = compilation.llvm_major >= _FIRST_LLVM_WITH_DASH_FOR_OUTPUT
        output = "-" if takes_dash else "/dev/stdout"
        return rustc_front_end.process_of(
            compilation, *_words_writing_to(compilation, output, stage)
        )
