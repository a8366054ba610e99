"""Installs Debian's packages where that is allowed, and otherwise unpacks them into a folder."""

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
    """Runs a command, and returns whether it exited with 0."""
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def missing_packages(*packages: str) -> list[str]:
    """Returns the packages that are not installed, or none on a machine without dpkg."""
    if not shutil.which("dpkg"):
        return []
    return [package for package in packages if not _succeeds("dpkg", "--status", package)]


def root_prefix() -> list[str] | None:
    """Returns the words that go before a command to run it as root, or None if we may not."""
    if os.geteuid() == 0:
        return []
    # At a terminal, sudo may ask for a password.
    if shutil.which("sudo") and _succeeds("sudo", "-v" if sys.stdin.isatty() else "-nv"):
        return ["sudo"]
    return None


def _apt_install(prefix: list[str], *options: str, packages: tuple[str, ...]) -> bool:
    """Runs `apt-get update` and `apt-get install`, and returns whether the latter worked."""
    apt = [*prefix, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", *options]
    subprocess.run([*apt, "update"], check=False)
    command = [*apt, "install", "--yes", "--no-install-recommends", *packages]
    return subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode == 0


def install(*packages: str) -> bool:
    """Installs packages with apt. Returns False if it fails, is not there, or we may not run it."""
    if not shutil.which("apt-get"):
        return False
    root = root_prefix()
    if root is None:
        return False
    print(f"Running: apt-get install {' '.join(packages)}", flush=True)
    return _apt_install(root, packages=packages)


def unpack(folder: Path, *packages: str) -> bool:
    """Extracts packages into `folder`, with the dependencies that the machine lacks.

    It needs no root, and returns whether it worked.
    """
    if not shutil.which("apt-get"):
        return False
    print(f"Unpacking {' '.join(packages)} into {folder}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("lists", "archives"):
            Path(scratch, name, "partial").mkdir(parents=True)
        places = [f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}"]
        options = [*places, "-oDebug::NoLocking=1", "--download-only"]
        if not _apt_install([], *options, packages=packages):
            return False
        folder.mkdir(parents=True, exist_ok=True)
        archives = Path(scratch, "archives").glob("*.deb")
        return all(_succeeds("dpkg", "--extract", archive, folder) for archive in archives)
