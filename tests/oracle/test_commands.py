"""A command means to px.record what it means to the shell, the build tool and clang."""

import json
import random
import shutil
import subprocess

import pytest
from compilers import clang, clang_words, instructions, llvm_program, output_of, write_files
from oracles import CASES, tool

import passexplorer as px
from passexplorer.support import shell
from passexplorer.toolchains import response_files
from passexplorer.toolchains.clang import Clang
from passexplorer.toolchains.clang_driver import ask_driver
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.options import values_of

SIZE = "int size(void) { return sizeof(S); }\n"
LOOP = "int sum(int *a, int n) { int s = 0; while (n--) s += *a++; return s; }\n"


@pytest.fixture
def tree(tmp_path):
    return write_files(tmp_path, {"size.c": SIZE, "sum.c": LOOP})


def random_value(dice):
    """Text for after -D, with quotes that are closed."""

    def text(letters):
        return "".join(dice.choices(letters, k=dice.randrange(4)))

    escapes = ["\\\\", "\\n", '\\"', "\\$", "\\`", "\\ "]
    pieces = [
        lambda: text(["a", "=", "#", "é", "\\'", *escapes]),
        lambda: "'" + text(["a", " ", '"', "$x", "|", ">", "\n", *escapes]) + "'",
        lambda: '"' + text(["a", " ", "'", "|", "#", "\t", "\\'", *escapes]) + '"',
    ]
    return "".join(dice.choice(pieces)() for _ in range(4))


def test_a_line_is_split_as_sh_splits_it(monkeypatch):
    dice = random.Random(0)
    line = " ".join(f"-DA{random_value(dice)}" for _ in range(300)) + ' a\\\nb x$TWO "$TWO" # no'
    monkeypatch.setenv("TWO", "1  2")
    printed = subprocess.check_output(["sh", "-c", f"printf '%s\\0' {line}"]).decode()
    assert shell.words_of(line, lambda *_: "1  2") == printed.split("\0")[:-1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("major", [14, 22])
def test_a_response_file_is_split_as_clang_splits_it(tree, major, encoding):
    dice = random.Random(1)
    text = "\r\n".join(f"-DA{random_value(dice)}" for _ in range(300)) + ' -DB="never closed'
    (tree / "a.rsp").write_bytes(text.encode(encoding))
    command = Compilation(
        toolchain=Clang(),
        program=str(tool(f"clang-{major}")),
        args=("@a.rsp",),
        folder=str(tree),
        language="c",
        source="",
    )
    [words] = ask_driver(command, ["size.c"], px.Limits()).compiles
    theirs = [f"-D{value}" for value in values_of(words, "-D")]
    assert len(theirs) == 301
    assert response_files.for_clang(["@a.rsp"], str(tree)) == theirs


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ("@escaped.rsp", 3),
        ("""-DS='"$x"' -Xlinker -rpath -Xlinker @loader_path/lib -Wl,-rpath,$ORIGIN""", 3),
        ("$FLAGS -I '|' -I '>'", 4),
        ("-include $PWD/s.h", 6),
    ],
)
def test_the_program_is_the_one_that_clang_would_compile(tree, options, size, monkeypatch):
    (tree / "escaped.rsp").write_text("""-DS='"a\\\\n"'""")
    (tree / "s.h").write_text('#define S "12345"')
    monkeypatch.setenv("FLAGS", '-D UNUSED=1 -O2  -DS="abc"')
    trace = px.record(f"clang -O2 {options} size.c", cwd=tree)
    assert f"ret i32 {size}" in trace.final.text("size")


def test_a_variable_is_one_word_in_an_assignment_and_pwd_follows_cd(tree, monkeypatch):
    write_files(tree, {"a b/s.h": '#define S "12"', "a b/size.c": f"#include <s.h>\n{SIZE}"})
    trace = px.record("cd 'a b' && CPATH=$PWD clang -O2 -c size.c", cwd=tree)
    assert "ret i32 3" in trace.final.text("size")


