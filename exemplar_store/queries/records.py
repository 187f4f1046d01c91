"""The fields of predictions, filled in for a block of items at a time."""

from collections.abc import Iterator

import numpy as np

from exemplar_store.core.arrays import Bools, Ints, Ragged
from exemplar_store.core.vocabulary import Items, Vocabulary
from exemplar_store.models.classifier import Decisions, Json, Verdicts
from exemplar_store.models.spec import Spec


def add_verdicts(
    records: list[Json], verdicts: Verdicts, spec: Spec, vocabulary: Vocabulary, top: int | None
) -> None:
    outcomes, values, details = verdicts.scores
    shares = verdicts.probabilities
    if top and outcomes.lengths.max() > top:
        shown = _highest(verdicts, top)
        for record, count in zip(records, outcomes.keep(~shown).lengths.tolist(), strict=True):
            record |= {"omitted": count} if count else {}
        outcomes, values, shares = outcomes.keep(shown), values[shown], shares[shown]
    names, bounds = vocabulary.names(outcomes.values), outcomes.offsets.tolist()
    probabilities, scores = shares.tolist(), values.tolist()
    pointers = spec.definition.scores == "pointers"
    if pointers:
        scores = list(map(str, scores))
    winners = vocabulary.names(verdicts.winners)
    for record, winner, start, end in zip(records, winners, bounds, bounds[1:], strict=False):
        record["predicted"] = winner
        if end - start == 1:
            record["probabilities"] = {winner: probabilities[start]}
            record["scores"] = {winner: scores[start]}
        else:
            own = names[start:end]
            record["probabilities"] = dict(zip(own, probabilities[start:end], strict=True))
            record["scores"] = dict(zip(own, scores[start:end], strict=True))
    for name, figures in details.items():
        for record, figure in zip(records, figures.tolist(), strict=True):
            record[name] = figure
    if verdicts.tied.any():
        best = verdicts.scores.outcomes.keep(verdicts.best)
        for item in _flagged(verdicts.tied):
            start, end = best.offsets[item : item + 2]
            records[item]["tied"] = vocabulary.names(best.values[start:end])
    for item in _flagged(verdicts.fallback):
        records[item]["fallback"] = True
        if pointers:
            records[item]["scores"] = {n: s for n, s in records[item]["scores"].items() if s != "0"}


def add_gaps(
    records: list[Json],
    items: Items,
    chosen: Ints,
    decisions: Decisions,
    spec: Spec,
    vocabulary: Vocabulary,
) -> None:
    """Name the features that an item lacks, and the values that the memory does."""
    items, features = items.take(chosen), {feature.id: feature for feature in spec.features}
    rows = items.dense(vocabulary)
    owners, homes = rows.owners, items.columns(vocabulary)[rows.values]
    blank = np.isin(rows.values, vocabulary.missing(spec.features))
    for feature in features.values():
        if feature.separator or blank.any():
            present = np.bincount(owners[(homes == feature.id) & ~blank], minlength=rows.size)
            for item in _flagged(present == 0):
                records[item].setdefault("missing", []).append(feature.name)
    for place in _flagged((decisions.remaining(chosen, items.values) == 0) & ~blank):
        # A number needs no twin in the memory to be compared.
        if (column := features.get(int(homes[place]))) and not column.numeric:
            unseen = records[owners[place]].setdefault("unseen", {})
            earlier = [unseen[column.name]] if column.name in unseen else []
            text = items.text(int(rows.values[place]), vocabulary)
            unseen[column.name] = (column.separator or "").join([*earlier, text])


def _highest(verdicts: Verdicts, top: int) -> Bools:
    """Mark each item's winner and its next highest scores. Equal ones go by class order.

    A fallback goes by its probabilities, since its scores say nothing.
    """
    outcomes, values, _ = verdicts.scores
    standing = np.where(
        verdicts.fallback[outcomes.owners], verdicts.probabilities, values.astype(np.float64)
    )
    standing[outcomes.values == verdicts.winners[outcomes.owners]] = np.inf
    matrix = Ragged(outcomes.offsets, standing).padded(-np.inf)
    least = np.partition(matrix, -top, axis=1)[:, -top, None]
    above, level = matrix > least, matrix == least
    shown = above | (level & (level.cumsum(axis=1) <= top - above.sum(axis=1, keepdims=True)))
    kept: Bools = shown[np.arange(matrix.shape[1]) < outcomes.lengths[:, None]]
    return kept


def _flagged(flags: Bools) -> Iterator[int]:
    return iter(np.flatnonzero(flags).tolist())
