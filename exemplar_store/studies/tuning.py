"""Choosing a model's options on some exemplars, and scoring the choice on others."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from exemplar_store.access import Access
from exemplar_store.core.arrays import Bools
from exemplar_store.core.errors import InputError
from exemplar_store.evaluation.running import Runner
from exemplar_store.evaluation.statistics import fold_order
from exemplar_store.intake import arguments
from exemplar_store.reports.figures import Bars, Figure, Series
from exemplar_store.reports.result import Result
from exemplar_store.reports.table import Table
from exemplar_store.studies.estimates import Estimate
from exemplar_store.studies.grids import combinations
from exemplar_store.studies.protocol import Protocol, check_keywords
from exemplar_store.studies.study import Study

_PERCENT = dict.fromkeys(("choice_score", "accuracy", "low", "high"), ".2%")


class Choice(NamedTuple):
    name: str
    model: str
    settings: dict[str, str]
    choice_score: float
    """What the winner was chosen on. The highest of many such scores is too high."""


class Fold(NamedTuple):
    fold: str
    chose: str
    choice_score: float
    """Within the fold's training set."""
    n: int
    accuracy: float
    """On the fold's own rows, which had no part in the choice."""


@dataclass(frozen=True)
class Tuning(Result):
    revision: int
    best: str
    """The winner, for `--model`."""
    model: str
    """The same, with every option settled."""
    protocol: str
    n: int
    accuracy: float
    """On rows that had no part in the choice that they test."""
    low: float
    high: float
    folds: list[Fold] = field(repr=False)
    grid: list[Choice] = field(repr=False)
    """In the order of the grid."""

    def heading(self) -> str:
        return "A choice of model options"

    def summary(self) -> list[str]:
        subject = "It scores" if len(self.folds) == 1 else "Choosing in this way scores"
        return [
            f"The best choice is --model {shlex.quote(self.best)}",
            f"{subject} {self.accuracy:.2%} (95% interval {self.low:.2%} to {self.high:.2%}) on "
            f"{self.n:,} items that had no part in the choice. This is the figure to report.",
        ]

    def tables(self) -> list[Table]:
        keys = list(dict.fromkeys(key for each in self.grid for key in each.settings))
        chosen = [fold.chose for fold in self.folds]
        rows = [
            [*map(each.settings.get, keys), each.choice_score, chosen.count(each.name)]
            for each in self._ranked()
        ]
        return [
            Table(
                "grid",
                "Scores for choosing",
                [*keys, "choice_score", "times_chosen"],
                rows,
                "The top score flatters the winner, which was picked for it. A tie goes to the "
                "first in the grid.",
                formats=_PERCENT,
            ),
            Table("folds", "What each split chose", Fold._fields, self.folds, formats=_PERCENT),
            Table(
                "accuracy",
                "Accuracy on items that had no part in the choice",
                ["best", "n", "accuracy", "low", "high"],
                [[self.best, self.n, self.accuracy, self.low, self.high]],
                formats=_PERCENT,
                detail=True,
            ),
        ]

    def figures(self) -> list[Figure]:
        ranked = self._ranked()
        labels = [", ".join(map("=".join, each.settings.items())) or each.name for each in ranked]
        note = f"On items that had no part in the choice, the accuracy is {self.accuracy:.2%}."
        return [
            Bars(
                "grid",
                f"Scores for choosing the options of {self.model.partition(':')[0]}",
                [Series("", labels, [each.choice_score for each in ranked])],
                note=self.caption(note),
                y_label="Accuracy in the inner split",
                percent=True,
                dots=True,
            )
        ]

    def _ranked(self) -> list[Choice]:
        return sorted(self.grid, key=lambda each: -each.choice_score)


def tune(
    access: Access,
    model: str,
    grid: Mapping[str, Sequence[Any]],
    *,
    inner: int | str = 5,
    as_of: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    **options: Any,
) -> Tuning:
    """Nested cross-validation: each training set chooses by its own `inner` folds, or by "loo".

    The outer split is by default five folds, and takes the options of `evaluate`.
    """
    check_keywords(tune, options)
    runner, protocol = Runner(jobs, cluster), Protocol.of(options, {"folds": 5}, inner != "loo")
    if inner != "loo" and (isinstance(inner, str) or arguments.whole("inner", inner) < 2):
        raise InputError("--inner is a number of folds, 2 or more, or `loo`.")
    choosing = protocol.split_by(loo=True) if inner == "loo" else protocol.split_by(folds=inner)
    with access.reading(arguments.whole_or_none("as_of", as_of)) as view:
        tried = combinations(arguments.text("model", model), grid, view.head.layout)
    study = Study.load(access, [each.text for each in tried], protocol, as_of)
    study = study.with_test_sets("Tuning", ", with --inner loo to choose by leave-one-out")
    splits = study.splits

    # With several splits, one more choice is made on all the exemplars.
    parts = [*range(len(splits)), *[None] * (len(splits) > 1)]
    cells = [(part, place) for part in parts for place in range(len(tried))]
    found = runner.map(_choice_score, (study, choosing), cells, "Trying the grid")
    scores = np.reshape(found, (len(parts), len(tried)))
    winners = scores.argmax(axis=1).tolist()
    right = runner.map(_tested, study, list(enumerate(winners[: len(splits)])), "Testing")

    folds = []
    for part, (split, winner) in enumerate(zip(splits, winners, strict=False)):
        name = "test" if study.folds is None else study.folds.take(split.rows[:1]).tolist()[0]
        name = str(part + 1) if protocol.loo else name
        n, accuracy, *_ = Estimate.of(study, split.rows, right[part])
        folds.append(Fold(name, tried[winner].text, float(scores[part, winner]), n, accuracy))
    rows = np.concatenate([split.rows for split in splits])
    return Tuning(
        study.revision,
        tried[winners[-1]].text,
        str(study.specs[winners[-1]]),
        f"{protocol}; chosen within each training set by {choosing.split}",
        *Estimate.of(study, rows, np.concatenate(right))[:4],
        folds=sorted(folds, key=lambda fold: fold_order(fold.fold)),
        grid=[
            Choice(each.text, str(spec), each.settings, score)
            for each, spec, score in zip(tried, study.specs, scores[-1].tolist(), strict=True)
        ],
    )


def _choice_score(shared: tuple[Study, Protocol], cell: tuple[int | None, int]) -> float:
    (study, choosing), (part, place) = shared, cell
    everything = np.arange(len(study.exemplars))
    chosen = everything if part is None else study.remembered(study.splits[part])
    inner = study.within(chosen, choosing)
    try:
        splits = inner.splits
    except InputError:
        raise InputError(
            f"A training set of {len(chosen):,} rows is too small for the inner split "
            f"({choosing}). Lower --inner, or hold out less."
        ) from None
    marks = [inner.run(study.specs[place], split) for split in splits]
    correct = sum(int(inner.weights[each.rows] @ each.right) for each in marks)
    return correct / int(inner.weights.sum())


def _tested(study: Study, cell: tuple[int, int]) -> Bools:
    part, place = cell
    return study.run(study.specs[place], study.splits[part]).right
