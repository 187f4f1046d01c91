"""Running several models on the same splits, and relating their answers."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from time import perf_counter
from typing import Any

import numpy as np

from exemplar_store.access import Access
from exemplar_store.core.arrays import Ints, sum_by
from exemplar_store.core.batch import Cells
from exemplar_store.core.errors import InputError
from exemplar_store.evaluation.association import Correlation, holm, mcnemar, of_confusions
from exemplar_store.evaluation.running import Runner
from exemplar_store.queries.tabulating import protocol_of
from exemplar_store.studies.comparison import (
    MOST_CORRELATED,
    Comparison,
    ConfusionCorrelation,
    Contested,
    Pair,
)
from exemplar_store.studies.evaluating import Entrant, asking, evaluated
from exemplar_store.studies.marks import Marks
from exemplar_store.studies.naming import Models, named
from exemplar_store.studies.protocol import Protocol, check_keywords
from exemplar_store.studies.rows import names_of
from exemplar_store.studies.study import Study

_OWN_SPLITS = {"loo": {"loo": True}, "in-sample": {"in_sample": True}}


def compare(
    access: Access,
    models: Models,
    *,
    predictions: bool | None = None,
    top: int | str | None = None,
    as_of: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    **options: Any,
) -> Comparison:
    check_keywords(compare, options)
    started, runner = perf_counter(), Runner(jobs, cluster)
    asked = asking(runner, True, predictions, top)
    entrants = _entrants(access, named(models), Protocol.of(options), as_of, lean=not cluster)
    results, marks = evaluated(entrants, runner, asked, top, started)
    answers = _Answers(entrants, marks)
    return Comparison(
        revision=results[0].revision,
        models=[result.model for result in results],
        protocol=protocol_of(results),
        results=results,
        agreement=answers.agreement(),
        pairs=answers.pairs(),
        correlations=list(answers.correlations()),
        contested=answers.contested(),
    )


def _entrants(
    access: Access, models: dict[str, str], protocol: Protocol, as_of: int | None, lean: bool
) -> list[Entrant]:
    """A spec that ends in `@loo` or `@in-sample` is tested that way, on the same rows."""
    parts = [text.rpartition("@") for text in models.values()]
    splits = [split if at and split in _OWN_SPLITS else None for _, at, split in parts]
    if any(splits) and (protocol.test or protocol.holdout):
        raise InputError(
            "@loo and @in-sample test every row of the memory, so they do not go with --test or "
            "--holdout."
        )
    specs = [own[0] if split else "".join(own) for own, split in zip(parts, splits, strict=True)]
    study = Study.load(access, specs, protocol, as_of, lean)
    studies = {None: study} | {
        name: study.under(protocol.split_by(**split)) for name, split in _OWN_SPLITS.items()
    }
    return list(map(Entrant, models, study.specs, (studies[split] for split in splits)))


class _Answers:
    """What the models predicted for the same rows, with the outcomes numbered alike."""

    def __init__(self, entrants: Sequence[Entrant], marks: Sequence[Marks]) -> None:
        self._entrants, self._marks = entrants, marks
        self._study, self._rows = entrants[0].study, marks[0].rows
        self._weights = self._study.weights[self._rows]
        cells = [own.observed for own in marks] + [own.predicted for own in marks]
        outcomes = self._study.key.merged(Cells.stack(cells))
        self._outcomes = outcomes.texts
        codes = outcomes.codes.astype(np.int64).reshape(2, len(marks), -1)
        self._observed, self._predicted = codes
        self._pairs = list(combinations(range(len(marks)), 2))

    def agreement(self) -> list[list[float]]:
        weights, total = self._weights, int(self._weights.sum())
        return [
            [int(weights[one == other].sum()) / total for other in self._predicted]
            for one in self._predicted
        ]

    def pairs(self) -> list[Pair]:
        entries, pairs = self._study.rows.entries[self._rows], []
        for a, b in self._pairs:
            first, second = self._entrants[a], self._entrants[b]
            one, other = self._marks[a].right, self._marks[b].right
            wrong = ~one & ~other
            same = wrong & (self._predicted[a] == self._predicted[b])
            kinds = (one & other, one & ~other, ~one & other, wrong, same)
            counts = (int(self._weights[kind].sum()) for kind in kinds)
            fair = first.study.protocol.split == second.study.protocol.split
            p = mcnemar(one, other, entries) if fair else None
            pairs.append(Pair._make([first.name, second.name, *counts, p, None]))
        corrected = iter(holm([pair.p for pair in pairs if pair.p is not None]))
        return [pair if pair.p is None else pair._replace(p_holm=next(corrected)) for pair in pairs]

    def correlations(self) -> Iterator[ConfusionCorrelation]:
        if len(self._outcomes) > MOST_CORRELATED:
            return
        order = np.argsort(
            -sum_by(self._observed[0], self._weights, len(self._outcomes)), kind="stable"
        )
        for a, b in self._pairs:
            # Only the outcomes that these two met: a third model's would add empty cells.
            first, second = (self._confusion(model, self._weights) for model in (a, b))
            both = first + second
            met = order[(both + both.T).sum(axis=0)[order] > 0]
            cells, errors = np.ix_(met, met), ~np.eye(len(met), dtype=np.bool_)
            own = (
                self._confusion(model, self._weights * self._marks[rival].right)[cells][errors]
                for model, rival in ((a, b), (b, a))
            )
            outcomes = [self._outcomes[code] for code in met.tolist()]
            parts = list(of_confusions(first[cells], second[cells], outcomes))
            parts.insert(2, ("own errors", None, Correlation.of(*own)))
            one, other = self._entrants[a].name, self._entrants[b].name
            for part, outcome, correlation in parts:
                yield ConfusionCorrelation(one, other, part, outcome, *correlation)

    def contested(self) -> Contested:
        right = np.array([own.right for own in self._marks])
        chosen = np.flatnonzero(right.any(axis=0) & ~right.all(axis=0))
        layout, rows = self._study.layout, self._study.rows.batch.take(self._rows[chosen])
        return Contested(
            positions=rows.lines.tolist(),
            labels=names_of(rows, layout).tolist(),
            observed=rows.columns[layout.outcome.name].tolist(),
            predicted=[own.predicted.take(chosen).tolist() for own in self._marks],
            right=right[:, chosen].tolist(),
        )

    def _confusion(self, model: int, weights: Ints) -> Ints:
        size = len(self._outcomes)
        cells = self._observed[model] * size + self._predicted[model]
        return sum_by(cells, weights, size * size).reshape(size, size)
