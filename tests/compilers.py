"""clang and rustc, run as a user would, and how to compare their output with a trace's."""

import re
import subprocess
from pathlib import Path

from oracles import tool

from passexplorer.toolchains.clang_driver import system_flags


def output_of(*words, cwd=None):
    """Runs a command, which must succeed, and returns its standard output."""
    done = subprocess.run([*map(str, words)], cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{words}\n{done.stderr[-2000:]}"
    return done.stdout


def clang_words(*arguments):
    """Returns a command of clang 22 that finds the system's headers, with these arguments."""
    return [tool("clang-22"), *system_flags(tool("clang-22")), *map(str, arguments)]


def clang(*arguments, cwd=None):
    """Returns clang's assembly for these arguments, or with -emit-llvm its IR."""
    return output_of(*clang_words(*arguments), "-S", "-o", "-", cwd=cwd)


def llvm_program(name):
    """Returns the path of one of LLVM's programs that lies beside opt."""
    return Path(tool("opt")).resolve().with_name(name)


def printed_by_script(trace):
    """Returns what trace.script prints in a shell in another folder, with no LLVM on its PATH."""
    return output_of("sh", "-c", f"PATH=/usr/bin:/bin\n{trace.script}", cwd="/")


def result_of(trace):
    """Returns a trace's assembly if it has any, and otherwise its final module."""
    return trace.assembly or trace.final.module


def instructions(assembly):
    """Returns each function's instructions and labels, without what only names or locates them."""
    plain = re.sub(r"\s*(#|//) .*|\.Ltmp\d+", "", assembly)
    plain = re.sub(r"(\.L[A-Z]+)\d+_", r"\1_", plain)
    # ASan describes each frame in a string, with line numbers if there are any.
    plain = re.sub(r"(asan_gen_stack)[.\d]*", r"\1", plain)
    functions = re.findall(
        r"\.type\t(\S+),@function\n(.*?)^\.Lfunc_end", plain, re.MULTILINE | re.DOTALL
    )
    assert functions
    return {
        name: re.findall(r"^(?:\t[a-z]|\.LBB).*", body, re.MULTILINE) for name, body in functions
    }


def files_in(folder):
    """Returns the contents of each file below a folder, and False for each folder, by path."""
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def write_files(folder, files):
    """Writes each text at its relative path, and gives the folder."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder
