"""The marks of each kind of figure, on one pair of axes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter

from exemplar_store.core.arrays import Floats
from exemplar_store.reports.figures import Bars, Densities, HeatMap, Lines, Plot, Scatter, Series
from exemplar_store.reports.lettering import Lettering


class Look(NamedTuple):
    colour: str
    marker: str
    dashes: tuple[float, ...]
    hatch: str


# Okabe and Ito's colours, which the colour-blind tell apart. The rest does the same in greyscale.
LOOKS = (
    Look("#0072b2", "o", (), ""),
    Look("#e69f00", "s", (4, 1.5), "/////"),
    Look("#009e73", "^", (1, 1), "xxxx"),
    Look("#cc79a7", "D", (5, 1, 1, 1), "\\\\\\\\\\"),
    Look("#222222", "v", (2.5, 2.5), ""),
    Look("#56b4e9", "P", (8, 1.5), "||||"),
    Look("#d55e00", "X", (3, 1, 1, 1, 1, 1), "----"),
    Look("#888888", "*", (1, 2.5), "+++"),
)
_MARKERS_ON_A_LINE = 25
_VECTOR_POINTS = 1_000
_POINTS_NAMED = 4
_BINS = 400
_IN_CELL: dict[str, Any] = {"ha": "center", "va": "center_baseline", "in_layout": False}
_STEPS = (1, 2, 5, 10)


class Panel(NamedTuple):
    axes: Axes
    series: Sequence[Series]
    looks: Sequence[Look]
    categories: Mapping[Any, int]
    text: Lettering
    width: float
    """Its share of the figure's width."""

    def numbers(self, series: Series) -> Floats:
        """Rows of x, y, low and high, with NaN for None."""
        x = [self.categories.get(x) for x in series.x] if self.categories else series.x
        bounds = (series.y if bound is None else bound for bound in (series.low, series.high))
        found = np.array([x, series.y, *bounds], float)
        return found[:, ~np.isnan(found[0])]


def plot(figure: Plot, panel: Panel) -> list[Artist]:
    """Draw a panel, and give what stands for each series in the legend."""
    axes = panel.axes
    values = axes.xaxis if isinstance(figure, Bars) else axes.yaxis
    values.grid(True)
    ticks = round(1 + 6 * panel.width) if isinstance(figure, Bars) else 7
    values.set_major_locator(MaxNLocator(ticks, steps=_STEPS))
    if figure.percent:
        values.set_major_formatter(lambda share, _: f"{100 * share:z.4g}%")
    match figure:
        case Lines():
            return _lines(figure, panel)
        case Bars():
            return _bars(figure, panel)
        case Densities():
            return _densities(panel)
    assert isinstance(figure, Scatter)
    return _scatter(figure, panel)


def _lines(figure: Lines, panel: Panel) -> list[Artist]:
    axes, drawn = panel.axes, list[Artist]()
    for series, look in zip(panel.series, panel.looks, strict=True):
        x, y, low, high = panel.numbers(series)
        marked = len(x) <= _MARKERS_ON_A_LINE
        drawn += axes.plot(x, y, color=look.colour, dashes=look.dashes, marker=look.marker * marked)
        if series.low is not None and len(x) == 1:
            axes.vlines(x, low, high, look.colour)
        elif series.low is not None:
            axes.fill_between(x, low, high, color=look.colour, alpha=0.15, linewidth=0)
    if panel.categories:
        names = [panel.text(category, 16) for category in panel.categories]
        crowded = sum(len(name) + 2 for name in names) > 80 * panel.width
        axes.set_xticks(range(len(names)), names, rotation=90 * crowded)
    else:
        _scale(axes.xaxis, [x for series in panel.series for x in series.x], figure.log_x, panel)
    return drawn


def _scale(axis: Axis, values: Sequence[float], log: bool, panel: Panel) -> None:
    if log and min(values) > 0:
        panel.axes.set_xscale("log")
        decades = np.log10(max(values) / min(values))
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 3 * panel.width else (1,)))
        axis.set_minor_locator(NullLocator())
    else:
        whole = all(isinstance(value, int) for value in values)
        ticks = round(2 + 7 * panel.width)
        axis.set_major_locator(MaxNLocator(ticks, steps=_STEPS, integer=whole, min_n_ticks=1))
    axis.set_major_formatter(lambda value, _: f"{value:z,.10g}".replace("-", "−"))


def _bars(figure: Bars, panel: Panel) -> list[Artist]:
    axes, step, drawn = panel.axes, 0.8 / len(panel.series), list[Any]()
    for place, (series, look) in enumerate(zip(panel.series, panel.looks, strict=True)):
        x, y, low, high = panel.numbers(series)
        x += (place + 0.5) * step - 0.4
        if figure.dots:
            drawn += axes.plot(y, x, look.marker, color=look.colour, markersize=5)
        else:
            drawn.append(
                axes.barh(x, y, step, color=look.colour, hatch=look.hatch, ec="white", lw=0.4)
            )
        if series.low is not None:
            axes.hlines(x, low, high, look.colour if figure.dots else "black", linewidth=1)
    names = [panel.text(category, 34, 2) for category in panel.categories]
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params("y", length=0)
    return drawn


def _densities(panel: Panel) -> list[Artist]:
    axes, drawn = panel.axes, list[Artist]()
    for series, look in zip(panel.series, panel.looks, strict=True):
        values, counts, *_ = panel.numbers(series)
        drawn += axes.plot(*density(values, counts), color=look.colour, dashes=look.dashes)
    axes.set_xlim(0, 1)
    axes.update_datalim([(0, 0)])
    axes.lines[0].sticky_edges.y.append(0)
    return drawn


def density(values: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """A Gaussian kernel estimate with Silverman's bandwidth, reflected to stay within 0 and 1."""
    counts, edges = np.histogram(values.clip(0, 1), _BINS, (0, 1), weights=np.nan_to_num(counts))
    x, total = (edges[1:] + edges[:-1]) / 2, max(counts.sum(), 1e-300)
    shares = counts / total
    deviation = np.sqrt(shares @ (x - shares @ x) ** 2)
    bandwidth = max(0.9 * deviation * total**-0.2, 0.01)
    kernels = sum(np.exp(-(((x[:, None] - at) / bandwidth) ** 2) / 2) for at in (-x, x, 2 - x))
    return x, kernels @ shares / (bandwidth * np.sqrt(2 * np.pi))


def _scatter(figure: Scatter, panel: Panel) -> list[Artist]:
    axes, drawn = panel.axes, list[Artist]()
    points, names = [], list[str]()
    for series, look in zip(panel.series, panel.looks, strict=True):
        x, y = np.array([series.x, series.y], float)
        known = np.flatnonzero(np.isfinite(x + y))
        many = len(known) > _VECTOR_POINTS
        drawn += axes.plot(
            x,
            y,
            look.marker,
            color=look.colour,
            alpha=0.7,
            markersize=2 if many else 4,
            markeredgewidth=0,
            rasterized=many,
        )
        points.append([x[known], y[known]])
        names += [series.names[point] if series.names else "" for point in known.tolist()]
    x, y = np.concatenate(points, axis=1)
    if len(x) < 3 or not np.ptp(x):
        return drawn
    slope = (x - x.mean()) @ y / ((x - x.mean()) @ (x - x.mean()))
    expected = y.mean() + slope * (x - x.mean())
    if figure.trend:
        ends = [x.argmin(), x.argmax()]
        axes.plot(x[ends], expected[ends], color="0.4", linewidth=0.7, zorder=1)
    places = np.array([(x - x.min()) / np.ptp(x), (y - y.min()) / (np.ptp(y) or 1)]).T
    furthest = np.argsort(-abs(y - expected), kind="stable")[:_POINTS_NAMED]
    taken: list[float] = []
    for point in furthest:
        across, up = places[point]
        if names[point] and all(abs(up - other) > 0.07 for other in taken):
            taken.append(up)
            # Away from the cloud, unless that would leave the panel.
            outward = (y[point] - expected[point]) * slope < 0
            right = outward if 0.35 < across < 0.65 else across < 0.5
            axes.annotate(
                panel.text(names[point], round(12 + 30 * panel.width)),
                (x[point], y[point]),
                (4 if right else -4, 0),
                textcoords="offset points",
                ha="left" if right else "right",
                va="center",
                size=6,
                in_layout=False,
            )
    return drawn


def heat_map(
    axes: Axes, figure: HeatMap, rows: Sequence[str], columns: Sequence[str], text: Lettering
) -> float:
    """Draw the given rows and columns, and give the height that they need in inches."""
    whole = np.array(figure.values[: len(rows)], float)
    values = shades = whole[:, : len(columns)]
    if figure.by_row:
        totals = np.nansum(whole, axis=1, keepdims=True)
        shades = values / np.where(totals, totals, 1)
    known = shades[np.isfinite(shades)]
    signed, top = (known < 0).any(), 1 if figure.by_row else abs(known).max(initial=0) or 1
    mesh = axes.pcolormesh(
        shades, cmap="RdBu" if signed else "Blues", vmin=-top * signed, vmax=top, edgecolor="white"
    )
    mesh.set_linewidth(0.5)
    cells = {
        place: _number(value, figure.format)
        for place, value in np.ndenumerate(values)
        if np.isfinite(value) and (value or not figure.by_row)
    }
    left, below = [text(row, 34) for row in rows], [text(column, 22) for column in columns]
    room = (5.1 - 0.065 * max(map(len, left))) / len(columns)
    size = min(8, 105 * room / max(map(len, cells.values()), default=1))
    for (row, column), cell in cells.items() if size >= 4 else ():
        colour = "white" if abs(shades[row, column]) > 0.6 * top else "black"
        axes.text(column + 0.5, row + 0.5, cell, color=colour, size=size, **_IN_CELL)
    longest = 0.07 * max(map(len, below))
    upright = longest > room
    axes.set_xticks(np.arange(len(columns)) + 0.5, below, rotation=90 * upright)
    axes.set_yticks(np.arange(len(rows)) + 0.5, left)
    axes.set(xlabel=text(figure.x_label, 60), ylabel=text(figure.y_label, 40))
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    height = max(1.2, len(rows) * min(0.36, max(0.17, 3 / len(rows))))
    bar = axes.figure.colorbar(mesh, axes.inset_axes((1.03, 0, 0.03, 1)))
    bar.set_label(text(figure.value_label or "share of the row" * figure.by_row, 22, 2))
    bar.ax.spines[:].set_visible(False)
    if figure.by_row:
        bar.ax.yaxis.set_major_formatter(PercentFormatter(1))
    return height + 0.5 + longest * upright


def _number(value: float, spec: str) -> str:
    counted = spec.endswith(("d", ",")) and value.is_integer()
    return format(int(value), spec) if counted else format(value, f"z{spec}").replace("-", "−")
