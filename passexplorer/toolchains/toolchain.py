"""The interface of a compiler or a build tool, in three levels.

    Toolchain        turns a command into a Compilation: cargo, GCC, lit, compile_commands.json
    Compiler         also runs LLVM's passes, and can print a log of them: opt, llc, julia
    SourceCompiler   also has a front end, and can host our plugin: clang, rustc

A toolchain holds no state. It is a frozen dataclass, so that a Compilation can name it and still be
pickled and compared.
"""

import abc
import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.settings import Settings
from passexplorer.support import shell
from passexplorer.support.input_files import check_text, read_input
from passexplorer.toolchains.command_line import CommandLine
from passexplorer.toolchains.compilation import Compilation, FrontEndOutput, GivenCommand
from passexplorer.toolchains.installed import LLVM_MAJOR
from passexplorer.toolchains.reports import Reports

if TYPE_CHECKING:
    from passexplorer.toolchains.build import Build


class LinkChoice(NamedTuple):
    """What the user said about a build's link: `link=` as its words, or `target=`, or neither."""

    command: tuple[str, ...] | None = None
    target: str | None = None


class Stage(enum.Enum):
    """How far a compiler goes before it writes its result."""

    INITIAL_IR = enum.auto()
    OPTIMISED_IR = enum.auto()
    ASSEMBLY = enum.auto()
    OBJECT_FILE = enum.auto()

    @classmethod
    def last(cls, *, assembly: bool) -> "Stage":
        """Return the stage at which a run ends, with or without the back end."""
        return cls.ASSEMBLY if assembly else cls.OPTIMISED_IR


class ArgumentPatterns(NamedTuple):
    """Regular expressions for the kinds of a compiler's arguments. Each matches a whole word."""

    # Those that set the level of optimisation.
    level: str
    # Those that ask for link-time optimisation.
    link_time: str
    # The others that shape the compiler's pipeline. Each has a pattern for the passes that do the
    # same by hand, or "" if there are none.
    pipeline: Mapping[str, str]
    # Those that may bear on the generated code.
    code_generation: str
    # Those among them that the IR records, or that llc is told of.
    known_to_llc: str
    # Those that may hold passes back, by the attribute or metadata that they add, or by the knob
    # of `Tuning` that they turn off.
    obstacles: Mapping[str, str] = {}


@dataclass(frozen=True)
class Toolchain(abc.ABC):
    """A compiler or a build tool, whose commands `px.record` takes."""

    # How a message lists the programs that it takes, or the kind of file.
    program_names: ClassVar[tuple[str, ...]] = ()
    file_description: ClassVar[str] = ""
    # Whether its commands compile source files, and so can stand where a program is expected.
    compiles_source: ClassVar[bool] = True

    @abc.abstractmethod
    def recognises(self, command: CommandLine) -> bool:
        """Whether a command is for this toolchain. It runs nothing."""

    @abc.abstractmethod
    def compilation_for(self, command: CommandLine, limits: Limits) -> Compilation:
        """Return the compilation of the source that `command.file` chooses, or of the only one.

        It may run the tool to ask it, but writes nothing in the user's tree.
        """

    def compilation_with_command(
        self, command: CommandLine, text: str, limits: Limits
    ) -> Compilation:
        """Return what `compilation_for` does, with the `text` of the command kept in it."""
        compilation = self.compilation_for(command, limits)
        if compilation.command:
            # The command named a file of commands, and this is the one that was taken from it.
            return compilation
        given = GivenCommand(
            text=text,
            folder=str(command.folder),
            toolchain=self,
            file=command.file,
            args=compilation.args,
        )
        return compilation.replace(command=given)

    def build_for(self, command: CommandLine, choice: LinkChoice, limits: Limits) -> "Build":
        """Return all that a command compiles and links. It writes nothing in the user's tree."""
        del choice, limits
        raise InputError(
            f"A command for {command.program_name} is not a project. Give compile_commands.json "
            "or its folder, a cargo command, or a command for clang or GCC with its sources."
        )

    def command_with_arguments(self, text: str, args: Sequence[str]) -> str:
        """Return the text of one of its commands, with more arguments for the compiler."""
        return f"{text} {shell.quoted(args)}"


