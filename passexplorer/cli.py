"""The `passexplorer` command."""

import argparse
import hashlib
import importlib.util
import os
import re
import shlex
import sys
import urllib.parse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import passexplorer as px
from passexplorer.course.folder import course_folder, write_course
from passexplorer.course.handout.hand_out import hand_out
from passexplorer.course.lab_notebooks import write_notebook, write_project_notebook
from passexplorer.diagnosing.diagnose import diagnose
from passexplorer.hints.hints import hint_texts
from passexplorer.installation import doctor
from passexplorer.pipeline.registry import search
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.loading import load_within
from passexplorer.projects.folders import project_arguments
from passexplorer.running import record
from passexplorer.running.opening import reader_of
from passexplorer.running.run import trace_of
from passexplorer.support import files
from passexplorer.support.arguments import Joined, Once
from passexplorer.toolchains.table import build_for, is_command
from passexplorer.viewer.page import PAGE, write_page
from passexplorer.viewer.project_page import write_project_page
from passexplorer.viewer.project_summary import contents_of_project

_COURSE_FOLDER = Path("passexplorer-course")
_STUDENTS_FOLDER = Path("passexplorer-students")
# JupyterLab's simple interface. The default workspace would bring back the user's open side bars.
_FULL_WIDTH_INTERFACE = "doc/workspaces/passexplorer"
# The exit status of `diagnose` for a program that fails. An error has 1, and a wrong option 2.
_PROGRAM_FAILS = 3
_RECORDING_HELP = (
    "In place of FILE, end with -- and a command for clang, rustc, cargo, opt or llc; or with "
    "-- compile_commands.json FILE. For the overview of a project, FILE is a build folder, a "
    "compile_commands.json or a cargo folder; or give --project, and end with -- and its command."
)
_OPTION_FOR_ARGUMENT = {
    r"functions=\[\.\.\.\]": "--function",
    r"limits=px\.Limits\(\.\.\.\)": "--time-limit or --memory-limit",
    r'target=px\.Target\(triple="(\w+)"\)': r"--target=\1",
    r"""\b(args|flags)=\[['"](.*?)['"]\]""": r"--\1=\2",
    r"call \.report\(path\)": "add --report=OUT.ll",
    r'\brun="(.*?)"': r"--run='\1'",
    r", which \.step\.diff\(\) has": "",
    r"codegen=True": "--codegen",
    r"(?<![-\w])(target|link)=(?!px)": r"--\1=",
    r"(, or u|\. U)se trace\.save": "",
}


def _project_named_by(options: argparse.Namespace) -> dict[str, Any] | None:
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


def _prepare_notebook(options: argparse.Namespace) -> Path:
    """Writes the notebook that `lab` should open, if it is missing, and returns its path."""
    if options.students:
        return _hand_out(options.file or course_folder(), options.output)
    if arguments := _project_named_by(options):
        return write_project_notebook(arguments)
    if options.recorded:
        opened = record.opened(options.recorded, None, None, Settings())
        title = opened.recording.data.program if isinstance(opened, px.Trace) else opened[0].name
        # Each command has a notebook of its own.
        digest = hashlib.sha256(os.fsencode(options.recorded)).hexdigest()[:6]
        name = f"{Path(title).name}-{digest}"
        return write_notebook(name, f"px.record({options.recorded!r})")
    if not options.file:
        return write_course(_COURSE_FOLDER)
    # Reading the file now reports a bad one before JupyterLab starts.
    read = reader_of(options.file) or px.load
    read(options.file)
    return write_notebook(options.file.name, repr(str(options.file)))


def _hand_out(source: Path, destination: Path) -> Path:
    """Copies a folder for students, prints what was done, and returns the first notebook's path."""
    report = hand_out(source, destination)
    print(f"In {files.printable(destination)}:\n{report}", flush=True)
    if report.failure_count:
        raise px.Error("Not everything could be handed out. Mend what is listed, and run it again.")
    if not report.notebooks:
        raise px.Error("Every notebook was left out, for the reasons that are listed.")
    return files.with_home(destination) / min(report.notebooks, key=lambda path: len(path.parts))


def _run_lab(options: argparse.Namespace, jupyter_options: list[str]) -> None:
    """Runs `passexplorer lab`: writes the notebook, then replaces this process with JupyterLab."""
    if options.write_only:
        notebook = _prepare_notebook(options)
        print(f"Open {files.printable(notebook)} in Jupyter.")
        return
    if not importlib.util.find_spec("jupyterlab"):
        raise px.Error("JupyterLab is not installed. Run: pip install jupyterlab")
    notebook = _prepare_notebook(options)
    as_root = ["--allow-root"] if os.geteuid() == 0 else []
    root = files.absolute(options.root or options.output or notebook.parent).resolve()
    if not notebook.resolve().is_relative_to(root):
        raise px.Error(f"JupyterLab could not open {notebook}, which is outside {root}.")
    path = urllib.parse.quote(str(notebook.resolve().relative_to(root)))
    # The course keeps the usual interface, whose file browser lists the notebooks.
    is_course = options.students or not (options.file or options.recorded)
    interface = "lab" if is_course else _FULL_WIDTH_INTERFACE
    address = f"--LabApp.default_url=/{interface}/tree/{path}"
    command = [sys.executable, "-m", "jupyterlab", f"--notebook-dir={root}", address, *as_root]
    os.execv(sys.executable, command + jupyter_options)


