"""How the build finds LLVM, on machines made up for the purpose."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "native/find_llvm.py"


def program(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def llvm(prefix, major):
    program(prefix / "bin/llvm-config")
    program(prefix / "lib/libLLVMPasses.a")
    program(prefix / "include/llvm/Config/llvm-config.h", f"#define LLVM_VERSION_MAJOR {major}")
    return prefix


@pytest.fixture
def find(tmp_path):
    def run(*folders, **variables):
        environment = {"PATH": ":".join(map(str, folders)), "HOME": tmp_path, **variables}
        command = [sys.executable, SCRIPT]
        done = subprocess.run(
            command,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
            start_new_session=True,
        )
        return done.stdout.strip() or None, done.stderr

    return run


def test_llvm_dir_comes_first_and_must_be_right(find, tmp_path):
    given, installed, old = (
        llvm(tmp_path / name, v) for name, v in (("a", 22), ("b", 22), ("c", 14))
    )
    assert find(installed / "bin", LLVM_DIR=given / "lib/cmake/llvm")[0] == str(given)
    assert find(installed / "bin", LLVM_DIR=old) == (
        None,
        f"LLVM_DIR={old} is LLVM 14, but LLVM 22 is needed.\n",
    )


def test_an_older_llvm_is_passed_over(find, tmp_path):
    old, new = llvm(tmp_path / "old", 14), llvm(tmp_path / "new", 22)
    assert find(old / "bin", new / "bin")[0] == str(new)
    chosen, advice = find(old / "bin")
    assert chosen is None
    assert all(
        line in advice for line in ("apt-get install llvm-22-dev", "brew install", "conda install")
    )


@pytest.mark.parametrize("name", ["micromamba", "mamba", "conda"])
def test_conda_fetches_it_once_and_says_so(find, tmp_path, name):
    prefix = tmp_path / ".cache/passexplorer/llvm-22"
    program(tmp_path / "bin" / name, f'echo "$@" >> {tmp_path}/calls; /bin/mkdir -p {prefix}')
    chosen, said = find(tmp_path / "bin")
    assert chosen == str(prefix)
    assert f"Fetching LLVM 22 from conda-forge into {prefix}" in said
    assert find(tmp_path / "bin") == (str(prefix), "")
    [call] = (tmp_path / "calls").read_text().splitlines()
    assert "llvmdev=22" in call
