"""A new run of a saved trace's program has the options that its compiler gave LLVM."""

import pytest
from oracles import reopened

import passexplorer as px

SOURCE = "int f(int *a) { int s = 0; for (int i = 0; i < 8; i++) s += a[i * 3] * i; return s; }"
NO_UNROLLING = ["-mllvm", "-unroll-threshold=0", "-mllvm", "-unroll-partial-threshold=0"]


def size(trace):
    return len(trace.final.instructions())


@pytest.fixture(scope="module")
def live():
    return px.run(px.from_source(SOURCE, "c", args=["-O2", *NO_UNROLLING]))


def test_runs_and_sweeps_of_a_saved_trace_keep_the_options(live, tmp_path):
    assert size(live) < size(px.run(px.from_source(SOURCE, "c")))
    saved = reopened(live, tmp_path)
    again = px.run(saved.program)
    assert size(again) == size(live)
    assert size(px.run(reopened(again, tmp_path).program)) == size(live)
    assert px.sweep(saved)["instructions"].tolist() == [size(live)]
    assert px.sweep(saved, args=[["-fwrapv"]])["instructions"].tolist() == [size(live)]


def test_a_flag_of_the_users_takes_the_place_of_a_saved_one(live, tmp_path):
    saved = reopened(live, tmp_path)
    assert size(px.run(saved.program, flags=["-unroll-threshold=1000"])) > size(live)
