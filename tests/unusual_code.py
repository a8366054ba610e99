"""Programs and pipelines on which passes do unusual things."""

import functools
import random
import re
import subprocess

from oracles import CASES, fails_as_its_command, tool

import passexplorer as px
from passexplorer.runners.replays import execution_of

# These need a profile or a back end, hang, or fail on purpose.
_NEVER_RUNS_ALONE = re.compile(
    "trigger-|.*-use$|sample-profile$|ctx-prof-flatten$|function-import|free-machine|sjlj-eh"
)
_GPU = ["-nogpulib", "-nogpuinc"]
_SANITIZERS = {
    "asan": ("address", "asan"),
    "hwasan": ("hwaddress", "hwasan"),
    "msan": ("memory", "msan"),
    "tsan": ("thread", "tsan-module,function(tsan)"),
}
# For each kind: its file in cases/, clang's arguments, and a pipeline that suits it.
KINDS = {
    "exceptions": ("exceptions.cpp", ["-g"], "default<O2>"),
    "funclets": ("exceptions.cpp", ["--target=x86_64-pc-windows-msvc"], "default<O2>"),
    "wasm": ("exceptions.cpp", ["--target=wasm32", "-g0"], "default<Oz>"),
    "coroutine": ("coroutine.cpp", ["-std=c++20", "-g"], "default<O1>"),
    "computed-goto": ("computed-goto.c", ["-fdiscard-value-names"], "default<O2>"),
    "profiled": ("profiled.ll", [], "default<O2>,hotcoldsplit"),
    "instrumented": ("computed-goto.c", [], "pgo-instr-gen,instrprof,default<O1>,sancov-module"),
    "openmp": ("openmp.c", ["-fopenmp", "-g"], "default<O3>"),
    "attributor": ("openmp.c", ["-fopenmp"], "function(sroa),cgscc(attributor-cgscc),attributor"),
    "amdgpu": ("kernel.c", ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", *_GPU], "default<O2>"),
    "nvptx": ("kernel.c", ["--target=nvptx64", "-march=sm_80", *_GPU], "default<O2>"),
    "aarch64": ("exceptions.cpp", ["--target=aarch64-linux-gnu", "-g"], "default<Os>"),
    "riscv": ("computed-goto.c", ["--target=riscv64", "-g"], "lto<O2>"),
    **{
        name: ("exceptions.cpp", [f"-fsanitize={kind}", "-g"], f"default<O1>,{passes}")
        for name, (kind, passes) in _SANITIZERS.items()
    },
}


@functools.cache
def unusual(kind):
    """Returns the program of one of the `KINDS`."""
    name, arguments, _ = KINDS[kind]
    # As IR, so that its runs are opt's.
    return px.from_source(px.load(CASES / name, args=arguments).ir)


def stress(seed):
    """Returns a program of one function, whose random instructions llvm-stress makes up."""
    command = [tool("llvm-stress"), f"-seed={seed}", f"-size={40 + seed % 5 * 40}"]
    text = subprocess.check_output(command, text=True)
    return px.from_source(f'target triple = "x86_64-unknown-linux-gnu"\n{text}')


@functools.cache
def _transforms():
    """Returns the name of each pass on IR that transforms it, and can run alone."""
    passes = px.passes().query("kind == 'transform' and scope != 'machine'")
    return sorted(name for name in passes["name"] if not _NEVER_RUNS_ALONE.match(name))


def random_pipeline(seed):
    """Returns twelve passes from the whole registry, now and then a standard pipeline instead."""
    dice = random.Random(seed)
    standard = ["default<O1>", "default<O3>", "default<Oz>", "lto<O2>", "sroa", "inline"]
    return [dice.choice(standard if dice.random() < 0.2 else _transforms()) for _ in range(12)]


def repeats(trace):
    """Returns how often a trace's run was repeated, to find the steps that made stray edits."""
    return execution_of(trace.recording).repeats


def run_at_random(seed):
    """Returns the trace of a random pipeline: on unusual code if the seed is odd, else on random.

    The run may fail, if LLVM's own programs fail on it too.
    """
    program = unusual(list(KINDS)[seed // 2 % len(KINDS)]) if seed % 2 else stress(seed)
    # scalarizer writes out of bounds, in opt too, on the indices that llvm-stress makes up.
    pipeline = [name for name in random_pipeline(seed) if seed % 2 or name != "scalarizer"]
    try:
        return px.run(program, pipeline, codegen=seed % 3 == 0)
    except px.RunError as failure:
        if failure.trace is None or not fails_as_its_command(failure.trace, program):
            raise
        return failure.trace
