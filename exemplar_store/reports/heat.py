"""A heat map, with its numbers written in where they can be read."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from exemplar_store.reports.figures import HeatMap
from exemplar_store.reports.lettering import Lettering

_IN_CELL: dict[str, Any] = {"ha": "center", "va": "center_baseline", "in_layout": False}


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
