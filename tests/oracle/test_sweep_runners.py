"""A sweep's rows can be compared, and each names who ran it."""

import dataclasses
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from compilers import clang_words, output_of
from matrix import in_matrix
from oracles import CASES

import passexplorer as px
from passexplorer.programs.program import with_origin

SOURCE = CASES / "pic-size.c"
OURS = "built-in LLVM 22"


def clangs_size(tmp_path, *options):
    output_of(*clang_words(*options, "-c", SOURCE, "-o", tmp_path / "a.o"))
    return int(re.search(r"\.text +(\d+)", output_of("size", "-A", tmp_path / "a.o"))[1])


@pytest.mark.parametrize("options", [in_matrix([]), in_matrix(["-fPIC"]), ["-fno-pic"]])
def test_a_pass_that_does_nothing_saves_nothing(tmp_path, options):
    levels = ["O0", "O2", "O3", "Oz"]
    pipelines = [f"default<{level}>{more}" for level in levels for more in ("", ",verify")]
    table = px.sweep(px.load(SOURCE, args=options), pipelines, code_size=True)
    sizes = [clangs_size(tmp_path, f"-{level}", *options) for level in levels]
    assert list(table["code_bytes"]) == [size for size in sizes for _ in range(2)]
    assert [runner[:8] for runner in table["runner"]] == ["clang 22", OURS[:8]] * len(levels)


def test_naming_the_programs_own_target_changes_nothing(tmp_path):
    table = px.sweep(SOURCE, targets=[None, "x86_64-unknown-linux-gnu"], code_size=True)
    assert list(table["code_bytes"]) == [clangs_size(tmp_path, "-O2")] * 2


def test_rows_that_two_runners_would_measure_differently_get_one():
    program = px.load(SOURCE, args=["-fsanitize=address"])
    with pytest.warns(UserWarning, match="the latter ran them all"):
        table = px.sweep(program, ["default<O2>", "default<O2>,verify"], code_size=True)
    assert list(table["runner"]) == [OURS, OURS]
    assert table["code_bytes"].nunique() == 1
    [alone] = px.sweep(program, code_size=True).itertuples()
    assert (alone.runner[:8], alone.code_bytes > table["code_bytes"][0]) == ("clang 22", True)


@pytest.mark.parametrize("theirs", ["/absent/clang", shutil.which("true")])
def test_a_worker_without_the_compiler_does_not_stand_in_for_it(theirs):
    class Elsewhere(ThreadPoolExecutor):
        """To its jobs, the compiler's path leads to nothing, or to another program."""

        def submit(self, work, runner, *rest):
            front_end = runner.host.replace(host_words=(theirs, *runner.host.host_words[1:]))
            program = with_origin(runner.input, runner.input.origin._replace(front_end=front_end))
            planned = dataclasses.replace(runner.planned, program=program)
            return super().submit(work, dataclasses.replace(runner, planned=planned), *rest)

    program, pipelines = (
        px.load(SOURCE, args=["-fsanitize=address"]),
        ["default<O2>", "default<Os>"],
    )
    with Elsewhere() as executor, pytest.warns(UserWarning, match="workers lack clang 22"):
        table = px.sweep(program, pipelines, executor=executor)
    assert table.drop(columns="seconds").equals(
        px.sweep(program, pipelines).drop(columns="seconds")
    )


def test_cycles_are_of_one_named_loop_in_every_row():
    table = px.sweep(CASES / "cold-loop.c", ["default<O2>", "default<O3>"], cycles=True)
    assert list(table["loop"]) == ["cold-loop.c:4"] * 2
    assert list(table["cycles"].round()) == [16, 16]
