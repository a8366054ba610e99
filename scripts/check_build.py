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
# The detectors' comparisons that `make test` leaves to the matrix.
_WIDE_DETECTOR_TESTS = ["-m", "matrix and fast_detector", "tests/oracle/test_detectors.py"]
# For each build: the environment variable that makes it, and the arguments of each run of pytest.
BUILDS = {
    "sanitized": (
        {"PASSEXPLORER_SANITIZE": "ON"},
        [[*_RECORDER, *_OTHERS, *_LOGS, "tests/unit/test_diffs.py"], _WIDE_DETECTOR_TESTS],
    ),
    "without-fast-detector": (
        {"PASSEXPLORER_FAST_DETECTOR": "OFF"},
        [["-m", "not matrix and not fast_detector", "tests/unit", "tests/oracle"]],
    ),
}
# A test that is still running after two hours prints every thread's stack, and fails.
_DEADLINE = ["-o", "faulthandler_exit_on_timeout=true", "-o", "faulthandler_timeout=7200"]


# ASan reserves terabytes, which would count against a worker's limit on memory.
_NO_MEMORY_LIMIT = """
import resource
limit = resource.setrlimit
resource.setrlimit = lambda kind, value: kind == resource.RLIMIT_DATA or limit(kind, value)
"""


def _create_environment(prefix: Path, startup: str) -> Path:
    """Creates a virtual environment with all of this one but passexplorer. Returns its bin/.

    `startup` is code that each Python of the new environment runs first.
    """
    venv.create(prefix, clear=True, symlinks=True)
    packages = sysconfig.get_path("purelib", vars={"base": prefix})
    Path(packages, "startup.py").write_text(startup)
    Path(packages, "borrowed.pth").write_text(f"{sysconfig.get_path('purelib')}\nimport startup")
    folders = (Path(sys.prefix, name) for name in ("debian", "share"))
    for borrowed in (*Path(sys.prefix, "bin").iterdir(), *folders):
        link = prefix / borrowed.relative_to(sys.prefix)
        if borrowed.exists() and not link.exists() and borrowed.name != "passexplorer":
            link.symlink_to(borrowed)
    return prefix / "bin"


def _sanitizer_variables(reports: Path) -> dict[str, str]:
    """Returns the environment variables that run ASan and UBSan, with their reports in a folder.

    Python is not built with ASan, so ASan is loaded first. Leaks are not looked for, since a job
    never frees its memory.
    """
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
    """Makes the named build, and runs pytest on it with `arguments` or else the build's own.

    Exits with an error if a test fails, or a sanitizer reports anything.
    """
    option, runs = BUILDS[name]
    folder = ROOT / "build" / name
    startup = _NO_MEMORY_LIMIT if name == "sanitized" else ""
    programs = _create_environment(folder / "venv", startup)
    python = str(programs / "python")
    path = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    command = [python, "-P", "-m", "pip", *install, f"-Cbuild-dir={folder}/objects", str(ROOT)]
    subprocess.run(command, env=os.environ | path | option, check=True)
    reports = folder / "reports"
    shutil.rmtree(reports, ignore_errors=True)
    reports.mkdir()
    environment = os.environ | (_sanitizer_variables(reports) if name == "sanitized" else {})
    # Otherwise the tests, and each Python that they start, would import the checkout instead.
    environment["PYTHONSAFEPATH"] = "1"
    pytest = [python, "-m", "pytest", "-n", "logical", "--dist", "loadfile", *_DEADLINE]
    if arguments:
        runs = [arguments]
    exit_codes = [subprocess.call([*pytest, *run], cwd=ROOT, env=environment) for run in runs]
    sanitizer_reports = "".join(report.read_text() for report in reports.iterdir())
    if sanitizer_reports:
        sys.exit(sanitizer_reports)
    sys.exit(max(exit_codes, key=abs))


if __name__ == "__main__":
    check(sys.argv[1], sys.argv[2:])
