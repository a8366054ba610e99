"""However a line of opt or llc names its target, it does what the real tool does."""

import re
import shlex
import subprocess

import pytest
from oracles import TOOLS, body, tool

import passexplorer as px

CODE = """
define i64 @f(ptr %p, i64 %x) {
  %q = getelementptr i64, ptr %p, i16 1
  %v = load i64, ptr %q
  %r = add i64 %v, %x
  ret i64 %r
}"""
HEADERS = {
    "bare": "",
    "triple": 'target triple = "x86_64-unknown-linux-gnu"',
    "layout": 'target datalayout = "E-p:32:32"',
    "unknown": 'target triple = "unknown-unknown-unknown"',
}
OPTIONS = [
    "-mtriple unknown",
    "-march=x86",
    "-mtriple=unknown-unknown-linux -march=x86-64 -mcpu=haswell",
    "-march=aarch64 -mattr=+sve",
    "-mtriple=spir64",
    "-mtriple=nonsense",
]
MORE_OPTIONS = [
    "-mtriple=",
    "-mtriple=--",
    "-mtriple=unknown -mcpu=haswell",
    "-mtriple=i686-- -march=x86-64",
    "-mtriple=aarch64 -march=x86",
    "-mtriple=x86_64 -march=nonsense",
    "-mtriple=arm-none-eabi -march=thumb -mcpu=cortex-m3",
    "-march=x86 -mcpu=pentium4",
    "-march=riscv32 -mattr=+m",
    "-march=nonsense",
    "-mcpu=haswell",
    "-mattr=+avx2",
]


@pytest.mark.parametrize(
    "options", [*OPTIONS, *(pytest.param(more, marks=pytest.mark.matrix) for more in MORE_OPTIONS)]
)
@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize("start", ["opt -S -passes=instcombine", "llc"])
def test_a_line_does_as_the_tool(start, header, options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.ll").write_text(HEADERS[header] + CODE)
    line = f"{start} {options} t.ll -o -"
    program, *words = line.split()
    real = subprocess.run([tool(program), *words], capture_output=True, text=True, check=False)
    if real.returncode:
        with pytest.raises(px.PipelineError):
            px.record(line)
    elif program == "opt":
        assert body(px.record(line).final.module) == body(real.stdout)
    else:
        assert px.record(line).assembly == real.stdout


@pytest.mark.parametrize(
    ("optimiser", "back_end"),
    [
        ("-O2", "-mcpu=haswell"),
        ("-O2 -mattr=+avx2", "-mattr=+bmi -x86-asm-syntax=intel"),
        ("-O2 -march=x86 -relocation-model=pic -align-all-functions=6", ""),
        ("-passes=sroa,instcombine -mtriple=i686-linux-gnu", "-mtriple=aarch64-linux-gnu -O1"),
    ],
)
def test_opt_and_llc_in_a_pipe_each_get_their_own_options(optimiser, back_end, tmp_path):
    ir = re.sub(r' "(target|tune)-(cpu|features)"="[^"]*"', "", px.example("vec").ir)
    (tmp_path / "t.ll").write_text(ir)

    def in_a_shell(line):
        script = f"PATH={shlex.quote(str(TOOLS))}\n{line}"
        return subprocess.check_output(["sh", "-c", script], cwd=tmp_path, text=True)

    first = f"opt -S {optimiser} t.ll"
    trace = px.record(f"{first} | llc {back_end}", cwd=tmp_path)
    assert body(trace.final.module) == body(in_a_shell(first))
    assert trace.assembly == in_a_shell(f"{first} | llc {back_end}") == in_a_shell(trace.script)
    assert not [hint for hint in trace.hints if "not-for-llc" in hint]
