"""The weights of several models, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np

from exemplar_store.core.errors import InputError
from exemplar_store.evaluation.association import Correlation
from exemplar_store.reports.figures import Bars, Figure, Scatter, Series
from exemplar_store.reports.result import Result
from exemplar_store.reports.table import Table
from exemplar_store.reports.weights import CueWeights, FeatureWeights, Weights, fitted

_MOST_WEIGHTS = 1_000_000


@dataclass(frozen=True)
class Contrast(Result):
    revision: int
    models: list[str]
    names: list[str]
    """Just enough of each spec to tell it from the others."""

    def caption(self, remark: str = "") -> str:
        return super().caption(f"{remark} {fitted(self.models)}")


@dataclass(frozen=True)
class FeatureContrast(Contrast):
    weights: list[dict[str, float]] = field(repr=False)
    """For each model, by feature."""

    def tables(self) -> list[Table]:
        rows = [
            (feature, name, weight)
            for name, weights in zip(self.names, self.weights, strict=True)
            for feature, weight in weights.items()
        ]
        columns, spread = ("feature", "model", "weight"), ("model", "weight")
        return [Table("weights", "Feature weights by method", columns, rows, spread=spread)]

    def figures(self) -> list[Figure]:
        series = []
        for name, weights in zip(self.names, self.weights, strict=True):
            features, total = sorted(weights, key=lambda f: -weights[f]), sum(weights.values()) or 1
            series.append(Series(name, features, [weights[f] / total for f in features]))
        note = self.caption("Each method has its own unit, so its weights are scaled to add to 1.")
        title, label = "Feature weights by method", "share of the total weight"
        return [Bars("weights", title, series, percent=True, y_label=label, note=note)]


@dataclass(frozen=True)
class CueContrast(Contrast):
    cues: list[str] = field(repr=False)
    """Those that have a weight in every model."""
    outcomes: list[str] = field(repr=False)
    weights: list[list[list[float]]] = field(repr=False)
    """By model, cue and outcome."""
    left_out: int
    """Cues that some model lacks, or holds at 0 as a regression does its reference levels."""

    def tables(self) -> list[Table]:
        rows = [
            (cue, outcome, name, weights[row][column])
            for row, cue in enumerate(self.cues)
            for column, outcome in enumerate(self.outcomes)
            for name, weights in zip(self.names, self.weights, strict=True)
        ]
        first, *others = np.array(self.weights)
        correlations = [
            (name, outcome, *Correlation.of(first[:, column], other[:, column]))
            for name, other in zip(self.names[1:], others, strict=True)
            for column, outcome in enumerate(self.outcomes)
        ]
        columns, title = ("cue", "outcome", "model", "weight"), "Weights by model"
        return [
            Table("weights", title, columns, rows, self._remark, spread=("model", "weight")),
            Table(
                "correlations",
                f"Correlation with the weights of {self.names[0]}",
                ("model", "outcome", "cues", "pearson", "spearman"),
                correlations,
            ),
        ]

    def figures(self) -> list[Figure]:
        first, *others = (np.array(weights).T.tolist() for weights in self.weights)
        return [
            Scatter(
                "weights" if len(others) == 1 else f"weights_{place}",
                f"The weights of {self.names[place]} against those of {self.names[0]}",
                [
                    Series("", x, y, panel=outcome, names=self.cues)
                    for outcome, x, y in zip(self.outcomes, first, other, strict=True)
                ],
                x_label=_measure(self.names[0]),
                y_label=_measure(self.names[place]),
                same_scale=False,
                note=self.caption(f"Each point is a cue. {self._remark}".strip()),
            )
            for place, other in enumerate(others, 1)
        ]

    @property
    def _remark(self) -> str:
        said = f"A cue that some model lacks or holds at 0 is left out ({self.left_out:,} in all)."
        return said * bool(self.left_out)


def contrast(found: Sequence[Weights]) -> Contrast:
    models = [each.model for each in found]
    if len(set(models)) < max(2, len(models)):
        raise InputError("Name two models or more, and each only once.")
    if len({each.revision for each in found}) > 1:
        raise InputError("These weights are of different revisions. Ask for them with as_of.")
    origin = (found[0].revision, models, _names(models))
    kinds = set(map(type, found))
    if kinds == {FeatureWeights}:
        return FeatureContrast(*origin, [dict(map(tuple, each.rows())) for each in found])
    if kinds == {CueWeights}:
        cues, outcomes, weights, left_out = _shared(cast(Sequence[CueWeights], found))
        return CueContrast(*origin, cues, outcomes, weights, left_out)
    raise InputError(
        "Only weights of one kind stand side by side. Name models that all weigh features, as "
        "ib1 does, or that all weigh cues, as ndl does."
    )


def _shared(found: Sequence[CueWeights]) -> tuple[list[str], list[str], list[Any], int]:
    rows = [
        {each.cues[row]: row for row in np.flatnonzero(each.values.any(axis=1)).tolist()}
        for each in found
    ]
    cues, outcomes = [cue for cue in rows[0] if all(cue in own for own in rows)], found[0].outcomes
    if not cues:
        raise InputError(
            "These models have no weighted cue in common. Give them the same features."
        )
    if (size := len(cues) * len(outcomes) * len(found)) > _MOST_WEIGHTS:
        raise InputError(
            f"At most {_MOST_WEIGHTS:,} weights stand side by side, and these are {size:,}. "
            "Choose some with --feature, or write each model's with --output."
        )
    weights = []
    for each, own in zip(found, rows, strict=True):
        columns = {outcome: column for column, outcome in enumerate(each.outcomes)}
        values = each.values[[own[cue] for cue in cues]]
        weights.append(values[:, [columns[outcome] for outcome in outcomes]].tolist())
    return cues, outcomes, weights, len({cue for each in found for cue in each.cues}) - len(cues)


def _names(models: Sequence[str]) -> list[str]:
    specs = [(name, rest.split(",")) for name, _, rest in (m.partition(":") for m in models)]
    names = []
    for name, options in specs:
        kin = [others for other, others in specs if other == name]
        own = [option for option in options if not all(option in others for others in kin)]
        names.append(f"{name}:{','.join(own)}" if own else name)
    return names


def _measure(name: str) -> str:
    return f"{'log-odds' if name.startswith(('logistic', 'mixed')) else 'weight'} in {name}"
