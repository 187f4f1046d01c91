"""What a figure shows. Making one costs nothing; matplotlib is needed only to draw it.

Give all the data, the most important first. A figure with more series, panels or categories than
can be read draws the first few, and says so.
"""

import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from exemplar_store.core.errors import InputError, MissingExtraError
from exemplar_store.core.files import writing

if TYPE_CHECKING:
    import matplotlib.figure

FIGURE_FORMATS = ("png", "svg", "pdf")

Numbers = Sequence[float | None]


class Series(NamedTuple):
    """One line, one colour of bars, one density or one cloud. None leaves a gap."""

    label: str
    """Series of one label look the same in every panel."""
    x: Sequence[Any]
    y: Numbers
    low: Numbers | None = None
    high: Numbers | None = None
    """With `low`, an interval round each y."""
    panel: str = ""
    """The title of the panel that it is drawn in."""
    names: Sequence[str] | None = None
    """In a scatter, what each point is. Those furthest from the trend are labelled."""


@dataclass(frozen=True)
class Figure:
    name: str
    """Names its files: lower case and underscores."""
    title: str
    _: KW_ONLY
    note: str = ""
    """Stands under the figure. `Result.caption()` gives one that names the protocol."""
    x_label: str = ""
    y_label: str = ""

    def draw(self) -> "matplotlib.figure.Figure":
        """A new matplotlib figure, to be changed at will."""
        check_drawable()
        from exemplar_store.reports import drawing

        return drawing.draw(self)

    def render(self, kind: str) -> bytes:
        """The content of a `png`, `svg` or `pdf` file, which is the same on every run."""
        check_drawable([kind])
        from exemplar_store.reports import drawing

        return drawing.render(self, kind)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write PNG, SVG or PDF, as the name says."""
        with writing(path) as file:
            file.write(self.render(Path(path).suffix[1:].lower()))

    def _repr_svg_(self) -> str:
        return self.render("svg").decode()


@dataclass(frozen=True)
class Plot(Figure):
    """Series in one or more panels."""

    series: Sequence[Series] = field(repr=False)
    _: KW_ONLY
    percent: bool = False
    """The y values are shares, to be shown as percentages."""
    same_scale: bool = True
    """Whether the panels share the scale of their values."""

    most: ClassVar[int] = 8
    """How many labels are drawn."""


@dataclass(frozen=True, kw_only=True)
class Lines(Plot):
    """y against x, which is a number or a category, with a band for the interval."""

    log_x: bool = False


@dataclass(frozen=True, kw_only=True)
class Bars(Plot):
    """Grouped bars: x holds the categories. They lie on their side, so long names fit."""

    dots: bool = False
    """Points with whiskers, on a scale that need not start at 0. It suits accuracies."""


@dataclass(frozen=True, kw_only=True)
class Densities(Plot):
    """The smoothed distribution of probabilities: x holds values, and y how often each occurs."""

    y_label: str = "density"


@dataclass(frozen=True, kw_only=True)
class Scatter(Plot):
    trend: bool = True
    """Whether to draw each panel's least-squares line."""


@dataclass(frozen=True)
class HeatMap(Figure):
    """A matrix with its numbers written in. `y_label` names the rows and `x_label` the columns."""

    rows: Sequence[str] = field(repr=False)
    columns: Sequence[str] = field(repr=False)
    values: Sequence[Numbers] = field(repr=False)
    _: KW_ONLY
    value_label: str = ""
    format: str = ".2f"
    by_row: bool = False
    """Shade each cell by its share of the row, as suits a confusion matrix of counts."""

    most: ClassVar[int] = 30
    """How many rows are drawn at most, and so how many `values` must hold."""


def check_drawable(kinds: Sequence[str] = ()) -> None:
    for kind in kinds:
        if kind not in FIGURE_FORMATS:
            raise InputError(f"A figure is written as png, svg or pdf, not as {kind!r}.")
    if not find_spec("matplotlib"):
        raise MissingExtraError("Drawing a figure", "figures")
