"""Builds the program in many ways, and tests each build."""

import dataclasses
import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from passexplorer.building.workshop import CompiledUnit, LinkedProgram, Workshop
from passexplorer.diagnosing.judges import Judge, JudgedRun
from passexplorer.errors import RunError
from passexplorer.tasks.executor import TaskPool, cores
from passexplorer.tasks.progress import wait_for
from passexplorer.toolchains.build import BuildError, Unit
from passexplorer.toolchains.diagnosis_options import DiagnosisOptions

# A build is run again, to see that it does the same, for about this long or this many times.
_SECONDS_FOR_REPEATS = 1.0
_MOST_REPEATS = 7
# A build has hung if it takes this much longer than the unoptimised one.
_TIMES_AS_LONG = 10
_SECONDS_TO_START = 1.0
# When a hang is confirmed, the build is given this many times as long again.
_PATIENCE = 3


@dataclass(frozen=True)
class Variant:
    """One way to build the program. With no fields given, it is the real build."""

    # More arguments for some units, by their names.
    args: Mapping[str, tuple[str, ...]] = dataclasses.field(default_factory=dict)
    # What is compiled in the place of some units, by their names.
    stand_ins: Mapping[str, Unit] = dataclasses.field(default_factory=dict)
    link_args: tuple[str, ...] = ()

    def with_args(self, units: Iterable[Unit], args: Sequence[str]) -> "Variant":
        """Return a copy with more arguments for some units."""
        longer = {unit.name: (*self.args.get(unit.name, ()), *args) for unit in units}
        return dataclasses.replace(self, args={**self.args, **longer})

    def with_stand_ins(self, units: Iterable[Unit]) -> "Variant":
        """Return a copy that compiles these units in the place of those with their names."""
        stand_ins = {unit.name: unit for unit in units}
        return dataclasses.replace(self, stand_ins={**self.stand_ins, **stand_ins})

    def with_link_args(self, args: Sequence[str]) -> "Variant":
        """Return a copy with more arguments for the link."""
        return dataclasses.replace(self, link_args=(*self.link_args, *args))


class InconsistentRunsError(Exception):
    """One build has both passed and failed. The message says how often."""


def _digest_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


