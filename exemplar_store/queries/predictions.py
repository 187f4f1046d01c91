"""Decisions put into words: one prediction for each row that was asked about."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain
from typing import Any, NamedTuple, overload

import numpy as np

from exemplar_store.core.arrays import Array, Ints, blocks
from exemplar_store.core.batch import MISSING, Batch, Cells
from exemplar_store.core.errors import InputError
from exemplar_store.core.layout import Layout
from exemplar_store.core.vocabulary import Items, Vocabulary
from exemplar_store.models.classifier import Decisions, Json
from exemplar_store.models.spec import Spec
from exemplar_store.queries.records import add_gaps, add_verdicts
from exemplar_store.reports.predictions import Tabular

MANY_OUTCOMES = 200
_FEW_OUTCOMES = 10
_SCORES_AT_ONCE = 2_000_000
_ROWS_AT_ONCE = 20_000
_EXPLANATIONS_AT_ONCE = 10


@dataclass(frozen=True)
class Prediction:
    revision: int
    model: str
    predicted: str
    probabilities: dict[str, float]
    scores: dict[str, float] | dict[str, int | Decimal]
    """IB1's votes, AML's pointers or NDL's activations."""
    omitted: int = 0
    """How many outcomes with lower scores are not listed."""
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
    leaf: bool | None = None
    """Whether IGTree's answer came from a leaf of the pruned tree."""
    explanation: dict[str, Any] | None = None


class Answer(NamedTuple):
    """The decisions of one model on some items, and the rows that those items stand for."""

    items: Items
    decisions: Decisions
    rows: Ints
    chosen: Ints
    explain: Callable[[int], Json] | None = None


class Predictions(Tabular, Sequence[Prediction]):
    """In input order. Each is put together when it is asked for."""

    def __init__(
        self,
        revision: int,
        spec: Spec,
        layout: Layout,
        vocabulary: Vocabulary,
        rows: Batch,
        answers: Sequence[Answer],
        top: int | str | None = None,
    ) -> None:
        self.revision = revision
        self.model = str(spec)
        self.score_kind = spec.definition.scores
        self._spec, self._layout, self._vocabulary = spec, layout, vocabulary
        self._rows, self._answers = rows, answers
        self._widest = max((len(answer.decisions.outcomes) for answer in answers), default=1)
        self.top_chosen = top is not None
        self._top = outcomes_shown(top, self._widest)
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
    def lists_all_outcomes(self) -> bool:
        return self._top is None or self._top >= self._widest

    @property
    def has_forms(self) -> bool:
        return bool(self._layout.inflect)

    @property
    def winners(self) -> Cells:
        ids = self.by_row([answer.decisions.winners for answer in self._answers])
        return Cells(self._vocabulary.texts, ids).take(slice(None))

    def unexplained(self) -> "Predictions":
        """The same predictions, without the cost of their reasons."""
        plain = copy(self)
        plain._answers = [answer._replace(explain=None) for answer in self._answers]
        return plain

    def by_row(self, amounts: Sequence[Array]) -> Array:
        """Spread something known of each answer's items over the rows."""
        spread = np.zeros(len(self), amounts[0].dtype if amounts else np.int64)
        for answer, amount in zip(self._answers, amounts, strict=True):
            spread[answer.rows] = amount[answer.chosen]
        return spread

    def records(self) -> Iterator[Json]:
        """The predictions as JSON has them: a field that does not apply is left out."""
        explained = any(answer.explain for answer in self._answers)
        length = _EXPLANATIONS_AT_ONCE if explained else _ROWS_AT_ONCE
        for rows in blocks(len(self), min(length, _SCORES_AT_ONCE // self._widest)):
            yield from self._records(rows)

    def _prediction(self, record: Json) -> Prediction:
        if self.score_kind == "pointers":
            record["scores"] = {
                name: Decimal(score) if "." in score else int(score)
                for name, score in record["scores"].items()
            }
        return Prediction(self.revision, self.model, **record)

    def _records(self, rows: Ints) -> list[Json]:
        layout, spec, vocabulary = self._layout, self._spec, self._vocabulary
        records = self._given(rows)
        for number in np.flatnonzero(np.bincount(self._answer_of[rows])).tolist():
            places = np.flatnonzero(self._answer_of[rows] == number)
            own = [records[place] for place in places.tolist()]
            items, decisions, _, _, explain = self._answers[number]
            chosen = self._item_of[rows[places]]
            verdicts = decisions.verdicts(chosen)
            add_verdicts(own, verdicts, spec, vocabulary, self._top)
            add_gaps(own, items, chosen, decisions, spec, vocabulary)
            if layout.inflect:
                from exemplar_store.queries.forms import add_forms

                bases = self._rows.columns[layout.inflect[0]]
                words = [bases[row] for row in rows[places].tolist()]
                add_forms(own, words, decisions, verdicts, chosen, layout, vocabulary)
            for record, item in zip(own, chosen.tolist(), strict=True) if explain else ():
                record["explanation"] = explain(item)  # type: ignore[misc]
        return records

    def _given(self, rows: Ints) -> list[Json]:
        """Begin each record with what its row says of itself."""
        layout = self._layout
        records: list[Json] = [{} for _ in range(len(rows))]
        sources = {
            "label": layout.label.name if layout.label else "",
            "observed": layout.outcome.name,
            "observed_form": layout.inflect[1] if layout.inflect else "",
        }
        for key, name in sources.items():
            if (cells := self._rows.columns.get(name)) and cells.texts != [MISSING]:
                for record, code in zip(records, cells.codes[rows].tolist(), strict=True):
                    if text := cells.texts[code]:
                        record[key] = text
        return records


def outcomes_shown(top: int | str | None, outcomes: int) -> int | None:
    """How many outcomes a prediction lists, or None for all of them."""
    if top is None:
        return _FEW_OUTCOMES if outcomes > MANY_OUTCOMES else None
    if top == "all":
        return None
    if not (str(top).isascii() and str(top).isdigit() and len(str(top)) < 10 and int(top)):
        raise InputError(f"--top is a number of outcomes from 1, or 'all', not {top!r}.")
    return int(top)
