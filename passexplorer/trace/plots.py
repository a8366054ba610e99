"""Charts of a trace's tables."""

from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LOOKS = {"pass": ("#2f6fbb", ""), "analysis": ("#c9a227", "//")}


def _literal(text: str) -> str:
    """Matplotlib reads what stands between dollar signs as a formula."""
    return text.replace("$", r"\$")


def timings(table: pd.DataFrame, title: str) -> "Axes":
    """A bar for each row of a table of timings."""
    # Slow to import, and wanted nowhere else.
    from matplotlib import pyplot

    _, axes = pyplot.subplots(figsize=(7, 1.1 + 0.27 * len(table)), layout="constrained")
    for kind, (colour, hatch) in _LOOKS.items():
        if len(rows := table[table["kind"] == kind]):
            widths = rows["seconds"] * 1e3
            axes.barh(rows.index, widths, label=kind, color=colour, hatch=hatch, edgecolor="white")
            axes.legend(frameon=False, loc="lower right")
    axes.set_yticks(table.index, [_literal(name) for name in table["name"]])
    axes.invert_yaxis()
    axes.set_xlabel("milliseconds")
    axes.set_title(_literal(title), loc="left", fontsize="medium")
    axes.spines[["top", "right"]].set_visible(False)
    return axes
