"""The judge that compares a program with its unoptimised build."""

import os
from pathlib import Path

from passexplorer.building.program_runs import ProgramRun
from passexplorer.diagnosing.judges import Judge, JudgedRun, ProgramCommand
from passexplorer.diagnosing.outputs import ExpectedOutput
from passexplorer.support.markup import counted, list_briefly

# These files of coverage or profiling differ with the level of optimisation, so are not compared.
_PROFILES = (".gcda", ".profraw", "/gmon.out")


def _files_of(run: ProgramRun, program: Path) -> dict[str, str]:
    """Return the digest of each file that a run wrote, by its path."""
    return {
        path.replace(str(program.parent), "."): digest
        for path, digest in zip(run.written_files, run.written_digests, strict=True)
        if not path.endswith(_PROFILES)
    }


def _ending_of(run: ProgramRun) -> tuple[object, ...]:
    return run.status, run.signal, run.timed_out, run.out_of_memory


class _RepeatableBehaviour:
    """How a program ends, and what it prints and writes, as far as its runs agree."""

    def __init__(self, run: ProgramRun, program: Path) -> None:
        self.run = run
        self._is_output_steady = True
        self.streams = [ExpectedOutput(text) for text in self._texts(run, program)]
        self._files = _files_of(run, program)
        # The files whose contents, or whose very names, have differed from one run to another.
        self.varying_files: set[str] = set()

    @staticmethod
    def _texts(run: ProgramRun, program: Path) -> list[str]:
        """Return both streams. Each build lies in a folder of its own, which it may print."""
        folder = os.fsencode(program.parent)
        streams = (stream.replace(folder, b".") for stream in (run.output, run.errors))
        return [stream.decode(errors="backslashreplace") for stream in streams]

    def ends_alike(self, run: ProgramRun) -> bool:
        """Whether a run ended in the same way."""
        return _ending_of(run) == _ending_of(self.run)

    def learn(self, run: ProgramRun, program: Path) -> None:
        """Take another run of the same program, and from now on ignore what differs in it."""
        self._is_output_steady &= run.output_digest == self.run.output_digest
        for stream, text in zip(self.streams, self._texts(run, program), strict=True):
            stream.learn(text)
        self.learn_files(run, program)

    def learn_files(self, run: ProgramRun, program: Path) -> None:
        """Do as `learn` does, for the files alone."""
        differing = self._files.items() ^ _files_of(run, program).items()
        self.varying_files.update(path for path, _ in differing)

    def difference_in_files(self, run: ProgramRun, program: Path) -> str:
        """Say how a run's files differ, as in "did not write out.txt"; or return ""."""
        files = _files_of(run, program)
        for path, digest in self._files.items():
            if path not in self.varying_files and files.get(path) != digest:
                verb = "wrote something else to" if path in files else "did not write"
                return f"{verb} {Path(path).name}"
        # A program that makes up names for its files writes a new one each time.
        makes_up_names = not self.varying_files <= self._files.keys()
        extra_paths = files.keys() - self._files.keys()
        if extra_paths and not makes_up_names:
            return f"also wrote {Path(min(extra_paths)).name}"
        return ""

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
        elif files := self.difference_in_files(run, program):
            differences.append(files)
        if not self.ends_alike(run):
            differences.append(f"{run.ending} in place of {self.run.status}")
        return ", and ".join(differences)


class SameAsUnoptimised(Judge):
    """A program works if it ends as the unoptimised build does, and prints and writes the same."""

    goal = "behaves as it does unoptimised"
    compares_builds = True

    def __init__(self, command: ProgramCommand) -> None:
        self._command = command
        self._reference: tuple[Path, _RepeatableBehaviour] | None = None

    def test_unoptimised(self, program: Path, seconds: float) -> JudgedRun:
        """Run the unoptimised build, and learn what it does. It fails if it does not exit."""
        run = self._command.run(program, seconds)
        self._command.require_start(run)
        if self._reference is None or self._reference[1].run.timed_out:
            self._reference = program, _RepeatableBehaviour(run, program)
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
            if behaviour.difference_in_files(run, program):
                self._learn_files_with_path(seconds)
            symptom = behaviour.difference(run, program)
        return JudgedRun(not symptom, symptom, run.seconds, run.timed_out, run.status is not None)

    def _learn_files_with_path(self, seconds: float) -> None:
        """Start the unoptimised build by another path, since a file may have that path in it."""
        assert self._reference
        reference, behaviour = self._reference
        link = reference.parent / "elsewhere" / reference.name
        if not link.exists():
            link.parent.mkdir(exist_ok=True)
            link.symlink_to(reference)
            run = self._command.run(link, seconds)
            if behaviour.ends_alike(run):
                behaviour.learn_files(run, link)

    def run(self, script: Path, program: Path, seconds: float, writable: Path) -> bool:
        """Run the command on the script."""
        del program
        return not self._command.run(script, seconds, [writable]).timed_out

    def behave_alike(self, first: Path, second: Path, seconds: float) -> bool:
        """Whether the first program exits, and the second does and prints the same."""
        first_run = self._command.run(first, seconds)
        if first_run.status is None:
            return False
        behaviour = _RepeatableBehaviour(first_run, first)
        behaviour.learn(self._command.run(first, seconds), first)
        return not behaviour.difference(self._command.run(second, seconds), second)

    @property
    def exit_status(self) -> int | None:
        """The unoptimised build's exit status."""
        return self._reference[1].run.status if self._reference else None

    def notes(self) -> list[str]:
        """Say which lines of the output, and which files, were not compared in full."""
        notes = []
        streams = self._reference[1].streams if self._reference else []
        for stream, name in zip(streams, ("output", "standard error"), strict=False):
            if numbers := stream.varying_lines:
                notes.append(
                    f"In the program's {name}, {counted(len(numbers), 'line')} "
                    f"({list_briefly(map(str, numbers))}) differed from one unoptimised run to the "
                    "next, as a time or an address does. The words that differed were not compared."
                )
        if self._reference and (paths := self._reference[1].varying_files):
            names = sorted(Path(path).name for path in paths)
            notes.append(
                f"What the program writes to {list_briefly(names)} "
                "differed from one unoptimised run to the next, so that was not compared."
            )
        return notes