class Compiler(Toolchain):
    """A toolchain whose own program runs LLVM's passes."""

    # What to call it in a sentence.
    name: ClassVar[str]
    makes_ir: ClassVar[bool] = True
    makes_assembly: ClassVar[bool] = True
    # Whether it compiles a program piece by piece while it runs it, and writes no result.
    is_jit: ClassVar[bool] = False
    # The arguments after which it takes a file of IR as its input; None if it cannot take one.
    arguments_to_read_ir: ClassVar[tuple[str, ...] | None] = None
    # The arguments with which it gives that IR straight to its back end.
    arguments_to_skip_optimiser: ClassVar[tuple[str, ...]] = ()
    # How to ask it for its optimisation record and its time trace.
    reports: ClassVar[Reports] = Reports()

    @abc.abstractmethod
    def examine(self, compilation: Compilation, limits: Limits) -> Compilation:
        """Return a copy with the compiler's version and its pipeline filled in."""

    @abc.abstractmethod
    def with_arguments(self, compilation: Compilation, args: Sequence[str]) -> Compilation:
        """Return a copy with more arguments, which override its own. Outputs are left out."""

    @abc.abstractmethod
    def at_level(self, compilation: Compilation, level: str) -> Compilation:
        """Return a copy that runs the compiler's plain pipeline for a level, such as "O2"."""

    def options_for_llvm(self, compilation: Compilation) -> list[str]:
        """Return the words of a compilation that go to LLVM's own parser of options."""
        del compilation
        return []

    def with_pipeline(self, compilation: Compilation, pipeline: str) -> Compilation | None:
        """Return a compilation that runs a pipeline, or None if the compiler cannot be told to."""
        return compilation if pipeline == compilation.pipeline else None

    @abc.abstractmethod
    def reading_standard_input(self, compilation: Compilation) -> Compilation:
        """Return a copy that reads its source from a pipe, and still finds the files beside it."""

    @abc.abstractmethod
    def prepare_for_log(self, compilation: Compilation) -> Compilation:
        """Return a copy without the arguments that would spoil a log, and with notes on the log."""

    @abc.abstractmethod
    def log_process(
        self, compilation: Compilation, llvm_options: Sequence[str], stage: Stage, output: str
    ) -> Process:
        """Return the process that passes options to LLVM, and writes a stage's result to a file."""

    @abc.abstractmethod
    def plain_process(self, compilation: Compilation, stage: Stage) -> Process:
        """Return the process that a user would run to print a stage's result."""

    def needs_log(self, compilation: Compilation) -> bool:
        """Whether the only way to watch this compilation's own passes is to read its log."""
        return compilation.llvm_major != LLVM_MAJOR

    def without_fatal_warnings(self, compilation: Compilation, printed: str) -> Compilation | None:
        """If a compile that printed this failed only for a warning, return one that succeeds."""
        del compilation, printed
        return None

    def settings_for(self, compilation: Compilation, settings: Settings) -> Settings:
        """Return the settings of a run, with the pipeline and the options that the command has."""
        return settings.replace(pipeline=compilation.pipeline)

    def title_of(self, compilation: Compilation) -> str:
        """Return what to call a compilation's source in a heading or a message."""
        return compilation.source_name


