"""Hands out a lecturer's folder, and says what was done with each thing in it."""

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from passexplorer.course.handout import selection
from passexplorer.course.handout.delivery import RECORD_NAME, Action, FileOutcome, StudentsFolder
from passexplorer.course.handout.notebooks import Removals
from passexplorer.errors import InputError
from passexplorer.support import files
from passexplorer.support.markup import counted

_HEADINGS: dict[Action, str] = {
    "Wrote": "Wrote {}",
    "Updated": "Updated {} that nobody had changed",
    "Already up to date": "Found {} up to date",
    "Kept": "Kept {} in the students' folder untouched",
    "Left out": "Left out {}",
    "Failed": "Could not hand out {}",
}


@dataclass
class HandoutReport:
    """What a hand-out did. Paths are relative to the two folders."""

    outcomes: list[FileOutcome] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notebooks: list[Path] = field(default_factory=list)  # those that the students now have

    @property
    def failure_count(self) -> int:
        """How many files or folders should have been handed out, and were not."""
        return sum(outcome.action == "Failed" for outcome in self.outcomes)

    def __str__(self) -> str:
        lines = []
        for action in get_args(Action):
            outcomes = [outcome for outcome in self.outcomes if outcome.action == action]
            if outcomes:
                has_folders = any(outcome.path.endswith("/") for outcome in outcomes)
                count = counted(len(outcomes), "item" if has_folders else "file")
                lines.append(_HEADINGS[action].format(count) + ":")
            for _, path, detail in outcomes:
                lines.append(f"  {path}: {detail.removesuffix('.')}." if detail else f"  {path}")
        if self.warnings:
            lines += ["Please check:", *(f"  {warning}." for warning in self.warnings)]
        return "\n".join(map(files.printable, lines))


def _checked_folders(source: Path, destination: Path) -> tuple[Path, Path]:
    """Returns both folders resolved. Raises `InputError` if they cannot be used together."""
    name, students_name = files.printable(source), files.printable(destination)
    source, destination = (Path(os.path.realpath(files.absolute(p))) for p in (source, destination))
    if source == destination:
        raise InputError(
            f"{name} is the students' folder itself. Name another for them with --output."
        )
    if source.is_relative_to(destination):
        raise InputError(
            f"{name} is inside the students' folder, {students_name}, so they would have its "
            "solutions. Move it out, or name another folder for them with --output."
        )
    if destination.exists() and not destination.is_dir():
        raise InputError(f"{students_name} is not a folder. Name one with --output.")
    return source, destination


def _hand_out_file(
    original: Path, entry: selection.FolderEntry, students: StudentsFolder, report: HandoutReport
) -> None:
    """Hands out one file, and adds to the report what was done."""
    contents, removals = original.read_bytes(), Removals()
    if reason := selection.reason_in_contents(original, contents):
        report.outcomes.append(FileOutcome("Left out", str(entry.path), reason))
        return
    contents = selection.students_contents(entry.path, contents, removals)
    is_program = bool(original.stat().st_mode & stat.S_IXUSR)
    for outcome in students.deliver(entry.path, contents, is_program=is_program):
        is_written = outcome.action in ("Wrote", "Updated")
        report.outcomes.append(
            outcome._replace(detail=removals.in_words()) if is_written else outcome
        )
    report.warnings += [f"{entry.path}: {warning}" for warning in removals.warnings]
    if selection.is_notebook(entry.path):
        report.notebooks.append(Path(entry.path))


def _reason_of(problem: InputError | OSError) -> str:
    """Returns what an error says, without Python's number for it."""
    if isinstance(problem, OSError):
        return f"{problem.strerror} ({files.as_typed(Path(problem.filename or ''))})"
    return str(problem)


def hand_out(source: Path, destination: Path) -> HandoutReport:
    """Copies a folder without its solutions, and replaces nothing that a student has changed.

    A file that cannot be handed out is in the report, and does not stop the others.
    """
    name, students_name = files.printable(source), files.printable(destination)
    source, destination = _checked_folders(source, destination)
    entries = list(selection.entries_in(source, destination))
    if not any(selection.is_notebook(entry.path) and not entry.is_folder for entry in entries):
        raise InputError(f"{name} has no notebook to hand out, so nothing was written.")
    try:
        destination.mkdir(parents=True, exist_ok=True)
    except OSError as problem:
        raise InputError(
            f"{students_name} cannot be made: {problem.strerror}. Name another with --output."
        ) from None
    students, report = StudentsFolder(destination), HandoutReport()
    for entry in entries:
        shown_path = f"{entry.path}/" if entry.is_folder else str(entry.path)
        try:
            if entry.reason_to_leave:
                action: Action = "Failed" if entry.is_faulty else "Left out"
                report.outcomes.append(FileOutcome(action, shown_path, entry.reason_to_leave))
            elif entry.is_folder:
                students.make_folder(entry.path)
            else:
                _hand_out_file(source / entry.path, entry, students, report)
        except (InputError, OSError) as problem:
            report.outcomes.append(FileOutcome("Failed", shown_path, _reason_of(problem)))
    handed_out = {
        path for action, path, _ in report.outcomes if action not in ("Left out", "Failed")
    }
    for path in students.leftovers(handed_out):
        report.outcomes.append(
            FileOutcome("Kept", path, "it is from an earlier hand-out, and not in this one")
        )
    try:
        students.save_record()
    except InputError as problem:
        report.outcomes.append(FileOutcome("Failed", RECORD_NAME, str(problem)))
    return report
