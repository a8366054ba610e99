"""Looks for undefined behaviour in a Rust program's unsafe code that is the cause of its failure.

A finding is a cause only if the program works once the optimiser may assume nothing at its line,
and still fails when it is built in the same way without that edit.
"""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.diagnosing.casebook import Casebook, CheckResult, ProgramFault
from passexplorer.diagnosing.faults import FAULTS, Fault, title_of, with_name
from passexplorer.diagnosing.findings import standard_error_of
from passexplorer.diagnosing.narrowing import NarrowedFailure
from passexplorer.diagnosing.program_faults import place_in_words, write_down_other_finding
from passexplorer.diagnosing.searching import needed_among
from passexplorer.diagnosing.steps import Culprit
from passexplorer.diagnosing.trials import TrialBuilds, Variant
from passexplorer.ir.front_end_module import FrontEndModule
from passexplorer.ir.locations import Location
from passexplorer.support.markup import counted, list_briefly
from passexplorer.toolchains import rust_checks
from passexplorer.toolchains.rust_checks import AssumptionEdit, RustCheck
from passexplorer.toolchains.sanitizers import FaultKind, Finding

_DESCRIPTIONS = {
    AssumptionEdit.ASSUME_NOTHING: "the optimiser assuming nothing about that one line",
    AssumptionEdit.KEEP_ALIVE: "{name} kept alive to the end of its function",
    AssumptionEdit.MAY_ALIAS: "that one function's parameters allowed to point to the same memory",
}
_BROKEN_PRECONDITION = Fault(
    "An unsafe function's precondition is broken",
    "The caller of an unsafe function must meet what its documentation asks under Safety.",
    "The optimiser assumed that it does.",
)
_ALIASED_REFERENCE = Fault(
    "A reference is not the only way to its memory",
    "While a `&mut` or a Box is in use, nothing else may read or write what it points to.",
    "The optimiser assumed that no other pointer touches that memory during the call.",
)


class PlacedEdit(NamedTuple):
    """An edit that may take away the assumption which one finding breaks."""

    finding: Finding
    edit: AssumptionEdit
    place: Location


def _in_users_code(finding: Finding) -> Finding:
    """Return a finding that starts at the user's own call, and not in the standard library."""
    stack = [place for place in finding.stack if not rust_checks.is_of_standard_library(place)]
    return dataclasses.replace(finding, stack=tuple(stack))


def _edit_for(finding: Finding) -> PlacedEdit | None:
    """Return the edit for a finding, or None if its place is not known."""
    if finding.kind is FaultKind.USE_AFTER_SCOPE and finding.memory and finding.memory.stack:
        return PlacedEdit(finding, AssumptionEdit.KEEP_ALIVE, finding.memory.stack[0])
    if finding.location:
        return PlacedEdit(finding, AssumptionEdit.ASSUME_NOTHING, finding.location)
    return None