def _with_option_names(message: object) -> str:
    """Rewrites a message to name this command's options in place of Python's arguments."""
    text = str(message)
    for pattern, option in _OPTION_FOR_ARGUMENT.items():
        text = re.sub(pattern, option, text)
    # A file's name may have bytes that are not text.
    return text.encode(errors="backslashreplace").decode()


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
        print(_with_option_names(note))


def _make_trace(options: argparse.Namespace) -> px.Trace:
    """Runs, records or opens what the options of `report` name, and returns its trace."""
    limits = _limits_of(options)
    settings = Settings.of(
        flags=options.flags, target=options.target, codegen=options.codegen, limits=limits
    )
    if options.recorded:
        opened = record.opened(options.recorded, None, None, settings)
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


def _run_report(options: argparse.Namespace) -> None:
    """Runs `passexplorer report`: writes a run as an HTML page, even if the run failed."""
    # Check this before the run, which may take long.
    files.check_may_replace(options.output, PAGE, [str(options.file or "")])
    if arguments := _project_named_by(options):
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
        print(_with_option_names(note))
    if failure:
        raise failure


def _run_diagnose(options: argparse.Namespace) -> None:
    """Runs `passexplorer diagnose`: prints why a program fails, and exits with 3 if it does."""
    limits = px.Limits() if options.time_limit is None else px.Limits(seconds=options.time_limit)
    build = build_for(options.recorded, Path.cwd(), options.link, options.target, limits)
    diagnosis = diagnose(build, options.test, limits, run=options.run)
    print(_with_option_names(diagnosis), flush=True)
    if options.report and diagnosis.blame == "compiler":
        diagnosis.report(options.report)
        print(f"\nWrote {files.printable(options.report)}.")
    elif options.report:
        print("\nThe compiler has not been shown to be wrong, so no report was written.")
    if diagnosis.fails:
        sys.exit(_PROGRAM_FAILS)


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


def _parser() -> argparse.ArgumentParser:
    """Returns the parser for the command line and its subcommands."""
    parser = argparse.ArgumentParser("passexplorer", description="Watch LLVM's passes at work.")
    commands = parser.add_subparsers(dest="command", required=True)
    lab = commands.add_parser(
        "lab",
        help="open JupyterLab on the tour, a file or a project",
        description=f"Copies the course to ./{_COURSE_FOLDER}, or writes a notebook for FILE, and "
        "opens it. Your edits are kept. Other options, as --name=value, go to JupyterLab.",
        epilog=_RECORDING_HELP,
    )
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
    report = commands.add_parser(
        "report",
        help="write a run or a project as one HTML file that works offline",
        epilog=_RECORDING_HELP,
    )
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
    lab.add_argument("--target", action=Once, help="the program of a project, by its name")
    for subcommand in (lab, report):
        subcommand.add_argument(
            "--link", action=Once, metavar="COMMAND", help="the command that links a project"
        )
        subcommand.add_argument(
            "--project", action="store_true", help="take all the files of the command after --"
        )
    report.add_argument(
        "--args", action=Joined, default="", help="for the compiler, as in --args='-g -DN=4'"
    )
    report.add_argument(
        "--flags", action=Joined, default="", help="for LLVM, as in --flags=-unroll-threshold=0"
    )
    report.add_argument("--codegen", action="store_true", help="go on through the back end")
    report.add_argument("--time-limit", action=Once, type=float, metavar="SECONDS")
    report.add_argument("--memory-limit", action=Once, type=float, metavar="MB")
    _add_diagnose_options(
        commands.add_parser(
            "diagnose",
            help="find why a program fails when it is optimised",
            description="Builds the program in a scratch folder, and runs it many times. With no "
            "test, it must end as its -O0 build does, and print the same. The exit status is 0 if "
            f"it does not fail, and {_PROGRAM_FAILS} if it does.",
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


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs the `passexplorer` command. A failure ends it with a message, not a traceback."""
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
    try:
        if options.command == "lab":
            _run_lab(options, unrecognized)
        else:
            handlers = {
                "report": _run_report,
                "diagnose": _run_diagnose,
                "passes": _run_passes,
                "doctor": _run_doctor,
            }
            handlers[options.command](options)
    except BrokenPipeError:
        os._exit(0)
    except (px.Error, OSError) as problem:
        sys.exit(f"passexplorer: {_with_option_names(problem)}")
