"""Times one command on the programs of several projects, as their own builds make them."""

import contextlib
import os
import random
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from passexplorer.benchmarking import this_machine
from passexplorer.benchmarking.agreement import Behaviour, Observation
from passexplorer.benchmarking.rounds import Sample, Variants, Workload
from passexplorer.building.program_commands import (
    PROGRAM,
    LineOrWords,
    checked_command,
    words_to_run,
)
from passexplorer.building.program_runs import ProgramRun, run_program
from passexplorer.building.workshop import Workshop
from passexplorer.engine.limits import Limits, checked_limits
from passexplorer.errors import Error, InputError, RunError
from passexplorer.ir import modules
from passexplorer.ir.module_text import ModuleText
from passexplorer.programs.loading import program_of_command
from passexplorer.tasks.progress import progress
from passexplorer.toolchains.build import Build, Unit

_NEEDS_A_SHELL = re.compile(r"[|&;<>()$`*?~\n]|^\s*\w+=")
# A unit is for this machine's usual CPU, unless its command or its source has one of these.
_OPTION_FOR_A_CPU = re.compile(r"-m(?!llvm).+|--?target.*")
_ATTRIBUTE_FOR_A_CPU = re.compile(r"\b_*target(_feature)?_*\s*\(")
_ASKS_THE_CPU = re.compile(r"cpuid|cpu_supports|cpu_is|target_clones|feature_detected|getauxval")
# A program gives up the CPU this often just by ending.
_WAITS_OF_ANY_PROGRAM = 1
# A first run that is shorter than this only brings its files into memory, and is not counted.
_WARMING_SECONDS = 1
_TAIL_BYTES = 600


class _BuiltProgram(NamedTuple):
    """A variant's program, and the Workshop in whose folder it is."""

    shop: Workshop
    path: Path


def _command_to_time(given: object, args: Sequence[object]) -> LineOrWords:
    """Return the user's command, as words unless it needs a shell, whose time would count too."""
    if args:
        raise InputError(
            "Projects are timed on one command, with its arguments in it, as in "
            f'"{PROGRAM} input.txt".'
        )
    if given is None:
        return [PROGRAM]
    if isinstance(given, list | tuple):
        # An argument may be given as a number.
        given = [str(word) for word in given]
    command = checked_command(given, "The command")
    if not isinstance(command, str):
        return command
    try:
        words = shlex.split(command)
    except ValueError as problem:
        raise InputError(f"The command cannot be split into words: {problem}.") from None
    return command if _NEEDS_A_SHELL.search(command) else words


def _source_of(path: str) -> str:
    """Return a source's text. If it cannot be read, the compiler will say so."""
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


def _options_for_a_cpu(build: Build, unit: Unit, limits: Limits) -> tuple[str, ...]:
    """Return the words of a unit's command that may choose its CPU."""
    if build.tool:
        # The tool's commands are known only once it has run. It gives all its units the same CPU,
        # so one placeholder stands for the options of each.
        return ("the tool's",) if unit.is_own else ()
    return tuple(filter(_OPTION_FOR_A_CPU.fullmatch, unit.process(os.devnull, limits).words))


def _require_runnable(build: Build, limits: Limits) -> None:
    """Raise `InputError` if a build has code that this CPU cannot run, and never asks the CPU."""
    sources = [_source_of(unit.source) for unit in build.linked_units]
    asks_the_cpu = any(map(_ASKS_THE_CPU.search, sources))
    # Units that share their options share their CPU, so one stands for the rest.
    checked_options = set()
    for unit, source in zip(build.linked_units, sources, strict=True):
        options = _options_for_a_cpu(build, unit, limits)
        has_new_options = bool(options) and options not in checked_options
        if not has_new_options and not _ATTRIBUTE_FOR_A_CPU.search(source):
            continue
        module = ModuleText(program_of_command(unit.compilation(limits), limits, "").printed_ir)
        this_machine.require_architecture(modules.triple_of(module.text))
        if not asks_the_cpu and not this_machine.asks_the_cpu(module):
            this_machine.require_features(module, module.functions, where=f" in {unit.name}")
        if module.functions:
            checked_options.add(options)


