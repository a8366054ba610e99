"""The DataFrame that `px.benchmark` returns, and its two pictures."""

import html
import math
from typing import TYPE_CHECKING, Any

import pandas as pd

from passexplorer.benchmarking.intervals import CONFIDENCE
from passexplorer.benchmarking.rounds import Measurement
from passexplorer.support import markup, palette
from passexplorer.support.frames import TEXT, TableWithNotes, frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLUMNS = {"seconds": float, "ratio": float, "low": float, "high": float, "verdict": str}
_UNITS = (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9))
# An axis reaches at least this far either side of 1, so that noise does not look like a lot.
_LEAST_REACH = 1.1


def duration_text(seconds: float) -> str:
    """Return a time in the unit that suits it, as in "2.31 µs"."""
    # A time that would be rounded up to 1000 of one unit is shown in the next.
    fitting_units = ((unit, size) for unit, size in _UNITS if seconds >= 0.9995 * size)
    unit, size = next(fitting_units, _UNITS[-1])
    number = f"{seconds / size:#.3g}".removesuffix(".")
    return f"{number} {unit}"


def ratio_text(ratio: float) -> str:
    """Return a ratio to two decimal places, as in "1.05", or if small to two digits: "0.071"."""
    return f"{ratio:,.2f}" if ratio >= 0.1 else f"{ratio:#.2g}"


def _summary_of(measurement: Measurement) -> str:
    """Return a sentence on how the figures were got."""
    rounds = markup.counted(measurement.rounds, "round")
    return f"{rounds}; time as a multiple of the first row's, with a {CONFIDENCE:.0%} interval."


def _colour_name(low: float, high: float) -> str:
    """Return the palette's name for an interval that is faster, slower or neither."""
    if high < 1:
        return "green"
    return "red" if low > 1 else "outline"


def axis_limits(lowest: float, highest: float) -> tuple[float, float]:
    """Return the ends of a logarithmic axis that has room for these ratios, and for 1."""
    least, greatest = min(1 / _LEAST_REACH, lowest), max(_LEAST_REACH, highest)
    margin = (greatest / least) ** 0.04
    return least / margin, greatest * margin


def _interval_html(row: Any, limits: tuple[float, float]) -> str:
    """Return a row's part of the plot: a line at 1, the interval, and a dot at the ratio."""

    def position(ratio: float) -> float:
        return 100 * math.log(ratio / limits[0]) / math.log(limits[1] / limits[0])

    def box(left: float, style: str) -> str:
        return f'<div style="position:absolute;left:{left:.2f}%;{style}"></div>'

    # A middle tone of the palette's two reads on a light page and on a dark one.
    colour = palette.middle_tone(_colour_name(row.low, row.high))
    width = position(row.high) - position(row.low)
    parts = [
        box(position(1), "top:-7px;bottom:-7px;border-left:1px solid #8888"),
        box(position(row.low), f"width:{width:.2f}%;top:7px;height:3px;background:{colour}"),
        box(
            position(row.ratio),
            f"top:4px;width:9px;height:9px;margin-left:-4px;border-radius:5px;background:{colour}",
        ),
    ]
    return f'<div style="position:relative;width:220px;height:17px">{"".join(parts)}</div>'


class BenchmarkTable(TableWithNotes):
    """The result of `px.benchmark`. A table that is made from it is a plain DataFrame.

    `attrs` has the `notes` that are shown with it, and the number of `rounds`.
    """

    def plot(self) -> "Axes":  # type: ignore[override]
        """Draw each ratio with its interval. Returns the Matplotlib axes."""
        # Slow to import.
        from matplotlib import pyplot, ticker

        _, axes = pyplot.subplots(figsize=(7.5, 1.2 + 0.34 * len(self)), layout="constrained")
        axes.axvline(1, color=palette.LIGHT["rule"], zorder=0)
        for place, (ratio, low, high) in enumerate(self[["ratio", "low", "high"]].to_numpy()):
            colour = palette.LIGHT[_colour_name(low, high)]
            reach = [[ratio - low], [high - ratio]]
            axes.errorbar([ratio], [place], xerr=reach, fmt="o", color=colour, capsize=3)
        least, greatest = axis_limits(self["low"].min(), self["high"].max())
        axes.set(xscale="log", xlim=(least, greatest), ylim=(len(self) - 0.5, -0.5))
        if greatest / least < 4:
            axes.xaxis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
        else:
            axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5), numticks=20))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_locator(ticker.NullLocator())
        axes.set_yticks(range(len(self)), list(self.index), parse_math=False)
        verdicts = [verdict.partition(":")[0] for verdict in self["verdict"]]
        right = axes.secondary_yaxis("right")
        right.set_yticks(range(len(self)), verdicts)
        right.tick_params(length=0)
        right.spines["right"].set_visible(False)
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_xlabel(f"time as a multiple of the first row's, with a {CONFIDENCE:.0%} interval")
        axes.set_title(self.attrs["title"], loc="left", fontsize="medium", parse_math=False)
        return axes

    def _repr_html_(self) -> str | None:
        """Return the table with the plot in it, and the notes."""
        if list(self.columns) != list(_COLUMNS):
            return super()._repr_html_()
        limits = axis_limits(self["low"].min(), self["high"].max())
        left = ' style="text-align:left"'
        titles = "".join(f"<th>{title}</th>" for title in ("", "seconds", "ratio", "low", "high"))
        plot_title = '<th style="text-align:center;font-weight:normal">← faster · slower →</th>'
        rows = [f"<thead><tr>{titles}{plot_title}<th{left}>verdict</th></tr></thead><tbody>"]
        row: Any
        for row in self.itertuples():
            name = f"<th{left}>{html.escape(str(row.Index))}</th>"
            verdict = html.escape(row.verdict)
            if math.isnan(row.ratio):
                rows.append(f'<tr>{name}<td colspan="6"{left}>{verdict}</td></tr>')
                continue
            ratios = map(ratio_text, (row.ratio, row.low, row.high))
            time = duration_text(row.seconds).replace(" ", "&nbsp;")
            figures = "".join(
                f"<td>{cell}</td>" for cell in (time, *ratios, _interval_html(row, limits))
            )
            rows.append(f"<tr>{name}{figures}<td{left}>{verdict}</td></tr>")
        return markup.output(
            markup.heading(self.attrs["title"], self.attrs["summary"]),
            f'<table style="margin-left:0;table-layout:auto">{"".join(rows)}</tbody></table>',
            *map(markup.note, self.attrs["notes"]),
        )


def table_of(measurement: Measurement) -> BenchmarkTable:
    """Return a row for each variant, indexed by its name."""
    rows = (
        (timing.seconds, *(timing.ratio or (None, None, None)), measurement.verdict_on(name))
        for name, timing in measurement.timings.items()
    )
    table = BenchmarkTable(frame(rows, _COLUMNS))
    table.index = pd.Index(list(measurement.timings), dtype=TEXT, name="name")
    table.attrs = {
        "title": measurement.title,
        "summary": _summary_of(measurement),
        "rounds": measurement.rounds,
        "notes": measurement.notes,
    }
    return table
