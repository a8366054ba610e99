"""Toolchains turn commands into Compilations, which compile the same program each time."""

import dataclasses
import hashlib
import pickle

import pytest
from oracles import tool

import passexplorer as px
from passexplorer.programs import editing, sources
from passexplorer.programs.loading import program_of_command
from passexplorer.toolchains import logs, table, variants
from passexplorer.toolchains.clang import Clang
from passexplorer.toolchains.toolchain import Stage, Toolchain

LIMITS = px.Limits()
SOURCE = '#include "n.h"\nint f(int x) { return x + N + M; }\n'
IR = "define i32 @f(i32 %x) {\n  %r = mul i32 %x, 8\n  ret i32 %r\n}\n"


@pytest.fixture
def tree(tmp_path):
    folder = tmp_path / "tree"
    folder.mkdir()
    (folder / "f.c").write_text(SOURCE)
    (folder / "n.h").write_text("#define N 100\n")
    (folder / "f.ll").write_text(IR)
    (folder / "f.rs").write_text("#[no_mangle] pub fn f(x: u32) -> u32 { x * 8 }\n")
    return folder


@pytest.fixture
def compile_whole(tmp_path):
    """A function that returns what a compilation's compiler writes, and the pinned compilation."""
    (tmp_path / "log").mkdir()

    def run(compilation, stage=Stage.OPTIMISED_IR):
        prepared = logs.prepare_for_log(compilation)
        done, pinned = logs.run_with_log(prepared, [], tmp_path / "log/log", LIMITS, stage=stage)
        assert done.code == 0, (tmp_path / "log/log").read_text()
        return done.output, pinned

    return run


def compilation_of(tree, program, arguments):
    return table.compilation_for(f"{tool(program)} {arguments}", tree, None, LIMITS)


@pytest.mark.parametrize("major", [14, pytest.param(23, marks=pytest.mark.matrix)])
def test_another_clang_compiles_the_program_as_it_was_loaded(tree, compile_whole, major):
    compilation = compilation_of(tree, f"clang-{major}", "-O1 -DM=1 -c f.c -o f.o")
    assert (compilation.llvm_major, compilation.pipeline) == (major, "default<O1>")
    assert compilation.version.startswith(f"clang {major}.")
    first, pinned = compile_whole(compilation)
    assert b"add nsw i32 %x, 101" in first

    (tree / "n.h").write_text("#define N 200\n")
    (tree / "f.c").unlink()
    pinned = pickle.loads(pickle.dumps(pinned))
    assert compile_whole(pinned)[0] == first
    digests = pinned.file_digests()
    assert digests[str(tree / "n.h")] == hashlib.sha256(b"#define N 100\n").hexdigest()
    assert digests[str(tree / "f.c")] == hashlib.sha256(SOURCE.encode()).hexdigest()

    variant = variants.with_arguments(pinned, ["-O3", "-UM", "-DM=2", "-o", "x"], LIMITS)
    assert variant.pipeline == "default<O3>"
    assert b"add nsw i32 %x, 102" in compile_whole(variant)[0]

    program = program_of_command(pinned, LIMITS, "")
    changed = editing.with_source_edited(program, SOURCE.replace("x + N", "x - N"), "c")
    changed = sources.at_level(changed, "O2", LIMITS)
    assert changed.compilation.pipeline == "default<O2>"
    assert b"add nsw i32 %x, -99" in compile_whole(changed.compilation)[0]
    assert sorted(path.name for path in tree.iterdir()) == ["f.ll", "f.rs", "n.h"]


def test_a_header_that_only_a_variant_reads_must_not_have_changed(tree, compile_whole):
    _, pinned = compile_whole(compilation_of(tree, "clang-19", "-O1 -DM=1 -c f.c"))
    (tree / "late.h").write_text("int g;\n")
    variant = variants.with_arguments(pinned, ["-include", "late.h"], LIMITS)
    with pytest.raises(px.InputError, match=r"late\.h changed after it was loaded"):
        compile_whole(variant)


def test_another_llvms_opt_stays_with_its_program(tree, compile_whole):
    compilation = compilation_of(tree, "opt-19", "-passes=dce f.ll -o out.bc")
    assert (compilation.toolchain.name, compilation.pipeline) == ("opt", "dce")
    output, pinned = compile_whole(compilation)
    assert b"mul i32 %x, 8" in output
    program = editing.with_source_edited(
        program_of_command(pinned, LIMITS, ""), IR.replace("8", "16"), "llvm"
    )
    at_o2 = sources.at_level(program, "O2", LIMITS).compilation
    assert at_o2.pipeline == "default<O2>"
    assert b"shl i32 %x, 4" in compile_whole(at_o2)[0]
    assert (tree / "f.ll").read_text() == IR


@pytest.mark.parametrize(
    ("program", "arguments"),
    [
        ("clang-19", "-O2 -flto -DM=1 -c f.c"),
        ("llc-19", "f.ll"),
        ("rustc", "-O --crate-type=lib f.rs"),
    ],
)
def test_each_compiler_writes_an_object_file(tree, compile_whole, program, arguments):
    output, _ = compile_whole(compilation_of(tree, program, arguments), Stage.OBJECT_FILE)
    assert output.startswith(b"\x7fELF")


class FastCc(Toolchain):
    """A made-up driver, which is clang at -O3."""

    program_names = ("fastcc",)

    def recognises(self, command):
        return command.program_name == "fastcc"

    def compilation_for(self, command, limits):
        words = (str(tool("clang-22")), "-O3", *command.words[1:])
        compilation = Clang().compilation_for(dataclasses.replace(command, words=words), limits)
        return compilation.with_notes("fastcc is clang -O3.")


def test_a_new_toolchain_is_one_class_and_one_row(tree, monkeypatch):
    monkeypatch.setattr(table, "TOOLCHAINS", (*table.TOOLCHAINS, FastCc()))
    trace = px.record("fastcc -DM=1 -c f.c", cwd=tree)
    assert trace.program.default_pipeline == "default<O3>"
    assert "fastcc is clang -O3." in trace.hints
    with pytest.raises(px.InputError, match=r"slowcc is not a program .* julia or fastcc, or the"):
        px.record("slowcc f.c", cwd=tree)
