"""What the kernel can ask of LLVM's reducers: llvm-reduce, and the binding's own extraction."""

import os
from collections.abc import Callable, Collection
from pathlib import Path

from passexplorer.engine import pool
from passexplorer.engine.limits import Limits
from passexplorer.engine.request import Request
from passexplorer.errors import RunError

_LINES_QUOTED = 6
_JOBS = "passexplorer.engine.reducer_jobs"


def ways_to_reduce(program: str, limits: Limits) -> list[str]:
    """The names of llvm-reduce's delta passes for IR, in its own order."""
    listing: str = pool.call(_JOBS, "list_delta_passes", program, limits=limits).value(program)
    return listing.partition(" IR:")[2].partition(" MIR:")[0].split()


def reduce(
    program: str,
    module: bytes,
    is_interesting: Callable[[bytes], bool],
    limits: Limits,
    only: str | None = None,
) -> str:
    """Have llvm-reduce offer ever smaller modules. Returns why it stopped early, if it did.

    `only` is one of `ways_to_reduce`, or None for all of them.
    """

    def answer(path: bytes) -> bytes:
        """The exit code of llvm-reduce's test for the module in a file: 0 if it is interesting."""
        return b"0" if is_interesting(Path(os.fsdecode(path)).read_bytes()) else b"1"

    outcome = pool.call(_JOBS, "reduce", program, module, only, limits=limits, answer=answer)
    try:
        done = outcome.value(program)
    except RunError as problem:
        return str(problem)
    if not done.returncode:
        return ""
    code = done.returncode
    how = f"died of signal {-code}" if code < 0 else f"stopped with exit code {code}"
    before_dump = done.stdout.decode(errors="replace").partition("PLEASE submit a bug report")[0]
    last_lines = before_dump.strip().splitlines()[-_LINES_QUOTED:]
    if not last_lines:
        return f"{program} {how}."
    return "\n".join([f"{program} {how}. Its last lines:", *last_lines])


def extract(module: str, names: Collection[str], limits: Limits) -> str:
    """A module with the named globals and what they use, and with the order of its use-lists.

    Other functions lose their bodies.
    """
    doing = "Cutting the module down"
    keeps_use_list_order = True
    arguments = (Request(ir=module.encode()), sorted(names), keeps_use_list_order)
    outcome = pool.call(
        "passexplorer.engine.native", "extract", *arguments, limits=limits, doing=doing
    )
    return str(outcome.value(doing), "utf-8", "backslashreplace")
