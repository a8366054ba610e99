"""The searches of a diagnosis, its comparison of outputs, and its reading of LLVM's lists."""

import math
import random
import subprocess

import pytest
from oracles import CASES, tool

import passexplorer as px
from passexplorer.diagnosing.outputs import ExpectedOutput
from passexplorer.diagnosing.searching import boundary_between, needed_among
from passexplorer.diagnosing.steps import ModulePasses
from passexplorer.toolchains.pass_limits import listed_passes


def test_a_boundary_takes_logarithmically_many_builds_though_some_limits_cannot_be_built():
    numbers = random.Random(5)
    for count in (300, 30_000, 3_000_000):
        for _ in range(50):
            first_bad, period = numbers.randrange(1, count), numbers.randrange(40, 60)
            tried = []

            def passes(limit, first_bad=first_bad, period=period, tried=tried):
                tried.append(limit)
                return None if 10 < limit % period < 16 else limit < first_bad

            good, bad = boundary_between(0, count, passes)
            assert len(tried) <= 2 * math.log2(count) + 6
            assert good < first_bad <= bad
            assert all(passes(limit) is None for limit in range(good + 1, bad))


def test_the_needed_files_are_found_among_thousands():
    for needed in ([0], [1999], [3, 1500], [7, 8, 900]):
        tried = []

        def is_enough(files, needed=needed, tried=tried):
            tried.append(files)
            return set(needed) <= set(files)

        assert needed_among(range(2000), is_enough) == needed
        assert len(tried) <= 12 * len(needed)


def test_only_the_words_that_vary_are_left_out_of_a_comparison():
    expected = ExpectedOutput("took 0.25 s at 0x7f01: 42\nend\n")
    expected.learn("took 0.31 s at 0x7e99: 42\nend\n")
    assert not expected.difference("took 1.00 s at 0x5500: 42\nend\n")
    assert "43' in place of" in expected.difference("took 0.25 s at 0x7f01: 43\nend\n")
    assert expected.difference("took 0 s at 1: 42\n") == "nothing in place of 'end' on line 2"
    progress = ExpectedOutput("start\n.\n.\nsum 7\n")
    progress.learn("start\n.\nsum 7\n")
    assert not progress.difference("start\n.\n.\n.\n.\nsum 7\n")
    assert progress.difference("start\n.\nsum 8\n") == "'sum 8' in place of 'sum 7' on line 3"


@pytest.mark.parametrize("major", [22, 14, pytest.param(16, marks=pytest.mark.matrix), 19])
def test_each_pass_that_changes_code_is_matched_with_its_step(major):
    words = [tool(f"clang-{major}"), "-O2", "-c", str(CASES / "size-and-sum.c")]
    limit = ["-mllvm", "-opt-bisect-limit=-1", "-o", "/dev/null"]
    printed = subprocess.run([*words, *limit], capture_output=True, text=True, check=True).stderr
    passes = listed_passes(printed)
    assert [listed.number for listed in passes] == list(range(1, len(passes) + 1))
    trace = px.record(words, codegen=True)
    numbers = ModulePasses(tuple(passes)).steps_in(trace.recording.data)
    # These are no steps in a log, since LLVM prints nothing after them; or they only run others.
    unmatched = {listed.name for listed in passes if listed not in numbers}
    assert unmatched <= {
        *("Local Dynamic TLS Access Clean-up", "X86 Atom pad short functions"),
        "inliner-ml-advisor-release",
    }
    for listed, number in numbers.items():
        step = trace[number]
        assert listed.name in (step.name, step.class_name)
        assert listed.functions == ((step.function,) if step.function else ())
