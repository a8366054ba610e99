"""px.record on commands for clang and GCC, and on the files that builds write."""

import json
import shutil
from pathlib import Path

import pytest
from compilers import (
    clang,
    clang_words,
    files_in,
    instructions,
    output_of,
    printed_by_script,
    write_files,
)
from matrix import in_matrix
from oracles import CASES, tool

import passexplorer as px
from passexplorer import cli
from passexplorer.export.scripts import python_script
from passexplorer.hints.hints import all_hints
from passexplorer.programs.editing import with_source_edited
from passexplorer.toolchains.clang_driver import READABLE_IR_ARGUMENTS

SOURCE = """#include "scale.h"
int total(const int *a, int n) { int s = 0; while (n--) s += SCALE * a[n] + K; return s; }
"""


@pytest.fixture
def tree(tmp_path):
    files = {
        "include/scale.h": "#define SCALE 12\n",
        "src/total.c": SOURCE,
        "src/other.cpp": "int twice(int x) { return x + x; }\n",
        "build/flags.rsp": "'-I../include' @more.rsp",
        "build/more.rsp": "-DK=5\r\n",
    }
    return write_files(tmp_path / "my project", files)


def expected(tree, *flags):
    return instructions(clang(*flags, "-Iinclude", "-DK=5", "src/total.c", cwd=tree))


@pytest.mark.parametrize(
    "line",
    [
        "clang -O3 -march=haswell -Iinclude -DK=5 -c src/total.c",
        "$ ccache clang-22 src/total.c -o app -lm -O3 -I include -D K=5 \\\n -march=haswell 2>&1",
        "cd build && CCACHE_DIR=x clang @flags.rsp -O3 -march=haswell -Werror -MD -MF t.d "
        "-MT t.o -ot.o -save-temps -ftime-trace "
        " -fstack-usage -fsave-optimization-record -c ../src/total.c",
        "\x1b[32mclang\x1b[0m\xa0-x c -O3 -march=haswell -Iinclude -DK=5 -S -emit-llvm "
        "-- src/total.c > out.ll # fast",
    ],
)
def test_a_command_is_recorded_and_writes_nothing(tree, line):
    before = files_in(tree)
    trace = px.record(line, cwd=tree, codegen=True)
    assert instructions(trace.assembly) == expected(tree, "-O3", "-march=haswell")
    assert printed_by_script(trace) == trace.assembly
    assert files_in(tree) == before


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-O2 --target=aarch64-linux-gnu",
        "-Os --target=riscv32 -march=rv32imac",
        "-O2 --target=wasm32",
        "-O2 -mllvm -x86-asm-syntax=intel -x c",
        "-O2 --target=arm64-apple-macos13",
        "-O2 --target=x86_64-pc-windows-msvc",
        "-O2 --target=thumbv7em-none-eabihf -g",
    ],
)
@pytest.mark.parametrize("name", ["computed-goto.c", in_matrix("openmp.c")])
def test_a_cross_compile_is_clangs(name, flags):
    arguments = [*flags.split(), "-fopenmp", CASES / name]
    both = (
        px.record(clang_words(*arguments, "-c"), codegen=True).assembly,
        clang(*READABLE_IR_ARGUMENTS, *arguments),
    )
    # CodeView's tables hold the command and its output's name.
    ours, theirs = (assembly.partition(".debug$S")[0] for assembly in both)
    assert ours == theirs


@pytest.mark.fast_detector
@pytest.mark.parametrize(("flag", "kind"), [in_matrix("-flto", "lto"), ("-flto=thin", "thinlto")])
def test_lto_stops_where_clang_does_and_says_so(flag, kind):
    trace = px.record(clang_words("-O2", flag, "-c", CASES / "templates.cpp"), codegen=True)
    theirs = clang(*READABLE_IR_ARGUMENTS, "-O2", flag, "-emit-llvm", CASES / "templates.cpp")
    assert theirs.startswith(trace.final.module)
    assert f"of {kind}-pre-link<O2> " in repr(trace)
    assert printed_by_script(trace) == trace.assembly
    assert "made when the program is linked" in trace.hints[0]