@pytest.mark.parametrize("line", ["not {} -passes=dce f.ll", "f.ll"])
def test_an_older_opt_runs_itself_behind_a_prefix_and_in_a_test(tree, line):
    opt = tool("opt-14")
    write_files(tree, {"f.ll": f"; RUN: env A=1 {opt} -O1 %s\ndefine void @f() {{\nret void\n}}"})
    assert "is built on LLVM 14" in px.record(line.format(opt), cwd=tree).hints[0]


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_dollar_sign_of_cmakes_is_the_one_that_its_build_has(tree, generator):
    lists = """cmake_minimum_required(VERSION 3.20)
    project(p C)
    add_executable(p size.c)
    target_compile_definitions(p PRIVATE [[S="$5 `x` \\\\"]])
    """
    write_files(tree, {"CMakeLists.txt": lists, "size.c": SIZE + "int main() { return size(); }"})
    program = tool("ninja") if generator == "Ninja" else shutil.which("make")
    options = ["-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", f"-DCMAKE_MAKE_PROGRAM={program}"]
    output_of(
        tool("cmake"), "-Bout", "-G", generator, *options, "-DCMAKE_C_COMPILER_WORKS=1", cwd=tree
    )
    output_of(tool("cmake"), "--build", "out", cwd=tree)
    size = subprocess.run([tree / "out/p"], check=False).returncode
    assert size == len("$5 `x` \\") + 1
    assert f"ret i32 {size}" in px.record(tree / "out").final.text("size")


@pytest.mark.parametrize("entry", [{"arguments": [1]}, {"command": 5}, {"command": "clang 'f"}])
def test_a_wrong_entry_is_refused(tree, entry):
    entries = [{"directory": ".", "file": "f.c", **entry}]
    write_files(tree, {"compile_commands.json": json.dumps(entries)})
    with pytest.raises(px.InputError, match=r"not a compilation database|cannot be split"):
        px.record(tree)


@pytest.mark.parametrize(("option", "level"), [("-O6", 3), ("-O0 -O12", 3), ("-O6 -O1", 1)])
def test_any_level_is_named_as_clang_takes_it(tree, option, level):
    trace = px.record(clang_words(*option.split(), "-c", "sum.c"), cwd=tree, codegen=True)
    assert repr(trace).startswith(f"<Trace of default<O{level}> ")
    at_o0 = px.run(trace.program, "default<O0>", codegen=True)
    assert instructions(at_o0.assembly) == instructions(clang("-O0", tree / "sum.c"))


@pytest.mark.parametrize("option", ["-fembed-bitcode", "-no-integrated-cpp"])
@pytest.mark.parametrize("major", [14, 22])
def test_a_compile_in_several_processes_is_one_trace(tree, major, option):
    words = [tool(f"clang-{major}"), "-O2", option, "sum.c"]
    trace = px.record([*words, "-c"], cwd=tree, codegen=True)
    assert instructions(trace.assembly) == instructions(output_of(*words, "-S", "-o-", cwd=tree))
    assert "x i32>" in trace.final.text("sum")


@pytest.mark.parametrize("major", [14, 22])
def test_a_warning_of_the_back_end_gives_a_trace_and_says_that_the_command_fails(major):
    words = [tool(f"clang-{major}"), "-O2", CASES / "large-frame.c", "-Wframe-larger-than=1024"]
    trace = px.record([*words, "-Werror"], codegen=True)
    assert instructions(trace.assembly) == instructions(output_of(*words, "-S", "-o-"))
    [hint] = (hint for hint in trace.hints if "The command itself fails" in hint)
    assert "stack frame size" in hint
    allowed = px.record([*words, "-Werror", "-Wno-error=frame-larger-than"], codegen=True)
    assert "fails" not in " ".join(allowed.hints)


@pytest.mark.parametrize("major", [14, 22])
def test_a_trace_before_the_link_says_so_with_no_back_end_too(tree, major):
    trace = px.record([tool(f"clang-{major}"), "-O2", "-flto", "-c", "sum.c"], cwd=tree)
    assert "This is not the program's final code" in " ".join(trace.hints)


def test_files_that_are_loaded_together_say_that_a_build_keeps_them_apart(tree):
    program = px.load([tree / "sum.c", tree / "size.c"], args=["-DS=int"])
    assert "compiles each file alone" in px.run(program).hints[0]


def test_a_thinlto_back_end_is_followed_through_its_imports(tree):
    files = {
        "main.c": "int twice(int);\nint four(int x) { return twice(twice(x)); }",
        "lib.c": "int twice(int x) { return x + x; }",
    }
    write_files(tree, files)
    output_of(*clang_words("-O2", "-flto=thin", "-c", *files), cwd=tree)
    lto = llvm_program("llvm-lto2")
    symbols = ["-r=main.o,four,px", "-r=main.o,twice,", "-r=lib.o,twice,px"]
    output_of(
        lto, "run", "-thinlto-distributed-indexes", "-o=x", *symbols, "main.o", "lib.o", cwd=tree
    )
    words = clang_words("-O2", "-xir", "main.o", "-fthinlto-index=main.o.thinlto.bc")
    trace = px.record([*words, "-c"], cwd=tree, codegen=True)
    assert "call" not in trace.final.text("four")
    assert instructions(trace.assembly) == instructions(output_of(*words, "-S", "-o-", cwd=tree))
    assert all(hint.isprintable() for hint in trace.hints)
