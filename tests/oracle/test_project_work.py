"""When a project compiles a file, and where: its cache, interrupts and executors."""

import contextlib
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import distributed
import pytest
from compilers import clang_words, write_files
from oracles import tool

import passexplorer as px
from passexplorer.projects import cache
from passexplorer.tasks.progress import progress_shown_by

COMMAND = "clang -O2 -Ifirst -Isecond -c a.c b.c"
SOURCES = {
    "second/value.h": "#define VALUE 1",
    "first/unused.h": "",
    "a.c": '#include "value.h"\nint a[VALUE] = {1};',
    "b.c": "int b(int x) { return x; }",
}


def many_files(folder, count):
    """Writes some small files, and returns the command that compiles them."""
    write_files(folder, {f"f{n}.c": f"int f{n}(int x) {{ return x * {n}; }}" for n in range(count)})
    return ["clang", "-O2", "-c", *(f"f{n}.c" for n in range(count))]


def test_only_what_a_change_reaches_is_compiled_again(tmp_path, monkeypatch):
    write_files(tmp_path, SOURCES)

    def compiled_and_ints():
        project = px.project(COMMAND, cwd=tmp_path)
        return project.compiled_count, project.files.data_bytes[0] // 4

    assert compiled_and_ints() == (2, 1)
    assert compiled_and_ints() == (0, 1)
    write_files(tmp_path, SOURCES)
    assert compiled_and_ints() == (0, 1)

    header = tmp_path / "second/value.h"
    before = header.stat()
    header.write_text("#define VALUE 2")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert compiled_and_ints() == (1, 2)

    write_files(tmp_path, {"first/value.h": "#define VALUE 3", "third/value.h": "#define VALUE 4"})
    assert compiled_and_ints() == (1, 3)
    shutil.rmtree(tmp_path / "first")
    (tmp_path / "first").symlink_to("third")
    assert compiled_and_ints()[1] == 4

    monkeypatch.setenv("CPATH", str(tmp_path))
    assert compiled_and_ints() == (2, 4)
    assert px.project(COMMAND, cwd=tmp_path).replace(args="-O1").compiled_count == 2


def test_a_compiler_that_is_replaced_counts_as_a_change(tmp_path):
    write_files(tmp_path, SOURCES)
    compiler = tmp_path / "clang"
    for version in ("14", "16"):
        compiler.unlink(missing_ok=True)
        compiler.symlink_to(os.path.realpath(tool(f"clang-{version}")))
        project = px.project([compiler, "-c", "b.c"], cwd=tmp_path)
        assert project.compiled_count == 1
        assert project.notes[0].startswith(f"clang {version}")


def test_a_file_that_failed_for_a_missing_header_is_compiled_once_that_is_there(tmp_path):
    write_files(tmp_path, {"a.c": SOURCES["a.c"]})
    failed = px.project("clang -c a.c", cwd=tmp_path)
    assert "'value.h' file not found" in failed.files.error[0]
    assert "run the build first" in failed.notes[0]
    write_files(tmp_path, {"value.h": "#define VALUE 5"})
    assert px.project("clang -c a.c", cwd=tmp_path).files.data_bytes[0] == 20


def test_an_unchanged_link_is_not_made_again(tmp_path):
    sources = {
        "a.c": "int b(int); int main(int n, char **w) { return b(n); }",
        "b.c": SOURCES["b.c"],
    }
    words = clang_words("-O2", "-flto=thin", f"--ld-path={tool('ld.lld')}", "-fuse-ld=lld")
    first = px.project([*words, "a.c", "b.c"], cwd=write_files(tmp_path, sources))
    assert first.replace().files.equals(first.files)
    write_files(tmp_path, {"b.c": "int b(int x) { return x / 7; }"})
    edited = first.replace()
    assert edited.compiled_count == 1
    assert list(px.compare(first, edited).functions.function) == ["main", "b"]


def test_the_cache_forgets_its_oldest_results(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES_IN_MEMORY", 30_000)
    project = px.project(many_files(tmp_path, 6), cwd=tmp_path)
    assert len(project.files) == 6
    assert 0 < project.replace().compiled_count < 6


def test_nothing_is_compiled_until_a_table_is_read_if_that_is_asked_for(tmp_path):
    project = px.project(COMMAND, cwd=write_files(tmp_path, SOURCES), measure=False)
    other = project.replace(args="-O1")
    assert "2 files, not measured yet" in repr(project)
    assert project.data_so_far.files.empty
    assert (project.compiled_count, other.compiled_count) == (0, 0)
    assert len(project.files) == project.compiled_count == 2


def test_an_interrupt_returns_what_is_done_and_measure_goes_on(tmp_path):
    shown = []

    def interrupt_midway(text):
        shown.append(text)
        if text.startswith("Compiling 24 files: file "):
            signal.raise_signal(signal.SIGINT)

    command = many_files(tmp_path, 24)
    with progress_shown_by(interrupt_midway), pytest.warns(UserWarning, match="Interrupted"):
        project = px.project(command, cwd=tmp_path)
    done = len(project.files)
    assert 0 < done < 24
    assert not project.is_complete
    assert f"{done} of 24 files" in repr(project)
    assert len(project.functions) == done
    project.measure()
    assert (project.is_complete, len(project.files), project.compiled_count) == (True, 24, 24)
    assert project.notes == []


def test_a_file_that_runs_past_a_limit_is_a_row(tmp_path):
    os.mkfifo(tmp_path / "value.h")
    write_files(tmp_path, SOURCES)
    project = px.project("clang -c a.c", cwd=tmp_path, limits=px.Limits(seconds=1))
    assert "ran past the time limit of 1 s" in project.files.error[0]


def test_this_machine_compiles_what_an_executor_cannot(tmp_path):
    with ThreadPoolExecutor(1) as executor:
        project = px.project(many_files(tmp_path, 2), cwd=tmp_path, executor=executor)
    with pytest.warns(UserWarning, match="takes no work.*compiled 2 files in its place"):
        assert project.replace(args="-O1").files.code_bytes.gt(0).all()


@pytest.mark.filterwarnings("ignore:::distributed", "ignore::ResourceWarning")
def test_on_a_dask_cluster_that_loses_a_worker_no_file_is_lost_or_doubled(tmp_path):
    command = many_files(tmp_path, 12)
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        victims = [cluster.workers[0].pid]

        def kill_midway(done, _total):
            if done >= 2 and victims:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(victims.pop(), signal.SIGKILL)

        project = px.project(command, cwd=tmp_path, executor=client.get_executor(), measure=False)
        project.measure(kill_midway)
    assert not victims
    assert sorted(project.functions.function) == sorted(f"f{n}" for n in range(12))
    assert project.files.error.isna().all()
    assert px.project(command, cwd=tmp_path).compiled_count == 0
