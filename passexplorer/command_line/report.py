"""`passexplorer report`: writes a run or a project as one HTML file."""

import argparse
from typing import Any

import passexplorer as px
from passexplorer.command_line.messages import with_option_names
from passexplorer.command_line.options import (
    project_named_by,
)
from passexplorer.hints.hints import hint_texts
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.loading import load_within
from passexplorer.running import record
from passexplorer.running.opening import reader_of
from passexplorer.running.run import trace_of
from passexplorer.support import files
from passexplorer.viewer.page import PAGE, write_page
from passexplorer.viewer.project_page import write_project_page
from passexplorer.viewer.project_summary import contents_of_project


def _limits_of(options: argparse.Namespace) -> px.Limits:
    """Returns the limits that the options of `report` set."""
    bounds = {"seconds": options.time_limit, "memory_mb": options.memory_limit}
    return px.Limits(**{name: value for name, value in bounds.items() if value is not None})


def _report_project(options: argparse.Namespace, arguments: dict[str, Any]) -> None:
    """Compiles a project, and writes its overview. A file that fails is a row of that page."""
    for name in ("passes", "function", "flags", "codegen"):
        if getattr(options, name):
            raise px.Error(f"A project is compiled as its build is, so --{name} has no effect.")
    project = px.project(**arguments, limits=_limits_of(options), measure=False)
    if options.args:
        project = project.replace(args=options.args)
    contents = contents_of_project(project.data)
    if not project.is_complete:
        raise px.Error(f"Compiling was interrupted, so {options.output} was not written.")
    omission = write_project_page(contents, options.output)
    print(f"Wrote {files.printable(options.output)}: {contents.summary['detail']}.")
    for note in filter(None, [omission, *project.data.notes]):
        print(with_option_names(note))


def _make_trace(options: argparse.Namespace) -> px.Trace:
    """Runs, records or opens what the options of `report` name, and returns its trace."""
    limits = _limits_of(options)
    settings = Settings.of(
        flags=options.flags, target=options.target, codegen=options.codegen, limits=limits
    )
    if options.recorded:
        opened = record.open_command(options.recorded, None, None, settings)
    elif read := reader_of(options.file):
        opened = read(options.file)
    else:
        program = load_within(options.file, options.args, limits)
        opened = program, settings.replace(pipeline=program.default_pipeline)
    if isinstance(opened, tuple):
        program, its_settings = opened
        if options.passes is not None:
            its_settings = its_settings.replace(pipeline=options.passes)
        return trace_of(program, its_settings)
    unused_options = ["passes", "args", "flags", "target"]
    if not options.recorded:
        unused_options.append("codegen")
    for name in unused_options:
        if getattr(options, name):
            raise px.Error(f"This run is not made by our LLVM, so --{name} would have no effect.")
    return opened


def run_report(options: argparse.Namespace) -> None:
    """Runs `passexplorer report`: writes a run as an HTML page, even if the run failed."""
    # Check this before the run, which may take long.
    files.check_may_replace(options.output, PAGE, [str(options.file or "")])
    if arguments := project_named_by(options):
        _report_project(options, arguments)
        return
    failure = None
    try:
        run = _make_trace(options).recording
    except px.RunError as problem:
        # The steps up to a crash are what a bug report wants.
        if problem.trace is None:
            raise
        run = problem.trace.recording
        failure = problem
    omission = write_page(run, options.output, options.function)
    print(f"Wrote {files.printable(options.output)}: {run.summary}.")
    notes = [f"{omission} Choose with --function."] if omission else []
    notes += hint_texts(run, is_quick=True)
    for note in filter(None, notes):
        print(with_option_names(note))
    if failure:
        raise failure
