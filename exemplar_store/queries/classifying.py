"""Choosing a source of evidence, and asking a model about items."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from exemplar_store.access import Access
from exemplar_store.core.batch import Batch
from exemplar_store.core.errors import InputError
from exemplar_store.core.layout import Layout
from exemplar_store.core.progress import notices
from exemplar_store.intake.sources import Feed, Source
from exemplar_store.models.scores import HeldOut
from exemplar_store.models.spec import Spec, parse_spec
from exemplar_store.queries.predictions import Answer, Predictions
from exemplar_store.queries.sourcing import fitted, stored_describer


@dataclass(frozen=True)
class Classifying:
    access: Access
    model: str
    explain: bool = False
    engine: str = "auto"
    as_of: int | None = None
    top: int | str | None = None

    def all(self, source: Source) -> Predictions:
        """Answer every item from one revision."""
        with source.open(self._layout()) as feed:
            return self._answer(feed, Batch.stack(list(feed.batches)))

    def each(self, source: Source) -> Iterator[Predictions]:
        """Answer the items as they arrive, from the newest revision."""
        with source.open(self._layout()) as feed:
            for batch in feed.batches:
                yield self._answer(feed, batch)

    def _layout(self) -> Layout:
        with self.access.reading(self.as_of) as view:
            parse_spec(self.model, view.head.layout)
            return view.head.layout

    def _answer(self, feed: Feed, batch: Batch) -> Predictions:
        with self.access.reading(self.as_of) as view:
            layout, revision = view.head.layout, view.head.revision.revision
            spec = parse_spec(self.model, layout)
            rows = feed.items(batch, layout, needs_outcome=False)
            classifier, evidence = fitted(self.access, view, spec, len(rows), self.engine)
            items, each = evidence.vocabulary.items(rows, layout), np.arange(len(rows))
            if not len(rows):
                return Predictions(revision, spec, layout, evidence.vocabulary, rows, [], self.top)
            answer = Answer(items, classifier.decide(evidence, items), each, each)
            if self.explain:
                # Exemplars are fetched now, while the transaction still sees this revision.
                describe, nothing = stored_describer(view, evidence), HeldOut.nothing(1)
                reasons = [
                    classifier.explain(evidence, items.take(item), nothing, describe)
                    for item in each[:, None]
                ]
                answer = answer._replace(explain=reasons.__getitem__)
        return Predictions(revision, spec, layout, evidence.vocabulary, rows, [answer], self.top)


def check_items(rows: Batch, spec: Spec, source: Source) -> None:
    """For results that do not say of each item what it lacks."""
    if not len(rows):
        raise InputError(f"{source.name or 'The input'} has no rows.")
    for feature in spec.features:
        if not any(rows.columns[feature.name].texts):
            notices.warning("The feature %r is missing in every item.", feature.name)
