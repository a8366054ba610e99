"""Declares the options of the `passexplorer` command, and checks that they go together."""

import argparse
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import passexplorer as px
from passexplorer.projects.folders import project_arguments
from passexplorer.support import files
from passexplorer.support.arguments import Joined, Once
from passexplorer.toolchains.table import is_command

COURSE_FOLDER = Path("passexplorer-course")
_STUDENTS_FOLDER = Path("passexplorer-students")

# The exit status of `diagnose` for a program that fails. An error has 1, and a wrong option 2.
PROGRAM_FAILS = 3

_RECORDING_HELP = (
    "In place of FILE, end with -- and a command for clang, rustc, cargo, opt or llc; or with "
    "-- compile_commands.json FILE. For the overview of a project, FILE is a build folder, a "
    "compile_commands.json or a cargo folder; or give --project, and end with -- and its command."
)


def _add_diagnose_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options of `passexplorer diagnose`."""
    parser.set_defaults(file=None)
    for option, metavar, help_text in (
        ("--test", "COMMAND", "with {} for the program, which works if this exits with 0"),
        ("--run", "COMMAND", "how to start the program if there is no test, as in '{} input.txt'"),
        ("--target", "NAME", "which program, if the build has several"),
        ("--link", "COMMAND", "the command that links it, if the build does not say"),
        ("--report", "OUT.ll", "if the compiler is at fault, write a reduced report here"),
    ):
        parser.add_argument(option, action=Once, metavar=metavar, help=help_text)
    parser.add_argument("--time-limit", action=Once, type=float, metavar="SECONDS")


def _add_project_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options with which `lab` and `report` take a whole project."""
    parser.add_argument(
        "--link", action=Once, metavar="COMMAND", help="the command that links a project"
    )
    parser.add_argument(
        "--project", action="store_true", help="take all the files of the command after --"
    )


def _add_lab_options(lab: argparse.ArgumentParser) -> None:
    """Adds the options of `passexplorer lab`."""
    lab.add_argument("file", nargs="?", type=Path, metavar="FILE")
    lab.add_argument(
        "--notebook-dir",
        "--ServerApp.root_dir",
        dest="root",
        metavar="FOLDER",
        help="the folder that JupyterLab shows, in place of the notebook's",
    )
    lab.add_argument(
        "--students",
        action="store_true",
        help="copy the course, or your own folder given as FILE, without its solutions",
    )
    lab.add_argument(
        "-o",
        "--output",
        action=Once,
        type=Path,
        metavar="FOLDER",
        help=f"where --students copies to, in place of ./{_STUDENTS_FOLDER}",
    )
    lab.add_argument(
        "--write-only", action="store_true", help="write the notebooks, and do not start JupyterLab"
    )
    lab.add_argument("--target", action=Once, help="the program of a project, by its name")
    _add_project_options(lab)


def _add_report_options(report: argparse.ArgumentParser) -> None:
    """Adds the options of `passexplorer report`."""
    report.add_argument(
        "file",
        nargs="?",
        type=Path,
        metavar="FILE",
        help="C, C++, Rust, IR, bitcode, a log, a saved run or a build folder",
    )
    report.add_argument(
        "--passes", action=Once, metavar="P", help="default: the compiler's, or default<O2>"
    )
    report.add_argument("-o", "--output", action=Once, type=Path, required=True, metavar="OUT.html")
    report.add_argument("--function", action="append", help="include only this; may be repeated")
    report.add_argument("--target", action=Once, help="a triple, or host; or a project's program")
    _add_project_options(report)
    report.add_argument(
        "--args", action=Joined, default="", help="for the compiler, as in --args='-g -DN=4'"
    )
    report.add_argument(
        "--flags", action=Joined, default="", help="for LLVM, as in --flags=-unroll-threshold=0"
    )
    report.add_argument("--codegen", action="store_true", help="go on through the back end")
    report.add_argument("--time-limit", action=Once, type=float, metavar="SECONDS")
    report.add_argument("--memory-limit", action=Once, type=float, metavar="MB")


