"""Decides whether a finding causes the failure, by taking one assumption away at its place.

The front end's IR is edited there, and the user's compiler builds the program of that. A finding
is a cause only if the program then works, and fails when the IR goes the same way unedited.
"""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from passexplorer.analysis.symbols import in_words
from passexplorer.diagnosing.faults import FAULTS, Remedy
from passexplorer.diagnosing.narrowing import NarrowedFailure
from passexplorer.diagnosing.searching import needed_among
from passexplorer.diagnosing.steps import Culprit
from passexplorer.diagnosing.trials import TrialBuilds, Variant
from passexplorer.ir import assumption_edits
from passexplorer.ir.front_end_module import FrontEndModule, ModuleEditor, is_same_file
from passexplorer.ir.locations import Frame, Location
from passexplorer.toolchains.build import Unit
from passexplorer.toolchains.diagnosis_options import ClangOptions
from passexplorer.toolchains.pass_limits import same_pass_among
from passexplorer.toolchains.sanitizers import FaultKind, Finding

# This many of the likeliest edits are tried alone, before all are tried together.
_MOST_TRIED_ALONE = 4


class PlacedRemedy(NamedTuple):
    """A remedy for one finding."""

    finding: Finding
    remedy: Remedy


def _places_of(finding: Finding) -> list[Location]:
    """Return a finding's own place, and that of its variable or its allocation."""
    return [*finding.stack[:1], *(finding.memory.stack[:1] if finding.memory else ())]


def _suspicion_at(frame: Frame, kind: FaultKind) -> Finding:
    """Return a finding that no sanitizer has made."""
    file = os.path.normpath(frame.file.path)
    return Finding("", kind, "", (Location(file, frame.line, frame.column, frame.function, None),))


