"""LLVM's own programs, which the tests hold passexplorer against. `make test` provides them."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import passexplorer as px

CASES = Path(__file__).parent / "cases"
PLUGINS = Path(__file__).parent / "plugin"
EXAMPLES = ["calls", "gvn", "inline", "licm", "regalloc", "sccp", "ssa", "ub", "unroll", "vec"]
TOOLS = Path(sys.prefix, "bin")
_KEPT_PLUGINS = Path(sys.prefix, "test-plugins")


def tool(name):
    """Returns the path of a program that `make test` provides."""
    path = TOOLS / name
    assert path.exists(), f"{path} is missing: run the tests with `make test`"
    return str(path)


def opt(program, *arguments):
    """Returns what opt prints on each stream, given the very bytes that passexplorer was given."""
    command = [tool("opt"), *arguments]
    done = subprocess.run(command, input=program.llvm_input, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()[-2000:]
    return done.stdout.decode(), done.stderr.decode()


def llc(text, *arguments):
    """Returns what llc prints on each stream."""
    done = subprocess.run(
        [tool("llc"), *arguments, "-o", "-"],
        input=text,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout, done.stderr


def body(module):
    """Returns a module without the lines that name its file."""
    return re.sub(r"\A(; ModuleID = .*\n)?(source_filename = .*\n)?", "", module)


def optimised(program, pipeline, *arguments):
    """Returns the `body` of the module that opt makes of a program."""
    return body(opt(program, "-S", f"-passes={pipeline}", *arguments)[0])


def _run_command(trace, program):
    """Runs `trace.command` on the program's IR in a shell, and returns the finished process."""
    name = Path(program.name).name
    script = f"PATH={shlex.quote(str(TOOLS))}\n{trace.command} {shlex.quote(name)}"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(program.ir)
        return subprocess.run(["sh", "-c", script], cwd=folder, capture_output=True, check=False)


def same_as_its_command(trace, program):
    """Returns whether trace.command, pasted into a shell with the input, gives the trace's IR."""
    done = _run_command(trace, program)
    assert done.returncode == 0, f"{trace.command}\n{done.stderr.decode()[-2000:]}"
    return body(done.stdout.decode()) == body(trace.final.module)


def fails_as_its_command(trace, program):
    """Returns whether LLVM's own programs fail too: opt or, on what that gives, llc."""
    done = _run_command(trace, program)
    if done.returncode == 0:
        done = subprocess.run([tool("llc")], input=done.stdout, capture_output=True, check=False)
    return done.returncode != 0


def case(name):
    """Loads a file of tests/cases as a Program."""
    return px.load(CASES / name)


def reopened(trace, folder):
    """Saves a trace in a new file of a folder, and returns the trace that is read from that."""
    path = folder / f"{len(list(folder.glob('*.pxtrace')))}.pxtrace"
    trace.save(path)
    return px.read_trace(path)


def steps_named(trace, name):
    """Returns a trace's steps of one pass."""
    return [step for step in trace if step.name == name]


def functions_in(module):
    """Returns each function's text in a printed module, with attribute groups spelled out."""
    groups = dict(re.findall(r"^attributes (#\d+) = \{ (.*) \}$", module, re.MULTILINE))
    definitions = re.finditer(r'(?ms)^define [^@]*@"?([^("]+)"?\(.*?^}\n', module)
    return {
        definition[1]: re.sub(r"#\d+", lambda group: groups[group[0]], definition[0])
        for definition in definitions
    }


def renumbered(text):
    """Returns IR with its unnamed values, blocks and metadata numbered in order of appearance."""
    numbers = {}

    def new_number(match):
        # A block's label lacks the % that its uses have.
        name = match[0] if match[0][0] in "%!" else f"%{match[0]}"
        return f"<{numbers.setdefault(name, len(numbers))}>"

    text = re.sub(r" +; preds", " ; preds", text)
    return re.sub(r"[%!]\d+\b|^\d+(?=:)", new_number, text, flags=re.MULTILINE)


def build_plugin(source, output, *flags):
    """Compiles a file of tests/plugin to the plugin `output`, and returns that path.

    That takes ten seconds, so a build is kept until its source, flags, compiler or LLVM changes.
    """
    llvm_config = tool("llvm-config")
    command = ["c++", "-shared", "-fPIC", *flags]
    command += subprocess.check_output([llvm_config, "--cxxflags"], text=True).split()
    if sys.platform == "darwin":
        command += ["-undefined", "dynamic_lookup"]
    versions = [subprocess.check_output([name, "--version"]) for name in ("c++", llvm_config)]
    inputs = repr([command, versions, (PLUGINS / source).read_bytes()])
    kept = _KEPT_PLUGINS / f"{hashlib.sha256(inputs.encode()).hexdigest()}.so"
    if not kept.exists():
        _KEPT_PLUGINS.mkdir(exist_ok=True)
        # Another process may be building the same, and must not find half of a file.
        unfinished = kept.with_suffix(f".{os.getpid()}")
        subprocess.run([*command, PLUGINS / source, "-o", unfinished], check=True)
        unfinished.replace(kept)
    shutil.copy(kept, output)
    return output
