"""Provides the programs that a step of the Makefile needs, as links in the virtual environment.

Run it with that environment's Python, and one of: build, test, lint.
"""

import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path

import debian

sys.path.append(str(Path(__file__).parent.parent / "native"))
import find_llvm

BIN = Path(sys.prefix, "bin")
UNPACKED = Path(sys.prefix, "debian")
CLANG = f"clang-{find_llvm.MAJOR}"
# The newest whose IR this LLVM is known to read.
RUST = "1.95"
HEADERS = {"libstb-dev": "stb/stb_image.h", "nlohmann-json3-dev": "nlohmann/json.hpp"}

Source = Callable[[], str | Path | None]


def runs(program: str | Path | None) -> bool:
    """Whether a program is there, and starts."""
    if not program or not shutil.which(program):
        return False
    return subprocess.run([program, "--version"], capture_output=True, check=False).returncode == 0


def link(name: str, advice: str, *sources: Source) -> None:
    """Link `name` to the first working program that a source gives."""
    for source in sources:
        if (program := source()) and runs(program):
            if Path(program) != BIN / name:
                (BIN / name).unlink(missing_ok=True)
                (BIN / name).symlink_to(program)
            return
    sys.exit(f"{name} is needed, and could not be provided. {advice}")


def on_path(name: str) -> Source:
    """A program that is installed."""
    return lambda: shutil.which(name)


def from_apt(name: str, package: str) -> Source:
    """A program that apt installs."""
    return lambda: f"/usr/bin/{name}" if debian.install(package) else None


def from_conda(name: str, package: str) -> Source:
    """A program from conda-forge, in the cache folder."""
    prefix = find_llvm.cache_prefix().with_name(package.replace("=", "-"))
    return lambda: prefix / "bin" / name if find_llvm.fetch(prefix, (package,), package) else None


def llvm() -> Path:
    """The LLVM that the build will find."""
    try:
        prefix = find_llvm.find()
    except find_llvm.NotFoundError as problem:
        if str(problem) != find_llvm.ADVICE or not debian.install(*find_llvm.APT_PACKAGES, CLANG):
            raise
        return find_llvm.find()
    if prefix.is_relative_to("/usr/lib") and (lacking := debian.lacking(*find_llvm.APT_PACKAGES)):
        debian.install(*lacking)
    return prefix


def link_from_llvm(prefix: Path, name: str) -> None:
    """Link one of the programs that come with LLVM."""
    link(name, f"It belongs in {prefix}/bin.", lambda: prefix / "bin" / name)


def for_building() -> None:
    """A C++ compiler, Python's headers, LLVM and clang."""
    if not shutil.which("c++") and not debian.install("g++"):
        sys.exit("A C++ compiler is needed. Install one, as with: sudo apt-get install g++")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        debian.install("python3-dev")
    prefix = llvm()
    print(f"Using the LLVM in {prefix}")
    for name in ("opt", "llc", "llvm-config"):
        link_from_llvm(prefix, name)
    link(
        CLANG,
        f"Install it, as with: sudo apt-get install {CLANG}",
        lambda: prefix / "bin/clang",
        on_path(CLANG),
        from_apt(CLANG, CLANG),
        lambda: (fetched := find_llvm.from_conda()) and fetched / "bin/clang",
    )


def unpacked_chromium() -> Path | None:
    """Debian's Chromium, run from where it was unpacked."""
    if not debian.unpack(UNPACKED, "chromium"):
        return None
    libraries = UNPACKED.glob("**/lib/*-linux-gnu")
    path = ":".join(str(each) for folder in libraries for each in (folder, folder / "pulseaudio"))
    program = shlex.quote(str(UNPACKED / "usr/lib/chromium/chromium"))
    starter = UNPACKED / "chromium"
    starter.write_text(f'#!/bin/sh\nLD_LIBRARY_PATH={shlex.quote(path)} exec {program} "$@"\n')
    starter.chmod(0o755)
    return starter


def playwrights_chromium() -> str:
    """The Chromium that Playwright downloads."""
    from playwright.sync_api import sync_playwright

    subprocess.run([BIN / "playwright", "install", "chromium"], check=False)
    with sync_playwright() as playwright:
        return str(playwright.chromium.executable_path)


def for_testing() -> None:
    """More of LLVM's programs, Chromium, Rust, and libraries from which to make real programs."""
    link_from_llvm(llvm(), "llvm-stress")
    link(
        "chromium",
        "Install it, as with: sudo apt-get install chromium",
        on_path("chromium"),
        from_apt("chromium", "chromium"),
        unpacked_chromium,
        playwrights_chromium,
    )
    for name, package in (("rustc", "rustc-web"), ("cargo", "cargo-web")):
        link(
            name,
            "Install it with rustup.",
            on_path(name),
            from_conda(name, f"rust={RUST}"),
            from_apt(name, package),
        )
    roots = (Path("/"), UNPACKED)
    lacking = [
        package
        for package, header in HEADERS.items()
        if not any((root / "usr/include" / header).exists() for root in roots)
    ]
    if lacking and not (debian.install(*lacking) or debian.unpack(UNPACKED, *lacking)):
        sys.exit(f"The tests need Debian's {' and '.join(lacking)}, unpacked in {UNPACKED}.")


def for_linting() -> None:
    """Node, for the JavaScript checkers."""
    advice = "Install Node.js 18 or later."
    link("node", advice, on_path("node"), from_conda("node", "nodejs"), from_apt("node", "npm"))
    if not shutil.which("npm"):
        (BIN / "npm").unlink(missing_ok=True)
        (BIN / "npm").symlink_to((BIN / "node").resolve().with_name("npm"))


if __name__ == "__main__":
    try:
        {"build": for_building, "test": for_testing, "lint": for_linting}[sys.argv[1]]()
    except find_llvm.NotFoundError as missing:
        sys.exit(str(missing))
