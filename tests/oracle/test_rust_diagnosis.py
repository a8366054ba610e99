"""project.diagnose and px.benchmark build and run a cargo program."""

import pytest
from rust_programs import (
    LIBRARY,
    cargo_cache,  # noqa: F401
    write_project,
)

import passexplorer as px

# With overflow checks or debug assertions, this would panic in the unoptimised build.
MAIN = """\
use std::hint::black_box;
fn main() {{
    debug_assert!(false);
    println!("{{}} {{}}", black_box(255u8) + 1, {});
}}
""".format
OUT_OF_BOUNDS = {
    LIBRARY: """\
pub fn lookup(table: &[u32], index: usize) -> u32 {
    assert!(index < 100);
    let value = unsafe { *table.get_unchecked(index) };
    if index >= table.len() { 0 } else { value }
}
""",
    "src/main.rs": MAIN("helper::lookup(black_box(&[1, 2, 3, 4, 5][..4]), black_box(4))"),
}
# `peek` is out of bounds too, and that does no harm.
ALIASED = {
    LIBRARY: """\
#[inline(never)]
pub fn both(a: &mut u32, b: &mut u32) -> u32 { *a = 1; *b = 2; *a }
#[inline(never)]
pub fn peek(table: &[u32], index: usize) -> u32 { unsafe { *table.get_unchecked(index) } }
""",
    "src/main.rs": MAIN(
        "unsafe { let mut x = 0; let p = black_box(&raw mut x);"
        "helper::peek(black_box(&[1, 2][..1]), 1) + helper::both(&mut *p, &mut *black_box(p)) }"
    ),
}
# The check goes only once the link has inlined `lookup`. Without std, each link is quick.
ACROSS_CRATES = {
    LIBRARY: """\
#![no_std] pub fn lookup(table: &[i32], index: usize) -> i32 {
    assert!(index < 100); unsafe { *table.get_unchecked(index) }
}
""",
    "src/main.rs": """\
#![no_std]
#![no_main]
#[link(name = "c")] extern "C" { fn abort() -> !; }
#[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { unsafe { abort() } }
#[no_mangle] extern "C" fn rust_eh_personality() {}
#[no_mangle] extern "C" fn main() -> i32 {
    let (table, index) = core::hint::black_box((&[1, 2, 3, 4, 5][..4], 4));
    let value = helper::lookup(table, index);
    if index < table.len() { value } else { 0 }
}
""",
}


def project_of(folder, sources, profile=""):
    tree = write_project(folder, profile, sources)
    return px.project("cargo build --release", cwd=tree, measure=False)


def test_a_read_out_of_bounds_is_traced_to_its_step_and_its_line(tmp_path):
    diagnosis = project_of(tmp_path, OUT_OF_BOUNDS).diagnose()
    assert (diagnosis.blame, diagnosis.step.name) == ("program", "early-cse")
    assert (diagnosis.location.file, diagnosis.location.line) == (str(tmp_path / LIBRARY), 3)
    assert "get_unchecked" in str(diagnosis)


@pytest.mark.matrix
def test_aliased_references_are_the_cause_and_a_harmless_fault_is_not(tmp_path):
    diagnosis = project_of(tmp_path, ALIASED).diagnose()
    assert (diagnosis.blame, diagnosis.location.line) == ("program", 2)
    assert "-Zmutable-noalias=no" in str(diagnosis)
    assert "still fails when the optimiser assumes" in " ".join(str(diagnosis).split())


@pytest.mark.matrix
def test_a_step_in_the_link_of_fat_lto_is_found(tmp_path):
    diagnosis = project_of(tmp_path, ACROSS_CRATES, 'lto = "fat"\npanic = "abort"').diagnose()
    assert diagnosis.step.changed
    assert "in the link" in str(diagnosis)


@pytest.mark.matrix
def test_a_sound_program_is_blamed_on_nobody_and_can_be_timed(tmp_path):
    project = project_of(tmp_path, {"src/main.rs": MAIN("helper::scale(black_box(3))")})
    assert project.diagnose().step is None
    timed = px.benchmark({"O3": project, "O1": project.replace(args=["-Copt-level=1"])}, "{}")
    assert list(timed.index) == ["O3", "O1"]
    assert (timed["seconds"] > 0).all()
