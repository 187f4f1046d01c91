"""The result of a wug test, with its tables and its figure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from exemplar_store.reports.figures import Figure, Scatter, Series
from exemplar_store.reports.result import Result
from exemplar_store.reports.table import P_VALUE, Table, Value
from exemplar_store.studies.naming import with_models


class Candidate(NamedTuple):
    item: str
    candidate: str
    group: str | None
    ratings: int
    rating: float
    """Their mean."""
    probabilities: list[float]
    """Like the two below, one for each model."""
    possible: list[bool]
    """Whether any outcome that the model could predict gives this candidate."""
    fallback: list[bool]


class Fit(NamedTuple):
    model: str
    group: str | None
    """None for all the candidates together."""
    n: int
    pearson: float | None
    """None, like the rest, where the ratings or the probabilities are all equal."""
    pearson_p: float | None
    spearman: float | None
    spearman_p: float | None


@dataclass(frozen=True)
class WugTest(Result):
    revision: int
    models: list[str]
    names: list[str]
    protocol: str
    correlations: list[Fit]
    extreme: list[float]
    """For each model, the share of the candidates whose probability is 0 or 1."""
    candidates: list[Candidate] = field(repr=False)

    def heading(self) -> str:
        return "Wug test"

    def summary(self) -> Sequence[str]:
        sentences = []
        for place, (name, extreme) in enumerate(zip(self.names, self.extreme, strict=True)):
            if extreme > 0.5:
                remedy = ", or try a larger k" if self.models[place].startswith("ib") else ""
                sentences.append(
                    f"{name}: {extreme:.0%} of the probabilities are 0 or 1. "
                    f"Read the correlations with care{remedy}."
                )
            rows = len(self.candidates)
            if count := sum(not each.possible[place] for each in self.candidates):
                sentences.append(
                    f"{name} cannot produce {count:,} of {rows:,} candidates, which count as 0."
                )
            if count := sum(each.fallback[place] for each in self.candidates):
                sentences.append(f"{name} had no evidence for {count:,} of {rows:,} candidates.")
        return sentences

    def facts(self) -> list[tuple[str, str]]:
        return with_models(super().facts(), self.names)

    def tables(self) -> Sequence[Table]:
        return [
            Table(
                "correlations",
                "Correlations between probabilities and ratings",
                Fit._fields,
                [
                    fit._replace(group="(all)") if fit.group is None else fit
                    for fit in self.correlations
                ],
                formats=dict.fromkeys(("pearson_p", "spearman_p"), P_VALUE),
            ),
            Table(
                "candidates",
                "Each candidate's mean rating and probability",
                [*Candidate._fields[:5], "model", "probability", "possible", "fallback"],
                list(self._candidates()),
                detail=True,
            ),
        ]

    def figures(self) -> Sequence[Figure]:
        groups: dict[str, list[Candidate]] = {}
        for each in self.candidates:
            groups.setdefault(each.group or "", []).append(each)
        series = [
            Series(
                group,
                [each.probabilities[place] for each in members],
                [each.rating for each in members],
                panel=name,
                names=[f"{each.item} → {each.candidate}" for each in members],
            )
            for place, name in enumerate(self.names)
            for group, members in groups.items()
        ]
        return [
            Scatter(
                "ratings",
                "Ratings against probabilities",
                series,
                note=self.caption(),
                x_label="predicted probability",
                y_label="mean rating",
            )
        ]

    def _candidates(self) -> Iterator[list[Value]]:
        for each in self.candidates:
            for figures in zip(
                self.names, each.probabilities, each.possible, each.fallback, strict=True
            ):
                yield [*each[:5], *figures]
