"""Answers the viewer's question about what a run's link imported from other files."""

from passexplorer.analysis.symbols import source_names_of
from passexplorer.probes.imports import imports_of
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.link_steps import IMPORT, MERGE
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


def _importing_step(run: RecordedRun) -> int | None:
    """Return the step at which other files' functions come into the module, if the run has one."""
    strings = run.data.strings
    names = run.data.steps["name"].tolist()
    numbers = (number for number, name in enumerate(names) if strings[name] in (IMPORT, MERGE))
    return next(numbers, None)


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
