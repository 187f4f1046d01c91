"""One plain item's prediction, without the arrays that pay only for many items.

Whatever is not plain gets None here, and goes the usual way, which also words the errors.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from exemplar_store.core.batch import MISSING, clean
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.limits import VALUE_CHARACTERS
from exemplar_store.core.vocabulary import NOVEL
from exemplar_store.models.classifier import Classifier, Json
from exemplar_store.models.scores import Voter

_FROM_THE_START = np.zeros(1, np.int64)


class Shortcut:
    @classmethod
    def of(cls, classifier: Classifier, evidence: Evidence) -> "Shortcut | None":
        layout = classifier.layout
        if layout.derive or layout.window or layout.inflect or layout.has_sets:
            return None
        voter = classifier.voter(evidence)
        return cls(classifier, voter) if voter else None

    def __init__(self, classifier: Classifier, voter: Voter) -> None:
        layout, vocabulary = classifier.layout, classifier.vocabulary
        self._voter, self._layout = voter, layout
        self._outcomes = vocabulary.names(classifier.outcomes)
        self._columns = {column.name: column for column in layout.columns}
        self._held: dict[str, dict[str, int]] = {}
        """The id of each value that some exemplar holds, by column. These are spelled right."""
        for column in layout.coded:
            ids = np.flatnonzero(
                (vocabulary.columns == column.id) & (classifier.counts.frequency > 0)
            )
            held = dict(zip(vocabulary.names(ids), ids.tolist(), strict=True))
            self._held[column.name] = {t: v for t, v in held.items() if t not in column.missing}
        self._features = [(f.name, self._held[f.name]) for f in classifier.spec.features]
        self._read = {name for name, _ in self._features}

    def record(self, item: Mapping[Any, Any], most_outcomes: int | None) -> Json | None:
        """As `Predictions.records` has it."""
        try:
            values = [held.get(item.get(name, MISSING), NOVEL) for name, held in self._features]
        except TypeError:  # A list, for one.
            return None
        gaps = NOVEL in values
        unchecked = item.keys() if gaps else item.keys() - self._read
        if not all(self._is_plain(name, item[name]) for name in unchecked):
            return None
        vote = None if gaps and min(values) == NOVEL else self._voter(values)
        if vote is None or not 0 < len(vote.votes) <= (most_outcomes or len(vote.votes)):
            return None

        layout, record = self._layout, dict[str, Any]()
        if layout.label and (label := item.get(layout.label.name)):
            record["label"] = label
        if observed := item.get(layout.outcome.name):
            record["observed"] = observed
        scores = dict(zip([self._outcomes[n] for n in vote.outcomes], vote.votes, strict=True))
        top = total = max(vote.votes)
        if len(scores) > 1:
            # The order of the sum shows in the last bit.
            total = np.add.reduceat(vote.votes, _FROM_THE_START).item()
        record["predicted"] = self._outcomes[vote.winner]
        record["probabilities"] = {name: votes / total for name, votes in scores.items()}
        record["scores"], record["distance"] = scores, vote.distance
        if vote.votes.count(top) > 1:
            record["tied"] = [name for name, votes in scores.items() if votes == top]
        if missing := [name for name, _ in self._features if not item.get(name)]:
            record["missing"] = missing
        for (name, _), value in zip(self._features, values, strict=True) if gaps else ():
            if value == NOVEL and item.get(name):
                record.setdefault("unseen", {})[name] = item[name]
        return record

    def _is_plain(self, name: Any, text: Any) -> bool:
        """Whether reading it would change nothing."""
        if type(text) is not str or (column := self._columns.get(name)) is None:
            return False
        if text in self._held.get(name, ()):
            return True
        if column.numeric or text in column.missing or len(text) > VALUE_CHARACTERS:
            return not text
        return text.isprintable() and text == clean(text)
