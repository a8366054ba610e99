"""The table of native jobs, on our own LLVM and inside clang."""

import pytest

import passexplorer as px
from passexplorer.engine import llvm
from passexplorer.engine.limits import DEFAULT_LIMITS
from passexplorer.store.schema import MeasuresRow

_SOURCE = "int twice(int x) { return x + x; }"


@pytest.fixture(scope="module", params=["built in", "hosted"])
def request_of_run(request):
    program = px.from_source(_SOURCE, "c")
    is_hosted = request.param == "hosted"
    trace = px.run(program if is_hosted else px.from_source(program.ir))
    job_request = trace.recording.runner.request()
    assert bool(job_request.host) == is_hosted
    return job_request


def run_job(job, request, *arguments):
    return llvm.run_job(job, request, *arguments, limits=DEFAULT_LIMITS, doing="Testing")


def test_a_job_runs_by_its_name(request_of_run):
    assert llvm.measures_in(run_job("measure", request_of_run, False)).instructions == 2


@pytest.mark.parametrize(
    ("job", "arguments", "complaint"),
    [
        ("mesure", [False], "no job named 'mesure'.* measure"),
        ("measure", [], "given 1 arguments, and takes 2"),
        ("measure", ["yes"], "expected boolean"),
    ],
)
def test_a_wrong_name_or_argument_is_an_error(request_of_run, job, arguments, complaint):
    outcome = run_job(job, request_of_run, *arguments)
    assert not len(outcome.log[MeasuresRow])
    with pytest.raises(px.Error, match=complaint):
        outcome.value("The job")
