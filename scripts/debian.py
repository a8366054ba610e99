"""Debian's packages: installed where that is allowed, and otherwise unpacked into a folder."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# The libraries that pygraphviz's wheel takes from the system, and the package that has each.
FOR_GRAPHVIZ = {
    "expat": "libexpat1",
    "gobject-2.0": "libglib2.0-0",
    "Xext": "libxext6",
    "Xrender": "libxrender1",
}


def _succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def lacking(*packages: str) -> list[str]:
    """Those that are not installed; none on a machine without dpkg."""
    if not shutil.which("dpkg"):
        return []
    return [package for package in packages if not _succeeds("dpkg", "--status", package)]


def as_root() -> list[str] | None:
    """What goes before a command to run it as root; None if we may not."""
    if os.geteuid() == 0:
        return []
    # At a terminal, sudo may ask for a password.
    if shutil.which("sudo") and _succeeds("sudo", "-v" if sys.stdin.isatty() else "-nv"):
        return ["sudo"]
    return None


def _apt(prefix: list[str], *options: str, packages: tuple[str, ...]) -> bool:
    apt = [*prefix, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", *options]
    subprocess.run([*apt, "update"], check=False)
    command = [*apt, "install", "--yes", "--no-install-recommends", *packages]
    return subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode == 0


def install(*packages: str) -> bool:
    """Run apt, if it is there and we may."""
    if not shutil.which("apt-get") or (root := as_root()) is None:
        return False
    print(f"Running: apt-get install {' '.join(packages)}", flush=True)
    return _apt(root, packages=packages)


def unpack(folder: Path, *packages: str) -> bool:
    """Put the files of these packages, and of those that they need and the machine lacks, there."""
    if not shutil.which("apt-get"):
        return False
    print(f"Unpacking {' '.join(packages)} into {folder}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("lists", "archives"):
            Path(scratch, name, "partial").mkdir(parents=True)
        places = [f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}"]
        if not _apt([], *places, "-oDebug::NoLocking=1", "--download-only", packages=packages):
            return False
        folder.mkdir(parents=True, exist_ok=True)
        archives = Path(scratch, "archives").glob("*.deb")
        return all(_succeeds("dpkg", "--extract", archive, folder) for archive in archives)
