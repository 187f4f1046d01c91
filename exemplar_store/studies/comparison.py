"""Several models on the same splits: the result, and its tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from exemplar_store.core.errors import InputError, unknown
from exemplar_store.queries import tabulating
from exemplar_store.queries.evaluating import Evaluation
from exemplar_store.reports.figures import Figure
from exemplar_store.reports.result import Result
from exemplar_store.reports.table import Table, Value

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

    def __getitem__(self, name: str) -> Evaluation:
        """The result of the model with this short name."""
        for result in self.results:
            if result.name == name:
                return result
        raise InputError(unknown("model", name, [result.name for result in self.results]))

    def heading(self) -> str:
        return f"Comparison of {', '.join(result.name for result in self.results)}"

    def summary(self) -> Sequence[str]:
        sentences = []
        if len({result.protocol for result in self.results}) > 1:
            sentences.append("The protocols differ, so the accuracies do not rank the models.")
        if self.pairs and not self.correlations:
            sentences.append(f"With over {MOST_CORRELATED} outcomes, no confusions are correlated.")
        return sentences

    def facts(self) -> list[tuple[str, str]]:
        models = [(f"Model {result.name}", result.model) for result in self.results]
        return [("Revision", str(self.revision)), ("Protocol", self.protocol), *models]

    def figures(self) -> Sequence[Figure]:
        return tabulating.figures(self.results)

    def tables(self) -> Sequence[Table]:
        each = tabulating.tables(self.results)
        between = [table for table in self._between() if table.rows] if self.pairs else []
        return [*each[:2], *between[:2], *each[2:], *between[2:]]

    def _between(self) -> Iterator[Table]:
        names, note = [result.name for result in self.results], self.caption()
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
            note,
            spread=("with", "agreement"),
        )
        yield Table(
            "mcnemar",
            "Items that only one of two models gets right",
            ["first", "second", "only_first", "only_second", "p"],
            [[p.first, p.second, p.only_first, p.only_second, p.p] for p in self.pairs],
            f"p is of McNemar's exact test, uncorrected. {note}",
            formats={"p": ".2g"},
        )
        formats = dict.fromkeys(("p", "p_holm"), ".2g")
        title = "Shared successes and errors"
        yield Table("pairs", title, Pair._fields, self.pairs, note, formats=formats, detail=True)
        yield Table(
            "correlations",
            "Correlations between confusion matrices",
            ConfusionCorrelation._fields,
            self.correlations,
            f"A row (observed) or column (predicted) is taken without its correct cell. {note}",
            detail=True,
        )
        title = "Items that some model gets right and another wrong"
        columns = ["position", "label", "observed", "model", "predicted", "right"]
        yield Table("items", title, columns, list(self._items(names)), note, detail=True)

    def _items(self, names: list[str]) -> Iterator[list[Value]]:
        found = self.contested
        for row, item in enumerate(zip(found.positions, found.labels, found.observed, strict=True)):
            for name, predicted, right in zip(names, found.predicted, found.right, strict=True):
                yield [*item, name, predicted[row], right[row]]
