"""Decisions put into words: one prediction for each row that was asked about."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple, overload

import numpy as np

from exemplar_store.core.arrays import Array, Ints, blocks
from exemplar_store.core.batch import MISSING, Batch, Cells
from exemplar_store.core.layout import Layout
from exemplar_store.core.vocabulary import Items, Vocabulary
from exemplar_store.models.classifier import Decisions, Json
from exemplar_store.models.spec import Spec

_SCORES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Prediction:
    revision: int
    model: str
    predicted: str
    probabilities: dict[str, float]
    scores: dict[str, float] | dict[str, int]
    """IB1's votes, AML's pointers or NDL's activations."""
    label: str | None = None
    observed: str | None = None
    tied: list[str] = field(default_factory=list)
    """The outcomes that share the top score, if several do."""
    fallback: bool = False
    """There was no evidence, so this is the commonest outcome."""
    missing: list[str] = field(default_factory=list)
    unseen: dict[str, str] = field(default_factory=dict)
    form: str | None = None
    forms: dict[str, float] = field(default_factory=dict)
    form_fallback: bool = False
    """No outcome with any probability applies to the word."""
    observed_form: str | None = None
    distance: float | None = None
    """Of the nearest neighbour, in memory-based learning."""
    depth: int | None = None
    """How many features matched in turn, in a tree."""
    explanation: dict[str, Any] | None = None


class Answer(NamedTuple):
    """The decisions of one model on some items, and the rows that those items stand for."""

    items: Items
    decisions: Decisions
    rows: Ints
    chosen: Ints


