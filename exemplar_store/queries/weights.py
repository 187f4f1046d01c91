"""What a model has derived from the counts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np

from exemplar_store.core.arrays import Floats
from exemplar_store.core.errors import ModelError
from exemplar_store.models.discrimination.ndl import NDL
from exemplar_store.models.mbl.ib1 import IB1
from exemplar_store.models.spec import parse_spec
from exemplar_store.queries.classifying import Classifying
from exemplar_store.queries.sourcing import fitted


@dataclass(frozen=True)
class _Weights:
    revision: int
    model: str

    def save(self, file: BinaryIO) -> None:
        """Write NumPy's `.npz`, with an array for each field. The values are named `weights`."""
        arrays = {"weights" if name == "values" else name: v for name, v in vars(self).items()}
        np.savez(file, **arrays)


@dataclass(frozen=True)
class FeatureWeights(_Weights):
    """IB1's weight of each feature: `weights["gender"]`."""

    features: list[str]
    values: Floats

    header = ("feature", "weight")

    def __getitem__(self, feature: str) -> float:
        return dict(self.rows())[feature]

    def rows(self) -> Iterator[tuple[str, float]]:
        return zip(self.features, self.values.tolist(), strict=True)


@dataclass(frozen=True)
class CueWeights(_Weights):
    """NDL's weight from each cue to each outcome: `weights["Agent=Group", "pohtia"]`."""

    cues: list[str] = field(repr=False)
    outcomes: list[str] = field(repr=False)
    values: Floats
    """One row for each cue."""

    header = ("cue", "outcome", "weight")

    def __getitem__(self, pair: tuple[str, str]) -> float:
        return float(self.values[self.cues.index(pair[0]), self.outcomes.index(pair[1])])

    def rows(self) -> Iterator[tuple[str, str, float]]:
        for cue, weights in zip(self.cues, self.values, strict=True):
            for outcome, weight in zip(self.outcomes, weights.tolist(), strict=True):
                yield cue, outcome, weight


def weights(query: Classifying) -> FeatureWeights | CueWeights:
    with query.access.reading(query.as_of) as view:
        layout = view.head.layout
        spec = parse_spec(query.model, layout)
        model, _ = fitted(query.access, view, spec, items=0)
    origin = (view.head.revision.revision, str(spec))
    if isinstance(model, IB1):
        return FeatureWeights(*origin, [f.name for f in spec.features], model.weights.copy())
    if isinstance(model, NDL):
        cues = model.vocabulary.cue_names(model.cues, layout)
        return CueWeights(
            *origin, cues, model.vocabulary.names(model.outcomes), model.weights.copy()
        )
    raise ModelError(f"{spec.name} has no weights. Use --model ib1 or --model ndl.")
