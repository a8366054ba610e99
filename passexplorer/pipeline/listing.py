"""`px.passes`, the table of every pass and analysis."""

import pandas as pd

from passexplorer.pipeline import registry
from passexplorer.pipeline.plugins import Plugins
from passexplorer.pipeline.settings import Settings


def passes(*, plugins: Plugins = ()) -> pd.DataFrame:
    """Returns a table of all that a pipeline may name, from the linked LLVM and any `plugins`.

    The columns are `name`; `scope` (module, cgscc, function, loop-nest, loop or machine); `kind`
    (transform, analysis, alias analysis, printer, instrumentation or pipeline); `parameters`,
    separated by semicolons; and `summary`, which is "" for the less common passes.
    """
    return registry.table_of(registry.with_plugins(Settings.of(plugins=plugins).plugins))
