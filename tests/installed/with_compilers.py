"""Uses the parts of an installed package that depend on how it was linked.

It takes the prefixes of LLVM 22 and of a Rust on that LLVM, needs c++ on PATH, and writes in the
working folder. scripts/check_wheels.py runs it where there is no pytest.
"""

import platform
import subprocess
import sys
from pathlib import Path

import passexplorer as px

PLUGIN = Path(__file__).parent.parent / "plugin/Plugin.cpp"
IR = "define i32 @f(i32 %x) {\n  %r = mul i32 %x, 8\n  ret i32 %r\n}\n"


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def instructions(assembly: str) -> list[str]:
    lines = (line.partition("#")[0].split() for line in assembly.splitlines())
    opcodes = [words[0] for words in lines if words and words[0][0] != "." and words[0][-1] != ":"]
    assert len(opcodes) > 10, assembly
    return opcodes


def check_cxx_plugin(llvm_config: str) -> None:
    flags = output_of(llvm_config, "--cxxflags").split()
    output_of("c++", "-shared", "-fPIC", *flags, "-DFACTOR=8", PLUGIN, "-o", "shift.so")
    trace = px.run(
        px.from_source(IR), "shift-not-times", plugins=["./shift.so"], flags=["-shift-loudly"]
    )
    [step] = (step for step in trace if step.name == "shift-not-times")
    assert "%shift = shl i32 %x, 3" in step.after.module
    assert step.output == "shifted\n"


def check_python_pass() -> None:
    @px.function_pass
    def shifts(function):
        for instruction in function.instructions:
            if instruction.opcode == "mul":
                instruction.replace_with(
                    px.ir.Builder(before=instruction).shl(instruction.operands[0], 3)
                )
                # A refused edit is a C++ exception, which must arrive as Python's.
                try:
                    instruction.erase()
                except ReferenceError:
                    print("refused")

    trace = px.run(px.from_source(IR), [shifts])
    [step] = (step for step in trace if step.changed)
    assert "shl i32 %x, 3" in step.after.module
    assert step.output == "refused\n"


def check_edits_are_named() -> None:
    [step] = (step for step in px.run(px.from_source(IR), "instcombine") if step.changed)
    assert step.edits["by"].str.contains("visitMul").any(), step.edits


def check_crash_is_named() -> None:
    try:
        px.run(px.from_source(IR), "trigger-crash-function")
    except px.RunError as error:
        message = str(error)
    else:
        raise AssertionError("It did not crash.")
    # This function is not exported, so only the symbol table names it.
    assert "TriggerCrashFunctionPass" in message, message


def check_call() -> None:
    assert px.run(px.from_source(IR), "instcombine").final.call("f", 5) == 40


def check_png() -> None:
    from matplotlib.image import imread

    px.run(px.example("licm"), "mem2reg").final.cfg("hoist").save("cfg.png")
    assert imread("cfg.png").std() > 0, "The picture is blank."


def check_record(*command: str) -> None:
    trace = px.record(list(command), codegen=True)
    assert not any("may not end" in hint for hint in trace.hints), trace.hints
    assert any(step.name == "loop-vectorize" and step.changed for step in trace)
    output_of(*command)
    assert instructions(trace.assembly) == instructions(Path("sum.s").read_text())


def check_clang(clang: str) -> None:
    Path("sum.c").write_text(
        "int sum(int *a, int n) { int s = 0; while (n--) s += *a++; return s; }"
    )
    check_record(clang, "-O2", "-S", "sum.c")


def check_rustc(rustc: str) -> None:
    Path("sum.rs").write_text("#[no_mangle] pub fn sum(a: &[u32]) -> u32 { a.iter().sum() }")
    check_record(rustc, "-O", "--crate-type=lib", "--emit=asm", "sum.rs")


if __name__ == "__main__":
    llvm, rust = sys.argv[1:]
    check_python_pass()
    check_edits_are_named()
    check_crash_is_named()
    check_call()
    check_png()
    check_clang(f"{llvm}/bin/clang")
    check_rustc(f"{rust}/bin/rustc")
    check_cxx_plugin(f"{llvm}/bin/llvm-config")
    glibc, cxx = platform.libc_ver()[1], output_of("c++", "-dumpfullversion").strip()
    print(f"It works with compilers: Python {platform.python_version()}, glibc {glibc}, GCC {cxx}")
