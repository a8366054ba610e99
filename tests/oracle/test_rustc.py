"""A trace of Rust ends in the code that rustc makes."""

import tempfile

import pytest
from compilers import files_in, instructions, output_of, printed_by_script, write_files
from oracles import tool
from rust_programs import run_cargo

import passexplorer as px
from passexplorer.programs.editing import with_source_edited
from passexplorer.toolchains import cargo

LIBRARY = """
pub fn add(a: u32, b: u32) -> u32 { a.wrapping_add(b) }
pub fn join(words: &[&str]) -> String {
    let mut all = String::new();
    for w in words { all.push_str(w) }
    all
}
"""
PROGRAM = """
fn main() { let v: Vec<usize> = std::env::args().map(|a| a.len()).collect(); println!("{v:?}") }
"""


def rustc(*arguments):
    """With IR asked for too, so that constants have the names that they have there."""
    with tempfile.TemporaryDirectory() as folder:
        emitting = ["--emit=asm=-,llvm-ir", f"--out-dir={folder}"]
        return output_of(tool("rustc"), "--edition=2021", *emitting, *arguments)


@pytest.mark.parametrize(
    ("source", "kind"), [(LIBRARY, "lib"), (PROGRAM, "bin")], ids=["lib", "bin"]
)
@pytest.mark.parametrize(("pipeline", "level"), [(None, "3"), ("default<Os>", "s")])
@pytest.mark.fast_detector
def test_a_file_is_as_rustc_compiles_it(tmp_path, source, kind, pipeline, level):
    (path := tmp_path / "work.rs").write_text(source)
    trace = px.run(path, pipeline, codegen=True)
    theirs = instructions(rustc(f"-Copt-level={level}", f"--crate-type={kind}", path))
    ours = instructions(trace.assembly)
    assert [name for name in theirs if theirs[name] != ours[name]] == (
        ["main"] if kind == "bin" else []
    )
    assert ("C function main" in " ".join(trace.hints)) == (kind == "bin")
    assert printed_by_script(trace) == trace.assembly
    assert trace.final.text("add" if kind == "lib" else "work::main")
    assert trace.hints[0].startswith("rustc optimises its own MIR before LLVM starts")


@pytest.mark.parametrize(
    "flags", ["-O -Cdebuginfo=0", "-C opt_level=2 -g -C target-cpu=haswell -C panic=abort", "-g"]
)
@pytest.mark.fast_detector
def test_a_command_is_recorded(tmp_path, flags):
    (path := tmp_path / "work.rs").write_text(PROGRAM)
    # Asked for assembly, rustc makes one unit of a crate. test_rust_link.py has the other case.
    outputs = "-o out --emit link,asm,dep-info -C incremental=cache"
    command = f"rustc --edition 2021 {flags} {path} {outputs}"
    trace = px.record(command, cwd=tmp_path, codegen=True)
    assert list(tmp_path.iterdir()) == [path]
    theirs = rustc(*flags.split(), f"-Cincremental={tmp_path / 'cache'}", path)
    assert instructions(trace.assembly) == instructions(theirs)
    assert trace[len(trace) // 4].after.module
    assert ("default<O0>" in repr(trace)) == (flags == "-g")


@pytest.mark.fast_detector
def test_a_program_keeps_its_public_functions():
    trace = px.run(
        px.from_source("pub fn sq(x: u8) -> u8 { x.wrapping_mul(x) }\nfn main() {}", "rust")
    )
    assert "mul i8" in trace.final.text("sq")
    assert "-Clink-dead-code was added" in trace.hints[1]


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setattr(cargo, "cache_folder", lambda: tmp_path / "cache")
    package = '[package]\nname = "{}"\nversion = "1.2.3"\nedition = "2021"\n'.format
    files = {
        "helper/Cargo.toml": package("helper"),
        "helper/src/lib.rs": "#[inline] pub fn scale(x: u32) -> u32 { x * 40 }",
        "app/Cargo.toml": package("app") + '[dependencies]\nhelper = { path = "../helper" }\n',
        "app/build.rs": 'fn main() { println!("cargo:rustc-env=MADE=17"); }',
        "app/src/lib.rs": "pub mod sums;",
        "app/src/sums.rs": """#[inline(never)] pub fn total(x: u32) -> u32 {
            helper::scale(x) + (env!("MADE").len() + env!("CARGO_PKG_VERSION").len()) as u32 }""",
        "app/src/main.rs": "fn main() { std::process::exit(app::sums::total(1) as i32) }",
    }
    return write_files(tmp_path / "tree", files)


@pytest.mark.parametrize("has_lock", [False, True])
def test_a_crate_with_dependencies_is_recorded_and_its_tree_left_alone(workspace, has_lock):
    if has_lock:
        run_cargo("generate-lockfile", cwd=workspace / "app")
    before = files_in(workspace)
    library = px.record("cargo build --release", cwd=workspace / "app", codegen=True)
    program = px.record("cargo run --release -- x", cwd=workspace / "app", file="src/main.rs")
    again = px.record("cargo build --release --manifest-path app/Cargo.toml", cwd=workspace)
    assert files_in(workspace) == before
    assert all(number in library.final.text("total") for number in (", 40", ", 7"))
    assert "total" in program.final.text("app::main")
    assert again.final.module == library.final.module
    assert "sums5total" in printed_by_script(library)
    changed = with_source_edited(
        library.program, "pub mod sums; #[no_mangle] fn added() {}", "rust"
    )
    assert px.run(changed).final.text("total")
    run_cargo("rustc", "--release", "--lib", "--", "--emit=asm", cwd=workspace / "app")
    [theirs] = workspace.glob("app/target/release/deps/app-*.s")
    assert [*instructions(library.assembly).values()] == [
        *instructions(theirs.read_text()).values()
    ]


def test_a_crate_that_does_not_build_gives_cargos_words(workspace):
    (workspace / "helper/src/lib.rs").write_text("pub fn scale( {")
    with pytest.raises(
        px.InputError, match=r"(?s)did not get as far as lib\.rs.*unclosed delimiter"
    ):
        px.record("cargo build", cwd=workspace / "app")
