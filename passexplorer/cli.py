"""The `passexplorer` command. Its options and its larger subcommands are in command_line/."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import passexplorer as px
from passexplorer.command_line.lab import run_lab
from passexplorer.command_line.messages import with_option_names
from passexplorer.command_line.options import PROGRAM_FAILS, parse_options
from passexplorer.command_line.report import run_report
from passexplorer.diagnosing.diagnose import diagnose
from passexplorer.installation import doctor
from passexplorer.pipeline.registry import search
from passexplorer.support import files
from passexplorer.toolchains.table import build_for


def _run_diagnose(options: argparse.Namespace) -> None:
    """Runs `passexplorer diagnose`: prints why a program fails, and exits with 3 if it does."""
    limits = px.Limits() if options.time_limit is None else px.Limits(seconds=options.time_limit)
    build = build_for(options.recorded, Path.cwd(), options.link, options.target, limits)
    diagnosis = diagnose(build, options.test, limits, run=options.run)
    print(with_option_names(diagnosis), flush=True)
    if options.report and diagnosis.blame == "compiler":
        diagnosis.report(options.report)
        print(f"\nWrote {files.printable(options.report)}.")
    elif options.report:
        print("\nThe compiler has not been shown to be wrong, so no report was written.")
    if diagnosis.fails:
        sys.exit(PROGRAM_FAILS)


def _run_passes(options: argparse.Namespace) -> None:
    """Runs `passexplorer passes`: prints the passes that match the search words."""
    table = search(px.passes(), " ".join(options.word))
    if table.empty:
        raise px.Error(f"No pass's name or summary has {' '.join(options.word)!r}.")
    for row in table.itertuples():
        print(f"{row.name:<32} {row.scope:<10} {row.kind:<15} {row.summary}".rstrip())


def _run_doctor(_: argparse.Namespace) -> None:
    """Runs `passexplorer doctor`: checks the installation, and fails if a part is broken."""
    if not doctor.examine():
        raise px.Error("A part that passexplorer needs is broken: see the list above.")


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs the `passexplorer` command. A failure ends it with a message, not a traceback."""
    options, jupyter_options = parse_options(arguments)
    try:
        if options.command == "lab":
            run_lab(options, jupyter_options)
        else:
            handlers = {
                "report": run_report,
                "diagnose": _run_diagnose,
                "passes": _run_passes,
                "doctor": _run_doctor,
            }
            handlers[options.command](options)
    except BrokenPipeError:
        os._exit(0)
    except (px.Error, OSError) as problem:
        sys.exit(f"passexplorer: {with_option_names(problem)}")
