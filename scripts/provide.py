"""Provides the programs that a step of the Makefile needs, as links in the virtual environment.

Run it with that environment's Python, and one of: build, test, matrix, node.
"""

import ctypes.util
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
# Compilers on other LLVMs, whose logs are read. The first three are Debian 12's.
OLDEST_LLVM, OLDER_LLVMS, NEWER_LLVM = 14, (16, 19), 23
OLDER_RUST, JULIA = "1.80", "1.12"
HEADERS = {"libstb-dev": "stb/stb_image.h", "nlohmann-json3-dev": "nlohmann/json.hpp"}

# Looks for a program in one place, installing it if need be. Returns its path, or None.
Source = Callable[[], str | Path | None]


def runs(program: str | Path | None) -> bool:
    """Returns whether a program is there, and starts."""
    if not program or not shutil.which(program):
        return False
    return subprocess.run([program, "--version"], capture_output=True, check=False).returncode == 0


def link(name: str, advice: str, *sources: Source) -> None:
    """Links `name` to the first working program that a source gives, or exits with the advice."""
    for source in sources:
        program = source()
        if program and runs(program):
            if Path(program) != BIN / name:
                (BIN / name).unlink(missing_ok=True)
                (BIN / name).symlink_to(program)
            return
    sys.exit(f"{name} is needed, and could not be provided. {advice}")


def on_path(name: str) -> Source:
    """Returns a source that looks for a program on PATH."""
    return lambda: shutil.which(name)


def from_apt(name: str, package: str) -> Source:
    """Returns a source that installs a program's package with apt."""
    return lambda: f"/usr/bin/{name}" if debian.install(package) else None


def from_conda(name: str, package: str) -> Source:
    """Returns a source that fetches a program from conda-forge into the cache folder."""
    prefix = find_llvm.cache_prefix().with_name(package.replace("=", "-"))
    return lambda: prefix / "bin" / name if find_llvm.fetch(prefix, (package,), package) else None


def llvm() -> Path:
    """Returns the folder of the LLVM that the build will find, and installs one if need be."""
    try:
        prefix = find_llvm.find()
    except find_llvm.NotFoundError as problem:
        if str(problem) != find_llvm.ADVICE or not debian.install(*find_llvm.APT_PACKAGES, CLANG):
            raise
        return find_llvm.find()
    if prefix.is_relative_to("/usr/lib"):
        missing = debian.missing_packages(*find_llvm.APT_PACKAGES)
        if missing:
            debian.install(*missing)
    return prefix


def link_from_llvm(prefix: Path, name: str) -> None:
    """Links one of the programs that come with LLVM."""
    link(name, f"It belongs in {prefix}/bin.", lambda: prefix / "bin" / name)


def clang_from_conda() -> Path | None:
    """Fetches conda-forge's LLVM, and returns the path of its clang."""
    prefix = find_llvm.from_conda()
    return prefix / "bin/clang" if prefix else None


def provide_for_building() -> None:
    """Provides a C++ compiler, Python's headers, Graphviz's libraries, LLVM, clang and lld."""
    if not shutil.which("c++") and not debian.install("g++"):
        sys.exit("A C++ compiler is needed. Install one, as with: sudo apt-get install g++")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        debian.install("python3-dev")
    wanted = debian.FOR_GRAPHVIZ.items() if sys.platform == "linux" else ()
    lacking = [package for library, package in wanted if not ctypes.util.find_library(library)]
    if lacking and not debian.install(*lacking):
        print(f"Graphs cannot be drawn until you run: sudo apt-get install {' '.join(lacking)}")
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
        clang_from_conda,
    )
    if sys.platform == "linux":
        link_lld(find_llvm.MAJOR, "ld.lld")


def link_lld(major: int, name: str) -> None:
    """Links one version of lld's ELF linker, which runs the link-time passes, under a name."""
    versioned_name = f"ld.lld-{major}"
    link(
        name,
        f"Install it, as with: sudo apt-get install lld-{major}",
        on_path(versioned_name),
        from_conda("ld.lld", f"lld={major}"),
        from_apt(versioned_name, f"lld-{major}"),
    )


def unpacked_chromium() -> Path | None:
    """Unpacks Debian's Chromium, and returns a script that runs it from there."""
    if not debian.unpack(UNPACKED, "chromium"):
        return None
    libraries = UNPACKED.glob("**/lib/*-linux-gnu")
    path = ":".join(f"{folder}:{folder}/pulseaudio" for folder in libraries)
    program = shlex.quote(str(UNPACKED / "usr/lib/chromium/chromium"))
    starter = UNPACKED / "chromium"
    starter.write_text(f'#!/bin/sh\nLD_LIBRARY_PATH={shlex.quote(path)} exec {program} "$@"\n')
    starter.chmod(0o755)
    return starter


def playwrights_chromium() -> str:
    """Has Playwright download its Chromium, and returns the path."""
    from playwright.sync_api import sync_playwright

    subprocess.run([BIN / "playwright", "install", "chromium"], check=False)
    with sync_playwright() as playwright:
        return str(playwright.chromium.executable_path)


