"""Nothing that comes from a saved trace or a log carries a local file into an output."""

import base64
import contextlib
import gzip
import json
import pickle
import re
import zipfile
from pathlib import Path

import pytest
from logged import CHANGED, MODULE_SCOPE, printed

import passexplorer as px
from passexplorer.programs.editing import with_source_edited
from passexplorer.widgets.stand_in import StandIn

MARKER = "marker_of_a_local_file"
INCBIN = """
target triple = "x86_64-unknown-linux-gnu"
module asm ".incbin \\22{path}\\22"
define i32 @f(i32 %x) {{
  %y = add i32 %x, 0
  ret i32 %y
}}
"""


@pytest.fixture
def local(tmp_path, monkeypatch):
    """A file of the receiver's."""
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "local.txt").write_text(f"int {MARKER} = 1;\n")
    return path


def sent(program, pipeline="instsimplify", change=None, **settings):
    """A run that is saved, has `change` made to its index, and is opened again."""
    px.run(program, pipeline, **settings).save("sent.pxtrace")
    with zipfile.ZipFile("sent.pxtrace") as file:
        members = {name: file.read(name) for name in file.namelist()}
    index = json.loads(members["trace.json"])
    if change:
        change(index, members)
    with zipfile.ZipFile("sent.pxtrace", "w") as file:
        for name, contents in (members | {"trace.json": json.dumps(index)}).items():
            file.writestr(name, contents)
    return px.read_trace("sent.pxtrace")


def all_outputs(trace):
    """All that a saved trace and a page hold, unpacked."""
    trace.save("out.pxtrace")
    trace.to_html("out.html")
    with zipfile.ZipFile("out.pxtrace") as file:
        parts = [file.read(name) for name in file.namelist()]
    packed = re.search('type="application/gzip">([^<]*)', Path("out.html").read_text())[1]
    return b"".join([*parts, gzip.decompress(base64.b64decode(packed))]).decode(errors="replace")


def without_headers(index, _):
    index["headers"] = None


def test_a_line_directive_brings_no_file(local):
    program = px.from_source(f'#line 1 "{local}"\nint f(int x) {{ return x + 0; }}', "c")
    assert MARKER in all_outputs(px.run(program, "instsimplify"))
    trace = sent(program, change=without_headers)
    explorer = px.Explorer(trace)
    explorer.pipeline = "sroa"
    for derived in (
        trace,
        pickle.loads(pickle.dumps(trace)),
        px.run(pickle.loads(pickle.dumps(trace.program)), "sroa"),
        px.run(with_source_edited(trace.program, f"{trace.program.source}\n", "c"), "sroa"),
        explorer.trace,
    ):
        assert MARKER not in all_outputs(derived)
    still_picture = StandIn(explorer, explorer._viewer, contextlib.nullcontext())._bundle()
    assert MARKER not in str([still_picture, explorer.get_manager_state()])


def test_the_headers_that_came_with_it_go_on(local):
    Path("src").mkdir()
    Path("src/f.c").write_text(
        '#include "f.h"\n#include <lib/g.h>\nint f() { return one() + two(); }'
    )
    Path("src/f.h").write_text("static int one() { return 1; } // as it was sent")
    Path("include/lib").mkdir(parents=True)
    Path("include/lib/g.h").write_text("static int two() { return 2; }")
    trace = sent(px.load("src/f.c", args=["-Iinclude"]))
    for header in ("f.h", "src/f.h", "include/lib/g.h"):
        Path(header).write_text(local.read_text())
    edit = with_source_edited(trace.program, trace.program.source.replace("+", "+ 4 +"), "c")
    again = px.run(edit, "cgscc(inline),function(instsimplify)")
    assert "ret i32 7" in again.final.text("f")
    for derived in (px.run(trace.program, "sroa"), again):
        outputs = all_outputs(derived)
        assert "as it was sent" in outputs
        assert MARKER not in outputs


def test_assembly_includes_no_file(local):
    program = px.from_source(INCBIN.format(path=local))
    assert MARKER in px.run(program, "", codegen=True).assembly
    log = printed("opt", "-passes=instsimplify", CHANGED, MODULE_SCOPE, "-S", given=program.ir)[1]
    Path("sent.log").write_text(log)
    trace, other = sent(program), px.from_source("define void @g() {\n  ret void\n}")
    for derived in (
        trace.program,
        trace.final,
        px.read_log("sent.log").final,
        pickle.loads(pickle.dumps(trace.final)),
        px.run(trace.program, "dce")[0].after,
        px.load([other, trace.program]),
        with_source_edited(trace.program, f"{program.ir}\n; edited", "llvm"),
        px.reduce(trace.program, "", lambda ir: ".incbin" in ir.module),
    ):
        with pytest.raises(px.Error, match=r"came from sent\.\w+, so it cannot read"):
            px.run(derived, "dce", codegen=True)
    with pytest.raises(px.Error, match="cannot read your files"):
        px.run(trace.program, "", codegen=True)
    assert "Could not find incbin" in px.sweep(trace.program, "dce", code_size=True)["error"][0]
    explorer = px.Explorer(trace)
    explorer.codegen = True
    assert "cannot read your files" in str(explorer.error)


