"""The toolchains for opt and llc, which read IR.

A line for another LLVM's opt or llc is run by that program. Any other line, which may be a pipe, is
taken apart by pipeline/tool_lines.py and run by the built-in LLVM.
"""

import functools
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import WORK, Process
from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.errors import InputError
from passexplorer.pipeline import tool_lines, tool_options
from passexplorer.pipeline.settings import Settings
from passexplorer.support import files, shell
from passexplorer.support.input_files import read_input
from passexplorer.toolchains.command_line import CommandLine, find_program_of, process_of
from passexplorer.toolchains.compilation import STANDARD_INPUT, Compilation
from passexplorer.toolchains.installed import LLVM_MAJOR, find_program
from passexplorer.toolchains.options import without_dump_options, without_options
from passexplorer.toolchains.reports import LlvmToolReports
from passexplorer.toolchains.toolchain import Compiler, Stage

# An object file holds IR if it was compiled for link-time optimisation.
OBJECT_EXTENSIONS = (".o", ".obj")
IR_EXTENSIONS = {**dict.fromkeys((".ll", ".bc", *OBJECT_EXTENSIONS), "llvm"), ".mir": "mir"}

_OUTPUTS = ("--?(S|f|disable-output|thinlto-bc)", r"--?(o|filetype|[-\w]*(output|-file))=.*")
_OUTPUTS_WITH_VALUES = ("-o", "--o", "-filetype", "-pass-remarks-output", "-time-trace-file")
# These look like outputs by their names, but name a file to read.
_INPUT_FILE_OPTION = re.compile(r"--?[-\w]*(profile|summary|list|remapping)[-\w]*-file=.*")
_LEVEL_OPTION = re.compile("--?O=?([0-3sz])")
_PASSES_OPTIONS = ("-passes", "--passes", "-p", "--p")


def without_prefixes(process: Process) -> Process:
    """Return a pipe without the `not`, `env` and NAME=value before each of its commands.

    The variables go into the environment of the whole pipe.
    """
    words: list[str] = []
    environment = list(process.environment)
    for stage in shell.stages_of(process.words):
        command = list(itertools.dropwhile(lambda word: word in ("not", "--crash"), stage))
        bare = process_of(command, Path(process.folder))
        words += ["|", *map(shell.Literal, bare.words)]
        environment += bare.environment
    return process._replace(words=tuple(words[1:]), environment=tuple(environment))


def _tool_stages(pipe: Process) -> list[list[str]]:
    """Return the commands of a pipe that are opt or llc."""
    return [stage for stage in shell.stages_of(pipe.words) if tool_lines.tool_of(stage[0])]


@functools.lru_cache(64)
def _ask_release(program: str, _modified_ns: int) -> str:
    """Run a tool to learn its release. The file's time is only for the cache."""
    printed = compilers.run(Process((program, "--version")), DEFAULT_LIMITS).stdout
    version = re.search(rb"LLVM version (\d+(?:\.\d+)*)", printed)
    return version[1].decode() if version else "0"


def _release_of(program: str) -> str:
    """Return a tool's release of LLVM, such as 19.1.7; "0" if it does not say."""
    return _ask_release(program, Path(program).stat().st_mtime_ns)


def _major_of(program: str) -> int:
    """Return the major version of the LLVM that a tool is from; 0 if it does not say."""
    return int(_release_of(program).partition(".")[0])


@functools.cache
def find_tool_of_our_llvm(name: str) -> str | None:
    """Return the path of an installed opt or llc of the built-in LLVM's version, or None."""
    for program_name in (f"{name}-{LLVM_MAJOR}", name):
        program = find_program([program_name])
        if program and _major_of(program) == LLVM_MAJOR:
            return program
    return None


def _with_whole_paths(words: Sequence[str], folder: Path) -> Iterator[tuple[str, bool]]:
    """Yield each word, with any file's path in full, and whether the word is an input."""
    for previous, word in itertools.pairwise(["", *words]):
        name, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
        path = folder / files.with_home(value)
        if not (value and os.path.isfile(path)):  # noqa: PTH113
            yield word, False
            continue
        follows_option = (
            previous.startswith("-") and previous.lstrip("-") in tool_options.WITH_VALUES
        )
        yield f"{name}{equals}{path}", not (name or follows_option)


def _with_whole_path(flag: str, folder: Path) -> str:
    """Return an option with the whole path in the place of its value, if that names a file."""
    name, _, value = flag.partition("=")
    if value and os.path.isfile(folder / value):  # noqa: PTH113
        return f"{name}={folder / value}"
    return flag


def _without_outputs(args: Sequence[str]) -> list[str]:
    """Return a tool's arguments without those that choose the output or write a file."""
    input_options = [word for word in args if _INPUT_FILE_OPTION.fullmatch(word)]
    return [*without_options(args, _OUTPUTS, _OUTPUTS_WITH_VALUES), *input_options]


def _language_of(path: Path) -> str:
    return "mir" if path.suffix.lower() == ".mir" else "llvm"


