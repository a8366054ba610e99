"""The runs of rustc that take a crate through its link, as its real build does."""

from collections.abc import Sequence

from passexplorer.engine.compiler_jobs import Process
from passexplorer.toolchains.crate_compilation import (
    LINE_TABLES,
    CrateCompilation,
    variables_for_line_tables,
)
from passexplorer.toolchains.crates import Crate
from passexplorer.toolchains.rustc_installed import rustc_of


def crates_to_link(compilation: CrateCompilation, folder: str, args: Sequence[str]) -> list[Crate]:
    """Return the crates to build in a folder: the compilation's, and those that lead to its link.

    The first and the last get `args`. Each is run by the real rustc, and not by rustup's proxy.
    """
    dependents = compilation.dependents if compilation.is_linked_by_a_dependent else ()
    crates = [compilation.crate]
    for dependent in dependents:
        ready = dependent.using({crate.stem: folder for crate in crates})
        crates.append(ready.replace(args=(LINE_TABLES, *ready.args)))
    for position in {0, len(crates) - 1}:
        crates[position] = crates[position].replace(args=(*crates[position].args, *args))
    return [crate.replace(program=rustc_of(crate).program) for crate in crates]


def process_in_job(crate: Crate, folder: str) -> Process:
    """Return the process that builds a crate in a job, which allows unstable options."""
    mangling = rustc_of(crate).mangling_arguments
    environment = (*crate.environment, *variables_for_line_tables(crate))
    return crate.replace(args=(*mangling, *crate.args), environment=environment).process(folder)
