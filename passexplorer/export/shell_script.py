"""The shell lines that go from the user's file to a run's result, on standard output."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from passexplorer.export.crate_script import lines_for_real_build
from passexplorer.export.python_script import comments_on_changed_headers
from passexplorer.pipeline import command, tuning
from passexplorer.programs.program import Program
from passexplorer.runners.link_script import lines_through_link
from passexplorer.runners.linker import LinkerRunner
from passexplorer.runners.native import Execution
from passexplorer.store.schema import StartRow
from passexplorer.support import shell
from passexplorer.toolchains.compilation import FrontEndOutput
from passexplorer.toolchains.crate_compilation import CrateCompilation
from passexplorer.toolchains.installed import LLVM_MAJOR
from passexplorer.toolchains.llvm_tools import find_tool_of_our_llvm
from passexplorer.toolchains.toolchain import Stage


def _pipe(commands: list[str], text: str | None) -> str:
    """Join commands into a pipe. Any `text` is its input, and follows it as a here-document."""
    if text is None:
        return " |\n  ".join(commands)
    lines = set(text.splitlines())
    end_mark = "END"
    while end_mark in lines:
        end_mark += "_"
    body = text.removesuffix("\n")
    return " | ".join([f"cat <<'{end_mark}'", *commands]) + f"\n{body}\n{end_mark}"


def _compiler_command(
    front_end: FrontEndOutput,
    stage: Stage,
    host_options: Sequence[str] = (),
    args: Sequence[str] = (),
) -> tuple[str, str | None]:
    """Return the compiler's command, and its standard input if no file holds the source."""
    compiler = front_end.compiler
    compilation = compiler.with_arguments(front_end.compilation, args)
    text = None
    if not compilation.is_text_on_disk():
        compilation = compiler.reading_standard_input(compilation)
        text = compilation.text.decode("utf-8-sig", "replace")
    words = compiler.shell_words(compilation, stage, host_options)
    if compilation.environment:
        words = ["env", *(f"{name}={value}" for name, value in compilation.environment), *words]
    return f"(cd {shlex.quote(compilation.folder)} && {shell.quoted(words)})", text


def _lines_for_compiler(run: Execution, front_end: FrontEndOutput) -> Iterator[str]:
    """Yield the compiler's own command, after a comment on each setting that it cannot be given."""
    settings = run.settings
    compiler = front_end.compiler
    args = []
    inexpressible = []
    for name, value in tuning.switches_for(run.plan.tuning).items():
        if argument := compiler.knob_arguments.get((name, value)):
            args.append(argument)
        else:
            inexpressible.append(f"{name}={value}")
    if settings.skip:
        inexpressible.append(f"skip={sorted(settings.skip)}")
    if settings.codegen and settings.codegen.level is not None:
        inexpressible.append(f"the back end's level={settings.codegen.level}")
    for setting in inexpressible:
        yield f"# {compiler.name} has no way to say {setting}, so its code may differ."
    stage = Stage.last(assembly=bool(settings.codegen))
    host_options = compiler.host_options(run.plan)
    compilation = front_end.compilation
    if isinstance(compilation, CrateCompilation) and compilation.is_built_for_real:
        yield from lines_for_real_build(
            compilation, host_options, is_assembly=stage is Stage.ASSEMBLY
        )
        return
    if isinstance(run.runner, LinkerRunner) and front_end.compilation.link:
        if args:
            yield f"# lld has no way to say {' '.join(args)}, so its code may differ."
        args += [word for option in host_options for word in ("-Xclang", option)]
        yield from lines_through_link(
            front_end.compilation,
            settings.limits,
            is_assembly=stage is Stage.ASSEMBLY,
            args=args,
            linker_options=run.runner.linker_options(),
        )
        return
    line, text = _compiler_command(front_end, stage, host_options, args)
    yield _pipe([line], text)


def _file_holding_input(program: Program) -> Path | None:
    """Return the file that holds just what LLVM was given, or None if there is none."""
    path = program.origin.path
    if path is None or not path.is_file():
        return None
    is_same = path.read_bytes().splitlines() == program.llvm_input.splitlines()
    return path.absolute() if is_same else None


def _lines_for_opt_and_llc(run: Execution, initial_ir: Callable[[], str]) -> Iterator[str]:
    """Yield a pipe that ends in opt or llc, after a comment on each way in which it may differ."""
    plan = run.plan
    program = run.runner.input
    yield from command.missing_setting_comments(plan)
    runs_llc = plan.on_mir or plan.settings.codegen
    tools = []
    if not plan.on_mir and (plan.elements or not runs_llc):
        tools.append(command.opt_words(plan))
    if runs_llc:
        tools.append(command.llc_words(plan))
    if run.runner.host:
        yield "# The IR was edited, so this is opt's pipeline, whose code may differ."
    if run.runner.follows_link:
        yield "# It has this file alone, and does not go through the link."
    for words in tools:
        tool_path = find_tool_of_our_llvm(words[0])
        if not tool_path:
            yield f"# This needs LLVM {LLVM_MAJOR}'s {words[0]}, which was not found here."
        words[0] = tool_path or f"{words[0]}-{LLVM_MAJOR}"
    commands = []
    text = None
    if run.outcome.log[StartRow]["retargeted"][0]:
        text = initial_ir()
    elif program.front_end and not program.front_end.is_edited:
        line, text = _compiler_command(program.front_end, Stage.INITIAL_IR)
        commands.append(line)
    elif path := _file_holding_input(program):
        tools[0].append(str(path))
    else:
        text = program.ir
    yield _pipe([*commands, *map(shell.quoted, tools)], text)


def shell_script_for(run: Execution, initial_ir: Callable[[], str]) -> str:
    """Return a shell script that prints a run's assembly if it made any, and otherwise its IR.

    `initial_ir` returns the module that the first pass was given.
    """
    host = run.runner.host
    if host and not host.is_edited:
        lines = _lines_for_compiler(run, host)
    else:
        lines = _lines_for_opt_and_llc(run, initial_ir)
    return "\n".join([*comments_on_changed_headers(run.runner.input), *lines]) + "\n"
