"""Choosing a source of evidence, and asking a model about items."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from exemplar_store.access import Access
from exemplar_store.core.batch import Batch
from exemplar_store.core.errors import InputError
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.layout import Layout
from exemplar_store.core.progress import notices
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.intake.sources import Feed, Source
from exemplar_store.models.classifier import Classifier, Describe, Json
from exemplar_store.models.options import Need
from exemplar_store.models.scores import HeldOut
from exemplar_store.models.spec import Spec, parse_spec
from exemplar_store.queries.predictions import Answer, Prediction, Predictions, outcomes_shown
from exemplar_store.queries.sourcing import fitted, stored_describer
from exemplar_store.store.heads import Head

if TYPE_CHECKING:
    from exemplar_store.queries.shortcut import Shortcut

_WARM_MODELS = 16


@dataclass(frozen=True)
class Fitted:
    """A model with its evidence, at one revision."""

    head: Head
    classifier: Classifier
    evidence: Evidence

    @cached_property
    def _shortcut(self) -> "Shortcut | None":
        from exemplar_store.queries.shortcut import Shortcut

        return Shortcut.of(self.classifier, self.evidence)

    @cached_property
    def outcomes(self) -> list[str]:
        return self.evidence.vocabulary.names(self.classifier.outcomes)

    def at_once(self, item: Mapping[Any, Any], top: int | str | None) -> Json | None:
        """The record of a single item, if it is plain and the model has a quick way to it."""
        shown = outcomes_shown(top, len(self.outcomes))
        return self._shortcut.record(item, shown) if self._shortcut else None

    def predict(self, rows: Batch, top: int | str | None, describe: Describe | None) -> Predictions:
        head, classifier, evidence = self.head, self.classifier, self.evidence
        answers = []
        if len(rows):
            items, each = evidence.vocabulary.items(rows, head.layout), np.arange(len(rows))
            answers.append(Answer(items, classifier.decide(evidence, items), each, each))
        if len(rows) and describe:
            reasons = [
                classifier.explain(evidence, items.take(item), HeldOut.nothing(1), describe)
                for item in each[:, None]
            ]
            answers[0] = answers[0]._replace(explain=reasons.__getitem__)
        revision, spec = head.revision.revision, classifier.spec
        return Predictions(revision, spec, head.layout, evidence.vocabulary, rows, answers, top)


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

    def one(self, item: Mapping[Any, Any]) -> Prediction:
        if (warm := self.warm()) and (record := warm.at_once(item, self.top)):
            return Prediction(warm.head.revision.revision, str(warm.classifier.spec), **record)
        return self.all(Source.of([item]))[0]

    def each(self, source: Source) -> Iterator[Predictions]:
        """Answer the items as they arrive, from the newest revision."""
        with source.open(self._layout()) as feed:
            for batch in feed.batches:
                yield self._answer(feed, batch)

    @property
    def _takes_warm(self) -> bool:
        return self.as_of is None and self.engine == "auto"

    def warm(self) -> Fitted | None:
        """The model that answered last, if nothing has been written since."""
        models = self.access.warm
        warm: Fitted | None = models.get(self.model)
        if warm is None or self.explain or not self._takes_warm:
            return None
        if self.access.database.watch.is_newest(warm.head):
            return warm
        models.clear()
        return None

    def _layout(self) -> Layout:
        if warm := self.warm():
            return warm.head.layout
        with self.access.reading(self.as_of) as view:
            parse_spec(self.model, view.head.layout)
            return view.head.layout

    def _answer(self, feed: Feed, batch: Batch) -> Predictions:
        if warm := self.warm():
            rows = feed.items(batch, warm.head.layout, needs_outcome=False)
            return warm.predict(rows, self.top, None)
        with self.access.reading(self.as_of) as view:
            spec = parse_spec(self.model, view.head.layout)
            rows = feed.items(batch, view.head.layout, needs_outcome=False)
            model = Fitted(view.head, *fitted(self.access, view, spec, len(rows), self.engine))
            self._keep(model)
            # Exemplars are fetched now, while the transaction still sees this revision.
            describe = stored_describer(view, model.evidence) if self.explain else None
            return model.predict(rows, self.top, describe)

    def _keep(self, model: Fitted) -> None:
        # SQL's matches end with their transaction. Its counts have been read already.
        lasts = isinstance(model.evidence, Snapshot) or model.classifier.spec.need == Need.COUNTS
        models = self.access.warm
        if lasts and self._takes_warm:
            if len(models) >= _WARM_MODELS or any(m.head != model.head for m in [*models.values()]):
                models.clear()
            models.setdefault(self.model, model)


def check_items(rows: Batch, spec: Spec, source: Source) -> None:
    """For results that do not say of each item what it lacks."""
    if not len(rows):
        raise InputError(f"{source.name or 'The input'} has no rows.")
    for feature in spec.features:
        if not any(rows.columns[feature.name].texts):
            notices.warning("The feature %r is missing in every item.", feature.name)