class TrialBuilds:
    """The builds of one diagnosis, and how each has fared. Equal builds are linked and run once."""

    def __init__(
        self,
        shop: Workshop,
        judge: Judge,
        options: DiagnosisOptions,
        on_build: Callable[[int], None],
    ) -> None:
        self.shop = shop
        self.judge = judge
        self.options = options
        self.units = shop.build.linked_units
        self.unoptimised = Variant().with_args(self.units, options.unoptimised_arguments())
        # How long a run may take.
        self.seconds = shop.limits.seconds
        # How many runs a build must pass. It is more than one if a failure comes and goes.
        self.runs_to_pass = 1
        self._on_build = on_build
        self._first_with_digest: dict[tuple[str, bytes], Path] = {}
        self._same_files: dict[Path, Path] = {}
        self._linked: dict[object, LinkedProgram] = {}
        self._runs: dict[Path, list[JudgedRun]] = {}

    @property
    def build_count(self) -> int:
        """How many programs have been linked."""
        return len({linked.path for linked in self._linked.values()})

    def allow_for(self, seconds: float) -> None:
        """Set the time after which a run has hung, given how long a good one takes."""
        self.seconds = min(_SECONDS_TO_START + _TIMES_AS_LONG * seconds, self.shop.limits.seconds)

    def _first_identical_file(self, name: str, path: Path) -> Path:
        """Return the first file that was made under a name, and has the same bytes as this."""
        if path not in self._same_files:
            key = name, _digest_of(path)
            self._same_files[path] = self._first_with_digest.setdefault(key, path)
        return self._same_files[path]

    def compile(self, variant: Variant, unit: Unit) -> CompiledUnit:
        """Compile one unit as a variant has it."""
        stand_in = variant.stand_ins.get(unit.name, unit)
        return self.shop.compile(stand_in, variant.args.get(unit.name, ()))

    def link(self, variant: Variant) -> LinkedProgram:
        """Build a variant. Raises `BuildError`, or `RunError` if a tool runs past the limits."""
        key = (*variant.args.items(), *variant.stand_ins.values(), variant.link_args)
        if key not in self._linked:
            self._linked[key] = self._link(variant)
            self._on_build(self.build_count)
        return self._linked[key]

    def _link(self, variant: Variant) -> LinkedProgram:
        """Compile a variant's units on every core, and link them."""
        with TaskPool(cores()) as threads:
            compiles: list[Future[CompiledUnit]] = [
                threads.submit(self.compile, variant, unit) for unit in self.units
            ]
            compiled = wait_for(compiles, "Compiling", "file")
        objects = {
            unit.name: result.path for unit, result in zip(self.units, compiled, strict=True)
        }
        if not self.shop.build.tool:
            objects = {
                name: self._first_identical_file(name, path) for name, path in objects.items()
            }
        return self.shop.linked(objects, variant.link_args)

    def printed_for(self, variant: Variant, unit: Unit) -> str:
        """Return what the compiler prints for one unit of a variant."""
        if self.shop.build.tool:
            return self.link(variant).printed_by_unit.get(unit.name, "")
        return self.compile(variant, unit).printed

    def program(self, variant: Variant) -> Path | None:
        """Return a variant's program, or None if the compiler or the linker fails on it."""
        try:
            return self.link(variant).path
        except (BuildError, RunError):
            return None

    def runs_of(self, variant: Variant) -> list[JudgedRun]:
        """Return the runs so far of a variant that can be built."""
        return self._runs.setdefault(self.link(variant).path, [])

    def run_once_more(self, variant: Variant, seconds: float | None = None) -> JudgedRun:
        """Test a variant that can be built, whatever its earlier runs did."""
        program, runs = self.link(variant).path, self.runs_of(variant)
        test = self.judge.test_unoptimised if variant == self.unoptimised else self.judge.test
        runs.append(test(program, seconds or self.seconds))
        return runs[-1]

    def forget_runs(self, variant: Variant) -> None:
        """Drop what a variant's runs have shown, since they were judged in another way."""
        self.runs_of(variant).clear()

    def first_failure(self, variant: Variant) -> JudgedRun | None:
        """Return the first run in which a variant that can be built has failed, or None."""
        return next((run for run in self.runs_of(variant) if not run.has_passed), None)

    def passes(self, variant: Variant) -> bool | None:
        """Whether a variant's program works; None if it cannot be built."""
        if self.program(variant) is None:
            return None
        runs = self.runs_of(variant)
        while len(runs) < self.runs_to_pass and all(run.has_passed for run in runs):
            self.run_once_more(variant)
        return all(run.has_passed for run in runs)

    def confirm(self, variant: Variant) -> None:
        """Run a variant again, and raise `InconsistentRunsError` unless it does as it did.

        Once a failure is known to come and go, one failed run is taken as it is.
        """
        has_passed = self.passes(variant)
        runs = self.runs_of(variant)
        if self.runs_to_pass > 1 and not has_passed:
            return
        if runs[0].timed_out and len(runs) == 1:
            self.run_once_more(variant, min(self.seconds * _PATIENCE, self.shop.limits.seconds))
        elif not runs[0].timed_out:
            affordable_repeats = int(_SECONDS_FOR_REPEATS / max(runs[0].seconds, 1e-3))
            repeats = min(max(affordable_repeats, 1), _MOST_REPEATS)
            while len(runs) < max(1 + repeats, 2 * self.runs_to_pass):
                self.run_once_more(variant)
        self.require_steady(variant)

    def require_steady(self, variant: Variant) -> None:
        """Raise `InconsistentRunsError` if a variant has both passed and failed."""
        runs = self.runs_of(variant)
        failure_count = sum(not run.has_passed for run in runs)
        if failure_count in (0, len(runs)):
            return
        subject = "One and the same build"
        if variant == self.unoptimised:
            subject = f"The {self.options.unoptimised_name} build"
        elif variant == Variant():
            subject = "The real build"
        raise InconsistentRunsError(
            f"{subject} failed in {failure_count} of {len(runs)} runs, and passed in the others."
        )