def test_the_bpf_back_end_quotes_no_file(local):
    source = f'#line 1 "{local}"\nint f(int x) {{ return x + 1; }}'
    program = px.from_source(px.from_source(source, "c", args=["--target=bpf", "-g"]).ir)
    assert MARKER in px.run(program, "sroa", codegen=True).assembly
    assembly = px.run(sent(program).program, "sroa", codegen=True).assembly
    assert ".BTF" in assembly
    assert MARKER not in assembly


@pytest.mark.parametrize(
    ("language", "harmless", "reading"),
    [
        ("c", "#include <stdio.h>\nint f() { return EOF; }", '#include "{}"'),
        ("c++", "#include <array>\nint f() { return 1; }", 'char text[] = {{\n#embed "{}"\n}};'),
        ("rust", "pub fn f() -> i32 { 1 }", 'pub static TEXT: &str = include_str!("{}");'),
    ],
    ids=["c", "c++", "rust"],
)
def test_an_edit_is_compiled_without_local_files(local, language, harmless, reading):
    program = sent(px.from_source(harmless, language)).program
    assert "ret i32" in px.run(with_source_edited(program, f"{harmless}\n", language)).final.module
    source = f"{harmless}\n{reading.format(local)}"
    assert MARKER in px.from_source(source, language).ir
    with pytest.raises(px.InputError, match="so it cannot read your files"):
        with_source_edited(program, source, language)


@pytest.mark.usefixtures("local")
def test_nor_with_the_environment(monkeypatch):
    monkeypatch.setenv("A_PRIVATE_VALUE", MARKER)
    program = sent(px.from_source("pub fn f() {}", "rust")).program
    source = 'pub static VALUE: Option<&str> = option_env!("A_PRIVATE_VALUE");'
    assert MARKER in px.from_source(source, "rust").ir
    assert MARKER not in with_source_edited(program, source, "rust").ir


def test_the_compilers_back_end_includes_no_file(local):
    program = sent(px.from_source("int f() { return 1; }", "c")).program
    source = f'int f() {{ asm(".incbin \\"{local}\\""); return 1; }}'
    assert MARKER in px.run(px.from_source(source, "c"), codegen=True).assembly
    with pytest.raises(px.RunError, match="so it cannot read your files"):
        px.run(with_source_edited(program, source, "c"), codegen=True)


def test_called_code_opens_no_file(local):
    body = f'FILE *file = fopen("{local}", "r"); return file != 0;'
    source = f"#include <stdio.h>\nint can_open() {{ {body} }}"
    program = px.from_source(source, "c")
    assert px.run(program, "sroa").final.call("can_open") == 1
    trace = sent(program, "sroa")
    assert trace.final.call("can_open") == 0
    assert set(trace.evaluate("can_open")["result"]) == {0}


def test_cycles_include_no_file(local):
    def include(_, members):
        text, line = members["document_bytes"], b'.include "local.txt"'
        at = text.index(b"\timull")
        end = text.index(b"\n", at)
        members["document_bytes"] = text[:at] + line.ljust(end - at) + text[end:]

    local.write_text(MARKER)
    ir = "define i32 @f(i32 %x) {\n  %y = mul i32 %x, 1234567\n  ret i32 %y\n}"
    trace = sent(px.from_source(ir), change=include, codegen=True, target="x86_64-linux-gnu")
    assert '.include "local.txt"' in trace.assembly
    assert MARKER not in trace.cycles("f").to_csv()


def test_only_the_users_own_flags_name_files(local):
    def name_files(index, _):
        index["run"]["settings"]["flags"] = ["-chr-function-list=local.txt"]
        index["run"]["settings"]["pipeline"] = f"memprof-use<profile-filename={local}>"

    ir = "define void @f() {\n  ret void\n}\ndefine void @g() {\n  ret void\n}"
    trace = sent(px.from_source(ir), change=name_files)
    explorer = px.Explorer(trace)
    assert (explorer.flags, explorer.pipeline) == ([], "memprof-use")
    local.write_text("f\n")
    kept = px.run(trace.program, "internalize", flags=["-internalize-public-api-file=./local.txt"])
    assert re.findall(r"define (?:internal )?void", kept.final.module) == [
        "define void",
        "define internal void",
    ]
    with pytest.raises(px.InputError, match="the target is a path"):
        sent(
            px.from_source(ir),
            change=lambda index, _: index["run"]["settings"]["target"].update(cpu=str(local)),
        )
