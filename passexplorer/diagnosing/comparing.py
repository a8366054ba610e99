"""The judge that compares a program with its unoptimised build."""

import os
from pathlib import Path

from passexplorer.building.program_runs import ProgramRun
from passexplorer.diagnosing.judges import Judge, JudgedRun, ProgramCommand
from passexplorer.diagnosing.outputs import ExpectedOutput
from passexplorer.support.markup import counted, list_briefly


class _Behaviour:
    """How a program ends and what it prints, as far as its runs agree."""

    def __init__(self, run: ProgramRun, program: Path) -> None:
        self.run = run
        self._is_output_steady = True
        self.streams = [ExpectedOutput(text) for text in self._texts(run, program)]

    @staticmethod
    def _texts(run: ProgramRun, program: Path) -> list[str]:
        """Return both streams. Each build lies in a folder of its own, which it may print."""
        folder = os.fsencode(program.parent)
        streams = (stream.replace(folder, b".") for stream in (run.output, run.errors))
        return [stream.decode(errors="backslashreplace") for stream in streams]

    def ends_alike(self, run: ProgramRun) -> bool:
        """Whether a run ended in the same way."""
        return (run.status, run.signal, run.timed_out, run.out_of_memory) == (
            *(self.run.status, self.run.signal, self.run.timed_out, self.run.out_of_memory),
        )

    def learn(self, run: ProgramRun, program: Path) -> None:
        """Take another run of the same program, and from now on ignore what differs in it."""
        self._is_output_steady &= run.output_digest == self.run.output_digest
        for stream, text in zip(self.streams, self._texts(run, program), strict=True):
            stream.learn(text)

    def _differs_only_in_digest(self, run: ProgramRun) -> bool:
        """Whether a long output, of which only the ends are kept, differs between those."""
        if not self._is_output_steady or run.output != self.run.output:
            return False
        return run.output_digest != self.run.output_digest

    def difference(self, run: ProgramRun, program: Path) -> str:
        """Say how a run differs, as in "crashed with SIGSEGV"; or return ""."""
        if run.timed_out and self.run.timed_out:
            return ""
        if not self.ends_alike(run) and (run.status is None or self.run.status is None):
            return run.ending
        differences = []
        output, errors = map(ExpectedOutput.difference, self.streams, self._texts(run, program))
        if output:
            differences.append(f"printed {output}")
        elif errors:
            differences.append(f"printed to standard error {errors}")
        elif self._differs_only_in_digest(run):
            differences.append("printed something else in the middle of its long output")
        if not self.ends_alike(run):
            differences.append(f"{run.ending} in place of {self.run.status}")
        return ", and ".join(differences)


class SameAsUnoptimised(Judge):
    """A program works if it ends as the unoptimised build does, and prints the same."""

    goal = "behaves as it does unoptimised"
    compares_builds = True

    def __init__(self, command: ProgramCommand) -> None:
        self._command = command
        self._reference: tuple[Path, _Behaviour] | None = None

    def test_unoptimised(self, program: Path, seconds: float) -> JudgedRun:
        """Run the unoptimised build, and learn what it does. It fails if it does not exit."""
        run = self._command.run(program, seconds)
        self._command.require_start(run)
        if self._reference is None or self._reference[1].run.timed_out:
            self._reference = program, _Behaviour(run, program)
        behaviour = self._reference[1]
        ends_alike = behaviour.ends_alike(run)
        if ends_alike:
            behaviour.learn(run, program)
        has_passed = ends_alike and run.status is not None
        return JudgedRun(has_passed, run.ending, run.seconds, run.timed_out)

    def test(self, program: Path, seconds: float) -> JudgedRun:
        """Run a program, and compare it with the unoptimised build."""
        assert self._reference
        reference, behaviour = self._reference
        run = self._command.run(program, seconds)
        symptom = behaviour.difference(run, program)
        if symptom and behaviour.ends_alike(run):
            # What it printed may be the time, which the unoptimised build would now print too.
            self.test_unoptimised(reference, seconds)
            symptom = behaviour.difference(run, program)
        return JudgedRun(not symptom, symptom, run.seconds, run.timed_out, run.status is not None)

    def run(self, script: Path, program: Path, seconds: float, writable: Path) -> bool:
        """Run the command on the script."""
        del program
        return not self._command.run(script, seconds, [writable]).timed_out

    def behave_alike(self, first: Path, second: Path, seconds: float) -> bool:
        """Whether the first program exits, and the second does and prints the same."""
        first_run = self._command.run(first, seconds)
        if first_run.status is None:
            return False
        behaviour = _Behaviour(first_run, first)
        behaviour.learn(self._command.run(first, seconds), first)
        return not behaviour.difference(self._command.run(second, seconds), second)

    @property
    def exit_status(self) -> int | None:
        """The unoptimised build's exit status."""
        return self._reference[1].run.status if self._reference else None

    def notes(self) -> list[str]:
        """Say which lines of the output were not compared in full."""
        notes = []
        streams = self._reference[1].streams if self._reference else []
        for stream, name in zip(streams, ("output", "standard error"), strict=False):
            if numbers := stream.varying_lines:
                notes.append(
                    f"In the program's {name}, {counted(len(numbers), 'line')} "
                    f"({list_briefly(map(str, numbers))}) differed from one unoptimised run to the "
                    "next, as a time or an address does. The words that differed were not compared."
                )
        return notes
