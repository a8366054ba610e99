"""The `passexplorer` command."""

import argparse
import importlib.util
import json
import os
import shutil
import sys
import urllib.parse
from collections.abc import Sequence
from pathlib import Path

import passexplorer as px
from passexplorer.pipeline.registry import search
from passexplorer.trace.trace import recording_of

# An installed package has the notebooks inside it, and a checkout has them beside it.
_NOTEBOOKS = [Path(__file__).parent / "notebooks", Path(__file__).parent.parent / "notebooks"]
_COURSE = Path("passexplorer-course")


def _notebook_for(file: Path) -> Path:
    """A notebook in the current folder that explores a file. Edits are kept."""
    px.load(file)
    notebook = Path(f"explore-{file.name}.ipynb")
    if not notebook.exists():
        source = f"import passexplorer as px\n\npx.Explorer({str(file)!r})"
        cell = {"cell_type": "code", "id": "explore", "source": source, "execution_count": None}
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        cells: list[object] = [{**cell, "outputs": [], "metadata": {}}]
        contents = {"cells": cells, "metadata": {"kernelspec": kernel}}
        notebook.write_text(json.dumps(contents | {"nbformat": 4, "nbformat_minor": 5}))
    return notebook


def _tour() -> Path:
    """The course's first notebook, once all of them are in a folder here. Edits are kept."""
    originals = next(folder for folder in _NOTEBOOKS if folder.is_dir())
    _COURSE.mkdir(exist_ok=True)
    for notebook in originals.glob("*.ipynb"):
        if not (_COURSE / notebook.name).exists():
            shutil.copyfile(notebook, _COURSE / notebook.name)
    return _COURSE / "01-tour.ipynb"


def _lab(given: argparse.Namespace, rest: list[str]) -> None:
    if not importlib.util.find_spec("jupyterlab"):
        raise px.Error("JupyterLab is not installed. Run: pip install jupyterlab")
    notebook = _notebook_for(given.file) if given.file else _tour()
    as_root = ["--allow-root"] * (os.geteuid() == 0)
    # Where no browser can be opened, the address that is printed leads to the notebook too.
    address = f"--LabApp.default_url=/lab/tree/{urllib.parse.quote(notebook.name)}"
    command = [sys.executable, "-m", "jupyterlab", str(notebook), address, *as_root, *rest]
    os.execv(sys.executable, command)


def _report(given: argparse.Namespace) -> None:
    program = px.load(given.file, args=given.args)
    try:
        trace = px.run(program, given.passes, flags=given.flags, target=given.target)
    except px.RunError as problem:
        # The steps up to a crash are what a bug report wants.
        if problem.trace is not None:
            problem.trace.to_html(given.output, given.function)
        raise
    trace.to_html(given.output, given.function)
    print(f"Wrote {given.output}: {recording_of(trace).summary}.")


def _passes(given: argparse.Namespace) -> None:
    table = search(px.passes(), " ".join(given.word))
    if table.empty:
        raise px.Error(f"No pass's name or summary has {' '.join(given.word)!r}.")
    for row in table.itertuples():
        print(f"{row.name:<32} {row.scope:<10} {row.kind:<15} {row.summary}".rstrip())


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("passexplorer", description="Watch LLVM's passes at work.")
    commands = parser.add_subparsers(dest="command", required=True)
    lab = commands.add_parser(
        "lab",
        help="open JupyterLab on the tour, or on a file",
        description=f"Copies the course to ./{_COURSE}, or writes a notebook for FILE, and opens "
        "it. No file is overwritten. Other options, as --name=value, go to JupyterLab.",
    )
    lab.add_argument("file", nargs="?", type=Path, metavar="FILE")
    report = commands.add_parser("report", help="write a run as one HTML file that works offline")
    report.add_argument("file", type=Path, metavar="FILE", help="C, C++, Rust, IR or bitcode")
    report.add_argument("--passes", default="default<O2>", metavar="P", help="default: %(default)s")
    report.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.html")
    report.add_argument("--function", action="append", help="include only this; may be repeated")
    report.add_argument("--target", help="a triple, or host")
    report.add_argument("--args", default="", help="for the compiler, as in --args='-g -DN=4'")
    report.add_argument("--flags", default="", help="for LLVM, as in --flags=-unroll-threshold=0")
    passes = commands.add_parser("passes", help="list the passes, or search them")
    passes.add_argument("word", nargs="*", metavar="WORD")
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and end with a message instead of a traceback if it fails."""
    parser = _parser()
    given, rest = parser.parse_known_args(arguments)
    try:
        if given.command == "lab":
            _lab(given, rest)
        else:
            {"report": _report, "passes": _passes}[given.command](parser.parse_args(arguments))
    except BrokenPipeError:
        os._exit(0)
    except (px.Error, OSError) as problem:
        sys.exit(f"passexplorer: {problem}")
