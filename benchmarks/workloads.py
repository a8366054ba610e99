"""The programs that are measured, written as files so that opt and llc read the same bytes."""

import re
import subprocess
from pathlib import Path

from oracles import tool
from real_code import many_loops, many_printfs, real

# The workloads that are compiled from real libraries.
REAL = ("stb", "stb-g", "json", "regex-g")


def _copies(ir: Path, count: int, folder: Path) -> Path:
    """Link some copies of a module, each under its own names, and return the file."""
    parts = []
    for number in range(count):
        parts.append(folder / f"copy{number}.ll")
        parts[-1].write_text(re.sub(r"@stbi_", f"@copy{number}_", ir.read_text()))
    linker = Path(tool("opt")).resolve().with_name("llvm-link")
    subprocess.run([linker, "-S", *parts, "-o", folder / "stb-x10.ll"], check=True)
    return folder / "stb-x10.ll"


def write_all(folder: Path) -> dict[str, Path]:
    """Write each workload into a folder, and return the paths by name."""
    programs = {name: real(name) for name in REAL}
    programs["loops-100"] = many_loops(100)
    programs["loops"] = many_loops(1000)
    programs["printf"] = many_printfs(4000)
    files = {name: folder / f"{name}.ll" for name in programs}
    for name, path in files.items():
        path.write_text(programs[name].ir)
    return files | {"stb-x10": _copies(files["stb"], 10, folder)}
