"""What a model has derived from the memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, BinaryIO, cast

import numpy as np

from exemplar_store.core.arrays import Floats
from exemplar_store.core.batch import clean
from exemplar_store.core.errors import InputError, ModelError, unknown
from exemplar_store.models.classifier import Classifier
from exemplar_store.models.discrimination.network import Network
from exemplar_store.models.spec import parse_spec
from exemplar_store.queries.classifying import Classifying
from exemplar_store.queries.sourcing import fitted
from exemplar_store.store.heads import Head

if TYPE_CHECKING:
    from exemplar_store.models.discrimination.rw import RescorlaWagner

Pair = tuple[str, str] | str
"""A cue and an outcome, or both as `CUE,OUTCOME`."""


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

    def rows(self) -> Iterator[tuple[str, str, float]]:
        for cue, weights in zip(self.cues, self.values, strict=True):
            for outcome, weight in zip(self.outcomes, weights.tolist(), strict=True):
                yield cue, outcome, weight


@dataclass(frozen=True)
class Trajectories(_Weights):
    """Some of Rescorla-Wagner's weights after every event: `trajectories["s", "plural"]`."""

    cues: list[str]
    outcomes: list[str]
    """The outcome that goes with each of those cues."""
    values: Floats
    """One row for each event, and one column for each pair of cue and outcome."""

    header = ("step", "cue", "outcome", "weight")

    def __getitem__(self, pair: tuple[str, str]) -> Floats:
        return self.values[:, list(zip(self.cues, self.outcomes, strict=True)).index(pair)]

    def rows(self) -> Iterator[tuple[int, str, str, float]]:
        for step, weights in enumerate(self.values, 1):
            for row in zip(self.cues, self.outcomes, weights.tolist(), strict=True):
                yield step, *row


def weights(query: Classifying, save: bool = False) -> FeatureWeights | CueWeights:
    if save and query.as_of is not None:
        raise InputError("Only the latest revision's weights can be saved. Leave out --as-of.")
    model, head = _fitted(query, "--save" if save else None)
    origin = (head.revision.revision, str(model.spec))
    if isinstance(model, Network):
        if save:
            from exemplar_store.queries import saving

            saving.save(query.access, head, cast("RescorlaWagner", model))
        # The model is kept for later queries, and a copy could double the memory that it takes.
        values = model.weights.view()
        values.flags.writeable = False
        outcomes = model.vocabulary.names(model.outcomes)
        return CueWeights(*origin, list(model.cues.names), outcomes, values)
    from exemplar_store.models.mbl.ib1 import IB1

    if isinstance(model, IB1):
        named = model.named_weights()
        return FeatureWeights(*origin, list(named), np.array(list(named.values())))
    raise ModelError(f"{model.spec.name} has no weights. Use --model ib1, ndl or rw.")


def trajectories(query: Classifying, pairs: Iterable[Pair]) -> Trajectories:
    # Saved weights have forgotten their past.
    found, head = _fitted(replace(query, engine="snapshot"), "--trace")
    model = cast("RescorlaWagner", found)
    cues, outcomes = model.cues.names, model.vocabulary.names(model.outcomes)
    named = [_named(pair, cues, outcomes) for pair in pairs]
    if not named:
        raise InputError("Name a weight to trace, by its cue and its outcome.")
    values = model.trace([(cues.index(cue), outcomes.index(outcome)) for cue, outcome in named])
    cues, outcomes = map(list, zip(*named, strict=True))
    return Trajectories(head.revision.revision, str(model.spec), cues, outcomes, values)


def _fitted(query: Classifying, only_rw: str | None) -> tuple[Classifier, Head]:
    with query.access.reading(query.as_of) as view:
        spec = parse_spec(query.model, view.head.layout)
        if only_rw and spec.name != "rw":
            raise ModelError(
                f"{only_rw} is for learning event by event, and {spec.name} follows from the "
                "counts. Use --model rw."
            )
        return fitted(query.access, view, spec, 0, query.engine)[0], view.head


def _named(pair: Pair, cues: list[str], outcomes: list[str]) -> tuple[str, str]:
    """Read `CUE,OUTCOME`, where either may hold commas of its own."""
    if isinstance(pair, str):
        commas = [place for place, letter in enumerate(pair) if letter == ","]
        readings = [(clean(pair[:place]), clean(pair[place + 1 :])) for place in commas]
    else:
        readings = [(clean(pair[0]), clean(pair[1]))]
    if not readings:
        raise InputError(f"Cannot read {pair!r}. Write it as CUE,OUTCOME.")
    cue, outcome = max(readings, key=lambda names: (names[0] in cues, names[1] in outcomes))
    if cue not in cues:
        raise InputError(unknown("cue", cue, cues))
    if outcome not in outcomes:
        raise InputError(unknown("outcome", outcome, outcomes))
    return cue, outcome
