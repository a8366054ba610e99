"""Adds to the data of a logged compile and link what the logs do not tell of that link."""

import dataclasses

from passexplorer.pipeline.settings import Settings
from passexplorer.runners.link_script import lines_through_link
from passexplorer.runners.log import compiler_settings
from passexplorer.store.data import TraceData
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.installed import LLVM_MAJOR
from passexplorer.toolchains.options import values_of


def with_link_script_and_note(
    data: TraceData, compilation: Compilation, settings: Settings
) -> TraceData:
    """Return a recording's data with a script that links, and a note on which linker ran."""
    assert compilation.link
    args = compiler_settings.with_settings(compilation, settings).args[len(compilation.args) :]
    lines = lines_through_link(
        compilation,
        settings.limits,
        is_assembly=settings.codegen is not None,
        args=args,
        linker_options=[f"--mllvm={option}" for option in values_of(args, "-mllvm")],
    )
    note = (
        f"The link is {compilation.link.linker.version}'s, which was asked for a log. "
        f"Watching it from inside takes clang {LLVM_MAJOR}, and an lld {LLVM_MAJOR} that has "
        "LLVM as a shared library, as conda-forge's and Debian's do."
    )
    script = "\n".join(lines) + "\n"
    return dataclasses.replace(data, shell_script=script, notes=(*data.notes, note))