class LlvmTool(Compiler):
    """What opt and llc have in common."""

    compiles_source = False
    reports = LlvmToolReports()
    arguments_to_read_ir = ()

    def recognises(self, command: CommandLine) -> bool:
        """Whether this tool is the first opt or llc in the command, which may be a pipe."""
        tools = _tool_stages(without_prefixes(command.process))
        return bool(tools) and tool_lines.tool_of(tools[0][0]) == self.name

    def compilation_for(self, command: CommandLine, limits: Limits) -> Compilation:
        """Return the compilation of the line's input."""
        if command.file:
            raise InputError(
                "file chooses among a build's sources, and opt and llc have one input."
            )
        return self.compilation_of_pipe(without_prefixes(command.process), limits)

    def compilation_of_pipe(self, pipe: Process, limits: Limits) -> Compilation:
        """Return a line's compilation: by the tool that it names, if that is of another LLVM."""
        word, *args = _tool_stages(pipe)[0]
        is_plain_name = word == self.name and "PATH" not in dict(pipe.environment)
        program = find_program([word]) if is_plain_name else None
        program = program or find_program_of(pipe._replace(words=(word,)))
        if not program:
            if is_plain_name or word.startswith("%") or word.endswith(f"-{LLVM_MAJOR}"):
                return self.on_built_in_llvm(pipe)
            note = f"{word} was not found, so LLVM {LLVM_MAJOR} ran the line."
            return self.on_built_in_llvm(pipe, note)
        major = _major_of(program)
        if major in (0, LLVM_MAJOR):
            return self.on_built_in_llvm(pipe)
        is_first = shell.stages_of(pipe.words)[0] == [word, *args]
        if len(_tool_stages(pipe)) > 1 or not is_first or set(args) & set(shell.OPERATORS):
            note = (
                f"{word} is built on LLVM {major}, but LLVM {LLVM_MAJOR} ran this line, since it "
                f"has several commands. To follow {word} itself, record it alone."
            )
            return self.on_built_in_llvm(pipe, note)
        return self.examine(self._on_its_own_llvm(program, args, pipe), limits)

    def on_built_in_llvm(self, pipe: Process, *notes: str) -> Compilation:
        """Return a line's compilation by the built-in LLVM. Its `words` are the whole pipe."""
        line = tool_lines.line_of(shell.stages_of(pipe.words))
        if len(line.inputs) != 1:
            raise InputError(
                f"The line must name one input, and names {' and '.join(line.inputs) or 'none'}. "
                "To run it on another program, give it to px.run as the pipeline."
            )
        source = files.with_home(line.inputs[0])
        text = read_input(files.as_typed(pipe.folder / source))
        language = IR_EXTENSIONS.get(source.suffix.lower())
        if not language:
            raise InputError(
                f"opt and llc read IR, and {line.inputs[0]} lacks an IR extension "
                f"({' '.join(IR_EXTENSIONS)}). If it is source, record clang's command."
            )
        runs_single_passes = line.passes and line.codegen_level is None
        has_llc = "llc" in map(tool_lines.tool_of, pipe.words)
        if runs_single_passes and has_llc and language != "mir":
            raise InputError(
                f"llc runs single passes on MIR here, and {line.inputs[0]} is IR. Use opt."
            )
        return Compilation(
            toolchain=self,
            program=pipe.words[0],
            args=pipe.words[1:],
            folder=pipe.folder,
            environment=pipe.environment,
            is_whole=True,
            language=language,
            source=str(source),
            text=text,
            version=f"{self.name} {LLVM_MAJOR}",
            llvm_major=LLVM_MAJOR,
            pipeline=",".join(line.passes),
            notes=(*notes, *line.notes),
        )

    def _on_its_own_llvm(self, program: str, args: Sequence[str], pipe: Process) -> Compilation:
        """Return the compilation by an installed tool, with each file's path in full."""
        kept = _without_outputs(args)
        words = list(_with_whole_paths(kept, Path(pipe.folder)))
        inputs = [Path(word) for word, is_input in words if is_input]
        if len(inputs) != 1:
            named = " and ".join(word for word in kept if not word.startswith("-")) or "none"
            raise InputError(f"The line must name one input file that is there, and names {named}.")
        return Compilation(
            toolchain=self,
            program=program,
            args=tuple(word for word, is_input in words if not is_input),
            folder=pipe.folder,
            environment=pipe.environment,
            is_whole=True,
            language=_language_of(inputs[0]),
            source=str(inputs[0]),
            text=read_input(inputs[0]),
        )

    def examine(self, compilation: Compilation, limits: Limits) -> Compilation:
        """Return a copy with the tool's version, and the passes that its arguments name."""
        del limits
        return compilation.replace(
            version=f"{self.name} {_release_of(compilation.program)}",
            llvm_major=_major_of(compilation.program),
            pipeline=self._pipeline_of(compilation.args),
        )

    def _pipeline_of(self, args: Sequence[str]) -> str:
        """Return the pipeline of IR passes that the arguments name, or ""."""
        del args
        return ""

    def settings_for(self, compilation: Compilation, settings: Settings) -> Settings:
        """Return the settings with which the built-in LLVM does what the line says."""
        line = tool_lines.line_of(shell.stages_of(compilation.words))
        line.flags[:] = [_with_whole_path(flag, Path(compilation.folder)) for flag in line.flags]
        return tool_lines.apply_line(line, settings)

    def title_of(self, compilation: Compilation) -> str:
        """Return the name of the input file, without its folder."""
        return Path(compilation.source).name

    def with_arguments(self, compilation: Compilation, args: Sequence[str]) -> Compilation:
        """Return a copy with more arguments after its own."""
        words = _with_whole_paths(_without_outputs(args), Path(compilation.folder))
        return compilation.replace(args=(*compilation.args, *(word for word, _ in words)))

    def options_for_llvm(self, compilation: Compilation) -> list[str]:
        """Return all the arguments, since LLVM's tools have no parser but LLVM's."""
        return list(compilation.args)

    def reading_standard_input(self, compilation: Compilation) -> Compilation:
        """Return a copy that reads its input from a pipe."""
        # llc would otherwise tell MIR from IR by the file's name.
        language = ("-x=mir",) if compilation.language == "mir" else ()
        return compilation.replace(args=(*compilation.args, *language), source=STANDARD_INPUT)

    def prepare_for_log(self, compilation: Compilation) -> Compilation:
        """Return a copy without the user's dump options, and with a note on those."""
        args, notes = without_dump_options(compilation.args)
        return compilation.replace(args=tuple(args)).with_notes(*notes)

    def _words_before_output(self, compilation: Compilation, stage: Stage) -> list[str]:
        """Return the command, without its `-o`, that writes the result of a stage."""
        words = [*compilation.words, compilation.source]
        if self.makes_ir:
            words.append("-S")
        elif stage is Stage.OBJECT_FILE:
            words.append("-filetype=obj")
        return words

    def log_process(
        self, compilation: Compilation, llvm_options: Sequence[str], stage: Stage, output: str
    ) -> Process:
        """Return the process with more options that writes the tool's result to `output`."""
        words = (*self._words_before_output(compilation, stage), *llvm_options, "-o", output)
        # It runs away from the user's tree, since some passes write files where they run.
        return Process(words, WORK, compilation.environment, compilation.text)

    def plain_process(self, compilation: Compilation, stage: Stage) -> Process:
        """Return the process that prints the tool's result."""
        words = (*self._words_before_output(compilation, stage), "-o", "-")
        return Process(words, compilation.folder, compilation.environment)


