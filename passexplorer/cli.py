"""The `passexplorer` command."""

import argparse
import hashlib
import importlib.util
import itertools
import json
import os
import re
import shlex
import sys
import urllib.parse
from collections.abc import Sequence
from pathlib import Path

import passexplorer as px
from passexplorer.course.folder import FIRST, write_course
from passexplorer.hints.hints import hint_texts
from passexplorer.installation import doctor
from passexplorer.pipeline.registry import search
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.command_lines import is_command
from passexplorer.programs.loading import load_within
from passexplorer.running import record
from passexplorer.running.opening import reader_of
from passexplorer.running.run import trace_of
from passexplorer.support import files
from passexplorer.support.arguments import Joined, Once
from passexplorer.viewer.page import PAGE, write_page

_COURSE = Path("passexplorer-course")
_STUDENTS = Path("passexplorer-students")
_RECORDING = (
    "In place of FILE, end with -- and a command for clang, rustc, cargo, opt or llc; or with "
    "-- compile_commands.json FILE."
)
_OPTIONS_FOR = {
    r"functions=\[\.\.\.\]": "--function",
    r"limits=px\.Limits\(\.\.\.\)": "--time-limit or --memory-limit",
    r'target=px\.Target\(triple="(\w+)"\)': r"--target=\1",
    r"""\b(args|flags)=\[['"](.*?)['"]\]""": r"--\1=\2",
    r"codegen=True": "--codegen",
    r"(, or u|\. U)se trace\.save": "",
}


def _is_for_another(notebook: Path, name: str, what: str) -> bool:
    """Whether its code has the path of a file of this name, and not the one that is wanted."""
    try:
        code = "".join(
            "".join(cell["source"]) for cell in json.loads(notebook.read_bytes())["cells"]
        )
    except (OSError, ValueError, LookupError, TypeError):
        return False
    spelled = re.escape(repr(name)[1:-1])
    paths = re.findall(rf"""['"]((?:[^'"\n]*/)?{spelled})['"]""", code)
    return bool(paths) and what[1:-1] not in paths


def _notebook_for(name: str, what: str) -> Path:
    """A notebook in the current folder that explores a Python expression. Edits are kept."""
    source = f"import passexplorer as px\n\npx.Explorer({what})"
    cell = {"cell_type": "code", "id": "explore", "source": source, "execution_count": None}
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells: list[object] = [{**cell, "outputs": [], "metadata": {}}]
    contents = {"cells": cells, "metadata": {"kernelspec": kernel}}
    # Files in two folders may have one name, and each has a notebook of its own.
    # Jupyter takes only names that are text, and a file's name has at most 255 bytes.
    stem = files.printable(name).replace("\\", "_").encode()[:200].decode(errors="ignore")
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    choices = (Path(f"explore-{stem}{ending}.ipynb") for ending in endings)
    notebook = next(choice for choice in choices if not _is_for_another(choice, name, what))
    if not notebook.exists():
        with files.writing(notebook) as file:
            file.write(json.dumps(contents | {"nbformat": 4, "nbformat_minor": 5}).encode())
    return notebook


def _notebook_of(given: argparse.Namespace) -> Path:
    if given.recorded:
        opened = record.opened(given.recorded, None, None, Settings())
        title = opened.recording.data.program if isinstance(opened, px.Trace) else opened[0].name
        # Each command has a notebook of its own.
        mark = hashlib.sha256(os.fsencode(given.recorded)).hexdigest()[:6]
        name = f"{Path(title).name}-{mark}"
        return _notebook_for(name, f"px.record({given.recorded!r})")
    if not given.file:
        return _tour(for_students=given.students)
    (reader_of(given.file) or px.load)(given.file)
    return _notebook_for(given.file.name, repr(str(given.file)))


def _tour(*, for_students: bool) -> Path:
    """The course's first notebook, once all of them are in a folder here. Edits are kept."""
    folder = _STUDENTS if for_students else _COURSE
    write_course(folder, solutions=not for_students)
    return folder / FIRST


def _lab(given: argparse.Namespace, rest: list[str]) -> None:
    if given.write_only:
        notebook = _notebook_of(given)
        print(f"Open {notebook} in Jupyter.")
        return
    if not importlib.util.find_spec("jupyterlab"):
        raise px.Error("JupyterLab is not installed. Run: pip install jupyterlab")
    notebook = _notebook_of(given)
    as_root = ["--allow-root"] * (os.geteuid() == 0)
    # Where no browser can be opened, the address that is printed leads to the notebook too.
    address = f"--LabApp.default_url=/lab/tree/{urllib.parse.quote(notebook.name)}"
    command = [sys.executable, "-m", "jupyterlab", str(notebook), address, *as_root, *rest]
    os.execv(sys.executable, command)


def _in_our_words(message: object) -> str:
    """A message for Python's users, with this command's options in the place of arguments."""
    text = str(message)
    for pattern, option in _OPTIONS_FOR.items():
        text = re.sub(pattern, option, text)
    # A file's name may have bytes that are not text.
    return text.encode(errors="backslashreplace").decode()


