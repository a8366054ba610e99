"""What `unblock` offers for a callee in another file, held against the real link."""

import os
import re
import shlex

import pytest
from compilers import clang_words, files_in, llvm_program, output_of, write_files
from explorer_user import User
from oracles import TOOLS
from rust_programs import PACKAGE, run_cargo

import passexplorer as px
from passexplorer.pipeline.settings import Settings
from passexplorer.running.linked import trace_of_unit
from passexplorer.toolchains.table import build_for

ROUNDS = "".join(f"  h = (h ^ p[{n}]) * {31 + 2 * n}u; h ^= h >> 3;\n" for n in range(20))
FILES = {
    "lib.c": f"unsigned digest(const unsigned *p, unsigned h) {{\n{ROUNDS}  return h;\n}}\n"
    "unsigned tiny(unsigned x) { return x * 3 + 1; }\n",
    "main.c": """unsigned digest(const unsigned *, unsigned), tiny(unsigned);
int puts(const char *);
unsigned data[2000];
int main(int c, char **v) {
  for (int i = 0; i < 2000; i++) data[i] = tiny(i + c);
  puts(*v);
  return digest(data + c, c);
}
""",
}
CLANG = shlex.join(clang_words("-O2"))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{TOOLS}{os.pathsep}{os.environ['PATH']}")
    return write_files(tmp_path, FILES)


def really_called(folder, command):
    """Runs a command as a user would, and returns the functions of lib.c that main still calls."""
    output_of(*shlex.split(command), "-o", "app", cwd=folder)
    code = output_of(llvm_program("llvm-objdump"), "--disassemble-symbols=main", folder / "app")
    return set(re.findall(r"<(digest|tiny)>", code))


def changes_by_miss(table):
    return table.groupby("missed")["change"].agg(lambda changes: list(map(str, changes))).to_dict()


def test_the_import_limit_is_offered_and_no_threshold_alone(folder):
    command = f"{CLANG} -flto=thin -fuse-ld=lld main.c lib.c"
    before = files_in(folder)
    table = px.unblock(px.record(command, cwd=folder, file="main.c"))
    assert files_in(folder) == before
    [(missed, [limit, full])] = changes_by_miss(table).items()
    assert missed == "call of digest not inlined"
    assert limit.startswith("-Wl,-mllvm,-import-instr-limit=200")
    assert full == "-flto=full"
    assert really_called(folder, command) == {"digest"}
    assert really_called(folder, f"{command} -Wl,-mllvm,-inline-threshold=9000") == {"digest"}
    for change in table["change"]:
        assert really_called(folder, f"{command} {change}") == set()
        assert "@digest(" not in change.run().final.text("main")


def test_lto_is_offered_for_a_build_without_it(folder):
    command = f"{CLANG} main.c lib.c"
    table = px.unblock(px.record(command, cwd=folder, file="main.c"))
    assert changes_by_miss(table) == {
        "loop not vectorised": ["-flto=thin -fuse-ld=lld"],
        "call of tiny not inlined": ["-flto=thin -fuse-ld=lld"],
        "call of digest not inlined": ["-flto -fuse-ld=lld"],
    }
    assert really_called(folder, f"{command} -flto=thin -fuse-ld=lld") == {"digest"}
    assert really_called(folder, f"{command} -flto -fuse-ld=lld") == set()
    changed = table["change"].iloc[0].run()
    assert changed.imports.set_index("callee")["imported"]["tiny"]


def test_trying_lto_on_a_file_of_a_project_goes_through_its_link(folder):
    build = build_for(f"{CLANG} -c main.c lib.c", folder, link=f"{CLANG} main.o lib.o")
    user = User(trace_of_unit(build, build.unit_for("main.c"), Settings()))
    user.ask("Try changes")
    explorer = user.try_it("|call of tiny ")
    assert explorer.pipeline == "thinlto-pre-link<O2>,thinlto<O2>"
    assert explorer.trace[explorer.step].name == "inline"
    assert "@tiny(" not in explorer.trace.final.text("main")
    assert "@tiny(" in user.press("Undo").trace.final.text("main")


def test_a_command_that_only_compiles_has_no_other_files(folder):
    assert px.unblock(px.record(f"{CLANG} -c main.c lib.c", cwd=folder, file="main.c")).empty


@pytest.mark.matrix
def test_the_import_limit_is_offered_for_a_crate(folder, monkeypatch):
    rounds = "".join(
        f"h = (h ^ p[{n}]).wrapping_mul({31 + 2 * n}); h ^= h >> 3;" for n in range(24)
    )
    files = {
        "Cargo.toml": PACKAGE("app")
        + '[dependencies]\nhelper = { path = "helper" }\n[profile.release]\nlto = "thin"\n',
        "helper/Cargo.toml": PACKAGE("helper"),
        "helper/src/lib.rs": f"pub fn digest(p: &[u32; 24], mut h: u32) -> u32 {{ {rounds} h }}",
        "src/main.rs": "use std::hint::black_box;\n"
        "fn main() { black_box(helper::digest(&black_box([1; 24]), 7)); }",
    }
    write_files(folder, files)
    trace = px.record("cargo build --release", cwd=folder, file="src/main.rs")
    [change] = px.unblock(trace)["change"]
    assert change.startswith("-Cllvm-args=-import-instr-limit=200")
    for flags, is_called in (("", True), (change, False)):
        monkeypatch.setenv("RUSTFLAGS", flags)
        run_cargo("build", "--release", "--target-dir=target", cwd=folder)
        symbols = output_of(llvm_program("llvm-nm"), folder / "target/release/app")
        assert ("digest" in symbols) == is_called
