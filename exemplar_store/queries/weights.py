"""What a model has derived from the memory."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from exemplar_store.core.batch import clean
from exemplar_store.core.errors import InputError, ModelError, unknown
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.core.vocabulary import Items
from exemplar_store.intake import arguments
from exemplar_store.models.classifier import Classifier
from exemplar_store.models.discrimination.network import Network
from exemplar_store.models.spec import parse_spec
from exemplar_store.queries.classifying import Classifying
from exemplar_store.queries.sourcing import fitted
from exemplar_store.reports.weights import (
    MATRICES,
    CueMatrix,
    CueWeights,
    FeatureWeights,
    Trajectories,
)
from exemplar_store.store.heads import Head

if TYPE_CHECKING:
    from exemplar_store.models.discrimination.rw import RescorlaWagner

__all__ = [
    "CueMatrix",
    "CueWeights",
    "FeatureWeights",
    "Pair",
    "Trajectories",
    "trajectories",
    "weights",
]

Pair = tuple[str, str] | str
"""A cue and an outcome, or both as `CUE,OUTCOME`."""


def weights(
    query: Classifying, save: bool = False, matrix: str | None = None
) -> FeatureWeights | CueWeights:
    if matrix is not None:
        if save:
            raise InputError("Choose one of --save and --matrix.")
        return _matrix(query, arguments.text("matrix", matrix).upper())
    if save and query.as_of is not None:
        raise InputError("Only the latest revision's weights can be saved. Leave out --as-of.")
    model, _, head = _fitted(query, "--save" if save else None)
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
    raise ModelError(
        f"{model.spec.name} has no weights. Use --model ib1, ndl, rw, logistic or mixed."
    )


def trajectories(query: Classifying, pairs: Iterable[Pair]) -> Trajectories:
    # Saved weights have forgotten their past.
    found, _, head = _fitted(replace(query, engine="snapshot"), "--trace")
    model = cast("RescorlaWagner", found)
    cues, outcomes = model.cues.names, model.vocabulary.names(model.outcomes)
    named = [_named(pair, cues, outcomes) for pair in pairs]
    if not named:
        raise InputError("Name a weight to trace, by its cue and its outcome.")
    values = model.trace([(cues.index(cue), outcomes.index(outcome)) for cue, outcome in named])
    cues, outcomes = map(list, zip(*named, strict=True))
    return Trajectories(head.revision.revision, str(model.spec), cues, outcomes, values)


def _matrix(query: Classifying, name: str) -> CueWeights:
    """M and N count the events. Dividing each row by its cue's frequency gives C and O."""
    from exemplar_store.models.discrimination.equations import from_events
    from exemplar_store.models.discrimination.room import require
    from exemplar_store.models.discrimination.sums import matrix_of

    if name not in (*MATRICES, "W"):
        raise InputError(unknown("matrix", name, [*MATRICES, "W"]))
    model, memory, head = _fitted(replace(query, engine="snapshot"), None)
    if model.spec.name != "ndl" or model.spec["duplicates"] == "keep":
        raise ModelError("--matrix shows the equations of ndl, with duplicates=once. Use that.")
    if name == "W":
        return cast(CueWeights, weights(query))
    assert isinstance(model, Network)
    assert isinstance(memory, Snapshot)
    cues, outcomes = list(model.cues.names), model.vocabulary.names(model.outcomes)
    columns = cues if name in "MC" else outcomes
    require(16 * len(cues) * len(columns), f"A matrix of {len(cues):,} by {len(columns):,}")
    events, shape = Items(memory.patterns.values), (len(cues), len(outcomes))
    both = from_events(
        model.cues.of(events), model.outcomes_of(events), memory.patterns.frequency, shape
    )
    cells = both.cue_cue if name in "MC" else both.cue_outcome
    counts = matrix_of(cells, (len(cues), len(columns)), sparse=False)
    values = counts.astype(np.int64) if name in "MN" else counts / model.cues.frequency[:, None]
    return CueMatrix(head.revision.revision, str(model.spec), cues, columns, values, name)


def _fitted(query: Classifying, only_rw: str | None) -> tuple[Classifier, Evidence, Head]:
    with query.access.reading(query.as_of) as view:
        spec = parse_spec(query.model, view.head.layout)
        if only_rw and spec.name != "rw":
            raise ModelError(
                f"{only_rw} is for learning event by event, which {spec.name} does not. "
                "Use --model rw."
            )
        return *fitted(query.access, view, spec, 0, query.engine), view.head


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