class Predictions(Sequence[Prediction]):
    """In input order. Each is put together when it is asked for."""

    def __init__(
        self,
        revision: int,
        spec: Spec,
        layout: Layout,
        vocabulary: Vocabulary,
        rows: Batch,
        answers: Sequence[Answer],
        explanations: Sequence[Json] = (),
    ) -> None:
        self.revision = revision
        self.model = str(spec)
        self.score_kind = spec.definition.scores
        self._spec, self._layout, self._vocabulary = spec, layout, vocabulary
        self._rows, self._answers, self._explanations = rows, answers, explanations
        self._answer_of = self.by_row(
            [np.full(len(a.decisions.winners), n) for n, a in enumerate(answers)]
        )
        self._item_of = self.by_row([np.arange(len(a.decisions.winners)) for a in answers])

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Prediction: ...
    @overload
    def __getitem__(self, index: slice) -> list[Prediction]: ...
    def __getitem__(self, index: int | slice) -> Prediction | list[Prediction]:
        chosen = range(len(self))[index]
        found = list(map(self._prediction, self._records(np.array(chosen, np.int64, ndmin=1))))
        return found if isinstance(index, slice) else found[0]

    def __iter__(self) -> Iterator[Prediction]:
        return map(self._prediction, self.records())

    def __repr__(self) -> str:
        return f"<{len(self):,} predictions of {self.model} at revision {self.revision}>"

    @property
    def predicted(self) -> list[str]:
        return self.winners.tolist()

    @property
    def outcomes(self) -> list[str]:
        """Every outcome that could have been predicted."""
        known = (self._vocabulary.names(answer.decisions.outcomes) for answer in self._answers)
        return list(dict.fromkeys(chain.from_iterable(known)))

    @property
    def has_forms(self) -> bool:
        return bool(self._layout.inflect)

    @property
    def winners(self) -> Cells:
        ids = self.by_row([answer.decisions.winners for answer in self._answers])
        return Cells(self._vocabulary.texts, ids).take(slice(None))

    def by_row(self, amounts: Sequence[Array]) -> Array:
        """Spread something known of each answer's items over the rows."""
        spread = np.zeros(len(self), amounts[0].dtype if amounts else np.int64)
        for answer, amount in zip(self._answers, amounts, strict=True):
            spread[answer.rows] = amount[answer.chosen]
        return spread

    def records(self) -> Iterator[Json]:
        """The predictions as JSON has them: a field that does not apply is left out."""
        outcomes = max((len(answer.decisions.outcomes) for answer in self._answers), default=1)
        for rows in blocks(len(self), min(20_000, _SCORES_AT_ONCE // outcomes)):
            yield from self._records(rows)

    def _prediction(self, record: Json) -> Prediction:
        if self.score_kind == "pointers":
            record["scores"] = {name: int(score) for name, score in record["scores"].items()}
        return Prediction(self.revision, self.model, **record)

    def _records(self, rows: Ints) -> list[Json]:
        layout = self._layout
        records: list[Json] = [{} for _ in range(len(rows))]
        given = {"label": layout.label and layout.label.name, "observed": layout.outcome.name}
        given["observed_form"] = layout.inflect[1] if layout.inflect else None
        for key, name in given.items():
            if name in self._rows.columns and (cells := self._rows.columns[name]).texts != [
                MISSING
            ]:
                for record, code in zip(records, cells.codes[rows].tolist(), strict=True):
                    if text := cells.texts[code]:
                        record[key] = text
        for number in np.unique(self._answer_of[rows]).tolist():
            places = np.flatnonzero(self._answer_of[rows] == number)
            own = [records[place] for place in places.tolist()]
            answer, items = self._answers[number], self._item_of[rows[places]]
            self._add_verdicts(own, answer.decisions, items)
            self._add_gaps(own, answer, items)
            if layout.inflect:
                from exemplar_store.queries.forms import add_forms

                bases = self._rows.columns[layout.inflect[0]].take(rows[places]).tolist()
                add_forms(own, bases, answer.decisions, items, layout, self._vocabulary)
        for record, row in zip(records, rows.tolist() if self._explanations else (), strict=False):
            record["explanation"] = self._explanations[row]
        return records

    def _add_verdicts(self, records: list[Json], decisions: Decisions, items: Ints) -> None:
        verdicts = decisions.verdicts(items)
        (offsets, outcomes), values, details = verdicts.scores
        names, bounds = self._vocabulary.names(outcomes), offsets.tolist()
        probabilities, scores = verdicts.probabilities.tolist(), values.tolist()
        if self.score_kind == "pointers":
            scores = list(map(str, scores))
        winners = self._vocabulary.names(verdicts.winners)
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
        for item in np.flatnonzero(verdicts.tied).tolist():
            places = range(bounds[item], bounds[item + 1])
            records[item]["tied"] = [names[place] for place in places if verdicts.best[place]]
        for item in np.flatnonzero(decisions.fallback[items]).tolist():
            records[item]["fallback"] = True
            if self.score_kind == "pointers":
                records[item]["scores"] = {
                    n: s for n, s in records[item]["scores"].items() if s != "0"
                }

    def _add_gaps(self, records: list[Json], answer: Answer, items: Ints) -> None:
        """Name the features that an item lacks, and the values that the memory does."""
        vocabulary, features = self._vocabulary, {f.id: f for f in self._spec.features}
        chosen = answer.items.take(items)
        values, columns = chosen.dense(vocabulary), chosen.columns(vocabulary)
        owners, homes = values.owners, columns[values.values]
        blank = np.isin(values.values, vocabulary.missing(self._spec.features))
        for feature in features.values():
            if feature.separator or blank.any():
                present = owners[(homes == feature.id) & ~blank]
                for item in np.flatnonzero(
                    np.bincount(present, minlength=len(items)) == 0
                ).tolist():
                    records[item].setdefault("missing", []).append(feature.name)
        for place in np.flatnonzero(
            (answer.decisions.remaining(items, chosen.values) == 0) & ~blank
        ).tolist():
            if feature := features.get(homes[place]):  # type: ignore[assignment]
                unseen = records[owners[place]].setdefault("unseen", {})
                text = chosen.text(int(values.values[place]), vocabulary)
                earlier = [unseen[feature.name]] if feature.name in unseen else []
                unseen[feature.name] = (feature.separator or "").join([*earlier, text])