def _parser() -> argparse.ArgumentParser:
    """Returns the parser for the command line and its subcommands."""
    parser = argparse.ArgumentParser("passexplorer", description="Watch LLVM's passes at work.")
    commands = parser.add_subparsers(dest="command", required=True)
    lab = commands.add_parser(
        "lab",
        help="open JupyterLab on the tour, a file or a project",
        description=f"Copies the course to ./{COURSE_FOLDER}, or writes a notebook for FILE, and "
        "opens it. Your edits are kept. Other options, as --name=value, go to JupyterLab.",
        epilog=_RECORDING_HELP,
    )
    _add_lab_options(lab)
    report = commands.add_parser(
        "report",
        help="write a run or a project as one HTML file that works offline",
        epilog=_RECORDING_HELP,
    )
    _add_report_options(report)
    _add_diagnose_options(
        commands.add_parser(
            "diagnose",
            help="find why a program fails when it is optimised",
            description="Builds the program in a scratch folder, and runs it many times. With no "
            "test, it must end as its -O0 build does, and print the same. The exit status is 0 if "
            f"it does not fail, and {PROGRAM_FAILS} if it does.",
            epilog="End with -- and a compiler's command that links the program, a cargo command, "
            "or a build folder.",
        )
    )
    passes = commands.add_parser("passes", help="list the passes, or search them")
    passes.add_argument("word", nargs="*", metavar="WORD")
    commands.add_parser("doctor", help="try each part, and say how to mend what is missing")
    return parser


def _is_to_be_recorded(word: str) -> bool:
    """Returns whether the only word after -- is a command or a lit test, not a plain FILE."""
    is_test = word.endswith((".ll", ".mir")) and os.path.isfile(word)  # noqa: PTH113
    return is_command(word) or (is_test and b"RUN:" in Path(word).read_bytes())


def _check_students_options(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    """Refuses the options of `lab` that do not go with --students, and fills in --output."""
    if not options.students:
        if options.output:
            parser.error("--output names the students' folder, so it needs --students")
        return
    if options.recorded or options.project or options.target or options.link:
        parser.error("--students copies notebooks, so it takes no command or project")
    if options.file and not files.with_home(options.file).is_dir():
        name = files.printable(options.file)
        parser.error(f"--students takes a folder of notebooks, and {name} is not a folder")
    options.output = options.output or _STUDENTS_FOLDER


def parse_options(arguments: Sequence[str] | None) -> tuple[argparse.Namespace, list[str]]:
    """Returns the options, and the unknown words, which `lab` gives to JupyterLab.

    `options.recorded` is the command after --, or "". Wrong options end the process.
    """
    parser = _parser()
    words = list(sys.argv[1:] if arguments is None else arguments)
    separator = words.index("--") if "--" in words and words[0] != "passes" else len(words)
    takes_file = words[:1] != ["diagnose"]
    if takes_file and len(words) == separator + 2 and not _is_to_be_recorded(words[-1]):
        separator = len(words)
    options, unrecognized = parser.parse_known_args(words[:separator])
    command = words[separator + 1 :]
    options.recorded = command[0] if len(command) == 1 else shlex.join(command)
    if options.command == "diagnose" and not options.recorded:
        parser.error("diagnose needs -- and the command that builds the program")
    if unrecognized and (options.command != "lab" or options.write_only):
        parser.error(f"unrecognized arguments: {' '.join(unrecognized)}")
    has_args_for_file = getattr(options, "args", "") and not options.project
    if options.recorded and (options.file or has_args_for_file):
        parser.error("a command takes the place of FILE and --args")
    if options.command == "lab":
        _check_students_options(parser, options)
    if getattr(options, "project", False) and not (options.file or options.recorded):
        parser.error("--project needs a command after --")
    if options.command == "report" and not (options.file or options.recorded):
        parser.error("report needs a FILE, or -- and a command")
    return options, unrecognized


def project_named_by(options: argparse.Namespace) -> dict[str, Any] | None:
    """Returns the arguments of `px.project` that the options give, or None if they give none."""
    arguments = project_arguments(options.file)
    if options.project and arguments is None:
        arguments = {"command": options.recorded or str(options.file)}
    if arguments is None:
        if options.link or (options.command == "lab" and options.target):
            raise px.Error("--target and --link choose a project's program. Give a build folder.")
        return None
    chosen = {"target": options.target, "link": options.link}
    return arguments | {name: value for name, value in chosen.items() if value}
