"""A Program is what was loaded, under every pipeline, whatever becomes of its files."""

import json
import pickle
import shutil
import zipfile

import pytest
from compilers import clang_words, output_of, write_files
from oracles import tool

import passexplorer as px
from passexplorer.engine import loaded_files
from passexplorer.export.scripts import python_script
from passexplorer.programs.editing import with_source_edited
from passexplorer.toolchains.received_sources import safe_arguments

PIPELINES = ["default<O2>", "default<O3>", "default<O0>", "default<Os>,dce", "sroa,instcombine"]


@pytest.fixture
def tree(tmp_path):
    files = {
        "f.c": '#include "n.h"\n#if __has_include("later.h")\n#error\n#endif\nint f() {return N;}',
        "second/n.h": "#define N 111\n",
    }
    return write_files(tmp_path / "tree", files)


def loaded(tree):
    return px.record("clang -O2 -Ifirst -Isecond -c f.c", cwd=tree).program


def returned(program, pipeline):
    return px.run(program, pipeline).final.text("f").partition("ret i32 ")[2].split()[0]


@pytest.mark.parametrize(
    "change",
    [
        lambda tree: write_files(tree, {"second/n.h": "#define N 222\n"}),
        lambda tree: write_files(tree, {"n.h": "#define N 222\n", "later.h": ""}),
        lambda tree: write_files(tree, {"first/n.h": "#define N 222\n", "f.c": "changed"}),
        lambda tree: shutil.rmtree(tree / "second"),
        shutil.rmtree,
    ],
    ids=["edited", "shadowed", "shadowed by a new folder", "deleted", "all deleted"],
)
def test_c_keeps_its_headers(tree, change):
    program = loaded(tree)
    change(tree)
    assert [returned(program, pipeline) for pipeline in PIPELINES] == ["111"] * len(PIPELINES)
    assert returned(pickle.loads(pickle.dumps(program)), "default<O1>") == "111"


def test_a_build_folder_may_go_while_the_sources_change_around_it(tree):
    (tree / "build").mkdir()
    program = px.record("clang -O2 -I../second -c ../f.c", cwd=tree / "build").program
    (tree / "build").rmdir()
    assert returned(program, "default<O3>") == "111"
    write_files(tree, {"n.h": "#define N 222\n", "f.c": "changed"})
    assert returned(program, "default<O1>") == "111"


def test_a_header_that_has_two_names_stays_one_file(tree):
    source = '#include "a.h"\n#include "b.h"\nint f() { return N; }'
    write_files(tree, {"a.h": "#pragma once\nenum { N = 111 };", "f.c": source})
    (tree / "b.h").symlink_to("a.h")
    program = loaded(tree)
    write_files(tree, {"a.h": "enum { N = 222 };"})
    assert returned(program, "default<O3>") == "111"


def test_a_profile_is_kept_or_else_its_change_is_refused(tree, monkeypatch):
    write_files(tree, {"f.prof": "f:111:111\n 0: 111\n"})
    command = "clang -O2 -Isecond -fprofile-sample-use=f.prof -c f.c"
    kept = px.record(command, cwd=tree)
    monkeypatch.setattr(loaded_files, "MOST_BYTES_OF_A_FILE", 4)
    too_large = px.record(command, cwd=tree)
    write_files(tree, {"f.prof": "f:777:777\n 0: 777\n"})
    assert "i64 111" in kept.final.module
    assert px.run(kept.program).final.module == kept.final.module
    with pytest.raises(px.InputError, match=r"f\.prof changed after it was loaded"):
        px.run(too_large.program)


def test_loading_again_reads_the_new_header_and_the_old_script_says_so(tree):
    old = px.run(loaded(tree))
    assert not old.script.startswith("#")
    write_files(tree, {"second/n.h": "#define N 222\n"})
    assert returned(loaded(tree), "default<O3>") == "222"
    assert "n.h' has changed since the program was loaded" in px.run(old.program).script


def test_c_keeps_its_variables(tree, monkeypatch):
    write_files(tree, {"other/n.h": "#define N 222\n"})
    monkeypatch.setenv("CPATH", str(tree / "second"))
    program = px.load(tree / "f.c")
    monkeypatch.setenv("CPATH", str(tree / "other"))
    assert returned(program, "default<O3>") == "111"


def test_rust_keeps_its_modules_files_and_variables(tmp_path, monkeypatch):
    source = """mod n;
    #[no_mangle] pub fn f() -> u32 {
        n::N + include_bytes!("data").len() as u32 * 10 + env!("WORD").len() as u32
    }"""
    write_files(tmp_path, {"f.rs": source, "n.rs": "pub const N: u32 = 100;", "data": "1"})
    monkeypatch.setenv("WORD", "1")
    program = px.load(tmp_path / "f.rs")
    write_files(tmp_path, {"f.rs": "changed", "n.rs": "pub const N: u32 = 200;", "data": "22"})
    monkeypatch.delenv("WORD")
    assert [returned(program, f"default<O{level}>") for level in "3s"] == ["111", "111"]


def test_what_cannot_be_kept_is_refused_and_never_mixed(tree, monkeypatch):
    monkeypatch.setattr(loaded_files, "MOST_BYTES_OF_A_FILE", 4)
    program = loaded(tree)
    assert returned(program, "default<O3>") == "111"
    write_files(tree, {"second/n.h": "#define N 222\n"})
    with pytest.raises(px.InputError, match=r"n\.h changed after it was loaded"):
        px.run(program, "default<O1>")


def test_a_link_that_leads_elsewhere_now_is_refused(tree):
    write_files(tree, {"other/n.h": "#define N 222\n"})
    (tree / "first").symlink_to("second")
    program = loaded(tree)
    (tree / "first").unlink()
    (tree / "first").symlink_to("other")
    with pytest.raises(px.InputError, match="changed after it was loaded"):
        px.run(program, "default<O3>")


