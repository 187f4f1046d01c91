"""Several models on the same splits: the result, and its tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

from exemplar_store.queries import tabulating
from exemplar_store.queries.evaluating import Evaluation
from exemplar_store.reports.figures import Figure
from exemplar_store.reports.result import Result
from exemplar_store.reports.table import P_VALUE, Table, Value
from exemplar_store.studies.naming import with_models

MOST_CORRELATED = 200
"""Confusion matrices of more outcomes are nearly all zeros, and are not correlated."""


class Pair(NamedTuple):
    first: str
    second: str
    both_right: int
    only_first: int
    only_second: int
    both_wrong: int
    same_error: int
    """Both were wrong, and predicted the same."""
    p: float | None
    """Of McNemar's exact test. None where the two were not tested under one protocol."""
    p_holm: float | None


class ConfusionCorrelation(NamedTuple):
    first: str
    second: str
    part: str
    """whole, errors, own errors (where the other was right), or the errors of a row or column."""
    outcome: str | None
    cells: int
    pearson: float | None
    spearman: float | None


@dataclass(frozen=True)
class Contested:
    """By column, the rows that some model got right and another wrong."""

    positions: list[int]
    """In the memory, or the lines of a test file."""
    labels: list[str]
    observed: list[str]
    predicted: list[list[str]]
    right: list[list[bool]]
    """Like `predicted`, a list for each model."""


@dataclass(frozen=True)
class Comparison(Result):
    revision: int
    models: list[str]
    protocol: str
    results: list[Evaluation] = field(repr=False)
    agreement: list[list[float]] = field(repr=False)
    """How often two models predict the same, in the order of `results`."""
    pairs: list[Pair] = field(repr=False)
    correlations: list[ConfusionCorrelation] = field(repr=False)
    contested: Contested = field(repr=False)

    def heading(self) -> str:
        return f"Comparison of {', '.join(result.name for result in self.results)}"

    def summary(self) -> Sequence[str]:
        sentences = [f"Protocol: {self.protocol}."]
        if len({result.protocol for result in self.results}) > 1:
            sentences.append("The protocols differ, so the accuracies do not rank the models.")
        if self.pairs and not self.correlations:
            sentences.append(f"With over {MOST_CORRELATED} outcomes, no confusions are correlated.")
        return sentences

    def facts(self) -> list[tuple[str, str]]:
        return with_models(super().facts(), [result.name for result in self.results])

    def figures(self) -> Sequence[Figure]:
        return tabulating.figures(self.results)

    def tables(self) -> Sequence[Table]:
        each = tabulating.tables(self.results)
        between = [table for table in self._between() if table.rows] if self.pairs else []
        return [*each[:2], *between[:2], *each[2:], *between[2:]]

    def _between(self) -> Iterator[Table]:
        names = [result.name for result in self.results]
        # Numbers head the columns, so that many models fit side by side.
        yield Table(
            "agreement",
            "Agreement between the predictions",
            ["number", "model", "with", "agreement"],
            [
                [number, name, other, share]
                for number, (name, row) in enumerate(zip(names, self.agreement, strict=True), 1)
                for other, share in enumerate(row, 1)
            ],
            spread=("with", "agreement"),
        )
        yield Table(
            "mcnemar",
            "Items that only one of two models gets right",
            ["first", "second", "only_first", "only_second", "p"],
            [[p.first, p.second, p.only_first, p.only_second, p.p] for p in self.pairs],
            "p is of McNemar's exact test, in which the rows of an entry count as one. The table "
            "'pairs' corrects it by Holm's rule.",
            formats={"p": P_VALUE},
        )
        formats = dict.fromkeys(("p", "p_holm"), P_VALUE)
        title = "Shared successes and errors"
        yield Table("pairs", title, Pair._fields, self.pairs, formats=formats, detail=True)
        yield Table(
            "correlations",
            "Correlations between confusion matrices",
            ConfusionCorrelation._fields,
            self.correlations,
            "A row (observed) or column (predicted) is taken without its correct cell.",
            detail=True,
        )
        title = "Items that some model gets right and another wrong"
        columns = ["position", "label", "observed", "right", "model", "predicted"]
        rows = list(self._items(names))
        yield Table("items", title, columns, rows, spread=("model", "predicted"), detail=True)

    def _items(self, names: list[str]) -> Iterator[list[Value]]:
        found = self.contested
        for row, item in enumerate(zip(found.positions, found.labels, found.observed, strict=True)):
            right = ", ".join(compress(names, (own[row] for own in found.right)))
            for name, predicted in zip(names, found.predicted, strict=True):
                yield [*item, right, name, predicted[row]]