def test_cmakes_database_names_gcc_and_clang_takes_its_place(tree):
    (tree / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(p C CXX)\n"
        "add_library(p src/total.c src/other.cpp)\ntarget_include_directories(p PRIVATE include)\n"
        "target_compile_options(p PRIVATE -DK=5 -Werror -Wlogical-op -fno-gnu-unique -fipa-pta"
        " -fno-tree-pre -flto-partition=none -fexpensive-optimizations -mtune=intel)\n"
    )
    options = ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-GNinja"]
    output_of(tool("cmake"), "-Bout", *options, f"-DCMAKE_MAKE_PROGRAM={tool('ninja')}", cwd=tree)
    before = files_in(tree)
    trace = px.record("out/compile_commands.json", file="src/total.c", cwd=tree, codegen=True)
    assert instructions(trace.assembly) == expected(tree, "-O3")
    assert all(word in trace.hints[0] for word in ("names cc", "-fipa-pta", "-fexpensive-opt"))
    assert px.record(tree / "out", file="other.cpp").final.text("twice")
    assert files_in(tree) == before


@pytest.fixture
def database(tree):
    total = ["clang", "@flags.rsp", "-O1", "-c", "-o", "t.o", "../src/total.c"]
    entries = [
        {"directory": ".", "arguments": total, "file": "../src/total.c"},
        {"directory": ".", "arguments": [*total, "-O3"], "file": "../src/total.c"},
        {
            "directory": str(tree),
            "command": f"ccache aarch64-linux-gnu-g++ -O2 -c '{tree}/src/other.cpp'",
            "file": str(tree / "src/other.cpp"),
        },
    ]
    path = tree / "build/compile_commands.json"
    path.write_text(json.dumps(entries), encoding="utf-8-sig")
    return path


def test_each_form_of_entry_is_read(tree, database):
    trace = px.record(database, file=tree / "src/total.c", codegen=True)
    assert instructions(trace.assembly) == expected(tree, "-O1")
    assert "compiles total.c 2 times" in trace.hints[0]
    assert "lsl\tw0, w0, #1" in px.record(database, file="other.cpp", codegen=True).assembly