def _trace_for(given: argparse.Namespace) -> px.Trace:
    bounds = {"seconds": given.time_limit, "memory_mb": given.memory_limit}
    limits = px.Limits(**{name: value for name, value in bounds.items() if value is not None})
    settings = Settings.of(
        flags=given.flags, target=given.target, codegen=given.codegen, limits=limits
    )
    if given.recorded:
        opened = record.opened(given.recorded, None, None, settings)
    elif read := reader_of(given.file):
        opened = read(given.file)
    else:
        program = load_within(given.file, given.args, limits)
        opened = program, settings.replace(pipeline=program.default_pipeline)
    if isinstance(opened, tuple):
        program, own = opened
        return trace_of(
            program, own if given.passes is None else own.replace(pipeline=given.passes)
        )
    idle = ["passes", "args", "flags", "target", *["codegen"] * (not given.recorded)]
    for name in idle:
        if getattr(given, name):
            raise px.Error(f"This run is not made by our LLVM, so --{name} would have no effect.")
    return opened


def _report(given: argparse.Namespace) -> None:
    # Before the run, which may be long.
    files.check_may_replace(given.output, PAGE, [str(given.file or "")])
    failure = None
    try:
        run = _trace_for(given).recording
    except px.RunError as problem:
        # The steps up to a crash are what a bug report wants.
        if problem.trace is None:
            raise
        run, failure = problem.trace.recording, problem
    extract = write_page(run, given.output, given.function)
    print(f"Wrote {files.printable(given.output)}: {run.summary}.")
    for note in filter(
        None, [extract and f"{extract} Choose with --function.", *hint_texts(run, is_quick=True)]
    ):
        print(_in_our_words(note))
    if failure:
        raise failure


def _passes(given: argparse.Namespace) -> None:
    table = search(px.passes(), " ".join(given.word))
    if table.empty:
        raise px.Error(f"No pass's name or summary has {' '.join(given.word)!r}.")
    for row in table.itertuples():
        print(f"{row.name:<32} {row.scope:<10} {row.kind:<15} {row.summary}".rstrip())


def _doctor(_: argparse.Namespace) -> None:
    if not doctor.examine():
        raise px.Error("Something that it needs is broken.")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("passexplorer", description="Watch LLVM's passes at work.")
    commands = parser.add_subparsers(dest="command", required=True)
    lab = commands.add_parser(
        "lab",
        help="open JupyterLab on the tour, or on a file",
        description=f"Copies the course to ./{_COURSE}, or writes a notebook for FILE, and opens "
        "it. Your edits are kept. Other options, as --name=value, go to JupyterLab.",
        epilog=_RECORDING,
    )
    lab.add_argument("file", nargs="?", type=Path, metavar="FILE")
    lab.add_argument(
        "--students",
        action="store_true",
        help=f"copy the course without its solutions, to ./{_STUDENTS}",
    )
    lab.add_argument(
        "--write-only", action="store_true", help="write the notebooks, and do not start JupyterLab"
    )
    report = commands.add_parser(
        "report", help="write a run as one HTML file that works offline", epilog=_RECORDING
    )
    report.add_argument(
        "file",
        nargs="?",
        type=Path,
        metavar="FILE",
        help="C, C++, Rust, IR, bitcode, a log or a saved run",
    )
    report.add_argument(
        "--passes", action=Once, metavar="P", help="default: the compiler's, or default<O2>"
    )
    report.add_argument("-o", "--output", action=Once, type=Path, required=True, metavar="OUT.html")
    report.add_argument("--function", action="append", help="include only this; may be repeated")
    report.add_argument("--target", action=Once, help="a triple, or host")
    report.add_argument(
        "--args", action=Joined, default="", help="for the compiler, as in --args='-g -DN=4'"
    )
    report.add_argument(
        "--flags", action=Joined, default="", help="for LLVM, as in --flags=-unroll-threshold=0"
    )
    report.add_argument("--codegen", action="store_true", help="go on through the back end")
    report.add_argument("--time-limit", action=Once, type=float, metavar="SECONDS")
    report.add_argument("--memory-limit", action=Once, type=float, metavar="MB")
    passes = commands.add_parser("passes", help="list the passes, or search them")
    passes.add_argument("word", nargs="*", metavar="WORD")
    commands.add_parser("doctor", help="try each part, and say how to mend what is missing")
    return parser


def _is_to_be_recorded(word: str) -> bool:
    """Whether one word after -- is more than a FILE."""
    is_test = word.endswith((".ll", ".mir")) and os.path.isfile(word)  # noqa: PTH113
    return is_command(word) or (is_test and b"RUN:" in Path(word).read_bytes())


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and end with a message instead of a traceback if it fails."""
    parser = _parser()
    words = list(sys.argv[1:] if arguments is None else arguments)
    at = words.index("--") if "--" in words and words[0] != "passes" else len(words)
    if len(words) == at + 2 and not _is_to_be_recorded(words[-1]):
        at = len(words)
    given, rest = parser.parse_known_args(words[:at])
    command = words[at + 1 :]
    given.recorded = command[0] if len(command) == 1 else shlex.join(command)
    if rest and (given.command != "lab" or given.write_only):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if given.recorded and (given.file or getattr(given, "args", "")):
        parser.error("a command takes the place of FILE and --args")
    if given.command == "lab" and given.students and (given.file or given.recorded):
        parser.error("--students copies the course, so it takes no FILE or command")
    if given.command == "report" and not (given.file or given.recorded):
        parser.error("report needs a FILE, or -- and a command")
    try:
        if given.command == "lab":
            _lab(given, rest)
        else:
            {"report": _report, "passes": _passes, "doctor": _doctor}[given.command](given)
    except BrokenPipeError:
        os._exit(0)
    except (px.Error, OSError) as problem:
        sys.exit(f"passexplorer: {_in_our_words(problem)}")
