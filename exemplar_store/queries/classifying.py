"""Choosing a source of evidence, and asking a model about items."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from exemplar_store.access import Access
from exemplar_store.core.batch import Batch
from exemplar_store.core.layout import Layout
from exemplar_store.intake.sources import Feed, Source
from exemplar_store.models.scores import HeldOut
from exemplar_store.models.spec import parse_spec
from exemplar_store.queries.predictions import Answer, Predictions
from exemplar_store.queries.sourcing import fitted, stored_describer


@dataclass(frozen=True)
class Classifying:
    access: Access
    model: str
    explain: bool = False
    engine: str = "auto"
    as_of: int | None = None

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
            answers, explanations = [], []
            if len(rows):
                answers.append(Answer(items, classifier.decide(evidence, items), each, each))
            if self.explain:
                describe, nothing = stored_describer(view, evidence), HeldOut.nothing(1)
                for item in each[:, None]:
                    explanations.append(
                        classifier.explain(evidence, items.take(item), nothing, describe)
                    )
        return Predictions(revision, spec, layout, evidence.vocabulary, rows, answers, explanations)
