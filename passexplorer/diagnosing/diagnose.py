"""`project.diagnose`: narrows a failure down to a step, and finds whose fault it is."""

import contextlib
import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from passexplorer.analysis.symbols import in_words
from passexplorer.building.program_commands import PROGRAM, checked_command
from passexplorer.building.workshop import Workshop
from passexplorer.diagnosing import evidence
from passexplorer.diagnosing.casebook import Casebook, CheckResult, ProgramFault
from passexplorer.diagnosing.comparing import SameAsUnoptimised
from passexplorer.diagnosing.diagnosis import Diagnosis
from passexplorer.diagnosing.findings import SanitizerRuns
from passexplorer.diagnosing.function_tests import FunctionTest
from passexplorer.diagnosing.judges import (
    CommandTest,
    Judge,
    ProgramCommand,
    ProgramTest,
)
from passexplorer.diagnosing.miscompiles import verdict_on, wrong_step_near
from passexplorer.diagnosing.narrowing import NarrowedFailure, narrow
from passexplorer.diagnosing.program_faults import (
    ClangFaultSearch,
    place_in_words,
    run_sanitizer,
    write_down_other_finding,
)
from passexplorer.diagnosing.rust_faults import RustFaultSearch
from passexplorer.diagnosing.steps import Culprit, culprit_at
from passexplorer.diagnosing.symptoms import (
    Condition,
    Symptoms,
    allow_for_unsteady_failure,
    symptoms_of,
)
from passexplorer.diagnosing.trials import InconsistentRunsError, TrialBuilds, Variant
from passexplorer.engine.limits import DEFAULT_LIMITS, Limits
from passexplorer.errors import InputError
from passexplorer.probes.validation.verdict import Verdict
from passexplorer.support.markup import counted
from passexplorer.tasks.progress import progress
from passexplorer.toolchains.build import Build
from passexplorer.toolchains.diagnosis_options import (
    ClangOptions,
    DiagnosisOptions,
    RustcOptions,
    options_for,
)
from passexplorer.toolchains.sanitizers import SANITIZERS
from passexplorer.validation.problem import OUT_OF_TIME

_OUT_OF_TIME_HERE = "The search ran out of time. To allow more, call .step.validate(seconds=...)."


class FaultSearch(Protocol):
    """Looks for a fault of the program's that causes its failure, and fills in the casebook."""

    def reported_fault(self) -> ProgramFault | None:
        """Return a fault that a sanitizer reports. This is asked before `validate`."""

    def unreported_fault(self) -> ProgramFault | None:
        """Return a fault that no sanitizer looks for. This is asked if no step is wrong."""


# The search for each compiler's programs.
FAULT_SEARCHES: dict[
    type[DiagnosisOptions],
    Callable[[TrialBuilds, NarrowedFailure, Sequence[Culprit], Casebook], FaultSearch],
] = {ClangOptions: ClangFaultSearch, RustcOptions: RustFaultSearch}


