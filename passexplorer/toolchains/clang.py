"""The toolchain for clang and clang++, of any version."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import ClassVar

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import OUTPUT, WORK, Process
from passexplorer.engine.limits import Limits
from passexplorer.engine.overlay import View
from passexplorer.errors import InputError
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.plugins import files_of
from passexplorer.pipeline.settings import Settings
from passexplorer.store.received import HEADERS_ROOT
from passexplorer.support import shell
from passexplorer.toolchains import clang_driver, clang_front_end, precompiled, response_files
from passexplorer.toolchains.clang_driver import EMBEDS_BITCODE, READABLE_IR_ARGUMENTS
from passexplorer.toolchains.command_line import (
    CommandLine,
    choose_source,
    find_program_of,
    missing_program_error,
)
from passexplorer.toolchains.compilation import STOPS_BEFORE_THE_LINK, Compilation, FrontEndOutput
from passexplorer.toolchains.installed import LLVM_MAJOR, fetched_llvm_folder, shortest_name_of
from passexplorer.toolchains.options import values_of, without_dump_options, without_options
from passexplorer.toolchains.reports import ClangReports
from passexplorer.toolchains.toolchain import (
    ArgumentPatterns,
    SourceCompiler,
    Stage,
    with_source_read,
)

# The arguments that override one of `clang_driver.system_flags`, and so must come after those.
_CHOOSES_SYSTEM = re.compile("--?(target|sysroot|gcc-toolchain|config)|@")
_PROGRAM_NAME = re.compile(r"(?P<target>.+-)?clang(?P<cxx>\+\+)?(?:-(?P<version>[\d.]+))?")
# Our names for some of the values of -x.
_LANGUAGES = {"ir": "llvm", "cpp-output": "c", "c-header": "c", "cl": "c"}
# The options of `clang -cc1` for the switches among a run's settings.
_SWITCHES = {"verify_each": "-llvm-verify-each", "debug_logging": "-fdebug-pass-manager"}
_FATAL_WARNING = re.compile(r"^.*error: .*\[-Werror,.*\]$", re.MULTILINE)
_ARGUMENT_PATTERNS = ArgumentPatterns(
    level=r"-O\w*",
    link_time="-flto.*",
    pipeline={
        r"-f(no-)?(tree-)?(slp-)?vectorize": "",
        r"-funroll-loops|-f(no-)?loop-interchange|-fmerge-functions|-fsplit-cold-code": "",
        r"-flto.*|-ffat-lto-objects|-fpass-plugin=.*": "",
        r"-fsanitize=.*(address|thread|memory|dataflow|type|numerical|realtime|local-bounds).*": (
            r"\w+san(-module)?|bounds-checking"
        ),
        r"-fsanitize-coverage=.*|-fsanitize=.*fuzzer.*": "sancov-module",
        r"-f(cs-)?profile-(instr-)?generate.*": "pgo-instr-gen|instrprof",
        r"-fprofile-use.*": "pgo-instr-use",
        r"-f(profile-sample-use|auto-profile).*": "sample-profile",
        r"--coverage|-fprofile-arcs|-ftest-coverage": "insert-gcov-profiling",
        r"-fmemory-profile.*": "memprof.*",
        r"-fveclib=.*": "inject-tli-mappings|replace-with-veclib",
    },
    obstacles={
        "noinline": "-fno-inline(-functions)?|-finline-hint-functions",
        "llvm.loop.unroll.disable": "-fno-unroll-loops",
        "loop_vectorization": "-fno-(tree-)?vectorize",
    },
    code_generation="-[fm].*",
    known_to_llc=(
        r"-m(llvm|arch=.*|cpu=.*|tune=.*)|-f(no-)?(pi[ce]|PI[CE]|(function|data)-sections)"
    ),
)


def _makes_errors_of_warnings(compilation: Compilation) -> bool:
    return any(word.startswith("-Werror") for word in compilation.args)


def _note_on_fatal_warnings(printed: str) -> str:
    """Return a note for the user if a compile that printed this failed by -Werror; or else ""."""
    warnings = _FATAL_WARNING.findall(shell.without_colours(printed))
    if not warnings:
        return ""
    others = f" (and {len(warnings) - 1} more)" if len(warnings) > 1 else ""
    return (
        "The command itself fails, and writes no code, since -Werror makes an error of a warning "
        f"from LLVM's passes: {warnings[0]}{others}. This is the code that it would make otherwise."
    )


def _arguments_for_stage(compilation: Compilation, stage: Stage) -> list[str]:
    """Return the arguments that make clang write the result of a stage."""
    if stage is Stage.INITIAL_IR:
        return ["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]
    if stage is Stage.OPTIMISED_IR:
        return ["-S", "-emit-llvm"]
    action = "-S" if stage is Stage.ASSEMBLY else "-c"
    lto_arguments = [word for word in compilation.args if re.match("-f(no-)?lto(=|$)", word)]
    if not lto_arguments or lto_arguments[-1] == "-fno-lto":
        return [action]
    # With -flto, the driver would write IR. The compiler proper goes on to machine code.
    kind = "-flto=thin" if lto_arguments[-1] == "-flto=thin" else "-flto=full"
    return [action, "-fno-lto", "-Xclang", kind, "-Xclang", "-flto-unit"]


def _words_before_output(
    compilation: Compilation, stage: Stage, cc1_options: Sequence[str] = ()
) -> list[str]:
    """Return a command for a stage, as far as its `-o` and its source."""
    words = [compilation.program, *compilation.defaults]
    if compilation.language in ("cuda", "hip"):
        words.append("--offload-device-only")
    words += compilation.args
    if _makes_errors_of_warnings(compilation):
        words.append(clang_driver.ALLOW_UNUSED_ARGUMENTS)
    for option in cc1_options:
        words += ["-Xclang", option]
    return [*words, *_arguments_for_stage(compilation, stage)]


def _users_clang(process: Process) -> str | None:
    """Return the path of the clang that a process names; None if the user has no such program.

    The clang that was fetched to build passexplorer is not theirs, unless they lead to it. Run as
    it is, it would not find this machine's C++ headers.
    """
    program = find_program_of(process)
    word = process.words[0]
    is_ours = program is not None and Path(program) == fetched_llvm_folder() / word
    is_led_to = os.sep in word or shutil.which(word, path=dict(process.environment).get("PATH"))
    return None if is_ours and not is_led_to else program


class Clang(SourceCompiler):
    """clang. Its driver is asked what it would run, and `clang -cc1` is then run directly."""

    name = "clang"
    reports = ClangReports()
    # A command may name the language of its source, and the last such option counts.
    arguments_to_read_ir = ("-x", "ir")
    arguments_to_skip_optimiser = ("-Xclang", "-disable-llvm-passes")
    program_names = ("clang", "clang++")
    extensions: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys((".c", ".h", ".i"), "c"),
        **dict.fromkeys((".cpp", ".cc", ".cxx", ".c++", ".cp", ".C", ".hpp", ".hh", ".ii"), "c++"),
        ".m": "objective-c",
        **dict.fromkeys((".mm", ".M"), "objective-c++"),
        ".cu": "cuda",
        ".hip": "hip",
    }
    argument_patterns = _ARGUMENT_PATTERNS
    # Without the second, clang leaves out a class that another file is sure to describe.
    full_debug_arguments = ("-g", "-fstandalone-debug")
    knob_arguments: ClassVar[Mapping[tuple[str, object], str]] = {
        ("loop_vectorization", True): "-fvectorize",
        ("loop_vectorization", False): "-fno-vectorize",
        ("slp_vectorization", True): "-fslp-vectorize",
        ("slp_vectorization", False): "-fno-slp-vectorize",
        ("loop_interchange", True): "-floop-interchange",
        ("loop_interchange", False): "-fno-loop-interchange",
        ("merge_functions", True): "-Xclang=-fmerge-functions",
    }
    x86_cpu_option = "-march="
    cpu_option = "-mcpu="
    always_inline_attribute = "always_inline"
    has_fast_math_arguments = True

    def recognises(self, command: CommandLine) -> bool:
        """Whether the program is clang or clang++, perhaps named with a target or a version."""
        return bool(_PROGRAM_NAME.fullmatch(command.program_name))

    def compilation_for(self, command: CommandLine, limits: Limits) -> Compilation:
        """Return the compilation of one of the command's sources."""
        return self.for_one_source(self.with_program_found(command), command.file, limits)

    def with_program_found(self, command: CommandLine) -> Compilation:
        """Return what `with_all_sources` does, with the path of the clang that is to run.

        A plain `clang` or `clang-22` that is not installed is taken to mean the default clang.
        """
        process = command.single_process()
        compilation = self.with_all_sources(process)
        if program := _users_clang(process):
            return compilation.replace(program=program)
        name = _PROGRAM_NAME.fullmatch(command.program_name)
        assert name
        if name["target"] or name["version"] not in (None, str(LLVM_MAJOR)):
            raise missing_program_error(process)
        program = clang_driver.default_clang()
        mode = ["--driver-mode=g++"] if name["cxx"] else []
        defaults = (*clang_driver.system_flags(program), *mode, *compilation.defaults)
        compilation = compilation.replace(program=program, defaults=defaults)
        if os.sep in process.words[0]:
            note = f"{process.words[0]} was not found, so {program} ran."
            compilation = compilation.with_notes(note)
        return compilation

    def with_all_sources(self, process: Process) -> Compilation:
        """Return a command as a compilation whose `args` still have every source among them."""
        expanded = response_files.for_clang(process.words[1:], process.folder)
        args = clang_driver.without_outputs(expanded)
        if args[:1] == ("-cc1",):
            raise InputError("Give clang's own command, not that of clang -cc1.")
        return Compilation(
            toolchain=self,
            program=process.words[0],
            defaults=READABLE_IR_ARGUMENTS,
            args=args,
            folder=process.folder,
            environment=process.environment,
            is_whole=True,
            language="c",
            source="",
        )

    def for_one_source(self, whole: Compilation, file: str | None, limits: Limits) -> Compilation:
        """Narrow what `with_all_sources` gave to the source that `file` means."""
        plan = clang_driver.ask_driver(whole, [], limits)
        if not plan.compiles:
            if ": error: " in plan.messages:
                raise InputError(f"clang refuses the command:\n{plan.messages}")
            raise InputError("The command names no source file.")
        compiles: dict[Path, list[str]] = {}
        for words in plan.compiles:
            compiles.setdefault(Path(os.path.normpath(Path(whole.folder, words[-1]))), words)
        cc1_words = compiles[choose_source(compiles, file, Path(whole.folder), "The command")]
        kind, source = cc1_words[-2:]
        sources = [re.escape(words[-1]) for words in plan.compiles]
        args = without_options(whole.args, [*sources, "-x.+"], ["-x"])
        # The source goes last, so it needs its language spelled out if -x has chosen one.
        if list(whole.args) != without_options(whole.args, ["-x.*"]):
            args += ["-x", kind]
        language = self._language_of(kind, source)
        compilation = whole.replace(language=language, args=tuple(args), source=source)
        compilation = with_source_read(compilation)
        return clang_driver.with_details_from_driver(compilation, cc1_words, plan.release, limits)

    def _language_of(self, kind: str, source: str) -> str:
        """Return our name for the language of a source, given the driver's value of -x for it."""
        language = _LANGUAGES.get(kind, kind.removesuffix("-header").removesuffix("-cpp-output"))
        if language == "llvm" or self.compiles(language):
            return language
        suffix = Path(source).suffix
        return self.extensions.get(suffix) or self.extensions.get(suffix.lower(), "c")

    def default_compilation(
        self, language: str, source: str, text: bytes, args: Sequence[str], folder: str
    ) -> Compilation:
        """Return the default clang's compilation of a source, at -O2 unless `args` have a level."""
        program = clang_driver.default_clang()
        system_flags = clang_driver.system_flags(program)
        return Compilation(
            toolchain=self,
            program=program,
            defaults=(*system_flags, "-O2", *READABLE_IR_ARGUMENTS, "-x", language),
            args=clang_driver.without_outputs(args),
            folder=folder,
            language=language,
            source=source,
            text=text,
        )

    def command_words(self, compilation: Compilation) -> list[str]:
        """Return a short command that `px.record` would turn into the same compilation."""
        program = compilation.program
        system_flags = list(clang_driver.system_flags(program))
        if not set(system_flags) <= set(compilation.defaults):
            system_flags = []
        implied = {*system_flags, *READABLE_IR_ARGUMENTS}
        defaults = [word for word in compilation.defaults if word not in implied]
        if (
            compilation.path
            and self.extensions.get(compilation.path.suffix) == compilation.language
        ):
            defaults = without_options(defaults, [], ["-x"])
        if any(re.fullmatch(_ARGUMENT_PATTERNS.level, word) for word in compilation.args):
            defaults = without_options(defaults, [_ARGUMENT_PATTERNS.level])
        words = [*defaults, *compilation.args, "-c", compilation.source]
        # A `clang` that is not installed stands for the default one, with its system's flags.
        if not _users_clang(Process(("clang",))) and program == clang_driver.default_clang():
            return ["clang", *words]
        name = shortest_name_of(program, "clang")
        # An older clang lacks this option, and --target alone avoids conda's configuration files.
        system_flags = without_options(system_flags, ["--no-default-config"])
        if any(_CHOOSES_SYSTEM.match(word) for word in compilation.args):
            return [name, *system_flags, *words]
        # With nothing to override them, these go where they are least in the way.
        return [name, *words, *system_flags]

    def examine(self, compilation: Compilation, limits: Limits) -> Compilation:
        """Return a copy with the version and the pipeline that the driver tells of."""
        _, plan = clang_driver.plan_for_source(compilation, limits)
        return clang_driver.with_details_from_driver(
            compilation, plan.compiles[0], plan.release, limits
        )

    def run_front_end(
        self, compilation: Compilation, limits: Limits
    ) -> tuple[bytes, FrontEndOutput]:
        """Compile as far as LLVM's first pass. Returns the IR, and how to go on from there."""
        return clang_front_end.run(self, compilation, limits)

    def with_arguments(self, compilation: Compilation, args: Sequence[str]) -> Compilation:
        """Return a copy with more arguments after its own."""
        return compilation.replace(args=(*compilation.args, *clang_driver.without_outputs(args)))

    def at_level(self, compilation: Compilation, level: str) -> Compilation:
        """Return a copy at another level, without link-time optimisation or precompiled headers."""
        args = precompiled.with_headers_instead(compilation.args, compilation.included_headers)
        args = [*without_options(args, ["-fthinlto-index=.*"]), f"-{level}"]
        if any(word.startswith("-flto") for word in args):
            args.append("-fno-lto")
        return compilation.replace(args=tuple(args), link=None)

    def in_language(self, compilation: Compilation, language: str) -> tuple[Compilation, list[str]]:
        """Return a copy for another language, without its -std; and a note on each -std."""
        if language == compilation.language:
            return compilation, []
        standards = [word for word in compilation.args if re.match("--?std=", word)]
        kept = [word for word in compilation.args if word not in standards]
        notes = [f"{word} is for {compilation.language}, and was left out." for word in standards]
        return compilation.replace(language=language, args=(*kept, "-x", language)), notes

    def reading_standard_input(self, compilation: Compilation) -> Compilation:
        """Return a copy that reads its source from a pipe, and finds the headers beside it."""
        return clang_driver.reading_standard_input(compilation)

    def arguments_for_pasted_source(self, compilation: Compilation) -> list[str]:
        """Return the arguments that name the source's folder, and the command's working folder."""
        args = []
        if compilation.path:
            args.append(f"-iquote{compilation.path.parent}")
        if compilation.is_whole:
            args.append(f"-working-directory={compilation.folder}")
        return args

    def searching_folders(
        self, compilation: Compilation, source_folder: PurePath, headers: Sequence[PurePath]
    ) -> Compilation:
        """Return a copy that looks for headers in every folder above one of these."""
        # A saved trace does not say how its headers were found.
        folders = dict.fromkeys(folder for header in headers for folder in header.parents[:-1])
        options = (
            f"-iquote{source_folder}",
            *(f"-idirafter{folder}" for folder in folders),
            f"-ffile-prefix-map={HEADERS_ROOT}=",
        )
        # clang would look for a header in the working folder first.
        return compilation.replace(defaults=(*compilation.defaults, *options), folder="/")

    def unsupported_settings(self, settings: Settings) -> list[str]:
        """Return no names, since clang has options for plugins and for every switch."""
        del settings
        return []

    def host_options(self, plan: Plan) -> list[str]:
        """Return a run's flags, plugins and switches, as options of `clang -cc1`."""
        options = []
        for flag in plan.all_flags:
            options += self.llvm_option_arguments(flag)
        for plugin in files_of(plan.settings.plugins):
            options += ["-load", plugin, f"-fpass-plugin={plugin}"]
        switches = plan.settings.switches()
        return options + [_SWITCHES[name] for name in sorted(switches) if switches[name]]

    def options_for_llvm(self, compilation: Compilation) -> list[str]:
        """Return the word after each -mllvm."""
        return values_of(compilation.args, "-mllvm")

    def llvm_option_arguments(self, option: str) -> list[str]:
        """Return -mllvm and the option."""
        return ["-mllvm", option]

    def cpu_argument(self, architecture: str, cpu: str) -> str:
        """Return -march=CPU for x86, and -mcpu=CPU for other architectures."""
        return f"-march={cpu}" if architecture == "x86_64" else f"-mcpu={cpu}"

    def shell_words(
        self, compilation: Compilation, stage: Stage, host_options: Sequence[str] = ()
    ) -> list[str]:
        """Return the driver's command that prints the IR or the assembly of a stage."""
        words = _words_before_output(compilation, stage, host_options)
        return [*words, "-o", "-", compilation.source]

    def note_on_failing_command(self, compilation: Compilation, limits: Limits) -> str:
        """Under -Werror, compile to the end, and say so if a pass's warning makes that fail."""
        if not _makes_errors_of_warnings(compilation):
            return ""
        if not compilation.is_text_on_disk():
            compilation = self.reading_standard_input(compilation)
        view = compilation.loaded_files.view() if compilation.loaded_files else View()
        added = (clang_driver.ALLOW_UNUSED_ARGUMENTS, "-S", "-o", OUTPUT)
        words = (*compilation.words, *added, compilation.source)
        process = Process(
            words, compilation.folder, compilation.environment, compilation.text, view
        )
        printed = compilers.run(process, limits).stderr.decode(errors="replace")
        return _note_on_fatal_warnings(printed)

    def needs_log(self, compilation: Compilation) -> bool:
        """Whether clang is of another LLVM, or its link's lld cannot load our plugin."""
        if compilation.link and not compilation.link.linker.can_be_watched:
            return True
        return super().needs_log(compilation)

    def prepare_for_log(self, compilation: Compilation) -> Compilation:
        """Return a copy without the user's dump options or -fembed-bitcode, and with notes."""
        args, notes = without_dump_options(compilation.args)
        # With this, clang would refuse the options for the log.
        if any(map(EMBEDS_BITCODE.fullmatch, args)):
            args = [word for word in args if not EMBEDS_BITCODE.fullmatch(word)]
            notes.append(clang_driver.NOTE_ON_EMBEDDED_BITCODE)
        notes = [*compilation.notes, *notes]
        if compilation.stops_before_link:
            notes.insert(0, STOPS_BEFORE_THE_LINK)
        return compilation.replace(args=tuple(args), notes=tuple(notes))

    def log_process(
        self, compilation: Compilation, llvm_options: Sequence[str], stage: Stage, output: str
    ) -> Process:
        """Return the driver's process that passes options to LLVM, and writes to `output`."""
        words = _words_before_output(compilation, stage)
        words += ["-o", output, "-fno-crash-diagnostics", "-fno-color-diagnostics"]
        if "-fmodules" in compilation.args:
            words.append(f"-fmodules-cache-path={WORK}/modules")
        for option in llvm_options:
            words += self.llvm_option_arguments(option)
        words.append(compilation.source)
        return Process(tuple(words), compilation.folder, compilation.environment, compilation.text)

    def plain_process(self, compilation: Compilation, stage: Stage) -> Process:
        """Return the driver's process that prints a stage's result."""
        words = self.shell_words(compilation, stage)
        return Process(tuple(words), compilation.folder, compilation.environment)

    def without_fatal_warnings(self, compilation: Compilation, printed: str) -> Compilation | None:
        """If -Werror made a compile fail on a pass's warning, return a copy with -w and a note."""
        note = _note_on_fatal_warnings(printed)
        if not note or "-w" in compilation.args:
            return None
        return compilation.replace(args=(*compilation.args, "-w"), notes=(note, *compilation.notes))
