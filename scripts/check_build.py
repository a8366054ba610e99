"""Builds the binding with another option, and runs tests on it: `check_build.py sanitized`.

Run it with the Python of `make test`. The build goes in an environment of its own, under build/,
which borrows that one's packages and programs.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_RECORDER = [f"tests/oracle/test_{name}.py" for name in ("detectors", "quiet_edits", "stray_edits")]
_OTHERS = [
    f"tests/oracle/test_{name}.py"
    for name in ("clang", "codegen", "graphs", "pasted", "plugins", "printers", "tool_lines")
]
_LOGS = [f"tests/oracle/test_{name}.py" for name in ("logs", "untidy_logs")]
# For each build: its option, and the arguments of pytest.
BUILDS = {
    "sanitized": (
        {"PASSEXPLORER_SANITIZE": "ON"},
        [*_RECORDER, *_OTHERS, *_LOGS, "tests/unit/test_diffs.py"],
    ),
    "without-fast-detector": (
        {"PASSEXPLORER_FAST_DETECTOR": "OFF"},
        ["-m", "not matrix and not fast_detector", "tests/unit", "tests/oracle"],
    ),
}


# ASan reserves terabytes, which would count against a worker's limit on memory.
_NO_MEMORY_LIMIT = """
import resource
limit = resource.setrlimit
resource.setrlimit = lambda kind, value: kind == resource.RLIMIT_DATA or limit(kind, value)
"""


def _environment(prefix: Path, startup: str) -> Path:
    """Make one that has all that this one has but passexplorer, and return its bin/."""
    venv.create(prefix, clear=True, symlinks=True)
    packages = sysconfig.get_path("purelib", vars={"base": prefix})
    Path(packages, "startup.py").write_text(startup)
    Path(packages, "borrowed.pth").write_text(f"{sysconfig.get_path('purelib')}\nimport startup")
    folders = (Path(sys.prefix, name) for name in ("debian", "share"))
    for each in (*Path(sys.prefix, "bin").iterdir(), *folders):
        link = prefix / each.relative_to(sys.prefix)
        if each.exists() and not link.exists() and each.name != "passexplorer":
            link.symlink_to(each)
    return prefix / "bin"


def _sanitizing(reports: Path) -> dict[str, str]:
    """Python is not built with ASan, so that is loaded first. A job never frees its memory."""
    libraries = (
        subprocess.check_output(["c++", f"-print-file-name={name}.so"], text=True).strip()
        for name in ("libasan", "libstdc++")
    )
    return {
        "LD_PRELOAD": " ".join(libraries),
        # Some tests crash LLVM on purpose.
        "ASAN_OPTIONS": f"log_path={reports}/asan:detect_leaks=0:handle_segv=0:handle_sigfpe=0",
        "UBSAN_OPTIONS": f"log_path={reports}/ubsan:print_stacktrace=1",
    }


def check(name: str, arguments: list[str]) -> None:
    """Exit with an error if a test fails, or a sanitizer reports anything."""
    option, tests = BUILDS[name]
    folder = ROOT / "build" / name
    programs = _environment(folder / "venv", _NO_MEMORY_LIMIT if name == "sanitized" else "")
    python = str(programs / "python")
    path = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    command = [python, "-P", "-m", "pip", *install, f"-Cbuild-dir={folder}/objects", str(ROOT)]
    subprocess.run(command, env=os.environ | path | option, check=True)
    shutil.rmtree(reports := folder / "reports", ignore_errors=True)
    reports.mkdir()
    environment = os.environ | (_sanitizing(reports) if name == "sanitized" else {})
    # Or the tests, and each Python that they start, would import the checkout and not this build.
    environment["PYTHONSAFEPATH"] = "1"
    pytest = [python, "-m", "pytest", "-n", "logical", "--dist", "loadfile"]
    done = subprocess.run([*pytest, *(arguments or tests)], cwd=ROOT, env=environment, check=False)
    sys.exit("".join(each.read_text() for each in reports.iterdir()) or done.returncode)


if __name__ == "__main__":
    check(sys.argv[1], sys.argv[2:])
