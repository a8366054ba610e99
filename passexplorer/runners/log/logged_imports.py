"""Works out what a link imported, from what an lld of another LLVM prints and saves."""

import re

from passexplorer.ir import dumps
from passexplorer.ir.names import name_of
from passexplorer.runners import imports
from passexplorer.runners.log.linked_runs import LinkedRuns
from passexplorer.store.imports import Import
from passexplorer.toolchains.toolchain import Stage

# A line of lld's resolution.txt, for a symbol whose definition in that file is the one that counts.
_PREVAILING = re.compile(r"^-r=(.*),([^,]*),p\w*$", re.MULTILINE)
_DECLARATION = re.compile(r'^declare [^@]*(@(?!llvm\.)(?:"[^"]*"|[\w.$-]+))\(', re.MULTILINE)


def imports_of_link(runs: LinkedRuns) -> list[Import]:
    """Run a link again, and return its decisions. Only those against a callee have its size."""
    first_module = runs.first_module(Stage.OPTIMISED_IR)
    result = runs.run(Stage.OPTIMISED_IR, [imports.PRINT_FAILURES])
    if result.failure:
        raise runs.error_for(result)
    assert runs.prepared
    names, folder = runs.prepared.unit_names, runs.compilation.folder
    files = {
        symbol: imports.file_name_of(runs.prepared.real_name_of(module), names, folder)
        for module, symbol in _PREVAILING.findall(runs.resolutions())
    }
    if "thinlto<" not in runs.compilation.pipeline:
        callees = map(name_of, _DECLARATION.findall(first_module))
        return imports.in_order(
            [imports.merged_callee(name, files.get(name, "")) for name in callees]
        )
    before, after = (set(dumps.functions_in(text)) for text in runs.modules_around_own_work())
    new_functions = [name for name in after - before if name.partition(".llvm.")[0] not in before]
    rows = [Import(name, files.get(name, ""), True, imports.WITHIN_LIMIT) for name in new_functions]
    printed = runs.log_path.read_text(errors="replace")
    modules = re.findall(r"^Missed imports into module (.*)", printed, re.MULTILINE)
    followed = next((name for name in modules if runs.prepared.followed_name in name), "")
    for failure in imports.failures_in(printed, followed).values():
        file = files.get(failure.callee, "")
        limit = failure.limit if file else None
        rows.append(
            Import(failure.callee, file, False, failure.reason_in_words, failure.size, limit)
        )
    return imports.in_order(rows)