@pytest.mark.parametrize(
    ("command", "file", "words"),
    [
        ("build/compile_commands.json", "src/totl.c", "Did you mean 'src/total.c'"),
        ("build/compile_commands.json", None, "total.c and other.cpp. Choose one with file="),
        ("build/compile_command.json", "x.c", "Did you mean 'compile_commands.json'"),
        ("clang -c src/total.c src/other.cpp", None, "Choose one with file="),
        ("clang -c src/total.c", None, "'scale.h' file not found"),
        ("clang -c src/absent.c", None, "no such file"),
        ("clang -O3", None, "names no source file"),
        ("clang -E src/other.cpp", None, "makes no IR"),
        ("clang -fno-such -c src/other.cpp", None, "unknown argument"),
        ("clang -c @absent.rsp", None, "no such file or directory: .@absent"),
        ("clang-15 -c src/other.cpp", None, "clang-15, which was not found"),
        ("clang -c src/other.cpp && touch made", None, "No shell is run"),
        ("clang $(touch made) -c src/other.cpp", None, "No shell is run"),
        ("clang -I`touch made`/x -c src/other.cpp", None, "No shell is run"),
        ("clang -DN=$NOT_SET_ANYWHERE -c src/other.cpp", None, "NOT_SET_ANYWHERE, which is not"),
        ("clang -c src/other.cpp", 5, "file is the path of one of the command's sources"),
        ("clang -c src/other.cpp |& less", None, "No shell is run"),
        ("env -u X clang -c src/other.cpp", None, "options of env are not followed"),
        ("touch made", None, "not a program that can be recorded"),
        ("clang -c 'src", None, "cannot be split"),
        ("src/total.c", None, "no RUN line"),
        ("", None, "empty"),
        ("clang -c a\0.c", None, "null character"),
        (5, None, "text or a list"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(tree, database, command, file, words):
    before = files_in(tree)
    with pytest.raises(px.InputError, match=words):
        px.record(command, file=file, cwd=tree)
    assert files_in(tree) == before


@pytest.mark.parametrize("more", ["", "-Xclang -disable-llvm-passes"])
def test_a_module_unit_leaves_its_interface_alone(tree, more):
    (tree / "m.cppm").write_text("export module m;\nexport int one() { return 1; }\n")
    (tree / "m.pcm").write_text("mine")
    command = f"clang++ -std=c++20 -O2 -fmodule-output=m.pcm {more} -c m.cppm"
    trace = px.record(command, cwd=tree)
    assert ((tree / "m.pcm").read_text(), "ret i32 1" in trace.final.module) == ("mine", True)
    assert len(trace.hints) == bool(more)


def test_a_preset_says_what_it_keeps_and_drops_of_a_command(tree):
    unlocked = px.record("clang++ -c src/other.cpp", cwd=tree).program.without_optnone()
    [hint] = all_hints(px.run(unlocked, "default<O2>").recording)
    assert "made for default<O0>, and then edited" in hint.text
    assert px.run(hint.fix(unlocked, None)[0], "default<O2>").hints == []
    command = "clang++ -O3 -flto -mllvm -print-pipeline-passes -c src/other.cpp"
    hints = px.run(px.record(command, cwd=tree).program, "default<O3>").hints
    assert hints[0].startswith("default<O3> overrides -flto in")
    assert hints[1].startswith("LLVM's -print-pipeline-passes has no effect")
    assert "avr" in px.record("avr-g++ -mmcu=atmega8 -c src/other.cpp", cwd=tree).final.module


def test_a_command_given_to_run_is_pointed_to_record():
    with pytest.raises(px.InputError, match=r"Give it to px\.record"):
        px.run("clang -O2 -c f.c")


def test_the_command_line_takes_a_command(tree, database, monkeypatch, capsys):
    monkeypatch.chdir(tree)
    cli.main(["report", "-o", "a.html", "--", "g++", "-Os", "-c", "src/other.cpp"])
    assert "<title>default&lt;Os&gt; on src/other.cpp" in (tree / "a.html").read_text()
    assert "names g++" in capsys.readouterr().out
    started = []
    monkeypatch.setattr(cli.os, "execv", lambda _, words: started.append(Path(words[4]).name))
    for file in ("total.c", "other.cpp"):
        cli.main(["lab", "--", "build/compile_commands.json", file])
    [cell] = json.loads((tree / started[1]).read_text())["cells"]
    scope = {}
    exec(cell["source"].replace("px.Explorer", "explorer = px.Explorer"), scope)
    assert scope["explorer"].trace.final.text("twice")


def test_copied_python_makes_a_recorded_trace_again(tree):
    trace = px.record("clang -Os -Iinclude -DK=5 -c src/total.c", cwd=tree, codegen=True)
    scope = {}
    exec(python_script(trace.recording), scope)
    assert scope["trace"].assembly == trace.assembly
    changed = px.run(
        with_source_edited(trace.program, SOURCE.replace("+ K", "- K"), "c"), codegen=True
    )
    exec(python_script(changed.recording), scope)
    assert instructions(scope["trace"].assembly) == instructions(changed.assembly)
    shutil.rmtree(tree)
    assert trace[3].after.module


def test_a_plain_clang_finds_the_cxx_headers_even_if_it_is_only_the_fetched_one(tmp_path):
    (tmp_path / "a.cpp").write_text('#include <cstdio>\nint main() { std::puts("x"); }\n')
    trace = px.record("clang -O2 -c a.cpp", cwd=tmp_path)
    assert "@puts" in trace.final.text("main")
