"""Files and text as people really have them."""

import codecs
import shutil
import subprocess

import llvmlite.binding
import llvmlite.ir
import pytest
from oracles import CASES, body, case, opt, optimised, tool

import passexplorer as px
from passexplorer.programs.loading import EXAMPLES
from passexplorer.support import input_files

IR = (CASES / "mixed-scopes.ll").read_bytes()
C = b"// Twice.\nint twice(int x) {\n  return x + x;\n}\n"
HABITS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "bom": lambda data: codecs.BOM_UTF8 + data,
    "no last newline": bytes.rstrip,
    "tabs": lambda data: data.replace(b"  ", b"\t"),
}


def written(folder, name, data):
    (folder / name).write_bytes(data)
    return folder / name


def result(what):
    final = px.run(what, "default<O1>").final
    return [final.text(name) for name in final.functions]


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize(("suffix", "data"), [(".ll", IR), (".c", C)], ids=["ll", "c"])
def test_a_file_as_saved_gives_the_clean_result(tmp_path, habit, suffix, data):
    clean = written(tmp_path, f"clean{suffix}", data)
    assert result(written(tmp_path, f"saved{suffix}", HABITS[habit](data))) == result(clean)


@pytest.mark.parametrize("name", ["a b.c", "été.c", "UPPER.I", "-o.c", "@x.c", "$(x);'.c"])
def test_any_file_name_will_do(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    written(tmp_path, name, C)
    assert px.run(name, "mem2reg").final.functions == ["twice"]


def test_a_comment_in_latin_1_does_no_harm(tmp_path):
    assert result(written(tmp_path, "a.ll", b"; caf\xe9\n" + IR)) == result(case("mixed-scopes.ll"))


def test_c_is_open_to_every_pass_and_has_names_and_lines():
    ir = px.from_source(C.decode(), "c").ir
    assert "%x.addr = alloca" in ir
    assert "DILocation(line: 3" in ir
    assert not any(word in ir for word in ("optnone", "noinline", "llvm.lifetime"))


def test_args_and_neighbouring_headers_reach_the_compiler(tmp_path):
    written(tmp_path, "k.h", b"#define K 40\n")
    path = written(tmp_path, "a.c", b'#include "k.h"\nint f(void) { return K + N; }\n')
    assert "ret i32 42" in px.run(px.load(path, args=["-DN=2"]), "sccp").final.text()


def test_cpp_with_the_standard_library():
    assert "_Z3sumRKSt6vectorIiSaIiEE" in px.run(case("noise.cpp")).final.functions


def test_rust_is_unoptimised_and_then_vectorises():
    program = case("sum.rs")
    trace = px.run(program, "default<O3>")
    assert "vector.body" not in program.ir
    assert "x i32>" in trace.final.text("sum")
    assert body(trace.final.module) == optimised(program, "default<O3>")
    assert px.run(px.from_source(program.source, "rust")).final.text("sum")


def bitcode(tmp_path):
    path = tmp_path / "whole.bc"
    subprocess.run([tool("opt"), CASES / "mixed-scopes.ll", "-o", path], check=True)
    return path


def test_bitcode(tmp_path):
    assert result(bitcode(tmp_path)) == result(case("mixed-scopes.ll"))


def test_typed_pointers_from_an_older_llvm():
    old = """
    define i32 @get(i32** %p) {
      %q = load i32*, i32** %p
      %r = bitcast i32* %q to i8*
      call void @llvm.memset.p0i8.i64(i8* %r, i8 0, i64 4, i1 false)
      %v = load i32, i32* %q
      ret i32 %v
    }
    declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)
    """
    assert "ret i32 0" in px.run(px.from_source(old)).final.text()


def test_llvmlite_modules():
    word = llvmlite.ir.IntType(32)
    module = llvmlite.ir.Module()
    function = llvmlite.ir.Function(module, llvmlite.ir.FunctionType(word, []), "answer")
    builder = llvmlite.ir.IRBuilder(function.append_basic_block())
    builder.ret(builder.mul(word(6), word(7)))
    for what in (module, llvmlite.binding.parse_assembly(str(module))):
        assert "ret i32 42" in px.run(what, "instsimplify").final.text()


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        (
            "a.ll",
            b"define i32 @f() {\n  ret i32 %x\n}\n",
            r"a.ll:2:11: .*undefined.*\n  ret i32 %x",
        ),
        ("a.c", b"int f(void) {\n  return y;\n}\n", r"a.c:2:10: .*undeclared.*\n.*return y;"),
        ("a.rs", b"pub fn f() -> i32 {\n  y\n}\n", r"(?s)a.rs:2:3.*  y"),
        ("a.ll", IR.decode().encode("utf-16"), "UTF-16"),
        ("a.c", C.decode().encode("utf-16-le"), "UTF-16"),
        ("a.ll", IR.replace(b"  ", "\xa0 ".encode()), "non-breaking space"),
        ("a.ll", C, "looks like C"),
        ("a.ll", b"", "is empty"),
        ("a.c", b" \n", "is empty"),
        ("a.bc", b"\x7fELF\x02\x01\x01\0\0\0\0\0", "not LLVM bitcode"),
        ("a.txt", IR, "extension"),
        ("a.ll", b"@g = global " + b"[1 x " * 5000, "nesting limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_its_cause_named(tmp_path, name, data, words):
    with pytest.raises(px.InputError, match=words):
        px.load(written(tmp_path, name, data))


def test_damaged_and_too_new_bitcode(tmp_path):
    data = bitcode(tmp_path).read_bytes()
    for size in (len(data) // 2, len(data) // 8 * 4, 20):
        with pytest.raises(px.InputError, match="truncated"):
            px.load(written(tmp_path, "cut.bc", data[:size]))
    # The identification block comes first, and ends with the epoch, which has always been 0.
    end = 12 + 4 * int.from_bytes(data[8:12], "little")
    messages = []
    for bit in range((end - 8) * 8, end * 8):
        flipped = (int.from_bytes(data, "little") ^ 1 << bit).to_bytes(len(data), "little")
        try:
            px.load(written(tmp_path, "new.bc", flipped))
        except px.InputError as problem:
            messages.append(str(problem))
    assert any("epoch" in message and "newer LLVM" in message for message in messages)


@pytest.mark.parametrize("name", ["invalid-dominance.ll", "invalid-with-debug-flag.ll"])
def test_invalid_ir_gets_the_verifiers_words(name):
    with pytest.raises(px.InputError, match="does not dominate all uses"):
        case(name)


def test_a_file_past_the_size_limit_is_not_read(tmp_path):
    with (tmp_path / "big.ll").open("wb") as file:
        file.truncate(input_files.MOST_BYTES + 1)
    with pytest.raises(px.InputError, match="size limit of 256 MB"):
        px.load(tmp_path / "big.ll")


@pytest.mark.parametrize(("language", "compiler"), [("c", "clang"), ("rust", "rustc")])
def test_a_missing_compiler_is_named(monkeypatch, tmp_path, language, compiler):
    px.passes()
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("sys.executable", str(tmp_path / "python"))
    with pytest.raises(px.InputError, match=f"needs {compiler}, which was not found. Install"):
        px.from_source("x", language)


def test_mistaken_calls_say_what_to_do(tmp_path):
    shutil.copy(CASES / "optnone.ll", tmp_path)
    for call, words in [
        (lambda: px.load(tmp_path / "optnon.ll"), "Did you mean 'optnone.ll'"),
        (lambda: px.load(tmp_path), "not a regular file"),
        (lambda: px.load(IR.decode()), "from_source"),
        (lambda: px.load("licm"), "px.example"),
        (lambda: px.load(5), "Expected a path"),
        (lambda: px.example("lcim"), "Did you mean 'licm'"),
        (lambda: px.from_source("x", "go"), "llvm, mir, c, c"),
    ]:
        with pytest.raises(px.InputError, match=words):
            call()


@pytest.mark.parametrize("source", sorted(EXAMPLES.glob("*.c")), ids=lambda path: path.stem)
def test_each_shipped_example_is_its_source_compiled(source):
    no_markers = ["-Xclang", "-disable-lifetime-markers"]
    fresh = px.load(source, args=["--target=x86_64-unknown-linux-gnu", "-fPIE", *no_markers])
    assert result(px.example(source.stem)) == result(px.from_source(fresh.ir))
    assert opt(px.example(source.stem), "-passes=verify", "-disable-output") == ("", "")


def test_args_that_divert_the_compilers_output_are_named():
    with pytest.raises(px.InputError, match="makes no IR, given -fsyntax-only"):
        px.from_source("int x;", "c", args=["-fsyntax-only"])
