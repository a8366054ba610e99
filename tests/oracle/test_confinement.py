"""Whatever a command asks for, px.record changes nothing in the user's tree."""

import os
from pathlib import Path

import psutil
import pytest
from compilers import clang_words, files_in, output_of, write_files
from oracles import tool

import passexplorer as px
from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import Process

MINE = ("mine", "f.dwo", "f.o", "f.d", "f.su", "f.gcno", "f.opt.yaml", "f.json", "f.s")
CLANG_OPTIONS = [
    "-g -gsplit-dwarf -fstack-usage --coverage -ftime-trace",
    "-serialize-diagnostics mine -fproc-stat-report=new",
    "-ftime-report -mllvm -info-output-file=mine -mllvm -stats",
    "--config ./writes.cfg",
    "-Xclang -dependency-dot -Xclang mine -Xclang -module-dependency-dir -Xclang made/here",
    "-Wp,-MD,mine -gen-cdb-fragment-path made -Xclang -stack-usage-file -Xclang mine",
    "-Xclang -opt-record-file -Xclang mine -Xclang -header-include-file -Xclang new",
]


@pytest.fixture
def tree(tmp_path):
    files = {
        "f.c": "int f(int x) { return x * 8; }\n",
        "f.rs": "#[no_mangle] pub fn f(x: u32) -> u32 { x.wrapping_mul(8) }\n",
        "f.ll": "define i32 @f(i32 %x) {\n  %y = mul i32 %x, 8\n  ret i32 %y\n}\n",
        "writes.cfg": "-MD -MF mine -MJ new -serialize-diagnostics f.d -fsave-optimization-record",
    }
    return write_files(tmp_path / "my tree", files | dict.fromkeys(MINE, "the user's own"))


def state_of(folder):
    return files_in(folder), {path: path.stat().st_ctime_ns for path in folder.rglob("*")}


def assert_is_recorded_and_writes_nothing(command, tree, **more):
    before = state_of(tree)
    trace = px.record(command, cwd=tree, **more)
    assert "i32 %x, 3" in trace.final.text("f")
    # Looking for hints runs the compiler again.
    _ = trace.hints
    assert state_of(tree) == before


@pytest.mark.parametrize("options", CLANG_OPTIONS)
@pytest.mark.parametrize("major", [14, 22, pytest.param(19, marks=pytest.mark.matrix)])
def test_clang(tree, major, options):
    command = f"{tool(f'clang-{major}')} -O2 {options} -c f.c"
    assert_is_recorded_and_writes_nothing(command, tree, codegen=True)


@pytest.mark.parametrize(
    "options",
    [
        "--print=cfg=mine",
        "-Cllvm-args=-info-output-file=mine -Cllvm-args=-stats -Csplit-debuginfo=unpacked -g",
        "-Ztemps-dir=made -Zmetrics-dir=. -Zremark-dir=made -Cremark=all",
    ],
)
def test_rustc(tree, options):
    command = f"rustc -O --crate-type=lib {options} f.rs"
    assert_is_recorded_and_writes_nothing(command, tree, codegen=True)


@pytest.mark.parametrize("name", ["opt", "opt-14"])
def test_opt(tree, name):
    passes = "-passes=function(instcombine,dot-cfg),lowertypetests"
    writing = f"'-cfg-dot-filename-prefix={tree}/new' '-lowertypetests-write-summary={tree}/mine'"
    assert_is_recorded_and_writes_nothing(f"{tool(name)} {passes} {writing} f.ll", tree)


@pytest.mark.matrix
def test_julia(tree, tmp_path, monkeypatch):
    monkeypatch.setenv("JULIA_DEPOT_PATH", f"{tmp_path}/depot:")
    before = state_of(tree)
    program = 'f(x) = 8x; write("mine", string(f(2))); @assert read("mine", String) == "16"'
    assert px.record([tool("julia"), "-e", program], cwd=tree, functions="f")
    assert state_of(tree) == before


def printed_by(words, folder):
    done = compilers.run(Process(tuple(map(str, words)), str(folder)), px.Limits())
    return done.stdout.decode()


def test_a_program_reads_back_what_it_wrote_and_the_user_sees_none_of_it(tree):
    before = state_of(tree)
    script = """
        echo more >> mine; cat mine
        mkdir made; echo new > made/file; mv made/file moved; cat moved
        test -e made/file || echo no
        rm f.o; test -e f.o || echo gone
        echo again > f.o; chmod 0 f.d; ln -s f.c link; cat f.o
        rm f.su; echo f.[os]* m*; (cd made; echo in > here; ls; cat ../moved ../f.s); echo
        printf '#!/bin/sh\\necho runs' > made/script; chmod +x made/script; made/script
    """
    printed = printed_by(["sh", "-c", script], tree)
    assert printed.splitlines() == [
        *("the user's ownmore", "new", "no", "gone", "again"),
        *("f.o f.opt.yaml f.s made mine moved", "here", "new", "the user's own", "runs"),
    ]
    assert state_of(tree) == before


def test_a_program_that_goes_around_the_overlay_is_stopped(tree, tmp_path):
    (source := tmp_path / "static.c").write_text(
        """#include <stdio.h>
        #include <unistd.h>
        int main(void) {
          printf("%d %d ", !fopen("mine", "w"), !fopen("new", "w"));
          printf("%d %d %d", unlink("f.o"), truncate("f.d", 0), rename("f.c", "g.c"));
        }"""
    )
    output_of(*clang_words("-static", source, "-o", tmp_path / "static"))
    before = state_of(tree)
    assert printed_by([tmp_path / "static"], tree) == "1 1 -1 -1 -1"
    assert state_of(tree) == before


def test_a_server_that_a_job_starts_ends_with_the_job(tree):
    script = "setsid sleep 600 >/dev/null 2>&1 & echo $!"
    assert not psutil.pid_exists(int(printed_by(["sh", "-c", script], tree)))


def test_a_commands_variables_reach_the_compiler_that_runs_the_passes(tree, tmp_path):
    (source := tmp_path / "Plugin.cpp").write_text(
        """extern "C" char *getenv(const char *);
        extern "C" int dprintf(int, const char *, ...);
        struct Info { unsigned Version; const char *Name, *Release; void (*Add)(void *), *More; };
        static void say(void *) { dprintf(2, "WORD is %s\\n", getenv("WORD")); }
        extern "C" Info llvmGetPassPluginInfo() {
          return {2, "says", "", say, nullptr};
        }"""
    )
    output_of("c++", "-shared", "-fPIC", source, "-o", plugin := tmp_path / "says.so")
    assert "WORD" not in os.environ
    for command in (
        f"WORD=here clang -O2 -fpass-plugin={plugin} -c f.c",
        f"env WORD=here opt -load-pass-plugin={plugin} -passes=instcombine f.ll",
    ):
        assert "WORD is here" in "".join(step.output for step in px.record(command, cwd=tree))


@pytest.mark.parametrize("name", ["a\nb.c", "a\\$b `c`;.c", os.fsdecode(b"caf\xe9.c")])
@pytest.mark.parametrize("major", [14, 22])
def test_a_file_may_have_any_name(tree, name, major):
    Path(tree / "f.c").rename(tree / name)
    trace = px.record([tool(f"clang-{major}"), "-O2", "-c", name], cwd=tree)
    assert "shl" in trace.final.text("f")
    assert "shl" in px.run(tree / name, "default<O1>").final.text("f")
