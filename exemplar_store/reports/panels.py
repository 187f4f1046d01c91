"""Lines, bars, densities and scatters, on one pair of axes."""

from collections.abc import Mapping, Sequence
from math import ceil, log10
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from exemplar_store.core.arrays import Floats
from exemplar_store.reports.figures import Bars, Densities, Lines, Plot, Scatter, Series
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
        values.set_major_formatter(lambda share, _: _percent(share, values))
    match figure:
        case Lines():
            return _lines(figure, panel)
        case Bars():
            return _bars(figure, panel)
        case Densities():
            return _densities(panel)
    assert isinstance(figure, Scatter)
    return _scatter(figure, panel)


def _percent(share: float, axis: Axis) -> str:
    """With as many decimals as the step between two ticks has."""
    step = np.diff(axis.get_majorticklocs()[:2]).sum() or 1
    return f"{share:z.{max(0, ceil(-log10(100 * step) - 1e-9))}%}".replace("-", "−")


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
    if len(x) <= _VECTOR_POINTS:
        furthest = np.argsort(-abs(y - expected), kind="stable")[:_POINTS_NAMED].tolist()
        _name_points(panel, x, y, {point: names[point] for point in furthest if names[point]})
    return drawn


def _name_points(panel: Panel, x: Floats, y: Floats, names: Mapping[int, str]) -> None:
    """A name goes on a side where it fits and hides no point, or else is left out."""
    across, up = (x - x.min()) / np.ptp(x), (y - y.min()) / (np.ptp(y) or 1)
    taken: list[float] = []
    for point, name in names.items():
        text = panel.text(name, round(12 + 30 * panel.width))
        length = 0.011 * (len(text) + 2) / panel.width
        beside = across[abs(up - up[point]) < 0.035] - across[point]
        for side in (1, -1):
            fits = -0.05 < across[point] + side * length < 1.05
            hides = ((side * beside > 0) & (side * beside < length)).any()
            if fits and not hides and all(abs(up[point] - other) > 0.06 for other in taken):
                taken.append(up[point])
                panel.axes.annotate(
                    text,
                    (x[point], y[point]),
                    (4 * side, 0),
                    textcoords="offset points",
                    ha="left" if side > 0 else "right",
                    va="center",
                    size=6,
                    in_layout=False,
                )
