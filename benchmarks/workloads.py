"""The programs that are measured, written as files so that opt and llc read the same bytes."""

import re
import subprocess
from pathlib import Path

from oracles import tool
from real_code import real


def _copies(ir: Path, count: int, folder: Path) -> Path:
    """One module with so many copies of another, each under its own names."""
    parts = []
    for number in range(count):
        parts.append(folder / f"copy{number}.ll")
        parts[-1].write_text(re.sub(r"@stbi_", f"@copy{number}_", ir.read_text()))
    linker = Path(tool("opt")).resolve().with_name("llvm-link")
    subprocess.run([linker, "-S", *parts, "-o", folder / "stb-x10.ll"], check=True)
    return folder / "stb-x10.ll"


def written(folder: Path) -> dict[str, Path]:
    """Each workload's file."""
    files = {name: folder / f"{name}.ll" for name in ("stb", "stb-g", "json", "regex-g")}
    for name, path in files.items():
        path.write_text(real(name).ir)
    return files | {"stb-x10": _copies(files["stb"], 10, folder)}
