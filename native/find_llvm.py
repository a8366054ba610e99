"""Find LLVM 22, for `pip install` and for `make` alike, and print its prefix.

It tries LLVM_DIR, then an installed LLVM, and then fetches conda-forge's into a cache folder.
"""

import contextlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

MAJOR = 22
APT_PACKAGES = (f"llvm-{MAJOR}-dev", "libzstd-dev", "zlib1g-dev")
CONDA_PACKAGES = (f"llvmdev={MAJOR}", f"clang={MAJOR}", "zlib", "zstd-static")
ADVICE = f"""\
passexplorer is built against LLVM {MAJOR}, and none was found. Install it with one of

    sudo apt-get install {" ".join(APT_PACKAGES)} clang-{MAJOR}
    brew install llvm@{MAJOR} zstd
    conda install -c conda-forge {" ".join(CONDA_PACKAGES)}

or set LLVM_DIR to where it is. With micromamba, mamba or conda on PATH, it is fetched for you."""


class NotFoundError(Exception):
    """There is no LLVM to build against. The message says what to do."""


def say(message: str) -> None:
    """Print a message to stderr, and to the terminal too if pip is hiding the build's output."""
    print(message, file=sys.stderr, flush=True)
    if not sys.stderr.isatty():
        with contextlib.suppress(OSError):
            Path("/dev/tty").write_text(f"\n{message}\n")


def cache_prefix() -> Path:
    """Return the folder for conda-forge's LLVM, where passexplorer also looks for clang."""
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(cache, "passexplorer", f"llvm-{MAJOR}")


def major_version(prefix: Path) -> int | None:
    """Return the major version of the LLVM at `prefix`, or None if it cannot be built against."""
    header = prefix / "include/llvm/Config/llvm-config.h"
    if not (header.is_file() and (prefix / "lib/libLLVMPasses.a").is_file()):
        return None
    match = re.search(r"LLVM_VERSION_MAJOR (\d+)", header.read_text())
    return int(match[1]) if match else None


def prefix_in(folder: str) -> Path:
    """Return the prefix of the LLVM that LLVM_DIR names, by its prefix or a folder inside it."""
    path = Path(folder).absolute()
    for prefix in (path, *path.parents[:3]):
        if (major := major_version(prefix)) == MAJOR:
            return prefix
        if major:
            raise NotFoundError(f"LLVM_DIR={folder} is LLVM {major}, but LLVM {MAJOR} is needed.")
    raise NotFoundError(f"LLVM_DIR={folder} holds no LLVM {MAJOR} headers and static libraries.")


def installed_prefixes() -> Iterator[Path]:
    """Yield the prefixes on this machine that may hold an LLVM of any version."""
    for folder in os.get_exec_path():
        for name in (f"llvm-config-{MAJOR}", "llvm-config"):
            if Path(folder, name).is_file():
                yield Path(folder, name).resolve().parent.parent
    if conda_prefix := os.environ.get("CONDA_PREFIX"):
        yield Path(conda_prefix)
    # Homebrew keeps LLVM off PATH.
    if brew := shutil.which("brew"):
        for formula in (f"llvm@{MAJOR}", "llvm"):
            yield Path(brew).parent.parent / "opt" / formula


def fetch(prefix: Path, packages: tuple[str, ...], what: str) -> Path | None:
    """Install conda-forge's packages in `prefix`, once, and return it; or None if that fails."""
    # Written last, so that an interrupted download is not taken for a whole one.
    stamp = prefix / ".complete"
    if stamp.exists():
        return prefix
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        return None
    say(f"Fetching {what} from conda-forge into {prefix}")
    shutil.rmtree(prefix, ignore_errors=True)
    options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
    command = [conda, "create", *options, "--prefix", str(prefix), *packages]
    # The packages' own cache goes beside the prefix, since the usual one may be root's.
    environment = {"CONDA_PKGS_DIRS": str(prefix.parent / "packages"), **os.environ}
    if subprocess.run(command, stdout=sys.stderr, env=environment, check=False).returncode:
        say(f"{conda} could not fetch {what}.")
        return None
    stamp.touch()
    return prefix


def from_conda() -> Path | None:
    """Return the prefix of conda-forge's LLVM and clang, fetching them if necessary."""
    return fetch(cache_prefix(), CONDA_PACKAGES, f"LLVM {MAJOR}")


def find() -> Path:
    """Return the prefix of LLVM 22, or raise NotFoundError with advice on installing it."""
    if folder := os.environ.get("LLVM_DIR"):
        return prefix_in(folder)
    for candidate in installed_prefixes():
        if major_version(candidate) == MAJOR:
            return candidate
    prefix = from_conda()
    if prefix is None:
        raise NotFoundError(ADVICE)
    return prefix


if __name__ == "__main__":
    try:
        print(find())
    except NotFoundError as problem:
        sys.exit(str(problem))