class _Case:
    """One diagnosis, while it is being made."""

    def __init__(self, trials: TrialBuilds) -> None:
        self._trials = trials
        self._start(is_flaky=False)

    def _start(self, *, is_flaky: bool) -> None:
        """Forget all that was concluded so far."""
        self._casebook = Casebook(notes=list(self._trials.shop.build.notes))
        # The fields of the Diagnosis that are known so far.
        self._known: dict[str, Any] = {"is_flaky": is_flaky}

    def _conclude(self, headline: str, explanation: str = "", **fields: Any) -> Diagnosis:
        """Return the diagnosis, with all that is known."""
        casebook = self._casebook
        casebook.notes += self._trials.judge.notes()
        casebook.evidence[:] = dict.fromkeys(casebook.evidence)
        return Diagnosis(
            headline=headline,
            explanation=explanation,
            builds=self._trials.build_count + casebook.other_build_count,
            casebook=casebook,
            compiler=self._trials.options.version,
            **{"fails": True, **self._known, **fields},
        )

    def diagnose(self) -> Diagnosis:
        """Make the diagnosis. If a build is flaky, start again, with many runs of each build."""
        trials = self._trials
        try:
            return self._diagnose(symptoms_of(trials))
        except InconsistentRunsError as first_problem:
            problem = first_problem
        self._start(is_flaky=True)
        try:
            allow_for_unsteady_failure(trials, problem)
            failure = trials.first_failure(Variant())
            assert failure
            note = (
                f"The failure is flaky. {problem} The {trials.options.unoptimised_name} build "
                "passed every time, so another counted as working only if it passed "
                f"{trials.runs_to_pass} runs."
            )
            return self._diagnose(
                Symptoms(Condition.FAILS_WHEN_OPTIMISED, failure.symptom, (note,))
            )
        except InconsistentRunsError as last_problem:
            self._start(is_flaky=True)
            subject = "program" if trials.judge.compares_builds else "test"
            return self._conclude(
                f"The {subject} is flaky.",
                f"{last_problem} No step can be blamed until each build does the same every time.",
            )

    def _diagnose(self, symptoms: Symptoms) -> Diagnosis:
        """Make the diagnosis, given what the real build and the unoptimised one do."""
        trials, casebook = self._trials, self._casebook
        casebook.notes += symptoms.notes
        if symptoms.condition is Condition.WORKS:
            return self._conclude(
                "The program does not fail.", evidence.why_it_works(trials), fails=False
            )
        if symptoms.condition is not Condition.FAILS_WHEN_OPTIMISED:
            return self._conclude_without_optimisation(symptoms)
        failure = narrow(trials)
        culprits = [culprit_at(trials, failure, boundary) for boundary in failure.boundaries]
        evidence.write_down_narrowing(trials, failure, culprits, casebook)
        # A file that fails with no optional pass has no step, so another file's comes first.
        culprits.sort(key=lambda culprit: culprit.listed is None)
        self._known |= {
            "symptom": symptoms.symptom,
            "files": tuple(unit.name for unit in failure.units),
            "culprits": tuple(culprits),
        }
        return self._blame(failure, culprits)

    def _conclude_without_optimisation(self, symptoms: Symptoms) -> Diagnosis:
        """Say that the unoptimised build fails, and list what the sanitizers make of that."""
        trials = self._trials
        name = trials.options.unoptimised_name
        if isinstance(trials.options, ClangOptions) and not symptoms.is_hang:
            with contextlib.ExitStack() as stack:
                runs = SanitizerRuns(trials, trials.options, stack)
                for sanitizer in SANITIZERS:
                    for finding in run_sanitizer(runs, sanitizer, self._casebook):
                        write_down_other_finding(
                            finding, "It was not tried as a cause.", self._casebook
                        )
        has_test = not trials.judge.compares_builds
        if symptoms.condition is Condition.FAILS_UNOPTIMISED_TOO:
            explanation = f"There it {symptoms.symptom}. So no pass can be blamed."
            if has_test:
                explanation += " No build has passed the test, so check the test itself too."
            return self._conclude(f"The program fails at {name} too.", explanation)
        if not has_test:
            return self._conclude(
                f"The program fails at {name}.",
                f"There it {symptoms.symptom}. The real build exits, but there is nothing to "
                "compare it with, so it may be wrong too. Mend this failure first, or give a test.",
            )
        return self._conclude(
            f"The program fails only at {name}.",
            f"There it {symptoms.symptom}, and the real build does not. So no pass is to blame.",
            fails=False,
        )

    def _blame(self, failure: NarrowedFailure, culprits: list[Culprit]) -> Diagnosis:
        """Find whose fault a narrowed failure is."""
        trials = self._trials
        make_search = FAULT_SEARCHES.get(type(trials.options))
        search = make_search(trials, failure, culprits, self._casebook) if make_search else None
        if search and (fault := search.reported_fault()):
            return self._blame_program(fault, culprits)
        if diagnosis := self._blame_compiler(failure, culprits):
            return diagnosis
        if search and (fault := search.unreported_fault()):
            return self._blame_program(fault, culprits)
        if trials.judge.compares_builds and self._known["symptom"].startswith("printed"):
            self._casebook.notes.append(
                "If what differs is an address or a time, the program may be sound. Give a test "
                "that leaves it out."
            )
        return self._conclude(
            "The cause is not known.",
            evidence.why_unknown(culprits, self._known.get("verdict"), self._casebook),
        )

    def _blame_program(self, fault: ProgramFault, culprits: list[Culprit]) -> Diagnosis:
        if culprits:
            culprits.insert(0, culprits.pop(fault.culprit_index))
            self._casebook.evidence += evidence.where_inlined(culprits[0], fault)
        source_lines = evidence.source_around(self._trials, fault.location)
        headline = fault.summary
        if not fault.breaks_rule:
            headline = f"Neither the program nor the compiler is at fault. {headline}"
        return self._conclude(
            headline,
            blame="program" if fault.breaks_rule else "unknown",
            fault=fault,
            culprits=tuple(culprits),
            source_lines=source_lines,
        )

    def _blame_compiler(
        self, failure: NarrowedFailure, culprits: list[Culprit]
    ) -> Diagnosis | None:
        """Blame the compiler if `validate` refutes a step that the failure needs."""
        casebook = self._casebook
        for index, culprit in enumerate(culprits):
            others = culprits[:index] + culprits[index + 1 :]
            if step := culprit.step:
                verdict = verdict_on(step)
                self._known.setdefault("verdict", verdict)
                reason = verdict.reason.replace(OUT_OF_TIME, _OUT_OF_TIME_HERE)
                casebook.checks.append(
                    CheckResult(f"validate {step.name}", f"{verdict.result}. {reason}")
                )
                if verdict.result == "wrong":
                    return self._conclude_miscompile([culprit, *others], verdict)
            near = wrong_step_near(self._trials, failure, culprit)
            if near.wrong_step and near.verdict:
                casebook.evidence.append(
                    f"validate refutes step {near.wrong_step.number}, {near.wrong_step.name}. "
                    f"{near.evidence}"
                )
                wrong = dataclasses.replace(culprit, step=near.wrong_step, trace=near.trace)
                return self._conclude_miscompile([wrong, *others], near.verdict)
            if near.total_count:
                checked = (
                    f"validate {near.checked_count} of {counted(near.total_count, 'other step')}"
                )
                casebook.checks.append(
                    CheckResult(checked, "none was shown to be wrong and needed for the failure.")
                )
        return None

    def _conclude_miscompile(self, culprits: list[Culprit], verdict: Verdict) -> Diagnosis:
        """Blame the first culprit's step, which is wrong, unless the program may be at fault."""
        step = culprits[0].step
        assert step
        rewrite = f" {verdict.rewrite.sentence}" if verdict.rewrite else ""
        function = in_words(verdict.function) if verdict.function else "the code"
        # The input that refutes a step may be one that the program never has.
        if places := self._casebook.untried_places:
            return self._conclude(
                "The cause is not known.",
                f"validate refutes {step.name} on {function}, though perhaps on an input that this "
                f"program never has. {verdict.reason} But the program has undefined behaviour too, "
                f"at {place_in_words(places[0])}, which could not be tried as the cause. Mend "
                "that, and then diagnose again.",
                verdict=verdict,
                culprits=tuple(culprits),
            )
        return self._conclude(
            f"{step.name} miscompiles {function}.",
            f"{verdict.reason}{rewrite}",
            blame="compiler",
            verdict=verdict,
            culprits=tuple(culprits),
        )


