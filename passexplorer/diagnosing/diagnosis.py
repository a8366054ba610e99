"""The Diagnosis: where a program that fails when optimised goes wrong, and whose fault that is."""

import os
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from passexplorer.diagnosing import display, reports
from passexplorer.diagnosing.casebook import Casebook, ProgramFault
from passexplorer.diagnosing.steps import Culprit
from passexplorer.errors import InputError
from passexplorer.ir.locations import Location
from passexplorer.probes.validation.verdict import Verdict
from passexplorer.support.frames import frame
from passexplorer.trace.step import Step
from passexplorer.trace.trace import Trace

Blame = Literal["program", "compiler", "unknown"]
_FINDING_COLUMNS = {"sanitizer": str, "file": str, "line": "Int64", "message": str, "comment": str}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Diagnosis:
    """Why a program fails when it is optimised. Get one from `project.diagnose`.

    `step` is the Step at which the real build turns bad, and `trace` is its Trace. `blame` is
    "program", "compiler", or "unknown" if neither was seen to be at fault.
    `cause` says why in words, and `location` is the place in the source. A program that works has
    no step, and nobody is blamed: `fails` is then false.
    """

    # One line that gives the conclusion, and the sentences that go on from it.
    headline: str
    explanation: str = ""
    fails: bool
    blame: Blame = "unknown"
    # What the real build does wrong, as in "crashed with SIGSEGV".
    symptom: str = ""
    # Whether one and the same build both passed and failed.
    is_flaky: bool = False
    # The files that must all be optimised for it to fail.
    files: tuple[str, ...] = ()
    # The pass at which each of those files turns bad, or the link does. The first is `step`'s.
    culprits: tuple[Culprit, ...] = ()
    fault: ProgramFault | None = None
    # What `step.validate` said, if it was asked.
    verdict: Verdict | None = None
    # The text of the source around `location`, by the numbers of its lines.
    source_lines: dict[int, str] = field(default_factory=dict)
    # The compiler's name and release.
    compiler: str = ""
    # How many programs were built.
    builds: int = 0
    casebook: Casebook = field(default_factory=Casebook)

    @property
    def step(self) -> Step | None:
        """The step after which the program fails, and before which it works; or None."""
        return self.culprits[0].step if self.culprits else None

    @property
    def steps(self) -> list[Step]:
        """`step`, and then one for each other file that must be optimised too."""
        return [culprit.step for culprit in self.culprits if culprit.step]

    @property
    def trace(self) -> Trace | None:
        """The Trace that has `step`."""
        return self.culprits[0].trace if self.culprits else None

    @property
    def file(self) -> str | None:
        """The file whose trace has `step`."""
        unit = self.culprits[0].unit if self.culprits else None
        return unit.name if unit else next(iter(self.files), None)

    @property
    def function(self) -> str | None:
        """The symbol of the function that `step` was given, if it was given just one."""
        if self.step:
            return self.step.function
        listed = self.culprits[0].listed if self.culprits else None
        return listed.functions[0] if listed and len(listed.functions) == 1 else None

    @property
    def location(self) -> Location | None:
        """Where the program breaks a rule, or is rounded in another way; or None."""
        return self.fault.location if self.fault else None

    @property
    def rule(self) -> str | None:
        """The rule that the program breaks, or that allows the rounding; or None."""
        return self.fault.rule if self.fault else None

    @property
    def assumption(self) -> str | None:
        """What the optimiser assumed at `location`, or None."""
        return self.fault.assumption if self.fault else None

    @property
    def flag(self) -> str | None:
        """The compiler's flag that was seen to hide the program's fault, or None."""
        return self.fault.flag if self.fault else None

    @property
    def cause(self) -> str:
        """The conclusion in words: what is wrong, the rule, the assumption, and any flag."""
        sentences = [self.headline, self.explanation]
        if fault := self.fault:
            sentences += [fault.report, fault.rule, fault.assumption]
            if fault.flag:
                sentences.append(f"{fault.flag} hides it.")
        return " ".join(filter(None, sentences))

    @property
    def evidence(self) -> list[str]:
        """What was seen, in the order of the argument."""
        return list(self.casebook.evidence)

    @property
    def notes(self) -> list[str]:
        """What was assumed or left out, and what else must be mended."""
        return list(self.casebook.notes)

    @property
    def tried(self) -> pd.DataFrame:
        """A row for each flag, sanitizer and validation that was tried: `check` and `result`."""
        return frame(self.casebook.checks, {"check": str, "result": str})

    @property
    def other_findings(self) -> pd.DataFrame:
        """The sanitizers' reports that are not the cause.

        The columns are `sanitizer`, `file`, `line`, `message`, and a `comment` on why it is not.
        """
        rows = []
        for sanitizer, place, message, comment in self.casebook.other_findings:
            file, line = (place.file, place.line) if place else (None, None)
            rows.append((sanitizer, file, line, message, comment))
        return frame(rows, _FINDING_COLUMNS)

    def report(self, path: str | os.PathLike[str] | None = None) -> str:
        """Cut the miscompiled code down with llvm-reduce, and return a bug report.

        It is IR with @src and @tgt, which `px.validate` and alive-tv read, under a comment that has
        the pass and the input. It is also written to `path`, if that is given. This may take
        minutes, and an interrupt gives the smallest so far.
        """
        if self.blame != "compiler" or not (self.step and self.trace):
            raise InputError("The compiler has not been shown to be wrong, so there is no report.")
        return reports.reduced_report(self.trace, self.step, self.compiler, path)

    def _shown(self) -> display.ShownDiagnosis:
        """Return the parts that are shown."""
        rows = [("Step", culprit.description) for culprit in self.culprits if culprit.description]
        rows += display.facts_of(self.symptom, self.fault)
        if self.blame == "compiler":
            rows.append(("Report", "For a reduced one, call .report(path)."))
        return display.ShownDiagnosis(
            self.blame,
            self.headline,
            self.explanation,
            rows,
            self.location,
            self.source_lines,
            self.step,
            self.casebook,
            self.builds,
        )

    def __str__(self) -> str:
        return display.as_text(self._shown())

    def __repr__(self) -> str:
        return f"<Diagnosis: {self.headline}>"

    def _repr_html_(self) -> str:
        verdict = self.verdict if self.blame == "compiler" else None
        return display.as_html(self._shown(), verdict)
