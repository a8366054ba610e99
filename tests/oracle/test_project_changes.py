"""Projects whose files change between two questions, and whose files or functions share names."""

import json
import shlex

import pytest
from compilers import clang_words, output_of, write_files
from rust_programs import cargo_cache  # noqa: F401

import passexplorer as px
from passexplorer.building.program_runs import run_program
from passexplorer.building.workshop import Workshop
from passexplorer.toolchains.table import build_for

CLANG = shlex.join(clang_words())
MAIN = "int first(int), second(int);\nint main(int n, char **v) { return first(n) + second(n); }"


def test_a_trace_tells_of_an_edit_since_its_table_and_a_comparison_refuses(tmp_path):
    source = '#include "k.h"\nint f(int x) { return x * K; }'
    write_files(tmp_path, {"f.c": source, "k.h": "#define K 77", "g.c": "int g;", "flags": "-O2"})
    before = px.project("clang @flags -c f.c g.c", cwd=tmp_path)
    write_files(tmp_path, {"k.h": "#define K 99"})
    changes = px.compare(before, before.replace())
    assert list(changes.functions.function) == ["f"]
    with pytest.raises(px.InputError, match=r"k\.h changed after project a was measured"):
        changes.comparison("f.c", "f")
    trace = before.trace("f.c")
    assert "99" in trace.final.text("f")
    assert "k.h changed after the project was measured" in str(list(trace.hints))
    assert before.changed_files("g.c") == changes.b.changed_files("f.c") == []

    put_off = before.replace(measure=False)
    write_files(tmp_path, {"flags": "-O2 -Df=renamed"})
    assert list(put_off.functions.function) == ["renamed"]
    assert list(before.replace().functions.function) == ["renamed"]


def test_an_edit_of_a_rust_library_reaches_the_crates_that_use_it(tmp_path):
    library = "#[inline(always)] pub fn status(count: usize) -> i32 { (%s) as i32 }"
    sources = {
        "Cargo.toml": '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": library % "count + 1",
        "src/main.rs": "fn main() { std::process::exit(demo::status(std::env::args().len())) }",
    }
    before = px.project("cargo build --release", cwd=write_files(tmp_path, sources))
    write_files(tmp_path, {"src/lib.rs": library % "count * count / 7 + count % 13"})
    changed = px.compare(before, before.replace()).functions
    assert list(changed.file.unique()) == ["src/main.rs"]
    assert changed.code_bytes_change.sum() > 0


def test_a_link_is_measured_again_when_a_prebuilt_member_of_its_archive_changes(tmp_path):
    line = (
        "clang -O2 -flto -c main.c && ar rcs libx.a x.o && clang -flto -fuse-ld=lld main.o libx.a"
    )
    write_files(tmp_path, {"main.c": "int f(int);\nint main(int n, char **v) { return f(n); }"})
    sizes = []
    for result in ("1", "x * x / 7"):
        write_files(tmp_path, {"x.c": f"int f(int x) {{ return {result}; }}"})
        output_of(*clang_words(), "-O2", "-flto", "-c", "x.c", cwd=tmp_path)
        sizes.append(px.project(line, cwd=tmp_path).files.code_bytes[0])
    assert sizes[0] < sizes[1]


def test_imports_tell_apart_two_members_of_one_name(tmp_path):
    sources = {
        "a/util.c": "int first(int x) { return x + 1; }",
        "b/util.c": "int second(int x) { return x * 5; }",
        "main.c": MAIN,
    }
    clang = "clang -O2 -flto=thin"
    line = (
        f"{clang} -c a/util.c -o a/util.o && {clang} -c b/util.c -o b/util.o && "
        f"ar rcs libu.a a/util.o b/util.o && {clang} -fuse-ld=lld main.c libu.a"
    )
    imports = px.record(line, cwd=write_files(tmp_path, sources), file="main.c").imports
    assert list(imports.callee) == ["first", "second"]
    assert list(imports.file) == ["a/util.c", "b/util.c"]


def test_full_lto_tells_apart_two_compiles_of_one_source(tmp_path):
    source = "__attribute__((noinline)) int NAME(int x) { return x * 7; }"
    clang = "clang -O2 -flto"
    line = (
        f"{clang} -DNAME=first -c k.c -o a.o && {clang} -DNAME=second -c k.c -o b.o && "
        f"{clang} -fuse-ld=lld main.c a.o b.o"
    )
    functions = px.project(
        line, cwd=write_files(tmp_path, {"k.c": source, "main.c": MAIN})
    ).functions
    with_code = functions[functions.code_bytes > 0]
    assert sorted(zip(with_code.file, with_code.function, strict=True)) == [
        ("k.c (a.o)", "first"),
        ("k.c (b.o)", "second"),
        ("main.c", "main"),
    ]


def test_a_parent_folder_is_that_of_where_a_symbolic_link_leads(tmp_path):
    write_files(tmp_path, {"real/build/empty": "", "real/f.c": "int f(void) { return 1; }"})
    (tmp_path / "build").symlink_to("real/build")
    project = px.project("clang -c ../f.c", cwd=tmp_path / "build")
    assert project.build.units[0].source == str(tmp_path.resolve() / "real/f.c")
    assert list(project.functions.function) == ["f"]
    assert "ret i32 1" in project.trace("f.c").final.text("f")


def test_a_library_that_is_named_to_the_linker_itself_is_made_anew(tmp_path):
    sources = {"main.c": "int f(void);\nint main(void) { return f(); }"}
    write_files(tmp_path, sources | {"f.c": "int f(void) { return 4; }", "libf.a": "!<arch>\n"})
    line = (
        f"{CLANG} -c f.c && ar -c -r libf.a f.o && "
        f"{CLANG} main.c -L. -Wl,--whole-archive,-lf,--no-whole-archive"
    )
    with Workshop(build_for(line, tmp_path)) as shop:
        assert run_program([shop.program()]).status == 4


def test_an_entry_that_is_left_out_has_a_note(tmp_path):
    entries = [
        {"directory": ".", "file": name, "command": f"clang -c {name}"} for name in ("a.c", "b.sx")
    ]
    write_files(tmp_path, {"compile_commands.json": json.dumps(entries)})
    [note] = build_for(".", tmp_path).notes
    assert note.startswith("The commands for b.sx name no source of a known language")