class CauseSearch:
    """Tries edits at the places of findings, on the build that a failure was narrowed down to."""

    def __init__(
        self,
        trials: TrialBuilds,
        options: ClangOptions,
        failure: NarrowedFailure,
        culprits: Sequence[Culprit],
    ) -> None:
        self._trials = trials
        self._options = options
        self._failure = failure
        listed = [culprit.listed for culprit in culprits if culprit.listed]
        names = (in_words(name) for listed_pass in listed for name in listed_pass.functions)
        self._culprit_functions = {name.partition("(")[0] for name in names}
        self._modules: dict[str, FrontEndModule] = {}
        self._stand_ins: dict[tuple[str, str], Unit] = {}
        self._editable_units = list(failure.units)
        # Each distinct edit so far, by what it changes.
        self._remedies: dict[object, PlacedRemedy] = {}
        # The edits that have been in a program which was built and run.
        self._tried: set[PlacedRemedy] = set()

    def _module_of(self, unit: Unit) -> FrontEndModule:
        """Return what the front end makes of a unit, with the real build's flags."""
        if unit.name not in self._modules:
            path = self._trials.shop.compile(unit, self._options.front_end_arguments).path
            self._modules[unit.name] = FrontEndModule(os.fsdecode(path.read_bytes()))
        return self._modules[unit.name]

    def _editor_with(self, unit: Unit, remedies: Sequence[PlacedRemedy]) -> ModuleEditor:
        editor = ModuleEditor(self._module_of(unit))
        for finding, remedy in remedies:
            remedy.apply(editor, finding)
        return editor

    def edited(self, variant: Variant, remedies: Sequence[PlacedRemedy]) -> Variant:
        """Return a variant in which each editable unit is compiled from its IR, with some edits."""
        stand_ins = []
        for unit in self._editable_units:
            text = self._editor_with(unit, remedies).text()
            if (unit.name, text) not in self._stand_ins:
                path = self._trials.shop.new_folder() / "edited.ll"
                path.write_bytes(os.fsencode(text))
                self._stand_ins[unit.name, text] = unit.with_ir(path)
            stand_ins.append(self._stand_ins[unit.name, text])
        return variant.with_stand_ins(stand_ins)

    def fails_unedited(self) -> bool:
        """Whether the failure is still there when the IR is written out and read again."""
        return self._trials.passes(self.edited(self._failure.variant, [])) is False

    def works(self, variant: Variant, remedies: Sequence[PlacedRemedy]) -> bool | None:
        """Whether a variant works with some edits; None if it cannot be built with them.

        An edit may change what the unoptimised build does, as one that initialises a variable can.
        So it is also enough if the edited program does the same with optimisation as without.
        """
        trials = self._trials
        edited = self.edited(variant, remedies)
        has_passed = trials.passes(edited)
        if has_passed is not False:
            return has_passed
        if not trials.judge.compares_builds:
            return False
        if not trials.passes(self.edited(trials.unoptimised, [])):
            return False
        unoptimised = self.edited(trials.unoptimised, remedies)
        if trials.passes(unoptimised) is not False:
            return False
        programs = trials.link(unoptimised).path, trials.link(edited).path
        return trials.judge.behave_alike(*programs, trials.seconds)

    def _distance(self, finding: Finding) -> int:
        """Return 0 for a finding in a culprit's function, 1 in a callee of that, or else 2."""

        def has_culprit(places: Sequence[Location]) -> bool:
            names = {place.function.partition("(")[0] for place in places}
            return bool(names & self._culprit_functions)

        if has_culprit(_places_of(finding)):
            return 0
        return 1 if has_culprit(finding.stack) else 2

    def _changes_of(self, placed: PlacedRemedy) -> tuple[object, ...]:
        """Return all that a remedy changes, in a form that can be compared. Empty for nothing."""
        editors = {unit.name: self._editor_with(unit, [placed]) for unit in self._editable_units}
        return tuple((name, editor.changes) for name, editor in editors.items() if editor.changes)

    def _new_remedies(self, findings: Sequence[Finding], *, blunt: bool) -> list[PlacedRemedy]:
        """Return the edits for some findings that change something new, the likeliest first."""
        for place in (place for finding in findings for place in _places_of(finding)):
            for unit in self._trials.units:
                if unit not in self._editable_units and is_same_file(unit.source, place.file):
                    self._editable_units.append(unit)
        remedies = []
        for finding in sorted(findings, key=self._distance):
            for remedy in FAULTS[finding.kind].remedies:
                if remedy.is_blunt and not blunt:
                    continue
                placed = PlacedRemedy(finding, remedy)
                changes = self._changes_of(placed)
                if changes and changes not in self._remedies:
                    self._remedies[changes] = placed
                    remedies.append(placed)
        return remedies

    def _fails_with_another_value(self, remedies: Sequence[PlacedRemedy]) -> bool:
        """Whether the failure is back, and only when optimised, if an edit makes up another value.

        The fault is gone with either value. So the first has only led the program past the cause.
        """
        trials = self._trials
        for placed in remedies:
            if not placed.remedy.chooses_value:
                continue
            rest = [other for other in remedies if other != placed]
            for remedy in FAULTS[placed.finding.kind].remedies:
                swapped = [*rest, placed._replace(remedy=remedy)]
                if (
                    remedy != placed.remedy
                    and trials.passes(self.edited(self._failure.variant, swapped)) is False
                    and trials.passes(self.edited(trials.unoptimised, swapped))
                ):
                    return True
        return False

    def cure_among(self, findings: Sequence[Finding], *, blunt: bool = False) -> list[PlacedRemedy]:
        """Return the fewest edits that make the program work, or none if these findings have none.

        The edits for findings that were given earlier may be among them. With `blunt`, so may
        those that could hide another fault.
        """
        new_remedies = self._new_remedies(findings, blunt=blunt)
        if not new_remedies or not self.fails_unedited():
            return []

        def is_cure(remedies: Sequence[PlacedRemedy]) -> bool:
            has_passed = self.works(self._failure.variant, remedies)
            if has_passed is not None:
                self._tried.update(remedies)
            return bool(has_passed) and not self._fails_with_another_value(remedies)

        for placed in new_remedies[:_MOST_TRIED_ALONE]:
            if is_cure([placed]):
                return [placed]
        # A finding's remedies are alternatives, so all the first go together, and all the last.
        first: dict[Finding, PlacedRemedy] = {}
        last: dict[Finding, PlacedRemedy] = {}
        for placed in self._remedies.values():
            first.setdefault(placed.finding, placed)
            last[placed.finding] = placed
        for group in (list(first.values()), list(last.values())):
            if is_cure(group):
                return needed_among(group, is_cure)
        return []

    @property
    def has_edits(self) -> bool:
        """Whether an edit could be made for any finding so far."""
        return bool(self._remedies)

    def was_tried(self, finding: Finding) -> bool:
        """Whether a program with an edit for a finding has been built and run."""
        remedies = (PlacedRemedy(finding, remedy) for remedy in FAULTS[finding.kind].remedies)
        return any(
            self._remedies.get(self._changes_of(placed)) in self._tried for placed in remedies
        )

    def is_near_culprit(self, finding: Finding) -> bool:
        """Whether a finding is in a culprit's function, or in one that it calls."""
        return self._distance(finding) <= 1

    def is_cured_by(self, finding: Finding, placed: PlacedRemedy) -> bool:
        """Whether another finding's remedy would make just the same edit for this one."""
        if finding.kind is not placed.finding.kind:
            return False
        return self._changes_of(placed._replace(finding=finding)) == self._changes_of(placed)

    def cures_at(self, culprit: Culprit, remedies: Sequence[PlacedRemedy]) -> bool | None:
        """Whether some edits make the program work when it is optimised as far as a culprit.

        None means that the culprit's pass no longer runs once they are made, or that the compiler
        fails if it is stopped there.
        """
        boundary, variant = culprit.boundary, self._failure.variant
        limit = boundary.bad
        if boundary.suspects:
            passes = boundary.stage.passes_of(self.edited(variant, remedies))
            same_pass = same_pass_among(passes, boundary.suspects[-1], boundary.passes)
            if same_pass is None:
                return None
            limit = same_pass.number
        return self.works(boundary.stage.limited(variant, limit), remedies)

    def suspicions(self, kind: FaultKind) -> Iterator[Finding]:
        """Yield each place in the optimised units that may have a fault that no sanitizer finds."""
        for unit in self._failure.units:
            module = self._module_of(unit)
            if kind in (FaultKind.FAST_MATH, FaultKind.ROUNDING):
                frames = assumption_edits.inexact_places(module)
            else:
                loops = assumption_edits.loops_of(module)
                frames = [
                    loop.frame
                    for loop in loops
                    if loop.only_reads or kind is FaultKind.ENDLESS_LOOP
                ]
            yield from (_suspicion_at(frame, kind) for frame in frames)

    def forget_edits(self) -> None:
        """Leave the edits so far out of later searches."""
        self._remedies.clear()
