"""What a model made of some rows, in arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from itertools import chain
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from exemplar_store.core.arrays import Bools, Floats, Ints, blocks
from exemplar_store.core.batch import Cells
from exemplar_store.core.exemplars import Exemplars
from exemplar_store.evaluation.protocols import Trial
from exemplar_store.models.classifier import Classifier, Decisions, Json
from exemplar_store.models.scores import HeldOut
from exemplar_store.models.spec import Spec
from exemplar_store.queries.crediting import Key
from exemplar_store.queries.predictions import Answer, Predictions
from exemplar_store.queries.sourcing import describer

_SHARES_AT_ONCE = 1_000_000


class Asked(NamedTuple):
    """What is wanted beside the winners. Each costs time."""

    exact_matches: bool = False
    probabilities: bool = False
    answers: bool = False
    explain: bool = False


@dataclass(frozen=True)
class Marks:
    """One of each for every row that was tested. What was not asked for is None."""

    rows: Ints
    """Their places in `Study.rows`, ascending."""
    observed: Cells
    predicted: Cells
    """Both as they are credited, and not yet merged."""
    right: Bools
    """Whether the two are equal once they are merged."""
    single: Bools
    """Whether the row has only one outcome to be right about."""
    tied: Bools
    fallback: Bools
    exact: Bools | None
    chance: Floats | None
    """The probability of what was observed."""
    top: Floats | None
    """The highest probability."""
    outcomes: list[str]
    """Up to three of those that had a probability: enough to tell whether there are two."""
    parameters: int | None
    answers: list[Answer]
    load: float
    predict: float

    @classmethod
    def joined(cls, parts: Sequence["Marks"]) -> "Marks":
        """The marks of one model on several splits."""
        if len(parts) == 1:
            return parts[0]
        order = np.argsort(np.concatenate([part.rows for part in parts]))

        def join(name: str) -> Any:
            match values := [getattr(part, name) for part in parts]:
                case [Cells(), *_]:
                    return Cells.stack(values).take(order)
                case [np.ndarray(), *_]:
                    return np.concatenate(values)[order]
                case [list(), *_]:
                    return list(chain.from_iterable(values))
            return None if values[0] is None else sum(values)

        return cls(*(join(field.name) for field in fields(cls)))


def mark(
    spec: Spec, trial: Trial, key: Key, asked: Asked, remembered: Exemplars | None, started: float
) -> Marks:
    memory, rows, chosen = trial.memory, trial.rows, trial.chosen
    classifier = spec.classifier(memory)
    classifier.prepare(memory, trial.items.values.size)
    ready = perf_counter()
    decisions = classifier.decide(memory, trial.items, trial.held_out)
    decided = perf_counter()

    answer = Answer(trial.items, decisions, np.arange(len(rows)), chosen)
    chance = top = None
    if key.layout.inflect:
        guesses = Predictions(0, spec, key.layout, memory.vocabulary, key.rows.take(rows), [answer])
        observed, predicted, single, chance, top = key.of_forms(rows, guesses)
    else:
        predicted = Cells(memory.vocabulary.texts, decisions.winners[chosen]).take(slice(None))
        observed, single = key.of_outcomes(rows, predicted, spec)
        if asked.probabilities:
            chance, top = _probabilities(classifier, decisions, chosen, observed, key)
    explain = None if remembered is None else _explainer(classifier, trial, remembered)
    return Marks(
        rows=rows,
        observed=observed,
        predicted=predicted,
        right=key.right(observed, predicted),
        single=single,
        tied=decisions.tied[chosen],
        fallback=decisions.fallback[chosen],
        exact=trial.exact_matches(spec) if asked.exact_matches else None,
        chance=chance if asked.probabilities else None,
        top=top if asked.probabilities else None,
        outcomes=_some_outcomes(classifier, decisions, key) if asked.probabilities else [],
        parameters=_parameters(classifier) if asked.probabilities else None,
        answers=[answer._replace(rows=rows, explain=explain)] if asked.answers else [],
        load=ready - started,
        predict=decided - ready,
    )


def _probabilities(
    classifier: Classifier, decisions: Decisions, chosen: Ints, observed: Cells, key: Key
) -> tuple[Floats, Floats]:
    """Of each row's own outcome and of its likeliest, where merged outcomes are added up."""
    outcomes = classifier.outcomes
    names = key.merged(Cells.stack([Cells.of(classifier.vocabulary.names(outcomes)), observed]))
    reported = np.zeros(len(classifier.vocabulary), np.int64)
    reported[outcomes] = names.codes[: len(outcomes)]
    own = np.empty(len(decisions.winners), np.int64)
    own[chosen] = names.codes[len(outcomes) :]
    chance, top, width = np.empty(len(own)), np.empty(len(own)), len(names.texts)
    for block in blocks(len(own), _SHARES_AT_ONCE // width):
        verdicts = decisions.verdicts(block)
        listed = verdicts.scores.outcomes
        owners, codes, shares = listed.owners, reported[listed.values], verdicts.probabilities
        chance[block] = np.bincount(owners, shares * (codes == own[block][owners]))
        if key.merge:
            cells = owners * width + codes
            shares = np.bincount(cells, shares)[cells]
        top[block] = np.maximum.reduceat(shares, listed.offsets[:-1])
    return chance[chosen], top[chosen]


def _parameters(classifier: Any) -> int | None:
    """R's ndl counts a weight for each cue and outcome. No other model has a count as plain."""
    counted = classifier.spec.name in ("ndl", "rw")
    return len(classifier.cues) * len(classifier.outcomes) if counted else None


def _some_outcomes(classifier: Classifier, decisions: Decisions, key: Key) -> list[str]:
    return key.merged(Cells.of(classifier.vocabulary.names(decisions.outcomes))).texts[:3]


def _explainer(
    classifier: Classifier, trial: Trial, remembered: Exemplars
) -> Callable[[int], Json]:
    held_out = trial.held_out or HeldOut.nothing(trial.items.values.size)

    def explain(item: int) -> Json:
        one = np.array([item])
        describe = describer(remembered, without=int(held_out.entries[item]))
        return classifier.explain(trial.memory, trial.items.take(one), held_out.take(one), describe)

    return explain
