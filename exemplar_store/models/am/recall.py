"""Exemplars one by one: how much each weighs, and which of them come to mind for an item."""

from dataclasses import replace
from decimal import Decimal
from hashlib import blake2b

import numpy as np

from exemplar_store.core.arrays import Array, Bools, Floats, Ints, group_rows, offsets_of, sum_by
from exemplar_store.core.errors import ModelError
from exemplar_store.core.exemplars import Exemplars
from exemplar_store.models.am.numbers import holding, totals
from exemplar_store.models.am.subcontexts import Rows
from exemplar_store.models.classifier import Describe, Json
from exemplar_store.models.spec import Spec

# Within these, a probability still follows from scores in floating point.
_LIGHTEST, _HEAVIEST = 1e-30, 1e30


class Recall:
    """Its rows are the exemplars, with those joined that agree in pattern, label and weight."""

    def __init__(self, spec: Spec, exemplars: Exemplars) -> None:
        self.chance = float(spec["remember"])
        self._entries, self._stored = exemplars.entries, exemplars.frequency
        total = int(self._stored.sum())
        self._most = int(spec.options.get("max_exemplars", total))
        self._cut_short = self._most < total
        self._frequency = self._first(self._stored)
        weights = np.ones(len(exemplars)) if exemplars.weights is None else exemplars.weights
        weights, weight_of = np.unique(weights, return_inverse=True)
        self.places, scaled = _scaled(weights)
        """Amounts are in units of this decimal place."""
        self.scaled = dict(zip(weights.tolist(), scaled, strict=True))

        # In an order that follows from their texts alone, so that the same seed draws the same.
        labels = exemplars.labels
        alike = [_fingerprints(exemplars)[exemplars.rows], _hashes(labels.texts)[labels.codes]]
        first, self._row_of = group_rows([*alike, exemplars.rows, weight_of], len(exemplars))
        self._tokens = sum_by(self._row_of, self._frequency)
        kind = holding(max(scaled) * int(self._tokens.sum()))
        self._weights: Array = np.array(scaled, kind)[weight_of[first]]
        self._patterns = exemplars.patterns.ids[exemplars.rows[first]]
        self._labels, self._stated = labels.take(first), weights[weight_of[first]]
        values = exemplars.patterns.values.take(exemplars.rows[first])
        codes = exemplars.vocabulary.matrix(values, exemplars.layout, spec.features)
        self.rows = Rows(codes.T.copy(), values.lasts, self._tokens * self._weights)

    def amounts_of(self, entries: Ints) -> Array:
        """How much each entry weighs in all. -1 names none."""
        amounts = self._frequency * self._weights[self._row_of]
        found: Array = totals(self._entries, amounts, len(amounts) + 1)[entries]
        return found

    def differs_without(self, entries: Ints) -> Bools:
        """Whether an item that lacks this entry recalls other than just `rows` less the entry."""
        if self.chance < 1:
            return np.ones(len(entries), np.bool_)
        return np.isin(entries, self._entries[self._frequency > 0]) & self._cut_short

    def tokens(self, seed: int, without: int) -> Ints:
        """How many tokens of each row an item remembers, with one entry held out."""
        tokens, own = self._tokens.copy(), np.flatnonzero(self._entries == without)
        if self._cut_short and len(own):
            # Later tokens move up into the places of those held out.
            left = np.where(self._entries == without, 0, self._stored)
            tokens = sum_by(self._row_of, self._first(left))
        else:
            np.subtract.at(tokens, self._row_of[own], self._frequency[own])
        if self.chance < 1:
            # `RandomState`, unlike `Generator`, draws the same in every NumPy.
            random = np.random.RandomState(np.random.PCG64(seed % 2**64))
            single, several = np.flatnonzero(tokens == 1), np.flatnonzero(tokens > 1)
            tokens[single] = random.random_sample(len(single)) < self.chance
            tokens[several] = random.binomial(tokens[several], self.chance)
        return tokens

    def _first(self, frequency: Ints) -> Ints:
        """How many tokens of each exemplar are among the first `max_exemplars`."""
        kept: Ints = np.clip(self._most - offsets_of(frequency)[:-1], 0, frequency)
        return kept

    def rows_of(self, tokens: Ints) -> Rows:
        return replace(self.rows, amounts=tokens * self._weights)

    def patterns_of(self, rows: Ints) -> Ints:
        return np.unique(self._patterns[rows])

    def describer(self, describe: Describe, rows: Ints, tokens: Ints) -> Describe:
        """Describe only these rows, and only the tokens of them that were remembered."""
        labels = (label or None for label in self._labels.take(rows).tolist())
        keys = zip(self._patterns[rows].tolist(), labels, self._stated[rows].tolist(), strict=True)
        kept = dict(zip(keys, tokens[rows].tolist(), strict=True))

        def remembered(pattern: int, exemplars: list[Json]) -> list[Json]:
            counts = (kept.get((pattern, e["label"], e.get("weight", 1.0))) for e in exemplars)
            return [e | {"frequency": n} for e, n in zip(exemplars, counts, strict=True) if n]

        return lambda patterns: list(map(remembered, patterns.ids.tolist(), describe(patterns)))


def _scaled(weights: Floats) -> tuple[int, list[int]]:
    """The decimal places that the weights need, and each as a whole number of those."""
    for weight in weights[(weights > _HEAVIEST) | (weights > 0) & (weights < _LIGHTEST)]:
        raise ModelError(
            f"AML takes exemplar weights of 0, or from {_LIGHTEST:g} to {_HEAVIEST:g}, and one is "
            f"{weight:g}. Rescale them, or round it."
        )
    decimals = [Decimal(repr(weight)).normalize() for weight in weights.tolist()]
    places = max(0, *(-int(decimal.as_tuple().exponent) for decimal in decimals))
    return places, [int(decimal.scaleb(places)) for decimal in decimals]


def _hashes(texts: list[str]) -> Ints:
    hashed = b"".join(blake2b(text.encode(), digest_size=4).digest() for text in texts)
    return np.frombuffer(hashed, "<u4").astype(np.int64)


def _fingerprints(exemplars: Exemplars) -> Ints:
    """A number for each pattern that does not depend on how its values are numbered."""
    vocabulary, values = exemplars.vocabulary, exemplars.patterns.values
    places = exemplars.layout.places
    named = zip(vocabulary.columns.tolist(), vocabulary.texts, strict=True)
    hashes = _hashes([f"{places.get(column)} {text}" for column, text in named])
    return np.diff(offsets_of(hashes[values.values])[values.offsets])
