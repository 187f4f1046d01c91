"""What a model has derived from the memory, as arrays, tables and figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, BinaryIO, ClassVar, Self

import numpy as np

from exemplar_store.core.arrays import Array, Floats
from exemplar_store.core.errors import InputError, unknown
from exemplar_store.reports.figures import Bars, Figure, HeatMap, Lines, Series
from exemplar_store.reports.grid import Grid
from exemplar_store.reports.result import Result
from exemplar_store.reports.table import Table

if TYPE_CHECKING:
    from exemplar_store.reports.contrast import Contrast

MATRICES = {
    "M": "how often two cues occur together",
    "N": "how often a cue occurs with an outcome",
    "C": "the probability of the column's cue, given the row's",
    "O": "the probability of an outcome, given a cue",
}
_RANKS_DRAWN = 2_000


@dataclass(frozen=True)
class Weights(Result):
    revision: int
    model: str

    header: ClassVar[tuple[str, ...]]

    def rows(self) -> Iterator[Sequence[Any]]:
        return iter(self.table().rows)

    def beside(self, *others: "Weights") -> "Contrast":
        """These weights and those of other models, in one table and one figure."""
        from exemplar_store.reports.contrast import contrast

        return contrast([self, *others])

    def save(self, file: BinaryIO) -> None:
        """Write NumPy's `.npz`, with an array for each field. The values are named `weights`."""
        arrays = {"weights" if name == "values" else name: v for name, v in vars(self).items()}
        np.savez(file, **arrays)

    def to_dict(self) -> dict[str, Any]:
        records = list(self.table().records())
        return {"revision": self.revision, "model": self.model, "weights": records}

    def caption(self, remark: str = "") -> str:
        return super().caption(f"{remark} {fitted([self.model])}")


@dataclass(frozen=True)
class FeatureWeights(Weights):
    """IB1's weight of each feature: `weights["gender"]`."""

    features: list[str]
    values: Floats

    header = ("feature", "weight")

    def __getitem__(self, feature: str) -> float:
        return float(dict(zip(self.features, self.values, strict=True))[feature])

    def tables(self) -> list[Table]:
        rows = list(zip(self.features, self.values.tolist(), strict=True))
        formats = {"weight": ".6f"}
        return [Table("weights", "Feature weights", self.header, rows, formats=formats, bars=True)]

    def figures(self) -> list[Figure]:
        order = np.argsort(-self.values, kind="stable")
        series = [Series("", [self.features[at] for at in order], self.values[order].tolist())]
        return [Bars("weights", "Feature weights", series, y_label="weight", note=self.caption())]


@dataclass(frozen=True)
class CueWeights(Weights):
    """The weight from each cue to each outcome: `weights["Agent=Group", "pohtia"]`."""

    cues: list[str] = field(repr=False)
    outcomes: list[str] = field(repr=False)
    values: Floats
    """One row for each cue."""

    header = ("cue", "outcome", "weight")

    def __getitem__(self, pair: tuple[str, str]) -> float:
        for kind, name, known in (("cue", pair[0], self.cues), ("outcome", pair[1], self.outcomes)):
            if name not in known:
                raise KeyError(unknown(kind, name, known))
        return float(self.values[self.cues.index(pair[0]), self.outcomes.index(pair[1])])

    def of(self, feature: str) -> Self:
        """Only the cues that hold a value of this feature, alone or in an interaction."""
        marks = f":{feature.casefold()}="
        kept = [place for place, cue in enumerate(self.cues) if marks in f":{cue.casefold()}"]
        if not kept:
            known = dict.fromkeys(cue.partition("=")[0] for cue in self.cues if "=" in cue)
            raise InputError(unknown("feature of this model", feature, known))
        return replace(self, cues=[self.cues[place] for place in kept], values=self.values[kept])

    def tables(self) -> list[Table]:
        return [Table("weights", "Weights from cues to outcomes", self.header, self._grid)]

    def figures(self) -> list[Figure]:
        values, note = self.values, "Cues are in the order of their largest weight."
        order = np.argsort(np.minimum(-values.max(axis=1), values.min(axis=1)), kind="stable")
        strongest = HeatMap(
            "weights",
            "Weights from cues to outcomes",
            [self.cues[place] for place in order],
            self.outcomes,
            values[order[: HeatMap.most]].tolist(),
            x_label="outcome",
            value_label="weight",
            note=self.caption(note),
        )
        ranks = _evenly(len(self.cues), _RANKS_DRAWN)
        series = [
            Series(outcome, (ranks + 1).tolist(), np.sort(values[:, place])[ranks].tolist())
            for place, outcome in enumerate(self.outcomes[: Lines.most])
        ]
        note = f"The first {Lines.most} of {len(self.outcomes):,} outcomes."
        ranked = Lines(
            "ranked_weights",
            f"The weights of all {len(self.cues):,} cues, sorted for each outcome",
            series,
            x_label="rank of the cue",
            y_label="weight",
            note=self.caption(note * (len(series) < len(self.outcomes))),
        )
        return [strongest, ranked]

    @property
    def _grid(self) -> Grid:
        return Grid(self.cues, [(outcome,) for outcome in self.outcomes], self.values)


