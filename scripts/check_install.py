"""Installs a wheel or a URL into a new environment, and uses it with no other program in reach."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

NOTEBOOK_FOLDER = Path(__file__).parents[1] / "notebooks"
# Its arguments are the names of the notebooks that the package must have.
USE = """
import importlib.metadata, pathlib, shutil, sys
import passexplorer as px
from passexplorer.engine import pool

assert pathlib.Path(px.__file__).is_relative_to(sys.prefix), px.__file__
assert not any(map(shutil.which, ("clang", "opt", "dot")))
explorer = px.Explorer(px.example("licm"))
assert explorer.error is None, explorer.error
sent = {question[0]: answer for question, answer in explorer._viewer._overview["answers"]}
assert "for.body" in sent["graph"]["value"]["svg"], sent["graph"]
assert "<svg" in explorer.trace.final.domtree("hoist").svg
notebooks = pathlib.Path(px.__file__).parent.glob("notebooks/*.ipynb")
assert sorted(notebook.name for notebook in notebooks) == sys.argv[1:], "The course is not whole."
assert pathlib.Path(px.__file__).with_name("recorder.plugin").is_file()
assert sys.platform != "linux" or pathlib.Path(px.__file__).with_name("overlay.preload").is_file()
assert "LLVM" in importlib.metadata.distribution("passexplorer").read_text("licenses/NOTICE")

# The worker has LLVM and Graphviz loaded by now: none of it may come from an installed copy.
maps = pool.call("builtins", "eval", "open('/proc/self/maps').read()").value("Asking")
files = {line.split(maxsplit=5)[-1] for line in maps.splitlines()}
assert any("_native" in file for file in files)
outside = [file for file in files if not file.startswith(sys.prefix)]
# From 3.14 on, Python loads a zstd of its own.
words = ["llvm", "libgvc"]
if sys.version_info < (3, 14):
    words.append("zstd")
strays = [file for file in outside if any(word in file.lower() for word in words)]
assert not strays, strays
print("It runs and draws by itself:", explorer.trace)
"""


def install(folder: Path, python: str | Path, *arguments: str | Path) -> None:
    """Creates a virtual environment in `folder`, and runs `pip install` there with `arguments`."""
    subprocess.run([python, "-m", "venv", folder], check=True)
    pip = ["-m", "pip", "--disable-pip-version-check", "--quiet"]
    subprocess.run([folder / "bin/python", *pip, "install", "--no-compile", *arguments], check=True)


def use_alone(folder: Path, launcher: Sequence[str | Path] = ()) -> None:
    """Raises unless the package installed in `folder` works with no other program on PATH.

    `launcher` goes before each command, to run it in another userland.
    """
    environment = {"PATH": str(folder / "bin"), "HOME": str(folder)}
    notebooks = sorted(notebook.name for notebook in NOTEBOOK_FOLDER.glob("*.ipynb"))
    uses = [("python", "-c", USE, *notebooks), ("passexplorer", "passes", "mem2reg")]
    for program, *arguments in uses:
        command = [*launcher, folder / "bin" / program, *arguments]
        subprocess.run(command, cwd=folder, env=environment, check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        install(Path(scratch), sys.executable, sys.argv[1])
        use_alone(Path(scratch))
