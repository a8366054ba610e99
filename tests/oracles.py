"""LLVM's own programs, which the tests hold passexplorer against. `make test` provides them."""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import passexplorer as px

CASES = Path(__file__).parent / "cases"
PLUGINS = Path(__file__).parent / "plugin"
EXAMPLES = ["calls", "gvn", "inline", "licm", "regalloc", "sccp", "ssa", "ub", "unroll", "vec"]
TOOLS = Path(sys.prefix, "bin")


def tool(name):
    path = TOOLS / name
    assert path.exists(), f"{path} is missing: run the tests with `make test`"
    return str(path)


def opt(program, *arguments):
    """What opt prints on each stream, given the very bytes that passexplorer was given."""
    command = [tool("opt"), *arguments]
    done = subprocess.run(command, input=program.llvm_input, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()[-2000:]
    return done.stdout.decode(), done.stderr.decode()


def llc(text, *arguments):
    """What llc prints on each stream."""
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
    """A module without the lines that name its file."""
    return re.sub(r"\A(; ModuleID = .*\n)?(source_filename = .*\n)?", "", module)


def optimised(program, pipeline, *arguments):
    return body(opt(program, "-S", f"-passes={pipeline}", *arguments)[0])


def _run_command(trace, program):
    name = Path(program.name).name
    script = f"PATH={shlex.quote(str(TOOLS))}\n{trace.command} {shlex.quote(name)}"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(program.ir)
        return subprocess.run(["sh", "-c", script], cwd=folder, capture_output=True, check=False)


def same_as_its_command(trace, program):
    """Whether trace.command, pasted into a shell with the input, gives the trace's IR."""
    done = _run_command(trace, program)
    assert done.returncode == 0, f"{trace.command}\n{done.stderr.decode()[-2000:]}"
    return body(done.stdout.decode()) == body(trace.final.module)


def fails_as_its_command(trace, program):
    """Whether LLVM's own programs fail too: opt or, on what that gives, llc."""
    done = _run_command(trace, program)
    if done.returncode == 0:
        done = subprocess.run([tool("llc")], input=done.stdout, capture_output=True, check=False)
    return done.returncode != 0


def case(name):
    return px.load(CASES / name)


def steps_named(trace, name):
    return [step for step in trace if step.name == name]


def functions_in(module):
    """The text of each function of a printed module, with its attribute groups spelled out."""
    groups = dict(re.findall(r"^attributes (#\d+) = \{ (.*) \}$", module, re.MULTILINE))
    found = re.finditer(r'^define [^@]*@"?([^("]+)"?\(.*?^}\n', module, re.MULTILINE | re.DOTALL)
    return {each[1]: re.sub(r"#\d+", lambda m: groups[m[0]], each[0]) for each in found}


def renumbered(text):
    seen = {}

    def number(match):
        return (
            f"<{seen.setdefault(match[0] if match[0][0] in '%!' else f'%{match[0]}', len(seen))}>"
        )

    text = re.sub(r" +; preds", " ; preds", text)
    return re.sub(r"[%!]\d+\b|^\d+(?=:)", number, text, flags=re.MULTILINE)


def compiling_plugin(source, output, *flags):
    """Starts a compiler on a plugin from tests/plugin."""
    llvm = subprocess.check_output([tool("llvm-config"), "--cxxflags"], text=True).split()
    llvm += ["-undefined", "dynamic_lookup"] * (sys.platform == "darwin")
    return subprocess.Popen(
        ["c++", "-shared", "-fPIC", *llvm, *flags, PLUGINS / source, "-o", output]
    )
