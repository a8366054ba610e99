"""Every pass, knob and CPU that LLVM has, tried as the answer to an exercise that asks for one."""

import json
import re
import subprocess

import nbformat
import pytest
from kernels import exercises, insert_after, read, run
from oracles import tool

import passexplorer as px

pytestmark = pytest.mark.matrix
_TRY = """
import contextlib, io, json
verdicts = {{}}
for answer in {answers!r}:
    with contextlib.redirect_stdout(io.StringIO()) as said:
        {check}
    verdicts[answer] = said.getvalue()
print(json.dumps(verdicts))
"""


def accepted(stem, number, answers, folder):
    """Those that an exercise marks as right. None may get one of Python's errors for a verdict."""
    notebook = read(stem)
    cell, _ = exercises(notebook)[number - 1]
    source = _TRY.format(answers=answers, check=cell.source.splitlines()[-1])
    tries = nbformat.v4.new_code_cell(source)
    insert_after(notebook, cell, [tries])
    run(notebook, folder)
    verdicts = json.loads(tries.outputs[-1].text)
    assert [said for said in verdicts.values() if "Trying it raised" in said] == []
    return {answer for answer, said in verdicts.items() if said.startswith("✓")}


@pytest.mark.parametrize(
    ("stem", "number", "right"),
    [("07-scalar", 1, set()), ("07-scalar", 3, {"ipsccp", "newgvn"})],
)
def test_every_pass_and_pipeline(stem, number, right, tmp_path):
    names = px.passes().query("kind in ('transform', 'pipeline') and scope != 'machine'")["name"]
    levels = [f"O{level}" for level in "0123sz"]
    assert accepted(stem, number, [*names.unique(), *levels], tmp_path) == right


def test_only_a_pass_that_frees_y_removes_the_subtraction(tmp_path):
    names = px.passes().query("kind == 'transform' and scope != 'machine'")["name"].unique()
    right = accepted("11-inside-instcombine", 3, [*names], tmp_path)
    assert {"instsimplify", "early-cse", "gvn", "newgvn"} <= right
    [ir] = re.findall(r'(?s)"""(.*)"""', read("11-inside-instcombine").cells[1].source)
    for name in right:
        assert px.run(px.from_source(ir), name).final.function("f").arguments[1].users == (), name


def test_every_knob(tmp_path):
    knobs = list(vars(px.Tuning()))
    assert accepted("12-inside-o2", 3, knobs, tmp_path) == {"loop_vectorization"}


def test_every_cpu_is_marked_as_opt_vectorises(tmp_path):
    def opt(*words, text=""):
        command = [tool("opt"), "-mtriple=x86_64-linux-gnu", "-S", *words]
        return subprocess.run(command, input=text, capture_output=True, text=True, check=False)

    listing = opt("-mcpu=help").stderr
    cpus = re.findall(r"(?m)^  (\S+) +- Select the", listing)
    ir = re.sub(r' "(target-cpu|target-features|tune-cpu)"="[^"]*"', "", px.example("vec").ir)
    passes = ["-passes=mem2reg,loop-rotate,loop-vectorize", "-pass-remarks=loop-vectorize"]
    eight = {cpu for cpu in cpus if "width: 8," in opt(f"-mcpu={cpu}", *passes, text=ir).stderr}
    assert "haswell" in eight
    assert accepted("09-loops", 2, cpus, tmp_path) == eight