@dataclass(frozen=True)
class CueMatrix(CueWeights):
    """One side of the Danks equations, M·W = N or C·W = O. In M and C, `outcomes` are cues."""

    matrix: str

    def tables(self) -> list[Table]:
        column = "other" if self.matrix in "MC" else "outcome"
        header = ("cue", column, "frequency" if self.matrix in "MN" else "probability")
        return [Table("matrix", self._title, header, self._grid)]

    def figures(self) -> list[Figure]:
        values, spec = self.values[: HeatMap.most].tolist(), "," if self.matrix in "MN" else ".2f"
        shown = (self._title, self.cues, self.outcomes, values)
        return [HeatMap("matrix", *shown, format=spec, note=self.caption())]

    @property
    def _title(self) -> str:
        return f"{self.matrix}: {MATRICES[self.matrix]}"


@dataclass(frozen=True)
class Trajectories(Weights):
    """Some of Rescorla-Wagner's weights after every event: `trajectories["s", "plural"]`."""

    cues: list[str]
    outcomes: list[str]
    """The outcome that goes with each of those cues."""
    values: Floats
    """One row for each event, and one column for each pair of cue and outcome."""

    header = ("step", "cue", "outcome", "weight")

    def __getitem__(self, pair: tuple[str, str]) -> Floats:
        return self.values[:, self._pairs.index(pair)]

    def tables(self) -> list[Table]:
        count, title = len(self.values), "Weights from event to event"
        steps, formats = _evenly(count, 20), {"weight": ".6f"}
        every = Grid(range(1, count + 1), self._pairs, self.values)
        some = Grid((steps + 1).tolist(), self._pairs, self.values[steps])
        note = f"These are some of {count:,} steps." * (len(steps) < count)
        return [
            Table("weights", title, self.header, every, formats=formats, detail=True),
            Table("some_steps", title, self.header, some, note, formats=formats),
        ]

    def figures(self) -> list[Figure]:
        steps = range(1, len(self.values) + 1)
        series = [
            Series(" → ".join(pair), steps, weights.tolist())
            for pair, weights in zip(self._pairs, self.values.T, strict=True)
        ]
        labels: dict[str, Any] = {"x_label": "event", "y_label": "weight", "note": self.caption()}
        return [Lines("trajectories", "Weights from event to event", series, **labels)]

    @property
    def _pairs(self) -> list[tuple[str, str]]:
        return list(zip(self.cues, self.outcomes, strict=True))


def fitted(models: Sequence[str]) -> str:
    """What stands for a protocol under a figure of weights. The features would fill the page."""
    options = (model.rpartition(",features=")[0].replace(",", ", ") for model in models)
    return f"Fitted to the whole memory: {'; '.join(options)}."


def _evenly(count: int, most: int) -> Array:
    """Places from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)
