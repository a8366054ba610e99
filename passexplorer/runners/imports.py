"""Reads what a link decided to import, from our job's answer and from LLVM's own report."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from passexplorer.engine.outcome import Outcome
from passexplorer.store.imports import Import
from passexplorer.store.schema import Document

PRINT_FAILURES = "-print-import-failures"
TOO_LARGE = "too large"
NO_BITCODE = "no file that the link optimises defines it"
WITHIN_LIMIT = "within the limit"
_MERGED = "full LTO merges its file with this one"
# LLVM's reasons, by its names for them.
_REASONS = {
    "TooLarge": TOO_LARGE,
    "NoInline": "it is noinline, so its body would be of no use",
    "NotEligible": "not eligible: it has inline assembly, or uses a symbol that cannot be renamed",
    "InterposableLinkage": "another definition may take its place, as for a weak symbol",
    "LocalLinkageNotInModule": "it is static, and several files have a function of its name",
    "NotLive": "nothing in the program can reach it",
    "GlobalVar": "it is a variable",
}
_HEADING = "Missed imports into module "
_FAILURE = re.compile(
    r"^(\d+)(?: \((.*)\))?: Reason = (\w+), Threshold = (\d+), Size = (-?\d+),", re.MULTILINE
)


class ImportFailure(NamedTuple):
    """A line of LLVM's report on what it did not import."""

    callee: str
    # LLVM's name for the reason, such as TooLarge.
    reason: str
    limit: int
    size: int | None

    @property
    def reason_in_words(self) -> str:
        """The reason, as `trace.imports` gives it."""
        if self.size is None and self.reason == "None":
            return NO_BITCODE
        return _REASONS.get(self.reason, self.reason)


def failures_in(printed: str, module: str) -> dict[str, ImportFailure]:
    """Return what PRINT_FAILURES printed about one module, by each callee's GUID."""
    report = printed.partition(f"{_HEADING}{module}\n")[2].partition(_HEADING)[0]
    return {
        guid: ImportFailure(callee, reason, int(limit), None if size == "-1" else int(size))
        for guid, callee, reason, limit, size in _FAILURE.findall(report)
    }


def file_name_of(module: str, names: Mapping[str, str], folder: str) -> str:
    """Return what to call a module: its name among `names`, or else its path from a folder."""
    module = re.sub(r" at \d+\)$", ")", module)
    if module in names:
        return names[module]
    return os.path.relpath(module, folder) if Path(module).is_relative_to(folder) else module


def _reason_for(callee: Mapping[str, Any], kind: str, failure: ImportFailure | None) -> str:
    """Return why one callee of native/plugin/Imports.h was imported, or why it was not."""
    if kind == "full":
        return _MERGED if callee["imported"] else NO_BITCODE
    if kind == "distributed":
        if callee["imported"]:
            return "the index lists it"
        return "the index does not list it; record the link that wrote the index to see why"
    if callee["imported"]:
        is_over_limit = callee.get("size", 0) > callee["limit"]
        return "it is imported whatever its size" if is_over_limit else WITHIN_LIMIT
    if "module" not in callee:
        return NO_BITCODE
    if callee["module"] in ("", "[Regular LTO]"):
        return "it was compiled for full LTO, from which ThinLTO does not import"
    return failure.reason_in_words if failure else "the link's options left it out"


def merged_callee(callee: str, file: str) -> Import:
    """Return the row for a callee under full LTO. `file` is "" if no bitcode defines it."""
    return Import(callee, file, bool(file), _MERGED if file else NO_BITCODE)


def in_order(imports: list[Import]) -> list[Import]:
    """Return imports with the callees of known files first, and otherwise by their names."""
    return sorted(imports, key=lambda row: (not row.file, row.file, row.callee))


def imports_in(outcome: Outcome, names: Mapping[str, str], folder: str) -> list[Import]:
    """Return the rows of an "imports" job, whose link was given PRINT_FAILURES.

    `names` say what to call the modules that the link knows by these paths.
    """
    [answer] = map(json.loads, outcome.log.texts(Document.ANSWER))
    failures = failures_in(outcome.output.decode(errors="replace"), answer["module"])
    imports = []
    for callee in answer["callees"]:
        failure = failures.get(callee.get("guid", ""))
        module = callee.get("module", "")
        is_of_a_file = module not in ("", "[Regular LTO]")
        imports.append(
            Import(
                callee=callee["name"] or f"<function {callee['guid']}>",
                file=file_name_of(module, names, folder) if is_of_a_file else "",
                imported=callee["imported"],
                reason=_reason_for(callee, answer["kind"], failure),
                size=callee.get("size"),
                limit=(failure.limit if failure else callee.get("limit")) if module else None,
            )
        )
    return in_order(imports)
