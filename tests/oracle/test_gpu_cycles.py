"""The cycles of a GPU kernel, held against what llvm-mca says of the whole assembly."""

import re
import subprocess

import pytest
from oracles import case, tool

import passexplorer as px


@pytest.mark.parametrize("cpu", ["gfx908", "gfx1030", "gfx1100"])
def test_a_kernels_directives_are_not_taken_for_instructions(cpu):
    trace = px.run(case("gpu-kernel.ll"), f"llc -mcpu={cpu}")
    [row] = trace.cycles().itertuples()
    code = trace.assembly[trace.assembly.index("crowd:") :].partition("\t.section")[0]
    words = [tool("llvm-mca"), "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={cpu}"]
    report = subprocess.run(words, input=code, capture_output=True, text=True, check=True).stdout
    names = ("Total Cycles", "Instructions", "Total uOps")
    totals = [int(re.search(rf"{name}: +(\d+)", report)[1]) / 100 for name in names]
    assert [row.cycles, row.instructions, row.micro_ops] == totals
