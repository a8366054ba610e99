"""The shell lines that build a Rust crate as its real build does, and print one codegen unit."""

from collections.abc import Iterator, Sequence

from passexplorer.engine.compiler_jobs import WORK
from passexplorer.runners.link_script import line_of
from passexplorer.support import shell
from passexplorer.toolchains import crate_jobs, rustc_installed
from passexplorer.toolchains.crate_compilation import CrateCompilation
from passexplorer.toolchains.installed import LLVM_MAJOR
from passexplorer.toolchains.llvm_tools import find_tool_of_our_llvm


def lines_for_real_build(
    compilation: CrateCompilation, args: Sequence[str], *, is_assembly: bool
) -> Iterator[str]:
    """Yield the lines that print a codegen unit's machine code or IR, and leave no file behind."""
    input_pipe = ""
    if not compilation.is_text_on_disk():
        input_pipe = f"printf %s {shell.quoted([compilation.source_text])} | "
        compilation = compilation.reading_standard_input()
    *libraries, last = crate_jobs.crates_to_link(compilation, WORK, args)
    yield "# Asked for assembly or IR, rustc would split the crate otherwise, so this reads"
    yield "# a real build's files. Names, and the numbers after .llvm. in a symbol, may differ."
    yield "work=$(mktemp -d)"
    for crate in libraries:
        yield line_of(rustc_installed.allowing_unstable_options(crate).process(WORK), input_pipe)
        input_pipe = ""
    last = rustc_installed.allowing_unstable_options(last)
    yield line_of(last.process(f"{WORK}/last", "-Csave-temps"), input_pipe)
    is_merged = ",lto<" in compilation.pipeline
    files = '"$work"/last/*' if is_merged else f'"$work"/last/*.{compilation.codegen_unit}.*'
    if is_assembly:
        yield f"objdump --disassemble --reloc {files}rcgu.o"
    else:
        opt = find_tool_of_our_llvm("opt") or f"opt-{LLVM_MAJOR}"
        yield f"{shell.quoted([opt])} -S {files}rcgu.bc"
    yield 'rm -r "$work"'
