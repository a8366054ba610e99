"""The shell lines that go from the user's file to a run's result, on standard output."""

import functools
import itertools
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import DEFAULT_LIMITS
from passexplorer.export.python_script import comments_on_changed_headers
from passexplorer.pipeline import command, tuning
from passexplorer.programs.program import Program
from passexplorer.runners.hosted import HostedRunner
from passexplorer.runners.native import Execution
from passexplorer.store.schema import StartRow
from passexplorer.support import shell
from passexplorer.toolchains.commands import LLVM_MAJOR, Build, find_program
from passexplorer.toolchains.front_end import compiler_of

# What clang has for the knobs that are set directly.
_CLANG_KNOBS = {
    ("loop_vectorization", True): "-fvectorize",
    ("loop_vectorization", False): "-fno-vectorize",
    ("slp_vectorization", True): "-fslp-vectorize",
    ("slp_vectorization", False): "-fno-slp-vectorize",
    ("loop_interchange", True): "-floop-interchange",
    ("loop_interchange", False): "-fno-loop-interchange",
    ("merge_functions", True): "-Xclang=-fmerge-functions",
}


@functools.cache
def _tool(name: str) -> str | None:
    """The path of opt or llc, of our own LLVM's version."""
    for found in filter(None, (find_program([each]) for each in (f"{name}-{LLVM_MAJOR}", name))):
        printed = compilers.run(Process((found, "--version")), DEFAULT_LIMITS).stdout
        if f"version {LLVM_MAJOR}.".encode() in printed:
            return found
    return None


def _piped(stages: list[str], text: str | None) -> str:
    """A pipe, with any text for its start below it."""
    if text is None:
        return " |\n  ".join(stages)
    lines = set(text.splitlines())
    end = next(word for n in itertools.count() if (word := "END" + "_" * n) not in lines)
    body = text.removesuffix("\n")
    return " | ".join([f"cat <<'{end}'", *stages]) + f"\n{body}\n{end}"


def _compiling(build: Build, output: str, options: list[str], *more: str) -> tuple[str, str | None]:
    """The compiler's stage, and its standard input if the source is in no file."""
    own = build.command.replace(args=(*build.command.args, *more))
    is_on_disk = own.is_on_disk(build.text)
    own = own if is_on_disk else own.reading_standard_input()
    variables = [f"{name}={value}" for name, value in own.environment]
    words = compiler_of(own).shell_words(own, output, options)
    line = shell.quoted([*["env"] * bool(variables), *variables, *words])
    text = None if is_on_disk else build.text.decode("utf-8-sig", "replace")
    return f"(cd {shlex.quote(own.folder)} && {line})", text


def _hosted(run: Execution, build: Build) -> Iterator[str]:
    settings, compiler = run.settings, build.command.compiler
    knobs = tuning.switches_for(run.plan.tuning).items()
    said = {
        knob: _CLANG_KNOBS[knob] for knob in knobs if knob in _CLANG_KNOBS and compiler == "clang"
    }
    unsaid = [f"{name}={value}" for name, value in knobs if (name, value) not in said]
    unsaid += [f"skip={sorted(settings.skip)}"] * bool(settings.skip)
    if settings.codegen and settings.codegen.level is not None:
        unsaid.append(f"the back end's level={settings.codegen.level}")
    yield from (
        f"# {compiler} has no way to say {each}, so its code may differ." for each in unsaid
    )
    output = "assembly" if settings.codegen else "optimised"
    assert isinstance(run.runner, HostedRunner)
    stage, text = _compiling(build, output, run.runner.host_options(), *said.values())
    yield _piped([stage], text)


def _file_of(program: Program) -> Path | None:
    """The file that holds just what LLVM was given, if one does."""
    path = program.origin.path
    if path is None or not path.is_file():
        return None
    same = path.read_bytes().splitlines() == program.llvm_input.splitlines()
    return path.absolute() if same else None


def _by_tools(run: Execution, initial: Callable[[], str]) -> Iterator[str]:
    plan, program, build = run.plan, run.runner.input, run.runner.build
    yield from command.shortfalls(plan)
    is_retargeted = run.outcome.log[StartRow]["retargeted"][0]
    commands = [command.llc_words(plan)] * bool(plan.on_mir or plan.settings.codegen)
    if not plan.on_mir and (plan.elements or not commands):
        commands.insert(0, command.opt_words(plan))
    if run.runner.host:
        yield "# The IR was edited, so this is opt's pipeline, whose code may differ."
    for words in commands:
        if not (found := _tool(words[0])):
            yield f"# This needs LLVM {LLVM_MAJOR}'s {words[0]}, which was not found here."
        words[0] = found or f"{words[0]}-{LLVM_MAJOR}"
    stages, text = [], None
    if is_retargeted:
        text = initial()
    elif build and not build.is_edited:
        stage, text = _compiling(build, "initial", [])
        stages.append(stage)
    elif path := _file_of(program):
        commands[0].append(str(path))
    else:
        text = program.ir
    yield _piped([*stages, *map(shell.quoted, commands)], text)


def shell_script_for(run: Execution, initial: Callable[[], str]) -> str:
    """It prints the assembly if the run made any, and else the IR. `initial` gives the input."""
    host = run.runner.host
    lines = _hosted(run, host) if host and not host.is_edited else _by_tools(run, initial)
    return "\n".join([*comments_on_changed_headers(run.runner.input), *lines]) + "\n"
