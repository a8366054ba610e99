"""Runs programs in an older Debian, which is kept in build/. Making it needs root, or sudo."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import debian

# Debian 11, with glibc 2.31 and GCC 10.
RELEASE = "bullseye"
# The compiler is for plugins.
PACKAGES = ("g++", *debian.FOR_GRAPHVIZ.values())
FOLDER = Path(__file__).resolve().parent.parent / "build" / RELEASE


def _find_or_install(name: str, package: str) -> str:
    """Returns a program's path, and installs its Debian package if it is missing."""
    folders = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    if not shutil.which(name, path=folders):
        debian.install(package)
    path = shutil.which(name, path=folders)
    if path is None:
        sys.exit(f"{name} is needed. Install it, as with: sudo apt-get install {package}")
    return path


def _create_userland() -> None:
    """Puts the older Debian in `FOLDER`, unless it is there already."""
    # Written last, so that an interrupted download is not taken for a whole one.
    stamp = FOLDER.with_suffix(".complete")
    if stamp.exists():
        return
    root = debian.root_prefix()
    if root is None:
        sys.exit(f"Making {FOLDER} with debootstrap needs root, or sudo.")
    print(f"Putting Debian {RELEASE} in {FOLDER}", flush=True)
    # In a namespace of its own, what debootstrap mounts is gone when it ends, however it ends.
    debootstrap = [*root, "unshare", "--mount", _find_or_install("debootstrap", "debootstrap")]
    options = ["--variant=minbase", f"--include={','.join(PACKAGES)}"]
    subprocess.run([*debootstrap, *options, RELEASE, FOLDER], stdout=subprocess.DEVNULL, check=True)
    stamp.touch()


def launcher(writable: Path, *readable: Path) -> list[str | Path]:
    """Returns the words that go before a command to run it in the older Debian.

    Of this machine, the command sees only the given folders.
    """
    _create_userland()
    words: list[str | Path] = [_find_or_install("bwrap", "bubblewrap"), "--die-with-parent"]
    for name in ("bin", "etc", "lib", "lib64", "usr"):
        words += ["--ro-bind", FOLDER / name, f"/{name}"]
    words += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--bind", writable, writable]
    for folder in readable:
        words += ["--ro-bind", folder, folder]
    return [*words, "--"]
