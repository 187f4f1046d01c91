"""One plain item's prediction, without the arrays that pay only for many items.

Whatever is not plain gets None here, and goes the usual way, which also words the errors.
"""

from collections.abc import Mapping
from itertools import repeat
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
        return cls(classifier, evidence, voter) if voter else None

    def __init__(self, classifier: Classifier, evidence: Evidence, voter: Voter) -> None:
        layout, vocabulary = classifier.layout, classifier.vocabulary
        self._voter, self._layout = voter, layout
        self._outcomes = vocabulary.names(classifier.outcomes)
        self._columns = {column.name: column for column in layout.columns}
        self._held: dict[str, dict[str, int]] = {}
        """The id of each value that some exemplar holds, by column. These are spelled right."""
        for column in layout.coded:
            ids = evidence.held(column)
            held = dict(zip(vocabulary.names(ids), ids.tolist(), strict=True))
            self._held[column.name] = {t: v for t, v in held.items() if t not in column.missing}
        self._names = [feature.name for feature in classifier.spec.features]
        self._tables = [self._held[name] for name in self._names]
        self._read = frozenset(self._names)

    def record(self, item: Mapping[Any, Any], most_outcomes: int | None) -> Json | None:
        """As `Predictions.records` has it."""
        texts = list(map(item.get, self._names, repeat(MISSING)))
        try:
            values = list(map(dict.get, self._tables, texts, repeat(NOVEL)))
        except TypeError:  # A list, for one.
            return None
        record: Json = {}
        if (gaps := NOVEL in values) or not self._read.issuperset(item):
            if min(values) == NOVEL or not all(map(self._is_plain, item, item.values())):
                return None
            for key, column in (("label", self._layout.label), ("observed", self._layout.outcome)):
                if column and (text := item.get(column.name)):
                    record[key] = text
        if (vote := self._voter(values)) is None:
            return None
        outcomes, votes, winner, distance = vote
        if not 0 < len(votes) <= (most_outcomes or len(votes)):
            return None

        record["predicted"] = predicted = self._outcomes[winner]
        probabilities, scores = {predicted: 1.0}, {predicted: votes[0]}
        if len(votes) > 1:
            scores = dict(zip(map(self._outcomes.__getitem__, outcomes), votes, strict=True))
            # The order of the sum shows in the last bit.
            total = np.add.reduceat(votes, _FROM_THE_START).item() if votes[2:] else sum(votes)
            probabilities = {name: each / total for name, each in scores.items()}
        record.update(probabilities=probabilities, scores=scores, distance=distance)
        if votes.count(top := max(votes)) > 1:
            record["tied"] = [name for name, each in scores.items() if each == top]
        if MISSING in texts:
            record["missing"] = [name for name in self._names if not item.get(name)]
        for name, text, value in zip(self._names, texts, values, strict=True) if gaps else ():
            if text and value == NOVEL:
                record.setdefault("unseen", {})[name] = text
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
