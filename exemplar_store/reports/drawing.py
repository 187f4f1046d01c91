"""From what a figure shows to a page of matplotlib: its size, title, legend and note."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from threading import RLock
from typing import Any

import matplotlib.figure
import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

from exemplar_store.reports import heat, panels
from exemplar_store.reports.figures import Bars, Figure, HeatMap, Lines, Plot, Series
from exemplar_store.reports.lettering import FAMILY, Lettering

# Lengths are in inches. This is the width of an article's text.
_WIDTH = 6.5
_MARGIN = 0.08
_MOST_PANELS, _MOST_CATEGORIES, _MOST_CELLS = 12, 30, 20
_STYLE: dict[str, Any] = {
    "font.family": FAMILY,
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    # A fixed place spares measuring every tick once more.
    "axes.titley": 1,
    "grid.color": "0.9",
    "grid.linewidth": 0.6,
    "hatch.linewidth": 0.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "savefig.dpi": 300,
    # Publishers refuse the default, Type 3.
    "pdf.fonttype": 42,
    "svg.hashsalt": "exemplar",
}
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
# matplotlib's settings and fonts are shared by all threads.
_DRAWING = RLock()


def render(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    with _styled():
        draw(figure).savefig(file, format=kind, metadata=_UNDATED.get(kind))
    return file.getvalue()


def draw(figure: Figure) -> matplotlib.figure.Figure:
    with _styled():
        sheet = _Sheet(figure)
        if isinstance(figure, HeatMap):
            sheet.heat_map(figure)
        else:
            assert isinstance(figure, Plot)
            sheet.plot(figure)
        return sheet.finished()


@contextmanager
def _styled() -> Iterator[None]:
    with _DRAWING, matplotlib.style.context(["default", _STYLE]):
        yield


class _Sheet:
    def __init__(self, figure: Figure) -> None:
        self._figure, self._canvas = figure, matplotlib.figure.Figure()
        self._text = Lettering()
        self._height = 0.6
        self._cuts: list[str] = []
        self._legend: dict[str, Artist] = {}

    def heat_map(self, figure: HeatMap) -> None:
        rows = self._first(
            figure.rows, figure.most if len(figure.columns) < 10 else _MOST_CELLS, "rows"
        )
        columns = self._first(figure.columns, _MOST_CELLS, "columns")
        if rows and columns:
            self._height = heat.heat_map(
                self._canvas.add_subplot(), figure, rows, columns, self._text
            )

    def plot(self, figure: Plot) -> None:
        given = [one for one in figure.series if any(y is not None for y in one.y)]
        labels = self._first(_distinct(one.label for one in given), figure.most, "series")
        given = [one for one in given if one.label in labels]
        titles = self._first(_distinct(one.panel for one in given), _MOST_PANELS, "panels")
        titled = {title: [one for one in given if one.panel == title] for title in titles}
        if not titled:
            return
        categories = self._categories(figure, given)
        sideways = isinstance(figure, Bars)
        across = len(titled) if len(titled) < 4 else 2 if len(titled) == 4 else 3
        down = -(-len(titled) // across)
        grid = self._canvas.subplots(
            down,
            across,
            squeeze=False,
            sharex=figure.same_scale or isinstance(figure, Lines),
            sharey=figure.same_scale or sideways,
        )
        for axes, (title, series) in zip(grid.flat, titled.items(), strict=False):
            looks = [panels.LOOKS[labels.index(one.label)] for one in series]
            panel = panels.Panel(axes, series, looks, categories, self._text, 1 / across)
            drawn = panels.plot(figure, panel)
            self._legend |= {one.label: mark for one, mark in zip(series, drawn, strict=True)}
            axes.set_title(self._text(title, 76 // across, 2), loc="left")
        self._legend = {label: self._legend[label] for label in labels if label in self._legend}
        self._label_axes(grid, len(titled), sideways)
        if sideways:
            group = max(map(len, titled.values()))
            self._height = down * (0.35 + len(categories) * (0.15 + 0.09 * group)) + 0.35
        else:
            self._height = 3.3 if len(titled) < 3 else 0.4 + down * (0.5 + 3.6 / across)

    def finished(self) -> matplotlib.figure.Figure:
        """Give the title, the legend and the note their bands, and the axes what is left."""
        figure, canvas = self._figure, self._canvas
        title = self._text(figure.title, 74, 3)
        note = self._text(" ".join([*self._cuts, figure.note]).strip(), 116, 8)
        legend = {} if [*self._legend] == [""] else self._legend
        names = [self._text(label, 92, 2) for label in legend]
        across = max(1, 100 // (max(map(len, names), default=0) + 9))
        rows = -(-len(names) // across) + sum(name.count("\n") for name in names)
        heading = _MARGIN + 0.18 * len(title.splitlines())
        top, bottom = heading + 0.18 * rows, _MARGIN + 0.125 * len(note.splitlines())
        height, left = top + self._height + bottom, _MARGIN / _WIDTH
        canvas.set_size_inches(_WIDTH, height)
        canvas.text(left, 1 - _MARGIN / height, title, size=10, va="top")
        canvas.text(left, _MARGIN / height, note, size=7, color="0.3", va="bottom")
        if names:
            canvas.legend(
                legend.values(),
                names,
                loc="upper left",
                bbox_to_anchor=(left, 1 - (heading + 0.03) / height),
                ncols=-(-len(names) // -(-len(names) // across)),
                handlelength=3,
                borderpad=0,
                borderaxespad=0,
            )
        if not canvas.axes:
            canvas.text(0.5, 0.5, "There is nothing to draw.", ha="center")
        if self._text.families != [FAMILY]:
            for text in canvas.findobj(Text):
                text.set_fontfamily(self._text.families)
        self._text.tell()
        if canvas.axes:
            # Run once here: an engine that stays with the figure makes each saving draw twice.
            area = (0, bottom / height, 1, self._height / height)
            ConstrainedLayoutEngine(rect=area, w_pad=_MARGIN, h_pad=0.05).execute(canvas)
        for axes in canvas.axes:
            # The solver's last digits differ from run to run, and so would the files.
            axes.set_position(np.round(axes.get_position().bounds, 4).tolist())
        return canvas

    def _categories(self, figure: Plot, series: Sequence[Series]) -> Mapping[Any, int]:
        """The place of each x, unless x is a number on a scale."""
        if not isinstance(figure, Bars) and not isinstance(series[0].x[0], str):
            return {}
        found = _distinct(x for one in series for x in one.x)
        kept = self._first(found, _MOST_CATEGORIES, "categories")
        return {category: place for place, category in enumerate(kept)}

    def _label_axes(self, grid: Any, used: int, sideways: bool) -> None:
        labels = (self._figure.x_label, self._figure.y_label)
        below, beside = labels[::-1] if sideways else labels
        across = grid.shape[1]
        for place, axes in enumerate(grid.flat):
            if place >= used:
                axes.remove()
            elif place + across >= used:
                axes.tick_params(labelbottom=True)
                axes.set_xlabel(self._text(below, 90 // across, 2))
        for axes in grid[:, 0]:
            axes.set_ylabel(self._text(beside, 44 if used == 1 else 28, 2))

    def _first(self, given: Sequence[Any], most: int, what: str) -> Sequence[Any]:
        if len(given) > most:
            self._cuts.append(f"The first {most} of {len(given):,} {what}.")
        return given[:most]


def _distinct(values: Iterator[Any]) -> list[Any]:
    return list(dict.fromkeys(values))
