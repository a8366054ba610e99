"""Uses the wheels in dist/ on the oldest and newest Pythons, here and in an older Debian."""

import os
import subprocess
import tempfile
from pathlib import Path

import check_install
import conda_forge
import provide
import userland
from build_wheels import DIST, PLATFORM, ROOT, WHEELS

NEWEST_PYTHON = "3.15"
TESTS = ROOT / "tests"


def check(version: str, *, in_userland: bool) -> None:
    """Raises unless the wheel for this version of Python works alone, and with compilers."""
    print(f"\nPython {version},", userland.RELEASE if in_userland else "here", flush=True)
    python, llvm = conda_forge.python(version), conda_forge.llvm()
    rust = conda_forge.prefix(f"rust-{provide.RUST}", f"rust={provide.RUST}")
    [wheel] = DIST.glob(f"*-{'cp311' if version == '3.11' else 'abi3'}-{PLATFORM}.whl")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # Whoever takes a wheel may have no compiler to build what it depends on.
        check_install.install(folder, python / "bin/python", "--only-binary=:all:", wheel)
        launcher = userland.launcher(folder, python, llvm, rust, TESTS) if in_userland else []
        check_install.use_alone(folder, launcher)
        use = [folder / "bin/python", TESTS / "installed/with_compilers.py", llvm, rust]
        environment = {"PATH": os.defpath, "HOME": scratch}
        subprocess.run([*launcher, *use], cwd=folder, env=environment, check=True)


if __name__ == "__main__":
    for python_version in WHEELS:
        check(python_version, in_userland=True)
    for python_version in (min(WHEELS), NEWEST_PYTHON):
        check(python_version, in_userland=False)
