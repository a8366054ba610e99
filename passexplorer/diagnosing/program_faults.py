"""Looks for undefined behaviour in a C or C++ program that is the cause of its failure."""

import contextlib
from collections.abc import Sequence
from pathlib import PurePath

from passexplorer.diagnosing.casebook import Casebook, CheckResult, OtherFinding, ProgramFault
from passexplorer.diagnosing.causes import CauseSearch, PlacedRemedy
from passexplorer.diagnosing.faults import FAULTS, title_of, with_name
from passexplorer.diagnosing.findings import SanitizerRuns
from passexplorer.diagnosing.narrowing import NarrowedFailure
from passexplorer.diagnosing.steps import Culprit
from passexplorer.diagnosing.trials import TrialBuilds, Variant
from passexplorer.ir.locations import Location
from passexplorer.support.markup import counted, list_briefly
from passexplorer.toolchains.diagnosis_options import AssumptionFlag, ClangOptions
from passexplorer.toolchains.sanitizers import SANITIZERS, FaultKind, Finding, Sanitizer

# The edit for fast-math includes that for rounding, so it comes after it.
_KINDS_THAT_NEED_A_HINT = (FaultKind.ENDLESS_LOOP, FaultKind.ROUNDING, FaultKind.FAST_MATH)


def place_in_words(location: Location | None) -> str:
    """Return a place as in "main.c:7:3, in pick"."""
    if location is None:
        return "a place that is not known"
    column = f":{location.column}" if location.column else ""
    function = f", in {location.function}" if location.function else ""
    return f"{PurePath(location.file).name}:{location.line}{column}{function}"


def _summary_of(finding: Finding) -> str:
    """Return a sentence that says what is wrong and where, and where its memory is from."""
    summary = f"{title_of(finding)}, at {place_in_words(finding.location)}."
    memory = finding.memory
    if not (memory and memory.stack and memory.stack[0].line):
        return summary
    verb = "declared" if memory.storage == "stack" else "allocated"
    if finding.kind is FaultKind.USE_AFTER_FREE:
        verb = "freed"
    return f"{summary} It is {verb} at {place_in_words(memory.stack[0])}."


def run_sanitizer(runs: SanitizerRuns, sanitizer: Sanitizer, casebook: Casebook) -> list[Finding]:
    """Run one sanitizer, write down what came of that, and return its findings."""
    run = runs.run(sanitizer)
    result = counted(len(run.findings), "report") if run.findings else "no report"
    if run.why_not:
        result = f"not run: {run.why_not}"
        casebook.missing_tools.append(sanitizer.name)
    else:
        casebook.has_run_sanitizers = True
    casebook.checks.append(CheckResult(sanitizer.name, " ".join([f"{result}.", *run.caveats])))
    casebook.other_build_count = runs.build_count
    return run.findings


def _false_alarms_of(finding: Finding) -> str:
    """Return why a finding may be false, or "" if its sanitizer's reports are not known to be."""
    return "".join(tool.false_alarms for tool in SANITIZERS if tool.name == finding.sanitizer)


def write_down_other_finding(finding: Finding, comment: str, casebook: Casebook) -> None:
    """Write down a finding that is not named as the cause."""
    if reason := _false_alarms_of(finding):
        comment += f" It may be a false alarm: {reason}."
    casebook.other_findings.append(
        OtherFinding(finding.sanitizer, finding.location, finding.message, comment)
    )