class RustFaultSearch:
    """Tries rustc's checks, AddressSanitizer and aliasing on a narrowed failure."""

    def __init__(
        self,
        trials: TrialBuilds,
        failure: NarrowedFailure,
        culprits: Sequence[Culprit],
        casebook: Casebook,
    ) -> None:
        self._trials = trials
        self._failure = failure
        self._culprits = culprits
        self._casebook = casebook

    def _works_with(self, edits: Sequence[PlacedEdit]) -> bool | None:
        """Whether the program works with some edits; None if it cannot be built so."""
        args = rust_checks.edit_arguments([(placed.edit, placed.place) for placed in edits])
        # A generic function is compiled in the crate that uses it, so any may have the line.
        return self._trials.passes(self._failure.variant.with_args(self._trials.units, args))

    @functools.cached_property
    def _can_try_edits(self) -> bool:
        """Whether the failure is still there in a build that could have edits, and has none."""
        has_passed = self._works_with([])
        if has_passed is None:
            reason = f"{self._trials.options.version} cannot load our plugin"
        elif has_passed:
            reason = "The failure goes away when line tables are added"
        else:
            return True
        self._casebook.notes.append(f"{reason}, so no report could be tried as the cause.")
        return False

    def _cure_among(self, edits: Sequence[PlacedEdit]) -> list[PlacedEdit]:
        """Return the fewest of some edits that make the program work, or none."""
        if not (edits and self._can_try_edits and self._works_with(edits)):
            return []
        return needed_among(edits, lambda chosen: bool(self._works_with(chosen)))

    def _write_down_missing(self, tool: str, reason: str) -> None:
        self._casebook.checks.append(CheckResult(tool, f"not run: {reason}."))
        self._casebook.missing_tools.append(tool)

    def _findings_of(self, tool: RustCheck) -> list[Finding]:
        """Build and run the program with one tool, and write down what came of that."""
        trials = self._trials
        program = trials.program(Variant().with_args(trials.units, tool.arguments))
        if program is None:
            self._write_down_missing(tool.name, "the program does not build with it")
            return []
        errors = standard_error_of(trials, program, tool.variables())
        if errors is None:
            self._write_down_missing(tool.name, "the test did not start the program")
            return []
        reported = tool.findings_in(errors.text, Path(trials.shop.build.root))
        findings = list(dict.fromkeys(map(_in_users_code, reported)))
        if errors.has_crashed and not findings:
            self._write_down_missing(tool.name, "the program crashed under it, without a report")
            return []
        result = counted(len(findings), "report") if findings else "no report"
        self._casebook.checks.append(
            CheckResult(tool.name, " ".join([f"{result}.", *errors.caveats]))
        )
        self._casebook.has_run_sanitizers = True
        return findings

    def reported_fault(self) -> ProgramFault | None:
        """Return a finding of rustc's checks, or of AddressSanitizer, that causes the failure."""
        findings: list[Finding] = []
        cure: list[PlacedEdit] = []
        for tool in rust_checks.CHECKS:
            if cure:
                self._casebook.checks.append(CheckResult(tool.name, "not needed."))
            elif new_findings := self._findings_of(tool):
                findings += new_findings
                cure = self._cure_among(list(filter(None, map(_edit_for, findings))))
        self._list_others(findings, cure)
        if not cure:
            self._write_down_missing("MemorySanitizer", rust_checks.WHY_NO_MEMORY_SANITIZER)
            return None
        finding = cure[0].finding
        if finding.kind is FaultKind.OTHER and finding.sanitizer == rust_checks.PRECONDITION_CHECKS:
            return self._fault_of(cure, _BROKEN_PRECONDITION.title, _BROKEN_PRECONDITION)
        return self._fault_of(cure, title_of(finding), FAULTS[finding.kind])

    def _list_others(self, findings: Sequence[Finding], cure: Sequence[PlacedEdit]) -> None:
        """Write down each finding that is not the cause, and how that is known."""
        causes = [placed.finding for placed in cure]
        for finding in findings:
            if finding in causes:
                continue
            if cure:
                comment = "The program works with this left as it is."
            elif finding.location and self._can_try_edits:
                comment = (
                    "The program still fails when the optimiser assumes nothing about its line."
                )
            else:
                comment = "Whether it bears on the failure could not be tried."
            if finding.sanitizer == rust_checks.PRECONDITION_CHECKS:
                comment += " The program stops at this check, so any later one was not reached."
            write_down_other_finding(finding, comment, self._casebook)

    def _functions_with_noalias(self) -> list[Location]:
        """Return where each of the user's functions begins that has a `noalias` parameter."""
        places = {}
        for culprit in self._culprits:
            if culprit.trace is None:
                continue
            module = FrontEndModule(culprit.trace.program.ir)
            for line in module.lines:
                is_candidate = line.startswith("define ") and " noalias " in line.partition("(")[2]
                if is_candidate and (frame := module.locations.of_function(line)):
                    place = Location(frame.file.path, frame.line, 0, frame.function, None)
                    if not rust_checks.is_of_standard_library(place):
                        places[place.file, place.line] = place
        return list(places.values())

    def unreported_fault(self) -> ProgramFault | None:
        """Return a function whose references alias, if that causes the failure."""
        flag = " ".join(rust_checks.WITHOUT_NOALIAS)
        variant = self._failure.variant.with_args(self._trials.units, rust_checks.WITHOUT_NOALIAS)
        has_passed = self._trials.passes(variant)
        self._casebook.add_flag(flag, has_passed)
        if not has_passed:
            return None
        edits = [
            PlacedEdit(
                Finding("", FaultKind.ALIASING, "", (place,)), AssumptionEdit.MAY_ALIAS, place
            )
            for place in self._functions_with_noalias()
        ]
        cure = self._cure_among(edits)
        if not cure:
            return None
        return self._fault_of(cure, _ALIASED_REFERENCE.title, _ALIASED_REFERENCE)._replace(
            flag=flag
        )

    def _fault_of(self, cure: Sequence[PlacedEdit], title: str, fault: Fault) -> ProgramFault:
        """Describe the fault that some edits have cured, and write down how that was seen."""
        finding = cure[0].finding
        edits = [with_name(_DESCRIPTIONS[placed.edit], placed.finding) for placed in cure]
        self._casebook.evidence.append(
            f"With {list_briefly(edits)}, and nothing else changed, the optimised program works."
        )
        for other in cure[1:]:
            place = place_in_words(other.finding.location)
            self._casebook.notes.append(f"The failure needs a fault at {place} too.")
        return ProgramFault(
            summary=f"{title}, at {place_in_words(finding.location)}.",
            location=finding.location,
            report=f"From {finding.sanitizer}: {finding.message}." if finding.sanitizer else "",
            rule=fault.rule,
            assumption=fault.assumption,
            flag=None,
        )
