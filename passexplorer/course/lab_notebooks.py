"""Writes the notebook in which `passexplorer lab` opens a file, a command or a project."""

import hashlib
import itertools
import json
import os
import re
from pathlib import Path
from typing import Any

from passexplorer.projects.project import project
from passexplorer.support import files


def _explores_another_file(notebook: Path, name: str, expression: str) -> bool:
    """Returns whether a notebook names a file called `name`, but not at the wanted path.

    `expression` is the wanted path as a Python string literal.
    """
    try:
        code = "".join(
            "".join(cell["source"]) for cell in json.loads(notebook.read_bytes())["cells"]
        )
    except (OSError, ValueError, LookupError, TypeError):
        return False
    spelled = re.escape(repr(name)[1:-1])
    paths = re.findall(rf"""['"]((?:[^'"\n]*/)?{spelled})['"]""", code)
    return bool(paths) and expression[1:-1] not in paths


def write_notebook(name: str, expression: str) -> Path:
    """Writes a notebook of `px.Explorer(expression)` in this folder, and returns its path.

    If the notebook for this file exists already, it is kept as the user left it.
    """
    source = f"import passexplorer as px\n\npx.Explorer({expression})"
    cell = {"cell_type": "code", "id": "explore", "source": source, "execution_count": None}
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells: list[object] = [{**cell, "outputs": [], "metadata": {}}]
    contents = {"cells": cells, "metadata": {"kernelspec": kernel}}
    # Files in two folders may have one name, and each has a notebook of its own.
    # Jupyter takes only names that are text, and a file's name has at most 255 bytes.
    stem = files.printable(name).replace("\\", "_").encode()[:200].decode(errors="ignore")
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    choices = (Path(f"explore-{stem}{ending}.ipynb") for ending in endings)
    notebook = next(
        choice for choice in choices if not _explores_another_file(choice, name, expression)
    )
    if not notebook.exists():
        with files.writing(notebook) as file:
            file.write(json.dumps(contents | {"nbformat": 4, "nbformat_minor": 5}).encode())
    return notebook


def write_project_notebook(arguments: dict[str, Any]) -> Path:
    """Writes the notebook of a project's overview, which compiles it once it is on screen."""
    # Reading the build now reports a bad one before JupyterLab starts.
    title = project(**arguments, measure=False).title
    keywords = [f"{name}={value!r}" for name, value in arguments.items() if name != "command"]
    call = f"px.project({', '.join([repr(arguments['command']), *keywords])}, measure=False)"
    digest = hashlib.sha256(os.fsencode(call)).hexdigest()[:6]
    return write_notebook(f"{title}-{digest}", call)
