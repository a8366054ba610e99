"""A machine that is short of something gets the blame, and no pass does."""

import os
import subprocess
import sys
import textwrap

import pytest
from matrix import in_matrix, in_matrix_except
from oracles import CASES

_AROUND = """
import os, resource, shutil, tempfile
import passexplorer as px
def run():
    return px.run(px.example("licm"))
try:
{}
except px.Error as problem:
    print(type(problem).__name__, problem)
"""


def printed_by(code, *before, **environment):
    script = _AROUND.format(textwrap.indent(textwrap.dedent(code), "    "))
    words = [*before, sys.executable, "-c", script]
    done = subprocess.run(
        words, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.matrix  # It needs a system that lets a user mount a small folder.
@pytest.mark.parametrize("size", ["4k", "256k", "600k"])
def test_a_full_temporary_folder(size, tmp_path):
    small = f'mount -t tmpfs -o size={size} small "$TMPDIR" && exec "$@"'
    with_small_folder = ("unshare", "--map-root-user", "--mount", "sh", "-c", small, "sh")
    said = printed_by(
        f"px.run({str(CASES / 'templates.cpp')!r})", *with_small_folder, TMPDIR=str(tmp_path)
    )
    assert said.startswith(f"RunError The temporary folder {tmp_path} is full.")


def test_a_temporary_folder_that_is_gone(tmp_path):
    code = "run(); shutil.rmtree(tempfile.gettempdir()); run()"
    assert f"The temporary folder {tmp_path} is gone" in printed_by(code, TMPDIR=str(tmp_path))


@pytest.mark.parametrize("kilobytes", [1, in_matrix(100), 450])
def test_a_limit_on_files(kilobytes):
    code = f"""
    resource.setrlimit(resource.RLIMIT_FSIZE, ({kilobytes * 1024},) * 2)
    px.run(px.example("licm"), codegen=True)
    """
    assert f"{kilobytes} KB that ulimit -f allows" in printed_by(code)


@pytest.mark.parametrize("spare", in_matrix_except(range(0, 12, 2), [0, 6]))
def test_too_few_descriptors(spare):
    code = f"""
    from passexplorer.engine import pool
    held = [os.open(os.devnull, os.O_RDONLY) for _ in range(100)]
    resource.setrlimit(resource.RLIMIT_NOFILE, (held[-1] + 1 + {spare},) * 2)
    try:
        pool.call("builtins", "len", "ab").value("Counting")
        print("ulimit -n allows enough")
    finally:
        os.closerange(held[0], held[-1])
    """
    assert "ulimit -n allows" in printed_by(code)


def test_with_over_a_thousand_files_open():
    code = """
    resource.setrlimit(resource.RLIMIT_NOFILE, (2000, 2000))
    held = [os.open(os.devnull, os.O_RDONLY) for _ in range(1200)]
    print(len(run()) > 100)
    """
    assert printed_by(code) == "True\n"


def test_a_working_folder_that_is_gone(tmp_path):
    code = f"""
    os.chdir(tempfile.mkdtemp(dir={str(tmp_path)!r})); os.rmdir(os.getcwd())
    trace = px.run({str(CASES / "clobbered.c")!r})
    print(len(run()) > 100, len(trace.remarks) > 0)
    for act in (lambda: px.run("f.c"), lambda: px.record("clang -c f.c"),
                lambda: trace.save("t.pxtrace"), lambda: trace.to_html("t.html"),
                lambda: px.read_trace("t.pxtrace"), lambda: px.read_log("t.log"),
                lambda: px.run(px.example("licm"), plugins=["p.so"])):
        try:
            act()
        except px.InputError as problem:
            print(str(problem)[:35])
    """
    assert printed_by(code).splitlines() == [
        "True True",
        *["The working folder has been deleted"] * 7,
    ]


def test_a_library_that_cannot_be_loaded(tmp_path):
    (tmp_path / "pygraphviz.py").write_text("raise ImportError('libgobject is not there')")
    said = printed_by("run().final.cfg('hoist').svg", PYTHONPATH=str(tmp_path))
    assert said.endswith(
        "could not load what it needs: libgobject is not there\n"
        "Run `passexplorer doctor`, which says how to mend it.\n"
    )


def _refusing(folder, limit, platform):
    """A folder for PYTHONPATH, with which a worker is refused a limit as on that platform."""
    (folder / "sitecustomize.py").write_text(
        "import resource, sys\n"
        "def refuse(kind, limits, real=resource.setrlimit):\n"
        f"    if kind == resource.{limit}:\n"
        f"        sys.platform = {platform!r}\n"
        "        raise ValueError('not allowed')\n"
        "    real(kind, limits)\n"
        "resource.setrlimit = refuse\n"
    )
    return str(folder)


def test_macos_refuses_to_limit_memory_and_still_runs(tmp_path):
    code = """
    from passexplorer.installation import doctor
    print(len(run()) > 100)
    doctor._try_memory_limit()
    """
    said = printed_by(code, PYTHONPATH=_refusing(tmp_path, "RLIMIT_DATA", "darwin"))
    assert said == "True\nError This system does not hold a worker to memory_mb.\n"


@pytest.mark.parametrize(
    ("limit", "platform", "what"),
    [("RLIMIT_DATA", "linux", "memory"), ("RLIMIT_FSIZE", "darwin", "file size")],
)
def test_any_other_refused_limit_is_an_error(tmp_path, limit, platform, what):
    said = printed_by("run()", PYTHONPATH=_refusing(tmp_path, limit, platform))
    assert f"This system refuses to limit {what}: not allowed" in said
