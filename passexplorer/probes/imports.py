"""What a run's link imported from other files, and why it did not import the rest."""

import pandas as pd

from passexplorer.analysis.symbols import source_names_of
from passexplorer.probes.probe import probe
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.imports import Import
from passexplorer.store.link_steps import first_link_step
from passexplorer.support.frames import frame

_NO_LINK = (
    "This trace does not go through a link, so nothing is imported. Give px.record a command that "
    "links with -flto=thin or -flto."
)


def _why_no_imports(run: RecordedRun, _: int | None) -> str:
    """Why a run's imports cannot be listed; "" if they can."""
    if run.data.imports is not None:
        return ""
    if first_link_step(run.data) is None:
        return _NO_LINK
    if not run.runner.follows_link:
        return run.runner.why_not(Need.SAME_RUN) or "This trace was saved without its imports."
    return ""


@probe("Asking the link what it imports", _why_no_imports)
def imports_of(run: RecordedRun) -> list[Import]:
    """The link's decision on each function of another file that the run's file calls."""
    if run.data.imports is not None:
        return list(run.data.imports)
    return run.runner.own_imports()


def imports_table(run: RecordedRun) -> pd.DataFrame:
    """A row for each of `imports_of`, with the callee as its source names it too."""
    imports = imports_of(run)
    names = source_names_of(row.callee for row in imports)
    columns: dict[str, object] = {"callee": str, "file": str, "imported": bool, "reason": str}
    columns |= {"size": "Int64", "limit": "Int64", "source_name": str}
    return frame(((*row, names[row.callee]) for row in imports), columns)
