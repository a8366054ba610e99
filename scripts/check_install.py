"""Installs a wheel or a URL into a new environment, and uses it with no other program in reach."""

import subprocess
import sys
import tempfile
import venv
from pathlib import Path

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
assert len(list(pathlib.Path(px.__file__).parent.glob("notebooks/*.ipynb"))) == 17
assert pathlib.Path(px.__file__).with_name("recorder.plugin").is_file()
assert "LLVM" in importlib.metadata.distribution("passexplorer").read_text("licenses/NOTICE")

# The worker has LLVM and Graphviz loaded by now: none of it may come from an installed copy.
maps = pool.call("builtins", "eval", "open('/proc/self/maps').read()").value("Asking")
files = {line.split(maxsplit=5)[-1] for line in maps.splitlines()}
assert any("_native" in file for file in files)
outside = [file for file in files if not file.startswith(sys.prefix)]
strays = [file for file in outside if any(w in file.lower() for w in ("llvm", "libgvc", "zstd"))]
assert not strays, strays
print("It runs and draws by itself:", explorer.trace)
"""


def check(requirement: str) -> None:
    """Exit with an error unless the package works alone."""
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        python = Path(folder, "bin/python")
        pip = ["-m", "pip", "--disable-pip-version-check", "--quiet"]
        subprocess.run([python, *pip, "install", requirement], check=True)
        bare = {"PATH": str(python.parent), "HOME": folder}
        subprocess.run([python, "-c", USE], cwd=folder, env=bare, check=True)
        subprocess.run(
            [python.with_name("passexplorer"), "passes", "mem2reg"], env=bare, check=True
        )


if __name__ == "__main__":
    check(sys.argv[1])
