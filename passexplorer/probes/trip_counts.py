"""How many times each loop of a function runs, as far as LLVM can tell."""

import pandas as pd

from passexplorer.analysis.module_state import ModuleState
from passexplorer.probes import facts
from passexplorer.probes.probe import probe
from passexplorer.probes.readable_ir import why_not_analysed
from passexplorer.runners.runner import RecordedRun


@probe("Counting trips", why_not_analysed)
def trip_counts(run: RecordedRun, version: int, function: str) -> pd.DataFrame:
    """A row for each loop, with its header and what scalar evolution knows of its trip count."""
    return facts.table(ModuleState.at(run, version), function, "loops").reset_index()
