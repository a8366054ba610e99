"""`passexplorer lab`: writes a notebook or the course, and opens it in JupyterLab."""

import argparse
import hashlib
import importlib.util
import os
import sys
import urllib.parse
from pathlib import Path

import passexplorer as px
from passexplorer.command_line.options import (
    COURSE_FOLDER,
    project_named_by,
)
from passexplorer.course.folder import course_folder, write_course
from passexplorer.course.handout.hand_out import hand_out
from passexplorer.course.lab_notebooks import write_notebook, write_project_notebook
from passexplorer.pipeline.settings import Settings
from passexplorer.running import record
from passexplorer.running.opening import reader_of
from passexplorer.support import files

# JupyterLab's simple interface. The default workspace would bring back the user's open side bars.
_FULL_WIDTH_INTERFACE = "doc/workspaces/passexplorer"


def _prepare_notebook(options: argparse.Namespace) -> Path:
    """Writes the notebook that `lab` should open, if it is missing, and returns its path."""
    if options.students:
        return _hand_out(options.file or course_folder(), options.output)
    if arguments := project_named_by(options):
        return write_project_notebook(arguments)
    if options.recorded:
        opened = record.open_command(options.recorded, None, None, Settings())
        title = opened.recording.data.program if isinstance(opened, px.Trace) else opened[0].name
        # Each command has a notebook of its own.
        digest = hashlib.sha256(os.fsencode(options.recorded)).hexdigest()[:6]
        name = f"{Path(title).name}-{digest}"
        return write_notebook(name, f"px.record({options.recorded!r})")
    if not options.file:
        return write_course(COURSE_FOLDER)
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


def run_lab(options: argparse.Namespace, jupyter_options: list[str]) -> None:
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
