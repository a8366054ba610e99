"""Small cargo projects, and the machine code that cargo's own build makes of them."""

import os
import re
import subprocess

import pytest
from compilers import clang_words, output_of, write_files
from oracles import TOOLS, tool

from passexplorer.toolchains import cargo

PACKAGE = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'.format
LIBRARY = "helper/src/lib.rs"
_ROUNDS = "".join(f"h = (h ^ p[{n}]).wrapping_mul({31 + 2 * n}).rotate_left(5);" for n in range(40))
# `digest` is over ThinLTO's limit. The two modules are too large for rustc to merge their units.
SOURCES = {
    "helper/Cargo.toml": PACKAGE("helper"),
    LIBRARY: f"""\
fn mix(x: u32) -> u32 {{ if x == u32::MAX {{ panic!("too big") }} x.wrapping_mul(77) }}
pub fn scale(x: u32) -> u32 {{ mix(x) ^ 9 }}
pub fn digest(p: &[u32; 40], mut h: u32) -> u32 {{ {_ROUNDS} mix(h) }}
""",
    "src/main.rs": """\
mod sums;
mod words;
pub struct Count(u32);
fn main() {
    let n = std::env::args().count();
    let mut out = vec![0; n * 100];
    sums::running(&(0..n as u32 * 100).collect::<Vec<_>>(), &mut out);
    let hash = helper::digest(&[out[7]; 40], helper::digest(&[out[9]; 40], 1));
    println!("{} {} {}", words::longest(n), words::twice(hash), Count(hash).halved());
}
""",
    "src/sums.rs": """\
#[inline(never)]
pub fn running(input: &[u32], out: &mut [u32]) {
    let mut total = 0u32;
    for (o, x) in out.iter_mut().zip(input) {
        total = total.wrapping_add(helper::scale(*x));
        *o = crate::words::twice(total);
    }
}
""",
    "src/words.rs": """\
pub fn twice(x: u32) -> u32 { if x == 7 { panic!("seven") } x.wrapping_mul(2) }
#[inline(never)]
pub fn longest(n: usize) -> usize {
    let mut lengths: Vec<usize> = "a bb ccc".repeat(n).split(' ').map(str::len).collect();
    lengths.sort();
    lengths[lengths.len() - 1]
}
impl crate::Count {
    #[inline(never)]
    pub fn halved(&self) -> u32 { self.0 / 2 }
}
""",
}


@pytest.fixture(scope="module", autouse=True)
def cargo_cache(tmp_path_factory):
    """Gives a module's tests a cache of their own, in which cargo builds."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cargo, "cache_folder", lambda: folder)
        yield


def write_project(folder, profile="", sources=None):
    """Writes the program and its library, with these lines in the release profile."""
    manifest = PACKAGE("app") + '[dependencies]\nhelper = { path = "helper" }\n[profile.release]\n'
    return write_files(folder, {**SOURCES, **(sources or {}), "Cargo.toml": manifest + profile})


def run_cargo(*words, cwd, **variables):
    """Runs cargo, which must succeed, with more environment variables. It finds rustc on PATH."""
    environment = os.environ | {"PATH": f"{TOOLS}{os.pathsep}{os.environ['PATH']}"} | variables
    done = subprocess.run(
        [tool("cargo"), *words], cwd=cwd, env=environment, capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr.decode()[-2000:]


def objects_of_real_build(tree, target, *options):
    """Runs `cargo build --release`, and returns the objects of machine code that rustc made."""
    words = ["build", "--release", f"--target-dir={target}", *options]
    run_cargo(*words, cwd=tree, RUSTFLAGS="-Csave-temps")
    paths = sorted(target.glob("release/deps/*.rcgu.o"))
    return [path for path in paths if path.read_bytes().startswith(b"\x7fELF")]


def code_in(*objects):
    """Returns the name and the instructions, with their relocations, of each function in objects.

    A constant has another name where values keep theirs, so only functions are told apart.
    """
    printed = output_of(
        "objdump", "--disassemble", "--reloc", "--no-addresses", "--no-show-raw-insn", *objects
    )
    # The two assemblers pad with other no-ops, though to the same addresses.
    printed = re.sub(r"\t.*(nop|xchg +%ax,%ax).*\n", "", printed)
    # Where a relocation gives the target, the label that objdump prints is just the nearest.
    printed = re.sub(r"<.*>(?=\n\t+R_)", "", printed)
    printed = re.sub(r"\.llvm\.\d+|\s+#.*", "", printed)
    printed = re.sub(
        r"(R_\w+\t)(?:\.L|\.rodata|\.data|anon\.|alloc_|vtable|str\.).*", r"\1", printed
    )
    return set(re.findall(r"^<(.*)>:\n((?:\t.*\n)+)", printed, re.MULTILINE))


def code_of_trace(trace, folder):
    """Returns what `code_in` does, for a trace's assembly."""
    (folder / "traced.s").write_text(trace.assembly)
    output_of(
        *clang_words(
            "-c", "-Wa,-mrelax-relocations=no", folder / "traced.s", "-o", folder / "traced.o"
        )
    )
    return code_in(folder / "traced.o")