def link_other_llvm(major: int) -> None:
    """Links clang, opt and llc of another version, each under a name that ends with it."""
    for name, debian_package, conda_package in (
        ("clang", "clang", "clang"),
        ("opt", "llvm", "llvm-tools"),
        ("llc", "llvm", "llvm-tools"),
    ):
        versioned_name = f"{name}-{major}"
        link(
            versioned_name,
            f"Install it, as with: sudo apt-get install {debian_package}-{major}",
            on_path(versioned_name),
            from_apt(versioned_name, f"{debian_package}-{major}"),
            from_conda(name, f"{conda_package}={major}"),
        )


def provide_for_testing() -> None:
    """Provides more of LLVM's programs, Chromium, Rust, gdb, and real libraries to compile."""
    prefix = llvm()
    for name in ("llvm-stress", "llvm-reduce", "llvm-mca", "llvm-dwarfdump"):
        link_from_llvm(prefix, name)
    tools = f"llvm-{find_llvm.MAJOR}-tools"
    link(
        "FileCheck",
        f"Install it, as with: sudo apt-get install {tools}",
        lambda: prefix / "bin/FileCheck",
        # Where conda-forge has it.
        lambda: prefix / "libexec/llvm/FileCheck",
        from_apt(f"FileCheck-{find_llvm.MAJOR}", tools),
    )
    for major in (OLDEST_LLVM, *OLDER_LLVMS):
        link_other_llvm(major)
    if sys.platform == "linux":
        for major in (OLDEST_LLVM, OLDER_LLVMS[-1]):
            link_lld(major, f"ld.lld-{major}")
    # Debian keeps the sanitizers' runtimes apart from clang. Without them, clang 22 stands in.
    runtimes = [
        f"libclang-rt-{major}-dev"
        for major in (OLDEST_LLVM, find_llvm.MAJOR)
        if (BIN / f"clang-{major}").resolve().is_relative_to("/usr/lib")
    ]
    if lacking_runtimes := debian.missing_packages(*runtimes):
        debian.install(*lacking_runtimes)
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
    link(
        "sccache",
        "Install it, as with: sudo apt-get install sccache",
        on_path("sccache"),
        from_apt("sccache", "sccache"),
        from_conda("sccache", "sccache"),
    )
    link(
        "gdb",
        "Install it, as with: sudo apt-get install gdb",
        on_path("gdb"),
        from_apt("gdb", "gdb"),
        from_conda("gdb", "gdb"),
    )
    if not shutil.which("patch") and not debian.install("patch"):
        sys.exit("The tests need patch. Install it, as with: sudo apt-get install patch")
    roots = (Path("/"), UNPACKED)
    lacking = [
        package
        for package, header in HEADERS.items()
        if not any((root / "usr/include" / header).exists() for root in roots)
    ]
    if lacking and not (debian.install(*lacking) or debian.unpack(UNPACKED, *lacking)):
        sys.exit(f"The tests need Debian's {' and '.join(lacking)}, unpacked in {UNPACKED}.")


def provide_for_matrix() -> None:
    """Provides other front ends, Firefox, and more compilers on other LLVMs."""
    group = f"{Path(__file__).parent.parent / 'pyproject.toml'}:front-ends"
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet"]
    if subprocess.run([*pip, "install", "--group", group], check=False).returncode:
        sys.exit("Notebook and Voilà are needed, and could not be installed.")
    link(
        "firefox",
        "Install it, as with: sudo apt-get install firefox-esr",
        on_path("firefox-esr"),
        from_apt("firefox-esr", "firefox-esr"),
        on_path("firefox"),
        from_conda("firefox", "firefox"),
    )
    advice = "It comes from conda-forge, so put micromamba, mamba or conda on PATH."
    link(f"clang-{NEWER_LLVM}", advice, from_conda("clang", f"clang={NEWER_LLVM}"))
    link("julia", advice, from_conda("julia", f"julia={JULIA}"))
    # Our tests know rustc and cargo by their names, so these get a folder.
    older_rustc = from_conda("rustc", f"rust={OLDER_RUST}")()
    if not runs(older_rustc):
        sys.exit(f"Rust {OLDER_RUST} is needed, and could not be provided. {advice}")
    (BIN / "older-rust").unlink(missing_ok=True)
    (BIN / "older-rust").symlink_to(Path(str(older_rustc)).parent)


def provide_node() -> None:
    """Provides Node, for the JavaScript checkers and to install axe-core."""
    advice = "Install Node.js 18 or later."
    link("node", advice, on_path("node"), from_conda("node", "nodejs"), from_apt("node", "npm"))
    if not shutil.which("npm"):
        (BIN / "npm").unlink(missing_ok=True)
        (BIN / "npm").symlink_to((BIN / "node").resolve().with_name("npm"))


if __name__ == "__main__":
    steps = {
        "build": provide_for_building,
        "test": provide_for_testing,
        "matrix": provide_for_matrix,
        "node": provide_node,
    }
    try:
        steps[sys.argv[1]]()
    except find_llvm.NotFoundError as problem:
        sys.exit(str(problem))
