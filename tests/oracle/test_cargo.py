"""px.record of a cargo command traces the very crate that cargo compiles."""

import os
import shutil
import socket

import pytest
from compilers import files_in, instructions, output_of, write_files
from oracles import tool
from rust_programs import PACKAGE, run_cargo

import passexplorer as px
from passexplorer.toolchains import cargo

WHICH = '#[no_mangle] pub fn which() -> u32 { if cfg!(feature = "fast") { 1111 } else { 2222 } }'
WORKSPACE = {
    "Cargo.toml": '[workspace]\nmembers = ["core", "app"]\nresolver = "2"\n',
    "core/Cargo.toml": PACKAGE("kern") + "[features]\nfast = []\n",
    "core/src/lib.rs": WHICH,
    "app/Cargo.toml": PACKAGE("app")
    + '[dependencies]\nkern = { path = "../core", features = ["fast"] }\n',
    "app/src/main.rs": "fn main() { std::process::exit(kern::which() as i32) }",
}
LIBRARY = "core/src/lib.rs"


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.setattr(cargo, "cache_folder", lambda: tmp_path / "cache")
    return write_files(tmp_path / "tree", WORKSPACE)


def recorded(command, tree, file=LIBRARY, **more):
    before = files_in(tree)
    trace = px.record(command, cwd=tree, file=file, **more)
    assert files_in(tree) == before
    return trace


@pytest.mark.parametrize(
    ("options", "number"),
    [("", 1111), ("-pkern", 2222), ("--package=kern@0.1.0 -Ffast", 1111), ("--all-targets", 1111)],
)
def test_features_are_cargos_and_the_library_is_no_test_harness(tree, options, number):
    trace = recorded(f"cargo build --release {options}", tree)
    assert f"ret i32 {number}" in trace.final.text("which")
    assert trace.final.functions == ["which"]


def test_a_cargo_that_is_not_on_path_finds_the_rustc_beside_it(tree, monkeypatch):
    folders = [folder for folder in os.get_exec_path() if not shutil.which("rustc", path=folder)]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    assert "ret i32 1111" in recorded("cargo build --release", tree).final.text("which")


def test_a_lock_file_is_treated_as_cargo_treats_it(tree):
    with pytest.raises(px.InputError, match="--locked"):
        recorded("cargo build --locked", tree)
    run_cargo("generate-lockfile", cwd=tree)
    assert (
        "ret i32 2222" in recorded("cargo build --release --locked -pkern", tree, None).final.text()
    )
    write_files(tree, {"app/Cargo.toml": WORKSPACE["app/Cargo.toml"].replace("0.1.0", "0.2.0")})
    assert "ret i32 1111" in recorded("cargo build --release", tree).final.text()


@pytest.mark.parametrize("profile", ["", "[profile.release.build-override]\nopt-level = 3\n"])
def test_a_library_that_a_build_script_uses_too_is_the_programs_copy(tree, profile):
    uses = '{{ path = "../core" }}\nleaf = {{ path = "../leaf", features = [{}] }}\n'.format
    files = {
        "Cargo.toml": WORKSPACE["Cargo.toml"] + profile,
        "leaf/Cargo.toml": PACKAGE("leaf") + "[features]\nfast = []\n",
        "leaf/src/lib.rs": 'pub const N: u32 = if cfg!(feature = "fast") { 1111 } else { 2222 };',
        "core/Cargo.toml": PACKAGE("kern") + '[dependencies]\nleaf = { path = "../leaf" }\n',
        "core/src/lib.rs": "#[no_mangle] pub fn which() -> u32 { leaf::N }",
        "app/Cargo.toml": PACKAGE("app")
        + f"""[dependencies]\nkern = {uses('"fast"')}[build-dependencies]\nkern = {uses("")}""",
        "app/build.rs": "fn main() { kern::which(); }",
    }
    trace = recorded("cargo build --release --workspace -j1", write_files(tree, files))
    assert repr(trace).startswith("<Trace of thinlto-pre-link<O3>,thinlto<O3> ")
    assert "ret i32 1111" in trace.final.text("which")


def test_a_module_is_traced_in_the_crate_that_has_it(tree):
    files = {
        "core/src/main.rs": "mod only; fn main() { std::process::exit(only::seven()) }",
        "core/src/only.rs": "#[no_mangle] pub fn seven() -> i32 { 7 }",
        "core/src/stray.rs": "",
    }
    write_files(tree, files)
    for _ in range(2):
        assert "ret i32 7" in recorded("cargo build", tree, "core/src/only.rs").final.text("seven")
    with pytest.raises(px.InputError, match=r"does not compile .*stray\.rs"):
        recorded("cargo build -p kern --lib", tree, "core/src/stray.rs")
    with pytest.raises(px.InputError, match=r"builds kern and app\. Choose one"):
        recorded("cargo build", tree, None)


def test_a_build_script_that_writes_in_the_tree_is_followed_and_leaves_nothing(tree):
    script = """use std::{fs, process::Command};
    fn main() {
        fs::create_dir_all("src/made/here").unwrap();
        Command::new("touch").arg("../a").current_dir("src/made/here").status().unwrap();
        let count = ["src", "src/made"].map(|name| fs::read_dir(name).unwrap().count());
        fs::write("src/n.rs", format!("pub const N: u32 = {}{};", count[0], count[1])).unwrap()
    }"""
    source = "mod n; #[no_mangle] pub fn which() -> u32 { n::N }"
    files = {"core/build.rs": script, LIBRARY: source, "core/src/n.rs": "pub const N: u32 = 1;"}
    write_files(tree, files)
    for _ in range(2):
        program = recorded("cargo build --release", tree).program
        assert "ret i32 32" in px.run(program, "default<O1>").final.text("which")
    (tree / "core/build.rs").unlink()
    assert "ret i32 1\n" in recorded("cargo build --release", tree).final.text("which")


@pytest.mark.parametrize(("options", "kinds"), [("", '["lib", "cdylib"]'), ("-pkern", '["lib"]')])
def test_a_trace_that_stops_before_the_programs_link_says_so(tree, options, kinds):
    files = {
        "Cargo.toml": WORKSPACE["Cargo.toml"] + '[profile.release]\nlto = "fat"\n',
        "core/Cargo.toml": WORKSPACE["core/Cargo.toml"] + f"[lib]\ncrate-type = {kinds}\n",
    }
    trace = recorded(f"cargo build --release {options}", write_files(tree, files))
    assert "stops before" in " ".join(trace.hints)


def test_sccache_is_left_out_and_serves_the_users_next_build(tree, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        monkeypatch.setenv("SCCACHE_SERVER_PORT", str(free.getsockname()[1]))
    monkeypatch.setenv("SCCACHE_DIR", str(tmp_path / "sccache"))
    monkeypatch.setenv("RUSTC_WRAPPER", str(tool("sccache")))
    trace = recorded("cargo build --release", tree, codegen=True)
    assert "sccache" not in " ".join(trace.hints)
    assert not (tmp_path / "sccache").exists()
    try:
        words = ["rustc", "--release", "-pkern", "-Ffast", "--", "--emit=asm"]
        run_cargo(*words, cwd=tree, CARGO_INCREMENTAL="0")
    finally:
        output_of(tool("sccache"), "--stop-server")
    [theirs] = tree.glob("target/release/deps/kern-*.s")
    assert instructions(trace.assembly) == instructions(theirs.read_text())


def test_another_wrapper_is_named(tree):
    write_files(tree, {".cargo/config.toml": '[build]\nrustc-wrapper = "adds-flags"\n'})
    assert "through adds-flags, which was not run" in recorded("cargo build", tree).hints[0]
