"""Choosing a source of evidence, and asking a model about items."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from exemplar_store.access import Access
from exemplar_store.core.batch import Batch
from exemplar_store.core.errors import InputError, ModelError, unknown
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.layout import Layout
from exemplar_store.core.patterns import Patterns
from exemplar_store.intake.sources import Feed, Source
from exemplar_store.models.classifier import Json
from exemplar_store.models.spec import Spec, parse_spec
from exemplar_store.queries.predictions import Answer, Predictions
from exemplar_store.store.views import View

ENGINES = ("auto", "sql", "snapshot")
# Loading a snapshot takes about as long as SQL takes over this many items.
_FEW_ITEMS = 3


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

    def evidence(self, view: View, spec: Spec, items: int) -> Evidence:
        access, cache = self.access, self.access.cache(view)
        if self.engine not in ENGINES:
            raise InputError(unknown("engine", self.engine, ENGINES))
        possible = view.head.is_latest and not spec.needs_snapshot
        if self.engine == "sql" and not possible:
            raise ModelError(
                "The count tables cannot answer --as-of, frequency=type or "
                "probabilities=acts2probs. Use --engine auto or snapshot."
            )
        # NDL reads nothing but the count tables, however many items there are.
        few = not cache.has_snapshot and access.sql_items + items <= _FEW_ITEMS
        if self.engine == "sql" or (
            self.engine == "auto" and possible and (few or spec.name == "ndl")
        ):
            access.sql_items += items * (spec.name != "ndl")
            return cache.sql(view)
        return access.snapshot(view, spec, items)

    def _layout(self) -> Layout:
        with self.access.reading(self.as_of) as view:
            parse_spec(self.model, view.head.layout)
            return view.head.layout

    def _answer(self, feed: Feed, batch: Batch) -> Predictions:
        with self.access.reading(self.as_of) as view:
            layout, revision = view.head.layout, view.head.revision.revision
            spec = parse_spec(self.model, layout)
            rows = feed.items(batch, layout, needs_outcome=False)
            evidence = self.evidence(view, spec, len(rows))
            classifier = self.access.classifier(view, spec, evidence)
            items, each = evidence.vocabulary.items(rows, layout), np.arange(len(rows))
            answers, explanations = [], []
            if len(rows):
                answers.append(Answer(items, classifier.decide(evidence, items.values), each, each))
            if self.explain:
                describe = partial(_describe, view, spec.by_type)
                for item in range(len(rows)):
                    values = items.values.take(np.array([item]))
                    explanations.append(classifier.explain(evidence, values, describe))
        return Predictions(revision, spec, layout, evidence.vocabulary, rows, answers, explanations)


def _describe(view: View, by_type: bool, patterns: Patterns) -> list[list[Json]]:
    """The entries of each pattern. Those without a label are listed as one."""
    ids = patterns.ids.tolist()
    outcomes = dict(zip(ids, view.vocabulary.names(patterns.values.lasts), strict=True))
    found: dict[int, list[Json]] = {pattern: [] for pattern in ids}
    for pattern, label, position, rows, frequency in view.entries(patterns.ids):
        found[pattern].append(
            {
                "label": label,
                "position": position,
                "outcome": outcomes[pattern],
                "frequency": (1 if label else rows) if by_type else frequency,
            }
        )
    return list(found.values())
