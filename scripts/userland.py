"""An older Debian in build/, in which to run programs. Making it needs root, or sudo."""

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


def _program(name: str, package: str) -> str:
    def find() -> str | None:
        return shutil.which(name) or shutil.which(name, path="/usr/sbin")

    if found := find() or (debian.install(package) and find()):
        return found
    sys.exit(f"{name} is needed. Install it, as with: sudo apt-get install {package}")


def _make() -> None:
    # Written last, so that an interrupted download is not taken for a whole one.
    stamp = FOLDER.with_suffix(".complete")
    if stamp.exists():
        return
    if (root := debian.as_root()) is None:
        sys.exit(f"Making {FOLDER} with debootstrap needs root, or sudo.")
    print(f"Putting Debian {RELEASE} in {FOLDER}", flush=True)
    # In a namespace of its own, what debootstrap mounts is gone when it ends, however it ends.
    debootstrap = [*root, "unshare", "--mount", _program("debootstrap", "debootstrap")]
    options = ["--variant=minbase", f"--include={','.join(PACKAGES)}"]
    subprocess.run([*debootstrap, *options, RELEASE, FOLDER], stdout=subprocess.DEVNULL, check=True)
    stamp.touch()


def launcher(writable: Path, *readable: Path) -> list[str | Path]:
    """What goes before a command to run it there. Of this machine, it sees only these folders."""
    _make()
    words: list[str | Path] = [_program("bwrap", "bubblewrap"), "--die-with-parent"]
    for name in ("bin", "etc", "lib", "lib64", "usr"):
        words += ["--ro-bind", FOLDER / name, f"/{name}"]
    words += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--bind", writable, writable]
    for folder in readable:
        words += ["--ro-bind", folder, folder]
    return [*words, "--"]
