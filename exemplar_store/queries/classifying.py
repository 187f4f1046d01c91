"""Choosing a source of evidence, and asking a model about items."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from exemplar_store.access import Access
from exemplar_store.core.batch import Batch
from exemplar_store.core.errors import InputError
from exemplar_store.core.layout import Layout
from exemplar_store.core.progress import notices
from exemplar_store.intake.feeds import Feed
from exemplar_store.intake.sources import Source
from exemplar_store.models.spec import Spec, parse_spec
from exemplar_store.queries import warming
from exemplar_store.queries.predictions import Prediction, Predictions
from exemplar_store.queries.sourcing import fitted, stored_describer
from exemplar_store.queries.warming import Fitted


@dataclass(frozen=True)
class Classifying:
    access: Access
    model: str
    explain: bool = False
    engine: str = "auto"
    as_of: int | None = None
    top: int | str | None = None

    def all(self, source: Source, warm: Fitted | None = None) -> Predictions:
        """Answer every item from one revision: that of the `warm` model, if one is given."""
        warm = warm or self.warm()
        with source.open(warm.head.layout if warm else self._layout()) as feed:
            return self._answer(feed, Batch.stack(list(feed.batches)), warm)

    def one(self, item: Mapping[Any, Any]) -> Prediction:
        if (warm := self.warm()) and (record := warm.at_once(item, self.top)):
            return Prediction(warm.head.revision.revision, str(warm.classifier.spec), **record)
        return self.all(Source.of([item]), warm)[0]

    def each(self, source: Source) -> Iterator[Predictions]:
        """Answer the items as they arrive, from the newest revision."""
        with source.open(self._layout()) as feed:
            for batch in feed.batches:
                yield self._answer(feed, batch, self.warm())

    def warm(self) -> Fitted | None:
        """The model at the newest revision, if it is ready to answer without a transaction."""
        return warming.warm(self.access, self.model) if self._plain and not self.explain else None

    @property
    def _plain(self) -> bool:
        return self.as_of is None and self.engine == "auto"

    def _layout(self) -> Layout:
        with self.access.reading(self.as_of) as view:
            parse_spec(self.model, view.head.layout)
            return view.head.layout

    def _answer(self, feed: Feed, batch: Batch, warm: Fitted | None) -> Predictions:
        if warm:
            rows = feed.items(batch, warm.head.layout, needs_outcome=False)
            return warm.predict(rows, self.top, None)
        with self.access.reading(self.as_of) as view:
            spec = parse_spec(self.model, view.head.layout)
            rows = feed.items(batch, view.head.layout, needs_outcome=False)
            model = Fitted(view.head, *fitted(self.access, view, spec, len(rows), self.engine))
            if self._plain:
                warming.keep(self.access, self.model, model)
            # Exemplars are fetched now, while the transaction still sees this revision.
            describe = stored_describer(view, model.evidence) if self.explain else None
            return model.predict(rows, self.top, describe)


def check_items(rows: Batch, spec: Spec, source: Source) -> None:
    """For results that do not say of each item what it lacks."""
    if not len(rows):
        raise InputError(f"{source.name or 'The input'} has no rows.")
    for feature in spec.features:
        if not any(rows.columns[feature.name].texts):
            notices.warning("The feature %r is missing in every item.", feature.name)
