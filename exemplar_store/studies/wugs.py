"""Wug tests: a model's probabilities for some candidates, against people's ratings of them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from exemplar_store.access import Access
from exemplar_store.core.arrays import Array, Floats, Ints, group_rows
from exemplar_store.core.batch import Batch
from exemplar_store.core.layout import Layout
from exemplar_store.evaluation.association import Correlation, spearman_p
from exemplar_store.intake import arguments
from exemplar_store.intake.conforming import Conformer
from exemplar_store.intake.sources import Source
from exemplar_store.lexicon import inflect
from exemplar_store.models.spec import Spec, parse_spec
from exemplar_store.queries.classifying import check_items
from exemplar_store.queries.predictions import Answer, Predictions
from exemplar_store.queries.sourcing import fitted
from exemplar_store.store.views import View
from exemplar_store.studies.naming import Models, named
from exemplar_store.studies.protocol import check_keywords, named_source
from exemplar_store.studies.ratings import Ratings, answer_column, item_names, read_ratings
from exemplar_store.studies.wug_results import Candidate, Fit, WugTest

# Rounding noise must neither break a tie of ranks nor make a constant series vary.
_DIGITS = 12


def wug(
    access: Access,
    rows: Any,
    models: Models,
    *,
    rating: str = "rating",
    candidate: str | None = None,
    item: str | None = None,
    by: str | None = None,
    as_of: int | None = None,
    **options: Any,
) -> WugTest:
    check_keywords(wug, options, splits=False)
    source, texts = Source.of(rows, **options), named(models)
    with access.reading(arguments.whole_or_none("as_of", as_of)) as view:
        layout = view.head.layout
        specs = [parse_spec(text, layout) for text in texts.values()]
        ratings = read_ratings(source, layout, rating, candidate, item, by)
        for spec in specs:
            check_items(ratings.rows, spec, source)
        figures = np.array([_figures(access, view, spec, ratings) for spec in specs])
    probabilities, possible, fallback = figures[..., 0], figures[..., 1] > 0, figures[..., 2] > 0

    groups = ratings.groups
    first, _, means = _means(ratings.candidates, ratings.values)
    pooled = probabilities[:, ratings.candidates[first]]
    samples: list[tuple[str | None, Floats, Floats]] = [(None, pooled, means)]
    keys = [ratings.candidates, *([] if groups is None else [groups.codes])]
    first, counts, means = _means(group_rows(keys, len(ratings.rows))[1], ratings.values)
    own = ratings.candidates[first]
    if groups is not None:
        codes = groups.codes[first]
        members = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
        for group, chosen in zip(groups.texts, members, strict=True):
            samples.append((group, probabilities[:, own[chosen]], means[chosen]))

    columns = (
        item_names(ratings, first, layout),
        ratings.rows.columns[answer_column(layout)].take(first).tolist(),
        [None] * len(first) if groups is None else groups.take(first).tolist(),
        counts.tolist(),
        means.tolist(),
        *(each[:, own].T.tolist() for each in (probabilities, possible, fallback)),
    )
    return WugTest(
        revision=view.head.revision.revision,
        models=list(map(str, specs)),
        names=list(texts),
        protocol=f"mean {rating} of each candidate in {named_source(source)}; nothing held out",
        correlations=[
            _fit(name, group, shares[place], rated)
            for place, name in enumerate(texts)
            for group, shares, rated in samples
        ],
        extreme=np.isin(pooled, (0, 1)).mean(axis=1).tolist(),
        candidates=list(map(Candidate._make, zip(*columns, strict=True))),
    )


def _fit(model: str, group: str | None, probabilities: Floats, ratings: Floats) -> Fit:
    found = Correlation.of(probabilities, ratings)
    n, pearson, spearman = found
    return Fit(
        model, group, n, pearson, found.p(pearson), spearman, spearman_p(probabilities, ratings)
    )


def _means(keys: Ints, values: Floats) -> tuple[Ints, Ints, Floats]:
    """The first row, the number of rows and the mean of each key, in the order of the file."""
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    order, means = np.argsort(first), np.bincount(keys, values) / counts
    return first[order], counts[order], np.array([float(f"{m:.{_DIGITS}g}") for m in means[order]])


def _figures(access: Access, view: View, spec: Spec, ratings: Ratings) -> Array:
    """For each candidate: its probability, whether it is possible, and whether by a fallback."""
    layout, rows = view.head.layout, ratings.rows
    asked = rows.take(np.unique(ratings.items, return_index=True)[1])
    classifier, evidence = fitted(access, view, spec, len(asked))
    items, each = evidence.vocabulary.items(asked, layout), np.arange(len(asked))
    answer = Answer(items, classifier.decide(evidence, items), each, each)
    predictions = Predictions(0, spec, layout, evidence.vocabulary, asked, [answer], "all")
    first = np.unique(ratings.candidates, return_index=True)[1]
    bounds = np.searchsorted(ratings.items[first], np.arange(len(asked) + 1)).tolist()
    texts, found = rows.columns[answer_column(layout)].take(first).tolist(), []
    for item, (record, reach) in enumerate(
        zip(predictions.records(), _within_reach(predictions, asked, layout), strict=True)
    ):
        shares = record["forms" if layout.inflect else "probabilities"]
        fallback = "fallback" in record or "form_fallback" in record
        for text in texts[bounds[item] : bounds[item + 1]]:
            members = {text} if layout.inflect else set(layout.outcome.members(text))
            possible = members <= reach
            share = sum(shares.get(name, 0.0) for name in members) if possible else 0.0
            found.append((round(share, _DIGITS), possible, fallback))
    return np.array(found, np.float64)


def _within_reach(predictions: Predictions, items: Batch, layout: Layout) -> Iterator[set[str]]:
    """For each item, the candidates that some outcome gives."""
    outcomes = set(predictions.outcomes)
    if not layout.inflect:
        yield from [outcomes] * len(items)
        return
    segmentation = Conformer(layout).segmentation(layout.inflect[0])
    for base in items.columns[layout.inflect[0]].tolist():
        yield set(filter(None, (inflect(base, change, segmentation) for change in outcomes)))