class Opt(LlvmTool):
    """opt, which runs passes on IR."""

    name = "opt"
    program_names = ("opt",)
    makes_assembly = False

    def _pipeline_of(self, args: Sequence[str]) -> str:
        """Return the pipeline that the last -passes or -O option names; "" if there is none."""
        pipeline = ""
        for word, following in itertools.pairwise([*args, ""]):
            option, equals, value = word.partition("=")
            if option in _PASSES_OPTIONS:
                pipeline = value if equals else following
            elif level := _LEVEL_OPTION.fullmatch(word):
                pipeline = f"default<O{level[1]}>"
        return pipeline

    def at_level(self, compilation: Compilation, level: str) -> Compilation:
        """Return a copy with default<level> in the place of its -passes or its -O."""
        return self._with_passes(compilation, f"default<{level}>")

    def with_pipeline(self, compilation: Compilation, pipeline: str) -> Compilation:
        """Return a compilation that runs a pipeline. opt can be given any."""
        if pipeline == compilation.pipeline:
            return compilation
        return self._with_passes(compilation, pipeline).replace(pipeline=pipeline)

    @staticmethod
    def _with_passes(compilation: Compilation, pipeline: str) -> Compilation:
        """Return a copy with a pipeline in the place of its -passes or its -O."""
        patterns = [_LEVEL_OPTION.pattern, *(f"{option}=.*" for option in _PASSES_OPTIONS)]
        kept = without_options(compilation.args, patterns, _PASSES_OPTIONS)
        return compilation.replace(args=(*kept, f"-passes={pipeline}"))


class Llc(LlvmTool):
    """llc, which generates code from IR or MIR."""

    name = "llc"
    program_names = ("llc",)
    makes_ir = False

    def at_level(self, compilation: Compilation, level: str) -> Compilation:
        """Return a copy with another -O in the place of its own."""
        kept = without_options(compilation.args, [_LEVEL_OPTION.pattern])
        # llc has no levels for size. clang generates code at O2 for those.
        option = "-O2" if level in ("Os", "Oz") else f"-{level}"
        return compilation.replace(args=(*kept, option))


def first_tool_in(pipe: Process) -> LlvmTool:
    """Return the toolchain of the first opt or llc in a pipe that has one."""
    name = tool_lines.tool_of(_tool_stages(pipe)[0][0])
    return Opt() if name == Opt.name else Llc()
