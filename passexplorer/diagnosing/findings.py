"""Runs the unoptimised program under each sanitizer, and collects what they report."""

import contextlib
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from passexplorer.building.workshop import Workshop
from passexplorer.diagnosing.trials import TrialBuilds
from passexplorer.errors import RunError
from passexplorer.toolchains.build import BuildError
from passexplorer.toolchains.diagnosis_options import ClangOptions, options_for
from passexplorer.toolchains.sanitizers import Finding, Sanitizer, findings_in, options_of

# A sanitizer's build may take this many times as long as any other is allowed.
_SLOWDOWN = 5
_MOST_BYTES_OF_LOG = 16 * 2**20
_FATAL_ERROR = re.compile(
    r"FATAL: \w+Sanitizer.*|\w+Sanitizer:? CHECK failed.*|ASan cannot proceed.*"
)


class SanitizerRun(NamedTuple):
    """What came of one sanitizer."""

    # Each distinct report, in order.
    findings: list[Finding]
    # Why it did not run; "" if it did.
    why_not: str = ""
    # What else the user should know, such as that another compiler built the program for it.
    caveats: tuple[str, ...] = ()


def _first_error(printed: str) -> str:
    """Return the line of a tool's output that best says why it failed."""
    lines = [line.strip() for line in printed.splitlines() if line.strip()]
    errors = [line for line in lines if "error" in line.lower() or "undefined ref" in line]
    return (errors or lines or ["nothing was printed"])[0][:300]


class PrintedErrors(NamedTuple):
    """What a program wrote to its standard error, in all the runs that a test made of it."""

    text: str
    # Whether a signal ended any run.
    has_crashed: bool
    # Why the text may not be that of whole runs.
    caveats: tuple[str, ...]


def standard_error_of(
    trials: TrialBuilds, program: Path, variables: Mapping[str, str]
) -> PrintedErrors | None:
    """Test a program with some variables set, and return its errors; None if it was not started.

    The test is given a script in the program's place, so this works through any test.
    """
    logs = trials.shop.new_folder()
    script = trials.shop.new_folder() / program.name
    folder = shlex.quote(str(logs))
    lines = [
        "#!/bin/sh",
        *(f"export {name}={shlex.quote(text)}" for name, text in variables.items()),
    ]
    lines += [
        f'{shlex.quote(str(program))} "$@" 2> {folder}/log.$$',
        "status=$?",
        f'if [ "$status" -gt 128 ] && [ "$status" -le 143 ]; then : > {folder}/crashed; fi',
        'exit "$status"',
    ]
    script.write_text("\n".join([*lines, ""]))
    script.chmod(0o700)
    seconds = min(trials.seconds * _SLOWDOWN, trials.shop.limits.seconds)
    has_ended = trials.judge.run(script, program, seconds, logs)
    caveats = [] if has_ended else [f"The program was stopped after {seconds:.2g} s."]
    texts = []
    for log in sorted(logs.glob("log.*")):
        with log.open(errors="replace") as file:
            texts.append(file.read(_MOST_BYTES_OF_LOG))
            if file.read(1):
                caveats.append(f"Only its first {_MOST_BYTES_OF_LOG >> 20} MB were read.")
    if not texts:
        return None
    has_crashed = has_ended and (logs / "crashed").exists()
    return PrintedErrors("\n".join(texts), has_crashed, tuple(dict.fromkeys(caveats)))


class SanitizerRuns:
    """Builds and runs the program with sanitizers. Its scratch folders last as long as `stack`."""

    def __init__(
        self, trials: TrialBuilds, options: ClangOptions, stack: contextlib.ExitStack
    ) -> None:
        self._trials = trials
        self._options = options
        self._stack = stack
        self._other_shop: Workshop | None = None
        self.build_count = 0

    def _shop_of_other_compiler(self) -> Workshop | None:
        """Return a Workshop in which our own clang builds the same sources, or None."""
        if self._other_shop is None and (compiler := self._options.other_compiler()):
            shop = self._trials.shop
            build = shop.build.replace(compiler=compiler)
            self._other_shop = self._stack.enter_context(Workshop(build, shop.limits))
        return self._other_shop

    def _built_with(self, sanitizer: Sanitizer, shop: Workshop) -> Path:
        """Build the whole program with a sanitizer."""
        self.build_count += 1
        return shop.program(self._options.sanitizer_arguments(sanitizer))

    def run(self, sanitizer: Sanitizer) -> SanitizerRun:
        """Run one sanitizer. If the user's clang lacks it, passexplorer's own clang stands in."""
        try:
            return self._run(sanitizer, self._built_with(sanitizer, self._trials.shop))
        except RunError as problem:
            return SanitizerRun([], f"the program could not be built with it: {problem}")
        except BuildError as failure:
            printed = failure.printed
        missing = self._options.why_sanitizer_is_missing(printed)
        if not missing:
            return SanitizerRun([], f"the program does not build with it: {_first_error(printed)}")
        shop = self._shop_of_other_compiler()
        if shop is None:
            return SanitizerRun([], missing)
        other_version = options_for(shop.build.linked_units, shop.limits).version
        try:
            program = self._built_with(sanitizer, shop)
        except (BuildError, RunError):
            return SanitizerRun([], f"{missing}, and {other_version} cannot build with it either")
        run = self._run(sanitizer, program)
        caveat = f"It ran in a build by {other_version}, since {missing}."
        return run._replace(caveats=(caveat, *run.caveats))

    def _run(self, sanitizer: Sanitizer, program: Path) -> SanitizerRun:
        """Run a program that has a sanitizer, as the test runs any other, and read its reports."""
        options = options_of(sanitizer, self._options.symbolizer())
        errors = standard_error_of(self._trials, program, {sanitizer.variable: options})
        if errors is None:
            return SanitizerRun([], "the test did not start the program")
        findings = list(dict.fromkeys(findings_in(sanitizer, errors.text)))
        if not findings and (fatal := _FATAL_ERROR.search(errors.text)):
            return SanitizerRun([], f"it stopped with: {fatal[0]}")
        if not findings and errors.has_crashed:
            return SanitizerRun([], "the program crashed under it, without a report")
        caveats = list(errors.caveats)
        if findings and not any(finding.location for finding in findings):
            caveats.append("Its reports have no source lines, for which it needs llvm-symbolizer.")
        return SanitizerRun(findings, caveats=tuple(caveats))
