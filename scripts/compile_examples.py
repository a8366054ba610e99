"""Compiles the examples to the IR that ships beside them. Run it after changing one."""

import contextlib

import passexplorer as px
from passexplorer.ir.modules import with_producer
from passexplorer.programs.debug_programs import EXAMPLES_WITH_VARIABLES
from passexplorer.programs.loading import EXAMPLES

# They would only distract from what an example shows.
_NO_LIFETIME_MARKERS = ["-Xclang", "-disable-lifetime-markers"]


def compile_example(name: str, *more_args: str) -> str:
    """Returns an example's IR, which is the same on any machine that has clang 22."""
    args = ["--target=x86_64-unknown-linux-gnu", "-fdebug-compilation-dir=.", "-fno-ident"]
    with contextlib.chdir(EXAMPLES):
        ir = px.load(f"{name}.c", args=[*args, "-fPIE", *_NO_LIFETIME_MARKERS, *more_args]).ir
    return with_producer(ir.replace(f'directory: "{EXAMPLES}"', 'directory: "."'), "clang")


if __name__ == "__main__":
    for source in EXAMPLES.glob("*.c"):
        source.with_suffix(".ll").write_text(compile_example(source.stem), encoding="utf-8")
        with_variables = EXAMPLES_WITH_VARIABLES / f"{source.stem}.ll"
        with_variables.write_text(compile_example(source.stem, "-g"), encoding="utf-8")
