"""What a run's link imported from other files: as a table, and in the inliner's remarks."""

from passexplorer.analysis.symbols import source_names_of
from passexplorer.errors import Error
from passexplorer.probes.imports import imports_of
from passexplorer.probes.remarks import remarks_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.imports import Import
from passexplorer.store.link_steps import IMPORT, MERGE, first_link_step
from passexplorer.store.remarks import Remark
from passexplorer.viewer.protocol import ColumnKind, RowLink, Table
from passexplorer.viewer.tables import make_table

_KINDS: dict[str, ColumnKind] = {
    "callee": "name",
    "outcome": "badge",
    "size": "number",
    "limit": "number",
    "file": "name",
    "reason": "prose",
}
_HELPS = {
    "size": "Its instructions, as the link counts them.",
    "limit": "The most instructions with which it could be imported.",
}
# LLVM's name for the inliner's remark that a callee has no body in the module.
_NO_DEFINITION = "NoDefinition"


def _importing_step(run: RecordedRun) -> int | None:
    """Return the step at which other files' functions come into the module, if the run has one."""
    strings = run.data.strings
    names = run.data.steps["name"].tolist()
    numbers = (number for number, name in enumerate(names) if strings[name] in (IMPORT, MERGE))
    return next(numbers, None)


def _with_decision(remark: Remark, callee: Import) -> Remark:
    """Return a remark that a callee's body is unavailable, with what the link did about that.

    It is no miss if the link brings the body, since the inliner then decides again.
    """
    if callee.imported:
        message = f"{callee.callee} cannot be inlined until the link brings it from {callee.file}"
        return remark._replace(kind="analysis", message=message)
    why = callee.reason
    if callee.size is not None and callee.limit is not None and callee.size > callee.limit:
        why += f" ({callee.size:,} instructions, and the limit is {callee.limit:,})"
    message = f"{remark.message}. The link does not import it from {callee.file}: {why}"
    return remark._replace(message=message)


def remarks_with_imports(run: RecordedRun) -> list[Remark]:
    """Return a run's remarks. Those on a callee in another file say whether the link imports it."""
    remarks = remarks_of(run)
    lacks_a_body = any(remark.identifier == _NO_DEFINITION for remark in remarks)
    if not lacks_a_body or first_link_step(run.data) is None:
        return remarks
    try:
        callees = {row.callee: row for row in imports_of(run) if row.file}
    except Error:
        # The Imports view says why they are not known.
        return remarks
    explained = []
    for remark in remarks:
        if remark.identifier == _NO_DEFINITION and remark.named.get("Callee") in callees:
            explained.append(_with_decision(remark, callees[remark.named["Callee"]]))
        else:
            explained.append(remark)
    return explained


def import_rows(run: RecordedRun) -> Table:
    """The link's decision on each callee, refusals first. An import links to its step."""
    imports = sorted(imports_of(run), key=lambda row: (row.imported, not row.file))
    names = source_names_of(row.callee for row in imports)
    step = _importing_step(run)
    rows = []
    links: list[RowLink | None] = []
    for row in imports:
        outcome = "imported" if row.imported else "not imported"
        rows.append((names[row.callee], outcome, row.size, row.limit, row.file, row.reason))
        if row.imported and step is not None:
            links.append({"tooltip": "Go to the step that brings it in", "step": step})
        else:
            links.append(None)
    return make_table(rows, _KINDS, links=links, helps=_HELPS)
