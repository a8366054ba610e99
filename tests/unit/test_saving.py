"""A trace in a file, and in a pickle."""

import json
import pickle
import random
import shutil
import subprocess
import zipfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
from oracles import CASES, steps_named

import passexplorer as px
from passexplorer.analysis.source_files import LINES
from passexplorer.runners.runner import Need
from passexplorer.store import archive, schema
from passexplorer.viewer.answers import Answers

RELEASED = Path(__file__).parents[1] / "released"


def contents(trace):
    function = trace.final.functions[-1]
    return [
        *(table.to_csv() for table in (trace.steps, trace.timings, trace.remarks)),
        *(trace.final.module, trace.assembly, trace.command, trace.script, trace.hints),
        *(trace.final.blame(function).to_csv(), trace.final.analysis("loops", function)),
        *(trace.find("store").to_csv(), trace.program.source),
        *((step.diff().text, step.output) for step in trace[:200] if step.changed or step.output),
    ]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.pxtrace"


def reopened(trace, path):
    trace.save(path)
    return px.read_trace(path)


def rewritten(path, change):
    with zipfile.ZipFile(path) as old:
        members = {name: old.read(name) for name in old.namelist()}
    index = json.loads(members["trace.json"])
    change(index)
    with zipfile.ZipFile(path, "w") as new:
        for name, data in (members | {"trace.json": json.dumps(index)}).items():
            new.writestr(name, data)


def test_our_own_run_comes_back_whole_and_can_be_replayed(path):
    settings = {
        "tuning": px.Tuning(loop_unrolling=False),
        "flags": ["-unroll-count=2"],
        "skip": [0],
    }
    trace = px.run(px.example("licm"), "mem2reg,print<loops>,licm", codegen=True, **settings)
    back = reopened(trace, path)
    assert contents(back) == contents(trace)
    assert back[5].after.module == trace[5].after.module
    assert contents(reopened(back, path.with_name("again.pxtrace"))) == contents(trace)
    explorer = px.Explorer(path)
    assert (explorer.tuning, explorer.skip) == (settings["tuning"], [0])


def test_a_compilers_run_needs_neither_its_files_nor_its_compiler(tmp_path, path):
    for name in ("header-first.c", "util.h"):
        shutil.copy(CASES / name, tmp_path)
    trace = px.run(tmp_path / "header-first.c", codegen=True)
    expected, module = contents(trace), trace[3].after.module
    trace.save(path)
    for name in ("header-first.c", "util.h"):
        (tmp_path / name).unlink()
    back = px.read_trace(path)
    assert contents(back) == expected
    assert back.final.call("twice", 1) == 85
    answers = Answers(back.recording)
    file = answers.answer(["moment", 0, 0, "clampi"])["value"]["place"] // LINES
    assert "int clampi" in answers.answer(["source", file])["value"]["lines"][1]
    assert back[3].after.module == module
    assert "saved run was made by clang 22." in px.run(back.program, "sroa").hints[0]


def test_the_sources_types_are_kept(path):
    trace = px.run(px.from_source("unsigned most(void) { return -1; }", "c"), "sroa")
    assert reopened(trace, path).final.call("most") == 2**32 - 1


def test_a_failed_run_keeps_its_message(path):
    with pytest.raises(px.RunError) as crash:
        px.run(px.example("licm"), ["mem2reg", "trigger-crash-function"])
    back = reopened(crash.value.trace, path)
    assert back.final.module == crash.value.trace.final.module
    assert str(px.Explorer(back).error) == str(crash.value)


@pytest.mark.parametrize("named", ["plugins", "flags"])
def test_nothing_that_the_file_names_is_run(tmp_path, path, named):
    mark, script = tmp_path / "ran", tmp_path / "script"
    if named == "plugins":
        (source := tmp_path / "p.cpp").write_text(
            f'#include <cstdio>\nstatic auto *file = fopen("{mark}", "w");'
        )
        subprocess.run(["c++", "-shared", "-fPIC", source, "-o", script], check=True)
    else:
        script.write_text(f"#!/bin/sh\ntouch {mark}\n")
        script.chmod(0o755)
    px.run(px.example("licm"), "mem2reg").save(path)
    value = str(script) if named == "plugins" else f"-exec-on-ir-change={script}"
    rewritten(path, lambda index: index["run"]["settings"].update({named: [value]}))
    back = px.read_trace(path)
    explorer = px.Explorer(back)
    explorer.pipeline = "sroa"
    assert explorer.error is None
    assert "leaves out" in explorer.trace.hints[0]
    assert back.final.analysis("loops", "hoist")
    assert "never runs what it names" in back.recording.runner.why_not(Need.SAME_RUN)
    assert back[-1].after.module == back.final.module
    assert "deleted" in set(back[0].edits.event)
    assert not mark.exists()


def test_a_file_that_is_cut_off_damaged_or_newer_says_so(path):
    trace = px.run(px.example("ssa"), "mem2reg")
    trace.save(path)
    whole, dice = path.read_bytes(), random.Random(0)
    for size in (1, 30, 100, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:size])
        with pytest.raises(px.InputError, match="cut off"):
            px.read_trace(path)
    refused = 0
    for at in dice.sample(range(len(whole)), 300):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :])
        try:
            assert px.read_trace(path).final.text() == trace.final.text()
        except px.InputError:
            refused += 1
    assert refused > 200
    for change, words in [
        (lambda index: index.update(format_version=99), "newer passexplorer, in format 99"),
        (lambda index: index.update(strings=[]), "damaged"),
        (lambda index: index["run"]["settings"].update(pipeline="opt -load=p.so -O1"), "damaged"),
        (lambda index: index["run"].update(settings={"pipeline": 5}), "damaged"),
    ]:
        path.write_bytes(whole)
        rewritten(path, change)
        with pytest.raises(px.InputError, match=words):
            px.read_trace(path)
    with pytest.raises(px.InputError, match="not a saved trace"):
        px.read_trace(CASES / "optnone.ll")


def test_a_save_that_fails_leaves_the_old_file(path, monkeypatch):
    def fail(file, *_):
        file.write(b"half")
        raise KeyboardInterrupt

    px.run(px.example("licm"), "mem2reg").save(path)
    old = path.read_bytes()
    monkeypatch.setattr(archive, "write", fail)
    with pytest.raises(KeyboardInterrupt):
        px.run(px.example("ssa"), "mem2reg").save(path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [old]


@pytest.mark.parametrize("version", range(1, schema.FORMAT_VERSION + 1))
def test_each_format_opens(version):
    trace = px.read_trace(RELEASED / f"format-{version}.pxtrace")
    assert [line.split()[2] for line in steps_named(trace, "licm")[0].diff().added] == ["mul"]
    assert "hoisting mul" in set(trace.remarks["message"])
    assert "hoist:" in trace.assembly
    assert len(trace.final.cfg("hoist").nodes) > 3
    assert px.Explorer(trace).pipeline == "mem2reg,loop-rotate,licm"


def describe(trace, step, snapshot):
    return trace.steps.to_csv(), step.diff().text, snapshot.module, trace.remarks.to_csv()


def test_traces_steps_snapshots_and_errors_cross_to_another_process():
    trace = px.run(CASES / "header-first.c")
    step = steps_named(trace, "sroa")[0]
    given = trace, step, step.after
    expected = describe(*given)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert pool.submit(describe, *given).result() == expected
    assert len(pickle.loads(pickle.dumps(px.RunError("It crashed.", trace))).trace) == len(trace)
