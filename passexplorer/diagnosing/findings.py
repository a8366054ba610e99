"""Runs the unoptimised program under each sanitizer, and collects what they report."""

import contextlib
import shlex
from pathlib import Path
from typing import NamedTuple

from passexplorer.building.workshop import Workshop
from passexplorer.diagnosing.trials import Trials
from passexplorer.errors import RunError
from passexplorer.toolchains.build import BuildError
from passexplorer.toolchains.diagnosis_options import ClangOptions, options_for
from passexplorer.toolchains.sanitizers import Finding, Sanitizer, findings_in, options_of

# A sanitizer's build may take this many times as long as any other is allowed.
_SLOWDOWN = 5
_MOST_BYTES_OF_LOG = 16 * 2**20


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


class SanitizerRuns:
    """Builds and runs the program with sanitizers. Its scratch folders last as long as `stack`."""

    def __init__(self, trials: Trials, options: ClangOptions, stack: contextlib.ExitStack) -> None:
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
        """Run a program that has a sanitizer, as the test runs any other, and read its logs."""
        trials = self._trials
        logs = trials.shop.new_folder()
        options = options_of(sanitizer, str(logs / "log"), self._options.symbolizer())
        # A script sets the options, so that they reach the program through any test.
        script = program.with_name("sanitized") / program.name
        script.parent.mkdir()
        redirection = (
            f" 2> {shlex.quote(str(logs / 'log'))}.$$" if sanitizer.ignores_log_path else ""
        )
        script.write_text(
            f"#!/bin/sh\nexport {sanitizer.variable}={shlex.quote(options)}\n"
            f": > {shlex.quote(str(logs / 'started'))}\n"
            f'exec {shlex.quote(str(program))} "$@"{redirection}\n'
        )
        script.chmod(0o700)
        seconds = min(trials.seconds * _SLOWDOWN, trials.shop.limits.seconds)
        has_ended = trials.judge.run(script, program, seconds, logs)
        if not (logs / "started").exists():
            return SanitizerRun([], "the test did not start the program")
        findings: dict[Finding, None] = {}
        caveats = [] if has_ended else [f"The program was stopped after {seconds:.2g} s."]
        text = ""
        for log in sorted(logs.glob("log.*")):
            with log.open(errors="replace") as file:
                text = file.read(_MOST_BYTES_OF_LOG)
                if file.read(1):
                    caveats.append(
                        f"Only the first {_MOST_BYTES_OF_LOG >> 20} MB of its log were read."
                    )
            findings |= dict.fromkeys(findings_in(sanitizer, text))
        if not findings and ("FATAL" in text or "CHECK failed" in text):
            return SanitizerRun([], f"it failed to start: {_first_error(text)}")
        if findings and not any(finding.location for finding in findings):
            caveats.append("Its reports have no source lines, for which it needs llvm-symbolizer.")
        return SanitizerRun(list(findings), caveats=tuple(caveats))