def _behaviour_of(run: ProgramRun) -> Behaviour:
    """Return what a run did, for comparing it with another variant's."""
    observations: dict[str, Observation] = {
        "the exit status": run.status,
        "the output": run.output,
        "the standard error": run.errors,
        "the list of files written": "\n".join(sorted(run.written_files)).encode(),
    }
    if b" bytes are not shown]\n" in run.output:
        observations["the digest of the output"] = run.output_digest
    for path, digest in zip(run.written_files, run.written_digests, strict=True):
        observations[f"the digest of {path}"] = digest[:16]
    return Behaviour(observations)


def _with_errors(sentence: str, run: ProgramRun) -> str:
    """Return a sentence, followed by the end of what a run wrote to standard error."""
    tail = run.errors[-_TAIL_BYTES:].decode(errors="replace").strip()
    return f"{sentence}:\n{tail}" if tail else f"{sentence}."


def _failure_of(run: ProgramRun) -> RunError:
    """Return the error for a run that did not exit by itself."""
    message = _with_errors(f"The program {run.ending}", run)
    if run.signal == "SIGILL":
        message += " It may have instructions that this CPU lacks."
    elif run.timed_out:
        message += " If it takes that long, pass limits=px.Limits(seconds=...)."
    elif run.signal:
        message += " project.diagnose() looks for the cause."
    return RunError(message)


class CommandWorkload(Workload):
    """A command, and the program of each variant."""

    # Whether a build lets floats round otherwise shows only in its IR.
    allows_rounding = True

    def __init__(
        self,
        command: LineOrWords,
        programs: Mapping[str, _BuiltProgram],
        variants: Variants,
        limits: Limits,
    ) -> None:
        self._command, self._programs = command, programs
        self._variants, self._limits = variants, limits
        self._baseline = programs[variants.names[0]]
        line = command if isinstance(command, str) else " ".join(command)
        self.title = line.replace(PROGRAM, self._baseline.path.name)

    def _run(self, name: str) -> ProgramRun:
        """Run a new copy of a variant's program, since a file keeps its place in memory."""
        shop, original = self._programs[name]
        path = Path(shutil.copy(original, shop.new_folder()))
        words = words_to_run(self._command, path)
        try:
            # All the variants read the same input.
            return run_program(words, self._baseline.shop.build.folder, limits=self._limits)
        finally:
            path.unlink()

    def run_round(
        self, number: int, names: list[str], *, wants_behaviour: bool
    ) -> dict[str, Sample | Error]:
        """Run each variant's program once."""
        runs: dict[str, ProgramRun] = {}
        for name in random.Random().sample(names, len(names)):
            runs[name] = self._run(name)
            if number == 0 and runs[name].seconds < _WARMING_SECONDS:
                runs[name] = self._run(name)
        if number == 0 and runs[names[0]].status:
            ending = f"With {names[0]}, the command {runs[names[0]].ending}"
            self._variants.notes.append(_with_errors(ending, runs[names[0]]))
        # CPU time leaves out what other programs took. It is the whole time only of one that
        # neither waits nor uses several cores.
        uses_cpu_time = all(
            run.waits <= _WAITS_OF_ANY_PROGRAM and 0 < run.cpu_seconds <= run.seconds
            for run in runs.values()
        )
        samples: dict[str, Sample | Error] = {}
        for name, run in runs.items():
            if run.status is None:
                samples[name] = _failure_of(run)
            else:
                seconds = run.cpu_seconds if uses_cpu_time else run.seconds
                samples[name] = Sample(seconds, _behaviour_of(run) if wants_behaviour else None)
        return samples


@contextlib.contextmanager
def command_workload(
    projects: Mapping[str, Any],
    variants: Variants,
    command: object,
    args: Sequence[object],
    limits: Limits | None,
    *,
    check: bool,
) -> Iterator[CommandWorkload]:
    """Build each project's program, which lasts until the block ends.

    With `check`, a program that this CPU may be unable to run is refused.
    """
    checked = _command_to_time(command, args)
    run_limits = checked_limits(limits, projects[variants.names[0]].limits)
    programs = {}
    with contextlib.ExitStack() as stack:
        with progress("Building", "program") as report:
            for name, project in projects.items():
                try:
                    if check:
                        _require_runnable(project.build, project.limits)
                    shop = stack.enter_context(Workshop(project.build, project.limits))
                    programs[name] = _BuiltProgram(shop, shop.program())
                except Error as problem:
                    variants.leave_out(name, problem)
                report(len(programs))
        yield CommandWorkload(checked, programs, variants, run_limits)