class SourceCompiler(Compiler):
    """A compiler with a front end, which can load our plugin if it is built on our LLVM."""

    # The language of each extension that it compiles. A language's usual extension comes first.
    extensions: ClassVar[Mapping[str, str]]
    argument_patterns: ClassVar[ArgumentPatterns]
    # The arguments that make it describe every type in the debug information.
    full_debug_arguments: ClassVar[tuple[str, ...]]
    # The argument that sets each knob of `Tuning`, by the knob's name and value.
    knob_arguments: ClassVar[Mapping[tuple[str, object], str]] = {}
    # How an argument that chooses the CPU starts, for x86 and for other machines.
    x86_cpu_option: ClassVar[str]
    cpu_option: ClassVar[str]
    # How the source asks for a function to be inlined everywhere.
    always_inline_attribute: ClassVar[str]
    # Whether it takes -ffast-math, and the arguments that this is made of.
    has_fast_math_arguments: ClassVar[bool] = False
    # Whether it puts `noinline` on the calls of a `noinline` function too.
    marks_calls_noinline: ClassVar[bool] = False

    @abc.abstractmethod
    def default_compilation(
        self, language: str, source: str, text: bytes, args: Sequence[str], folder: str
    ) -> Compilation:
        """Return the compilation behind `px.load`, for which the user gave only some arguments."""

    @abc.abstractmethod
    def command_words(self, compilation: Compilation) -> list[str]:
        """Return a short command that `px.record` would turn into the same compilation."""

    @abc.abstractmethod
    def run_front_end(
        self, compilation: Compilation, limits: Limits
    ) -> tuple[bytes, FrontEndOutput]:
        """Compile as far as LLVM's first pass. Returns the IR, and how to go on from there.

        Call it through front_end.py, which decides which files the compiler sees.
        """

    @abc.abstractmethod
    def unsupported_settings(self, settings: Settings) -> list[str]:
        """Return the names of the chosen settings that this compiler has no option for."""

    @abc.abstractmethod
    def host_options(self, plan: Plan) -> list[str]:
        """Return a run's flags, plugins and switches, as options to add to `host_words`."""

    @abc.abstractmethod
    def shell_words(
        self, compilation: Compilation, stage: Stage, host_options: Sequence[str] = ()
    ) -> list[str]:
        """Return the command that prints the IR or the assembly that our plugin gets at a stage."""

    @abc.abstractmethod
    def searching_folders(
        self, compilation: Compilation, source_folder: PurePath, headers: Sequence[PurePath]
    ) -> Compilation:
        """Return a copy that finds the headers that came in a saved trace, at these paths."""

    @abc.abstractmethod
    def llvm_option_arguments(self, option: str) -> list[str]:
        """Return the arguments that pass one option on to LLVM."""

    @abc.abstractmethod
    def cpu_argument(self, architecture: str, cpu: str) -> str:
        """Return the argument that compiles for one CPU of an architecture."""

    def about_functions(self, compilation: Compilation, symbols: Sequence[str]) -> Compilation:
        """Return a copy that gives the module with these functions, if the source makes several."""
        del symbols
        return compilation

    def compiles(self, language: str) -> bool:
        """Whether it compiles source in a language."""
        return language in self.extensions.values()

    def triple_of(self, compilation: Compilation) -> str | None:
        """Return the target that the user's arguments name, or None if they name none."""
        options = [word for word in compilation.args if word.startswith("--target=")]
        return options[-1].removeprefix("--target=") if options else None

    def in_language(self, compilation: Compilation, language: str) -> tuple[Compilation, list[str]]:
        """Return a copy for another of its languages, and notes on the arguments that had to go."""
        return compilation.replace(language=language), []

    def arguments_for_pasted_source(self, compilation: Compilation) -> list[str]:
        """Return the arguments that `px.from_source` needs to find the same headers as the file."""
        del compilation
        return []

    def note_on_failing_command(self, compilation: Compilation, limits: Limits) -> str:
        """Say why a warning from a pass makes the user's command fail; "" if it does not."""
        del compilation, limits
        return ""


def with_source_read(compilation: Compilation) -> Compilation:
    """Return a compilation with the text of its source file. Refuses one that names no file."""
    if compilation.path is None:
        raise InputError(
            "The command reads its standard input. Name a file, or use px.from_source."
        )
    text = read_input(compilation.path)
    check_text(text, compilation.source)
    return compilation.replace(text=text)


def _alternatives(names: Sequence[str]) -> str:
    """Join names as in "a, b or c"."""
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} or {names[-1]}"


def toolchain_for(command: CommandLine, toolchains: Sequence[Toolchain]) -> Toolchain:
    """Return the first of the toolchains that recognises a command, or raise `InputError`."""
    programs = _alternatives([name for tool in toolchains for name in tool.program_names])
    if not command.words:
        raise InputError(f"The command is empty. Give one for {programs}.")
    for toolchain in toolchains:
        if toolchain.recognises(command):
            return toolchain
    kinds_of_file = [f"of {tool.file_description}" for tool in toolchains if tool.file_description]
    or_a_file = f", or the path {_alternatives(kinds_of_file)}" if kinds_of_file else ""
    raise InputError(
        f"{command.process.words[0]} is not a program that can be recorded. "
        f"Give a command for {programs}{or_a_file}."
    )
