"""Charts of a trace's tables."""

from typing import TYPE_CHECKING

import pandas as pd

from passexplorer.ir.listing import short_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOUR_AND_HATCH_BY_KIND = {"pass": ("#2f6fbb", ""), "analysis": ("#c9a227", "//")}


def _literal(text: str) -> str:
    """Escape dollar signs, between which Matplotlib would read a formula."""
    return text.replace("$", r"\$")


def timings(table: pd.DataFrame, title: str) -> "Axes":
    """Draw a bar chart with a bar for each row of a table of timings."""
    # Matplotlib is slow to import, so that waits until a chart is drawn.
    from matplotlib import pyplot

    _, axes = pyplot.subplots(figsize=(7, 1.1 + 0.27 * len(table)), layout="constrained")
    for kind, (colour, hatch) in _COLOUR_AND_HATCH_BY_KIND.items():
        if len(rows := table[table["kind"] == kind]):
            widths = rows["seconds"] * 1e3
            axes.barh(rows.index, widths, label=kind, color=colour, hatch=hatch, edgecolor="white")
            axes.legend(frameon=False, loc="lower right")
    axes.set_yticks(table.index, [_literal(name) for name in table["name"]])
    axes.invert_yaxis()
    axes.set_xlabel(f"milliseconds in passes and analyses, {table.columns.name}")
    axes.set_title(_literal(title), loc="left", fontsize="medium")
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def intervals(table: pd.DataFrame, blocks: list[str], title: str) -> "Axes":
    """Draw a bar for each live interval. `blocks` has the block of each instruction."""
    from matplotlib import pyplot

    order = table.groupby("register")["start"].min().sort_values(kind="stable").index
    row_of = {register: row for row, register in enumerate(order)}
    _, axes = pyplot.subplots(figsize=(8, min(1.6 + 0.2 * len(order), 40)), layout="constrained")
    for name, rows in table.groupby("register_class"):
        widths = (rows["end"] - rows["start"]).clip(lower=0.3)
        axes.barh(rows["register"].map(row_of), widths, 0.6, rows["start"], label=str(name))
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    starts = {block: blocks.index(block) for block in dict.fromkeys(blocks)}
    for start in starts.values():
        axes.axvline(start, color="0.8", linewidth=0.8, zorder=0)
    names = [short_name(block) for block in starts]
    axes.secondary_xaxis("top").set_xticks(list(starts.values()), names, rotation=90, size="small")
    axes.set_yticks(range(len(order)), list(order), size="small")
    axes.set(xlabel="instruction", xlim=(0, max(len(blocks), 1)), ylim=(len(order) - 0.3, -0.8))
    axes.set_title(_literal(f"Live intervals of {title}"), loc="left", fontsize="medium")
    return axes
