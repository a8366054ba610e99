"""Builds the portable wheels into dist/. Run it with the Python of `make dist`.

Both are built in build/manylinux, where the second recompiles only what includes Python's headers.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

import conda_forge

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build/manylinux"
# One copy for both Pythons: scikit-build-core empties a build folder that another copy has used.
BACKEND = BUILD / "backend"
DIST = ROOT / "dist"
GLIBC = "2.28"
PLATFORM = f"manylinux_{GLIBC.replace('.', '_')}_x86_64"
# The GCC that built conda-forge's LLVM, and the one whose libstdc++ is the newest PLATFORM allows.
GCC, OLD_GCC = 14, 7
# The Python that builds each wheel, and the stable ABI to build for. nanobind's starts at 3.12.
WHEELS = {"3.11": "", "3.12": "cp312"}
# PyPI's limit.
MAX_BYTES = 100_000_000


def _toolchain() -> Path:
    """Returns the bin/ of a GCC that compiles for an old glibc."""
    compiler = (f"gxx_impl_linux-64={GCC}", f"sysroot_linux-64={GLIBC}")
    name = f"manylinux-gcc-{GCC}"
    return conda_forge.prefix(name, *compiler, "cmake", "ninja", "patchelf") / "bin"


def _environment() -> dict[str, str]:
    """Returns the environment variables, with that GCC first on PATH."""
    return os.environ | {"PATH": f"{_toolchain()}{os.pathsep}{os.environ['PATH']}"}


def _link_flags(compiler: Path) -> str:
    """Returns flags that make a module need only an old libstdc++, and nothing from this machine.

    LLVM calls a few functions that the old one lacks, and those alone are linked in. Linking all
    of it in would give a process two C++ runtimes: ours, and a plugin's or a compiler's.
    """

    def compiler_file(name: str) -> str:
        return subprocess.check_output([compiler, f"-print-file-name={name}"], text=True).strip()

    old = conda_forge.prefix(f"libstdcxx-ng-{OLD_GCC}", f"libstdcxx-ng={OLD_GCC}")
    folder = BUILD / "linker"
    folder.mkdir(parents=True, exist_ok=True)
    script = f'INPUT("{old}/lib/libstdc++.so.6" "{compiler_file("libstdc++.a")}")\n'
    (folder / "libstdc++.so").write_text(script)
    # conda-forge's GCC would put its own lib/ on every module's search path.
    specs = Path(compiler_file("specs")).read_text()
    (folder / "specs").write_text(re.sub(r"-rpath [^\s}]+", "", specs))
    # Before glibc 2.34, threads and dlopen are in libraries of their own.
    return f"-specs={folder}/specs -L{folder} -Wl,--exclude-libs,libstdc++.a -pthread -ldl"


def _build(version: str, stable_abi: str, folder: Path) -> None:
    """Builds the wheel for a version of Python into `folder`, with no manylinux tag yet."""
    python = conda_forge.python(version) / "bin/python"
    compiler = _toolchain() / "x86_64-conda-linux-gnu-g++"
    environment = _environment() | {
        "PYTHONPATH": str(BACKEND),
        "CXX": str(compiler),
        "CXXFLAGS": "",
        "LLVM_DIR": str(conda_forge.llvm()),
    }
    settings = {
        "build-dir": BUILD / "objects",
        "wheel.py-api": stable_abi,
        "cmake.define.CMAKE_MODULE_LINKER_FLAGS": _link_flags(compiler),
        # CMake's cache has what it learnt of the other Python.
        "cmake.args": f"-U*Python_*;-DPython_EXECUTABLE={python}",
    }
    pip = [str(python), "-m", "pip", "wheel", "--verbose", "--no-deps", "--no-build-isolation"]
    configured = (f"-C{name}={value}" for name, value in settings.items())
    subprocess.run([*pip, "--wheel-dir", folder, *configured, ROOT], env=environment, check=True)


def _tag(wheel: Path) -> Path:
    """Has auditwheel check a wheel against PLATFORM. Returns a copy that has that tag."""
    folder = wheel.parent / "tagged"
    repair = ["repair", "--plat", PLATFORM, "--only-plat", f"--wheel-dir={folder}", str(wheel)]
    subprocess.run([sys.executable, "-m", "auditwheel", *repair], env=_environment(), check=True)
    [tagged] = folder.iterdir()
    with zipfile.ZipFile(tagged) as archive:
        copied = [name for name in archive.namelist() if ".libs/" in name]
    if copied:
        sys.exit(f"auditwheel copied in libraries that NOTICE does not cover: {copied}")
    size = tagged.stat().st_size
    if size >= MAX_BYTES:
        sys.exit(f"{tagged.name} has {size:,} bytes, and must have under {MAX_BYTES:,}.")
    return tagged


def main() -> None:
    """Replaces dist/ with the wheels."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        sys.exit("The portable wheels are built on Linux on x86-64. Here, run: make wheel")
    requires = tomllib.loads((ROOT / "pyproject.toml").read_text())["build-system"]["requires"]
    if not BACKEND.exists():
        pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet"]
        subprocess.run([*pip, "install", "--target", BACKEND, *requires], check=True)
    shutil.rmtree(DIST, ignore_errors=True)
    DIST.mkdir()
    for version, stable_abi in WHEELS.items():
        with tempfile.TemporaryDirectory() as folder:
            _build(version, stable_abi, Path(folder))
            [wheel] = Path(folder).iterdir()
            shutil.move(_tag(wheel), DIST)
    for wheel in sorted(DIST.iterdir()):
        print(f"{wheel.name}: {wheel.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
