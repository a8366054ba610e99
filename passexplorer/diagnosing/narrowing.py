"""Narrows a failure down to the files that must be optimised, and to a limit on their passes."""

import abc
from dataclasses import dataclass

from passexplorer.diagnosing.searching import boundary_between, needed_among
from passexplorer.diagnosing.trials import InconsistentRunsError, TrialBuilds, Variant
from passexplorer.toolchains.build import Unit
from passexplorer.toolchains.pass_limits import NO_LIMIT, OptionalPass, listed_passes

# Stands for the unoptimised build, which comes before every limit.
BEFORE_ANY_LIMIT = -1


class PassStage(abc.ABC):
    """A run of a compiler or of the linker, whose optional passes can be limited."""

    def __init__(self, trials: TrialBuilds) -> None:
        self._trials = trials

    @abc.abstractmethod
    def with_options(self, variant: Variant, *options: str) -> Variant:
        """Return a variant in which this stage's LLVM has more options."""

    @abc.abstractmethod
    def printed(self, variant: Variant) -> str:
        """Return what this stage prints when a variant is built."""

    def limited(self, variant: Variant, limit: int, *options: str) -> Variant:
        """Return a variant in which this stage runs only its first optional passes."""
        return self.with_options(variant, f"-opt-bisect-limit={limit}", *options)

    def passes_of(self, variant: Variant) -> list[OptionalPass]:
        """Return the optional passes that this stage runs in a variant."""
        return listed_passes(self.printed(self.limited(variant, NO_LIMIT)))


class CompileStage(PassStage):
    """The compile of one unit."""

    def __init__(self, trials: TrialBuilds, unit: Unit) -> None:
        super().__init__(trials)
        self.unit = unit

    def with_options(self, variant: Variant, *options: str) -> Variant:
        """Return a variant in which the unit's compile has more options for LLVM."""
        return variant.with_args([self.unit], self._trials.options.llvm_arguments(*options))

    def printed(self, variant: Variant) -> str:
        """Return what the unit's compile prints."""
        return self._trials.printed_for(variant, self.unit)


class LinkStage(PassStage):
    """The link, under link-time optimisation."""

    def with_options(self, variant: Variant, *options: str) -> Variant:
        """Return a variant in which the link has more options for LLVM."""
        return variant.with_link_args(self._trials.options.link_arguments(*options))

    def printed(self, variant: Variant) -> str:
        """Return what the link prints."""
        return self._trials.link(variant).printed


@dataclass(frozen=True)
class Boundary:
    """Where, among one stage's passes, the program goes from working to failing."""

    stage: PassStage
    passes: list[OptionalPass]
    # A limit with which it works, and the next with which it can be built. It fails with that.
    good: int
    bad: int

    @property
    def suspects(self) -> list[OptionalPass]:
        """The passes that run in the failing build, and not in the working one."""
        return [listed for listed in self.passes if self.good < listed.number <= self.bad]


@dataclass(frozen=True)
class NarrowedFailure:
    """A failure, with all the optimisation that it does not need taken away."""

    # The units that must all be optimised.
    units: list[Unit]
    # A build that fails, in which the stages of the boundaries have no limit.
    variant: Variant
    # One for the link, or else one for each unit. It is empty if the failure needs passes that run
    # on several threads.
    boundaries: list[Boundary]


def _with_only(trials: TrialBuilds, start: Variant, optimised: list[Unit]) -> Variant:
    """Return a variant in which only some units are optimised."""
    names = {unit.name for unit in optimised}
    others = [unit for unit in trials.units if unit.name not in names]
    return start.with_args(others, trials.options.unoptimised_arguments())


def _boundary_in(trials: TrialBuilds, stage: PassStage, variant: Variant) -> Boundary:
    """Find where a stage's passes make a variant fail, and confirm that from both sides."""
    passes = stage.passes_of(variant)

    def passes_with(limit: int) -> bool | None:
        return trials.passes(stage.limited(variant, limit))

    good, bad = BEFORE_ANY_LIMIT, max((listed.number for listed in passes), default=0)
    without_passes = passes_with(0)
    if without_passes is False:
        bad = 0
    else:
        good, bad = boundary_between(0 if without_passes else good, bad, passes_with)
    if passes_with(bad) is not False:
        raise InconsistentRunsError("A build that had failed passed when it was made again.")
    trials.confirm(stage.limited(variant, bad))
    if good != BEFORE_ANY_LIMIT:
        trials.confirm(stage.limited(variant, good))
    return Boundary(stage, passes, good, bad)


def narrow(trials: TrialBuilds) -> NarrowedFailure:
    """Narrow down a failure of the real build, which the unoptimised build does not have."""
    start = Variant()
    link = LinkStage(trials)
    is_in_link = False
    if trials.options.has_link_time_passes(trials.shop.build):
        without_link_passes = link.limited(start, 0)
        is_in_link = trials.passes(without_link_passes) is not False
        if not is_in_link:
            start = without_link_passes

    def fails_with(optimised: list[Unit]) -> bool:
        return trials.passes(_with_only(trials, start, optimised)) is False

    units = needed_among(trials.units, fails_with)
    if is_in_link:
        # What the link imports and inlines depends on every file, so all stay as they really are.
        return NarrowedFailure(units, start, [_boundary_in(trials, link, start)])
    variant = _with_only(trials, start, units)
    in_order = variant.with_args(units, trials.options.ordering_arguments)
    if trials.passes(in_order) is not False:
        return NarrowedFailure(units, variant, [])
    stages = [CompileStage(trials, unit) for unit in units]
    return NarrowedFailure(
        units, in_order, [_boundary_in(trials, stage, in_order) for stage in stages]
    )
