"""The jobs that run a compile or a link in a worker, and summarise it there."""

import os
import re
import resource
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine import compiler_jobs, overlay
from passexplorer.engine.compiler_jobs import WORK, Process
from passexplorer.projects.dependencies import Dependencies, dependencies_of
from passexplorer.projects.orders import BitcodeUnit, JobResult, Ownership
from passexplorer.projects.reading.link_attribution import summaries_of_link
from passexplorer.projects.reading.record import read_record
from passexplorer.projects.reading.remarks import is_own_file
from passexplorer.projects.reading.source_loops import with_source_depths
from passexplorer.projects.reading.stages import StageReport
from passexplorer.projects.reading.summarising import read_machine_code, summary_of
from passexplorer.projects.reading.survey import read_surveys
from passexplorer.projects.reading.time_trace import read_time_trace
from passexplorer.projects.summary import OPTIMISER, FileSummary
from passexplorer.support import shell
from passexplorer.toolchains import survey_files
from passexplorer.toolchains.missing_headers import advice_on_missing_header

_MOST_CHARACTERS_OF_AN_ERROR = 3000
_FIRST_ERROR = re.compile(r"^.*\b(error|undefined reference)\b", re.MULTILINE)
_ERROR_IN_THE_SOURCE = re.compile(r":\d+:\d+: (fatal )?error: ")


class FinishedProcess(NamedTuple):
    """How a compiler or a linker ended."""

    # "" if it succeeded.
    error: str
    cpu_seconds: float
    dependencies: Dependencies | None


def in_work_folder(path: str) -> Path:
    """Return the path that one with `WORK` in it stands for in this job."""
    return Path(path.replace(WORK, f"{os.environ['TMPDIR']}/work"))


def _error_in(printed: str, process: Process, code: int) -> str:
    """Return what a tool that failed printed, from its first error on."""
    first_error = _FIRST_ERROR.search(printed)
    error = printed[first_error.start() if first_error else 0 :].strip()
    if len(error) > _MOST_CHARACTERS_OF_AN_ERROR:
        lines_left = error.count("\n", _MOST_CHARACTERS_OF_AN_ERROR) + 1
        return f"{error[:_MOST_CHARACTERS_OF_AN_ERROR]}\n[and {lines_left:,} more lines]"
    return error or f"{Path(process.words[0]).name} ended with status {code}, and printed nothing."


def run_watched(process: Process) -> FinishedProcess:
    """Run this job's one process, and find what it read."""
    lookups = Path(os.environ["TMPDIR"], "lookups")
    lookups.touch()
    process = process._replace(view=process.view._replace(lookups=str(lookups)))
    started_ns = time.time_ns()
    done = compiler_jobs.run(process)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    error = ""
    if done.returncode:
        printed = shell.without_colours((done.stdout + done.stderr).decode(errors="replace"))
        error = _error_in(printed, process, done.returncode)
    dependencies = None
    # Any other failure, such as a lack of memory, may not happen again.
    if not error or _ERROR_IN_THE_SOURCE.search(error):
        dependencies = dependencies_of(process, overlay.read_lookups(lookups), started_ns)
    return FinishedProcess(error, usage.ru_utime + usage.ru_stime, dependencies)


def _stages_from_reports(folder: str, language: str, ownership: Ownership) -> list[StageReport]:
    """Return the stages that the compiler's own time trace and optimisation record tell of."""
    time_trace = in_work_folder(survey_files.TIME_TRACE)
    record = in_work_folder(survey_files.RECORD)
    stages = read_time_trace(time_trace) if time_trace.exists() else []
    if stages and record.exists():
        remarks = read_record(record, Path(folder))
        remarks = with_source_depths(remarks, language, lambda path: is_own_file(ownership, path))
        stages[-1] = stages[-1]._replace(remarks=remarks)
    return stages


def measure_compile(
    process: Process, language: str, ownership: Ownership, has_lto: bool, keeps_object: bool
) -> JobResult:
    """Run a compile that `toolchains/surveys.py` has set up, and return its summary."""
    finished = run_watched(process)
    if finished.error:
        failure = FileSummary(seconds=finished.cpu_seconds, error=finished.error)
        if advice := advice_on_missing_header(finished.error):
            failure = failure._replace(notes=(advice,))
        return JobResult({"": failure}, finished.dependencies)
    stages = read_surveys(in_work_folder(WORK))
    stages = stages or _stages_from_reports(process.folder, language, ownership)
    object_path = in_work_folder(survey_files.OBJECT)
    code = None
    notes: tuple[str, ...] = ()
    if not has_lto:
        try:
            code = read_machine_code([object_path])
        except ValueError:
            notes = ("Some files give no object of machine code, so their bytes are not known.",)
    front_ends = [stage.seconds_before for stage in stages if stage.stage == OPTIMISER]
    summary = summary_of(stages, code, ownership, sum(front_ends) if front_ends else None)
    summary = summary._replace(seconds=summary.seconds or finished.cpu_seconds, notes=notes)
    object_bytes = object_path.read_bytes() if keeps_object else None
    return JobResult({"": summary}, finished.dependencies, object_bytes)


def measure_link(process: Process, program: str, units: Mapping[str, BitcodeUnit]) -> JobResult:
    """Run a link with link-time optimisation, and return what it did for each of these units."""
    finished = run_watched(process)
    if finished.error:
        return JobResult({"": FileSummary(seconds=finished.cpu_seconds, error=finished.error)})
    prefix = in_work_folder(survey_files.LINKED_OBJECTS)
    objects = sorted(prefix.parent.glob(f"{prefix.name}*"))
    summaries = summaries_of_link(
        read_surveys(in_work_folder(WORK)),
        [read_machine_code([path]) for path in objects if path.stat().st_size],
        read_machine_code([Path(program)]),
        units,
        finished.cpu_seconds,
    )
    return JobResult(summaries, finished.dependencies)