def _judge_for(test: object, run: object, folder: str, limits: Limits) -> Judge:
    """Return the judge for the arguments of `project.diagnose`."""
    if test is not None and run is not None:
        raise InputError(
            "Give test, which says itself whether the program works; or run, whose output is "
            "compared with the unoptimised build's. They cannot be used together."
        )
    if callable(test):
        return FunctionTest(test)
    if test is not None:
        command = checked_command(test, "test", "a function of its path")
        return CommandTest(ProgramCommand(command, folder, limits))
    command = [PROGRAM] if run is None else checked_command(run, "run")
    return SameAsUnoptimised(ProgramCommand(command, folder, limits))


def why_not_diagnosed(build: Build) -> str:
    """Return why a build has no program to diagnose; "" if it has one."""
    if not build.link and not build.tool:
        return build.why_no_link
    if not build.linked_units:
        return "None of the files that the program is linked from goes through LLVM's passes."
    return ""


def diagnose(
    build: Build,
    test: ProgramTest | None = None,
    limits: Limits = DEFAULT_LIMITS,
    *,
    run: str | Sequence[str] | None = None,
) -> Diagnosis:
    """Build and run a program in many ways, to find why it fails when optimised.

    The arguments are as for `Project.diagnose`.
    """
    judge = _judge_for(test, run, build.folder or build.root, limits)
    if reason := why_not_diagnosed(build):
        raise InputError(reason)
    if build.link and build.link.is_shared_library and test is None and run is None:
        raise InputError(
            "The build makes a shared library, which cannot be run. Give a test that uses it."
        )
    options = options_for(build.linked_units, limits)
    with Workshop(build, limits) as shop, progress("Diagnosing", "build") as report:
        return _Case(TrialBuilds(shop, judge, options, report)).diagnose()