def test_a_header_that_only_another_level_includes_is_read(tree):
    source = (
        '#ifdef __OPTIMIZE__\n#define N 1\n#else\n#include "n.h"\n#endif\nint f() { return N; }'
    )
    write_files(tree, {"f.c": source})
    program = loaded(tree)
    assert returned(program, "default<O0>") == "111"
    program = loaded(tree)
    write_files(tree, {"second/n.h": "#define N 222\n"})
    with pytest.raises(px.InputError, match=r"n\.h changed after it was loaded"):
        px.run(program, "default<O0>")


@pytest.mark.parametrize("including", ["-include second/n.h", "-include-pch second/n.h.pch"])
def test_a_precompiled_header_serves_every_preset(tree, including):
    header = "#ifdef __OPTIMIZE_SIZE__\n#define N 5\n#else\n#define N 111\n#endif\nstruct once {};"
    write_files(tree, {"second/n.h": header, "f.c": "int f() { return N; }"})
    output_of(*clang_words("-O2", "-xc-header", "second/n.h", "-o", "second/n.h.pch"), cwd=tree)
    program = px.record(clang_words("-O2", *including.split(), "-c", "f.c"), cwd=tree).program
    write_files(tree, {"second/n.h": "#define N 222\n"})
    assert [returned(program, f"default<O{level}>") for level in "20s"] == ["111", "111", "5"]


def test_cmakes_precompiled_header_serves_every_preset(tree):
    lists = """cmake_minimum_required(VERSION 3.20)
    project(p C)
    add_library(p f.c)
    target_precompile_headers(p PRIVATE second/n.h)
    """
    write_files(tree, {"CMakeLists.txt": lists, "f.c": "int f() { return N; }"})
    options = [f"-DCMAKE_C_COMPILER={tool('clang-22')}", f"-DCMAKE_MAKE_PROGRAM={tool('ninja')}"]
    options += ["-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_BUILD_TYPE=Release"]
    options += ["-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY"]
    output_of(tool("cmake"), "-Bout", "-GNinja", *options, cwd=tree)
    output_of(tool("cmake"), "--build", "out", cwd=tree)
    program = px.record(tree / "out", file="f.c").program
    assert [returned(program, f"default<O{level}>") for level in "30s"] == ["111"] * 3


def test_rustups_choice_is_read_at_each_load_and_kept_by_a_program(tmp_path, monkeypatch):
    """A stand-in for rustup's proxy chooses between two folders that hold the real rustc."""
    real = output_of(tool("rustc"), "--print=sysroot").strip()
    for name, number in (("old", 111), ("new", 222)):
        script = f'#!/bin/sh\nN={number} exec {real}/bin/rustc "$@"\n'
        write_files(tmp_path, {f"{name}/bin/rustc": script})
    source = '#[no_mangle] pub static F: &str = env!("N");'
    write_files(tmp_path, {"rustc": "#!/bin/sh\ncat chosen\n", "f.rs": source})
    for script in tmp_path.rglob("rustc"):
        script.chmod(0o755)
    programs = []
    for name in ("old", "new"):
        (tmp_path / "chosen").write_text(str(tmp_path / name))
        programs.append(px.record("./rustc -O --crate-type=lib f.rs", cwd=tmp_path).program)
    for program, number in zip(programs, ("111", "222"), strict=True):
        assert f'c"{number}"' in px.run(program, "default<O1>").final.module


@pytest.mark.parametrize("name", ["f.c", "f.ll"])
def test_copied_python_is_of_the_program_and_not_of_its_changed_file(tree, name):
    write_files(tree, {"f.ll": "define i32 @f() {\n  ret i32 111\n}\n"})
    trace = px.run(loaded(tree) if name == "f.c" else px.load(tree / name))
    write_files(tree, {name: "changed"})
    exec(python_script(trace.recording), scope := {})
    assert "ret i32 111" in scope["trace"].final.text("f")


def test_an_edit_of_a_saved_trace_keeps_the_options_that_are_safe(tmp_path):
    source = "#ifndef N\n#define N 1\n#endif\nint f(void) { return N + ((char)200 > 0); }"
    write_files(tmp_path, {"f.c": source})
    command = "clang -O2 -D N=8 -funsigned-char -I. -Xclang -DN2=1 -c f.c"
    px.record(command, cwd=tmp_path).save(tmp_path / "f.pxtrace")
    trace = px.run(
        with_source_edited(px.read_trace(tmp_path / "f.pxtrace").program, f"{source}// x", "c")
    )
    assert "ret i32 9" in trace.final.text("f")
    assert "with -O2 -DN=8 -funsigned-char from" in trace.hints[0]
    unsafe = "-fplugin=x -fpass-plugin=x -fmodules -Xclang -load -mllvm -O1 -B. @x --config=x -I/"
    assert safe_arguments([*unsafe.split(), "--target=x.json", "-Clinker=x", "-Zx"]) == ()


def test_a_prefix_map_changes_the_macro_and_keeps_the_link_to_the_files(tmp_path):
    files = {"f.c": '#include "g.h"\nconst char *f(void) { return g(); }'}
    write_files(tmp_path, files | {"g.h": "const char *g(void) { return __FILE__; }"})
    trace = px.record(["clang", "-O2", f"-ffile-prefix-map={tmp_path}=/x", tmp_path / "f.c"])
    assert 'c"/x/g.h' in trace.final.module
    trace.save(tmp_path / "f.pxtrace")
    saved = json.loads(zipfile.Path(tmp_path / "f.pxtrace", "trace.json").read_text())
    assert [path for path, _ in saved["headers"]] == [str(tmp_path / "g.h")]
