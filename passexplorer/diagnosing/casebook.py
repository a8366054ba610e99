"""What a diagnosis has tried and seen so far, and a fault of the program's that it may find."""

from dataclasses import dataclass, field
from typing import NamedTuple

from passexplorer.ir.locations import Location


class CheckResult(NamedTuple):
    """One thing that was tried, and what came of it."""

    check: str
    result: str


class OtherFinding(NamedTuple):
    """A sanitizer's report that is not named as the cause."""

    sanitizer: str
    location: Location | None
    message: str
    # Why it is not, such as "The program still fails without it."
    comment: str


class ProgramFault(NamedTuple):
    """A fault of the program's, which has been seen to cause the failure."""

    # A sentence that says what is wrong and where, as in "Signed integer overflow, at a.c:3."
    summary: str
    location: Location | None
    # The sanitizer's own words, in a sentence; or "".
    report: str
    rule: str
    assumption: str
    # The flag that was seen to hide it, or None.
    flag: str | None
    # The index of the culprit whose step relies on it.
    culprit_index: int = 0
    # Other places that have to do with it: its variable's, and then each call that led to it.
    related_places: tuple[Location, ...] = ()
    # False if the program only meets a freedom that the build's flags give the compiler.
    breaks_rule: bool = True


@dataclass
class Casebook:
    """All that a diagnosis has to tell besides its conclusion. Each part adds to it."""

    checks: list[CheckResult] = field(default_factory=list)
    # Sentences that say what was seen, in the order of the argument.
    evidence: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    other_findings: list[OtherFinding] = field(default_factory=list)
    # Undefined behaviour in a culprit's function, or in one that it calls, for which no edit could
    # be made. It may be the cause.
    untried_places: list[Location] = field(default_factory=list)
    # The flags with which the program works.
    hiding_flags: list[str] = field(default_factory=list)
    # Whether any sanitizer has run, and those that could not.
    has_run_sanitizers: bool = False
    missing_tools: list[str] = field(default_factory=list)
    # How many programs were built outside the `TrialBuilds`.
    other_build_count: int = 0

    def add_flag(self, flag: str, has_passed: bool | None) -> None:
        """Write down whether the program works with a flag. None means that it does not build."""
        results = {True: "hides the failure.", False: "still fails.", None: "does not build."}
        self.checks.append(CheckResult(flag, results[has_passed]))
        if has_passed:
            self.hiding_flags.append(flag)