class ClangFaultSearch:
    """Tries clang's flags and sanitizers on a failure that has been narrowed down."""

    def __init__(
        self,
        trials: TrialBuilds,
        failure: NarrowedFailure,
        culprits: Sequence[Culprit],
        casebook: Casebook,
    ) -> None:
        assert isinstance(trials.options, ClangOptions)
        self._trials = trials
        self._options = trials.options
        self._failure = failure
        self._culprits = culprits
        self._casebook = casebook
        self._causes = CauseSearch(trials, self._options, failure, culprits)
        self._hiding_flags: list[AssumptionFlag] = []

    def _try_flags(self) -> None:
        """Build the files that must be optimised with each flag that takes an assumption away."""
        limits = self._trials.shop.limits
        args = [arg for unit in self._failure.units for arg in unit.compilation(limits).args]
        for flag in self._options.assumption_flags(args):
            variant = self._failure.variant.with_args(self._failure.units, flag.arguments)
            has_passed = self._trials.passes(variant)
            self._casebook.add_flag(flag.text, has_passed)
            if has_passed:
                self._hiding_flags.append(flag)

    def _hinted_kinds(self) -> set[FaultKind]:
        """Return the kinds of fault that the flags which hide the failure are for."""
        return {kind for flag in self._hiding_flags for kind in flag.kinds}

    def reported_fault(self) -> ProgramFault | None:
        """Run the sanitizers until one reports a fault that causes the failure, and return it."""
        self._try_flags()
        hinted_kinds = self._hinted_kinds()
        findings: list[Finding] = []
        cure: list[PlacedRemedy] = []
        with contextlib.ExitStack() as stack:
            runs = SanitizerRuns(self._trials, self._options, stack)
            for sanitizer in sorted(SANITIZERS, key=lambda tool: not tool.kinds & hinted_kinds):
                if cure:
                    self._casebook.checks.append(CheckResult(sanitizer.name, "not needed."))
                    continue
                new_findings = run_sanitizer(runs, sanitizer, self._casebook)
                findings += new_findings
                cure = self._causes.cure_among(new_findings)
        if not cure:
            cure = self._causes.cure_among(findings, blunt=True)
        self._list_others(findings, cure)
        return self._fault_of(cure) if cure else None

    def unreported_fault(self) -> ProgramFault | None:
        """Return a fault of a kind that no sanitizer looks for, if one causes the failure."""
        kinds = [kind for kind in _KINDS_THAT_NEED_A_HINT if kind in self._hinted_kinds()]
        for kind in [*kinds, FaultKind.WAITING_LOOP]:
            self._causes.forget_edits()
            if cure := self._causes.cure_among(list(self._causes.suspicions(kind))):
                return self._fault_of(cure)
        return None

    def _list_others(self, findings: list[Finding], cure: list[PlacedRemedy]) -> None:
        """Write down each finding that is not the cause, and how that is known."""
        causes = [placed.finding for placed in cure]
        others = [finding for finding in findings if finding not in causes]
        if self._causes.has_edits and not self._causes.fails_unedited():
            self._casebook.notes.append(
                "The failure could not be repeated with the IR written out and compiled again, so "
                "no report could be tried as its cause."
            )
        for finding in others:
            if any(self._causes.is_cured_by(finding, placed) for placed in cure):
                comment = "It comes of the same fault."
            elif cure:
                comment = "The program works with this left as it is."
            elif self._causes.was_tried(finding):
                comment = "The program still fails when the optimiser may not rely on this."
            else:
                comment = "Whether it bears on the failure could not be tried."
                is_near = self._causes.is_near_culprit(finding)
                if finding.location and is_near and not _false_alarms_of(finding):
                    self._casebook.untried_places.append(finding.location)
            write_down_other_finding(finding, comment, self._casebook)

    def _with_culprit_first(self, cure: list[PlacedRemedy]) -> tuple[list[PlacedRemedy], int]:
        """Put first the edit on which a culprit's step depends, and give that culprit's index."""
        for index, culprit in enumerate(self._culprits):
            for placed in cure:
                if self._causes.cures_at(culprit, [placed]):
                    return [placed, *(other for other in cure if other != placed)], index
        if self._culprits and self._causes.cures_at(self._culprits[0], cure) is False:
            self._casebook.notes.append(
                "A build that stops at the step fails even without this fault, although the whole "
                "build then works. So the step may expose another fault."
            )
        return cure, 0

    def _fault_of(self, cure: list[PlacedRemedy]) -> ProgramFault:
        """Describe the fault that some edits have cured, and write down how that was seen."""
        cure, culprit_index = self._with_culprit_first(cure)
        casebook, finding = self._casebook, cure[0].finding
        edits = [with_name(remedy.description, cured) for cured, remedy in cure]
        if len(cure) > 1:
            edits = [
                f"{edit} ({place_in_words(placed.finding.location)})"
                for edit, placed in zip(edits, cure, strict=True)
            ]
        casebook.evidence.append(
            f"With {list_briefly(edits)}, and nothing else changed, the optimised program works."
        )
        for other in cure[1:]:
            start = "The failure has another cause too"
            if other.finding.kind is not FaultKind.ROUNDING:
                start = "This must be mended too"
            casebook.notes.append(f"{start}: {_summary_of(other.finding)}")
        if self._failure.variant != Variant() and self._causes.works(Variant(), cure) is False:
            casebook.notes.append(
                "With every file optimised, the program still fails without this fault. Mend it, "
                "and then diagnose again."
            )
        fault = FAULTS[finding.kind]
        flags = [flag.text for flag in self._hiding_flags if finding.kind in flag.kinds]
        report = f"{finding.sanitizer} reports: {finding.message}." if finding.sanitizer else ""
        return ProgramFault(
            _summary_of(finding),
            finding.location,
            report,
            fault.rule,
            fault.assumption,
            flags[0] if flags else None,
            culprit_index,
            (*(finding.memory.stack[:1] if finding.memory else ()), *finding.stack[1:]),
            breaks_rule=finding.kind is not FaultKind.ROUNDING,
        )
